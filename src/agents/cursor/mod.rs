//! Cursor. It keeps sessions in three places, each with a format of its own:
//!
//! - `transcript` reads the files that its agent writes, and `old_text` their earlier form.
//! - `cli` reads the databases of its command-line client.
//! - `desktop` reads the editor's one database.
//!
//! A session can be both a transcript and a database's chat. `store` joins the two.

mod bubble;
mod cli;
mod desktop;
mod format;
mod layout;
mod message;
mod metadata;
mod old_text;
mod skipped;
mod store;
mod tools;
mod transcript;
mod workspaces;

use super::{Agent, CallerVariables, Root, editor};

const ROOT: Root = Root {
    variable: None,
    default: ".cursor",
    below: "",
};

/// Where the command-line client can be told to keep its transcripts.
const DATA_ROOT: Root = Root {
    variable: Some("CURSOR_DATA_DIR"),
    ..ROOT
};

/// Where it can be told to keep its databases.
const CONFIG_ROOTS: [Root; 2] = [
    Root {
        variable: Some("CURSOR_CONFIG_DIR"),
        ..ROOT
    },
    Root {
        variable: Some("XDG_CONFIG_HOME"),
        default: ".config",
        below: "cursor",
    },
];

const DESKTOP_ROOTS: [Root; 3] = editor::roots("Cursor");

pub static AGENT: Agent = Agent {
    name: "cursor",
    label: "Cursor",
    format: &format::CursorFormat,
    store: Some(&store::CursorStore),
    roots: &[
        ROOT,
        DATA_ROOT,
        CONFIG_ROOTS[0],
        CONFIG_ROOTS[1],
        DESKTOP_ROOTS[0],
        DESKTOP_ROOTS[1],
        DESKTOP_ROOTS[2],
    ],
    tools: tools::TOOLS,
    tags: &[
        "attached_files",
        "environment_context",
        "manually_attached_skills",
        "open_and_recently_viewed_files",
        "system_reminder",
        "user_info*",
        "user_instructions*",
        "user_query*",
    ],
    limit_words: &["hit your"],
    added_words: &[],
    caller: CallerVariables {
        session_id: None,
        markers: &["CURSOR_AGENT"],
        borrowed_markers: &[],
    },
    output_limit: None,
    writer: None,
    host: None,
};
