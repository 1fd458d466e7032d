//! The facts that come from what was said: requests, decisions, the plan and subagents' reports.

use super::facts::{Report, Said};
use crate::error::Result;
use crate::inert::{Gate, Inert};
use crate::parallel;
use crate::session::{Act, Call, Detail, Exchange, History, Intent, Outcome, Session, Voice};

/// A request this short may mean nothing without the reply before it.
const TERSE_CHARS: usize = 80;

pub struct Conversation<'a> {
    pub session: &'a Session,
    pub exchanges: &'a [Exchange],
    pub gate: &'a Gate,
}

pub struct Plan {
    pub turn: usize,
    pub text: Inert,
    pub approved: Option<bool>,
}

impl Conversation<'_> {
    pub(super) fn history(&self) -> &History {
        &self.session.history
    }

    fn said(&self, index: usize) -> Result<Said> {
        Ok(Said { turn: index + 1, text: self.gate.whole(self.history().load(index)?.text.trim()) })
    }

    pub(super) fn with_intent(&self, intent: Intent) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(move |exchange| exchange.intent == intent)
    }

    pub fn requests(&self) -> Result<Vec<Said>> {
        parallel::map(self.history().indexes(Voice::Request).collect(), 256, |index| self.said(index))
            .into_iter()
            .collect()
    }

    /// The assistant's last words before the last request, if that is terse.
    pub fn replies_to(&self, requests: &[Said]) -> Result<Option<Said>> {
        let Some(last) = requests.last().filter(|last| last.text.chars().count() <= TERSE_CHARS) else {
            return Ok(None);
        };
        for index in self.history().indexes(Voice::Reply).rev().filter(|index| *index < last.turn).take(100) {
            let reply = self.said(index)?;
            if !reply.text.is_empty() {
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    pub fn decisions(&self) -> Result<Vec<Said>> {
        let mut decisions = Vec::new();
        let mut last_call = None;
        for exchange in self.exchanges {
            let Some((index, outcome)) = exchange.result else { continue };
            let is_answer = exchange.intent == Intent::Ask && outcome == Outcome::Done;
            // A patch to several files is still one call.
            if !(is_answer || outcome == Outcome::Refused)
                || last_call.replace((exchange.id, index)) == Some((exchange.id, index))
            {
                continue;
            }
            let output = self.history().output(exchange)?;
            let reason = if let Detail::UserSaid(words) = &output.detail { Some(words.as_str()) } else { None };
            let text = match (exchange.intent, reason) {
                _ if is_answer => reason.unwrap_or(&output.content).to_owned(),
                // Accepting a plan with a cleared context is recorded as refusing it.
                (Intent::Plan | Intent::Ask, None) => continue,
                (Intent::Plan, Some(reason)) => format!("Sent the plan back: {reason}"),
                (Intent::Ask, Some(reason)) => format!("Instead of answering the questions: {reason}"),
                (_, Some(reason)) => {
                    format!("Refused {} and said: {reason}", self.call_subject(&self.history().call(exchange)?, 100))
                }
                (_, None) => format!("Refused {}", self.call_subject(&self.history().call(exchange)?, 100)),
            };
            decisions.push(Said { turn: index + 1, text: self.gate.whole(&text) });
        }
        // One refusal is recorded again for each call that was waiting with it.
        decisions.dedup_by(|next, kept| {
            next.turn <= kept.turn + 8
                && reason_of(&next.text).is_some()
                && reason_of(&next.text) == reason_of(&kept.text)
        });
        decisions.extend(self.session.undelivered.iter().map(|(turns, prompt)| Said {
            turn: (*turns).max(1),
            text: self.gate.whole(&format!("Queued, and never delivered to the agent: {prompt}")),
        }));
        decisions.sort_by_key(|decision| decision.turn);
        Ok(decisions)
    }

    pub fn plan(&self) -> Result<Option<Plan>> {
        let given = self.session.given_plan.as_ref();
        for exchange in self
            .with_intent(Intent::Plan)
            .rev()
            .take_while(|exchange| given.is_none_or(|(index, _)| exchange.call > *index))
        {
            let (text, index) = match (self.history().output(exchange)?.detail, self.history().call(exchange)?.act) {
                (Detail::Plan(text), _) => (text, exchange.result.map_or(exchange.call, |(index, _)| index)),
                (_, Act::Plan { text }) if !text.trim().is_empty() => (text, exchange.call),
                _ => continue,
            };
            let approved = exchange.result.map(|(_, outcome)| outcome == Outcome::Done);
            return Ok(Some(Plan { turn: index + 1, text: self.gate.whole(text.trim()), approved }));
        }
        Ok(given.map(|(index, text)| Plan {
            turn: index + 1,
            text: self.gate.whole(text.trim()),
            approved: Some(true),
        }))
    }

    /// What subagents concluded. A report from the background may not say which call it answers.
    pub fn reports(&self) -> Result<Vec<Report>> {
        let mut reports = Vec::new();
        let report = |index: usize, task: &str, text: &str| Report {
            turn: index + 1,
            task: self.gate.line(task, 80),
            text: self.gate.whole(text.trim()),
        };
        for exchange in self.with_intent(Intent::Delegate) {
            if let (Some((index, Outcome::Done | Outcome::Report)), Act::Delegate { task }) =
                (exchange.result, self.history().call(exchange)?.act)
            {
                reports.push(report(index, &task, &self.history().output(exchange)?.whole().unwrap_or_default()));
            }
        }
        for (index, turn) in self.history().turns.iter().enumerate() {
            if turn.results().any(|(_, outcome)| outcome == Outcome::Report) {
                let results = self.history().load(index)?.results;
                reports.extend(
                    results
                        .iter()
                        .filter(|result| result.call_id.is_none())
                        .map(|result| report(index, "", &result.content)),
                );
            }
        }
        reports.retain(|report| !report.text.is_empty());
        reports.sort_by_key(|report| report.turn);
        Ok(reports)
    }

    /// A call by what it was about, which for an edit is the file.
    pub(super) fn call_subject(&self, call: &Call, max: usize) -> String {
        let Act::Edit { changes } = &call.act else { return self.call_line(call, max) };
        let paths: Vec<&str> = changes.iter().map(|change| change.path.as_str()).collect();
        format!("{} {}", self.gate.line(&call.name, 80), self.gate.line(&paths.join(", "), 2 * max))
    }

    pub(super) fn call_line(&self, call: &Call, max: usize) -> String {
        let subject = match &call.act {
            Act::Run { command } => self.gate.line(command, max),
            _ => self.gate.input(&call.input, Some(max)),
        };
        format!("{} {subject}", self.gate.line(&call.name, 80))
    }
}

fn reason_of(decision: &str) -> Option<&str> {
    Some(decision.strip_prefix("Refused ")?.split_once(" and said: ")?.1)
}
