//! `reader list`

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::show::Cuts;
use super::{Context, output};
use crate::error::{Error, Result};
use crate::inert::{Inert, quote};
use crate::time::Time;
use crate::view::{List, Row};
use crate::warning::Warnings;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  reader claude list --json\n  reader list --all --within-min 60")]
#[command(mut_arg("max_tool_chars", |arg| arg.hide(true)), mut_arg("max_text_chars", |arg| arg.hide(true)))]
pub struct Args {
    #[command(flatten)]
    pub range: Range,

    // `list` and `show` take each other's options, as in the tool that this one replaces.
    #[command(flatten)]
    _cuts: Cuts,
    #[arg(hide = true)]
    reference: Option<String>,
}

/// Which sessions to go through.
#[derive(clap::Args)]
pub struct Range {
    /// Every project, not only this one
    #[arg(long)]
    pub all: bool,

    /// Only sessions that were active in the last N minutes (0: no limit)
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub within_min: u64,

    /// At most N sessions (0: no limit)
    #[arg(long, value_name = "N", default_value_t = 0)]
    limit: usize,
}

impl Range {
    pub fn limit(&self) -> Option<usize> {
        (self.limit > 0).then_some(self.limit)
    }
}

pub fn run(context: &Context, args: &Args) -> Result<()> {
    if args.reference.is_some() {
        return Err(Error::new("list does not accept a session reference"));
    }
    let mut warnings = Warnings::default();
    let headers = context.catalog(args.range.within_min).list(args.range.all, args.range.limit(), &mut warnings);
    let list = context.list(headers.iter().map(|header| Row::new(header, &context.gate)).collect(), &warnings);
    if context.json {
        return output::json(&list);
    }
    output::warn(&list.warnings);
    match output::columns() {
        _ if list.sessions.is_empty() && args.range.all => output::text("No sessions found\n"),
        _ if list.sessions.is_empty() => {
            output::text(&format!("No sessions found for {} (--all shows every project's)\n", list.cwd))
        }
        Some(columns) => output::styled(&table(&list.sessions, &context.env.now, args.range.all, columns)),
        None => output::text(&plain_rows(&list.sessions)),
    }
}

impl Context<'_> {
    pub(super) fn list<R>(&self, sessions: Vec<R>, warnings: &Warnings) -> List<R> {
        let cwd = self.gate.name(&self.cwd.to_string_lossy());
        List {
            tool: self.agent.map_or("all", |agent| agent.name()),
            cwd,
            sessions,
            warnings: self.gate.warnings(warnings),
        }
    }
}

/// One line for each session, with nothing cut to a width.
pub fn plain_rows(rows: &[Row]) -> String {
    let line = |Row { session, .. }: &Row| {
        let time = session.updated_at.as_ref().map_or("?", Time::as_str);
        let line = format!(
            "{}  {time}  [{}]  {}\n",
            session.session_id,
            session.source,
            session.title.as_deref().unwrap_or_default()
        );
        quote::defuse(&line).into_owned()
    };
    rows.iter().map(line).collect()
}

fn table(rows: &[Row], now: &Time, with_folders: bool, columns: usize) -> String {
    const MAX_BRANCH: usize = 24;
    let plain = crate::inert::Gate::new(false);
    let id_chars = shortest_distinct(rows);
    let colour = |colour: AnsiColor| Style::new().fg_color(Some(colour.into()));
    let cells = |cell: &dyn Fn(&Row) -> String| rows.iter().map(|row| plain.name(&cell(row))).collect::<Vec<Inert>>();
    let text = |text: &Option<Inert>| text.as_deref().unwrap_or_default().to_owned();
    let mut table = vec![
        (
            "ID",
            colour(AnsiColor::Yellow),
            usize::MAX,
            cells(&|row| row.session.session_id.chars().take(id_chars).collect()),
        ),
        (
            "AGE",
            colour(AnsiColor::Green),
            usize::MAX,
            cells(&|row| row.session.updated_at.as_ref().map(|time| time.age(now)).unwrap_or_default()),
        ),
    ];
    if rows.iter().any(|row| row.session.tool != rows[0].session.tool) {
        table.push(("AGENT", colour(AnsiColor::Magenta), usize::MAX, cells(&|row| row.session.tool.into())));
    }
    if with_folders {
        let name = |row: &Row| text(&row.session.cwd).rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        table.push(("PROJECT", colour(AnsiColor::Blue), columns / 6, cells(&name)));
    }
    table.push((
        "BRANCH",
        colour(AnsiColor::Cyan),
        MAX_BRANCH.min(columns / 5),
        cells(&|row| text(&row.session.branch)),
    ));
    table.push(("TITLE", Style::new(), usize::MAX, cells(&|row| text(&row.session.title))));

    let mut lines = vec![String::new(); rows.len() + 1];
    let mut left = columns;
    for (heading, style, max, cells) in table {
        let width =
            cells.iter().map(|cell| cell.width()).max().unwrap_or(0).min(max).max(heading.len()).min(left.max(8));
        left = left.saturating_sub(width + 2);
        let gap = if heading == "TITLE" { "\n" } else { "  " };
        let heading = (Style::new().bold(), plain.name(heading));
        for (line, (style, cell)) in
            lines.iter_mut().zip([heading].into_iter().chain(cells.into_iter().map(|cell| (style, cell))))
        {
            let cell = cell.to_columns(width);
            *line += &format!("{style}{}{style:#}{gap}", if gap == "\n" { cell.trim_end() } else { &cell });
        }
    }
    lines.concat()
}

/// How many characters tell these ids apart. Ids that start with a time share their first ones.
fn shortest_distinct(rows: &[Row]) -> usize {
    let mut ids: Vec<&str> = rows.iter().map(|row| &*row.session.session_id).collect();
    ids.sort_unstable();
    let shared = |pair: &[&str]| pair[0].chars().zip(pair[1].chars()).take_while(|(a, b)| a == b).count();
    ids.windows(2).map(|pair| shared(pair) + 1).fold(8, usize::max)
}
