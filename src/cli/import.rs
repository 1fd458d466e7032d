//! `reader import`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use indicatif::ProgressBar;

use super::args::{agent_names, unless_zero};
use super::{Context, FAILURE, changes, screen};
use crate::agents;
use crate::api::Result;
use crate::api::import::{self, Import, Imported, ImportedRow, Input, Options, Start};
use crate::base::error::Error;
use crate::safety::{Console, Text, Trusted};

const EXAMPLES: &str = "\
Examples:
  reader import session.json                     a bundle, into Claude Code, for this folder
  reader import session.json --apply             the same, with its changes to files
  reader import chats/ --source markdown --into pi
  reader import --into dsh --dry-run             every other agent's sessions";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A bundle, a transcript, a folder of them, or - for the standard input [default: the other
    /// agents' stores]
    path: Option<PathBuf>,

    /// The agent whose store gets it [default for a bundle: claude]
    #[arg(long, alias = "in", value_name = "AGENT")]
    #[arg(value_parser = PossibleValuesParser::new(import::targets()))]
    into: Option<String>,

    /// The format to read
    #[arg(long, value_name = "AGENT", default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(agent_names().into_iter().chain(["auto"])))]
    source: String,

    /// The folder that it belongs to, like --cwd [default: this one for a bundle, else the
    /// recorded one]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,

    /// Its title
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    title: Option<String>,

    /// Only each session's last N messages (0: all)
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: usize,

    /// Say what would be imported, and write nothing
    #[arg(long)]
    dry_run: bool,

    /// Fill in the titles of earlier imports, and import nothing
    #[arg(long)]
    retitle: bool,

    /// Print the command that resumes it, and do not start it
    #[arg(long)]
    no_start: bool,

    /// Ask nothing. It does not imply --apply
    #[arg(long)]
    yes: bool,

    /// Apply a bundle's changes to the checkout: all of them, or none
    #[arg(long, conflicts_with = "retitle")]
    apply: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<ExitCode> {
    let options = Options {
        into: args.into.as_deref().and_then(agents::named),
        source: agents::named(&args.source),
        project: args.project.as_deref(),
        title: args.title.as_deref(),
        limit: unless_zero(args.limit),
        is_dry_run: args.dry_run,
        only_retitles: args.retitle,
    };
    let mut stdin = io::stdin();
    let input = match &args.path {
        None => Input::Stores,
        Some(path) if path.as_os_str() == "-" => Input::Stream(&mut stdin),
        Some(path) => Input::Path(path),
    };
    let mut import = import::prepare(context.request, input, options)?;
    if args.apply {
        import = import.with_patch()?;
    }
    let takes_whole_stores = args.path.is_none() && import.batch_size() > 0;
    if takes_whole_stores && !args.yes && !args.dry_run && !confirm(context, &import)? {
        return Ok(ExitCode::SUCCESS);
    }
    let may_ask = can_ask(context) && !args.yes && !args.dry_run;
    if let Some(folder) = import.doubtful_folder().filter(|_| may_ask) {
        let question = "{} is in no git repository. Import the session for this folder?";
        if !ask(context, &Text::fill(question, &[&folder])) {
            return Ok(ExitCode::SUCCESS);
        }
    }
    let offers_patch = may_ask && !args.apply && import.can_apply();
    if let Some(received) = import.changes().filter(|_| offers_patch) {
        let mut question = changes::received(import.note().as_ref(), &received);
        question.push(&"Apply these changes?");
        if ask(context, &question) {
            import = import.with_patch()?;
        }
    }

    // The bar is drawn only at a terminal, and only once it has moved.
    let progress = ProgressBar::new(import.batch_size() as u64);
    let outcome = import.run(|| progress.inc(1));
    progress.finish_and_clear();
    let (imported, start) = outcome?;

    if context.wants_json {
        context.console.print_json(&imported)?;
    } else {
        context.console.warn(&imported.warnings);
        if let Some(received) = &imported.changes {
            // The question has shown this already.
            if !offers_patch {
                let comparison = changes::received(imported.note.as_ref(), received);
                context.console.print(&comparison)?;
            }
            context.console.print(&changes::outcome(received))?;
        }
        context.console.print(&report(&imported))?;
    }
    if imported.has_failures() {
        return Ok(ExitCode::from(FAILURE));
    }
    let may_start = !args.no_start && !context.wants_json && screen::is_available();
    match start {
        Some(Start::InDeck { deck, entry }) if may_start => {
            deck.start(&entry)?;
            context.console.print(&"Started in agent-deck.\n".into())?;
        }
        Some(Start::InClient(launch)) if may_start => launch.run()?,
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn confirm(context: &Context, import: &Import) -> Result<bool> {
    let question = Trusted::fill(
        "{} session(s) of other agents would be imported into {}",
        &[&import.batch_size(), &import.target().label],
    );
    if !can_ask(context) {
        let message = format!("{question}; add --yes to go ahead, or --dry-run to see them");
        return Err(Error::bad_input(message).into());
    }
    Ok(ask(context, &Text::fill("{}. Go ahead?", &[&question])))
}

fn can_ask(context: &Context) -> bool {
    !context.wants_json && io::stdin().is_terminal() && Console::errors_go_to_terminal()
}

fn ask(context: &Context, question: &Text) -> bool {
    context.console.tell(&Text::fill("{} [y/N] ", &[question]));
    let answer = io::stdin()
        .lines()
        .next()
        .and_then(io::Result::ok)
        .unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

fn report(imported: &Imported) -> Text {
    let mut text = Text::default();
    for row in &imported.sessions {
        let status = Trusted::join(row.status.split('_').map(Trusted::from), " ");
        match &row.session_id {
            Some(id) => text.add(
                "{}  {}  {}\n",
                &[&status, id, &row.title.clone().unwrap_or_default()],
            ),
            None => text.add("{}  {}\n", &[&status, &row.path]),
        }
    }
    match &imported.sessions[..] {
        [] => text.push(&"No sessions to import\n"),
        [
            ImportedRow {
                command: Some(command),
                ..
            },
        ] => text.add("Resume it with: {}\n", &[command]),
        _ => {}
    }
    text
}
