//! One line of `events.jsonl`, and the turns that it holds.

use serde::Deserialize;

use super::results;
use super::tools::TOOLS;
use crate::agents::injected::request_or_note;
use crate::agents::{limits, tools};
use crate::base::text::starts_with_one_of;
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Ending, IMAGE, Outcome, Output, StopReason, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["parentId"],
};

/// The client's own notice leaves the code out if it is 0.
pub const SHELL_ENDED: &str = "The command in the background ended with exit code";
pub const CANCELLED: &str = "The subagent was cancelled.";

/// How the sources of a message start by which the client prompts the model itself.
const CLIENTS_SOURCES: &[&str] = &["autopilot", "skill", "system", "instruction", "jit-"];
const BEFORE_GOAL: &str = "Autopilot objective: ";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Event<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub data: Object<Data<'a>>,
    pub timestamp: Json<'a>,
    /// Only a subagent's events have it.
    pub agent_id: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Data<'a> {
    // The start of a session has these. A change of folder has the context's members itself.
    pub session_id: Json<'a>,
    pub version: Json<'a>,
    pub start_time: Json<'a>,
    pub context: Json<'a>,
    pub cwd: Json<'a>,

    // Messages have these.
    content: Json<'a>,
    pub source: Json<'a>,
    is_autopilot_continuation: Json<'a>,
    attachments: Json<'a>,
    reasoning_text: Json<'a>,
    tool_requests: Content<'a, ToolRequest<'a>>,
    /// Older versions know a subagent's events only by this.
    pub parent_tool_call_id: Json<'a>,

    // Results have these, and so does what the user adds to a call.
    pub tool_call_id: Json<'a>,
    pub success: Json<'a>,
    pub result: Object<ToolResult<'a>>,
    pub error: Json<'a>,
    pub shell_execution: Json<'a>,
    pub file_edits: Json<'a>,
    pub arguments: Json<'a>,
    pub response: Json<'a>,

    // Notices, compactions and endings have these.
    #[serde(rename = "kind")]
    pub notice: Json<'a>,
    cancelled: Json<'a>,
    summary_content: Json<'a>,
    outcome: Json<'a>,
    pub summary: Json<'a>,
    status: Json<'a>,
    reason: Json<'a>,
    message: Json<'a>,
    error_type: Json<'a>,
    status_code: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct ToolRequest<'a> {
    tool_call_id: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct ToolResult<'a> {
    pub content: Json<'a>,
    /// What the user was shown.
    #[serde(rename = "detailedContent")]
    pub shown: Json<'a>,
}

impl<'a> Event<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn is_activity(&self) -> bool {
        let kinds = ["user.message", "assistant.message", "tool."];
        starts_with_one_of(&self.kind.str(), &kinds)
    }

    pub fn turns(&self, cwd: Option<&str>) -> Vec<Turn> {
        let data = &self.data;
        let report = |text: String| Turn::answering([Output::new(None, text, Outcome::Reported)]);
        let turn = match &*self.kind.str() {
            "tool.execution_complete" => return self.dated(results::turns(data, cwd)),
            "user.message" => data.user_turn(),
            "assistant.message" => Some(data.reply(cwd)),
            "assistant.reasoning" => {
                let mut thought = Turn::saying(Voice::Thought, "");
                thought.thinking.push(&data.content.str());
                Some(thought)
            }
            // In autopilot the model's last words are the argument of a call.
            "session.task_complete" if !data.success.is_false() => {
                Some(Turn::saying(Voice::Reply, data.summary.str()))
            }
            "session.compaction_complete" if data.has_compacted() => {
                Some(Turn::saying(Voice::Summary, data.summary_content.str()))
            }
            "system.notification" => {
                let code = data.notice.get("exitCode").number();
                code.map(|code| report(format!("{SHELL_ENDED} {code}.")))
            }
            "subagent.failed" => Some(report(data.error.str().into())),
            "subagent.completed" if data.cancelled.is_true() => Some(report(CANCELLED.into())),
            _ => None,
        };
        self.dated(turn)
    }

    fn dated(&self, turns: impl IntoIterator<Item = Turn>) -> Vec<Turn> {
        let turns = turns.into_iter().filter_map(Turn::nonempty);
        turns.map(|turn| turn.at(self.timestamp.time())).collect()
    }
}

impl Data<'_> {
    /// Nothing if the source is not known, as the words may or may not be the user's.
    fn user_turn(&self) -> Option<Turn> {
        let source = self.source.str();
        let mut text = self.content.str().into_owned();
        if source == "autopilot-objective"
            && let Some(goal) = text.strip_prefix(BEFORE_GOAL)
        {
            return Some(Turn::saying(Voice::Request, format!("/goal {goal}")));
        }
        if self.is_autopilot_continuation.is_true() || starts_with_one_of(&source, CLIENTS_SOURCES)
        {
            return Some(Turn::default());
        }
        if starts_with_one_of(&source, &["agent-", "schedule"]) {
            return Some(Turn::saying(Voice::Note, text));
        }
        if !matches!(&*source, "" | "user") && !source.starts_with("command") {
            return None;
        }
        if text.trim().is_empty() && !self.attachments.items().is_empty() {
            text = IMAGE.into();
        }
        Some(request_or_note(text))
    }

    pub fn has_unknown_source(&self) -> bool {
        self.user_turn().is_none()
    }

    fn reply(&self, cwd: Option<&str>) -> Turn {
        let mut reply = Turn::saying(Voice::Reply, self.content.str());
        reply.thinking.push(&self.reasoning_text.str());
        for request in self.tool_requests.blocks() {
            let input = request.arguments.json_text();
            let call = tools::call(TOOLS, request.tool_call_id, request.name, &input, cwd);
            reply.calls.push(call);
        }
        reply
    }

    fn has_compacted(&self) -> bool {
        self.success.is_true() && (!self.outcome.exists() || self.outcome.is("applied"))
    }

    /// For a `session.error`.
    pub fn failure(&self) -> Ending {
        let is_limit = matches!(&*self.error_type.str(), "rate_limit" | "quota")
            || self.status_code.number() == Some(429);
        limits::failed_request(&self.message.str(), is_limit)
    }

    /// For a `session.autopilot_objective_changed`.
    pub fn pauses_goal(&self) -> bool {
        self.status.is("paused")
    }

    /// For an `abort`.
    pub fn interruption(&self) -> Ending {
        let reason = self.reason.str();
        let detail = format!("The turn ended as: {reason}.");
        if reason.starts_with("user") {
            Ending::by_user()
        } else if reason.ends_with("credit_limit") {
            Ending::new(StopReason::UsageLimit, detail)
        } else {
            Ending::new(StopReason::Interrupted, detail)
        }
    }
}
