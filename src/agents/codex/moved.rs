//! Threads that were resumed in another folder than they began in.
//!
//! Only a thread's last turn tells, and a list cannot afford to read that of every thread.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::names;
use super::record::{LINES, Record};
use super::rollouts::Rollout;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::io::{files, sqlite};

/// This many of the newest threads are looked at, whatever the database says.
const NEWEST_THREADS: usize = 32;

/// The rollouts whose last turn is worth a look: those that the database places in `project`, and
/// the newest ones, as the database may be missing or behind.
pub fn suspects(root: &Path, rollouts: &[Rollout], project: &Project) -> HashSet<PathBuf> {
    let placed_here = placed_in(root, project).unwrap_or_default();
    let mut newest_first: Vec<&Rollout> = rollouts.iter().collect();
    newest_first.sort_by_cached_key(|rollout| Reverse(files::modified(&rollout.path)));
    let ranked = newest_first.into_iter().enumerate();
    ranked
        .filter(|(rank, rollout)| *rank < NEWEST_THREADS || placed_here.contains(&rollout.thread))
        .map(|(_, rollout)| rollout.path.clone())
        .collect()
}

/// The ids of the threads that the database places in `project`.
fn placed_in(root: &Path, project: &Project) -> Option<HashSet<String>> {
    let path = names::newest_database(root, &mut Warnings::default())?;
    let threads = sqlite::read(&path, |database| {
        let mut threads = HashSet::default();
        let mut query = database.prepare("SELECT id, cwd FROM threads")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            if project.holds(&sqlite::text(row, 1)) {
                threads.insert(sqlite::text(row, 0));
            }
        }
        Ok(threads)
    });
    threads.ok()
}

/// The folder that the rollout's last turn ran in.
pub fn last_folder(rollout: &Path) -> Result<Option<String>> {
    LINES.last_with(&Source::open(rollout)?, "\"turn_context\"", |json| {
        let record = Record::parse(json)?;
        let folder = record.payload.cwd.nonblank();
        Ok(folder.filter(|_| record.kind.is("turn_context")))
    })
}
