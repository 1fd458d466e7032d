//! Parsing a bundle's patch, which anyone may have written.
//!
//! Git takes many forms of patch, and passes over what it does not understand. This takes only
//! regular files that are added, changed or deleted, and accounts for every line. So git finds no
//! file in a section but the one that was checked.

use std::collections::BTreeSet;

use super::left_out::MAX_PATCH_BYTES;
use super::names;
use crate::base::error::{Error, Result};
use crate::io::checkout::{EXECUTABLE_MODE, PLAIN_MODE};

pub const NO_NEWLINE: &str = r"\ No newline at end of file";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    Deleted,
}

impl ChangeKind {
    /// The two lines that stand before a file's hunks.
    pub(super) fn name_lines(self, path: &str) -> String {
        // The tab tells where such a name ends.
        let end = if path.contains(' ') { "\t" } else { "" };
        let (old, new) = (format!("a/{path}{end}"), format!("b/{path}{end}"));
        match self {
            Self::Added => format!("--- /dev/null\n+++ {new}\n"),
            Self::Changed => format!("--- {old}\n+++ {new}\n"),
            Self::Deleted => format!("--- {old}\n+++ /dev/null\n"),
        }
    }
}

#[derive(Debug)]
pub struct FilePatch {
    pub path: String,
    pub kind: ChangeKind,
    /// The mode that it sets, if it sets one.
    pub new_mode: Option<String>,
    /// The ids of the content before and after. They are empty if the patch gives none.
    pub old_id: String,
    pub new_id: String,
    pub has_hunks: bool,
    /// Its text has been made anew, for another version of the file.
    pub is_merged: bool,
    /// Its whole section of the patch.
    pub text: String,
}

pub fn parse(patch: &str) -> Result<Vec<FilePatch>> {
    if patch.len() > MAX_PATCH_BYTES {
        let limit = MAX_PATCH_BYTES >> 20;
        return Err(Error::bad_input(format!("it is larger than {limit} MiB")));
    }
    if patch.contains('\0') {
        return Err(Error::bad_input("it holds binary data"));
    }
    let mut parser = Parser { patch, at: 0 };
    let mut files = Vec::new();
    let mut paths = BTreeSet::new();
    while !parser.rest().is_empty() {
        let file = parser.file()?;
        if !paths.insert(file.path.clone()) {
            return Err(Error::bad_input(format!("it names {} twice", file.path)));
        }
        files.push(file);
    }
    Ok(files)
}

struct Parser<'a> {
    patch: &'a str,
    /// Where the next line starts.
    at: usize,
}

impl<'a> Parser<'a> {
    fn file(&mut self) -> Result<FilePatch> {
        let start = self.at;
        let path = path_in(self.expect("diff --git ")?)?;
        let (kind, new_mode) = self.modes(path)?;
        let (old_id, new_id) = self.ids(path)?;
        let name_lines = kind.name_lines(path);
        let has_hunks = self.rest().starts_with(&name_lines);
        if has_hunks {
            self.at += name_lines.len();
            self.hunk()?;
            while self.rest().starts_with("@@ -") {
                self.hunk()?;
            }
        } else if kind == ChangeKind::Changed && new_mode.is_none() {
            return Err(self.unexpected());
        }
        Ok(FilePatch {
            path: path.into(),
            kind,
            new_mode: new_mode.map(str::to_owned),
            old_id: old_id.into(),
            new_id: new_id.into(),
            has_hunks,
            is_merged: false,
            text: self.patch[start..self.at].into(),
        })
    }

    fn modes(&mut self, path: &str) -> Result<(ChangeKind, Option<&'a str>)> {
        if let Some(mode) = self.take("new file mode ") {
            Ok((ChangeKind::Added, Some(regular(mode, path)?)))
        } else if let Some(mode) = self.take("deleted file mode ") {
            regular(mode, path)?;
            Ok((ChangeKind::Deleted, None))
        } else if let Some(mode) = self.take("old mode ") {
            regular(mode, path)?;
            let mode = self.expect("new mode ")?;
            Ok((ChangeKind::Changed, Some(regular(mode, path)?)))
        } else {
            Ok((ChangeKind::Changed, None))
        }
    }

    fn ids(&mut self, path: &str) -> Result<(&'a str, &'a str)> {
        let Some(line) = self.take("index ") else {
            return Ok(("", ""));
        };
        let (ids, mode) = line.split_once(' ').unwrap_or((line, PLAIN_MODE));
        regular(mode, path)?;
        let is_id = |id: &str| !id.is_empty() && id.bytes().all(|it| it.is_ascii_hexdigit());
        ids.split_once("..")
            .filter(|(old, new)| is_id(old) && is_id(new))
            .ok_or_else(|| Error::bad_input(format!("the ids of {path} are damaged")))
    }

    /// Its lines are counted, as one of them can look like the start of another file.
    fn hunk(&mut self) -> Result<()> {
        let miscounted = || Error::bad_input("a hunk has other lines than it says");
        let (mut old, mut new) = lengths_in(self.expect("@@ -")?).ok_or_else(miscounted)?;
        while old > 0 || new > 0 {
            let (of_old, of_new) = match self.expect("")?.chars().next() {
                Some(' ') => (1, 1),
                Some('-') => (1, 0),
                Some('+') => (0, 1),
                _ => return Err(miscounted()),
            };
            old = old.checked_sub(of_old).ok_or_else(miscounted)?;
            new = new.checked_sub(of_new).ok_or_else(miscounted)?;
            self.take(NO_NEWLINE);
        }
        Ok(())
    }

    fn rest(&self) -> &'a str {
        &self.patch[self.at..]
    }

    /// The rest of the next line, if that line has this start.
    fn take(&mut self, start: &str) -> Option<&'a str> {
        let (line, _) = self.rest().split_once('\n')?;
        let rest = line.strip_prefix(start)?;
        self.at += line.len() + 1;
        Some(rest)
    }

    fn expect(&mut self, start: &str) -> Result<&'a str> {
        self.take(start).ok_or_else(|| self.unexpected())
    }

    fn unexpected(&self) -> Error {
        if !self.rest().contains('\n') {
            return Error::bad_input("it is truncated");
        }
        let number = self.patch[..self.at].matches('\n').count() + 1;
        Error::bad_input(format!(
            "its line {number} is no part of a plain change to one text file"
        ))
    }
}

/// The path in `a/PATH b/PATH`. It can hold spaces, so the two are parted in the middle.
fn path_in(names: &str) -> Result<&str> {
    let len = names.len().saturating_sub("a/ b/".len()) / 2;
    let path = names.get("a/".len().."a/".len() + len).unwrap_or_default();
    if names != format!("a/{path} b/{path}") {
        let message = format!("`{names}` is a rename, a copy, or not a plain path");
        return Err(Error::bad_input(message));
    }
    match names::fault_of(path) {
        Some(fault) => Err(Error::bad_input(format!("{path} {fault}"))),
        None => Ok(path),
    }
}

fn regular<'a>(mode: &'a str, path: &str) -> Result<&'a str> {
    if mode == PLAIN_MODE || mode == EXECUTABLE_MODE {
        return Ok(mode);
    }
    Err(Error::bad_input(format!(
        "{path} is a symbolic link, a submodule or otherwise no regular file"
    )))
}

/// The numbers of old and new lines in `1,2 +1,3 @@`.
fn lengths_in(ranges: &str) -> Option<(u32, u32)> {
    let number = |digits: &str| {
        let is_plain = digits.bytes().all(|it| it.is_ascii_digit());
        digits.parse::<u32>().ok().filter(|_| is_plain)
    };
    let length = |range: &str| {
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        number(start).and(number(length))
    };
    let (ranges, _) = ranges.split_once(" @@")?;
    let (old, new) = ranges.split_once(" +")?;
    Some((length(old)?, length(new)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_a_hunk_is_never_taken_for_a_header() {
        let patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@ fn\n--- a/b\n+++ b/b\n";
        let files = parse(patch).unwrap();
        assert_eq!(Vec::from_iter(files.iter().map(|it| &*it.path)), ["a"]);
    }

    proptest::proptest! {
        #[test]
        fn the_sections_hold_every_byte(
            patch in "(diff --git a/é b/é\n|new file mode 100644\n|\
                      --- /dev/null\n\\+\\+\\+ b/é\n\
                      |@@ -0,0 \\+1 @@\n|\\+x\n|diff --git é|\n){0,6}"
        ) {
            if let Ok(files) = parse(&patch) {
                assert_eq!(String::from_iter(files.into_iter().map(|it| it.text)), patch);
            }
        }
    }
}
