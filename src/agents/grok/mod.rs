//! Grok Build. A session is a folder, with a log of the updates that its terminal was sent and a
//! small summary for lists.

mod checkpoint;
mod format;
mod hunk;
mod log;
mod record;
mod replay;
mod results;
mod step;
mod store;
mod subagents;
mod summary;
mod tools;
mod words;

use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const ROOT: Root = Root {
    variable: Some("GROK_HOME"),
    default: ".grok",
    below: "",
};

pub static AGENT: Agent = Agent {
    name: "grok",
    label: "Grok Build",
    format: &format::GrokFormat,
    store: Some(&store::GrokStore),
    roots: &[ROOT],
    tools: tools::TOOLS,
    tags: &[
        "agent-memory",
        "agent_skill*",
        "always_applied_workspace_rule*",
        "attached_files",
        "available_skills",
        "background_context",
        "conversation_summary",
        "fork-context",
        "goal-state",
        "memory-context",
        "monitor-event",
        "project_instructions*",
        "resume-context",
        "skill_content",
        "skill_information",
        "subagent_meta",
        "subagent_result",
        "system-reminder",
        "system_reminder",
        "user_info",
        "user_query",
        "user_rule*",
    ],
    limit_words: &[],
    added_words: &["/goal", "exit code", results::NO_EXIT_CODE],
    caller: CallerVariables {
        session_id: Some("GROK_SESSION_ID"),
        markers: &["GROK_AGENT"],
        borrowed_markers: &[],
    },
    output_limit: Some(20_000),
    writer: None,
    host: Some(Host {
        program: "grok",
        config: ROOT,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&[]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            // It ends its own name with the server's.
            client_name: "grok-shell-reader",
            session_in_meta: None,
            add: &["mcp", "add", MCP_SERVER, "--", "{}", "mcp"],
            remove: &["mcp", "remove", MCP_SERVER],
        }),
        session_variables: &["GROK_SESSION_ID", "GROK_AGENT"],
    }),
};
