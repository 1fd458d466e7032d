//! What the user said in the earlier sessions of a chain of handoffs.

use super::requests::{Handoff, requests};
use super::{Said, decisions};
use crate::agents;
use crate::base::env::Env;
use crate::base::warning::{Code, Warnings};
use crate::model::Session;
use crate::model::envelope::{self, Predecessor, Quoted, SessionName};
use crate::safety::{Gate, Inert};

#[derive(Clone, Default)]
pub struct Inherited {
    pub agent: Inert,
    pub session_id: Inert,
    /// By the turn numbers of that session.
    pub requests: Vec<Said>,
    pub decisions: Vec<Said>,
    /// The turn of this session in which it arrived.
    pub received_in: usize,
}

/// The earlier sessions, oldest first.
pub fn inherited(
    session: &Session,
    handoffs: &[Handoff],
    env: &Env,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Vec<Inherited> {
    let own_name = SessionName {
        agent: session.header.agent.into(),
        id: envelope::word(&session.header.id),
    };
    let mut sessions: Vec<Inherited> = Vec::new();
    for handoff in handoffs {
        // Work that comes back to this session brings this session's own requests with it.
        for earlier in handoff
            .predecessors
            .iter()
            .filter(|earlier| earlier.name != own_name)
        {
            let copy = Inherited {
                agent: gate.name(&earlier.name.agent),
                session_id: gate.name(&earlier.name.id),
                received_in: handoff.turn,
                ..words_of(earlier, env, gate, warnings)
            };
            let is_same = |known: &&mut Inherited| {
                known.agent == copy.agent && known.session_id == copy.session_id
            };
            match sessions.iter_mut().find(is_same) {
                Some(known) => {
                    merge(&mut known.requests, copy.requests);
                    merge(&mut known.decisions, copy.decisions);
                }
                None => sessions.push(copy),
            }
        }
    }
    sessions
}

/// The words come from the prompt. If a template of the user's gave them no labels there, they
/// come from the earlier session itself.
fn words_of(earlier: &Predecessor, env: &Env, gate: &Gate, warnings: &mut Warnings) -> Inherited {
    if !earlier.requests.is_empty() || !earlier.decisions.is_empty() {
        return Inherited {
            requests: restored(&earlier.requests, gate),
            decisions: restored(&earlier.decisions, gate),
            ..Inherited::default()
        };
    }
    words_in_store(&earlier.name, env, gate).unwrap_or_else(|| {
        let SessionName { agent, id } = &earlier.name;
        warnings.add(
            Code::InheritedUnavailable,
            format!("The handoff from {agent} {id} names no requests, and that session is gone."),
        );
        Inherited::default()
    })
}

fn restored(quotes: &[Quoted], gate: &Gate) -> Vec<Said> {
    let said = |quoted: &Quoted| Said {
        turn: quoted.turn,
        text: gate.restored(&quoted.text),
    };
    let mut words: Vec<Said> = quotes.iter().map(said).collect();
    // A prompt has the last request first.
    words.sort_by_key(|said| said.turn);
    words
}

fn words_in_store(name: &SessionName, env: &Env, gate: &Gate) -> Option<Inherited> {
    let agent = agents::named(&name.agent)?;
    let history = agent
        .open(env, agent.find_by_id(env, &name.id)?)
        .ok()?
        .history;
    Some(Inherited {
        requests: requests(&history, gate).ok()?.own_words,
        decisions: decisions::decisions(&history, gate).ok()?,
        ..Inherited::default()
    })
}

/// One session can arrive twice, cut differently. The longer copy of each turn stays.
fn merge(known: &mut Vec<Said>, more: Vec<Said>) {
    let known_before = known.len();
    for said in more {
        match known[..known_before]
            .iter_mut()
            .find(|old| old.turn == said.turn)
        {
            Some(old) if old.text.len() < said.text.len() => *old = said,
            Some(_) => {}
            None => known.push(said),
        }
    }
    known.sort_by_key(|said| said.turn);
}
