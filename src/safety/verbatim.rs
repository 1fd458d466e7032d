//! A patch, which is of use only if it stays as it is to the byte.

use std::borrow::Cow;
use std::sync::Arc;

use anstyle::Style;

use super::{Gate, Inert, Printable, Text, Trusted};
use crate::model::Material;

/// It has passed the gate, but keeps the carriage returns that end its lines.
#[derive(Clone, Default, serde::Serialize)]
#[serde(transparent)]
pub struct Verbatim {
    text: String,
    #[serde(skip)]
    is_altered: bool,
}

impl Printable for Verbatim {}

impl Gate {
    /// `write` gives a file's patch as headers, each with its hunks. It must pass each text of the
    /// file through the function that it is given.
    ///
    /// The signs before a patch's lines, and the gaps between its hunks, could hide a secret from
    /// the rules. So the file's texts are looked at too.
    pub fn patch(
        &self,
        material: Material,
        write: impl Fn(&dyn Fn(&str) -> String) -> Vec<(String, String)>,
    ) -> Verbatim {
        // This one counts apart, as a secret that is in no hunk has not been replaced.
        let mut probe = self.fresh().reading(material);
        probe.memory = Arc::clone(&self.memory);
        let exact = write(&|text| {
            probe.scrub(text);
            text.to_owned()
        });
        let plain = |(_, hunks): &(String, String)| hunks.replace("\r\n", "\n");
        let shows_secret = probe.secrets_removed() > 0 && {
            let redacted = write(&|text| probe.scrub(text).into_owned());
            !redacted.iter().map(plain).eq(exact.iter().map(plain))
        };
        let gate = self.reading(material);
        let mut sections = Cow::Borrowed(&exact);
        if shows_secret {
            sections = Cow::Owned(write(&|text| gate.scrub(text).into_owned()));
        }

        let mut text = String::new();
        for (header, hunks) in sections.iter() {
            text += &self.scrub_as(header, Material::Identifier);
            let hunks_in_lf = hunks.replace("\r\n", "\n");
            let scrubbed = gate.scrub(&hunks_in_lf);
            text += if scrubbed == hunks_in_lf {
                hunks
            } else {
                &*scrubbed
            };
        }
        let exact: String = exact.into_iter().flat_map(<[String; 2]>::from).collect();
        Verbatim {
            is_altered: text != exact,
            text,
        }
    }
}

impl Verbatim {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether the gate took anything out.
    pub fn is_altered(&self) -> bool {
        self.is_altered
    }

    pub fn to_inert(&self) -> Inert {
        Inert::new(self.text.replace("\r\n", "\n"))
    }

    /// Whether [`Self::to_text`] has to respell a tag.
    pub fn has_control_tags(&self, gate: &Gate) -> bool {
        let defused = gate.vocabulary.tags.defuse_compound_tags(&self.text);
        matches!(defused, Cow::Owned(_))
    }

    /// With each line in the style that `style_of` gives it.
    ///
    /// Hosts act on `@path` and `<file>` only in the user's messages, so in a patch those stay. A
    /// tag such as `</system-reminder>` does not.
    pub fn to_text(&self, gate: &Gate, mut style_of: impl FnMut(&str) -> Style) -> Text {
        let defused = gate.vocabulary.tags.defuse_compound_tags(&self.text);
        let mut text = Text::default();
        for line in defused.split_terminator('\n') {
            text.push_styled(style_of(line), &Trusted(line.into()));
            text.push(&"\n");
        }
        text
    }
}
