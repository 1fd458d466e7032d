//! The work that a patch is made of: a session's, and that of the earlier sessions of its chain.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::facts::{EarlierSession, EditedFile, EmptiedFolder, Footprint};
use crate::model::Session;

#[derive(Default)]
pub struct Work {
    /// Session by session, oldest first.
    pub files: Vec<EditedFile>,
    /// How many of them are the earlier sessions'.
    inherited_count: usize,
    pub(super) emptied_folders: Vec<EmptiedFolder>,
    pub(super) started: Option<Time>,
    pub(super) last_change: Option<Time>,
}

impl Work {
    pub fn of(
        session: &Session,
        earlier: &[EarlierSession],
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut work = Self::default();
        for earlier in earlier {
            work.add(earlier.session(), earlier.footprint(warnings)?)?;
        }
        work.inherited_count = work.files.len();
        work.add(session, Footprint::of(session, usize::MAX, warnings)?)?;
        Ok(work)
    }

    /// The paths of the files that only the earlier sessions changed.
    pub fn inherited_paths(&self) -> Vec<String> {
        let (inherited, own) = self.files.split_at(self.inherited_count);
        let mut paths = BTreeSet::from_iter(inherited.iter().map(|file| &file.path));
        for file in own {
            paths.remove(&file.path);
        }
        paths.into_iter().cloned().collect()
    }

    fn add(&mut self, session: &Session, footprint: Footprint) -> Result<()> {
        let files = footprint.files;
        self.emptied_folders.extend(footprint.emptied_folders);
        let history = &session.history;
        let starts = [self.started.take(), session.created_at.clone()];
        self.started = starts.into_iter().flatten().min_by_key(Time::millis);
        if let Some(call) = files.iter().map(|file| file.last_edit.turn).max() {
            // A change is made by the time of its result. An imported one came with the import.
            let import_notice = history.first_own_turn().saturating_sub(1);
            let done = (call + 1).max(import_notice).min(history.turns.len() - 1);
            let times = [self.last_change.take(), history.load(done)?.at];
            self.last_change = times.into_iter().flatten().max_by_key(Time::millis);
        }
        self.files.extend(files);
        Ok(())
    }
}
