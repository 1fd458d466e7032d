//! A secret a few words away from its name, as in "the password for staging is …".
//!
//! Most words that follow "password" are just the rest of a sentence, so here an ordinary word is
//! never a secret. That also makes the rule work in languages whose grammar it does not know.

use super::Page;
use crate::model::Material;
use crate::safety::secrets::judge::{self, Slot};
use crate::safety::secrets::lines::{line_after, line_before, lines_below};
use crate::safety::secrets::looks::Looks;
use crate::safety::secrets::names::{
    Name, Role, is_about_word, is_of_something_public, mentions_a_secret,
};
use crate::safety::secrets::values::{self, Value, is_expression, is_quote};
use crate::safety::secrets::{REACH_BYTES, has_uppercase, head, is_one_of, tail};

const MAX_WORDS: usize = 10;

/// Words after which a value follows.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "to", "be", "now", "still", "as", "-", "=", "->", "=>", "/", "es", "est", "c'est",
    "ist", "lautet", "e", "er", "on", "je", "adalah", "jest", "este",
];

/// Words after which something else follows, such as the name of an account.
#[rustfmt::skip]
const OTHER_LINKS: &[&str] = &[
    "a", "an", "and", "at", "by", "de", "del", "do", "du", "for", "from", "in", "of", "or", "para",
    "pour", "see", "the", "user", "van", "via", "von", "with",
];

/// Words that join a value to the name after it, as in "use … as the password".
const LINKS_BEFORE: &[&str] = &["as", "is", "als", "como", "comme"];

pub(super) fn find(page: &mut Page, name: &Name) {
    let line = line_after(page.text, page.span_of(name.text).end);
    let rest = head(line, REACH_BYTES);
    let found = match name.role {
        Role::Login => after_user(page, rest),
        _ if name.has_suffix => None,
        Role::Password | Role::Secret | Role::Key => after_name(page, name, rest)
            .or_else(|| below_name(page, name, rest))
            .or_else(|| before_name(page, name)),
        Role::Vague if rest.starts_with(" is") => after_name(page, name, rest),
        _ => None,
    };
    if let Some(secret) = found {
        page.add(secret, name.role.kind());
    }
}

/// `rest` is what follows the name on its line.
fn after_name<'a>(page: &Page<'a>, name: &Name, rest: &'a str) -> Option<&'a str> {
    // In code, a name is followed by signs.
    if rest.starts_with(|c: char| c.is_ascii_punctuation() && !"'`*".contains(c)) {
        return None;
    }
    // Chinese and Japanese put no space around a password.
    let words = rest.split(|c: char| !c.is_ascii_graphic());
    let mut previous = "";
    for word in words.filter(|word| !word.is_empty()).take(MAX_WORDS) {
        let follows_other_script = page
            .before(word)
            .trim_end()
            .ends_with(|c: char| !c.is_ascii());
        let is_linked =
            follows_other_script || previous.ends_with(':') || is_one_of(previous, LINKS);
        if is_linked
            && name.role == Role::Password
            && let Some(list) = values::list_of_words(page.from(word))
        {
            return Some(list);
        }
        if is_linked || may_link(page, name, previous, word) {
            let value = Value::at_start(page.from(word).trim_start_matches(['*', ':', '(']), false);
            // Quotes set even a plain word apart, unless it is a state such as "hashed".
            let is_given =
                previous == "is" && value.is_quoted && !page.before(value.text).ends_with('`');
            if is_given
                && name.role == Role::Password
                && !judge::has_common_ending(value.text)
                && judge::is_secret(name, value.text, Slot::Literal)
            {
                return Some(value.text);
            }
            if let Some(secret) = secret_in(page, name, value, is_linked) {
                return Some(secret);
            }
        }
        if ends_sentence(word)
            || (previous.is_empty() && is_about_word(word) && !is_one_of(word, OTHER_LINKS))
        {
            break;
        }
        previous = word;
    }
    None
}

/// In most languages the word for "is" is short.
fn may_link(page: &Page, name: &Name, previous: &str, word: &str) -> bool {
    // To pass is also a verb.
    if name.is("pass") {
        return previous.is_empty() && !word.starts_with('`');
    }
    !is_one_of(previous, OTHER_LINKS) && (previous.len() <= 4 || page.material == Material::Words)
}

fn ends_sentence(word: &str) -> bool {
    let is_code = word.len() > 2 && word.contains(['=', '(']) && !word.starts_with('(');
    is_code || word.ends_with(['.', ';', '{'])
}

/// As in "here is the token for staging:", with the token on a line of its own.
fn below_name<'a>(page: &Page<'a>, name: &Name, rest: &str) -> Option<&'a str> {
    if !rest.trim_end().ends_with([':', '：']) && rest.trim() != "is" {
        return None;
    }
    let lines = lines_below(page.text, page.span_of(rest).start);
    let mut lines = lines.take(3).map(str::trim);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with("```"))?;
    if line.contains(' ') {
        return None;
    }
    let value = Value::at_start(line, false);
    secret_in(page, name, value, Looks::of(value.text) == Looks::Hex)
}

fn before_name<'a>(page: &Page<'a>, name: &Name) -> Option<&'a str> {
    let line = line_before(page.text, page.span_of(name.text).start);
    // Apple's `setValue("…", forHTTPHeaderField: "…")`.
    let up_to_value = match line.strip_suffix(", forHTTPHeaderField: \"") {
        Some(call) => call,
        None => {
            let mut words = line.split(' ').rev().skip(1).take(4);
            let link = words.find(|word| LINKS_BEFORE.contains(word))?;
            page.before(link).trim_end_matches(' ')
        }
    };
    let near = tail(up_to_value, REACH_BYTES);
    let start = match near.strip_suffix('"') {
        Some(quoted) => quoted.rfind('"')?,
        None => near.rfind([' ', '\n']).map_or(0, |space| space + 1),
    };
    let value = Value::at_start(&near[start..], false);
    secret_in(page, name, value, value.is_quoted)
}

/// As in "log in with admin / …" and `login("bob", "…")`.
fn after_user<'a>(page: &Page<'a>, rest: &'a str) -> Option<&'a str> {
    rest.match_indices(['/', ',', ':'])
        .take(24)
        .find_map(|(at, sign)| {
            let (user, after) = (&rest[..at], &rest[at + 1..]);
            let is_pair = if sign == "," {
                user.ends_with(is_quote) && after.trim_start().starts_with(is_quote)
            } else {
                ends_with_user(user) && user.ends_with(' ') == after.starts_with(' ')
            };
            if !is_pair {
                return None;
            }
            let value = Value::at_start(page.from(after.trim_start()), false);
            let is_argument =
                value.is_quoted && value.text.len() >= 9 && !value.text.contains([' ', '%']);
            secret_in(page, &Name::unspoken(Role::Password), value, is_argument)
        })
}

/// Whether the last word could be a user's name, and is no path and no checksum's label.
fn ends_with_user(text: &str) -> bool {
    let Some((_, word)) = text.trim_end().rsplit_once(' ') else {
        return false;
    };
    word.ends_with(|c: char| c.is_alphanumeric() || is_quote(c))
        && !word.contains(['/', ':'])
        && !is_of_something_public(word)
}

/// `is_linked` says that the word before the value leads one to expect it.
fn secret_in<'a>(page: &Page, name: &Name, value: Value<'a>, is_linked: bool) -> Option<&'a str> {
    let text = value.text.strip_suffix("**").unwrap_or(value.text);
    if text.len() < 6 || (page.material == Material::Code && !value.is_quoted) {
        return None;
    }
    let is_secret = if text.contains(' ') {
        let is_code = page.before(text).ends_with('`');
        is_linked && !is_code && judge::is_secret(name, text, Slot::Literal)
    } else {
        is_unusual(text, is_linked) && judge::is_secret(name, text, Slot::Near)
    };
    is_secret.then_some(text)
}

/// Whether a word is none that a sentence about passwords would have.
fn is_unusual(word: &str, is_linked: bool) -> bool {
    // A question may end with any word.
    let bare = word.trim_end_matches(['?', '!']);
    let is_ordinary = bare
        .chars()
        .all(|c| c.is_alphabetic() || "'-/*_".contains(c));
    let is_markup = word.starts_with(['-', '#', '%', '<', '@']);
    let has_syntax = word
        .trim_end_matches('=')
        .contains(['=', '(', '[', '{', '<', '|', '\\', ',']);
    let is_mail_address = word
        .split_once('@')
        .is_some_and(|(_, host)| host.contains('.'));
    if is_expression(word) {
        return false;
    }
    match Looks::of(word) {
        Looks::Random if is_linked && word.len() >= 12 => true,
        _ if is_markup || has_syntax || is_mail_address => false,
        Looks::Random => true,
        Looks::Chosen => !is_ordinary && (is_linked || word.len() >= 8),
        Looks::Hex => is_linked && word.len() >= 32,
        // As `passwordHash2` is, and `password123` is not.
        Looks::Numbered if mentions_a_secret(word) && has_uppercase(word) => false,
        Looks::Numbered | Looks::Number => is_linked,
        _ => false,
    }
}
