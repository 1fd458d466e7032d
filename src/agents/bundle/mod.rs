//! The bundle, version 1.0 of the format of agent-deck's session-share.
//!
//! It is one JSON object whose `messages` are Claude Code's records, whichever agent the session
//! came from. It is a format like any agent's, but it has no name on the command line: a bundle
//! is recognised whichever agent the user names.

mod read;
mod write;

pub use write::{About, BundleWriter, Changes, Repository};

use super::tools::{Does, Tool, arguments};
use super::{Agent, CallerVariables, claude};
use crate::base::paths;
use crate::model::{Act, Change, FileEdit};

const VERSION: &str = "1.0";

/// A bundle is held whole.
pub const MAX_BYTES: u64 = 2 << 30;
pub const TOO_LARGE: &str = "it is larger than the 2 GiB limit for a bundle";

/// The agent whose records a bundle holds. A bundle is imported there by default.
pub static RECORDS_AGENT: &Agent = &claude::AGENT;

/// A session in a bundle reads as one of that agent's.
pub static FORMAT: Agent = Agent {
    name: claude::AGENT.name,
    label: "session bundle",
    format: &read::BundleFormat,
    store: None,
    roots: &[],
    tools: TOOLS,
    tags: &[],
    limit_words: &[],
    added_words: &[],
    caller: CallerVariables::NONE,
    output_limit: None,
    writer: None,
    host: None,
};

/// A subagent's own turns do not travel. In their place, a bundle or an import has one call of
/// this tool, which lists the files that the subagent changed. Stored sessions hold these names.
pub const SUBAGENT_EDITS_TOOL: &str = "subagent_changed_files";
pub const SUBAGENT_EDITS_KEY: &str = "paths";

/// A call of this tool carries a todo list that its agent kept outside the conversation.
pub const STORED_TODOS_TOOL: &str = "stored_todos";

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        names: &[SUBAGENT_EDITS_TOOL],
        does: Does::Special(subagent_edits),
    },
    Tool {
        names: &[STORED_TODOS_TOOL],
        does: Does::SetTodos {
            list: &["todos"],
            text: &["content"],
        },
    },
];

fn subagent_edits(input: &str, cwd: Option<&str>) -> Option<Act> {
    let paths: Vec<String> = arguments(input)?.get(SUBAGENT_EDITS_KEY).parse()?;
    Some(edits_of(&paths, cwd))
}

fn edits_of(paths: &[String], cwd: Option<&str>) -> Act {
    let edit = |path: &String| FileEdit {
        path: paths::resolve(cwd, path),
        change: Change::Unknown,
    };
    Act::Edit {
        edits: paths.iter().map(edit).collect(),
    }
}
