//! Why a session stopped.

use super::calls;
use crate::base::error::Result;
use crate::base::text::push_line;
use crate::base::time::Time;
use crate::model::{Act, Ending, Exchange, History, Intent, Outcome, StopReason, Voice};
use crate::safety::{Gate, Inert};

const CALL_CHARS: usize = 300;
const ERROR_CHARS: usize = 500;
const MAX_OPEN_SUBAGENTS: usize = 3;

#[derive(Clone)]
pub struct Stopped {
    pub reason: StopReason,
    pub detail: Option<Inert>,
    /// When a usage limit ends, if the transcript gives that as a time.
    pub resets_at: Option<Time>,
}

pub fn stopped(history: &History, gate: &Gate) -> Result<Stopped> {
    let Ending { reason, detail, .. } = match &history.ending {
        Some(ending) if ending.is_retold => ending.clone(),
        recorded => {
            let mut ending = match recorded {
                Some(ending) => explained(ending, history, gate)?,
                None => inferred(history, gate)?,
            };
            for task in unreported_tasks(history)? {
                let task = gate.line(&task, 80);
                let line = format!("A subagent in the background has not reported: {task}");
                push_line(&mut ending.detail, &line);
            }
            ending
        }
    };
    let detail = if detail.is_empty() {
        None
    } else {
        Some(gate.whole(&detail))
    };
    let resets_at = history.ending.as_ref().and_then(|it| it.resets_at.clone());
    Ok(Stopped {
        reason,
        detail,
        resets_at,
    })
}

/// The ending that the transcript records, with the call that it cut off.
fn explained(ending: &Ending, history: &History, gate: &Gate) -> Result<Ending> {
    let describe = |exchange| {
        Ok(calls::describe(
            &history.call(exchange)?,
            None,
            CALL_CHARS,
            gate,
        ))
    };
    let mut detail = ending.detail.clone();
    match ending.reason {
        StopReason::Completed => {}
        StopReason::Interrupted => {
            if let Some(call) = open_call(history).or(halted_call(history)) {
                let effect = match call.outcome() {
                    Outcome::Refused => "They did not allow",
                    _ => "The effect of this call is unknown:",
                };
                detail += &format!(" {effect} {}", describe(call)?);
            }
        }
        _ => {
            detail = gate.line(&detail, ERROR_CHARS).to_string();
            if let Some(time) = &ending.resets_at {
                detail += &format!(" (resets at {})", time.as_str());
            }
            if let Some(call) = open_call(history) {
                detail += &format!("\nThe effect of this call is unknown: {}", describe(call)?);
            }
        }
    }
    Ok(Ending::new(ending.reason, detail))
}

/// How a session ended whose transcript does not say.
fn inferred(history: &History, gate: &Gate) -> Result<Ending> {
    if let Some(exchange) = open_call(history) {
        let call = calls::describe(&history.call(exchange)?, None, CALL_CHARS, gate);
        return Ok(Ending::new(StopReason::MidToolCall, call.to_string()));
    }
    let last_speech = history
        .turns
        .iter()
        .rfind(|turn| matches!(turn.voice, Voice::Request | Voice::Reply));
    Ok(match last_speech {
        Some(turn) if turn.voice == Voice::Request => Ending::new(
            StopReason::Interrupted,
            "The last request was never answered.",
        ),
        Some(turn) if turn.has_tools => Ending::new(
            StopReason::Interrupted,
            "It ends after a tool's result, with no reply to it.",
        ),
        _ => Ending::new(StopReason::Completed, ""),
    })
}

/// The calls since the last request or fresh reply. An earlier one with no result is old news.
fn current_calls(history: &History) -> &[Exchange] {
    let turns = &history.turns;
    let starts_afresh = |index: &usize| match turns[*index].voice {
        Voice::Request => true,
        Voice::Reply => {
            *index > 0 && turns[index - 1].voice != Voice::Reply && !turns[*index].has_tools
        }
        _ => false,
    };
    let start = (0..turns.len()).rfind(starts_afresh).unwrap_or(0);
    &history.exchanges[history
        .exchanges
        .partition_point(|exchange| exchange.call.turn < start)..]
}

fn open_call(history: &History) -> Option<&Exchange> {
    current_calls(history)
        .iter()
        .find(|exchange| exchange.answer.is_none() && !exchange.is_presumed_done)
}

/// The last call, if the user stopped or refused it.
fn halted_call(history: &History) -> Option<&Exchange> {
    let last = current_calls(history).last();
    last.filter(|exchange| matches!(exchange.outcome(), Outcome::Stopped | Outcome::Refused))
}

/// A report need not name its call. So only the subagents that started after the last report are
/// surely still open.
fn unreported_tasks(history: &History) -> Result<Vec<String>> {
    let answers = history
        .exchanges
        .iter()
        .filter_map(|exchange| exchange.answer);
    let reports = answers.chain(history.strays.iter().copied());
    let last_report = reports
        .filter(|answer| answer.outcome == Outcome::Reported)
        .map(|answer| answer.turn)
        .max();
    let is_open = |exchange: &&Exchange| {
        exchange.outcome() == Outcome::Started && Some(exchange.last_turn()) > last_report
    };
    let newest_first = history.with_intent(Intent::Delegate).rev();
    let mut tasks = Vec::new();
    for exchange in newest_first.filter(is_open).take(MAX_OPEN_SUBAGENTS) {
        if let Act::Delegate { task } = history.call(exchange)?.act {
            tasks.push(task);
        }
    }
    Ok(tasks)
}
