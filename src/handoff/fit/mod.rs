//! Sharing out a budget among the facts, most important first: the user's words, then the state of
//! the work, then the narrative.
//!
//! Costs are estimates for the built-in template. `measure` renders the prompt, and comes back with
//! a smaller allowance if that is too large.

mod budget;
mod narrative;
mod words;
mod work;

use std::ops::RangeInclusive;

use crate::facts::{Facts, Said, Step, StepKind};
use crate::safety::{InertWarning, Trusted};
use budget::{Budget, LABEL, MIN_USEFUL, as_listed, cost, shorten};

/// Below this allowance, all omissions share one line.
const MIN_ITEMISED: usize = 1500;

pub struct Fitter<'a> {
    pub facts: &'a Facts,
    pub recent: &'a [Step],
    pub warnings: &'a [InertWarning],
    /// Sets how much of the optional parts is worth showing.
    pub max_bytes: usize,
    /// The command that shows the session, without its turns.
    pub show: &'a Trusted,
}

/// What fits into one allowance.
pub struct Fitted {
    /// A copy of the facts, with their lists and texts cut.
    pub facts: Facts,
    pub recent: Vec<Step>,
    pub warnings: Vec<InertWarning>,
    pub omitted: Vec<Omission>,
}

/// Something that was left out, and the command that brings it back.
pub struct Omission {
    pub what: Trusted,
    pub command: Trusted,
}

/// A session whose turns take no more than this share of the budget is shown whole.
pub fn whole_session_bytes(max_bytes: usize) -> usize {
    max_bytes / 8 * 3
}

impl Fitter<'_> {
    pub fn fit(&self, allowance: usize) -> Fitted {
        let mut facts = self.facts.clone();
        let mut budget = Budget::new(allowance, self.max_bytes);
        drop_repeats(&mut facts);
        cap_lengths(&mut facts);

        fit_answered_reply(&mut facts, &mut budget);
        words::fit(&mut facts, self.recent, &mut budget);
        work::fit(&mut facts, &mut budget);
        let recent = narrative::fit(&mut facts, self.recent, &mut budget);
        self.settle_answered_reply(&mut facts, &recent, &mut budget);
        fit_cues(&mut facts, &recent, &mut budget);

        Fitted {
            facts,
            recent,
            warnings: self.warnings_within(allowance),
            omitted: self.omissions(budget, allowance),
        }
    }

    /// The reply that the last request answers is not shown twice.
    fn settle_answered_reply(&self, facts: &mut Facts, recent: &[Step], budget: &mut Budget) {
        facts.replies_to.take_if(|reply| {
            let is_it = |step: &Step| step.turn == reply.turn && step.kind == StepKind::Assistant;
            recent.iter().any(is_it)
        });
        if let (Some(kept), Some(whole)) = (&facts.replies_to, &self.facts.replies_to) {
            let lost = whole.text.len().saturating_sub(kept.text.len());
            let what = "{} bytes of the reply before the last request";
            budget.omit(what, lost, [kept.turn]);
        }
    }

    fn warnings_within(&self, allowance: usize) -> Vec<InertWarning> {
        let mut warnings = self.warnings.to_vec();
        if allowance < MIN_ITEMISED {
            for warning in &mut warnings {
                warning.message = warning.message.clone().start(120);
            }
        }
        warnings
    }

    fn omissions(&self, budget: Budget, allowance: usize) -> Vec<Omission> {
        let omitted = budget.into_omitted();
        if allowance < MIN_ITEMISED && omitted.len() > 1 {
            let all = Trusted::join(omitted.into_iter().map(|(what, _)| what), ", ");
            return vec![self.omission(all, 1..=self.facts.turn_count.max(1))];
        }
        omitted
            .into_iter()
            .map(|(what, turns)| self.omission(what, turns))
            .collect()
    }

    fn omission(&self, what: Trusted, turns: RangeInclusive<usize>) -> Omission {
        let command = Trusted::fill(
            "{} --turns {}..{} --full",
            &[self.show, turns.start(), turns.end()],
        );
        Omission { what, command }
    }
}

/// Drops a plan that a request quotes, and checks that were run again.
fn drop_repeats(facts: &mut Facts) {
    facts.plan.take_if(|plan| {
        let quotes_it =
            |request: &Said| request.turn == plan.turn && request.text.contains(&*plan.text);
        facts.requests.iter().any(quotes_it)
    });
    facts.checks.retain(|check| !check.is_superseded);
}

/// These are short in any real session, and are not worth more room in another.
fn cap_lengths(facts: &mut Facts) {
    if let Some(cwd) = &mut facts.identity.cwd {
        *cwd = cwd.shortened(400, 200);
    }
    facts.identity.id = facts.identity.id.shortened(200, 100);
    for todo in &mut facts.todos {
        todo.text = todo.text.shortened(600, 400);
    }
}

/// A last request such as "yes" means nothing without the reply that it answers.
fn fit_answered_reply(facts: &mut Facts, budget: &mut Budget) {
    if budget.left / 8 < MIN_USEFUL {
        facts.replies_to = None;
    }
    if let Some(reply) = &mut facts.replies_to {
        let room = (budget.left / 6).min(budget.max_bytes / 8);
        reply.text = shorten(&reply.text, room, 15);
        budget.spend(cost(&reply.text) + LABEL);
    }
}

/// A cue is of use if its request is shown, and the turns around it are not.
fn fit_cues(facts: &mut Facts, recent: &[Step], budget: &mut Budget) {
    let first_recent = recent.first().map_or(usize::MAX, |step| step.turn);
    facts.cues.retain(|cue| {
        let has_request = facts.requests.iter().any(|said| said.turn == cue.turn);
        has_request && cue.turn <= first_recent
    });
    let room = budget.max_bytes / 20;
    let cue_cost = |cue: &Said| cost(&cue.text) + 2 * LABEL;
    budget.keep(&mut facts.cues, room, cue_cost, as_listed);
}
