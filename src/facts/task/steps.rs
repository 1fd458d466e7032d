//! Telling turns as steps. A result stands right after its call, and only if it still matters.

use std::ops::Range;

use super::{Known, Step, StepKind, diffs};
use crate::base::error::Result;
use crate::facts::runs::{self, Recorded};
use crate::facts::{Check, calls};
use crate::model::{Act, Call, CallId, Exchange, History, Intent, Outcome, Session, Voice};
use crate::safety::{Gate, Inert};
use crate::shell::{self, CommandLine, Verdict};

const CALL_CHARS: usize = 300;
/// So many of the last calls come with their output. The next step tends to need a name from it.
const LAST_CALLS: usize = 5;
const LAST_OUTPUT_BYTES: usize = 1500;
/// So many of the last edits come with a diff.
const LAST_EDITS: usize = 24;
/// For any other result that is told at all.
const RESULT_CHARS: usize = 200;
const STORED_AWAY: &str = "[stored elsewhere]";

pub struct Teller<'a> {
    history: &'a History,
    folder: Option<&'a str>,
    known: Known<'a>,
    /// In a short session every call is told, with the start of its result.
    tells_all: bool,
    first_of_last_calls: Option<CallId>,
    first_of_last_edits: Option<CallId>,
    gate: &'a Gate,
}

/// The marks of the requests and decisions in the turns with these numbers.
pub fn users_words(known: Known, turns: Range<usize>) -> Vec<Step> {
    let mut steps = Vec::new();
    for (all, kind) in [
        (known.requests, StepKind::Request),
        (known.decisions, StepKind::Decision),
    ] {
        let first = all.partition_point(|said| said.turn < turns.start);
        let within = all[first..].iter().take_while(|said| said.turn < turns.end);
        steps.extend(within.map(|said| Step::new(said.turn, kind, Inert::default())));
    }
    steps.sort_by_key(|step| step.turn);
    steps.dedup_by_key(|step| (step.turn, step.kind));
    steps
}

impl<'a> Teller<'a> {
    pub fn new(session: &'a Session, known: Known<'a>, tells_all: bool, gate: &'a Gate) -> Self {
        let history = &session.history;
        let newest_first = || history.calls().rev();
        let is_edit = |exchange: &&Exchange| matches!(exchange.intent, Intent::Edit(_));
        let is_bookkeeping =
            |it: &&Exchange| matches!(it.intent, Intent::SetTodos | Intent::ChangeTodo);
        let last_calls = newest_first()
            .filter(|it| !is_bookkeeping(it))
            .take(LAST_CALLS);
        let last_edits = newest_first().filter(is_edit).take(LAST_EDITS);
        Self {
            history,
            folder: session.header.cwd.as_deref(),
            known,
            tells_all,
            first_of_last_calls: last_calls.last().map(|exchange| exchange.call),
            first_of_last_edits: last_edits.last().map(|exchange| exchange.call),
            gate,
        }
    }

    /// The steps from the turn with this number to the end.
    pub fn steps_from(&self, first: usize) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for index in first - 1..self.history.turns.len() {
            self.tell_turn(index, &mut steps)?;
            steps.extend(users_words(self.known, index + 1..index + 2));
        }
        Ok(steps)
    }

    fn tell_turn(&self, index: usize, steps: &mut Vec<Step>) -> Result<()> {
        let number = index + 1;
        let kind = match self.history.turns[index].voice {
            Voice::Reply => Some(StepKind::Assistant),
            Voice::Shell => Some(StepKind::Shell),
            Voice::Note => Some(StepKind::Note),
            _ => None,
        };
        if let Some(kind) = kind {
            let turn = self.history.load_shared(index)?;
            let text = self.gate.whole(turn.text.trim());
            if !text.is_empty() {
                steps.push(Step::new(number, kind, text));
            }
            for (order, call) in turn.calls.iter().enumerate() {
                if let Some(exchange) = self.history.exchange(CallId { turn: index, order }) {
                    self.tell_call(call, exchange, steps)?;
                }
            }
        }
        self.tell_unasked(index, steps)
    }

    /// A report stands where it arrived, and so does the output of the user's own command.
    fn tell_unasked(&self, index: usize, steps: &mut Vec<Step>) -> Result<()> {
        let number = index + 1;
        let reports = self.known.reports;
        let first = reports.partition_point(|report| report.turn < number);
        let own = reports[first..]
            .iter()
            .take_while(|report| report.turn == number);
        let steps_before = steps.len();
        for report in own {
            let task = if report.task.is_empty() {
                Inert::default()
            } else {
                report.task.after("Task: ")
            };
            let text = Inert::joined([task, report.text.clone()], "\n");
            steps.push(Step::new(number, StepKind::Report, text));
        }
        if steps.len() > steps_before {
            return Ok(());
        }
        let strays = &self.history.strays;
        let own = &strays[strays.partition_point(|stray| stray.turn < index)..];
        for stray in own.iter().take_while(|stray| stray.turn == index) {
            let output = self.history.result(*stray)?;
            let text = self
                .history
                .whole_text(&output)
                .unwrap_or(STORED_AWAY.into());
            let text = last_output(&text, &self.gate.reading(output.material));
            steps.push(Step::new(number, StepKind::Result, text));
        }
        Ok(())
    }

    fn tell_call(&self, call: &Call, exchange: &Exchange, steps: &mut Vec<Step>) -> Result<()> {
        let is_among_last = Some(exchange.call) >= self.first_of_last_calls;
        // The todos and the files that were read have lists of their own.
        let is_listed = match exchange.intent {
            Intent::SetTodos | Intent::ChangeTodo => true,
            Intent::Read(_) => !is_among_last,
            _ => false,
        };
        if is_listed && exchange.took_effect() && !self.tells_all {
            return Ok(());
        }
        let verdict = self.verdict_of(call, exchange)?;
        steps.push(Step {
            outcome: outcome_of(exchange, verdict),
            ..Step::new(
                exchange.call.turn + 1,
                StepKind::Call,
                calls::describe(call, self.folder, CALL_CHARS, self.gate),
            )
        });
        if let Act::Edit { edits } = &call.act
            && exchange.took_effect()
            && Some(exchange.call) >= self.first_of_last_edits
        {
            let diff = diffs::of(edits, self.folder, self.gate);
            if !diff.is_empty() {
                steps.push(Step::new(exchange.call.turn + 1, StepKind::Diff, diff));
            }
        }
        steps.extend(self.result_of(call, exchange, verdict, is_among_last)?);
        Ok(())
    }

    fn verdict_of(&self, call: &Call, exchange: &Exchange) -> Result<Option<Verdict>> {
        let Act::Run { command, cwd } = &call.act else {
            return Ok(None);
        };
        let Some(check) = CommandLine::parse(command).check(cwd.as_deref()) else {
            return Ok(None);
        };
        let recorded = Recorded::of(exchange, self.history)?;
        Ok(Some(check.verdict(recorded.as_run())))
    }

    fn result_of(
        &self,
        call: &Call,
        exchange: &Exchange,
        verdict: Option<Verdict>,
        is_among_last: bool,
    ) -> Result<Option<Step>> {
        let number = exchange.last_turn() + 1;
        let outcome = exchange.outcome();
        let has_failed = outcome == Outcome::Failed || verdict == Some(Verdict::Failed);
        // These are told as reports and decisions, and an earlier handoff is never nested.
        let is_told_otherwise = outcome == Outcome::Refused
            || (!has_failed
                && matches!(
                    exchange.intent,
                    Intent::Delegate | Intent::Ask | Intent::Handoff
                ));
        if exchange.answer.is_none() || is_told_otherwise {
            return Ok(None);
        }
        let is_open_error = match verdict {
            Some(_) => self.is_open_check(exchange),
            None => has_failed && is_among_last,
        };
        // A file is still there to be read, unless reading it was the very last thing.
        let is_last = self
            .history
            .calls()
            .next_back()
            .is_some_and(|it| it.call == exchange.call);
        let has_news = match call.act {
            Act::Run { .. } | Act::Other => is_among_last,
            Act::Read { .. } => is_last,
            _ => false,
        };
        let is_news = has_news && !has_failed;
        // A check that failed and was run again is no news. Why another call failed still is.
        let is_old_failure = has_failed && verdict.is_none();
        if !(is_open_error || is_news || is_old_failure || self.tells_all) {
            return Ok(None);
        }

        let output = self.history.output(exchange)?;
        let text = self
            .history
            .whole_text(&output)
            .unwrap_or(STORED_AWAY.into());
        let gate = self.gate.reading(output.material);
        let (kind, text) = if is_open_error {
            (StepKind::Error, runs::errors_in(&text, &gate))
        } else if is_news {
            (StepKind::Result, last_output(&text, &gate))
        } else if self.tells_all {
            (
                StepKind::Result,
                gate.truncated(text.trim(), RESULT_CHARS).0,
            )
        } else {
            let line = shell::first_error(&text).unwrap_or(&text);
            (StepKind::Result, gate.line(line, RESULT_CHARS))
        };
        Ok((!text.is_empty()).then(|| Step::new(number, kind, text)))
    }

    /// Whether this is the latest run of a check, it did not pass, and no later one covers it.
    fn is_open_check(&self, exchange: &Exchange) -> bool {
        let is_it = |check: &Check| {
            check.turn == exchange.call.turn + 1 && check.result_turn == exchange.last_turn() + 1
        };
        let is_open = |check: &Check| check.verdict != Verdict::Passed && !check.is_superseded;
        self.known
            .checks
            .iter()
            .rev()
            .any(|check| is_it(check) && is_open(check))
    }
}

/// Both ends of an output, or its errors if it is a log that has some.
fn last_output(text: &str, gate: &Gate) -> Inert {
    let text = text.trim();
    if text.is_empty() {
        return "[no output]".into();
    }
    let kept = match shell::first_error(text) {
        Some(_) => runs::errors_in(text, gate),
        None => gate.whole(text),
    };
    kept.shortened(LAST_OUTPUT_BYTES, LAST_OUTPUT_BYTES * 2 / 3)
}

fn outcome_of(exchange: &Exchange, verdict: Option<Verdict>) -> Option<&'static str> {
    match (exchange.outcome(), verdict) {
        (Outcome::Refused, _) => Some("not allowed"),
        (Outcome::Stopped, _) => Some("stopped"),
        (Outcome::Started, _) => Some("left running"),
        _ if exchange.answer.is_none() && !exchange.is_presumed_done => Some("no result"),
        (_, Some(Verdict::Passed)) => Some("passed"),
        (_, Some(Verdict::Unknown)) => Some("result unknown"),
        (Outcome::Failed, _) | (_, Some(Verdict::Failed)) => Some("FAILED"),
        _ => None,
    }
}
