//! A session's active history in order, with a way to load any turn in full.
//!
//! Turns are given by their index here. The number that users see is the index plus one.

use std::borrow::Cow;

use super::subagents::FindSubagents;
use super::{Call, Detail, Ending, Intent, Outcome, Output, Place, Remark, Turn, Voice};
use crate::base::error::Result;

/// Gets a turn's content back from wherever the adapter left it.
pub trait Loader: Send + Sync {
    fn load(&self, place: Place) -> Result<Turn>;

    /// The whole of an output that is [`Detail::Elsewhere`], if the client kept it.
    fn stored_output(&self, _stub: &Output) -> Option<String> {
        None
    }

    /// The file as it was before the edit whose result is at `place`, if the client kept it.
    fn file_before_edit(&self, _place: Place) -> Option<String> {
        None
    }
}

/// Made by a [`super::HistoryBuilder`].
pub struct History {
    pub turns: Vec<TurnEntry>,
    pub asides: Vec<Aside>,
    /// Every call in order. One that does several things has an exchange for each.
    pub exchanges: Vec<Exchange>,
    /// The results that answer no call, such as the output of the user's own command.
    pub strays: Vec<Answer>,
    /// How the transcript says that it ended, if no request or reply follows that.
    pub ending: Option<Ending>,
    pub(super) loader: Box<dyn Loader>,
    pub(super) find_subagents: Option<Box<FindSubagents>>,
}

/// What stays in memory of a turn.
#[derive(Clone, Copy, Debug)]
pub struct TurnEntry {
    pub place: Place,
    pub voice: Voice,
    /// Whether it has calls or results.
    pub has_tools: bool,
    /// Whether a compaction has taken it out of the agent's own context.
    pub is_compacted: bool,
}

/// A summary, a thought or an undelivered prompt. It stands between turns, and has no number.
#[derive(Clone, Copy, Debug)]
pub struct Aside {
    pub place: Place,
    pub voice: Voice,
    pub turns_before: usize,
}

/// Names one call of a history. Unlike the agent's own id, every call has one of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallId {
    pub turn: usize,
    /// Which of that turn's calls it is.
    pub order: usize,
}

/// Names one result of a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    pub turn: usize,
    /// Which of that turn's results it is.
    pub order: u32,
    pub outcome: Outcome,
}

/// A call and what came of it.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub call: CallId,
    pub intent: Intent,
    pub answer: Option<Answer>,
    /// The transcript keeps no results at all, but the session went on after this call.
    pub is_past: bool,
}

impl Exchange {
    pub fn outcome(&self) -> Outcome {
        self.answer.map(|answer| answer.outcome).unwrap_or_default()
    }

    /// Whether there is reason to believe that it did what it set out to do.
    pub fn took_effect(&self) -> bool {
        self.is_past || self.outcome() == Outcome::Succeeded
    }

    /// The turn of its result or, without one, of its call.
    pub fn last_turn(&self) -> usize {
        self.answer.map_or(self.call.turn, |answer| answer.turn)
    }
}

impl History {
    pub fn load(&self, index: usize) -> Result<Turn> {
        self.loader.load(self.turns[index].place)
    }

    pub fn load_aside(&self, aside: &Aside) -> Result<Turn> {
        self.loader.load(aside.place)
    }

    /// The indexes of the turns in one voice.
    pub fn in_voice(&self, voice: Voice) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.turns.len()).filter(move |index| self.turns[*index].voice == voice)
    }

    pub fn last_in_voice(&self, voice: Voice) -> Result<Option<Turn>> {
        self.in_voice(voice)
            .next_back()
            .map(|index| self.load(index))
            .transpose()
    }

    pub fn with_intent(&self, intent: Intent) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges
            .iter()
            .filter(move |exchange| exchange.intent == intent)
    }

    /// One exchange for each call.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges
            .chunk_by(|a, b| a.call == b.call)
            .map(|same_call| &same_call[0])
    }

    /// An exchange of the call with this id.
    pub fn exchange(&self, call: CallId) -> Option<&Exchange> {
        let found = self
            .exchanges
            .binary_search_by_key(&call, |exchange| exchange.call);
        found.ok().map(|at| &self.exchanges[at])
    }

    /// The last compaction's summary, if it can be read.
    pub fn summary(&self) -> Result<Option<Remark>> {
        let Some(aside) = self
            .asides
            .iter()
            .rfind(|aside| aside.voice == Voice::Summary)
        else {
            return Ok(None);
        };
        let text = self.load_aside(aside)?.text;
        if text.is_empty() {
            return Ok(None);
        }
        Ok(Some(Remark {
            turns_before: aside.turns_before,
            text,
        }))
    }

    /// The prompts that the user queued, and that the model never got.
    pub fn undelivered(&self) -> Result<Vec<Remark>> {
        let mut prompts = Vec::new();
        for aside in self
            .asides
            .iter()
            .filter(|aside| aside.voice == Voice::Undelivered)
        {
            let text = self.load_aside(aside)?.text;
            prompts.push(Remark {
                turns_before: aside.turns_before,
                text,
            });
        }
        Ok(prompts)
    }

    pub fn call(&self, exchange: &Exchange) -> Result<Call> {
        let mut calls = self.load(exchange.call.turn)?.calls.into_iter();
        Ok(calls.nth(exchange.call.order).unwrap_or_default())
    }

    pub fn result(&self, answer: Answer) -> Result<Output> {
        let mut results = self.load(answer.turn)?.results.into_iter();
        Ok(results.nth(answer.order as usize).unwrap_or_default())
    }

    /// The result of a call. It is empty, and its outcome unknown, if there was none.
    pub fn output(&self, exchange: &Exchange) -> Result<Output> {
        match exchange.answer {
            Some(answer) => self.result(answer),
            None => Ok(Output::default()),
        }
    }

    /// All of an output's text, even if the client stored it away. Nothing if it is gone.
    pub fn whole_text<'a>(&self, output: &'a Output) -> Option<Cow<'a, str>> {
        if output.detail == Detail::Elsewhere {
            self.loader.stored_output(output).map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(&output.content))
        }
    }

    pub fn file_before_edit(&self, exchange: &Exchange) -> Option<String> {
        self.loader
            .file_before_edit(self.turns[exchange.answer?.turn].place)
    }
}
