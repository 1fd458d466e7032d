//! A session at a terminal. Every line of it stands behind a bar, so none can pass for a heading.

use anstyle::{AnsiColor, Style};

use super::screen;
use crate::api::show::{Block, Passage, Reading};
use crate::safety::{Console, Gate, Inert, InertWarning, Text};

/// Wider lines than this are hard to read.
const MAX_COLUMNS: usize = 120;
const DIM: Style = Style::new().dimmed();

pub fn of(reading: &Reading, warnings: &[InertWarning], is_full: bool, gate: &Gate) -> Text {
    let mut page = Page {
        text: Text::default(),
        columns: screen::size().columns.clamp(20, MAX_COLUMNS),
        is_full,
        has_colour: Console::has_colour(),
        gate: gate.fresh(),
    };
    let identity = &reading.identity;
    let title = identity.title.clone().unwrap_or("(untitled)".into());
    page.lines(Style::new().bold(), ["", ""], &title);
    let mut about = format!(
        "{} {} · {} turns",
        identity.agent.label, identity.id, reading.turn_count
    );
    for detail in [&identity.cwd, &identity.branch].into_iter().flatten() {
        about += &format!(" · {detail}");
    }
    page.lines(DIM, ["", ""], &page.gate.name(&about));
    for warning in warnings {
        page.lines(
            AnsiColor::Yellow.on_default(),
            ["! ", "  "],
            &warning.message,
        );
    }
    for passage in &reading.passages {
        page.passage(passage);
    }
    page.text.for_person(gate)
}

struct Page {
    text: Text,
    columns: usize,
    /// Otherwise a call is cut to one line.
    is_full: bool,
    has_colour: bool,
    gate: Gate,
}

impl Page {
    fn passage(&mut self, passage: &Passage) {
        let colour = if passage.is_users {
            AnsiColor::Green
        } else {
            AnsiColor::Blue
        };
        let time = passage.at.as_ref().map(|at| format!(" · {}", at.local()));
        let when = format!(" · turn {}{}", passage.first_turn, time.unwrap_or_default());
        self.text.push(&"\n");
        self.text
            .push_styled(self.styled(colour.on_default().bold()), &passage.speaker);
        self.text
            .push_styled(self.styled(DIM), &self.gate.name(&when));
        self.text.push(&"\n");
        for (number, block) in passage.blocks.iter().enumerate() {
            match block {
                Block::Words(words) => {
                    if number > 0 {
                        self.text.push(&"│\n");
                    }
                    self.lines(Style::new(), ["│ ", "│ "], words);
                }
                Block::Call(call) => self.call(call),
                Block::Result {
                    text,
                    is_error,
                    lines_left_out,
                } => {
                    if *is_error {
                        self.lines(AnsiColor::Red.on_default(), ["│   ✗ ", "│     "], text);
                    } else {
                        self.lines(DIM, ["│     ", "│     "], text);
                    }
                    if *lines_left_out > 0 {
                        let count = self.gate.name(&format!("… {lines_left_out} more line(s)"));
                        self.lines(DIM, ["│     ", "│     "], &count);
                    }
                }
            }
        }
    }

    fn call(&mut self, call: &Inert) {
        let prefixes = ["│ ▸ ", "│   "];
        let mut call = call.clone();
        if !self.is_full {
            let cut = self
                .gate
                .to_columns(&call, self.columns - prefixes[0].chars().count());
            call = cut.part(0..cut.trim_end().len());
        }
        self.lines(AnsiColor::Cyan.on_default(), prefixes, &call);
    }

    /// `prefixes` are those of the first line, and of the others.
    fn lines(&mut self, style: Style, prefixes: [&'static str; 2], content: &Inert) {
        let width = self.columns - prefixes[0].chars().count();
        for (number, line) in self.gate.wrapped(content, width).iter().enumerate() {
            self.text.push(&prefixes[number.min(1)]);
            self.text.push_styled(self.styled(style), line);
            self.text.push(&"\n");
        }
    }

    fn styled(&self, style: Style) -> Style {
        if self.has_colour { style } else { Style::new() }
    }
}
