//! GitHub Copilot CLI. A session is a folder, with a log of events that its subagents write to as
//! well, a small file for lists, and a database of todos.

mod event;
mod format;
mod hunks;
mod log;
mod opening;
mod replay;
mod results;
mod step;
mod store;
mod thread;
mod todos;
mod tools;
mod workspace;

use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const ROOT: Root = Root {
    variable: Some("COPILOT_HOME"),
    default: ".copilot",
    below: "",
};

pub static AGENT: Agent = Agent {
    name: "copilot",
    label: "GitHub Copilot CLI",
    format: &format::CopilotFormat,
    store: Some(&store::CopilotStore),
    roots: &[ROOT],
    tools: tools::TOOLS,
    tags: &[
        "autopilot_mode",
        "available_skills",
        "current_datetime",
        "environment_context",
        "mode_changed_notice",
        "plan_mode",
        "prohibited_actions",
        "session_context",
        "skill-context",
        "skills_instructions",
        "system_notification*",
        "system_reminder",
        "tagged_files",
        "todo_status",
    ],
    limit_words: &[],
    added_words: &[
        event::SHELL_ENDED,
        event::CANCELLED,
        results::PARTLY_APPLIED,
        "Begin End Patch Update Delete File",
    ],
    caller: CallerVariables {
        session_id: Some("COPILOT_AGENT_SESSION_ID"),
        markers: &["COPILOT_CLI"],
        borrowed_markers: &[],
    },
    output_limit: Some(20_480),
    writer: None,
    host: Some(Host {
        program: "copilot",
        config: ROOT,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["-i"]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            client_name: "copilot-cli",
            session_in_meta: None,
            add: &["mcp", "add", MCP_SERVER, "--", "{}", "mcp"],
            remove: &["mcp", "remove", MCP_SERVER],
        }),
        session_variables: &["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"],
    }),
};
