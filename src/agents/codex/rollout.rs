//! From a thread's rollout files to a session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::record::{FORMAT, Record};
use super::script;
use super::store::{self, Meta};
use crate::agents::stores::{self, Records};
use crate::error::Result;
use crate::json::Json;
use crate::jsonl::Source;
use crate::session::{Ending, Header, History, Key, Mark, Outcome, Outline, Place, Session, Store, Turn, Voice};
use crate::warning::Warnings;

const MAX_SUBAGENT_DEPTH: usize = 8;
#[rustfmt::skip]
const RECORD_TYPES: [&str; 8] = [
    "session_meta", "response_item", "event_msg", "compacted", "turn_context", "world_state", "token_usage_record",
    "inter_agent_communication_metadata",
];

/// What the pass takes from one record.
struct Entry {
    outlines: Vec<Outline>,
    kind: Kind,
}

enum Kind {
    /// A request or reply as the user saw it.
    Said,
    /// The model's copy of one.
    Copy,
    Goal(Key),
    /// For a script, how many events it leaves if they tell all that it did. For a poll, its process.
    Call {
        id: Key,
        events: Option<usize>,
        polls: Option<i64>,
    },
    /// With the process that it left running, or the subagent that it started.
    Output {
        id: Key,
        process: Option<i64>,
        agent: Option<String>,
    },
    /// A command or patch, with its result.
    Ran(Key),
    Ending(Box<Ending>),
    Rollback(usize),
    Subagent {
        call: Key,
        thread: String,
    },
    Folder(String),
    Unknown(String),
    Other,
}

impl Entry {
    fn of(record: &Record, place: Place, cwd: Option<&str>) -> Self {
        let (turns, body) = (record.turns(cwd), record.body());
        let id = Key::of_id(body.call_id.id().or_else(|| body.id.id()).as_deref());
        let kind = match (&*record.kind.str(), &*body.kind.str(), turns.first()) {
            (kind, _, _) if !RECORD_TYPES.contains(&kind) => Kind::Unknown(kind.into()),
            ("turn_context", _, _) => {
                body.cwd.string().filter(|folder| Some(&**folder) != cwd).map_or(Kind::Other, Kind::Folder)
            }
            ("event_msg", "thread_rolled_back", _) => {
                Kind::Rollback(body.num_turns.number().unwrap_or(0).max(0) as usize)
            }
            ("event_msg", "SubAgentActivity", _) => {
                Kind::Subagent { call: id, thread: body.agent_thread_id.str().into() }
            }
            ("event_msg", "thread_goal_updated", Some(goal)) => Kind::Goal(Key::of(&goal.text)),
            ("event_msg", _, Some(turn)) if !turn.calls.is_empty() => Kind::Ran(id),
            ("event_msg", _, Some(_)) => Kind::Said,
            ("event_msg", _, None) => record.ending().map_or(Kind::Other, |ending| Kind::Ending(ending.into())),
            (_, "message", Some(turn)) if matches!(turn.voice, Voice::Request | Voice::Reply) => Kind::Copy,
            (_, _, Some(Turn { calls, .. })) if let [call] = &calls[..] => {
                let polls = || serde_json::from_str::<Json>(&call.input).ok()?.get("session_id").number();
                Kind::Call {
                    id,
                    events: script::logged_calls(&call.input).filter(|_| call.name == "exec"),
                    polls: (call.name == "write_stdin").then(polls).flatten(),
                }
            }
            (_, _, Some(Turn { results, .. })) if let [output] = &results[..] => {
                let started = Some(&output.content).filter(|_| output.outcome == Outcome::Started);
                let process = started.and_then(|text| text.split_once("session ID ")?.1.lines().next()?.parse().ok());
                let agent = started.and_then(|text| serde_json::from_str::<Json>(text).ok()?.get("agent_id").string());
                Kind::Output { id, process, agent }
            }
            _ => Kind::Other,
        };
        Self { outlines: stores::outlines(&turns, place), kind }
    }

    fn voice(&self) -> Option<Voice> {
        self.outlines.first().map(|outline| outline.voice)
    }
}

struct Thread {
    /// Oldest first. A rewind or a fork starts a new file, which carries on from part of another.
    files: Vec<Records>,
    root: PathBuf,
    /// The call that started each subagent, and its thread.
    subagents: Vec<(Key, String)>,
    depth: usize,
}

impl Store for Thread {
    fn load(&self, place: Place) -> Result<Turn> {
        self.files[usize::from(place.file)].load(place)
    }

    fn subagents(&self, parent: &History, warnings: &mut Warnings, visit: &mut dyn FnMut(usize, &History)) {
        if self.subagents.is_empty() || self.depth == MAX_SUBAGENT_DEPTH {
            return;
        }
        let (rollouts, exchanges) = (store::live_rollouts(&self.root, true, warnings), parent.exchanges());
        let (mut seen, mut missing) = (HashSet::default(), 0);
        for (call, thread) in &self.subagents {
            let Some(started) = exchanges.iter().find(|exchange| exchange.id == *call).filter(|_| seen.insert(thread))
            else {
                continue;
            };
            let Some(rollout) = rollouts.iter().find(|rollout| rollout.thread == *thread) else {
                missing += 1;
                continue;
            };
            if let Some(child) = warnings.skip_session(read(&rollout.path, &self.root, self.depth + 1)) {
                visit(started.call, &child.history);
                child.history.store.subagents(&child.history, warnings, &mut |_, nested| visit(started.call, nested));
            }
        }
        warnings.missing_subagents(missing);
    }
}

pub fn read(path: &Path, root: &Path, depth: usize) -> Result<Session> {
    let (source, mut warnings) = (Source::open(path)?, Warnings::default());
    let meta = Meta::read(&source)?;
    warnings.unknown_version("Codex", &meta.history_mode, matches!(&*meta.history_mode, "" | "legacy" | "paginated"));
    let header =
        Header { updated_at: store::last_activity(&source)?.or(meta.header.updated_at.clone()), ..meta.header.clone() };
    let mut thread = Thread { files: Vec::new(), root: root.to_owned(), subagents: Vec::new(), depth };
    let (mut entries, mut worked_in, mut unknown) = (Vec::new(), Vec::from_iter(header.cwd.clone()), BTreeMap::new());
    for (file, (source, cwd, end)) in (0..).zip(store::with_bases(source, &meta, root, &mut warnings)) {
        // A subagent's file opens with a copy of its parent's history.
        let own = meta.first_own_ordinal..end;
        let parse = |json: &str, place| {
            let record = Record::parse(json)?;
            Ok(record
                .ordinal
                .number()
                .is_none_or(|ordinal| own.contains(&ordinal))
                .then(|| Entry::of(&record, Place { file, ..place }, cwd.as_deref())))
        };
        let damage = FORMAT.scan(&source, parse, |entry| match entry {
            Some(Entry { kind: Kind::Folder(folder), .. }) => {
                worked_in.extend((!worked_in.contains(&folder)).then_some(folder))
            }
            Some(Entry { kind: Kind::Unknown(kind), .. }) => *unknown.entry(kind).or_insert(0) += 1,
            Some(Entry { kind: Kind::Other, outlines }) if outlines.is_empty() => {}
            entry => entries.extend(entry),
        });
        damage?.report(&mut warnings);
        thread.files.push(Records { source, cwd, turns_of: |json, cwd| Ok(Record::parse(json)?.turns(cwd)) });
    }
    warnings.unknown_records(&unknown);
    let mut entries = roll_back(drop_copies(entries));
    join_calls(&mut entries);
    thread.subagents.extend(entries.iter().filter_map(|entry| match &entry.kind {
        Kind::Subagent { call: id, thread } | Kind::Output { id, agent: Some(thread), .. } => {
            Some((*id, thread.clone()))
        }
        _ => None,
    }));

    let mut history = History::new(thread);
    let last_compaction = entries.iter().rposition(|entry| entry.voice() == Some(Voice::Summary));
    for (at, Entry { outlines, kind }) in entries.into_iter().enumerate() {
        // A command that was stopped is written after the interruption.
        let ending = history.ending.take_if(|_| matches!(kind, Kind::Ran(_)));
        outlines
            .into_iter()
            .for_each(|outline| history.push(Outline { compacted: Some(at) < last_compaction, ..outline }));
        history.ending = if let Kind::Ending(ending) = kind { Some(*ending) } else { ending.or(history.ending.take()) };
    }
    if last_compaction.is_some() && history.summary()?.is_none() {
        warnings.add(
            "summary_unavailable",
            "The last compaction's summary is encrypted. The turns before it are still there.",
        );
    }
    Ok(Session {
        created_at: meta.header.updated_at,
        worked_in,
        is_subagent: meta.is_subagent,
        ..Session::new(header, history, warnings)
    })
}

/// The model's copies only count in a rollout that has no events in that voice.
fn drop_copies(mut entries: Vec<Entry>) -> Vec<Entry> {
    let has_events =
        |voice| entries.iter().any(|entry| matches!(entry.kind, Kind::Said) && entry.voice() == Some(voice));
    let (has_requests, has_replies, mut goal) = (has_events(Voice::Request), has_events(Voice::Reply), None);
    entries.retain(|entry| match entry.kind {
        Kind::Copy => !if entry.voice() == Some(Voice::Request) { has_requests } else { has_replies },
        // A goal is written again whenever its status changes.
        Kind::Goal(objective) => goal.replace(objective) != Some(objective),
        _ => true,
    });
    entries
}

fn roll_back(entries: Vec<Entry>) -> Vec<Entry> {
    let (mut kept, mut requests) = (Vec::with_capacity(entries.len()), Vec::new());
    for entry in entries {
        if let Kind::Rollback(count) = entry.kind {
            let first_dropped = requests.drain(requests.len().saturating_sub(count)..).next();
            kept.truncate(first_dropped.unwrap_or(kept.len()));
        } else {
            requests.extend((entry.voice() == Some(Voice::Request)).then_some(kept.len()));
            kept.push(entry);
        }
    }
    kept
}

/// Hides the calls that events tell better, and gives a long command the result of its last poll.
fn join_calls(entries: &mut [Entry]) {
    struct Open {
        entries: Vec<usize>,
        events_due: Option<usize>,
        polls: Option<i64>,
        is_told: bool,
    }
    let (mut calls, mut processes) = (HashMap::<Key, Open>::default(), HashMap::default());
    let mut scripts = std::collections::VecDeque::new();
    for at in 0..entries.len() {
        let mut hidden = Vec::new();
        match entries[at].kind {
            Kind::Call { id, events, polls } => {
                scripts.extend(events.map(|_| id));
                calls.insert(id, Open { entries: vec![at], events_due: events, polls, is_told: false });
            }
            Kind::Ran(id) if let Some(call) = calls.get_mut(&id) => {
                call.is_told = true;
                hidden = std::mem::take(&mut call.entries);
            }
            Kind::Ran(_) => {
                if let Some(due) = scripts.front().and_then(|script| calls.get_mut(script)?.events_due.as_mut()) {
                    *due = due.saturating_sub(1);
                    scripts.drain(..usize::from(*due == 0));
                }
            }
            Kind::Output { id, process, .. } if let Some(call) = calls.get_mut(&id) => {
                scripts.retain(|script| *script != id);
                let outcome = entries[at].outlines[0].results().next().map(|(_, outcome)| outcome).unwrap_or_default();
                call.entries.push(at);
                if call.is_told || (call.events_due == Some(0) && outcome == Outcome::Done) {
                    hidden = std::mem::take(&mut call.entries);
                } else if let Some(command) =
                    call.polls.filter(|_| outcome != Outcome::Started).and_then(|process| processes.remove(&process))
                {
                    entries[at].outlines[0].marks = [Mark::Result(id, outcome), Mark::Result(command, outcome)].into();
                } else if let (Some(process), None) = (process, call.polls) {
                    processes.insert(process, id);
                }
            }
            _ => {}
        }
        hidden.into_iter().for_each(|at| entries[at].outlines.clear());
    }
}
