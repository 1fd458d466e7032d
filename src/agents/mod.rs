//! The agents whose sessions can be read. Nothing outside this module knows one from another.

mod claude;
mod codex;
mod cursor;
mod dsh;
mod files;
mod gemini;
mod jsonl;
mod markdown;
mod opencode;
mod patch;
mod pi;
mod sqlite;
mod stores;
mod tools;
mod writer;

use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::{Error, Result};
use crate::jsonl::Source;
use crate::project::Project;
use crate::session::{Header, Session};
use crate::warning::Warnings;

pub use claude::{Records as BundleRecords, demo, read as read_bundle_records};
pub use files::entries;
pub use writer::Writer;

/// A bundle's messages are this agent's records, and it goes there by default.
pub static BUNDLE_HOME: &dyn Agent = &claude::Claude;
pub const TRANSCRIPT_ENDINGS: &[&str] = &[".jsonl", ".jsonl.zst", ".jsonl.zstd"];

/// Every agent. A file of unknown origin is offered to them in this order.
pub static AGENTS: &[&dyn Agent] = &[
    &opencode::OpenCode,
    &cursor::Cursor,
    &codex::Codex,
    &pi::Pi,
    &dsh::Dsh,
    &gemini::Gemini,
    &claude::Claude,
    &jsonl::Jsonl,
    &markdown::Markdown,
];

pub trait Agent: Sync {
    /// Its name on the command line and in JSON.
    fn name(&self) -> &'static str;

    /// Its name for people.
    fn label(&self) -> &'static str;

    /// The sessions that may be in `scope`, each with at least its id, path and last activity.
    /// This runs over whole stores, so it reads as little as it can. A store that is not there is empty.
    fn find(&self, _env: &Env, _scope: Scope, _warnings: &mut Warnings) -> Vec<Header> {
        Vec::new()
    }

    /// Whether a session can leave the folder that it is filed under. Only then is `find` given [`Scope::MovedTo`].
    fn sessions_move(&self) -> bool {
        false
    }

    /// Whether a session that `find` gave worked in `project`.
    fn worked_in(&self, header: &Header, project: &Project) -> Result<bool> {
        Ok(header.cwd.as_deref().is_some_and(|cwd| project.holds(cwd)))
    }

    /// Fills in the rest of a list's row. Nothing for a session that lists leave out.
    fn describe(&self, _env: &Env, header: Header) -> Result<Option<Header>> {
        Ok(Some(header))
    }

    /// Reads a session that `find` gave, or a file, whose header has only a path.
    fn open(&self, env: &Env, header: Header) -> Result<Session>;

    /// Whether a file is one of its transcripts, going by the content.
    fn recognises(&self, source: &Source) -> Result<bool>;

    /// Whether all of a session's text is in its file or in `side_files`, so that a search can go by their bytes first.
    fn is_all_in_file(&self, _header: &Header) -> bool {
        false
    }

    /// Files of tool output that the transcripts in `scope` may name.
    fn side_files(&self, _env: &Env, _scope: Scope) -> Vec<PathBuf> {
        Vec::new()
    }

    /// How the names of its files end, for finding them in a folder.
    fn file_endings(&self) -> &'static [&'static str] {
        TRANSCRIPT_ENDINGS
    }

    /// Nothing if sessions cannot be imported into it.
    fn writer(&self) -> Option<&dyn Writer> {
        None
    }

    /// Whether this process was started by one of its sessions.
    fn caller(&self, _env: &Env) -> Option<Caller> {
        None
    }

    /// Whether a client has the session open, as far as the store shows.
    fn is_running(&self, _env: &Env, _header: &Header) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// Where the agent files the sessions of this project.
    Project(&'a Project),
    /// Everywhere else, for a session that ended up in this project.
    MovedTo(&'a Project),
    /// Sessions whose id starts with this, in any letter case.
    Id(&'a str),
    All,
}

impl<'a> Scope<'a> {
    fn project(self) -> Option<&'a Project> {
        if let Self::Project(project) = self { Some(project) } else { None }
    }

    /// For an agent whose sessions stay in the folder where they start.
    fn admits(self, header: &Header) -> bool {
        self.admits_cwd(header.cwd.as_deref()) && self.admits_id(&header.id)
    }

    fn admits_cwd(self, cwd: Option<&str>) -> bool {
        match self {
            Self::Project(project) => cwd.is_some_and(|cwd| project.holds(cwd)),
            Self::MovedTo(_) => false,
            Self::Id(_) | Self::All => true,
        }
    }

    /// Whether a store's folder may hold such sessions, given how the agent names one after a project.
    fn admits_folder(self, name: &str, folder_name: fn(&str) -> String) -> bool {
        let starts_with = |start: &str| name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
        match self {
            Self::Project(project) => {
                project.names().iter().any(|own| own == "/" || starts_with(folder_name(own).trim_end_matches('-')))
            }
            Self::MovedTo(_) => false,
            Self::Id(_) | Self::All => true,
        }
    }

    pub fn admits_id(self, id: &str) -> bool {
        match self {
            Self::Id(start) => id.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)),
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    Session(String),
    /// The host gives its children no session id.
    Unnamed,
}

impl Caller {
    /// From the variable that holds a session's id, or else one that only marks the host.
    fn from_env(env: &Env, id: &str, marker: &str) -> Option<Self> {
        env.var(id).map(|id| Self::Session(id.to_owned())).or_else(|| env.var(marker).map(|_| Self::Unnamed))
    }
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.name() == name)
}

/// The agent that the user named, or else all of them.
pub fn one_or_all(named: Option<&'static dyn Agent>) -> Vec<&'static dyn Agent> {
    named.map_or_else(|| AGENTS.to_vec(), |agent| vec![agent])
}

/// The agent that made a header.
pub fn of(header: &Header) -> &'static dyn Agent {
    named(header.tool).expect("agents put their own name in their headers")
}

/// Reads a file as the one of `agents` that wrote it.
pub fn open_file(agents: &[&'static dyn Agent], env: &Env, path: &Path) -> Result<Session> {
    let header = Header { path: path.to_owned(), ..Header::default() };
    if let [agent] = agents {
        return agent.open(env, header);
    }
    let source = Source::open(path)?;
    for agent in agents {
        if agent.recognises(&source)? {
            return agent.open(env, header);
        }
    }
    let cause = if source.size() == 0 { "it is empty" } else { "it is not a transcript in any known format" };
    Err(Error::reading(path, cause))
}

fn not_a_transcript(agent: &dyn Agent, path: &Path) -> Error {
    Error::reading(path, format!("it is not a {} transcript", agent.label()))
}
