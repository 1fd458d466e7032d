//! Writing a session into an agent's own store.
//!
//! A writer gets messages whose text has passed the gate. It never sees the source's records, so
//! nothing in them can reconfigure the agent that resumes the session.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Outcome, StopReason};
use crate::safety::{Inert, InertJson};

pub trait Writer: Sync {
    /// Which version of its format the store is in, if it has several. A batch asks once.
    fn format_version(&self, _env: &Env, _warnings: &mut Warnings) -> i64 {
        0
    }

    /// Where the session goes. The same session must get the same path, so that two imports at
    /// once cannot both succeed.
    fn path(&self, env: &Env, new: &NewSession) -> PathBuf;

    /// Where a half-written file does the client no harm.
    fn draft_folder(&self, _env: &Env, path: &Path) -> PathBuf {
        files::folder_of(path).to_owned()
    }

    /// Writes the conversation and a title, and nothing that would configure the client. `path`
    /// is only for errors.
    fn write(&self, env: &Env, new: &NewSession, path: &Path, out: &mut dyn Write) -> Result<()>;

    /// Most APIs refuse thinking that they have not signed themselves.
    fn takes_thinking(&self) -> bool {
        false
    }

    /// The name that a session was given, as opposed to one that is taken from its words.
    fn recorded_title(&self, header: &Header) -> Result<Option<String>>;

    /// Renames a session within its own file, if that is where the name is kept.
    fn append_title(&self, _header: &Header, _title: &Inert, _now: &Time) -> Result<()> {
        Ok(())
    }

    /// Puts the title where the client's list looks for it, if that is somewhere else.
    fn list_title(&self, _env: &Env, _header: &Header, _title: &Inert, _now: &Time) -> Result<()> {
        Ok(())
    }
}

/// A session that is about to be written. Nothing foreign in it has a say in where it goes.
pub struct NewSession<'a> {
    pub id: &'a str,
    pub title: &'a Inert,
    pub cwd: &'a str,
    pub branch: Option<Inert>,
    pub created_at: Time,
    pub format_version: i64,
    /// Hands each message to its argument, in order. They are too many to hold all at once.
    pub messages: &'a dyn Fn(&mut TakeMessage) -> Result<()>,
}

pub type TakeMessage<'a> = dyn FnMut(Message) -> Result<()> + 'a;

impl NewSession<'_> {
    pub fn each_message(&self, mut take: impl FnMut(Message) -> Result<()>) -> Result<()> {
        (self.messages)(&mut take)
    }
}

pub struct Message {
    pub at: Time,
    pub body: Body,
}

pub enum Body {
    Request(Inert),
    /// A message in the user's role that is no request.
    Note(Inert, Option<Retold>),
    /// From here on, the summary stands for all that came before.
    Compaction(Inert),
    Reply {
        thinking: Inert,
        text: Inert,
        calls: Vec<NewCall>,
    },
}

/// What a note tells of the source that the target's format has no place for.
pub enum Retold {
    /// The note holds a prompt that the model never got.
    Undelivered,
    /// The note ends the import. This is why the source stopped, and on which branch.
    Stopped {
        reason: StopReason,
        detail: Option<Inert>,
        branch: Option<Inert>,
    },
}

pub struct NewCall {
    /// Unique in the session. Like `name`, it has only characters that every model's API takes.
    pub id: String,
    pub name: String,
    /// Always an object.
    pub input: InertJson,
    pub answer: Option<NewAnswer>,
}

pub struct NewAnswer {
    pub content: Inert,
    pub outcome: Outcome,
    /// The user's answers, or their reason for refusing.
    pub user_said: Option<Inert>,
}

impl NewCall {
    /// APIs refuse a call that has no result, and an error that has no text.
    pub fn result_text(&self) -> &str {
        match &self.answer {
            Some(answer) if answer.content.trim().is_empty() => "(no output)",
            Some(answer) => &answer.content,
            None => "[no result was recorded, so the effect of this call is unknown]",
        }
    }

    pub fn is_error(&self) -> bool {
        self.answer
            .as_ref()
            .is_none_or(|answer| answer.outcome.is_error())
    }
}

pub(super) fn write_line(out: &mut dyn Write, path: &Path, record: &Value) -> Result<()> {
    let mut write = || {
        serde_json::to_writer(&mut *out, record)?;
        out.write_all(b"\n")
    };
    write().map_err(|cause| Error::writing(path, cause.kind()))
}
