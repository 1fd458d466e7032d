//! `reader search`

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::list::{self, Range};
use super::{Context, output};
use crate::catalog::Hit;
use crate::error::Result;
use crate::inert::quote;
use crate::view::Row;
use crate::warning::Warnings;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  reader search 'rate limit' redis    sessions with both\n  reader codex search --all -- --force"
)]
pub struct Args {
    /// Each is a phrase, in any letter case, and a session must hold them all
    #[arg(value_name = "WORD", required = true)]
    phrases: Vec<String>,

    #[command(flatten)]
    range: Range,
}

#[derive(Serialize)]
struct Match {
    #[serde(flatten)]
    row: Row,
    hits: Vec<Hit>,
    more_hits: bool,
}

pub fn run(context: &Context, Args { phrases, range }: &Args) -> Result<()> {
    let mut warnings = Warnings::default();
    let found =
        context.catalog(range.within_min).search(phrases, range.all, range.limit(), &context.gate, &mut warnings)?;
    let matches = found.into_iter().map(|found| Match {
        row: Row::new(&found.header, &context.gate),
        hits: found.hits,
        more_hits: found.has_more,
    });
    let list = context.list(matches.collect(), &warnings);
    if context.json {
        return output::json(&list);
    }
    output::warn(&list.warnings);
    let highlight = Style::new().bold().fg_color(Some(AnsiColor::Red.into()));
    let (open, close) = if output::has_colour() {
        (format!("{highlight}"), format!("{highlight:#}"))
    } else {
        ("«".into(), "»".into())
    };
    let mut text = String::from(if list.sessions.is_empty() { "No sessions match\n" } else { "" });
    for found in &list.sessions {
        text += &list::plain_rows(std::slice::from_ref(&found.row));
        for hit in &found.hits {
            // Defusing moves the matches, so they are found again.
            let (defused, mut line) = (quote::defuse(&hit.text), String::new());
            let mut copied = 0;
            for found in hit.matches.iter().filter_map(|span| hit.text.get(span.clone())) {
                let Some(at) = defused[copied..].find(found).map(|at| copied + at) else { continue };
                line.extend([&defused[copied..at], &open, found, &close]);
                copied = at + found.len();
            }
            let place = hit.turn.map_or_else(|| "elsewhere".into(), |turn| format!("turn {turn}"));
            text += &format!("{}{place}: {line}{}\n", quote::PREFIX, &defused[copied..]);
        }
        text += if found.more_hits { "(and more)\n\n" } else { "\n" };
    }
    output::styled(&text)
}
