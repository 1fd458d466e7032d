//! OpenCode. One database holds every session. It also holds the user's tokens, so only the tables
//! that `database` names are read.

mod database;
mod edits;
mod jobs;
mod message;
mod outcomes;
mod store;
mod variant;

pub use jobs::Job;
pub use variant::Variant;

use super::tools::{Does, Tool};
use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const DATA: Root = Root {
    variable: Some("XDG_DATA_HOME"),
    default: ".local/share",
    below: "opencode",
};

static VARIANT: Variant = Variant {
    agent: &AGENT,
    data: DATA,
    database_variable: "OPENCODE_DB",
    // Its forks come before it in the registry, and take their own databases.
    owns: |_, _| Ok(true),
    closing_tools: &[],
    has_exact_diffs: false,
    jobs_in: |_, _, _| Vec::new(),
    clients_prompt: |_| None,
};

pub static AGENT: Agent = Agent {
    name: "opencode",
    label: "OpenCode",
    format: &VARIANT,
    store: Some(&VARIANT),
    roots: &[DATA],
    tools: TOOLS,
    tags: &["skill_content", "system-reminder"],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables {
        session_id: Some("OPENCODE_SESSION_ID"),
        markers: &["OPENCODE"],
        borrowed_markers: &[],
    },
    output_limit: Some(51_200),
    writer: None,
    host: Some(Host {
        program: "opencode",
        config: Root {
            variable: Some("XDG_CONFIG_HOME"),
            default: ".config",
            below: "opencode",
        },
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["--prompt"]),
        resume: &["--session", "{}"],
        resumes_with_prompt: false,
        mcp: Some(McpHost {
            client_name: "opencode",
            session_in_meta: None,
            add: &["mcp", "add", MCP_SERVER, "--", "{}", "mcp"],
            remove: &[],
        }),
        session_variables: &["OPENCODE", "OPENCODE_SESSION_ID", "OPENCODE_PID"],
    }),
};

/// Version 1 names a file with the first of these, and version 2 with the second.
const PATH: &[&str] = &["filePath", "path"];

const TOOLS: &[Tool] = &[
    RUN, READ, SEARCH, WRITE, EDIT, PATCH, SET_TODOS, ASK, DELEGATE,
];

pub const RUN: Tool = Tool {
    names: &["bash", "shell"],
    does: Does::Run {
        command: &["command"],
        folder: &["workdir"],
    },
};

pub const READ: Tool = Tool {
    names: &["read"],
    does: Does::Read { path: PATH },
};

pub const SEARCH: Tool = Tool {
    names: &["grep", "glob", "list"],
    does: Does::Search {
        subject: &["pattern"],
        folder: &["path"],
    },
};

pub const WRITE: Tool = Tool {
    names: &["write"],
    does: Does::Write {
        path: PATH,
        content: &["content"],
    },
};

pub const EDIT: Tool = Tool {
    names: &["edit", "multiedit"],
    does: Does::Replace {
        path: PATH,
        old: &["oldString"],
        new: &["newString"],
        everywhere: &["replaceAll"],
        list: &["edits"],
    },
};

pub const PATCH: Tool = Tool {
    names: &["apply_patch", "patch"],
    does: Does::Patch {
        text: &["patchText"],
    },
};

pub const SET_TODOS: Tool = Tool {
    names: &["todowrite"],
    does: Does::SetTodos {
        list: &["todos"],
        text: &["content"],
    },
};

pub const ASK: Tool = Tool {
    names: &["question"],
    does: Does::Ask,
};

pub const DELEGATE: Tool = Tool {
    names: &["task", "subagent"],
    does: Does::Delegate {
        task: &["description"],
    },
};
