//! Fitting the state of the work: todos, changed files, the live folder, checks and commits.

use std::cmp::Reverse;

use super::budget::{Budget, LABEL, MIN_USEFUL, as_listed, cost, newest_first, shorten};
use crate::facts::{Check, Facts, FileState, Published, Todo};
use crate::model::TodoStatus;
use crate::shell::Verdict;

/// Of commits, and of uncommitted files. The template gives their counts, and git has the rest.
const MAX_LIVE_LINES: usize = 12;
const MAX_CHECKS_WITH_OUTPUT: usize = 3;
const MAX_FAILED_CHECKS: usize = 5;
const MAX_OTHER_CHECKS: usize = 3;

pub fn fit(facts: &mut Facts, budget: &mut Budget) {
    fit_todos(facts, budget);
    fit_files(facts, budget);
    fit_worktree(facts, budget);
    fit_checks(&mut facts.checks, budget);
    fit_published(&mut facts.published, budget);
}

/// What the open todos, the changed files and the live folder would take in full.
pub fn lists_cost(facts: &Facts) -> usize {
    open_todos_cost(facts) + files_cost(facts) + worktree_cost(facts)
}

fn todo_cost(todo: &Todo) -> usize {
    cost(&todo.text) + 14
}

fn is_open(todo: &Todo) -> bool {
    todo.status != TodoStatus::Completed
}

fn open_todos_cost(facts: &Facts) -> usize {
    let open = facts.todos.iter().filter(|todo| is_open(todo));
    open.map(todo_cost).sum()
}

fn files_cost(facts: &Facts) -> usize {
    let files = facts.files_changed.iter();
    files.map(|file| cost(&file.path)).sum()
}

fn worktree_cost(facts: &Facts) -> usize {
    let Some(tree) = &facts.worktree else {
        return 0;
    };
    let commits = (tree.counts.commits_since + tree.counts.commits_gone).min(MAX_LIVE_LINES);
    let files = tree.counts.unexplained.min(MAX_LIVE_LINES);
    60 * (commits + files)
}

fn fit_todos(facts: &mut Facts, budget: &mut Budget) {
    // What is done only gives the open items their context, so it gets little room.
    let wanted = open_todos_cost(facts) + budget.left / 30;
    let for_files = files_cost(facts).min(budget.left / 2);
    let room = wanted.min(budget.left - for_files);
    let rank = |at: usize, todo: &Todo| match todo.status {
        TodoStatus::InProgress => (0, at),
        TodoStatus::Pending => (1, at),
        TodoStatus::Completed => (2, usize::MAX - at),
    };
    let dropped = budget.keep(&mut facts.todos, room, todo_cost, rank);
    let (open, done): (Vec<Todo>, Vec<Todo>) = dropped.into_iter().partition(is_open);
    budget.omit_each("{} open todo(s)", &open, |todo| todo.turn);
    budget.omit_each("{} completed todo(s)", &done, |todo| todo.turn);
}

/// Files that are no longer as the session left them come first.
fn fit_files(facts: &mut Facts, budget: &mut Budget) {
    let room = budget.left - worktree_cost(facts).min(budget.left / 4);
    let dropped = budget.keep(
        &mut facts.files_changed,
        room,
        |file| cost(&file.path),
        |at, file| {
            let differs = matches!(file.now, FileState::ChangedSince | FileState::Missing);
            (!differs, Reverse(at))
        },
    );
    budget.omit_each("{} changed file(s)", &dropped, |file| file.turn);
}

fn fit_worktree(facts: &mut Facts, budget: &mut Budget) {
    let Some(tree) = &mut facts.worktree else {
        return;
    };
    for commits in [&mut tree.commits_gone, &mut tree.commits_since] {
        commits.truncate(MAX_LIVE_LINES);
        budget.keep(commits, budget.left / 2, |line| cost(line), as_listed);
    }

    let files = &mut tree.uncommitted;
    files.sort_by_key(|file| (!file.is_conflicted, file.is_explained != Some(false)));
    files.truncate(MAX_LIVE_LINES);
    budget.keep(files, budget.left, |file| cost(&file.path), as_listed);
}

fn fit_checks(checks: &mut Vec<Check>, budget: &mut Budget) {
    let mut cut = shorten_outputs(checks, budget.left / 4);
    let mut dropped = take_surplus(checks);
    let check_cost = |check: &Check| {
        let output = check.output.as_ref().map_or(0, |output| cost(output));
        cost(&check.command) + output + 2 * LABEL
    };
    let failures_first = |at: usize, check: &Check| (check.verdict != Verdict::Failed, Reverse(at));
    dropped.extend(budget.keep(checks, budget.left, check_cost, failures_first));

    let turns = dropped.iter().flat_map(|it| [it.turn, it.result_turn]);
    budget.omit("{} other check(s)", dropped.len(), turns);
    cut.retain(|cut| checks.iter().any(|check| check.turn == cut.turn));
    let what = "earlier output of {} check(s)";
    budget.omit_each(what, &cut, |cut| cut.result_turn);
}

/// A check whose output is not all there.
struct CutCheck {
    turn: usize,
    result_turn: usize,
}

/// Only the newest few keep their output, failures first, and of that the last `each` bytes.
fn shorten_outputs(checks: &mut [Check], each: usize) -> Vec<CutCheck> {
    let mut cut = Vec::new();
    let mut outputs_kept = 0;
    let mut by_rank: Vec<&mut Check> = checks.iter_mut().rev().collect();
    by_rank.sort_by_key(|check| check.verdict != Verdict::Failed);
    for check in by_rank {
        let Some(output) = check.output.take() else {
            continue;
        };
        if outputs_kept < MAX_CHECKS_WITH_OUTPUT && each >= MIN_USEFUL {
            check.output = Some(shorten(&output, each, 0));
            outputs_kept += 1;
        }
        let kept = check.output.as_ref();
        if kept.is_none_or(|output| output.starts_with("[... ")) {
            cut.push(CutCheck {
                turn: check.turn,
                result_turn: check.result_turn,
            });
        }
    }
    cut
}

/// Removes all but the newest few failures and the newest few others, and returns them.
fn take_surplus(checks: &mut Vec<Check>) -> Vec<Check> {
    let mut surplus = Vec::new();
    let mut failures = 0;
    let mut others = 0;
    for check in std::mem::take(checks).into_iter().rev() {
        let has_room = if check.verdict == Verdict::Failed {
            failures += 1;
            failures <= MAX_FAILED_CHECKS
        } else {
            others += 1;
            others <= MAX_OTHER_CHECKS
        };
        if has_room {
            checks.push(check);
        } else {
            surplus.push(check);
        }
    }
    checks.reverse();
    surplus
}

fn fit_published(commands: &mut Vec<Published>, budget: &mut Budget) {
    let command_cost = |command: &Published| cost(&command.text) + 8;
    let dropped = budget.keep(commands, budget.left / 8, command_cost, newest_first);
    budget.omit_each("{} commit or push command(s)", &dropped, |it| it.turn);
}
