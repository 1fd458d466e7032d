//! Judging what stands where a credential's name leads one to expect it.
//!
//! Source code is full of such names, so most of this tells a value from an expression.

use std::ops::Range;

use super::names::{Kind, is_name_byte, is_variable_name};
use super::{has_digit, leading, looks_random, shifted};
use crate::base::text::starts_with_one_of;

/// A quoted value that runs on for longer is a sentence. The gate's margin relies on this.
pub const MAX_PHRASE_BYTES: usize = 100;
/// A value is judged on this much at most, so that a line of near misses takes linear time.
const MAX_VALUE_BYTES: usize = 8 << 10;

#[rustfmt::skip]
const PLACEHOLDER_WORDS: &[&str] = &[
    "enabled", "disabled", "true", "false", "null", "none", "nil", "undefined", "string", "str",
    "bool", "boolean", "required", "optional", "password", "redacted", "hidden", "text", "example",
    "placeholder", "inherit", "include", "same-origin", "bytes",
];
#[rustfmt::skip]
const PATH_STARTS: &[&str] = &[
    "./", "../", "~/", "/home/", "/Users/", "/etc/", "/run/", "/var/", "/tmp/", "/path/",
    "http://", "https://",
];
const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot", "apikey", "key"];

/// What surrounds a value.
#[derive(Clone, Copy)]
pub struct Setting {
    /// It stands in data, where a bare word is not an expression.
    pub is_data: bool,
    /// It is one of several, so `&`, `;`, `<` or `,` ends it.
    pub is_in_list: bool,
}

/// The secret that `rest` starts with, quoted or bare.
pub fn at_start(kind: Kind, name: &str, rest: &str, setting: Setting) -> Option<Range<usize>> {
    let quote = opening_quote(rest);
    let start = quote.map_or(0, str::len);
    let body = &rest[start..];
    if matches!(kind, Kind::Authorization | Kind::Cookie) {
        return Some(shifted(in_string(kind, name, body)?, start));
    }
    if let Some(len) = quote.and_then(|quote| quoted_len(body, quote)) {
        return Some(shifted(in_string(kind, name, &body[..len])?, start));
    }
    let len = bare_len(body, setting.is_in_list || kind != Kind::Password);
    let word = body[..len].trim_end_matches([',', ';', '.', ')', '}', ']']);
    let is_data = setting.is_data || quote.is_some();
    let is_secret =
        is_secret_literal(kind, name, word) && !is_code(kind, word, &body[word.len()..], is_data);
    is_secret.then_some(start..start + word.len())
}

/// The secret in a string that is given for `name`.
pub fn in_string(kind: Kind, name: &str, value: &str) -> Option<Range<usize>> {
    match kind {
        Kind::Authorization => in_authorization(value),
        Kind::Cookie => in_cookie(value),
        _ => is_secret_literal(kind, name, value).then_some(0..value.len()),
    }
}

/// The quote that `rest` starts with. In text within JSON, backslashes are part of it.
fn opening_quote(rest: &str) -> Option<&str> {
    let backslashes = leading(rest, |byte| byte == b'\\').min(7);
    match rest.as_bytes().get(backslashes) {
        Some(b'"' | b'\'' | b'`') => Some(&rest[..=backslashes]),
        _ => None,
    }
}

fn quoted_len(body: &str, quote: &str) -> Option<usize> {
    let reach = bare_len(body, false).max(MAX_PHRASE_BYTES) + quote.len();
    let line = body[..body.floor_char_boundary(reach)].split('\n').next()?;
    let mut quotes = line.match_indices(quote).map(|(at, _)| at);
    quotes.find(|at| !line[..*at].ends_with('\\'))
}

/// The length of the unquoted value that `text` starts with.
pub fn bare_len(text: &str, ends_at_separator: bool) -> usize {
    let ends_value = |(at, c): &(usize, char)| {
        *at >= MAX_VALUE_BYTES
            || c.is_whitespace()
            || matches!(c, '"' | '\'' | '`')
            || (*c == '\\' && text[at + 1..].starts_with(['n', 'r', '"', '\\']))
            || (ends_at_separator && matches!(c, '&' | ';' | '<' | ','))
    };
    text.char_indices()
        .find(ends_value)
        .map_or(text.len(), |(at, _)| at)
}

fn in_cookie(value: &str) -> Option<Range<usize>> {
    let is_in_header = |byte: &u8| byte.is_ascii() && !b"\n\"'\\".contains(byte);
    let len = value
        .bytes()
        .take(MAX_VALUE_BYTES)
        .take_while(is_in_header)
        .count();
    let mut cookies = value[..len]
        .split(';')
        .filter_map(|pair| pair.split_once('='));
    let has_secret = cookies.any(|(_, value)| value.len() >= 12 && looks_random(value));
    has_secret.then_some(0..len)
}

fn in_authorization(value: &str) -> Option<Range<usize>> {
    let (scheme, after) = value.split_at(leading(value, |byte| byte.is_ascii_alphabetic()));
    let has_scheme = after.starts_with(' ')
        && SCHEMES
            .iter()
            .any(|known| scheme.eq_ignore_ascii_case(known));
    let start = if has_scheme { scheme.len() + 1 } else { 0 };
    let token = &value[start..start + bare_len(&value[start..], true)];
    if token.len() < 8 || is_placeholder(token) {
        return None;
    }
    let is_name = token
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || b"-_.".contains(&byte))
        || (is_variable_name(token) && !looks_random(token));
    let is_secret = if has_scheme {
        !is_name
    } else {
        looks_random(token)
    };
    is_secret.then_some(start..start + token.len())
}

fn is_secret_literal(kind: Kind, name: &str, value: &str) -> bool {
    if is_placeholder(value) {
        return false;
    }
    let is_one_word = !value.contains(' ');
    match kind {
        Kind::Password => {
            let is_label = !is_one_word && mentions_a_secret(value);
            value.len() >= 4 && !is_label && !name.eq_ignore_ascii_case(value)
        }
        Kind::Credential => {
            let names_a_variable = is_variable_name(value) && value.contains('_');
            let names_a_secret =
                !is_variable_name(name) && mentions_a_secret(value) && !looks_random(value);
            let is_name = !has_digit(value) && (names_a_variable || names_a_secret);
            value.len() >= 8 && is_one_word && !is_name
        }
        _ => {
            let is_number = value
                .bytes()
                .all(|b| b.is_ascii_digit() || b"_,.".contains(&b));
            let is_long_code =
                has_digit(value) && value.len() >= 24 && !value.contains(['_', '-', '/']);
            value.len() >= 12 && is_one_word && !is_number && (looks_random(value) || is_long_code)
        }
    }
}

fn mentions_a_secret(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    ["pass", "pwd", "secret", "token", "key", "cred"]
        .iter()
        .any(|word| lower.contains(word))
}

/// Whether a value only stands for a secret, or says where one is.
pub fn is_placeholder(value: &str) -> bool {
    let is_shell_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || (name.bytes().all(is_name_byte) && !looks_random(name))
    });
    let is_bracketed = value.starts_with(['{', '<'])
        && (value.contains(['}', '>']) || value.bytes().skip(1).all(is_name_byte));
    let is_masked = value.bytes().all(|byte| b"xX*.- ".contains(&byte));
    let lower_start = value[..value.floor_char_boundary(16)].to_ascii_lowercase();
    is_shell_variable
        || is_bracketed
        || is_masked
        || value.contains("REDACTED")
        || starts_with_one_of(value, PATH_STARTS)
        || starts_with_one_of(&lower_start, &["{{", "%s", "%(", "#{", "...", "your"])
        || PLACEHOLDER_WORDS.contains(&lower_start.as_str())
}

/// Whether an unquoted word is an expression, a type or the start of a sentence.
fn is_code(kind: Kind, word: &str, after: &str, is_data: bool) -> bool {
    let word = word.trim_start_matches(['&', '*', '!', '(', '[']);
    let name_len = leading(word, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (name, rest) = word.split_at(name_len);
    if is_identifier(name) && continues_expression(rest) {
        return true;
    }
    if is_data || (!rest.is_empty() && has_digit(word)) || looks_random(word) {
        return false;
    }
    // As in `password = password` or `token: apiToken`.
    let names_a_secret = rest.is_empty() && mentions_a_secret(word);
    if names_a_secret && word.len() < 12 && !word.ends_with(|c: char| c.is_ascii_digit()) {
        return true;
    }
    if has_digit(name) {
        return false;
    }
    kind != Kind::Password || names_a_secret || word.len() < 6 || !ends_line(after)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && !looks_random(name)
}

/// Whether `rest` is a member, a call or an index, which make the name before it an expression.
fn continues_expression(rest: &str) -> bool {
    let is_member = rest.strip_prefix('.').is_some_and(|member| {
        member.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !looks_random(member)
    });
    is_member || starts_with_one_of(rest, &["(", "[", "::", "<", "?.", "->", "!("])
}

/// Whether nothing but a comment, or the end of a string, follows on the line.
fn ends_line(after: &str) -> bool {
    let after = after.trim_start_matches([' ', '\t']);
    after.is_empty() || after.starts_with(['\n', '#', '"', '\'', '\\'])
}
