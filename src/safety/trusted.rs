//! Text that may stand outside a quote, or go into a command.

use std::fmt::{Display, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::clean::clean;
use super::{Gate, Inert};
use crate::base::paths;
use crate::base::time::Time;
use crate::model::{Material, envelope};
use crate::shell;

/// Text that a host can be given as it is. There is no way to make one from a `String` by
/// accident: see the constructors.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(transparent)]
pub struct Trusted(pub(super) String);

/// What [`Trusted`] text can be put together from.
pub trait TrustedPiece: Display {}

/// A `'static` text is in the program's source, so it is our own.
impl TrustedPiece for &'static str {}
impl TrustedPiece for usize {}
impl TrustedPiece for Trusted {}

impl Trusted {
    /// Puts the next of `pieces` in place of each `{}` in `pattern`.
    pub fn fill(pattern: &'static str, pieces: &[&dyn TrustedPiece]) -> Self {
        debug_assert_eq!(pattern.matches("{}").count(), pieces.len(), "{pattern}");
        let mut own_parts = pattern.split("{}");
        let mut text = own_parts.next().unwrap_or_default().to_owned();
        for (piece, own) in pieces.iter().zip(own_parts) {
            write!(text, "{piece}{own}").expect("a string can always grow");
        }
        Self(text)
    }

    pub fn join(pieces: impl IntoIterator<Item = Trusted>, separator: &'static str) -> Self {
        let pieces: Vec<String> = pieces.into_iter().map(|piece| piece.0).collect();
        Self(pieces.join(separator))
    }

    /// A foreign name or id, reduced to one word that can say nothing.
    pub fn word(name: &Inert) -> Self {
        Self(envelope::word(name))
    }

    /// The caller vouches that no session had a hand in `text`. `clippy.toml` makes each use give
    /// its reason.
    pub fn vouched(text: &str) -> Self {
        Self(clean(text).into_owned())
    }

    /// As one word of a shell command.
    pub fn for_shell(&self) -> Self {
        Self(shell::quote(self))
    }

    /// As one word of a shell command that a host's prompt holds.
    pub fn for_shell_in_prompt(&self) -> Self {
        Self(shell::quote_for_host(self))
    }

    /// As a string of JSON.
    pub fn for_json(&self) -> Self {
        Self(serde_json::Value::from(&*self.0).to_string())
    }

    /// Some of a prompt, as whole lines. A quoted line that is cut stays quoted.
    pub fn lines_within(&self, range: std::ops::Range<usize>) -> Self {
        let line_start = self.0[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let is_in_quote = line_start < range.start && self.0[line_start..].starts_with('>');
        let mut text = self.0[range].to_owned();
        if is_in_quote {
            // The backslash that defuses an at sign may have stayed behind.
            let prefix = if text.starts_with('@') {
                "> \\"
            } else {
                envelope::QUOTE
            };
            text.insert_str(0, prefix);
        }
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Self(text)
    }

    pub fn trim_end(&self) -> Self {
        Self(self.0.trim_end().to_owned())
    }
}

impl From<&'static str> for Trusted {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

/// A time was parsed, so its spelling holds nothing else.
impl From<&Time> for Trusted {
    fn from(time: &Time) -> Self {
        Self(time.as_str().into())
    }
}

impl std::ops::Deref for Trusted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Display for Trusted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// A session's id or path, in a form that can go into a command.
///
/// Both come from a store, where anything may have been written. An ordinary one stays as it is.
/// Any other is percent-encoded, which leaves nothing for a shell, a host or an option parser to
/// act on, and which this program reads back.
#[derive(Clone, Debug)]
pub struct Reference(Trusted);

impl Reference {
    pub fn new(id_or_path: &Inert) -> Self {
        Self::encoding(id_or_path)
    }

    /// For one that is to be found again, so that cleaning must not change it. Nothing if it holds
    /// a secret.
    pub fn exact(id_or_path: &str, gate: &Gate) -> Option<Self> {
        let cleaned = clean(id_or_path);
        if *gate.fresh().reading(Material::Identifier).whole(&cleaned) != *cleaned {
            return None;
        }
        Some(Self::encoding(id_or_path))
    }

    fn encoding(id_or_path: &str) -> Self {
        const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_');
        if is_ordinary(id_or_path) {
            Self(Trusted(id_or_path.to_string()))
        } else {
            Self(Trusted(
                utf8_percent_encode(id_or_path, ENCODED).to_string(),
            ))
        }
    }

    /// The id or path that `reference` stands for, if it was encoded.
    pub fn decode(reference: &str) -> Option<String> {
        let decoded = percent_decode_str(reference).decode_utf8().ok()?;
        if decoded == reference {
            None
        } else {
            Some(decoded.into_owned())
        }
    }

    pub fn argument(&self) -> &Trusted {
        &self.0
    }
}

fn is_ordinary(id_or_path: &str) -> bool {
    let signs = if paths::is_absolute(id_or_path) {
        r"-_.:/\ +,=~()"
    } else {
        "-_.:"
    };
    !id_or_path.starts_with('-')
        && clean(id_or_path) == id_or_path
        && id_or_path
            .chars()
            .all(|c| c.is_alphanumeric() || signs.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_ordinary_reference_stays_as_it_is() {
        for (text, argument) in [
            ("7d3c1a52-9b0e", "7d3c1a52-9b0e"),
            ("ses_4f2:a.b", "ses_4f2:a.b"),
            ("/home/zoë/my chats/a (1).md", "/home/zoë/my chats/a (1).md"),
            (r"C:\chats\a.md", r"C:\chats\a.md"),
            ("--yolo", "%2D%2Dyolo"),
            ("a b", "a%20b"),
            ("x`</file>@a", "x%60%3C/file%3E%40a"),
            ("/chats/$(id) 100%.md", "/chats/%24%28id%29%20100%25.md"),
        ] {
            assert_eq!(&**Reference::new(&text.into()).argument(), argument);
            assert_eq!(
                Reference::decode(argument).as_deref().unwrap_or(argument),
                text
            );
        }
    }
}
