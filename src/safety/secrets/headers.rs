//! The secrets within the values of HTTP's `Authorization` and `Cookie` headers.

use super::judge::{Slot, is_encoded_login, is_secret};
use super::leading;
use super::names::{Name, Role};
use super::random::{is_hex, is_random, pieces};
use super::values::{bare, is_expression};

/// The token in `Bearer TOKEN`, whatever the scheme, or one that has none.
pub fn in_authorization(value: &str) -> Option<&str> {
    let after_scheme = without_scheme(value);
    let token = bare(after_scheme, true);
    if is_encoded_login(token) {
        return Some(token);
    }
    // The parameters of other schemes, as in `Digest realm="…"`, are judged by their own names.
    let is_parameter =
        token.trim_end_matches('=').contains('=') || (token.ends_with('=') && token.len() < 16);
    if is_parameter || is_expression(token) || token.contains('|') {
        return None;
    }
    is_secret(&Name::unspoken(Role::Key), token, Slot::Literal).then_some(token)
}

fn without_scheme(value: &str) -> &str {
    let len = leading(value, |byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let (word, rest) = value.split_at(len);
    match rest.strip_prefix(' ') {
        Some(token) if !is_random(word) && !is_hex(word) || word.starts_with("AWS4") => token,
        _ => value,
    }
}

/// The values that look generated. A theme or a language stays.
pub fn in_cookies(header: &str) -> Vec<&str> {
    let is_generated = |piece: &str| piece.len() >= 12 && (is_hex(piece) || is_random(piece));
    let mut secrets = Vec::new();
    for (_, value) in header.split(';').filter_map(|pair| pair.split_once('=')) {
        let value = bare(value, true);
        if pieces(value).any(is_generated) {
            secrets.push(value);
        }
    }
    secrets
}
