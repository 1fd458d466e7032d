//! Reading `reader [AGENT] COMMAND …`, with options in any position.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    completions, diff, doctor, export, handoff, import, install, list, resume, search, show,
};
use crate::agents::{self, AGENTS};
use crate::api::Choice;
use crate::catalog::is_latest;

const EXAMPLES: &str = "\
Examples:
  reader demo                        see a handoff, with no agent installed
  reader                             pick a session and go on in another agent
  reader install                     add /resume-claude and /resume-session to your agents
  reader claude list                 this project's Claude Code sessions
  reader claude handoff              the latest one, as a prompt for another agent
  reader claude show 'rate limit'    the session with these words in its title";

/// `reader list claude` means `reader claude list`. After the other commands, such a word is a
/// phrase to search for, a path or a host.
const TAKE_AGENT_AFTER: &[&str] = &[
    "list", "show", "handoff", "diff", "resume", "export", "doctor",
];

/// Carry on a coding agent's work in another agent.
#[derive(Parser)]
#[command(name = "reader", version, args_override_self = true)]
#[command(override_usage = "reader [AGENT] [COMMAND] [OPTIONS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// Where `read` puts a leading AGENT.
    #[arg(long, global = true, hide = true)]
    #[arg(value_parser = PossibleValuesParser::new(agent_names()))]
    pub agent: Option<String>,

    /// The project's folder [default: the repository around the current one]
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
    /// Print a session's net edits as a patch
    Diff(diff::Args),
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
    /// Remove what `install` put there
    #[command(after_help = "Examples:\n  reader uninstall pi\n  reader uninstall --mcp")]
    Uninstall(install::Hosts),
    /// Say where sessions are looked for, and what is wrong there
    #[command(after_help = doctor::EXAMPLES)]
    Doctor,
    /// Serve the reading commands as MCP tools, on the standard input and output
    #[command(after_help = "Examples:\n  reader install --mcp    register it with your agents")]
    Mcp,
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the handoff of an invented session
    Demo(handoff::Shape),
}

/// The options that choose a session.
#[derive(clap::Args)]
pub struct ChoiceArgs {
    /// latest, a transcript's path, an id or its first 6 characters or more, or words from a title
    #[arg(value_name = "REF", default_value = "latest")]
    reference: String,

    /// Only sessions that were active in the last N minutes (0: no limit)
    #[arg(long, value_name = "N", default_value_t = 0)]
    within_min: u64,
}

impl ChoiceArgs {
    pub fn choice(&self) -> Choice<'_> {
        Choice {
            reference: &self.reference,
            within_min: unless_zero(self.within_min),
        }
    }
}

/// For the options in which 0 means no limit.
pub fn unless_zero<T: Default + PartialEq>(limit: T) -> Option<T> {
    if limit == T::default() {
        None
    } else {
        Some(limit)
    }
}

pub fn agent_names() -> Vec<&'static str> {
    AGENTS.iter().map(|agent| agent.name).collect()
}

impl Cli {
    pub fn definition() -> clap::Command {
        let names = agent_names().join(", ");
        Self::command().after_help(format!(
            "AGENT is one of {names}. Left out, it means all of them.\n\n{EXAMPLES}"
        ))
    }

    pub fn read(arguments: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let definition = Self::definition();
        let mut arguments: Vec<OsString> = arguments.into_iter().collect();
        rearrange(&mut arguments, &definition)?;
        Self::from_arg_matches(&definition.try_get_matches_from(arguments)?)
    }
}

/// Rewrites the arguments into the order that clap reads: the command, and then everything else.
fn rearrange(arguments: &mut Vec<OsString>, definition: &clap::Command) -> Result<(), clap::Error> {
    // The positions of the arguments that are neither an option nor an option's value.
    let mut words: Vec<usize> = Vec::new();
    let mut asks_for_latest = false;
    let mut at = 1;
    while at < arguments.len() && arguments[at] != "--" {
        let argument = arguments[at].to_string_lossy().into_owned();
        let is_search = || words.iter().any(|word| arguments[*word] == "search");
        if !argument.starts_with('-') {
            words.push(at);
        } else if is_latest(&argument) && !is_search() {
            // `-c` and `--continue` are references, which clap would take for options.
            arguments[at] = "latest".into();
            asks_for_latest = true;
        }
        at += if takes_value(&argument, definition) {
            2
        } else {
            1
        };
    }

    let word = |number: usize| {
        Some(
            arguments[*words.get(number)?]
                .to_string_lossy()
                .into_owned(),
        )
    };
    let agent_at = |number| agents::named(&word(number)?);
    let mut agent = agent_at(0).map(|agent| (0, agent));
    if let (None, Some(command), Some(after)) = (agent, word(0), agent_at(1)) {
        if command == "resume" && !arguments.iter().any(names_host) && words.len() == 2 {
            let name = after.name;
            let message = format!(
                "say `reader {name} resume` to go on from {0}, or `reader resume --in {name}` to \
                 go on in {0}\n",
                after.label
            );
            return Err(clap::Error::raw(ErrorKind::InvalidValue, message));
        }
        if TAKE_AGENT_AFTER.contains(&command.as_str()) {
            agent = Some((1, after));
        }
    }
    if let Some((number, agent)) = agent {
        arguments[words.remove(number)] = format!("--agent={}", agent.name).into();
    }
    let is_handoff = words.first().is_some_and(|at| arguments[*at] == "handoff");
    if is_handoff && arguments.iter().any(|it| it == "--in" || it == "--into") {
        let message = "`handoff` only prints. `reader resume --in HOST` starts an agent on it\n";
        return Err(clap::Error::raw(ErrorKind::UnknownArgument, message));
    }
    match words.first() {
        Some(command) => arguments[1..=*command].rotate_right(1),
        None if asks_for_latest => arguments.insert(1, "resume".into()),
        None => {}
    }
    Ok(())
}

fn names_host(argument: &OsString) -> bool {
    argument.to_string_lossy().starts_with("--in")
}

/// Whether `argument` is an option, of any command, whose value is the next argument.
fn takes_value(argument: &str, definition: &clap::Command) -> bool {
    let Some(name) = argument.strip_prefix("--") else {
        return false;
    };
    let of_commands = definition
        .get_subcommands()
        .flat_map(clap::Command::get_arguments);
    let mut options = definition.get_arguments().chain(of_commands);
    options.any(|option| {
        let mut names = option
            .get_long()
            .into_iter()
            .chain(option.get_all_aliases().unwrap_or_default());
        names.any(|own| own == name) && option.get_action().takes_values()
    })
}
