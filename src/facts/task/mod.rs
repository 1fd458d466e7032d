//! The task in hand, as a story: what was asked, and what the agent said, did and saw since.

mod diffs;
mod reads;
mod steps;

use super::{Check, Report, Said, replies};
use crate::base::error::Result;
use crate::model::{Session, Voice};
use crate::safety::{Gate, Inert};
use steps::Teller;

/// A request this short, such as "yes" or "go on", names no task.
const SAYS_NOTHING_BYTES: usize = 25;
const MAX_REQUESTS_BACK: usize = 4;
/// No prompt has room for the steps of more turns than these.
const MAX_TURNS: usize = 500;
/// A session within both of these is told whole.
const SHORT_SESSION_TURNS: usize = 60;
const SHORT_SESSION_BYTES: usize = 9000;

#[derive(Clone, Default)]
pub struct Task {
    /// The turn of its first request.
    pub start: usize,
    /// The first turn that the steps tell of. It is later than `start` in a very long task.
    pub told_from: usize,
    pub is_whole_session: bool,
    pub steps: Vec<Step>,
    /// The last one read comes first.
    pub files_read: Vec<Said>,
}

#[derive(Clone)]
pub struct Step {
    pub turn: usize,
    pub kind: StepKind,
    pub text: Inert,
    /// How a call ended, where that is worth a word.
    pub outcome: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum StepKind {
    /// These two only mark a place. Their text is among the requests and the decisions.
    Request,
    Decision,
    Assistant,
    Note,
    Shell,
    Call,
    /// These three follow the step of their call. An error is one that is still open.
    Diff,
    Result,
    Error,
    Report,
}

impl Step {
    fn new(turn: usize, kind: StepKind, text: Inert) -> Self {
        Self {
            turn,
            kind,
            text,
            outcome: None,
        }
    }
}

/// The other facts that the story is told with.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub requests: &'a [Said],
    pub replies_to: Option<&'a Said>,
    pub decisions: &'a [Said],
    pub checks: &'a [Check],
    pub reports: &'a [Report],
}

pub fn task(session: &Session, known: Known, gate: &Gate) -> Result<Task> {
    let history = &session.history;
    let start = start_of(session, known.requests);
    if history.turns.len() <= SHORT_SESSION_TURNS {
        let steps = Teller::new(session, known, true, gate).steps_from(1)?;
        let told = steps.iter().filter(|step| step.kind != StepKind::Diff);
        if told.map(|step| step.text.len()).sum::<usize>() <= SHORT_SESSION_BYTES {
            return Ok(Task {
                start,
                told_from: 1,
                is_whole_session: true,
                steps,
                files_read: Vec::new(),
            });
        }
    }

    let told_from = start.max(history.turns.len().saturating_sub(MAX_TURNS));
    let mut steps = Vec::new();
    // Most requests take up where the last reply left off.
    if let Some(reply) = replies::before(start, history, gate)? {
        steps.push(Step::new(reply.turn, StepKind::Assistant, reply.text));
    }
    if let Some(answered) = known.replies_to
        && (start..told_from).contains(&answered.turn)
    {
        steps.push(Step::new(
            answered.turn,
            StepKind::Assistant,
            answered.text.clone(),
        ));
    }
    steps.extend(steps::users_words(known, start..told_from));
    steps.sort_by_key(|step| step.turn);
    steps.extend(Teller::new(session, known, false, gate).steps_from(told_from)?);
    Ok(Task {
        start,
        told_from,
        is_whole_session: false,
        steps,
        files_read: reads::since(start, session, gate)?,
    })
}

/// The turn of the last request that says something, and that did not come in the midst of work.
fn start_of(session: &Session, requests: &[Said]) -> usize {
    let history = &session.history;
    let mut start = 1;
    for request in requests.iter().rev().take(1 + MAX_REQUESTS_BACK) {
        start = request.turn;
        let says_something =
            request.text.len() > SAYS_NOTHING_BYTES || request.text.starts_with('/');
        if says_something && replies::closes_work(request.turn, history) {
            return start;
        }
    }
    // A session that began with a handoff may have worked before the user said a word.
    if requests.len() <= MAX_REQUESTS_BACK {
        let first = history.in_voice(Voice::Request).next();
        start = start.min(first.unwrap_or(0) + 1);
    }
    start
}
