//! Walking a chain of handoffs back, for its sessions and what the user said in them.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::agents;
use crate::base::env::Env;
use crate::base::warning::{Code, Warnings};
use crate::catalog::GivenHandoff;
use crate::facts::requests::requests;
use crate::facts::{Said, decisions};
use crate::model::envelope::{self, Predecessor, Quoted, SessionName};
use crate::model::{Material, Session};
use crate::safety::Gate;

/// How many earlier sessions are read from their stores.
const MAX_OPENED: usize = 20;
/// A request is known again by this many of its first characters.
const COMPARED_CHARS: usize = 60;

/// An earlier session, as far as it was handed off.
pub struct Hop {
    pub name: SessionName,
    /// By the turn numbers of that session.
    pub requests: Vec<Said>,
    pub decisions: Vec<Said>,
    /// How many turns it had when it was last handed off.
    pub turn_count: usize,
    /// The turn of the later session in which that arrived.
    pub received_in: usize,
    pub stored: Option<Rc<Stored>>,
    /// One for each time that it had the work.
    pub stints: Vec<Stint>,
}

/// A stretch of an earlier session's turns that was handed off together.
pub struct Stint {
    pub first_turn: usize,
    pub received_in: usize,
    /// The session that the work had come back from.
    pub after: Option<SessionName>,
}

/// All of a session that is still in its store.
pub struct Stored {
    pub session: Session,
    pub handoffs: Vec<GivenHandoff>,
    requests: Vec<Said>,
    decisions: Vec<Said>,
}

/// The sessions before the one with `own_name`, which was given `handoffs`. Oldest first.
pub fn hops<'a>(
    own_name: SessionName,
    handoffs: impl IntoIterator<Item = &'a GivenHandoff>,
    env: &Env,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Vec<Hop> {
    let mut walk = Walk {
        env,
        gate,
        warnings,
        own_name,
        opened: HashMap::default(),
        followed: HashSet::default(),
        hops: Vec::new(),
        last: None,
        is_confirmed: true,
    };
    for handoff in handoffs {
        walk.follow(handoff, handoff.turn);
    }
    if walk.is_confirmed && !walk.hops.is_empty() {
        walk.warnings
            .withdraw(Code::SpeakerAssumed, envelope::UNCONFIRMED);
    }
    walk.hops
}

struct Walk<'a> {
    env: &'a Env,
    gate: &'a Gate,
    warnings: &'a mut Warnings,
    own_name: SessionName,
    opened: HashMap<SessionName, Option<Rc<Stored>>>,
    /// Work can go round in a circle. These are the handoffs that stored sessions were given, each
    /// by that session and its place among them.
    followed: HashSet<(SessionName, usize)>,
    hops: Vec<Hop>,
    /// The session whose turns were added last.
    last: Option<SessionName>,
    /// All the words so far come from stored sessions that leave no doubt of who said them.
    is_confirmed: bool,
}

impl Walk<'_> {
    /// A prompt may have cut the user's words, so the session that it came from is read instead.
    fn follow(&mut self, handoff: &GivenHandoff, received_in: usize) {
        let Some((source, its_predecessors)) = handoff.predecessors.split_last() else {
            return;
        };
        let hop = self
            .open(&source.name)
            .and_then(|it| self.as_it_was(it, source, received_in));
        if let Some(Hop {
            stored: Some(stored),
            turn_count,
            ..
        }) = &hop
        {
            for (at, earlier) in stored.handoffs.iter().enumerate() {
                if earlier.turn <= *turn_count && self.followed.insert((source.name.clone(), at)) {
                    self.follow(earlier, received_in);
                }
            }
        }
        for earlier in its_predecessors {
            if self
                .hops
                .iter()
                .any(|it| it.name == earlier.name && it.stored.is_some())
            {
                continue;
            }
            // The session that would tell of this one is gone, but this one may not be.
            let stored = self.open(&earlier.name);
            let hop = stored.and_then(|it| self.as_it_was(it, earlier, received_in));
            self.add(hop.unwrap_or_else(|| self.as_quoted(earlier, received_in)));
        }
        if let Some(hop) = hop {
            return self.add(hop);
        }
        self.add(self.as_quoted(source, received_in));
        if self.open(&source.name).is_some() {
            let SessionName { agent, id } = &source.name;
            let message = format!(
                "The earlier session {agent} {id} was rewound after it was handed off, so only the \
                 words in that handoff are known."
            );
            self.warnings.add(Code::ChainForked, message);
        }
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

    fn open(&mut self, name: &SessionName) -> Option<Rc<Stored>> {
        let may_open = self.opened.len() < MAX_OPENED && *name != self.own_name;
        if may_open && !self.opened.contains_key(name) {
            self.opened
                .insert(name.clone(), self.read(name).map(Rc::new));
        }
        self.opened.get(name)?.clone()
    }

    fn read(&self, name: &SessionName) -> Option<Stored> {
        let agent = agents::named(&name.agent)?;
        let session = agent
            .open(self.env, agent.find_by_id(self.env, &name.id)?)
            .ok()?;
        self.gate.study(&session.history).ok()?;
        let requests = requests(&session.history, self.gate).ok()?;
        Some(Stored {
            decisions: decisions::decisions(&session.history, self.gate).ok()?,
            requests: requests.own_words,
            handoffs: requests.handoffs,
            session,
        })
    }

    /// The session up to when it was handed off. Nothing if it no longer has the last request that
    /// the handoff quotes.
    fn as_it_was(
        &self,
        stored: Rc<Stored>,
        quoted: &Predecessor,
        received_in: usize,
    ) -> Option<Hop> {
        let mut told_count = quoted.turn_count;
        let mut count = told_count.unwrap_or(usize::MAX);
        // A template of the user's may have given the requests no labels.
        if let Some(last) = restored(&quoted.requests, self.gate).pop() {
            let same_words = stored
                .requests
                .iter()
                .filter(|it| is_same_request(it, &last));
            let turn = same_words
                .min_by_key(|it| it.turn.abs_diff(last.turn))?
                .turn;
            let later = stored.requests.iter().find(|it| it.turn > turn);
            count = later.map_or(usize::MAX, |later| later.turn - 1);
            // After a rewind the turns have other numbers.
            told_count.take_if(|told| turn != last.turn || *told < turn);
        }
        let until_then = |all: &[Said]| all.iter().filter(|it| it.turn <= count).cloned().collect();
        let turns_now = stored.session.history.turns.len();
        Some(Hop {
            name: quoted.name.clone(),
            requests: until_then(&stored.requests),
            decisions: until_then(&stored.decisions),
            turn_count: told_count.unwrap_or(count).min(count).min(turns_now),
            received_in,
            stored: Some(stored),
            stints: Vec::new(),
        })
    }

    fn as_quoted(&self, quoted: &Predecessor, received_in: usize) -> Hop {
        let last_quoted = quoted.requests.iter().map(|it| it.turn).max();
        Hop {
            name: quoted.name.clone(),
            requests: restored(&quoted.requests, self.gate),
            decisions: restored(&quoted.decisions, self.gate),
            turn_count: quoted.turn_count.or(last_quoted).unwrap_or(0),
            received_in,
            stored: None,
            stints: Vec::new(),
        }
    }

    fn add(&mut self, mut hop: Hop) {
        // Work that comes back to this session brings this session's own requests with it.
        if hop.name == self.own_name {
            return;
        }
        let is_certain = |it: &Rc<Stored>| !it.session.warnings.has(Code::SpeakerAssumed);
        self.is_confirmed &= hop.stored.as_ref().is_some_and(is_certain);
        let Some(known) = self.hops.iter_mut().find(|known| known.name == hop.name) else {
            hop.stints.push(Stint {
                first_turn: 1,
                received_in: hop.received_in,
                after: None,
            });
            self.last = Some(hop.name.clone());
            return self.hops.push(hop);
        };
        merge(&mut known.requests, hop.requests);
        merge(&mut known.decisions, hop.decisions);
        if hop.turn_count > known.turn_count {
            known.stints.push(Stint {
                first_turn: known.turn_count + 1,
                received_in: hop.received_in,
                after: self
                    .last
                    .replace(hop.name)
                    .filter(|last| *last != known.name),
            });
            known.turn_count = hop.turn_count;
            known.received_in = hop.received_in;
        }
        known.stored = known.stored.take().or(hop.stored);
    }
}

/// `other` may have been cut, or have had its paths rewritten further on.
pub fn is_same_request(whole: &Said, other: &Said) -> bool {
    let uncut = other.text.split("[... ").next().unwrap_or_default();
    let start: String = uncut.trim_end().chars().take(COMPARED_CHARS).collect();
    whole.text.starts_with(&start)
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
