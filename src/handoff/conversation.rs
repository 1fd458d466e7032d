//! The facts that come from what was said: requests, decisions, plan, todos, reports and the ending.

use super::facts::{Report, Said, Step, StepKind, Stopped, Todo};
use crate::error::Result;
use crate::inert::{Gate, Inert, strip_colours};
use crate::parallel;
use crate::session::{Act, Call, Detail, Exchange, History, Intent, Outcome, Reason, Session, Status, Voice};

const CALL_CHARS: usize = 200;
const RESULT_CHARS: usize = 200;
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
    fn history(&self) -> &History {
        &self.session.history
    }

    fn said(&self, index: usize) -> Result<Said> {
        Ok(Said { turn: index + 1, text: self.gate.whole(self.history().load(index)?.text.trim()) })
    }

    fn with_intent(&self, intent: Intent) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(move |exchange| exchange.intent == intent)
    }

    pub fn requests(&self) -> Result<Vec<Said>> {
        parallel::map(self.history().indexes(Voice::Request).collect(), 256, |index| self.said(index))
            .into_iter()
            .collect()
    }

    /// Goes back past other terse requests, since "continue" often follows "yes".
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
                    format!("Refused {} and said: {reason}", self.call_line(&self.history().call(exchange)?, 100))
                }
                (_, None) => format!("Refused {}", self.call_line(&self.history().call(exchange)?, 100)),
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

    pub fn todos(&self) -> Result<Vec<Todo>> {
        // A list that was written just as the client was killed is still the last word.
        let took_effect = |exchange: &&Exchange| exchange.result.is_none() || exchange.succeeded();
        let todo = |exchange: &Exchange, text: &str, status| Todo {
            text: self.gate.whole(text.trim()),
            status,
            turn: exchange.call + 1,
        };
        let mut list = Vec::new();
        if let Some(exchange) = self.with_intent(Intent::SetTodos).rfind(took_effect)
            && let Act::SetTodos { todos } = self.history().call(exchange)?.act
        {
            list.extend(todos.iter().map(|item| todo(exchange, &item.text, item.status)));
        }
        let mut tasks: Vec<Option<Todo>> = Vec::new();
        let mut by_id = foldhash::HashMap::default();
        for exchange in self.with_intent(Intent::ChangeTodo).filter(took_effect) {
            match self.history().call(exchange)?.act {
                Act::AddTodo { text } => {
                    if let Detail::TodoId(id) = self.history().output(exchange)?.detail {
                        by_id.insert(id, tasks.len());
                    }
                    tasks.push(Some(todo(exchange, &text, Status::Pending)));
                }
                Act::UpdateTodo { id, text, status } => {
                    let Some(task) = by_id.get(&id).map(|at| &mut tasks[*at]) else { continue };
                    *task = task.take().and_then(|old| match (text, status) {
                        (None, None) => None,
                        (None, Some(status)) => Some(Todo { status, ..old }),
                        (Some(text), status) => Some(todo(exchange, &text, status.unwrap_or(old.status))),
                    });
                }
                _ => {}
            }
        }
        list.extend(tasks.into_iter().flatten());
        Ok(list)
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

    pub fn stopped(&self) -> Result<Stopped> {
        let history = self.history();
        let last = history.turns.iter().rposition(|turn| matches!(turn.voice, Voice::Request | Voice::Reply));
        // The calls since the last request or plain reply that an earlier result does not close off.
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
        let line = |exchange| Ok(self.call_line(&history.call(exchange)?, 300));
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

    fn call_line(&self, call: &Call, max: usize) -> String {
        let subject = match &call.act {
            Act::Run { command } => self.gate.line(command, max),
            _ => self.gate.input(&call.input, Some(max)),
        };
        format!("{} {subject}", self.gate.line(&call.name, 80))
    }

    /// The last turns, oldest first: about `bytes` of them, and of the assistant's words as much again.
    pub fn recent(&self, bytes: usize) -> Result<Vec<Step>> {
        const MAX_TURNS: usize = 3000;
        let (mut steps, mut words, mut all) = (Vec::new(), 0, 0);
        for index in (0..self.history().turns.len()).rev().take(MAX_TURNS) {
            let wants_tools = all <= bytes;
            if words > bytes / 2 && !wants_tools {
                break;
            }
            let outline = &self.history().turns[index];
            let mut own = Vec::new();
            if outline.voice == Voice::Request {
                own.push((StepKind::Request, Inert::default()));
            } else if wants_tools || (outline.voice == Voice::Reply && outline.marks.is_empty()) {
                let turn = self.history().load(index)?;
                let kind = match turn.voice {
                    Voice::Reply => StepKind::Assistant,
                    Voice::Shell => StepKind::Shell,
                    _ => StepKind::Note,
                };
                own.extend((!turn.text.is_empty()).then(|| (kind, self.gate.whole(turn.text.trim()))));
                words += own.first().map_or(0, |(_, text)| text.len());
                own.extend(
                    turn.calls.iter().map(|call| (StepKind::Call, self.gate.whole(&self.call_line(call, CALL_CHARS)))),
                );
                own.extend(turn.results.iter().map(|result| {
                    let kind = if result.outcome.is_error() { StepKind::Error } else { StepKind::Result };
                    let content = if matches!(result.detail, Detail::Elsewhere(_)) {
                        "[stored elsewhere]"
                    } else {
                        &result.content
                    };
                    (kind, self.gate.line(&strip_colours(content), RESULT_CHARS))
                }));
            }
            all += own.iter().map(|(_, text)| text.len() + 16).sum::<usize>();
            steps.extend(own.into_iter().rev().map(|(kind, text)| Step { turn: index + 1, kind, text }));
        }
        steps.reverse();
        Ok(steps)
    }
}

fn reason_of(decision: &str) -> Option<&str> {
    Some(decision.strip_prefix("Refused ")?.split_once(" and said: ")?.1)
}
