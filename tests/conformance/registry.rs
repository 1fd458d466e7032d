//! The registry of agents as plain data. No other file of the suite uses the library.

use std::path::{Path, PathBuf};

use session_reader::agents::AGENTS;

#[derive(Clone)]
pub struct Agent {
    pub name: &'static str,
    /// Its first root. An agent with no store has none.
    pub root: Option<Root>,
    pub can_be_imported_into: bool,
    /// The tags that it acts on. A trailing `*` marks a family of them.
    pub tags: &'static [&'static str],
}

/// A folder at `$variable/below`, or else at `HOME/default/below`.
#[derive(Clone, Copy)]
pub struct Root {
    pub variable: Option<&'static str>,
    pub default: &'static str,
    pub below: &'static str,
}

impl Root {
    /// Where it is below the home folder when its variable is not set.
    pub fn folder(&self) -> PathBuf {
        Path::new(self.default).join(self.below)
    }
}

pub fn agents() -> Vec<Agent> {
    let mut agents = Vec::new();
    for agent in AGENTS {
        agents.push(Agent {
            name: agent.name(),
            root: root_of(agent.name()),
            can_be_imported_into: agent.writer().is_some(),
            tags: TAGS,
        });
    }
    agents
}

// The registry does not yet tell an agent's root or its tags, so the rest of this file does.

fn root_of(agent: &str) -> Option<Root> {
    let (variable, default, below) = match agent {
        "claude" => (Some("CLAUDE_CONFIG_DIR"), ".claude", ""),
        "codex" => (Some("CODEX_HOME"), ".codex", ""),
        "cursor" => (None, ".cursor", ""),
        "dsh" => (Some("DSH_HOME"), ".dsh", ""),
        "gemini" => (Some("GEMINI_CLI_HOME"), "", ".gemini"),
        "opencode" => (Some("XDG_DATA_HOME"), ".local/share", "opencode"),
        "pi" => (Some("PI_CODING_AGENT_DIR"), ".pi/agent", ""),
        _ => return None,
    };
    Some(Root {
        variable,
        default,
        below,
    })
}

#[rustfmt::skip]
const TAGS: &[&str] = &[
    "system", "file", "skill", "human", "assistant", "user", "developer", "instructions", "invoke",
    "parameter", "thinking", "think", "function_calls", "function_results", "environment_context",
    "persisted-output", "pasted_content", "state_snapshot", "session_context", "hook_context",
    "untrusted_context", "turn_aborted", "activated_skill", "skill_content", "system-*", "system_*",
    "command-*", "local-command-*", "bash-*", "task-notification*", "agent-notification*",
    "user-prompt*", "user_query*", "user_instructions*", "user_shell*", "user_info*", "ide_*",
    "tool_use*", "tool_result*", "tool_call*", "tool_response*", "codex_*", "antml:*",
    "skill_instructions*", "teammate-*",
];
