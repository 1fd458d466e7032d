//! What the result of an edit tells of its file, beyond what the call does.

use crate::agents::patch;
use crate::io::json::{Json, Members};
use crate::model::{Act, Call, Change, Detail, FileEdit, Output};

/// See [`super::Variant`] for `has_exact_diffs`.
pub fn amend(call: &mut Call, output: &mut Output, metadata: Json, has_exact_diffs: bool) {
    let Act::Edit { edits } = &mut call.act else {
        return;
    };
    let [edit] = &mut edits[..] else {
        return;
    };
    let metadata: Members = metadata.parse().unwrap_or_default();
    let diff = metadata.get("filediff").get("patch").str();
    // A file's first line is not indented, so a diff that has it has lost nothing.
    let hunks = hunks_of(&diff).filter(|it| has_exact_diffs || it.starts_with("@@ -1,"));
    match &edit.change {
        Change::Replace(_) => {
            if let Some(hunks) = hunks {
                output.detail = Detail::Diff(hunks.into());
            }
        }
        Change::Write(content) if metadata.get("exists").is_false() => {
            edit.change = Change::Create(content.clone());
        }
        // To overwrite a file is to remove what it had, and then to write it.
        Change::Write(content) if metadata.get("exists").is_true() => {
            let old = hunks.and_then(|hunks| content_before(content, hunks));
            let removal = FileEdit {
                path: edit.path.clone(),
                change: old.map_or(Change::Delete, Change::DeleteKnown),
            };
            edits.insert(0, removal);
        }
        _ => {}
    }
}

fn hunks_of(diff: &str) -> Option<&str> {
    Some(&diff[diff.find("\n@@ ")? + 1..])
}

/// Nothing if the hunks do not lead to `content`, as when a formatter ran after the write.
fn content_before(content: &str, hunks: &str) -> Option<String> {
    // Reading the hunks would lose these.
    if hunks.contains('\r') {
        return None;
    }
    let Change::Replace(hunks) = patch::change_of_diff(hunks) else {
        return None;
    };
    let mut lines = content.split_inclusive('\n');
    let mut next_line = 1;
    let mut before = String::new();
    for hunk in hunks {
        let start = hunk.line?.max(1);
        before.extend(lines.by_ref().take(start.checked_sub(next_line)?));
        let count = hunk.new.lines().count();
        if String::from_iter(lines.by_ref().take(count)) != hunk.new {
            return None;
        }
        before += &hunk.old;
        next_line = start + count;
    }
    before.extend(lines);
    Some(before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_are_taken_back_only_if_they_fit() {
        let two = "@@ -2,1 +2,2 @@\n-b\n+B\n+C\n@@ -4,1 +5,1 @@\n-e\n+E\n";
        for (content, hunks, before) in [
            ("a\nB\nC\nd\nE\nf\n", two, Some("a\nb\nd\ne\nf\n")),
            ("a\nB\n", two, None),
            ("", "@@ -1,1 +0,0 @@\n-a\n", Some("a\n")),
        ] {
            assert_eq!(content_before(content, hunks).as_deref(), before);
        }
    }
}
