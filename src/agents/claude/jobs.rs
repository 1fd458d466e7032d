//! Giving a command in the background the result of the poll that saw it end.

use foldhash::HashMap;

use super::record::Record;
use crate::base::key::Key;
use crate::model::{Mark, Outcome, Outline};

/// What a result says of a job. Jobs and calls are given by the keys of their ids.
pub enum News {
    Started { job: Key, call: Key },
    Ended { job: Key, poll: Key },
}

impl News {
    pub fn of(record: &Record) -> Option<Self> {
        let details = &record.tool_use_result;
        let call = || record.results().next()?.tool_use_id.key();
        if let Some(job) = details.background_task_id.key() {
            return Some(Self::Started { job, call: call()? });
        }
        let job = details.task.get("task_id").key()?;
        match &*details.task.get("status").str() {
            "completed" | "failed" | "killed" => Some(Self::Ended { job, poll: call()? }),
            _ => None,
        }
    }
}

/// The call that started each job.
#[derive(Default)]
pub struct Jobs(HashMap<Key, Key>);

impl Jobs {
    /// `outline` is that of the record with the news.
    pub fn take(&mut self, news: News, outline: &mut Outline) {
        match news {
            News::Started { job, call } => _ = self.0.insert(job, call),
            News::Ended { job, poll } => {
                if let Some(starter) = self.0.remove(&job)
                    && outline.marks.len() == 1
                {
                    let result = Mark::Result(Some(poll), Outcome::Reported);
                    outline.marks = [result, Mark::AlsoAnswers(starter)].into();
                }
            }
        }
    }
}
