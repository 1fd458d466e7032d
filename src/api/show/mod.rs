//! Showing one session's turns. They are loaded and handed on a batch at a time, so that memory
//! stays flat however long the session is.

mod quoted;
mod range;
mod reading;
mod stretch;
mod turn;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::ser::{Serialize, SerializeSeq, Serializer};

pub use range::TurnRange;
pub use reading::{Block, Passage, Reader, Reading};
pub use turn::{Limits, TurnJson};

use super::list::SessionJson;
use super::{Choice, Request, Result};
use crate::base::error;
use crate::base::parallel;
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};
use crate::model::{Header, History, Material, Remark, Session, Turn, Voice, envelope};
use crate::safety::{Gate, Inert, InertWarning, Printable};

const LAST_WORDS_CHARS: usize = 400;
/// A batch ends with the turn that takes it past this many bytes of the file, or this many turns.
const BATCH_BYTES: u64 = 8 << 20;
const BATCH_TURNS: usize = 2048;

#[derive(Clone, Copy)]
pub struct Options {
    /// Without a range, it shows the turns that the agent itself would resume with.
    pub turns: Option<TurnRange>,
    /// Of those, only so many at the end.
    pub last: Option<usize>,
    /// Only the words of the user and of the agent.
    pub is_only_conversation: bool,
    /// Without limits, nothing is cut.
    pub limits: Option<Limits>,
}

/// Its text passes the gate only when it is asked for.
pub struct Show<'a> {
    header: Header,
    summary: Option<String>,
    undelivered: Vec<Remark>,
    last_request: Option<String>,
    last_action: Option<String>,
    created_at: Option<Time>,
    history: History,
    /// The indexes of the turns to show.
    selected: Vec<usize>,
    options: Options,
    gate: &'a Gate,
    // Both of these grow while the turns are handed on.
    cut_turns: AtomicUsize,
    warnings: Mutex<Warnings>,
}

/// All that stands around the turns.
pub struct Frame {
    pub session: SessionJson,
    pub summary: Option<Inert>,
    /// Prompts that were queued and never delivered.
    pub undelivered: Vec<Inert>,
    pub last_user_request: Option<Inert>,
    pub last_assistant_action: Option<Inert>,
}

pub fn show<'a>(request: &'a Request, choice: Choice, options: Options) -> Result<Show<'a>> {
    let gate = &request.gate;
    let Session {
        header,
        created_at,
        history,
        mut warnings,
        ..
    } = request.open(choice)?;
    let mut selected: Vec<usize> = match options.turns {
        Some(range) => range.indexes(history.turns.len())?.collect(),
        None if options.last.is_some() => (0..history.turns.len()).collect(),
        None => turns_in_context(&history, &mut warnings),
    };
    if options.is_only_conversation {
        selected.retain(|index| has_words(*index, &history));
    }
    if let Some(count) = options.last {
        selected.drain(..selected.len().saturating_sub(count));
    }
    if selected.len() < history.turns.len() {
        gate.study_requests(&history)?;
    }
    if history.turns.is_empty() {
        warnings.add(Code::EmptySession, "The session holds no conversation.");
    }
    Ok(Show {
        header,
        summary: history.summary()?.map(|summary| summary.text),
        undelivered: history.undelivered()?,
        last_request: last_request(&history)?,
        last_action: last_action(&history)?,
        created_at,
        history,
        selected,
        options,
        gate,
        cut_turns: AtomicUsize::new(0),
        warnings: Mutex::new(warnings),
    })
}

fn has_words(index: usize, history: &History) -> bool {
    let turn = history.turns[index];
    match turn.voice {
        Voice::Request => true,
        Voice::Reply if turn.has_tools => history
            .load(index)
            .is_ok_and(|it| !it.text.trim().is_empty()),
        Voice::Reply => true,
        _ => false,
    }
}

fn turns_in_context(history: &History, warnings: &mut Warnings) -> Vec<usize> {
    let turns = &history.turns;
    if let Some(first) = turns.iter().position(|turn| turn.is_compacted)
        && let Some(last) = turns.iter().rposition(|turn| turn.is_compacted)
    {
        let range = format!("{}..{}", first + 1, last + 1);
        warnings.add(
            Code::EarlierTurnsCompacted,
            format!("Turns {range} were compacted and are left out. --turns {range} shows them."),
        );
    }
    (0..turns.len())
        .filter(|index| !turns[*index].is_compacted)
        .collect()
}

fn last_request(history: &History) -> error::Result<Option<String>> {
    let Some(request) = history.last_in_voice(Voice::Request)? else {
        return Ok(None);
    };
    let own_words = envelope::own_words(&request.text);
    if own_words.is_empty() {
        return Ok(Some(request.title_words().unwrap_or_default()));
    }
    Ok(Some(own_words.into_owned()))
}

fn last_action(history: &History) -> error::Result<Option<String>> {
    let Some(reply) = history.last_in_voice(Voice::Reply)? else {
        return Ok(None);
    };
    if !reply.text.is_empty() {
        return Ok(Some(reply.text));
    }
    let names: Vec<&str> = reply.calls.iter().map(|call| call.name.as_str()).collect();
    Ok(Some(format!(
        "called inert foreign tool(s): {}",
        names.join(", ")
    )))
}

impl Show<'_> {
    pub fn frame(&self) -> Frame {
        let gate = self.gate;
        let words = gate.reading(Material::Words);
        let last =
            |text: &Option<String>, gate: &Gate| Some(gate.line(text.as_ref()?, LAST_WORDS_CHARS));
        let prompts = self.undelivered.iter();
        Frame {
            session: SessionJson::of(&self.header, gate),
            summary: self.summary.as_ref().map(|text| gate.whole(text)),
            undelivered: prompts
                .map(|it| turn::text(&it.text, self.options.limits, &words).0)
                .collect(),
            last_user_request: last(&self.last_request, &words),
            last_assistant_action: last(&self.last_action, gate),
        }
    }

    /// Hands `take` each turn in order, as `format` makes it. `format` runs on all cores.
    pub fn each_turn<T: Send, E>(
        &self,
        format: fn(&TurnJson) -> T,
        mut take: impl FnMut(T) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.cut_turns.store(0, Ordering::Relaxed);
        let mut rest = &self.selected[..];
        let batches = std::iter::from_fn(|| {
            let batch = rest.split_off(..self.batch_len(rest, BATCH_BYTES))?;
            if batch.is_empty() {
                None
            } else {
                Some(batch.to_vec())
            }
        });
        let load_and_format = |index| self.turn_at(index).as_ref().map(format);
        parallel::stream(batches, 128, load_and_format, |turn| match turn {
            Some(turn) => take(turn),
            None => Ok(()),
        })
    }

    /// How many of the turns at `indexes` go into the next batch.
    fn batch_len(&self, indexes: &[usize], max_bytes: u64) -> usize {
        let mut bytes = 0;
        let mut len = 0;
        while len < indexes.len().min(BATCH_TURNS) && bytes < max_bytes {
            bytes += u64::from(self.history.turns[indexes[len]].place.len);
            len += 1;
        }
        len
    }

    fn load(&self, index: usize) -> error::Result<Turn> {
        let mut turn = self.history.load(index)?;
        if self.options.is_only_conversation {
            turn.calls.clear();
            turn.results.clear();
        }
        Ok(turn)
    }

    /// Output has begun by now, so a turn that can no longer be read is only a warning.
    fn turn_at(&self, index: usize) -> Option<TurnJson> {
        match self.load(index) {
            Ok(turn) => {
                let turn =
                    TurnJson::of(index, &turn, &self.history, self.options.limits, self.gate);
                if turn.was_cut {
                    self.cut_turns.fetch_add(1, Ordering::Relaxed);
                }
                Some(turn)
            }
            Err(error) => {
                self.lock_warnings()
                    .add(Code::TurnsUnavailable, error.message);
                None
            }
        }
    }

    /// They are complete only once all the turns have been handed on.
    pub fn warnings(&self) -> Vec<InertWarning> {
        let mut warnings = self.lock_warnings().clone();
        if let Some(Limits { text_chars, .. }) = self.options.limits {
            warnings.add_count(
                Code::MessageTextTruncated,
                self.cut_turns.load(Ordering::Relaxed),
                &format!(
                    "Truncated message text in {{}} turn(s) to {text_chars} chars each; --full \
                     shows all of it."
                ),
            );
        }
        self.gate.warnings(&warnings)
    }

    fn lock_warnings(&self) -> MutexGuard<'_, Warnings> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The JSON of a [`Show`]. The turns and the warnings are worked out as they are written.
#[derive(serde::Serialize)]
struct ShowJson<'a> {
    #[serde(flatten)]
    session: &'a SessionJson,
    created_at: &'a Option<Time>,
    summary: &'a Option<Inert>,
    #[serde(serialize_with = "serialize_turns")]
    turns: &'a Show<'a>,
    undelivered: &'a [Inert],
    last_user_request: &'a Option<Inert>,
    last_assistant_action: &'a Option<Inert>,
    #[serde(serialize_with = "serialize_warnings")]
    warnings: &'a Show<'a>,
}

impl Printable for Show<'_> {}

impl Serialize for Show<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let frame = self.frame();
        let json = ShowJson {
            session: &frame.session,
            created_at: &self.created_at,
            summary: &frame.summary,
            turns: self,
            undelivered: &frame.undelivered,
            last_user_request: &frame.last_user_request,
            last_assistant_action: &frame.last_assistant_action,
            warnings: self,
        };
        json.serialize(serializer)
    }
}

fn serialize_turns<S: Serializer>(
    show: &Show,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    let mut turns = serializer.serialize_seq(None)?;
    let as_json =
        |turn: &TurnJson| serde_json::value::to_raw_value(turn).expect("it is plain data");
    show.each_turn(as_json, |turn| turns.serialize_element(&turn))?;
    turns.end()
}

fn serialize_warnings<S: Serializer>(
    show: &Show,
    serializer: S,
) -> std::result::Result<S::Ok, S::Error> {
    show.warnings().serialize(serializer)
}
