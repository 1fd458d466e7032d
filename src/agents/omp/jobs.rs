//! How oh-my-pi tells of commands and subagents in the background. It moves a command there by
//! itself when that takes long, or when the user types.

use super::subagents;
use crate::agents::pi::entry::Entry;
use crate::io::json::Json;
use crate::model::Outcome;

/// The news that a job is over.
pub struct End {
    pub job: String,
    pub outcome: Outcome,
    pub report: String,
}

/// The jobs that a call's result says it has left running.
pub fn started_in(entry: &Entry) -> Vec<String> {
    let details = entry.message.details;
    match &*entry.message.tool_name.str() {
        "bash" if is_running(details.get("async")) => {
            Vec::from_iter(details.get("async").get("jobId").id())
        }
        "task" if is_running(details.get("async")) => subagents::named_in(entry),
        "hub" if details.get("op").is("start") => {
            let process = details.get("daemon");
            let id = process.get("id").id();
            Vec::from_iter(id.filter(|_| outcome_of_process(process).is_none()))
        }
        _ => Vec::new(),
    }
}

fn is_running(job: Json) -> bool {
    job.get("state").is("running")
}

/// The ends that a notice tells of, or the answer to a call that asks after jobs.
pub fn ended_in(entry: &Entry) -> Vec<End> {
    let of_process = |process: Json| {
        Some(End {
            job: process.get("id").id()?,
            outcome: outcome_of_process(process)?,
            report: entry.text(),
        })
    };
    if entry.custom_type.is("async-result") {
        return delivered(&entry.text(), &entry.details.get("jobs").items());
    }
    if entry.custom_type.is("launch-completion") {
        let processes = entry.details.get("daemons").items();
        return processes.into_iter().filter_map(of_process).collect();
    }
    let details = entry.message.details;
    if !entry.message.tool_name.is("hub") || details.get("op").is("start") {
        return Vec::new();
    }
    let jobs = details.get("jobs").items().into_iter().filter_map(polled);
    jobs.chain(of_process(details.get("daemon"))).collect()
}

/// Nothing for a process that still runs.
pub fn outcome_of_process(process: Json) -> Option<Outcome> {
    match (
        &*process.get("state").str(),
        process.get("exitCode").number(),
    ) {
        ("exited" | "failed", None) => Some(Outcome::Stopped),
        ("exited", code) => Some(Outcome::of_exit_code(code)),
        ("failed", _) => Some(Outcome::Failed),
        _ => None,
    }
}

fn polled(job: Json) -> Option<End> {
    let text = job.get("resultText").or(job.get("errorText")).str();
    let mut end = end_of(job.get("id").id()?, job.get("type"), &text);
    match &*job.get("status").str() {
        "completed" => {}
        "failed" if job.get("type").is("bash") => end.outcome = Outcome::Failed,
        "failed" => {}
        "cancelled" => end.outcome = Outcome::Stopped,
        _ => return None,
    }
    Some(end)
}

/// A notice opens with a line for the model. If it is of several jobs, each has a heading.
fn delivered(notice: &str, jobs: &[Json]) -> Vec<End> {
    let notice = notice.trim().trim_start_matches("<system-notice>");
    let notice = notice.trim_end_matches("</system-notice>").trim_start();
    let (_, mut rest) = notice.split_once('\n').unwrap_or_default();
    let mut ends = Vec::new();
    for job in jobs.iter().rev() {
        let id = job.get("jobId").id().unwrap_or_default();
        let mut text = rest;
        if jobs.len() > 1 {
            let Some((earlier, own)) = rest.rsplit_once(&format!("── Job {id} ")) else {
                continue;
            };
            rest = earlier;
            text = own.split_once("──\n").unwrap_or_default().1;
        }
        ends.push(end_of(id, job.get("type"), text));
    }
    ends.reverse();
    ends
}

fn end_of(job: String, kind: Json, text: &str) -> End {
    let outcome = if kind.is("bash") {
        outcome_of_command(text)
    } else {
        Outcome::Reported
    };
    End {
        job,
        outcome,
        report: subagents::without_wrapping(text.trim()),
    }
}

/// A notice calls every job completed. What tells is the client's lines around the output: the time
/// that a command took, and after that any exit code but 0.
fn outcome_of_command(text: &str) -> Outcome {
    let is_cut_short = |line: &str| line.starts_with("[Command ") && line.ends_with(']');
    if text.lines().any(is_cut_short) {
        return Outcome::Stopped;
    }
    let Some((_, after_time)) = text.rsplit_once("Wall time: ") else {
        return Outcome::Reported;
    };
    let mut later_lines = after_time.lines().skip(1).filter(|line| !line.is_empty());
    match later_lines.find(|line| !line.starts_with("[Showing ")) {
        None => Outcome::Succeeded,
        Some(line) if line.starts_with("Command exited with code ") => Outcome::Failed,
        Some(_) => Outcome::Reported,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_ran_to_its_end_has_passed() {
        for (text, outcome) in [
            ("ok\nWall time: 1.01 seconds\n", Outcome::Succeeded),
            (
                "F\nWall time: 3 seconds\n\nCommand exited with code 1",
                Outcome::Failed,
            ),
            (
                "[Command timed out after 1 seconds]\nok\nWall time: 1 seconds",
                Outcome::Stopped,
            ),
            ("ok\n[Output truncated.]", Outcome::Reported),
        ] {
            assert_eq!(outcome_of_command(text), outcome, "{text}");
        }
    }
}
