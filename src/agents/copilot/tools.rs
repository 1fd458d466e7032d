//! What Copilot's tools do. It has none for todos, which the model keeps with SQL.

use crate::agents::own_files;
use crate::agents::tools::{Does, Tool};
use crate::model::Act;

pub const SHELLS: &[&str] = &["bash", "powershell"];
pub const APPLY_PATCH: &str = "apply_patch";
pub const TASK_COMPLETE: &str = "task_complete";

/// These ask after a shell that goes on in the background, or act on it.
pub const POLLS: &[&str] = &[
    "read_bash",
    "write_bash",
    "stop_bash",
    "read_powershell",
    "write_powershell",
    "stop_powershell",
];

const CREATE: Does = Does::Write {
    path: &["path"],
    content: &["file_text"],
};

const PATCH: Does = Does::Patch {
    text: &["input", "patch"],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["create", "edit", APPLY_PATCH],
        does: Does::Unmistakable(edit_of_clients_file),
    },
    Tool {
        names: SHELLS,
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
    Tool {
        names: &["view"],
        does: Does::Read { path: &["path"] },
    },
    Tool {
        names: &["grep", "rg", "glob"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["create"],
        does: CREATE,
    },
    Tool {
        names: &["edit"],
        does: Does::Replace {
            path: &["path"],
            old: &["old_str"],
            new: &["new_str"],
            everywhere: &[],
            list: &[],
        },
    },
    Tool {
        names: &[APPLY_PATCH],
        does: PATCH,
    },
    Tool {
        names: &["exit_plan_mode"],
        does: Does::Plan { text: &["summary"] },
    },
    Tool {
        names: &["ask_user"],
        does: Does::Ask,
    },
    Tool {
        names: &["task"],
        does: Does::Delegate {
            task: &["description"],
        },
    },
];

/// The model keeps its plan and its notes in the session's own folder.
fn edit_of_clients_file(input: &str, cwd: Option<&str>) -> Option<Act> {
    // This spares nearly every edit from being parsed twice.
    if !input.contains("session-state") {
        return None;
    }
    let act = CREATE.act(input, cwd).or_else(|| PATCH.act(input, cwd))?;
    own_files::set_aside(act, is_in_sessions_folder)
}

/// A project may have a `session-state` of its own, but hardly with a UUID in it.
fn is_in_sessions_folder(path: &str) -> bool {
    let Some((_, below)) = path.split_once("/session-state/") else {
        return false;
    };
    let (id, _) = below.split_once('/').unwrap_or_default();
    id.len() == 36 && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}
