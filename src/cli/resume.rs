//! `reader resume`, which is also `reader` alone at a terminal.
//!
//! Each `choose_` function gives nothing if the user cancels.

use clap::builder::PossibleValuesParser;

use super::screen::{self, Screen};
use super::{Context, picker};
use crate::agents;
use crate::api::resume::{self, Folder, LaunchJson, WayBack};
use crate::api::{Choice, Failure, Result};
use crate::base::error::Error;
use crate::base::project::Project;
use crate::facts::{self, Identity};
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
    #[arg(long = "in", alias = "into", value_name = "HOST")]
    #[arg(value_parser = PossibleValuesParser::new(hosts::all().map(|host| host.name)))]
    host: Option<String>,

    /// Your new instruction for it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// Start a new session, even where the host could resume one of its own
    #[arg(long)]
    new: bool,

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
    let note = args.note.as_deref();
    let Some(way) = choose_way(context, args, &session, host)? else {
        return Ok(());
    };
    let warnings = resume::cautions(request, &session, matches!(way, Way::Back(_)))?;
    let mut to_type = None;
    let launch = match way {
        Way::Back(back) => {
            to_type = back.to_type(request, host, note);
            resume::launch_back(request, *back, host, note)?
        }
        Way::New(folder) => resume::launch(request, &session, host, &folder, note)?,
    };

    if args.dry_run && context.wants_json {
        return Ok(console.print_json(&LaunchJson::of(&launch, host, warnings, to_type, request))?);
    }
    if !args.dry_run && !screen::is_available() {
        let error = Error::bad_input(format!("{} needs a terminal", host.label));
        return Err(error
            .with_hint("In a script, pipe `reader handoff` to it instead.")
            .into());
    }
    let mut news = Text::default();
    for warning in &warnings {
        news.add("{}\n", &[&warning.message]);
    }
    if let Some(words) = &to_type {
        news.add(
            "{} takes no prompt when it resumes. Type this in it: {}\n",
            &[&host.label, words],
        );
    }
    let needs_reading = !warnings.is_empty() || to_type.is_some();
    if launch.folder != request.project().dir() {
        let folder = request.gate.path(&launch.folder);
        news.add("It starts in {}, where the session worked.\n", &[&folder]);
    }
    console.tell(&news);
    if args.dry_run {
        let start = launch.shell_start(&request.gate);
        console.print(&Text::fill("{} {}\n", &[&start, &launch.shell_arguments()]))?;
    } else if !launch.folder.is_dir() {
        let message = format!("there is no folder {}", launch.folder.display());
        return Err(Error::not_found(message).into());
    } else if !needs_reading || is_confirmed(context) {
        launch.run()?;
    }
    Ok(())
}

/// The host is about to take over the screen.
fn is_confirmed(context: &Context) -> bool {
    context.console.tell(&"Go on? [Y/n] ".into());
    let answer = std::io::stdin().lines().next().and_then(|line| line.ok());
    answer.is_some_and(|answer| !answer.trim().to_lowercase().starts_with('n'))
}

enum Way {
    Back(Box<WayBack>),
    /// A new session, in this folder.
    New(Project),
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
    let gate = &context.request.gate;
    let title = gate.settled(|| Identity::of(&session.header, gate).title);
    let question = Inert::joined(
        ["Continue in which agent?".into(), title.unwrap_or_default()],
        "  ",
    );
    let chosen = Screen::open(gate)?.menu(question, &labels)?;
    Ok(chosen.map(|number| installed[number]))
}

fn choose_way(
    context: &Context,
    args: &Args,
    session: &Session,
    host: HostAgent,
) -> Result<Option<Way>> {
    if !args.new
        && let Some(back) = resume::way_back(context.request, session, host)
    {
        // With nobody to ask, only the session that was named is resumed.
        let mut goes_back = session.header.agent == host.name;
        if can_ask(context) {
            let Some(answer) = ask_whether_back(context, &back, host)? else {
                return Ok(None);
            };
            goes_back = answer;
        }
        if goes_back {
            return Ok(Some(Way::Back(Box::new(back))));
        }
    }
    Ok(choose_folder(context, session)?.map(Way::New))
}

fn ask_whether_back(context: &Context, back: &WayBack, host: HostAgent) -> Result<Option<bool>> {
    let gate = &context.request.gate;
    let id: String = back.session.id.chars().take(8).collect();
    let mut own = format!("Resume its own session {id}");
    if let Some(later) = &back.catches_up_on {
        own += &format!(", and catch up on the work in {}", agents::of(later).label);
    }
    if facts::is_running(&back.session, context.request.env) {
        own += " (it is still open)";
    }
    let labels = [
        gate.name(&own),
        gate.name(&format!(
            "Start a new {} session on the handoff",
            host.label
        )),
    ];
    let chosen = Screen::open(gate)?.menu(
        "This agent has worked on it before. Go on how?".into(),
        &labels,
    )?;
    Ok(chosen.map(|number| number == 0))
}

fn choose_folder(context: &Context, session: &Session) -> Result<Option<Project>> {
    let gate = &context.request.gate;
    let here = context.request.project();
    let own = match resume::folder_for(context.request, session) {
        Folder::Own(own) => return Ok(Some(own)),
        Folder::OwnOrHere(own) if can_ask(context) => own,
        Folder::OwnOrHere(_) | Folder::Here => return Ok(Some(here)),
    };
    let labels = [
        gate.name(&format!("Its own folder: {}", own.real_name())),
        gate.name(&format!("This folder: {}", here.real_name())),
    ];
    let question = "The session worked in another project or clone. Start where?";
    let chosen = Screen::open(gate)?.menu(question.into(), &labels)?;
    Ok(chosen.map(|number| if number == 0 { own } else { here }))
}
