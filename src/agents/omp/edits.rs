//! What an edit did. Its call names lines by number and lacks their old text, so the change is read
//! from its result.

use crate::agents::patch;
use crate::agents::pi::entry::Entry;
use crate::agents::tools::arguments;
use crate::base::paths;
use crate::io::json::{Json, Members};
use crate::model::{Act, Change, FileEdit, Replacement};

/// What the call alone tells, which is all that an export keeps. Its patch has a section for each
/// file, under a line such as `[cart.py#1BAB]`.
pub fn in_patch(input: &str, cwd: Option<&str>) -> Option<Act> {
    let patch = arguments(input)?.get("input").text()?;
    let mut edits = Vec::new();
    let mut has_section = false;
    let mut is_in_file = false;
    for line in patch.lines() {
        if let Some(path) = section_path(line) {
            has_section = true;
            is_in_file = !path.contains("://");
            if is_in_file {
                edits.push(edit(paths::resolve(cwd, path), Change::Unknown));
            }
        } else if is_in_file && let Some(last) = edits.last_mut() {
            if line.trim_end() == "REM" {
                last.change = Change::Delete;
            } else if let Some(target) = line.strip_prefix("MV ") {
                let target = paths::resolve(cwd, target.trim().trim_matches('"'));
                last.change = Change::MoveTo(target.clone());
                edits.push(edit(target, Change::Unknown));
            }
        }
    }
    if !has_section {
        // A setting gives the tool the patches of OpenAI's models instead.
        edits = Some(patch::edits(&patch, cwd)).filter(|edits| !edits.is_empty())?;
    }
    Some(Act::Edit { edits })
}

fn section_path(line: &str) -> Option<&str> {
    let heading = line.trim_end().strip_prefix('[')?.strip_suffix(']')?;
    Some(heading.rsplit_once('#')?.0)
}

fn edit(path: String, change: Change) -> FileEdit {
    FileEdit { path, change }
}

/// What an edit's result says of one file.
pub struct EditedFile<'a> {
    path: String,
    details: Members<'a>,
}

impl<'a> EditedFile<'a> {
    pub fn all_in(entry: &Entry<'a>) -> Vec<Self> {
        let name = entry.message.tool_name;
        if !name.is("edit") && !name.is("apply_patch") {
            return Vec::new();
        }
        let details: Members = entry.message.details.parse().unwrap_or_default();
        let files = details.get("perFileResults").parse();
        let files = files.unwrap_or_else(|| vec![details]);
        files.into_iter().filter_map(Self::of).collect()
    }

    fn of(details: Members<'a>) -> Option<Self> {
        let path = paths::normalize(&details.get("path").text()?);
        if details.get("isError").is_true() || is_sessions_own(&path) {
            return None;
        }
        Some(Self { path, details })
    }

    /// The paths of [`Self::edits`], without the cost of decoding the changes.
    pub fn paths(&self) -> impl Iterator<Item = String> {
        self.moved_from().into_iter().chain([self.path.clone()])
    }

    pub fn edits(&self) -> impl Iterator<Item = FileEdit> {
        let moved = |source| edit(source, Change::MoveTo(self.path.clone()));
        let changed = edit(self.path.clone(), self.change());
        self.moved_from().map(moved).into_iter().chain([changed])
    }

    /// The client keeps this only for a small file.
    pub fn old_text(&self) -> Option<String> {
        self.details.get("oldText").text().map(String::from)
    }

    fn moved_from(&self) -> Option<String> {
        Some(paths::normalize(&self.details.get("sourcePath").text()?))
    }

    fn change(&self) -> Change {
        let new_text = self.details.get("newText").text().map(String::from);
        match (&*self.details.get("op").str(), self.old_text(), new_text) {
            ("delete", Some(old), _) => Change::DeleteKnown(old),
            ("delete", None, _) => Change::Delete,
            ("create", _, Some(new)) => Change::Create(new),
            (_, Some(old), Some(new)) => Change::Replace(vec![Replacement {
                old,
                new,
                everywhere: false,
                is_whole_lines: true,
                line: Some(1),
            }]),
            _ => change_of_rows(self.details.get("diff")),
        }
    }
}

/// Whether `path` is behind a `local://` address, in the folder `<time>Z_<id>/local`.
fn is_sessions_own(path: &str) -> bool {
    let mut folders = path.split("/local/").map(paths::file_name);
    path.contains("/local/") && folders.any(|name| name.contains("Z_"))
}

/// Reads a diff whose rows are like `-2|old`. It has no headings, so a gap in the numbers of the
/// old lines starts a hunk.
fn change_of_rows(diff: Json) -> Change {
    let mut unified = String::new();
    let mut next_old_line = None;
    let mut growth = 0;
    for (sign, number, text) in diff.str().lines().filter_map(row) {
        let old_line = if sign == "+" { number - growth } else { number };
        if next_old_line != Some(old_line) && (sign != "+" || next_old_line.is_none()) {
            unified += &format!("@@ -{old_line} +{} @@\n", old_line + growth);
            next_old_line = Some(old_line);
        }
        match sign {
            "+" => growth += 1,
            "-" => growth -= 1,
            _ => {}
        }
        if sign != "+" {
            next_old_line = Some(number + 1);
        }
        unified += &format!("{sign}{text}\n");
    }
    patch::change_of_diff(&unified)
}

fn row(line: &str) -> Option<(&str, i64, &str)> {
    let (sign, rest) = line.split_at_checked(1)?;
    let (number, text) = rest.split_once('|')?;
    Some((sign, number.trim().parse::<u32>().ok()?.into(), text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_between_rows_starts_a_hunk() {
        let diff = r#"" 1|a\n-2|b\n+2|B\n+3|C\n 3|c\n\n 40|x\n-41|y\n 42|z""#;
        let Change::Replace(hunks) = change_of_rows(Json::of(diff)) else {
            panic!("it has no hunks");
        };
        let hunks: Vec<_> = hunks
            .iter()
            .map(|it| (it.line, &*it.old, &*it.new))
            .collect();
        let expected = [
            (Some(1), "a\nb\nc\n", "a\nB\nC\nc\n"),
            (Some(41), "x\ny\nz\n", "x\nz\n"),
        ];
        assert_eq!(hunks, expected);
    }
}
