//! Why a session stopped.

use super::conversation::Conversation;
use super::facts::Stopped;
use crate::error::Result;
use crate::session::{Act, Exchange, Intent, Outcome, Reason, Voice, push_line};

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
        let open = current().filter(|exchange| exchange.result.is_none() && !exchange.is_past).last();
        let halted = current()
            .next()
            .filter(|exchange| matches!(exchange.result, Some((_, Outcome::Stopped | Outcome::Refused))));
        let line = |exchange| Ok(self.call_subject(&history.call(exchange)?, 300));
        let (reason, mut detail) = match (&history.ending, open, halted) {
            (Some(ending), _, _) if ending.reason != Reason::Interrupted && ending.reason != Reason::Completed => {
                let resets = ending.resets_at.as_ref().map(|time| format!(" (resets at {})", time.as_str()));
                let open =
                    open.map(line).transpose()?.map(|call| format!("\nThe effect of this call is unknown: {call}"));
                let text = self.gate.line(&ending.detail, 500);
                (ending.reason, format!("{text}{}{}", resets.unwrap_or_default(), open.unwrap_or_default()))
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
        // A report need not name its call, so only tasks that started after the last one are surely open.
        let last_report =
            history.turns.iter().rposition(|turn| turn.results().any(|(_, outcome)| outcome == Outcome::Report));
        let is_open =
            |exchange: &&Exchange| matches!(exchange.result, Some((at, Outcome::Started)) if Some(at) > last_report);
        for exchange in self.with_intent(Intent::Delegate).rev().filter(is_open).take(3) {
            if let Act::Delegate { task } = history.call(exchange)?.act {
                push_line(
                    &mut detail,
                    &format!("A subagent in the background has not reported: {}", self.gate.line(&task, 80)),
                );
            }
        }
        Ok(Stopped { reason, detail: (!detail.is_empty()).then(|| self.gate.whole(&detail)) })
    }
}
