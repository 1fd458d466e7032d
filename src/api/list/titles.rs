//! A title is often a request, which can repeat a password that only its session shows to be one.

use crate::agents;
use crate::base::env::Env;
use crate::base::parallel;
use crate::model::{Header, TITLE_CHARS};
use crate::safety::Gate;

const MIN_PASSWORD_CHARS: usize = 8;

/// Opening every session would make a list slow, so only those are opened whose titles have a word
/// that could be a password.
pub fn learn_their_secrets(headers: &[Header], gate: &Gate, env: &Env) {
    if !gate.redacts() {
        return;
    }
    let is_suspect = |header: &&Header| header.title.as_deref().is_some_and(may_hold_password);
    parallel::map(headers.iter().filter(is_suspect).collect(), 2, |header| {
        // One that cannot be read has nothing to learn from, and fails when it is used.
        if let Ok(session) = agents::of(header).open(env, header.clone()) {
            let _ = gate.study(&session.history);
            let _ = gate.study_requests(&session.history);
        }
    });
}

fn may_hold_password(title: &str) -> bool {
    let shown = &title[..title.floor_char_boundary(4 * TITLE_CHARS)];
    let mut words = shown.split(|c: char| !c.is_ascii_graphic() || "-_=/.:,\"'`()".contains(c));
    words.any(|word| {
        word.len() >= MIN_PASSWORD_CHARS
            && word.contains(|c: char| c.is_ascii_alphabetic())
            && word.contains(|c: char| c.is_ascii_digit() || "!#$%&*+@^".contains(c))
    })
}
