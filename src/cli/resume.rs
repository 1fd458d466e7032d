//! `reader resume`, and `reader` alone at a terminal.

use std::path::Path;

use clap::builder::PossibleValuesParser;

use super::screen::{self, Screen};
use super::{Context, output, picker};
use crate::agents;
use crate::catalog::Catalog;
use crate::error::{Error, Result};
use crate::handoff::{Handoff, Request};
use crate::hosts::launch::{Launch, Start};
use crate::hosts::{self, HOSTS, Host};
use crate::project::Project;
use crate::session::{Session, relay};

#[derive(clap::Args, Default)]
#[command(
    after_help = "Examples:\n  reader resume                                  pick a session and a host\n  reader claude resume latest --in pi --note 'Only fix the tests'"
)]
pub struct Args {
    /// latest, a path, an id or words from a title [default: pick one]
    #[arg(value_name = "REF")]
    reference: Option<String>,

    /// The agent to go on in [default: pick among those installed]
    #[arg(long = "in", value_name = "HOST", value_parser = PossibleValuesParser::new(HOSTS.iter().map(|host| host.name)))]
    host: Option<String>,

    /// Your new instruction for it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// Print what would run, and run nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let can_ask = screen::is_available() && !context.json;
    let catalog = context.catalog(0);
    let Some(session) = choose_session(context, &catalog, args.reference.as_deref(), can_ask)? else { return Ok(()) };
    let Some(host) = choose_host(context, args, &session, can_ask)? else { return Ok(()) };
    let Some(project) = choose_folder(context, &catalog.project, &session, can_ask)? else { return Ok(()) };

    let (header, program) = (&session.header, context.env.own_program()?);
    let reference = catalog.lasting_reference(header);
    let request = Request {
        program: &program,
        reference: &reference,
        note: args.note.as_deref(),
        ..Request::new(context.env, Some(&project), &context.gate)
    };
    let handoff = Handoff::new(&session, &request)?;
    let mut command = vec![
        program.clone(),
        header.tool.into(),
        "handoff".into(),
        context.gate.name(&reference).to_string(),
        format!("--program={program}"),
    ];
    command.extend(handoff.facts.note.iter().map(|note| format!("--note={note}")));
    command.extend((!context.gate.redacts()).then(|| "--no-sanitize".into()));
    let name = format!("Handoff from {} {}", handoff.facts.agent, relay::word(&header.id));
    let launch = Launch::with_handoff(
        host,
        context.env,
        project.dir(),
        &Start { prompt: &handoff.prompt, command: &command, name: &name },
    )?;
    match (args.dry_run, context.json) {
        (true, true) => {
            let command: Vec<_> = [launch.program.to_string_lossy().into_owned()]
                .iter()
                .chain(&launch.arguments)
                .map(|word| context.gate.whole(word))
                .collect();
            output::json(
                &serde_json::json!({"host": host.name, "cwd": context.gate.name(project.real_name()), "command": command}),
            )
        }
        (true, false) => output::text(&format!("{}\n", context.gate.whole(&launch.command_line()))),
        (false, _) if !screen::is_available() => Err(Error::new(format!(
            "{} needs a terminal; in a script, pipe `reader handoff` to it instead",
            host.label
        ))),
        (false, _) if !project.dir().is_dir() => Err(Error::new(format!("there is no folder {}", project.real_name()))),
        (false, _) => launch.run(),
    }
}

fn choose_session(
    context: &Context,
    catalog: &Catalog,
    reference: Option<&str>,
    can_ask: bool,
) -> Result<Option<Session>> {
    let among = match reference {
        None if can_ask => None,
        _ => match catalog.open(reference.unwrap_or_default(), &context.gate) {
            Err(Error::Ambiguous { matches, .. }) if can_ask => Some(matches),
            result => return result.map(Some),
        },
    };
    picker::pick(context, catalog, among)?.map(|header| agents::of(&header).open(context.env, header)).transpose()
}

fn choose_host(context: &Context, args: &Args, session: &Session, can_ask: bool) -> Result<Option<&'static Host>> {
    if let Some(host) = args.host.as_deref().and_then(hosts::named) {
        let is_missing = host.can_start() && host.program(context.env).is_none() && !args.dry_run;
        return if is_missing {
            Err(Error::new(format!("{} is not installed: `{}` is not on PATH", host.label, host.name)))
        } else {
            Ok(Some(host))
        };
    }
    let mut installed: Vec<&Host> =
        HOSTS.iter().filter(|host| host.can_start() && host.program(context.env).is_some()).collect();
    // The agent that it came from is the least likely choice.
    installed.sort_by_key(|host| host.name == session.header.tool);
    let names = |hosts: &mut dyn Iterator<Item = &Host>| hosts.map(|host| host.name).collect::<Vec<_>>().join(", ");
    match installed[..] {
        [] => {
            Err(Error::new(format!("none of {} is on PATH", names(&mut HOSTS.iter().filter(|host| host.can_start())))))
        }
        [only] => Ok(Some(only)),
        _ if can_ask => {
            let labels: Vec<_> = installed.iter().map(|host| context.gate.name(host.label)).collect();
            Ok(Screen::open()?.menu("Continue in which agent?", &labels)?.map(|chosen| installed[chosen]))
        }
        _ => Err(Error::new(format!("choose a host with --in: {}", names(&mut installed.into_iter())))),
    }
}

fn choose_folder(context: &Context, here: &Project, session: &Session, can_ask: bool) -> Result<Option<Project>> {
    let is_elsewhere = can_ask && !session.worked_in.iter().any(|folder| here.holds(folder));
    let Some(own) =
        session.header.cwd.as_deref().map(Path::new).filter(|own| is_elsewhere && own.is_absolute() && own.is_dir())
    else {
        return Ok(Some(here.clone()));
    };
    let projects = [Project::new(own, context.env), here.clone()];
    let labels = [("Its own folder", &projects[0]), ("This folder", &projects[1])];
    let labels = labels.map(|(label, project)| context.gate.name(&format!("{label}: {}", project.real_name())));
    Ok(Screen::open()?
        .menu("The session belongs to another project. Start where?", &labels)?
        .map(|chosen| projects[chosen].clone()))
}
