//! `reader completions`

use super::args::Cli;
use super::output;
use crate::agents::AGENTS;
use crate::error::Result;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  source <(reader completions bash)\n  reader completions fish > ~/.config/fish/completions/reader.fish"
)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Result<()> {
    // To a shell, the optional AGENT is a command with the same commands below it.
    let definition = Cli::definition();
    let for_agents = || {
        definition
            .get_subcommands()
            .filter(|command| !["install", "import", "demo", "completions"].contains(&command.get_name()))
            .cloned()
    };
    let agents =
        AGENTS.iter().map(|agent| clap::Command::new(agent.name()).about(agent.label()).subcommands(for_agents()));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut definition.clone().subcommands(agents), "reader", &mut script);
    output::print(|out| out.write_all(&script))
}
