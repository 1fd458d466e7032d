//! One line of `updates.jsonl`, and the turn that it holds.

use std::borrow::Cow;

use serde::Deserialize;

use super::results::{self, RawOutput};
use super::tools::TOOLS;
use super::words;
use crate::agents::{limits, tools};
use crate::base::time::Time;
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Ending, IMAGE, Outcome, Output, StopReason, Todo, TodoStatus, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["method"],
};

/// How the id of a call starts that runs the user's own `!command`.
const USERS_COMMAND: &str = "bash-mode-";

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Record<'a> {
    /// In seconds.
    timestamp: Json<'a>,
    pub params: Object<Params<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Params<'a> {
    pub session_id: Json<'a>,
    pub update: Object<Update<'a>>,
    #[serde(rename = "_meta")]
    pub meta: Object<Meta<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Update<'a> {
    #[serde(rename = "sessionUpdate")]
    pub kind: Json<'a>,
    #[serde(rename = "_meta")]
    pub meta: Object<Meta<'a>>,
    pub content: Json<'a>,
    entries: Json<'a>,
    pub target_prompt_index: Json<'a>,
    pub checkpoint_file: Json<'a>,
    pub pause_message: Json<'a>,

    // Calls and their results have these.
    #[serde(rename = "toolCallId", alias = "tool_call_id")]
    pub call_id: Json<'a>,
    title: Json<'a>,
    pub status: Json<'a>,
    #[serde(rename = "rawInput")]
    raw_input: Json<'a>,
    #[serde(rename = "rawOutput")]
    pub raw_output: Object<RawOutput<'a>>,

    // Commands in the background and subagents have these.
    pub task_id: Json<'a>,
    pub task_snapshot: Json<'a>,
    pub subagent_id: Json<'a>,
    output: Json<'a>,
    error: Json<'a>,

    // The end of a turn and a failed request have these.
    pub stop_reason: Json<'a>,
    agent_result: Json<'a>,
    #[serde(rename = "type")]
    retry_stage: Json<'a>,
    reason: Json<'a>,
    message: Json<'a>,
    is_rate_limited: Json<'a>,
}

/// What is noted beside an update, or within it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Meta<'a> {
    agent_timestamp_ms: Json<'a>,
    /// The chunks of one reply share this.
    pub stream_start_ms: Json<'a>,
    /// The chunks of one prompt share this. One that is typed in mid-turn has none.
    pub prompt_index: Json<'a>,
    pub hide_from_scrollback: Json<'a>,
    /// It is a built-in command, or the client's answer to one.
    pub host_turn: Json<'a>,
    #[serde(rename = "x.ai/tool")]
    tool: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    /// A result wraps each of its blocks in another.
    content: Content<'a, Block<'a>>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn time(&self) -> Option<Time> {
        let in_seconds = || Time::from_millis(self.timestamp.number()?.checked_mul(1000)?);
        let exact = self.params.meta.agent_timestamp_ms.time();
        exact.or_else(in_seconds)
    }

    pub fn turn(&self, cwd: Option<&str>) -> Option<Turn> {
        Some(self.params.update.turn(cwd)?.at(self.time()))
    }
}

impl Update<'_> {
    /// It may be blank, as a chunk can be the space between two others.
    pub fn turn(&self, cwd: Option<&str>) -> Option<Turn> {
        let report = |text| Turn::answering([Output::new(None, text, Outcome::Reported)]);
        match &*self.kind.str() {
            "user_message_chunk" => words::turn(self),
            _ if self.meta.host_turn.is_true() => None,
            "agent_message_chunk" => Some(Turn::saying(Voice::Reply, self.text())),
            "agent_thought_chunk" => {
                let mut thought = Turn::saying(Voice::Thought, "");
                thought.thinking.push(&self.text());
                thought.nonempty()
            }
            "tool_call" if !self.is_users_command() => {
                let name = self.meta.tool.get("name").or(self.title);
                let input = self.raw_input.json_text();
                let call = tools::call(TOOLS, self.call_id, name, &input, cwd);
                Some(Turn::calling(call))
            }
            "tool_call_update" if self.is_final() => {
                let output = results::output(self);
                if !self.is_users_command() {
                    return Some(Turn::answering([output]));
                }
                let command = self.raw_output.command.text()?;
                Some(Turn::shell(&command, output.content, output.outcome))
            }
            "task_completed" => Some(report(results::task_report(self.task_snapshot))),
            "subagent_finished" => {
                let words = self.error.or(self.output).or(self.status);
                Some(report(words.str().into()))
            }
            _ => None,
        }
    }

    pub fn text(&self) -> String {
        let content: Content<Block> = self.content.parse().unwrap_or_default();
        content.joined(Block::text)
    }

    /// A call has several updates, and the last is its result.
    pub fn is_final(&self) -> bool {
        self.status.is("completed") || self.status.is("failed")
    }

    pub fn is_users_command(&self) -> bool {
        self.call_id.str().starts_with(USERS_COMMAND)
    }

    /// The list in a `plan`, which shows a todo that was given up as completed.
    pub fn todos(&self) -> Vec<Todo> {
        let todo = |entry: Json| {
            if entry.get("_meta").get("cancelled").is_true() {
                return None;
            }
            Some(Todo {
                text: entry.get("content").nonblank()?,
                status: TodoStatus::parse(&entry.get("status").str())?,
            })
        };
        self.entries.items().into_iter().filter_map(todo).collect()
    }

    /// The error in a `retry_state`, once the client has given up.
    pub fn failure(&self) -> Option<Ending> {
        if self.retry_stage.is("retrying") {
            return None;
        }
        let text = self.reason.or(self.message).str();
        let is_limit = self.is_rate_limited.is_true();
        Some(limits::failed_request(&text, is_limit))
    }

    /// What a `turn_completed` says.
    pub fn ending(&self) -> Option<Ending> {
        let error = self.agent_result.or(self.stop_reason).str();
        Some(match &*self.stop_reason.str() {
            "end_turn" => Ending::new(StopReason::Completed, ""),
            "cancelled" => Ending::by_user(),
            "rate_limit" => limits::failed_request(&error, true),
            "error" => limits::failed_request(&error, false),
            // A resume writes this for a client that was killed. The turns before it tell more.
            "interrupted" => return None,
            other => Ending::new(
                StopReason::Interrupted,
                format!("The turn ended as: {other}."),
            ),
        })
    }
}

impl Block<'_> {
    fn text(&self) -> Option<Cow<'_, str>> {
        match &*self.kind.str() {
            "text" => self.text.text(),
            "image" => Some(IMAGE.into()),
            "content" => Some(self.content.joined(Self::text).into()),
            _ => None,
        }
    }
}
