//! Kimi Code's tools.

use crate::agents::tools::{Does, Tool};
use crate::io::json::Json;
use crate::model::{Act, Change, FileEdit};

const WRITE: Does = Does::Write {
    path: &["path"],
    content: &["content"],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: &["Bash"],
        does: Does::Run {
            command: &["command"],
            folder: &["cwd"],
        },
    },
    Tool {
        names: &["Read", "ReadMediaFile"],
        does: Does::Read { path: &["path"] },
    },
    Tool {
        names: &["Grep", "Glob"],
        does: Does::Search {
            subject: &["pattern"],
            folder: &["path"],
        },
    },
    Tool {
        names: &["Write", "Edit"],
        does: Does::Special(unusual_edit),
    },
    Tool {
        names: &["Write"],
        does: WRITE,
    },
    Tool {
        names: &["Edit"],
        does: Does::Replace {
            path: &["path"],
            old: &["old_string"],
            new: &["new_string"],
            everywhere: &["replace_all"],
            list: &[],
        },
    },
    Tool {
        names: &["TodoList"],
        does: Does::SetTodos {
            list: &["todos"],
            text: &["title"],
        },
    },
    Tool {
        names: &["ExitPlanMode"],
        does: Does::Plan { text: &[] },
    },
    Tool {
        names: &["AskUserQuestion"],
        does: Does::Ask,
    },
    Tool {
        names: &["Agent", "AgentSwarm"],
        does: Does::Delegate {
            task: &["description", "prompt"],
        },
    },
];

/// An edit of the client's own plan, or a write that adds to a file's end.
fn unusual_edit(input: &str, cwd: Option<&str>) -> Option<Act> {
    // This spares nearly every edit from being parsed twice.
    if !input.contains("plans") && !input.contains("\"append\"") {
        return None;
    }
    let Act::Edit { mut edits } = WRITE.act(input, cwd)? else {
        return None;
    };
    let FileEdit { path, change } = edits.pop()?;
    let appends = Json::of(input).get("mode").is("append");
    match change {
        Change::Write(text) if is_plan_file(&path) && !appends => Some(Act::Plan {
            text,
            is_draft: true,
        }),
        _ if is_plan_file(&path) => Some(Act::Other),
        Change::Write(text) if appends => {
            let change = Change::Append(text);
            Some(Act::Edit {
                edits: vec![FileEdit { path, change }],
            })
        }
        _ => None,
    }
}

/// Whether `path` is like `~/.kimi-code/sessions/wd_app_1/session_2/agents/main/plans/x.md`.
fn is_plan_file(path: &str) -> bool {
    path.contains("/sessions/wd_") && path.rsplit('/').nth(1) == Some("plans")
}
