//! Reading `reader [AGENT] COMMAND …`, with options in any position.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{FAILURE, completions, export, handoff, import, install, list, output, resume, search, show};
use crate::agents::{self, AGENTS};
use crate::catalog::is_latest;
use crate::inert::Gate;

const EXAMPLES: &str = "\
Examples:
  reader demo                        see a handoff, with no agent installed
  reader                             pick a session and go on in another agent
  reader install                     add /resume-claude and /resume-session to your agents
  reader claude list                 this project's Claude Code sessions
  reader claude handoff              the latest one, as a prompt for another agent
  reader claude show 'rate limit'    the session with these words in its title";

/// Carry on a coding agent's work in another agent.
#[derive(Parser)]
#[command(name = "reader", version, args_override_self = true, override_usage = "reader [AGENT] [COMMAND] [OPTIONS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Where `read` puts a leading AGENT.
    #[arg(long, global = true, hide = true, value_parser = clap::builder::PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name())))]
    pub agent: Option<String>,

    /// The project's folder [default: the current one]
    #[arg(long, global = true, value_name = "DIR")]
    pub cwd: Option<PathBuf>,

    /// Print JSON, errors included
    #[arg(long, global = true)]
    pub json: bool,

    /// Leave secrets in
    #[arg(long, global = true)]
    pub no_sanitize: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the project's sessions, newest first
    List(list::Args),
    /// Show a session's turns, as inert history
    Show(show::Args),
    /// Print a prompt that lets another agent carry on a session
    Handoff(handoff::Args),
    /// Find the sessions that hold some words
    Search(search::Args),
    /// Start another agent on a session's handoff (the default at a terminal)
    Resume(resume::Args),
    /// Write a session to a file that can be shared
    Export(export::Args),
    /// Write a bundle or a transcript into an agent's own store
    Import(import::Args),
    /// Put the skills and extensions where your agents look
    Install(install::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the handoff of an invented session
    Demo(handoff::Shape),
}

/// The options that choose a session.
#[derive(clap::Args)]
pub struct Choice {
    /// latest, a transcript's path, an id or its first 6 characters or more, or words from a title
    #[arg(value_name = "REF", default_value = "latest")]
    pub reference: String,

    /// Only sessions that were active in the last N minutes (0: no limit)
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub within_min: u64,
}

impl Cli {
    pub fn definition() -> clap::Command {
        let names: Vec<&str> = AGENTS.iter().map(|agent| agent.name()).collect();
        Self::command()
            .after_help(format!("AGENT is one of {}. Left out, it means all of them.\n\n{EXAMPLES}", names.join(", ")))
    }

    pub fn read(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let definition = Self::definition();
        let arguments = command_first(arguments.into_iter().collect(), &definition);
        Self::from_arg_matches(&definition.try_get_matches_from(arguments)?)
    }
}

/// Rewrites the arguments into the order that clap reads: the command, and then everything else.
fn command_first(mut arguments: Vec<OsString>, definition: &clap::Command) -> Vec<OsString> {
    let takes_value = |flag: &str| {
        let mut options =
            definition.get_arguments().chain(definition.get_subcommands().flat_map(clap::Command::get_arguments));
        options.any(|option| {
            option.get_long() == flag.strip_prefix("--")
                && option.get_long().is_some()
                && option.get_action().takes_values()
        })
    };
    let (mut words, mut at) = (Vec::new(), 1);
    while let Some(argument) =
        arguments.get(at).map(|argument| argument.to_string_lossy()).filter(|argument| argument != "--")
    {
        let next = at + 1 + usize::from(takes_value(&argument));
        if !argument.starts_with('-') {
            words.push(at);
        } else if is_latest(&argument) && !words.iter().any(|word| arguments[*word] == "search") {
            arguments[at] = "latest".into();
        }
        at = next;
    }
    let mut words = words.into_iter().peekable();
    if let Some(first) = words.next_if(|first| arguments[*first].to_str().and_then(agents::named).is_some()) {
        arguments[first] = format!("--agent={}", arguments[first].to_string_lossy()).into();
    }
    if let Some(command) = words.next() {
        arguments[1..=command].rotate_right(1);
    }
    arguments
}

/// Prints help, the version or a usage error, which may repeat an argument.
pub fn report(usage: &clap::Error) -> ExitCode {
    if !usage.use_stderr() {
        return if usage.print().is_ok() { ExitCode::SUCCESS } else { ExitCode::from(FAILURE) };
    }
    output::tell(&Gate::new(true).whole(&usage.render().to_string()));
    ExitCode::from(FAILURE)
}
