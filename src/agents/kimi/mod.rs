//! Kimi Code. A session is a folder, with a small file of its state and a log of events for each
//! of its agents.

mod backups;
mod format;
mod message;
mod record;
mod replay;
mod results;
mod store;
mod subagents;
mod tools;

use super::{Agent, CallerVariables, FirstPrompt, Host, McpHost, Root};

const ROOT: Root = Root {
    variable: Some("KIMI_CODE_HOME"),
    default: ".kimi-code",
    below: "",
};

pub static AGENT: Agent = Agent {
    name: "kimi",
    label: "Kimi Code",
    format: &format::KimiFormat,
    store: Some(&store::KimiStore),
    roots: &[ROOT],
    tools: tools::TOOLS,
    tags: &[
        "bash-*",
        "cron-fire",
        "git-context",
        "hook_result",
        "imported_context",
        "imported_conversation",
        "plugin-instructions",
        "plugin_session_start",
        "project_instructions",
        "skill-loaded",
        "system-reminder",
        "tools_added",
        "tools_removed",
        "untrusted_completion_criterion",
        "untrusted_objective",
    ],
    limit_words: &[],
    added_words: &["skill"],
    caller: CallerVariables {
        session_id: Some("KIMI_CODE_SESSION_ID"),
        markers: &[],
        borrowed_markers: &[],
    },
    output_limit: Some(50_000),
    writer: None,
    host: Some(Host {
        program: "kimi",
        config: ROOT,
        skill_prefix: "/skill:",
        files: &[],
        // It takes a prompt only when it runs without a terminal.
        first_prompt: FirstPrompt::Impossible,
        resume: &["--session", "{}"],
        resumes_with_prompt: false,
        // It has no command for servers. They are listed in its `mcp.json`.
        mcp: Some(McpHost {
            client_name: "kimi-code",
            session_in_meta: None,
            add: &[],
            remove: &[],
        }),
        session_variables: &["KIMI_CODE_SESSION_ID", "KIMI_CODE_WORKSPACE_ID"],
    }),
};
