//! Joining and flattening text.

/// Appends `more` on a line of its own, unless it is blank.
pub fn push_line(text: &mut String, more: &str) {
    if more.trim().is_empty() {
        return;
    }
    if !text.is_empty() {
        text.push('\n');
    }
    text.push_str(more);
}

/// Puts each piece that is not blank on a line of its own.
pub fn join_lines(pieces: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut text = String::new();
    for piece in pieces {
        push_line(&mut text, piece.as_ref());
    }
    text
}

/// Turns each run of white space into one space, and trims both ends.
pub fn one_line(text: &str) -> String {
    let mut line = squeeze(text.trim_start(), |_| true);
    line.truncate(line.trim_end().len());
    line
}

/// Turns each run of white space into one space. `is_squeezed` says which ASCII spaces take part.
pub fn squeeze(text: &str, is_squeezed: impl Fn(u8) -> bool) -> String {
    let mut bytes = with_ascii_spaces(text).into_bytes();
    let mut len = 0;
    let mut after_space = false;
    // This loop has no branches, as words and spaces alternate too irregularly to be predicted.
    for at in 0..bytes.len() {
        let is_space = matches!(bytes[at], b' ' | b'\t'..=b'\r') & is_squeezed(bytes[at]);
        bytes[len] = if is_space { b' ' } else { bytes[at] };
        len += usize::from(!(is_space & after_space));
        after_space = is_space;
    }
    bytes.truncate(len);
    String::from_utf8(bytes).expect("only ASCII was taken out")
}

fn with_ascii_spaces(text: &str) -> String {
    let is_wide_space = |c: char| !c.is_ascii() && c.is_whitespace();
    // Every wide space starts with one of these bytes, and looking for them is much quicker.
    let is_lead_byte = |byte| matches!(byte, 0xC2 | 0xE1..=0xE3);
    let may_have_one = text
        .bytes()
        .fold(false, |any, byte| any | is_lead_byte(byte));
    if may_have_one && text.contains(is_wide_space) {
        text.replace(is_wide_space, " ")
    } else {
        text.to_owned()
    }
}

/// Whether `text` starts with `start`, ignoring the case of ASCII letters.
pub fn starts_with_any_case(text: &str, start: &str) -> bool {
    text.get(..start.len())
        .is_some_and(|own| own.eq_ignore_ascii_case(start))
}

/// Whether `text` starts with one of `starts`.
pub fn starts_with_one_of(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flattening() {
        for (text, line) in [
            ("  a \n\t b\r\n", "a b"),
            ("a\u{A0}\u{3000}b", "a b"),
            ("é — ü", "é — ü"),
            (" \n", ""),
        ] {
            assert_eq!(one_line(text), line);
        }
    }
}
