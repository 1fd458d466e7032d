//! Copilot Chat in VS Code. A session is one JSON document with a list of requests, stored as it
//! is or as a log of changes to it.
//!
//! A request tells twice what happened. Its `response` is what the window showed, with exit codes
//! and edited files. Its `rounds` are what the model sent and got, with the calls' arguments. Only
//! the first is always there, so that is read, and filled in from the second.

mod activity;
mod dialogs;
mod format;
mod invocation;
mod log;
mod part;
mod request;
mod response;
mod rounds;
mod store;
mod tools;

use super::{Agent, CallerVariables, Root, editor};

const STABLE: [Root; 3] = editor::roots("Code");
const INSIDERS: [Root; 3] = editor::roots("Code - Insiders");

pub static AGENT: Agent = Agent {
    name: "vscode",
    label: "VS Code",
    format: &format::VsCodeFormat,
    store: Some(&store::VsCodeStore),
    roots: &[
        STABLE[0],
        STABLE[1],
        STABLE[2],
        INSIDERS[0],
        INSIDERS[1],
        INSIDERS[2],
    ],
    tools: tools::TOOLS,
    tags: &[
        "conversation-summary",
        "modeInstructions",
        "reminderInstructions",
        "userRequest",
    ],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables {
        session_id: None,
        markers: &["COPILOT_AGENT"],
        borrowed_markers: &[],
    },
    output_limit: None,
    writer: None,
    host: None,
};
