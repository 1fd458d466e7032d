//! One line of a Gemini CLI session, and the turns that a message holds.

use std::borrow::Cow;

use serde::Deserialize;

use super::{EXIT_PLAN_MODE, SHELL, TOOLS};
use crate::agents::{injected, limits, tools};
use crate::base::text::{join_lines, push_line, starts_with_one_of};
use crate::io::json::{Content, Json, Object, Part};
use crate::io::jsonl::JsonLines;
use crate::model::{Act, Call, Detail, Ending, IMAGE, Outcome, Output, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["projectHash", "$set", "$patch", "$rewindTo", "timestamp"],
};

const MESSAGE_TYPES: &[&str] = &["user", "gemini", "info", "error", "warning"];
/// How the parts begin that the client adds to the user's messages.
const INJECTED_OPENINGS: &[&str] = &[
    "<session_context>",
    "<hook_context>",
    "System: Please continue.",
    "System: Potential loop detected",
    "System: You previously ",
    "System: You successfully executed a tool",
];
/// How the parts begin that hold what the user typed while the agent worked.
const STEERING_OPENINGS: &[&str] = &["User steering update:", "User hints:", "User hint:"];
/// The client puts this in the model's mouth after a compaction.
const CANNED_REPLY: &str = "Got it. Thanks for the additional context!";

/// The header, an edit or a message.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Line<'a> {
    // The header has these.
    pub session_id: Json<'a>,
    pub project_hash: Json<'a>,
    pub start_time: Json<'a>,
    pub kind: Json<'a>,

    // An edit has one of these.
    #[serde(rename = "$set")]
    pub set: Json<'a>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: Json<'a>,
    #[serde(rename = "$patch")]
    pub patch: Json<'a>,

    // A message has these.
    pub id: Json<'a>,
    pub timestamp: Json<'a>,
    #[serde(rename = "type")]
    pub role: Json<'a>,
    content: Content<'a, Piece<'a>>,
    /// What the user typed, if the client expanded that.
    display_content: Content<'a, Piece<'a>>,
    thoughts: Content<'a, Piece<'a>>,
    tool_calls: Content<'a, ToolCall<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Piece<'a> {
    text: Json<'a>,
    thought: Json<'a>,
    description: Json<'a>,
    inline_data: Json<'a>,
    function_response: Object<FunctionResponse<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct FunctionResponse<'a> {
    response: Object<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Response<'a> {
    output: Json<'a>,
    error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct ToolCall<'a> {
    id: Json<'a>,
    name: Json<'a>,
    args: Json<'a>,
    status: Json<'a>,
    result: Content<'a, Piece<'a>>,
    result_display: Json<'a>,
}

impl<'a> Line<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn is_message(&self) -> bool {
        MESSAGE_TYPES.contains(&&*self.role.str())
    }

    /// A message's text, without reasoning and without what the client injected.
    pub fn text(&self) -> String {
        let content = if self.display_content.is_empty() {
            &self.content
        } else {
            &self.display_content
        };
        let is_injected = |text: &str| {
            self.role.is("user") && starts_with_one_of(text.trim_start(), INJECTED_OPENINGS)
        };
        join_lines(
            content
                .texts(Piece::shown_text)
                .filter(|text| !is_injected(text)),
        )
    }

    /// A reply that calls tools also holds their results, which become a second turn.
    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let turns = match &*self.role.str() {
            // These results are second copies of those that the reply has.
            "user" if self.content.blocks().any(Piece::is_result) => {
                let texts = self.content.texts(Piece::shown_text);
                let steering = texts.filter_map(|text| steering_in(&text));
                vec![Turn::saying(Voice::Request, join_lines(steering))]
            }
            "user" => vec![user_turn(self.text())],
            "gemini" => {
                let results = self.tool_calls.blocks().filter_map(ToolCall::output);
                vec![self.reply(cwd), Turn::answering(results)]
            }
            _ => Vec::new(),
        };
        turns
            .into_iter()
            .filter_map(|turn| turn.at(self.timestamp.time()).nonempty())
            .collect()
    }

    fn reply(&self, cwd: Option<&str>) -> Turn {
        let mut reply = Turn::saying(Voice::Reply, self.text());
        if reply.text == CANNED_REPLY {
            reply.text.clear();
        }
        for thought in self.thoughts.blocks() {
            reply.thinking.push(&thought.description.str());
        }
        // After a `$patch`, the content repeats the thoughts.
        if reply.thinking.is_empty() {
            for piece in self
                .content
                .blocks()
                .filter(|piece| piece.thought.is_true())
            {
                reply.thinking.push(&piece.text.str());
            }
        }
        for call in self.tool_calls.blocks() {
            reply.calls.push(call.call(cwd));
        }
        reply
    }

    pub fn ending(&self) -> Option<Ending> {
        match &*self.role.str() {
            "error" => Some(limits::failed_request(&self.text(), false)),
            "info" if self.text().starts_with("Request cancelled") => Some(Ending::by_user()),
            _ => None,
        }
    }
}

impl Piece<'_> {
    fn shown_text(&self) -> Option<Cow<'_, str>> {
        if self.inline_data.exists() {
            Some(IMAGE.into())
        } else if self.thought.is_true() {
            None
        } else {
            self.text.text()
        }
    }

    fn is_result(&self) -> bool {
        let response = &self.function_response.response;
        response.output.exists() || response.error.exists()
    }
}

impl ToolCall<'_> {
    fn call(&self, cwd: Option<&str>) -> Call {
        let mut call = tools::call(TOOLS, self.id, self.name, &self.args.json_text(), cwd);
        // In plan mode the client writes to a folder of its own, whatever path the call names.
        if matches!(call.act, Act::Edit { .. }) && names_plan_file(&self.result_text()) {
            call.act = match self.args.get("content").nonblank() {
                Some(text) => Act::Plan {
                    text,
                    is_draft: true,
                },
                None => Act::Other,
            };
        }
        call
    }

    /// Nothing for a call that has not ended.
    fn output(&self) -> Option<Output> {
        let text = self.result_text();
        let outcome = match &*self.status.str() {
            "success" if self.name.is(SHELL) => outcome_of_command(&text),
            "success" if self.name.is(EXIT_PLAN_MODE) && !text.starts_with("Plan approved") => {
                Outcome::Refused
            }
            "success" => Outcome::Succeeded,
            "error" => Outcome::Failed,
            "cancelled" if text.contains("User denied") || text.contains("User did not allow") => {
                Outcome::Refused
            }
            "cancelled" => Outcome::Stopped,
            _ => return None,
        };
        let mut output = Output::new(self.id.id(), text, outcome);
        if outcome == Outcome::Refused
            && let Some(feedback) = output
                .content
                .strip_prefix("Plan rejected. User feedback: ")
        {
            let words = feedback
                .split("\n\nThe plan is stored at")
                .next()
                .unwrap_or(feedback);
            output.detail = Detail::UserSaid(words.into());
        }
        Some(output)
    }

    fn result_text(&self) -> String {
        let mut text = String::new();
        for part in &self.result.0 {
            match part {
                Part::Text(piece) => push_line(&mut text, piece),
                Part::Block(piece) => {
                    let response = &piece.function_response.response;
                    for field in [response.output, response.error, piece.text] {
                        if field.exists() {
                            push_line(&mut text, without_frame(&field.json_text()));
                        }
                    }
                }
            }
        }
        if text.is_empty() {
            self.result_display.str().into()
        } else {
            text
        }
    }
}

/// Whether the first line of an edit's result has a path like `~/.gemini/tmp/app/ID/plans/x.md`.
fn names_plan_file(result: &str) -> bool {
    let first_line = result.lines().next().unwrap_or_default().replace('\\', "/");
    let below_store = first_line.split_once("/.gemini/tmp/");
    below_store.is_some_and(|(_, path)| path.contains("/plans/"))
}

/// A command's status is "success" however it ends. Only its first and last lines tell.
fn outcome_of_command(output: &str) -> Outcome {
    const STOPS: &[&str] = &[
        "Command was automatically cancelled",
        "Command was cancelled",
    ];
    let reports = |label: &str| {
        let mut last_lines = output.lines().rev().take(3);
        last_lines.any(|line| {
            line.starts_with(label) && !line.ends_with(" 0") && !line.ends_with("(none)")
        })
    };
    if reports("Command moved to background") || output.starts_with("Command is running in back") {
        Outcome::Started
    } else if starts_with_one_of(output, STOPS) || reports("Signal: ") {
        Outcome::Stopped
    } else {
        Outcome::of_error_flag(reports("Exit Code: "))
    }
}

/// A tool's own output, without the frame that the client puts around it.
fn without_frame(mut text: &str) -> &str {
    if let Some(element) = text.strip_prefix("<untrusted_context")
        && let Some((_, rest)) = element.split_once(">\n")
        && let Some(inner) = rest.strip_suffix("\n</untrusted_context>")
    {
        text = inner;
    }
    if let Some(rest) = text.strip_prefix("Output: ")
        && let Some((output, _)) = rest.rsplit_once("\nProcess Group PGID: ")
    {
        text = output;
    }
    text
}

/// The user's words, without the client's orders around them.
fn steering_in(part: &str) -> Option<String> {
    if !starts_with_one_of(part, STEERING_OPENINGS) {
        return None;
    }
    let (_, rest) = part.split_once("<user_input>")?;
    let (words, _) = rest.rsplit_once("</user_input>")?;
    Some(words.trim().into())
}

fn user_turn(text: String) -> Turn {
    const BEFORE_COMMAND: &str = "I ran the following shell command:\n```sh\n";
    const BEFORE_OUTPUT: &str = "\n```\n\nThis produced the following result:\n```\n";
    if let Some(rest) = text.strip_prefix(BEFORE_COMMAND)
        && let Some((command, output)) = rest.split_once(BEFORE_OUTPUT)
    {
        return Turn::shell(
            command,
            output.trim_end().trim_end_matches("```"),
            Outcome::Unknown,
        );
    }
    // The model may put its scratchpad before a compaction's snapshot.
    if starts_with_one_of(text.trim_start(), &["<state_snapshot>", "<scratchpad>"])
        && let Some((_, snapshot)) = text.split_once("<state_snapshot>")
    {
        let summary = snapshot.trim().trim_end_matches("</state_snapshot>").trim();
        return Turn::saying(Voice::Summary, summary);
    }
    if let Some(words) = steering_in(&text) {
        return Turn::saying(Voice::Request, words);
    }
    if text.starts_with("Background execution update:") {
        return Turn::saying(Voice::Note, text);
    }
    injected::request_or_note(text)
}
