//! The agents. Each has a folder with all that is known about it, and no other code knows one
//! from another.
//!
//! The files beside the folders are what the agents share: [`Agent`] is the description that each
//! fills in, and the rest are the parts of that description and helpers for writing them.

mod agent;
mod annotation;
mod answers;
mod branch;
pub mod bundle;
mod editor;
mod folders;
mod format;
mod goal;
mod host;
mod injected;
mod jobs;
mod limits;
mod markup;
mod own_files;
pub mod patch;
mod records;
mod store;
mod tools;
mod torn;
mod writer;

use std::sync::LazyLock;

pub use agent::{Agent, Caller, CallerVariables};
pub use claude::demo;
pub use format::{Format, JSONL_ENDINGS};
pub use host::{FirstPrompt, Host, HostFile, HostFileKind, MCP_SERVER, McpHost};
pub use store::{Location, Root, Scope, Store};
pub use tools::{command_keys, path_keys};
pub use writer::{Body, Message, NewAnswer, NewCall, NewSession, Retold, Writer};

use crate::model::Header;
use crate::safety::{HostTags, Vocabulary};

/// Declares each agent's module, and lists the `AGENT` that it defines.
macro_rules! registry {
    ($($name:ident,)*) => {
        $(mod $name;)*

        /// Every agent. A file of unknown origin is offered to them in this order.
        pub static AGENTS: &[&Agent] = &[$(&$name::AGENT),*];
    };
}

// The last three accept many files, so a new agent goes above them.
registry! {
    kilo,
    opencode,
    goose,
    cursor,
    codex,
    pi,
    omp,
    dsh,
    gemini,
    cline,
    vscode,
    grok,
    copilot,
    qwen,
    kimi,
    vibe,
    aider,
    claude,
    jsonl,
    markdown,
}

pub fn named(name: &str) -> Option<&'static Agent> {
    AGENTS.iter().copied().find(|agent| agent.name == name)
}

/// The agent that the user named, or else all of them.
pub fn one_or_all(named: Option<&'static Agent>) -> Vec<&'static Agent> {
    match named {
        Some(agent) => vec![agent],
        None => AGENTS.to_vec(),
    }
}

/// The agent that a header came from.
pub fn of(header: &Header) -> &'static Agent {
    named(header.agent).expect("an agent puts its name in its headers")
}

/// What the gate needs to know of all the agents together. Text can go from any of them to any
/// other, so each one's tags are defused everywhere.
pub fn vocabulary() -> &'static Vocabulary {
    static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary {
        tags: HostTags::new(AGENTS.iter().flat_map(|agent| agent.tags).copied()),
        subject_keys: tools::subject_keys(),
        file_keys: tools::file_keys(),
    });
    &VOCABULARY
}

/// What a host may add to a command's output before it counts the bytes.
const OUTPUT_MARGIN: usize = 500;

/// The size of a command's output that every agent returns whole.
pub fn smallest_output_limit() -> usize {
    let limits = AGENTS.iter().filter_map(|agent| agent.output_limit);
    limits.min().unwrap_or(usize::MAX) - OUTPUT_MARGIN
}

/// The same for the agent that runs this program. One may run within another.
pub fn callers_output_limit(env: &crate::base::env::Env) -> Option<usize> {
    let callers = AGENTS.iter().filter(|agent| agent.caller(env).is_some());
    Some(callers.filter_map(|agent| agent.output_limit).min()? - OUTPUT_MARGIN)
}
