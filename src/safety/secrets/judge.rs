//! Whether a value is a secret, given its name, its looks and where it stands.

use std::ops::Range;

use super::decode::text_in_base64;
use super::looks::{Looks, words};
use super::names::{Name, Role, is_variable_name, mentions_a_secret};
use super::random::{is_hex, oddness, pieces};
use super::{has_lowercase, has_uppercase, head, headers, is_one_of, span_of};

/// How surely what stands in a place is the name's value, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// Only a space, a comma or a table's rule is between them.
    Near,
    /// It is assigned without quotes, so it could be code or the rest of a sentence.
    Open,
    /// A string, which could also be a label or the name of something.
    Literal,
    /// A variable's value in the environment, or an argument that takes a password.
    Data,
}

/// Words that make a phrase a sentence.
#[rustfmt::skip]
const LITTLE_WORDS: &[&str] = &[
    "a", "an", "and", "are", "at", "be", "by", "can", "cannot", "de", "der", "di", "die", "do",
    "du", "el", "en", "enter", "es", "est", "for", "from", "has", "in", "is", "ist", "it", "la",
    "le", "must", "no", "not", "of", "on", "or", "please", "should", "the", "this", "to", "too",
    "was", "will", "with", "you",
];

/// Where the secrets are in `value`. A header can have several, and words around them.
pub fn secrets_in(name: &Name, value: &str, slot: Slot) -> Vec<Range<usize>> {
    let secrets = match name.role {
        Role::Authorization => Vec::from_iter(headers::in_authorization(value)),
        Role::Cookie => headers::in_cookies(value),
        _ if is_secret(name, value, slot) => vec![value],
        _ => Vec::new(),
    };
    secrets.iter().map(|part| span_of(part, value)).collect()
}

pub fn is_secret(name: &Name, value: &str, slot: Slot) -> bool {
    let value = head(value, 512);
    if value.len() < 4 {
        return false;
    }
    let looks = Looks::of(value);
    match name.role {
        Role::Password | Role::Secret => is_password(name, value, looks, slot),
        Role::Key | Role::Authorization | Role::Cookie => is_key(name, value, looks, slot),
        Role::Login if name.is_variable() || name.text.contains("cred") => {
            let has_both = value.contains([':', '/']) && !value.contains('@');
            is_generated(value, looks, slot) || (has_both && is_key(name, value, looks, slot))
        }
        Role::Login if slot == Slot::Near => false,
        // A user's name may look random.
        Role::Login if name.text.ends_with("ogin") => looks == Looks::Hex && value.len() == 40,
        Role::Login => is_encoded_login(value) || is_generated(value, looks, slot),
        // React, caches and queues all have a `key` that is a UUID.
        Role::Vague if name.text == "key" && looks == Looks::Hex && value.contains('-') => false,
        Role::Vague if looks == Looks::Phrase => is_noise(value),
        Role::Vague => is_generated(value, looks, slot),
    }
}

fn is_generated(value: &str, looks: Looks, slot: Slot) -> bool {
    match looks {
        // A commit can follow any word.
        Looks::Hex => value.len() >= 24 && (slot > Slot::Near || value.len() != 40),
        // A cache's key is words and a checksum.
        Looks::Random => {
            let is_named_checksum = pieces(value).any(is_hex) && pieces(value).count() > 2;
            value.len() >= 16 && pieces(value).any(|piece| piece.len() >= 10) && !is_named_checksum
        }
        _ => false,
    }
}

fn is_key(name: &Name, value: &str, looks: Looks, slot: Slot) -> bool {
    let is_assigned = slot > Slot::Near && value.len() >= 8;
    match looks {
        Looks::Hex => true,
        Looks::Random => is_assigned || value.len() >= 12,
        Looks::Chosen => {
            is_assigned && (slot == Slot::Data || has_lowercase(value) || value.len() >= 12)
        }
        _ if name.has_suffix => false,
        Looks::Numbered if slot == Slot::Literal => value.len() >= 10 && !mentions_a_secret(value),
        // Two plain words are what a key is set to where none is needed.
        Looks::Name if words(value).count() < 3 => false,
        Looks::Numbered | Looks::Word | Looks::Name | Looks::Syntax => {
            slot == Slot::Data && is_assigned && !is_variable_name(value)
        }
        Looks::Number => slot >= Slot::Literal && value.len() >= 16,
        Looks::Phrase => is_noise(value),
        Looks::StandIn => false,
    }
}

/// Some generators, such as WordPress's, put spaces in a key.
fn is_noise(phrase: &str) -> bool {
    phrase.len() >= 40 && phrase.matches(' ').count() <= 5 && oddness(phrase) >= 55
}

fn is_password(name: &Name, value: &str, looks: Looks, slot: Slot) -> bool {
    let names_a_variable = is_variable_name(value) && value.contains('_');
    match looks {
        Looks::StandIn => false,
        Looks::Random if value.len() >= 16 => true,
        _ if slot == Slot::Near && (name.has_suffix || is_short_commit(value)) => false,
        Looks::Random | Looks::Hex => true,
        Looks::Chosen => value.len() >= 6 || slot == Slot::Data,
        _ if names_a_variable || (name.has_suffix && slot < Slot::Data) => false,
        Looks::Numbered => {
            let names_something = value.contains(['_', '-', '.', ':', '/'])
                && (mentions_a_secret(value) || name.role == Role::Secret || slot == Slot::Near);
            slot == Slot::Data || (value.len() >= 6 && !names_something)
        }
        _ if name.has_suffix => false,
        Looks::Number => name.role == Role::Password && (slot >= Slot::Literal || value.len() >= 6),
        Looks::Phrase => is_passphrase(value, slot),
        // Such as `Sunshine!`, but not a label such as `Password:` or a pattern.
        Looks::Syntax => {
            let is_exclaimed =
                value.ends_with(['!', '#', '@']) && value.len() >= 8 && !mentions_a_secret(value);
            slot == Slot::Data
                || (slot >= Slot::Open && is_exclaimed && name.role == Role::Password)
        }
        Looks::Word | Looks::Name => is_plain_password(name, value, looks, slot),
    }
}

fn is_short_commit(value: &str) -> bool {
    let is_hex_digit = |byte: u8| byte.is_ascii_digit() || matches!(byte, b'a'..=b'f');
    value.len() <= 12 && value.bytes().all(is_hex_digit) && has_lowercase(value)
}

/// Words alone are a password only where nothing else would stand.
fn is_plain_password(name: &Name, value: &str, looks: Looks, slot: Slot) -> bool {
    if slot == Slot::Data {
        return !value.eq_ignore_ascii_case(name.text);
    }
    // A label starts with a capital or is in another script, and a name says what it is for.
    if !value.starts_with(|c: char| c.is_ascii_lowercase())
        || !value.is_ascii()
        || mentions_a_secret(value)
    {
        return false;
    }
    let is_dashed = value.contains('-') && words(value).count() >= 3;
    match (slot, looks) {
        (Slot::Literal, Looks::Word) => value.len() >= 6,
        (Slot::Literal, _) => is_dashed || (name.role == Role::Password && has_uppercase(value)),
        (Slot::Open, Looks::Word) => value.len() >= 11 && !has_common_ending(value),
        (Slot::Open, _) => is_dashed,
        _ => false,
    }
}

/// Few words that stand alone in code or in a message are long and end otherwise.
pub fn has_common_ending(word: &str) -> bool {
    let endings = [
        "ion", "ing", "ed", "ble", "ent", "nce", "ity", "ive", "ly", "ful",
    ];
    endings.iter().any(|ending| word.ends_with(ending))
}

fn is_passphrase(phrase: &str, slot: Slot) -> bool {
    if slot == Slot::Data {
        return !is_sentence(phrase) || !phrase.starts_with(char::is_uppercase);
    }
    let count = phrase.split(' ').count();
    let has_odd_word = phrase.split(' ').any(|word| {
        let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
        word.len() >= 6 && !word.contains(['\'', '%', '{', '=']) && Looks::of(word).stands_out()
    });
    let is_list_of_words = count >= 3
        && phrase
            .bytes()
            .all(|it| it.is_ascii_lowercase() || it == b' ')
        && (count >= 12 || !mentions_a_secret(phrase));
    slot == Slot::Literal && !is_sentence(phrase) && (has_odd_word || is_list_of_words)
}

pub fn is_sentence(phrase: &str) -> bool {
    phrase.split(' ').any(|word| is_one_of(word, LITTLE_WORDS))
}

/// Whether it is `user:password` in base 64.
pub fn is_encoded_login(value: &str) -> bool {
    let is_login = |text: String| {
        let text = text.trim_end();
        text.contains(':') && !text.contains([' ', '\n', '"']) && !text.contains("://")
    };
    value.len() >= 8 && text_in_base64(value).is_some_and(is_login)
}
