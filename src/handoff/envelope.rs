//! The two lines around every prompt, which name its source so that a later handoff can recognise it.

const OPENING: &str = "[reader-handoff v1 ";
const CLOSING: &str = "[/reader-handoff v1 ";

pub fn opening(tool: &str, id: &str) -> String {
    format!("{OPENING}{tool} {id}]\n")
}

pub fn closing(tool: &str, id: &str) -> String {
    format!("{CLOSING}{tool} {id}]\n")
}

/// An id as one harmless word. It comes from a file's name or header, and stands outside the quote.
pub fn word(id: &str) -> String {
    id.chars().take(80).map(|c| if c.is_ascii_alphanumeric() || matches!(c, '-' | '.') { c } else { '_' }).collect()
}
