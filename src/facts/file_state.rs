//! Comparing what a session left in a file with what is there now, by content.

use std::ops::Range;
use std::path::Path;

use super::edits::Edits;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Change, Exchange, FileEdit, Replacement};

/// A larger file is not compared.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many edits are replayed to work out a file's content.
const MAX_EDITS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FileState {
    AsLeft,
    ChangedSince,
    Missing,
    Unknown,
}

/// `edits` are all those of one file, and `last` is what the last of them did. `rest_of_session`
/// is the time after that, in milliseconds. Nothing outside the project is looked at.
pub fn compare(
    project: &Project,
    loader: &Edits,
    last: &FileEdit,
    edits: &[&Exchange],
    rest_of_session: Range<i64>,
) -> Result<FileState> {
    let Some(relative) = project.relative(&last.path) else {
        return Ok(FileState::Unknown);
    };
    let was_deleted = matches!(last.change, Change::Delete);
    match project.dir().join(&relative).symlink_metadata() {
        Ok(_) if was_deleted => return Ok(FileState::ChangedSince),
        Err(cause) if files::is_absent(&cause) => {
            return Ok(if was_deleted {
                FileState::AsLeft
            } else {
                FileState::Missing
            });
        }
        _ => {}
    }
    let Some(live) = LiveFile::read(project, &relative) else {
        return Ok(FileState::Unknown);
    };

    let left = content_left(loader, edits)?;
    if left.as_deref().is_some_and(|left| plain(left) == live.text) {
        return Ok(FileState::AsLeft);
    }
    // The session's own commands, such as a formatter, change files without a record.
    if live
        .modified_millis
        .is_some_and(|millis| rest_of_session.contains(&millis))
    {
        return Ok(FileState::Unknown);
    }
    // That the last edit is still there would not show that nothing else has changed.
    let is_undone = match &last.change {
        Change::Replace(replacements) => replacements
            .last()
            .is_some_and(|last| !live.text.contains(plain(&last.new).trim())),
        _ => false,
    };
    Ok(if left.is_some() || is_undone {
        FileState::ChangedSince
    } else {
        FileState::Unknown
    })
}

struct LiveFile {
    text: String,
    modified_millis: Option<i64>,
}

impl LiveFile {
    fn read(project: &Project, relative: &str) -> Option<Self> {
        let source = Source::open(&files::confined(project.dir(), Path::new(relative))?).ok()?;
        if source.size() > MAX_FILE_BYTES {
            return None;
        }
        let modified_millis = source.modified().map(|time| time.millis());
        Some(Self {
            text: plain(&source.text().ok()?),
            modified_millis,
        })
    }
}

/// Goes back to an edit that shows the whole file, and replays the later ones on that.
fn content_left(loader: &Edits, edits: &[&Exchange]) -> Result<Option<String>> {
    let mut newest_first: Vec<Replacement> = Vec::new();
    for exchange in edits.iter().rev().take(MAX_EDITS) {
        let whole_file = match loader.load(exchange)?.map(|dated| dated.edit.change) {
            Some(Change::Write(content)) => Some(content),
            Some(Change::Replace(replacements)) => {
                newest_first.extend(replacements.into_iter().rev());
                loader.history.file_before_edit(exchange)
            }
            _ => return Ok(None),
        };
        if let Some(content) = whole_file {
            return Ok(newest_first.iter().try_rfold(plain(&content), replaced));
        }
    }
    Ok(None)
}

/// Nothing if the replacement does not fit the content.
fn replaced(content: String, replacement: &Replacement) -> Option<String> {
    let mut old = plain(&replacement.old);
    let new = plain(&replacement.new);
    if old.is_empty() {
        return content.is_empty().then_some(new);
    }
    // When a line's text is deleted, clients delete its line break too.
    if new.is_empty() && !old.ends_with('\n') && content.contains(&format!("{old}\n")) {
        old.push('\n');
    }
    let count = content.matches(&old).count();
    let is_clear = count == 1 || (count > 1 && replacement.everywhere);
    let fits = (content.len() + count * new.len()) as u64 <= MAX_FILE_BYTES;
    if is_clear && fits {
        Some(content.replace(&old, &new))
    } else {
        None
    }
}

/// Clients keep a file's own line endings and byte order mark, but record it without them.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")
}
