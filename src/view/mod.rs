//! The JSON that users and scripts rely on. It has types of its own, so that a change to the model
//! cannot change it, and all their text is [`Inert`].

mod show;

use serde::Serialize;

pub use show::{Limits, Show, TurnRange, TurnView};

use crate::inert::{Gate, Inert, Warning};
use crate::session::Header;
use crate::time::Time;

pub const TITLE_CHARS: usize = 200;

/// Which session this is.
#[derive(Clone, Serialize)]
pub struct Identity {
    pub tool: &'static str,
    pub source: &'static str,
    pub session_id: Inert,
    pub path: Inert,
    pub title: Option<Inert>,
    pub cwd: Option<Inert>,
    pub branch: Option<Inert>,
    pub updated_at: Option<Time>,
    pub source_repo_root_path: Option<Inert>,
}

impl Identity {
    pub fn new(header: &Header, gate: &Gate) -> Self {
        Self {
            tool: header.tool,
            source: header.source,
            session_id: gate.name(&header.id),
            path: gate.name(&header.path.to_string_lossy()),
            title: header.title.as_ref().map(|title| gate.line(title, TITLE_CHARS)).filter(|title| !title.is_empty()),
            cwd: header.cwd.as_ref().map(|cwd| gate.name(cwd)),
            branch: header.branch.as_ref().map(|branch| gate.line(branch, TITLE_CHARS)),
            updated_at: header.updated_at.clone(),
            source_repo_root_path: header.repo_root.as_ref().map(|root| gate.name(root)),
        }
    }
}

#[derive(Clone, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub session: Identity,
    pub updated_at_ms: Option<i64>,
}

impl Row {
    pub fn new(header: &Header, gate: &Gate) -> Self {
        let mut session = Identity::new(header, gate);
        session.title.get_or_insert_with(|| "(untitled)".into());
        Self { session, updated_at_ms: header.updated_at.as_ref().map(Time::millis) }
    }
}

#[derive(Serialize)]
pub struct List<R> {
    pub tool: &'static str,
    pub cwd: Inert,
    pub sessions: Vec<R>,
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
#[serde(tag = "error", rename_all = "snake_case")]
pub enum Failure {
    ReaderError { message: Inert },
    AmbiguousReference { reference: Inert, message: Inert, matches: Vec<Row> },
}
