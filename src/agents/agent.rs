//! The description of an agent.

use std::path::Path;

use super::tools::Tool;
use super::{AGENTS, Format, Host, Location, Root, Scope, Store, Writer};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::model::{Header, Session};

/// All that is known about one agent. No field has a default, so that none can be forgotten.
pub struct Agent {
    /// Its name on the command line and in JSON, which is also its folder's.
    pub name: &'static str,
    /// Its name for people.
    pub label: &'static str,
    /// How one of its files is recognised and read.
    pub format: &'static dyn Format,
    /// How its sessions are found. Loose files have no store.
    pub store: Option<&'static dyn Store>,
    /// The folders that its store looks in, the usual one first. A store that lives in each project
    /// has none.
    pub roots: &'static [Root],
    /// What its tools do.
    pub tools: &'static [Tool],
    /// The tags that it acts on, or that it wraps its own text in. They are defused in all foreign
    /// text. A final `*` stands for every tag that starts so.
    pub tags: &'static [&'static str],
    /// How it words a usage limit, in lower case, where that differs from the model vendors.
    pub limit_words: &'static [&'static str],
    /// Words that its adapter puts into turns although the file need not have them. A search does
    /// not rule a file out for lacking these.
    pub added_words: &'static [&'static str],
    /// How a command can tell that one of its sessions is running it.
    pub caller: CallerVariables,
    /// The most bytes of a command's output that its model is sure to get, if that is known.
    pub output_limit: Option<usize>,
    /// How a session is imported into it, if one can be.
    pub writer: Option<&'static dyn Writer>,
    /// How work goes on in it, if it can.
    pub host: Option<Host>,
}

/// The environment variables that show a command that an agent is running it.
pub struct CallerVariables {
    /// Holds the id of the session that runs the command.
    pub session_id: Option<&'static str>,
    /// One of these is set to anything, in versions that give no id.
    pub markers: &'static [&'static str],
    /// Other agents' markers that it sets too, as a fork does.
    pub borrowed_markers: &'static [&'static str],
}

impl CallerVariables {
    pub const NONE: Self = Self {
        session_id: None,
        markers: &[],
        borrowed_markers: &[],
    };

    /// The variables that are its own.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.session_id
            .into_iter()
            .chain(self.markers.iter().copied())
    }
}

/// The session that runs this program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Caller {
    Session(String),
    /// The agent does not say which of its sessions it is.
    Unnamed,
}

/// These pass on to the format or the store, and put the agent's name in what comes back.
impl Agent {
    pub fn read_file(&self, env: &Env, path: &Path) -> Result<Session> {
        Ok(self.named_session(self.format.read(env, path)?))
    }

    pub fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let Some(store) = self.store else {
            return Vec::new();
        };
        let headers = super::store::without_stubs(store, env, store.find(env, scope, warnings));
        headers
            .into_iter()
            .map(|header| self.named_header(header))
            .collect()
    }

    /// Where its sessions are looked for, the most telling place first.
    pub fn locations(&self, env: &Env, project: &Project) -> Vec<Location> {
        let chosen = self.store.and_then(|it| it.chosen_location(env, project));
        let mut locations = Vec::from_iter(chosen);
        for root in self.roots {
            let path = root.locate(env);
            if locations.iter().all(|known| known.path != path) {
                let moved_by = root.variable.filter(|name| env.var(name).is_some());
                locations.push(Location { path, moved_by });
            }
        }
        locations
    }

    pub fn keeps_sessions_in_project(&self) -> bool {
        self.store.is_some() && self.roots.is_empty()
    }

    /// The session with just this id.
    pub fn find_by_id(&self, env: &Env, id: &str) -> Option<Header> {
        let headers = self.find(env, Scope::Id(id), &mut Warnings::default());
        headers.into_iter().find(|header| header.id == id)
    }

    pub fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        let Some(store) = self.store else {
            return Ok(Some(header));
        };
        Ok(store
            .describe(env, header)?
            .map(|header| self.named_header(header)))
    }

    /// A full row for `header` if one can be had, and otherwise the header as it is.
    pub fn describe_if_possible(&self, env: &Env, header: Header) -> Header {
        self.describe(env, header.clone())
            .ok()
            .flatten()
            .unwrap_or(header)
    }

    pub fn open(&self, env: &Env, header: Header) -> Result<Session> {
        match self.store {
            Some(store) => Ok(self.named_session(store.open(env, header)?)),
            None => self.read_file(env, &header.path),
        }
    }

    pub fn worked_in(&self, header: &Header, project: &Project) -> Result<bool> {
        match self.store {
            Some(store) => store.worked_in(header, project),
            None => Ok(false),
        }
    }

    /// Which of its sessions started this process, if any did.
    pub fn caller(&self, env: &Env) -> Option<Caller> {
        if let Some(id) = self.caller.session_id.and_then(|name| env.var(name)) {
            return Some(Caller::Session(id.to_owned()));
        }
        let is_set = |name: &str| env.var(name).is_some();
        let is_borrowed = |marker: &str| {
            let mut others = AGENTS.iter().map(|agent| &agent.caller);
            others.any(|it| it.borrowed_markers.contains(&marker) && it.names().any(is_set))
        };
        let mut markers = self.caller.markers.iter();
        markers
            .any(|it| is_set(it) && !is_borrowed(it))
            .then_some(Caller::Unnamed)
    }

    pub(super) fn named_session(&self, session: Session) -> Session {
        Session {
            header: self.named_header(session.header),
            ..session
        }
    }

    fn named_header(&self, header: Header) -> Header {
        let source = if header.source.is_empty() {
            self.name
        } else {
            header.source
        };
        Header {
            agent: self.name,
            source,
            ..header
        }
    }
}
