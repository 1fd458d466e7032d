//! `reader handoff` and `reader demo`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::Context;
use super::args::ChoiceArgs;
use crate::api::handoff::{self, Audience, DEFAULT_MAX_BYTES, HandoffJson, Options, PartStart};
use crate::api::{Result, page};
use crate::safety::clipboard::{self, Copied};
use crate::safety::{Console, Text};

const EXAMPLES: &str = "\
Examples:
  reader claude handoff > handoff.md
  reader handoff 7d3c1a52 --note 'Only review it' --max-bytes 8000
  reader handoff --standalone --copy";

/// The usual rule of thumb for English and code.
const BYTES_PER_TOKEN: usize = 4;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    choice: ChoiceArgs,

    #[command(flatten)]
    shape: Shape,

    /// Where a part starts, for a host that gets the prompt in parts
    #[arg(long, value_name = "PLACE")]
    #[arg(conflicts_with_all = ["standalone", "copy", "json"])]
    from: Option<PartStart>,

    /// Tell all, even to a calling session that the work came from
    #[arg(long)]
    no_catch_up: bool,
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

    /// For a chat with no shell: no commands, and the session's patch in their place
    #[arg(long)]
    standalone: bool,

    /// Put the prompt on the clipboard, and do not print it
    #[arg(long)]
    copy: bool,
}

impl Shape {
    /// `audience` is who gets a prompt that is printed, and that is not for a chat.
    fn options(&self, mut audience: Audience) -> Result<Options<'_>> {
        if self.standalone {
            audience = Audience::Chat;
        } else if self.copy {
            audience = Audience::Agent;
        }
        Ok(Options {
            audience,
            may_catch_up: false,
            max_bytes: self.max_bytes.get(),
            note: self.note.as_deref(),
            template: self.template.as_deref(),
            access: page::shell_access(&self.program)?,
        })
    }
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    // No host cuts what goes into a file, and a program that asks for JSON wants all of it.
    let audience = if args.from.is_none() && (context.wants_json || Console::output_is_file()) {
        Audience::Agent
    } else {
        Audience::Caller {
            from: args.from.unwrap_or_default(),
        }
    };
    // Output to a file may be the caller's still: Claude Code collects all of a command's so.
    let goes_elsewhere = args.shape.standalone || args.shape.copy;
    let options = Options {
        may_catch_up: !args.no_catch_up && !goes_elsewhere,
        ..args.shape.options(audience)?
    };
    let handoff = handoff::handoff(context.request, args.choice.choice(), &options)?;
    deliver(context, &args.shape, handoff)
}

pub fn demo(context: &Context, shape: &Shape) -> Result<()> {
    let handoff = handoff::demo(context.request, &shape.options(Audience::Agent)?)?;
    deliver(context, shape, handoff)
}

fn deliver(context: &Context, shape: &Shape, handoff: HandoffJson) -> Result<()> {
    let bytes = handoff.prompt.len();
    if shape.copy {
        let news = match clipboard::copy(&handoff.prompt, context.request.env)? {
            Copied::Surely => "Copied {} bytes to the clipboard.\n",
            Copied::IfTerminalCan => {
                "Asked the terminal to copy {} bytes. Not every terminal does.\n"
            }
        };
        context.console.tell(&Text::fill(news, &[&bytes]));
    }
    if context.wants_json {
        return Ok(context.console.print_json(&handoff)?);
    }
    if shape.copy {
        return Ok(());
    }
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
