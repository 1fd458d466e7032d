//! agent-deck, which keeps a list of the user's agent sessions and runs each in tmux.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::safety::{Inert, Reference};

pub struct Deck {
    program: PathBuf,
    /// The profile that the user is in, if it is not the default one.
    profile: Option<String>,
}

impl Deck {
    pub fn find(env: &Env) -> Option<Self> {
        let mut deck = Self {
            program: env.find_program("agent-deck")?,
            profile: None,
        };
        // This fails outside its sessions, and then the default profile is meant.
        let current = deck
            .run(&["session", "current", "--json"])
            .unwrap_or_default();
        deck.profile = current["profile"].as_str().map(str::to_owned);
        Some(deck)
    }

    /// Adds a session to the list unless it is there, and returns the id of its entry.
    pub fn register(
        &self,
        agent: &str,
        session_id: &Reference,
        title: &Inert,
        project: &str,
    ) -> Result<String> {
        // Titles repeat, so an entry is known by the session's id at the end of its title.
        let session_id = session_id.argument();
        let suffix = format!("({session_id})");
        let title = format!("{} {suffix}", title.trim_start_matches('-'));
        let entry = match self.entry_ending_in(&suffix)? {
            Some(entry) => entry,
            None => {
                self.run(&["add", "-t", &title, "-c", agent, project])?;
                self.entry_ending_in(&suffix)?.unwrap_or(title)
            }
        };
        let field = format!("{agent}-session-id");
        self.run(&["session", "set", &entry, &field, session_id])?;
        Ok(entry)
    }

    pub fn start(&self, entry: &str) -> Result<()> {
        self.run(&["session", "start", entry])?;
        Ok(())
    }

    fn entry_ending_in(&self, suffix: &str) -> Result<Option<String>> {
        let list = self.run(&["list", "--json"])?;
        let is_it = |entry: &&Value| {
            entry["title"]
                .as_str()
                .is_some_and(|title| title.ends_with(suffix))
        };
        let entry = list
            .as_array()
            .and_then(|entries| entries.iter().find(is_it));
        Ok(entry
            .and_then(|entry| entry["id"].as_str())
            .map(str::to_owned))
    }

    /// Returns the output, or null if that is not JSON.
    fn run(&self, arguments: &[&str]) -> Result<Value> {
        let mut command = Command::new(&self.program);
        if let Some(profile) = &self.profile {
            command.args(["-p", profile]);
        }
        let output = command
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| Error::external(format!("cannot run agent-deck: {cause}")))?;
        if !output.status.success() {
            let cause = String::from_utf8_lossy(&output.stderr);
            return Err(Error::external(format!(
                "agent-deck {} failed: {cause}",
                arguments[0]
            )));
        }
        Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
    }
}
