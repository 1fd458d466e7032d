//! What a template sees. Users' templates rely on these names, which `docs/handoff.md` lists.

use super::fit::{Fitted, Omission};
use crate::facts::{
    ChangedFile, Check, Inherited, Published, Report, Said, Step, Stopped, Todo, Uncommitted,
    Worktree,
};
use crate::model::envelope;
use crate::safety::{Inert, InertWarning, Trusted, Variable};

pub fn of(fitted: &Fitted, note: Option<&Trusted>) -> Variable {
    let facts = &fitted.facts;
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
        ("requests", Variable::list(&facts.requests, request)),
        ("replies_to", facts.replies_to.as_ref().map(said).into()),
        ("cues", Variable::list(&facts.cues, said)),
        ("decisions", Variable::list(&facts.decisions, decision)),
        ("inherited", Variable::list(&facts.inherited, inherited)),
        ("summary", summary.map(|summary| &summary.text).into()),
        ("summary_turn", summary.map(|summary| summary.turn).into()),
        ("plan", plan.map(|plan| &plan.text).into()),
        (
            "plan_approved",
            plan.and_then(|plan| plan.is_approved).into(),
        ),
        ("todos", Variable::list(&facts.todos, todo)),
        ("reports", Variable::list(&facts.reports, report)),
        (
            "files_changed",
            Variable::list(&facts.files_changed, changed_file),
        ),
        ("checks", Variable::list(&facts.checks, check)),
        ("published", Variable::list(&facts.published, published)),
        ("same_project", facts.is_same_project.into()),
        ("folder_exists", facts.folder_exists.into()),
        ("worktree", facts.worktree.as_ref().map(worktree).into()),
        ("note", note.cloned().into()),
        ("warnings", Variable::list(&fitted.warnings, warning)),
        ("recent", Variable::list(&fitted.recent, step)),
        ("omitted", Variable::list(&fitted.omitted, omission)),
        ("stopped_heading", envelope::STOPPED.into()),
        ("omitted_heading", envelope::LEFT_OUT.into()),
        ("note_heading", envelope::NOTE.into()),
        ("heading_after_note", envelope::AFTER_NOTE.into()),
    ])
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
    ])
}

fn said(said: &Said) -> Variable {
    Variable::map([("turn", said.turn.into()), ("text", (&said.text).into())])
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

fn inherited(earlier: &Inherited) -> Variable {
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

fn changed_file(file: &ChangedFile) -> Variable {
    Variable::map([
        ("path", (&file.path).into()),
        ("turn", file.turn.into()),
        ("now", name_of(file.now)),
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

fn warning(warning: &InertWarning) -> Variable {
    Variable::map([
        ("code", warning.code.into()),
        ("message", (&warning.message).into()),
    ])
}

fn step(step: &Step) -> Variable {
    Variable::map([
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
