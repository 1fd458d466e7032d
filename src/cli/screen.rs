//! The whole terminal, for as long as the user is being asked something.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::Style;
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use crossterm::terminal::{self, Clear, ClearType};
use crossterm::{cursor, execute, queue};

use crate::base::error::{Error, Result};
use crate::safety::{Console, Gate, Inert};

const PAGE_ROWS: isize = 10;

pub fn is_available() -> bool {
    io::stdin().is_terminal() && Console::output_is_terminal()
}

pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

pub fn size() -> Size {
    match terminal::size() {
        Ok((columns @ 1.., rows @ 1..)) => Size {
            columns: columns.into(),
            rows: rows.into(),
        },
        _ => Size {
            columns: 80,
            rows: 24,
        },
    }
}

#[derive(Clone, Default)]
pub struct Line {
    pub style: Style,
    pub text: Inert,
}

impl Line {
    pub fn plain(text: Inert) -> Self {
        Self {
            style: Style::new(),
            text,
        }
    }

    pub fn heading(text: Inert) -> Self {
        Self {
            style: Style::new().bold(),
            text,
        }
    }

    pub fn help(text: &'static str) -> Self {
        Self {
            style: Style::new().dimmed(),
            text: text.into(),
        }
    }

    /// One of the things to choose from.
    pub fn option(text: &Inert, is_selected: bool) -> Self {
        if is_selected {
            Self {
                style: Style::new().invert(),
                text: text.after("> "),
            }
        } else {
            Self::plain(text.after("  "))
        }
    }
}

pub enum Key {
    Accept,
    Cancel,
    /// Moves down by this many rows.
    Move(isize),
    Tab,
    Type(String),
    Erase,
    EraseAll,
    /// Anything else, after which the screen is drawn again.
    Other,
}

impl Key {
    fn of(event: KeyEvent) -> Self {
        let has_control = event.modifiers == KeyModifiers::CONTROL;
        match event.code {
            KeyCode::Enter => Self::Accept,
            KeyCode::Esc => Self::Cancel,
            KeyCode::Up => Self::Move(-1),
            KeyCode::Down => Self::Move(1),
            KeyCode::PageUp => Self::Move(-PAGE_ROWS),
            KeyCode::PageDown => Self::Move(PAGE_ROWS),
            KeyCode::Tab => Self::Tab,
            KeyCode::Backspace => Self::Erase,
            KeyCode::Char(c) if !has_control => Self::Type(c.into()),
            KeyCode::Char('c' | 'd') => Self::Cancel,
            KeyCode::Char('p') => Self::Move(-1),
            KeyCode::Char('n') => Self::Move(1),
            KeyCode::Char('h') => Self::Erase,
            KeyCode::Char('u' | 'w') => Self::EraseAll,
            _ => Self::Other,
        }
    }
}

/// Dropping it puts the terminal back as it was.
pub struct Screen<'a> {
    gate: &'a Gate,
    out: io::Stdout,
}

impl<'a> Screen<'a> {
    pub fn open(gate: &'a Gate) -> Result<Self> {
        terminal::enable_raw_mode().map_err(failure)?;
        #[expect(
            clippy::disallowed_methods,
            reason = "it draws only lines that the gate has fitted"
        )]
        let mut screen = Self {
            gate,
            out: io::stdout(),
        };
        execute!(screen.out, terminal::EnterAlternateScreen, cursor::Hide).map_err(failure)?;
        execute!(screen.out, event::EnableBracketedPaste).map_err(failure)?;
        Ok(screen)
    }

    pub fn draw(&mut self, lines: &[Line]) -> Result<()> {
        let frame = self.frame(lines).map_err(failure)?;
        self.out
            .write_all(&frame)
            .and_then(|()| self.out.flush())
            .map_err(failure)
    }

    /// It is written in one piece, so that nothing flickers.
    fn frame(&self, lines: &[Line]) -> io::Result<Vec<u8>> {
        let size = size();
        let mut frame = Vec::new();
        for (row, Line { style, text }) in (0..).zip(lines.iter().take(size.rows)) {
            // The last column stays free, because terminals differ on wrapping there.
            let text = self.gate.to_columns(text, size.columns - 1);
            queue!(frame, cursor::MoveTo(0, row))?;
            write!(frame, "{style}{text}{style:#}")?;
            queue!(frame, Clear(ClearType::UntilNewLine))?;
        }
        queue!(frame, Clear(ClearType::FromCursorDown))?;
        Ok(frame)
    }

    /// Waits for a key, but if there is a `patience`, for no longer than that.
    pub fn key(&mut self, patience: Option<Duration>) -> Result<Key> {
        if let Some(patience) = patience
            && !event::poll(patience).map_err(failure)?
        {
            return Ok(Key::Other);
        }
        Ok(match event::read().map_err(failure)? {
            Event::Paste(text) => Key::Type(text),
            Event::Key(key) if key.kind != KeyEventKind::Release => Key::of(key),
            _ => Key::Other,
        })
    }

    /// Which of `options` the user chose, unless they cancelled.
    pub fn menu(&mut self, question: Inert, options: &[Inert]) -> Result<Option<usize>> {
        let mut selected = 0;
        loop {
            let mut lines = vec![Line::heading(question.clone())];
            for (number, option) in options.iter().enumerate() {
                lines.push(Line::option(option, number == selected));
            }
            lines.push(Line::help("Enter choose · Esc cancel"));
            self.draw(&lines)?;
            match self.key(None)? {
                Key::Accept => return Ok(Some(selected)),
                Key::Cancel => return Ok(None),
                Key::Move(rows) => {
                    selected = selected.saturating_add_signed(rows).min(options.len() - 1)
                }
                _ => {}
            }
        }
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        // If the terminal is gone, there is nothing to put back.
        let _ = execute!(self.out, event::DisableBracketedPaste);
        let _ = execute!(self.out, cursor::Show, terminal::LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

fn failure(cause: io::Error) -> Error {
    Error::external(format!("cannot use the terminal: {cause}"))
}
