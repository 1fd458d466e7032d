//! agent-deck, which keeps a list of the user's Claude Code sessions and runs each in tmux.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::env::Env;
use crate::error::{Error, Result};
use crate::inert::Inert;

pub struct Deck {
    program: PathBuf,
    /// The options that choose the profile that the user is in.
    profile: Vec<String>,
}

impl Deck {
    pub fn find(env: &Env) -> Option<Self> {
        let mut deck = Self { program: env.find_program("agent-deck")?, profile: Vec::new() };
        // Outside its sessions this fails, and the default profile is meant.
        let current = deck.run(&["session", "current", "--json"]).unwrap_or_default();
        deck.profile = current["profile"].as_str().map(|profile| vec!["-p".into(), profile.into()]).unwrap_or_default();
        Some(deck)
    }

    /// Gives the entry's own id. Titles repeat, so an entry is known by the session's id, which ends its title.
    pub fn register(&self, id: &str, title: &Inert, project: &str) -> Result<String> {
        let tag = format!("({id})");
        let entry = || {
            let entries = self.run(&["list", "--json"])?;
            let own = entries
                .as_array()
                .into_iter()
                .flatten()
                .find(|entry| entry["title"].as_str().is_some_and(|title| title.ends_with(&tag)));
            Ok(own.and_then(|entry| entry["id"].as_str()).map(str::to_owned))
        };
        let title = format!("{} {tag}", title.trim_start_matches('-'));
        let known: Option<String> = entry()?;
        if known.is_none() {
            self.run(&["add", "-t", &title, "-c", "claude", project])?;
        }
        let entry = known.map_or_else(entry, |known| Ok(Some(known)))?.unwrap_or(title);
        self.run(&["session", "set", &entry, "claude-session-id", id])?;
        Ok(entry)
    }

    pub fn start(&self, entry: &str) -> Result<()> {
        self.run(&["session", "start", entry]).map(drop)
    }

    /// Its output, or null if that is no JSON.
    fn run(&self, arguments: &[&str]) -> Result<Value> {
        let output = Command::new(&self.program).args(&self.profile).args(arguments).stdin(Stdio::null()).output();
        match output {
            Ok(output) if output.status.success() => Ok(serde_json::from_slice(&output.stdout).unwrap_or_default()),
            Ok(output) => Err(Error::new(format!(
                "agent-deck {} failed: {}",
                arguments[0],
                String::from_utf8_lossy(&output.stderr)
            ))),
            Err(cause) => Err(Error::new(format!("cannot run agent-deck: {cause}"))),
        }
    }
}
