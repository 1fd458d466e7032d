//! Teammates, which work in the background, and the tasks that the lead lists for them.

use crate::agents::tools::arguments;
use crate::io::json::Json;
use crate::model::{Act, TodoUpdate};

pub const RUN_TASK: &str = "team_run_task";
/// The tools that tell how runs stand.
pub const POLLS: &[&str] = &["team_await_runs", "team_list_runs"];

const NOTICE: &str = "System-delivered teammate async run updates:";

/// How a teammate's run stands.
pub struct Run {
    pub id: String,
    pub has_ended: bool,
    pub report: String,
}

impl Run {
    /// From a poll's result, which is one run or a list of them.
    pub fn all_in_result(result: Json) -> Vec<Self> {
        let runs = result.parse().unwrap_or_else(|| vec![result]);
        runs.into_iter().filter_map(Self::of).collect()
    }

    fn of(run: Json) -> Option<Self> {
        let status = run.get("status").nonblank()?;
        let words = run.get("resultSummary").get("textPreview");
        let report = match words.or(run.get("error")).nonblank() {
            Some(words) if status == "completed" => words,
            Some(words) => format!("{status}: {words}"),
            None => status.clone(),
        };
        Some(Self {
            id: run.get("id").id()?,
            has_ended: !matches!(status.as_str(), "queued" | "running"),
            report,
        })
    }

    /// Nothing unless `prompt` is the client's notice, with lines like `- ID (NAME) -> completed`.
    pub fn all_in_notice(prompt: &str) -> Option<Vec<Self>> {
        let run = |line: &str| {
            let report = line.strip_prefix("- ")?;
            Some(Self {
                id: report.split(' ').next()?.into(),
                has_ended: true,
                report: report.into(),
            })
        };
        Some(
            prompt
                .strip_prefix(NOTICE)?
                .lines()
                .filter_map(run)
                .collect(),
        )
    }
}

/// The team's tasks are the only todos that Cline has.
pub fn change_of_task(input: &str, _: Option<&str>) -> Option<Act> {
    let arguments = arguments(input)?;
    let status = match &*arguments.get("action").str() {
        "create" => {
            return Some(Act::AddTodo {
                text: arguments.get("title").nonblank()?,
                id_in_result: |result| {
                    Some(Json::of(result).get("taskId").raw()?.trim_matches('"'))
                },
            });
        }
        "claim" => "in_progress",
        "block" => "pending",
        "complete" => "completed",
        _ => return None,
    };
    let update = TodoUpdate::new(arguments.get("taskId").id()?, None, Some(status))?;
    Some(Act::UpdateTodos {
        updates: vec![update],
        starts_over: false,
    })
}
