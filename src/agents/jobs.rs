//! Giving the call that started a job in the background the result that tells of the job's end.

use foldhash::HashMap;

use crate::base::key::Key;
use crate::model::{Mark, Outcome, Outline};

/// What a turn says of a job. Jobs and calls are given by the keys of their ids.
pub enum News {
    Started {
        job: Key,
        call: Key,
    },
    /// A notice that answers no call. Its outcome becomes that of the call that started the job.
    Ended {
        job: Key,
    },
    /// A call that asks after the job.
    Polled {
        job: Key,
        call: Key,
    },
    /// The answer to such a call says that the job has ended. It need not name the job.
    PollEnded {
        job: Option<Key>,
        call: Key,
    },
}

#[derive(Default)]
pub struct Jobs {
    /// The call that started each job.
    starters: HashMap<Key, Key>,
    /// The job that each poll asks after.
    polls: HashMap<Key, Key>,
}

impl Jobs {
    /// For a client that tells of a job's start outside any turn.
    pub fn start(&mut self, job: Key, call: Key) {
        self.starters.insert(job, call);
    }

    /// Whether a job has started, and no news of its end has come.
    pub fn is_running(&self, job: Key) -> bool {
        self.starters.contains_key(&job)
    }

    /// `outline` is that of the turn with the news.
    pub fn take(&mut self, news: News, outline: &mut Outline) {
        match news {
            News::Started { job, call } => self.start(job, call),
            News::Polled { job, call } => {
                self.polls.insert(call, job);
            }
            News::Ended { job } => {
                let outcome = outline.results().next().map(|(_, outcome)| outcome);
                if let Some(starter) = self.starters.remove(&job) {
                    let outcome = outcome.unwrap_or(Outcome::Reported);
                    outline.marks = [Mark::Result(Some(starter), outcome)].into();
                }
            }
            News::PollEnded { job, call } => {
                if outline.marks.len() == 1
                    && let Some(job) = job.or(self.polls.remove(&call))
                    && let Some(starter) = self.starters.remove(&job)
                {
                    let result = Mark::Result(Some(call), Outcome::Reported);
                    outline.marks = [result, Mark::AlsoAnswers(starter)].into();
                }
            }
        }
    }
}
