//! The todo list. A call gives only a change, and the client decides which todo is in progress.

use crate::agents::pi::entry::Entry;
use crate::agents::tools::arguments;
use crate::io::json::Json;
use crate::model::{Act, Todo, TodoStatus};

/// The whole list, if this entry has it: a result of the tool, or the user's own change. It is
/// left as JSON, since only the last one is needed.
pub fn list_in(entry: &Entry) -> Option<String> {
    let holder = if entry.message.tool_name.is("todo") && !entry.message.is_error.is_true() {
        entry.message.details
    } else if entry.custom_type.is("user_todo_edit") {
        entry.data
    } else {
        return None;
    };
    let phases = holder.get("phases").raw()?;
    phases.starts_with('[').then(|| phases.to_owned())
}

pub fn decode(list: &str) -> Vec<Todo> {
    let phases = Json::of(list).items();
    let tasks = phases.iter().flat_map(|phase| phase.get("tasks").items());
    tasks.filter_map(todo).collect()
}

fn todo(task: Json) -> Option<Todo> {
    let status = task.get("status");
    if status.is("abandoned") {
        return None;
    }
    Some(Todo {
        text: task.get("content").nonblank()?,
        status: TodoStatus::parse(&status.str())?,
    })
}

/// An export keeps only the text of a result, so the list has to be readable from that too.
pub fn change(input: &str, _: Option<&str>) -> Option<Act> {
    arguments(input)?.get("op").text()?;
    Some(Act::ShowTodos {
        list_in_result: list_in_text,
    })
}

fn list_in_text(result: &str) -> Option<Vec<Todo>> {
    if result.starts_with("Todo list ") {
        // It says that the list is empty, or was cleared.
        return Some(Vec::new());
    }
    let (_, list) = result.split_once("\nOverall: ")?;
    Some(list.lines().filter_map(todo_in_line).collect())
}

fn todo_in_line(line: &str) -> Option<Todo> {
    let (mark, text) = line.trim_start().strip_prefix("- [")?.split_once("] ")?;
    let (text, status) = match text.strip_suffix(" (in progress)") {
        Some(text) => (text, TodoStatus::InProgress),
        None if text.ends_with(" (dropped)") => return None,
        None if mark == "X" => (text, TodoStatus::Completed),
        None => (text.split(" (blocked").next()?, TodoStatus::Pending),
    };
    Some(Todo {
        text: text.to_owned(),
        status,
    })
}
