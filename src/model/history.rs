//! A session's active history in order, with a way to load any turn in full.
//!
//! Turns are given by their index here. The number that users see is the index plus one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::subagents::FindSubagents;
use super::{
    Call, Detail, Ending, Intent, Material, Outcome, Output, Place, Remark, Turn, Voice, envelope,
};
use crate::base::error::Result;

/// A turn with more calls or results than this is kept for a while once it has been loaded.
const MANY_TOOLS: usize = 8;
const MAX_KEPT_TURNS: usize = 8;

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

    /// Whether the client says that the edit whose result is at `place` made a new file.
    fn has_created_file(&self, _place: Place) -> bool {
        false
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
    /// The results whose calls say what kind of text they are, in order.
    pub(super) materials: Vec<(Answer, Material)>,
    /// For a format that tells this outside the request: by its index, where a skill is defined.
    pub(super) definitions: BTreeMap<usize, String>,
    pub(super) loader: Box<dyn Loader>,
    pub(super) find_subagents: Option<Box<FindSubagents>>,
    /// Without these, each of a thousand calls in one turn would load all the others again.
    pub(super) kept_turns: Mutex<Vec<(usize, Arc<Turn>)>>,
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
    pub is_presumed_done: bool,
}

impl Exchange {
    pub fn outcome(&self) -> Outcome {
        self.answer.map(|answer| answer.outcome).unwrap_or_default()
    }

    /// Whether there is reason to believe that it did what it set out to do.
    pub fn took_effect(&self) -> bool {
        self.is_presumed_done || self.outcome().is_accepted()
    }

    /// The turn of its result or, without one, of its call.
    pub fn last_turn(&self) -> usize {
        self.answer.map_or(self.call.turn, |answer| answer.turn)
    }
}

/// The user's own words in the result of a call.
pub enum UsersWords {
    Said(String),
    /// The result reads like a refusal with a reason, but its tool could have written that.
    Unconfirmed,
    Absent,
}

impl History {
    pub fn load(&self, index: usize) -> Result<Turn> {
        let mut turn = self.loader.load(self.turns[index].place)?;
        if let Some(path) = self.definitions.get(&index) {
            turn.defined_in = Some(path.clone());
        }
        if !turn.results.is_empty() {
            let first = self.materials.partition_point(|(it, _)| it.turn < index);
            let own = self.materials[first..].iter();
            for (answer, material) in own.take_while(|(it, _)| it.turn == index) {
                if let Some(result) = turn.results.get_mut(answer.order as usize) {
                    result.material = *material;
                }
            }
        }
        Ok(turn)
    }

    /// The results that show settings, an environment or a key.
    pub fn answers_with_settings(&self) -> impl Iterator<Item = Answer> {
        let all = self.materials.iter();
        all.filter(|(_, material)| *material >= Material::Config)
            .map(|(answer, _)| *answer)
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
        self.summary_from_end(0)
    }

    /// The same, but passing over a handoff that an import wrote as a summary. That holds nothing
    /// which the history does not.
    pub fn agents_summary(&self) -> Result<Option<Remark>> {
        let mut later = 0;
        while let Some(summary) = self.summary_from_end(later)? {
            if !envelope::is_handoff(&summary.text) {
                return Ok(Some(summary));
            }
            later += 1;
        }
        Ok(None)
    }

    fn summary_from_end(&self, later: usize) -> Result<Option<Remark>> {
        let mut summaries = self.asides.iter().filter(|it| it.voice == Voice::Summary);
        let Some(aside) = summaries.nth_back(later) else {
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
        let turn = self.load_shared(exchange.call.turn)?;
        let call = turn.calls.get(exchange.call.order);
        Ok(call.cloned().unwrap_or_default())
    }

    pub fn result(&self, answer: Answer) -> Result<Output> {
        let turn = self.load_shared(answer.turn)?;
        let result = turn.results.get(answer.order as usize);
        Ok(result.cloned().unwrap_or_default())
    }

    /// For callers that come back to one turn for each of its calls.
    pub fn load_shared(&self, index: usize) -> Result<Arc<Turn>> {
        let kept_turns = || {
            self.kept_turns
                .lock()
                .expect("nothing panics with the lock")
        };
        if let Some((_, turn)) = kept_turns().iter().find(|(kept, _)| *kept == index) {
            return Ok(Arc::clone(turn));
        }
        let turn = Arc::new(self.load(index)?);
        if turn.calls.len() + turn.results.len() > MANY_TOOLS {
            let mut kept = kept_turns();
            kept.insert(0, (index, Arc::clone(&turn)));
            kept.truncate(MAX_KEPT_TURNS);
        }
        Ok(turn)
    }

    /// What the user said in answer to a call, whose result is `output`.
    pub fn users_words(&self, exchange: &Exchange, output: &Output) -> Result<UsersWords> {
        Ok(match &output.detail {
            Detail::UserSaid(words) => UsersWords::Said(words.clone()),
            // The client words the errors of its own tools. Any other tool words its own.
            Detail::SeemsUserSaid(words) if self.call(exchange)?.is_built_in => {
                UsersWords::Said(words.clone())
            }
            Detail::SeemsUserSaid(_) => UsersWords::Unconfirmed,
            _ => UsersWords::Absent,
        })
    }

    /// The index of the first turn that was not imported from another agent.
    pub fn first_own_turn(&self) -> usize {
        let is_notice = |index: &usize| {
            let note = self.load(*index);
            note.is_ok_and(|note| envelope::imported_from(&note.text).is_some())
        };
        let notice = self.in_voice(Voice::Note).rfind(is_notice);
        notice.map_or(0, |index| index + 1)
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

    pub fn has_created_file(&self, exchange: &Exchange) -> bool {
        let place = exchange.answer.map(|answer| self.turns[answer.turn].place);
        place.is_some_and(|place| self.loader.has_created_file(place))
    }

    pub fn file_before_edit(&self, exchange: &Exchange) -> Option<String> {
        self.loader
            .file_before_edit(self.turns[exchange.answer?.turn].place)
    }
}
