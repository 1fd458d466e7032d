//! Fitting the user's own words. Long ones lose their middles before any is dropped, and then those
//! in the middle of the session go first.

use super::budget::{Budget, LABEL, MIN_USEFUL, cost, shorten};
use super::work;
use crate::facts::{Facts, Said, Step};
use crate::model::envelope;
use crate::safety::Inert;

/// What is kept of the last request at the very least.
const MIN_LAST_REQUEST: usize = 400;

/// A request or a decision, other than the last request.
struct Words<'a> {
    said: &'a mut Said,
    /// The turn of this session that shows it. An inherited one has another turn of its own.
    shown_in: usize,
    cost: usize,
}

impl<'a> Words<'a> {
    fn new(said: &'a mut Said, shown_in: usize) -> Self {
        let cost = cost(&said.text);
        Self {
            said,
            shown_in,
            cost,
        }
    }

    fn cost_under(&self, cap: usize) -> usize {
        self.cost.min(cap) + LABEL
    }
}

pub fn fit(facts: &mut Facts, recent: &[Step], budget: &mut Budget) {
    // One pasted log must not cost all the state of the work. Its lists are sure of some room, and
    // its texts get some if shortening the user's words is enough for that.
    let most_for_state = budget.left * 3 / 10;
    let mut room = budget.left - work::lists_cost(facts).min(most_for_state);
    let for_texts = state_texts_cost(facts, recent).min(most_for_state);

    let mut last = facts.requests.pop();
    let earlier = earlier_words(facts);
    if let Some(last) = &mut last {
        let spare = room.saturating_sub(total_cost(&earlier, usize::MAX) + for_texts);
        let share = spare.max(room * 2 / 3).max(MIN_LAST_REQUEST);
        let kept = shorten(&last.text, share, 50);
        let lost = last.text.len().saturating_sub(kept.len());
        budget.omit("{} bytes of the last request", lost, [last.turn]);
        budget.spend(cost(&kept));
        room = room.saturating_sub(cost(&kept));
        last.text = kept;
    }

    let cap = largest_cap(&earlier, room, for_texts);
    fit_earlier(earlier, cap, room, budget);
    remove_emptied(facts);
    facts.requests.extend(last);
}

fn state_texts_cost(facts: &Facts, recent: &[Step]) -> usize {
    let summary = facts.summary.as_ref().map(|summary| &summary.text);
    let plan = facts.plan.as_ref().map(|plan| &plan.text);
    let mut newest_checks = facts.checks.iter().rev();
    let failure = newest_checks.find_map(|check| check.output.as_ref());
    let steps = recent.iter().map(|step| &step.text);
    let texts = [summary, plan, failure].into_iter().flatten().chain(steps);
    texts.map(|text| cost(text)).sum()
}

/// Oldest first.
fn earlier_words(facts: &mut Facts) -> Vec<Words<'_>> {
    let mut words = Vec::new();
    for session in &mut facts.inherited {
        for said in session.requests.iter_mut().chain(&mut session.decisions) {
            words.push(Words::new(said, session.received_in));
        }
    }
    let inherited = words.len();
    for said in facts.requests.iter_mut().chain(&mut facts.decisions) {
        let turn = said.turn;
        words.push(Words::new(said, turn));
    }
    words[inherited..].sort_by_key(|words| words.shown_in);
    words
}

fn total_cost(all: &[Words], cap: usize) -> usize {
    all.iter().map(|words| words.cost_under(cap)).sum()
}

/// The longest that each may be if `for_texts` bytes of `room` are to stay free. None is shortened
/// if half as many bytes stay free without that.
fn largest_cap(all: &[Words], room: usize, for_texts: usize) -> usize {
    if total_cost(all, usize::MAX) + for_texts / 2 <= room {
        return usize::MAX;
    }
    let mut cap = MIN_USEFUL;
    let mut too_large = room + 1;
    while cap + 1 < too_large {
        let middle = cap.midpoint(too_large);
        if total_cost(all, middle) + for_texts <= room {
            cap = middle;
        } else {
            too_large = middle;
        }
    }
    cap
}

/// Shortens each to `cap`, and empties those that still do not fit.
fn fit_earlier(mut all: Vec<Words>, cap: usize, room: usize, budget: &mut Budget) {
    let count = all.len();
    let ends_first = |at: usize, _: &Words| at.min(count - 1 - at);
    let dropped = budget.keep(&mut all, room, |words| words.cost_under(cap), ends_first);
    budget.omit_each(envelope::WORDS_LEFT_OUT, &dropped, |words| words.shown_in);
    for words in dropped {
        words.said.text = Inert::default();
    }

    let mut shortened = Vec::new();
    for words in all {
        if words.cost > cap {
            words.said.text = shorten(&words.said.text, cap, 65);
            shortened.push(words.shown_in);
        }
    }
    if shortened.len() <= 2 {
        for turn in shortened {
            budget.omit("the middle of {} request or decision", 1, [turn]);
        }
    } else {
        let what = "the middles of {} requests or decisions";
        budget.omit(what, shortened.len(), shortened);
    }
}

fn remove_emptied(facts: &mut Facts) {
    let has_text = |said: &Said| !said.text.is_empty();
    facts.requests.retain(has_text);
    facts.decisions.retain(has_text);
    facts.inherited.retain_mut(|session| {
        session.requests.retain(has_text);
        session.decisions.retain(has_text);
        !session.requests.is_empty() || !session.decisions.is_empty()
    });
}
