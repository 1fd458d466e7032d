//! Writing one file's section of a patch, in git's format.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag};

use super::patch::{ChangeKind, NO_NEWLINE};
use crate::io::checkout::Entry;

const CONTEXT_LINES: usize = 3;
/// After this long, a comparison settles for a longer diff, which is just as true.
const PATIENCE: Duration = Duration::from_secs(2);

/// A file at one time.
pub struct Version {
    pub entry: Entry,
    pub text: String,
}

pub struct Section {
    pub path: String,
    pub kind: ChangeKind,
    pub header: String,
    pub hunks: String,
    /// The file's whole text before and after, by which its secrets are known.
    pub texts: [String; 2],
}

impl Section {
    /// A version that is missing is no file. The two must differ.
    pub fn new(path: &str, old: Option<Version>, new: Option<Version>) -> Self {
        let kind = match (&old, &new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Changed,
        };
        let mut header = format!("diff --git a/{path} b/{path}\n");
        header += &modes_and_ids(
            old.as_ref().map(|it| &it.entry),
            new.as_ref().map(|it| &it.entry),
        );
        let texts = [old, new].map(|version| version.map(|it| it.text).unwrap_or_default());
        let hunks = hunks(&texts[0], &texts[1]);
        if !hunks.is_empty() {
            header += &kind.name_lines(path);
        }
        Self {
            path: path.into(),
            kind,
            header,
            hunks,
            texts,
        }
    }

    /// The lines of the file that it shows, without their signs.
    pub fn shown_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.hunks.split_terminator('\n');
        lines.filter_map(|line| line.strip_prefix([' ', '+', '-']))
    }
}

fn modes_and_ids(old: Option<&Entry>, new: Option<&Entry>) -> String {
    let no_id = |other: &str| "0".repeat(other.len());
    match (old, new) {
        (None, None) => String::new(),
        (None, Some(Entry { mode, id })) => {
            format!("new file mode {mode}\nindex {}..{id}\n", no_id(id))
        }
        (Some(Entry { mode, id }), None) => {
            format!("deleted file mode {mode}\nindex {id}..{}\n", no_id(id))
        }
        (Some(old), Some(new)) if old.mode == new.mode => {
            format!("index {}..{} {}\n", old.id, new.id, old.mode)
        }
        (Some(old), Some(new)) => format!(
            "old mode {}\nnew mode {}\nindex {}..{}\n",
            old.mode, new.mode, old.id, new.id
        ),
    }
}

type Line<'a> = (ChangeTag, &'a str);

fn hunks(old: &str, new: &str) -> String {
    let lines = compared(old, new);
    let mut text = String::new();
    let (mut old_before, mut new_before, mut done) = (0, 0, 0);
    for stretch in changed_stretches(&lines) {
        old_before += stretch.start - done;
        new_before += stretch.start - done;
        done = stretch.end;
        let lines = &lines[stretch];
        let count_but = |other| lines.iter().filter(|(tag, _)| *tag != other).count();
        let (old_len, new_len) = (count_but(ChangeTag::Insert), count_but(ChangeTag::Delete));
        let (old, new) = (range(old_before, old_len), range(new_before, new_len));
        text += &format!("@@ -{old} +{new} @@\n");
        for (sign, line) in lines {
            text += &format!("{sign}{line}");
            if !line.ends_with('\n') {
                text += &format!("\n{NO_NEWLINE}\n");
            }
        }
        old_before += old_len;
        new_before += new_len;
    }
    text
}

/// Every line of both texts. Only a line feed ends a line, as in git.
fn compared<'a>(old: &'a str, new: &'a str) -> Vec<Line<'a>> {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let new: Vec<&str> = new.split_inclusive('\n').collect();
    let deadline = Some(Instant::now() + PATIENCE);
    let ops = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
    let changes = ops.iter().flat_map(|op| op.iter_changes(&old, &new));
    changes.map(|it| (it.tag(), it.value())).collect()
}

/// The changed lines with their context. Stretches that touch are one.
fn changed_stretches(lines: &[Line]) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for at in (0..lines.len()).filter(|at| lines[*at].0 != ChangeTag::Equal) {
        let start = at.saturating_sub(CONTEXT_LINES);
        let end = lines.len().min(at + 1 + CONTEXT_LINES);
        match stretches.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => stretches.push(start..end),
        }
    }
    stretches
}

/// An empty range is named after the line before it.
fn range(lines_before: usize, len: usize) -> String {
    if len == 0 {
        format!("{lines_before},0")
    } else {
        format!("{},{len}", lines_before + 1)
    }
}
