//! What a template sees. Users' templates rely on these names, which `docs/handoff.md` lists.

use super::fit::{Fitted, Omission};
use super::{Argument, Commands};
use crate::facts::{
    CatchUp, ChangedFile, Check, Comeback, Facts, Identity, Inherited, Published, Report, Said,
    Step, StepKind, Stopped, Todo, Uncommitted, Worktree,
};
use crate::model::envelope;
use crate::safety::{Inert, InertWarning, Trusted, Variable};

/// What a prompt has besides the session's facts.
pub struct Frame<'a> {
    pub note: Option<&'a Trusted>,
    pub warnings: &'a [InertWarning],
    pub has_little_room: bool,
    pub commands: &'a Commands,
    pub is_standalone: bool,
}

pub fn of(fitted: &Fitted, frame: &Frame) -> Variable {
    let draft = &fitted.draft;
    let facts = &draft.facts;
    let task = &facts.task;
    // Those that the story tells were fitted as its steps.
    let told_reports = task.steps.iter().filter(|it| it.kind == StepKind::Report);
    let reports = facts
        .reports
        .iter()
        .map(report)
        .chain(told_reports.map(told_report));
    let warning_chars = if frame.has_little_room {
        120
    } else {
        usize::MAX
    };
    let identity = &facts.identity;
    let summary = facts.summary.as_ref();
    let plan = facts.plan.as_ref();
    Variable::map([
        ("tool", identity.agent.name.into()),
        ("agent", identity.agent.label.into()),
        ("session_id", word_if_plain(&identity.id)),
        ("title", identity.title.as_ref().into()),
        ("is_named", facts.is_named.into()),
        ("cwd", identity.cwd.as_ref().into()),
        ("branch", identity.branch.as_ref().into()),
        (
            "updated_at",
            identity.updated_at.as_ref().map(Trusted::from).into(),
        ),
        ("turn_count", facts.turn_count.into()),
        ("stopped", stopped(&facts.stopped)),
        (
            "requests",
            Variable::list(&facts.requests, |it| own_request(it, facts)),
        ),
        ("replies_to", facts.replies_to.as_ref().map(said).into()),
        ("cues", Variable::list(&facts.cues, said)),
        ("endings", Variable::list(&facts.endings, said)),
        ("definitions", Variable::list(&facts.definitions, said)),
        ("decisions", Variable::list(&facts.decisions, decision)),
        (
            "inherited",
            Variable::list(&facts.inherited, |it| inherited(it, frame.commands)),
        ),
        (
            "catch_up",
            facts
                .catch_up
                .as_ref()
                .map(|it| catch_up(it, frame.commands))
                .into(),
        ),
        (
            "continued_in",
            Variable::list(&facts.continued_in, later_session),
        ),
        ("senders_note", facts.senders_note.as_ref().into()),
        ("compared_with", facts.compared_with.as_ref().into()),
        ("is_compared_here", facts.is_compared_here.into()),
        ("summary", summary.map(|summary| &summary.text).into()),
        ("summary_turn", summary.map(|summary| summary.turn).into()),
        ("plan", plan.map(|plan| &plan.text).into()),
        (
            "plan_approved",
            plan.and_then(|plan| plan.is_approved).into(),
        ),
        ("todos", Variable::list(&facts.todos, todo)),
        ("reports", Variable::List(reports.collect())),
        (
            "files_changed",
            Variable::list(&facts.files_changed, changed_file),
        ),
        ("checks", Variable::list(&facts.checks, check)),
        ("published", Variable::list(&facts.published, published)),
        ("same_project", facts.is_same_project.into()),
        ("folder_exists", facts.folder_exists.into()),
        ("worktree", facts.worktree.as_ref().map(worktree).into()),
        ("note", frame.note.cloned().into()),
        (
            "warnings",
            Variable::list(frame.warnings, |it| warning(it, warning_chars)),
        ),
        ("recent", Variable::list(&task.steps, step)),
        ("last_commit_turn", draft.last_commit_turn.into()),
        ("has_no_checks", draft.has_no_checks.into()),
        ("todos_turn", facts.todos_turn.into()),
        ("plan_turn", plan.map(|plan| plan.turn).into()),
        ("task_start", task.start.into()),
        ("story_start", draft.first_told_turn().into()),
        ("told_from", task.told_from.into()),
        ("is_whole_session", task.is_whole_session.into()),
        (
            "files_read",
            Variable::list(&task.files_read, |it| (&it.text).into()),
        ),
        (
            "patches",
            Variable::list(&draft.net_diffs, |it| (&it.text).into()),
        ),
        ("older_checks", draft.older_checks.into()),
        ("older_reports", draft.older_reports.into()),
        ("standalone", frame.is_standalone.into()),
        ("has_little_room", frame.has_little_room.into()),
        ("diff_command", frame.commands.diff().into()),
        (
            "show_command",
            last_turns_before(task.told_from, frame.commands).into(),
        ),
        ("omitted", Variable::list(&fitted.omitted, omission)),
        (
            "session_heading",
            Trusted::fill(envelope::SESSION, &[&facts.turn_count]).into(),
        ),
        ("stopped_heading", envelope::STOPPED.into()),
        ("omitted_heading", envelope::LEFT_OUT.into()),
        ("note_heading", envelope::NOTE.into()),
        ("heading_after_note", envelope::AFTER_NOTE.into()),
    ])
}

/// What the templates around one part of a prompt see.
pub fn of_part(is_first: bool, note: Option<&Trusted>, next: Option<&Trusted>) -> Variable {
    let marker = match next {
        Some(_) if is_first => envelope::FIRST_PART,
        Some(_) => envelope::MIDDLE_PART,
        None if is_first => "",
        None => envelope::LAST_PART,
    };
    Variable::map([
        ("marker", marker.into()),
        ("is_first", is_first.into()),
        ("note", note.cloned().into()),
        ("next", next.cloned().into()),
        ("note_heading", envelope::NOTE.into()),
        ("heading_after_note", envelope::AFTER_NOTE.into()),
    ])
}

/// The command for the few turns before the story, if there are any.
fn last_turns_before(turn: usize, commands: &Commands) -> Option<Trusted> {
    const TURNS: usize = 10;
    (turn > 1).then(|| commands.show(turn.saturating_sub(TURNS).max(1), turn - 1))
}

/// An id that is one harmless word may stand outside the quote.
fn word_if_plain(id: &Inert) -> Variable {
    let word = Trusted::word(id);
    if *word == **id {
        word.into()
    } else {
        id.into()
    }
}

fn name_of(value: impl Into<&'static str>) -> Variable {
    value.into().into()
}

fn stopped(stopped: &Stopped) -> Variable {
    Variable::map([
        ("reason", name_of(stopped.reason)),
        ("detail", stopped.detail.as_ref().into()),
        (
            "resets_at",
            stopped.resets_at.as_ref().map(Trusted::from).into(),
        ),
    ])
}

fn said(said: &Said) -> Variable {
    Variable::map([("turn", said.turn.into()), ("text", (&said.text).into())])
}

/// With what the other facts have on it.
fn own_request(request: &Said, facts: &Facts) -> Variable {
    let own = |all: &[Said]| {
        let found = all.iter().find(|said| said.turn == request.turn);
        found.map(|said| &said.text).into()
    };
    Variable::map([
        ("turn", request.turn.into()),
        ("text", (&request.text).into()),
        (
            "label",
            Trusted::fill(envelope::REQUEST, &[&request.turn]).into(),
        ),
        ("is_request", true.into()),
        ("cue", own(&facts.cues)),
        ("ending", own(&facts.endings)),
        ("cut_short", facts.cut_short.contains(&request.turn).into()),
        ("defined_in", own(&facts.definitions)),
    ])
}

fn request(request: &Said) -> Variable {
    labelled(request, envelope::REQUEST)
}

fn decision(decision: &Said) -> Variable {
    labelled(decision, envelope::DECISION)
}

/// The next handoff finds the user's words by their `label`.
fn labelled(said: &Said, marker: &'static str) -> Variable {
    Variable::map([
        ("turn", said.turn.into()),
        ("text", (&said.text).into()),
        ("label", Trusted::fill(marker, &[&said.turn]).into()),
    ])
}

fn inherited(earlier: &Inherited, commands: &Commands) -> Variable {
    let commands = commands.for_hop(earlier);
    let last_turn = earlier.last_reply.as_ref().map(|reply| reply.turn);
    let show_command = commands.as_ref().zip(last_turn);
    let agent = Trusted::word(&earlier.agent);
    let id = Trusted::word(&earlier.session_id);
    Variable::map([
        (
            "heading",
            Trusted::fill(envelope::INHERITED, &[&agent, &id]).into(),
        ),
        ("tool", agent.into()),
        ("session_id", id.into()),
        ("requests", Variable::list(&earlier.requests, request)),
        ("decisions", Variable::list(&earlier.decisions, decision)),
        ("is_stored", earlier.stored_by.is_some().into()),
        (
            "files_changed",
            Variable::list(&earlier.files_changed, changed_file),
        ),
        ("published", Variable::list(&earlier.published, published)),
        ("todos", Variable::list(&earlier.todos, todo)),
        ("plan", earlier.plan.as_ref().map(|plan| &plan.text).into()),
        (
            "plan_approved",
            earlier
                .plan
                .as_ref()
                .and_then(|plan| plan.is_approved)
                .into(),
        ),
        ("comebacks", Variable::list(&earlier.comebacks, comeback)),
        ("file_count", earlier.file_count.into()),
        ("checks", Variable::list(&earlier.checks, check)),
        ("last_reply", earlier.last_reply.as_ref().map(said).into()),
        ("diff_command", commands.as_ref().map(Commands::diff).into()),
        (
            "show_command",
            show_command
                .and_then(|(it, turn)| last_turns_before(turn + 1, it))
                .into(),
        ),
    ])
}

fn comeback(comeback: &Comeback) -> Variable {
    Variable::map([
        ("turn", comeback.turn.into()),
        ("after_own_turn", comeback.after_own_turn.into()),
        (
            "after_session",
            comeback.after_session.as_ref().map(Trusted::word).into(),
        ),
    ])
}

fn catch_up(catch_up: &CatchUp, commands: &Commands) -> Variable {
    Variable::map([
        ("left_after", catch_up.left_after.into()),
        ("known_turns", catch_up.known_turns.into()),
        (
            "whole_command",
            commands
                .with("handoff", &[Argument::Flag("no-catch-up")])
                .into(),
        ),
    ])
}

fn later_session(later: &Identity) -> Variable {
    Variable::map([
        ("tool", later.agent.name.into()),
        ("session_id", word_if_plain(&later.id)),
    ])
}

fn todo(todo: &Todo) -> Variable {
    Variable::map([
        ("text", (&todo.text).into()),
        ("status", name_of(todo.status)),
    ])
}

fn report(report: &Report) -> Variable {
    Variable::map([
        ("turn", report.turn.into()),
        ("task", (&report.task).into()),
        ("text", (&report.text).into()),
    ])
}

fn told_report(step: &Step) -> Variable {
    Variable::map([
        ("turn", step.turn.into()),
        ("task", "".into()),
        ("text", (&step.text).into()),
    ])
}

fn changed_file(file: &ChangedFile) -> Variable {
    Variable::map([
        ("path", (&file.path).into()),
        ("turn", file.turn.into()),
        ("now", name_of(file.now)),
        ("by", name_of(file.by)),
        ("removed", file.is_removed.into()),
        ("lines_added", file.lines_added().into()),
        ("lines_removed", file.lines_removed().into()),
    ])
}

fn check(check: &Check) -> Variable {
    Variable::map([
        ("turn", check.turn.into()),
        ("command", (&check.command).into()),
        ("folder", check.folder.as_ref().into()),
        ("ok", check.ok().into()),
        ("edits_after", check.has_edits_after.into()),
        ("superseded", check.is_superseded.into()),
        ("output", check.output.as_ref().into()),
    ])
}

fn published(published: &Published) -> Variable {
    Variable::map([
        ("turn", published.turn.into()),
        ("text", (&published.text).into()),
        ("brief", (&published.brief).into()),
        ("confirmed", published.is_confirmed.into()),
    ])
}

fn worktree(tree: &Worktree) -> Variable {
    Variable::map([
        ("branch", tree.branch.as_ref().into()),
        ("branch_changed", tree.has_branch_changed.into()),
        (
            "commits_since",
            Variable::list(&tree.commits_since, |commit| commit.into()),
        ),
        ("commit_count", tree.counts.commits_since.into()),
        (
            "commits_gone",
            Variable::list(&tree.commits_gone, |commit| commit.into()),
        ),
        ("gone_count", tree.counts.commits_gone.into()),
        ("commits_known", tree.are_commits_known.into()),
        ("operation", tree.operation.into()),
        ("is_subfolder", tree.is_subfolder.into()),
        (
            "uncommitted",
            Variable::list(&tree.uncommitted, uncommitted),
        ),
        ("uncommitted_count", tree.counts.uncommitted.into()),
        ("unexplained_count", tree.counts.unexplained.into()),
        ("unverified_count", tree.counts.unverified.into()),
        ("conflict_count", tree.counts.conflicted.into()),
    ])
}

fn uncommitted(file: &Uncommitted) -> Variable {
    Variable::map([
        ("path", (&file.path).into()),
        ("explained", file.is_explained.into()),
        ("conflicted", file.is_conflicted.into()),
    ])
}

fn warning(warning: &InertWarning, max_chars: usize) -> Variable {
    Variable::map([
        ("code", warning.code.into()),
        (
            "message",
            (&warning.message.clone().start(max_chars)).into(),
        ),
    ])
}

fn step(step: &Step) -> Variable {
    let label = match step.kind {
        StepKind::Request => Some(Trusted::fill(envelope::REQUEST, &[&step.turn])),
        StepKind::Decision => Some(Trusted::fill(envelope::DECISION, &[&step.turn])),
        _ => None,
    };
    Variable::map([
        ("label", label.into()),
        ("outcome", step.outcome.into()),
        ("turn", step.turn.into()),
        ("kind", name_of(step.kind)),
        ("text", (&step.text).into()),
    ])
}

fn omission(omission: &Omission) -> Variable {
    Variable::map([
        ("what", omission.what.clone().into()),
        ("command", omission.command.clone().into()),
    ])
}
