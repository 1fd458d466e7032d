//! Taking out the characters that drive a terminal or hide words from a person.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Only a whole sequence matches. A terminal would let a broken one swallow the words after it.
const ESCAPE_SEQUENCE: &str = concat!(
    // Colours and the cursor: some parameters, and then one letter.
    r"\x1b\[[0-?]*(?: q|[!$]?[@-~])",
    // Titles, links and pictures: a text, up to its terminator.
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)",
    // The choice of a character set, and the commands of one character.
    r"|\x1b[()][0AB]|\x1b[78=>DEMc]",
);

const BLACK_FLAG: char = '\u{1F3F4}';
const ZERO_WIDTH_SPACE: char = '\u{200B}';

/// The only emoji that are spelled with tag characters: the flags of England, Scotland and Wales.
const TAG_FLAGS: [&str; 3] = [
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// Leaves line feeds as the only line breaks, and tabs as the only other control characters.
pub fn clean(text: &str) -> Cow<'_, str> {
    match strip_colours(text) {
        Cow::Borrowed(_) => clean_characters(text),
        Cow::Owned(plain) => clean_characters(&plain).into_owned().into(),
    }
}

fn clean_characters(text: &str) -> Cow<'_, str> {
    let mut cleaned = String::new();
    let mut copied = 0;
    let mut at = 0;
    while let Some(distance) = first_unusual(&text.as_bytes()[at..]) {
        let (before, rest) = text.split_at(at + distance);
        let c = rest.chars().next().unwrap_or_default();
        at = before.len() + c.len_utf8();
        if let Some(replacement) = replacement_for(c, before, &text[at..]) {
            cleaned.push_str(&text[copied..before.len()]);
            cleaned.push_str(replacement);
            copied = at;
        } else if c == BLACK_FLAG
            && let Some(flag) = TAG_FLAGS.iter().find(|flag| rest.starts_with(**flag))
        {
            at = before.len() + flag.len();
        }
    }
    if copied == 0 {
        text.into()
    } else {
        (cleaned + &text[copied..]).into()
    }
}

/// What takes the place of `c`, if it cannot stay.
fn replacement_for(c: char, before: &str, after: &str) -> Option<&'static str> {
    let previous = || before.chars().next_back().unwrap_or(' ');
    match c {
        '\r' if after.starts_with('\n') => Some(""),
        '\r' | '\u{2028}' | '\u{2029}' => Some("\n"),
        _ if c.is_control() => Some("\u{FFFD}"),
        _ if is_invisible(c) => Some(""),
        // Thai and Khmer divide words with one of these, so it stays after their letters.
        ZERO_WIDTH_SPACE if previous().is_ascii() || previous() == c => Some(""),
        // One selector picks a glyph. A run of them is a hidden message.
        _ if is_selector(c) && is_selector(previous()) => Some(""),
        // The selectors for ideographs mean nothing after ASCII.
        _ if is_selector(c) && c > '\u{FFFF}' && previous().is_ascii() => Some(""),
        _ => None,
    }
}

/// Where the first byte is that is not plain ASCII text.
fn first_unusual(bytes: &[u8]) -> Option<usize> {
    const CHUNK: usize = 16;
    let is_unusual = |byte: &u8| !matches!(byte, b' '..=b'~') & (*byte != b'\n') & (*byte != b'\t');
    // Testing a whole chunk without a branch compiles to vector instructions.
    let is_usual = |chunk: &&[u8; CHUNK]| !chunk.iter().fold(false, |any, b| any | is_unusual(b));
    let (chunks, _) = bytes.as_chunks::<CHUNK>();
    let usual = CHUNK * chunks.iter().take_while(is_usual).count();
    Some(usual + bytes[usual..].iter().position(is_unusual)?)
}

/// Bidi controls, invisible operators, the byte order mark, annotation marks and tag characters.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}'
        | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E007F}')
}

fn is_selector(c: char) -> bool {
    matches!(c, '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}')
}

/// Removes a terminal's colour codes, and its other escape sequences.
pub fn strip_colours(text: &str) -> Cow<'_, str> {
    static SEQUENCE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(ESCAPE_SEQUENCE).expect("the pattern is valid"));
    // Most runs meet no such text, and need not build the pattern.
    if !text.contains('\x1b') {
        return text.into();
    }
    SEQUENCE.replace_all(text, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning() {
        for (text, cleaned) in [
            ("a\r\nb\rc\u{2028}d\te", "a\nb\nc\nd\te"),
            ("\x1b[2J\0", "\u{FFFD}"),
            ("\x1b[38:5:1mred\x1b(B\x1b[m\x1b[?25h", "red"),
            ("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07", "link"),
            ("\x1b]0;no end\nwords", "\u{FFFD}]0;no end\nwords"),
            ("\x1b\x1b[0m[2J", "\u{FFFD}[2J"),
            ("pass\u{200B}word \u{202E}txt\u{E0041}", "password txt"),
            (
                "ไทย\u{200B}ไทย 👩\u{200D}💻 ❤\u{FE0F}",
                "ไทย\u{200B}ไทย 👩\u{200D}💻 ❤\u{FE0F}",
            ),
            ("❤\u{FE0F}\u{FE01}\u{FE02}", "❤\u{FE0F}"),
            (TAG_FLAGS[2], TAG_FLAGS[2]),
        ] {
            assert_eq!(clean(text), cleaned);
        }
    }
}
