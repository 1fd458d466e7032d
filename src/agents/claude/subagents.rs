//! Finding subagents' turns, which alone hold their edits.
//!
//! Newer clients give each subagent a file of its own. Older ones write its records into the
//! session's file, as a sidechain or inside `progress` records. Some do both. The files of
//! teammates, of a workflow's agents and of some skills name no call at all.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::locator::Locator;
use super::record::Record;
use super::transcript::{self, Transcript};
use crate::base::key::Key;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{
    CallId, Exchange, Header, History, HistoryBuilder, Intent, Outcome, Outline, Place, Subagent,
};

/// What a transcript holds of its subagents.
#[derive(Default)]
pub struct Traces {
    /// By the id of the call that started each.
    launches: HashMap<Key, Launch>,
    /// Their turns that stand in this file, each run of them with its anchor in the chain.
    inline_runs: Vec<(Option<usize>, Vec<Outline>)>,
    inline_agents: HashSet<Key>,
}

/// What the result of a call says of the subagent that the call started.
pub struct Launch {
    /// A teammate or a workflow has none.
    agent_id: Option<String>,
    changed_no_file: bool,
    result: Place,
}

impl Launch {
    /// With the id of the call.
    pub fn of(record: &Record, place: Place) -> Option<(Key, Self)> {
        let details = &record.tool_use_result;
        let agent_id = details.agent_id.nonblank();
        let starts_others = details.status.is("teammate_spawned") || details.run_id.exists();
        if agent_id.is_none() && !starts_others {
            return None;
        }
        let launch = Self {
            agent_id: if starts_others { None } else { agent_id },
            changed_no_file: details.tool_stats.get("editFileCount").number() == Some(0),
            result: place,
        };
        Some((record.results().next()?.tool_use_id.key()?, launch))
    }
}

impl Traces {
    pub fn note_launch(&mut self, call: Key, launch: Launch) {
        self.launches.entry(call).or_insert(launch);
    }

    pub fn note_inline(&mut self, anchor: Option<usize>, outline: Outline, agent: Option<Key>) {
        self.inline_agents.extend(agent);
        match self.inline_runs.last_mut() {
            Some((last_anchor, run)) if *last_anchor == anchor => run.push(outline),
            _ => self.inline_runs.push((anchor, vec![outline])),
        }
    }

    pub fn has_inline_turns(&self) -> bool {
        !self.inline_runs.is_empty()
    }
}

struct InlineRun {
    turn: usize,
    outlines: Arc<[Outline]>,
}

/// Ties the calls that started subagents to the subagents' turns.
pub struct Finder {
    transcript: Transcript,
    launches: HashMap<Key, Launch>,
    inline_runs: Vec<InlineRun>,
    inline_agents: HashSet<Key>,
}

impl Finder {
    /// `turn_at` gives the turn that an anchor belongs to, if it is on the active branch.
    pub fn new(
        transcript: Transcript,
        traces: Traces,
        turn_at: impl Fn(Option<usize>) -> Option<usize>,
    ) -> Self {
        let mut inline_runs = Vec::new();
        for (anchor, outlines) in traces.inline_runs {
            if let Some(turn) = turn_at(anchor) {
                inline_runs.push(InlineRun {
                    turn,
                    outlines: outlines.into(),
                });
            }
        }
        Self {
            transcript,
            launches: traces.launches,
            inline_runs,
            inline_agents: traces.inline_agents,
        }
    }

    pub fn find(&self, history: &History, warnings: &mut Warnings) -> Vec<Subagent> {
        let expected: HashSet<CallId> = history.delegations().map(|it| it.call).collect();
        let mut subagents = self.named_by_no_call(warnings);
        let has_unnamed = !subagents.is_empty();
        let mut some_have_files = false;
        let mut some_are_inline = false;
        for (exchange, call) in self.starting_calls(history, warnings) {
            let launch = self.launches.get(&call);
            let agent_id = launch.and_then(|launch| launch.agent_id.as_deref());
            if let Some(subagent) = self.in_own_file(call, agent_id, warnings) {
                subagents.push(subagent.under_turn(exchange.last_turn()));
                some_have_files = true;
                continue;
            }
            let is_elsewhere = match (launch, agent_id) {
                (_, Some(id)) => self.inline_agents.contains(&Key::of(id)),
                (Some(_), None) => has_unnamed,
                (None, None) => has_unnamed || !self.inline_runs.is_empty(),
            };
            let may_have_edited = match launch {
                Some(launch) => !launch.changed_no_file,
                None => expected.contains(&exchange.call),
            };
            if is_elsewhere {
                some_are_inline = true;
            } else if may_have_edited && (launch.is_some() || self.transcript.locator.is_some()) {
                let by_call = || format!("{call:?}");
                subagents.push(Subagent::missing(
                    agent_id.map_or_else(by_call, str::to_owned),
                ));
            }
        }
        // If every subagent has a file of its own, the turns in this one only repeat those.
        if some_are_inline || !some_have_files {
            subagents.extend(self.inline_runs.iter().map(|run| self.inline(run)));
        }
        subagents
    }

    /// The calls that set out to start a subagent, and any other whose result names one, as a
    /// skill's can. Each comes with the key of its id.
    fn starting_calls<'a>(
        &self,
        history: &'a History,
        warnings: &mut Warnings,
    ) -> Vec<(&'a Exchange, Key)> {
        let launches = self.launches.values();
        let launch_offsets: HashSet<u64> = launches.map(|it| it.result.offset).collect();
        let mut calls = Vec::new();
        for exchange in history.calls() {
            let result = history.turns[exchange.last_turn()].place;
            let has_reported = exchange.outcome() == Outcome::Reported;
            if (exchange.intent == Intent::Delegate
                || has_reported
                || launch_offsets.contains(&result.offset))
                && let Some(call) = warnings.skip_unreadable(history.call(exchange))
            {
                let id = Key::of(&call.id.unwrap_or_default());
                if exchange.intent == Intent::Delegate || self.launches.contains_key(&id) {
                    calls.push((exchange, id));
                }
            }
        }
        calls
    }

    fn in_own_file(
        &self,
        call: Key,
        agent_id: Option<&str>,
        warnings: &mut Warnings,
    ) -> Option<Subagent> {
        let locator = self.transcript.locator.as_ref()?;
        let path = locator.by_call(call, warnings);
        Some(in_file(path.or_else(|| locator.by_id(agent_id?))?, locator))
    }

    /// A file that some result names is left out. It is found by its call, unless that was rewound.
    fn named_by_no_call(&self, warnings: &mut Warnings) -> Vec<Subagent> {
        let Some(locator) = &self.transcript.locator else {
            return Vec::new();
        };
        let launches = self.launches.values();
        let named: HashSet<&str> = launches.filter_map(|it| it.agent_id.as_deref()).collect();
        let mut subagents = Vec::new();
        for path in locator.without_call(self.transcript.path(), warnings) {
            if !named.contains(files::stem(&path).trim_start_matches("agent-")) {
                subagents.push(in_file(path, locator));
            }
        }
        subagents
    }

    fn inline(&self, run: &InlineRun) -> Subagent {
        let id = format!("at byte {}", run.outlines[0].place.offset);
        let outlines = Arc::clone(&run.outlines);
        let transcript = self.transcript.clone();
        let open = move || {
            let mut history = HistoryBuilder::default();
            for outline in outlines.iter() {
                history.push(outline.clone());
            }
            Ok(history.finish(Header::default(), transcript))
        };
        Subagent::found(id, open).under_turn(run.turn)
    }
}

fn in_file(path: PathBuf, locator: &Arc<Locator>) -> Subagent {
    let id = path.to_string_lossy().into_owned();
    let locator = Arc::clone(locator);
    Subagent::found(id, move || {
        transcript::read_subagent(Source::open(&path)?, locator)
    })
}
