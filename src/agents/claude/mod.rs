//! Claude Code, clients 1.0 to 2.1.
//!
//! `index` makes one pass over a transcript, `branch` finds the active history in it, and
//! `transcript` turns that into a session whose turns `turn` loads on demand.

mod branch;
mod index;
mod queue;
mod record;
mod row;
mod store;
mod subagents;
mod tools;
mod transcript;
mod turn;
mod words;
mod write;

use std::path::{Path, PathBuf};

use super::{Agent, Caller, Scope, Writer, files};
use crate::env::Env;
use crate::error::Result;
use crate::jsonl::Source;
use crate::project::Project;
use crate::session::{Header, Session};
use crate::warning::Warnings;
use record::{FORMAT, Record};
pub use transcript::read;
pub use write::Records;

pub struct Claude;

fn header() -> Header {
    Header { tool: "claude", source: "claude-code", ..Header::default() }
}

/// An invented session, for a machine with no agent.
pub fn demo() -> Result<Session> {
    let path = Path::new("7d3c1a52-9b0e-4f6a-8c41-2e5d90b7a3f4.jsonl");
    transcript::read(Source::from_bytes(path, include_bytes!("demo.jsonl").to_vec()))
}

impl Agent for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn label(&self) -> &'static str {
        "Claude Code"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        files::glance(store::transcripts(env, scope, warnings), warnings, |path| {
            let header = row::glance(&Source::open(path)?)?;
            Ok(match scope {
                Scope::MovedTo(project) => {
                    header.cwd.as_deref().is_some_and(|cwd| project.holds(cwd)).then_some(header)
                }
                _ => Some(header),
            })
        })
    }

    fn sessions_move(&self) -> bool {
        true
    }

    fn worked_in(&self, header: &Header, project: &Project) -> Result<bool> {
        row::worked_in(header, project)
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        row::describe(header)
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        transcript::read(Source::open(&header.path)?)
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(FORMAT.first_of_few(source, |json| Record::parse(json).ok()?.is_known().then_some(()))?.is_some())
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }

    fn side_files(&self, env: &Env, scope: Scope) -> Vec<PathBuf> {
        store::stored_outputs(env, scope)
    }

    fn writer(&self) -> Option<&dyn Writer> {
        Some(self)
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        Caller::from_env(env, "CLAUDE_CODE_SESSION_ID", "CLAUDECODE")
    }

    fn is_running(&self, env: &Env, header: &Header) -> bool {
        store::is_running(env, &header.id)
    }
}
