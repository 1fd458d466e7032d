//! Kilo Code, a fork of OpenCode 1. OpenCode's reader reads its database, and this folder has what
//! Kilo adds.

mod plans;
mod processes;

use std::path::Path;

use rusqlite::Connection;

use super::opencode::{self, Variant};
use super::tools::{Does, Tool};
use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};
use crate::io::{files, sqlite};
use crate::model::{Turn, Voice};

const DATA: Root = Root {
    variable: Some("XDG_DATA_HOME"),
    default: ".local/share",
    below: "kilo",
};

static VARIANT: Variant = Variant {
    agent: &AGENT,
    data: DATA,
    database_variable: "KILO_DB",
    owns,
    closing_tools: &["plan_exit"],
    has_exact_diffs: true,
    jobs_in: processes::jobs_in,
    clients_prompt,
};

pub static AGENT: Agent = Agent {
    name: "kilo",
    label: "Kilo Code",
    format: &VARIANT,
    store: Some(&VARIANT),
    roots: &[DATA],
    tools: TOOLS,
    tags: &[
        "available_skills",
        "environment_details",
        "shell_metadata",
        "skill_content",
        "system-reminder",
        "task_result",
    ],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables {
        session_id: None,
        markers: &["KILO"],
        borrowed_markers: &["OPENCODE"],
    },
    output_limit: Some(45_000),
    writer: None,
    host: Some(Host {
        program: "kilo",
        config: Root {
            variable: Some("XDG_CONFIG_HOME"),
            default: ".config",
            below: "kilo",
        },
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["--prompt"]),
        resume: &["--session", "{}"],
        resumes_with_prompt: false,
        mcp: Some(McpHost {
            client_name: "kilo",
            session_in_meta: None,
            add: &["mcp", "add", MCP_SERVER, "--", "{}", "mcp"],
            remove: &[],
        }),
        session_variables: &[
            "AGENT",
            "KILO",
            "KILO_PID",
            "KILO_PROCESS_ROLE",
            "KILO_RUN_ID",
            "OPENCODE",
        ],
    }),
};

const TOOLS: &[Tool] = &[
    Tool {
        names: &["write", "edit"],
        does: Does::Special(plans::draft),
    },
    Tool {
        names: &[processes::TOOL],
        does: Does::Special(processes::start),
    },
    opencode::RUN,
    opencode::READ,
    opencode::SEARCH,
    opencode::WRITE,
    opencode::EDIT,
    opencode::PATCH,
    opencode::SET_TODOS,
    opencode::ASK,
    opencode::DELEGATE,
];

/// Its sessions look like OpenCode's, but for their version: Kilo's releases went from 1 to 7.
/// Newer ones add tables, and a database of the first has only its name to go by.
fn owns(database: &Connection, path: &Path) -> rusqlite::Result<bool> {
    const OWN_TABLE: &str = "SELECT 1 FROM sqlite_master WHERE name GLOB 'kilo_*'";
    const OWN_VERSION: &str = "SELECT 1 FROM session WHERE CAST(version AS INTEGER) >= 7";
    if database.prepare(OWN_TABLE)?.exists([])? || files::stem(path) == AGENT.name {
        return Ok(true);
    }
    Ok(sqlite::has_column(database, "session", "version")?
        && database.prepare(OWN_VERSION)?.exists([])?)
}

fn clients_prompt(text: &str) -> Option<Vec<Turn>> {
    // The model wrote this to itself, when it set a timer.
    if text.starts_with("[scheduled wakeup] ") {
        return Some(vec![Turn::saying(Voice::Note, text)]);
    }
    plans::handover(text)
}
