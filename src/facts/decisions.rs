//! What the user decided without making a request: answers, refusals, and prompts that were lost.

use super::{Said, calls};
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::model::{Exchange, History, Intent, Material, Outcome, UsersWords};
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
        text: gate.reading(Material::Words).whole(&decision.text),
    };
    Ok(decisions.into_iter().map(said).collect())
}

/// A refusal that its tool could have worded is no decision. It may well be real, so it is named.
pub fn warn_of_unconfirmed(history: &History, warnings: &mut Warnings) -> Result<()> {
    const MAX_NAMED: usize = 10;
    let mut turns = Vec::new();
    for exchange in history
        .calls()
        .filter(|it| it.outcome() == Outcome::Refused)
    {
        let output = history.output(exchange)?;
        if let UsersWords::Unconfirmed = history.users_words(exchange, &output)? {
            turns.push((exchange.last_turn() + 1).to_string());
        }
    }
    let last_turns = turns[turns.len().saturating_sub(MAX_NAMED)..].join(", ");
    let message = format!(
        "{{}} result(s) read like a refusal with the user's reason, but their tool could have \
         written them. Read turn(s) {last_turns}, and ask the user before you repeat those calls."
    );
    warnings.add_count(Code::RefusalUnconfirmed, turns.len(), &message);
    Ok(())
}

fn decision_in(exchange: &Exchange, history: &History, gate: &Gate) -> Result<Option<Decision>> {
    let is_answer = exchange.intent == Intent::Ask && exchange.outcome().is_accepted();
    if !is_answer && exchange.outcome() != Outcome::Refused {
        return Ok(None);
    }
    let output = history.output(exchange)?;
    let words = match history.users_words(exchange, &output)? {
        UsersWords::Said(words) => Some(words),
        UsersWords::Absent => None,
        UsersWords::Unconfirmed => return Ok(None),
    };
    let mut reason = None;
    let text = match (exchange.intent, words) {
        (_, words) if is_answer => words.unwrap_or(output.content),
        (Intent::Plan | Intent::Ask, None) => return Ok(None),
        (Intent::Plan, Some(words)) => format!("Sent the plan back: {words}"),
        (Intent::Ask, Some(words)) => format!("Instead of answering the questions: {words}"),
        (_, words) => {
            let call = calls::describe(&history.call(exchange)?, None, CALL_CHARS, gate);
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
