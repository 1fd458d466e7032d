//! Codex, in its current and legacy formats.
//!
//! A session is a thread, and is kept in one or more rollout files. Threads are found by those
//! files. The database only adds their names, so nothing hides when it is missing or locked.

mod calls;
mod copies;
mod events;
mod items;
mod meta;
mod moved;
mod names;
mod record;
mod rollouts;
mod script;
mod store;
mod thread;
mod tools;
mod words;
mod write;

use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const ROOT: Root = Root {
    variable: Some("CODEX_HOME"),
    default: ".codex",
    below: "",
};

pub static AGENT: Agent = Agent {
    name: "codex",
    label: "Codex",
    format: &thread::CodexFormat,
    store: Some(&store::CodexStore),
    roots: &[ROOT],
    tools: tools::TOOLS,
    tags: &[
        "codex_*",
        "environment_context",
        "heartbeat",
        "skill",
        "skill_instructions*",
        "subagent_notification",
        "turn_aborted",
        "user_action",
        "user_instructions*",
        "user_shell*",
    ],
    limit_words: &["hit your"],
    added_words: &[
        "exec_command cmd apply_patch web_search shell plan",
        events::PROPOSED,
        super::answers::ANSWER,
        items::NO_SEARCH_RESULTS,
    ],
    caller: CallerVariables {
        session_id: Some("CODEX_THREAD_ID"),
        markers: &[],
        borrowed_markers: &[],
    },
    // A model that is in its catalogue gets four times as much.
    output_limit: Some(10_000),
    writer: Some(&write::CodexWriter),
    host: Some(Host {
        program: "codex",
        config: ROOT,
        skill_prefix: "$",
        files: &[],
        first_prompt: FirstPrompt::Argument(&[]),
        resume: &["resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            client_name: "codex-mcp-client",
            session_in_meta: Some("/x-codex-turn-metadata/thread_id"),
            add: &["mcp", "add", MCP_SERVER, "--", "{}", "mcp"],
            remove: &["mcp", "remove", MCP_SERVER],
        }),
        session_variables: &[
            "CODEX_THREAD_ID",
            "CODEX_SESSION_ID",
            "CODEX_VERSION",
            "CODEX_CI",
        ],
    }),
};
