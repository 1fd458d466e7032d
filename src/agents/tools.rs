//! The tools that most agents have. They differ in their names, and in how they spell the same arguments.

use serde::Deserialize;

use super::patch;
use crate::json::Json;
use crate::project;
use crate::session::{Act, Call, Change, How, Replacement, Status, Todo, TodoUpdate};

#[derive(Clone, Copy)]
pub enum Tool {
    Shell,
    Write,
    Edit,
    Delete,
    Patch,
    Todos,
    Plan,
    Ask,
    Delegate,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Input<'a> {
    #[serde(alias = "cmd")]
    command: Json<'a>,
    #[serde(alias = "dir_path", alias = "working_directory", alias = "cwd")]
    workdir: Json<'a>,
    #[serde(
        alias = "filePath",
        alias = "notebook_path",
        alias = "target_file",
        alias = "targetFile",
        alias = "relativeWorkspacePath"
    )]
    file_path: Json<'a>,
    path: Json<'a>,
    #[serde(alias = "contents", alias = "step")]
    content: Json<'a>,
    #[serde(alias = "oldString", alias = "oldText")]
    old_string: Json<'a>,
    #[serde(alias = "newString", alias = "newText")]
    new_string: Json<'a>,
    #[serde(alias = "replaceAll", alias = "allow_multiple")]
    replace_all: Json<'a>,
    edits: Json<'a>,
    #[serde(alias = "patchText", alias = "input")]
    patch: Json<'a>,
    changes: Json<'a>,
    todos: Json<'a>,
    plan: Json<'a>,
    status: Json<'a>,
    id: Json<'a>,
    merge: Json<'a>,
    #[serde(alias = "task_name", alias = "objective")]
    description: Json<'a>,
}

/// A call, with its meaning if its tool is one of these.
pub fn call(id: Json, name: Json, input: &str, cwd: Option<&str>) -> Call {
    call_named(id.id(), name.string().unwrap_or_else(|| "unknown".into()), input, cwd)
}

pub fn call_named(id: Option<String>, name: String, input: &str, cwd: Option<&str>) -> Call {
    let act = Tool::named(&name).map(|tool| tool.act(input, cwd)).unwrap_or_default();
    Call { id, name, input: input.to_owned(), act }
}

impl Tool {
    /// One table for all agents, since an imported session has another agent's tools in it.
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "Bash"
            | "PowerShell"
            | "bash"
            | "powershell"
            | "pwsh"
            | "shell"
            | "Shell"
            | "exec_command"
            | "shell_command"
            | "run_shell_command"
            | "run_terminal_cmd"
            | "run_terminal_command_v2" => Self::Shell,
            "Write" | "write" | "write_file" => Self::Write,
            "Edit" | "MultiEdit" | "NotebookEdit" | "edit" | "multiedit" | "replace" | "StrReplace"
            | "search_replace" | "edit_file" | "edit_file_v2" | "EditFile" => Self::Edit,
            "Delete" | "delete_file" => Self::Delete,
            "apply_patch" | "ApplyPatch" | "patch" => Self::Patch,
            "TodoWrite" | "todowrite" | "todo_write" | "write_todos" | "update_plan" => Self::Todos,
            "ExitPlanMode" | "exit_plan_mode" | "CreatePlan" | "create_plan" => Self::Plan,
            "AskUserQuestion" | "AskQuestion" | "ask_user_question" | "ask_user" | "question"
            | "request_user_input" => Self::Ask,
            "Task" | "Agent" | "task" | "subagent" | "subagent_fork" | "spawn_agent" | "invoke_agent" => Self::Delegate,
            _ => return None,
        })
    }

    /// What a call with this input does in the folder `cwd`. `input` is JSON, or the text of a patch.
    pub fn act(self, input: &str, cwd: Option<&str>) -> Act {
        let act = match (self, serde_json::from_str::<Input>(input)) {
            (Self::Patch, Err(_)) => {
                let text = serde_json::from_str::<String>(input).unwrap_or_else(|_| input.to_owned());
                Some(Act::Edit { changes: patch::changes(&text, cwd) })
            }
            (_, parsed) => parsed.ok().and_then(|input| self.read(&input, cwd)),
        };
        act.unwrap_or_default()
    }

    fn read(self, input: &Input, cwd: Option<&str>) -> Option<Act> {
        let edit = |how| {
            let path = input.file_path.string().or_else(|| input.path.string())?;
            Some(Act::Edit { changes: vec![Change { path: project::resolve(cwd, &path), how }] })
        };
        match self {
            Self::Shell => {
                let cwd =
                    input.workdir.string().map(|dir| project::resolve(cwd, &dir)).or_else(|| cwd.map(str::to_owned));
                Some(Act::Run { command: command_line(input.command)?, cwd })
            }
            Self::Write => edit(input.content.text().map_or(How::Unknown, |text| How::Write(text.into()))),
            Self::Edit => {
                let replacements: Option<Vec<_>> = match input.edits.parse::<Vec<Input>>() {
                    Some(edits) => edits.iter().map(replacement).collect(),
                    None => replacement(input).map(|only| vec![only]),
                };
                edit(replacements.map_or(How::Unknown, How::Replace))
            }
            Self::Delete => edit(How::Delete),
            Self::Patch if input.changes.exists() => Some(Act::Edit { changes: patch::applied(input.changes, cwd) }),
            Self::Patch => Some(Act::Edit { changes: patch::changes(&input.patch.text()?, cwd) }),
            Self::Todos if input.merge.exists() => {
                let update = |item: Input| {
                    let text = item.content.string();
                    TodoUpdate::new(item.id.id().or(text.clone())?, text, item.status.text().as_deref())
                };
                let updates = input.todos.parse::<Vec<Input>>()?.into_iter().filter_map(update).collect();
                Some(Act::UpdateTodos { updates, starts_over: !input.merge.is_true() })
            }
            Self::Todos => {
                let items: Vec<Input> = input.todos.parse().or_else(|| input.plan.parse())?;
                let todo = |item: Input| {
                    let text = item.content.string().or_else(|| item.description.string())?;
                    Some(Todo { text, status: Status::parse(&item.status.str())? })
                };
                Some(Act::SetTodos { todos: items.into_iter().filter_map(todo).collect() })
            }
            Self::Plan => Some(Act::Plan { text: input.plan.str().into(), is_draft: false }),
            Self::Ask => Some(Act::Ask),
            Self::Delegate => Some(Act::Delegate { task: input.description.str().into() }),
        }
    }
}

fn replacement(input: &Input) -> Option<Replacement> {
    Some(Replacement {
        old: input.old_string.text()?.into(),
        new: input.new_string.text()?.into(),
        all: input.replace_all.is_true(),
    })
}

/// A command given as text or as a list of words, without the shell that only carries it.
pub fn command_line(command: Json) -> Option<String> {
    command.string().or_else(|| match &command.parse::<Vec<String>>()?[..] {
        [_, flag, script] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") => Some(script.clone()),
        words => Some(words.iter().map(|word| crate::command::quote(word)).collect::<Vec<_>>().join(" ")),
    })
}
