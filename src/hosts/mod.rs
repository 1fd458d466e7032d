//! The agents that work can go on in: installing into them, and starting them. All that differs
//! from one to another is in its description.

mod deck;
mod install;
mod launch;
mod mcp;
mod private_file;

use std::path::PathBuf;

pub use deck::Deck;
pub use install::{FileStatus, Health, InstalledFile, Installer};
pub use launch::{Launch, Takeover};
pub use mcp::Registration;

use crate::agents::{AGENTS, Agent, FirstPrompt, Host};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::safety::Trusted;

/// An agent that is a host.
#[derive(Clone, Copy)]
pub struct HostAgent {
    pub name: &'static str,
    pub label: &'static str,
    host: &'static Host,
}

/// By name, since the registry's order means nothing to a user.
pub fn all() -> impl Iterator<Item = HostAgent> {
    let mut hosts: Vec<HostAgent> = AGENTS.iter().copied().filter_map(HostAgent::of).collect();
    hosts.sort_by_key(|host| host.name);
    hosts.into_iter()
}

pub fn named(name: &str) -> Option<HostAgent> {
    all().find(|host| host.name == name)
}

impl HostAgent {
    pub fn of(agent: &'static Agent) -> Option<Self> {
        Some(Self {
            name: agent.name,
            label: agent.label,
            host: agent.host.as_ref()?,
        })
    }

    /// The command that starts it.
    pub fn program_name(&self) -> &'static str {
        self.host.program
    }

    pub fn find_program(&self, env: &Env) -> Option<PathBuf> {
        env.find_program(self.host.program)
    }

    /// Whether it is installed, or has been used on this machine.
    pub fn is_present(&self, env: &Env) -> bool {
        self.host.config.locate(env).is_dir() || self.find_program(env).is_some()
    }

    pub fn can_start(&self) -> bool {
        self.host.first_prompt != FirstPrompt::Impossible
    }

    pub fn resumes_with_prompt(&self) -> bool {
        self.host.resumes_with_prompt
    }

    /// What the user types in it to call a skill.
    pub fn skill_command(&self, skill: &'static str) -> Trusted {
        Trusted::fill("{}{}", &[&self.host.skill_prefix, &skill])
    }
}

/// This program's full path. One on `PATH` that leads here is preferred, as it outlasts an upgrade.
#[expect(
    clippy::disallowed_methods,
    reason = "the user chose where this program is installed"
)]
pub fn own_program(env: &Env) -> Result<Trusted> {
    let real = std::env::current_exe()
        .and_then(dunce::canonicalize)
        .map_err(|cause| Error::external(format!("cannot tell where this program is: {cause}")))?;
    let leads_here = |link: &PathBuf| {
        link.is_absolute() && dunce::canonicalize(link).is_ok_and(|target| target == real)
    };
    let path = env
        .find_program("reader")
        .filter(leads_here)
        .unwrap_or(real);
    Ok(Trusted::vouched(&path.to_string_lossy()))
}
