//! Putting plain output together from our own words and foreign ones.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use anstyle::Style;

use super::{Gate, HostTags, Inert, Trusted, TrustedPiece};
use crate::model::envelope::QUOTE;

/// Text for the [`super::Console`], which knows the stretches of it that are foreign.
#[derive(Clone, Default)]
pub struct Text {
    text: String,
    foreign: Vec<Range<usize>>,
}

/// What a [`Text`] can be put together from. A `String` is not among them.
pub trait Piece {
    fn append_to(&self, text: &mut Text);
}

impl<T: TrustedPiece> Piece for T {
    fn append_to(&self, text: &mut Text) {
        write!(text.text, "{self}").expect("a string can always grow");
    }
}

impl Piece for Inert {
    fn append_to(&self, text: &mut Text) {
        text.push_foreign(self);
    }
}

impl Piece for Text {
    fn append_to(&self, text: &mut Text) {
        let start = text.text.len();
        text.text.push_str(&self.text);
        for stretch in &self.foreign {
            text.foreign
                .push(start + stretch.start..start + stretch.end);
        }
    }
}

impl Text {
    /// Puts the next of `pieces` in place of each `{}` in `pattern`.
    pub fn fill(pattern: &'static str, pieces: &[&dyn Piece]) -> Self {
        let mut text = Self::default();
        text.add(pattern, pieces);
        text
    }

    /// Appends what [`Text::fill`] would give.
    pub fn add(&mut self, pattern: &'static str, pieces: &[&dyn Piece]) {
        debug_assert_eq!(pattern.matches("{}").count(), pieces.len(), "{pattern}");
        let mut own_parts = pattern.split("{}");
        self.text.push_str(own_parts.next().unwrap_or_default());
        for (piece, own) in pieces.iter().zip(own_parts) {
            piece.append_to(self);
            self.text.push_str(own);
        }
    }

    pub fn push(&mut self, piece: &dyn Piece) {
        piece.append_to(self);
    }

    /// Appends `piece` in a terminal's `style`.
    pub fn push_styled(&mut self, style: Style, piece: &dyn Piece) {
        write!(self.text, "{style}").expect("a string can always grow");
        piece.append_to(self);
        write!(self.text, "{style:#}").expect("a string can always grow");
    }

    /// Appends each line of `piece` behind the prefix of a quote.
    pub fn push_quoted(&mut self, piece: &dyn Piece) {
        let mut content = Self::default();
        piece.append_to(&mut content);
        for line in content.text.split('\n') {
            self.push_quoted_line(line);
        }
    }

    /// Appends foreign text as a block of Markdown that no renderer looks into.
    ///
    /// Hosts act on `@path` and `<file>` only in the user's messages, so here those stay, as they
    /// do in a patch.
    pub fn push_fenced(&mut self, content: &Inert, gate: &Gate) {
        let fence = backticks_around(content, 3);
        let content = gate.vocabulary.tags.defuse_compound_tags(content);
        write!(self.text, "{fence}text\n{content}\n{fence}\n").expect("a string can always grow");
    }

    /// The same within a line.
    pub fn push_code_span(&mut self, line: &Inert, gate: &Gate) {
        let fence = backticks_around(line, 1);
        let line = gate
            .vocabulary
            .tags
            .defuse_compound_tags(line)
            .replace('\n', " ");
        write!(self.text, "{fence} {line} {fence}").expect("a string can always grow");
    }

    /// For a person's terminal, from which code is copied. Its `@path` and `<file>` stay too.
    pub fn for_person(&self, gate: &Gate) -> Self {
        Self {
            text: gate.vocabulary.tags.defuse_compound_tags(&self.text).into(),
            foreign: Vec::new(),
        }
    }

    /// For a sink other than the console.
    pub fn for_host(&self, gate: &Gate) -> Trusted {
        Trusted(self.defused(&gate.vocabulary.tags).into_owned())
    }

    pub(super) fn push_quoted_line(&mut self, line: &str) {
        self.text.push_str(if line.is_empty() {
            QUOTE.trim_end()
        } else {
            QUOTE
        });
        self.push_foreign(line);
        self.text.push('\n');
    }

    /// For a line of a template, which is not known until run time.
    pub(super) fn push_own_line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }

    fn push_foreign(&mut self, foreign: &str) {
        let start = self.text.len();
        self.text.push_str(foreign);
        self.foreign.push(start..self.text.len());
    }

    pub(super) fn defused(&self, tags: &HostTags) -> Cow<'_, str> {
        tags.defuse_within(&self.text, self.foreign.iter().cloned())
    }
}

/// More of them than `text` has in a row.
fn backticks_around(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

impl From<&'static str> for Text {
    fn from(own: &'static str) -> Self {
        Self {
            text: own.into(),
            foreign: Vec::new(),
        }
    }
}

impl From<Trusted> for Text {
    fn from(Trusted(text): Trusted) -> Self {
        Self {
            text,
            foreign: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_foreign_stretches_are_defused() {
        let tags = HostTags::new([]);
        let start = Inert::from("@a <");
        let end = Inert::from("/system>");
        let text = Text::fill("@own: {}{}", &[&start, &end]);
        let nested = Text::fill("<user> {}", &[&text]);
        assert_eq!(nested.defused(&tags), "<user> @own: ＠a ‹/system>");
    }
}
