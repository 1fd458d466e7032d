//! One line of a log, and the turn that it holds.

use std::borrow::Cow;

use serde::Deserialize;

use super::message::Message;
use super::results::{self, ToolResult};
use super::subagents::INIT_CALL;
use super::tools::TOOLS;
use crate::agents::records::Parsed;
use crate::agents::{limits, tools};
use crate::io::json::{Content, Json, Object};
use crate::io::jsonl::JsonLines;
use crate::model::{Act, Ending, IMAGE, StopReason, Turn, Voice};

pub const LINES: JsonLines = JsonLines {
    record_keys: &["time", "protocol_version"],
};

pub const MESSAGE: &str = "context.append_message";
pub const EVENT: &str = "context.append_loop_event";

/// A type starts with its family. These families keep settings and progress, or repeat what the
/// `context` family has.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "agent", "auto_review", "changeNotifier", "config", "cron", "environment", "file_history",
    "forked", "full_compaction", "goal", "interaction", "interruptionReminder", "llm", "mcp",
    "metadata", "permission", "plan", "plan_mode", "plugin", "profile", "prompt", "subagent",
    "swarm_mode", "task", "tool_select", "tools", "tower_mode", "turn", "usage",
];

/// Each type has a few of these.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    pub time: Json<'a>,
    pub message: Object<Message<'a>>,
    pub event: Object<Event<'a>>,
    summary: Json<'a>,
    /// How many prompts are undone.
    pub count: Json<'a>,
    /// The state of a task in the background.
    pub info: Json<'a>,
    /// What the user is asked to approve.
    request: Json<'a>,

    // The end of a turn has these.
    reason: Json<'a>,
    error: Json<'a>,

    // A prompt that is sent in the middle of a turn has these.
    pub message_id: Json<'a>,
    content: Content<'a, Part<'a>>,

    // The start of a subagent has these.
    pub subagent_id: Json<'a>,
    pub parent_tool_call_id: Json<'a>,

    /// The last answer of a subagent.
    result_summary: Json<'a>,

    // The backup of a file has these.
    pub path: Json<'a>,
    pub entry: Json<'a>,
}

/// A piece of one step of the model's.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Event<'a> {
    #[serde(rename = "type")]
    pub kind: Json<'a>,
    part: Object<Part<'a>>,
    tool_call_id: Json<'a>,
    name: Json<'a>,
    args: Json<'a>,
    display: Json<'a>,
    pub result: Object<ToolResult<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Part<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
    pub think: Json<'a>,
    meta: Json<'a>,
}

impl<'a> Record<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// It has at most one turn.
    pub fn parsed(&self, cwd: Option<&str>) -> Parsed {
        let ends = |ending| Parsed {
            ending,
            ..Parsed::default()
        };
        let mut parsed = match &*self.kind.str() {
            EVENT => self.event.parsed(cwd),
            MESSAGE => self.message.parsed(cwd),
            "context.apply_compaction" => {
                Parsed::turns([Turn::saying(Voice::Summary, self.summary.str().trim())])
            }
            // It leaves nothing in the context, not even an earlier summary.
            "context.clear" => Parsed::turns([Turn::saying(Voice::Summary, "")]),
            "context.undo" | "context.undone" => Parsed::default(),
            "subagent.spawned" if self.is_init() => {
                Parsed::turns([Turn::saying(Voice::Request, "/init")])
            }
            "subagent.completed" => {
                Parsed::turns([Turn::saying(Voice::Reply, self.result_summary.str())])
            }
            "prompt.steered" => Parsed::turns(self.waiting_prompt()),
            "task.terminated" => Parsed::turns(results::end_of_task(self.info)),
            "turn.ended" => ends(self.ending()),
            "interaction.request" => ends(self.wait_for_approval()),
            kind if BOOKKEEPING.contains(&kind.split('.').next().unwrap_or(kind)) => {
                Parsed::default()
            }
            kind => Parsed::unknown(kind),
        };
        for turn in &mut parsed.turns {
            turn.at = self.time.time();
        }
        parsed
    }

    /// Whether it starts the subagent of `/init`, which is all that is recorded of that command.
    pub fn is_init(&self) -> bool {
        self.kind.is("subagent.spawned") && self.parent_tool_call_id.is(INIT_CALL)
    }

    /// Notices and timers wait for the model in the same way, and are elements.
    fn waiting_prompt(&self) -> Option<Turn> {
        let text = self.content.joined(Part::own_text);
        let is_typed = self.message_id.exists() && !text.starts_with('<');
        is_typed.then(|| Turn::saying(Voice::Undelivered, text))
    }

    fn ending(&self) -> Option<Ending> {
        match &*self.reason.str() {
            // The client also calls a turn complete in which it only took note of a lost task.
            "completed" => None,
            "cancelled" => Some(Ending::by_user()),
            "failed" => {
                let is_limit = self.error.get("details").get("statusCode").number() == Some(429)
                    || self.error.get("name").is("APIProviderQuotaExhaustedError");
                let message = self.error.get("message").str();
                Some(limits::failed_request(&message, is_limit))
            }
            other => Some(Ending::new(
                StopReason::Interrupted,
                format!("The turn ended as: {other}."),
            )),
        }
    }

    /// A call is recorded only once the user has answered, which takes this ending back.
    fn wait_for_approval(&self) -> Option<Ending> {
        let action = self.request.get("action").nonblank()?;
        let detail = format!("It was waiting for the user to approve this: {action}");
        Some(Ending::new(StopReason::Interrupted, detail))
    }
}

impl Event<'_> {
    fn parsed(&self, cwd: Option<&str>) -> Parsed {
        let turn = match &*self.kind.str() {
            "content.part" => {
                let mut reply = Turn::saying(Voice::Reply, self.part.text().unwrap_or_default());
                reply.thinking.push(&self.part.think.str());
                reply
            }
            "tool.call" => self.call(cwd),
            "tool.result" => Turn::answering([self.result.output(self.tool_call_id)]),
            "step.begin" | "step.end" => return Parsed::default(),
            other => return Parsed::unknown(format!("{EVENT}/{other}")),
        };
        Parsed::turns([turn])
    }

    fn call(&self, cwd: Option<&str>) -> Turn {
        let input = self.args.json_text();
        let mut call = tools::call(TOOLS, self.tool_call_id, self.name, &input, cwd);
        // The call has no arguments. The client shows the plan from the file that it is drafted in.
        if let Act::Plan { text, .. } = &mut call.act
            && let Some(plan) = self.display.get("plan").nonblank()
        {
            *text = plan;
        }
        Turn::calling(call)
    }
}

impl Part<'_> {
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match &*self.kind.str() {
            "text" => self.text.text(),
            "image_url" | "video_url" => Some(IMAGE.into()),
            _ => None,
        }
    }

    /// Nothing for a part that a skill or a hook added to the user's message.
    pub fn own_text(&self) -> Option<Cow<'_, str>> {
        if self.meta.get("source").exists() {
            None
        } else {
            self.text()
        }
    }
}
