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
            "Add File" => Change::Write(added_lines(body)),
            "Update File" => change_of_diff(body),
            "Delete File" => Change::Delete,
            // This follows the "Update File" heading of the file that is moved.
            "Move to" => {
                if let Some(moved) = edits.last_mut() {
                    moved.change = Change::Delete;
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

/// Reads the hunks of a unified diff as replacements.
pub fn change_of_diff(diff: &str) -> Change {
    let is_file_header = |line: &&str| line.starts_with("--- ") || line.starts_with("+++ ");
    let mut hunks = Vec::new();
    let mut hunk = Replacement::default();
    for line in diff.lines().skip_while(is_file_header) {
        if line.starts_with("@@") {
            hunks.push(std::mem::take(&mut hunk));
        }
        // Some models leave out the space before an empty line of context.
        let sign = line.bytes().next().unwrap_or(b' ');
        let text = line.get(1..).unwrap_or_default();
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
