//! What a session comes to: what was asked, what was done, and how things stand now.
//!
//! Each file works out one fact from the history. All their text has passed the gate, and a `turn`
//! is a turn's number, which counts from 1. None of these types is serialized: the prompt and the
//! JSON each pick what they need.

mod calls;
mod chain;
mod checks;
mod commands;
mod decisions;
mod diffs;
mod edits;
mod file_state;
mod files;
mod identity;
mod net;
mod plan;
mod published;
mod replies;
mod reports;
mod requests;
mod runs;
mod site;
mod stopped;
mod surroundings;
mod task;
mod todos;
mod worktree;

pub use calls::describe as describe_call;
pub use chain::{CatchUp, Comeback, EarlierSession, Inherited, earlier_sessions};
pub use checks::Check;
pub use commands::has_run;
pub use diffs::{FileDiff, net_diffs, net_diffs_in};
pub use file_state::FileState;
pub use files::{ChangedFile, EditedFile, Footprint, edited_files};
pub use identity::Identity;
pub use net::EmptiedFolder;
pub use net::{ChangedBy, LineCounts, whole_hunks};
pub use plan::Plan;
pub use published::{Published, commits};
pub use reports::Report;
pub use requests::requests;
pub use site::{Relation, Site, stray_sessions};
pub use stopped::{Stopped, stopped};
pub use surroundings::{Live, is_running};
pub use task::{Step, StepKind, Task};
pub use todos::{Todo, todos};
pub use worktree::{BASE_NOTICE, Uncommitted, Worktree};

use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Warnings;
use crate::model::{Material, Session};
use crate::safety::{Gate, Inert};

#[derive(Clone)]
pub struct Facts {
    pub identity: Identity,
    /// Whether the title says something that no request does.
    pub is_named: bool,
    pub turn_count: usize,
    pub stopped: Stopped,
    pub requests: Vec<Said>,
    /// The reply that a last request such as "yes" answers.
    pub replies_to: Option<Said>,
    /// The ends of the replies that earlier terse requests answer, under those requests' turns.
    pub cues: Vec<Said>,
    /// The starts of the replies that closed the earlier requests, under those requests' turns.
    pub endings: Vec<Said>,
    /// The turns of the requests that got no closing reply before the next one came.
    pub cut_short: Vec<usize>,
    /// Where the skills are defined that requests call, under those requests' turns.
    pub definitions: Vec<Said>,
    pub decisions: Vec<Said>,
    pub task: Task,
    pub inherited: Vec<Inherited>,
    pub catch_up: Option<CatchUp>,
    /// The later sessions that were given its handoff.
    pub continued_in: Vec<Identity>,
    /// What came with a bundle, from whoever exported it.
    pub senders_note: Option<Inert>,
    /// The last compaction's summary, under the last turn before it.
    pub summary: Option<Said>,
    pub plan: Option<Plan>,
    pub todos: Vec<Todo>,
    /// The turn in which the todos last changed.
    pub todos_turn: Option<usize>,
    pub reports: Vec<Report>,
    pub files_changed: Vec<ChangedFile>,
    pub checks: Vec<Check>,
    /// The last commands that committed, pushed or published.
    pub published: Vec<Published>,
    /// Whether the session worked in the project that it was compared with.
    pub is_same_project: bool,
    pub folder_exists: bool,
    /// The folder that its files were compared with, and that their paths start at.
    pub compared_with: Option<Inert>,
    /// Whether that is the caller's own folder.
    pub is_compared_here: bool,
    pub worktree: Option<Worktree>,
}

/// Some words, and the turn that has them.
#[derive(Clone)]
pub struct Said {
    pub turn: usize,
    pub text: Inert,
}

/// Works out all the facts. Files are compared, and git is asked, only in the `live` site.
pub fn gather(
    session: &Session,
    live: Option<&Live>,
    env: &Env,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Result<Facts> {
    let Session {
        header, history, ..
    } = session;
    let site = live.map(|live| &live.site);
    // git works on its answers while the history is read.
    let inquiry = site.and_then(|site| worktree::Inquiry::start(site.folder.dir()));
    let own_folder = site.and_then(Site::own_folder);
    surroundings::warn_if_running(header, env, warnings);
    if let Some(live) = live {
        live.warn(header, warnings);
    }

    let turn_count = history.turns.len();
    let mut files = files::Collector::new(header, own_folder, usize::MAX);
    let mut checks = checks::Collector::new(header, usize::MAX, gate);
    let mut published = published::Collector::new(header, gate);
    files::visit_work(history, warnings, |work| {
        files.add(work)?;
        published.add(work)?;
        checks.add(work)
    })?;
    let files = files.finish();
    let mut checks = checks.finish(files.last_edit());
    let files_changed = files.for_project(gate);

    let requests::Requests {
        own_words: requests,
        handoffs,
    } = requests::requests(history, gate)?;
    let decisions = decisions::decisions(history, gate)?;
    decisions::warn_of_unconfirmed(history, warnings)?;
    let end = chain::End {
        session,
        handoffs: &handoffs,
        words: &[&requests[..], &decisions].concat(),
        live,
    };
    let mut chain = chain::chain(end, env, gate, warnings);
    chain::mark_later_edits(&mut chain.inherited, &mut checks, &files_changed);
    chain.files.extend_from_slice(&files_changed);

    let identity = Identity::of(header, gate);
    let summary = history.agents_summary()?;
    let replies = replies::around(&requests, history, gate)?;
    let reports = reports::reports(history, gate)?;
    let replies_to = replies::before_last(&requests, history, gate)?;
    let known = task::Known {
        replies_to: replies_to.as_ref(),
        requests: &requests,
        decisions: &decisions,
        checks: &checks,
        reports: &reports,
    };
    let later_sessions = live.iter().flat_map(|live| &live.went_on.directly);
    let senders_note = session
        .origin
        .as_ref()
        .and_then(|origin| origin.note.as_ref());
    let mut facts = Facts {
        task: task::task(session, known, gate)?,
        is_named: identity.is_named(&requests, &chain.inherited),
        identity,
        turn_count,
        stopped: stopped(history, gate)?,
        replies_to,
        cues: replies.cues,
        endings: replies.endings,
        cut_short: replies.cut_short,
        definitions: requests::definitions(&requests, history, gate)?,
        decisions,
        summary: summary.map(|summary| Said {
            turn: summary.turns_before,
            text: gate.whole(&summary.text),
        }),
        plan: plan::plan(session, &requests, gate)?,
        todos: todos(session, gate)?,
        todos_turn: todos::last_change(history),
        reports,
        published: published.finish(),
        is_same_project: own_folder.is_some(),
        folder_exists: own_folder.is_none_or(|folder| folder.dir().is_dir()),
        compared_with: own_folder.map(|folder| gate.path(folder.dir())),
        is_compared_here: site.is_none_or(|site| site.folder.dir() == site.here.dir()),
        worktree: inquiry.and_then(|inquiry| inquiry.finish(header, &chain.files, gate, warnings)),
        continued_in: later_sessions
            .map(|later| Identity::of(later, gate))
            .collect(),
        senders_note: senders_note.map(|note| gate.reading(Material::Words).whole(note)),
        requests,
        inherited: chain.inherited,
        catch_up: chain.catch_up,
        files_changed,
        checks,
    };
    if let Some(CatchUp { known_turns, .. }) = facts.catch_up {
        facts.drop_turns(known_turns);
    }
    Ok(facts)
}

impl Facts {
    /// Forgets the session's first `count` turns. Its todos stay, as they are its present state.
    fn drop_turns(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        for list in [
            &mut self.requests,
            &mut self.decisions,
            &mut self.cues,
            &mut self.endings,
            &mut self.task.files_read,
        ] {
            list.retain(|said| said.turn > count);
        }
        self.summary.take_if(|summary| summary.turn < count);
        self.plan.take_if(|plan| plan.turn <= count);
        self.reports.retain(|report| report.turn > count);
        self.files_changed.retain(|file| file.turn > count);
        self.checks.retain(|check| check.turn > count);
        self.published.retain(|published| published.turn > count);

        let task = &mut self.task;
        task.steps.retain(|step| step.turn > count);
        if task.is_whole_session || task.start <= count {
            task.start = count + 1;
        }
        task.told_from = task.told_from.max(count + 1);
        task.is_whole_session = false;
    }
}
