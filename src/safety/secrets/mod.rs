//! Finding credentials in text: by how they start, by their name, or by their place.
//!
//! There are no regular expressions here, because compiling them would take longer than most
//! whole runs of the program.

mod assignments;
mod names;
mod places;
mod tokens;
mod values;

use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

pub use values::MAX_PHRASE_BYTES;

/// Where the secrets in `text` are, in order and without overlaps.
pub fn find(text: &str) -> Vec<Range<usize>> {
    // Most texts are the name of a tool or of a member. No rule finds anything in one short word.
    if text.len() < 16
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
    {
        return Vec::new();
    }
    let mut found = Vec::new();
    tokens::find(text, &mut found);
    assignments::find(text, &mut found);
    places::find_in_arguments(text, &mut found);
    places::find_near_names(text, &mut found);

    found.sort_by_key(|span| span.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for span in found {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

/// The secret in a string member of a JSON object, going by the member's name.
pub fn find_in_member(name: &str, value: &str) -> Option<Range<usize>> {
    values::in_string(names::kind_of(name)?, name, value)
}

/// The kind of automaton that is quickest to build. Vector instructions do most of the searching.
fn searcher<'a>(patterns: impl IntoIterator<Item = &'a str>) -> AhoCorasick {
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .build(patterns)
        .expect("the tables are small")
}

/// How many bytes at the start of `text` pass `test`.
fn leading(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|byte| test(*byte)).count()
}

/// A span within a part of a text, as a span within the text, given where that part starts.
fn shifted(span: Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}

fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether a word reads as generated, and not as a name that someone chose. Generated words
/// change often between digits, capitals and small letters.
fn looks_random(word: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_change = |pair: &&[u8]| {
        let starts_word = pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase();
        pair.iter().all(u8::is_ascii_alphanumeric)
            && class(pair[0]) != class(pair[1])
            && !starts_word
    };
    let changes = word.as_bytes().windows(2).filter(is_change).count();
    let bytes_per_change = if has_digit(word) { 7 } else { 5 };
    changes >= 3 && changes * bytes_per_change >= word.len().min(100)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Joined at run time, so that no scanner takes this file for a leak.
    const RANDOM: [&str; 2] = ["Zx9Qw3Er7Ty1Ui5O", "p2As8Df4Gh6Jk0LzXcVb"];

    #[test]
    fn secrets_are_found_whole() {
        for (before, secret, after) in [
            ("use ", "ghp_{}", " to push"),
            ("Authorization: Bearer ", "{}", ""),
            ("DB_PASSWORD=", "hunter2", "\nPORT=80"),
            (r#"{"apiKey": ""#, "{}", r#""}"#),
            ("password: '", "correct horse battery", "'"),
            ("<secret>", "{}", "</secret>"),
            ("postgres://app:", "p@ss/w0rd", "@db.example.com/shop"),
            ("https://example.com/?key=", "{}", "&page=2"),
            ("curl -u admin:", "hunter2", " example.com"),
            ("mysql -p", "hunter2", " shop"),
            ("the password is ", "tr0ub4dor", "."),
            ("- name: API_TOKEN\n  value: ", "{}", ""),
        ] {
            let secret = secret.replace("{}", &RANDOM.concat());
            let text = format!("{before}{secret}{after}");
            let found: Vec<&str> = find(&text).into_iter().map(|span| &text[span]).collect();
            assert_eq!(found, [secret], "{text}");
        }
    }

    #[test]
    fn code_and_placeholders_stay() {
        for text in [
            "let token = read_token();",
            "password = config.password",
            "password: string;",
            "API_KEY=$API_KEY",
            "API_KEY=<your key here>",
            "API_KEY_FILE=/run/secrets/key",
            "if password == other {",
            r#"grep "password=" settings.ini"#,
            "http://localhost:8080/users/@me",
            "pip install sk-learn-is-not-a-key-at-all",
            "commit 3f9a1c07be52d48e6a90c1f7d2b3e4a5968071cd",
        ] {
            assert!(find(text).is_empty(), "{text}");
        }
    }
}
