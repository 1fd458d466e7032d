//! Ruling a file out of a search by its bytes, without parsing it.
//!
//! The sieve may pass a file that has no match, but it must never stop one that has. So it asks
//! only that a phrase's words be in one record, however JSON spells them. Words that are neighbours
//! in the output can be far apart there, as a skill's name and its arguments are.

use std::cmp::Reverse;
use std::path::Path;

use memchr::memmem;
use regex::bytes::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::agents::AGENTS;
use crate::base::error::Result;
use crate::io::jsonl::Block;
use crate::io::source::Source;
use crate::model::{IMAGE, UNAVAILABLE};

/// How much white space can stand between two words of a text that has several lines.
const SLACK_BYTES: usize = 160;
/// The longest escape of one byte, such as `\u0041`.
const MAX_ESCAPE_BYTES: usize = 6;
const MAX_WORDS: usize = 4;
/// With more files than this to look for, parsing the transcript is about as quick.
const MAX_STORED_OUTPUTS: usize = 16;

/// Text that the output can have for any agent, although the file does not.
const ADDED_WORDS: &[&str] = &[
    IMAGE,
    UNAVAILABLE,
    "redacted",
    "unknown",
    "a handoff from another session",
];

/// What can hide a word from a search of bytes.
const DISGUISES: &str = concat!(
    // A letter or a digit, written as an escape.
    r"(?-u)\\u00(?:3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])",
    // An invisible character, which the gate takes out of the word, as an escape or in UTF-8.
    r"|\\u(?:200[bBeEfF]|202[a-eA-E]|206|feff|FEFF|061[cC]|db40|DB40)",
    r"|\xE2\x80[\x8B\x8E\x8F\xAA-\xAE]|\xE2\x81[\xA0-\xAF]|\xEF\xBB\xBF|\xD8\x9C|\xF3\xA0",
    // The start of a terminal's escape sequence, which the gate takes out too.
    r"|\\u001[bB]",
);
/// The usual escape sequences. They are too common to let every file with one pass.
const COLOUR_CODE: &str = r"(?-u)(?:\\+u001[bB]|\x1B)\[[0-9;:?]*[A-Za-z]";

pub struct Sieve {
    /// The longest word first. It is empty if no word of the phrase can be relied on.
    words: Vec<Regex>,
    /// How far from the longest word's line the others can be.
    reach: usize,
    disguise: Regex,
    colour_code: Regex,
    /// The names of the files of stored output that may hold the phrase.
    stored_outputs: Vec<String>,
}

impl Sieve {
    pub fn new(phrase: &str) -> Self {
        // A call's input is printed as JSON, in which these stand for white space.
        let phrase = phrase.replace("\\n", " ").replace("\\t", " ");
        let added = added_words();
        let mut words: Vec<&str> = phrase
            .split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c))
            .map(|word| word.trim_start_matches(is_combining_mark))
            .collect();
        words.retain(|word| !added.contains(&word.to_lowercase()));
        words.sort_by_key(|word| Reverse(word.len()));
        let patterns = words
            .into_iter()
            .take(MAX_WORDS)
            .map(|word| in_any_form(word, pattern_for));
        Self {
            words: patterns
                .filter_map(|pattern| Regex::new(&pattern).ok())
                .collect(),
            reach: MAX_ESCAPE_BYTES * phrase.len() + SLACK_BYTES,
            disguise: Regex::new(DISGUISES).expect("the pattern is valid"),
            colour_code: Regex::new(COLOUR_CODE).expect("the pattern is valid"),
            stored_outputs: Vec::new(),
        }
    }

    /// From now on, a transcript that names this file passes.
    pub fn add_stored_output(&mut self, path: &Path) {
        if let Some(name) = path.file_name() {
            self.stored_outputs
                .push(name.to_string_lossy().into_owned());
        }
    }

    pub fn passes(&self, source: &Source) -> Result<bool> {
        if self.words.is_empty() || self.stored_outputs.len() > MAX_STORED_OUTPUTS {
            return Ok(true);
        }
        let found = source.find_forward(|block| {
            let is_named = |name: &String| memmem::find(block.bytes, name.as_bytes()).is_some();
            let passes = self.passes_bytes(block.bytes) || self.stored_outputs.iter().any(is_named);
            passes.then_some(())
        })?;
        Ok(found.is_some())
    }

    pub fn passes_bytes(&self, bytes: &[u8]) -> bool {
        if self.has_words(bytes) {
            return true;
        }
        if !self.has_disguise(bytes) {
            return false;
        }
        let plain = self.colour_code.replace_all(bytes, b"");
        self.has_words(&plain) || self.has_disguise(&plain)
    }

    fn has_disguise(&self, bytes: &[u8]) -> bool {
        // As a part of the pattern, this single byte would keep it from using vector instructions.
        self.disguise.is_match(bytes) || memchr::memchr(b'\x1B', bytes).is_some()
    }

    fn has_words(&self, bytes: &[u8]) -> bool {
        let Some((longest, others)) = self.words.split_first() else {
            return true;
        };
        let mut from = 0;
        while let Some(found) = longest.find_at(bytes, from) {
            let line = Block { offset: 0, bytes }.line_at(found.start());
            let start = line.offset as usize;
            from = start + line.bytes.len();
            let near = &bytes[start.saturating_sub(self.reach)..bytes.len().min(from + self.reach)];
            if others.iter().all(|word| word.is_match(near)) {
                return true;
            }
        }
        false
    }
}

/// A pattern for a word whose accents are part of their letters, or stand after them.
pub fn in_any_form(word: &str, pattern_for: fn(&str) -> String) -> String {
    let mut forms: Vec<String> = vec![word.nfc().collect(), word.into(), word.nfd().collect()];
    forms.dedup();
    let patterns: Vec<String> = forms.iter().map(|form| pattern_for(form)).collect();
    format!("(?:{})", patterns.join("|"))
}

/// All the text that any adapter, or the gate, can add, in lower case.
fn added_words() -> String {
    let of_agents = AGENTS.iter().flat_map(|agent| agent.added_words);
    let texts: Vec<&str> = of_agents.chain(ADDED_WORDS).copied().collect();
    texts.join(" ").to_lowercase()
}

/// Matches a word in any letter case, with each character beyond ASCII as itself or as an escape.
fn pattern_for(word: &str) -> String {
    let mut pattern = String::from("(?i)");
    for c in word.chars() {
        if c.is_ascii() {
            pattern += &format!("(?-u:{c})");
            continue;
        }
        let mut cases: Vec<char> = c
            .to_lowercase()
            .chain(c.to_uppercase())
            .chain([c])
            .collect();
        // The final sigma is a third case, which neither conversion gives.
        if matches!(c, 'σ' | 'Σ') {
            cases.push('ς');
        }
        let escapes: Vec<String> = cases.into_iter().map(pattern_for_escape).collect();
        pattern += &format!("(?:{c}|{})", escapes.join("|"));
    }
    pattern
}

fn pattern_for_escape(c: char) -> String {
    c.encode_utf16(&mut [0; 2])
        .iter()
        .map(|unit| format!(r"\\u{unit:04x}"))
        .collect()
}
