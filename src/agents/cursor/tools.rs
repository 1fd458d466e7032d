//! What Cursor's tools do. The capitalised names are its agent's, and the others its editor's.

use crate::agents::tools::{Does, Tool, arguments};
use crate::io::json::Members;
use crate::model::{Act, TodoUpdate};

const PATH: &[&str] = &[
    "path",
    "file_path",
    "target_file",
    "targetFile",
    "relativeWorkspacePath",
];

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["Shell", "run_terminal_cmd", "run_terminal_command_v2"],
        does: Does::Run {
            command: &["command"],
            folder: &["working_directory", "cwd"],
        },
    },
    Tool {
        names: &["Read", "ReadFile", "read_file", "read_file_v2"],
        does: Does::Read { path: PATH },
    },
    Tool {
        names: &["Grep", "Glob", "grep"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["Write", "write"],
        does: Does::Write {
            path: PATH,
            content: &["contents", "content"],
        },
    },
    Tool {
        names: &[
            "StrReplace",
            "EditFile",
            "search_replace",
            "edit_file",
            "edit_file_v2",
        ],
        does: Does::Replace {
            path: PATH,
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["replace_all"],
            list: &["edits"],
        },
    },
    Tool {
        names: &["Delete", "delete_file"],
        does: Does::Delete { path: PATH },
    },
    Tool {
        names: &["ApplyPatch", "apply_patch"],
        does: Does::Patch {
            text: &["patch", "input"],
        },
    },
    Tool {
        names: &["TodoWrite", "todo_write"],
        does: Does::Unmistakable(write_todos),
    },
    Tool {
        names: &["CreatePlan", "create_plan"],
        does: Does::Plan { text: &["plan"] },
    },
    Tool {
        names: &["AskQuestion"],
        does: Does::Ask,
    },
    Tool {
        names: &["Task", "Subagent", "task_v2"],
        does: Does::Delegate {
            task: &["description"],
        },
    },
];

/// With `merge`, a call gives only the todos that change, by their ids.
fn write_todos(input: &str, _: Option<&str>) -> Option<Act> {
    let arguments = arguments(input)?;
    let merge: bool = arguments.get("merge").parse()?;
    let update = |item: Members| {
        let text = item.get("content").nonblank();
        let id = item.get("id").id().or(text.clone())?;
        TodoUpdate::new(id, text, item.get("status").text().as_deref())
    };
    let items: Vec<Members> = arguments.get("todos").parse()?;
    let updates = items.into_iter().filter_map(update).collect();
    Some(Act::UpdateTodos {
        updates,
        starts_over: !merge,
    })
}
