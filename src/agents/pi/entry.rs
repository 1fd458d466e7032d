//! One line of a Pi session, and the turn that it holds.

use std::borrow::Cow;

use serde::Deserialize;

use super::TOOLS;
use crate::agents::tools::Tool;
use crate::agents::{annotation, injected, limits, tools};
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Act, Detail, Ending, IMAGE, Outcome, Output, Turn, Voice, envelope};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["parentId", "cwd", "message"],
};

#[rustfmt::skip]
const KNOWN_TYPES: &[&str] = &[
    "session", "message", "session_info", "compaction", "branch_summary", "context_edit",
    "custom_message", "model_change", "thinking_level_change", "custom", "label", "usage",
];

#[rustfmt::skip]
const KNOWN_ROLES: &[&str] = &[
    "user", "assistant", "toolResult", "bashExecution", "system", "custom", "hookMessage",
    "branchSummary", "compactionSummary",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Entry<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub id: Json<'a>,
    pub parent_id: Json<'a>,
    pub timestamp: Json<'a>,
    pub message: Object<Message<'a>>,
    pub reader_import: Json<'a>,

    // The header has these.
    pub version: Json<'a>,
    pub cwd: Json<'a>,
    /// Only in a fork's files, where a line before the header has it too.
    pub title: Json<'a>,

    // A `session_info` has this.
    pub name: Json<'a>,

    // A compaction has these.
    summary: Json<'a>,
    pub first_kept_entry_id: Json<'a>,
    pub first_kept_entry_index: Json<'a>,

    // An extension's message has these.
    pub custom_type: Json<'a>,
    content: Content<'a, Block<'a>>,
    pub display: Json<'a>,
    pub details: Json<'a>,

    // An extension's own record has this.
    pub data: Json<'a>,

    // A `context_edit` has these.
    pub target_id: Json<'a>,
    pub replacement: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Message<'a> {
    pub role: Json<'a>,
    content: Content<'a, Block<'a>>,
    stop_reason: Json<'a>,
    pub error_message: Json<'a>,
    pub tool_call_id: Json<'a>,
    pub is_error: Json<'a>,
    command: Json<'a>,
    output: Json<'a>,
    exit_code: Json<'a>,
    exclude_from_context: Json<'a>,
    nested_calls: Json<'a>,
    pub tool_name: Json<'a>,
    pub details: Json<'a>,

    // A fork adds these. Reading them here spares it a second pass over each line.
    pub code: Json<'a>,
    pub attribution: Json<'a>,
    pub synthetic: Json<'a>,
    pub error_status: Json<'a>,
    pub pruned_at: Json<'a>,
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

    /// The role of its message, unless Pi has that role.
    pub fn foreign_role(&self) -> Option<Cow<'a, str>> {
        let role = self.message.role.text()?;
        Some(role).filter(|role| !KNOWN_ROLES.contains(&&**role))
    }

    /// Whether its time counts as the session's. A rename or a change of model does not.
    pub fn is_activity(&self) -> bool {
        self.message.role.exists() || self.custom_type.exists()
    }

    /// Its own turn, after those of any calls that its tool made.
    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let mut turns = self.nested_turns(cwd);
        turns.extend(self.subagents_turns(cwd));
        turns.extend(self.turn(TOOLS, cwd));
        turns
    }

    /// A script's calls are kept with its result, without their own output.
    fn nested_turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        if !self.message.nested_calls.exists() {
            return Vec::new();
        }
        let mut calls = Turn::saying(Voice::Reply, "").at(self.timestamp.time());
        let mut results = Turn::answering([]).at(self.timestamp.time());
        for nested in self.message.nested_calls.get("calls").items() {
            let input = nested.get("arguments").json_text();
            let call = tools::call(TOOLS, nested.get("id"), nested.get("name"), &input, cwd);
            let outcome = match &*nested.get("status").str() {
                "ok" => Outcome::Succeeded,
                "error" => Outcome::Failed,
                _ => Outcome::Stopped,
            };
            let mut output = Output::new(call.id.clone(), nested.get("error").str(), outcome);
            if output.content.is_empty() {
                output.detail = Detail::Elsewhere;
            }
            calls.calls.push(call);
            results.results.push(output);
        }
        [calls, results]
            .into_iter()
            .filter_map(Turn::nonempty)
            .collect()
    }

    /// The extension for subagents keeps their messages with its result. These are their edits and
    /// commands.
    fn subagents_turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        if !self.message.tool_name.is("subagent") {
            return Vec::new();
        }
        let mut turns = Vec::new();
        let mut kept_ids = Vec::new();
        for run in self.message.details.get("results").items() {
            for message in run.get("messages").items() {
                let entry = Self {
                    message: message.parse().unwrap_or_default(),
                    ..Self::default()
                };
                let Some(Turn { calls, results, .. }) = entry.message_turn(TOOLS, cwd) else {
                    continue;
                };
                for call in calls {
                    if matches!(call.act, Act::Edit { .. } | Act::Run { .. }) {
                        kept_ids.push(call.id.clone());
                        turns.push(Turn::calling(call));
                    }
                }
                for result in results {
                    if kept_ids.contains(&result.call_id) {
                        turns.push(Turn::answering([result]));
                    }
                }
            }
        }
        let at = self.timestamp.time();
        turns.into_iter().map(|turn| turn.at(at.clone())).collect()
    }

    /// Whether its tool made calls that the client did not keep.
    pub fn lacks_nested_calls(&self) -> bool {
        self.message.nested_calls.get("complete").is_false()
    }

    /// The text of a message, whether that is an extension's or not.
    pub fn text(&self) -> String {
        if self.content.is_empty() {
            self.message.content.joined(Block::text)
        } else {
            self.content.joined(Block::text)
        }
    }

    pub fn turn(&self, own_tools: &[Tool], cwd: Option<&str>) -> Option<Turn> {
        let turn = match &*self.kind.str() {
            "message" => self.message_turn(own_tools, cwd)?,
            "compaction" => Turn::saying(Voice::Summary, self.summary.str()),
            "branch_summary" => Turn::saying(Voice::Note, self.summary.str()),
            // Our own extension sends a handoff this way, because the user asked for it.
            "custom_message" if self.custom_type.is("reader-handoff") => {
                Turn::saying(Voice::Request, self.text())
            }
            // What an extension does not display is context that it injects.
            "custom_message" if self.display.is_true() => {
                annotation::note(self.reader_import, self.text())
            }
            _ => return None,
        };
        turn.at(self.timestamp.time()).nonempty()
    }

    fn message_turn(&self, own_tools: &[Tool], cwd: Option<&str>) -> Option<Turn> {
        let message = &self.message;
        let text = || message.content.joined(Block::text);
        match &*message.role.str() {
            "user" => Some(as_typed(without_attached_files(text()))),
            "assistant" => {
                let mut reply = Turn::saying(Voice::Reply, text());
                for block in message.content.blocks() {
                    reply.thinking.push(&block.thinking.str());
                    if block.kind.is("toolCall") {
                        let input = block.arguments.raw().unwrap_or("{}");
                        reply
                            .calls
                            .push(tools::call(own_tools, block.id, block.name, input, cwd));
                    }
                }
                Some(reply)
            }
            "toolResult" => {
                let outcome = Outcome::of_error_flag(message.is_error.is_true());
                let mut output = Output::new(message.tool_call_id.id(), text(), outcome);
                if message.tool_name.is("edit")
                    && let Some(diff) = message.details.get("patch").nonblank()
                {
                    output.detail = Detail::Diff(diff);
                }
                Some(Turn::answering([annotation::result(
                    self.reader_import,
                    output,
                )]))
            }
            "bashExecution" => message.shell_turn(),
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

impl Message<'_> {
    /// Nothing for a command that the user kept from the model, by starting it with `!!`.
    pub fn shell_turn(&self) -> Option<Turn> {
        if self.exclude_from_context.is_true() {
            return None;
        }
        let outcome = match self.exit_code.number() {
            None => Outcome::Stopped,
            code => Outcome::of_exit_code(code),
        };
        Some(Turn::shell(&self.command.str(), self.output.str(), outcome))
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
fn as_typed(text: String) -> Turn {
    if let Some(skill) = text.strip_prefix("<skill name=\"")
        && let Some((name, rest)) = skill.split_once("\" location=")
        && let Some((_, arguments)) = rest.split_once("\n</skill>")
    {
        let typed = format!("/skill:{name} {}", arguments.trim());
        return Turn {
            defined_in: rest.split('"').nth(1).map(str::to_owned),
            ..injected::request_or_note(typed.trim_end().to_owned())
        };
    }
    injected::request_or_note(text)
}

/// Pi puts the content of each `@file` before the prompt. A handoff that came so is kept.
fn without_attached_files(text: String) -> String {
    let mut mentions = String::new();
    let mut rest = text.as_str();
    while let Some(element) = rest.strip_prefix("<file name=\"")
        && let Some((name, inside)) = element.split_once("\">")
        && let Some((content, after)) = inside.split_once("</file>")
        && !envelope::is_handoff(content.trim_start())
    {
        mentions += &format!("@{name} ");
        rest = after.trim_start();
    }
    if mentions.is_empty() {
        return text;
    }
    (mentions + rest).trim_end().to_owned()
}
