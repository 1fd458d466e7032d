//! Full-text search, with no index. It looks at what `show --turns 1.. --full` would print, and at
//! nothing else.

use std::ops::Range;

use regex::{Regex, RegexBuilder};

use super::sieve::{Sieve, in_any_form};
use super::{Catalog, Extent};
use crate::agents::{self, Scope};
use crate::base::error::{Error, Result};
use crate::base::parallel;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, History, Session, TITLE_CHARS, Turn, UNAVAILABLE, Voice};
use crate::safety::{Gate, Inert};

/// For each session. `show` has the rest.
const MAX_HITS: usize = 20;
const CONTEXT_BYTES: usize = 70;

pub struct Found {
    pub header: Header,
    pub hits: Vec<Hit>,
    pub has_more: bool,
}

pub struct Hit {
    /// The turn's number. The title, the summary and an undelivered prompt have none.
    pub turn: Option<usize>,
    /// Whose words it is in. Nothing in a call or a result.
    pub voice: Option<Voice>,
    pub text: Inert,
    /// Where the phrases are in `text`.
    pub matches: Vec<Range<usize>>,
}

struct Phrase {
    pattern: Regex,
    sieve: Sieve,
}

impl Phrase {
    /// A phrase matches in any letter case and Unicode form, with any white space between words.
    fn new(text: &str) -> Result<Self> {
        let pattern_for = |word| in_any_form(word, regex::escape);
        let words: Vec<String> = text.split_whitespace().map(pattern_for).collect();
        if words.is_empty() {
            return Err(Error::bad_input("a search phrase cannot be empty"));
        }
        let pattern = RegexBuilder::new(&words.join(r"\s+"))
            .case_insensitive(true)
            .build()
            .map_err(|_| Error::bad_input("the search phrase is too long"))?;
        Ok(Self {
            pattern,
            sieve: Sieve::new(text),
        })
    }

    /// A cheap look at a turn before it passes the gate.
    fn may_be_in(&self, turn: &Turn, history: &History) -> bool {
        let may_hold = |text: &str| self.sieve.passes_bytes(text.as_bytes());
        let mut results = turn
            .results
            .iter()
            .filter_map(|result| history.whole_text(result));
        may_hold(&turn.text)
            || turn
                .calls
                .iter()
                .any(|call| may_hold(&call.name) || may_hold(&call.input))
            || results.any(|text| may_hold(&text))
    }
}

impl Catalog<'_> {
    /// The sessions that hold every one of `phrases`, newest first.
    pub fn search(
        &self,
        phrases: &[String],
        extent: Extent,
        gate: &Gate,
        warnings: &mut Warnings,
    ) -> Result<Vec<Found>> {
        let mut phrases: Vec<Phrase> = phrases
            .iter()
            .map(|text| Phrase::new(text))
            .collect::<Result<_>>()?;
        self.sift_stored_outputs(&mut phrases, self.scope(extent));
        Ok(self.select(extent, warnings, |header| {
            if is_ruled_out(&header, &phrases)? {
                return Ok(None);
            }
            let mut session = agents::of(&header).open(self.env, header)?;
            if !self.admits(&session)? {
                return Ok(None);
            }
            super::name_after_work(&mut session, self.env);
            let own_gate = gate.fresh();
            let found = own_gate.settled(|| {
                let found = search_session(&session, &phrases, &own_gate)?;
                if found.is_some() {
                    own_gate.study(&session.history)?;
                    own_gate.study_requests(&session.history)?;
                }
                Result::Ok(found)
            })?;
            if found.is_some() {
                // The session's title has yet to pass.
                gate.learn_like(&own_gate);
            }
            Ok(found)
        }))
    }

    /// Tells each phrase's sieve which files of stored output may hold that phrase.
    fn sift_stored_outputs(&self, phrases: &mut [Phrase], scope: Scope) {
        let stores = agents::one_or_all(self.agent)
            .into_iter()
            .filter_map(|agent| agent.store);
        let paths = stores
            .flat_map(|store| store.stored_outputs(self.env, scope))
            .collect();
        let sifted = parallel::map(paths, 16, |path| {
            let text = files::read_text(&path).unwrap_or_default();
            let may_hold = |phrase: &Phrase| phrase.sieve.passes_bytes(text.as_bytes());
            (path, phrases.iter().map(may_hold).collect::<Vec<bool>>())
        });
        for (path, verdicts) in sifted {
            for (phrase, may_hold) in phrases.iter_mut().zip(verdicts) {
                if may_hold {
                    phrase.sieve.add_stored_output(&path);
                }
            }
        }
    }
}

/// Whether the bytes of a session's file show that it lacks one of the phrases.
fn is_ruled_out(header: &Header, phrases: &[Phrase]) -> Result<bool> {
    if !agents::of(header)
        .store
        .is_some_and(|store| store.is_all_in_file(header))
    {
        return Ok(false);
    }
    let source = Source::open(&header.path)?;
    for phrase in phrases {
        // A store may keep its titles outside the transcripts.
        let is_in_title = header
            .title
            .as_ref()
            .is_some_and(|title| phrase.pattern.is_match(title));
        if !is_in_title && !phrase.sieve.passes(&source)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn search_session(session: &Session, phrases: &[Phrase], gate: &Gate) -> Result<Option<Found>> {
    if session.is_subagent {
        return Ok(None);
    }
    let history = &session.history;
    let mut hits = Hits::new(phrases);
    for index in 0..history.turns.len() {
        let voice = history.turns[index].voice;
        if hits.wanted_phrases(voice).next().is_none() {
            continue;
        }
        let turn = history.load(index)?;
        if hits
            .wanted_phrases(voice)
            .any(|phrase| phrase.may_be_in(&turn, history))
        {
            hits.look_at(
                Some((index + 1, turn.voice)),
                &printed_texts(&turn, history, gate),
            );
        }
    }

    // A title is often a request over again, so these count only for a phrase that no turn has.
    let remarks = history.summary()?.into_iter().chain(history.undelivered()?);
    let title = session
        .header
        .title
        .iter()
        .map(|title| gate.line(title, TITLE_CHARS));
    for text in remarks.map(|remark| gate.whole(&remark.text)).chain(title) {
        if hits
            .unmet_phrases()
            .any(|phrase| phrase.pattern.is_match(&text))
        {
            hits.look_at(None, &[text]);
        }
    }
    if hits.unmet_phrases().next().is_some() {
        return Ok(None);
    }
    Ok(Some(Found {
        header: session.header.clone(),
        hits: hits.hits,
        has_more: hits.has_more,
    }))
}

fn printed_texts(turn: &Turn, history: &History, gate: &Gate) -> Vec<Inert> {
    let mut texts = vec![gate.reading(turn.voice.material()).whole(&turn.text)];
    for call in &turn.calls {
        texts.push(gate.line(&call.name, TITLE_CHARS));
        texts.push(gate.input(&call.input, None));
    }
    for result in &turn.results {
        let text = history.whole_text(result).unwrap_or(UNAVAILABLE.into());
        texts.push(gate.reading(result.material).whole(&text));
    }
    texts
}

/// Collects one session's hits: one for each turn up to the limit, and always each phrase's first
/// and the first in the user's words.
struct Hits<'a> {
    phrases: &'a [Phrase],
    /// For each phrase, whether it has been met.
    is_met: Vec<bool>,
    hits: Vec<Hit>,
    has_more: bool,
}

impl<'a> Hits<'a> {
    fn new(phrases: &'a [Phrase]) -> Self {
        Self {
            phrases,
            is_met: vec![false; phrases.len()],
            hits: Vec::new(),
            has_more: false,
        }
    }

    fn unmet_phrases(&self) -> impl Iterator<Item = &'a Phrase> {
        let phrases = self.phrases.iter().zip(&self.is_met);
        phrases
            .filter(|(_, is_met)| !**is_met)
            .map(|(phrase, _)| phrase)
    }

    /// The phrases for which another match, in a turn of this voice, would still change the answer.
    fn wanted_phrases(&self, voice: Voice) -> impl Iterator<Item = &'a Phrase> {
        let is_full = self.has_more && !self.would_be_users_first(voice);
        let phrases = self.phrases.iter().zip(&self.is_met);
        phrases
            .filter(move |(_, is_met)| !(**is_met && is_full))
            .map(|(phrase, _)| phrase)
    }

    fn would_be_users_first(&self, voice: Voice) -> bool {
        voice == Voice::Request && self.hits.iter().all(|hit| hit.voice != Some(voice))
    }

    fn look_at(&mut self, turn: Option<(usize, Voice)>, texts: &[Inert]) {
        let hits_before = self.hits.len();
        for (number, phrase) in self.phrases.iter().enumerate() {
            let mut matches = (0..)
                .zip(texts)
                .filter_map(|(order, text)| Some((order, text, phrase.pattern.find(text)?)));
            let Some((order, text, found)) = matches.next() else {
                continue;
            };
            // A turn's own words are the first of its texts.
            let voice = turn.filter(|_| order == 0).map(|(_, voice)| voice);
            let is_first =
                !self.is_met[number] || voice.is_some_and(|it| self.would_be_users_first(it));
            self.is_met[number] = true;
            let own_hit = self.hits[hits_before..].last();
            if own_hit.is_some_and(|hit| phrase.pattern.is_match(&hit.text)) {
                continue;
            }
            if !is_first && self.hits.len() >= MAX_HITS {
                self.has_more = true;
            } else if is_first || own_hit.is_none() {
                let text = text.excerpt(found.range(), CONTEXT_BYTES);
                self.hits.push(Hit {
                    turn: turn.map(|(number, _)| number),
                    voice,
                    matches: self.matches_in(&text),
                    text,
                });
            }
        }
    }

    /// In order, and without overlaps.
    fn matches_in(&self, text: &str) -> Vec<Range<usize>> {
        let found = self
            .phrases
            .iter()
            .flat_map(|phrase| phrase.pattern.find_iter(text));
        let mut matches: Vec<_> = found.map(|found| found.range()).collect();
        matches.sort_by_key(|found| found.start);
        matches.dedup_by(|next, kept| next.start < kept.end);
        matches
    }
}
