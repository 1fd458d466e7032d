//! What the pass over a log keeps of each record, and how a rewind takes records back.

use super::record::{LINES, Record, Update};
use super::results;
use crate::agents::goal;
use crate::agents::jobs::News;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::text::starts_with_one_of;
use crate::base::warning::Warnings;
use crate::io::jsonl::Span;
use crate::io::source::Source;
use crate::model::{Ending, Mark, Outcome, Outline, Place, Turn, Voice};

/// How the kinds of update start that tell nothing of the conversation.
const BOOKKEEPING: &[&str] = &[
    "auto_",
    "available_commands_update",
    "background_tasks",
    "config_option_update",
    "current_mode_update",
    "diff_review",
    "feedback_request",
    "hook",
    "image_",
    "interaction_resolved",
    "last_turn_summary",
    "memory_",
    "model_",
    "monitor_event",
    "pending_interaction",
    "plugin",
    "reasoning_completed",
    "relay_sync_status",
    "response_",
    "scheduled_task_",
    "session_",
    "subagent_progress",
    "tool_call_delta_chunk",
    "usage_update",
    "workflow_updated",
];

pub enum Step {
    /// A chunk in the user's name. Even one with none of their words can be rewound to.
    Prompt {
        index: Option<i64>,
        words: Option<(Outline, Key)>,
    },
    /// A chunk of a reply.
    Speech {
        stream: Option<i64>,
        outline: Outline,
        is_blank: bool,
    },
    Turn(Outline, Option<News>),
    /// A refused call, whose reason is the next thing that the user says.
    Refusal(Outline),
    /// The end of a command in the background.
    TaskEnd(Outline, Key),
    Backgrounded {
        job: Key,
        call: Key,
    },
    SubagentStart(String),
    SubagentEnd(Outline, String),
    Todos(Span),
    Goal(goal::Status),
    Failure(Box<Ending>),
    TurnEnd(Option<Box<Ending>>),
    Rewind(i64),
    Unknown(String),
}

/// The steps that no rewind has taken back.
pub fn active(source: &Source, cwd: Option<&str>, warnings: &mut Warnings) -> Result<Vec<Step>> {
    let parse = |json: &str, span| Ok(Step::of(&Record::parse(json)?, span, cwd));
    let mut steps = Vec::new();
    let damage = LINES.scan(source, parse, |step| match step {
        Some(Step::Rewind(target)) => {
            steps.truncate(position_of_prompt(&steps, target).unwrap_or(steps.len()));
        }
        step => steps.extend(step),
    })?;
    damage.report(warnings);
    Ok(steps)
}

fn position_of_prompt(steps: &[Step], target: i64) -> Option<usize> {
    let mut counted = 0;
    let mut has_numbers = false;
    steps.iter().position(|step| match step {
        Step::Prompt {
            index: Some(index), ..
        } => {
            has_numbers = true;
            *index >= target
        }
        // Older versions did not number their prompts.
        Step::Prompt { words: Some(_), .. } if !has_numbers => {
            counted += 1;
            counted > target
        }
        _ => false,
    })
}

impl Step {
    fn of(record: &Record, span: Span, cwd: Option<&str>) -> Option<Self> {
        let update = &*record.params.update;
        let place = Place::from(span);
        let outline = || Some(Outline::of(&update.turn(cwd)?, place));
        // These have a text that only loading them needs.
        let bare = |voice, marks: &[Mark]| Outline {
            place,
            voice,
            marks: marks.into(),
        };
        let report = || bare(Voice::Results, &[Mark::Result(None, Outcome::Reported)]);
        Some(match &*update.kind.str() {
            // A goal that was never started is no prompt that a rewind counts.
            "user_message_chunk" if update.meta.host_turn.is_true() && outline().is_some() => {
                Self::Turn(outline()?, None)
            }
            "user_message_chunk" => {
                let words = |turn: Turn| (Outline::of(&turn, place), Key::of(&turn.text));
                Self::Prompt {
                    index: update.meta.prompt_index.number(),
                    words: update.turn(cwd).map(words),
                }
            }
            "agent_message_chunk" => Self::Speech {
                stream: record.params.meta.stream_start_ms.number(),
                is_blank: update.turn(cwd)?.text.trim().is_empty(),
                outline: bare(Voice::Reply, &[]),
            },
            "tool_call_update" if !update.is_final() => return None,
            "tool_call_update" if !update.is_users_command() => {
                let outcome = results::outcome(update);
                let result = Mark::Result(update.call_id.key(), outcome);
                Self::of_result(update, outcome, bare(Voice::Results, &[result]))
            }
            "agent_thought_chunk" | "tool_call" | "tool_call_update" => {
                Self::Turn(outline()?, None)
            }
            "compaction_checkpoint" if update.checkpoint_file.text().is_some() => {
                Self::Turn(bare(Voice::Summary, &[]), None)
            }
            "task_backgrounded" => Self::Backgrounded {
                job: update.task_id.key()?,
                call: update.call_id.key()?,
            },
            "task_completed" => Self::TaskEnd(report(), update.task_snapshot.get("task_id").key()?),
            "subagent_spawned" => Self::SubagentStart(update.subagent_id.id()?),
            "subagent_finished" => Self::SubagentEnd(report(), update.subagent_id.id()?),
            "goal_updated" => {
                let reason = update.pause_message.nonblank();
                Self::Goal(goal::Status::parse(&update.status.text()?, reason)?)
            }
            "plan" => Self::Todos(span),
            "retry_state" => Self::Failure(Box::new(update.failure()?)),
            "turn_completed" => Self::TurnEnd(update.ending().map(Box::new)),
            "rewind_marker" => Self::Rewind(update.target_prompt_index.number()?),
            kind if starts_with_one_of(kind, BOOKKEEPING) => return None,
            kind => Self::Unknown(kind.into()),
        })
    }

    fn of_result(result: &Update, outcome: Outcome, outline: Outline) -> Self {
        if outcome == Outcome::Refused && results::awaits_reason(result) {
            Self::Refusal(outline)
        } else {
            Self::Turn(outline, results::news(result))
        }
    }
}
