//! Goose. One database holds every session, with a row for each message.

mod command;
mod conversation;
mod database;
mod message;
mod store;
mod tools;

use super::{Agent, CallerVariables, FirstPrompt, Host, McpHost, Root};

const ROOTS: &[Root] = &[
    Root {
        variable: Some("XDG_DATA_HOME"),
        default: ".local/share",
        below: "goose/sessions",
    },
    #[cfg(windows)]
    Root {
        variable: Some("APPDATA"),
        default: "AppData/Roaming",
        below: "Block/goose/data/sessions",
    },
];

pub static AGENT: Agent = Agent {
    name: "goose",
    label: "Goose",
    format: &database::GooseFormat,
    store: Some(&store::GooseStore),
    roots: ROOTS,
    tools: tools::TOOLS,
    tags: &["info-msg", "turn-budget", "turn-context"],
    limit_words: &["credits exhausted"],
    added_words: &[],
    caller: CallerVariables {
        session_id: Some("AGENT_SESSION_ID"),
        markers: &[],
        borrowed_markers: &[],
    },
    output_limit: Some(45_000),
    writer: None,
    host: Some(Host {
        program: "goose",
        config: Root {
            variable: Some("XDG_CONFIG_HOME"),
            default: ".config",
            below: "goose",
        },
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&["run", "-s", "-t"]),
        resume: &["session", "--resume", "--session-id", "{}"],
        resumes_with_prompt: false,
        mcp: Some(McpHost {
            client_name: "goose-cli",
            session_in_meta: None,
            add: &[],
            remove: &[],
        }),
        session_variables: &["AGENT_SESSION_ID"],
    }),
};
