//! What one edit did, in a few lines for a reader. `reader diff` has the real patch.

use similar::{ChangeTag, TextDiff};

use crate::facts::calls;
use crate::model::{Change, FileEdit, Material};
use crate::safety::{Gate, Inert};

const MAX_BYTES: usize = 2500;
/// What is gone matters less than what took its place.
const MAX_REMOVED_LINES: usize = 3;
/// Comparing takes more than linear time, and only a start is shown anyway.
const MAX_COMPARED_CHARS: usize = 20_000;

/// Empty if the call does not tell what it changed.
pub fn of(edits: &[FileEdit], folder: Option<&str>, gate: &Gate) -> Inert {
    let mut parts = Vec::new();
    for edit in edits.iter().take(10) {
        let gate = gate.reading(Material::of_file(&edit.path));
        let start = |text: &str| gate.truncated(text, MAX_COMPARED_CHARS).0;
        let lines = match &edit.change {
            Change::Write(content) | Change::Create(content) | Change::Append(content) => {
                changed_lines("", &start(content))
            }
            Change::Replace(replacements) => {
                let each = replacements.iter().take(20);
                each.flat_map(|it| changed_lines(&start(&it.old), &start(&it.new)))
                    .collect()
            }
            _ => continue,
        };
        if edits.len() > 1 {
            parts.push(gate.name(calls::relative(&edit.path, folder)).after("*** "));
        }
        let diff = gate.whole(&lines.join("\n"));
        parts.push(diff.shortened(MAX_BYTES, MAX_BYTES));
    }
    Inert::joined(parts, "\n")
}

/// Each change comes with one line before it, to show where it is.
fn changed_lines(old: &str, new: &str) -> Vec<String> {
    // A last line without its break would differ from the same line with one.
    let ended = |text: &str| match text.trim_end_matches('\n') {
        "" => String::new(),
        lines => format!("{lines}\n"),
    };
    let (old, new) = (ended(old), ended(new));
    let diff = TextDiff::from_lines(&old, &new);
    let changes: Vec<_> = diff.iter_all_changes().collect();
    let runs: Vec<_> = changes.chunk_by(|a, b| a.tag() == b.tag()).collect();
    let mut lines = Vec::new();
    for (at, run) in runs.iter().enumerate() {
        let shown = match run[0].tag() {
            ChangeTag::Equal if at + 1 == runs.len() => continue,
            ChangeTag::Equal => &run[run.len() - 1..],
            ChangeTag::Delete if run.len() > MAX_REMOVED_LINES + 1 => &run[..MAX_REMOVED_LINES],
            _ => run,
        };
        if at > 0 && run[0].tag() == ChangeTag::Equal && run.len() > 1 {
            lines.push(" ...".into());
        }
        lines.extend(
            shown
                .iter()
                .map(|it| format!("{}{}", it.tag(), it.value().trim_end())),
        );
        if run[0].tag() == ChangeTag::Delete && shown.len() < run.len() {
            lines.push(format!("-[... {} more lines ...]", run.len() - shown.len()));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes() {
        for (old, new, lines) in [
            ("a\nb\nc\nd", "a\nb\nC\nd", " b|-c|+C"),
            ("a", "a\nb", " a|+b"),
            ("", "a\n", "+a"),
            ("a\nb\nc\nd\ne", "A\nb\nc\nd\nE", "-a|+A| ...| d|-e|+E"),
            ("1\n2\n3\n4\n5", "x", "-1|-2|-3|-[... 2 more lines ...]|+x"),
        ] {
            assert_eq!(changed_lines(old, new).join("|"), lines);
        }
    }
}
