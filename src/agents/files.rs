//! Looking through a store's folders. Whatever cannot be read is a warning, and the rest goes on.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::jsonl::Source;
use crate::parallel;
use crate::session::Header;
use crate::time::Time;
use crate::warning::Warnings;

/// The names in a folder, with their paths. A folder that is not there is empty.
pub fn entries(folder: &Path, warnings: &mut Warnings) -> Vec<(String, PathBuf)> {
    match folder.read_dir() {
        Ok(entries) => {
            entries.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))).collect()
        }
        Err(cause) => {
            if !matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) {
                warnings.add("unreadable_folder", Error::reading(folder, cause).to_string());
            }
            Vec::new()
        }
    }
}

/// Takes a first look at each file. A session with no recorded time gets its file's.
pub fn glance(
    paths: Vec<PathBuf>,
    warnings: &mut Warnings,
    look: impl Fn(&Path) -> Result<Option<Header>> + Sync,
) -> Vec<Header> {
    let headers = parallel::map(paths, 32, |path| {
        Ok(look(&path)?.map(|header| Header {
            updated_at: header.updated_at.or_else(|| modified(&path)),
            path,
            ..header
        }))
    });
    headers.into_iter().filter_map(|header| warnings.skip_session(header)?).collect()
}

pub fn modified(path: &Path) -> Option<Time> {
    Time::from_system(path.metadata().ok()?.modified().ok()?)
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// A small JSON file, or null if it is missing or damaged.
pub fn read_json(path: &Path) -> serde_json::Value {
    let text = Source::open(path).and_then(|source| source.text());
    text.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}
