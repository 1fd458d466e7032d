//! One line of a Pi session, and the turn that it holds.

use std::borrow::Cow;

use serde::Deserialize;

use super::TOOLS;
use crate::agents::{annotation, limits, tools};
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Ending, IMAGE, Outcome, Output, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["parentId", "cwd", "message"],
};

#[rustfmt::skip]
const KNOWN_TYPES: &[&str] = &[
    "session", "message", "session_info", "compaction", "branch_summary", "context_edit",
    "custom_message", "model_change", "thinking_level_change", "custom", "label", "usage",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Entry<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub id: Json<'a>,
    pub parent_id: Json<'a>,
    pub timestamp: Json<'a>,
    message: Object<Message<'a>>,
    reader_import: Json<'a>,

    // The header has these.
    pub version: Json<'a>,
    pub cwd: Json<'a>,

    // A `session_info` has this.
    pub name: Json<'a>,

    // A compaction has these.
    summary: Json<'a>,
    pub first_kept_entry_id: Json<'a>,
    pub first_kept_entry_index: Json<'a>,

    // An extension's message has these.
    custom_type: Json<'a>,
    content: Content<'a, Block<'a>>,
    display: Json<'a>,

    // A `context_edit` has these.
    pub target_id: Json<'a>,
    pub replacement: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Message<'a> {
    role: Json<'a>,
    content: Content<'a, Block<'a>>,
    stop_reason: Json<'a>,
    error_message: Json<'a>,
    tool_call_id: Json<'a>,
    is_error: Json<'a>,
    command: Json<'a>,
    output: Json<'a>,
    exit_code: Json<'a>,
    exclude_from_context: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    thinking: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
}

impl<'a> Entry<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn is_header(&self) -> bool {
        self.kind.is("session") && self.timestamp.exists()
    }

    pub fn is_known(&self) -> bool {
        KNOWN_TYPES.contains(&&*self.kind.str())
    }

    /// Whether its time counts as the session's. A rename or a change of model does not.
    pub fn is_activity(&self) -> bool {
        self.message.role.exists() || self.custom_type.exists()
    }

    pub fn turn(&self, cwd: Option<&str>) -> Option<Turn> {
        let turn = match &*self.kind.str() {
            "message" => self.message_turn(cwd)?,
            "compaction" => Turn::saying(Voice::Summary, self.summary.str()),
            "branch_summary" => Turn::saying(Voice::Note, self.summary.str()),
            // Our own extension sends a handoff this way, because the user asked for it.
            "custom_message" if self.custom_type.is("reader-handoff") => {
                Turn::saying(Voice::Request, self.content.joined(Block::text))
            }
            // What an extension does not display is context that it injects.
            "custom_message" if self.display.is_true() => {
                annotation::note(self.reader_import, self.content.joined(Block::text))
            }
            _ => return None,
        };
        turn.at(self.timestamp.time()).nonempty()
    }

    fn message_turn(&self, cwd: Option<&str>) -> Option<Turn> {
        let message = &self.message;
        let text = || message.content.joined(Block::text);
        match &*message.role.str() {
            "user" => Some(Turn::saying(Voice::Request, as_typed(text()))),
            "assistant" => {
                let mut reply = Turn::saying(Voice::Reply, text());
                for block in message.content.blocks() {
                    reply.thinking.push(&block.thinking.str());
                    if block.kind.is("toolCall") {
                        let input = block.arguments.raw().unwrap_or("{}");
                        reply
                            .calls
                            .push(tools::call(TOOLS, block.id, block.name, input, cwd));
                    }
                }
                Some(reply)
            }
            "toolResult" => {
                let outcome = Outcome::of_error_flag(message.is_error.is_true());
                let output = Output::new(message.tool_call_id.id(), text(), outcome);
                Some(Turn::answering([annotation::result(
                    self.reader_import,
                    output,
                )]))
            }
            // The user keeps a command from the model by starting it with `!!`.
            "bashExecution" if !message.exclude_from_context.is_true() => {
                let outcome = match message.exit_code.number() {
                    None => Outcome::Stopped,
                    code => Outcome::of_exit_code(code),
                };
                Some(Turn::shell(
                    &message.command.str(),
                    message.output.str(),
                    outcome,
                ))
            }
            _ => None,
        }
    }

    pub fn ending(&self) -> Option<Ending> {
        match &*self.message.stop_reason.str() {
            "error" => Some(limits::failed_request(
                &self.message.error_message.str(),
                false,
            )),
            "aborted" => Some(Ending::by_user()),
            "length" => Some(Ending::in_mid_reply()),
            _ => annotation::ending(self.reader_import),
        }
    }
}

impl Block<'_> {
    fn text(&self) -> Option<Cow<'_, str>> {
        if self.kind.is("image") {
            Some(IMAGE.into())
        } else {
            self.text.text()
        }
    }
}

/// Pi stores a skill expanded, with its arguments after it. This gives it back as it was typed.
fn as_typed(text: String) -> String {
    if let Some(skill) = text.strip_prefix("<skill name=\"")
        && let Some((name, _)) = skill.split_once("\" location=")
        && let Some((_, arguments)) = skill.split_once("\n</skill>")
    {
        return format!("/skill:{name} {}", arguments.trim())
            .trim_end()
            .to_owned();
    }
    text
}
