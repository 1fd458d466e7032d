//! One call of the API.

use std::path::{Path, PathBuf};

use super::list::Listed;
use super::{Failure, Result};
use crate::agents::{self, Agent};
use crate::base::env::Env;
use crate::base::project::Project;
use crate::base::time::Time;
use crate::catalog::{self, Catalog, Resolution, Workplace};
use crate::facts;
use crate::model::Session;
use crate::safety::Gate;

/// What every use case can be told.
#[derive(Clone, Default)]
pub struct Settings {
    /// The one agent that is meant. Without one, all of them are.
    pub agent: Option<&'static Agent>,
    /// The project's folder, if it is not the current one.
    pub cwd: Option<PathBuf>,
    pub leaves_secrets_in: bool,
}

/// It has its own time and its own count of secrets, so a process can serve any number of them.
pub struct Request<'a> {
    pub env: &'a Env,
    pub settings: Settings,
    pub now: Time,
    pub gate: Gate,
}

/// Which session is meant.
#[derive(Clone, Copy, Default)]
pub struct Choice<'a> {
    /// See `docs/commands.md`. An empty one means the latest.
    pub reference: &'a str,
    /// Only a session that was active in the last so many minutes will do.
    pub within_min: Option<u64>,
}

impl<'a> Request<'a> {
    #[expect(
        clippy::disallowed_methods,
        reason = "this is the one place that reads the clock"
    )]
    pub fn new(env: &'a Env, settings: Settings) -> Self {
        let gate = Gate::new(!settings.leaves_secrets_in, agents::vocabulary());
        Self {
            env,
            settings,
            now: Time::now(),
            gate,
        }
    }

    /// The project's folder, as the user named it.
    pub fn cwd(&self) -> &Path {
        self.settings.cwd.as_ref().unwrap_or(&self.env.current_dir)
    }

    pub fn project(&self) -> Project {
        Project::new(self.cwd(), self.env)
    }

    pub fn workplace(&self) -> Workplace {
        Workplace::new(self.settings.cwd.as_deref(), self.env)
    }

    pub fn open(&self, choice: Choice) -> Result<Session> {
        self.open_in(&self.catalog(choice.within_min), choice.reference)
    }

    pub(super) fn open_in(&self, catalog: &Catalog, reference: &str) -> Result<Session> {
        let resolution = catalog.resolve(reference, &self.gate);
        if resolution.is_err() && catalog::is_latest(reference) && !catalog.workplace.is_named {
            let strays = facts::stray_sessions(catalog);
            if !strays.is_empty() {
                return Err(Failure::Ambiguous {
                    message: "this project has sessions only under another folder, so name one"
                        .into(),
                    reference: reference.trim().into(),
                    matches: Listed::all(strays, catalog, &self.gate),
                });
            }
        }
        match resolution? {
            Resolution::One(session) => {
                self.gate.study(&session.history)?;
                Ok(*session)
            }
            Resolution::Several(matches) => Err(Failure::Ambiguous {
                message: format!(
                    "reference '{}' matched {} sessions",
                    reference.trim(),
                    matches.len()
                ),
                reference: reference.trim().into(),
                matches: Listed::all(matches, catalog, &self.gate),
            }),
            Resolution::OnlyInTitles(matches) => Err(Failure::Ambiguous {
                message: format!(
                    "'{0}' is no session's id, and sessions have no numbers. It is in these \
                     titles; for turn {0} of a session, give --turns {0}",
                    reference.trim()
                ),
                reference: reference.trim().into(),
                matches: Listed::all(matches, catalog, &self.gate),
            }),
            Resolution::InOtherCheckouts(matches) => Err(Failure::Ambiguous {
                message: "only other checkouts of this repository have sessions, so name one"
                    .into(),
                reference: reference.trim().into(),
                matches: Listed::all(matches, catalog, &self.gate),
            }),
        }
    }

    pub(super) fn catalog(&self, within_min: Option<u64>) -> Catalog<'a> {
        let millis_ago = |minutes: u64| {
            self.now
                .millis()
                .saturating_sub_unsigned(minutes.saturating_mul(60_000))
        };
        let workplace = self.workplace();
        Catalog {
            env: self.env,
            agent: self.settings.agent,
            project: workplace.project(),
            workplace,
            active_since: within_min.map(millis_ago),
            condition: None,
        }
    }
}
