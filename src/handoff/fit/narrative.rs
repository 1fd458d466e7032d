//! Fitting the plan, the summary, the subagents' reports and the recent turns. The plan and the
//! summary get their ends first, and their middles if the recent turns leave room.

use super::budget::{Budget, LABEL, MIN_USEFUL, cost, newest_first, shorten};
use super::whole_session_bytes;
use crate::facts::{Facts, Plan, Report, Said, Step, StepKind};
use crate::safety::Inert;

/// Returns what is kept of `recent`.
pub fn fit(facts: &mut Facts, recent: &[Step], budget: &mut Budget) -> Vec<Step> {
    let last_reply = recent.iter().rfind(|step| step.kind == StepKind::Assistant);
    let last_reply_cost = last_reply.map_or(0, |step| cost(&step.text));
    let for_last_reply = (last_reply_cost + 4 * LABEL).min(budget.left / 3);
    let room = budget.left - for_last_reply;

    let plan_share = plan_share(facts, room).min(budget.max_bytes / 6);
    let summary_cost = facts.summary.as_ref().map_or(0, |said| cost(&said.text));
    let summary_share = summary_cost
        .min(budget.max_bytes * 5 / 24)
        .min(room - plan_share);
    budget.spend(plan_share + summary_share);

    fit_reports(facts, recent, for_last_reply, budget);
    let kept = fit_recent(recent, &facts.reports, budget);

    if let Some(plan) = facts.plan.take() {
        let text = widen(&plan.text, plan_share, 40, budget);
        let lost = bytes_lost(&plan.text, text.as_ref());
        budget.omit("{} bytes of the plan", lost, [plan.turn]);
        facts.plan = text.map(|text| Plan { text, ..plan });
    }
    if let Some(summary) = facts.summary.take() {
        let text = widen(&summary.text, summary_share, 12, budget);
        let lost = bytes_lost(&summary.text, text.as_ref());
        budget.omit("{} bytes of the summary", lost, [summary.turn.max(1)]);
        facts.summary = text.map(|text| Said { text, ..summary });
    }
    kept
}

/// The plan's part of the `room` that it shares with the summary.
fn plan_share(facts: &Facts, room: usize) -> usize {
    let Some(plan) = &facts.plan else {
        return 0;
    };
    let share = match &facts.summary {
        None => room,
        // A plan from before the summary is mostly carried out, or retold there.
        Some(summary) if plan.turn <= summary.turn.max(1) => room / 6,
        Some(_) => room / 3,
    };
    share.min(cost(&plan.text))
}

/// `whole` within the `share` that it has, and whatever the budget has left. Nothing if that is too
/// little to be of use.
fn widen(whole: &Inert, share: usize, head_percent: usize, budget: &mut Budget) -> Option<Inert> {
    let more = (cost(whole) - share).min(budget.left);
    budget.spend(more);
    let text = shorten(whole, share + more, head_percent);
    if text == *whole || share + more >= MIN_USEFUL {
        Some(text)
    } else {
        None
    }
}

fn bytes_lost(whole: &Inert, kept: Option<&Inert>) -> usize {
    let kept = kept.map_or(0, |kept| kept.len());
    whole.len().saturating_sub(kept)
}

fn starts_at_first_turn(recent: &[Step]) -> bool {
    recent.first().is_none_or(|step| step.turn == 1)
}

fn fit_reports(facts: &mut Facts, recent: &[Step], reserved: usize, budget: &mut Budget) {
    let room = (budget.left.saturating_sub(reserved) / 2).min(budget.max_bytes / 10);
    let even_share = room / facts.reports.len().clamp(1, 4);
    let each = even_share.saturating_sub(100).max(MIN_USEFUL);

    let mut dropped: Vec<Report> = Vec::new();
    // A long session's summary retells the reports from before it.
    if let Some(summary) = &facts.summary
        && !starts_at_first_turn(recent)
    {
        let is_retold = |report: &mut Report| report.turn <= summary.turn;
        dropped.extend(facts.reports.extract_if(.., is_retold));
    }
    let report_cost = |report: &Report| cost(&report.text).min(each) + cost(&report.task) + LABEL;
    dropped.extend(budget.keep(&mut facts.reports, room, report_cost, newest_first));

    let mut turns: Vec<usize> = dropped.iter().map(|report| report.turn).collect();
    for report in &mut facts.reports {
        if cost(&report.text) > each {
            report.text = shorten(&report.text, each, 50);
            turns.push(report.turn);
        }
    }
    budget.omit("all or part of {} subagent report(s)", turns.len(), turns);
}

fn step_cost(step: &Step) -> usize {
    cost(&step.text) + LABEL
}

/// A short session is kept whole. Of a long one, the newest messages come before the newest tools.
fn fit_recent(recent: &[Step], reports: &[Report], budget: &mut Budget) -> Vec<Step> {
    let mut steps = recent.to_vec();
    steps.retain(|step| {
        let is_reported = reports.iter().any(|report| report.turn == step.turn);
        !(step.kind == StepKind::Result && is_reported)
    });
    let whole: usize = steps.iter().map(step_cost).sum();
    let most = budget.left.min(whole_session_bytes(budget.max_bytes));
    if starts_at_first_turn(recent) && whole <= most {
        budget.spend(whole);
        return steps;
    }

    let (mut tools, mut messages): (Vec<Step>, Vec<Step>) =
        steps.into_iter().partition(|step| step.kind.is_of_tool());
    let room = budget.left.min(budget.max_bytes / 6);
    let mut for_messages = room;
    if room >= budget.max_bytes / 12 {
        let newest_tools: usize = tools.iter().rev().take(6).map(step_cost).sum();
        for_messages -= newest_tools.min(room / 4);
    }
    let mut shortened = shorten_messages(&mut messages, for_messages);
    let mut dropped = budget.keep(&mut messages, for_messages, step_cost, newest_first);

    let newest_dropped = dropped.last().map_or(0, |step| step.turn);
    dropped.extend(tools.extract_if(.., |step| step.turn <= newest_dropped));
    let for_tools = room - messages.iter().map(step_cost).sum::<usize>();
    dropped.extend(budget.keep(&mut tools, for_tools, step_cost, newest_first));
    // A result says little without its call.
    let first_call = tools.iter().position(|step| step.kind == StepKind::Call);
    dropped.extend(tools.drain(..first_call.unwrap_or(tools.len())));

    let before_recent = recent.first().map_or(0, |step| step.turn - 1);
    let dropped_turns = dropped.iter().map(|step| step.turn);
    let last_incomplete = dropped_turns.fold(before_recent, usize::max);
    let what = "all or part of {} earlier turn(s)";
    budget.omit(what, last_incomplete, [1, last_incomplete]);
    shortened.retain(|turn| *turn > last_incomplete);
    let what = "the middle of {} recent message(s)";
    budget.omit(what, shortened.len(), shortened);

    messages.extend(tools);
    messages.sort_by_key(|step| step.turn);
    messages
}

/// The last reply may take nearly all of `room`, and any other message a quarter. Returns the turns
/// of those that were too long.
fn shorten_messages(messages: &mut [Step], room: usize) -> Vec<usize> {
    let is_reply = |step: &Step| step.kind == StepKind::Assistant;
    let last_reply = messages.iter().rposition(is_reply);
    let mut shortened = Vec::new();
    for (at, message) in messages.iter_mut().enumerate() {
        let share = if Some(at) == last_reply {
            room.saturating_sub(3 * LABEL)
        } else {
            room / 4
        };
        let share = share.max(MIN_USEFUL);
        if cost(&message.text) > share {
            message.text = shorten(&message.text, share, 40);
            shortened.push(message.turn);
        }
    }
    shortened
}
