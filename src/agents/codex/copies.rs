//! Keeping one of the two records that tell of a message.
//!
//! The event is the better one, because the model's copy has the client's context mixed in. But a
//! rollout that several releases wrote can have events for only some of its tasks.

use foldhash::HashSet;

use super::thread::{Entry, Kind};
use crate::agents::injected;
use crate::base::key::Key;
use crate::model::{Turn, Voice};

/// Whether a client that writes events writes one for this message.
pub fn has_event_too(turn: &Turn) -> bool {
    match turn.voice {
        Voice::Request | Voice::Reply => true,
        Voice::Note => injected::is_event(&turn.text),
        _ => false,
    }
}

/// The events of one task, which is one request and the work on it.
#[derive(Default)]
struct Events {
    has_request: bool,
    has_reply: bool,
    words: HashSet<Key>,
}

pub fn remove(entries: &mut Vec<Entry>) {
    let tasks = events_by_task(entries);
    let has_any_request = tasks.iter().any(|task| task.has_request);
    let mut task = 0;
    let mut last_goal = None;
    entries.retain(|entry| match entry.kind {
        Kind::TaskStarted => {
            task += 1;
            false
        }
        Kind::Copy {
            words,
            may_be_context,
        } => {
            let has_event = if entry.is_in(Voice::Reply) {
                tasks[task].has_reply
            } else {
                tasks[task].has_request || (may_be_context && has_any_request)
            };
            // Some releases write the copy of a request before its task starts.
            let next_task = tasks.get(task + 1);
            let is_early = task == 0 && next_task.is_some_and(|next| next.words.contains(&words));
            !has_event && !is_early
        }
        // A goal is written again whenever its status changes.
        Kind::Goal(goal) => last_goal.replace(goal) != Some(goal),
        _ => true,
    });
}

/// The first has what comes before any task.
fn events_by_task(entries: &[Entry]) -> Vec<Events> {
    let mut tasks = Vec::new();
    let mut current = Events::default();
    for entry in entries {
        match entry.kind {
            Kind::TaskStarted => tasks.push(std::mem::take(&mut current)),
            Kind::Said(_) if entry.is_in(Voice::Reply) => current.has_reply = true,
            Kind::Said(words) | Kind::Goal(words) => {
                current.has_request = true;
                current.words.insert(words);
            }
            _ => {}
        }
    }
    tasks.push(current);
    tasks
}
