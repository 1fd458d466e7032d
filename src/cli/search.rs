//! `reader search`

use anstyle::{AnsiColor, Color, Style};

use super::Context;
use super::list::{self, SelectionArgs};
use crate::api::Result;
use crate::api::search::{self, HitJson};
use crate::model::envelope::QUOTE;
use crate::safety::{Console, Text};

const EXAMPLES: &str = "\
Examples:
  reader search 'rate limit' redis    sessions with both
  reader codex search --all -- --force";

const HIGHLIGHT: Style = Style::new()
    .bold()
    .fg_color(Some(Color::Ansi(AnsiColor::Red)));

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Each is a phrase, in any letter case, and a session must hold them all
    #[arg(value_name = "WORD", required = true)]
    phrases: Vec<String>,

    #[command(flatten)]
    selection: SelectionArgs,
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    let console = context.console;
    let result = search::search(context.request, &args.phrases, args.selection.selection())?;
    if context.wants_json {
        return Ok(console.print_json(&result)?);
    }
    console.warn(&result.warnings);

    let has_colour = Console::has_colour();
    let mut text = Text::default();
    if result.sessions.is_empty() {
        text.push(&"No sessions match\n");
    }
    for found in &result.sessions {
        text.push(&list::plain_row(&found.row));
        for hit in &found.hits {
            add_hit(&mut text, hit, has_colour);
        }
        text.push(&if found.more_hits {
            "(and more)\n\n"
        } else {
            "\n"
        });
    }
    Ok(console.print_styled(&text)?)
}

fn add_hit(text: &mut Text, hit: &HitJson, has_colour: bool) {
    match hit.turn {
        Some(turn) => text.add("{}turn {}: ", &[&QUOTE, &turn]),
        None => text.add("{}elsewhere: ", &[&QUOTE]),
    }
    let mut copied = 0;
    for span in &hit.matches {
        text.push(&hit.text.part(copied..span.start));
        let found = hit.text.part(span.clone());
        if has_colour {
            text.push_styled(HIGHLIGHT, &found);
        } else {
            text.add("«{}»", &[&found]);
        }
        copied = span.end;
    }
    text.add("{}\n", &[&hit.text.part(copied..hit.text.len())]);
}
