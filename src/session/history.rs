//! The active history in order, as outlines, with a way to load any turn in full.

use foldhash::HashMap;

use super::{Call, Intent, Key, Mark, Outcome, Outline, Output, Place, Session, Turn, Voice};
use crate::error::Result;
use crate::time::Time;
use crate::warning::Warnings;

/// Where a history's turns come from.
pub trait Store: Send + Sync {
    fn load(&self, place: Place) -> Result<Turn>;

    /// The file as it was before the edit whose result is at `place`, if the store kept it.
    fn file_before(&self, _place: Place) -> Option<String> {
        None
    }

    /// Hands each subagent's history to `visit`, with the index of the turn that it belongs to.
    /// They come one at a time, as a long session can have hundreds.
    fn subagents(&self, _parent: &History, _warnings: &mut Warnings, _visit: &mut dyn FnMut(usize, &History)) {}
}

pub struct History {
    /// A turn's number is its index plus one.
    pub turns: Vec<Outline>,
    /// Summaries and thoughts, each with the number of turns before it.
    pub asides: Vec<(usize, Outline)>,
    /// How the store says that it ended, if it says so after the last turn.
    pub ending: Option<Ending>,
    /// The store keeps no tool results, so a call without one is no sign of a crash.
    pub omits_results: bool,
    pub store: Box<dyn Store>,
    pub children: Option<Box<Children>>,
}

/// Opens the sessions that name this one as their parent, one at a time.
pub type Children = dyn Fn(&mut Warnings, &mut dyn FnMut(Result<Session>)) + Send + Sync;

#[derive(Clone, Debug)]
pub struct Ending {
    pub reason: Reason,
    pub detail: String,
    pub resets_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Completed,
    UsageLimit,
    ApiError,
    MidToolCall,
    Interrupted,
}

impl Ending {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), resets_at: None }
    }

    pub fn by_user() -> Self {
        Self::new(Reason::Interrupted, "The user interrupted it.")
    }

    /// A failed request to the model. Not every client labels a limit, so its words count too.
    pub fn error(text: &str, is_limit: bool) -> Self {
        const LIMIT_WORDS: [&str; 9] = [
            "usage limit",
            "limit reached",
            "hit your",
            "rate limit",
            "rate_limit",
            "quota",
            "credit balance",
            "insufficient balance",
            "out of extra usage",
        ];
        let lower = text.to_lowercase();
        let is_limit = is_limit
            || lower.trim_start_matches("api error: ").starts_with("429")
            || (LIMIT_WORDS.iter().any(|words| lower.contains(words)) && !lower.contains("context limit"));
        Self::new(if is_limit { Reason::UsageLimit } else { Reason::ApiError }, text)
    }
}

/// A call and what came of it. Turns are given by index.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub id: Key,
    pub intent: Intent,
    pub call: usize,
    pub result: Option<(usize, Outcome)>,
    /// No result was kept, but the session went on after the call.
    pub is_past: bool,
}

impl Exchange {
    pub fn succeeded(&self) -> bool {
        self.is_past || matches!(self.result, Some((_, Outcome::Done)))
    }
}

impl History {
    pub fn new(store: impl Store + 'static) -> Self {
        Self {
            turns: Vec::new(),
            asides: Vec::new(),
            ending: None,
            omits_results: false,
            store: Box::new(store),
            children: None,
        }
    }

    /// For a store whose subagents' sessions do not say which call started them.
    pub fn with_subagents(
        self,
        children: impl Fn(&mut Warnings, &mut dyn FnMut(Result<Session>)) + Send + Sync + 'static,
    ) -> Self {
        Self { children: Some(Box::new(children)), ..self }
    }

    /// Hands each subagent's history to `visit`, with the index of the turn that it belongs to.
    pub fn subagents(&self, warnings: &mut Warnings, visit: &mut dyn FnMut(usize, &History)) {
        self.store.subagents(self, warnings, visit);
        let Some(children) = &self.children else { return };
        let (calls, mut failures) = (self.delegations(), Warnings::default());
        if let Some((_, first)) = calls.first() {
            children(warnings, &mut |child| {
                let Some(child) = failures.skip_session(child) else { return };
                let call = calls.iter().rfind(|(at, _)| *at <= child.created_at || child.created_at.is_none());
                visit(call.map_or(*first, |(_, turn)| *turn), &child.history);
            });
        }
        warnings.merge(failures);
    }

    pub fn push(&mut self, outline: Outline) {
        match outline.voice {
            Voice::Summary | Voice::Thought => return self.asides.push((self.turns.len(), outline)),
            Voice::Request | Voice::Reply => self.ending = None,
            Voice::Shell | Voice::Results | Voice::Note => {}
        }
        self.turns.push(outline);
    }

    pub fn load(&self, index: usize) -> Result<Turn> {
        self.store.load(self.turns[index].place)
    }

    /// The indexes of the turns in one voice.
    pub fn indexes(&self, voice: Voice) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.turns.len()).filter(move |index| self.turns[*index].voice == voice)
    }

    pub fn last(&self, voice: Voice) -> Result<Option<Turn>> {
        self.indexes(voice).next_back().map(|index| self.load(index)).transpose()
    }

    /// The last compaction's summary, with the number of turns before it.
    pub fn summary(&self) -> Result<Option<(usize, String)>> {
        let Some((before, outline)) = self.asides.iter().rfind(|(_, aside)| aside.voice == Voice::Summary) else {
            return Ok(None);
        };
        let text = self.store.load(outline.place)?.text;
        Ok((!text.is_empty()).then_some((*before, text)))
    }

    /// Every call in order, paired with its result. An id may be used again by a later call.
    pub fn exchanges(&self) -> Vec<Exchange> {
        let mut exchanges: Vec<Exchange> = Vec::new();
        let has_finished = self.ending.as_ref().is_some_and(|ending| ending.reason != Reason::Interrupted);
        let mut waiting: HashMap<Key, usize> = HashMap::default();
        for (index, turn) in self.turns.iter().enumerate() {
            for mark in &turn.marks {
                match *mark {
                    Mark::Call(id, intent) => {
                        // A call that edits several files has a run of marks. The first one waits.
                        if exchanges.last().is_none_or(|last| (last.id, last.call) != (id, index)) {
                            waiting.insert(id, exchanges.len());
                        }
                        exchanges.push(Exchange {
                            id,
                            intent,
                            call: index,
                            result: None,
                            is_past: self.omits_results && (has_finished || index + 1 < self.turns.len()),
                        });
                    }
                    Mark::Result(id, outcome) => {
                        let Some(first) = waiting.remove(&id) else { continue };
                        if outcome == Outcome::Started {
                            waiting.insert(id, first);
                        }
                        let call = exchanges[first].call;
                        for same in
                            exchanges[first..].iter_mut().take_while(|other| (other.id, other.call) == (id, call))
                        {
                            same.result = Some((index, outcome));
                        }
                    }
                }
            }
        }
        exchanges
    }

    /// When each subagent was started, and the index of the turn that its work belongs to.
    fn delegations(&self) -> Vec<(Option<Time>, usize)> {
        let calls = self.exchanges().into_iter().filter(|exchange| exchange.intent == Intent::Delegate);
        calls
            .map(|exchange| {
                (
                    self.load(exchange.call).ok().and_then(|turn| turn.at),
                    exchange.result.map_or(exchange.call, |(at, _)| at),
                )
            })
            .collect()
    }

    pub fn call(&self, exchange: &Exchange) -> Result<Call> {
        let mut calls = self.load(exchange.call)?.calls;
        calls.retain(|call| Key::of_id(call.id.as_deref()) == exchange.id);
        // Calls with no id are told apart by what they do.
        let is_meant = |call: &Call| {
            let outline = Outline::new(Place::default(), Voice::Reply, std::slice::from_ref(call), std::iter::empty());
            outline.calls().any(|(_, intent)| intent == exchange.intent)
        };
        let at = if calls.len() > 1 { calls.iter().rposition(is_meant).unwrap_or(0) } else { 0 };
        Ok(calls.into_iter().nth(at).unwrap_or_default())
    }

    pub fn output(&self, exchange: &Exchange) -> Result<Output> {
        let Some((index, _)) = exchange.result else { return Ok(Output::default()) };
        let results = self.load(index)?.results;
        let is_own = |result: &Output| Key::of_id(result.call_id.as_deref()) == exchange.id;
        // A long command's result can come as the answer to a later call that polls it.
        let at = results.iter().position(is_own).unwrap_or(0);
        Ok(results.into_iter().nth(at).unwrap_or_default())
    }
}
