//! What Claude Code's tools do.

use super::record::Block;
use crate::agents::tools::{self, Does, Tool, arguments};
use crate::base::paths;
use crate::model::{Act, Call, Change, FileEdit, TodoUpdate};

const WRITE: Does = Does::Write {
    path: &["file_path"],
    content: &["content"],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["Write", "Edit", "MultiEdit"],
        does: Does::Special(edit_of_clients_file),
    },
    Tool {
        names: &["Bash", "PowerShell"],
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
    Tool {
        names: &["Read", "NotebookRead"],
        does: Does::Read {
            path: &["file_path", "notebook_path"],
        },
    },
    Tool {
        names: &["Grep", "Glob", "LS"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["WebFetch", "WebSearch", "ToolSearch"],
        does: Does::Search {
            subject: &["url", "query"],
            folder: &[],
        },
    },
    Tool {
        names: &["Write"],
        does: WRITE,
    },
    Tool {
        names: &["Edit", "MultiEdit", "NotebookEdit"],
        does: Does::Replace {
            path: &["file_path", "notebook_path"],
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["replace_all"],
            list: &["edits"],
        },
    },
    Tool {
        names: &["TodoWrite"],
        does: Does::SetTodos {
            list: &["todos"],
            text: &["content"],
        },
    },
    Tool {
        names: &["TaskCreate"],
        does: Does::Special(create_task),
    },
    Tool {
        names: &["TaskUpdate"],
        does: Does::Special(update_task),
    },
    Tool {
        names: &["ExitPlanMode", "exit_plan_mode"],
        does: Does::Plan { text: &["plan"] },
    },
    Tool {
        names: &["AskUserQuestion"],
        does: Does::Ask,
    },
    Tool {
        names: &["Task", "Agent", "Workflow"],
        does: Does::Delegate {
            task: &["description", "name"],
        },
    },
    Tool {
        names: &[
            "Skill",
            "SlashCommand",
            "EnterPlanMode",
            "EnterWorktree",
            "SendMessage",
        ],
        does: Does::Other,
    },
];

fn create_task(input: &str, _: Option<&str>) -> Option<Act> {
    Some(Act::AddTodo {
        text: arguments(input)?.get("subject").nonblank()?,
        id_in_result: |result| Some(result.strip_prefix("Task #")?.split_once(" created")?.0),
    })
}

fn update_task(input: &str, _: Option<&str>) -> Option<Act> {
    let arguments = arguments(input)?;
    let update = TodoUpdate::new(
        arguments.get("taskId").id()?,
        arguments.get("subject").nonblank(),
        arguments.get("status").text().as_deref(),
    )?;
    Some(Act::UpdateTodos {
        updates: vec![update],
        starts_over: false,
    })
}

pub fn call(block: &Block, cwd: Option<&str>) -> Call {
    let input = block.input.raw().unwrap_or("{}");
    tools::call(TOOLS, block.id, block.name, input, cwd)
}

/// The client writes its own plans and memories with the same tools as the project's files.
fn edit_of_clients_file(input: &str, cwd: Option<&str>) -> Option<Act> {
    // This spares nearly every edit from being parsed twice.
    if !input.contains("plans") && !input.contains("memory") {
        return None;
    }
    let Act::Edit { mut edits } = WRITE.act(input, cwd)? else {
        return None;
    };
    let FileEdit { path, change } = edits.pop()?;
    match change {
        Change::Write(text) if is_plan_file(&path, cwd) => Some(Act::Plan {
            text,
            is_draft: true,
        }),
        _ if is_plan_file(&path, cwd) || is_memory_file(&path) => Some(Act::Other),
        _ => None,
    }
}

/// Whether `path` is like `~/.claude/plans/x.md`. A project may have a `.claude/plans` of its own.
fn is_plan_file(path: &str, cwd: Option<&str>) -> bool {
    let Some((config_folder, _)) = path.rsplit_once("/plans/") else {
        return false;
    };
    let Some((owner, config_name)) = config_folder.rsplit_once('/') else {
        return false;
    };
    let is_home = owner == "/root"
        || owner.ends_with('~')
        || matches!(owner.rsplit('/').nth(1), Some("home" | "Users"));
    let is_project = cwd.is_some_and(|cwd| paths::below(&paths::normalize(cwd), owner) == Some(""));
    config_name.starts_with(".claude") && (is_home || !is_project)
}

/// Whether `path` is like `~/.claude/projects/-home-dev-app/memory/x.md`.
fn is_memory_file(path: &str) -> bool {
    let Some((project_folder, _)) = path.split_once("/memory/") else {
        return false;
    };
    let Some((_, name)) = project_folder.rsplit_once("/projects/") else {
        return false;
    };
    // A path starts with a slash or a drive, and the client writes both with dashes.
    !name.contains('/') && (name.starts_with('-') || name.get(1..3) == Some("--"))
}
