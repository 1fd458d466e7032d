//! Claude Code, clients 1.0 to 2.1.
//!
//! A transcript is a tree of records, with rewinds, compactions and parallel calls in it. It is
//! read in three steps:
//!
//! 1. `scan` makes an `index` in one pass over the file. For each `record`, `turn` says what it
//!    holds, with the help of `words` and `results`.
//! 2. `branch` finds the active history in the tree, and `queue` the prompts that have no record.
//! 3. `transcript` puts those into a history, and later loads its turns.

mod branch;
mod folders;
mod index;
mod locator;
mod parallel_calls;
mod queue;
mod record;
mod results;
mod resumed;
mod row;
mod running;
mod scan;
mod store;
mod subagents;
mod titles;
mod tools;
mod transcript;
mod turn;
mod words;
mod write;

use std::path::Path;

pub(super) use transcript::read_detached;
pub(super) use write::{Destination, RecordChain};

use super::{Agent, CallerVariables, FirstPrompt, Host, MCP_SERVER, McpHost, Root};
use crate::base::error::Result;
use crate::io::source::Source;
use crate::model::Session;

const ROOT: Root = Root {
    variable: Some("CLAUDE_CONFIG_DIR"),
    default: ".claude",
    below: "",
};
const SOURCE: &str = "claude-code";

pub static AGENT: Agent = Agent {
    name: "claude",
    label: "Claude Code",
    format: &transcript::ClaudeFormat,
    store: Some(&store::ClaudeStore),
    roots: &[ROOT],
    tools: tools::TOOLS,
    tags: &[
        "agent-notification*",
        "bash-*",
        "command-*",
        "cross-session-message",
        "ide_*",
        "local-command-*",
        "pasted_content",
        "persisted-output",
        "post-tool-use-hook",
        "session-start-hook",
        "system-reminder",
        "task-notification*",
        "teammate-*",
        "tools-used-before-summary",
        "user-memory-input",
        "user-prompt*",
    ],
    limit_words: &[
        "limit reached",
        "hit your",
        "credit balance",
        "out of extra usage",
    ],
    added_words: &[
        results::STOPPED,
        results::REFUSED,
        results::LAUNCHED,
        super::answers::ANSWER,
        turn::DOCUMENT,
    ],
    caller: CallerVariables {
        session_id: Some("CLAUDE_CODE_SESSION_ID"),
        markers: &["CLAUDECODE"],
        borrowed_markers: &[],
    },
    output_limit: Some(30_000),
    writer: Some(&write::ClaudeWriter),
    host: Some(Host {
        program: "claude",
        config: ROOT,
        skill_prefix: "/",
        files: &[],
        first_prompt: FirstPrompt::Argument(&[]),
        resume: &["--resume", "{}"],
        resumes_with_prompt: true,
        mcp: Some(McpHost {
            client_name: "claude-code",
            session_in_meta: None,
            add: &[
                "mcp", "add", "--scope", "user", MCP_SERVER, "--", "{}", "mcp",
            ],
            remove: &["mcp", "remove", "--scope", "user", MCP_SERVER],
        }),
        session_variables: &[
            "CLAUDECODE",
            "CLAUDE_CODE_SESSION_ID",
            "CLAUDE_PID",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_CHILD_SESSION",
        ],
    }),
};

/// An invented session, for a machine with no agent.
pub fn demo() -> Result<Session> {
    let path = Path::new("7d3c1a52-9b0e-4f6a-8c41-2e5d90b7a3f4.jsonl");
    let source = Source::from_bytes(path, include_bytes!("demo.jsonl").to_vec());
    Ok(AGENT.named_session(read_detached(source)?))
}
