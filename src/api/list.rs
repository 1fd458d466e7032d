//! Listing sessions.

use super::Request;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::catalog::Extent;
use crate::facts::Identity;
use crate::model::Header;
use crate::safety::{Gate, Inert, InertWarning, printable};

/// Which sessions a list or a search goes through.
#[derive(Clone, Copy, Default)]
pub struct Selection {
    pub extent: Extent,
    /// Only those that were active in the last so many minutes.
    pub within_min: Option<u64>,
}

printable! {
    pub struct List {
        pub tool: &'static str,
        pub cwd: Inert,
        pub sessions: Vec<Row>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct Row {
        #[serde(flatten)]
        pub session: SessionJson,
        pub updated_at_ms: Option<i64>,
    }

    /// The keys that a list's row and `show` have in common.
    pub struct SessionJson {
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
}

pub fn list(request: &Request, selection: Selection) -> List {
    let gate = &request.gate;
    let mut warnings = Warnings::default();
    let headers = request
        .catalog(selection.within_min)
        .list(selection.extent, &mut warnings);
    List {
        tool: tool_of(request),
        cwd: gate.path(request.cwd()),
        sessions: gate.settled(|| headers.iter().map(|it| Row::of(it, gate)).collect()),
        warnings: gate.warnings(&warnings),
    }
}

pub(super) fn tool_of(request: &Request) -> &'static str {
    request.settings.agent.map_or("all", |agent| agent.name)
}

impl Row {
    pub(super) fn of(header: &Header, gate: &Gate) -> Self {
        let mut session = SessionJson::of(header, gate);
        session.title.get_or_insert("(untitled)".into());
        Self {
            session,
            updated_at_ms: header.updated_at.as_ref().map(Time::millis),
        }
    }
}

impl SessionJson {
    pub(super) fn of(header: &Header, gate: &Gate) -> Self {
        let identity = Identity::of(header, gate);
        Self {
            tool: identity.agent.name,
            source: identity.source,
            session_id: identity.id,
            path: identity.path,
            title: identity.title,
            cwd: identity.cwd,
            branch: identity.branch,
            updated_at: identity.updated_at,
            source_repo_root_path: identity.repo_root,
        }
    }
}
