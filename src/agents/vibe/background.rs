//! How processes and subagents in the background ended. No entry tells, unless the model asked.

use foldhash::{HashMap, HashSet};

use super::effect::{end_notice, has_ended, own_exit_code};
use super::entry::Entry;
use super::event::{Event, Job};
use super::folder::Folder;
use super::replay::{Reach, Replay};
use crate::base::parallel;
use crate::base::time::Time;
use crate::io::json::Json;
use crate::model::{Outcome, Output, Turn, Voice};

/// A result for the call that started the work.
pub struct End {
    /// The index of that call's entry.
    start: usize,
    pub turn: Turn,
}

impl End {
    /// Whether it comes before the entry with this index and this time.
    pub fn is_before(&self, index: usize, millis: Option<i64>) -> bool {
        self.start < index && self.turn.at.as_ref().map(Time::millis) <= millis
    }
}

/// The ends that no entry has, oldest first. `events` has an item for each entry.
pub fn ends(events: &[Option<&Event>], folder: &Folder, replay: &Replay) -> Vec<End> {
    let mut seen_to_end = HashSet::default();
    let mut processes = Vec::new();
    let mut subagents = Vec::new();
    for (index, event) in events.iter().enumerate().rev() {
        match event {
            Some(Event::ProcessEnded(job)) => {
                seen_to_end.insert(&job.id);
            }
            Some(Event::ProcessStarted(job)) if !seen_to_end.contains(&job.id) => {
                processes.push((index, job));
            }
            Some(Event::SubagentStarted(job)) => subagents.push((index, job)),
            _ => {}
        }
    }
    let mut ends = ends_of_processes(&processes, folder, replay);
    let end_of_subagent = |(start, job)| {
        let turn = report_of_subagent(job, folder)?;
        Some(End { start, turn })
    };
    let reports = parallel::map(subagents, 8, end_of_subagent);
    ends.extend(reports.into_iter().flatten());
    ends.sort_by_key(|end| (end.turn.at.clone(), end.start));
    ends
}

fn ends_of_processes(jobs: &[(usize, &Job)], folder: &Folder, replay: &Replay) -> Vec<End> {
    if jobs.is_empty() {
        return Vec::new();
    }
    let file = replay.generation.as_ref();
    let file = file.map(|generation| generation.file("runtime-state.json"));
    let runtime = file.and_then(|name| folder.text(&name)).unwrap_or_default();
    let mut states = Json::of(&runtime).get("processes").items();
    states.extend(replay.processes.iter().map(|state| Json::of(state)));
    let with_id = |state| (Json::get(state, "process_id").str(), state);
    let last_states: HashMap<_, _> = states.into_iter().map(with_id).collect();

    let end_of = |&(start, job): &(usize, &Job)| {
        let state = last_states.get(job.id.as_str())?;
        let status = state.get("status");
        if !has_ended(status) {
            return None;
        }
        let code = own_exit_code(status, state.get("exit_code"));
        let outcome = match code {
            Some(_) => Outcome::of_exit_code(code),
            None => Outcome::Stopped,
        };
        let output = Output::new(Some(job.call.clone()), end_notice(code), outcome);
        let turn = Turn::answering([output]).at(state.get("finished_at").time());
        Some(End { start, turn })
    };
    jobs.iter().filter_map(end_of).collect()
}

/// A subagent's answer, from its own folder. The parent loses its copy at a compaction.
fn report_of_subagent(job: &Job, parent: &Folder) -> Option<Turn> {
    let child = Replay::of(&parent.sibling(&job.id)?, Reach::End).ok()?;
    let turn = child.last_turn();
    let report = match &*turn.get("status").str() {
        "completed" => {
            let entries = child.entries.iter().rev();
            let mut speeches = entries.filter_map(|json| Entry::parse(json).speech());
            let reply = speeches.find(|speech| speech.voice == Voice::Reply);
            reply.unwrap_or_default().text
        }
        "failed" => {
            let error = turn.get("error").get("message").str();
            format!("The subagent failed: {error}")
        }
        "interrupted" => "The subagent was interrupted.".into(),
        _ => return None,
    };
    let output = Output::new(Some(job.call.clone()), report, Outcome::Reported);
    Some(Turn::answering([output]).at(turn.get("completedAt").time()))
}
