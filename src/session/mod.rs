//! The one model that every agent's sessions become.
//!
//! Its text is foreign and unchecked. Nothing here can be printed or serialized as it is: outputs
//! have types of their own, which only take what has been through [`crate::inert`].

mod history;
mod outline;
pub mod relay;
mod turn;

use std::path::{Path, PathBuf};

pub use history::{Ending, Exchange, History, Reason, Store};
pub use outline::{Intent, Key, Mark, Outline, Place};
pub use turn::{
    Act, Call, Change, Detail, How, IMAGE, NOT_KEPT, Outcome, Output, Replacement, Status, Thinking, Todo, TodoUpdate,
    Turn, Voice, push_line,
};

use crate::error::Result;
use crate::time::Time;
use crate::warning::Warnings;

/// What a list knows of a session.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub tool: &'static str,
    pub source: &'static str,
    pub id: String,
    pub path: PathBuf,
    pub title: Option<String>,
    /// The session's own folder.
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub updated_at: Option<Time>,
    /// The repository that `cwd` is a worktree of, if the store says so.
    pub repo_root: Option<String>,
    /// Archived or a subagent's: found by its id, and not listed.
    pub is_hidden: bool,
}

impl Header {
    pub fn of(tool: &'static str, path: &Path) -> Self {
        Self { tool, source: tool, path: path.to_owned(), ..Self::default() }
    }
}

pub struct Session {
    pub header: Header,
    pub created_at: Option<Time>,
    /// Every folder that it worked in.
    pub worked_in: Vec<String>,
    pub history: History,
    /// Prompts that the user queued and the model never got, each with the number of turns before it.
    pub undelivered: Vec<(usize, String)>,
    /// A plan that came with a request and not from a call, with the index of that turn.
    pub given_plan: Option<(usize, String)>,
    /// The current list, from a store that keeps it apart from the calls that wrote it.
    pub todos: Vec<Todo>,
    pub is_subagent: bool,
    pub warnings: Warnings,
}

impl Session {
    pub fn new(header: Header, history: History, warnings: Warnings) -> Self {
        let worked_in = header.cwd.iter().cloned().collect();
        Self {
            header,
            created_at: None,
            worked_in,
            history,
            undelivered: Vec::new(),
            given_plan: None,
            todos: Vec::new(),
            is_subagent: false,
            warnings,
        }
    }

    /// Without a title, it takes its first request's words.
    pub fn titled(mut self) -> Result<Self> {
        for index in self.history.indexes(Voice::Request).take(100) {
            if self.header.title.is_some() {
                break;
            }
            self.header.title = self.history.load(index)?.typed_words();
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
        self.history.indexes(Voice::Request).next().is_some()
    }
}
