//! Parting the steps of a log into the session's own history and those of its subagents.

use foldhash::HashMap;

use super::log::{AS_REPORT, Supplements};
use super::step::Step;
use super::thread::Thread;
use crate::base::key::Key;
use crate::io::jsonl::Span;
use crate::model::{Ending, HistoryBuilder, Mark, Outcome, Outline, Place, StopReason, Voice};

#[derive(Default)]
pub struct Replay {
    pub history: HistoryBuilder,
    pub supplements: Supplements,
    own: Thread,
    subagents: HashMap<Key, Child>,
    /// The user's parts whose results have not come yet, by call.
    waiting_parts: HashMap<Key, (Span, bool)>,
    compaction_start: Option<usize>,
}

#[derive(Default)]
pub struct Child {
    pub thread: Thread,
    /// The session's turn under which it last worked.
    pub turn: usize,
}

impl Replay {
    /// `subagent` is the one whose event it is, if it is not the session's own.
    pub fn take(&mut self, subagent: Option<Key>, step: Step) {
        let is_own = subagent.is_none();
        match step {
            Step::Message {
                outline,
                shell_calls,
                has_words,
                has_calls,
            } => {
                let thread = self.thread(subagent);
                if has_words {
                    thread.last_words = Some(outline.place);
                }
                if has_calls {
                    thread.last_calls = Some(outline.place);
                }
                thread.add_message(outline, shell_calls);
            }
            Step::Completion(words) => {
                self.supplement_last_calls(subagent, words.place.span());
                let thread = self.thread(subagent);
                thread.last_words = Some(words.place);
                thread.add_message(words, Vec::new());
            }
            Step::Result {
                call,
                mut outlines,
                shell,
                started_subagent,
            } => {
                if let Some(call) = call {
                    self.join_users_part(call, &mut outlines[0]);
                    let thread = self.thread(subagent);
                    if let Some((shell, state)) = shell {
                        thread.note_shell(call, shell, state, &mut outlines[0]);
                    }
                    if let Some(job) = started_subagent {
                        thread.jobs.start(job, call);
                    }
                }
                self.thread(subagent).outlines.extend(outlines);
            }
            Step::UsersPart {
                call,
                span,
                is_command,
                has_plan,
            } => {
                if has_plan {
                    self.supplement_last_calls(subagent, span);
                }
                self.waiting_parts.insert(call, (span, is_command));
            }
            Step::ShellEnd(shell, notice) => self.thread(subagent).add_notice(shell, notice),
            Step::SubagentEnd(id, failure) => {
                if let Some(report) = failure.or_else(|| self.report_of(id)) {
                    self.own.add_report(id, report);
                }
            }
            Step::CompactionStart if is_own => {
                self.compaction_start = Some(self.history.position());
            }
            Step::Summary(summary) if is_own => {
                self.history.push(summary);
                // The session goes on while its summary is written, and those turns stay.
                if let Some(start) = self.compaction_start.take() {
                    self.history.compact_before(start);
                }
            }
            Step::End(ending) if is_own => self.history.end(*ending),
            // An error that caused the pause says more.
            Step::GoalPaused if is_own && !self.history.has_ended() => {
                let pause = Ending::new(StopReason::Interrupted, "Its goal is paused.");
                self.history.end(pause);
            }
            Step::CompactionStart | Step::Summary(_) | Step::End(_) | Step::GoalPaused => {}
            Step::Unknown(kind) => self.history.skip_unknown(kind),
        }
        self.push_own_turns();
    }

    /// Ends the replay, and gives the subagents in the order of their work.
    pub fn take_subagents(&mut self) -> Vec<Child> {
        self.own.settle_notices();
        self.push_own_turns();
        let mut children: Vec<Child> = self.subagents.drain().map(|(_, it)| it).collect();
        for child in &mut children {
            child.thread.settle_notices();
        }
        children.sort_by_key(|it| it.thread.outlines.last().map(|last| last.place.offset));
        children
    }

    fn push_own_turns(&mut self) {
        for outline in self.own.outlines.drain(..) {
            self.history.push(outline);
        }
    }

    fn thread(&mut self, subagent: Option<Key>) -> &mut Thread {
        let Some(id) = subagent else {
            return &mut self.own;
        };
        let child = self.subagents.entry(id).or_default();
        child.turn = self.history.position().saturating_sub(1);
        &mut child.thread
    }

    fn supplement_last_calls(&mut self, subagent: Option<Key>, event: Span) {
        if let Some(message) = self.thread(subagent).last_calls {
            self.supplements.insert(message.offset, event);
        }
    }

    fn join_users_part(&mut self, call: Key, result: &mut Outline) {
        let Some((span, is_command)) = self.waiting_parts.remove(&call) else {
            return;
        };
        self.supplements.insert(result.place.offset, span);
        if is_command && let [Mark::Result(id, _)] = &mut *result.marks {
            *id = None;
            result.voice = Voice::Shell;
        }
    }

    fn report_of(&self, subagent: Key) -> Option<Outline> {
        let words = self.subagents.get(&subagent)?.thread.last_words?;
        Some(Outline {
            place: Place {
                part: AS_REPORT,
                ..words
            },
            voice: Voice::Results,
            marks: [Mark::Result(None, Outcome::Reported)].into(),
        })
    }
}
