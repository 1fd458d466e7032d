//! Writing changes in git's format.

use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, DiffOp, DiffTag};

const CONTEXT_LINES: usize = 3;
/// After this long, a comparison settles for a longer diff, which is just as true.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

/// Two texts, compared. Only a line feed ends a line, as in git.
struct Compared<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    ops: Vec<DiffOp>,
}

impl<'a> Compared<'a> {
    fn new(old: &'a str, new: &'a str) -> Self {
        let old: Vec<&str> = old.split_inclusive('\n').collect();
        let new: Vec<&str> = new.split_inclusive('\n').collect();
        // Lines that both end with are kept as context, where git needs them to place a hunk.
        let pairs = old.iter().rev().zip(new.iter().rev());
        let len = pairs.take_while(|(a, b)| a == b).count().min(1);
        let (old_index, new_index) = (old.len() - len, new.len() - len);
        let mut ops = similar::capture_diff_slices_deadline(
            Algorithm::Myers,
            &old[..old_index],
            &new[..new_index],
            Some(Instant::now() + PATIENCE),
        );
        match ops.last_mut() {
            Some(DiffOp::Equal { len: equal, .. }) => *equal += len,
            _ if len == 0 => {}
            _ => ops.push(DiffOp::Equal {
                old_index,
                new_index,
                len,
            }),
        }
        Self { old, new, ops }
    }

    /// `starts` are the numbers of the first lines of `ops`, on the old side and on the new.
    fn hunk(&self, ops: &[DiffOp], starts: (usize, usize)) -> String {
        let old_len = ops.iter().map(|op| op.old_range().len()).sum();
        let new_len = ops.iter().map(|op| op.new_range().len()).sum();
        let (old, new) = (range(starts.0, old_len), range(starts.1, new_len));
        format!("@@ -{old} +{new} @@\n{}", self.signed_lines(ops))
    }

    fn signed_lines(&self, ops: &[DiffOp]) -> String {
        let mut text = String::new();
        for change in ops
            .iter()
            .flat_map(|it| it.iter_changes(&self.old, &self.new))
        {
            text.push(match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            text.push_str(change.value());
            if !text.ends_with('\n') {
                text.push_str("\n\\ No newline at end of file\n");
            }
        }
        text
    }

    fn groups(&self) -> Vec<Vec<DiffOp>> {
        similar::group_diff_ops(self.ops.clone(), CONTEXT_LINES)
    }
}

fn range(start: usize, len: usize) -> String {
    match len {
        0 => format!("{},0", start.saturating_sub(1)),
        1 => start.to_string(),
        _ => format!("{start},{len}"),
    }
}

pub fn count(old: &str, new: &str) -> LineCounts {
    let mut counts = LineCounts::default();
    for op in Compared::new(old, new).ops {
        if op.tag() != DiffTag::Equal {
            counts.added += op.new_range().len();
            counts.removed += op.old_range().len();
        }
    }
    counts
}

/// The hunks between two whole files.
pub fn hunks(old: &str, new: &str) -> String {
    let compared = Compared::new(old, new);
    let hunk = |ops: &Vec<DiffOp>| {
        let starts = (ops[0].old_range().start + 1, ops[0].new_range().start + 1);
        compared.hunk(ops, starts)
    };
    compared.groups().iter().map(hunk).collect()
}

/// A stretch of a file as one hunk, with all of its context.
pub fn one_hunk(old: &str, new: &str, old_line: usize, new_line: usize) -> String {
    let compared = Compared::new(old, new);
    compared.hunk(&compared.ops, (old_line, new_line))
}

/// Hunks with no line numbers, which a person can read and git passes over.
pub fn loose_hunks(old: &str, new: &str) -> String {
    let ended = |text: &str| String::from_iter(text.lines().flat_map(|line| [line, "\n"]));
    let (old, new) = (ended(old), ended(new));
    let compared = Compared::new(&old, &new);
    let hunk = |ops: &Vec<DiffOp>| format!("@@\n{}", compared.signed_lines(ops));
    compared.groups().iter().map(hunk).collect()
}

pub fn ends_with_context(old: &str, new: &str) -> bool {
    old.lines().next_back() == new.lines().next_back()
}

/// The lines before a file's hunks. A path that is `None` is no file.
pub fn file_header(old: Option<&str>, new: Option<&str>, has_hunks: bool) -> String {
    let old_name = quoted("a/", old.or(new).unwrap_or_default());
    let new_name = quoted("b/", new.or(old).unwrap_or_default());
    let mut header = format!("diff --git {old_name} {new_name}\n");
    match (old, new) {
        (None, _) => header += "new file mode 100644\n",
        (_, None) => header += "deleted file mode 100644\n",
        (Some(old), Some(new)) if old != new => {
            let (old, new) = (quoted("", old), quoted("", new));
            header += &format!("rename from {old}\nrename to {new}\n");
        }
        _ => {}
    }
    if has_hunks {
        for (sign, path, name) in [("---", old, old_name), ("+++", new, new_name)] {
            header += &match path {
                None => format!("{sign} /dev/null\n"),
                // The tab tells where such a name ends.
                Some(path) if path.contains(' ') => format!("{sign} {name}\t\n"),
                Some(_) => format!("{sign} {name}\n"),
            };
        }
    }
    header
}

fn quoted(prefix: &str, path: &str) -> String {
    if path.contains(['"', '\\']) {
        let escaped = path.replace('\\', r"\\").replace('"', "\\\"");
        format!("\"{prefix}{escaped}\"")
    } else {
        format!("{prefix}{path}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_between_whole_files() {
        for (old, new, expected) in [
            ("a\n", "a\n", ""),
            ("", "a\n", "@@ -0,0 +1 @@\n+a\n"),
            ("a\nb\n", "", "@@ -1,2 +0,0 @@\n-a\n-b\n"),
            ("a\rb\nc\n", "c\n", "@@ -1,2 +1 @@\n-a\rb\n c\n"),
            (
                "a",
                "a\n",
                "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n",
            ),
        ] {
            assert_eq!(hunks(old, new), expected);
        }
    }
}
