//! What a patch does to files.

use crate::base::paths;
use crate::model::{Change, FileEdit, Replacement};

/// Reads the `*** Begin Patch` format of OpenAI's models, which several agents accept.
pub fn edits(patch: &str, cwd: Option<&str>) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for section in patch.split("\n*** ") {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let Some((verb, path)) = heading.split_once(": ") else {
            continue;
        };
        let change = match verb {
            "Add File" => Change::Create(added_lines(body)),
            "Update File" => change_of_diff(body),
            "Delete File" => Change::Delete,
            // This follows the "Update File" heading of the file that is moved.
            "Move to" => {
                if let Some(moved) = edits.last_mut() {
                    moved.change = Change::MoveTo(paths::resolve(cwd, path.trim()));
                }
                change_of_diff(body)
            }
            _ => continue,
        };
        edits.push(FileEdit {
            path: paths::resolve(cwd, path.trim()),
            change,
        });
    }
    edits
}

fn added_lines(body: &str) -> String {
    body.lines()
        .flat_map(|line| [line.strip_prefix('+').unwrap_or(line), "\n"])
        .collect()
}

/// An empty hunk, at the line that a heading such as `@@ -3,2 +4,5 @@` gives.
fn hunk_under(heading: &str) -> Replacement {
    let ranges = heading.strip_prefix("@@ -").unwrap_or_default();
    let new_range = ranges.split_once(" +").unwrap_or_default().1;
    let start = new_range.split([',', ' ']).next().unwrap_or_default();
    Replacement {
        is_whole_lines: true,
        line: start.parse::<u32>().ok().map(|line| line as usize),
        ..Replacement::default()
    }
}

/// Reads the hunks of a unified diff as replacements.
pub fn change_of_diff(diff: &str) -> Change {
    let is_file_header = |line: &&str| line.starts_with("--- ") || line.starts_with("+++ ");
    let mut hunks = Vec::new();
    let mut hunk = hunk_under("");
    let mut last_sign = b' ';
    for line in diff.lines().skip_while(is_file_header) {
        if line.starts_with("@@") {
            hunks.push(std::mem::replace(&mut hunk, hunk_under(line)));
        }
        // Some models leave out the space before an empty line of context.
        let sign = line.bytes().next().unwrap_or(b' ');
        let text = line.get(1..).unwrap_or_default();
        // This is `\ No newline at end of file`, which is about the line before it.
        if sign == b'\\' && last_sign != b'+' {
            hunk.old.pop();
        }
        if sign == b'\\' && last_sign != b'-' {
            hunk.new.pop();
        }
        last_sign = sign;
        if matches!(sign, b' ' | b'-') {
            hunk.old.extend([text, "\n"]);
        }
        if matches!(sign, b' ' | b'+') {
            hunk.new.extend([text, "\n"]);
        }
    }
    hunks.push(hunk);
    hunks.retain(|hunk| hunk.old != hunk.new);
    if hunks.is_empty() {
        Change::Unknown
    } else {
        Change::Replace(hunks)
    }
}
