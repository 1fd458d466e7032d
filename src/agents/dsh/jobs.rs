//! Tying the end of a job or a subagent in the background to the call that started it.

use foldhash::HashMap;

use crate::base::key::Key;
use crate::io::json::Json;
use crate::model::{Mark, Outcome, Outline, Turn};

/// What stands before a job's name in the result of the call that starts it.
const STARTS: &[&str] = &[
    "started background job ",
    "started background subagent job ",
    "started subagent ",
    "moved to background job ",
];
/// The same in the notice of its end.
const ENDS: &[&str] = &["background job ", "Background subagent "];

/// What a turn says of a job. Jobs and calls are given by the keys of their ids.
pub enum News {
    Started {
        job: Key,
        call: Key,
    },
    Ended {
        job: Key,
    },
    Polled {
        job: Key,
        call: Key,
    },
    /// The answer to a poll, which says that the job has ended.
    PollEnded {
        call: Key,
    },
}

/// The job that a result says it has started.
pub fn started_in(result: &str) -> Option<&str> {
    // A command that outlasts its time has printed something before the notice.
    let mut notices = result.lines().rev().take(3);
    notices.find_map(|line| {
        let notice = match line.strip_prefix("[still running after ") {
            Some(rest) => rest.split_once("; ")?.1,
            None => line,
        };
        name_after(STARTS, notice)
    })
}

fn name_after<'a>(openings: &[&str], text: &'a str) -> Option<&'a str> {
    let mut openings = openings.iter();
    let rest = openings.find_map(|opening| text.strip_prefix(opening))?;
    rest.split([' ', ']', '.', ';', '\n']).next()
}

impl News {
    pub fn in_turn(turn: &Turn) -> Option<Self> {
        if let Some(poll) = turn.calls.iter().find(|call| call.name == "job_output") {
            return Some(Self::Polled {
                job: Json::of(&poll.input).get("job_id").key()?,
                call: Key::of(poll.id.as_ref()?),
            });
        }
        let result = turn.results.first()?;
        let Some(call) = result.call_id.as_deref().map(Key::of) else {
            let job = Key::of(name_after(ENDS, &result.content)?);
            return Some(Self::Ended { job });
        };
        if result.outcome == Outcome::Started {
            let job = Key::of(started_in(&result.content)?);
            return Some(Self::Started { job, call });
        }
        let last_line = result.content.lines().next_back()?;
        if last_line.starts_with("[status: ") && !last_line.contains("running") {
            return Some(Self::PollEnded { call });
        }
        None
    }
}

#[derive(Default)]
pub struct Jobs {
    /// The call that started each job.
    starters: HashMap<Key, Key>,
    /// The job that each poll asks after.
    polls: HashMap<Key, Key>,
}

impl Jobs {
    /// If the news is of a job's end, its `outline` comes to answer the call that started the job.
    pub fn take(&mut self, news: News, outline: &mut Outline) {
        match news {
            News::Started { job, call } => _ = self.starters.insert(job, call),
            News::Polled { job, call } => _ = self.polls.insert(call, job),
            News::Ended { job } => {
                if let Some(starter) = self.starters.remove(&job) {
                    outline.marks = [Mark::Result(Some(starter), Outcome::Reported)].into();
                }
            }
            News::PollEnded { call } => {
                if let Some(job) = self.polls.remove(&call)
                    && let Some(starter) = self.starters.remove(&job)
                {
                    let result = Mark::Result(Some(call), Outcome::Reported);
                    outline.marks = [result, Mark::AlsoAnswers(starter)].into();
                }
            }
        }
    }
}
