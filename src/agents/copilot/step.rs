//! What the pass over a log keeps of each event.

use super::event::Event;
use super::results::{self, ShellState, Trailer};
use super::tools::{POLLS, SHELLS};
use crate::base::key::Key;
use crate::base::text::starts_with_one_of;
use crate::io::jsonl::Span;
use crate::model::{Call, Ending, Outline, Place, Turn, Voice};

/// How the types of event start that tell nothing of the conversation.
const BOOKKEEPING: &[&str] = &[
    "assistant.fusion_",
    "assistant.intent",
    "assistant.turn_",
    "assistant.usage",
    "external_tool.",
    "hook.",
    "mcp.",
    "model.",
    "permission.",
    "session.auto",
    "session.binary_asset",
    "session.canvas.",
    "session.completion_receipt",
    "session.context_",
    "session.fusion_",
    "session.handoff",
    "session.info",
    "session.mode",
    "session.permission",
    "session.plan_changed",
    "session.remote_steerable_changed",
    "session.request_body_compression_disabled",
    "session.resume",
    "session.schedule_",
    "session.session_limits_changed",
    "session.shutdown",
    "session.start",
    "session.truncation",
    "session.usage_",
    "session.warning",
    "session.workspace_file_changed",
    "skill.",
    "subagent.configured",
    "subagent.deselected",
    "subagent.selected",
    "subagent.started",
    "system.message",
    "tool.execution_start",
    "tool_search.",
];

pub enum Step {
    /// A message, with those of its calls that have to do with a shell.
    Message {
        outline: Outline,
        shell_calls: Vec<(Key, ShellCall)>,
        has_words: bool,
        has_calls: bool,
    },
    /// The model's last words in autopilot.
    Completion(Outline),
    Result {
        call: Option<Key>,
        outlines: Vec<Outline>,
        shell: Option<(Key, ShellState)>,
        started_subagent: Option<Key>,
    },
    /// The user's command or answer, which the result of this call leaves out.
    UsersPart {
        call: Key,
        span: Span,
        is_command: bool,
        has_plan: bool,
    },
    ShellEnd(Key, Outline),
    /// It has an outline if it failed. Otherwise its last words are its report.
    SubagentEnd(Key, Option<Outline>),
    CompactionStart,
    Summary(Outline),
    End(Box<Ending>),
    GoalPaused,
    Unknown(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum ShellCall {
    Run,
    Poll,
}

impl Step {
    pub fn of(event: &Event, span: Span, cwd: Option<&str>) -> Option<Self> {
        let data = &event.data;
        let turns = event.turns(cwd);
        let mut outlines = Outline::of_each(&turns, Place::from(span));
        Some(match &*event.kind.str() {
            "user.message" if turns.is_empty() && data.has_unknown_source() => {
                Self::Unknown(format!("user.message from {}", data.source.str()))
            }
            "user.message" | "assistant.message" | "assistant.reasoning" => {
                Self::of_message(turns.first()?, outlines.pop()?)
            }
            "session.task_complete" => Self::Completion(outlines.pop()?),
            "tool.execution_complete" => {
                let text = &turns.first()?.results.first()?.content;
                Self::Result {
                    call: data.tool_call_id.key(),
                    outlines,
                    shell: Trailer::of(text).map(|it| (it.shell, it.state)),
                    started_subagent: results::subagent_in_background(text),
                }
            }
            "tool.user_requested" | "human_response.recorded" => Self::UsersPart {
                call: data.tool_call_id.key()?,
                span,
                is_command: data.arguments.get("command").text().is_some(),
                has_plan: data.response.get("planContent").exists(),
            },
            "system.notification" => match data.notice.get("agentId").key() {
                Some(subagent) => Self::SubagentEnd(subagent, None),
                None => Self::ShellEnd(data.notice.get("shellId").key()?, outlines.pop()?),
            },
            "subagent.completed" | "subagent.failed" => {
                Self::SubagentEnd(event.agent_id.key()?, outlines.pop())
            }
            "session.compaction_start" => Self::CompactionStart,
            "session.compaction_complete" => Self::Summary(outlines.pop()?),
            "session.error" => Self::End(Box::new(data.failure())),
            "abort" => Self::End(Box::new(data.interruption())),
            "session.autopilot_objective_changed" if data.pauses_goal() => Self::GoalPaused,
            kind if starts_with_one_of(kind, BOOKKEEPING) => return None,
            kind => Self::Unknown(kind.into()),
        })
    }

    fn of_message(turn: &Turn, outline: Outline) -> Self {
        let shell_call = |call: &Call| {
            let kind = match call.name.as_str() {
                name if SHELLS.contains(&name) => ShellCall::Run,
                name if POLLS.contains(&name) => ShellCall::Poll,
                _ => return None,
            };
            Some((Key::of(call.id.as_ref()?), kind))
        };
        Self::Message {
            outline,
            shell_calls: turn.calls.iter().filter_map(shell_call).collect(),
            has_words: turn.voice == Voice::Reply && !turn.text.trim().is_empty(),
            has_calls: !turn.calls.is_empty(),
        }
    }
}
