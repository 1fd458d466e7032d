//! Cutting text, never inside a grapheme cluster.

use unicode_segmentation::{GraphemeCursor, UnicodeSegmentation};
use unicode_width::UnicodeWidthStr;

/// The start of `text`, in at most `max` characters. Nothing if all of it fits.
pub fn first_chars(text: &str, max: usize) -> Option<&str> {
    let start = text.as_bytes().get(..=max)?;
    let end = if start.is_ascii() {
        max
    } else {
        text.char_indices().nth(max)?.0
    };
    Some(first_bytes(text, end))
}

pub fn first_bytes(text: &str, max: usize) -> &str {
    let end = text.floor_char_boundary(max);
    let mut cursor = GraphemeCursor::new(end, text.len(), true);
    if cursor.is_boundary(text, 0) == Ok(true) {
        return &text[..end];
    }
    &text[..cursor.prev_boundary(text, 0).ok().flatten().unwrap_or(0)]
}

pub fn last_bytes(text: &str, max: usize) -> &str {
    let start = text.ceil_char_boundary(text.len().saturating_sub(max));
    let mut cursor = GraphemeCursor::new(start, text.len(), true);
    if cursor.is_boundary(text, 0) == Ok(true) {
        return &text[start..];
    }
    &text[cursor
        .next_boundary(text, 0)
        .ok()
        .flatten()
        .unwrap_or(text.len())..]
}

/// `text` in exactly `columns` of a terminal, padded or cut.
pub fn to_columns(text: &str, columns: usize) -> String {
    let mut fitted = String::new();
    if text.width() <= columns {
        fitted.push_str(text);
    } else {
        let mut used = "…".width();
        for grapheme in text.graphemes(true) {
            used += grapheme.width();
            if used > columns {
                break;
            }
            fitted.push_str(grapheme);
        }
        fitted.push('…');
    }
    let padding = columns.saturating_sub(fitted.width());
    fitted + &" ".repeat(padding)
}
