//! Taking the owner's home folder and name out of a text that others will read.

use super::owner;
use super::paths::PathRewriter;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::parallel;
use crate::model::History;
use crate::safety::{Gate, Inert};

/// It changes nothing for a gate that does not redact.
pub struct Anonymiser {
    pub(super) gate: Gate,
    pub(super) paths: PathRewriter,
}

impl Anonymiser {
    /// Paths within `project` become relative.
    pub fn new(project: Option<&str>, gate: &Gate, env: &Env) -> Self {
        if !gate.redacts() {
            return Self {
                gate: gate.clone(),
                paths: PathRewriter::default(),
            };
        }
        Self {
            gate: owner::hidden_by(gate, project, env),
            paths: PathRewriter::anonymising(project, env),
        }
    }

    /// Learns who the people in a session are, from the outputs that will be cut or left out too.
    pub fn study(&self, history: &History) -> Result<()> {
        if !self.gate.redacts() {
            return Ok(());
        }
        let study_turn = |index| {
            for output in history.load(index)?.results {
                self.gate
                    .reading(output.material)
                    .learn_from(&output.content);
            }
            Ok(())
        };
        parallel::try_map((0..history.turns.len()).collect(), 128, study_turn).map(drop)
    }

    pub fn text(&self, text: &str) -> Inert {
        self.gate.whole(&self.paths.in_text(text))
    }

    /// A name that one of the texts shows to be a person's goes from all of them.
    pub fn rewrite(&self, texts: Vec<&mut Inert>) {
        let rewritten: Vec<Inert> = self
            .gate
            .settled(|| texts.iter().map(|it| self.text(it)).collect());
        for (text, new) in texts.into_iter().zip(rewritten) {
            *text = new;
        }
    }
}
