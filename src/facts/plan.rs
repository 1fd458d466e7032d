//! The last plan.

use super::Said;
use crate::base::error::Result;
use crate::model::{Act, Detail, Exchange, History, Intent, Outcome, Session};
use crate::safety::{Gate, Inert};

#[derive(Clone)]
pub struct Plan {
    pub turn: usize,
    pub text: Inert,
    /// Nothing if the user never answered.
    pub is_approved: Option<bool>,
}

pub fn plan(session: &Session, requests: &[Said], gate: &Gate) -> Result<Option<Plan>> {
    let given = session.given_plan.as_ref();
    let given = given.or(session.proposed_plan.as_ref());
    let is_after_given =
        |exchange: &&Exchange| given.is_none_or(|given| exchange.call.turn > given.turns_before);
    // Some clients put a plan to the user by the name of the file that it was drafted in.
    let mut later_approval = None;
    for exchange in session
        .history
        .with_intent(Intent::Plan)
        .rev()
        .take_while(is_after_given)
    {
        if is_unwritten_draft(exchange, &session.history)? {
            continue;
        }
        let Some(mut plan) = plan_in(exchange, &session.history, gate)? else {
            later_approval = later_approval.or(approval_of(exchange));
            continue;
        };
        plan.is_approved = plan.is_approved.or(later_approval);
        // A user who accepts a plan and clears the context is recorded as refusing the plan, and
        // then asking for it.
        let asks_for_it =
            |request: &&Said| request.turn >= plan.turn && request.text.contains(&*plan.text);
        return Ok(Some(match requests.iter().find(asks_for_it) {
            Some(request) => Plan {
                turn: request.turn,
                is_approved: Some(true),
                ..plan
            },
            None => plan,
        }));
    }
    Ok(given.map(|given| Plan {
        turn: given.turns_before + 1,
        text: gate.whole(given.text.trim()),
        is_approved: session.given_plan.is_some().then_some(true),
    }))
}

fn is_unwritten_draft(exchange: &Exchange, history: &History) -> Result<bool> {
    Ok(exchange.outcome().is_error()
        && matches!(
            history.call(exchange)?.act,
            Act::Plan { is_draft: true, .. }
        ))
}

fn approval_of(exchange: &Exchange) -> Option<bool> {
    match exchange.outcome() {
        Outcome::Unknown => None,
        outcome => Some(outcome.is_accepted()),
    }
}

fn plan_in(exchange: &Exchange, history: &History, gate: &Gate) -> Result<Option<Plan>> {
    let is_approved = approval_of(exchange);
    // The result has the plan as the user approved it, which beats the one that was proposed.
    if let Detail::Plan(text) = history.output(exchange)?.detail {
        let turn = exchange.last_turn() + 1;
        return Ok(Some(Plan {
            turn,
            text: gate.whole(text.trim()),
            is_approved,
        }));
    }
    Ok(match history.call(exchange)?.act {
        Act::Plan { text, is_draft } if !text.trim().is_empty() => Some(Plan {
            turn: exchange.call.turn + 1,
            text: gate.whole(text.trim()),
            is_approved: if is_draft { None } else { is_approved },
        }),
        _ => None,
    })
}
