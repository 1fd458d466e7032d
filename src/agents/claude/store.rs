//! Where Claude Code keeps its sessions.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::{ROOT, folders, resumed, row, running, transcript};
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
        let (related, others) = folders::split_by_relation(project_folders(env, warnings), project);
        let (others, freely_named): (Vec<_>, Vec<_>) = others
            .into_iter()
            .partition(|folder| folders::is_named_after_path(&folder.name));

        let mut found = sessions_in(&freely_named, scope, warnings);
        found.retain(|header| scope.admits(header));
        found.extend(sessions_in(&related, scope, warnings));
        let resumed = resumed::transcripts(&ROOT.locate(env), project, &found, &others);
        found.extend(glance_at(resumed, warnings));
        found.sort_by_key(|header| Reverse(header.updated_at.clone()));
        let is_member = |header: &Header| {
            !header.is_hidden
                && warnings.skip_unreadable(row::worked_in(header, project)) == Some(true)
        };
        if let Some(newest_member) = found.iter().position(is_member) {
            return found.split_off(newest_member);
        }
        // A session can move to another project, and stays filed under the one that it began in.
        // Finding all those takes a look at every session, so it is the last resort.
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
        let mut in_scope = project_folders(env, warnings);
        if let Some(project) = scope.project() {
            let (related, mut others) = folders::split_by_relation(in_scope, project);
            others.retain(|folder| !folders::is_named_after_path(&folder.name));
            in_scope = [related, others].concat();
        }
        for folder in in_scope {
            for session in files::entries(&folder.path, warnings) {
                if digest::is_uuid(&session.name) {
                    let stored = files::entries(&session.path.join("tool-results"), warnings);
                    outputs.extend(stored.into_iter().map(|output| output.path));
                }
            }
        }
        outputs
    }

    fn is_running(&self, env: &Env, header: &Header) -> bool {
        running::has_client(&ROOT.locate(env), &header.id)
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
    glance_at(paths, warnings)
}

fn glance_at(paths: Vec<PathBuf>, warnings: &mut Warnings) -> Vec<Header> {
    glance_at_each(paths, warnings, |path| {
        row::glance(&Source::open(path)?).map(Some)
    })
}
