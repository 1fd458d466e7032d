//! What is kept in memory of each turn: where it is, and which facts it bears on.

use std::hash::BuildHasher;
use std::num::NonZeroU64;

use super::{Act, Call, Outcome, Turn, Voice};
use crate::command;

/// Where a store keeps a turn. Only that store knows what the numbers mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub offset: u64,
    pub len: u32,
    /// Which part of the record: one of its several turns, or how long a start of it will do.
    pub part: u16,
    /// For a history that spans several files.
    pub file: u16,
}

/// An id, path or command, reduced to what comparing needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(NonZeroU64);

impl Key {
    pub fn of(text: &str) -> Self {
        let hash = foldhash::quality::FixedState::default().hash_one(text);
        Self(NonZeroU64::new(hash).unwrap_or(NonZeroU64::MIN))
    }

    /// Calls with no id share a key, so each pairs with the next result that has none.
    pub fn of_id(id: Option<&str>) -> Self {
        Self::of(id.unwrap_or_default())
    }
}

#[derive(Clone, Debug)]
pub struct Outline {
    pub place: Place,
    pub voice: Voice,
    /// Whether a compaction has taken this turn out of the agent's own context.
    pub compacted: bool,
    pub marks: Box<[Mark]>,
}

#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Call(Key, Intent),
    Result(Key, Outcome),
}

/// An [`Act`] without its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Other,
    /// Changes the file with this path. A call has one mark for each file.
    Edit(Key),
    /// Runs this test, build or lint command.
    Check(Key),
    /// Commits, pushes or publishes.
    Publish,
    /// Runs this program's `handoff`, and nothing else that prints.
    Handoff,
    SetTodos,
    ChangeTodo,
    Plan,
    Ask,
    Delegate,
}

impl Outline {
    pub fn of(turn: &Turn, place: Place) -> Self {
        let results = turn.results.iter().map(|result| (Key::of_id(result.call_id.as_deref()), result.outcome));
        Self::new(place, turn.voice, &turn.calls, results)
    }

    /// For an adapter that can tell how calls ended without decoding their output.
    pub fn new(place: Place, voice: Voice, calls: &[Call], results: impl Iterator<Item = (Key, Outcome)>) -> Self {
        let mut marks = Vec::with_capacity(calls.len());
        for call in calls {
            let id = Key::of_id(call.id.as_deref());
            let intent = match &call.act {
                Act::Edit { changes } if !changes.is_empty() => {
                    marks.extend(changes.iter().map(|change| Mark::Call(id, Intent::Edit(Key::of(&change.path)))));
                    continue;
                }
                Act::Run { command, cwd } => {
                    let line = command::Line::parse(command);
                    marks.extend(line.publishes().then_some(Mark::Call(id, Intent::Publish)));
                    let check = line.check(cwd.as_deref());
                    let other = if line.is_handoff() { Intent::Handoff } else { Intent::Other };
                    check.map_or(other, |check| Intent::Check(Key::of(&(check.folder + &check.name))))
                }
                Act::SetTodos { .. } => Intent::SetTodos,
                Act::AddTodo { .. } | Act::UpdateTodos { .. } => Intent::ChangeTodo,
                Act::Plan { .. } => Intent::Plan,
                Act::Ask => Intent::Ask,
                Act::Delegate { .. } => Intent::Delegate,
                Act::Edit { .. } | Act::Other => Intent::Other,
            };
            marks.push(Mark::Call(id, intent));
        }
        marks.extend(results.map(|(id, outcome)| Mark::Result(id, outcome)));
        Self { place, voice, compacted: false, marks: marks.into() }
    }

    pub fn calls(&self) -> impl Iterator<Item = (Key, Intent)> {
        self.marks.iter().filter_map(|mark| match *mark {
            Mark::Call(id, intent) => Some((id, intent)),
            Mark::Result(..) => None,
        })
    }

    pub fn results(&self) -> impl Iterator<Item = (Key, Outcome)> {
        self.marks.iter().filter_map(|mark| match *mark {
            Mark::Result(id, outcome) => Some((id, outcome)),
            Mark::Call(..) => None,
        })
    }
}
