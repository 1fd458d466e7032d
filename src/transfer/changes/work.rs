//! The work that a patch is made of: a session's, and that of the earlier sessions of its chain.

use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::facts::{self, EarlierSession, EditedFile};
use crate::model::Session;

#[derive(Default)]
pub struct Work {
    /// Session by session, oldest first.
    pub files: Vec<EditedFile>,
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
            work.add(earlier.session(), earlier.edited_files(warnings)?)?;
        }
        work.add(session, facts::edited_files(session, warnings)?)?;
        Ok(work)
    }

    fn add(&mut self, session: &Session, files: Vec<EditedFile>) -> Result<()> {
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
