//! A long random string is a secret, unless it is known to be something else.

use super::Page;
use super::long_words::end_with_wrapped_lines;
use crate::model::Material;
use crate::safety::secrets::decode::text_in_base64;
use crate::safety::secrets::judge::is_encoded_login;
use crate::safety::secrets::lines::{is_in_string_or_comment, line_before};
use crate::safety::secrets::looks::Looks;
use crate::safety::secrets::public::{has_public_label, has_public_start};
use crate::safety::secrets::random::{is_pattern, oddness, pieces};
use crate::safety::secrets::stand_ins::{is_masked, is_path};
use crate::safety::secrets::{self, has_lowercase, has_uppercase, head, leading};

const MIN_BYTES: usize = 24;
/// With one letter case there is less to go by, and many ids are written so.
const MIN_BYTES_IN_ONE_CASE: usize = 32;
/// A block of base 64 has lines of 64 or 76.
const MIN_BLOCK_BYTES: usize = 60;

/// `words` are the long words that no other rule has explained.
pub(super) fn find(page: &mut Page, words: &[&str]) {
    if page.material == Material::Identifier {
        return;
    }
    let mut done = 0;
    for word in words {
        let word = without_surroundings(page, word);
        let mut span = page.span_of(word);
        if span.start < done || !is_random_string(head(word, 512)) {
            continue;
        }
        span.end += leading(head(page.after(word), 2), |byte| byte == b'=');
        let is_found = is_secret(page, word);
        if is_found {
            page.add(&page.text[span.clone()], "random string");
        }
        // The other lines of a block go with its first.
        if is_found || word.len() >= MIN_BLOCK_BYTES {
            done = end_with_wrapped_lines(page.text, &span);
        }
    }
}

fn is_secret(page: &Page, word: &str) -> bool {
    let line = line_before(page.text, page.span_of(word).start);
    // Code has much made-up noise, which people type with few changes of case.
    if page.material == Material::Code && !(is_in_string_or_comment(line) && mixes_cases(word)) {
        return false;
    }
    match text_in_base64(word) {
        Some(text) => holds_secret(&text) || (is_encoded_login(word) && !is_typed_id(&text)),
        None => !has_public_start(word) && !has_public_label(page.before(word)),
    }
}

fn mixes_cases(word: &str) -> bool {
    let letters: Vec<u8> = head(word, 512)
        .bytes()
        .filter(u8::is_ascii_alphabetic)
        .collect();
    let is_change = |pair: &&[u8]| pair[0].is_ascii_lowercase() != pair[1].is_ascii_lowercase();
    letters.windows(2).filter(is_change).count() * 6 >= letters.len()
}

/// Without a sentence's dots, a diff's mark, and the digits of a `%3D` before it.
fn without_surroundings<'a>(page: &Page, mut word: &'a str) -> &'a str {
    if page.before(word).ends_with('%') {
        word = &word[2..];
    }
    word.trim_start_matches(['.', '-']).trim_end_matches('.')
}

fn is_random_string(word: &str) -> bool {
    let min_bytes = if has_lowercase(word) && has_uppercase(word) {
        MIN_BYTES
    } else {
        MIN_BYTES_IN_ONE_CASE
    };
    if word.len() < min_bytes || is_checksum(word) {
        return false;
    }
    let is_generated =
        |piece: &&str| piece.len() >= 8 && !is_mostly_hex(piece) && oddness(piece) >= 38;
    let generated_bytes: usize = pieces(word).filter(is_generated).map(str::len).sum();
    generated_bytes >= min_bytes * 3 / 4
        && generated_bytes * 2 >= word.len()
        && !word.starts_with("//")
        && !is_path(word)
        && !is_pattern(word)
        && !is_masked(word)
}

/// Dolt and IPFS write theirs in base 32, with the letters up to `v`.
fn is_checksum(word: &str) -> bool {
    word.starts_with("0x")
        || word
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'v'))
}

/// A checksum with a letter or two before it, or a unit after it, is still one.
fn is_mostly_hex(piece: &str) -> bool {
    let others = piece.bytes().filter(|byte| !byte.is_ascii_hexdigit());
    others.count() * 10 <= piece.len()
}

/// GraphQL's ids and cursors are `Type:number` in base 64, which is much like `user:password`.
fn is_typed_id(decoded: &str) -> bool {
    let (kind, id) = decoded.trim_end().rsplit_once(':').unwrap_or_default();
    kind.starts_with('0')
        || kind.contains(':')
        || matches!(Looks::of(id), Looks::Number | Looks::Hex)
}

fn holds_secret(decoded: &str) -> bool {
    decoded.contains("PRIVATE KEY") || !secrets::find(decoded, Material::Unknown).is_empty()
}
