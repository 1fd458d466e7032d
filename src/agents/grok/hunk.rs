//! The lines that an edit changed, as a unified diff.

use crate::io::json::Json;

/// `content` is that of an edit's result. The client keeps what stands before the edit in its first
/// line, but not what follows it in its last. So only an edit that ends with a line has a hunk.
pub fn of_edit(content: Json) -> Option<String> {
    let diff = content
        .items()
        .into_iter()
        .find(|it| it.get("type").is("diff"))?;
    // Each of several replacements has the others in its context, already made.
    let [edit] = diff.get("_meta").get("details").items()[..] else {
        return None;
    };
    let text = |name| edit.get(name).text();
    let (old, new) = (text("old_string")?, text("new_string")?);
    if !old.ends_with('\n') || !new.ends_with('\n') {
        return None;
    }
    let (before, after) = (text("context_before")?, text("context_after")?);
    let prefix = text("line_prefix")?;
    let line = usize::try_from(edit.get("old_line").number()?).ok()?;
    let start = line.checked_sub(before.lines().count())?;

    let mut hunk = format!("@@ -{start} +{start} @@\n");
    let (old, new) = (format!("{prefix}{old}"), format!("{prefix}{new}"));
    for (sign, lines) in [(' ', &*before), ('-', &old), ('+', &new), (' ', &after)] {
        for line in lines.split_inclusive('\n') {
            hunk.push(sign);
            hunk += line;
        }
    }
    if !hunk.ends_with('\n') {
        hunk += "\n\\ No newline at end of file\n";
    }
    Some(hunk)
}
