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
    /// For a store that lives in the project. Commands run in the home folder, so that is the
    /// project too.
    const PROJECT: Self = Self {
        variable: None,
        default: "",
        below: "",
    };

    /// Where it is below the home folder when its variable is not set.
    pub fn folder(&self) -> PathBuf {
        Path::new(self.default).join(self.below)
    }
}

pub fn agents() -> Vec<Agent> {
    let mut agents = Vec::new();
    for agent in AGENTS {
        let mut root = agent.roots.first().map(|root| Root {
            variable: root.variable,
            default: root.default,
            below: root.below,
        });
        if agent.keeps_sessions_in_project() {
            root = Some(Root::PROJECT);
        }
        agents.push(Agent {
            name: agent.name,
            root,
            can_be_imported_into: agent.writer.is_some(),
            tags: agent.tags,
        });
    }
    agents
}
