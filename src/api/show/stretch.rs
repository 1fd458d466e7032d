//! The turns that one page is cut from.
//!
//! All the pages of a stretch gate the whole of it. So they know the same secrets, and agree on
//! where each byte is.

use std::sync::atomic::Ordering;

use super::{Show, TurnJson, turn};
use crate::base::error::{Error, Result};
use crate::base::parallel;
use crate::model::{Aside, Voice};
use crate::safety::Inert;

/// A stretch ends with the turn that takes it past this many bytes of the file.
const STRETCH_BYTES: u64 = 2 << 20;

pub struct Stretch {
    pub entries: Vec<Entry>,
    /// Where the next one starts, if there is one.
    pub next: Option<usize>,
}

pub enum Entry {
    Turn(TurnJson),
    Summary(Inert),
    Undelivered(Inert),
}

impl Show<'_> {
    /// `start` counts the selected turns before it. With `has_asides`, summaries and undelivered
    /// prompts stand in their places.
    pub fn stretch(&self, start: usize, has_asides: bool) -> Result<Stretch> {
        if start >= self.selected.len().max(1) {
            return Err(Error::bad_input("no page starts there"));
        }
        let rest = &self.selected[start..];
        let indexes = &rest[..self.batch_len(rest, STRETCH_BYTES)];
        self.cut_turns.store(0, Ordering::Relaxed);
        let turns = parallel::map(indexes.to_vec(), 128, |index| self.turn_at(index));

        let mut entries = Vec::new();
        if has_asides && start == 0 {
            entries.extend(self.asides_after(indexes.first().copied().unwrap_or(0))?);
        }
        for (index, turn) in indexes.iter().zip(turns) {
            entries.extend(turn.map(Entry::Turn));
            if has_asides {
                entries.extend(self.asides_after(index + 1)?);
            }
        }
        let end = start + indexes.len();
        Ok(Stretch {
            entries,
            next: Some(end).filter(|end| *end < self.selected.len()),
        })
    }

    /// Those that stand right after the turn with this number.
    fn asides_after(&self, turn: usize) -> Result<Vec<Entry>> {
        let is_shown = |aside: &&Aside| aside.turns_before == turn && aside.voice != Voice::Thought;
        let mut entries = Vec::new();
        for aside in self.history.asides.iter().filter(is_shown) {
            let text = self.history.load_aside(aside)?.text;
            let gate = self.gate.reading(aside.voice.material());
            if aside.voice == Voice::Undelivered {
                entries.push(Entry::Undelivered(
                    turn::text(&text, self.options.limits, &gate).0,
                ));
            } else if !text.is_empty() {
                entries.push(Entry::Summary(gate.whole(&text)));
            }
        }
        Ok(entries)
    }
}
