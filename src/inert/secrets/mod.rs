//! Finding credentials in text.
//!
//! There are no regular expressions here, as compiling them would take longer than most whole runs.

mod named;
mod places;
mod tokens;

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

pub use named::{MAX_PHRASE_BYTES, secret_member};

/// Where the secrets in `text` are, in order and without overlaps.
pub fn find(text: &str) -> Vec<Range<usize>> {
    // Most texts are the name of a tool or of a member. No rule finds anything in one short word.
    if text.len() < 16 && text.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
        return Vec::new();
    }
    let mut found = Vec::new();
    tokens::find(text, &mut found);
    named::find(text, &mut found);
    places::find_near_names(text, &mut found);
    found.sort_by_key(|span| span.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// The kind of automaton that is quickest to build. Vector instructions do most of the searching.
fn searcher(patterns: &[&str]) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder.build(patterns).expect("the tables are small")
}

/// How many bytes at the start of `text` pass `test`.
fn run(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|byte| test(*byte)).count()
}

/// Whether a word reads as generated, and not as a name that someone chose.
fn looks_random(word: &str) -> bool {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = word.as_bytes().windows(2).filter(|pair| {
        // A capital that starts a word is no change.
        pair.iter().all(u8::is_ascii_alphanumeric)
            && kind(pair[0]) != kind(pair[1])
            && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
    });
    let changes = changes.count();
    let has_digit = word.bytes().any(|byte| byte.is_ascii_digit());
    changes >= 3 && changes * if has_digit { 7 } else { 5 } >= word.len().min(100)
}
