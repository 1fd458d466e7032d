//! One session's turns. They are loaded and written a batch at a time, so memory stays flat.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};

use super::Identity;
use crate::error::{Error, Result};
use crate::inert::{Gate, Inert, Warning};
use crate::parallel;
use crate::session::{Call, Detail, Output, Session, Turn, Voice, relay};
use crate::warning::Warnings;

const UNAVAILABLE: &str = "[output summarized/stored elsewhere]";
const LAST_WORDS_CHARS: usize = 400;
/// A batch ends with the turn that takes it past this many bytes of the store, or this many turns.
const BATCH_BYTES: u64 = 8 << 20;
const BATCH_TURNS: usize = 2048;

/// Turn numbers, inclusive at both ends.
#[derive(Clone, Copy, Debug)]
pub struct TurnRange {
    first: usize,
    last: usize,
}

impl TurnRange {
    pub const ALL: Self = Self { first: 1, last: usize::MAX };

    fn indexes(self, turns: usize) -> Range<usize> {
        (self.first - 1).min(turns)..self.last.min(turns)
    }
}

impl FromStr for TurnRange {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let number =
            |part: &str, open| if part.is_empty() && !text.is_empty() { Ok(open) } else { part.parse::<usize>() };
        match (number(first, 1), number(last, usize::MAX)) {
            (Ok(0), _) => Err("turns count from 1"),
            (Ok(first), Ok(last)) if first <= last => Ok(Self { first, last }),
            (Ok(_), Ok(_)) => Err("the range ends before it starts"),
            _ => Err("expected A..B, A.., ..B or A"),
        }
    }
}

/// In characters. No limits at all is `--full`.
#[derive(Clone, Copy)]
pub struct Limits {
    pub tool: usize,
    pub text: usize,
}

#[derive(serde::Serialize)]
pub struct TurnView {
    pub turn: usize,
    pub role: &'static str,
    pub text: Inert,
    pub tool_calls: Vec<CallView>,
    pub tool_results: Vec<ResultView>,
    inert: bool,
    #[serde(skip)]
    was_cut: bool,
}

#[derive(serde::Serialize)]
pub struct CallView {
    pub id: Option<Inert>,
    pub name: Inert,
    pub input: Inert,
    inert: bool,
}

#[derive(serde::Serialize)]
pub struct ResultView {
    pub tool_use_id: Option<Inert>,
    pub content: Inert,
    pub is_error: bool,
    pub unavailable: bool,
    inert: bool,
}

impl TurnView {
    pub fn new(index: usize, turn: &Turn, limits: Option<Limits>, gate: &Gate) -> Self {
        let id = |id: &Option<String>| id.as_ref().map(|id| gate.name(id));
        let call = |call: &Call| CallView {
            id: id(&call.id),
            name: gate.line(&call.name, super::TITLE_CHARS),
            input: gate.input(&call.input, limits.map(|limits| limits.tool)),
            inert: true,
        };
        let result = |result: &Output| {
            let content = match limits {
                Some(_) if matches!(result.detail, Detail::Elsewhere(_)) => None,
                Some(limits) => Some(gate.line(&result.content, limits.tool)),
                None => result.whole().map(|whole| gate.whole(&whole)),
            };
            ResultView {
                tool_use_id: id(&result.call_id),
                unavailable: content.is_none(),
                content: content.unwrap_or_else(|| UNAVAILABLE.into()),
                is_error: result.outcome.is_error(),
                inert: true,
            }
        };
        let (text, was_cut) =
            limits.map_or_else(|| (gate.whole(&turn.text), false), |limits| gate.text(&turn.text, limits.text));
        Self {
            turn: index + 1,
            role: turn.voice.role(),
            text,
            tool_calls: turn.calls.iter().map(call).collect(),
            tool_results: turn.results.iter().map(result).collect(),
            inert: true,
            was_cut,
        }
    }
}

pub struct Show<'a> {
    pub identity: Identity,
    pub summary: Option<Inert>,
    pub last_user_request: Option<Inert>,
    pub last_assistant_action: Option<Inert>,
    /// Prompts that were queued and never delivered.
    pub undelivered: Vec<Inert>,
    pub selected: Vec<usize>,
    session: &'a Session,
    gate: &'a Gate,
    limits: Option<Limits>,
    cut_turns: AtomicUsize,
    warnings: Mutex<Warnings>,
}

impl<'a> Show<'a> {
    /// With no `range`, the turns that the agent itself would resume with.
    pub fn new(session: &'a Session, range: Option<TurnRange>, limits: Option<Limits>, gate: &'a Gate) -> Result<Self> {
        let (history, mut warnings) = (&session.history, session.warnings.clone());
        let total = history.turns.len();
        let selected: Vec<usize> = match range {
            Some(range) if range.first > total.max(1) => {
                return Err(Error::new(format!("there is no turn {}: the session has {total}", range.first)));
            }
            Some(range) => range.indexes(total).collect(),
            None => (0..total).filter(|index| !history.turns[*index].compacted).collect(),
        };
        let compacted = || history.turns.iter().map(|turn| turn.compacted);
        if let (None, Some(first), Some(last)) = (range, compacted().position(|is| is), compacted().rposition(|is| is))
        {
            let turns = format!("{}..{}", first + 1, last + 1);
            warnings.add(
                "earlier_turns_compacted",
                format!("Turns {turns} were compacted and are left out. --turns {turns} shows them."),
            );
        }
        if total == 0 {
            warnings.add("empty_session", "The session holds no conversation.");
        }
        let last_action = history.last(Voice::Reply)?.map(|reply| {
            let names: Vec<&str> = reply.calls.iter().map(|call| call.name.as_str()).collect();
            if reply.text.is_empty() {
                format!("called inert foreign tool(s): {}", names.join(", "))
            } else {
                reply.text.clone()
            }
        });
        let text = |text: &str| limits.map_or_else(|| gate.whole(text), |limits| gate.text(text, limits.text).0);
        Ok(Self {
            identity: Identity::new(&session.header, gate),
            summary: history.summary()?.map(|(_, summary)| gate.whole(&summary)),
            last_user_request: history.last(Voice::Request)?.map(|request| {
                let own = relay::own_words(&request.text);
                gate.line(
                    &if own.is_empty() { request.typed_words().unwrap_or_default().into() } else { own },
                    LAST_WORDS_CHARS,
                )
            }),
            last_assistant_action: last_action.map(|action| gate.line(&action, LAST_WORDS_CHARS)),
            undelivered: session.undelivered.iter().map(|(_, prompt)| text(prompt)).collect(),
            selected,
            session,
            gate,
            limits,
            cut_turns: AtomicUsize::new(0),
            warnings: Mutex::new(warnings),
        })
    }

    /// Hands `take` each turn as `write` spells it, which runs on all cores. Output has begun by now, so a
    /// turn that can no longer be read is a warning.
    pub fn each_turn<T: Send, E>(
        &self,
        write: fn(&TurnView) -> T,
        mut take: impl FnMut(T) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let history = &self.session.history;
        let mut rest = &self.selected[..];
        let batches = std::iter::from_fn(move || {
            let mut bytes = 0;
            let has_room = |index: &&usize| {
                let before = bytes;
                bytes += u64::from(history.turns[**index].place.len);
                before < BATCH_BYTES
            };
            let len = rest.iter().take(BATCH_TURNS).take_while(has_room).count();
            rest.split_off(..len).filter(|batch| !batch.is_empty())
        });
        let written = move |index| {
            let turn = history.load(index).map_err(|error| self.warn("turns_unavailable", error.to_string())).ok()?;
            let view = TurnView::new(index, &turn, self.limits, self.gate);
            if view.was_cut {
                self.cut_turns.fetch_add(1, Relaxed);
            }
            Some(write(&view))
        };
        parallel::stream(batches.map(<[usize]>::to_vec), 128, written, |turn| turn.map_or(Ok(()), &mut take))
    }

    fn warn(&self, code: &'static str, message: String) {
        self.warnings.lock().unwrap_or_else(std::sync::PoisonError::into_inner).add(code, message);
    }

    /// Complete once the turns have been taken.
    pub fn warnings(&self) -> Vec<Warning> {
        if let (Some(limits), count @ 1..) = (self.limits, self.cut_turns.load(Relaxed)) {
            let message = format!(
                "Truncated message text in {count} turn(s) to {} chars each; --full shows all of it.",
                limits.text
            );
            self.warn("message_text_truncated", message);
        }
        self.gate.warnings(&self.warnings.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
    }
}

impl Serialize for Show<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        struct Turns<'a>(&'a Show<'a>);
        impl Serialize for Turns<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                let mut turns = serializer.serialize_seq(None)?;
                let write = |turn: &TurnView| serde_json::value::to_raw_value(turn).expect("a view is plain data");
                self.0.each_turn(write, |turn| turns.serialize_element(&turn))?;
                turns.end()
            }
        }
        let mut map = serializer.serialize_map(None)?;
        for (key, value) in serde_json::json!(self.identity).as_object().into_iter().flatten() {
            map.serialize_entry(key, value)?;
        }
        map.serialize_entry("created_at", &self.session.created_at)?;
        map.serialize_entry("summary", &self.summary)?;
        map.serialize_entry("turns", &Turns(self))?;
        map.serialize_entry("undelivered", &self.undelivered)?;
        map.serialize_entry("last_user_request", &self.last_user_request)?;
        map.serialize_entry("last_assistant_action", &self.last_assistant_action)?;
        map.serialize_entry("warnings", &self.warnings())?;
        map.end()
    }
}
