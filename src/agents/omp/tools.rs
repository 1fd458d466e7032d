//! What oh-my-pi's tools do.

use super::{edits, todos};
use crate::agents::tools::{Does, Tool, arguments};
use crate::base::paths;
use crate::io::json::Json;
use crate::model::Act;
use crate::shell;

pub const ADDRESSED: Tool = Tool {
    names: &["read", "write", "edit"],
    does: Does::Special(use_address),
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["bash"],
        does: Does::Run {
            command: &["command"],
            folder: &["cwd"],
        },
    },
    ADDRESSED,
    Tool {
        names: &["read"],
        does: Does::Read { path: &["path"] },
    },
    Tool {
        names: &["grep", "glob"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["write"],
        does: Does::Write {
            path: &["path"],
            content: &["content"],
        },
    },
    Tool {
        names: &["edit"],
        does: Does::Special(edits::in_patch),
    },
    Tool {
        names: &["edit"],
        does: Does::Replace {
            path: &["path"],
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["replace_all"],
            list: &["edits"],
        },
    },
    Tool {
        names: &["todo"],
        does: Does::Special(todos::change),
    },
    Tool {
        names: &["ask"],
        does: Does::Ask,
    },
    Tool {
        names: &["task"],
        does: Does::Special(delegate),
    },
    Tool {
        names: &["hub"],
        does: Does::Special(start_process),
    },
];

/// A path can be an address instead. `xd://` calls another tool, and `local://` is a file of the
/// session's own, such as its plan.
fn use_address(input: &str, _: Option<&str>) -> Option<Act> {
    if !input.contains("://") {
        return None;
    }
    let arguments = arguments(input)?;
    let path = arguments.get("path").text()?;
    let (scheme, name) = path.split_once("://")?;
    let is_plan = scheme == "local" && name.to_lowercase().ends_with("plan.md");
    Some(match arguments.get("content").nonblank() {
        Some(text) if is_plan => Act::Plan {
            text,
            is_draft: true,
        },
        _ => Act::Other,
    })
}

/// One call can start several subagents.
fn delegate(input: &str, _: Option<&str>) -> Option<Act> {
    let list = arguments(input)?.get("tasks");
    let items = list.parse().unwrap_or_else(|| vec![Json::of(input)]);
    let tasks: Vec<String> = items
        .iter()
        .filter_map(|item| item.get("task").or(item.get("assignment")).nonblank())
        .collect();
    if tasks.is_empty() {
        return None;
    }
    Some(Act::Delegate {
        task: tasks.join("; "),
    })
}

/// `hub` starts a program in the background, among much else.
fn start_process(input: &str, cwd: Option<&str>) -> Option<Act> {
    let arguments = arguments(input)?;
    if !arguments.get("op").is("start") {
        return None;
    }
    let mut command = shell::quote(&arguments.get("application").text()?);
    for word in arguments.get("args").items() {
        command += &format!(" {}", shell::quote(&word.str()));
    }
    let cwd = match arguments.get("cwd").nonblank() {
        Some(folder) => Some(paths::resolve(cwd, &folder)),
        None => cwd.map(str::to_owned),
    };
    Some(Act::Run { command, cwd })
}
