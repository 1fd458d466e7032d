//! One line of a session, and the turns that it holds.

use std::borrow::Cow;

use serde::Deserialize;

use super::results::{CallResult, FunctionResponse};
use super::{notices, tools, words};
use crate::agents::limits;
use crate::agents::records::Parsed;
use crate::base::text::join_lines;
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Ending, IMAGE, Output, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["parentUuid"],
};

/// The subtypes of `system` records that hold nothing of the conversation.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent_bootstrap", "agent_launch_prompt", "agent_retry", "agent_session_ready",
    "attribution_snapshot", "background_task_completed", "branch_checkpoint", "custom_title",
    "file_history_snapshot", "goal_state", "goal_turn_end", "managed_session_commit_v1",
    "managed_session_header_v1", "omni_recall", "parent_session", "rewind",
    "session_artifact_event", "session_artifact_snapshot", "session_model", "session_source",
    "session_sources_snapshot", "turn_result", "user_text_elements",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Record<'a> {
    pub uuid: Json<'a>,
    pub parent_uuid: Json<'a>,
    pub session_id: Json<'a>,
    pub timestamp: Json<'a>,
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub subtype: Json<'a>,
    /// Who wrote it. Subagents and older clients do not say.
    pub provenance: Json<'a>,
    pub cwd: Json<'a>,
    pub git_branch: Json<'a>,
    /// Only a subagent's records have one.
    pub agent_id: Json<'a>,
    pub forked_from: Json<'a>,
    message: Object<Message<'a>>,
    pub tool_call_result: Object<CallResult<'a>>,
    #[serde(rename = "systemPayload")]
    pub payload: Option<Object<Payload<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Message<'a> {
    parts: Content<'a, Part<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Part<'a> {
    text: Json<'a>,
    thought: Json<'a>,
    inline_data: Json<'a>,
    function_call: Option<Object<FunctionCall<'a>>>,
    function_response: Option<Object<FunctionResponse<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct FunctionCall<'a> {
    id: Json<'a>,
    name: Json<'a>,
    args: Json<'a>,
}

/// Each subtype has a few of these.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Payload<'a> {
    pub display_text: Json<'a>,
    pub custom_title: Json<'a>,
    pub phase: Json<'a>,
    pub raw_command: Json<'a>,
    pub sent_to_model: Json<'a>,
    pub snapshot: Json<'a>,
    pub status: Json<'a>,
    pub user_text: Json<'a>,
    compressed_history: Content<'a, Message<'a>>,
    ui_event: Object<Telemetry<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Telemetry<'a> {
    #[serde(rename = "event.name")]
    name: Json<'a>,
    prompt_id: Json<'a>,
    error_message: Json<'a>,
    status_code: Json<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// Claude Code's records have the same ids and types, but neither parts nor a payload.
    pub fn is_qwens(&self) -> bool {
        let has_own_body = !self.message.parts.is_empty() || self.payload.is_some();
        self.uuid.exists() && self.session_id.exists() && has_own_body
    }

    /// The text of each part, without reasoning.
    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.message.parts.texts(Part::shown_text)
    }

    pub fn parsed(&self) -> Parsed {
        let mut parsed = match &*self.kind.str() {
            "user" if self.subtype.is("notification") => Parsed::turns(notices::turns(self)),
            "user" => words::of_user(self),
            "assistant" => Parsed::turns([self.reply()]),
            "tool_result" => self.results(),
            "system" => self.of_system(),
            other => Parsed::unknown(other),
        };
        for turn in &mut parsed.turns {
            turn.at = self.timestamp.time();
        }
        parsed
    }

    fn reply(&self) -> Turn {
        let mut reply = Turn::saying(Voice::Reply, join_lines(self.texts()));
        let cwd = self.cwd.text();
        for part in self.message.parts.blocks() {
            if part.thought.is_true() {
                reply.thinking.push(&part.text.str());
            }
            if let Some(call) = &part.function_call {
                let call = tools::call(call.id, call.name, call.args, cwd.as_deref());
                reply.calls.push(call);
            }
        }
        reply
    }

    pub fn responses(&self) -> impl Iterator<Item = &FunctionResponse<'a>> {
        let parts = self.message.parts.blocks();
        parts.filter_map(|part| part.function_response.as_deref())
    }

    fn results(&self) -> Parsed {
        let result = &self.tool_call_result;
        let outputs: Vec<Output> = self.responses().map(|it| it.output(result)).collect();
        Parsed {
            // Esc and a refusal both end the turn, and leave no other trace.
            ending: result.status.is("cancelled").then(Ending::by_user),
            ..Parsed::turns([Turn::answering(outputs)])
        }
    }

    fn of_system(&self) -> Parsed {
        let no_payload = Payload::default();
        let payload = self.payload.as_deref().unwrap_or(&no_payload);
        match &*self.subtype.str() {
            "ui_telemetry" => Parsed {
                ending: payload.ui_event.failed_request(),
                ..Parsed::default()
            },
            "slash_command" => Parsed::turns(words::command(payload)),
            "at_command" => Parsed::turns(words::with_mentions(payload)),
            "chat_compression" => Parsed::turns(payload.summary()),
            subtype if BOOKKEEPING.contains(&subtype) => Parsed::default(),
            subtype => Parsed::unknown(format!("system/{subtype}")),
        }
    }
}

impl Part<'_> {
    fn shown_text(&self) -> Option<Cow<'_, str>> {
        if self.inline_data.exists() {
            Some(IMAGE.into())
        } else if self.thought.is_true() {
            None
        } else {
            self.text.text()
        }
    }
}

impl Payload<'_> {
    /// Nothing for a compaction that only drops old output.
    fn summary(&self) -> Option<Turn> {
        // The client's own opening and the reply to that can stand before it.
        let first_messages = self.compressed_history.blocks().take(3);
        let mut texts = first_messages.flat_map(|it| it.parts.texts(Part::shown_text));
        texts.find_map(|text| Some(Turn::saying(Voice::Summary, words::summary(&text)?)))
    }
}

impl Telemetry<'_> {
    /// Each failed attempt is recorded, so this ends a session only if no reply follows.
    fn failed_request(&self) -> Option<Ending> {
        // Subagents and side requests report here too, but their prompts have other ids.
        if !self.name.is("qwen-code.api_error") || !self.prompt_id.str().contains("########") {
            return None;
        }
        let is_limit = self.status_code.number() == Some(429);
        Some(limits::failed_request(&self.error_message.str(), is_limit))
    }
}
