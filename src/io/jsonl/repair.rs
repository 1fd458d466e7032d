//! Getting records out of a damaged line, so that damage costs only the record that it hit.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::IgnoredAny;

use super::BYTE_ORDER_MARK;

/// The length of an escape such as `\ud83d`.
const ESCAPE_LEN: usize = 6;
const FIRST_HALVES: Range<u16> = 0xD800..0xDC00;
const SECOND_HALVES: Range<u16> = 0xDC00..0xE000;

/// A line as text that a strict JSON parser accepts. It is borrowed if it needed no repair.
///
/// Bytes that are not UTF-8 become U+FFFD. So does half of a surrogate pair, which JavaScript
/// writes when it cuts a string inside an emoji.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u"));
    let mut text = match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    };
    let mut from = 0;
    while let Some(distance) = ESCAPE.find(&text.as_bytes()[from..]) {
        let at = from + distance;
        from = at + 2;
        let is_first_half = is_escape_of(FIRST_HALVES, &text, at);
        if !(is_first_half || is_escape_of(SECOND_HALVES, &text, at)) || is_escaped(&text, at) {
            continue;
        }
        if is_first_half && is_escape_of(SECOND_HALVES, &text, at + ESCAPE_LEN) {
            from = at + 2 * ESCAPE_LEN;
        } else {
            text.to_mut().replace_range(at..at + ESCAPE_LEN, r"\ufffd");
        }
    }
    text
}

fn is_escape_of(units: Range<u16>, text: &str, at: usize) -> bool {
    let digits = text
        .get(at..at + ESCAPE_LEN)
        .and_then(|escape| escape.strip_prefix(r"\u"));
    let unit = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
    unit.is_some_and(|unit| units.contains(&unit))
}

/// Whether the backslash at `at` is itself escaped, and so starts nothing.
fn is_escaped(text: &str, at: usize) -> bool {
    let backslashes = text[..at].bytes().rev().take_while(|byte| *byte == b'\\');
    backslashes.count() % 2 == 1
}

#[derive(Default)]
pub struct Salvage {
    pub records: Vec<Range<usize>>,
    /// How many stretches between the records held something else.
    pub lost: usize,
}

/// Finds the whole objects in a line that is not one JSON value.
///
/// After a tear, a whole object may be a mere piece of the torn record. There it counts only if
/// it has one of `record_keys`.
pub fn salvage(line: &[u8], record_keys: &[&str]) -> Salvage {
    let mut salvage = Salvage::default();
    // Each unclosed brace costs a parse of the rest of the line. This keeps the time linear.
    let mut bytes_to_try = 16 * line.len();
    let mut is_after_tear = false;
    let mut at = 0;
    while at < line.len() {
        let rest = &line[at..];
        if rest.starts_with(BYTE_ORDER_MARK) {
            at += BYTE_ORDER_MARK.len();
            continue;
        }
        if rest[0] == 0 || rest[0].is_ascii_whitespace() {
            at += 1;
            continue;
        }
        match leading_object(rest) {
            Attempt::Object { len } => {
                if !is_after_tear || has_any_key(&rest[..len], record_keys) {
                    salvage.records.push(at..at + len);
                    is_after_tear = false;
                }
                at += len;
            }
            Attempt::Failed { tried } => {
                if !is_after_tear {
                    salvage.lost += 1;
                    is_after_tear = true;
                }
                let Some(next_brace) = memchr::memchr(b'{', &rest[1..]) else {
                    break;
                };
                if tried > bytes_to_try {
                    break;
                }
                bytes_to_try -= tried;
                at += 1 + next_brace;
            }
        }
    }
    salvage
}

enum Attempt {
    Object { len: usize },
    Failed { tried: usize },
}

fn leading_object(bytes: &[u8]) -> Attempt {
    if !bytes.starts_with(b"{") {
        return Attempt::Failed { tried: 0 };
    }
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) => Attempt::Failed {
            tried: error.column(),
        },
        _ => Attempt::Object {
            len: values.byte_offset(),
        },
    }
}

fn has_any_key(object: &[u8], keys: &[&str]) -> bool {
    let members = serde_json::from_str::<foldhash::HashMap<String, IgnoredAny>>(&decode(object));
    members.is_ok_and(|members| keys.iter().any(|key| members.contains_key(*key)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_broken_text_is_replaced() {
        for (line, text) in [
            (&br#""\ud83d\ude00""#[..], r#""\ud83d\ude00""#),
            (br#""cut \ud83d""#, r#""cut \ufffd""#),
            (br#""\ude00\ud83d""#, r#""\ufffd\ufffd""#),
            (br#""\\ud83d""#, r#""\\ud83d""#),
            (b"\"\xFF\"", "\"\u{FFFD}\""),
        ] {
            assert_eq!(decode(line), text);
        }
    }

    #[test]
    fn a_damaged_line_gives_up_its_whole_records() {
        for (line, records, lost) in [
            (
                r#"{"id":1}{"id":2}"#,
                &[r#"{"id":1}"#, r#"{"id":2}"#][..],
                0,
            ),
            ("\0\0{\"id\":1}", &[r#"{"id":1}"#], 0),
            (r#"{"id":1,"text":"to{"id":2}"#, &[r#"{"id":2}"#], 1),
            (r#"{"id":1,"inner":{"a":2},"#, &[], 1),
            ("not JSON", &[], 1),
        ] {
            let salvage = salvage(line.as_bytes(), &["id"]);
            let found: Vec<_> = salvage
                .records
                .into_iter()
                .map(|range| &line[range])
                .collect();
            assert_eq!((&found[..], salvage.lost), (records, lost), "{line}");
        }
    }
}
