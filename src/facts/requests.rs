//! What the user typed to the model, and the handoffs that the session was given.

use std::borrow::Cow;

use super::Said;
use crate::base::error::Result;
use crate::base::parallel;
use crate::catalog::{GivenHandoff, Handoffs};
use crate::model::{History, Material, Voice, envelope};
use crate::safety::Gate;

const MAX_DEFINITIONS: usize = 60;

pub struct Requests {
    /// The requests, without any handoff that they carry or ask for.
    pub own_words: Vec<Said>,
    /// In the order of their turns.
    pub handoffs: Vec<GivenHandoff>,
}

pub fn requests(history: &History, gate: &Gate) -> Result<Requests> {
    let gate = &gate.reading(Material::Words);
    let mut own_words = Vec::new();
    let mut handoffs = Handoffs::default();
    let indexes = history.in_voice(Voice::Request).collect();
    for mut request in parallel::try_map(indexes, 256, |index| said_in(index, history, gate))? {
        handoffs.look_in_request(request.turn, &request.text);
        if let Cow::Owned(words) = envelope::own_words(&request.text) {
            request.text = gate.whole(&words);
        }
        if !request.text.is_empty() {
            own_words.push(request);
        }
    }
    Ok(Requests {
        own_words,
        handoffs: handoffs.finish(history)?,
    })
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
