//! Making a history of the steps of a log, in their order.

use super::log::Sequels;
use super::step::Step;
use super::subagents::Children;
use crate::agents::goal::Goal;
use crate::agents::jobs::{Jobs, News};
use crate::base::key::Key;
use crate::io::jsonl::Span;
use crate::model::{Ending, HistoryBuilder, Outline, StopReason, Voice};

#[derive(Default)]
pub struct Replay {
    pub history: HistoryBuilder,
    pub sequels: Sequels,
    pub children: Children,
    pub last_todos: Option<Span>,
    pub goal: Goal,
    jobs: Jobs,
    /// The last turn, if the next chunk may go on with it.
    open: Option<(Run, u64)>,
    /// The offset of a refusal whose reason has not come yet.
    refusal: Option<u64>,
    /// The words of the last reason, which the client writes twice.
    reason: Option<Key>,
    failure: Option<Ending>,
    /// Whether the model has spoken or called since the client last ended a turn.
    has_replied: bool,
}

/// What the chunks of one turn have in common.
#[derive(PartialEq)]
enum Run {
    Prompt(i64),
    Reply(Option<i64>),
}

impl Replay {
    pub fn take(&mut self, step: Step) {
        match step {
            Step::Prompt { index, words } => {
                if let Some((outline, words)) = words {
                    self.take_prompt(index, outline, words);
                }
            }
            Step::Speech {
                stream,
                outline,
                is_blank,
            } => {
                let run = Run::Reply(stream);
                if !self.continues(&run, &outline) && !is_blank {
                    self.start(run, outline);
                }
            }
            Step::Turn(mut outline, news) => {
                if let Some(news) = news {
                    self.jobs.take(news, &mut outline);
                }
                self.push(outline);
            }
            Step::Refusal(outline) => {
                self.refusal = Some(outline.place.offset);
                self.push(outline);
            }
            Step::Backgrounded { job, call } => self.jobs.start(job, call),
            Step::TaskEnd(report, job) => self.take_report(report, job),
            Step::SubagentStart(id) => self.children.note(id, self.history.position()),
            Step::SubagentEnd(report, id) => {
                self.take_report(report, Key::of(&id));
                self.children.note(id, self.history.position());
            }
            Step::Todos(span) => self.last_todos = Some(span),
            Step::Goal(status) => self.goal.take(status),
            Step::Failure(failure) => {
                self.history.end((*failure).clone());
                self.failure = Some(*failure);
            }
            Step::TurnEnd(ending) => self.end_turn(ending.map(|it| *it)),
            Step::Unknown(kind) => self.history.skip_unknown(kind),
            Step::Rewind(_) => {}
        }
    }

    /// The client ends every turn that it lives to see the end of.
    pub fn end_if_broken_off(&mut self) {
        let is_in_reply = matches!(self.open, Some((Run::Reply(_), _)));
        if is_in_reply && !self.history.has_ended() {
            self.history.end(Ending::in_mid_reply());
        }
    }

    fn take_prompt(&mut self, index: Option<i64>, outline: Outline, words: Key) {
        if let Some(index) = index {
            self.refusal = None;
            self.goal.leave_behind();
            if !self.continues(&Run::Prompt(index), &outline) {
                self.start(Run::Prompt(index), outline);
            }
        } else if let Some(refusal) = self.refusal.take() {
            self.sequels.insert(refusal, vec![outline.place.span()]);
            self.reason = Some(words);
        } else if self.reason.take() != Some(words) {
            self.push(outline);
        }
    }

    /// A report is left out if its call has had the same news, by waiting or by asking.
    fn take_report(&mut self, mut report: Outline, job: Key) {
        if self.jobs.is_running(job) {
            self.jobs.take(News::Ended { job }, &mut report);
            self.push(report);
        }
    }

    fn end_turn(&mut self, ending: Option<Ending>) {
        let failure = self.failure.take();
        let has_replied = std::mem::take(&mut self.has_replied);
        let Some(ending) = ending else {
            self.end_if_broken_off();
            self.open = None;
            return;
        };
        self.open = None;
        match ending.reason {
            // A built-in command has a turn too, which says nothing of the work.
            StopReason::Completed if !has_replied => {}
            StopReason::UsageLimit | StopReason::ApiError => {
                self.history.end(failure.unwrap_or(ending));
            }
            _ => self.history.end(ending),
        }
    }

    /// Adds a chunk to the last turn, if it is of the same run.
    fn continues(&mut self, run: &Run, chunk: &Outline) -> bool {
        match &self.open {
            Some((open, first)) if open == run => {
                let sequels = self.sequels.entry(*first).or_default();
                sequels.push(chunk.place.span());
                true
            }
            _ => false,
        }
    }

    fn start(&mut self, run: Run, outline: Outline) {
        let offset = outline.place.offset;
        self.push(outline);
        self.open = Some((run, offset));
    }

    fn push(&mut self, outline: Outline) {
        if outline.voice == Voice::Reply {
            self.has_replied = true;
            self.reason = None;
        }
        self.open = None;
        self.history.push(outline);
    }
}
