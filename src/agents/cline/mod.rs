//! Cline. A session is a folder of JSON files, which its command-line client and its extension
//! write alike:
//!
//! - `<id>.json` is the manifest, with the project's folder and the title.
//! - `<id>.messages.json` has the messages. Any other file with that ending is a subagent's.
//! - `<id>.compaction.json` has what the model gets in place of the first messages.
//!
//! An undo or a fork starts a new session, so every message of a file counts.

mod batch;
mod compaction;
mod edits;
mod format;
mod message;
mod plan;
mod results;
mod store;
mod team;
mod tools;
mod transcript;
mod words;

use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const HOME: Root = Root {
    variable: Some("CLINE_DIR"),
    default: ".cline",
    below: "",
};

const SESSIONS: Root = Root {
    below: "data/sessions",
    ..HOME
};

/// The command-line client sets the first, and the extension the second.
const MARKERS: &[&str] = &["CLINE_CONNECTOR_CLI_LAUNCH", "CLINE_ACTIVE"];

pub static AGENT: Agent = Agent {
    name: "cline",
    label: "Cline",
    format: &format::ClineFormat,
    store: Some(&store::ClineStore),
    roots: &[SESSIONS],
    tools: tools::TOOLS,
    tags: &[
        "command-instructions",
        "file_content",
        "hook_context",
        "mode_notice",
        "user_command",
        "user_input",
    ],
    limit_words: &[],
    added_words: &["path"],
    caller: CallerVariables {
        session_id: None,
        markers: MARKERS,
        borrowed_markers: &[],
    },
    output_limit: Some(8_000),
    writer: None,
    host: Some(Host {
        program: "cline",
        config: HOME,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["-i"]),
        resume: &["--id", "{}"],
        resumes_with_prompt: false,
        mcp: Some(McpHost {
            client_name: "@cline/core",
            session_in_meta: None,
            add: &["mcp", "add", MCP_SERVER, "--yes", "--", "{}", "mcp"],
            remove: &["mcp", "remove", MCP_SERVER],
        }),
        session_variables: MARKERS,
    }),
};
