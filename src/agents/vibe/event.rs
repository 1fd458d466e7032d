//! What an entry tells besides its turns.

use super::effect::Effect;
use super::entry::Entry;
use crate::agents::jobs::News;
use crate::base::key::Key;
use crate::model::Outcome;

/// The types of entries. A callback is a dialog, whose outcome is in the effect that it was about.
#[rustfmt::skip]
const KNOWN_TYPES: &[&str] = &[
    "message", "reasoning", "effect", "checkpoint", "callback", "notice",
];

pub enum Event {
    ProcessStarted(Job),
    /// The call asked after the process, and found that it had ended.
    ProcessEnded(Job),
    SubagentStarted(Job),
    Compaction,
    Copy,
    Instruction,
    Unknown(String),
}

/// The id of a process or a subagent, and that of the call which tells of it.
pub struct Job {
    pub id: String,
    pub call: String,
}

impl Event {
    pub fn of_entry(entry: &Entry) -> Option<Self> {
        let entry_type = entry.entry_type.str();
        if !KNOWN_TYPES.contains(&&*entry_type) {
            Some(Self::Unknown(entry_type.into()))
        } else if entry.role.is("system") {
            Some(Self::Instruction)
        } else if entry.is_compaction() {
            Some(Self::Compaction)
        } else if entry.is_copy() {
            Some(Self::Copy)
        } else {
            None
        }
    }

    pub fn of_effect(entry: &Entry, effect: &Effect, outcome: Outcome) -> Option<Self> {
        let job = |id: String| Job {
            id,
            call: entry.id.str().into(),
        };
        match (outcome, entry.detail.child_session_id.nonblank()) {
            (Outcome::Started, Some(child)) => Some(Self::SubagentStarted(job(child))),
            (Outcome::Started, None) => Some(Self::ProcessStarted(job(effect.process()?))),
            (Outcome::Reported, _) => Some(Self::ProcessEnded(job(effect.process()?))),
            _ => None,
        }
    }

    pub fn news(&self) -> Option<News> {
        match self {
            Self::ProcessStarted(job) => Some(News::Started {
                job: Key::of(&job.id),
                call: Key::of(&job.call),
            }),
            Self::ProcessEnded(job) => Some(News::PollEnded {
                job: Some(Key::of(&job.id)),
                call: Key::of(&job.call),
            }),
            _ => None,
        }
    }
}
