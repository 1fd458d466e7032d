//! Joining the records that tell of one call.
//!
//! A command or a patch can be there both as the model's call and as the client's event, which
//! tells it better. And a long command's result comes as the answer to a later call that polls it.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::thread::{Entry, Kind};
use super::{script, tools};
use crate::base::key::Key;
use crate::io::json::Json;
use crate::model::{self, Act, Mark, Outcome};

#[derive(Clone, Copy)]
pub struct Call {
    pub id: Key,
    is_shell: bool,
    /// For a script whose events tell all that it did, how many of them it leaves.
    event_count: Option<usize>,
    /// For a poll, the process that it asks after.
    polled_process: Option<i64>,
}

pub struct Output {
    pub id: Key,
    outcome: Outcome,
    tells_exit_status: bool,
    /// The process that the call left running.
    process: Option<i64>,
    /// The thread of the subagent that the call started.
    pub subagent: Option<String>,
}

impl Call {
    pub fn of(id: Key, call: &model::Call) -> Self {
        let mut own = Self {
            id,
            is_shell: tools::SHELLS.contains(&&*call.name) && matches!(call.act, Act::Run { .. }),
            event_count: None,
            polled_process: None,
        };
        match &*call.name {
            "exec" => own.event_count = script::count_events(&call.input),
            "write_stdin" => own.polled_process = Json::of(&call.input).get("session_id").number(),
            _ => {}
        }
        own
    }
}

impl Output {
    pub fn of(id: Key, output: &model::Output, tells_exit_status: bool) -> Self {
        let mut own = Self {
            id,
            outcome: output.outcome,
            tells_exit_status,
            process: None,
            subagent: None,
        };
        if output.outcome == Outcome::Started {
            own.process = process_number(&output.content);
            own.subagent = Json::of(&output.content).get("agent_id").nonblank();
        }
        own
    }
}

/// The number under which the client keeps a command that is still running.
fn process_number(output: &str) -> Option<i64> {
    let (_, rest) = output.split_once("session ID ")?;
    rest.lines().next()?.parse().ok()
}

/// Hides the calls that events tell better, and gives a long command the result of its last poll.
pub fn join(entries: &mut [Entry]) {
    let mut joiner = Joiner::default();
    for at in 0..entries.len() {
        match entries[at].kind {
            Kind::Call(call) => joiner.open(call, at),
            Kind::Ran(id) => joiner.note_event(id, entries),
            Kind::Output(Output {
                id,
                outcome,
                process,
                tells_exit_status,
                ..
            }) => {
                let is_of_shell = joiner.calls.get(&id).is_some_and(|call| call.is_shell);
                if is_of_shell && outcome == Outcome::Succeeded && !tells_exit_status {
                    mark_as_returned(&mut entries[at]);
                }
                joiner.note_output(id, outcome, process, at, entries);
            }
            _ => {}
        }
    }
}

/// A command's output without an exit status shows that it ran, not that it succeeded.
fn mark_as_returned(output: &mut Entry) {
    for mark in &mut output.outlines[0].marks {
        if let Mark::Result(_, outcome) = mark {
            *outcome = Outcome::Returned;
        }
    }
}

#[derive(Default)]
struct Joiner {
    calls: HashMap<Key, OpenCall>,
    /// The scripts that still have events to come, oldest first.
    scripts: VecDeque<Key>,
    /// The call that started each process that is still running.
    processes: HashMap<i64, Key>,
}

struct OpenCall {
    /// The positions of its entries that are still shown.
    entries: Vec<usize>,
    events_due: Option<usize>,
    polled_process: Option<i64>,
    is_shell: bool,
    has_own_event: bool,
}

impl OpenCall {
    fn hide(&mut self, entries: &mut [Entry]) {
        for at in self.entries.drain(..) {
            entries[at].outlines.clear();
        }
    }
}

impl Joiner {
    fn open(&mut self, call: Call, at: usize) {
        if call.event_count.is_some() {
            self.scripts.push_back(call.id);
        }
        let open = OpenCall {
            entries: vec![at],
            events_due: call.event_count,
            polled_process: call.polled_process,
            is_shell: call.is_shell,
            has_own_event: false,
        };
        self.calls.insert(call.id, open);
    }

    fn note_event(&mut self, id: Key, entries: &mut [Entry]) {
        if let Some(call) = self.calls.get_mut(&id) {
            call.has_own_event = true;
            call.hide(entries);
            return;
        }
        // An event with an id of its own is from the oldest script that is still running.
        let script = self.scripts.front().and_then(|id| self.calls.get_mut(id));
        if let Some(OpenCall {
            events_due: Some(due),
            ..
        }) = script
        {
            *due = due.saturating_sub(1);
            if *due == 0 {
                self.scripts.pop_front();
            }
        }
    }

    fn note_output(
        &mut self,
        id: Key,
        outcome: Outcome,
        process: Option<i64>,
        at: usize,
        entries: &mut [Entry],
    ) {
        let Some(call) = self.calls.get_mut(&id) else {
            return;
        };
        if call.events_due.is_some() {
            self.scripts.retain(|script| *script != id);
        }
        call.entries.push(at);
        if call.has_own_event || (call.events_due == Some(0) && outcome.is_accepted()) {
            call.hide(entries);
        } else if let Some(polled) = call.polled_process {
            if outcome != Outcome::Started
                && let Some(command) = self.processes.remove(&polled)
            {
                let marks = [Mark::Result(Some(id), outcome), Mark::AlsoAnswers(command)];
                entries[at].outlines[0].marks = marks.into();
            }
        } else if let Some(process) = process {
            self.processes.insert(process, id);
        }
    }
}
