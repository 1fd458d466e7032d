//! What the user typed to the model, and the handoffs that the session was given.

use std::borrow::Cow;

use super::Said;
use crate::base::error::Result;
use crate::base::parallel;
use crate::io::json::Json;
use crate::model::envelope::{self, Predecessor, Received};
use crate::model::{History, Intent, Material, Voice};
use crate::safety::Gate;

const MAX_DEFINITIONS: usize = 60;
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
    is_partial: bool,
    /// It came in parts, and the last one has not been seen.
    awaits_part: bool,
}

impl GivenHandoff {
    /// Whether some of the user's words may not have arrived.
    pub fn may_lack_words(&self) -> bool {
        self.is_partial || self.awaits_part
    }

    fn add_part(&mut self, part: Received) {
        self.is_partial |= part.is_partial;
        self.awaits_part = part.has_next_part;
        for more in part.predecessors {
            match self.predecessors.iter_mut().find(|it| it.name == more.name) {
                Some(known) => known.absorb(more),
                // The last one is the handoff's source.
                None => self.predecessors.insert(self.predecessors.len() - 1, more),
            }
        }
    }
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
        let source_of = |all: &[Predecessor]| all.last().map(|source| source.name.clone());
        if let Some(last) = self.handoffs.last_mut()
            && received.is_later_part
            && source_of(&last.predecessors) == source_of(&received.predecessors)
        {
            return last.add_part(received);
        }
        self.handoffs.push(GivenHandoff {
            turn,
            awaits_part: received.has_next_part,
            predecessors: received.predecessors,
            is_partial: received.is_partial || received.is_later_part,
        });
    }
}

fn said_in(index: usize, history: &History, gate: &Gate) -> Result<Said> {
    Ok(Said {
        turn: index + 1,
        text: gate.whole(history.load(index)?.text.trim()),
    })
}

/// Where the skills and custom commands are defined that the last requests call.
pub fn definitions(requests: &[Said], history: &History, gate: &Gate) -> Result<Vec<Said>> {
    let calls = requests
        .iter()
        .rev()
        .filter(|it| it.text.contains(['/', '$']));
    let mut found = Vec::new();
    for request in calls.take(MAX_DEFINITIONS) {
        if let Some(path) = history.load(request.turn - 1)?.defined_in {
            found.push(Said {
                turn: request.turn,
                text: gate.name(&path).start(300),
            });
        }
    }
    Ok(found)
}
