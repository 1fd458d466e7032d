//! The texts of each section, most important first.

use super::Draft;
use super::allocator::Item;
use crate::facts::{Check, FileState, Said, Step, StepKind, Todo};
use crate::model::TodoStatus;
use crate::safety::Inert;
use crate::shell::Verdict;

/// About what a label such as `Request, turn 12:` takes, and one such as `[12]`.
const LABEL: usize = 24;
const MARK: usize = 8;

fn item(text: &mut Inert, turn: usize, label_bytes: usize) -> Item<'_> {
    Item {
        text,
        turn,
        label_bytes,
        hop: None,
    }
}

fn said(said: &mut Said) -> Item<'_> {
    item(&mut said.text, said.turn, LABEL)
}

/// The steps of the story that pass `test`, newest first.
fn steps(draft: &mut Draft, label_bytes: usize, test: impl Fn(&Step) -> bool) -> Vec<Item<'_>> {
    let all = draft.facts.task.steps.iter_mut().rev();
    let chosen = all.filter(|step| test(step));
    chosen
        .map(|step| item(&mut step.text, step.turn, label_bytes))
        .collect()
}

pub fn last_request(draft: &mut Draft) -> Vec<Item<'_>> {
    Vec::from_iter(draft.facts.requests.last_mut().map(said))
}

pub fn answered_reply(draft: &mut Draft) -> Vec<Item<'_>> {
    let turn = draft.answered_turn;
    steps(draft, LABEL, |step| {
        step.kind == StepKind::Assistant && Some(step.turn) == turn
    })
}

/// The session's own requests and decisions, but for the last request.
fn own_words<'a>(requests: &'a mut [Said], decisions: &'a mut [Said]) -> Vec<Item<'a>> {
    let earlier = requests.iter_mut().rev().skip(1);
    let mut words: Vec<Item> = earlier.chain(decisions).map(said).collect();
    words.sort_by_key(|item| item.turn);
    words
}

pub fn task_words(draft: &mut Draft) -> Vec<Item<'_>> {
    let facts = &mut draft.facts;
    let mut words = own_words(&mut facts.requests, &mut facts.decisions);
    words.retain(|item| item.turn >= facts.task.start);
    words
}

/// Rules tend to be set at the start, and the end is freshest. So the middle is dropped first.
pub fn earlier_words(draft: &mut Draft) -> Vec<Item<'_>> {
    let facts = &mut draft.facts;
    let mut words = Vec::new();
    for (number, session) in facts.inherited.iter_mut().enumerate() {
        for said in session.requests.iter_mut().chain(&mut session.decisions) {
            words.push(match session.stored_by {
                Some(_) => Item {
                    hop: Some(number),
                    ..item(&mut said.text, said.turn, LABEL)
                },
                // All that is left of it is in the handoff that it came with.
                None => item(&mut said.text, session.received_in, LABEL),
            });
        }
    }
    let own = own_words(&mut facts.requests, &mut facts.decisions);
    words.extend(own.into_iter().filter(|item| item.turn < facts.task.start));

    let count = words.len();
    let mut ranked: Vec<(usize, Item)> = words.into_iter().enumerate().collect();
    ranked.sort_by_key(|(at, _)| (*at).min(count - 1 - at));
    ranked.into_iter().map(|(_, item)| item).collect()
}

pub fn cues(draft: &mut Draft) -> Vec<Item<'_>> {
    let cues = draft.facts.cues.iter_mut().rev();
    cues.map(|cue| item(&mut cue.text, cue.turn - 1, 2 * LABEL))
        .collect()
}

pub fn endings(draft: &mut Draft) -> Vec<Item<'_>> {
    draft.facts.endings.iter_mut().rev().map(said).collect()
}

pub fn open_todos(draft: &mut Draft) -> Vec<Item<'_>> {
    let all = draft.facts.todos.iter_mut();
    let mut open: Vec<&mut Todo> = all
        .filter(|it| it.status != TodoStatus::Completed)
        .collect();
    open.sort_by_key(|todo| todo.status != TodoStatus::InProgress);
    open.into_iter()
        .map(|todo| item(&mut todo.text, todo.turn, 2 * MARK))
        .collect()
}

pub fn done_todos(draft: &mut Draft) -> Vec<Item<'_>> {
    let all = draft.facts.todos.iter_mut().rev();
    let done = all.filter(|todo| todo.status == TodoStatus::Completed);
    done.map(|todo| item(&mut todo.text, todo.turn, 2 * MARK))
        .collect()
}

pub fn errors(draft: &mut Draft) -> Vec<Item<'_>> {
    steps(draft, LABEL, |step| step.kind == StepKind::Error)
}

pub fn agents_words(draft: &mut Draft) -> Vec<Item<'_>> {
    let first = draft.first_told_turn();
    let answered = draft.answered_turn;
    steps(draft, LABEL + MARK, |step| {
        matches!(
            step.kind,
            StepKind::Assistant | StepKind::Note | StepKind::Shell
        ) && step.turn >= first
            && Some(step.turn) != answered
    })
}

/// The reply before the task, if its request can stand without that.
pub fn reply_before(draft: &mut Draft) -> Vec<Item<'_>> {
    let first = draft.first_told_turn();
    let answered = draft.answered_turn;
    steps(draft, LABEL, |step| {
        step.turn < first && Some(step.turn) != answered
    })
}

pub fn diffs(draft: &mut Draft) -> Vec<Item<'_>> {
    steps(draft, 0, |step| step.kind == StepKind::Diff)
}

pub fn net_diffs(draft: &mut Draft) -> Vec<Item<'_>> {
    draft.net_diffs.iter_mut().rev().map(said).collect()
}

pub fn reports(draft: &mut Draft) -> Vec<Item<'_>> {
    steps(draft, LABEL, |step| step.kind == StepKind::Report)
}

pub fn earlier_reports(draft: &mut Draft) -> Vec<Item<'_>> {
    let reports = draft.facts.reports.iter_mut().rev();
    reports
        .map(|it| item(&mut it.text, it.turn, LABEL + it.task.len()))
        .collect()
}

pub fn files_read(draft: &mut Draft) -> Vec<Item<'_>> {
    let files = draft.facts.task.files_read.iter_mut();
    files
        .map(|file| item(&mut file.text, file.turn, 0))
        .collect()
}

pub fn calls(draft: &mut Draft) -> Vec<Item<'_>> {
    steps(draft, MARK, |step| step.kind == StepKind::Call)
}

pub fn results(draft: &mut Draft) -> Vec<Item<'_>> {
    steps(draft, LABEL, |step| step.kind == StepKind::Result)
}

/// Those that are no longer as the session left them come first.
pub fn changed_files(draft: &mut Draft) -> Vec<Item<'_>> {
    let mut files: Vec<_> = draft.facts.files_changed.iter_mut().rev().collect();
    files.sort_by_key(|file| !matches!(file.now, FileState::ChangedSince | FileState::Missing));
    files
        .into_iter()
        .map(|file| item(&mut file.path, file.turn, 2 * MARK))
        .collect()
}

pub fn live_lines(draft: &mut Draft) -> Vec<Item<'_>> {
    let Some(tree) = &mut draft.facts.worktree else {
        return Vec::new();
    };
    let files = tree.uncommitted.iter_mut().map(|file| &mut file.path);
    let lines = tree
        .commits_gone
        .iter_mut()
        .chain(&mut tree.commits_since)
        .chain(files);
    lines.map(|line| item(line, 0, 0)).collect()
}

fn failures_first(draft: &mut Draft) -> Vec<&mut Check> {
    let mut checks: Vec<_> = draft.facts.checks.iter_mut().rev().collect();
    checks.sort_by_key(|check| check.verdict != Verdict::Failed);
    checks
}

pub fn checks(draft: &mut Draft) -> Vec<Item<'_>> {
    let checks = failures_first(draft).into_iter();
    checks
        .map(|check| item(&mut check.command, check.turn, 2 * LABEL))
        .collect()
}

pub fn check_outputs(draft: &mut Draft) -> Vec<Item<'_>> {
    let checks = failures_first(draft).into_iter();
    checks
        .filter_map(|it| Some(item(it.output.as_mut()?, it.result_turn, 0)))
        .collect()
}

pub fn published(draft: &mut Draft) -> Vec<Item<'_>> {
    let all = draft.facts.published.iter_mut().rev();
    all.map(|it| item(&mut it.brief, it.turn, MARK)).collect()
}

pub fn senders_note(draft: &mut Draft) -> Vec<Item<'_>> {
    Vec::from_iter(
        draft
            .facts
            .senders_note
            .as_mut()
            .map(|note| item(note, 0, 3 * LABEL)),
    )
}

pub fn hop_replies(draft: &mut Draft) -> Vec<Item<'_>> {
    let sessions = draft.facts.inherited.iter_mut().rev();
    let replies = sessions.filter_map(|session| session.last_reply.as_mut());
    replies
        .map(|reply| item(&mut reply.text, 0, 8 * LABEL))
        .collect()
}

pub fn hop_files(draft: &mut Draft) -> Vec<Item<'_>> {
    let sessions = draft.facts.inherited.iter_mut();
    let files = sessions
        .flat_map(|session| &mut session.files_changed)
        .rev();
    files
        .map(|file| item(&mut file.path, 0, 2 * MARK))
        .collect()
}

pub fn hop_checks(draft: &mut Draft) -> Vec<Item<'_>> {
    let sessions = draft.facts.inherited.iter_mut();
    let checks = sessions.flat_map(|session| &mut session.checks).rev();
    checks
        .map(|check| item(&mut check.command, 0, 2 * LABEL))
        .collect()
}

pub fn hop_published(draft: &mut Draft) -> Vec<Item<'_>> {
    let sessions = draft.facts.inherited.iter_mut();
    let all = sessions.flat_map(|session| &mut session.published).rev();
    all.map(|it| item(&mut it.brief, 0, LABEL)).collect()
}

pub fn hop_todos(draft: &mut Draft) -> Vec<Item<'_>> {
    let sessions = draft.facts.inherited.iter_mut();
    let todos = sessions.flat_map(|session| &mut session.todos);
    todos.map(|todo| item(&mut todo.text, 0, LABEL)).collect()
}

pub fn hop_plan(draft: &mut Draft) -> Vec<Item<'_>> {
    let sessions = draft.facts.inherited.iter_mut();
    let plans = sessions.filter_map(|session| session.plan.as_mut());
    plans
        .map(|plan| item(&mut plan.text, 0, 2 * LABEL))
        .collect()
}

pub fn summary(draft: &mut Draft) -> Vec<Item<'_>> {
    let summary = draft.facts.summary.as_mut();
    Vec::from_iter(summary.map(|it| item(&mut it.text, it.turn.max(1), 3 * LABEL)))
}

pub fn plan(draft: &mut Draft) -> Vec<Item<'_>> {
    let plan = draft.facts.plan.as_mut();
    Vec::from_iter(plan.map(|plan| item(&mut plan.text, plan.turn, LABEL)))
}
