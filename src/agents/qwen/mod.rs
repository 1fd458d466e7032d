//! Qwen Code. A session is one file of records that form a tree, and each of its subagents has
//! such a file too.

mod format;
mod notices;
mod record;
mod results;
mod store;
mod subagents;
mod tools;
mod words;

use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};

const ROOT: Root = Root {
    variable: Some("QWEN_HOME"),
    default: ".qwen",
    below: "",
};

pub static AGENT: Agent = Agent {
    name: "qwen",
    label: "Qwen Code",
    format: &format::QwenFormat,
    store: Some(&store::QwenStore),
    roots: &[ROOT],
    tools: tools::TOOLS,
    tags: &[
        "available_skills",
        "goal_runtime_data",
        "persisted-output",
        "plan-mode-active",
        "qwen:*",
        "session_authority",
        "skill-args*",
        "skills_instructions",
        "startup_context",
        "state_snapshot",
        "system-reminder",
        "task-notification*",
        "team_notice",
        "team_plan_approval_request",
        "teammate_message",
    ],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables {
        session_id: Some("QWEN_CODE_SESSION_ID"),
        markers: &["QWEN_CODE"],
        borrowed_markers: &[],
    },
    output_limit: Some(30_000),
    writer: None,
    host: Some(Host {
        program: "qwen",
        config: ROOT,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["--prompt-interactive"]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            // It ends its name with that of the server.
            client_name: "qwen-cli-mcp-client-reader",
            session_in_meta: None,
            add: &["mcp", "add", MCP_SERVER, "{}", "mcp"],
            remove: &["mcp", "remove", MCP_SERVER],
        }),
        session_variables: &[
            "QWEN_CODE",
            "QWEN_CODE_AGENT_ID",
            "QWEN_CODE_CLI",
            "QWEN_CODE_LAUNCHER_PID",
            "QWEN_CODE_MANAGED_NPM_PIN",
            "QWEN_CODE_MANAGED_NPM_ROOT",
            "QWEN_CODE_MODEL",
            "QWEN_CODE_MODEL_IDENTITY",
            "QWEN_CODE_NO_RELAUNCH",
            "QWEN_CODE_PRIVATE_RELAUNCH_ENV_PROVENANCE",
            "QWEN_CODE_PROJECT_DIR",
            "QWEN_CODE_PROMPT_ID",
            "QWEN_CODE_SESSION_ID",
            "QWEN_CODE_STARTUP_VERSION",
        ],
    }),
};
