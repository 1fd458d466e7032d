//! What a tool gave back, and how it ended.
//!
//! `is_error` says only that a call was refused or could not be made. The client's own tools report
//! on each thing that they did, as `{query, result, error, success}`.

use serde::Deserialize;

use super::batch;
use super::tools::{ASK, RUN_COMMANDS};
use crate::base::text::{join_lines, push_line, starts_with_one_of};
use crate::io::json::{Json, Members};
use crate::model::{IMAGE, Outcome, Output};

const REFUSED: &str = "This tool call was rejected by the user";
const ABORTED: &str = "Command failed: Command was aborted";
const CUT_SHORT: &[&str] = &[
    ABORTED,
    "Command failed: Command timed out",
    "Command terminated",
];
const DETACHED: &str = "[Command is still running.";

/// Lists and objects in a result are searched for text to this depth.
const MAX_DEPTH: usize = 4;

#[derive(Deserialize, Default)]
#[serde(default)]
struct Report<'a> {
    #[serde(borrow)]
    result: Json<'a>,
    error: Json<'a>,
    success: Json<'a>,
}

/// `content` is JSON, or else plain text.
pub fn outputs(tool: &str, id: Option<String>, content: &str, is_error: bool) -> Vec<Output> {
    if is_error {
        let error = Json::of(content).get("error").text();
        let error = error.unwrap_or_else(|| text_in(content).into());
        let outcome = if error.starts_with(REFUSED) {
            Outcome::Refused
        } else {
            Outcome::Failed
        };
        return vec![Output::new(id, error, outcome)];
    }
    if tool == ASK {
        return vec![Output::new(id, content, Outcome::Succeeded)];
    }
    // A failed parse is slow, since its error quotes the text.
    if !content.trim_start().starts_with(['[', '{', '"']) {
        return vec![Output::new(id, content, Outcome::Returned)];
    }
    let reports = reports_in(content);
    if reports.is_empty() {
        return vec![other_output(id, content)];
    }
    if batch::is_batch(tool) {
        let output = |(index, report): (usize, &Report)| {
            let id = batch::id_of_part(id.clone(), index);
            Output::new(id, report.text(), report.outcome(tool))
        };
        return reports.iter().enumerate().map(output).collect();
    }
    let outcome = Outcome::of_error_flag(!reports.iter().any(|it| it.success.is_true()));
    let text = join_lines(reports.iter().map(Report::text));
    vec![Output::new(id, text, outcome)]
}

/// Esc leaves no other trace than the error of the command that it stopped.
pub fn was_aborted(output: &Output) -> bool {
    output.outcome == Outcome::Stopped && output.content.ends_with(ABORTED)
}

fn reports_in(content: &str) -> Vec<Report<'_>> {
    let reports = if content.starts_with('[') {
        serde_json::from_str(content)
    } else {
        serde_json::from_str(content).map(|only| vec![only])
    };
    let is_report = |it: &Report| it.success.exists() && it.result.or(it.error).exists();
    let reports = reports.ok().filter(|all| all.iter().all(is_report));
    reports.unwrap_or_default()
}

impl Report<'_> {
    fn text(&self) -> String {
        let mut text = text_of(self.result, 0);
        // A command's output already starts with its exit code.
        let error = self.error.str();
        if !text.contains(&*error) {
            push_line(&mut text, &error);
        }
        text
    }

    fn outcome(&self, tool: &str) -> Outcome {
        if starts_with_one_of(&self.error.str(), CUT_SHORT) {
            return Outcome::Stopped;
        }
        let start = self
            .result
            .raw()
            .unwrap_or_default()
            .trim_start_matches('"');
        if tool == RUN_COMMANDS && start.starts_with(DETACHED) {
            return Outcome::Started;
        }
        Outcome::of_error_flag(!self.success.is_true())
    }
}

/// The result of a subagent, a server's tool or any other that makes no report.
fn other_output(id: Option<String>, content: &str) -> Output {
    let result: Members = serde_json::from_str(content).unwrap_or_default();
    let outcome = if result.get("isError").is_true() || result.get("success").is_false() {
        Outcome::Failed
    } else if result.get("finishReason").is("aborted") {
        Outcome::Stopped
    } else {
        Outcome::Returned
    };
    Output::new(id, text_in(content), outcome)
}

fn text_in(content: &str) -> String {
    let json = Json::of(content);
    if json.exists() {
        text_of(json, 0)
    } else {
        content.to_owned()
    }
}

fn text_of(value: Json, depth: usize) -> String {
    if let Some(text) = value.text() {
        return text.into();
    }
    let as_written = || value.raw().unwrap_or_default().to_owned();
    if depth == MAX_DEPTH {
        return as_written();
    }
    if let Some(items) = value.parse::<Vec<Json>>() {
        return join_lines(items.into_iter().map(|item| text_of(item, depth + 1)));
    }
    let block: Members = value.parse().unwrap_or_default();
    if block.get("type").is("image") {
        return IMAGE.into();
    }
    let inner = block.first_of(&["text", "content"]);
    if inner.exists() {
        text_of(inner, depth + 1)
    } else {
        as_written()
    }
}
