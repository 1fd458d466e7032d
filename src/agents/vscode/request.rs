//! One request, with all that was done about it.

use std::borrow::Cow;

use serde::Deserialize;

use super::part::Part;
use super::response::Response;
use super::rounds::{Metadata, Rounds};
use crate::agents::records::Parsed;
use crate::agents::{injected, limits};
use crate::base::text::push_line;
use crate::io::json::{Json, Object};
use crate::model::{Ending, IMAGE, StopReason, Turn, Voice};

/// The commands that give the model no task, unlike `/fix` or `/explain`.
#[rustfmt::skip]
const BUILT_IN_COMMANDS: &[&str] = &[
    "/agents", "/clear", "/compact", "/debug", "/fork", "/help", "/hooks", "/instructions",
    "/models", "/prompts", "/rename", "/skills", "/tools",
];

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
pub struct Request<'a> {
    #[serde(borrow)]
    timestamp: Json<'a>,
    message: Json<'a>,
    variable_data: Json<'a>,
    /// The label of the button that sent it.
    confirmation: Json<'a>,
    is_system_initiated: Json<'a>,
    hidden_from_transcript: Json<'a>,
    /// It was undone, and is only kept for a redo. Older releases call that hidden.
    should_be_removed_on_send: Json<'a>,
    is_hidden: Json<'a>,
    response: Json<'a>,
    result: Object<RequestResult<'a>>,
    model_state: Json<'a>,
    is_canceled: Json<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct RequestResult<'a> {
    #[serde(borrow)]
    error_details: Json<'a>,
    timings: Json<'a>,
    metadata: Object<Metadata<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// It is running, or the window was closed while it ran.
    Open,
    Complete,
    Cancelled,
    Failed,
}

impl<'a> Request<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// The point in its response from which it was undone, if the rest stands.
    fn undone_from(&self) -> Option<String> {
        let undo = self.should_be_removed_on_send;
        undo.get("afterUndoStop").nonblank()
    }

    fn is_undone(&self) -> bool {
        self.is_hidden.is_true()
            || (self.should_be_removed_on_send.exists() && self.undone_from().is_none())
    }

    fn text(&self) -> Cow<'a, str> {
        self.message.get("text").or(self.message).str()
    }

    fn is_built_in_command(&self) -> bool {
        let text = self.text();
        // The name of a participant can come first, as in `@agent /compact`.
        let command = text.split_whitespace().find(|word| !word.starts_with('@'));
        command.is_some_and(|it| BUILT_IN_COMMANDS.contains(&it))
    }

    /// What started it. That is empty if it is not to be shown.
    pub fn prompt(&self) -> Turn {
        if self.is_undone() || self.hidden_from_transcript.is_true() || self.is_built_in_command() {
            return Turn::default();
        }
        let mut text = self.text().into_owned();
        if self.is_system_initiated.is_true() || self.confirmation.exists() {
            return Turn::saying(Voice::Note, text);
        }
        for attachment in self.variable_data.get("variables").items() {
            if attachment.get("kind").is("image") {
                push_line(&mut text, IMAGE);
            }
        }
        injected::request_or_note(text)
    }

    pub fn parsed(&self, cwd: Option<&str>) -> Parsed {
        if self.is_undone() {
            return Parsed::default();
        }
        let summary = self.result.metadata.summary();
        let summary = summary.map(|text| Turn::saying(Voice::Summary, text));
        // The client answers these itself, and how that ends says nothing of the work.
        if self.is_built_in_command() {
            return Parsed::turns(summary.map(|it| it.at(self.timestamp.time())));
        }
        let parts: Vec<Object<Part>> = self.response.parse().unwrap_or_default();
        let mut parts: Vec<Part> = parts.into_iter().map(|part| part.0).collect();
        let mut rounds = Rounds::of(&self.result.metadata);
        if let Some(stop) = self.undone_from() {
            let is_stop = |part: &Part| part.kind.is("undoStop") && part.id.is(&stop);
            parts.truncate(parts.iter().position(is_stop).unwrap_or(usize::MAX));
            // An edit's call comes before its stop, and its round still says that it succeeded.
            rounds = Rounds::default();
        }
        let mut parsed = Response::read(&parts, rounds, self.state(), cwd);
        parsed.ending = self.ending(&parsed.turns);
        // The summary may reach into this response. Put before it, it hides nothing that it lacks.
        let opening = summary.into_iter().chain([self.prompt()]);
        parsed.turns.splice(..0, opening);
        for turn in &mut parsed.turns {
            turn.at = self.timestamp.time();
        }
        parsed
    }

    fn state(&self) -> State {
        let error = self.result.error_details;
        let is_cancelled = self.is_canceled.is_true() || error.get("code").is("canceled");
        match self.model_state.get("value").number() {
            _ if is_cancelled => State::Cancelled,
            Some(2) => State::Cancelled,
            _ if error.exists() => State::Failed,
            Some(3) => State::Failed,
            Some(1) => State::Complete,
            // Older releases record no state.
            None if self.result.timings.exists() => State::Complete,
            _ => State::Open,
        }
    }

    fn ending(&self, turns: &[Turn]) -> Option<Ending> {
        if self.result.metadata.max_tool_calls_exceeded.is_true() {
            let detail = "It reached its limit of tool calls, and asked whether to go on.";
            return Some(Ending::new(StopReason::Interrupted, detail));
        }
        match self.state() {
            State::Complete => Some(Ending::new(StopReason::Completed, "")),
            State::Cancelled => Some(Ending::by_user()),
            State::Failed => {
                let error = self.result.error_details;
                let is_limit =
                    error.get("isQuotaExceeded").is_true() || error.get("isRateLimited").is_true();
                Some(limits::failed_request(
                    &error.get("message").str(),
                    is_limit,
                ))
            }
            // After a call or a result, the turns tell where it stands.
            State::Open => {
                let last = turns.last()?;
                let is_speaking = last.voice == Voice::Reply && last.calls.is_empty();
                is_speaking.then(Ending::in_mid_reply)
            }
        }
    }
}
