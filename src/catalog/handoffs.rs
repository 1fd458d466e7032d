//! The handoffs that a session was given.
//!
//! One is believed only in a request, or as the output of this program. Any file that a tool read
//! could imitate one.

use std::borrow::Cow;

use crate::agents;
use crate::base::error::Result;
use crate::io::json::Json;
use crate::model::envelope::{self, Predecessor, Received, SessionName};
use crate::model::{History, Intent, Voice};
use crate::safety::Gate;

const MAX_HANDOFFS: usize = 1000;

pub struct GivenHandoff {
    pub turn: usize,
    /// Oldest first. The last is the session that it came from.
    pub predecessors: Vec<Predecessor>,
    is_partial: bool,
    /// It came in parts, and the last one has not been seen.
    awaits_part: bool,
}

impl GivenHandoff {
    pub fn source(&self) -> Option<&SessionName> {
        Some(&self.predecessors.last()?.name)
    }

    /// Whether some of the user's words may not have arrived.
    pub fn may_lack_words(&self) -> bool {
        self.is_partial || self.awaits_part
    }

    pub fn has_all_parts(&self) -> bool {
        !self.awaits_part
    }

    fn add_part(&mut self, part: Received) {
        self.is_partial |= part.is_partial;
        self.awaits_part = part.has_next_part;
        for more in part.predecessors {
            match self.predecessors.iter_mut().find(|it| it.name == more.name) {
                Some(known) => known.absorb(more),
                None => self.predecessors.insert(self.predecessors.len() - 1, more),
            }
        }
    }
}

/// Collects them for a caller that goes through the requests anyway.
#[derive(Default)]
pub struct Handoffs(Vec<GivenHandoff>);

impl Handoffs {
    /// All that a session was given, in order. Their text has not been redacted.
    pub fn of(history: &History) -> Result<Vec<GivenHandoff>> {
        let cleaner = Gate::new(false, agents::vocabulary());
        let mut handoffs = Self::default();
        for index in history.in_voice(Voice::Request) {
            let text = history.load(index)?.text;
            if text.contains(envelope::start_of(envelope::OPENING)) {
                handoffs.look_in_request(index + 1, &cleaner.whole(&text));
            }
        }
        handoffs.finish(history)
    }

    pub fn look_in_request(&mut self, turn: usize, text: &str) {
        let mut next = Received::find(text);
        while let Some(received) = next
            && self.0.len() < MAX_HANDOFFS
        {
            next = Received::find(&received.around);
            self.add(turn, received);
        }
    }

    /// Adds those that this program printed, and gives all in the order of their turns.
    pub fn finish(mut self, history: &History) -> Result<Vec<GivenHandoff>> {
        for exchange in history.with_intent(Intent::Handoff) {
            if let Some(answer) = exchange.answer {
                let output = history.result(answer)?;
                let text = history.whole_text(&output).unwrap_or_default();
                if let Some(received) = Received::printed(&unwrapped(&text)) {
                    self.add(answer.turn + 1, received);
                }
            }
        }
        self.0.sort_by_key(|handoff| handoff.turn);
        Ok(self.0)
    }

    fn add(&mut self, turn: usize, received: Received) {
        if let Some(last) = self.0.last_mut()
            && received.is_later_part
            && last.source() == received.predecessors.last().map(|source| &source.name)
        {
            return last.add_part(received);
        }
        self.0.push(GivenHandoff {
            turn,
            awaits_part: received.has_next_part,
            predecessors: received.predecessors,
            is_partial: received.is_partial || received.is_later_part,
        });
    }
}

/// The prompt in `handoff --json` or in an MCP tool's result, and otherwise the output as it is.
fn unwrapped(output: &str) -> Cow<'_, str> {
    let json = Json::of(output.trim());
    let blocks = json.get("content").or(json).items();
    let in_block = || blocks.first()?.get("text").text();
    json.get("prompt")
        .text()
        .or_else(in_block)
        .unwrap_or(output.into())
}
