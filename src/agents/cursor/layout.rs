//! Where Cursor's releases put a transcript, and what they call it.

use std::path::{Path, PathBuf};

use super::transcript::FOLDER;
use crate::io::files::{self, Entry};

/// Some releases leave it to the folder to name the session.
const NAMELESS: &str = "transcript.jsonl";

/// The folder of transcripts for an entry of `projects`. Those of no project lie one level up.
pub fn transcripts_in(project: &Entry) -> PathBuf {
    if project.name == FOLDER {
        project.path.clone()
    } else {
        project.path.join(FOLDER)
    }
}

/// The name of the transcript in the folder of the session `id`.
pub fn file_in(folder: &Path, id: &str) -> String {
    let usual = format!("{id}.jsonl");
    if folder.join(&usual).exists() {
        usual
    } else {
        NAMELESS.into()
    }
}

pub fn id_of(transcript: &Path) -> String {
    let folder = files::folder_of(transcript);
    let is_in_store = files::folder_of(folder).ends_with(FOLDER);
    if is_in_store && transcript.ends_with(NAMELESS) {
        files::stem(folder)
    } else {
        files::stem(transcript)
    }
}
