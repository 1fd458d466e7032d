//! Merging one file's change into a file that is not the one that the patch was made for.
//!
//! `git apply` would search for the hunks' lines, and can find them in the wrong place.

use super::left_out::MAX_FILE_BYTES;
use super::patch::{ChangeKind, FilePatch, NO_NEWLINE};
use super::section::{Section, Version};
use crate::io::checkout::{Checkout, Entry, Ids};

pub enum Merged {
    /// The file has the change.
    Unchanged,
    /// A section that makes the change to the file as it is here.
    Section(String),
}

/// The file as it is here.
pub struct Ours<'a> {
    pub mode: &'a str,
    pub ids: &'a Ids,
    /// Its id in the last of the session's commits that this checkout has.
    pub shared_id: Option<&'a str>,
}

/// Nothing if the two conflict, or if the file that the patch was made for is not known here.
pub fn merge(file: &FilePatch, ours: &Ours, checkout: &Checkout) -> Option<Merged> {
    let text_of = |id: &str| String::from_utf8(checkout.blob(id, MAX_FILE_BYTES).ok()??).ok();
    let old = if file.kind == ChangeKind::Added {
        String::new()
    } else {
        text_of(&file.old_id)?
    };
    let theirs = patched(&old, file)?;
    let ancestor = match ours.shared_id {
        Some(id) => text_of(id)?,
        None if file.kind == ChangeKind::Added => return None,
        None => old,
    };
    let mut here = std::fs::read_to_string(checkout.top().join(&file.path)).ok()?;
    if ours.ids.converted != ours.ids.of_bytes && !ancestor.contains("\r\n") {
        here = here.replace("\r\n", "\n");
    }
    let version = |mode: &str, text: String| {
        let entry = Entry::new(mode, &checkout.id_of_text(&text).ok()?);
        Some(Version { entry, text })
    };
    let new = if file.kind == ChangeKind::Deleted {
        if here != ancestor {
            return None;
        }
        None
    } else {
        let merged = if has_change(&here, &ancestor, &theirs, checkout) {
            here.clone()
        } else {
            checkout.merge(&here, &ancestor, &theirs).ok()?
        };
        let mode = file.new_mode.as_deref().filter(|_| checkout.has_modes());
        let mode = mode.unwrap_or(ours.mode);
        if merged == here && mode == ours.mode {
            return Some(Merged::Unchanged);
        }
        Some(version(mode, merged)?)
    };
    let section = Section::new(&file.path, Some(version(ours.mode, here)?), new);
    Some(Merged::Section(section.header + &section.hunks))
}

/// Whether taking the change out of `here` and making it again gives `here`. Among blocks that are
/// alike, a merge alone can make a change a second time.
fn has_change(here: &str, ancestor: &str, theirs: &str, checkout: &Checkout) -> bool {
    let Ok(without) = checkout.merge(here, theirs, ancestor) else {
        return false;
    };
    let again = checkout.merge(&without, ancestor, theirs);
    without != here && again.is_ok_and(|again| again == here)
}

/// `old` with each hunk at the very line that it names. Nothing if one does not fit there.
fn patched(old: &str, file: &FilePatch) -> Option<String> {
    let old: Vec<&str> = old.split_inclusive('\n').collect();
    let lines = file.text.split_inclusive('\n');
    let mut lines = lines.skip_while(|it| !it.starts_with("@@ -")).peekable();
    let (mut new, mut at) = (String::new(), 0);
    while let Some(mut line) = lines.next() {
        if let Some(ranges) = line.strip_prefix("@@ -") {
            let start = lines_before(ranges)?;
            new.extend(old.get(at..start)?.iter().copied());
            at = start;
            continue;
        }
        if lines.next_if(|it| it.starts_with(NO_NEWLINE)).is_some() {
            line = line.strip_suffix('\n')?;
        }
        let (sign, text) = line.split_at_checked(1)?;
        if sign != "+" {
            if old.get(at) != Some(&text) {
                return None;
            }
            at += 1;
        }
        if sign != "-" {
            new += text;
        }
    }
    new.extend(old.get(at..)?.iter().copied());
    Some(new)
}

/// How many old lines stand before the hunk `3,2 +3,4 @@`. One without any names the line before.
fn lines_before(ranges: &str) -> Option<usize> {
    let (old, _) = ranges.split_once(' ')?;
    let (start, length) = old.split_once(',').unwrap_or((old, "1"));
    let start: usize = start.parse().ok()?;
    if length == "0" {
        Some(start)
    } else {
        start.checked_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transfer::changes::patch;

    proptest::proptest! {
        #[test]
        fn the_hunks_give_the_new_text(
            old in "((a|b|@@ -1|\r)?\n){0,20}x?",
            new in "((a|b|@@ -1|\r)?\n){0,20}y",
        ) {
            let version = |text: &String| Some(Version {
                entry: Entry::new("100644", "1"),
                text: text.clone(),
            });
            let section = Section::new("f", version(&old), version(&new));
            let files = patch::parse(&(section.header + &section.hunks)).unwrap();
            assert_eq!(patched(&old, &files[0]), Some(new));
        }
    }
}
