//! Credentials that are known by the name that they are assigned to.

use std::ops::Range;

use super::names::{is_variable_name, kind_of, name_at_end};
use super::values::{self, Setting};
use super::{leading, places, shifted};

pub fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let mut done = 0;
    for sign in memchr::memchr3_iter(b'=', b':', b'>', text.as_bytes()) {
        if sign < done {
            continue;
        }
        if let Some(span) = places::in_address(text, sign).or_else(|| assigned(text, sign)) {
            done = span.end;
            found.push(span);
        }
    }
}

/// The value in `name = value`, `"name": "value"`, `name => value` or `<name>value<`, given where
/// its sign is.
fn assigned(text: &str, sign: usize) -> Option<Range<usize>> {
    // Spaces, quotes, brackets and Markdown's emphasis can stand between the name and the sign.
    let is_filler = |byte: &u8| b" \t\"'\\]`*".contains(byte);
    let fillers = text[..sign]
        .bytes()
        .rev()
        .take(24)
        .take_while(is_filler)
        .count();
    let name = name_at_end(&text[..sign - fillers]);
    let kind = kind_of(name)?;
    let before_name = &text[..sign - fillers - name.len()];
    // A bare `key` is a credential only in an address.
    if name.eq_ignore_ascii_case("key") && !before_name.ends_with(['?', '&']) {
        return None;
    }

    let is_element = text.as_bytes()[sign] == b'>';
    let mut start = match &text.as_bytes()[sign..] {
        [b'>', ..] if before_name.ends_with('<') && closes_soon(&text[sign + 1..], name) => {
            sign + 1
        }
        [b'>', ..] | [b':', b':', ..] | [b'=', b'=', b' ' | b'=', ..] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => sign + 2,
        _ => sign + 1,
    };
    start += leading(&text[start..], |byte| matches!(byte, b' ' | b'\t'));
    if text[start..].starts_with("** ") {
        start += 3;
    }
    // In `grep "password=" file`, the quote after the sign ends a string.
    let is_string_end =
        |quote: char| before_name.ends_with(quote) && text[start..].starts_with(quote);
    if fillers == 0 && (is_string_end('"') || is_string_end('\'')) {
        return None;
    }
    start += introduction_len(&text[start..]);

    // With no spaces it is a shell, a `.env` file or an address, where nothing is an expression.
    let is_tight = fillers == 0 && start == sign + 1;
    let is_in_query = before_name.ends_with(['?', '&', ';']);
    let setting = Setting {
        is_data: is_element
            || (is_variable_name(name) && name.contains('_'))
            || (is_tight && (is_variable_name(name) || is_in_query || name.starts_with('-'))),
        is_in_list: is_element || is_in_query,
    };
    Some(shifted(
        values::at_start(kind, name, &text[start..], setting)?,
        start,
    ))
}

/// The length of a type annotation or of a YAML block's opening, which come before the value.
fn introduction_len(rest: &str) -> usize {
    const TYPES: &[&str] = &["str", "string", "String", "&str", "Optional[str]"];
    const BLOCKS: &[&str] = &["|\n", "|-\n", ">\n", ">-\n"];
    let after_type = TYPES
        .iter()
        .find_map(|name| rest.strip_prefix(name)?.strip_prefix(" = "));
    let in_block = || {
        let block = BLOCKS
            .iter()
            .find_map(|opening| rest.strip_prefix(opening))?;
        Some(block.trim_start_matches(' '))
    };
    after_type
        .or_else(in_block)
        .map_or(0, |value| rest.len() - value.len())
}

/// Whether the next tag in `rest` is the one that closes the element `name`.
fn closes_soon(rest: &str, name: &str) -> bool {
    let len = rest
        .bytes()
        .take(1024)
        .take_while(|byte| *byte != b'<')
        .count();
    let closed = rest.get(len..).and_then(|tag| tag.strip_prefix("</"));
    closed.is_some_and(|closed| closed.starts_with(name))
}
