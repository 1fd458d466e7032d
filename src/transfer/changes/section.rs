//! Writing one file's section of a patch, in git's format.

use super::patch::ChangeKind;
use crate::facts::whole_hunks;
use crate::io::checkout::Entry;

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
        let hunks = whole_hunks(&texts[0], &texts[1]);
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
