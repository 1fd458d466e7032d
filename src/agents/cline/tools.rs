//! Cline's tools.

use super::team;
use crate::agents::tools::{Does, Tool, arguments};
use crate::base::paths;
use crate::model::{Act, Change, FileEdit};

pub const RUN_COMMANDS: &str = "run_commands";
pub const READ_FILES: &str = "read_files";
pub const ASK: &str = "ask_question";
/// It ends a run without a terminal, and its `summary` is the last answer.
pub const SUBMIT: &str = "submit_and_exit";
pub const START_ACTING: &str = "switch_to_act_mode";

pub const TOOLS: &[Tool] = &[
    // These two take lists, which `batch` has taken apart.
    Tool {
        names: &[RUN_COMMANDS],
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
    Tool {
        names: &[READ_FILES],
        does: Does::Read {
            path: &["path", "file_path", "filePath"],
        },
    },
    Tool {
        names: &["search_codebase"],
        does: Does::Search {
            subject: &["queries"],
            folder: &[],
        },
    },
    Tool {
        names: &["editor"],
        does: Does::Special(new_file),
    },
    // An insertion has no old text, and so is a change that cannot be rebuilt.
    Tool {
        names: &["editor"],
        does: Does::Replace {
            path: &["path"],
            old: &["old_text"],
            new: &["new_text"],
            everywhere: &[],
            list: &[],
        },
    },
    Tool {
        names: &["apply_patch"],
        does: Does::Patch { text: &["input"] },
    },
    Tool {
        names: &[ASK],
        does: Does::Ask,
    },
    Tool {
        names: &["spawn_agent", "ux_verifier", team::RUN_TASK],
        does: Does::Delegate { task: &["task"] },
    },
    Tool {
        names: &["team_task"],
        does: Does::Special(team::change_of_task),
    },
];

/// Given new text and no place for it, the editor makes a file. It never overwrites one.
fn new_file(input: &str, cwd: Option<&str>) -> Option<Act> {
    let arguments = arguments(input)?;
    if arguments.get("insert_line").exists() || !arguments.get("old_text").str().is_empty() {
        return None;
    }
    let edit = FileEdit {
        path: paths::resolve(cwd, &arguments.get("path").nonblank()?),
        change: Change::Create(arguments.get("new_text").text()?.into()),
    };
    Some(Act::Edit { edits: vec![edit] })
}
