//! Where Kimi Code keeps its sessions.

use super::ROOT;
use super::format::{self, LOG, MAIN_AGENT, State};
use crate::agents::store::glance_at_each;
use crate::agents::{Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files::{self, Entry};
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct KimiStore;

impl Store for KimiStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut folders = Vec::new();
        for workspace in files::entries(&ROOT.locate(env).join("sessions"), warnings) {
            let sessions = files::entries(&workspace.path, warnings);
            if may_be_in_scope(&sessions, scope) {
                let wanted = sessions.into_iter().filter(|it| scope.admits_id(&it.name));
                folders.extend(wanted.map(|session| session.path));
            }
        }
        glance_at_each(folders, warnings, |folder| {
            let log = folder.join(MAIN_AGENT).join(LOG);
            // The client makes the folder as it starts, before there is anything to log.
            if !log.exists() {
                return Ok(None);
            }
            let header = State::read(folder).header(&Source::open(&log)?)?;
            Ok(scope.admits(&header).then_some(header))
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
}

/// A workspace is named by a hash, which does not tell whether it lies below a project. But its
/// sessions all began in one folder, so any of them can speak for the rest.
fn may_be_in_scope(sessions: &[Entry], scope: Scope) -> bool {
    let Some(project) = scope.project() else {
        return true;
    };
    let cwd = sessions.iter().find_map(|it| State::read(&it.path).cwd);
    cwd.is_none_or(|cwd| project.holds(&cwd))
}
