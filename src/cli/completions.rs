//! `reader completions`

use super::Context;
use super::args::Cli;
use crate::agents::AGENTS;
use crate::api::Result;
use crate::safety::Trusted;

const EXAMPLES: &str = "\
Examples:
  source <(reader completions bash)
  reader completions fish > ~/.config/fish/completions/reader.fish";

const COMMANDS_WITHOUT_AGENT: &[&str] = &["install", "import", "demo", "completions"];

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let mut definition = Cli::definition();
    let takes_agent =
        |command: &&clap::Command| !COMMANDS_WITHOUT_AGENT.contains(&command.get_name());
    let commands: Vec<clap::Command> = definition
        .get_subcommands()
        .filter(takes_agent)
        .cloned()
        .collect();
    // To a shell, the optional AGENT is a command that has the same commands below it.
    for agent in AGENTS {
        let command = clap::Command::new(agent.name).about(agent.label);
        definition = definition.subcommand(command.subcommands(commands.clone()));
    }
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition, "reader", &mut script);
    #[expect(
        clippy::disallowed_methods,
        reason = "the script is made from our own definition"
    )]
    let script = Trusted::vouched(&String::from_utf8_lossy(&script));
    Ok(context.console.print(&script.into())?)
}
