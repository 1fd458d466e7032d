//! `handoff --json`, which `docs/handoff.md` describes.

use crate::api::list::SessionId;
use crate::base::time::Time;
use crate::facts;
use crate::handoff::Handoff;
use crate::safety::{Inert, InertWarning, Trusted, printable};

printable! {
    pub struct HandoffJson {
        tool: &'static str,
        agent: &'static str,
        session_id: Inert,
        title: Option<Inert>,
        is_named: bool,
        cwd: Option<Inert>,
        branch: Option<Inert>,
        updated_at: Option<Time>,
        turn_count: usize,
        stopped: Stopped,
        requests: Vec<Said>,
        replies_to: Option<Said>,
        cues: Vec<Said>,
        endings: Vec<Said>,
        definitions: Vec<Said>,
        task_start: usize,
        decisions: Vec<Said>,
        inherited: Vec<Inherited>,
        catch_up: Option<CatchUp>,
        continued_in: Vec<SessionId>,
        senders_note: Option<Inert>,
        summary: Option<Inert>,
        summary_turn: Option<usize>,
        plan: Option<Inert>,
        plan_approved: Option<bool>,
        todos: Vec<Todo>,
        reports: Vec<Report>,
        files_changed: Vec<ChangedFile>,
        checks: Vec<Check>,
        published: Vec<Published>,
        same_project: bool,
        folder_exists: bool,
        compared_with: Option<Inert>,
        worktree: Option<Worktree>,
        note: Option<Trusted>,
        warnings: Vec<InertWarning>,
        pub prompt: Trusted,
    }

    struct Stopped {
        reason: &'static str,
        detail: Option<Inert>,
        resets_at: Option<Time>,
    }

    struct Said {
        turn: usize,
        text: Inert,
    }

    struct Inherited {
        tool: Inert,
        session_id: Inert,
        requests: Vec<Said>,
        decisions: Vec<Said>,
        is_stored: bool,
        files_changed: Vec<ChangedFile>,
        checks: Vec<Check>,
        last_reply: Option<Inert>,
        published: Vec<Published>,
        todos: Vec<Todo>,
        plan: Option<Inert>,
    }

    struct CatchUp {
        tool: Inert,
        session_id: Inert,
        left_after: usize,
    }

    struct Todo {
        text: Inert,
        status: &'static str,
    }

    struct Report {
        turn: usize,
        task: Inert,
        text: Inert,
    }

    struct ChangedFile {
        path: Inert,
        turn: usize,
        now: &'static str,
        by: &'static str,
        removed: bool,
        lines_added: Option<usize>,
        lines_removed: Option<usize>,
    }

    struct Check {
        turn: usize,
        command: Inert,
        folder: Option<Inert>,
        ok: Option<bool>,
        edits_after: bool,
        superseded: bool,
        output: Option<Inert>,
    }

    struct Published {
        turn: usize,
        text: Inert,
        brief: Inert,
        confirmed: bool,
    }

    struct Worktree {
        branch: Option<Inert>,
        branch_changed: bool,
        commits_since: Vec<Inert>,
        commit_count: usize,
        commits_gone: Vec<Inert>,
        commits_known: bool,
        operation: Option<&'static str>,
        uncommitted: Vec<Uncommitted>,
        unexplained_count: usize,
        unverified_count: usize,
        conflict_count: usize,
    }

    struct Uncommitted {
        path: Inert,
        explained: Option<bool>,
        conflicted: bool,
    }
}

fn each<F, T: From<F>>(facts: Vec<F>) -> Vec<T> {
    facts.into_iter().map(T::from).collect()
}

impl From<Handoff> for HandoffJson {
    fn from(
        Handoff {
            facts,
            note,
            warnings,
            prompt,
        }: Handoff,
    ) -> Self {
        let identity = facts.identity;
        Self {
            tool: identity.agent.name,
            agent: identity.agent.label,
            session_id: identity.id,
            title: identity.title,
            is_named: facts.is_named,
            cwd: identity.cwd,
            branch: identity.branch,
            updated_at: identity.updated_at,
            turn_count: facts.turn_count,
            stopped: Stopped {
                reason: facts.stopped.reason.into(),
                detail: facts.stopped.detail,
                resets_at: facts.stopped.resets_at,
            },
            requests: each(facts.requests),
            replies_to: facts.replies_to.map(Said::from),
            cues: each(facts.cues),
            endings: each(facts.endings),
            definitions: each(facts.definitions),
            task_start: facts.task.start,
            decisions: each(facts.decisions),
            inherited: each(facts.inherited),
            catch_up: facts.catch_up.map(CatchUp::from),
            continued_in: each(facts.continued_in),
            senders_note: facts.senders_note,
            summary_turn: facts.summary.as_ref().map(|summary| summary.turn),
            summary: facts.summary.map(|summary| summary.text),
            plan_approved: facts.plan.as_ref().and_then(|plan| plan.is_approved),
            plan: facts.plan.map(|plan| plan.text),
            todos: each(facts.todos),
            reports: each(facts.reports),
            files_changed: each(facts.files_changed),
            checks: each(facts.checks),
            published: each(facts.published),
            same_project: facts.is_same_project,
            folder_exists: facts.folder_exists,
            compared_with: facts.compared_with,
            worktree: facts.worktree.map(Worktree::from),
            note,
            warnings,
            prompt,
        }
    }
}

impl From<facts::Said> for Said {
    fn from(said: facts::Said) -> Self {
        Self {
            turn: said.turn,
            text: said.text,
        }
    }
}

impl From<facts::Inherited> for Inherited {
    fn from(earlier: facts::Inherited) -> Self {
        Self {
            tool: earlier.agent,
            session_id: earlier.session_id,
            requests: each(earlier.requests),
            decisions: each(earlier.decisions),
            is_stored: earlier.stored_by.is_some(),
            files_changed: each(earlier.files_changed),
            checks: each(earlier.checks),
            last_reply: earlier.last_reply.map(|reply| reply.text),
            published: each(earlier.published),
            todos: each(earlier.todos),
            plan: earlier.plan.map(|plan| plan.text),
        }
    }
}

impl From<facts::CatchUp> for CatchUp {
    fn from(catch_up: facts::CatchUp) -> Self {
        Self {
            tool: catch_up.agent,
            session_id: catch_up.session_id,
            left_after: catch_up.left_after,
        }
    }
}

impl From<facts::Identity> for SessionId {
    fn from(session: facts::Identity) -> Self {
        Self {
            tool: session.agent.name,
            session_id: session.id,
        }
    }
}

impl From<facts::Todo> for Todo {
    fn from(todo: facts::Todo) -> Self {
        Self {
            text: todo.text,
            status: todo.status.into(),
        }
    }
}

impl From<facts::Report> for Report {
    fn from(report: facts::Report) -> Self {
        Self {
            turn: report.turn,
            task: report.task,
            text: report.text,
        }
    }
}

impl From<facts::ChangedFile> for ChangedFile {
    fn from(file: facts::ChangedFile) -> Self {
        Self {
            lines_added: file.lines_added(),
            lines_removed: file.lines_removed(),
            path: file.path,
            turn: file.turn,
            now: file.now.into(),
            by: file.by.into(),
            removed: file.is_removed,
        }
    }
}

impl From<facts::Check> for Check {
    fn from(check: facts::Check) -> Self {
        Self {
            ok: check.ok(),
            turn: check.turn,
            command: check.command,
            folder: check.folder,
            edits_after: check.has_edits_after,
            superseded: check.is_superseded,
            output: check.output,
        }
    }
}

impl From<facts::Published> for Published {
    fn from(published: facts::Published) -> Self {
        Self {
            turn: published.turn,
            text: published.text,
            brief: published.brief,
            confirmed: published.is_confirmed,
        }
    }
}

impl From<facts::Worktree> for Worktree {
    fn from(tree: facts::Worktree) -> Self {
        Self {
            branch: tree.branch,
            branch_changed: tree.has_branch_changed,
            commits_since: tree.commits_since,
            commit_count: tree.counts.commits_since,
            commits_gone: tree.commits_gone,
            commits_known: tree.are_commits_known,
            operation: tree.operation,
            uncommitted: each(tree.uncommitted),
            unexplained_count: tree.counts.unexplained,
            unverified_count: tree.counts.unverified,
            conflict_count: tree.counts.conflicted,
        }
    }
}

impl From<facts::Uncommitted> for Uncommitted {
    fn from(file: facts::Uncommitted) -> Self {
        Self {
            path: file.path,
            explained: file.is_explained,
            conflicted: file.is_conflicted,
        }
    }
}
