//! Qwen Code's tools.

use crate::agents::tools::{self, Does, Tool};
use crate::io::json::Json;
use crate::model::{Act, Call};

pub const SHELL: &str = "run_shell_command";
pub const DELEGATE: &str = "agent";
pub const ASK: &str = "ask_user_question";
pub const EXIT_PLAN_MODE: &str = "exit_plan_mode";

const WRITE: Does = Does::Write {
    path: &["file_path"],
    content: &["content"],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &[SHELL],
        does: Does::Run {
            command: &["command"],
            folder: &["directory"],
        },
    },
    Tool {
        names: &["read_file"],
        does: Does::Read {
            path: &["file_path", "absolute_path"],
        },
    },
    Tool {
        names: &["grep_search", "glob", "list_directory"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["write_file", "edit"],
        does: Does::Special(edit_of_clients_file),
    },
    Tool {
        names: &["write_file"],
        does: WRITE,
    },
    Tool {
        names: &["edit", "notebook_edit"],
        does: Does::Replace {
            path: &["file_path", "notebook_path"],
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["replace_all"],
            list: &[],
        },
    },
    Tool {
        names: &["todo_write"],
        does: Does::SetTodos {
            list: &["todos"],
            text: &["content"],
        },
    },
    Tool {
        names: &[EXIT_PLAN_MODE],
        does: Does::Plan { text: &["plan"] },
    },
    Tool {
        names: &[ASK],
        does: Does::Ask,
    },
    Tool {
        names: &[DELEGATE],
        does: Does::Delegate {
            task: &["description", "prompt"],
        },
    },
];

/// The model reaches the tools of MCP servers, and some of the client's, through `tool_call`.
pub fn call(id: Json, name: Json, arguments: Json, cwd: Option<&str>) -> Call {
    if name.is("tool_call") && arguments.get("name").exists() {
        let input = arguments.get("arguments").json_text();
        return tools::call(TOOLS, id, arguments.get("name"), &input, cwd);
    }
    tools::call(TOOLS, id, name, &arguments.json_text(), cwd)
}

/// The client keeps its memories and plans with the same tools as the project's files.
fn edit_of_clients_file(input: &str, cwd: Option<&str>) -> Option<Act> {
    const OWN_FOLDERS: &[&str] = &["/.qwen/projects/", "/.qwen/memories/", "/.qwen/plans/"];
    // This spares nearly every edit from being parsed twice.
    if !input.contains(".qwen") {
        return None;
    }
    let Act::Edit { edits } = WRITE.act(input, cwd)? else {
        return None;
    };
    let path = &edits.first()?.path;
    let is_own = OWN_FOLDERS.iter().any(|folder| path.contains(folder));
    is_own.then_some(Act::Other)
}
