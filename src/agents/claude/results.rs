//! What the results of Claude Code's tools mean.

use super::record::{Block, Record};
use super::words;
use crate::agents::annotation;
use crate::agents::answers;
use crate::agents::answers::ANSWER;
use crate::agents::jobs::News;
use crate::base::text::{join_lines, push_line, starts_with_one_of};
use crate::io::json::{Content, Json, Part};
use crate::model::{Detail, IMAGE, Outcome, Output};

// These take the place of the client's own texts, which are orders to its model.
pub const STOPPED: &str = "[stopped by the user while it ran]";
pub const REFUSED: &str = "[refused by the user]";
pub const LAUNCHED: &str = "[the subagent was started in the background]";
/// How the client begins the result of a call that the user refused.
const REFUSALS: &[&str] = &[
    "The user doesn't want to proceed",
    "The user doesn't want to take this action",
];

/// How the call that `block` answers ended. Only an error's text has to be decoded for that.
pub fn outcome(record: &Record, block: &Block) -> Outcome {
    if let Some(outcome) = annotation::outcome(record.reader_import) {
        return outcome;
    }
    let details = &record.tool_use_result;
    if !block.kind.is("tool_result") && block.content.get("error_code").exists() {
        return Outcome::Failed;
    }
    if !block.is_error.is_true() {
        if details.interrupted.is_true() {
            return Outcome::Stopped;
        }
        let goes_on = details.background_task_id.exists()
            || details.status.is("async_launched")
            || details.status.is("teammate_spawned");
        return if goes_on {
            Outcome::Started
        } else {
            Outcome::Succeeded
        };
    }
    let text = text_of(block.content);
    if record.tool_call_ended.is("stopped_during_run")
        || text.starts_with("[Request interrupted by user")
    {
        Outcome::Stopped
    } else if record.tool_denial_kind.is("user-rejected") || starts_with_one_of(&text, REFUSALS) {
        Outcome::Refused
    } else {
        Outcome::Failed
    }
}

pub fn output(record: &Record, block: &Block) -> Output {
    let text = text_of(block.content);
    let mut output = Output::new(block.tool_use_id.id(), text, outcome(record, block));
    let details = &record.tool_use_result;
    if output.outcome == Outcome::Stopped && block.is_error.is_true() {
        output.content = STOPPED.into();
    } else if output.outcome == Outcome::Refused {
        let reason = record
            .user_feedback
            .nonblank()
            .or_else(|| reason_in(&output.content));
        let is_marked = record.tool_denial_kind.exists() || record.user_feedback.exists();
        output.content = REFUSED.into();
        if let Some(reason) = reason {
            output.content += &format!(" {reason}");
            output.detail = if is_marked {
                Detail::UserSaid(reason)
            } else {
                Detail::SeemsUserSaid(reason)
            };
        }
    } else if output.content.starts_with("Async agent launched") {
        output.content = LAUNCHED.into();
    } else if details.agent_id.exists() && details.content.exists() {
        // This is the subagent's report without the client's notes on how to resume it.
        output.content = text_of(details.content);
    } else if is_stub(&output.content) {
        output.detail = Detail::Elsewhere;
    } else if let Some(answers) = answers(record, &output.content) {
        output.content = answers.clone();
        output.detail = Detail::UserSaid(answers);
    } else if let Some(id) = details.task.get("id").id() {
        output.detail = Detail::TodoId(id);
    } else if let Some(plan) = details.plan.nonblank() {
        output.detail = Detail::Plan(plan);
    }
    annotation::result(record.reader_import, output)
}

fn is_stub(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("<persisted-output>") || text.starts_with("[Old tool result content cleared]")
}

/// A result's text, without what the client added to it for its model.
fn text_of(content: Json) -> String {
    let mut text = String::new();
    for part in content.parse::<Content<Block>>().unwrap_or_default().0 {
        match part {
            // Most results are one text with no tags, which needs no copy.
            Part::Text(whole) if text.is_empty() && !whole.contains("</") => text = whole.into(),
            Part::Text(piece) => push_line(&mut text, &words::without_reminders(&piece)),
            Part::Block(block) if block.kind.is("image") => push_line(&mut text, IMAGE),
            Part::Block(block) => {
                push_line(&mut text, &words::without_reminders(&block.text.str()))
            }
        }
    }
    text
}

/// Older clients keep the reason for a refusal only in the result's text.
fn reason_in(refusal: &str) -> Option<String> {
    let (_, rest) = refusal
        .split_once("the user said:")
        .or_else(|| refusal.split_once("reason for the rejection:"))?;
    let reason = rest
        .split("\n\nNote: The user's next message")
        .next()?
        .trim();
    if reason.is_empty() {
        None
    } else {
        Some(reason.to_owned())
    }
}

/// The user's answers to `AskUserQuestion`, each on a line with its question.
fn answers(record: &Record, text: &str) -> Option<String> {
    let details = &record.tool_use_result;
    let Some(answers) = details.answers.parse::<serde_json::Map<_, _>>() else {
        return answers::in_result(text);
    };
    Some(join_lines(answers.iter().map(|(question, answer)| {
        let mut line = match answer.as_str() {
            Some(answer) => format!("{question}{ANSWER}{answer}"),
            None => format!("{question}{ANSWER}{answer}"),
        };
        if let Some(notes) = details.annotations.get(question).get("notes").nonblank() {
            line += &format!(" ({notes})");
        }
        line
    })))
}

/// What a task in the background sent when it ended.
pub fn report(notification: &str) -> Output {
    let inside = |tag| words::inside(notification, tag);
    let whole_body = || Some(notification.split_once('>')?.1.rsplit_once("</")?.0);
    let content = inside("result")
        .or_else(|| inside("summary"))
        .or_else(whole_body);
    let outcome = match inside("status") {
        Some("failed") => Outcome::Failed,
        _ => Outcome::Reported,
    };
    let call_id = inside("tool-use-id").map(str::to_owned);
    Output::new(call_id, content.unwrap_or(notification).trim(), outcome)
}

/// What a result says of a command in the background.
pub fn job_news(record: &Record) -> Option<News> {
    let details = &record.tool_use_result;
    let call = || record.results().next()?.tool_use_id.key();
    if let Some(job) = details.background_task_id.key() {
        return Some(News::Started { job, call: call()? });
    }
    let job = Some(details.task.get("task_id").key()?);
    match &*details.task.get("status").str() {
        "completed" | "failed" | "killed" => Some(News::PollEnded { job, call: call()? }),
        _ => None,
    }
}
