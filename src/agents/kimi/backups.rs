//! What a file held before an edit. The client saves that before a turn's first change to it.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::record::Record;
use crate::base::key::Key;
use crate::base::paths;
use crate::io::files;
use crate::model::{Intent, Outline, Place};

pub struct Backup {
    file: Key,
    /// Where the copy is, from the log's folder. Nothing if there was no file to copy.
    copy: Option<PathBuf>,
}

impl Backup {
    pub fn of(record: &Record, cwd: Option<&str>) -> Option<Self> {
        // A large file has no copy either, although it is there.
        if !record.entry.exists() || record.entry.get("oversize").is_true() {
            return None;
        }
        Some(Self {
            file: Key::of(&paths::resolve(cwd, &record.path.nonblank()?)),
            copy: record.entry.get("key").nonblank().map(PathBuf::from),
        })
    }
}

/// A backup is recorded first, then the call that edits its file, and then that call's result.
#[derive(Default)]
pub struct Backups {
    by_file: HashMap<Key, Backup>,
    by_call: HashMap<Option<Key>, Backup>,
    /// By the offset of the result.
    by_result: HashMap<u64, Backup>,
}

impl Backups {
    pub fn expect_edit(&mut self, backup: Backup) {
        self.by_file.insert(backup.file, backup);
    }

    pub fn see(&mut self, outline: &Outline) {
        for (call, intent) in outline.calls() {
            if let Intent::Edit(file) = intent
                && let Some(backup) = self.by_file.remove(&file)
            {
                self.by_call.insert(call, backup);
            }
        }
        for (call, _) in outline.results() {
            if let Some(backup) = self.by_call.remove(&call) {
                self.by_result.insert(outline.place.offset, backup);
            }
        }
    }

    pub fn file_before(&self, result: Place, log: &Path) -> Option<String> {
        let copy = self.by_result.get(&result.offset)?.copy.as_ref()?;
        files::read_text(&files::confined(files::folder_of(log), copy)?).ok()
    }

    pub fn was_absent_before(&self, result: Place) -> bool {
        let backup = self.by_result.get(&result.offset);
        backup.is_some_and(|backup| backup.copy.is_none())
    }
}
