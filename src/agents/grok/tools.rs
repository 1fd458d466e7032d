//! What Grok Build's tools do.
//!
//! `todo_write` is not here, as a call may give only ids. The log has the whole list after each.

use crate::agents::own_files;
use crate::agents::tools::{Does, Tool, act_of, arguments};
use crate::model::{Act, Change};

const WRITE: Does = Does::Write {
    path: &["file_path"],
    content: &["content"],
};

const REPLACE: Does = Does::Replace {
    path: &["file_path"],
    old: &["old_string"],
    new: &["new_string"],
    everywhere: &["replace_all"],
    list: &[],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["write", "search_replace"],
        does: Does::Unmistakable(edit_of_clients_file),
    },
    Tool {
        names: &["search_replace"],
        does: Does::Special(replace_nothing),
    },
    Tool {
        names: &["run_terminal_command"],
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
    Tool {
        names: &["read_file"],
        does: Does::Read {
            path: &["target_file"],
        },
    },
    Tool {
        names: &["grep", "list_dir"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path", "target_directory"],
        },
    },
    Tool {
        names: &["write"],
        does: WRITE,
    },
    Tool {
        names: &["search_replace"],
        does: REPLACE,
    },
    // The call is empty. The plan is in the file that was written before, and in the result.
    Tool {
        names: &["exit_plan_mode"],
        does: Does::Plan { text: &["plan"] },
    },
    Tool {
        names: &["ask_user_question"],
        does: Does::Ask,
    },
    Tool {
        names: &["spawn_subagent"],
        does: Does::Delegate {
            task: &["description"],
        },
    },
    Tool {
        names: &["use_tool"],
        does: Does::Special(use_servers_tool),
    },
];

fn edit_of_clients_file(input: &str, cwd: Option<&str>) -> Option<Act> {
    // This spares nearly every edit from being parsed twice.
    if !input.contains("sessions") && !input.contains(".grok") {
        return None;
    }
    own_files::set_aside(WRITE.act(input, cwd)?, is_clients_file)
}

/// A store that was moved is still known by its percent-encoded folders.
fn is_clients_file(path: &str) -> bool {
    let marks = ["/.grok/sessions/", "/.grok/memory/", "/sessions/%2F"];
    marks.iter().any(|mark| path.contains(mark))
}

/// With no text to replace, the new text is the whole file.
fn replace_nothing(input: &str, cwd: Option<&str>) -> Option<Act> {
    if !input.contains("\"\"") {
        return None;
    }
    let Act::Edit { mut edits } = REPLACE.act(input, cwd)? else {
        return None;
    };
    let edit = edits.first_mut()?;
    match &edit.change {
        Change::Replace(only) if only[0].old.is_empty() => {
            edit.change = Change::Write(only[0].new.clone());
            Some(Act::Edit { edits })
        }
        _ => None,
    }
}

/// The tools of all MCP servers are called through this one.
fn use_servers_tool(input: &str, _: Option<&str>) -> Option<Act> {
    let name = arguments(input)?.get("tool_name").str();
    let act = act_of(&[], &name, "{}", None);
    matches!(act, Act::GetHandoff).then_some(act)
}
