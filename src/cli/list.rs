//! `reader list`

use clap::builder::NonEmptyStringValueParser;

use super::args::{agent_names, unless_zero};
use super::show::Cuts;
use super::{Context, screen, table};
use crate::api::list::{self, Row, Selection};
use crate::api::{Filter, Request, Result};
use crate::base::error::Error;
use crate::catalog::Extent;
use crate::safety::Text;

const EXAMPLES: &str = "\
Examples:
  reader claude list --json
  reader list --edited src/cart.py --since 7d
  reader list --all --stopped usage_limit";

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

    /// At most N sessions (0: no limit) [default: at a terminal a screenful, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// Only sessions that changed this file or folder. The end of a path will do
    #[arg(long, value_name = "PATH", value_parser = NonEmptyStringValueParser::new())]
    edited: Vec<String>,

    /// Only sessions that ran a command with this text in it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    ran: Vec<String>,

    /// Only sessions that were last on this branch
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// Only sessions that were active since then: 30m, 3h, 7d, 2w or a date
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,

    /// Only sessions that stopped so: completed, usage_limit, api_error, mid_tool_call, interrupted
    #[arg(long, value_name = "REASON")]
    stopped: Option<String>,
}

impl SelectionArgs {
    pub fn selection(&self, request: &Request) -> Result<Selection> {
        let filter = Filter {
            edited: self.edited.clone(),
            ran: self.ran.clone(),
            branch: self.branch.clone(),
            since: self
                .since
                .as_deref()
                .map(|it| Filter::time(it, request))
                .transpose()?,
            stopped: self.stopped.as_deref().map(Filter::reason).transpose()?,
        };
        Ok(Selection {
            extent: Extent {
                all_projects: self.all,
                limit: self.limit.and_then(unless_zero),
            },
            within_min: unless_zero(self.within_min),
            filter,
        })
    }

    /// How many of `count` sessions to print, if each takes so many lines. The newest come first,
    /// and must not scroll away.
    pub fn room_for(&self, count: usize, lines_each: usize, context: &Context) -> usize {
        /// The heading, the count of the others, the command and the next prompt.
        const OTHER_LINES: usize = 4;
        if self.limit.is_some() || !context.is_for_person() {
            return count;
        }
        count.min((screen::size().rows.saturating_sub(OTHER_LINES) / lines_each).max(3))
    }
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    if args.reference.is_some() {
        let error = Error::bad_input("list does not accept a session reference");
        let hint = format!(
            "`reader search WORD` finds sessions by their words. An agent is one of {}.",
            agent_names().join(", ")
        );
        return Err(error.with_hint(hint).into());
    }
    let console = context.console;
    let list = list::list(context.request, &args.selection.selection(context.request)?);
    if context.wants_json {
        return Ok(console.print_json(&list)?);
    }
    console.warn(&list.warnings);

    let all_projects = args.selection.all;
    let mut text = Text::default();
    if list.sessions.is_empty() && all_projects {
        text.push(&"No sessions found\n");
    } else if list.sessions.is_empty() {
        text.add("No sessions found for {}\n", &[&list.cwd]);
    } else {
        let shown = args.selection.room_for(list.sessions.len(), 1, context);
        text = rows(&list.sessions[..shown], all_projects, context);
        add_count_of_others(&mut text, list.sessions.len() - shown);
    }
    if let Some(hint) = &list.hint {
        text.add("{}\n", &[hint]);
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

pub fn add_count_of_others(text: &mut Text, count: usize) {
    if count > 0 {
        text.add(
            "… and {} older. --limit 0 shows all, and --help has filters.\n",
            &[&count],
        );
    }
}

pub fn rows(rows: &[Row], with_projects: bool, context: &Context) -> Text {
    if context.is_for_person() {
        let table = table::of(rows, with_projects, screen::size().columns, context.request);
        return table.for_person(&context.request.gate);
    }
    let mut text = Text::default();
    for row in rows {
        text.add("{}\n", &[&row.line()]);
    }
    text
}
