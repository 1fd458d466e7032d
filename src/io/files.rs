//! Looking through folders, and reading small files.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::source::Source;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};

/// A file or folder within a folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    pub path: PathBuf,
}

/// What a folder holds. One that is not there is empty, and one that cannot be read is a warning.
pub fn entries(folder: &Path, warnings: &mut Warnings) -> Vec<Entry> {
    let listing = match folder.read_dir() {
        Ok(listing) => listing,
        Err(cause) => {
            if !is_absent(&cause) {
                warnings.add(
                    Code::UnreadableFolder,
                    Error::reading(folder, cause).message,
                );
            }
            return Vec::new();
        }
    };
    let mut entries = Vec::new();
    for entry in listing.flatten() {
        if let Ok(name) = entry.file_name().into_string() {
            entries.push(Entry {
                name,
                path: entry.path(),
            });
        }
    }
    entries
}

/// The paths in a folder whose names end in `ending`.
pub fn with_ending(folder: &Path, ending: &str, warnings: &mut Warnings) -> Vec<PathBuf> {
    let entries = entries(folder, warnings).into_iter();
    entries
        .filter(|entry| entry.name.ends_with(ending))
        .map(|entry| entry.path)
        .collect()
}

/// Whether an error means that there is nothing at a path.
pub fn is_absent(cause: &std::io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// The real path of `path` within `folder`, unless a link or a `..` leads it out of there.
pub fn confined(folder: &Path, path: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(folder.join(path)).ok()?;
    let real_folder = dunce::canonicalize(folder).ok()?;
    real.starts_with(real_folder).then_some(real)
}

/// The folder that a file is in. For a bare name, that is the current one.
pub fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    }
}

/// A file's name without its ending.
pub fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}

pub fn modified(path: &Path) -> Option<Time> {
    Time::from_system(path.metadata().ok()?.modified().ok()?)
}

pub fn read_text(path: &Path) -> Result<String> {
    Source::open(path)?.text()
}

/// A small JSON file, or null if it is missing or damaged.
pub fn read_json(path: &Path) -> serde_json::Value {
    let text = read_text(path).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}
