//! Sessions that were resumed in a project, and stay filed under the one that they began in.
//!
//! `history.jsonl` notes where each prompt was typed, which spares looking at every session.

use std::path::{Path, PathBuf};

use crate::base::digest;
use crate::base::project::Project;
use crate::io::files::Entry;
use crate::io::json::Members;
use crate::io::source::Source;
use crate::model::Header;

/// The last few hundred prompts.
const RECENT_BYTES: u64 = 64 << 10;

/// The transcripts in `folders` that were lately typed to in `project`, and are not yet `known`.
pub fn transcripts(
    root: &Path,
    project: &Project,
    known: &[Header],
    folders: &[Entry],
) -> Vec<PathBuf> {
    let mut ids = typed_to_in(root, project).unwrap_or_default();
    ids.sort();
    ids.dedup();
    // The id becomes part of a path, so it must be no more than an id.
    ids.retain(|id| digest::is_uuid(id) && !known.iter().any(|header| header.id == *id));
    let transcript_of = |id: &String| {
        let mut paths = folders
            .iter()
            .map(|folder| folder.path.join(format!("{id}.jsonl")));
        paths.find(|path| path.is_file())
    };
    ids.iter().filter_map(transcript_of).collect()
}

fn typed_to_in(root: &Path, project: &Project) -> Option<Vec<String>> {
    let history = Source::open(&root.join("history.jsonl")).ok()?;
    let session_of = |line: &[u8]| {
        let prompt: Members = serde_json::from_slice(line).ok()?;
        let id = prompt.get("sessionId").nonblank()?;
        project
            .holds(&prompt.get("project").nonblank()?)
            .then_some(id)
    };
    let end = history.size().saturating_sub(RECENT_BYTES)..history.size();
    let ids = history.read(end, |bytes| {
        bytes
            .split(|byte| *byte == b'\n')
            .filter_map(session_of)
            .collect()
    });
    ids.ok()
}
