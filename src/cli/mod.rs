//! The command line: one file for each command.

mod args;
mod completions;
mod export;
mod handoff;
mod import;
mod install;
mod list;
mod output;
mod picker;
mod resume;
mod screen;
mod search;
mod show;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::agents::{self, Agent};
use crate::catalog::Catalog;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::inert::{Gate, quote};
use crate::project::Project;
use crate::view::{Failure, Row};
use args::{Cli, Command};

/// The status of a usage or reader error.
const FAILURE: u8 = 2;

/// What every command is given.
struct Context<'a> {
    env: &'a Env,
    gate: Gate,
    /// Nothing means every agent.
    agent: Option<&'static dyn Agent>,
    cwd: PathBuf,
    /// Whether the user named it.
    has_cwd: bool,
    json: bool,
}

impl Context<'_> {
    fn catalog(&self, within_min: u64) -> Catalog<'_> {
        Catalog {
            agents: agents::one_or_all(self.agent),
            env: self.env,
            project: Project::new(&self.cwd, self.env),
            within_min: (within_min > 0).then_some(within_min),
        }
    }
}

pub fn run(arguments: impl IntoIterator<Item = OsString>, env: &Env) -> ExitCode {
    let cli = match Cli::read(arguments) {
        Ok(cli) => cli,
        Err(usage) => return args::report(&usage),
    };
    let context = Context {
        env,
        gate: Gate::new(!cli.no_sanitize),
        agent: cli.agent.as_deref().and_then(agents::named),
        has_cwd: cli.cwd.is_some(),
        cwd: cli.cwd.unwrap_or_else(|| std::env::current_dir().unwrap_or_default()),
        json: cli.json,
    };
    let Some(command) = cli.command.or_else(|| screen::is_available().then(|| Command::Resume(Default::default())))
    else {
        output::tell(&Cli::definition().render_help().to_string());
        return ExitCode::from(FAILURE);
    };
    match dispatch(&context, command) {
        Ok(()) | Err(Error::ClosedPipe) => ExitCode::SUCCESS,
        Err(Error::Reported) => ExitCode::from(FAILURE),
        Err(error) => {
            report(&context, &error);
            ExitCode::from(FAILURE)
        }
    }
}

fn dispatch(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::List(args) => list::run(context, &args),
        Command::Show(args) => show::run(context, &args),
        Command::Handoff(args) => handoff::run(context, &args),
        Command::Search(args) => search::run(context, &args),
        Command::Resume(args) => resume::run(context, &args),
        Command::Export(args) => export::run(context, &args),
        Command::Import(args) => import::run(context, &args),
        Command::Install(args) => install::run(context, &args),
        Command::Completions(args) => completions::run(&args),
        Command::Demo(args) => handoff::demo(context, &args),
    }
}

fn report(context: &Context, error: &Error) {
    let gate = &context.gate;
    let message = gate.line(&error.to_string(), 2000);
    let (reference, matches) = match error {
        Error::Ambiguous { reference, matches } => {
            (Some(gate.line(reference, 2000)), matches.iter().map(|header| Row::new(header, gate)).collect())
        }
        _ => (None, Vec::new()),
    };
    let plain = format!("error: {}\n{}", quote::defuse(&message), list::plain_rows(&matches));
    let failure = match reference {
        Some(reference) => Failure::AmbiguousReference { reference, message, matches },
        None => Failure::ReaderError { message },
    };
    if !context.json || output::json(&failure).is_err() {
        output::tell(&plain);
    }
}
