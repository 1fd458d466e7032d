//! Long runs of letters and digits. Every token that is known without a name is one.

use std::ops::Range;

use super::{Page, tokens};
use crate::safety::secrets::lines::{line_after, without_gutter};
use crate::safety::secrets::random::{is_hex, is_random, pieces};
use crate::safety::secrets::stand_ins::is_path;
use crate::safety::secrets::{leading, span_of, tail, trailing};

const MIN_BYTES: usize = 16;
/// A terminal or a formatter leaves at least this much of a token on its first line.
const MIN_WRAPPED_BYTES: usize = 12;

/// Finds those that have a known shape, and returns the others that may be generated.
pub(super) fn find<'a>(page: &mut Page<'a>) -> Vec<&'a str> {
    let mut others = Vec::new();
    let mut done = 0;
    for word in long_words(page.text) {
        if page.span_of(word).start < done || !may_be_generated(word) {
            continue;
        }
        if tokens::find(page, word) {
            done = page.found.last().map_or(done, |last| last.span.end);
        } else {
            others.push(word);
        }
    }
    others
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    /// A table is much quicker than the comparisons, and every text goes through this.
    const IS_IN_WORD: [bool; 256] = {
        let mut table = [false; 256];
        let mut byte = 0;
        while byte < 128 {
            let is_sign = matches!(byte as u8, b'_' | b'-' | b'+' | b'/' | b'.' | b'~');
            table[byte] = is_sign || (byte as u8).is_ascii_alphanumeric();
            byte += 1;
        }
        table
    };
    IS_IN_WORD[usize::from(byte)]
}

/// Most bytes are never looked at: where a long word would end, a space rules out all before it.
fn long_words(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            let window = bytes.get(start..start + MIN_BYTES)?;
            match window.iter().rposition(|byte| !is_word_byte(*byte)) {
                Some(gap) => start += gap + 1,
                None => break,
            }
        }
        let word = &text[start..start + leading(&text[start..], is_word_byte)];
        start += word.len();
        Some(word)
    })
}

/// A cheap test that most paths and names fail.
fn may_be_generated(word: &str) -> bool {
    let mut len = 0;
    let mut unusual = 0;
    for byte in word.bytes() {
        if !byte.is_ascii_alphanumeric() {
            (len, unusual) = (0, 0);
            continue;
        }
        len += 1;
        unusual += usize::from(!byte.is_ascii_lowercase());
        if (len >= 10 && unusual * 4 >= len) || len >= 20 {
            return true;
        }
    }
    false
}

/// Where a secret ends if it was wrapped: by a terminal, with a backslash, or as joined strings.
pub(super) fn end_with_wrapped_lines(text: &str, secret: &Range<usize>) -> usize {
    let last_part = tail(&text[secret.clone()], 100);
    if trailing(last_part, is_word_byte) < MIN_WRAPPED_BYTES || !is_generated(last_part) {
        return secret.end;
    }
    let mut end = secret.end;
    while let Some(more) = continuation(text, end) {
        end = span_of(more, text).end;
    }
    end
}

/// The rest of a generated word that ends its line at `end`.
fn continuation(text: &str, end: usize) -> Option<&str> {
    let is_joint = |c: char| " \t\\\"'+.│|".contains(c);
    let rest_of_line = line_after(text, end);
    let line_end = end + rest_of_line.len() - rest_of_line.trim_start_matches(is_joint).len();
    text[line_end..].strip_prefix('\n')?;
    let line = line_after(text, line_end + 1);
    let line = without_gutter(line).trim_start_matches(is_joint);
    let len = leading(line, is_word_byte);
    let padding = leading(&line[len..], |byte| byte == b'=');
    let (word, rest) = line.split_at(len + padding);
    let ends_line = rest.trim_matches(['"', '\'', ' ', ';', ',']).is_empty();
    let is_assignment = rest.starts_with(':') || (padding > 0 && !ends_line);
    if is_assignment || is_path(word) {
        return None;
    }
    let goes_on = if is_hex(tail(&text[..end], 16)) {
        // After a word that is whole, a commit and its subject may follow.
        is_hex(word) && ends_line
    } else {
        let ends_base64 = padding > 0 && word.len() % 4 == 0 && !word.contains('_');
        ends_base64 || (is_random(word) && !is_hex(word))
    };
    goes_on.then_some(word)
}

fn is_generated(word: &str) -> bool {
    is_random(word) || pieces(word).any(is_hex)
}
