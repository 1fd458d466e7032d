//! Taking out the characters that drive a terminal or hide words from a person.

use std::borrow::Cow;

/// The only emoji that are spelled with tag characters: the flags of England, Scotland and Wales.
const TAG_FLAGS: [&str; 3] = [
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0065}\u{E006E}\u{E0067}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0073}\u{E0063}\u{E0074}\u{E007F}",
    "\u{1F3F4}\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
];

/// Leaves line feeds as the only line breaks, and tabs as the only other control characters.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut cleaned = String::new();
    let (mut copied, mut at) = (0, 0);
    while let Some(len) = first_unusual(&text.as_bytes()[at..]) {
        let (before, rest) = text.split_at(at + len);
        let c = rest.chars().next().unwrap_or_default();
        at = before.len() + c.len_utf8();
        let previous = || before.chars().next_back().unwrap_or(' ');
        let replacement = match c {
            '\r' if rest.starts_with("\r\n") => "",
            '\r' | '\u{2028}' | '\u{2029}' => "\n",
            _ if c.is_control() => "\u{FFFD}",
            _ if is_invisible(c) => "",
            // Thai and Khmer divide words with a zero-width space.
            '\u{200B}' if previous().is_ascii() || previous() == c => "",
            // One selector picks a glyph. A run of them is a hidden message.
            _ if is_selector(c) && (is_selector(previous()) || (c > '\u{FFFF}' && previous().is_ascii())) => "",
            '\u{1F3F4}' => {
                at =
                    TAG_FLAGS.iter().find(|flag| rest.starts_with(**flag)).map_or(at, |flag| before.len() + flag.len());
                continue;
            }
            _ => continue,
        };
        cleaned.extend([&text[copied..before.len()], replacement]);
        copied = at;
    }
    if copied == 0 { text.into() } else { (cleaned + &text[copied..]).into() }
}

/// Whole chunks are tested at once, which compiles to vector instructions.
fn first_unusual(bytes: &[u8]) -> Option<usize> {
    let is_unusual = |byte: &u8| !matches!(byte, b' '..=b'~') & (*byte != b'\n') & (*byte != b'\t');
    let chunks = bytes.as_chunks::<16>().0.iter();
    let usual = 16 * chunks.take_while(|chunk| !chunk.iter().fold(false, |any, byte| any | is_unusual(byte))).count();
    Some(usual + bytes[usual..].iter().position(is_unusual)?)
}

fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{061C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}'
        | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}' | '\u{E0000}'..='\u{E007F}')
}

fn is_selector(c: char) -> bool {
    matches!(c, '\u{FE00}'..='\u{FE0F}' | '\u{E0100}'..='\u{E01EF}')
}

/// Removes a terminal's colour and cursor codes.
pub fn strip_colours(text: &str) -> Cow<'_, str> {
    let mut pieces = text.split("\x1b[");
    let mut plain = Cow::Borrowed(pieces.next().unwrap_or_default());
    for piece in pieces {
        let ending = piece.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ';' | '?'));
        plain.to_mut().push_str(ending.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(ending));
    }
    plain
}

/// Turns each run of white space into one space.
pub fn one_line(text: &str) -> String {
    let mut line = squeeze(text.trim_start(), |_| true);
    line.truncate(line.trim_end().len());
    line
}

/// Turns each run of the white space that `counts` into one space.
pub fn squeeze(text: &str, counts: impl Fn(u8) -> bool) -> String {
    let is_wide_space = |c: char| !c.is_ascii() && c.is_whitespace();
    let may_have_wide = text.bytes().fold(false, |any, byte| any | matches!(byte, 0xC2 | 0xE1..=0xE3));
    let text =
        if may_have_wide && text.contains(is_wide_space) { text.replace(is_wide_space, " ") } else { text.to_owned() };
    // Without branches, as words and spaces alternate too irregularly to be predicted.
    let (mut bytes, mut len, mut after_space) = (text.into_bytes(), 0, false);
    for at in 0..bytes.len() {
        let is_space = matches!(bytes[at], b' ' | b'\t'..=b'\r') & counts(bytes[at]);
        bytes[len] = if is_space { b' ' } else { bytes[at] };
        len += usize::from(!(is_space & after_space));
        after_space = is_space;
    }
    bytes.truncate(len);
    String::from_utf8(bytes).expect("only ASCII was taken out")
}
