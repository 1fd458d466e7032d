//! The sessions that a session started, and those that they started in turn.

use foldhash::HashSet;

use super::{History, Intent, Session};
use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};

/// How deep subagents of subagents are followed.
const MAX_DEPTH: usize = 8;

/// Lists the subagents that a history started itself.
pub(super) type FindSubagents = dyn Fn(&History, &mut Warnings) -> Vec<Subagent> + Send + Sync;

/// A subagent that has not been read yet. A long session has hundreds, so they are read one at a
/// time.
pub struct Subagent {
    /// Tells it from the others, so that it is read once however often it is named.
    id: String,
    /// The parent's turn that its work belongs to, if the transcript says so.
    turn: Option<usize>,
    /// Nothing if its transcript is gone.
    open: Option<Box<dyn FnOnce() -> Result<Session>>>,
}

impl Subagent {
    pub fn found(id: impl Into<String>, open: impl FnOnce() -> Result<Session> + 'static) -> Self {
        Self {
            id: id.into(),
            turn: None,
            open: Some(Box::new(open)),
        }
    }

    pub fn missing(id: impl Into<String>) -> Self {
        Self {
            id: id.into(),
            turn: None,
            open: None,
        }
    }

    /// Without this, it belongs to the last subagent that its parent started before it began.
    pub fn under_turn(self, turn: usize) -> Self {
        Self {
            turn: Some(turn),
            ..self
        }
    }
}

impl History {
    /// For a session that is stored twice, when only the other copy knows its subagents.
    pub fn take_subagents_from(&mut self, other: &mut History) {
        self.find_subagents = other.find_subagents.take();
    }

    /// Hands `visit` the history of each subagent, at any depth, with the index of the turn of
    /// this history that its work belongs to. Those that cannot be read become warnings.
    pub fn visit_subagents(
        &self,
        warnings: &mut Warnings,
        visit: &mut dyn FnMut(usize, &History) -> Result<()>,
    ) {
        let mut walk = Walk {
            warnings,
            visit,
            seen: HashSet::default(),
            missing: 0,
        };
        walk.visit_children(self, None, 1);
        walk.warnings.add_count(
            Code::SubagentTranscriptUnavailable,
            walk.missing,
            "The transcripts of {} subagent(s) are not in the store, so any files that they \
             changed are not listed.",
        );
    }
}

struct Walk<'a> {
    warnings: &'a mut Warnings,
    visit: &'a mut dyn FnMut(usize, &History) -> Result<()>,
    seen: HashSet<String>,
    missing: usize,
}

impl Walk<'_> {
    /// `top_turn` is the turn of the main session that `parent` works under, if it is a subagent.
    fn visit_children(&mut self, parent: &History, top_turn: Option<usize>, depth: usize) {
        let Some(find) = &parent.find_subagents else {
            return;
        };
        let delegations = std::cell::LazyCell::new(|| delegations_of(parent));
        for subagent in find(parent, self.warnings) {
            if !self.seen.insert(subagent.id) {
                continue;
            }
            let Some(open) = subagent.open else {
                self.missing += 1;
                continue;
            };
            let Some(child) = self.warnings.skip_unreadable(open()) else {
                continue;
            };
            let known_turn = top_turn.or(subagent.turn);
            let turn = known_turn.unwrap_or_else(|| turn_by_time(&delegations, &child.created_at));
            self.warnings
                .skip_unreadable((self.visit)(turn, &child.history));
            if depth < MAX_DEPTH {
                self.visit_children(&child.history, Some(turn), depth + 1);
            }
        }
    }
}

struct Delegation {
    started_at: Option<Time>,
    /// The turn that its work belongs to.
    turn: usize,
}

fn delegations_of(history: &History) -> Vec<Delegation> {
    let calls = history.with_intent(Intent::Delegate);
    calls
        .map(|exchange| Delegation {
            started_at: history
                .load(exchange.call.turn)
                .ok()
                .and_then(|turn| turn.at),
            turn: exchange.last_turn(),
        })
        .collect()
}

fn turn_by_time(delegations: &[Delegation], created_at: &Option<Time>) -> usize {
    let came_before = |call: &&Delegation| created_at.is_none() || call.started_at <= *created_at;
    let delegation = delegations
        .iter()
        .rfind(came_before)
        .or(delegations.first());
    delegation.map_or(0, |delegation| delegation.turn)
}
