//! The lines that an edit changed, from the diff that the user was shown.

use super::event::Data;

/// Nothing for a patch of several files, as a result has room for one file's diff.
pub fn of_edit(result: &Data) -> Option<String> {
    if result.file_edits.items().len() != 1 {
        return None;
    }
    let diff = result.result.shown.text()?;
    let (_, hunks) = diff.strip_prefix("\ndiff --git ")?.split_once("\n@@ ")?;
    with_true_end(&format!("@@ {hunks}"))
}

/// The client takes what follows a file's last line break for a line, even if that is nothing, and
/// never marks a missing break. So a diff's last line cannot be taken as it stands.
fn with_true_end(hunks: &str) -> Option<String> {
    let hunks = hunks.trim_end_matches('\n');
    let (rest, last_line) = hunks.rsplit_once('\n')?;
    let context = hunks.rsplit('\n').take_while(|line| line.starts_with(' '));
    match context.count() {
        0 => None,
        // Only the file's end cuts the context this short.
        1 if last_line != " " => Some(format!("{hunks}\n\\ No newline at end of file\n")),
        _ => Some(format!("{rest}\n")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends() {
        for (hunks, expected) in [
            ("-a\n+b\n \n", Some("-a\n+b\n")),
            ("-a\n+b\n c\n \n", Some("-a\n+b\n c\n")),
            ("-a\n+b\n c\n d\n e\n", Some("-a\n+b\n c\n d\n")),
            ("+b\n c\n", Some("+b\n c\n\\ No newline at end of file\n")),
            ("-a\n+b\n", None),
        ] {
            assert_eq!(with_true_end(hunks).as_deref(), expected, "{hunks}");
        }
    }
}
