//! Finding a value again once it is known to be a secret.

use std::io;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::decode::Decoded;
use super::names::mentions_a_secret;
use super::random::pieces;
use super::{Secret, head, is_one_of, leading, searcher, tail};
use crate::model::Material;

/// Of a longer secret, only the start is looked for.
const MAX_BYTES: usize = 256;
/// What `encodeURIComponent` and its like encode.
const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A searcher for values that were found to be secrets.
pub struct Echoes {
    /// The longest first, so that one is not taken for another that it starts with.
    spellings: Vec<(String, &'static str)>,
    searcher: AhoCorasick,
}

impl Echoes {
    /// From the values with their kinds. Nothing if none is telling enough to be known again.
    pub fn of<'a>(values: impl Iterator<Item = (&'a str, &'static str)>) -> Option<Self> {
        let mut spellings = Vec::new();
        for (value, kind) in values.filter(|(value, _)| is_telling(value)) {
            spellings.extend(spellings_of(head(value, MAX_BYTES)).map(|it| (it, kind)));
        }
        spellings.retain(|(spelling, _)| is_telling(spelling));
        spellings.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then(a.cmp(b)));
        spellings.dedup_by(|a, b| a.0 == b.0);
        if spellings.is_empty() {
            return None;
        }
        Some(Self {
            searcher: searcher(spellings.iter().map(|(spelling, _)| spelling)),
            spellings,
        })
    }

    pub fn find(&self, text: &str, material: Material) -> Vec<Secret> {
        let mut found = self.find_as_spelled(text, material);
        if let Some(decoded) = Decoded::without_escapes(text) {
            for secret in self.find_as_spelled(&decoded.text, material) {
                let span = decoded.original(&secret.span);
                found.push(Secret { span, ..secret });
            }
        }
        found
    }

    fn find_as_spelled(&self, text: &str, material: Material) -> Vec<Secret> {
        let mut found = Vec::new();
        for hit in self.searcher.find_iter(text) {
            let (value, kind) = &self.spellings[hit.pattern()];
            let mut span = hit.range();
            if value.len() >= MAX_BYTES - 4 {
                span.end += leading(&text[span.end..], |byte| byte.is_ascii_graphic());
            }
            if !is_ordinary(value) || is_used_as_password(text, &span, material) {
                found.push(Secret {
                    span,
                    kind,
                    is_self_evident: false,
                });
            }
        }
        found
    }

    /// Whether an output may hold one of the values, even escaped or cut short.
    pub fn may_be_in(&self, output: impl io::Read) -> bool {
        let starts = self.spellings.iter().map(|(spelling, _)| {
            let piece = pieces(spelling).find(|piece| piece.len() >= 3);
            head(piece.unwrap_or(spelling), 6)
        });
        let searcher = AhoCorasick::new(starts).expect("it is smaller than the other searcher");
        searcher.stream_find_iter(output).next().is_some()
    }
}

/// A password may be the project's own name. So a plain word goes only where it is given as one,
/// and never from code, a path or the user's sentences.
fn is_used_as_password(text: &str, span: &Range<usize>, material: Material) -> bool {
    let (before, after) = (tail(&text[..span.start], 40), &text[span.end..]);
    let is_glued =
        before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
    if is_glued
        || matches!(
            material,
            Material::Code | Material::Words | Material::Identifier
        )
    {
        return false;
    }
    let lead = before.trim_end_matches([' ', '"', '\'', '`', ':', '=']);
    let word_before = lead.rsplit([' ', '\n']).next().unwrap_or_default();
    is_one_of(
        word_before,
        &[
            "with", "using", "is", "was", "try", "trying", "tried", "-p", "/",
        ],
    ) || mentions_a_secret(word_before)
        || (before.ends_with(':') && after.starts_with('@'))
}

/// A short word or number is in every text by chance.
fn is_telling(value: &str) -> bool {
    value.len() >= if is_ordinary(value) { 7 } else { 5 }
}

fn is_ordinary(value: &str) -> bool {
    let is_word = value.bytes().all(|it| it.is_ascii_lowercase()) && value.len() <= 12;
    is_word || value.bytes().all(|byte| byte.is_ascii_digit())
}

fn spellings_of(value: &str) -> impl Iterator<Item = String> {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    [
        value.to_owned(),
        // It may have been wrapped, or be the first of several.
        value.lines().next().unwrap_or(value).to_owned(),
        // The sentence may have ended with this.
        value.trim_end_matches(['!', '?']).to_owned(),
        utf8_percent_encode(&decoded, IN_ADDRESS).to_string(),
        decoded.into_owned(),
    ]
    .into_iter()
}
