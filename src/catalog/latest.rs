//! The session that `latest` means, and the one that is calling.

use super::{Catalog, Extent, Resolution, drop_copies, sort_newest_first};
use crate::agents::{self, Agent, Caller, Scope};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::model::envelope::SessionName;
use crate::model::{Header, Session};

/// How many of the other checkouts' sessions an error lists.
const MAX_LISTED: usize = 10;

impl Catalog<'_> {
    /// The newest session of the caller's folder or below, or else of its checkout. It has a
    /// request, and is not the calling one.
    pub(super) fn latest(&self) -> Result<Resolution> {
        let mut warnings = Warnings::default();
        let mut candidates = self.glance(Extent::default(), &mut warnings);
        for agent in agents::one_or_all(self.agent) {
            let caller = match agent.caller(self.env) {
                Some(Caller::Session(id)) => Some(id),
                Some(Caller::Unnamed) => self.newest_of(agent, &candidates),
                None => None,
            };
            candidates.retain(|it| it.agent != agent.name || Some(&it.id) != caller.as_ref());
        }

        let mut found = self.first_in(&self.workplace.folder, &candidates, &mut warnings);
        let (mut elsewhere, here): (Vec<_>, Vec<_>) = candidates
            .into_iter()
            .partition(|it| self.is_in_other_checkout(it));
        let is_wider = !self.workplace.is_named && self.workplace.repository.is_some();
        if found.is_none() && is_wider {
            found = self.first_in(self.workplace.top(), &here, &mut warnings);
        }
        if let Some(mut session) = found {
            session.warnings.merge(warnings);
            return Ok(session.into());
        }

        drop_copies(&mut elsewhere);
        let rows = elsewhere
            .into_iter()
            .filter_map(|it| self.describe(it).ok()?);
        let rows: Vec<Header> = rows
            .filter(|it| it.title.is_some())
            .take(MAX_LISTED)
            .collect();
        if is_wider && !rows.is_empty() {
            Ok(Resolution::InOtherCheckouts(rows))
        } else {
            Err(self.not_found("found", &warnings))
        }
    }

    /// The session that runs this program. If one agent runs within another, nothing tells which
    /// of the two will read the output.
    pub fn calling_session(&self) -> Option<SessionName> {
        let mut callers = agents::AGENTS
            .iter()
            .filter_map(|it| Some((*it, it.caller(self.env)?)));
        let (agent, caller) = callers.next()?;
        if callers.next().is_some() {
            return None;
        }
        let id = match caller {
            Caller::Session(id) => id,
            Caller::Unnamed => {
                let scope = Scope::Project(&self.project);
                let mut own = self.candidates(agent, scope, &mut Warnings::default());
                sort_newest_first(&mut own);
                self.newest_of(agent, &own)?
            }
        };
        Some(SessionName::new(agent.name, &id))
    }

    /// A caller that gives no id is active right now, so it is its agent's newest session here.
    fn newest_of(&self, agent: &Agent, newest_first: &[Header]) -> Option<String> {
        let is_it = |it: &&Header| it.agent == agent.name && !self.is_in_other_checkout(it);
        Some(newest_first.iter().find(is_it)?.id.clone())
    }

    fn is_in_other_checkout(&self, header: &Header) -> bool {
        let cwd = header.cwd.as_deref();
        cwd.is_some_and(|cwd| self.workplace.other_checkout_of(cwd).is_some())
    }

    fn first_in(
        &self,
        folder: &Project,
        headers: &[Header],
        warnings: &mut Warnings,
    ) -> Option<Session> {
        for header in headers {
            let agent = agents::of(header);
            if warnings.skip_unreadable(agent.worked_in(header, folder)) == Some(true)
                && let Some(session) =
                    warnings.skip_unreadable(agent.open(self.env, header.clone()))
                && session.has_request()
                && !session.is_subagent
            {
                return Some(session);
            }
        }
        None
    }
}
