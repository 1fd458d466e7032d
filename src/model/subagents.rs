//! The sessions that a session started, and those that they started in turn.

use foldhash::HashSet;

use super::{Exchange, History, Intent, Outcome, Session};
use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};

/// Each level keeps a file open. No client nests nearly as deep, and any deeper is a warning.
const MAX_DEPTH: usize = 64;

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

    /// Without this, it belongs to the turn that its parent had reached when it began.
    pub fn under_turn(self, turn: usize) -> Self {
        Self {
            turn: Some(turn),
            ..self
        }
    }
}

impl History {
    /// The calls by which this session started a subagent, whose work should be in its store. An
    /// import has brought the edits of its earlier subagents along.
    pub fn delegations(&self) -> impl Iterator<Item = &Exchange> {
        let first_own_turn = std::cell::LazyCell::new(|| self.first_own_turn());
        self.with_intent(Intent::Delegate).filter(move |exchange| {
            let did_not_start = matches!(exchange.outcome(), Outcome::Refused | Outcome::Failed);
            !did_not_start && exchange.call.turn >= *first_own_turn
        })
    }

    /// For a session whose file tells of a subagent outside its history.
    pub fn set_only_subagent(&mut self, subagent: impl Fn() -> Subagent + Send + Sync + 'static) {
        self.find_subagents = Some(Box::new(move |_, _| vec![subagent()]));
    }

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
            "The work of {} subagent(s) could not be found, so any files that they changed are \
             not listed.",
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
        for subagent in find(parent, self.warnings) {
            if !self.seen.insert(subagent.id) {
                continue;
            }
            let (Some(open), ..=MAX_DEPTH) = (subagent.open, depth) else {
                self.missing += 1;
                continue;
            };
            let Some(child) = self.warnings.skip_unreadable(open()) else {
                continue;
            };
            let known_turn = top_turn.or(subagent.turn);
            let turn = known_turn.unwrap_or_else(|| turn_by_time(parent, &child.created_at));
            self.warnings
                .skip_unreadable((self.visit)(turn, &child.history));
            self.visit_children(&child.history, Some(turn), depth + 1);
        }
    }
}

/// The turn that a subagent's work belongs to, going by when it began.
fn turn_by_time(parent: &History, began: &Option<Time>) -> usize {
    let is_earlier =
        |index: usize| began.is_none() || parent.load(index).is_ok_and(|turn| turn.at <= *began);
    let calls: Vec<&Exchange> = parent.with_intent(Intent::Delegate).collect();
    if calls.is_empty() {
        // The user can start one too, with a command.
        let indexes: Vec<usize> = (0..parent.turns.len()).collect();
        let earlier_turns = indexes.partition_point(|index| is_earlier(*index));
        return earlier_turns.saturating_sub(1);
    }
    let earlier_calls = calls.partition_point(|exchange| is_earlier(exchange.call.turn));
    calls[earlier_calls.saturating_sub(1)].last_turn()
}
