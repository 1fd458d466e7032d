//! `reader resume`, which is also `reader` alone at a terminal.
//!
//! Each `choose_` function gives nothing if the user cancels.

use clap::builder::PossibleValuesParser;

use super::screen::{self, Screen};
use super::{Context, picker};
use crate::api::resume::{self, LaunchJson};
use crate::api::{Choice, Failure, Result};
use crate::base::error::Error;
use crate::base::project::Project;
use crate::hosts::{self, HostAgent};
use crate::model::Session;
use crate::safety::{Inert, Text};

const EXAMPLES: &str = "\
Examples:
  reader resume                                  pick a session and a host
  reader claude resume latest --in pi --note 'Only fix the tests'";

#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// latest, a path, an id or words from a title [default: pick one]
    #[arg(value_name = "REF")]
    reference: Option<String>,

    /// The agent to go on in [default: pick among those installed]
    #[arg(long = "in", value_name = "HOST")]
    #[arg(value_parser = PossibleValuesParser::new(hosts::all().map(|host| host.name)))]
    host: Option<String>,

    /// Your new instruction for it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// Print what would run, and run nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let Context {
        request, console, ..
    } = *context;
    let Some(session) = choose_session(context, args.reference.as_deref())? else {
        return Ok(());
    };
    let Some(host) = choose_host(context, args, &session)? else {
        return Ok(());
    };
    let Some(project) = choose_folder(context, &session)? else {
        return Ok(());
    };
    let launch = resume::launch(request, &session, host, &project, args.note.as_deref())?;

    if args.dry_run && context.wants_json {
        console.print_json(&LaunchJson::of(&launch, host, request))?;
    } else if args.dry_run {
        let start = launch.shell_start(&request.gate);
        console.print(&Text::fill("{} {}\n", &[&start, &launch.shell_arguments()]))?;
    } else if !screen::is_available() {
        let error = Error::bad_input(format!("{} needs a terminal", host.label));
        return Err(error
            .with_hint("In a script, pipe `reader handoff` to it instead.")
            .into());
    } else if !project.dir().is_dir() {
        return Err(Error::not_found(format!("there is no folder {}", project.real_name())).into());
    } else {
        launch.run()?;
    }
    Ok(())
}

fn can_ask(context: &Context) -> bool {
    screen::is_available() && !context.wants_json
}

fn choose_session(context: &Context, reference: Option<&str>) -> Result<Option<Session>> {
    let request = context.request;
    let picked = if reference.is_none() && can_ask(context) {
        picker::pick(request, None)?
    } else {
        match request.open(Choice {
            reference: reference.unwrap_or_default(),
            within_min: None,
        }) {
            Err(Failure::Ambiguous { matches, .. }) if can_ask(context) => {
                picker::pick(request, Some(matches))?
            }
            opened => return opened.map(Some),
        }
    };
    picked
        .map(|header| resume::open(request, header))
        .transpose()
}

fn choose_host(context: &Context, args: &Args, session: &Session) -> Result<Option<HostAgent>> {
    if let Some(host) = args.host.as_deref().and_then(hosts::named) {
        if !args.dry_run {
            resume::require_installed(context.request, host)?;
        }
        return Ok(Some(host));
    }
    let installed = resume::installed_hosts(context.request, session)?;
    if let [only] = installed[..] {
        return Ok(Some(only));
    }
    if !can_ask(context) {
        let names: Vec<&str> = installed.iter().map(|host| host.name).collect();
        return Err(
            Error::bad_input(format!("choose a host with --in: {}", names.join(", "))).into(),
        );
    }
    let labels: Vec<Inert> = installed.iter().map(|host| host.label.into()).collect();
    let chosen = Screen::open(&context.request.gate)?.menu("Continue in which agent?", &labels)?;
    Ok(chosen.map(|number| installed[number]))
}

fn choose_folder(context: &Context, session: &Session) -> Result<Option<Project>> {
    let gate = &context.request.gate;
    let here = context.request.project();
    let own = match resume::other_folder(context.request, session) {
        Some(own) if can_ask(context) => own,
        _ => return Ok(Some(here)),
    };
    let labels = [
        gate.name(&format!("Its own folder: {}", own.real_name())),
        gate.name(&format!("This folder: {}", here.real_name())),
    ];
    let question = "The session belongs to another project. Start where?";
    let chosen = Screen::open(gate)?.menu(question, &labels)?;
    Ok(chosen.map(|number| if number == 0 { own } else { here }))
}
