//! Putting a prompt together, whole or one part of it.

use super::fit::{self, Commands, Draft};
use super::render::{self, Renderer};
use super::variables::{self, Frame};
use super::{Delivery, Options, Part, measure, parts};
use crate::agents;
use crate::base::error::Result;
use crate::safety::{InertWarning, Trusted};

/// No more than this could be shown within the limit on lines.
const MAX_USEFUL_BYTES: usize = 16 << 20;

pub struct Writer<'a> {
    renderer: Renderer,
    draft: Draft,
    warnings: &'a [InertWarning],
    commands: Commands,
    options: &'a Options<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(
        renderer: Renderer,
        draft: Draft,
        warnings: &'a [InertWarning],
        options: &'a Options,
    ) -> Self {
        Self {
            commands: commands(draft.facts.identity.agent.name, options),
            renderer,
            draft,
            warnings,
            options,
        }
    }

    pub fn whole(&self, note: Option<&Trusted>) -> Result<Trusted> {
        Ok(self.in_envelope(&self.body(note)?))
    }

    fn in_envelope(&self, body: &Trusted) -> Trusted {
        render::in_envelope(body, &self.draft.facts.identity)
    }

    /// The largest that leaves room for the envelope.
    fn body(&self, note: Option<&Trusted>) -> Result<Trusted> {
        let max_bytes = self.options.max_bytes.min(MAX_USEFUL_BYTES);
        let envelope_bytes = self.in_envelope(&Trusted::default()).len();
        measure::largest_fitting(max_bytes, envelope_bytes, |allowance| {
            let frame = Frame {
                note,
                warnings: self.warnings,
                has_little_room: allowance < fit::MIN_ITEMISED,
                commands: &self.commands,
                is_standalone: matches!(self.options.delivery, Delivery::Standalone),
            };
            let fitted = fit::fit(&self.draft, allowance, &self.commands);
            self.renderer.body(variables::of(&fitted, &frame))
        })
    }

    /// It is the whole prompt if that is short enough.
    pub fn part(&self, part: Part, note: Option<&Trusted>) -> Result<Trusted> {
        if part.from == 0 {
            let whole = self.whole(note)?;
            if whole.len() <= part.max_bytes {
                return Ok(whole);
            }
        }
        let body = self.body(None)?;
        let wrapped = |text: &Trusted, next: Option<usize>| {
            let Commands {
                start, reference, ..
            } = &self.commands;
            let command = next.map(|from| {
                Trusted::fill(
                    "{} handoff {} --from {}{}",
                    &[start, reference, &from, part.options],
                )
            });
            let variables = || variables::of_part(part.from == 0, note, command.as_ref());
            let [before, after] = self.renderer.around_part(variables)?;
            Result::Ok(self.in_envelope(&Trusted::fill("{}{}{}", &[&before, text, &after])))
        };
        let frame_bytes = wrapped(&Trusted::default(), Some(body.len()))?.len();
        let slice = parts::slice(&body, part.from, part.max_bytes.saturating_sub(frame_bytes))?;
        wrapped(
            &Trusted::fill("{}{}", &[&slice.context, &slice.text]),
            slice.next,
        )
    }
}

/// A prompt may be pasted into any host, so its commands print what the strictest one returns.
fn commands(agent: &'static str, options: &Options) -> Commands {
    let program = options.program.for_shell();
    let mut end = Trusted::fill("--max-bytes {}", &[&agents::smallest_output_limit()]);
    if &*program != "reader" {
        end = Trusted::fill("{} --program {}", &[&end, &program]);
    }
    Commands {
        start: Trusted::fill("{} {}", &[&program, &agent]),
        reference: options.reference.argument().for_shell(),
        end,
    }
}
