//! `reader install`

use clap::builder::PossibleValuesParser;

use super::Context;
use crate::api::Result;
use crate::api::install::{self, HostFiles, Options};
use crate::hosts::{self, FileStatus, Registration};
use crate::safety::Text;

const EXAMPLES: &str = "\
Examples:
  reader install              for every host that is found
  reader install pi codex
  reader install --mcp        the MCP server too
  reader uninstall";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    hosts: Hosts,

    /// Remove what was installed, unless you have edited it
    #[arg(long)]
    uninstall: bool,
}

#[derive(clap::Args)]
pub struct Hosts {
    /// [default: those that are found]
    #[arg(value_name = "HOST")]
    #[arg(value_parser = PossibleValuesParser::new(hosts::all().map(|host| host.name)))]
    names: Vec<String>,

    /// The MCP server too, through each host's own command
    #[arg(long)]
    mcp: bool,

    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn uninstall(context: &Context, hosts: Hosts) -> Result<()> {
    run(
        context,
        &Args {
            hosts,
            uninstall: true,
        },
    )
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let Hosts {
        names,
        mcp,
        dry_run,
    } = &args.hosts;
    let options = Options {
        hosts: names.iter().filter_map(|name| hosts::named(name)).collect(),
        uninstalls: args.uninstall,
        with_mcp: *mcp,
        is_dry_run: *dry_run,
    };
    let installation = install::install(context.request, options)?;
    if !context.wants_json {
        for done in &installation.done {
            context.console.print(&report(done, args))?;
        }
    } else if installation.failure.is_none() {
        context.console.print_json(&installation.to_json())?;
    }
    match installation.failure {
        Some(error) => Err(error.into()),
        None => Ok(()),
    }
}

fn report(HostFiles { host, files, mcp }: &HostFiles, args: &Args) -> Text {
    let mut text = Text::fill("{}\n", &[&host.label]);
    if args.uninstall && files.is_empty() {
        text.push(&"  It has no skills of ours to remove.\n");
    }
    for file in files {
        text.add(
            "  {} {}\n",
            &[&describe(file.status, args.hosts.dry_run), &file.path],
        );
        if let Some(entry) = &file.add_by_hand {
            text.add(
                "  For /import-sessions, add this to that file:\n{}",
                &[entry],
            );
        }
    }
    match mcp {
        None => {}
        Some(Registration::Done) if args.uninstall => {
            text.push(&"  the MCP server is not registered any more\n")
        }
        Some(Registration::Done) => text.push(&"  registered the MCP server\n"),
        Some(Registration::ToRun(command)) => {
            text.add("  For the MCP server, run: {}\n", &[command])
        }
        Some(Registration::ToAdd(lines)) => {
            text.add(
                "  If it takes MCP servers, add this to its settings:\n  {}\n",
                &[lines],
            );
        }
        Some(Registration::ToRemove) => {
            text.push(&"  If its settings have the MCP server `reader`, remove that by hand.\n");
        }
        Some(Registration::NotRemoved) => {
            text.push(&"  It did not remove the MCP server, which may not have been registered.\n");
        }
    }
    if !args.uninstall {
        text.add(
            "  In a new {} session, type {}, or {} for any agent's.\n",
            &[
                &host.label,
                &host.skill_command("resume-claude"),
                &host.skill_command("resume-session"),
            ],
        );
    }
    text
}

fn describe(status: FileStatus, is_dry_run: bool) -> &'static str {
    match status {
        FileStatus::Installed if is_dry_run => "would install",
        FileStatus::Installed => "installed",
        FileStatus::Upgraded if is_dry_run => "would upgrade",
        FileStatus::Upgraded => "upgraded",
        FileStatus::Removed if is_dry_run => "would remove",
        FileStatus::Removed => "removed",
        FileStatus::Unchanged => "up to date:",
        FileStatus::Kept => "left alone, as it is edited or not ours:",
    }
}
