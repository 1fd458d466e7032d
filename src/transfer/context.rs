//! Keeping what an imported session resumes with small enough for a model's context.
//!
//! A client cannot compact a history that its model refuses to read. So a long one is written with
//! a compaction, whose summary is the session's handoff. The turns before that stay in the file.

use super::messages::Messages;
use super::order::Piece;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::catalog;
use crate::handoff;
use crate::model::Session;

/// At three bytes a token this is 100,000 tokens, which leaves a context of 128,000 room for the
/// client's own prompt.
const MAX_BYTES: usize = 300_000;
/// How much of the last messages stays after the handoff.
const KEPT_BYTES: usize = 100_000;

pub fn fit(
    messages: &mut Messages,
    session: &Session,
    env: &Env,
    warnings: &mut Warnings,
) -> Result<()> {
    let Some(first_kept) = first_kept_if_too_long(messages)? else {
        return Ok(());
    };
    let gate = &messages.rewriter.gate;
    let options = handoff::Options {
        live: None,
        access: &handoff::Access::Shell("reader".into()),
        // The handoff's turn numbers are the source's, so its commands name the source.
        reference: &catalog::lasting_reference(&session.header, env, gate),
        max_bytes: handoff::DEFAULT_MAX_BYTES,
        note: None,
        template: None,
        delivery: handoff::Delivery::Whole,
    };
    let prompt = handoff::make(session, &options, env, gate)?.prompt;
    let summary = Piece::Handoff(prompt.to_string());
    messages.pieces.insert(first_kept, summary);
    warnings.add(
        Code::ContentCapped,
        "The history is too long for a model's context. All of it was written, and the agent \
         resumes with a handoff and the last turns.",
    );
    Ok(())
}

fn first_kept_if_too_long(messages: &Messages) -> Result<Option<usize>> {
    let mut bytes = 0;
    let mut first_kept = messages.pieces.len();
    for (at, piece) in messages.pieces.iter().enumerate().rev() {
        bytes += messages.size_of(piece)?;
        if bytes > MAX_BYTES {
            return Ok(Some(first_kept));
        }
        if matches!(piece, Piece::Compaction(_)) {
            break;
        }
        if bytes <= KEPT_BYTES {
            first_kept = at;
        }
    }
    Ok(None)
}
