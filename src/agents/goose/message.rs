//! One row of messages, and the blocks in it.

use std::borrow::Cow;

use serde::Deserialize;

use super::tools::TOOLS;
use crate::agents::tools;
use crate::base::text::push_line;
use crate::base::time::Time;
use crate::io::json::{Content, Json, Object};
use crate::model::{Act, Call, IMAGE, Outcome, Output};

pub struct MessageRow {
    pub role: String,
    pub content: String,
    pub metadata: String,
    pub at: Option<Time>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Metadata<'a> {
    pub user_visible: Json<'a>,
    pub agent_visible: Json<'a>,
    pub inference: Json<'a>,
    pub output_token_limit_reached: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    text: Json<'a>,
    annotations: Json<'a>,
    pub thinking: Json<'a>,
    pub id: Json<'a>,
    tool_call: Object<Attempt<'a, Request<'a>>>,
    tool_result: Object<Attempt<'a, Response<'a>>>,

    // An error has these.
    #[serde(rename = "kind")]
    pub error_kind: Json<'a>,
    pub message: Json<'a>,

    // A notification has these.
    pub notification_type: Json<'a>,
    pub msg: Json<'a>,
}

/// Holds a `value`, or else an `error`.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a, T: Deserialize<'de> + Default")]
struct Attempt<'a, T: Default> {
    value: Content<'a, T>,
    error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Request<'a> {
    name: Json<'a>,
    arguments: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Response<'a> {
    content: Content<'a, Block<'a>>,
    structured_content: Json<'a>,
    is_error: Json<'a>,
    #[serde(rename = "_meta")]
    meta: Json<'a>,
    /// Older releases have a list of texts in the place of a response.
    text: Json<'a>,
}

impl Block<'_> {
    /// Its words, unless they are addressed only to someone other than `reader`.
    pub fn text_for(&self, reader: &str) -> Option<Cow<'_, str>> {
        let audience = self.annotations.get("audience").items();
        if !audience.is_empty() && !audience.iter().any(|it| it.is(reader)) {
            return None;
        }
        if self.kind.is("image") {
            return Some(IMAGE.into());
        }
        self.text.text()
    }

    pub fn call(&self, cwd: Option<&str>) -> Call {
        let unreadable = Request::default();
        let request = self.tool_call.value.blocks().next().unwrap_or(&unreadable);
        tools::call(
            TOOLS,
            self.id,
            request.name,
            &request.arguments.json_text(),
            cwd,
        )
    }

    /// `act` is that of the call which this block answers.
    pub fn output(&self, act: &Act) -> Output {
        let mut text = self.tool_result.error.str().into_owned();
        for response in self.tool_result.value.blocks() {
            push_line(&mut text, &response.text.str());
            push_line(
                &mut text,
                &response.content.joined(|it| it.text_for("assistant")),
            );
        }
        let outcome = match self.response() {
            Some(response) => response.outcome(act, &text),
            None if self.was_cancelled() => Outcome::Stopped,
            None if self.tool_result.error.exists() => Outcome::Failed,
            None => Outcome::Unknown,
        };
        Output::new(self.id.id(), text, outcome)
    }

    pub fn was_cancelled(&self) -> bool {
        let error = self.tool_result.error.str();
        error.ends_with("cancelled by user") || error.contains("Interrupted by the user")
    }

    /// What a result says of the subagent that it is about.
    pub fn meta(&self) -> Json<'_> {
        self.response().map(|it| it.meta).unwrap_or_default()
    }

    fn response(&self) -> Option<&Response<'_>> {
        self.tool_result.value.blocks().next()
    }
}

impl Response<'_> {
    fn outcome(&self, act: &Act, text: &str) -> Outcome {
        let is_command = matches!(act, Act::Run { .. });
        if is_command && self.structured_content.exists() {
            // One that timed out or was killed has no exit code.
            return match self.structured_content.get("exit_code").number() {
                None if self.is_error.is_true() => Outcome::Stopped,
                code => Outcome::of_exit_code(code),
            };
        }
        if text.starts_with("The user has declined to run this tool") {
            return Outcome::Refused;
        }
        // In chat mode no tool runs, and the result that says so is not flagged.
        let was_skipped = text.starts_with("Let the user know the tool call was skipped");
        if self.is_error.is_true() || was_skipped {
            Outcome::Failed
        } else if self.is_error.is_false() && !is_command {
            Outcome::Succeeded
        } else {
            Outcome::Returned
        }
    }
}
