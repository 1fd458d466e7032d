//! Private keys in the PEM format, whose header stays.

use super::Page;
use crate::safety::secrets::random::is_random;
use crate::safety::secrets::{Secret, head, leading, tail};

const MAX_KEY_BYTES: usize = 16 << 10;
/// How much else may stand before the key's first line, and between two of its lines.
const MAX_LEAD: usize = 160;
const MAX_GAP: usize = 100;

pub(super) fn find(page: &mut Page) {
    let text = page.text;
    for (at, name) in text.match_indices("PRIVATE KEY") {
        let rest = text[at + name.len()..].trim_start_matches(" BLOCK");
        if tail(&text[..at], 30).contains("BEGIN")
            && let Some(body) = rest.strip_prefix("-----")
            && let Some(key) = key_in(head(body, MAX_KEY_BYTES))
        {
            page.found.push(Secret {
                span: page.span_of(key),
                kind: "private key",
                is_self_evident: true,
            });
        }
    }
}

/// All up to the end line. If the output was cut before that, as many lines as look like a key.
fn key_in(body: &str) -> Option<&str> {
    let end_line = body.find("-----");
    let body = &body[..end_line.unwrap_or(body.len())];

    // Lines may be numbered, indented or quoted, so only their long runs of base 64 count.
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let mut start = None;
    let mut end = 0;
    let mut at = 0;
    while at < body.len() && at <= start.map_or(MAX_LEAD, |_| end + MAX_GAP) {
        let len = leading(&body[at..], is_base64);
        if len >= 24 || (len >= 8 && is_random(&body[at..at + len])) {
            start.get_or_insert(at);
            end = at + len;
        }
        at = body.ceil_char_boundary(at + len + 1);
    }
    // The last line can be too short to be known by its looks.
    if end_line.is_some_and(|line| line <= end + MAX_GAP) {
        end = body.trim_end().len();
    }
    Some(&body[start?..end])
}
