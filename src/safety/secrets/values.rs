//! Where a value ends.

use super::judge::is_sentence;
use super::random::is_random;
use super::{head, leading};

/// A value is judged by this much at most.
const MAX_BYTES: usize = 300;

/// A value as it stands in a text, without its quotes.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

impl<'a> Value<'a> {
    pub fn quoted(text: &'a str) -> Self {
        Self {
            text,
            is_quoted: true,
        }
    }

    /// The one that `rest` starts with. In a list, `&`, `;` and `,` end one that has no quotes.
    pub fn at_start(rest: &'a str, is_in_list: bool) -> Self {
        if let Some(text) = between_quotes(rest) {
            return Self::quoted(text);
        }
        let unopened = rest.trim_start_matches(is_quote);
        Self {
            text: bare(unopened, is_in_list),
            is_quoted: false,
        }
    }
}

pub fn is_quote(c: char) -> bool {
    matches!(
        c,
        '"' | '\'' | '`' | '“' | '”' | '‘' | '’' | '«' | '»' | '「' | '」'
    )
}

/// What stands between the quote that `rest` starts with and the one that closes it.
fn between_quotes(rest: &str) -> Option<&str> {
    let opening = rest.chars().next().filter(|c| is_quote(*c))?;
    let body = &rest[opening.len_utf8()..];
    // Python and TOML have strings in three quotes.
    let body = match body.strip_prefix("\"\"").or(body.strip_prefix("''")) {
        Some(inner) if inner.starts_with(char::is_alphanumeric) => inner,
        _ => body,
    };
    let near = head(body, MAX_BYTES);
    let line = near.split('\n').next()?;
    for (at, c) in line.char_indices() {
        let closes = c == opening || (!opening.is_ascii() && is_quote(c));
        // A quote within a password is followed by more of it.
        let is_within =
            at > 0 && line[at + c.len_utf8()..].starts_with(|c: char| c.is_ascii_alphanumeric());
        if closes && !is_within {
            return Some(&line[..at]);
        }
    }
    // The text may have been cut within the string.
    (line.len() == body.len()).then_some(line)
}

/// The value without quotes that `rest` starts with.
pub fn bare(rest: &str, is_in_list: bool) -> &str {
    let near = head(rest, MAX_BYTES);
    let ends_value = |(at, c): &(usize, char)| {
        let after = &near[at + c.len_utf8()..];
        match c {
            '"' | '`' => true,
            '\'' => !after.starts_with(char::is_alphanumeric),
            '&' | ';' | ',' => is_in_list,
            '<' => is_in_list || after.starts_with('/') || after.starts_with("br"),
            _ => c.is_whitespace() || (!c.is_ascii() && !c.is_alphabetic()) || is_ideograph(*c),
        }
    };
    let len = near
        .char_indices()
        .find(ends_value)
        .map_or(near.len(), |(at, _)| at);
    without_closers(&near[..len])
}

/// In these scripts no space comes between a password and the next word.
fn is_ideograph(c: char) -> bool {
    c >= '\u{2E80}'
}

/// Punctuation at the end belongs to the text around it, and so does a bracket that it never
/// opened.
fn without_closers(value: &str) -> &str {
    let mut value = value;
    loop {
        let is_foreign = match value.as_bytes() {
            [.., b'.', b'.'] => false,
            [.., b',' | b';' | b'.' | b':' | b'\\'] => true,
            [.., b')'] => !value.contains('('),
            [.., b']'] => !value.contains('['),
            [.., b'}'] => !value.contains('{'),
            [.., b'>'] => !value.contains('<'),
            _ => false,
        };
        if !is_foreign {
            return value;
        }
        value = &value[..value.len() - 1];
    }
}

/// All of a value that was judged by its start. `rest` starts with it.
pub fn whole<'a>(start: &'a str, rest: &'a str) -> &'a str {
    if start.len() < MAX_BYTES - 4 {
        return start;
    }
    let is_in_value = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+/=.%".contains(&byte);
    &rest[..start.len() + leading(&rest[start.len()..], is_in_value)]
}

/// A wallet's twelve words or more, or the four groups of a mail account's app password. People
/// write these without quotes.
pub fn list_of_words(rest: &str) -> Option<&str> {
    let near = head(rest, MAX_BYTES);
    let len = leading(near, |byte| byte.is_ascii_lowercase() || byte == b' ');
    let list = near[..len].trim_end();
    let lengths = || list.split(' ').map(str::len);
    let is_seed = lengths().count() >= 12 && lengths().all(|len| (3..=8).contains(&len));
    let is_in_groups = lengths().eq([4; 4]) && !near[len..].starts_with(char::is_alphanumeric);
    ((is_seed || is_in_groups) && !is_sentence(list)).then_some(list)
}

/// Whether a value without quotes is an expression: a call, an index, a member or a generic type.
pub fn is_expression(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '(', '[', '$', '@', '-']);
    let name_len = leading(value, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (name, rest) = value.split_at(name_len);
    if name.starts_with(|c: char| c.is_ascii_digit()) || is_random(name) {
        return false;
    }
    let ends_in_digit = value.ends_with(|c: char| c.is_ascii_digit());
    match rest.as_bytes() {
        [b'(' | b'[' | b'{', ..] => !ends_in_digit || rest.len() < 4,
        [b':', b':', ..] | [b'-', b'>', ..] | [b'?' | b'!', b'.', _, ..] | [b'!', b'(', ..] => true,
        [b'<', ..] => rest.contains('>') || !ends_in_digit,
        [b'.', next, ..] if next.is_ascii_alphabetic() || *next == b'_' => {
            let is_like_password = rest.contains(['!', '#', '@', '$', '%'])
                || (name.starts_with(char::is_uppercase) && ends_in_digit)
                || is_random(rest);
            !is_like_password
        }
        _ => false,
    }
}
