//! What came of a call, at once or later in the background. A result does not name its tool, so
//! its wording has to tell.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::record::Part;
use crate::agents::markup;
use crate::base::text::{join_lines, starts_with_one_of};
use crate::io::json::{Content, Json};
use crate::model::{Detail, Outcome, Output, Turn};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct ToolResult<'a> {
    output: Content<'a, Part<'a>>,
    is_error: Json<'a>,
    /// Only a call that ran has one.
    duration_ms: Json<'a>,
}

impl ToolResult<'_> {
    pub fn output(&self, call_id: Json) -> Output {
        let text = self.output.joined(Part::text);
        // No tool can have worded the result of a call that never ran.
        let refusal = if self.duration_ms.exists() {
            None
        } else {
            refusal_in(&text)
        };
        let (outcome, detail) = if let Some(reason) = refusal {
            (Outcome::Refused, reason)
        } else if self.is_error.is_true() {
            (outcome_of_error(&text), Detail::None)
        } else if started_task(&text).is_some() {
            (Outcome::Started, Detail::None)
        } else if is_dismissed_question(&text) {
            (Outcome::Refused, Detail::None)
        } else {
            let answers = answers_in(&text).map_or(Detail::None, Detail::UserSaid);
            (outcome_of_flag(self.is_error), answers)
        };
        Output {
            detail,
            ..Output::new(call_id.id(), without_advice(text, outcome), outcome)
        }
    }
}

/// A command that passed says so. The tools for files give no flag unless they fail.
pub fn outcome_of_flag(is_error: Json) -> Outcome {
    if is_error.exists() {
        Outcome::of_error_flag(!is_error.is_false())
    } else {
        Outcome::Returned
    }
}

fn outcome_of_error(text: &str) -> Outcome {
    const STOPS: &[&str] = &[
        "Command killed by timeout",
        "Interrupted by user",
        "The user manually interrupted",
    ];
    // After an output that was too long, a few lines say where the rest is.
    let mut last_lines = text.lines().rev().take(4);
    let was_aborted = text.starts_with("Tool \"") && text.ends_with("\" was aborted");
    if was_aborted || last_lines.any(|line| starts_with_one_of(line, STOPS)) {
        Outcome::Stopped
    } else {
        Outcome::Failed
    }
}

/// Nothing if it is no refusal, and otherwise the reason that the user gave, if any.
fn refusal_in(text: &str) -> Option<Detail> {
    const OF_PLAN: &[&str] = &["Plan approval dismissed.", "User requested revisions."];
    const CAUSES: &[&str] = &[
        "the user rejected the approval request",
        "the approval request was cancelled",
    ];
    const AFTER_REASON: &[&str] = &[
        " Try a different approach — ",
        "\nAuto Review had escalated",
    ];
    if let Some(feedback) = text.strip_prefix("User rejected the plan. Feedback:") {
        return Some(Detail::UserSaid(feedback.trim().into()));
    }
    // This is the label of the choice that they made.
    if text.starts_with("Plan rejected by user.") {
        return Some(Detail::UserSaid("Reject".into()));
    }
    if starts_with_one_of(text, OF_PLAN) {
        return Some(Detail::None);
    }
    let (_, mut cause) = text
        .strip_prefix("Tool \"")?
        .split_once("\" was not run because ")?;
    if !starts_with_one_of(cause, CAUSES) {
        return None;
    }
    for words in AFTER_REASON {
        cause = cause.rsplit_once(words).map_or(cause, |(before, _)| before);
    }
    let reason = cause.split_once(". Reason: ");
    let reason = reason.or_else(|| cause.split_once(". User feedback: "));
    Some(reason.map_or(Detail::None, |(_, words)| Detail::UserSaid(words.into())))
}

fn is_dismissed_question(text: &str) -> bool {
    text.starts_with(r#"{"answers":{},"note":"#)
}

fn answers_in(text: &str) -> Option<String> {
    if !text.starts_with(r#"{"answers":"#) {
        return None;
    }
    let answers: Map<String, Value> = Json::of(text).get("answers").parse()?;
    let line = |(question, answer): (&String, &Value)| match answer.as_str() {
        Some(words) => format!("{question} → {words}"),
        None => format!("{question} → {answer}"),
    };
    Some(join_lines(answers.iter().map(line)))
}

/// The task that goes on in the background. A command that runs out of time becomes one too.
pub fn started_task(text: &str) -> Option<&str> {
    let has_fields = starts_with_one_of(text, &["task_id: ", "Tool output exceeded "]);
    if !has_fields || !text.lines().any(|line| line == "status: running") {
        return None;
    }
    text.lines().find_map(|line| line.strip_prefix("task_id: "))
}

/// A result without what the client tells the model to do next.
fn without_advice(text: String, outcome: Outcome) -> String {
    const ADVICE: &[&str] = &["next_step: ", "resume_hint: ", "human_shell_hint: "];
    if outcome == Outcome::Started {
        return join_lines(text.lines().filter(|it| !starts_with_one_of(it, ADVICE)));
    }
    if text.starts_with("agent_id: ")
        && let Some((fields, rest)) = text.split_once("\n\n[summary]\n")
        && fields.lines().any(|line| line == "status: completed")
    {
        let report = rest.rsplit_once("\n\nresume_hint: ");
        return report.map_or(rest, |(report, _)| report).into();
    }
    text
}

/// The message that tells the model of a task's end, with the last of its output.
pub fn notice(text: &str, task: Json, status: Json) -> Turn {
    let title = text.lines().find_map(|line| line.strip_prefix("Title: "));
    let title = title.unwrap_or(text);
    let preview = markup::value(text, "output-preview").unwrap_or_default();
    // A preview's first line says how much of the output it is.
    let (_, output) = preview.trim_start().split_once('\n').unwrap_or_default();
    let content = if status.is("completed") && !output.trim().is_empty() {
        output.trim_end().to_owned()
    } else {
        join_lines([output.trim_end(), title])
    };
    task_turn(content, task, status)
}

/// The client's own record of a task's end. It is written even if the model is never told.
pub fn end_of_task(info: Json) -> Option<Turn> {
    if info.get("detached").is_false() {
        return None;
    }
    let (task, status) = (info.get("taskId"), info.get("status"));
    let content = format!("task_id: {}\nstatus: {}", task.str(), status.str());
    Some(task_turn(content, task, status))
}

fn task_turn(content: String, task: Json, status: Json) -> Turn {
    let outcome = match &*status.str() {
        _ if task.str().starts_with("agent-") => Outcome::Reported,
        "completed" => Outcome::Succeeded,
        "failed" => Outcome::Failed,
        _ => Outcome::Stopped,
    };
    Turn::answering([Output::new(None, content, outcome)])
}
