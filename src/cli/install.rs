//! `reader install`

use clap::builder::PossibleValuesParser;
use serde::Serialize;

use super::{Context, output};
use crate::error::{Error, Result};
use crate::hosts::install::{Installer, Outcome};
use crate::hosts::{self, HOSTS, Host};
use crate::inert::Inert;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reader install              for every host that is found\n  reader install pi codex\n  reader install --uninstall"
)]
pub struct Args {
    /// [default: those that are found]
    #[arg(value_name = "HOST", value_parser = PossibleValuesParser::new(HOSTS.iter().map(|host| host.name)))]
    hosts: Vec<String>,

    /// Remove what was installed, unless you have edited it
    #[arg(long)]
    uninstall: bool,

    /// Say what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Serialize)]
struct File {
    host: &'static str,
    path: Inert,
    status: Outcome,
    add_by_hand: Option<Inert>,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let named: Vec<&Host> = args
        .hosts
        .iter()
        .map(String::as_str)
        .chain(context.agent.map(|agent| agent.name()))
        .filter_map(hosts::named)
        .collect();
    let chosen =
        if named.is_empty() { HOSTS.iter().filter(|host| host.is_present(context.env)).collect() } else { named };
    if chosen.is_empty() && !args.uninstall {
        let names: Vec<&str> = HOSTS.iter().map(|host| host.name).collect();
        return Err(Error::new(format!("no host was found; name one or more of {}", names.join(", "))));
    }
    let installer = Installer { env: context.env, program: &context.env.own_program()?, dry_run: args.dry_run };
    let (mut files, mut text, mut failures) = (Vec::new(), String::new(), Vec::new());
    for host in chosen {
        let outcomes = if args.uninstall { installer.uninstall(host) } else { installer.install(host) };
        let Ok(outcomes) = outcomes.map_err(|error| failures.push(error.to_string())) else { continue };
        text += &format!("{}\n", host.label);
        for (path, status) in outcomes {
            let advice = installer
                .advice(host, &path)
                .filter(|_| status == Outcome::Kept && !args.uninstall)
                .map(|entry| context.gate.whole(&entry));
            let path = context.gate.name(&path.to_string_lossy());
            text += &format!("  {} {path}\n", describe(status, args.dry_run));
            advice.iter().for_each(|entry| text += &format!("  For /import-sessions, add this to that file:\n{entry}"));
            files.push(File { host: host.name, path, status, add_by_hand: advice });
        }
        if !args.uninstall {
            let (claude, any) = (host.command("resume-claude"), host.command("resume-session"));
            text += &format!("  In a new {} session, type {claude}, or {any} for any agent's.\n", host.label);
        }
    }
    match (context.json, failures.is_empty()) {
        (true, true) => output::json(&serde_json::json!({"dry_run": args.dry_run, "files": files}))?,
        (true, false) => {}
        (false, _) => output::text(&text)?,
    }
    if failures.is_empty() { Ok(()) } else { Err(Error::new(failures.join("; "))) }
}

fn describe(outcome: Outcome, dry_run: bool) -> &'static str {
    match (outcome, dry_run) {
        (Outcome::Installed, false) => "installed",
        (Outcome::Installed, true) => "would install",
        (Outcome::Upgraded, false) => "upgraded",
        (Outcome::Upgraded, true) => "would upgrade",
        (Outcome::Removed, false) => "removed",
        (Outcome::Removed, true) => "would remove",
        (Outcome::Unchanged, _) => "up to date:",
        (Outcome::Kept, _) => "left alone, as it is edited or not ours:",
    }
}
