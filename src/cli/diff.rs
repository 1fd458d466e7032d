//! `reader diff`

use anstyle::{AnsiColor, Style};

use super::Context;
use super::args::ChoiceArgs;
use super::page::{PageArgs, Source};
use super::show::add_warnings;
use crate::api::Result;
use crate::api::diff::{self, Diff, FileJson, Options};
use crate::api::show::TurnRange;
use crate::safety::{Console, Gate, Text, Trusted};

const EXAMPLES: &str = "\
Examples:
  reader claude diff --stat
  reader diff 'rate limit' --turns 40.. | git apply";

const NO_EDITS: &str = "The transcript has no edits to show.\n";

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
    let options = Options {
        turns: args.turns,
        is_stat: args.stat,
        is_plain: !(args.stat || args.page.is_wanted() || context.wants_json),
    };
    let diff = diff::diff(context.request, args.choice.choice(), &options)?;
    if args.page.is_wanted() {
        return print_page(context, args, &diff);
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
        let patch = patch(files, &context.request.gate);
        context.console.print_paged(&patch, context.request.env)?;
    }
    context.console.warn(&diff.json.warnings);
    Ok(())
}

fn patch(files: &[FileJson], gate: &Gate) -> Text {
    let is_coloured = Console::output_is_terminal() && Console::has_colour();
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

/// Without a line break at its end.
fn stat(files: &[FileJson]) -> Text {
    let mut text = Text::default();
    for file in files {
        match (file.added, file.removed) {
            (Some(added), Some(removed)) => {
                text.add("{} | +{} -{}\n", &[&file.path, &added, &removed]);
            }
            _ => text.add("{} | not known in full\n", &[&file.path]),
        }
    }
    let added: usize = files.iter().filter_map(|file| file.added).sum();
    let removed: usize = files.iter().filter_map(|file| file.removed).sum();
    let pattern = "{} file(s) changed, {} insertion(s), {} deletion(s)";
    text.add(pattern, &[&files.len(), &added, &removed]);
    text
}

fn print_page(context: &Context, args: &Args, diff: &Diff) -> Result<()> {
    let files = &diff.json.files;
    let mut text = Text::default();
    if files.is_empty() {
        text.add("\n{}", &[&NO_EDITS]);
    } else if args.stat {
        text.push(&"\nLines added and removed:\n");
        text.push_quoted(&stat(files));
    }
    for (number, patch) in (1_usize..).zip(files.iter().filter_map(|it| it.patch.as_ref())) {
        let patch = patch.to_inert();
        text.add("\nFile {} of {}:\n", &[&number, &files.len()]);
        text.push_quoted(&patch.part(0..patch.len() - 1));
    }
    add_warnings(&mut text, &diff.json.warnings);

    let mut options = Vec::from_iter(args.turns.map(TurnRange::as_option));
    if args.stat {
        options.push(Trusted::from("--stat"));
    }
    let source = Source {
        session: &diff.header,
        verb: "diff",
        options,
        text,
        next_stretch: None,
    };
    args.page.print(context, source)
}
