//! How dsh tells of a job or a subagent in the background.

use crate::agents::jobs::News;
use crate::base::key::Key;
use crate::io::json::Json;
use crate::model::{Outcome, Turn};

/// What stands before a job's name in the result of the call that starts it.
const STARTS: &[&str] = &[
    "started background job ",
    "started background subagent job ",
    "started subagent ",
    "moved to background job ",
];
/// The same in the notice of its end.
const ENDS: &[&str] = &["background job ", "Background subagent "];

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

pub fn news_in(turn: &Turn) -> Option<News> {
    if let Some(poll) = turn.calls.iter().find(|call| call.name == "job_output") {
        return Some(News::Polled {
            job: Json::of(&poll.input).get("job_id").key()?,
            call: Key::of(poll.id.as_ref()?),
        });
    }
    let result = turn.results.first()?;
    let Some(call) = result.call_id.as_deref().map(Key::of) else {
        let job = Key::of(name_after(ENDS, &result.content)?);
        return Some(News::Ended { job });
    };
    if result.outcome == Outcome::Started {
        let job = Key::of(started_in(&result.content)?);
        return Some(News::Started { job, call });
    }
    let last_line = result.content.lines().next_back()?;
    if last_line.starts_with("[status: ") && !last_line.contains("running") {
        return Some(News::PollEnded { job: None, call });
    }
    None
}
