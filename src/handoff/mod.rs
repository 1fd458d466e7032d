//! The handoff: a session's facts, cut to a budget and rendered as a prompt for the next agent.
//!
//! `fit` shares out the budget, `variables` says what a template sees, `render` puts the templates
//! together, and `measure` tries that until the prompt is within the budget.

mod fit;
mod measure;
mod notices;
mod render;
mod variables;

use std::path::Path;

pub use notices::{import_notice, launch_prompt};

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::project::Project;
use crate::facts::{self, Facts};
use crate::model::{Material, Session};
use crate::safety::{Gate, InertWarning, Reference, Trusted};
use fit::Fitter;
use render::Renderer;

/// Claude Code returns 30,000 characters of a command's output, and the other hosts more.
pub const DEFAULT_MAX_BYTES: usize = 24_000;
/// No more than this could be shown within the limit on lines.
const MAX_USEFUL_BYTES: usize = 16 << 20;

pub struct Options<'a> {
    /// The live folder to compare with. The demo has none.
    pub project: Option<&'a Project>,
    /// How the prompt's commands name this program, and the session.
    pub program: &'a Trusted,
    pub reference: &'a Reference,
    pub max_bytes: usize,
    /// The user's new instruction.
    pub note: Option<&'a str>,
    /// The user's own template.
    pub template: Option<&'a Path>,
}

pub struct Handoff {
    /// Uncut by the budget.
    pub facts: Facts,
    pub note: Option<Trusted>,
    pub warnings: Vec<InertWarning>,
    pub prompt: Trusted,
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
    let max_bytes = options.max_bytes.min(MAX_USEFUL_BYTES);

    let (facts, recent, note, warnings) = gate.settled(|| {
        let mut warnings = session.warnings.clone();
        let facts = facts::gather(session, options.project, env, gate, &mut warnings)?;
        let recent = facts::recent_steps(history, fit::whole_session_bytes(max_bytes), gate)?;
        let note = options.note.and_then(|note| users_note(note, gate));
        Result::Ok((facts, recent, note, warnings))
    })?;
    let warnings = gate.warnings(&warnings);

    let agent = facts.identity.agent.name;
    let reference = options.reference.argument().for_shell();
    let show = Trusted::fill(
        "{} {} show {}",
        &[&options.program.for_shell(), &agent, &reference],
    );
    let fitter = Fitter {
        facts: &facts,
        recent: &recent,
        warnings: &warnings,
        max_bytes,
        show: &show,
    };
    let prompt = measure::largest_fitting(max_bytes, |allowance| {
        renderer.render(&fitter.fit(allowance), note.as_ref())
    })?;
    Ok(Handoff {
        facts,
        note,
        warnings,
        prompt,
    })
}

#[expect(
    clippy::disallowed_methods,
    reason = "the note is what the user typed just now"
)]
fn users_note(note: &str, gate: &Gate) -> Option<Trusted> {
    match note.trim() {
        "" => None,
        note => Some(Trusted::vouched(&gate.reading(Material::Words).whole(note))),
    }
}
