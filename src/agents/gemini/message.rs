//! One line of a Gemini CLI session, and the turns in a message.

use serde::Deserialize;

use crate::agents::tools;
use crate::json::{Content, Json, Object, Part};
use crate::session::{Ending, IMAGE, Outcome, Output, Turn, Voice, push_line};

/// What the client adds to the user's messages.
const INJECTED: [&str; 3] = ["<session_context>", "<hook_context>", "System: Please continue."];
const CANNED_REPLY: &str = "Got it. Thanks for the additional context!";

/// The header, a message or an edit.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Line<'a> {
    pub session_id: Json<'a>,
    pub project_hash: Json<'a>,
    pub start_time: Json<'a>,
    pub kind: Json<'a>,
    #[serde(rename = "$set")]
    pub set: Json<'a>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: Json<'a>,
    #[serde(rename = "$patch")]
    pub patch: Json<'a>,
    pub id: Json<'a>,
    pub timestamp: Json<'a>,
    #[serde(rename = "type")]
    pub role: Json<'a>,
    content: Content<'a, Piece<'a>>,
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
    function_response: Object<Response<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Response<'a> {
    response: Object<Answer<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Answer<'a> {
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

    /// Without reasoning and what the client injected.
    pub fn text(&self) -> String {
        let content = if self.display_content.0.is_empty() { &self.content } else { &self.display_content };
        let mut text = String::new();
        for part in &content.0 {
            let piece = match part {
                Part::Text(piece) => piece.as_ref().into(),
                Part::Block(piece) if piece.inline_data.exists() => IMAGE.into(),
                Part::Block(piece) if piece.thought.is_true() => continue,
                Part::Block(piece) => piece.text.str(),
            };
            let is_injected = INJECTED.iter().any(|start| piece.trim_start().starts_with(start));
            if !(is_injected && self.role.is("user")) {
                push_line(&mut text, &piece);
            }
        }
        text
    }

    /// A reply that calls tools also holds their results, which become a second turn.
    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let turns = match &*self.role.str() {
            // A second copy of results that the reply has.
            "user" if self.content.blocks().any(Piece::is_result) => Vec::new(),
            "user" => vec![user_turn(self.text())],
            "gemini" => {
                let mut reply = Turn::saying(
                    Voice::Reply,
                    Some(self.text()).filter(|text| text != CANNED_REPLY).unwrap_or_default(),
                );
                self.thoughts.blocks().for_each(|thought| reply.thinking.push(&thought.description.str()));
                if reply.thinking.is_empty() {
                    self.content
                        .blocks()
                        .filter(|piece| piece.thought.is_true())
                        .for_each(|piece| reply.thinking.push(&piece.text.str()));
                }
                let calls = self.tool_calls.blocks();
                reply.calls = calls.map(|call| tools::call(call.id, call.name, &call.args.json_text(), cwd)).collect();
                vec![
                    reply,
                    Turn {
                        results: self.tool_calls.blocks().filter_map(ToolCall::output).collect(),
                        ..Turn::default()
                    },
                ]
            }
            _ => Vec::new(),
        };
        turns.into_iter().filter_map(|turn| Some(turn.nonempty()?.at(self.timestamp.time()))).collect()
    }

    pub fn ending(&self) -> Option<Ending> {
        match &*self.role.str() {
            "error" => Some(Ending::error(&self.text(), false)),
            "info" if self.text().starts_with("Request cancelled") => Some(Ending::by_user()),
            _ => None,
        }
    }
}

impl Piece<'_> {
    fn is_result(&self) -> bool {
        let answer = &self.function_response.response;
        answer.output.exists() || answer.error.exists()
    }
}

impl ToolCall<'_> {
    fn output(&self) -> Option<Output> {
        let mut content = String::new();
        for part in &self.result.0 {
            match part {
                Part::Text(text) => push_line(&mut content, text),
                Part::Block(piece) => {
                    let answer = &piece.function_response.response;
                    for text in [answer.output, answer.error, piece.text].into_iter().filter(|text| text.exists()) {
                        push_line(&mut content, unwrapped(&text.json_text()));
                    }
                }
            }
        }
        if content.is_empty() {
            content = self.result_display.str().into();
        }
        // A command's status is "success" whatever it exits with.
        let is_shell = self.name.is("run_shell_command");
        let trailer = |start: &str| {
            is_shell
                && content
                    .lines()
                    .rev()
                    .take(3)
                    .any(|line| line.starts_with(start) && !line.ends_with(" 0") && !line.ends_with("(none)"))
        };
        let outcome = match &*self.status.str() {
            "success" if trailer("Command moved to background") => Outcome::Started,
            "success" => Outcome::failed_if(trailer("Exit Code: ") || trailer("Signal: ")),
            "error" => Outcome::Failed,
            "cancelled" if content.contains("User denied") || content.contains("User did not allow") => {
                Outcome::Refused
            }
            "cancelled" => Outcome::Stopped,
            _ => return None,
        };
        Some(Output { call_id: self.id.id(), content, outcome, ..Output::default() })
    }
}

/// A tool's own output, without the frame that the client puts around it.
fn unwrapped(text: &str) -> &str {
    let inner = text
        .strip_prefix("<untrusted_context")
        .and_then(|rest| rest.split_once(">\n")?.1.strip_suffix("\n</untrusted_context>"));
    let text = inner.unwrap_or(text);
    let shell = text.strip_prefix("Output: ").and_then(|rest| rest.rsplit_once("\nProcess Group PGID: "));
    shell.map_or(text, |(output, _)| output)
}

fn user_turn(text: String) -> Turn {
    let shell = text.strip_prefix("I ran the following shell command:\n```sh\n");
    if let Some((command, output)) =
        shell.and_then(|rest| rest.split_once("\n```\n\nThis produced the following result:\n```\n"))
    {
        return Turn::shell(command, output.trim_end().trim_end_matches("```").into(), false);
    }
    // The model may put its scratchpad before the snapshot.
    let is_summary = text.trim_start().starts_with("<state_snapshot>") || text.trim_start().starts_with("<scratchpad>");
    match text.split_once("<state_snapshot>").filter(|_| is_summary) {
        Some((_, summary)) => Turn::saying(Voice::Summary, summary.trim().trim_end_matches("</state_snapshot>").trim()),
        None => Turn::saying(Voice::Request, text),
    }
}
