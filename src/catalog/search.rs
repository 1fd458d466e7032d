//! Full-text search, with no index. It looks at what `show --turns 1.. --full` would print, and nothing else.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use serde::Serialize;

use super::Catalog;
use super::sieve::Sieve;
use crate::agents::{self, Scope};
use crate::error::{Error, Result};
use crate::inert::{Gate, Inert};
use crate::jsonl::Source;
use crate::parallel;
use crate::session::{Header, Session, Turn};
use crate::view::{TITLE_CHARS, TurnView};
use crate::warning::Warnings;

/// For each session. `show` has the rest.
const MAX_HITS: usize = 20;
const CONTEXT_BYTES: usize = 70;

#[derive(Serialize)]
pub struct Hit {
    /// Null for the title, the summary or a prompt that was never delivered.
    pub turn: Option<usize>,
    pub text: Inert,
    /// Where the phrases are in `text`, in bytes of UTF-8.
    pub matches: Vec<Range<usize>>,
}

pub struct Found {
    pub header: Header,
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

struct Phrase {
    pattern: Regex,
    sieve: Sieve,
}

impl Phrase {
    fn new(text: &str) -> Result<Self> {
        let words: Vec<String> = text.split_whitespace().map(regex::escape).collect();
        if words.is_empty() {
            return Err(Error::new("a search phrase cannot be empty"));
        }
        let pattern = RegexBuilder::new(&words.join(r"\s+")).case_insensitive(true).build();
        Ok(Self { pattern: pattern.map_err(|_| Error::new("the search phrase is too long"))?, sieve: Sieve::new(text) })
    }

    /// A cheap look before the gate.
    fn may_be_in(&self, turn: &Turn) -> bool {
        let calls = turn.calls.iter().flat_map(|call| [&call.name, &call.input]);
        [&turn.text].into_iter().chain(calls).any(|text| self.sieve.passes_bytes(text.as_bytes()))
            || turn.results.iter().any(|result| self.sieve.passes_bytes(result.whole().unwrap_or_default().as_bytes()))
    }
}

impl Catalog<'_> {
    /// The sessions that hold every one of `phrases`, newest first.
    pub fn search(
        &self,
        phrases: &[String],
        all: bool,
        limit: Option<usize>,
        gate: &Gate,
        warnings: &mut Warnings,
    ) -> Result<Vec<Found>> {
        let mut phrases: Vec<Phrase> = phrases.iter().map(|text| Phrase::new(text)).collect::<Result<_>>()?;
        let scope = if all { Scope::All } else { Scope::Project(&self.project) };
        let side_files = self.agents.iter().flat_map(|agent| agent.side_files(self.env, scope)).collect();
        let passed = parallel::map(side_files, 16, |path| {
            let text = Source::open(&path).and_then(|source| source.text()).unwrap_or_default();
            (phrases.iter().map(|phrase| phrase.sieve.passes_bytes(text.as_bytes())).collect::<Vec<_>>(), path)
        });
        for (passes, path) in passed {
            phrases
                .iter_mut()
                .zip(passes)
                .filter(|(_, passes)| *passes)
                .for_each(|(phrase, _)| phrase.sieve.add_side_file(&path));
        }
        let search = |header: Header| {
            let agent = agents::of(&header);
            if agent.is_all_in_file(&header) {
                let source = Source::open(&header.path)?;
                for phrase in &phrases {
                    if !header.title.as_ref().is_some_and(|title| phrase.pattern.is_match(title))
                        && !phrase.sieve.passes(&source)?
                    {
                        return Ok(None);
                    }
                }
            }
            search_session(agent.open(self.env, header)?, &phrases, gate)
        };
        Ok(self.select(all, limit, warnings, search, |found| &found.header))
    }
}

fn search_session(session: Session, phrases: &[Phrase], gate: &Gate) -> Result<Option<Found>> {
    let (gate, history) = (gate.fresh(), &session.history);
    let (mut hits, mut seen, mut has_more) = (Vec::new(), vec![false; phrases.len()], false);
    let mut look = |turn: Option<usize>, texts: Vec<Inert>, seen: &mut [bool]| {
        let mut turn_has_hit = false;
        for (phrase, seen) in phrases.iter().zip(seen) {
            let Some((text, found)) = texts.iter().find_map(|text| Some((text, phrase.pattern.find(text)?))) else {
                continue;
            };
            // Each phrase gets its first hit, however many the others have had.
            let is_first = !std::mem::replace(seen, true);
            let shows_it = |hit: &Hit| phrase.pattern.is_match(&hit.text);
            if turn_has_hit && hits.last().is_some_and(shows_it) {
                continue;
            }
            has_more |= !is_first && hits.len() >= MAX_HITS;
            if is_first || (!turn_has_hit && !has_more) {
                let text = text.excerpt(found.range(), CONTEXT_BYTES);
                let mut matches: Vec<_> = phrases
                    .iter()
                    .flat_map(|phrase| phrase.pattern.find_iter(&text))
                    .map(|found| found.range())
                    .collect();
                matches.sort_by_key(|found| found.start);
                matches.dedup_by(|next, kept| next.start < kept.end);
                hits.push(Hit { turn, text, matches });
                turn_has_hit = true;
            }
        }
        has_more
    };
    let mut is_full = false;
    for index in 0..history.turns.len() {
        let turn = history.load(index)?;
        if phrases.iter().zip(&seen).any(|(phrase, seen)| !(is_full && *seen) && phrase.may_be_in(&turn)) {
            let view = TurnView::new(index, &turn, None, &gate);
            let calls = view.tool_calls.into_iter().flat_map(|call| [call.name, call.input]);
            is_full = look(
                Some(index + 1),
                [view.text]
                    .into_iter()
                    .chain(calls)
                    .chain(view.tool_results.into_iter().map(|result| result.content))
                    .collect(),
                &mut seen,
            );
        }
        if is_full && !seen.contains(&false) {
            break;
        }
    }
    // A title is often a request again, so these only count for a phrase that no turn has.
    let title = session.header.title.iter().map(|title| gate.line(title, TITLE_CHARS));
    let others =
        history.summary()?.into_iter().chain(session.undelivered.iter().cloned()).map(|(_, text)| gate.whole(&text));
    for text in others.chain(title) {
        if phrases.iter().zip(&seen).any(|(phrase, seen)| !seen && phrase.pattern.is_match(&text)) {
            look(None, vec![text], &mut seen);
        }
    }
    Ok((!seen.contains(&false) && !session.is_subagent).then_some(Found { header: session.header, hits, has_more }))
}
