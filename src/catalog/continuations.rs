//! Which later sessions took a session's work over.
//!
//! Only the later session records that. Its bytes tell whose handoffs it may hold, and it is opened
//! only to confirm one.

use std::sync::OnceLock;

use memchr::memmem;

use super::{GivenHandoff, Handoffs, Workplace, drop_copies, sort_newest_first};
use crate::agents::{self, AGENTS, Scope};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::model::envelope::{self, SessionName};
use crate::model::{Header, Voice};

/// A session that began with a handoff has that within this much of its file, or else the request
/// for it. A client's notes on its tools can stand between the two, and reach up to the second.
const START_BYTES: u64 = 128 << 10;
const LONG_START_BYTES: u64 = 2 << 20;
/// How the clients record the launch prompt, and a call of one of our skills.
const REQUESTS_FOR_HANDOFF: &[&str] = &[envelope::LAUNCH, ">/resume-", "$resume-"];
/// A handoff can also come into a session that is under way. That is looked for in the newest
/// sessions, and in those around the oldest one that is asked about: so many of each, and so far
/// from their ends.
const NEIGHBOURS: usize = 8;
const END_BYTES: u64 = 4 << 20;
/// An opening line is no longer than this.
const MARKER_BYTES: usize = 200;

pub struct Continuations<'a> {
    env: &'a Env,
    /// Oldest first.
    suspects: Vec<Suspect>,
}

/// A session that may have been given a handoff.
struct Suspect {
    header: Header,
    /// Those whose markers are in its bytes. Nothing if only opening it can tell.
    mentions: Option<Vec<SessionName>>,
    taken_over: OnceLock<Vec<GivenHandoff>>,
}

impl<'a> Continuations<'a> {
    /// Prepares to be asked about `sessions`. Those of every agent in `scope` may have gone on.
    pub fn of(sessions: &[&Header], scope: Scope, workplace: &Workplace, env: &'a Env) -> Self {
        let mut suspects = Vec::new();
        if let Some(oldest) = sessions.iter().map(|it| &it.updated_at).min() {
            let mut all = Vec::new();
            for agent in AGENTS {
                all.extend(
                    workplace
                        .answers
                        .of(agent, scope, env, &mut Warnings::default()),
                );
            }
            all.retain(|header| !header.is_hidden);
            sort_newest_first(&mut all);
            drop_copies(&mut all);
            let newer = all.partition_point(|header| header.updated_at >= *oldest);
            all.truncate(newer + NEIGHBOURS);
            let look = |(rank, header): (usize, Header)| {
                Suspect::of(header, rank < NEIGHBOURS || rank + NEIGHBOURS >= newer)
            };
            let ranked = all.into_iter().enumerate().rev().collect();
            suspects.extend(parallel::map(ranked, 32, look).into_iter().flatten());
        }
        Self { env, suspects }
    }

    /// The sessions that took its work over, oldest first, unless it has since taken that back.
    pub fn after(&self, session: &Header) -> Vec<&Header> {
        let name = SessionName::of(session);
        let is_itself = |it: &&Suspect| SessionName::of(&it.header) == name;
        let itself = self.suspects.iter().find(is_itself);
        let is_taken_back = |later: &Header| {
            let own_handoffs = itself.iter().flat_map(|it| it.taken_over(self.env));
            let mut known = own_handoffs.flat_map(|handoff| &handoff.predecessors);
            session.updated_at >= later.updated_at
                && known.any(|known| known.name == SessionName::of(later))
        };
        let others = self.suspects.iter().filter(|it| !is_itself(it));
        let mut takers: Vec<&Suspect> = others
            .filter(|it| it.was_told_of(&name, self.env))
            .collect();
        // Those further down the chain stand in for one that is gone from its store.
        let is_next = |it: &&Suspect| {
            let mut handoffs = it.taken_over(self.env).iter();
            handoffs.any(|handoff| handoff.source() == Some(&name))
        };
        if takers.iter().any(is_next) {
            takers.retain(is_next);
        }
        let headers = takers.into_iter().map(|it| &it.header);
        headers.filter(|it| !is_taken_back(it)).collect()
    }

    /// The sessions that its work went through, up to the one that has it now.
    pub fn way_on(&self, session: &Header) -> Vec<&Header> {
        let mut visited = vec![SessionName::of(session)];
        let mut way: Vec<&Header> = Vec::new();
        while let Some(later) = self.after(way.last().unwrap_or(&session)).pop()
            && !visited.contains(&SessionName::of(later))
        {
            visited.push(SessionName::of(later));
            way.push(later);
        }
        way
    }

    pub fn leave_out(&mut self, name: &SessionName) {
        self.suspects
            .retain(|it| SessionName::of(&it.header) != *name);
    }
}

impl Suspect {
    fn of(header: Header, is_neighbour: bool) -> Option<Self> {
        let store = agents::of(&header).store?;
        let mentions = if store.is_all_in_file(&header) {
            Some(names_in(&header, is_neighbour).ok()?)
        } else if is_neighbour {
            None
        } else {
            Some(markers_in(store.first_records(&header)?.as_bytes()))
        };
        if mentions.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        Some(Self {
            header,
            mentions,
            taken_over: OnceLock::new(),
        })
    }

    fn was_told_of(&self, name: &SessionName, env: &Env) -> bool {
        let is_in = |handoff: &GivenHandoff| handoff.predecessors.iter().any(|it| it.name == *name);
        self.mentions.as_ref().is_none_or(|it| it.contains(name))
            && self.taken_over(env).iter().any(is_in)
    }

    /// The handoffs that it was given, and that its agent answered. Those that came with an import
    /// were its source's.
    fn taken_over(&self, env: &Env) -> &[GivenHandoff] {
        let read = || {
            let history = agents::of(&self.header)
                .open(env, self.header.clone())?
                .history;
            let last_reply = history.in_voice(Voice::Reply).next_back();
            let mut handoffs = Handoffs::of(&history)?;
            let imported_turns = history.first_own_turn();
            handoffs.retain(|it| it.turn > imported_turns && last_reply >= Some(it.turn));
            Result::Ok(handoffs)
        };
        if let Some(known) = self.taken_over.get() {
            return known;
        }
        // Reading uses every core, so a thread that waited here could be waiting for itself.
        let handoffs = read().unwrap_or_default();
        self.taken_over.get_or_init(|| handoffs)
    }
}

fn names_in(header: &Header, with_end: bool) -> Result<Vec<SessionName>> {
    let source = Source::open(&header.path)?;
    let (mut names, asks_for_one) = source.read_start(START_BYTES, |bytes| {
        let holds = |text: &&str| memmem::find(bytes, text.as_bytes()).is_some();
        (markers_in(bytes), REQUESTS_FOR_HANDOFF.iter().any(holds))
    })?;
    let mut stretches = Vec::new();
    if asks_for_one && names.is_empty() {
        stretches.push(START_BYTES..source.size().min(LONG_START_BYTES));
    }
    if with_end {
        stretches.push(source.size().saturating_sub(END_BYTES).max(START_BYTES)..source.size());
    }
    for stretch in stretches {
        for start in stretch.clone().step_by(START_BYTES as usize) {
            // The blocks overlap, so that no marker is cut in both.
            let block = start - MARKER_BYTES as u64..stretch.end.min(start + START_BYTES);
            names.extend(source.read(block, markers_in)?);
        }
    }
    Ok(names)
}

/// The sessions that the handoffs in `bytes` came from, or tell of.
fn markers_in(bytes: &[u8]) -> Vec<SessionName> {
    let names_after = |marker: &str| -> Vec<SessionName> {
        let name_at = |at: usize| {
            let line = &bytes[at..bytes.len().min(at + MARKER_BYTES)];
            SessionName::after(marker, &String::from_utf8_lossy(line))
        };
        memmem::find_iter(bytes, envelope::start_of(marker))
            .filter_map(name_at)
            .collect()
    };
    let mut names = names_after(envelope::OPENING);
    if !names.is_empty() {
        names.extend(names_after(envelope::INHERITED));
    }
    names
}
