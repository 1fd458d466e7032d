//! The id of an imported session.
//!
//! The same content, for the same project, always gives the same id. That is how a second import
//! is known for a duplicate, in this release or any later one. So **what is hashed here must not
//! change**. Titles and times do not count.

use serde_json::Value;
use sha2::digest::Output;
use sha2::{Digest, Sha256};

use crate::base::error::Result;
use crate::base::{digest, parallel};
use crate::model::{Session, Turn};

const VERSION: &str = "1";

/// All that sets one import of a session apart from another.
pub struct Destination<'a> {
    pub agent: &'a str,
    pub cwd: &'a str,
    pub limit: Option<usize>,
    pub is_redacted: bool,
}

pub fn import_id(session: &Session, destination: &Destination) -> Result<String> {
    let history = &session.history;
    let indexes = (0..history.turns.len()).collect();
    let mut content = Sha256::new();
    for hash in parallel::try_map(indexes, 256, |index| history.load(index).map(hash_of))? {
        content.update(hash);
    }
    // Two sessions can say the same, so their own ids count. A loose file's id is only its name.
    let own_id = if session.header.cwd.is_some() {
        &*session.header.id
    } else {
        ""
    };
    let limit = destination
        .limit
        .filter(|limit| *limit < history.turns.len())
        .unwrap_or(0);
    Ok(digest::import_id(&[
        VERSION,
        destination.agent,
        destination.cwd,
        own_id,
        &limit.to_string(),
        if destination.is_redacted {
            "redacted"
        } else {
            "whole"
        },
        &history
            .summary()?
            .map(|summary| summary.text)
            .unwrap_or_default(),
        &hex::encode(content.finalize()),
    ]))
}

fn hash_of(turn: Turn) -> Output<Sha256> {
    let mut hash = Sha256::new();
    let mut add = |part: &str| {
        hash.update(part);
        hash.update([0]);
    };
    add(turn.voice.role());
    add(&turn.text);
    for call in &turn.calls {
        add(call.id.as_deref().unwrap_or_default());
        add(&call.name);
    }
    for result in &turn.results {
        add(&result.content);
    }
    // Inputs are parsed, so that their spacing and the order of their members do not count.
    for call in turn.calls {
        let mut input = serde_json::from_str(&call.input).unwrap_or(Value::String(call.input));
        input.sort_all_objects();
        hash.update(input.to_string());
    }
    hash.finalize()
}
