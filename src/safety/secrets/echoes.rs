//! Finding a value again once it is known to be a secret.

use std::io;

use aho_corasick::AhoCorasick;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::random::pieces;
use super::{Secret, head, searcher};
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
        let mut found = Vec::new();
        for hit in self.searcher.find_iter(text) {
            let (value, kind) = &self.spellings[hit.pattern()];
            let mut span = hit.range();
            if value.len() >= MAX_BYTES - 4 {
                span.end += super::leading(&text[span.end..], |byte| byte.is_ascii_graphic());
            }
            let is_glued = text[..span.start].ends_with(char::is_alphanumeric)
                || text[span.end..].starts_with(char::is_alphanumeric);
            // A password that is a word or a number must not take its like out of other words,
            // out of the user's sentences, or out of a path.
            let is_meant = !is_ordinary(value)
                || !(is_glued || matches!(material, Material::Words | Material::Identifier));
            if is_meant {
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
            let piece = pieces(spelling).find(|piece| piece.len() >= 4);
            head(piece.unwrap_or(spelling), 6)
        });
        let searcher = AhoCorasick::new(starts).expect("it is smaller than the other searcher");
        searcher.stream_find_iter(output).next().is_some()
    }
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
        decoded.escape_default().to_string(),
        decoded.into_owned(),
    ]
    .into_iter()
}
