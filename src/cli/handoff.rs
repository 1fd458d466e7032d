//! `reader handoff` and `reader demo`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::Context;
use super::args::ChoiceArgs;
use crate::api::Result;
use crate::api::handoff::{self, DEFAULT_MAX_BYTES, HandoffJson, Options};
use crate::safety::{Console, Text};

const EXAMPLES: &str = "\
Examples:
  reader claude handoff | pi
  reader handoff 7d3c1a52 --note 'Only review it' --max-bytes 8000";

/// The usual rule of thumb for English and code.
const BYTES_PER_TOKEN: usize = 4;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    choice: ChoiceArgs,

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

impl Shape {
    fn options(&self) -> Options<'_> {
        Options {
            max_bytes: self.max_bytes.get(),
            note: self.note.as_deref(),
            template: self.template.as_deref(),
            program: &self.program,
        }
    }
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    print(
        context,
        handoff::handoff(context.request, args.choice.choice(), &args.shape.options())?,
    )
}

pub fn demo(context: &Context, shape: &Shape) -> Result<()> {
    print(context, handoff::demo(context.request, &shape.options())?)
}

fn print(context: &Context, handoff: HandoffJson) -> Result<()> {
    if context.wants_json {
        return Ok(context.console.print_json(&handoff)?);
    }
    let bytes = handoff.prompt.len();
    context.console.print(&handoff.prompt.into())?;
    if Console::errors_go_to_terminal() {
        context.console.tell(&Text::fill(
            "{} bytes, about {} tokens, {} secret(s) removed\n",
            &[
                &bytes,
                &bytes.div_ceil(BYTES_PER_TOKEN),
                &context.request.gate.secrets_removed(),
            ],
        ));
    }
    Ok(())
}
