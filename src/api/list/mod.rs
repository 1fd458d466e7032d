//! Listing sessions.

pub(super) mod empty;
mod titles;

use super::{Filter, Request};
use crate::agents::Scope;
use crate::base::parallel;
use crate::base::project::Project;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::catalog::{Catalog, Continuations, Extent};
use crate::facts::{self, Identity};
use crate::model::Header;
use crate::safety::{Gate, Inert, InertWarning, Text, Trusted, printable};

/// Which sessions a list or a search goes through.
#[derive(Clone, Default)]
pub struct Selection {
    pub extent: Extent,
    /// Only those that were active in the last so many minutes.
    pub within_min: Option<u64>,
    pub filter: Filter,
}

impl Selection {
    /// Lends `work` the catalog of just these sessions.
    pub(super) fn with_catalog<T>(&self, request: &Request, work: impl FnOnce(&Catalog) -> T) -> T {
        let condition = self.filter.condition(request);
        let catalog = request.catalog(self.within_min);
        let since = self.filter.since.as_ref().map(Time::millis);
        work(&Catalog {
            active_since: catalog.active_since.max(since),
            condition: Some(&condition),
            ..catalog
        })
    }
}

printable! {
    pub struct List {
        pub tool: &'static str,
        pub cwd: Inert,
        pub sessions: Vec<Row>,
        /// If there are none: the sessions that the project had in another folder.
        pub elsewhere: Vec<Row>,
        /// If there are none of either: why, as far as can be seen.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub hint: Option<Inert>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct Row {
        #[serde(flatten)]
        pub session: SessionJson,
        pub updated_at_ms: Option<i64>,
        pub checkout: Option<Inert>,
        pub is_other_checkout: bool,
        pub continued_in: Vec<SessionId>,
    }

    pub struct SessionId {
        pub tool: &'static str,
        pub session_id: Inert,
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

/// A session, with what a list says of it that its own store does not tell.
#[derive(Clone, Debug)]
pub struct Listed {
    pub header: Header,
    /// The top of the checkout that it worked in, if that is one of the caller's repository.
    pub checkout: Option<String>,
    pub is_other_checkout: bool,
    pub continued_in: Vec<Header>,
}

impl Listed {
    pub(super) fn all(headers: Vec<Header>, catalog: &Catalog, gate: &Gate) -> Vec<Self> {
        let Catalog { env, workplace, .. } = catalog;
        titles::learn_their_secrets(&headers, gate, env);
        let project = workplace.with_all_checkouts();
        let mut scope = Scope::Project(&project);
        if !headers.iter().all(|header| scope.admits(header)) {
            scope = Scope::All;
        }
        let continuations = Continuations::of(&Vec::from_iter(&headers), scope, workplace, env);
        let listed = |header: Header| {
            let cwd = header.cwd.as_deref().unwrap_or_default();
            // A folder that is gone may have been a worktree within the one that is left.
            let is_sure = |top: &&Project| {
                !top.exists()
                    || top
                        .relative(cwd)
                        .is_some_and(|it| top.dir().join(it).exists())
            };
            Self {
                checkout: workplace
                    .checkout_of(cwd)
                    .filter(is_sure)
                    .map(|it| it.real_name().into()),
                is_other_checkout: workplace.other_checkout_of(cwd).is_some(),
                continued_in: continuations.after(&header).into_iter().cloned().collect(),
                header,
            }
        };
        parallel::map(headers, 64, listed)
    }
}

pub fn list(request: &Request, selection: &Selection) -> List {
    let gate = &request.gate;
    let mut warnings = Warnings::default();
    let mut elsewhere = Vec::new();
    let sessions = selection.with_catalog(request, |catalog| {
        let sessions = Listed::all(catalog.list(selection.extent, &mut warnings), catalog, gate);
        if sessions.is_empty() && !selection.extent.all_projects && selection.filter.is_empty() {
            elsewhere = Listed::all(facts::stray_sessions(catalog), catalog, gate);
        }
        sessions
    });
    let mut hint = None;
    if sessions.is_empty() && elsewhere.is_empty() {
        hint = Some(gate.name(&empty::cause(request, selection)));
    }
    let rows = |all: &[Listed]| gate.settled(|| all.iter().map(|it| Row::of(it, gate)).collect());
    List {
        tool: tool_of(request),
        cwd: gate.path(request.cwd()),
        sessions: rows(&sessions),
        elsewhere: rows(&elsewhere),
        hint,
        warnings: gate.warnings(&warnings),
    }
}

pub(super) fn tool_of(request: &Request) -> &'static str {
    request.settings.agent.map_or("all", |agent| agent.name)
}

impl Row {
    /// A session on one line, with nothing cut to a width.
    pub fn line(&self) -> Text {
        let session = &self.session;
        let time = session
            .updated_at
            .as_ref()
            .map_or("?".into(), Trusted::from);
        let title = session.title.clone().unwrap_or_default();
        let mut text = Text::fill(
            "{}  {}  [{}]  {}",
            &[&session.session_id, &time, &session.source, &title],
        );
        if self.is_other_checkout
            && let Some(checkout) = &self.checkout
        {
            text.add("  (in the checkout {})", &[checkout]);
        }
        for later in &self.continued_in {
            text.add("  (went on in {} {})", &[&later.tool, &later.session_id]);
        }
        text
    }

    pub(super) fn of(listed: &Listed, gate: &Gate) -> Self {
        let header = &listed.header;
        let later_session = |later: &Header| SessionId {
            tool: later.agent,
            session_id: gate.name(&later.id),
        };
        let mut session = SessionJson::of(header, gate);
        session.title.get_or_insert("(untitled)".into());
        Self {
            session,
            updated_at_ms: header.updated_at.as_ref().map(Time::millis),
            checkout: listed.checkout.as_ref().map(|top| gate.name(top)),
            is_other_checkout: listed.is_other_checkout,
            continued_in: listed.continued_in.iter().map(later_session).collect(),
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
