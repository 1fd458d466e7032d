//! Subagents, each of which is a session of its own in the same store.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::format;
use super::summary::LOG;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{History, Subagent};

/// By the id of each subagent, the last turn of its parent's that it worked under.
#[derive(Default)]
pub struct Children(HashMap<String, usize>);

impl Children {
    pub fn note(&mut self, id: String, turns_before: usize) {
        self.0.insert(id, turns_before.saturating_sub(1));
    }

    pub fn find(&self, parent_log: &Path, history: &History) -> Vec<Subagent> {
        let mut in_order: Vec<_> = self.0.iter().map(|(id, turn)| (*turn, id)).collect();
        in_order.sort();
        let mut subagents = Vec::new();
        for (turn, id) in in_order {
            subagents.push(match log_of(id, parent_log) {
                Some(log) => Subagent::found(id, move || format::read(&log)).under_turn(turn),
                None => Subagent::missing(id),
            });
        }
        for number in subagents.len()..history.delegations().count() {
            let name = format!("{} {number}", parent_log.display());
            subagents.push(Subagent::missing(name));
        }
        subagents
    }
}

/// It lies beside its parent, unless it worked in another folder, such as a worktree.
fn log_of(id: &str, parent_log: &Path) -> Option<PathBuf> {
    let parent_log = dunce::canonicalize(parent_log).ok()?;
    let project = parent_log.ancestors().nth(2)?;
    let sessions = project.parent().filter(|it| it.ends_with("sessions"))?;
    let log_in = |project: &Path| files::confined(sessions, &project.join(id).join(LOG));
    log_in(project).or_else(|| {
        let projects = files::entries(sessions, &mut Warnings::default());
        projects.iter().find_map(|project| log_in(&project.path))
    })
}
