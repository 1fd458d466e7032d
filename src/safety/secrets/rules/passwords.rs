//! Words that are passwords by their looks alone.
//!
//! This is the net for the formats that no other rule knows, so it asks the most of a value.

use super::Page;
use crate::model::Material;
use crate::safety::secrets::looks::{Looks, words};
use crate::safety::secrets::names::{Name, Role};
use crate::safety::secrets::random::{is_hex, oddness, pieces};
use crate::safety::secrets::values::{is_expression, is_quote};
use crate::safety::secrets::{
    REACH_BYTES, has_digit, has_lowercase, has_uppercase, head, is_one_of, leading, tail, trailing,
};

const MAX_BYTES: usize = 40;

/// Words that a `#` and a number follow.
const NUMBERED_THINGS: &[&str] = &["build", "error", "issue", "issues", "order", "ticket"];

/// A word that meets a sign-up form's demands, as `Zubr!Las2020` does, needs no name at all.
pub(super) fn find_anywhere(page: &mut Page) {
    if page.material == Material::Identifier {
        return;
    }
    let text = page.text;
    // The user's whole answer to "What is the password?"
    if page.material == Material::Words
        && is_word_and_number(text.trim().trim_end_matches(char::is_lowercase))
    {
        return page.add(text.trim(), Role::Password.kind());
    }
    let is_in_password = |byte: u8| byte.is_ascii_alphanumeric() || b"!#@$%^&*?_-~".contains(&byte);
    let mut done = 0;
    for sign in memchr::memchr3_iter(b'!', b'#', b'@', text.as_bytes()) {
        if sign < done || !text[..sign].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            continue;
        }
        let start = sign - trailing(tail(&text[..sign], MAX_BYTES), is_in_password);
        done = sign + leading(head(&text[sign..], MAX_BYTES), is_in_password);
        let word = &text[start..done];
        if meets_demands(word) && stands_alone(page, word) {
            page.add(word, Role::Password.kind());
        }
    }
}

/// In the lines after a mention of a password or a login, less will do.
pub(super) fn find_near(page: &mut Page, name: &Name) {
    if !matches!(name.role, Role::Password | Role::Login) || name.is("pass") {
        return;
    }
    let near = head(page.after(name.text), REACH_BYTES);
    if !has_digit(near) {
        return;
    }
    // The first word after `username:` is that name.
    let own_value =
        usize::from(name.role == Role::Login && name.text.to_lowercase().contains("user"));
    let generated = near
        .split(char::is_whitespace)
        .find(|word| is_generated_with_symbols(word));
    if let Some(word) = generated.filter(|word| stands_alone(page, word)) {
        return page.add(word, Role::Password.kind());
    }
    let all = near.split(is_separator).filter(|word| !word.is_empty());
    for word in all.skip(own_value).map(|word| word.trim_end_matches('.')) {
        let is_likely = (8..=MAX_BYTES).contains(&word.len())
            && has_digit(word)
            && (meets_demands(word) || is_word_and_number(word) || is_disguised(word));
        if is_likely && stands_alone(page, word) {
            return page.add(word, Role::Password.kind());
        }
    }
}

fn is_separator(c: char) -> bool {
    !c.is_ascii_graphic() || is_quote(c) || ":=,;|<>(){}".contains(c)
}

/// Whether it is no part of an address or an expression, and in code a string of its own.
fn stands_alone(page: &Page, word: &str) -> bool {
    let (before, after) = (page.before(word), page.after(word));
    if page.material == Material::Code {
        return before.ends_with(is_quote) && after.starts_with(is_quote);
    }
    let starts_word = before.is_empty() || before.ends_with(is_separator);
    // After a name come a call's arguments, a value or a type's parameters.
    let is_name = after.starts_with(['(', ':', '=', '{', '<']) && !after.starts_with("</");
    let after = after.strip_prefix('.').unwrap_or(after);
    let ends_word = after.is_empty() || after.starts_with(is_separator);
    starts_word && ends_word && !is_name && !is_expression(word)
}

fn meets_demands(word: &str) -> bool {
    let is_symbol = |c: char| "!#@$%^&*".contains(c);
    let Some(symbol) = word.find(is_symbol) else {
        return false;
    };
    (9..=MAX_BYTES).contains(&word.len())
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !word.contains("%3")
        && has_digit(word)
        && has_uppercase(word)
        && word.bytes().filter(u8::is_ascii_lowercase).count() >= 3
        && !word.contains(['.', '/', '\\'])
        && !is_reference(&word[..symbol], &word[symbol..])
        && Looks::of(word).stands_out()
}

/// Whether it is an issue's number, a method in Ruby's docs, a version, a host or an object's
/// address. `rest` starts with the word's first symbol.
fn is_reference(first: &str, rest: &str) -> bool {
    if let Some(target) = rest.strip_prefix('#') {
        let is_method = target.starts_with(char::is_lowercase) && !has_digit(first);
        is_method || first.len() < 5 || is_one_of(first, NUMBERED_THINGS)
    } else if let Some(target) = rest.strip_prefix('@') {
        let is_address = target.len() >= 6 && target.bytes().all(|it| it.is_ascii_hexdigit());
        is_address || target.len() == 1 || target.starts_with('v') || target.contains('-')
    } else {
        false
    }
}

/// As a password manager or a server's setup makes them.
fn is_generated_with_symbols(word: &str) -> bool {
    (12..=MAX_BYTES).contains(&word.len())
        && word.contains(['!', '#', '$', '%', '^', '*'])
        && !word.contains(['"', '\'', '`', '\\', '/'])
        && has_digit(word)
        && has_uppercase(word)
        && oddness(word) >= 60
        && Looks::of(word) == Looks::Random
}

/// As `Marlinosprey482` is, and `TestLogin42` is not.
fn is_word_and_number(word: &str) -> bool {
    let digits = trailing(word, |byte| byte.is_ascii_digit());
    word.len() <= MAX_BYTES
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        && words(word).count() == 2
        && has_uppercase(word)
        && has_lowercase(word)
        && word.len() - digits >= 8
        && (2..=4).contains(&digits)
}

/// Whether digits stand in for some of its letters, as in `gr33nhouse`.
fn is_disguised(word: &str) -> bool {
    let has_stand_in = |piece: &str| {
        let inner = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_inside = |pair: &[u8]| b"01347".contains(&pair[0]) && pair[1].is_ascii_lowercase();
        let digits = inner.bytes().filter(u8::is_ascii_digit).count();
        let is_commit = inner.bytes().all(|byte| byte.is_ascii_hexdigit());
        inner.len() >= 5
            && digits <= 3
            && !is_commit
            && inner.starts_with(char::is_alphabetic)
            && inner.as_bytes().windows(2).any(is_inside)
    };
    let looks = Looks::of(word);
    pieces(word).any(has_stand_in)
        && !word.contains(['.', '/'])
        && !is_hex(word)
        && matches!(looks, Looks::Chosen | Looks::Numbered)
}
