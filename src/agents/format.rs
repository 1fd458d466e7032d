//! Reading one file, wherever it lies.

use std::path::Path;

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::io::source::Source;
use crate::model::Session;

pub const JSONL_ENDINGS: &[&str] = &[".jsonl", ".jsonl.zst", ".jsonl.zstd"];

/// A reader never redacts, cuts or prints. What it cannot decode becomes a warning.
pub trait Format: Sync {
    /// Whether a file is in this format, going by its start.
    fn recognises(&self, source: &Source) -> Result<bool>;

    /// Reads a file that the user named. Of a database's many sessions, it reads the newest.
    fn read(&self, env: &Env, path: &Path) -> Result<Session>;

    /// How the names of its files end, for finding them in a folder.
    fn endings(&self) -> &'static [&'static str] {
        JSONL_ENDINGS
    }
}

pub(super) fn not_a_transcript(label: &str, path: &Path) -> Error {
    Error::bad_file(path, format!("it is not a {label} transcript"))
}
