//! Ruling a file out of a search by its bytes, without parsing it.
//!
//! The sieve may pass a file that has no match, and must never stop one that has. So it asks only that
//! a phrase's words be near one another, however JSON spells them and whatever stands between.

use std::path::Path;

use regex::bytes::Regex;

use crate::error::Result;
use crate::jsonl::Source;

/// Markup between two words that are neighbours in the output, as around a command's arguments.
const SLACK_BYTES: usize = 160;
/// Words that the output can have and the file not.
const OWN_WORDS: &str = "redacted image document content unavailable output summarized stored elsewhere refused by the user \
    stopped while it ran answer subagent was started in background results are not skill unknown proposed plan handoff from \
    exec_command cmd apply_patch web_search";
/// What can hide a word from a search of bytes: a letter or digit as an escape, or an invisible character inside it.
const DISGUISES: &str = r"(?-u)\\u00(?:3[0-9]|[46][1-9a-fA-F]|[57][0-9aA])|\\u(?:200[bBeEfF]|202[a-eA-E]|206|feff|FEFF|061[cC]|db40|DB40)|\xE2\x80[\x8B\x8E\x8F\xAA-\xAE]|\xE2\x81[\xA0-\xAF]|\xEF\xBB\xBF|\xD8\x9C|\xF3\xA0";

pub struct Sieve {
    /// The longest word first. Empty if no word can be relied on.
    words: Vec<Regex>,
    reach: usize,
    disguise: Regex,
    /// The names of the files of stored output that may hold the phrase.
    side_files: Vec<String>,
}

impl Sieve {
    pub fn new(phrase: &str) -> Self {
        // In a call's input, `\n` is written for a line break.
        let phrase = phrase.replace("\\n", " ").replace("\\t", " ");
        let mut words: Vec<&str> = phrase
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !OWN_WORDS.contains(&word.to_lowercase()))
            .collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let words = words.into_iter().take(4).filter_map(|word| Regex::new(&pattern(word)).ok()).collect();
        let disguise = Regex::new(DISGUISES).expect("the pattern is valid");
        Self { words, reach: 6 * phrase.len() + SLACK_BYTES, disguise, side_files: Vec::new() }
    }

    /// Takes note of a file that transcripts refer to by name.
    pub fn add_side_file(&mut self, path: &Path) {
        self.side_files.extend(path.file_name().map(|name| name.to_string_lossy().into_owned()));
    }

    pub fn passes(&self, source: &Source) -> Result<bool> {
        let mentions_side_file =
            |bytes: &[u8]| self.side_files.iter().any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some());
        if self.words.is_empty() || self.side_files.len() > 16 {
            return Ok(true);
        }
        Ok(source
            .find_forward(|lines| (self.passes_bytes(lines.bytes) || mentions_side_file(lines.bytes)).then_some(()))?
            .is_some())
    }

    pub fn passes_bytes(&self, bytes: &[u8]) -> bool {
        let Some((longest, others)) = self.words.split_first() else { return true };
        let near =
            |start: usize, end: usize| &bytes[start.saturating_sub(self.reach)..bytes.len().min(end + self.reach)];
        longest.find_iter(bytes).any(|found| others.iter().all(|word| word.is_match(near(found.start(), found.end()))))
            || self.disguise.is_match(bytes)
    }
}

/// A word in any letter case, with each character beyond ASCII as itself or as JSON's escape.
fn pattern(word: &str) -> String {
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect::<String>();
    let spellings = |c: char| {
        if c.is_ascii() {
            return format!("(?-u:{c})");
        }
        let cases = [c]
            .into_iter()
            .chain(c.to_lowercase())
            .chain(c.to_uppercase())
            .chain(matches!(c, 'σ' | 'Σ').then_some('ς'));
        format!("(?:{c}|{})", cases.map(escape).collect::<Vec<_>>().join("|"))
    };
    format!("(?i){}", word.chars().map(spellings).collect::<String>())
}
