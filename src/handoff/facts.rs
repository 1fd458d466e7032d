//! What a handoff knows. These types are `handoff --json`, and, cut to fit, a template's variables.

use serde::Serialize;

use crate::inert::{Inert, Warning};
use crate::session::{Reason, Status};
use crate::time::Time;

#[derive(Clone, Serialize)]
pub struct Facts {
    pub tool: &'static str,
    /// The agent's name for people.
    pub agent: &'static str,
    pub session_id: Inert,
    pub title: Option<Inert>,
    /// Whether the title says something that no request does.
    pub is_named: bool,
    pub cwd: Option<Inert>,
    pub branch: Option<Inert>,
    pub updated_at: Option<Time>,
    pub turn_count: usize,
    pub stopped: Stopped,
    pub requests: Vec<Said>,
    /// The reply that a last request such as "yes" answers.
    pub replies_to: Option<Said>,
    /// The ends of the replies that some earlier terse requests answer, by those requests' turns.
    pub cues: Vec<Said>,
    pub decisions: Vec<Said>,
    pub inherited: Vec<Inherited>,
    pub summary: Option<Inert>,
    /// How many turns came before the summary.
    pub summary_turn: Option<usize>,
    pub plan: Option<Inert>,
    /// Null if the user never answered.
    pub plan_approved: Option<bool>,
    pub todos: Vec<Todo>,
    pub reports: Vec<Report>,
    pub files_changed: Vec<FileChanged>,
    pub checks: Vec<Check>,
    /// The last commands that committed, pushed or published.
    pub published: Vec<Said>,
    pub same_project: bool,
    pub folder_exists: bool,
    pub worktree: Option<Worktree>,
    pub note: Option<Inert>,
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub origins: Origins,
}

/// The turns that bring back the facts that have none of their own.
#[derive(Clone, Copy, Default)]
pub struct Origins {
    pub summary: usize,
    pub plan: usize,
}

#[derive(Clone, Serialize)]
pub struct Stopped {
    pub reason: Reason,
    pub detail: Option<Inert>,
}

#[derive(Clone, Serialize)]
pub struct Said {
    pub turn: usize,
    pub text: Inert,
}

#[derive(Clone, Serialize)]
pub struct Inherited {
    pub tool: Inert,
    pub session_id: Inert,
    pub requests: Vec<Said>,
    pub decisions: Vec<Said>,
    /// The turn of this session in which it arrived.
    #[serde(skip)]
    pub received: usize,
}

#[derive(Clone, Serialize)]
pub struct Todo {
    pub text: Inert,
    pub status: Status,
    /// Where its text was written.
    #[serde(skip)]
    pub turn: usize,
}

#[derive(Clone, Serialize)]
pub struct Report {
    pub turn: usize,
    pub task: Inert,
    pub text: Inert,
}

#[derive(Clone, Serialize)]
pub struct FileChanged {
    pub path: Inert,
    pub turn: usize,
    pub now: Now,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Now {
    AsLeft,
    ChangedSince,
    Missing,
    Unknown,
}

#[derive(Clone, Serialize)]
pub struct Check {
    pub turn: usize,
    pub command: Inert,
    /// Where it ran, if not in the session's own folder.
    pub folder: Option<Inert>,
    pub ok: Option<bool>,
    pub edits_after: bool,
    /// It failed, and a later check that covers it passed.
    pub superseded: bool,
    /// The end of a failure's output.
    pub output: Option<Inert>,
    #[serde(skip)]
    pub result_turn: usize,
}

#[derive(Clone, Serialize)]
pub struct Worktree {
    /// Null on a detached head.
    pub branch: Option<Inert>,
    pub branch_changed: bool,
    /// Newest first.
    pub commits_since: Vec<Inert>,
    pub commit_count: usize,
    pub uncommitted: Vec<Uncommitted>,
    pub unexplained_count: usize,
}

#[derive(Clone, Serialize)]
pub struct Uncommitted {
    pub path: Inert,
    /// Whether the session's edits account for it.
    pub explained: bool,
}

/// One piece of a recent turn.
#[derive(Clone, Serialize)]
pub struct Step {
    pub turn: usize,
    pub kind: StepKind,
    pub text: Inert,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// Only its place: its text is among the requests.
    Request,
    Assistant,
    Note,
    Shell,
    Call,
    Result,
    Error,
}

#[derive(Clone, Serialize)]
pub struct Omission {
    pub what: String,
    pub command: String,
}

/// What a template sees.
#[derive(Serialize)]
pub struct Fitted {
    #[serde(flatten)]
    pub facts: Facts,
    pub recent: Vec<Step>,
    pub omitted: Vec<Omission>,
}
