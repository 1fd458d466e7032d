//! The whole terminal, for as long as the user is being asked something.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use anstyle::Style;
use crossterm::event::{self, Event, KeyCode, KeyEventKind, KeyModifiers};
use crossterm::{cursor, execute, queue, terminal};

use crate::error::{Error, Result};
use crate::inert::Inert;

pub fn is_available() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

pub enum Key {
    Accept,
    Cancel,
    Move(isize),
    Tab,
    Type(String),
    Erase,
    EraseAll,
    /// Something else, after which the screen is drawn again.
    Other,
}

/// Puts the terminal back as it was when dropped.
pub struct Screen(());

impl Screen {
    pub fn open() -> Result<Self> {
        terminal::enable_raw_mode().map_err(failure)?;
        let screen = Self(());
        execute!(io::stdout(), terminal::EnterAlternateScreen, cursor::Hide, event::EnableBracketedPaste)
            .map_err(failure)?;
        Ok(screen)
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        terminal::size()
            .ok()
            .filter(|(columns, rows)| *columns > 0 && *rows > 0)
            .map_or((80, 24), |(columns, rows)| (columns.into(), rows.into()))
    }

    pub fn draw(&mut self, lines: &[(Style, Inert)]) -> Result<()> {
        let ((columns, rows), mut frame) = (self.size(), Vec::new());
        for (row, (style, line)) in lines.iter().take(rows).enumerate() {
            // The last column stays free, as terminals differ on wrapping there.
            let line = format!("{style}{}{style:#}", line.to_columns(columns - 1));
            queue!(
                frame,
                cursor::MoveTo(0, row as u16),
                crossterm::style::Print(line),
                terminal::Clear(terminal::ClearType::UntilNewLine)
            )
            .map_err(failure)?;
        }
        queue!(frame, terminal::Clear(terminal::ClearType::FromCursorDown)).map_err(failure)?;
        io::stdout().write_all(&frame).and_then(|()| io::stdout().flush()).map_err(failure)
    }

    /// Nothing if no key came within `patience`.
    pub fn key(&mut self, patience: Option<Duration>) -> Result<Option<Key>> {
        if let Some(patience) = patience
            && !event::poll(patience).map_err(failure)?
        {
            return Ok(None);
        }
        Ok(Some(match event::read().map_err(failure)? {
            Event::Paste(text) => Key::Type(text),
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                    (KeyCode::Enter, _) => Key::Accept,
                    (KeyCode::Esc, _) | (KeyCode::Char('c' | 'd'), true) => Key::Cancel,
                    (KeyCode::Up, _) | (KeyCode::Char('p'), true) => Key::Move(-1),
                    (KeyCode::Down, _) | (KeyCode::Char('n'), true) => Key::Move(1),
                    (KeyCode::PageUp, _) => Key::Move(-10),
                    (KeyCode::PageDown, _) => Key::Move(10),
                    (KeyCode::Tab, _) => Key::Tab,
                    (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => Key::Erase,
                    (KeyCode::Char('u' | 'w'), true) => Key::EraseAll,
                    (KeyCode::Char(c), false) => Key::Type(c.into()),
                    _ => Key::Other,
                }
            }
            _ => Key::Other,
        }))
    }

    /// Which of `options` the user chose, if any.
    pub fn menu(&mut self, question: &'static str, options: &[Inert]) -> Result<Option<usize>> {
        let mut selected = 0;
        loop {
            let mut lines = vec![(Style::new().bold(), question.into())];
            lines.extend(options.iter().enumerate().map(|(at, option)| row(at == selected, option)));
            lines.push((Style::new().dimmed(), "Enter choose · Esc cancel".into()));
            self.draw(&lines)?;
            match self.key(None)? {
                Some(Key::Accept) => return Ok(Some(selected)),
                Some(Key::Cancel) => return Ok(None),
                Some(Key::Move(by)) => selected = selected.saturating_add_signed(by).min(options.len() - 1),
                _ => {}
            }
        }
    }
}

/// A line of a list.
pub fn row(is_selected: bool, text: &Inert) -> (Style, Inert) {
    if is_selected { (Style::new().invert(), text.after("> ")) } else { (Style::new(), text.after("  ")) }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // If the terminal is gone, there is nothing to restore.
        let _ = execute!(io::stdout(), event::DisableBracketedPaste, cursor::Show, terminal::LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}

fn failure(cause: io::Error) -> Error {
    Error::new(format!("cannot use the terminal: {cause}"))
}
