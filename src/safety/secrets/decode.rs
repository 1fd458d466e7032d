//! Undoing the escapes that hide a secret from the rules, with a way back to the original text.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD_INDIFFERENT;

use super::{head, leading};

pub struct Decoded {
    pub text: String,
    escapes: Vec<Escape>,
}

/// Where one escape is in the decoded text, and where it ends in the original.
struct Escape {
    decoded: Range<usize>,
    original_end: usize,
}

/// The length of an escape, and the character that it stands for. A colour stands for none.
type Meaning = (usize, Option<char>);

impl Decoded {
    /// Without the escapes of JSON, at any depth, and of HTML. Nothing if there are none.
    pub fn without_escapes(text: &str) -> Option<Self> {
        let starts = memchr::memchr3_iter(b'\\', b'&', b'^', text.as_bytes());
        Self::new(text, starts, |rest| match rest.as_bytes()[0] {
            b'\\' => backslash_escape(rest),
            b'&' => entity(rest),
            _ => colour(rest, "^[".len()).filter(|_| rest.starts_with("^[")),
        })
    }

    /// Nothing unless the codes hide the sign of an assignment or of an address.
    pub fn without_percent_codes(text: &str) -> Option<Self> {
        let starts = || memchr::memchr_iter(b'%', text.as_bytes());
        let is_sign = |at| matches!(percent_code(&text[at..]), Some((_, Some('=' | ':'))));
        if !starts().any(is_sign) {
            return None;
        }
        Self::new(text, starts(), percent_code)
    }

    fn new(
        original: &str,
        starts: impl Iterator<Item = usize>,
        meaning_of: impl Fn(&str) -> Option<Meaning>,
    ) -> Option<Self> {
        let mut text = String::new();
        let mut escapes = Vec::new();
        let mut copied = 0;
        for at in starts {
            if at >= copied
                && let Some((len, character)) = meaning_of(&original[at..])
            {
                text.push_str(&original[copied..at]);
                let start = text.len();
                text.extend(character);
                copied = at + len;
                escapes.push(Escape {
                    decoded: start..text.len(),
                    original_end: copied,
                });
            }
        }
        if escapes.is_empty() {
            return None;
        }
        text.push_str(&original[copied..]);
        Some(Self { text, escapes })
    }

    /// Where a part of the decoded text was in the original.
    pub fn original(&self, span: &Range<usize>) -> Range<usize> {
        let shifted = |at: usize, escapes_before: usize| match self.escapes[..escapes_before].last()
        {
            Some(last) => last.original_end + (at - last.decoded.end),
            None => at,
        };
        let escapes = &self.escapes;
        let before_start = escapes.partition_point(|escape| escape.decoded.end <= span.start);
        let before_end = escapes.partition_point(|escape| escape.decoded.start < span.end);
        shifted(span.start, before_start)..shifted(span.end, before_end)
    }
}

/// Each level of JSON within JSON doubles the backslashes, so their number does not matter.
fn backslash_escape(text: &str) -> Option<Meaning> {
    let backslashes = leading(head(text, 16), |byte| byte == b'\\');
    let rest = &text[backslashes..];
    for name in ["u001b", "u001B", "x1b", "x1B", "033", "e"] {
        if rest.starts_with(name) {
            return colour(text, backslashes + name.len());
        }
    }
    let character = match rest.as_bytes().first()? {
        b'n' => '\n',
        b'r' | b't' => '\t',
        sign @ (b'"' | b'\'' | b'/') => char::from(*sign),
        b'u' => return Some((backslashes + 5, Some(numbered(rest.get(1..5)?, 16)?))),
        _ => return None,
    };
    Some((backslashes + 1, Some(character)))
}

/// A colour's code, whose escape character is spelled with the first `name_len` bytes of `text`.
fn colour(text: &str, name_len: usize) -> Option<Meaning> {
    let parameters = head(text.get(name_len..)?.strip_prefix('[')?, 24);
    let len = leading(parameters, |byte| byte.is_ascii_digit() || byte == b';');
    if parameters[len..].starts_with(['m', 'K']) {
        Some((name_len + len + 2, None))
    } else {
        None
    }
}

fn entity(text: &str) -> Option<Meaning> {
    let (name, _) = head(text, 8)[1..].split_once(';')?;
    let character = match name {
        "quot" => '"',
        "apos" => '\'',
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "nbsp" => ' ',
        _ => match name.strip_prefix("#x") {
            Some(hex) => numbered(hex, 16)?,
            None => numbered(name.strip_prefix('#')?, 10)?,
        },
    };
    Some((name.len() + 2, Some(character)))
}

fn percent_code(text: &str) -> Option<Meaning> {
    let character = numbered(text.get(1..3)?, 16).filter(char::is_ascii)?;
    Some((3, Some(character)))
}

fn numbered(digits: &str, radix: u32) -> Option<char> {
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}

/// The text that a word holds in base 64, if it holds text. Of a long one, only the start is read.
pub fn text_in_base64(word: &str) -> Option<String> {
    let word = head(word.trim_end_matches('='), 4096).replace('-', "+");
    let bytes = STANDARD_NO_PAD_INDIFFERENT
        .decode(word.replace('_', "/"))
        .ok()?;
    let text = String::from_utf8(bytes).ok()?;
    let is_readable = text.chars().all(|c| !c.is_control() || c.is_whitespace());
    is_readable.then_some(text)
}
