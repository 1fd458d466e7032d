//! The earlier sessions of a chain, for an export, which sends their changes too.

use std::rc::Rc;

use super::hops::{self, Stored};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::facts::files::Footprint;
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

    /// What it had changed when it was handed off.
    pub fn footprint(&self, warnings: &mut Warnings) -> Result<Footprint> {
        Footprint::of(self.session(), self.turn_count, warnings)
    }
}
