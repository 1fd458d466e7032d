//! What Goose's tools do. Older releases put the name of its extension before each.

use crate::agents::tools::{Does, Tool, arguments};
use crate::model::{Act, Todo, TodoStatus};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["shell", "developer__shell"],
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
    Tool {
        names: &["write", "developer__write"],
        does: Does::Write {
            path: &["path"],
            content: &["content"],
        },
    },
    Tool {
        names: &["edit", "developer__edit"],
        does: Does::Replace {
            path: &["path"],
            old: &["before"],
            new: &["after"],
            everywhere: &[],
            list: &[],
        },
    },
    Tool {
        names: &["developer__text_editor"],
        does: Does::Special(use_editor),
    },
    Tool {
        names: &["tree", "analyze"],
        does: Does::Search {
            subject: &[],
            folder: &["path"],
        },
    },
    Tool {
        names: &["todo__todo_write"],
        does: Does::Special(set_todos),
    },
    Tool {
        names: &["delegate"],
        does: Does::Delegate {
            task: &["instructions", "source"],
        },
    },
];

/// The one tool that older releases view, write and edit with.
fn use_editor(input: &str, cwd: Option<&str>) -> Option<Act> {
    let does = match &*arguments(input)?.get("command").str() {
        "write" => Does::Write {
            path: &["path"],
            content: &["file_text"],
        },
        "str_replace" | "insert" | "undo_edit" => Does::Replace {
            path: &["path"],
            old: &["old_str"],
            new: &["new_str"],
            everywhere: &[],
            list: &[],
        },
        "view" => Does::Read { path: &["path"] },
        _ => return None,
    };
    does.act(input, cwd)
}

/// The list is free text, in which models write a Markdown checklist.
fn set_todos(input: &str, _: Option<&str>) -> Option<Act> {
    let content = arguments(input)?.get("content").text()?;
    let items: Vec<&str> = content.lines().filter_map(list_item).collect();
    let mut todos: Vec<Todo> = items.iter().copied().filter_map(checked_todo).collect();
    // Beside a checklist, plain items are notes. Without one, they are the list.
    if todos.is_empty() {
        todos.extend(items.iter().map(|text| todo(text, TodoStatus::Pending)));
    }
    Some(Act::SetTodos { todos })
}

fn list_item(line: &str) -> Option<&str> {
    let (bullet, text) = line.trim().split_once(' ')?;
    let is_numbered = bullet.trim_end_matches(['.', ')']).parse::<u32>().is_ok();
    if matches!(bullet, "-" | "*" | "+") || is_numbered {
        Some(text.trim_start())
    } else {
        None
    }
}

fn checked_todo(item: &str) -> Option<Todo> {
    let (mark, text) = item.strip_prefix('[')?.split_once("] ")?;
    let status = match mark {
        " " => TodoStatus::Pending,
        "x" | "X" => TodoStatus::Completed,
        "~" | "-" | "/" | ">" => TodoStatus::InProgress,
        _ => return None,
    };
    Some(todo(text, status))
}

fn todo(text: &str, status: TodoStatus) -> Todo {
    Todo {
        text: text.to_owned(),
        status,
    }
}
