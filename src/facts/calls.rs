//! A call in one line, as a person would write it: `$ go build ./...` or `Edit store/load.go`.

use crate::base::paths;
use crate::model::{Act, Call, Change, FileEdit, Material, TodoStatus};
use crate::safety::{Gate, Inert};

const NAME_CHARS: usize = 80;

/// Its command or its arguments are cut at `max` characters. Paths are given from `folder`.
pub fn describe(call: &Call, folder: Option<&str>, max: usize, gate: &Gate) -> Inert {
    let path_gate = gate.reading(Material::Identifier);
    match &call.act {
        Act::Run { command, .. } => gate.command(command, max).after("$ "),
        Act::Read { path } => path_gate
            .line(relative(path, folder), 2 * max)
            .after("Read "),
        Act::Edit { edits } if !edits.is_empty() => {
            let describe =
                |edit: &FileEdit| format!("{} {}", verb_of(edit), relative(&edit.path, folder));
            let each: Vec<String> = edits.iter().take(max).map(describe).collect();
            path_gate.line(&each.join(", "), 2 * max)
        }
        Act::SetTodos { todos } if !todos.is_empty() => {
            let done = todos
                .iter()
                .filter(|it| it.status == TodoStatus::Completed)
                .count();
            let mut text = format!("Todos: {done} of {} done", todos.len());
            if let Some(todo) = todos.iter().find(|it| it.status == TodoStatus::InProgress) {
                text += &format!(", now: {}", todo.text);
            }
            gate.line(&text, max)
        }
        Act::Delegate { task } if !task.is_empty() => gate.line(task, max).after("Subagent: "),
        _ => {
            let name = path_gate.line(&call.name, NAME_CHARS);
            let input = match folder {
                Some(folder) => call.input.replace(&format!("\"{folder}/"), "\""),
                None => call.input.clone(),
            };
            Inert::joined([name, gate.arguments(&input, max)], " ")
        }
    }
}

fn verb_of(edit: &FileEdit) -> &'static str {
    match edit.change {
        Change::Write(_) | Change::Create(_) => "Write",
        Change::Delete | Change::DeleteKnown(_) => "Delete",
        Change::MoveTo(_) => "Move",
        Change::Append(_) | Change::Replace(_) | Change::Unknown => "Edit",
    }
}

/// The path from `folder`, if it is below that.
pub fn relative<'a>(path: &'a str, folder: Option<&str>) -> &'a str {
    let below = folder.and_then(|folder| paths::below(path, &paths::normalize(folder)));
    below.filter(|rest| !rest.is_empty()).unwrap_or(path)
}
