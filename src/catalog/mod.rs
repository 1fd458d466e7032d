//! The sessions on this machine: listing them and finding the one that is meant.

mod reference;
mod search;
mod sieve;

use std::cmp::Reverse;

use foldhash::HashSet;

pub use reference::is_latest;
pub use search::{Found, Hit};

use crate::agents::{self, Agent, Scope};
use crate::env::Env;
use crate::error::Result;
use crate::parallel;
use crate::project::Project;
use crate::session::Header;
use crate::warning::Warnings;

pub struct Catalog<'a> {
    pub agents: Vec<&'static dyn Agent>,
    pub env: &'a Env,
    pub project: Project,
    /// Leaves out sessions that have been idle for more minutes than this.
    pub within_min: Option<u64>,
}

impl Catalog<'_> {
    /// The project's sessions, or with `all` every project's, newest first.
    pub fn list(&self, all: bool, limit: Option<usize>, warnings: &mut Warnings) -> Vec<Header> {
        self.select(all, limit, warnings, |header| agents::of(&header).describe(self.env, header), |header| header)
    }

    /// Runs `pick` on the sessions in scope, newest first, until it has taken `limit` of them.
    fn select<T: Send>(
        &self,
        all: bool,
        limit: Option<usize>,
        warnings: &mut Warnings,
        pick: impl Fn(Header) -> Result<Option<T>> + Sync,
        header_of: impl Fn(&T) -> &Header,
    ) -> Vec<T> {
        let limit = limit.unwrap_or(usize::MAX);
        let mut candidates: Vec<Header> = if all {
            self.agents.iter().flat_map(|agent| self.listed(agent.find(self.env, Scope::All, warnings))).collect()
        } else {
            self.agents.iter().flat_map(|agent| self.candidates(*agent, warnings)).collect()
        };
        sort_newest_first(&mut candidates);
        let (mut candidates, mut picked, mut seen) =
            (candidates.into_iter().peekable(), Vec::new(), HashSet::default());
        while picked.len() < limit && candidates.peek().is_some() {
            let batch = candidates.by_ref().take((limit - picked.len()).max(8)).collect();
            let results = parallel::map(batch, 4, |header| {
                if all || agents::of(&header).worked_in(&header, &self.project)? { pick(header) } else { Ok(None) }
            });
            let found = results.into_iter().filter_map(|result| warnings.skip_session(result)?);
            picked.extend(found.filter(|item| seen.insert((header_of(item).tool, header_of(item).id.clone()))));
        }
        picked.truncate(limit);
        picked
    }

    /// An agent's sessions that may be the project's, newest first. The first one is.
    fn candidates(&self, agent: &dyn Agent, warnings: &mut Warnings) -> Vec<Header> {
        let moved = agent.sessions_move().then_some(Scope::MovedTo(&self.project));
        for scope in [Scope::Project(&self.project)].into_iter().chain(moved) {
            let mut found = agent.find(self.env, scope, warnings);
            sort_newest_first(&mut found);
            let is_member =
                |header: &Header| warnings.skip_session(agent.worked_in(header, &self.project)) == Some(true);
            if let Some(first) = found.iter().position(is_member) {
                return self.listed(found.split_off(first));
            }
        }
        Vec::new()
    }

    /// Leaves out the hidden sessions, and those that have been idle too long.
    fn listed(&self, mut headers: Vec<Header>) -> Vec<Header> {
        headers.retain(|header| !header.is_hidden);
        if let Some(minutes) = self.within_min {
            let since = self.env.now.millis().saturating_sub_unsigned(minutes.saturating_mul(60_000));
            headers.retain(|header| header.updated_at.as_ref().is_some_and(|time| time.millis() >= since));
        }
        headers
    }
}

fn sort_newest_first(headers: &mut [Header]) {
    let time = |header: &Header| Reverse(header.updated_at.as_ref().map(|time| time.millis()));
    headers.sort_by(|a, b| (time(a), &a.id, &a.path).cmp(&(time(b), &b.id, &b.path)));
}
