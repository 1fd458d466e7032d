//! A session: what a list knows of it, and its history.

use std::path::{Path, PathBuf};

use super::{History, Todo, Voice};
use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::Warnings;

/// How much of a title is shown, and so can be matched.
pub const TITLE_CHARS: usize = 200;

/// What a list knows of a session.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// The agent's name. The registry fills it in, so an adapter leaves it empty.
    pub agent: &'static str,
    /// Which of the agent's stores or clients it is from. Left empty, it is the agent's name.
    pub source: &'static str,
    pub id: String,
    pub path: PathBuf,
    pub title: Option<String>,
    /// The session's own folder.
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub updated_at: Option<Time>,
    /// The repository that `cwd` is a worktree of, if the transcript says so.
    pub repo_root: Option<String>,
    /// An archived session, or a subagent's, is found by its id but is not listed.
    pub is_hidden: bool,
}

impl Header {
    pub fn new(id: impl Into<String>, path: &Path) -> Self {
        Self {
            id: id.into(),
            path: path.to_owned(),
            ..Self::default()
        }
    }
}

pub struct Session {
    pub header: Header,
    pub created_at: Option<Time>,
    /// Every folder that it worked in.
    pub worked_in: Vec<String>,
    pub history: History,
    /// A plan that came with a request, and not from a call.
    pub given_plan: Option<Remark>,
    /// The same, for a plan that the model gave as an answer, and that nobody is known to approve.
    pub proposed_plan: Option<Remark>,
    /// The current list, from a store that keeps it apart from the calls that wrote it.
    pub todos: Vec<Todo>,
    pub is_subagent: bool,
    /// Where it came from, if it was read from a bundle.
    pub origin: Option<Origin>,
    pub warnings: Warnings,
}

/// A text that belongs to a place in the history, but is no turn.
#[derive(Clone, Debug)]
pub struct Remark {
    pub turns_before: usize,
    pub text: String,
}

/// What a session was where it was made.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub agent: String,
    pub id: String,
    /// What its text calls the project's folder.
    pub project_names: Vec<String>,
    /// What the sender wrote for whoever takes over. These are not the user's words.
    pub note: Option<String>,
    /// The full id of the commit that the work stands on.
    pub base: Option<String>,
    pub branch: Option<String>,
    pub remote: Option<String>,
    /// The session's folder from the top of its repository, which is empty at the top. It is a
    /// relative path without `..`.
    pub folder: Option<String>,
    /// The changes since `base`, as they came. Nothing in it has been checked.
    pub patch: Option<String>,
    pub left_out: Vec<LeftOut>,
}

/// A file that the session changed, and that a bundle's patch lacks.
#[derive(Clone, Debug)]
pub struct LeftOut {
    pub path: String,
    pub reason: String,
}

impl Session {
    pub(super) fn new(header: Header, history: History, warnings: Warnings) -> Self {
        Self {
            worked_in: header.cwd.iter().cloned().collect(),
            header,
            created_at: None,
            history,
            given_plan: None,
            proposed_plan: None,
            todos: Vec::new(),
            is_subagent: false,
            origin: None,
            warnings,
        }
    }

    /// Without a title of its own, it takes the words of its first request that has any.
    pub fn titled_by_first_request(mut self) -> Result<Self> {
        const MAX_TRIED: usize = 100;
        for index in self.history.in_voice(Voice::Request).take(MAX_TRIED) {
            if self.header.title.is_some() {
                break;
            }
            self.header.title = self.history.load(index)?.title_words();
        }
        Ok(self)
    }

    /// Takes its start and its last activity from its turns, if they have times.
    pub fn dated_by_turns(mut self) -> Result<Self> {
        if let Some(last) = self.history.turns.len().checked_sub(1) {
            self.created_at = self.history.load(0)?.at.or(self.created_at);
            self.header.updated_at = self.history.load(last)?.at.or(self.header.updated_at);
        }
        Ok(self)
    }

    pub fn has_request(&self) -> bool {
        self.history.in_voice(Voice::Request).next().is_some()
    }
}
