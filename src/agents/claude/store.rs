//! Where Claude Code keeps its sessions.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::{ROOT, folders, row, transcript};
use crate::agents::store::glance_at_each;
use crate::agents::{Scope, Store};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::io::files::{self, Entry};
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct ClaudeStore;

impl Store for ClaudeStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let Scope::Project(project) = scope else {
            return sessions_in(&project_folders(env, warnings), scope, warnings);
        };
        let (related, others): (Vec<_>, Vec<_>) = project_folders(env, warnings)
            .into_iter()
            .partition(|folder| folders::is_related(&folder.name, project));

        let mut found = sessions_in(&related, scope, warnings);
        found.sort_by_key(|header| Reverse(header.updated_at.clone()));
        let is_member = |header: &Header| {
            warnings.skip_unreadable(row::worked_in(header, project)) == Some(true)
        };
        if let Some(newest_member) = found.iter().position(is_member) {
            return found.split_off(newest_member);
        }
        // A session can move to another project, and stays filed under the one that it began in.
        // Finding those takes a look at every session, so it is the last resort.
        let mut moved = sessions_in(&others, scope, warnings);
        moved.retain(|header| scope.admits(header));
        moved
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        row::describe(header)
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        transcript::read(Source::open(&header.path)?)
    }

    fn worked_in(&self, header: &Header, project: &Project) -> Result<bool> {
        row::worked_in(header, project)
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }

    fn stored_outputs(&self, env: &Env, scope: Scope) -> Vec<PathBuf> {
        // Finding the sessions has already warned of any folder that cannot be read.
        let warnings = &mut Warnings::default();
        let mut outputs = Vec::new();
        for folder in project_folders(env, warnings) {
            if scope
                .project()
                .is_some_and(|project| !folders::is_related(&folder.name, project))
            {
                continue;
            }
            for session in files::entries(&folder.path, warnings) {
                if digest::is_uuid(&session.name) {
                    let stored = files::entries(&session.path.join("tool-results"), warnings);
                    outputs.extend(stored.into_iter().map(|output| output.path));
                }
            }
        }
        outputs
    }

    /// A running client keeps a file in `sessions/`, but one that was killed leaves it behind.
    fn is_running(&self, env: &Env, header: &Header) -> bool {
        let folder = ROOT.locate(env).join("sessions");
        files::with_ending(&folder, ".json", &mut Warnings::default())
            .iter()
            .any(|path| {
                let client = files::read_json(path);
                client["sessionId"] == header.id && client["pid"].as_i64().is_some_and(is_alive)
            })
    }
}

fn project_folders(env: &Env, warnings: &mut Warnings) -> Vec<Entry> {
    files::entries(&ROOT.locate(env).join("projects"), warnings)
}

fn sessions_in(folders: &[Entry], scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut paths = Vec::new();
    for folder in folders {
        for Entry { name, path } in files::entries(&folder.path, warnings) {
            if let Some(id) = name.strip_suffix(".jsonl")
                && digest::is_uuid(id)
                && scope.admits_id(id)
            {
                paths.push(path);
            }
        }
    }
    glance_at_each(paths, warnings, |path| {
        row::glance(&Source::open(path)?).map(Some)
    })
}

#[cfg(unix)]
fn is_alive(pid: i64) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let pid = i32::try_from(pid.max(0)).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn is_alive(_pid: i64) -> bool {
    true
}
