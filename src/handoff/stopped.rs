//! Why a session stopped.

use super::conversation::Conversation;
use super::facts::Stopped;
use crate::error::Result;
use crate::session::{Outcome, Reason, Voice};

impl Conversation<'_> {
    pub fn stopped(&self) -> Result<Stopped> {
        let history = self.history();
        let last = history.turns.iter().rposition(|turn| matches!(turn.voice, Voice::Request | Voice::Reply));
        // A call that never got a result is old news once a request or a fresh reply follows it.
        let is_break = |at: usize| {
            let turn = &history.turns[at];
            turn.voice == Voice::Request
                || (turn.voice == Voice::Reply
                    && at > 0
                    && history.turns[at - 1].voice != Voice::Reply
                    && turn.marks.is_empty())
        };
        let since = (0..history.turns.len()).rev().find(|at| is_break(*at)).unwrap_or(0);
        let current = || self.exchanges.iter().rev().take_while(|exchange| exchange.call >= since);
        let open = current().filter(|exchange| exchange.result.is_none()).last();
        let halted = current()
            .next()
            .filter(|exchange| matches!(exchange.result, Some((_, Outcome::Stopped | Outcome::Refused))));
        let line = |exchange| Ok(self.call_subject(&history.call(exchange)?, 300));
        let (reason, detail) = match (&history.ending, open, halted) {
            (Some(ending), _, _) if ending.reason != Reason::Interrupted && ending.reason != Reason::Completed => {
                let resets = ending.resets_at.as_ref().map(|time| format!(" (resets at {})", time.as_str()));
                (ending.reason, format!("{}{}", self.gate.line(&ending.detail, 500), resets.unwrap_or_default()))
            }
            (Some(ending), Some(call), _) | (Some(ending), _, Some(call)) if ending.reason == Reason::Interrupted => {
                let effect = if matches!(call.result, Some((_, Outcome::Refused))) {
                    "They did not allow"
                } else {
                    "The effect of this call is unknown:"
                };
                (ending.reason, format!("{} {effect} {}", ending.detail, line(call)?))
            }
            (Some(ending), _, _) => (ending.reason, ending.detail.clone()),
            (None, Some(call), _) => (Reason::MidToolCall, line(call)?),
            (None, None, _) => match last.map(|last| &history.turns[last]) {
                Some(turn) if turn.voice == Voice::Request => {
                    (Reason::Interrupted, "The last request was never answered.".into())
                }
                Some(turn) if !turn.marks.is_empty() => {
                    (Reason::Interrupted, "It ends after a tool's result, with no reply to it.".into())
                }
                _ => (Reason::Completed, String::new()),
            },
        };
        Ok(Stopped { reason, detail: (!detail.is_empty()).then(|| self.gate.whole(&detail)) })
    }
}
