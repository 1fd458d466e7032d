//! What the user decided without making a request: answers, refusals, and prompts that were lost.

use super::{Said, calls};
use crate::base::error::Result;
use crate::model::{Detail, Exchange, History, Intent, Outcome};
use crate::safety::Gate;

const CALL_CHARS: usize = 100;
/// One refusal is recorded again for each call that waited with it, within this many turns.
const MAX_TURNS_OF_REFUSAL: usize = 8;

struct Decision {
    turn: usize,
    text: String,
    /// For the refusal of an ordinary call, the reason that the user gave.
    reason: Option<String>,
}

pub fn decisions(history: &History, gate: &Gate) -> Result<Vec<Said>> {
    let mut decisions = Vec::new();
    for exchange in history.calls() {
        decisions.extend(decision_in(exchange, history, gate)?);
    }
    decisions.dedup_by(|next, kept| {
        next.reason.is_some()
            && next.reason == kept.reason
            && next.turn <= kept.turn + MAX_TURNS_OF_REFUSAL
    });
    for prompt in history.undelivered()? {
        decisions.push(Decision {
            turn: prompt.turns_before.max(1),
            text: format!("Queued, and never delivered to the agent: {}", prompt.text),
            reason: None,
        });
    }
    decisions.sort_by_key(|decision| decision.turn);
    let said = |decision: Decision| Said {
        turn: decision.turn,
        text: gate.whole(&decision.text),
    };
    Ok(decisions.into_iter().map(said).collect())
}

fn decision_in(exchange: &Exchange, history: &History, gate: &Gate) -> Result<Option<Decision>> {
    let is_answer = exchange.intent == Intent::Ask && exchange.outcome() == Outcome::Succeeded;
    if !is_answer && exchange.outcome() != Outcome::Refused {
        return Ok(None);
    }
    let output = history.output(exchange)?;
    let words = match output.detail {
        Detail::UserSaid(words) => Some(words),
        _ => None,
    };
    let mut reason = None;
    let text = match (exchange.intent, words) {
        (_, words) if is_answer => words.unwrap_or(output.content),
        (Intent::Plan | Intent::Ask, None) => return Ok(None),
        (Intent::Plan, Some(words)) => format!("Sent the plan back: {words}"),
        (Intent::Ask, Some(words)) => format!("Instead of answering the questions: {words}"),
        (_, words) => {
            let call = calls::by_subject(&history.call(exchange)?, CALL_CHARS, gate);
            reason = words;
            match &reason {
                Some(words) => format!("Refused {call} and said: {words}"),
                None => format!("Refused {call}"),
            }
        }
    };
    Ok(Some(Decision {
        turn: exchange.last_turn() + 1,
        text,
        reason,
    }))
}
