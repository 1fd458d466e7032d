//! `reader show`

use std::num::NonZeroUsize;

use super::args::ChoiceArgs;
use super::page::{self, PageArgs};
use super::{Context, markdown, transcript};
use crate::api::Result;
use crate::api::show::{self, Limits, Options, Reader, TurnRange};

const EXAMPLES: &str = "\
Examples:
  reader show --conversation --last 10
  reader show --markdown > session.md
  reader claude show --json
  reader show 'rate limit' --turns 10..20 --full";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    choice: ChoiceArgs,

    /// Turns from the whole history: A..B, A.., ..B or A [default: since the last compaction]
    #[arg(long, value_name = "A..B")]
    turns: Option<TurnRange>,

    /// Only the last N turns
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,

    /// Only what you and the agent said, without calls and results
    #[arg(long)]
    conversation: bool,

    /// A document of the whole session for others to read, without secrets, your home or your name
    #[arg(long, conflicts_with_all = ["json", "max_bytes"])]
    markdown: bool,

    /// Cut nothing, keep line breaks, and read stored tool output
    #[arg(long)]
    full: bool,

    #[command(flatten)]
    cuts: Cuts,

    #[command(flatten)]
    page: PageArgs,

    #[arg(long = "limit", hide = true)]
    _limit: Option<usize>,
}

#[derive(clap::Args)]
pub struct Cuts {
    /// Cut each tool call and result at N characters
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = NonZeroUsize::new(Limits::DEFAULT.tool_chars).unwrap())]
    max_tool_chars: NonZeroUsize,

    /// Cut each message at N characters
    #[arg(long, value_name = "N")]
    #[arg(default_value_t = NonZeroUsize::new(Limits::DEFAULT.text_chars).unwrap())]
    max_text_chars: NonZeroUsize,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let limits = Limits {
        tool_chars: args.cuts.max_tool_chars.get(),
        text_chars: args.cuts.max_text_chars.get(),
    };
    let mut options = Options {
        turns: args.turns,
        last: args.last.map(NonZeroUsize::get),
        is_only_conversation: args.conversation,
        limits: if args.full { None } else { Some(limits) },
    };
    if args.markdown {
        options.turns.get_or_insert(TurnRange::ALL);
    }
    let Context {
        request, console, ..
    } = *context;
    let show = show::show(request, args.choice.choice(), options)?;
    if let Some(paging) = args.page.paging(context)? {
        page::print(context, show.page(request, &paging)?)?;
    } else if context.wants_json {
        console.print_json_in_parts(&show)?;
    } else if args.markdown {
        console.print(&markdown::of(
            &show.reading(request, Reader::Anyone)?,
            &request.gate,
        ))?;
        console.warn(&show.warnings());
    } else if context.is_for_person() {
        let reading = show.reading(request, Reader::Owner)?;
        let text = transcript::of(&reading, &show.warnings(), args.full, &request.gate);
        context.print_long(&text)?;
    } else {
        console.print_in_parts(|print| show.quoted(print))?;
    }
    Ok(())
}
