//! What the user said in the earlier sessions of a chain of handoffs.

use super::requests::{GivenHandoff, requests};
use super::{Said, decisions};
use crate::agents;
use crate::base::env::Env;
use crate::base::warning::{Code, Warnings};
use crate::model::Material;
use crate::model::Session;
use crate::model::envelope::{self, Predecessor, Quoted, SessionName};
use crate::safety::{Gate, Inert};

/// How many earlier sessions are read from their stores.
const MAX_OPENED: usize = 20;
/// A quoted request is known again by this many of its first characters.
const COMPARED_CHARS: usize = 60;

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
    handoffs: &[GivenHandoff],
    env: &Env,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Vec<Inherited> {
    let mut chain = Chain {
        env,
        gate,
        warnings,
        own_name: SessionName {
            agent: session.header.agent.into(),
            id: envelope::word(&session.header.id),
        },
        opened: 0,
        sessions: Vec::new(),
    };
    for handoff in handoffs {
        chain.follow(handoff, handoff.turn);
    }
    chain.sessions
}

struct Chain<'a> {
    env: &'a Env,
    gate: &'a Gate,
    warnings: &'a mut Warnings,
    own_name: SessionName,
    opened: usize,
    sessions: Vec<Inherited>,
}

/// What the user said in a session that is still in its store.
struct Stored {
    requests: Vec<Said>,
    decisions: Vec<Said>,
    handoffs: Vec<GivenHandoff>,
}

impl Chain<'_> {
    /// A prompt may have cut the user's words, so the session that it came from is read instead.
    fn follow(&mut self, handoff: &GivenHandoff, received_in: usize) {
        let Some((source, its_predecessors)) = handoff.predecessors.split_last() else {
            return;
        };
        let stored = self.as_it_was(source);
        for earlier in stored.iter().flat_map(|stored| &stored.handoffs) {
            self.follow(earlier, received_in);
        }
        for earlier in its_predecessors {
            self.add_quoted(earlier, received_in);
        }
        if let Some(stored) = stored {
            self.add(&source.name, stored.requests, stored.decisions, received_in);
            return;
        }
        self.add_quoted(source, received_in);
        let has_no_words = handoff.predecessors.iter().all(|it| it.requests.is_empty());
        if (handoff.may_lack_words() || has_no_words) && source.name != self.own_name {
            let SessionName { agent, id } = &source.name;
            let message = format!(
                "The handoff from {agent} {id} did not have all of the user's words, and that \
                 session cannot be read here."
            );
            self.warnings.add(Code::InheritedUnavailable, message);
        }
    }

    /// The session up to when it was handed off. Nothing if it is gone, or no longer has the last
    /// request that the handoff quotes.
    fn as_it_was(&mut self, source: &Predecessor) -> Option<Stored> {
        if self.opened == MAX_OPENED || source.name == self.own_name {
            return None;
        }
        self.opened += 1;
        let agent = agents::named(&source.name.agent)?;
        let header = agent.find_by_id(self.env, &source.name.id)?;
        let history = agent.open(self.env, header).ok()?.history;
        let requests = requests(&history, self.gate).ok()?;
        let mut stored = Stored {
            requests: requests.own_words,
            decisions: decisions::decisions(&history, self.gate).ok()?,
            handoffs: requests.handoffs,
        };
        // A template of the user's may have given the requests no labels.
        let Some(last) = restored(&source.requests, self.gate).pop() else {
            return Some(stored);
        };
        let uncut = last
            .text
            .split("[... ")
            .next()
            .unwrap_or_default()
            .trim_end();
        let start: String = uncut.chars().take(COMPARED_CHARS).collect();
        let same_words =
            (0..stored.requests.len()).filter(|at| stored.requests[*at].text.starts_with(&start));
        let at = same_words.min_by_key(|at| stored.requests[*at].turn.abs_diff(last.turn))?;
        if let Some(later) = stored.requests.split_off(at + 1).first() {
            stored.decisions.retain(|said| said.turn < later.turn);
            stored.handoffs.retain(|handoff| handoff.turn < later.turn);
        }
        Some(stored)
    }

    fn add_quoted(&mut self, earlier: &Predecessor, received_in: usize) {
        let requests = restored(&earlier.requests, self.gate);
        let decisions = restored(&earlier.decisions, self.gate);
        self.add(&earlier.name, requests, decisions, received_in);
    }

    fn add(
        &mut self,
        name: &SessionName,
        requests: Vec<Said>,
        decisions: Vec<Said>,
        received_in: usize,
    ) {
        // Work that comes back to this session brings this session's own requests with it.
        if *name == self.own_name {
            return;
        }
        let agent = self.gate.name(&name.agent);
        let session_id = self.gate.name(&name.id);
        let mut sessions = self.sessions.iter_mut();
        match sessions.find(|known| known.agent == agent && known.session_id == session_id) {
            Some(known) => {
                merge(&mut known.requests, requests);
                merge(&mut known.decisions, decisions);
            }
            None => self.sessions.push(Inherited {
                agent,
                session_id,
                requests,
                decisions,
                received_in,
            }),
        }
    }
}

fn restored(quotes: &[Quoted], gate: &Gate) -> Vec<Said> {
    let said = |quoted: &Quoted| Said {
        turn: quoted.turn,
        text: gate.reading(Material::Words).restored(&quoted.text),
    };
    let mut words: Vec<Said> = quotes.iter().map(said).collect();
    // A prompt has the last request first.
    words.sort_by_key(|said| said.turn);
    words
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
