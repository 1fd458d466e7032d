//! What Claude Code's tools do, and what their results mean.

use super::record::{Block, Record};
use super::words;
use crate::agents::tools;
use crate::json::{Content, Json, Part};
use crate::project;
use crate::session::{Act, Call, Change, Detail, How, IMAGE, Outcome, Output, TodoUpdate, push_line};

pub fn call(block: &Block, cwd: Option<&str>) -> Call {
    let name = block.name.str();
    let mut call = tools::call(block.id, block.name, block.input.raw().unwrap_or("{}"), cwd);
    call.act = match (call.act, &*name) {
        (Act::Edit { changes }, _) if changes.iter().any(|change| is_own_file(&change.path, cwd)) => {
            match changes.into_iter().next() {
                Some(Change { path, how: How::Write(text) }) if path.contains("/plans/") => {
                    Act::Plan { text, is_draft: true }
                }
                _ => Act::Other,
            }
        }
        (_, "TaskCreate") => block.input.get("subject").string().map_or(Act::Other, |text| Act::AddTodo { text }),
        (_, "TaskUpdate") => task_update(block.input).unwrap_or_default(),
        (act, _) => act,
    };
    call
}

fn task_update(input: Json) -> Option<Act> {
    let update = TodoUpdate::new(
        input.get("taskId").id()?,
        input.get("subject").string(),
        input.get("status").text().as_deref(),
    )?;
    Some(Act::UpdateTodos { updates: vec![update], starts_over: false })
}

/// The client's plans and memories. A project may have a `.claude/plans` of its own.
fn is_own_file(path: &str, cwd: Option<&str>) -> bool {
    let is_memory = path.split_once("/memory/").and_then(|(before, _)| before.rsplit_once("/projects/")).is_some_and(
        |(_, folder)| !folder.contains('/') && (folder.starts_with('-') || folder.get(1..3) == Some("--")),
    );
    let plans_root = path.rsplit_once("/plans/").and_then(|(before, _)| before.rsplit_once('/'));
    is_memory
        || plans_root.is_some_and(|(owner, root)| {
            let is_home = owner == "/root" || matches!(owner.rsplit('/').nth(1), Some("home" | "Users"));
            let in_project = cwd.is_some_and(|cwd| project::below(&project::normalize(cwd), owner) == Some(""));
            root.starts_with(".claude") && (is_home || !in_project)
        })
}

/// How a call ended. Only an error's text has to be decoded for that.
pub fn outcome(record: &Record, block: &Block) -> Outcome {
    let result = &record.tool_use_result;
    if !block.is_error.is_true() {
        let started = result.background_task_id.exists() || result.status.is("async_launched");
        return if started { Outcome::Started } else { Outcome::Done };
    }
    let text = text(block.content);
    let declined = text.starts_with("The user doesn't want to ") || record.tool_denial_kind.is("user-rejected");
    if record.tool_call_ended.is("stopped_during_run") || text.starts_with("[Request interrupted by user") {
        Outcome::Stopped
    } else if declined {
        Outcome::Refused
    } else {
        Outcome::Failed
    }
}

pub fn output(record: &Record, block: &Block) -> Output {
    let (outcome, text, result) = (outcome(record, block), text(block.content), &record.tool_use_result);
    let (content, detail) = match outcome {
        Outcome::Stopped => ("[stopped by the user while it ran]".into(), Detail::None),
        Outcome::Refused => match record.user_feedback.string().or_else(|| feedback(&text)) {
            Some(reason) => (format!("[refused by the user] {reason}"), Detail::UserSaid(reason)),
            None => ("[refused by the user]".into(), Detail::None),
        },
        _ if text.starts_with("Async agent launched") => {
            ("[the subagent was started in the background]".into(), Detail::None)
        }
        _ if result.agent_id.exists() && result.content.exists() => (self::text(result.content), Detail::None),
        _ if is_elsewhere(&text) => (text, Detail::Elsewhere(None)),
        _ if let Some(answers) = answers(record, &text) => (answers.clone(), Detail::UserSaid(answers)),
        _ => {
            let created =
                text.strip_prefix("Task #").and_then(|rest| rest.split_once(" created")).map(|(id, _)| id.to_owned());
            let todo = created.or_else(|| result.task.get("id").id()).map(Detail::TodoId);
            let detail = todo.or_else(|| result.plan.string().map(Detail::Plan));
            (text, detail.unwrap_or_default())
        }
    };
    Output { call_id: block.tool_use_id.id(), content, outcome, detail }
}

fn is_elsewhere(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with("<persisted-output>") || text.starts_with("[Old tool result content cleared]")
}

/// A result's text, without what the client added for its model.
fn text(content: Json) -> String {
    let mut text = String::new();
    for part in content.parse::<Content<Block>>().unwrap_or_default().0 {
        match part {
            Part::Text(whole) if text.is_empty() && !whole.contains("</") => text = whole.into(),
            Part::Text(piece) => push_line(&mut text, &words::without_reminders(&piece)),
            Part::Block(block) if block.kind.is("image") => push_line(&mut text, IMAGE),
            Part::Block(block) => push_line(&mut text, &words::without_reminders(&block.text.str())),
        }
    }
    text
}

/// Older clients keep the reason for a refusal only in the result's text.
fn feedback(text: &str) -> Option<String> {
    let (_, reason) = text.split_once("the user said:").or_else(|| text.split_once("reason for the rejection:"))?;
    let reason = reason.split_once("\n\nNote: The user's next message").map_or(reason, |(reason, _)| reason).trim();
    (!reason.is_empty()).then(|| reason.to_owned())
}

fn answers(record: &Record, text: &str) -> Option<String> {
    let result = &record.tool_use_result;
    if let Some(answers) = result.answers.parse::<serde_json::Map<String, serde_json::Value>>() {
        let lines = answers.iter().map(|(question, answer)| {
            let answer = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
            let notes = result.annotations.get(question).get("notes").string();
            format!("{question} Answer: {answer}{}", notes.map(|notes| format!(" ({notes})")).unwrap_or_default())
        });
        return Some(lines.collect::<Vec<_>>().join("\n"));
    }
    let pairs =
        text.strip_prefix("User has answered your questions: ").or_else(|| text.strip_prefix("The user answered: "))?;
    Some(pairs.rsplit_once("\". ").map_or_else(|| pairs.to_owned(), |(pairs, _)| format!("{pairs}\"")))
}

/// What a background task sent when it ended.
pub fn report(notification: &str) -> Output {
    let inside = |tag| words::inside(notification, tag);
    let bare = || notification.split_once('>').and_then(|(_, rest)| rest.rsplit_once("</")).map(|(body, _)| body);
    let content =
        inside("result").or_else(|| inside("summary")).or_else(bare).unwrap_or(notification).trim().to_owned();
    let outcome = if inside("status") == Some("failed") { Outcome::Failed } else { Outcome::Report };
    Output { call_id: inside("tool-use-id").map(str::to_owned), content, outcome, detail: Detail::None }
}
