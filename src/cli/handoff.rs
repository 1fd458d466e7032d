//! `reader handoff` and `reader demo`

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::args::Choice;
use super::{Context, output};
use crate::agents;
use crate::error::Result;
use crate::handoff::{DEFAULT_MAX_BYTES, Handoff, Request};
use crate::project::Project;
use crate::session::Session;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reader claude handoff | pi\n  reader handoff 7d3c1a52 --note 'Only review it' --max-bytes 8000"
)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,

    #[command(flatten)]
    shape: Shape,
}

/// The options that shape a prompt.
#[derive(clap::Args)]
pub struct Shape {
    /// The prompt's size at most
    #[arg(long, value_name = "N", default_value_t = NonZeroUsize::new(DEFAULT_MAX_BYTES).unwrap())]
    max_bytes: NonZeroUsize,

    /// Your new instruction for the next agent
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// Your own minijinja template for all that follows the safety rules
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,

    /// What the prompt's commands call this program, if it is not on PATH
    #[arg(long, value_name = "PATH", default_value = "reader")]
    program: String,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let catalog = context.catalog(args.choice.within_min);
    let session = catalog.open(&args.choice.reference, &context.gate)?;
    print(context, &args.shape, &session, Some(&catalog.project), &catalog.lasting_reference(&session.header))
}

pub fn demo(context: &Context, shape: &Shape) -> Result<()> {
    let session = agents::demo()?;
    print(context, shape, &session, None, &session.header.id)
}

fn print(
    context: &Context,
    shape: &Shape,
    session: &Session,
    project: Option<&Project>,
    reference: &str,
) -> Result<()> {
    let template = shape.template.as_ref().map(|path| context.env.expand(path));
    let request = Request {
        env: context.env,
        project,
        gate: &context.gate,
        program: &shape.program,
        reference,
        max_bytes: shape.max_bytes.get(),
        note: shape.note.as_deref(),
        template: template.as_deref(),
    };
    let handoff = Handoff::new(session, &request)?;
    if context.json {
        return output::json(&handoff);
    }
    output::text(&handoff.prompt)?;
    if std::io::stderr().is_terminal() {
        // Four bytes a token is the usual rule of thumb for English and code.
        let (bytes, secrets) = (handoff.prompt.len(), context.gate.secrets_removed());
        output::tell(&format!("{bytes} bytes, about {} tokens, {secrets} secret(s) removed\n", bytes.div_ceil(4)));
    }
    Ok(())
}
