//! Which session this is.

use super::{Inherited, Said};
use crate::agents::{self, Agent};
use crate::base::text::one_line;
use crate::base::time::Time;
use crate::model::{Header, Material, TITLE_CHARS};
use crate::safety::{Gate, Inert};

/// A header that has passed the gate.
#[derive(Clone)]
pub struct Identity {
    pub agent: &'static Agent,
    pub source: &'static str,
    pub id: Inert,
    pub path: Inert,
    pub title: Option<Inert>,
    pub cwd: Option<Inert>,
    pub branch: Option<Inert>,
    pub updated_at: Option<Time>,
    pub repo_root: Option<Inert>,
}

impl Identity {
    pub fn of(header: &Header, gate: &Gate) -> Self {
        let title = header
            .title
            .as_ref()
            .map(|title| gate.reading(Material::Words).line(title, TITLE_CHARS));
        Self {
            agent: agents::of(header),
            source: header.source,
            id: gate.name(&header.id),
            path: gate.path(&header.path),
            title: title.filter(|title| !title.is_empty()),
            cwd: header.cwd.as_ref().map(|cwd| gate.name(cwd)),
            branch: header
                .branch
                .as_ref()
                .map(|branch| gate.reading(Material::Identifier).line(branch, TITLE_CHARS)),
            updated_at: header.updated_at.clone(),
            repo_root: header.repo_root.as_ref().map(|root| gate.name(root)),
        }
    }

    /// Whether the title says something that no request does.
    pub(super) fn is_named(&self, requests: &[Said], inherited: &[Inherited]) -> bool {
        let Some(title) = &self.title else {
            return false;
        };
        let words = match title.split_once(": ") {
            // A session that was given a handoff is named after its source, with that agent first.
            Some((_agent, words)) if !inherited.is_empty() => words,
            _ => title,
        };
        let words = words.trim_end_matches("...");
        let mut all_requests = requests
            .iter()
            .chain(inherited.iter().flat_map(|earlier| &earlier.requests));
        !all_requests.any(|request| one_line(&request.text.shortened(1000, 1000)).contains(words))
    }
}
