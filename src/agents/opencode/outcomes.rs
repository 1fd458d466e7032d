//! How a call ended, and how a request to the model failed.

use serde::Deserialize;

use crate::agents::{answers, limits};
use crate::base::text::push_line;
use crate::io::json::Json;
use crate::model::{Act, Call, Detail, Ending, Outcome, Output};

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct ToolState<'a> {
    status: Json<'a>,
    pub input: Json<'a>,
    output: Json<'a>,
    content: Json<'a>,
    error: Json<'a>,
    pub metadata: Json<'a>,
}

impl ToolState<'_> {
    /// Nothing for a call that has not ended.
    pub fn output(&self, call: &Call) -> Option<Output> {
        let mut text = self.output.str().into_owned();
        for item in self.content.items() {
            push_line(&mut text, &item.get("text").str());
        }
        let error = error_text(self.error);
        push_line(&mut text, &error);
        let error = error.trim_start_matches("Error: ");

        let is_refusal =
            error.starts_with("The user rejected") || error.starts_with("The user dismissed");
        let was_stopped = || {
            self.metadata.get("interrupted").is_true()
                || error.starts_with("Tool execution aborted")
        };
        let outcome = match &*self.status.str() {
            // A command that was killed is "completed" too, with no exit code.
            "completed" if matches!(call.act, Act::Run { .. }) => {
                match self.metadata.get("exit").number() {
                    None if text.trim_end().ends_with("</shell_metadata>") => Outcome::Stopped,
                    code => Outcome::of_exit_code(code),
                }
            }
            "completed" => Outcome::Succeeded,
            "error" if is_refusal => Outcome::Refused,
            "error" if was_stopped() => Outcome::Stopped,
            "error" => Outcome::Failed,
            _ => return None,
        };
        let mut output = Output::new(call.id.clone(), text, outcome);
        if is_refusal && let Some((_, feedback)) = error.split_once("the following feedback: ") {
            output.detail = Detail::SeemsUserSaid(feedback.into());
        }
        if matches!(call.act, Act::Ask)
            && let Some(answers) = answers::in_result(&output.content)
        {
            output.detail = Detail::UserSaid(answers);
        }
        Some(output)
    }
}

fn error_text(error: Json) -> String {
    let message = || {
        error
            .get("message")
            .or(error.get("data").get("message"))
            .str()
    };
    error.text().unwrap_or_else(message).into()
}

pub fn ending_of(error: Json) -> Ending {
    let kind = error.get("name").or(error.get("type")).str();
    if kind.to_lowercase().contains("abort") {
        return Ending::by_user();
    }
    let status = error
        .get("data")
        .get("statusCode")
        .or(error.get("status"))
        .number();
    let is_limit =
        matches!(status, Some(402 | 429)) || kind.contains("quota") || kind.contains("rate-limit");
    let text = error_text(error);
    limits::failed_request(if text.is_empty() { &kind } else { &text }, is_limit)
}
