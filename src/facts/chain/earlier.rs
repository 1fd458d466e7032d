//! The earlier sessions of a chain, for an export, which sends their changes too.

use std::rc::Rc;

use super::hops::{self, Stored};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::facts::files::{self, EditedFile};
use crate::facts::net::{Extent, Journal, TrackedFile};
use crate::facts::requests::requests;
use crate::model::Session;
use crate::model::envelope::SessionName;
use crate::safety::Gate;

pub struct EarlierSession {
    stored: Rc<Stored>,
    /// How many turns it had when it was last handed off.
    turn_count: usize,
}

/// Those that are still in their stores, oldest first. Each of the others gets a warning.
pub fn earlier_sessions(
    session: &Session,
    env: &Env,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Result<Vec<EarlierSession>> {
    let handoffs = requests(&session.history, gate)?.handoffs;
    let own_name = SessionName::of(&session.header);
    let mut earlier = Vec::new();
    // The walk's own warnings are about the words of a handoff.
    for hop in hops::hops(own_name, &handoffs, env, gate, &mut Warnings::default()) {
        if let Some(stored) = hop.stored {
            let turn_count = hop.turn_count;
            earlier.push(EarlierSession { stored, turn_count });
        } else {
            let SessionName { agent, id } = &hop.name;
            let message = format!(
                "The earlier session {agent} {id} cannot be read here, so the files that it \
                 changed and the secrets that it showed are not known."
            );
            warnings.add(Code::InheritedUnavailable, message);
        }
    }
    Ok(earlier)
}

impl EarlierSession {
    pub fn session(&self) -> &Session {
        &self.stored.session
    }

    /// The files that it had changed when it was handed off.
    pub fn edited_files(&self, warnings: &mut Warnings) -> Result<Vec<EditedFile>> {
        let extent = Extent {
            turns: 0..self.turn_count,
            edits_with_content: 0,
        };
        let session = self.session();
        let mut journal = Journal::new(&session.header, None, extent);
        files::visit_work(&session.history, warnings, |work| journal.add(work))?;
        let edited_file = |file: TrackedFile| EditedFile {
            last_edit: file.last.moment,
            is_removed: file.is_removed(),
            moved_from: file.moved_from,
            path: file.path,
        };
        Ok(journal.replay().into_iter().map(edited_file).collect())
    }
}
