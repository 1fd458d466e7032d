//! The facts that come from what was said: requests, decisions, the plan and subagents' reports.

use super::facts::{Report, Said};
use crate::error::Result;
use crate::inert::{Gate, Inert};
use crate::parallel;
use crate::session::{Act, Call, Detail, Exchange, History, Intent, Outcome, Session, Voice};

/// A request this short may mean nothing without the reply before it.
const TERSE_BYTES: usize = 80;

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

    /// The assistant's last words before a request, if that is terse.
    pub fn reply_before(&self, request: &Said) -> Result<Option<Said>> {
        const MAX_TURNS_BACK: usize = 200;
        if request.text.len() > TERSE_BYTES {
            return Ok(None);
        }
        let earlier = (0..request.turn).rev().take(MAX_TURNS_BACK);
        for index in earlier.filter(|index| self.history().turns[*index].voice == Voice::Reply) {
            let reply = self.said(index)?;
            if !reply.text.is_empty() {
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    /// The end of the reply before each of the last few very terse requests, under the request's turn.
    pub fn cues(&self, requests: &[Said]) -> Result<Vec<Said>> {
        let mut cues = Vec::new();
        for request in requests.iter().rev().skip(1).filter(|request| request.text.len() <= TERSE_BYTES / 2).take(8) {
            let end =
                |reply: Said| Said { turn: request.turn, text: self.gate.line(&reply.text.shortened(260, 0), 260) };
            cues.extend(self.reply_before(request)?.map(end));
        }
        Ok(cues)
    }

    pub fn plan(&self, requests: &[Said]) -> Result<Option<Plan>> {
        let given = self.session.given_plan.as_ref();
        let is_later = |exchange: &&Exchange| given.is_none_or(|(index, _)| exchange.call > *index);
        for exchange in self.with_intent(Intent::Plan).rev().take_while(is_later) {
            let answer = exchange.result.map(|(_, outcome)| outcome == Outcome::Done);
            let (text, index, approved) =
                match (self.history().output(exchange)?.detail, self.history().call(exchange)?.act) {
                    (Detail::Plan(text), _) => {
                        (text, exchange.result.map_or(exchange.call, |(index, _)| index), answer)
                    }
                    (_, Act::Plan { text, is_draft }) if !text.trim().is_empty() => {
                        (text, exchange.call, answer.filter(|_| !is_draft))
                    }
                    _ => continue,
                };
            let text = self.gate.whole(text.trim());
            // Accepting a plan with a cleared context is recorded as refusing it and then asking for it.
            return Ok(Some(
                match requests.iter().find(|request| request.turn > index && request.text.contains(&*text)) {
                    Some(request) => Plan { turn: request.turn, text, approved: Some(true) },
                    None => Plan { turn: index + 1, text, approved },
                },
            ));
        }
        Ok(given.map(|(index, text)| Plan {
            turn: index + 1,
            text: self.gate.whole(text.trim()),
            approved: Some(true),
        }))
    }

    /// The last few commits, pushes and the like.
    pub fn published(&self) -> Result<Vec<Said>> {
        let done = self.with_intent(Intent::Publish).rev().filter(|exchange| exchange.succeeded()).take(4);
        let line = |exchange: &Exchange| {
            let Act::Run { command, .. } = self.history().call(exchange)?.act else { return Ok(None) };
            Ok(Some(Said { turn: exchange.call + 1, text: self.gate.line(&command, 1000).shortened(200, 120) }))
        };
        let mut lines: Vec<Said> = done.filter_map(|exchange| line(exchange).transpose()).collect::<Result<_>>()?;
        lines.reverse();
        Ok(lines)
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
            Act::Run { command, .. } => self.gate.line(command, max),
            _ => self.gate.input(&call.input, Some(max)),
        };
        format!("{} {subject}", self.gate.line(&call.name, 80))
    }
}

fn reason_of(decision: &str) -> Option<&str> {
    Some(decision.strip_prefix("Refused ")?.split_once(" and said: ")?.1)
}
