//! Finding the sessions that hold some words.

use std::ops::Range;

use super::list::{self, Listed, Row, Selection};
use super::{Request, Result};
use crate::base::warning::Warnings;
use crate::catalog::{Found, Hit};
use crate::model::Voice;
use crate::safety::{Gate, Inert, InertWarning, printable};

printable! {
    pub struct SearchResult {
        pub tool: &'static str,
        pub cwd: Inert,
        pub sessions: Vec<Match>,
        /// If there was no session to go through: why, as far as can be seen.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub hint: Option<Inert>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct Match {
        #[serde(flatten)]
        pub row: Row,
        pub hits: Vec<HitJson>,
        pub more_hits: bool,
        /// Which of the hits says most of what the session was about.
        #[serde(skip)]
        pub best_hit: usize,
    }

    pub struct HitJson {
        pub turn: Option<usize>,
        pub text: Inert,
        /// Where the phrases are in `text`, in bytes of UTF-8.
        pub matches: Vec<Range<usize>>,
    }
}

/// A session must hold every one of `phrases`.
pub fn search(
    request: &Request,
    phrases: &[String],
    selection: &Selection,
) -> Result<SearchResult> {
    let gate = &request.gate;
    let mut warnings = Warnings::default();
    let (found, listed) = selection.with_catalog(request, |catalog| {
        let found = catalog.search(phrases, selection.extent, gate, &mut warnings)?;
        let listed = Listed::all(
            found.iter().map(|it| it.header.clone()).collect(),
            catalog,
            gate,
        );
        Result::Ok((found, listed))
    })?;
    let matches = || {
        found
            .iter()
            .zip(&listed)
            .map(|(found, listed)| Match::of(found, listed, gate))
    };
    let mut hint = None;
    if found.is_empty() {
        hint = list::empty::cause_of_no_hits(request, selection).map(|it| gate.name(&it));
    }
    Ok(SearchResult {
        hint,
        tool: list::tool_of(request),
        cwd: gate.path(request.cwd()),
        sessions: gate.settled(|| matches().collect()),
        warnings: gate.warnings(&warnings),
    })
}

impl Match {
    fn of(found: &Found, listed: &Listed, gate: &Gate) -> Self {
        let hit = |hit: &Hit| HitJson {
            turn: hit.turn,
            text: hit.text.clone(),
            matches: hit.matches.clone(),
        };
        Self {
            row: Row::of(listed, gate),
            hits: found.hits.iter().map(hit).collect(),
            more_hits: found.has_more,
            best_hit: best_hit(&found.hits),
        }
    }
}

/// The user's words come before the agent's, and those before what a tool printed.
fn best_hit(hits: &[Hit]) -> usize {
    let rank = |at: &usize| match hits[*at].voice {
        Some(Voice::Request) => 0,
        Some(Voice::Reply) => 1,
        _ => 2,
    };
    (0..hits.len()).min_by_key(rank).unwrap_or(0)
}
