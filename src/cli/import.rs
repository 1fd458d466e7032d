//! `reader import`

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use indicatif::ProgressBar;
use serde::Serialize;

use super::{Context, output, screen};
use crate::agents::{self, AGENTS, Agent};
use crate::error::{Error, Result};
use crate::hosts;
use crate::hosts::deck::Deck;
use crate::hosts::launch::Launch;
use crate::inert::{Inert, quote};
use crate::parallel;
use crate::project::Project;
use crate::session::Header;
use crate::share::bundle;
use crate::share::import::{Importer, Outcome, Status};
use crate::share::sources::{self, Candidate};
use crate::view::TITLE_CHARS;
use crate::warning::Warnings;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reader import session.json                     a bundle, into Claude Code, for this folder\n  reader import chats/ --source markdown --into pi\n  reader import --into dsh --dry-run             every other agent's sessions"
)]
pub struct Args {
    /// A bundle, a transcript or a folder of them [default: the other agents' stores]
    path: Option<PathBuf>,

    /// The agent whose store gets it [default for a bundle: claude]
    #[arg(long, value_name = "AGENT", value_parser = PossibleValuesParser::new(targets()))]
    into: Option<String>,

    /// The format to read
    #[arg(long, value_name = "AGENT", default_value = "auto", value_parser = PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name()).chain(["auto"])))]
    source: String,

    /// The folder that it belongs to, like --cwd [default: this one for a bundle, else the recorded one]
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

    /// With no PATH, do not ask first
    #[arg(long)]
    yes: bool,
}

fn targets() -> impl Iterator<Item = &'static str> {
    AGENTS.iter().filter(|agent| agent.writer().is_some()).map(|agent| agent.name())
}

#[derive(Serialize)]
struct Row {
    tool: &'static str,
    session_id: Option<Inert>,
    path: Inert,
    title: Option<Inert>,
    status: Status,
    /// What resumes it.
    command: Option<Inert>,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let (env, mut warnings) = (context.env, Warnings::default());
    let (path, source) =
        (args.path.as_ref().map(|path| env.expand(path)), agents::named(&args.source).or(context.agent));
    let bundle = path
        .as_ref()
        .filter(|path| source.is_none_or(|source| source.name() == agents::BUNDLE_HOME.name()) && !path.is_dir())
        .map(|path| bundle::open(path))
        .transpose()?
        .flatten();
    let target = args.into.as_deref().and_then(agents::named).or(bundle.is_some().then_some(agents::BUNDLE_HOME));
    let Some((target, writer)) = target.and_then(|target| Some((target, target.writer()?))) else {
        return Err(Error::new(format!("say where it goes, with --into {}", targets().collect::<Vec<_>>().join("|"))));
    };
    let candidates = match &path {
        Some(_) if bundle.is_some() => Vec::new(),
        Some(path) => sources::at(path, source, &mut warnings)?,
        None if args.retitle && args.title.is_some() => {
            return Err(Error::new("--retitle with --title needs the PATH of the session to rename"));
        }
        None if args.retitle => Vec::new(),
        None => sources::in_stores(env, source, target, &mut warnings),
    };
    if path.is_none()
        && !candidates.is_empty()
        && !args.yes
        && !args.dry_run
        && !confirm(context, candidates.len(), target)?
    {
        return Ok(());
    }
    let importer = Importer {
        env,
        gate: &context.gate,
        target,
        writer,
        format: writer.format(env, &mut warnings),
        source,
        project: args.project.as_ref().or(context.has_cwd.then_some(&context.cwd)).map(|dir| Project::new(dir, env)),
        here: Project::new(&context.cwd, env),
        title: args.title.as_deref(),
        limit: (args.limit > 0).then_some(args.limit),
        dry_run: args.dry_run,
        retitle: args.retitle,
        existing: (candidates.len() > 1).then(Default::default),
    };
    let outcomes = match (&bundle, <[Candidate; 1]>::try_from(candidates)) {
        (Some(bundle), _) => Vec::from_iter(importer.import_bundle(bundle)?),
        (None, Ok([file @ Candidate::File(_)])) => Vec::from_iter(importer.import(file)?),
        (None, _) if path.is_none() && args.retitle => {
            importer.retitle_all(&mut warnings).into_iter().map(or_failure).collect()
        }
        (None, Ok(one)) => import_batch(&importer, one.into()),
        (None, Err(many)) => import_batch(&importer, many),
    };
    let to_start = outcomes.first().filter(|only| {
        bundle.is_some() && matches!(only.status, Status::Imported | Status::Duplicate) && !args.dry_run
    });
    let deck = to_start
        .filter(|only| only.header.tool == agents::BUNDLE_HOME.name())
        .and_then(|only| register(context, &only.header, &mut warnings));
    report(context, target, &outcomes, warnings)?;
    if outcomes.iter().any(|outcome| outcome.status == Status::Failed) {
        return Err(Error::Reported);
    }
    match (to_start.filter(|_| !args.no_start && !context.json && screen::is_available()), deck) {
        (Some(_), Some((deck, entry))) => deck.start(&entry).and_then(|()| output::text("Started in agent-deck.\n")),
        (Some(only), None) => launch(context, &only.header).filter(Launch::is_possible).map_or(Ok(()), Launch::run),
        (None, _) => Ok(()),
    }
}

fn import_batch(importer: &Importer, candidates: Vec<Candidate>) -> Vec<Outcome> {
    // It draws only on a terminal.
    let progress = ProgressBar::new(candidates.len() as u64);
    let outcomes = parallel::map(candidates, 2, |candidate| {
        let (path, outcome) = (candidate.path().to_owned(), importer.import(candidate).transpose());
        progress.inc(1);
        outcome.map(|outcome| or_failure((path, outcome)))
    });
    progress.finish_and_clear();
    outcomes.into_iter().flatten().collect()
}

fn or_failure((path, result): (PathBuf, Result<Outcome>)) -> Outcome {
    result.unwrap_or_else(|error| {
        let mut warnings = Warnings::default();
        warnings.add("import_failed", error.to_string());
        Outcome { status: Status::Failed, header: Header { path, ..Header::default() }, warnings }
    })
}

fn confirm(context: &Context, count: usize, target: &dyn Agent) -> Result<bool> {
    let question = format!("{count} session(s) of other agents would be imported into {}", target.label());
    if context.json || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(Error::new(format!("{question}; add --yes to go ahead, or --dry-run to see them")));
    }
    output::tell(&format!("{question}. Go ahead? [y/N] "));
    let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn register(context: &Context, session: &Header, warnings: &mut Warnings) -> Option<(Deck, String)> {
    let (deck, title) = (Deck::find(context.env)?, context.gate.line(session.title.as_deref().unwrap_or_default(), 60));
    let entry = deck.register(&session.id, &title, session.cwd.as_deref()?);
    entry.map_err(|error| warnings.add("agent_deck_failed", error.to_string())).ok().map(|entry| (deck, entry))
}

fn launch(context: &Context, session: &Header) -> Option<Launch> {
    Some(Launch::resuming(hosts::named(session.tool)?, context.env, session.cwd.as_ref()?.as_ref(), &session.id))
}

fn report(context: &Context, target: &dyn Agent, outcomes: &[Outcome], mut warnings: Warnings) -> Result<()> {
    let gate = &context.gate;
    let row = |Outcome { status, header, .. }: &Outcome| Row {
        tool: target.name(),
        session_id: (*status != Status::Failed).then(|| gate.name(&header.id)),
        path: gate.name(&header.path.to_string_lossy()),
        title: header.title.as_ref().map(|title| gate.line(title, TITLE_CHARS)),
        status: *status,
        command: launch(context, header)
            .filter(|_| *status != Status::WouldImport)
            .map(|launch| gate.name(&launch.command_line())),
    };
    for Outcome { header, warnings: own, status } in outcomes {
        let about =
            if outcomes.len() > 1 && *status != Status::Failed { format!("{}: ", header.id) } else { String::new() };
        own.iter().for_each(|(code, message)| warnings.add(code, format!("{about}{message}")));
    }
    let (rows, warnings): (Vec<Row>, _) = (outcomes.iter().map(row).collect(), gate.warnings(&warnings));
    if context.json {
        return output::json(&serde_json::json!({"sessions": rows, "warnings": warnings}));
    }
    output::warn(&warnings);
    let mut text = String::from(if rows.is_empty() { "No sessions to import\n" } else { "" });
    for row in &rows {
        let status = serde_json::json!(row.status).as_str().unwrap_or_default().replace('_', " ");
        let what = row
            .session_id
            .as_ref()
            .map_or_else(|| row.path.to_string(), |id| format!("{id}  {}", row.title.as_deref().unwrap_or_default()));
        text += &format!("{status}  {}\n", quote::defuse(&what));
    }
    if let [Row { command: Some(command), .. }] = &rows[..] {
        text += &format!("Resume it with: {command}\n");
    }
    output::text(&text)
}
