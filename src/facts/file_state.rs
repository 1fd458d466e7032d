//! Comparing what a session left in a file with what is there now, by content.

use std::ops::Range;
use std::path::Path;

use super::edits::Edits;
use super::net::replaced;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Change, Exchange, FileEdit, History, Replacement};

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
    let live = match look(project, &last.path, last.change.is_removal()) {
        Ok(live) => live,
        Err(state) => return Ok(state),
    };
    let left = content_left(loader, edits)?;
    // That the last edit is still there would not show that nothing else has changed.
    let replacement = match &last.change {
        Change::Replace(replacements) => replacements.last(),
        _ => None,
    };
    let is_undone = replacement.is_some_and(|it| !live.text.contains(plain(&it.new).trim()));
    let state = live.state(left.as_deref(), is_undone, rest_of_session.clone());
    if state != FileState::Unknown {
        return Ok(state);
    }
    if replacement.is_some_and(|it| live.is_as_before(it)) {
        return Ok(FileState::ChangedSince);
    }
    if (left.is_some() || is_undone)
        && let Some(edit) = edits.last()
        && let Some(arrival) = arrival_of(edit, loader.history)
    {
        return Ok(live.state(left.as_deref(), is_undone, arrival..rest_of_session.end));
    }
    Ok(state)
}

/// When an edit that was made elsewhere was imported. No command of the session changed a file of
/// this checkout before then. The import of a transcript keeps its source's time, and has none.
fn arrival_of(edit: &Exchange, history: &History) -> Option<i64> {
    let notice = history.first_own_turn().checked_sub(1)?;
    if edit.call.turn >= notice {
        return None;
    }
    let time_of = |index| Some(history.load(index).ok()?.at?.millis());
    let arrival = time_of(notice)?;
    (arrival > time_of(notice - 1)?).then_some(arrival)
}

/// The same for a file that a command was the last to change. `left` is its content, if known.
pub fn compare_after_command(
    project: &Project,
    path: &str,
    is_removed: bool,
    left: Option<&str>,
    rest_of_session: Range<i64>,
) -> FileState {
    match look(project, path, is_removed) {
        Ok(live) => live.state(left, false, rest_of_session),
        Err(state) => state,
    }
}

/// The file as it is now, or its state if that is settled without its content.
fn look(
    project: &Project,
    path: &str,
    was_removed: bool,
) -> std::result::Result<LiveFile, FileState> {
    let relative = project.relative(path).ok_or(FileState::Unknown)?;
    match project.dir().join(&relative).symlink_metadata() {
        Ok(_) if was_removed => Err(FileState::ChangedSince),
        Err(cause) if files::is_absent(&cause) && was_removed => Err(FileState::AsLeft),
        Err(cause) if files::is_absent(&cause) => Err(FileState::Missing),
        _ => LiveFile::read(project, &relative).ok_or(FileState::Unknown),
    }
}

/// What a file of the project holds now, in the form in which clients record it.
pub fn live_text(project: &Project, relative: &str) -> Option<String> {
    Some(LiveFile::read(project, relative)?.text)
}

struct LiveFile {
    text: String,
    modified_millis: Option<i64>,
}

impl LiveFile {
    fn state(&self, left: Option<&str>, is_undone: bool, rest_of_session: Range<i64>) -> FileState {
        if left.is_some_and(|left| plain(left) == self.text) {
            return FileState::AsLeft;
        }
        // The session's own commands, such as a formatter, change files without a record.
        let may_be_own_change = self
            .modified_millis
            .is_some_and(|millis| rest_of_session.contains(&millis));
        if !may_be_own_change && (left.is_some() || is_undone) {
            FileState::ChangedSince
        } else {
            FileState::Unknown
        }
    }

    /// Whether it has the text that `edit` took away, and not what `edit` put there.
    fn is_as_before(&self, edit: &Replacement) -> bool {
        let (old, new) = (plain(&edit.old), plain(&edit.new));
        let only_adds = new.contains(&old);
        let only_removes = old.contains(&new);
        !only_adds && self.text.contains(&old) && (only_removes || !self.text.contains(&new))
    }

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
            Some(Change::Write(content) | Change::Create(content)) => Some(content),
            Some(Change::Replace(replacements)) => {
                newest_first.extend(replacements.into_iter().rev());
                loader.history.file_before_edit(exchange)
            }
            _ => return Ok(None),
        };
        if let Some(content) = whole_file {
            let replay = |content: String, replacement| replaced(&content, replacement);
            return Ok(newest_first.iter().try_rfold(plain(&content), replay));
        }
    }
    Ok(None)
}

/// Clients keep a file's own line endings and byte order mark, but record it without them.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")
}
