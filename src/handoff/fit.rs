//! Sharing out a budget among the facts, most important first.
//!
//! Costs are estimates for the built-in template. The caller measures the rendered prompt, and comes
//! back with a smaller allowance if that is too large.

use std::ops::RangeInclusive;

use super::facts::{Check, Facts, Fitted, Now, Omission, Said, Step, StepKind};
use crate::inert::Inert;
use crate::session::Status;

/// What is kept of the last request at the very least.
const MIN_LAST_REQUEST: usize = 400;
/// Shorter than this, a request no longer says what it asked, so others are dropped instead.
const MIN_REQUEST: usize = 200;
/// About what a label such as `Request, turn 12:` takes.
const LABEL: usize = 22;
/// Below this allowance, all omissions share one line.
const MIN_ITEMISED: usize = 1500;

pub struct Fitter<'a> {
    pub facts: &'a Facts,
    pub recent: &'a [Step],
    /// Sets how much of the optional parts is worth showing.
    pub max_bytes: usize,
    /// The command that shows the session, without its turns.
    pub show: &'a str,
}

/// A session whose turns take no more than this share of the budget is shown whole.
pub fn whole_session_bytes(max_bytes: usize) -> usize {
    max_bytes / 8 * 3
}

fn cost(text: &str) -> usize {
    text.len() + 2 * memchr::memchr_iter(b'\n', text.as_bytes()).count() + 3
}

/// `text` at a cost of at most `room`, with `head_share` percent from its start.
fn shorten(text: &Inert, room: usize, head_share: usize) -> Inert {
    if cost(text) <= room {
        return text.clone();
    }
    let bytes = (room as u64 * text.len() as u64 / cost(text) as u64) as usize;
    text.shortened(bytes, bytes * head_share / 100)
}

struct Budget {
    left: usize,
    /// What was left out, and the turns that hold it.
    omitted: Vec<(String, RangeInclusive<usize>)>,
}

impl Budget {
    fn spend(&mut self, cost: usize) {
        self.left = self.left.saturating_sub(cost);
    }

    /// `what` has a `{}` for the count.
    fn omit(&mut self, what: &str, count: usize, turns: impl IntoIterator<Item = usize>) {
        let span = turns.into_iter().fold(None, |span, turn| {
            Some(span.map_or((turn, turn), |(first, last)| (turn.min(first), turn.max(last))))
        });
        if let Some((first, last)) = span.filter(|_| count > 0) {
            self.omitted.push((what.replace("{}", &count.to_string()), first..=last));
        }
    }

    /// Keeps as many of `items` as fit in `room`, taking them by `rank`, and returns the others.
    fn keep<T, R: Ord>(
        &mut self,
        items: &mut Vec<T>,
        room: usize,
        cost: impl Fn(&T) -> usize,
        rank: impl Fn(usize, &T) -> R,
    ) -> Vec<T> {
        let mut order: Vec<usize> = (0..items.len()).collect();
        order.sort_by_key(|at| rank(*at, &items[*at]));
        let (mut kept, mut room) = (vec![false; items.len()], room.min(self.left));
        for at in order {
            let Some(rest) = room.checked_sub(cost(&items[at])) else { break };
            self.spend(room - rest);
            (room, kept[at]) = (rest, true);
        }
        let mut kept = kept.into_iter();
        items.extract_if(.., |_| kept.next() != Some(true)).collect()
    }
}

impl Fitter<'_> {
    pub fn fit(&self, allowance: usize) -> Fitted {
        let mut facts = self.facts.clone();
        let budget = &mut Budget { left: allowance, omitted: Vec::new() };
        // A plan that a request quotes is there already.
        facts.plan.take_if(|plan| {
            facts.requests.iter().any(|request| request.turn == facts.origins.plan && request.text.contains(&**plan))
        });
        facts.checks.retain(|check| !check.superseded);
        if allowance < MIN_ITEMISED {
            facts.warnings.iter_mut().for_each(|warning| warning.message = warning.message.clone().start(120));
        }
        facts.cwd = facts.cwd.map(|cwd| cwd.shortened(400, 200));
        facts.session_id = facts.session_id.shortened(200, 100);
        facts.todos.iter_mut().for_each(|todo| todo.text = todo.text.shortened(600, 400));

        let answered = facts.replies_to.take().map(|reply| {
            let text = shorten(&reply.text, (allowance / 6).min(self.max_bytes / 8), 15);
            (Said { text, ..reply }, allowance / 8 >= MIN_REQUEST)
        });
        let answered_cost =
            answered.as_ref().filter(|(_, fits)| *fits).map_or(0, |(reply, _)| cost(&reply.text) + LABEL);
        budget.spend(answered_cost);
        self.fit_words(&mut facts, budget);
        fit_todos_and_files(&mut facts, budget);
        fit_checks(&mut facts, budget);
        let dropped = budget.keep(
            &mut facts.published,
            budget.left / 8,
            |said| cost(&said.text) + 8,
            |at, _| std::cmp::Reverse(at),
        );
        budget.omit("{} commit or push command(s)", dropped.len(), dropped.iter().map(|said| said.turn));

        // Plan and summary get their ends now, and their middles if the recent turns leave room.
        let last_words =
            self.recent.iter().rfind(|step| step.kind == StepKind::Assistant).map_or(0, |step| cost(&step.text));
        let for_last_words = (last_words + 4 * LABEL).min(budget.left / 3);
        let mut room = budget.left - for_last_words;
        // A plan from before the summary is mostly carried out, or retold there.
        let plan_parts = match facts.summary {
            None => 1,
            Some(_) if facts.origins.plan <= facts.origins.summary => 6,
            Some(_) => 3,
        };
        let mut shares = [(&facts.plan, self.max_bytes / 6, plan_parts), (&facts.summary, self.max_bytes * 5 / 24, 1)]
            .map(|(text, usual, parts)| {
                let share = text.as_ref().map_or(0, |text| cost(text).min(usual).min(room / parts));
                room -= share;
                share
            });
        budget.spend(shares.iter().sum());
        self.fit_reports(&mut facts, budget, for_last_words);
        let recent = self.fit_recent(&facts, budget);
        let parts =
            [(&mut facts.plan, "plan", facts.origins.plan), (&mut facts.summary, "summary", facts.origins.summary)];
        for ((part, name, turn), share) in parts.into_iter().zip(&mut shares) {
            let Some(whole) = part.take() else { continue };
            let more = (cost(&whole) - *share).min(budget.left);
            budget.spend(more);
            *part = Some(shorten(&whole, *share + more, if name == "plan" { 40 } else { 12 }))
                .filter(|text| *text == whole || *share + more >= MIN_REQUEST);
            let what = format!("{{}} bytes of the {name}");
            budget.omit(&what, whole.len().saturating_sub(part.as_ref().map_or(0, |text| text.len())), [turn]);
        }
        facts.replies_to = answered
            .filter(|(reply, fits)| {
                *fits && !recent.iter().any(|step| step.turn == reply.turn && step.kind == StepKind::Assistant)
            })
            .map(|(reply, _)| reply);

        if let (Some(kept), Some(whole)) = (&facts.replies_to, &self.facts.replies_to) {
            budget.omit(
                "{} bytes of the reply before the last request",
                whole.text.len().saturating_sub(kept.text.len()),
                [kept.turn],
            );
        }
        let first_recent = recent.first().map_or(usize::MAX, |step| step.turn);
        facts
            .cues
            .retain(|cue| cue.turn <= first_recent && facts.requests.iter().any(|request| request.turn == cue.turn));
        budget.keep(&mut facts.cues, self.max_bytes / 20, |cue| cost(&cue.text) + 2 * LABEL, |at, _| at);

        let omission = |what: String, turns: RangeInclusive<usize>| Omission {
            what,
            command: format!("{} --turns {}..{} --full", self.show, turns.start(), turns.end()),
        };
        let omitted = if allowance < MIN_ITEMISED && budget.omitted.len() > 1 {
            let all: Vec<&str> = budget.omitted.iter().map(|(what, _)| what.as_str()).collect();
            vec![omission(all.join(", "), 1..=facts.turn_count.max(1))]
        } else {
            budget.omitted.drain(..).map(|(what, turns)| omission(what, turns)).collect()
        };
        Fitted { facts, recent, omitted }
    }

    /// The user's own words. Long ones lose their middles before any is dropped, and then the middle of the session goes.
    fn fit_words(&self, facts: &mut Facts, budget: &mut Budget) {
        let open_todos =
            facts.todos.iter().filter(|todo| todo.status != Status::Completed).map(|todo| cost(&todo.text) + 14);
        let listed = open_todos.sum::<usize>()
            + facts.files_changed.iter().map(|file| cost(&file.path)).sum::<usize>()
            + live_cost(facts);
        let reserved = listed.min(budget.left * 3 / 10);
        // So that one pasted log does not cost all the state of the work.
        let state = [
            facts.summary.as_ref(),
            facts.plan.as_ref(),
            facts.checks.iter().rev().find_map(|check| check.output.as_ref()),
        ];
        let state = state
            .into_iter()
            .flatten()
            .chain(self.recent.iter().map(|step| &step.text))
            .map(|text| cost(text))
            .sum::<usize>();
        let wished = state.min(budget.left * 3 / 10);
        let room = budget.left - reserved;

        let mut last = facts.requests.pop();
        // Each with the turn that shows it, oldest first.
        let mut words: Vec<(usize, &mut Said)> = Vec::new();
        for earlier in &mut facts.inherited {
            words
                .extend(earlier.requests.iter_mut().chain(&mut earlier.decisions).map(|said| (earlier.received, said)));
        }
        let own = words.len();
        words.extend(facts.requests.iter_mut().chain(&mut facts.decisions).map(|said| (said.turn, said)));
        words[own..].sort_by_key(|(turn, _)| *turn);
        let costs: Vec<usize> = words.iter().map(|(_, said)| cost(&said.text)).collect();
        let total = |cap: usize| costs.iter().map(|cost| cap.min(*cost) + LABEL).sum::<usize>();

        let mut shortened = Vec::new();
        let mut last_cost = 0;
        if let Some(last) = &mut last {
            let share = (room * 2 / 3).max(room.saturating_sub(total(usize::MAX) + wished)).max(MIN_LAST_REQUEST);
            let text = shorten(&last.text, share, 50);
            budget.omit("{} bytes of the last request", last.text.len().saturating_sub(text.len()), [last.turn]);
            (last_cost, last.text) = (cost(&text), text);
        }
        let room = room.saturating_sub(last_cost);
        // The largest cap that leaves the wished room, unless all of them fit whole.
        let (mut cap, mut too_large) = (MIN_REQUEST, room + 1);
        if total(usize::MAX) + wished / 2 <= room {
            cap = usize::MAX;
        }
        while cap < too_large.saturating_sub(1) {
            let middle = cap.midpoint(too_large);
            if total(middle) + wished <= room { cap = middle } else { too_large = middle }
        }
        budget.spend(last_cost);
        let (count, mut kept) = (words.len(), (0..words.len()).collect::<Vec<_>>());
        let dropped = budget.keep(&mut kept, room, |at| cap.min(costs[*at]) + LABEL, |at, _| at.min(count - 1 - at));
        for at in kept.into_iter().filter(|at| costs[*at] > cap) {
            words[at].1.text = shorten(&words[at].1.text, cap, 65);
            shortened.push(words[at].0);
        }
        budget.omit("{} request(s) or decision(s)", dropped.len(), dropped.iter().map(|at| words[*at].0));
        if shortened.len() <= 2 {
            shortened.into_iter().for_each(|turn| budget.omit("the middle of {} request or decision", 1, [turn]));
        } else {
            budget.omit("the middles of {} requests or decisions", shortened.len(), shortened);
        }
        dropped.into_iter().for_each(|at| words[at].1.text = Inert::default());
        let lists = facts.inherited.iter_mut().flat_map(|earlier| [&mut earlier.requests, &mut earlier.decisions]);
        lists
            .chain([&mut facts.requests, &mut facts.decisions])
            .for_each(|list| list.retain(|said| !said.text.is_empty()));
        facts.inherited.retain(|earlier| !(earlier.requests.is_empty() && earlier.decisions.is_empty()));
        facts.requests.extend(last);
    }

    fn fit_reports(&self, facts: &mut Facts, budget: &mut Budget, reserved: usize) {
        let room = (self.max_bytes / 10).min(budget.left.saturating_sub(reserved) / 2);
        let each = (room / facts.reports.len().clamp(1, 4)).saturating_sub(100).max(MIN_REQUEST);
        let report_cost = |report: &super::facts::Report| cost(&report.text).min(each) + cost(&report.task) + LABEL;
        // A long session's summary retells the reports from before it.
        let retold = facts.summary_turn.filter(|_| self.recent.first().is_some_and(|step| step.turn > 1)).unwrap_or(0);
        let mut dropped: Vec<_> = facts.reports.extract_if(.., |report| report.turn <= retold).collect();
        dropped.extend(budget.keep(&mut facts.reports, room, report_cost, |at, _| std::cmp::Reverse(at)));
        let mut turns: Vec<usize> = dropped.iter().map(|report| report.turn).collect();
        for report in facts.reports.iter_mut().filter(|report| cost(&report.text) > each) {
            report.text = shorten(&report.text, each, 50);
            turns.push(report.turn);
        }
        budget.omit("all or part of {} subagent report(s)", turns.len(), turns);
    }

    /// Newest first, and the assistant's words before its tools.
    fn fit_recent(&self, facts: &Facts, budget: &mut Budget) -> Vec<Step> {
        let step_cost = |step: &Step| cost(&step.text) + LABEL;
        let is_reported =
            |step: &Step| step.kind == StepKind::Result && facts.reports.iter().any(|report| report.turn == step.turn);
        let mut steps: Vec<Step> = self.recent.iter().filter(|step| !is_reported(step)).cloned().collect();
        let whole: usize = steps.iter().map(step_cost).sum();
        if self.recent.first().is_none_or(|step| step.turn == 1)
            && whole <= budget.left.min(whole_session_bytes(self.max_bytes))
        {
            budget.spend(whole);
            return steps;
        }
        let room = budget.left.min(self.max_bytes / 6);
        let is_words = |step: &Step| !matches!(step.kind, StepKind::Call | StepKind::Result | StepKind::Error);
        let mut tools: Vec<Step> = steps.extract_if(.., |step| !is_words(step)).collect();
        let newest_tools: usize = tools.iter().rev().take(6).map(step_cost).sum();
        let for_words = room - if room < self.max_bytes / 12 { 0 } else { newest_tools.min(room / 4) };
        let mut incomplete = self.recent.first().map_or(0, |step| step.turn - 1);
        let newest = steps.iter().rposition(|step| step.kind == StepKind::Assistant);
        let mut cut = Vec::new();
        for (at, step) in steps.iter_mut().enumerate() {
            let share =
                if Some(at) == newest { for_words.saturating_sub(3 * LABEL) } else { for_words / 4 }.max(MIN_REQUEST);
            cut.extend((cost(&step.text) > share).then_some(step.turn));
            step.text = shorten(&step.text, share, 40);
        }
        let left_before = budget.left;
        let mut dropped = budget.keep(&mut steps, for_words, step_cost, |at, _| std::cmp::Reverse(at));
        let oldest_words = dropped.last().map_or(0, |step| step.turn);
        dropped.extend(tools.extract_if(.., |step| step.turn <= oldest_words));
        dropped.extend(
            budget.keep(&mut tools, room - (left_before - budget.left), step_cost, |at, _| std::cmp::Reverse(at)),
        );
        // A result says little without its call.
        let orphans = tools.iter().take_while(|step| step.kind != StepKind::Call).count();
        dropped.extend(tools.drain(..orphans));
        incomplete = dropped.iter().map(|step| step.turn).fold(incomplete, usize::max);
        budget.omit("all or part of {} earlier turn(s)", incomplete, [1, incomplete]);
        cut.retain(|turn| *turn > incomplete);
        budget.omit("the middle of {} recent message(s)", cut.len(), cut);
        steps.extend(tools);
        steps.sort_by_key(|step| step.turn);
        steps
    }
}

const MAX_LIVE_LINES: usize = 12;

fn live_cost(facts: &Facts) -> usize {
    facts
        .worktree
        .as_ref()
        .map_or(0, |tree| 60 * (tree.commit_count.min(MAX_LIVE_LINES) + tree.unexplained_count.min(MAX_LIVE_LINES)))
}

fn fit_todos_and_files(facts: &mut Facts, budget: &mut Budget) {
    let files_cost: usize = facts.files_changed.iter().map(|file| cost(&file.path)).sum();
    let todo_cost = |todo: &super::facts::Todo| cost(&todo.text) + 14;
    let open_cost: usize = facts.todos.iter().filter(|todo| todo.status != Status::Completed).map(todo_cost).sum();
    // What is done only gives the open items their context.
    let room = (open_cost + (budget.left / 30)).min(budget.left - files_cost.min(budget.left / 2));
    let rank = |at: usize, todo: &super::facts::Todo| match todo.status {
        Status::InProgress => (0, at),
        Status::Pending => (1, at),
        Status::Completed => (2, usize::MAX - at),
    };
    let dropped = budget.keep(&mut facts.todos, room, todo_cost, rank);
    let (done, open): (Vec<_>, Vec<_>) = dropped.iter().partition(|todo| todo.status == Status::Completed);
    budget.omit("{} open todo(s)", open.len(), open.iter().map(|todo| todo.turn));
    budget.omit("{} completed todo(s)", done.len(), done.iter().map(|todo| todo.turn));

    let room = budget.left - live_cost(facts).min(budget.left / 4);
    let dropped = budget.keep(
        &mut facts.files_changed,
        room,
        |file| cost(&file.path),
        |at, file| (!matches!(file.now, Now::ChangedSince | Now::Missing), std::cmp::Reverse(at)),
    );
    budget.omit("{} changed file(s)", dropped.len(), dropped.iter().map(|file| file.turn));

    // The template gives their counts, and git has the rest.
    if let Some(tree) = &mut facts.worktree {
        tree.commits_since.truncate(MAX_LIVE_LINES);
        budget.keep(&mut tree.commits_since, budget.left / 2, |commit| cost(commit), |at, _| at);
        tree.uncommitted.sort_by_key(|file| file.explained);
        tree.uncommitted.truncate(MAX_LIVE_LINES);
        budget.keep(&mut tree.uncommitted, budget.left, |file| cost(&file.path), |at, _| at);
    }
}

fn fit_checks(facts: &mut Facts, budget: &mut Budget) {
    const WITH_OUTPUT: usize = 3;
    const MAX_FAILED: usize = 5;
    const MAX_OTHERS: usize = 3;
    let mut incomplete = Vec::new();
    let each = budget.left / 4;
    for (newer_failures, check) in facts.checks.iter_mut().rev().filter(|check| check.output.is_some()).enumerate() {
        check.output = check
            .output
            .take()
            .filter(|_| newer_failures < WITH_OUTPUT && each >= MIN_REQUEST)
            .map(|output| shorten(&output, each, 0));
        if check.output.as_ref().is_none_or(|output| output.starts_with("[... ")) {
            incomplete.push((check.turn, check.result_turn));
        }
    }
    let rank = |at: usize, check: &Check| (check.ok != Some(false), std::cmp::Reverse(at));
    let mut slots = [MAX_OTHERS, MAX_FAILED];
    let is_surplus = |check: &mut Check| {
        let left = &mut slots[usize::from(check.ok == Some(false))];
        std::mem::replace(left, left.saturating_sub(1)) == 0
    };
    facts.checks.reverse();
    let mut dropped: Vec<Check> = facts.checks.extract_if(.., is_surplus).collect();
    facts.checks.reverse();
    let check_cost =
        |check: &Check| cost(&check.command) + check.output.as_ref().map_or(0, |output| cost(output)) + 2 * LABEL;
    dropped.extend(budget.keep(&mut facts.checks, budget.left, check_cost, rank));
    incomplete.retain(|(turn, _)| facts.checks.iter().any(|check| check.turn == *turn));
    budget.omit("{} other check(s)", dropped.len(), dropped.iter().flat_map(|check| [check.turn, check.result_turn]));
    budget.omit("earlier output of {} failed check(s)", incomplete.len(), incomplete.iter().map(|(_, result)| *result));
}
