//! Comparing what a session left in a file with what is there now, by content.

use std::ops::Range;
use std::path::Path;

use super::facts::Now;
use crate::error::Result;
use crate::jsonl::Source;
use crate::project::{self, Project};
use crate::session::{Act, Call, Change, Exchange, History, How, Key, Replacement};

/// A larger file is not compared.
const MAX_FILE_BYTES: u64 = 16 << 20;
/// How many edits are replayed to work out a file's content.
const MAX_EDITS: usize = 50;

/// What `exchange`, one of `calls`, did to the file with this path.
pub fn change_in(calls: Vec<Call>, exchange: &Exchange, path: Key) -> Option<Change> {
    calls.into_iter().filter(|call| Key::of_id(call.id.as_deref()) == exchange.id).find_map(|call| match call.act {
        Act::Edit { changes } => changes.into_iter().rfind(|change| Key::of(&change.path) == path),
        _ => None,
    })
}

/// `edits` are all of the file's, and `last` is what the last one did. Nothing outside the project is looked at.
pub fn compare(
    project: &Project,
    history: &History,
    last: &Change,
    edits: &[&Exchange],
    rest_of_session: Range<i64>,
) -> Result<Now> {
    let Some(relative) = project.relative(&last.path) else { return Ok(Now::Unknown) };
    let was_deleted = matches!(last.how, How::Delete);
    match project.dir().join(&relative).symlink_metadata() {
        Ok(_) if was_deleted => return Ok(Now::ChangedSince),
        Err(cause) if matches!(cause.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory) => {
            return Ok(if was_deleted { Now::AsLeft } else { Now::Missing });
        }
        _ => {}
    }
    let source = project::confined(project.dir(), Path::new(&relative)).and_then(|path| Source::open(&path).ok());
    let modified = source.as_ref().and_then(Source::modified);
    let is_own_doing = modified.is_some_and(|time| rest_of_session.contains(&time.millis()));
    let Some(live) = source.filter(|source| source.size() <= MAX_FILE_BYTES).and_then(|source| source.text().ok())
    else {
        return Ok(Now::Unknown);
    };
    let live = plain(&live);
    Ok(match (content_left(history, last, edits)?, &last.how) {
        (Some(left), _) if plain(&left) == live => Now::AsLeft,
        _ if is_own_doing => Now::Unknown,
        (Some(_), _) => Now::ChangedSince,
        // That the edit is still there does not show that nothing else has changed.
        (None, How::Replace(replacements))
            if replacements.last().is_some_and(|last| !live.contains(plain(&last.new).trim())) =>
        {
            Now::ChangedSince
        }
        (None, _) => Now::Unknown,
    })
}

/// Goes back to an edit with the whole file in it, and replays the later ones.
fn content_left(history: &History, last: &Change, edits: &[&Exchange]) -> Result<Option<String>> {
    let mut later: Vec<Replacement> = Vec::new();
    for exchange in edits.iter().rev().take(MAX_EDITS) {
        let start = match change_in(history.load(exchange.call)?.calls, exchange, Key::of(&last.path))
            .map(|change| change.how)
        {
            Some(How::Write(content)) => Some(content),
            Some(How::Replace(replacements)) => {
                later.extend(replacements.into_iter().rev());
                exchange.result.and_then(|(index, _)| history.store.file_before(history.turns[index].place))
            }
            _ => return Ok(None),
        };
        if let Some(start) = start {
            return Ok(later
                .iter()
                .rev()
                .try_fold(plain(&start), |content, replacement| replace(&content, replacement)));
        }
    }
    Ok(None)
}

fn replace(content: &str, Replacement { old, new, all }: &Replacement) -> Option<String> {
    let (mut old, new) = (plain(old), plain(new));
    if old.is_empty() {
        return content.is_empty().then_some(new);
    }
    // Deleting a line's text deletes its line break too.
    if new.is_empty() && !old.ends_with('\n') && content.contains(&format!("{old}\n")) {
        old.push('\n');
    }
    let count = content.matches(&old).count();
    let fits = (content.len() + count * new.len()) as u64 <= MAX_FILE_BYTES;
    (fits && (count == 1 || (*all && count > 0))).then(|| content.replace(&old, &new))
}

/// Clients keep a file's own line endings and byte order mark, and record it without them.
fn plain(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")
}
