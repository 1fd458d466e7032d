//! The earlier sessions of a chain of handoffs: the user's words in them, and their work.

mod copies;
mod earlier;
mod hops;

pub use earlier::{EarlierSession, earlier_sessions};

use super::files::{self, ChangedFile};
use super::{Check, Live, Plan, Published, Said, Todo};
use super::{checks, plan, published, replies, site, surroundings, todos};
use crate::agents::{self, Agent};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::catalog::GivenHandoff;
use crate::model::envelope::SessionName;
use crate::model::{Intent, Session, TodoStatus, Voice};
use crate::safety::{Gate, Inert};
use hops::Hop;

/// An earlier session. Its turns are numbered as they are in it.
#[derive(Clone, Default)]
pub struct Inherited {
    pub agent: Inert,
    pub session_id: Inert,
    /// The turn of this session in which it arrived.
    pub received_in: usize,
    pub requests: Vec<Said>,
    pub decisions: Vec<Said>,
    /// The agent in whose store it still is. Only then is its work known.
    pub stored_by: Option<&'static Agent>,
    pub files_changed: Vec<ChangedFile>,
    /// It still holds when a prompt shows only some of the files.
    pub file_count: usize,
    pub checks: Vec<Check>,
    pub last_reply: Option<Said>,
    pub published: Vec<Published>,
    /// Its open todos and its plan, as they were when it was handed off.
    pub todos: Vec<Todo>,
    pub plan: Option<Plan>,
    /// In the order of their turns.
    pub comebacks: Vec<Comeback>,
}

/// From this turn on, an earlier session's words are newer than some that a prompt has elsewhere.
#[derive(Clone)]
pub struct Comeback {
    pub turn: usize,
    /// The last turn before them with words in the session that is handed off.
    pub after_own_turn: Option<usize>,
    /// The id of the earlier session that had the work before them.
    pub after_session: Option<Inert>,
}

/// The work has come back to a session of its chain, which needs only what it has missed.
#[derive(Clone)]
pub struct CatchUp {
    pub agent: Inert,
    pub session_id: Inert,
    /// How many turns that session had when the work left it.
    pub left_after: usize,
    /// How many turns of the session that is handed off it has been told of.
    pub known_turns: usize,
}

#[derive(Default)]
pub struct Chain {
    /// Oldest first.
    pub inherited: Vec<Inherited>,
    pub catch_up: Option<CatchUp>,
    /// What all the sessions changed, in order, with those that a catch-up leaves out.
    pub files: Vec<ChangedFile>,
}

/// What is known of the session at the chain's end.
pub struct End<'a> {
    pub session: &'a Session,
    pub handoffs: &'a [GivenHandoff],
    /// Its requests and decisions.
    pub words: &'a [Said],
    pub live: Option<&'a Live>,
}

pub fn chain(end: End, env: &Env, gate: &Gate, warnings: &mut Warnings) -> Chain {
    let own_name = SessionName::of(&end.session.header);
    let mut hops = hops::hops(own_name.clone(), end.handoffs, env, gate, warnings);
    copies::drop_repeats(&mut hops, end.session, end.words);

    let reader_name = end.live.and_then(|live| live.reader.as_ref());
    let is_reader = |hop: &Hop| Some(&hop.name) == reader_name && hop.stored.is_some();
    let reader = hops.iter().find(|hop| is_reader(hop));
    let known = reader
        .map(|hop| known_to(hop, env, gate))
        .unwrap_or_default();
    let known_turns = |name: &SessionName| {
        let hop = known.iter().find(|hop| hop.name == *name);
        hop.map_or(0, |hop| hop.turn_count)
    };
    let mut chain = Chain {
        catch_up: reader.map(|hop| CatchUp {
            agent: gate.name(&hop.name.agent),
            session_id: gate.name(&hop.name.id),
            left_after: hop.turn_count,
            known_turns: known_turns(&own_name),
        }),
        ..Chain::default()
    };

    for hop in &hops {
        let mut inherited = Inherited::with_words_of(hop, end.words, gate);
        if let Some(stored) = &hop.stored {
            let session = &stored.session;
            // The reader's own edits are no news to it, whenever it made them.
            let turn_count = if is_reader(hop) {
                usize::MAX
            } else {
                hop.turn_count
            };
            let added = inherited.add_work(session, turn_count, end.live, gate, warnings);
            warnings.skip_unreadable(added);
            if Some(&hop.name) != reader_name {
                surroundings::warn_if_running(&session.header, env, warnings);
                warn_if_it_went_on(session, hop, end.live, warnings);
            }
        }
        chain.files.extend_from_slice(&inherited.files_changed);
        let known_turns = known_turns(&hop.name);
        inherited.drop_turns(known_turns);
        if !is_reader(hop) && (known_turns == 0 || known_turns < hop.turn_count) {
            chain.inherited.push(inherited);
        }
    }
    chain
}

/// The sessions that `reader` has been told of. What a command printed for its present request
/// does not count, so that a catch-up stays the same while it is read in parts, or read again.
fn known_to(reader: &Hop, env: &Env, gate: &Gate) -> Vec<Hop> {
    let Some(stored) = &reader.stored else {
        return Vec::new();
    };
    let requests = stored.session.history.in_voice(Voice::Request);
    let present_request = requests.last().map_or(0, |index| index + 1);
    let is_known = |handoff: &&GivenHandoff| {
        handoff.turn <= reader.turn_count
            || (handoff.turn <= present_request && handoff.has_all_parts())
    };
    let handoffs = stored.handoffs.iter().filter(is_known);
    hops::hops(
        reader.name.clone(),
        handoffs,
        env,
        gate,
        &mut Warnings::default(),
    )
}

fn warn_if_it_went_on(session: &Session, hop: &Hop, live: Option<&Live>, warnings: &mut Warnings) {
    // One that took the work back has a warning of its own.
    let mut later_sessions = live.iter().flat_map(|live| &live.went_on.through);
    if later_sessions.any(|later| SessionName::of(later) == hop.name) {
        return;
    }
    let newest_first = session.history.exchanges.iter().rev();
    let mut since = newest_first.take_while(|exchange| exchange.call.turn >= hop.turn_count);
    if since
        .any(|it| matches!(it.intent, Intent::Edit(_) | Intent::ChangeFiles) && it.took_effect())
    {
        let SessionName { agent, id } = &hop.name;
        let message = format!(
            "The earlier session {agent} {id} changed files after it was handed off, from its \
             turn {} on. That is not in this handoff.",
            hop.turn_count + 1
        );
        warnings.add(Code::ChainForked, message);
    }
}

impl Inherited {
    fn with_words_of(hop: &Hop, own_words: &[Said], gate: &Gate) -> Self {
        let mut comebacks = Vec::new();
        for stint in &hop.stints {
            // The call of a skill is what brought the handoff.
            let is_earlier =
                |it: &&Said| it.turn < stint.received_in && !it.text.starts_with(['/', '$']);
            let comeback = Comeback {
                turn: stint.first_turn,
                after_own_turn: own_words.iter().filter(is_earlier).map(|it| it.turn).max(),
                after_session: stint.after.as_ref().map(|name| gate.name(&name.id)),
            };
            if comeback.after_own_turn.is_some() || comeback.after_session.is_some() {
                comebacks.push(comeback);
            }
        }
        Self {
            comebacks,
            agent: gate.name(&hop.name.agent),
            session_id: gate.name(&hop.name.id),
            received_in: hop.received_in,
            requests: hop.requests.clone(),
            decisions: hop.decisions.clone(),
            ..Self::default()
        }
    }

    /// What the first `turn_count` turns of `session` did.
    fn add_work(
        &mut self,
        session: &Session,
        turn_count: usize,
        live: Option<&Live>,
        gate: &Gate,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let Session {
            header, history, ..
        } = session;
        let turn_count = turn_count.min(history.turns.len());
        let folder = live.and_then(|live| live.site.own_folder());
        let folder = folder.filter(|folder| site::worked_in(session, folder));
        let mut files = files::Collector::new(header, folder, turn_count);
        let mut checks = checks::Collector::new(header, turn_count, gate);
        let mut published = published::Collector::new(header, gate);
        files::visit_work(history, warnings, |work| {
            files.add(work)?;
            published.add(work)?;
            checks.add(work)
        })?;
        let files = files.finish();
        self.checks = checks.finish(files.last_edit());
        self.files_changed = files.for_project(gate);
        self.last_reply = replies::before(turn_count + 1, history, gate)?;
        self.published = published.finish();
        self.published
            .retain(|it| it.turn <= turn_count && it.is_confirmed);
        self.plan = plan::plan(session, &self.requests, gate)?.filter(|it| it.turn <= turn_count);
        if todos::last_change(history) <= Some(turn_count) {
            self.todos = todos::todos(session, gate)?;
            self.todos
                .retain(|todo| todo.status != TodoStatus::Completed);
        }
        self.stored_by = Some(agents::of(header));
        Ok(())
    }

    /// Forgets its first `count` turns.
    fn drop_turns(&mut self, count: usize) {
        self.requests.retain(|said| said.turn > count);
        self.decisions.retain(|said| said.turn > count);
        self.files_changed.retain(|file| file.turn > count);
        self.file_count = self.files_changed.len();
        self.checks.retain(|check| check.turn > count);
        self.published.retain(|published| published.turn > count);
        self.plan.take_if(|plan| plan.turn <= count);
        self.last_reply.take_if(|reply| reply.turn <= count);
    }
}

/// A check has not seen what another session of the chain changed after it.
pub fn mark_later_edits(inherited: &mut [Inherited], checks: &mut [Check], files: &[ChangedFile]) {
    let mut has_later_edits = false;
    for earlier in inherited.iter_mut().rev() {
        has_later_edits |= files.iter().any(|file| file.turn > earlier.received_in);
        for check in &mut earlier.checks {
            check.has_edits_after |= has_later_edits;
        }
        if !earlier.files_changed.is_empty() {
            has_later_edits = true;
            for check in checks.iter_mut().filter(|it| it.turn < earlier.received_in) {
                check.has_edits_after = true;
            }
        }
    }
}
