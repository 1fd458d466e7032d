//! Finding the sessions that hold some words.

use std::ops::Range;

use super::list::{self, Listed, Row, Selection};
use super::{Request, Result};
use crate::base::warning::Warnings;
use crate::catalog::{Found, Hit};
use crate::safety::{Gate, Inert, InertWarning, printable};

printable! {
    pub struct SearchResult {
        pub tool: &'static str,
        pub cwd: Inert,
        pub sessions: Vec<Match>,
        pub warnings: Vec<InertWarning>,
    }

    pub struct Match {
        #[serde(flatten)]
        pub row: Row,
        pub hits: Vec<HitJson>,
        pub more_hits: bool,
    }

    pub struct HitJson {
        pub turn: Option<usize>,
        pub text: Inert,
        /// Where the phrases are in `text`, in bytes of UTF-8.
        pub matches: Vec<Range<usize>>,
    }
}

/// A session must hold every one of `phrases`.
pub fn search(request: &Request, phrases: &[String], selection: Selection) -> Result<SearchResult> {
    let gate = &request.gate;
    let mut warnings = Warnings::default();
    let catalog = request.catalog(selection.within_min);
    let found = catalog.search(phrases, selection.extent, gate, &mut warnings)?;
    let listed = Listed::all(found.iter().map(|it| it.header.clone()).collect(), &catalog);
    let matches = || {
        found
            .iter()
            .zip(&listed)
            .map(|(found, listed)| Match::of(found, listed, gate))
    };
    Ok(SearchResult {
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
        }
    }
}
