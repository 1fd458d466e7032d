//! What a patch does to files.

use crate::json::Json;
use crate::project;
use crate::session::{Change, How, Replacement};

/// Reads the `*** Begin Patch` format of OpenAI's models.
pub fn changes(patch: &str, cwd: Option<&str>) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for section in patch.split("\n*** ") {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let Some((verb, path)) = heading.split_once(": ") else { continue };
        let how = match verb {
            "Add File" => {
                How::Write(body.lines().flat_map(|line| [line.strip_prefix('+').unwrap_or(line), "\n"]).collect())
            }
            "Update File" => hunks(body),
            "Delete File" => How::Delete,
            "Move to" => {
                changes.last_mut().into_iter().for_each(|moved| moved.how = How::Delete);
                hunks(body)
            }
            _ => continue,
        };
        changes.push(Change { path: project::resolve(cwd, path.trim()), how });
    }
    changes
}

/// Reads the hunks of a unified diff as replacements.
fn hunks(diff: &str) -> How {
    let mut replacements: Vec<Replacement> = Vec::new();
    let empty = || Replacement { old: String::new(), new: String::new(), all: false };
    for line in diff.lines().skip_while(|line| line.starts_with("--- ") || line.starts_with("+++ ")) {
        if line.starts_with("@@") || replacements.is_empty() {
            replacements.push(empty());
        }
        let (Some(hunk), text) = (replacements.last_mut(), line.get(1..).unwrap_or_default()) else { continue };
        if matches!(line.as_bytes().first(), Some(b' ' | b'-') | None) {
            hunk.old.extend([text, "\n"]);
        }
        if matches!(line.as_bytes().first(), Some(b' ' | b'+') | None) {
            hunk.new.extend([text, "\n"]);
        }
    }
    replacements.retain(|hunk| hunk.old != hunk.new);
    if replacements.is_empty() { How::Unknown } else { How::Replace(replacements) }
}

/// Reads Codex's record of a patch, which has each file's change under its path.
pub fn applied(changes: Json, cwd: Option<&str>) -> Vec<Change> {
    let changes: serde_json::Map<String, serde_json::Value> = changes.parse().unwrap_or_default();
    changes.iter().flat_map(|(path, change)| file_changes(path, change, cwd)).collect()
}

fn file_changes(path: &str, change: &serde_json::Value, cwd: Option<&str>) -> Vec<Change> {
    let how = match change["type"].as_str() {
        Some("add") => change["content"].as_str().map_or(How::Unknown, |content| How::Write(content.into())),
        Some("delete") => How::Delete,
        _ => hunks(change["unified_diff"].as_str().unwrap_or_default()),
    };
    let of = |path, how| Change { path: project::resolve(cwd, path), how };
    match change["move_path"].as_str() {
        Some(target) => vec![of(path, How::Delete), of(target, how)],
        None => vec![of(path, how)],
    }
}
