//! What Codex's tools do.

use super::script;
use crate::agents::patch;
use crate::agents::tools::{Does, Tool, arguments};
use crate::base::paths;
use crate::base::text::starts_with_one_of;
use crate::io::json::Json;
use crate::model::{Act, Change, FileEdit};

const UPDATE_PLAN: Does = Does::SetTodos {
    list: &["plan"],
    text: &["step"],
};

pub const SHELLS: &[&str] = &["exec_command", "shell", "shell_command"];
const RUN: Does = Does::Run {
    command: &["cmd", "command"],
    folder: &["workdir", "working_directory"],
};

pub const TOOLS: &[Tool] = &[
    Tool {
        names: SHELLS,
        does: Does::Special(patch_in_command),
    },
    Tool {
        names: SHELLS,
        does: RUN,
    },
    Tool {
        names: &["view_image"],
        does: Does::Read { path: &["path"] },
    },
    Tool {
        names: &["apply_patch"],
        does: Does::Patch {
            text: &["input", "patch"],
        },
    },
    Tool {
        names: &["update_plan"],
        does: UPDATE_PLAN,
    },
    Tool {
        names: &["exec"],
        does: Does::Special(plan_in_script),
    },
    Tool {
        names: &["exec"],
        does: Does::Special(|script, _| {
            script::prints_only_handoff(script).then_some(Act::GetHandoff)
        }),
    },
    Tool {
        names: &["request_user_input"],
        does: Does::Ask,
    },
    Tool {
        names: &["spawn_agent"],
        does: Does::Delegate {
            task: &["task_name"],
        },
    },
    // `events` makes calls in these two forms out of what the client logs.
    Tool {
        names: &["apply_patch"],
        does: Does::Special(applied_patch),
    },
    Tool {
        names: &["plan"],
        does: Does::Special(proposed_plan),
    },
];

/// The client takes a command that only runs `apply_patch` for a call of that tool.
fn patch_in_command(input: &str, cwd: Option<&str>) -> Option<Act> {
    const OPENING: &str = "*** Begin Patch";
    if !input.contains(OPENING) {
        return None;
    }
    let Act::Run { command, mut cwd } = RUN.act(input, cwd)? else {
        return None;
    };
    let mut before_patch = command.split_once(OPENING)?.0.trim_start();
    if let Some((folder, rest)) = before_patch
        .strip_prefix("cd ")
        .and_then(|it| it.split_once("&&"))
    {
        let folder = folder.trim_matches([' ', '"', '\'']);
        cwd = Some(paths::resolve(cwd.as_deref(), folder));
        before_patch = rest.trim_start();
    }
    if !starts_with_one_of(before_patch, &["apply_patch", "applypatch"]) {
        return None;
    }
    // As one word of a list, the patch has not been quoted for a shell.
    let words: Vec<String> = Json::of(input).get("command").parse().unwrap_or_default();
    let text = words.last().unwrap_or(&command);
    Some(Act::Edit {
        edits: patch::edits(&text[text.find(OPENING)?..], cwd.as_deref()),
    })
}

/// In code mode the todo list leaves no event, and is only in the script. An import has the
/// script in a member called `input`.
fn plan_in_script(input: &str, cwd: Option<&str>) -> Option<Act> {
    let imported = Json::of(input).get("input").text();
    let script = imported.as_deref().unwrap_or(input);
    let (_, argument) = script.rsplit_once("tools.update_plan(")?;
    UPDATE_PLAN.act(&script::object_literal(argument), cwd)
}

fn proposed_plan(input: &str, _: Option<&str>) -> Option<Act> {
    Some(Act::Plan {
        text: arguments(input)?.get("plan").text()?.into(),
        is_draft: true,
    })
}

/// The client logs a patch as the change of each file, under that file's path.
fn applied_patch(input: &str, cwd: Option<&str>) -> Option<Act> {
    let files: serde_json::Map<_, _> = arguments(input)?.get("changes").parse()?;
    let mut edits = Vec::new();
    let mut add = |path: &str, change| {
        edits.push(FileEdit {
            path: paths::resolve(cwd, path),
            change,
        })
    };
    for (path, file) in &files {
        let change = match (file["type"].as_str(), file["content"].as_str()) {
            (Some("add"), Some(content)) => Change::Create(content.into()),
            (Some("delete"), Some(content)) => Change::DeleteKnown(content.into()),
            (Some("delete"), _) => Change::Delete,
            _ => patch::change_of_diff(file["unified_diff"].as_str().unwrap_or_default()),
        };
        match file["move_path"].as_str() {
            Some(new_path) => {
                add(path, Change::MoveTo(paths::resolve(cwd, new_path)));
                add(new_path, change);
            }
            None => add(path, change),
        }
    }
    Some(Act::Edit { edits })
}
