//! Putting a prompt together, whole or one part of it.

use super::fit::{self, Draft};
use super::render::{self, Renderer};
use super::variables::{self, Frame};
use super::{Argument, Commands, Delivery, Options, Part, PartStart, measure, parts};
use crate::base::error::Result;
use crate::safety::{InertWarning, Trusted};

/// No more than this could be shown within the limit on lines.
const MAX_USEFUL_BYTES: usize = 16 << 20;
/// One part's place can have so many more digits than another's.
const CHECKSUM_DIGITS: usize = 5;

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
            commands: Commands {
                access: options.access.clone(),
                agent: draft.facts.identity.agent.name,
                reference: options.reference.clone(),
            },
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
        if part.from.is_first() {
            let whole = self.whole(note)?;
            if whole.len() <= part.max_bytes {
                return Ok(whole);
            }
        }
        let body = self.body(None)?;
        let frame_bytes = |note| {
            let last_place = PartStart::at(body.len(), &body);
            let frame = self.in_frame(&Trusted::default(), part, note, Some(last_place))?;
            Result::Ok(frame.len() + CHECKSUM_DIGITS)
        };
        // Whoever ran this command has the note before them.
        let pointer = "It is the --note of this command, which is too long to repeat.".into();
        let has_room = frame_bytes(note)? + parts::MIN_BODY_BYTES <= part.max_bytes;
        let note = if has_room {
            note
        } else {
            note.and(Some(&pointer))
        };

        let room = part.max_bytes.saturating_sub(frame_bytes(note)?);
        let slice = parts::slice(&body, part.from, room)?;
        let text = Trusted::fill("{}{}", &[&slice.context, &slice.text]);
        self.in_frame(&text, part, note, slice.next)
    }

    /// A part's share of the body, with all that stands around it.
    fn in_frame(
        &self,
        text: &Trusted,
        part: Part,
        note: Option<&Trusted>,
        next: Option<PartStart>,
    ) -> Result<Trusted> {
        let command = next.map(|from| {
            let from = [Argument::Text("from", from.argument())];
            self.commands
                .with("handoff", &[&from, part.options].concat())
        });
        let variables = || variables::of_part(part.from.is_first(), note, command.as_ref());
        let [before, after] = self.renderer.around_part(variables)?;
        Ok(self.in_envelope(&Trusted::fill("{}{}{}", &[&before, text, &after])))
    }
}
