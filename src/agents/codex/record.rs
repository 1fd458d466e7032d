//! One line of a rollout.
//!
//! Most things are written twice: as a `response_item` for the model, and as an `event_msg` for
//! the user. `items` and `events` make turns of both, and `thread` keeps the better one.

use std::borrow::Cow;

use serde::Deserialize;

use super::words::SUMMARY_OPENING;
use crate::agents::{annotation, limits};
use crate::base::text::join_lines;
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Ending, IMAGE, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["payload"],
};

#[rustfmt::skip]
const KNOWN_TYPES: &[&str] = &[
    "session_meta", "response_item", "event_msg", "compacted", "turn_context", "world_state",
    "token_usage_record", "inter_agent_communication_metadata", "security_risk_score",
    "dynamic_tools_updated", "id_allocation",
];

/// The first clients wrote these items with no record around them.
#[rustfmt::skip]
const BARE_ITEMS: &[&str] = &[
    "message", "reasoning", "function_call", "function_call_output", "local_shell_call",
];

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub timestamp: Json<'a>,
    pub ordinal: Json<'a>,
    pub payload: Object<Payload<'a>>,
    record_type: Json<'a>,
}

/// A record's payload, or the item within one.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    item: Option<Box<Object<Payload<'a>>>>,
    pub id: Json<'a>,
    pub call_id: Json<'a>,
    pub cwd: Json<'a>,
    pub source: Json<'a>,
    #[serde(rename = "readerImport")]
    pub reader_import: Json<'a>,

    // Messages have these.
    pub role: Json<'a>,
    pub content: Json<'a>,
    pub message: Json<'a>,
    pub summary: Json<'a>,
    pub text: Json<'a>,
    pub images: Json<'a>,
    pub local_images: Json<'a>,
    pub goal: Json<'a>,

    // Calls and their outputs have these.
    pub name: Json<'a>,
    pub namespace: Json<'a>,
    pub arguments: Json<'a>,
    pub input: Json<'a>,
    pub action: Json<'a>,
    pub output: Json<'a>,

    // The events of commands and patches have these.
    pub command: Json<'a>,
    pub aggregated_output: Json<'a>,
    pub exit_code: Json<'a>,
    pub changes: Json<'a>,
    pub status: Json<'a>,
    pub success: Json<'a>,
    pub stdout: Json<'a>,
    pub stderr: Json<'a>,

    // Other events have these.
    error: Json<'a>,
    codex_error_info: Json<'a>,
    reason: Json<'a>,
    pub num_turns: Json<'a>,
    pub agent_thread_id: Json<'a>,

    // The `session_meta` has these.
    pub timestamp: Json<'a>,
    pub git: Json<'a>,
    pub thread_source: Json<'a>,
    pub history_mode: Json<'a>,
    pub history_base: Json<'a>,
    pub subagent_history_start_ordinal: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        let record: Self = serde_json::from_str(json)?;
        let Some(kind) = record.kind_if_bare(json) else {
            return Ok(record);
        };
        Ok(Self {
            kind: Json::of(kind),
            payload: serde_json::from_str(json)?,
            ..record
        })
    }

    /// For a line of the first clients, the type that later ones give its record, as JSON.
    fn kind_if_bare(&self, json: &str) -> Option<&'static str> {
        if self.record_type.is("state") {
            Some(r#""world_state""#)
        } else if BARE_ITEMS.contains(&&*self.kind.str()) {
            Some(r#""response_item""#)
        } else if !self.kind.exists() && is_bare_header(json) {
            Some(r#""session_meta""#)
        } else {
            None
        }
    }

    pub fn is_known(&self) -> bool {
        KNOWN_TYPES.contains(&&*self.kind.str())
    }

    /// The payload or, for an `item_completed`, its item.
    pub fn body(&self) -> &Payload<'a> {
        match &self.payload.item {
            Some(item) if self.payload.kind.is("item_completed") => item,
            _ => &self.payload,
        }
    }

    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let turns = match &*self.kind.str() {
            "event_msg" => self.body().turns_of_event(cwd),
            "response_item" => self.payload.turns_of_item(cwd),
            "compacted" => vec![Turn::saying(
                Voice::Summary,
                summary(&self.payload.message.str()),
            )],
            _ => Vec::new(),
        };
        turns
            .into_iter()
            .filter_map(|turn| turn.at(self.timestamp.time()).nonempty())
            .collect()
    }

    pub fn ending(&self) -> Option<Ending> {
        let payload = &self.payload;
        if !self.kind.is("event_msg") {
            return annotation::ending(payload.reader_import);
        }
        let failure = |message: Json, info: Json| {
            let is_limit = info.str().ends_with("limit_exceeded");
            Some(limits::failed_request(&message.str(), is_limit))
        };
        match &*payload.kind.str() {
            "task_complete" | "turn_complete" if payload.error.exists() => failure(
                payload.error.get("message"),
                payload.error.get("codex_error_info"),
            ),
            "error" => failure(payload.message, payload.codex_error_info),
            // A turn is "replaced" when the user sends the next prompt.
            "turn_aborted" if !payload.reason.is("replaced") => Some(Ending::by_user()),
            _ => None,
        }
    }
}

impl Payload<'_> {
    pub fn any_id(&self) -> Option<String> {
        self.call_id.id().or_else(|| self.id.id())
    }
}

fn is_bare_header(json: &str) -> bool {
    let Ok(members) = serde_json::from_str::<serde_json::Map<_, _>>(json) else {
        return false;
    };
    let is_of_header = |key: &String| ["id", "timestamp", "instructions", "git"].contains(&&**key);
    members.contains_key("instructions") && members.keys().all(is_of_header)
}

fn summary(message: &str) -> &str {
    if !message.starts_with(SUMMARY_OPENING) {
        return message.trim();
    }
    message
        .split_once('\n')
        .map_or("", |(_, summary)| summary.trim())
}

/// The text of a content, which is a string or a list of blocks.
pub fn text_of(content: Json) -> String {
    text_without(content, |_| false)
}

/// The same, without the parts that `is_left_out`.
pub fn text_without(content: Json, is_left_out: impl Fn(&str) -> bool) -> String {
    let content: Content<Block> = content.parse().unwrap_or_default();
    join_lines(content.texts(Block::text).filter(|text| !is_left_out(text)))
}

impl Block<'_> {
    fn text(&self) -> Option<Cow<'_, str>> {
        if self.kind.str().ends_with("image") {
            Some(IMAGE.into())
        } else {
            self.text.text()
        }
    }
}
