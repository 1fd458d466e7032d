//! One line of a transcript: the fields that matter, undecoded.

use std::borrow::Cow;

use serde::Deserialize;

use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::{self, JsonLines};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["parentUuid", "sessionId", "leafUuid", "snapshot"],
};

/// Record types that hold no conversation, or that only link it.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "attachment", "attribution-snapshot",
    "bridge-session", "call-started", "content-replacement", "context-collapse-commit",
    "context-collapse-snapshot", "cost-state", "custom-title", "declined-call",
    "file-history-delta", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
    "pr-link", "progress", "queue-operation", "relocated", "saved_hook_context",
    "speculation-accept", "summary", "system", "tag", "task-summary", "tools-used",
    "worktree-state", "marble-origami-commit",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub subtype: Json<'a>,
    pub uuid: Json<'a>,
    pub parent_uuid: Json<'a>,
    pub logical_parent_uuid: Json<'a>,
    pub timestamp: Json<'a>,
    pub cwd: Json<'a>,
    pub git_branch: Json<'a>,
    pub is_sidechain: Json<'a>,

    pub message: Object<Message<'a>>,
    pub attachment: Object<Attachment<'a>>,
    /// A `progress` record's payload, which can be a subagent's record.
    pub data: Object<Progress<'a>>,
    pub origin: Json<'a>,
    pub is_meta: Json<'a>,
    pub is_virtual: Json<'a>,
    pub is_visible_in_transcript_only: Json<'a>,
    pub is_compact_summary: Json<'a>,
    pub plan_content: Json<'a>,
    pub reader_import: Json<'a>,

    // A tool's result has these.
    pub tool_use_result: Object<ToolUseResult<'a>>,
    pub tool_denial_kind: Json<'a>,
    pub tool_call_ended: Json<'a>,
    pub user_feedback: Json<'a>,

    // A reply that failed has these.
    pub is_api_error_message: Json<'a>,
    pub is_aborted_mid_stream: Json<'a>,
    pub error: Json<'a>,
    pub quota_limits: Json<'a>,

    // These tell what the client took out of the context.
    #[serde(alias = "compact_metadata")]
    pub compact_metadata: Json<'a>,
    #[serde(alias = "snip_metadata")]
    pub snip_metadata: Json<'a>,
    pub replacements: Json<'a>,
    pub agent_id: Json<'a>,

    // These describe the whole session.
    pub custom_title: Json<'a>,
    pub ai_title: Json<'a>,
    pub summary: Json<'a>,
    pub last_prompt: Json<'a>,
    pub leaf_uuid: Json<'a>,
    pub explicit: Json<'a>,
    pub relocated_cwd: Json<'a>,

    // An operation on the queue of prompts has these.
    pub operation: Json<'a>,
    pub content: Json<'a>,
    pub reason: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Message<'a> {
    pub id: Json<'a>,
    pub model: Json<'a>,
    pub stop_reason: Json<'a>,
    pub content: Content<'a, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub text: Json<'a>,
    pub thinking: Json<'a>,
    pub id: Json<'a>,
    pub name: Json<'a>,
    pub input: Json<'a>,
    pub tool_use_id: Json<'a>,
    pub content: Json<'a>,
    pub is_error: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub prompt: Json<'a>,
    pub command_mode: Json<'a>,
    pub origin: Json<'a>,
    pub is_meta: Json<'a>,
    pub plan_file_path: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Progress<'a> {
    /// Left undecoded, so that records inside records take no stack.
    pub message: Json<'a>,
    pub agent_id: Json<'a>,
}

/// The client's own copy of a result, with details that the model is not shown.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct ToolUseResult<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub status: Json<'a>,
    pub agent_id: Json<'a>,
    /// A workflow's launch has this.
    pub run_id: Json<'a>,
    pub background_task_id: Json<'a>,
    pub interrupted: Json<'a>,
    pub content: Json<'a>,
    pub tool_stats: Json<'a>,
    pub answers: Json<'a>,
    pub annotations: Json<'a>,
    pub task: Json<'a>,
    pub plan: Json<'a>,
    pub original_file: Json<'a>,
    pub original_file_contents: Json<'a>,
    pub user_modified: Json<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn is_known(&self) -> bool {
        match &*self.kind.str() {
            "user" | "assistant" => self.uuid.exists() || !self.message.content.is_empty(),
            kind => BOOKKEEPING.contains(&kind),
        }
    }

    /// Only a message counts as activity. Hooks and notices go on when nobody is there.
    pub fn is_message(&self) -> bool {
        matches!(&*self.kind.str(), "user" | "assistant")
    }

    pub fn folder(&self) -> Option<Cow<'a, str>> {
        self.cwd.text().filter(|cwd| !cwd.is_empty())
    }

    /// The subagent's record that a `progress` record carries.
    pub fn carried(&self) -> Option<Self> {
        self.data.message.parse()
    }

    pub fn blocks(&self, kind: &'static str) -> impl Iterator<Item = &Block<'a>> {
        self.message
            .content
            .blocks()
            .filter(move |block| block.kind.is(kind))
    }

    pub fn calls(&self) -> impl Iterator<Item = &Block<'a>> {
        let blocks = self.message.content.blocks();
        blocks.filter(|block| block.is_call())
    }

    pub fn results(&self) -> impl Iterator<Item = &Block<'a>> {
        let blocks = self.message.content.blocks();
        blocks.filter(|block| block.is_result())
    }

    pub fn has_block(&self, kind: &'static str) -> bool {
        self.blocks(kind).next().is_some()
    }
}

/// Tools that the API runs itself have blocks such as `server_tool_use` and `advisor_tool_result`.
impl Block<'_> {
    pub fn is_call(&self) -> bool {
        self.kind.str().ends_with("tool_use")
    }

    pub fn is_result(&self) -> bool {
        self.kind.str().ends_with("tool_result")
    }
}

/// What `ask` says of each record on a line. Only a damaged line has more than one.
pub fn parse_line<T>(line: jsonl::Block, ask: impl Fn(&Record) -> T) -> Vec<T> {
    LINES.records(line, |json| Ok(ask(&Record::parse(json)?)))
}
