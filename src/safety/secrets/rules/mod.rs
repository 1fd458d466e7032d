//! The places where secrets stand. Each file here is one rule.

mod addresses;
mod assignments;
mod commands;
mod files;
mod keys;
mod long_words;
mod pairs;
mod passwords;
mod sentences;
mod tables;
mod tokens;
mod unnamed;

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::judge::{self, Slot};
use super::names::{CUES, Name, OTHER_SCRIPTS, Role, STEMS};
use super::{Secret, head, leading, searcher, span_of, tail, trailing, values};
use crate::model::Material;

const MAX_NAME_BYTES: usize = 80;

/// A text that is being searched, and what has been found in it.
struct Page<'a> {
    text: &'a str,
    /// The same in lower case, byte for byte.
    lower: &'a str,
    material: Material,
    found: Vec<Secret>,
}

/// Those rules come first that know best what kind of secret they have found.
pub fn apply(text: &str, material: Material) -> Vec<Secret> {
    let mut page = Page {
        text,
        lower: &text.to_ascii_lowercase(),
        material,
        found: Vec::new(),
    };
    let unexplained_words = long_words::find(&mut page);
    let mut names = names_in(text, page.lower);
    // Code is full of keys and tokens, and only a generated word could make one of them a secret.
    if unexplained_words.is_empty() {
        names.retain(|name| name.role != Role::Vague || name.is_variable());
    }
    // Most texts have no name left and no flag, and so nothing that these rules look for.
    if !names.is_empty() {
        keys::find(&mut page);
    }
    if !names.is_empty() || commands::has_flag(text) {
        commands::find(&mut page);
    }
    addresses::find(&mut page);
    find_named(&mut page, &names);
    if !names.is_empty() || material.is_for_secrets() {
        files::find(&mut page);
    }
    passwords::find_anywhere(&mut page);
    unnamed::find(&mut page, &unexplained_words);
    page.found
}

/// Applies the rules that start from a name such as `DB_PASSWORD`, the surest first.
fn find_named(page: &mut Page, names: &[Name]) {
    let mut table_end = 0;
    let mut long_secret_end = 0;
    for name in names {
        let start = page.span_of(name.text).start;
        if start < long_secret_end {
            continue;
        }
        let found_before = page.found.len();
        for rule in [
            assignments::find,
            pairs::find,
            sentences::find,
            passwords::find_near,
        ] {
            if page.found.len() == found_before {
                rule(page, name);
            }
        }
        if let Some(secret) = page.found.get(found_before)
            && secret.span.len() > MAX_NAME_BYTES
        {
            long_secret_end = secret.span.end;
        }
        if start >= table_end {
            table_end = tables::find(page, name);
        }
    }
}

fn names_in<'a>(text: &'a str, lower: &str) -> Vec<Name<'a>> {
    static ASCII: LazyLock<AhoCorasick> =
        LazyLock::new(|| searcher(CUES.iter().map(|(cue, _)| cue).chain(STEMS)));
    static OTHERS: LazyLock<AhoCorasick> =
        LazyLock::new(|| searcher(OTHER_SCRIPTS.iter().flat_map(|(_, words)| *words)));

    let mut names = Vec::new();
    let mut done = 0;
    for stem in ASCII.find_iter(lower) {
        if let Some((_, role)) = CUES.get(stem.pattern().as_usize()) {
            names.push(named(&text[stem.range()], *role));
        } else if stem.end() > done {
            // A stem may start or end with a sign, but its second byte is within the name.
            let name = name_around(text, stem.start() + 1);
            let span = span_of(name, text);
            done = span.end;
            names.extend(Name::rate(name, word_before(&text[..span.start])));
        }
    }
    if !text.is_ascii() {
        for stem in OTHERS.find_iter(text) {
            let rest = head(&text[stem.end()..], MAX_NAME_BYTES);
            let is_in_ending =
                |c: char| c.is_lowercase() && text[..stem.end()].ends_with(char::is_lowercase);
            let ending = rest.len() - rest.trim_start_matches(is_in_ending).len();
            let (role, _) = OTHER_SCRIPTS
                .iter()
                .find(|(_, words)| words.contains(&&text[stem.range()]))
                .expect("it is from there");
            names.push(named(&text[stem.start()..stem.end() + ending], *role));
        }
        names.sort_by_key(|name| name.text.as_ptr());
    }
    names
}

fn named(text: &str, role: Role) -> Name<'_> {
    Name {
        text,
        ..Name::unspoken(role)
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn name_around(text: &str, at: usize) -> &str {
    let start = at - trailing(tail(&text[..at], MAX_NAME_BYTES), is_name_byte);
    let end = at + leading(head(&text[at..], MAX_NAME_BYTES), is_name_byte);
    text[start..end].trim_end_matches(['.', '-'])
}

/// The word that `before` ends with, if one space follows it.
fn word_before(before: &str) -> &str {
    let before = tail(before.strip_suffix(' ').unwrap_or_default(), 16);
    &before[before.len() - trailing(before, |it| it.is_ascii_alphabetic() || it == b'-')..]
}

impl<'a> Page<'a> {
    /// Where a slice of the text is.
    fn span_of(&self, part: &str) -> std::ops::Range<usize> {
        span_of(part, self.text)
    }

    fn before(&self, part: &str) -> &'a str {
        &self.text[..self.span_of(part).start]
    }

    fn after(&self, part: &str) -> &'a str {
        &self.text[self.span_of(part).end..]
    }

    /// All of the text from where a slice of it starts.
    fn from(&self, part: &str) -> &'a str {
        &self.text[self.span_of(part).start..]
    }

    /// Notes that a slice of the text is a secret.
    fn add(&mut self, secret: &str, kind: &'static str) {
        let mut span = self.span_of(secret);
        span.end = span.start + values::whole(secret, &self.text[span.start..]).len();
        if !span.is_empty() {
            span.end = long_words::end_with_wrapped_lines(self.text, &span);
            self.found.push(Secret {
                span,
                kind,
                is_self_evident: false,
            });
        }
    }

    /// The same for one that is known by its shape alone.
    fn add_self_evident(&mut self, secret: &str, kind: &'static str) {
        self.add(secret, kind);
        let end = self.span_of(secret).end;
        if let Some(added) = self.found.last_mut() {
            added.is_self_evident = added.span.end == end;
        }
    }

    /// Notes what is secret in a slice of the text that is the value of `name`.
    fn judge(&mut self, name: &Name, value: &str, slot: Slot) {
        for span in judge::secrets_in(name, value, slot) {
            self.add(&value[span], name.role.kind());
        }
    }
}
