//! `reader list`

use super::args::unless_zero;
use super::show::Cuts;
use super::{Context, screen, table};
use crate::api::Result;
use crate::api::list::{self, Row, Selection};
use crate::base::error::Error;
use crate::catalog::Extent;
use crate::safety::{Console, Text, Trusted};

const EXAMPLES: &str = "\
Examples:
  reader claude list --json
  reader list --all --within-min 60";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("max_tool_chars", |arg| arg.hide(true)))]
#[command(mut_arg("max_text_chars", |arg| arg.hide(true)))]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,

    // `list` and `show` accept each other's arguments, as they do in `session_reader.py`.
    #[command(flatten)]
    _cuts: Cuts,
    #[arg(hide = true)]
    reference: Option<String>,
}

/// Which sessions to go through.
#[derive(clap::Args)]
pub struct SelectionArgs {
    /// Every project, not only this one
    #[arg(long)]
    all: bool,

    /// Only sessions that were active in the last N minutes (0: no limit)
    #[arg(long, value_name = "N", default_value_t = 0)]
    within_min: u64,

    /// At most N sessions (0: no limit)
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: usize,
}

impl SelectionArgs {
    pub fn selection(&self) -> Selection {
        Selection {
            extent: Extent {
                all_projects: self.all,
                limit: unless_zero(self.limit),
            },
            within_min: unless_zero(self.within_min),
        }
    }
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    if args.reference.is_some() {
        return Err(Error::bad_input("list does not accept a session reference").into());
    }
    let console = context.console;
    let list = list::list(context.request, args.selection.selection());
    if context.wants_json {
        return Ok(console.print_json(&list)?);
    }
    console.warn(&list.warnings);

    let all_projects = args.selection.all;
    let mut text = Text::default();
    if list.sessions.is_empty() && all_projects {
        text.push(&"No sessions found\n");
    } else if list.sessions.is_empty() {
        text.add(
            "No sessions found for {} (--all shows every project's)\n",
            &[&list.cwd],
        );
    } else {
        text = rows(&list.sessions, all_projects, context);
    }
    if let Some(newest) = list.elsewhere.first() {
        text.add(
            "These worked in {}, which their commits or files show to be the same project. Name \
             one by its id:\n",
            &[&newest.session.cwd.clone().unwrap_or_default()],
        );
        text.push(&rows(&list.elsewhere, true, context));
    }
    Ok(console.print_styled(&text)?)
}

fn rows(rows: &[Row], with_projects: bool, context: &Context) -> Text {
    if Console::output_is_terminal() {
        return table::of(rows, with_projects, screen::size().columns, context.request);
    }
    let mut text = Text::default();
    for row in rows {
        text.push(&plain_row(row));
    }
    text
}

/// A session on one line, with nothing cut to a width.
pub fn plain_row(row: &Row) -> Text {
    let session = &row.session;
    let time = session
        .updated_at
        .as_ref()
        .map_or("?".into(), Trusted::from);
    let title = session.title.clone().unwrap_or_default();
    let mut text = Text::fill(
        "{}  {}  [{}]  {}",
        &[&session.session_id, &time, &session.source, &title],
    );
    if row.is_other_checkout
        && let Some(checkout) = &row.checkout
    {
        text.add("  (in the checkout {})", &[checkout]);
    }
    for later in &row.continued_in {
        text.add("  (went on in {} {})", &[&later.tool, &later.session_id]);
    }
    text.push(&"\n");
    text
}
