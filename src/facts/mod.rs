//! What a session comes to: what was asked, what was done, and how things stand now.
//!
//! Each file works out one fact from the history. All their text has passed the gate, and a `turn`
//! is a turn's number, which counts from 1. None of these types is serialized: the prompt and the
//! JSON each pick what they need.

mod calls;
mod checks;
mod decisions;
mod diffs;
mod edits;
mod file_state;
mod files;
mod identity;
mod inherited;
mod net;
mod plan;
mod published;
mod replies;
mod reports;
mod requests;
mod runs;
mod stopped;
mod surroundings;
mod task;
mod todos;
mod worktree;

pub use checks::Check;
pub use diffs::{FileDiff, net_diffs, net_diffs_in};
pub use file_state::FileState;
pub use files::{ChangedFile, EditedFile, edited_files};
pub use identity::Identity;
pub use inherited::Inherited;
pub use net::{ChangedBy, LineCounts};
pub use plan::Plan;
pub use published::Published;
pub use reports::Report;
pub use requests::requests;
pub use stopped::{Stopped, stopped};
pub use task::{Step, StepKind, Task};
pub use todos::{Todo, todos};
pub use worktree::{Uncommitted, Worktree};

use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::model::Session;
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
    pub worktree: Option<Worktree>,
}

/// Some words, and the turn that has them.
#[derive(Clone)]
pub struct Said {
    pub turn: usize,
    pub text: Inert,
}

/// Works out all the facts. Files are compared, and git is asked, only in `project`.
pub fn gather(
    session: &Session,
    project: Option<&Project>,
    env: &Env,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Result<Facts> {
    let Session {
        header, history, ..
    } = session;
    // git works on its answers while the history is read.
    let inquiry = project.and_then(|project| worktree::Inquiry::start(project.dir()));
    let own_project = project.filter(|project| surroundings::worked_in(session, project));
    surroundings::warn(session, project, env, warnings);

    let mut files = files::Collector::new(header, own_project);
    let mut checks = checks::Collector::new(header, gate);
    let mut published = published::Collector::new(header, gate);
    files::visit_work(history, warnings, |work| {
        files.add(work)?;
        published.add(work)?;
        checks.add(work)
    })?;
    let files = files.finish();
    let checks = checks.finish(files.last_edit());
    let files_changed = files.for_project(gate);

    let requests = requests::requests(history, gate)?;
    let inherited = inherited::inherited(session, &requests.handoffs, env, gate, warnings);
    let requests = requests.own_words;
    decisions::warn_of_unconfirmed(history, warnings)?;
    let identity = Identity::of(header, gate);
    let summary = history.agents_summary()?;
    let replies = replies::around(&requests, history, gate)?;
    let decisions = decisions::decisions(history, gate)?;
    let reports = reports::reports(history, gate)?;
    let replies_to = replies::before_last(&requests, history, gate)?;
    let known = task::Known {
        replies_to: replies_to.as_ref(),
        requests: &requests,
        decisions: &decisions,
        checks: &checks,
        reports: &reports,
    };
    Ok(Facts {
        task: task::task(session, known, gate)?,
        is_named: identity.is_named(&requests, &inherited),
        identity,
        turn_count: history.turns.len(),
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
        is_same_project: own_project.is_some(),
        folder_exists: own_project.is_none_or(|project| project.dir().is_dir()),
        worktree: inquiry
            .and_then(|inquiry| inquiry.finish(header, &files_changed, gate, warnings)),
        requests,
        inherited,
        files_changed,
        checks,
    })
}
