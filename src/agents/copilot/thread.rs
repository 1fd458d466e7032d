//! The turns of one agent, be it the session's own or a subagent, and its work in the background.

use foldhash::HashMap;

use super::results::ShellState;
use super::step::ShellCall;
use crate::agents::jobs::{Jobs, News};
use crate::base::key::Key;
use crate::model::{Outline, Place};

/// Each agent numbers its shells by itself.
#[derive(Default)]
pub struct Thread {
    /// The turns that no history has taken yet.
    pub outlines: Vec<Outline>,
    /// Where it last said something.
    pub last_words: Option<Place>,
    /// Where it last called a tool.
    pub last_calls: Option<Place>,
    pub jobs: Jobs,
    shell_calls: HashMap<Key, ShellCall>,
    /// Notices that a shell has ended. The client mostly goes on to read that shell, and the
    /// result, which has the output too, is then the better report.
    notices: Vec<(Key, Outline)>,
}

impl Thread {
    pub fn add_message(&mut self, outline: Outline, shell_calls: Vec<(Key, ShellCall)>) {
        if !matches!(shell_calls[..], [(_, ShellCall::Poll), ..]) {
            self.settle_notices();
        }
        self.shell_calls.extend(shell_calls);
        self.outlines.push(outline);
    }

    /// `result` is that of `call`, and says that `shell` is in this state.
    pub fn note_shell(&mut self, call: Key, shell: Key, state: ShellState, result: &mut Outline) {
        match self.shell_calls.remove(&call) {
            // A shell's id can be used again, and then belongs to the last command.
            Some(ShellCall::Run) => self.jobs.start(shell, call),
            Some(ShellCall::Poll) if state != ShellState::Running => {
                let job = Some(shell);
                self.jobs.take(News::PollEnded { job, call }, result);
            }
            _ => {}
        }
    }

    pub fn add_notice(&mut self, shell: Key, notice: Outline) {
        self.notices.push((shell, notice));
    }

    pub fn settle_notices(&mut self) {
        for (shell, notice) in std::mem::take(&mut self.notices) {
            self.add_report(shell, notice);
        }
    }

    /// It is left out if the call that started the job has had its answer.
    pub fn add_report(&mut self, job: Key, mut report: Outline) {
        if self.jobs.is_running(job) {
            self.jobs.take(News::Ended { job }, &mut report);
            self.outlines.push(report);
        }
    }
}
