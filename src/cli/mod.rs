//! The command line. Each command has a file that names its options, calls the API and prints.

mod args;
mod changes;
mod completions;
mod diff;
mod doctor;
mod export;
mod handoff;
mod import;
mod install;
mod list;
mod markdown;
mod page;
mod picker;
mod resume;
mod screen;
mod search;
mod show;
mod table;
mod transcript;

use std::ffi::OsString;
use std::process::ExitCode;

use crate::agents;
use crate::api::{Failure, Request, Result, Settings};
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind};
use crate::mcp;
use crate::safety::{Console, Text, Trusted};
use args::{Cli, Command};

/// The exit status of any error.
const FAILURE: u8 = 2;

/// What every command is given.
struct Context<'a> {
    request: &'a Request<'a>,
    console: Console<'a>,
    wants_json: bool,
}

impl Context<'_> {
    /// Whether a person reads the output. Some agents run their commands in a terminal too, and
    /// would wait for ever in a pager.
    fn is_for_person(&self) -> bool {
        let env = self.request.env;
        Console::output_is_terminal() && agents::AGENTS.iter().all(|it| it.caller(env).is_none())
    }

    fn print_long(&self, text: &Text) -> Result<()> {
        if self.is_for_person() {
            Ok(self.console.print_paged(text, self.request.env)?)
        } else {
            Ok(self.console.print(text)?)
        }
    }
}

pub fn run(arguments: impl IntoIterator<Item = OsString>, env: &Env) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let mut options = arguments.iter().take_while(|argument| *argument != "--");
    let wants_json = options.any(|option| option == "--json");
    let cli = match Cli::read(arguments) {
        Ok(cli) => cli,
        Err(message) if message.use_stderr() && wants_json => {
            return report_usage_as_json(&message.render().to_string(), env);
        }
        Err(message) if message.use_stderr() => {
            return report_usage(&message.render().to_string(), env);
        }
        // This is the help or the version.
        Err(message) if message.print().is_ok() => return ExitCode::SUCCESS,
        Err(_) => return ExitCode::from(FAILURE),
    };
    let command = match cli.command {
        Some(command) => command,
        None if wants_json => return report_usage_as_json("no command was given", env),
        None if screen::is_available() => Command::Resume(resume::Args::default()),
        None => return report_usage(&Cli::definition().render_help().to_string(), env),
    };
    let settings = Settings {
        agent: cli.agent.as_deref().and_then(agents::named),
        cwd: cli.cwd,
        leaves_secrets_in: cli.no_sanitize,
    };
    let request = Request::new(env, settings);
    let context = Context {
        request: &request,
        console: Console::new(&request.gate),
        wants_json: cli.json,
    };
    match dispatch(&context, command) {
        Ok(status) => status,
        Err(Failure::Error(error)) if error.kind == ErrorKind::ClosedOutput => ExitCode::SUCCESS,
        Err(failure) => {
            report(&context, &failure);
            ExitCode::from(FAILURE)
        }
    }
}

fn dispatch(context: &Context, command: Command) -> Result<ExitCode> {
    match command {
        Command::List(args) => list::run(context, &args)?,
        Command::Show(args) => show::run(context, &args)?,
        Command::Handoff(args) => handoff::run(context, &args)?,
        Command::Diff(args) => diff::run(context, &args)?,
        Command::Search(args) => search::run(context, &args)?,
        Command::Resume(args) => resume::run(context, &args)?,
        Command::Export(args) => export::run(context, &args)?,
        // Part of a batch can fail, and then its own output has said which.
        Command::Import(args) => return import::run(context, &args),
        Command::Install(args) => install::run(context, &args)?,
        Command::Uninstall(hosts) => install::uninstall(context, hosts)?,
        Command::Doctor => doctor::run(context)?,
        Command::Mcp => mcp::serve(context.request)?,
        Command::Completions(args) => completions::run(context, &args)?,
        Command::Demo(shape) => handoff::demo(context, &shape)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn report(context: &Context, failure: &Failure) {
    let failure = failure.to_json(&context.request.gate);
    if context.wants_json && context.console.print_json(&failure).is_ok() {
        return;
    }
    let mut text = Text::fill("error: {}\n", &[&failure.message]);
    if let Some(hint) = &failure.hint {
        text.add("hint: {}\n", &[hint]);
    }
    if !failure.matches.is_empty() {
        text.push(&list::rows(&failure.matches, true, context));
    }
    context.console.tell(&text);
}

/// A usage error may repeat an argument, which may be a secret.
#[expect(
    clippy::disallowed_methods,
    reason = "it holds only our own words and the caller's"
)]
fn report_usage(message: &str, env: &Env) -> ExitCode {
    let gate = Request::new(env, Settings::default()).gate;
    Console::new(&gate).tell(&Trusted::vouched(&gate.whole(message)).into());
    ExitCode::from(FAILURE)
}

fn report_usage_as_json(rendered: &str, env: &Env) -> ExitCode {
    let (message, advice) = rendered.split_once("\n\n").unwrap_or((rendered, ""));
    let mut error = Error::bad_input(message.trim_start_matches("error: "));
    error.hint = advice
        .trim_start()
        .strip_prefix("tip: ")
        .and_then(|it| it.lines().next())
        .map(Into::into);
    let request = Request::new(env, Settings::default());
    let context = Context {
        request: &request,
        console: Console::new(&request.gate),
        wants_json: true,
    };
    report(&context, &error.into());
    ExitCode::from(FAILURE)
}
