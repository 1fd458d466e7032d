//! Finding credentials in text.
//!
//! The text is first freed of its escapes (`decode`). Each of the `rules` then looks for one kind
//! of place where a secret can stand, and most ask `judge` about what they find there. That weighs
//! three things: what the value is called (`names`), what it looks like (`looks`), and how surely
//! it is data and not code or prose.
//!
//! There are no regular expressions here, because compiling them would take longer than most
//! whole runs of the program.

mod decode;
mod echoes;
mod headers;
mod judge;
mod lines;
mod looks;
mod names;
mod people;
mod public;
mod random;
mod rules;
mod stand_ins;
#[cfg(test)]
mod tests;
mod values;
mod vendors;

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

pub use echoes::Echoes;
pub use people::People;

use crate::model::Material;
use decode::Decoded;
use judge::Slot;
use names::Name;

/// How far from its start a secret may be known for one. The gate looks this far past a cut.
pub const REACH_BYTES: usize = 120;

#[derive(Clone, Debug)]
pub struct Secret {
    pub span: Range<usize>,
    /// What a report calls it, such as "password".
    pub kind: &'static str,
    /// Its shape gives it away wherever it stands, so it need not be remembered.
    pub is_self_evident: bool,
}

/// The secrets in `text`, in order and without overlaps.
pub fn find(text: &str, material: Material) -> Vec<Secret> {
    // Most texts are the name of a tool or of a member. No rule finds anything in one short word.
    let is_word_byte = |byte: u8| byte.is_ascii_alphabetic() || byte == b'_';
    if text.len() < 16 && material != Material::Key && text.bytes().all(is_word_byte) {
        return Vec::new();
    }
    let mut found = match Decoded::without_escapes(text) {
        Some(decoded) => find_in_decoded(&decoded, material),
        None => rules::apply(text, material),
    };
    // This is a second look, because a password's `%40` must not become the `@` that ends it.
    if let Some(decoded) = Decoded::without_percent_codes(text) {
        found.extend(find_in_decoded(&decoded, material));
    }
    merged(found)
}

fn find_in_decoded(decoded: &Decoded, material: Material) -> Vec<Secret> {
    let mut found = rules::apply(&decoded.text, material);
    for secret in &mut found {
        secret.span = decoded.original(&secret.span);
    }
    found
}

/// The secrets in a string member of a JSON object, going by the member's name too.
pub fn find_in_member(name: &str, value: &str) -> Vec<Secret> {
    let Some(name) = Name::rate(name, "") else {
        return Vec::new();
    };
    let secrets = judge::secrets_in(&name, value, Slot::Literal);
    let secret = |span| Secret {
        span,
        kind: name.role.kind(),
        is_self_evident: false,
    };
    secrets.into_iter().map(secret).collect()
}

/// The secrets in each word of a command that is given as a list.
pub fn find_in_arguments(words: &[&str]) -> Vec<Vec<Secret>> {
    let line = format!("\"{}\"", words.join("\", \""));
    let mut found = find(&line, Material::Unknown).into_iter().peekable();
    let mut start = 1;
    let in_word = |word: &&str| {
        let mut own = Vec::new();
        while let Some(secret) = found.next_if(|it| it.span.start < start + word.len()) {
            let span = secret.span.start.saturating_sub(start)
                ..secret.span.end.saturating_sub(start).min(word.len());
            own.push(Secret { span, ..secret });
        }
        start += word.len() + "\", \"".len();
        own.retain(|secret| !secret.span.is_empty());
        own
    };
    words.iter().map(in_word).collect()
}

/// Whether a member with this name holds an id or a checksum, which may look random.
pub fn names_an_id(name: &str) -> bool {
    names::is_of_something_public(name)
}

/// Sorts, and joins those that overlap. Of two that start together, the first found gives the kind.
pub fn merged(mut found: Vec<Secret>) -> Vec<Secret> {
    found.sort_by_key(|secret| secret.span.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start <= kept.span.end;
        if overlaps && next.span.end > kept.span.end {
            kept.span.end = next.span.end;
            kept.is_self_evident = false;
        }
        overlaps
    });
    found
}

/// The kind of automaton that is quickest to build. Vector instructions do most of the searching.
fn searcher<P: AsRef<[u8]>>(patterns: impl IntoIterator<Item = P>) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(patterns)
        .expect("the patterns are far fewer than an automaton can hold")
}

/// How many bytes at the start of `text` pass `test`.
fn leading(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|byte| test(*byte)).count()
}

/// How many bytes at the end of `text` pass `test`.
fn trailing(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().rev().take_while(|byte| test(*byte)).count()
}

/// At most `max` bytes from the start of `text`. Every rule bounds what it looks at, so that a
/// text full of near misses takes linear time.
fn head(text: &str, max: usize) -> &str {
    &text[..text.floor_char_boundary(max)]
}

/// At most `max` bytes from the end of `text`.
fn tail(text: &str, max: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(max))..]
}

/// Where `part`, which is a slice of `text`, lies in it.
fn span_of(part: &str, text: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

fn has_lowercase(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_lowercase())
}

fn has_uppercase(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

/// Whether `list` has `word`, in any letter case.
fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|known| known.eq_ignore_ascii_case(word))
}
