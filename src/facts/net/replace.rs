//! Making a replacement in a file's content, as the clients do.

use crate::model::Replacement;

/// A transcript could otherwise double a content with each edit.
pub(super) const MAX_CONTENT_BYTES: usize = 16 << 20;

/// Nothing if the replacement does not fit the content, or fits it in several places.
pub fn replaced(content: &str, replacement: &Replacement) -> Option<String> {
    // Clients keep a file's own line endings, whichever the model wrote.
    let line_end = match content.split_once('\n') {
        Some((first_line, _)) if first_line.ends_with('\r') => "\r\n",
        _ => "\n",
    };
    let respelled = |text: &str| text.replace("\r\n", "\n").replace('\n', line_end);
    let (mut old, new) = (respelled(&replacement.old), respelled(&replacement.new));
    if old.is_empty() {
        return if content.is_empty() { Some(new) } else { None };
    }
    if replacement.is_whole_lines {
        return with_lines_replaced(content, &old, &new, replacement.line);
    }
    // When a line's text is deleted, clients delete its line break too.
    if new.is_empty() && !old.ends_with('\n') && content.contains(&format!("{old}{line_end}")) {
        old.push_str(line_end);
    }
    let count = content.matches(&old).count();
    let is_clear = count == 1 || (count > 1 && replacement.everywhere);
    if is_clear && content.len() + count * new.len() <= MAX_CONTENT_BYTES {
        Some(content.replace(&old, &new))
    } else {
        None
    }
}

fn with_lines_replaced(content: &str, old: &str, new: &str, line: Option<usize>) -> Option<String> {
    let mut places = Vec::new();
    let mut start = 0;
    for (number, text) in (1..).zip(content.split_inclusive('\n')) {
        if content[start..].starts_with(old) {
            places.push((number, start));
        }
        start += text.len();
    }
    if places.len() > 1 {
        places.retain(|(number, _)| Some(*number) == line);
    }
    let (_, start) = *places.first()?;
    Some([&content[..start], new, &content[start + old.len()..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacing() {
        for (content, old, new, line, expected) in [
            ("a b\n", "b", "c", None, Some("a c\n")),
            ("a\r\nb\r\n", "a\nb", "c\nd", None, Some("c\r\nd\r\n")),
            ("a\nb\n", "a", "", None, Some("b\n")),
            ("a a\n", "a", "b", None, None),
            ("a\n", "z", "b", None, None),
            ("ba\na\na\n", "a\n", "c\n", Some(3), Some("ba\na\nc\n")),
            ("a\na\n", "a\n", "c\n", Some(7), None),
        ] {
            let replacement = Replacement {
                old: old.into(),
                new: new.into(),
                everywhere: false,
                is_whole_lines: line.is_some(),
                line,
            };
            assert_eq!(replaced(content, &replacement).as_deref(), expected);
        }
    }
}
