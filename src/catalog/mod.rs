//! The sessions on this machine: listing them, searching them, and finding the one that is meant.

mod answers;
mod continuations;
mod detect;
mod handoffs;
mod latest;
mod reference;
mod search;
mod sieve;
mod titles;
mod workplace;

use foldhash::HashSet;

pub use continuations::Continuations;
pub use detect::read_file;
pub use handoffs::{GivenHandoff, Handoffs};
pub use reference::{Resolution, is_latest, lasting_reference};
pub use search::{Found, Hit};
pub use titles::{better_title, name_after_work};
pub use workplace::Workplace;

use crate::agents::{self, Agent, Scope};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::model::{Header, Session};

pub struct Catalog<'a> {
    pub env: &'a Env,
    /// The one agent to look at. Without one, it looks at all of them.
    pub agent: Option<&'static Agent>,
    pub workplace: Workplace,
    /// The folders whose sessions are the project's.
    pub project: Project,
    /// Leaves out the sessions that have been idle since before this many milliseconds after the
    /// epoch.
    pub active_since: Option<i64>,
    pub condition: Option<&'a dyn Condition>,
}

/// What else a session must meet to be in a list or a search.
pub trait Condition: Sync {
    fn admits_row(&self, header: &Header) -> bool;
    /// Whether a session has to be opened for it.
    fn needs_history(&self) -> bool;
    fn admits_history(&self, session: &Session) -> Result<bool>;
}

/// How much of the catalog a list or a search goes through.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub all_projects: bool,
    pub limit: Option<usize>,
}

impl Extent {
    pub const EVERYWHERE: Self = Self {
        all_projects: true,
        limit: None,
    };
}

impl Catalog<'_> {
    /// Newest first.
    pub fn list(&self, extent: Extent, warnings: &mut Warnings) -> Vec<Header> {
        self.select(extent, warnings, |header| {
            if self.condition.is_some_and(|it| it.needs_history())
                && !self.admits(&agents::of(&header).open(self.env, header.clone())?)?
            {
                return Ok(None);
            }
            let row = self.describe(header)?;
            Ok(row.filter(|row| self.condition.is_none_or(|it| it.admits_row(row))))
        })
    }

    fn admits(&self, session: &Session) -> Result<bool> {
        match self.condition {
            Some(it) => Ok(it.admits_row(&session.header) && it.admits_history(session)?),
            None => Ok(true),
        }
    }

    /// All that a list's row has. It gives nothing for a session that lists leave out.
    pub fn describe(&self, header: Header) -> Result<Option<Header>> {
        let described = agents::of(&header).describe(self.env, header)?;
        Ok(described.map(|header| titles::named_after_work(header, self.env)))
    }

    /// What a first look at each session gives, newest first. Some may not be the project's.
    pub fn glance(&self, extent: Extent, warnings: &mut Warnings) -> Vec<Header> {
        let mut candidates = Vec::new();
        for agent in agents::one_or_all(self.agent) {
            candidates.extend(self.candidates(agent, self.scope(extent), warnings));
        }
        sort_newest_first(&mut candidates);
        candidates
    }

    /// How many of the sessions in `extent` are archived, or are subagents'.
    pub fn count_hidden(&self, extent: Extent) -> usize {
        // A store may give these only when it is asked for an id, and every id starts with nothing.
        let find = |agent| self.find(agent, Scope::Id(""), &mut Warnings::default());
        let all = agents::one_or_all(self.agent).into_iter().flat_map(find);
        all.filter(|it| it.is_hidden && self.scope(extent).admits(it))
            .count()
    }

    /// Runs `pick` on one session after another, newest first, until it has taken enough of them.
    /// Of two copies of a session, only the first that it takes counts.
    fn select<T: Send>(
        &self,
        extent: Extent,
        warnings: &mut Warnings,
        pick: impl Fn(Header) -> Result<Option<T>> + Sync,
    ) -> Vec<T> {
        const MIN_BATCH: usize = 8;
        let candidates = self.glance(extent, warnings);

        let pick_if_member = |header: Header| {
            if !extent.all_projects && !agents::of(&header).worked_in(&header, &self.project)? {
                return Ok(None);
            }
            let name = (header.agent, header.id.clone());
            Ok(pick(header)?.map(|item| (name, item)))
        };
        let limit = extent.limit.unwrap_or(usize::MAX);
        let mut candidates = candidates.into_iter().peekable();
        let mut picked = Vec::new();
        let mut seen = HashSet::default();
        while picked.len() < limit && candidates.peek().is_some() {
            let batch = candidates
                .by_ref()
                .take(MIN_BATCH.max(limit - picked.len()))
                .collect();
            for result in parallel::map(batch, 4, pick_if_member) {
                if let Some((name, item)) = warnings.skip_unreadable(result).flatten()
                    && seen.insert(name)
                {
                    picked.push(item);
                }
            }
        }
        picked.truncate(limit);
        picked
    }

    fn scope(&self, extent: Extent) -> Scope<'_> {
        if extent.all_projects {
            Scope::All
        } else {
            Scope::Project(&self.project)
        }
    }

    /// One agent's sessions in `scope`, with those that only this project knows the place of.
    fn find(&self, agent: &Agent, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut headers = self.workplace.answers.of(agent, scope, self.env, warnings);
        if scope.project().is_none()
            && let Some(store) = agent.store
            && store.has_own_folder(self.env, &self.project)
        {
            headers.extend(agent.find(self.env, Scope::Project(&self.project), warnings));
        }
        headers
    }

    /// The sessions of one agent that a list may show. `Agent::worked_in` has the last word.
    fn candidates(&self, agent: &Agent, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut headers = self.find(agent, scope, warnings);
        headers.retain(|header| !header.is_hidden);
        if let Some(since) = self.active_since {
            headers.retain(|header| updated_millis(header) >= Some(since));
        }
        headers
    }
}

fn updated_millis(header: &Header) -> Option<i64> {
    header.updated_at.as_ref().map(|time| time.millis())
}

pub fn sort_newest_first(headers: &mut [Header]) {
    headers.sort_by(|a, b| {
        let by_time = updated_millis(b).cmp(&updated_millis(a));
        by_time
            .then_with(|| day_and_count(&b.id).cmp(&day_and_count(&a.id)))
            .then_with(|| (&a.id, &a.path).cmp(&(&b.id, &b.path)))
    });
}

/// An id such as `20270104_12` tells the order of sessions whose times have only seconds.
fn day_and_count(id: &str) -> Option<(u32, u32)> {
    let (day, count) = id.split_once('_')?;
    Some((day.parse().ok()?, count.parse().ok()?))
}

/// Keeps only the first copy of each session.
pub fn drop_copies(headers: &mut Vec<Header>) {
    let mut seen = HashSet::default();
    headers.retain(|header| seen.insert((header.agent, header.id.clone())));
}
