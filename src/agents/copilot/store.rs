//! Where Copilot keeps its sessions: `session-state/<id>/`, and in old versions `<id>.jsonl`.

use std::path::PathBuf;

use super::workspace::LOG;
use super::{ROOT, format, opening};
use crate::agents::store::glance_at_each;
use crate::agents::{Scope, Store};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, Session};

pub struct CopilotStore;

impl Store for CopilotStore {
    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        glance_at_each(logs(env, scope, warnings), warnings, |log| {
            // A session that was opened and left has no log.
            if !log.is_file() {
                return Ok(None);
            }
            let header = opening::undated_header(log)?;
            if !scope.admits(&header) {
                return Ok(None);
            }
            Ok(Some(Header {
                updated_at: opening::last_activity(&Source::open(log)?)?,
                ..header
            }))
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

fn logs(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<PathBuf> {
    let mut sessions = files::entries(&ROOT.locate(env).join("session-state"), warnings);
    sessions.retain(|session| scope.admits_id(&session.name));
    let log_of = |session: files::Entry| {
        if session.name.ends_with(".jsonl") {
            session.path
        } else {
            session.path.join(LOG)
        }
    };
    sessions.into_iter().map(log_of).collect()
}
