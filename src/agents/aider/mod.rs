//! Aider. Every run in a project appends to one Markdown file there, which has the user's input,
//! the model's answers and the client's notices. There are no tools, so the calls here are made of
//! what the notices say was done.
//!
//! The file can come with a cloned repository. No path or setting in the project is followed.

mod blocks;
mod chats;
mod checks;
mod conversation;
mod edits;
mod format;
mod input;
mod notice;
mod progress;
mod proposals;
mod settings;
mod store;
mod typed;

use super::tools::{self, Does, Tool};
use super::{Agent, CallerVariables};
use crate::model::{Act, Call, Outcome, Output, Turn};

pub static AGENT: Agent = Agent {
    name: "aider",
    label: "Aider",
    format: &format::AiderFormat,
    store: Some(&store::AiderStore),
    roots: &[],
    tools: TOOLS,
    tags: &["thinking-content-*"],
    limit_words: &[],
    added_words: &[],
    // Its commands get only its libraries' variables, which other programs set too.
    caller: CallerVariables::NONE,
    output_limit: None,
    writer: None,
    host: None,
};

const EDIT: &str = "apply_edit";
const WRITE: &str = "apply_whole_file";
const DELETE: &str = "apply_deletion";
const RUN: &str = "run_shell";

const TOOLS: &[Tool] = &[
    Tool {
        names: &[EDIT],
        does: Does::Replace {
            path: &["path"],
            old: &["search"],
            new: &["replace"],
            everywhere: &[],
            list: &["blocks"],
        },
    },
    Tool {
        names: &[WRITE],
        does: Does::Write {
            path: &["path"],
            content: &["content"],
        },
    },
    Tool {
        names: &[DELETE],
        does: Does::Delete { path: &["path"] },
    },
    Tool {
        names: &[RUN],
        does: Does::Run {
            command: &["command"],
            folder: &[],
        },
    },
];

/// It needs no id, as its result comes straight after it.
fn call(name: &str, input: serde_json::Value, cwd: Option<&str>) -> Call {
    let input = input.to_string();
    Call {
        id: None,
        act: tools::act_of(TOOLS, name, &input, cwd),
        name: name.into(),
        input,
        is_built_in: true,
    }
}

/// A command's call and its result.
fn turns_of_command(command: &str, output: &str, outcome: Outcome, cwd: Option<&str>) -> [Turn; 2] {
    let call = Call {
        id: None,
        name: RUN.into(),
        input: serde_json::json!({"command": command}).to_string(),
        act: Act::Run {
            command: command.into(),
            cwd: cwd.map(str::to_owned),
        },
        is_built_in: true,
    };
    let result = Output::new(None, output, outcome);
    [Turn::calling(call), Turn::answering([result])]
}
