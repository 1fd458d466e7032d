//! Where Grok Build keeps its sessions: `sessions/<percent-encoded project>/<id>/`.

use std::path::PathBuf;

use super::summary::{self, LOG, Summary};
use super::{ROOT, checkpoint, format};
use crate::agents::store::glance_at_each;
use crate::agents::{Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::model::{Header, Session};

pub struct GrokStore;

impl Store for GrokStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        glance_at_each(logs(env, scope, warnings), warnings, |log| {
            // A session that was opened and left has no log.
            if !log.is_file() {
                return Ok(None);
            }
            Ok(Some(Summary::of(log)?.header).filter(|header| scope.admits(header)))
        })
    }

    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        if header.title.is_some() {
            return Ok(Some(header));
        }
        Ok(Some(self.open(env, header)?.header))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        format::read(&header.path)
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }

    fn stored_outputs(&self, env: &Env, scope: Scope) -> Vec<PathBuf> {
        let ignored = &mut Warnings::default();
        let mut checkpoints = Vec::new();
        for log in logs(env, scope, ignored) {
            let folder = log.with_file_name(checkpoint::FOLDER);
            checkpoints.extend(files::with_ending(&folder, ".json", ignored));
        }
        checkpoints
    }
}

/// Where the logs in `scope` would be, going by the names of folders.
fn logs(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    for project in files::entries(&ROOT.locate(env).join("sessions"), warnings) {
        if summary::project_of(&project.path).is_some_and(|cwd| !scope.admits_cwd(Some(&cwd))) {
            continue;
        }
        for session in files::entries(&project.path, warnings) {
            if scope.admits_id(&session.name) {
                logs.push(session.path.join(LOG));
            }
        }
    }
    logs
}
