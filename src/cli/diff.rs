//! `reader diff`

use anstyle::{AnsiColor, Style};

use super::Context;
use super::args::ChoiceArgs;
use super::page::{self, PageArgs};
use crate::api::Result;
use crate::api::diff::{self, FileJson, NO_EDITS, Options, stat};
use crate::api::show::TurnRange;
use crate::safety::{Console, Text};

const EXAMPLES: &str = "\
Examples:
  reader claude diff --stat
  reader diff 'rate limit' --turns 40.. | git apply";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    choice: ChoiceArgs,

    /// Only the edits of these turns: A..B, A.., ..B or A
    #[arg(long, value_name = "A..B")]
    turns: Option<TurnRange>,

    /// Only count the lines that each file gained and lost
    #[arg(long)]
    stat: bool,

    #[command(flatten)]
    page: PageArgs,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let paging = args.page.paging(context)?;
    let options = Options {
        turns: args.turns,
        is_stat: args.stat,
        is_plain: !(args.stat || paging.is_some() || context.wants_json),
    };
    let diff = diff::diff(context.request, args.choice.choice(), &options)?;
    if let Some(paging) = paging {
        return page::print(context, diff.page(context.request, &options, &paging)?);
    }
    if context.wants_json {
        return Ok(context.console.print_json(&diff.json)?);
    }
    let files = &diff.json.files;
    if files.is_empty() {
        context.console.tell(&NO_EDITS.into());
    } else if args.stat {
        context.console.print(&stat(files))?;
        context.console.print(&"\n".into())?;
    } else {
        context.print_long(&patch(files, context))?;
    }
    context.console.warn(&diff.json.warnings);
    Ok(())
}

fn patch(files: &[FileJson], context: &Context) -> Text {
    let gate = &context.request.gate;
    let is_coloured = context.is_for_person() && Console::has_colour();
    let mut text = Text::default();
    for patch in files.iter().filter_map(|file| file.patch.as_ref()) {
        let mut is_in_header = true;
        text.push(&patch.to_text(gate, |line| {
            is_in_header = line.starts_with("diff ") || (is_in_header && !line.starts_with('@'));
            if !is_coloured {
                Style::new()
            } else if is_in_header {
                Style::new().bold()
            } else {
                style_of(line)
            }
        }));
    }
    text
}

fn style_of(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'+') => AnsiColor::Green.on_default(),
        Some(b'-') => AnsiColor::Red.on_default(),
        Some(b'@') => AnsiColor::Cyan.on_default(),
        _ => Style::new(),
    }
}
