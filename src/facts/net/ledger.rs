//! Replaying events on all files, where one event may concern several.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::event::{Action, Before, ChangedBy, Event, Stamp};
use super::tracked::{Original, TrackedFile};
use crate::model::Change;

#[derive(Default)]
pub struct Ledger {
    /// In order, so that the files of a folder stand together.
    files: BTreeMap<String, TrackedFile>,
    /// What is known of files from before the turns that are asked for.
    earlier: HashMap<String, Original>,
    pub emptied_folders: Vec<EmptiedFolder>,
}

/// A folder that was removed or moved, and in which only the session's own new files are known. It
/// is no changed file, although a repository may show that it had others.
#[derive(Clone)]
pub struct EmptiedFolder {
    pub path: String,
    pub moved_to: Option<String>,
}

impl Ledger {
    pub fn replay(&mut self, events: Vec<Event>) {
        for event in events {
            self.apply(event);
        }
    }

    /// Takes the files as they are now for their originals.
    pub fn start_anew(&mut self) {
        for (path, file) in std::mem::take(&mut self.files) {
            self.earlier.insert(path, file.into_original());
        }
    }

    pub fn into_changed_files(self) -> Vec<TrackedFile> {
        let files = self.files.into_values();
        files.filter(|file| !file.was_scratch()).collect()
    }

    fn apply(&mut self, event: Event) {
        let Event {
            path, by, stamp, ..
        } = event;
        match event.action {
            Action::Change(Change::MoveTo(target)) => {
                // The comparison with the live file was of the old path.
                self.rename(&path, &target, by, Stamp { now: None, ..stamp });
            }
            Action::MoveOf(source) => {
                let inner_paths = self.paths_within(&source);
                for inner in &inner_paths {
                    let target = format!("{path}{}", &inner[source.len()..]);
                    self.rename(inner, &target, by, stamp);
                }
                if self.is_own_folder(&inner_paths) {
                    self.emptied_folders.push(EmptiedFolder {
                        path: source,
                        moved_to: Some(path),
                    });
                } else {
                    self.rename(&source, &path, by, stamp);
                }
            }
            Action::CopyOf(source) => {
                let source = self.files.get(&source);
                let action = match source.and_then(TrackedFile::content) {
                    Some(content) => Action::Change(Change::Write(content.into())),
                    None => Action::Overwrite,
                };
                self.change(&path, event.before, action, by, stamp);
            }
            Action::Change(change) if change.is_removal() => {
                let inner_paths = self.paths_within(&path);
                for inner in &inner_paths {
                    self.remove(inner, Before::Unknown, by, stamp);
                }
                let before = match change {
                    Change::DeleteKnown(content) => Before::Content(content),
                    _ => event.before,
                };
                if self.is_own_folder(&inner_paths) {
                    self.emptied_folders.push(EmptiedFolder {
                        path,
                        moved_to: None,
                    });
                } else {
                    self.remove(&path, before, by, stamp);
                }
            }
            action => self.change(&path, event.before, action, by, stamp),
        }
    }

    /// The known files below `folder` that are still there.
    fn paths_within(&self, folder: &str) -> Vec<String> {
        let start = format!("{folder}/");
        let from_start = self.files.range(start.clone()..);
        let within = from_start.take_while(|(path, _)| path.starts_with(&start));
        let present = within.filter(|(_, file)| !file.is_removed());
        present.map(|(path, _)| path.clone()).collect()
    }

    /// Whether all that is known of a folder, which has just been emptied, was the session's own.
    fn is_own_folder(&self, inner_paths: &[String]) -> bool {
        let was_scratch = |path: &String| self.files[path].was_scratch();
        !inner_paths.is_empty() && inner_paths.iter().all(was_scratch)
    }

    fn change(&mut self, path: &str, before: Before, action: Action, by: ChangedBy, stamp: Stamp) {
        let mut file = self.take(path, by, stamp);
        file.apply(before, action);
        self.files.insert(path.into(), file);
    }

    fn remove(&mut self, path: &str, before: Before, by: ChangedBy, stamp: Stamp) {
        let mut file = self.take(path, by, stamp);
        file.apply(before, Action::Change(Change::Delete));
        // To move a file and then remove it is to remove it where it first was.
        if let Some(first) = file
            .moved_from
            .take()
            .and_then(|it| self.files.get_mut(&it))
        {
            first.take_original_back(&mut file);
        }
        self.files.insert(path.into(), file);
    }

    fn rename(&mut self, from: &str, to: &str, by: ChangedBy, stamp: Stamp) {
        if from == to {
            return;
        }
        let mut source = self.take(from, by, stamp);
        let mut target = self.take(to, by, stamp);
        let is_renamed = target.take_over(&mut source);
        self.files.insert(from.into(), source);
        self.files.insert(to.into(), target);
        if !is_renamed {
            self.remove(from, Before::Unknown, by, stamp);
        }
    }

    /// Takes a file out of the ledger, marked as changed just now.
    fn take(&mut self, path: &str, by: ChangedBy, stamp: Stamp) -> TrackedFile {
        let Some(mut file) = self.files.remove(path) else {
            return TrackedFile::new(path, self.earlier.remove(path), by, stamp);
        };
        file.last = stamp;
        if by == ChangedBy::Edit {
            file.by = by;
        }
        file
    }
}
