//! Commands in the background. The end of one is recorded only if the model asks after it.

use crate::agents::opencode::{self, Job};
use crate::agents::tools::arguments;
use crate::io::json::Json;
use crate::model::{Act, Call, Outcome};

pub const TOOL: &str = "background_process";

/// The same tool starts a command, asks after it and stops it.
pub fn start(input: &str, cwd: Option<&str>) -> Option<Act> {
    if arguments(input)?.get("action").is("start") {
        opencode::RUN.does.act(input, cwd)
    } else {
        Some(Act::Other)
    }
}

pub fn jobs_in(call: &Call, result: &str, metadata: Json) -> Vec<Job> {
    if call.name != TOOL {
        return Vec::new();
    }
    if let Some(id) = metadata.get("processID").text() {
        return vec![job(&id, &metadata.get("status").str(), result)];
    }
    // A list has no such metadata, and a paragraph for each process.
    result.split("\n\n").filter_map(listed_job).collect()
}

fn listed_job(paragraph: &str) -> Option<Job> {
    let mut lines = paragraph.lines();
    let id = lines.next()?.strip_prefix("id: ")?;
    let status = lines.next()?.strip_prefix("status: ")?;
    Some(job(id, status, paragraph))
}

fn job(id: &str, status: &str, text: &str) -> Job {
    // Of a process's description, only this is the command's own. A log is all its own.
    let (_, report) = text.split_once("\nlast_output: ").unwrap_or(("", text));
    Job {
        id: id.to_owned(),
        outcome: match status {
            // Kilo says this only of the exit code 0.
            "exited" => Outcome::Succeeded,
            "failed" => Outcome::Failed,
            "stopped" => Outcome::Stopped,
            _ => Outcome::Started,
        },
        report: report.to_owned(),
    }
}
