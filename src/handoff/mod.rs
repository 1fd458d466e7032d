//! The handoff: a session's facts, cut to a budget and rendered as a prompt for the next agent.
//!
//! `fit` shares out the budget, `variables` says what a template sees, `render` puts the templates
//! together, and `measure` tries that until the prompt is within the budget. `parts` divides it for
//! a host that would cut it.

mod commands;
mod fit;
mod measure;
mod notices;
mod parts;
mod render;
mod variables;
mod writer;

use std::path::Path;

pub use commands::{Access, Argument, Commands};
pub use notices::{import_notice, launch_prompt};
pub use parts::PartStart;

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::warning::Warnings;
use crate::facts::{self, Facts, Live, Said};
use crate::model::{Material, Session};
use crate::safety::{Gate, InertWarning, Reference, Trusted};
use fit::Draft;
use render::Renderer;
use writer::Writer;

/// Most hosts return this much of a command's output. The others get it in parts.
pub const DEFAULT_MAX_BYTES: usize = 24_000;

pub struct Options<'a> {
    /// What to compare with. The demo has nothing.
    pub live: Option<&'a Live>,
    /// How the prompt's commands reach this program, and name the session.
    pub access: &'a Access,
    pub reference: &'a Reference,
    pub max_bytes: usize,
    /// The user's new instruction.
    pub note: Option<&'a str>,
    /// The user's own template.
    pub template: Option<&'a Path>,
    pub delivery: Delivery<'a>,
}

#[derive(Clone, Copy)]
pub enum Delivery<'a> {
    /// In one piece, to an agent that has a shell.
    Whole,
    /// In one piece, to a chat that has none.
    Standalone,
    /// As a command's output, which the host cuts.
    Part(Part<'a>),
}

#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The most that the host returns.
    pub max_bytes: usize,
    pub from: PartStart,
    /// The options of this command that the next one needs to make the same prompt.
    pub options: &'a [Argument],
}

pub struct Handoff {
    /// Uncut by the budget.
    pub facts: Facts,
    pub note: Option<Trusted>,
    pub warnings: Vec<InertWarning>,
    pub prompt: Trusted,
}

/// All that has passed the gate.
struct Gathered {
    facts: Facts,
    net_diffs: Vec<Said>,
    note: Option<Trusted>,
    warnings: Warnings,
}

pub fn make(session: &Session, options: &Options, env: &Env, gate: &Gate) -> Result<Handoff> {
    let history = &session.history;
    if history.turns.is_empty() && history.asides.is_empty() {
        let path = session.header.path.display();
        return Err(Error::bad_input(format!(
            "{path} holds no conversation to hand off"
        )));
    }
    let renderer = Renderer::new(options.template, gate)?;
    let Gathered {
        facts,
        net_diffs,
        note,
        warnings,
    } = gate.settled(|| gather(session, options, env, gate))?;
    let warnings = gate.warnings(&warnings);
    let writer = Writer::new(renderer, Draft::new(&facts, net_diffs), &warnings, options);
    let prompt = match options.delivery {
        Delivery::Part(part) => writer.part(part, note.as_ref())?,
        _ => writer.whole(note.as_ref())?,
    };
    Ok(Handoff {
        facts,
        note,
        warnings,
        prompt,
    })
}

fn gather(session: &Session, options: &Options, env: &Env, gate: &Gate) -> Result<Gathered> {
    let mut warnings = session.warnings.clone();
    let facts = facts::gather(session, options.live, env, gate, &mut warnings)?;
    let mut net_diffs = Vec::new();
    if matches!(options.delivery, Delivery::Standalone) {
        // Each patch has its own caveat, so that the budget takes in both.
        for diff in facts::net_diffs(session, gate, &mut Warnings::default())? {
            net_diffs.push(Said {
                turn: diff.turn,
                text: diff.patch.after(diff.caveat),
            });
        }
    }
    Ok(Gathered {
        facts,
        net_diffs,
        note: options.note.and_then(|note| users_note(note, gate)),
        warnings,
    })
}

#[expect(
    clippy::disallowed_methods,
    reason = "the note is what the user typed just now"
)]
pub fn users_note(note: &str, gate: &Gate) -> Option<Trusted> {
    match note.trim() {
        "" => None,
        note => Some(Trusted::vouched(&gate.reading(Material::Words).whole(note))),
    }
}
