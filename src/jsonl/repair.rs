//! Getting records out of a damaged line, so that damage costs only the record it hit.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::IgnoredAny;

/// A line as text that a strict JSON parser accepts. It is borrowed if it needed no repair.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u"));
    let mut text = simdutf8::basic::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let mut from = 0;
    while let Some(found) = ESCAPE.find(&text.as_bytes()[from..]) {
        let at = from + found;
        from = at + 2;
        let Some(unit) = surrogate(&text, at) else { continue };
        let backslashes = text.as_bytes()[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
        if backslashes % 2 == 1 {
            continue;
        }
        if unit < 0xDC00 && surrogate(&text, at + 6).is_some_and(|low| low >= 0xDC00) {
            from = at + 12;
        } else {
            // JavaScript writes half a pair when it cuts a string inside an emoji.
            text.to_mut().replace_range(at..at + 6, r"\ufffd");
        }
    }
    text
}

fn surrogate(text: &str, at: usize) -> Option<u16> {
    let digits = text.get(at..at + 6)?.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok().filter(|unit| (0xD800..0xE000).contains(unit))
}

pub struct Salvage {
    pub records: Vec<Range<usize>>,
    /// How many stretches between them held something else.
    pub lost: usize,
}

/// Finds the whole objects in a line that is not one JSON value.
///
/// After a tear, a whole object may be a mere part of the torn record. There it counts only if it
/// has one of `record_keys`.
pub fn salvage(line: &[u8], record_keys: &[&str]) -> Salvage {
    let mut found = Salvage { records: Vec::new(), lost: 0 };
    // Each unclosed brace costs a parse of the rest, so a line made of them must not get them all.
    let mut work_left = 16 * line.len();
    let (mut at, mut torn) = (0, false);
    while at < line.len() {
        let rest = &line[at..];
        if let Some(after) = rest.strip_prefix(super::BYTE_ORDER_MARK) {
            at = line.len() - after.len();
        } else if rest[0] == 0 || rest[0].is_ascii_whitespace() {
            at += 1;
        } else {
            match object_len(rest) {
                Ok(len) => {
                    if !torn || has_any_key(&rest[..len], record_keys) {
                        found.records.push(at..at + len);
                        torn = false;
                    }
                    at += len;
                }
                Err(tried) => {
                    found.lost += usize::from(!torn);
                    torn = true;
                    let (Some(left), Some(next)) = (work_left.checked_sub(tried), memchr::memchr(b'{', &rest[1..]))
                    else {
                        break;
                    };
                    work_left = left;
                    at += 1 + next;
                }
            }
        }
    }
    found
}

/// The length of the object that `bytes` starts with, or how far the attempt got.
fn object_len(bytes: &[u8]) -> Result<usize, usize> {
    if bytes[0] != b'{' {
        return Err(0);
    }
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Err(error)) => Err(error.column()),
        _ => Ok(values.byte_offset()),
    }
}

fn has_any_key(object: &[u8], keys: &[&str]) -> bool {
    serde_json::from_str::<foldhash::HashMap<String, IgnoredAny>>(&decode(object))
        .is_ok_and(|members| keys.iter().any(|key| members.contains_key(*key)))
}
