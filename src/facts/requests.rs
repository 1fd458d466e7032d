//! What the user typed to the model, and the handoffs that the session was given.

use std::borrow::Cow;

use super::Said;
use crate::base::error::Result;
use crate::base::parallel;
use crate::io::json::Json;
use crate::model::envelope::{self, Predecessor, Received};
use crate::model::{History, Intent, Material, Voice};
use crate::safety::Gate;

/// A last request this short may mean nothing without the reply before it.
const TERSE_BYTES: usize = 80;
/// The same for an earlier request, where there is less room to spare.
const VERY_TERSE_BYTES: usize = 40;
const MAX_CUES: usize = 8;
const CUE_BYTES: usize = 260;
const MAX_HANDOFFS: usize = 1000;

pub struct Requests {
    /// The requests, without any handoff that they carry or ask for.
    pub own_words: Vec<Said>,
    /// In the order of their turns.
    pub handoffs: Vec<GivenHandoff>,
}

/// A handoff that the session was given.
pub struct GivenHandoff {
    pub turn: usize,
    pub predecessors: Vec<Predecessor>,
    pub is_partial: bool,
}

/// A handoff is believed only in a request, or as the output of this program. Any file that a tool
/// read could imitate one.
pub fn requests(history: &History, gate: &Gate) -> Result<Requests> {
    let gate = &gate.reading(Material::Words);
    let mut requests = Requests {
        own_words: Vec::new(),
        handoffs: Vec::new(),
    };
    let indexes = history.in_voice(Voice::Request).collect();
    for request in parallel::try_map(indexes, 256, |index| said_in(index, history, gate))? {
        requests.add_typed(request, gate);
    }
    for exchange in history.with_intent(Intent::Handoff) {
        if let Some(answer) = exchange.answer {
            let output = history.result(answer)?;
            let text = history.whole_text(&output).unwrap_or_default();
            let prompt_in_json = Json::of(&text).get("prompt").text();
            if let Some(received) = Received::printed(prompt_in_json.as_ref().unwrap_or(&text)) {
                requests.add_handoff(answer.turn + 1, received);
            }
        }
    }
    requests.handoffs.sort_by_key(|handoff| handoff.turn);
    Ok(requests)
}

impl Requests {
    fn add_typed(&mut self, mut request: Said, gate: &Gate) {
        let mut next = Received::find(&request.text);
        while let Some(received) = next
            && self.handoffs.len() < MAX_HANDOFFS
        {
            next = Received::find(&received.around);
            self.add_handoff(request.turn, received);
        }
        if let Cow::Owned(own_words) = envelope::own_words(&request.text) {
            request.text = gate.whole(&own_words);
        }
        if !request.text.is_empty() {
            self.own_words.push(request);
        }
    }

    fn add_handoff(&mut self, turn: usize, received: Received) {
        self.handoffs.push(GivenHandoff {
            turn,
            predecessors: received.predecessors,
            is_partial: received.is_partial,
        });
    }
}

fn said_in(index: usize, history: &History, gate: &Gate) -> Result<Said> {
    Ok(Said {
        turn: index + 1,
        text: gate.whole(history.load(index)?.text.trim()),
    })
}

/// The reply that the last request answers, if that request is terse.
pub fn reply_before_last(
    requests: &[Said],
    history: &History,
    gate: &Gate,
) -> Result<Option<Said>> {
    match requests.last() {
        Some(last) if last.text.len() <= TERSE_BYTES => reply_before(last, history, gate),
        _ => Ok(None),
    }
}

/// The end of the reply before each of the other terse requests, newest first.
pub fn cues(requests: &[Said], history: &History, gate: &Gate) -> Result<Vec<Said>> {
    let earlier = requests.iter().rev().skip(1);
    let mut cues = Vec::new();
    for request in earlier
        .filter(|request| request.text.len() <= VERY_TERSE_BYTES)
        .take(MAX_CUES)
    {
        if let Some(reply) = reply_before(request, history, gate)? {
            let end = reply.text.shortened(CUE_BYTES, 0);
            cues.push(Said {
                turn: request.turn,
                text: gate.line(&end, CUE_BYTES),
            });
        }
    }
    Ok(cues)
}

fn reply_before(request: &Said, history: &History, gate: &Gate) -> Result<Option<Said>> {
    const MAX_TURNS_BACK: usize = 200;
    for index in (0..request.turn).rev().take(MAX_TURNS_BACK) {
        if history.turns[index].voice == Voice::Reply {
            let reply = said_in(index, history, gate)?;
            if !reply.text.is_empty() {
                return Ok(Some(reply));
            }
        }
    }
    Ok(None)
}
