//! Registering the MCP server with a host. The host's own command does that, since only it knows
//! how to change its settings and keep the rest.

use std::process::{Command, Stdio};

use super::{HostAgent, Installer};
use crate::agents::MCP_SERVER;
use crate::base::error::{Error, Result};
use crate::safety::Trusted;

#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Registration {
    Done,
    /// This command was not run, as it is a dry run or the host is not on `PATH`.
    ToRun(Trusted),
    /// The host has no command for it. These lines are to be added to its settings.
    ToAdd(Trusted),
    /// The host has no command that removes it.
    ToRemove,
    /// The host refused to remove it, as some do when it is not there.
    NotRemoved,
}

impl Installer<'_> {
    pub fn register(&self, host: HostAgent) -> Result<Registration> {
        let Some(mcp) = host.host.mcp.as_ref().filter(|mcp| !mcp.add.is_empty()) else {
            let entry = r#"{"mcpServers": {"{}": {"command": {}, "args": ["mcp"]}}}"#;
            return Ok(Registration::ToAdd(Trusted::fill(
                entry,
                &[&MCP_SERVER, &self.program.for_json()],
            )));
        };
        let argument = |word: &&'static str| match *word {
            "{}" => self.program.clone(),
            word => word.into(),
        };
        let arguments: Vec<Trusted> = mcp.add.iter().map(argument).collect();
        if self.is_dry_run || host.find_program(self.env).is_none() {
            return Ok(Registration::ToRun(command_line(host, &arguments)));
        }
        // Claude Code will not replace an entry, which may name a program that has moved.
        if self.run(host, &arguments).is_err() {
            if !mcp.remove.is_empty() {
                let _ = self.run(host, &own_words(mcp.remove));
            }
            self.run(host, &arguments)?;
        }
        Ok(Registration::Done)
    }

    pub fn unregister(&self, host: HostAgent) -> Registration {
        let arguments = own_words(host.host.mcp.as_ref().map_or(&[], |mcp| mcp.remove));
        if arguments.is_empty() {
            Registration::ToRemove
        } else if self.is_dry_run || host.find_program(self.env).is_none() {
            Registration::ToRun(command_line(host, &arguments))
        } else if self.run(host, &arguments).is_ok() {
            Registration::Done
        } else {
            Registration::NotRemoved
        }
    }

    fn run(&self, host: HostAgent, arguments: &[Trusted]) -> Result<()> {
        let failed = |cause: &str| {
            Error::external(format!(
                "`{}` failed: {}",
                command_line(host, arguments),
                cause.trim()
            ))
        };
        let output = Command::new(host.find_program(self.env).unwrap_or_default())
            .args(arguments.iter().map(|argument| &**argument))
            .stdin(Stdio::null())
            .output()
            .map_err(|cause| failed(&cause.to_string()))?;
        if !output.status.success() {
            return Err(failed(&String::from_utf8_lossy(
                &[output.stderr, output.stdout].concat(),
            )));
        }
        Ok(())
    }
}

fn own_words(words: &[&'static str]) -> Vec<Trusted> {
    words.iter().copied().map(Trusted::from).collect()
}

fn command_line(host: HostAgent, arguments: &[Trusted]) -> Trusted {
    let words = arguments.iter().map(Trusted::for_shell);
    Trusted::fill("{} {}", &[&host.program_name(), &Trusted::join(words, " ")])
}
