//! oh-my-pi, a fork of Pi. Pi's reader reads its tree of entries, and this folder has what the fork
//! adds.

mod edits;
mod format;
mod jobs;
mod store;
mod subagents;
mod todos;
mod tools;
mod turns;
mod walk;

pub use tools::ADDRESSED;

use super::pi::Variant;
use super::{Agent, CallerVariables, FirstPrompt, Host, McpHost, Root};

/// It obeys Pi's variable.
const ROOT: Root = Root {
    variable: Some("PI_CODING_AGENT_DIR"),
    default: ".omp/agent",
    below: "",
};

/// A user can have it move its sessions here.
const DATA: Root = Root {
    variable: Some("XDG_DATA_HOME"),
    default: ".local/share",
    below: "omp",
};

static VARIANT: Variant = Variant {
    agent: &AGENT,
    is_titled_at_start: true,
    own_types: &[
        "credential_pin",
        "mcp_tool_selection",
        "mode_change",
        "model_usage",
        "service_tier_change",
        "session_init",
        "title",
        "title_change",
        "ttsr_injection",
    ],
    own_roles: &["developer", "fileMention", "pythonExecution"],
    clearing_type: Some("reset_boundary"),
    turns: turns::turns,
    ending: turns::ending,
    // Merely opening and closing a session writes a `custom` entry.
    is_activity: |entry| entry.is_activity() && !entry.kind.is("custom"),
};

pub static AGENT: Agent = Agent {
    name: "omp",
    label: "oh-my-pi",
    format: &format::OmpFormat,
    store: Some(&store::OmpStore),
    roots: &[ROOT, DATA],
    tools: tools::TOOLS,
    tags: &[
        "critical",
        "file",
        "goal_context",
        "irc",
        "skill",
        "system-injection",
        "system-interrupt",
        "system-notice",
        "system-notification",
        "system-reminder",
        "task-result",
        "todo_context",
    ],
    limit_words: &[],
    added_words: &["skill"],
    caller: CallerVariables {
        session_id: None,
        markers: &["OMPCODE"],
        borrowed_markers: &["CLAUDECODE"],
    },
    output_limit: Some(50_000),
    writer: None,
    host: Some(Host {
        program: "omp",
        config: ROOT,
        skill_prefix: "/skill:",
        files: &[],
        first_prompt: FirstPrompt::Argument(&[]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            client_name: "omp-coding-agent",
            session_in_meta: None,
            add: &[],
            remove: &[],
        }),
        session_variables: &["AGENT", "CLAUDECODE", "OMPCODE"],
    }),
};
