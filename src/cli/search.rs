//! `reader search`

use std::ops::Range;

use anstyle::{AnsiColor, Color, Style};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::list::{self, SelectionArgs};
use super::{Context, screen, table};
use crate::api::Result;
use crate::api::list::Row;
use crate::api::search::{self, HitJson, Match};
use crate::model::envelope::QUOTE;
use crate::safety::{Console, Text};

const EXAMPLES: &str = "\
Examples:
  reader search 'rate limit' redis    sessions with both
  reader search retry --edited cart.py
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
    let selection = args.selection.selection(context.request)?;
    let result = search::search(context.request, &args.phrases, &selection)?;
    if context.wants_json {
        return Ok(console.print_json(&result)?);
    }
    console.warn(&result.warnings);

    let mut text = Text::default();
    if result.sessions.is_empty() {
        text.push(&"No sessions match\n");
        if let Some(hint) = &result.hint {
            text.add("{}\n", &[hint]);
        }
    } else if context.is_for_person() {
        let shown = args.selection.room_for(result.sessions.len(), 2, context);
        text = with_best_hits(
            &result.sessions[..shown],
            selection.extent.all_projects,
            context,
        );
        list::add_count_of_others(&mut text, result.sessions.len() - shown);
    } else {
        for found in &result.sessions {
            text.add("{}\n", &[&found.row.line()]);
            for hit in &found.hits {
                add_hit(&mut text, hit, 0..hit.text.len());
            }
            text.push(&if found.more_hits {
                "(and more)\n\n"
            } else {
                "\n"
            });
        }
    }
    Ok(console.print_styled(&text)?)
}

/// The table of a list, with one line under each row.
fn with_best_hits(sessions: &[Match], with_projects: bool, context: &Context) -> Text {
    /// `> turn 1234: `, the marks of cuts, and those around a match where there is no colour.
    const OTHER_COLUMNS: usize = 20;
    let columns = screen::size().columns;
    let rows: Vec<&Row> = sessions.iter().map(|found| &found.row).collect();
    let mut lines = table::lines(&rows, with_projects, columns, context.request).into_iter();
    let mut text = lines.next().unwrap_or_default();
    for (line, found) in lines.zip(sessions) {
        text.push(&line);
        if let Some(hit) = found.hits.get(found.best_hit) {
            add_hit(
                &mut text,
                hit,
                around_match(hit, columns.saturating_sub(OTHER_COLUMNS)),
            );
        }
    }
    text.for_person(&context.request.gate)
}

/// As much of a hit as fits into `columns`, from a little before its first match.
fn around_match(hit: &HitJson, columns: usize) -> Range<usize> {
    let first = hit.matches.first().cloned().unwrap_or_default();
    let lead = columns.saturating_sub(first.len()) / 3;
    let start = hit
        .text
        .ceil_char_boundary(first.start.saturating_sub(lead));
    let mut width = 0;
    let too_far = hit.text[start..]
        .grapheme_indices(true)
        .find(|(_, grapheme)| {
            width += grapheme.width();
            width > columns
        });
    start..too_far.map_or(hit.text.len(), |(at, _)| start + at)
}

fn add_hit(text: &mut Text, hit: &HitJson, shown: Range<usize>) {
    match hit.turn {
        Some(turn) => text.add("{}turn {}: ", &[&QUOTE, &turn]),
        None => text.add("{}elsewhere: ", &[&QUOTE]),
    }
    if shown.start > 0 {
        text.push(&"…");
    }
    let mut copied = shown.start;
    for span in hit
        .matches
        .iter()
        .filter(|span| shown.contains(&span.start))
    {
        text.push(&hit.text.part(copied..span.start));
        copied = span.end.min(shown.end);
        let found = hit.text.part(span.start..copied);
        if Console::has_colour() {
            text.push_styled(HIGHLIGHT, &found);
        } else {
            text.add("«{}»", &[&found]);
        }
    }
    text.push(&hit.text.part(copied..shown.end));
    text.push(&if shown.end < hit.text.len() {
        "…\n"
    } else {
        "\n"
    });
}
