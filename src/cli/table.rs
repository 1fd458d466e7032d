//! A list of sessions as a table that fits a terminal.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::api::Request;
use crate::api::list::Row;
use crate::base::paths;
use crate::safety::{Gate, Inert, Text};

const GAP: &str = "  ";
const MIN_ID_CHARS: usize = 8;
const MAX_BRANCH_COLUMNS: usize = 24;
/// Even in the narrowest terminal, a column gets this much.
const MIN_COLUMNS: usize = 8;

struct Column {
    heading: &'static str,
    style: Style,
    max_width: usize,
    cells: Vec<Inert>,
}

pub fn of(rows: &[Row], with_projects: bool, terminal_width: usize, request: &Request) -> Text {
    let mut table = Text::default();
    for line in lines(
        &Vec::from_iter(rows),
        with_projects,
        terminal_width,
        request,
    ) {
        table.push(&line);
    }
    table
}

/// The heading, and then a line for each row.
pub fn lines(
    rows: &[&Row],
    with_projects: bool,
    terminal_width: usize,
    request: &Request,
) -> Vec<Text> {
    let gate = &request.gate;
    let column =
        |heading, colour: Option<AnsiColor>, max_width, cell: &dyn Fn(&Row) -> String| Column {
            heading,
            style: Style::new().fg_color(colour.map(Into::into)),
            max_width,
            cells: rows.iter().map(|row| gate.name(&cell(row))).collect(),
        };
    let id_chars = chars_to_tell_apart(rows);
    let id = |row: &Row| row.session.session_id.chars().take(id_chars).collect();
    let age = |row: &Row| {
        let time = row.session.updated_at.as_ref();
        time.map(|time| time.age(&request.now)).unwrap_or_default()
    };
    let agent = |row: &Row| row.session.tool.to_owned();
    let project = |row: &Row| paths::file_name(&or_empty(&row.session.cwd)).to_owned();
    let checkout = |row: &Row| paths::file_name(&or_empty(&row.checkout)).to_owned();
    let branch = |row: &Row| or_empty(&row.session.branch);
    let title = |row: &Row| match row.continued_in.last() {
        Some(later) => format!(
            "(went on in {}) {}",
            later.tool,
            or_empty(&row.session.title)
        ),
        None => or_empty(&row.session.title),
    };

    let mut columns = vec![
        column("ID", Some(AnsiColor::Yellow), usize::MAX, &id),
        column("AGE", Some(AnsiColor::Green), usize::MAX, &age),
    ];
    if rows
        .iter()
        .any(|row| row.session.tool != rows[0].session.tool)
    {
        columns.push(column(
            "AGENT",
            Some(AnsiColor::Magenta),
            usize::MAX,
            &agent,
        ));
    }
    let folder_width = terminal_width / 6;
    if with_projects {
        columns.push(column(
            "PROJECT",
            Some(AnsiColor::Blue),
            folder_width,
            &project,
        ));
    } else if rows.iter().any(|row| row.is_other_checkout) {
        columns.push(column(
            "CHECKOUT",
            Some(AnsiColor::Blue),
            folder_width,
            &checkout,
        ));
    }
    let branch_width = MAX_BRANCH_COLUMNS.min(terminal_width / 5);
    columns.push(column(
        "BRANCH",
        Some(AnsiColor::Cyan),
        branch_width,
        &branch,
    ));
    columns.push(column("TITLE", None, usize::MAX, &title));
    lay_out(&columns, terminal_width, gate)
}

fn or_empty(text: &Option<Inert>) -> String {
    text.as_deref().unwrap_or_default().to_owned()
}

/// Ids that start with a time share their first characters, so more of those have to be shown.
fn chars_to_tell_apart(rows: &[&Row]) -> usize {
    let mut ids: Vec<&str> = rows.iter().map(|row| &*row.session.session_id).collect();
    ids.sort_unstable();
    let shared = |pair: &[&str]| {
        pair[0]
            .chars()
            .zip(pair[1].chars())
            .take_while(|(a, b)| a == b)
            .count()
    };
    ids.windows(2)
        .map(|pair| shared(pair) + 1)
        .fold(MIN_ID_CHARS, usize::max)
}

fn lay_out(columns: &[Column], terminal_width: usize, gate: &Gate) -> Vec<Text> {
    let mut widths = Vec::new();
    let mut width_left = terminal_width;
    for column in columns {
        let widest = column
            .cells
            .iter()
            .map(|cell| cell.width())
            .max()
            .unwrap_or(0);
        let wanted = widest.min(column.max_width).max(column.heading.len());
        let width = wanted.min(width_left.max(MIN_COLUMNS));
        width_left = width_left.saturating_sub(width + GAP.len());
        widths.push(width);
    }

    let mut lines = Vec::new();
    let mut add_line = |cell_of: &dyn Fn(&Column) -> (Style, Inert)| {
        let mut line = Text::default();
        for (number, column) in columns.iter().enumerate() {
            let (style, cell) = cell_of(column);
            let cell = gate.to_columns(&cell, widths[number]);
            if number + 1 < columns.len() {
                line.push_styled(style, &cell);
                line.push(&GAP);
            } else {
                line.push_styled(style, &cell.part(0..cell.trim_end().len()));
                line.push(&"\n");
            }
        }
        lines.push(line);
    };
    add_line(&|column| (Style::new().bold(), column.heading.into()));
    for row in 0..columns[0].cells.len() {
        add_line(&|column| (column.style, column.cells[row].clone()));
    }
    lines
}
