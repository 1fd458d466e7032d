//! The two usual ways to keep a history's turns.

use crate::error::{Error, Result};
use crate::jsonl::Source;
use crate::session::{Ending, History, Outline, Place, Store, Turn};

/// The turns that one record holds, given the session's folder.
pub type TurnsOf = fn(json: &str, cwd: Option<&str>) -> serde_json::Result<Vec<Turn>>;

/// Turns that stay in their file, and are parsed again when they are asked for.
pub struct Records {
    pub source: Source,
    pub cwd: Option<String>,
    pub turns_of: TurnsOf,
}

impl Store for Records {
    fn load(&self, place: Place) -> Result<Turn> {
        let turns = self.source.record(place, |json| (self.turns_of)(json, self.cwd.as_deref()))?;
        turns
            .into_iter()
            .nth(place.part.into())
            .ok_or_else(|| Error::reading(self.source.path(), "it was rewritten while it was being read"))
    }
}

/// The outlines of the turns in the record at `place`.
pub fn outlines(turns: &[Turn], place: Place) -> Vec<Outline> {
    (0..=u16::MAX).zip(turns).map(|(part, turn)| Outline::of(turn, Place { part, ..place })).collect()
}

/// Turns that are all in memory, for a store that is no file of records.
#[derive(Default)]
pub struct Loaded {
    turns: Vec<Turn>,
    /// With the number of turns before it.
    ending: Option<(usize, Ending)>,
    compacted: usize,
}

impl Loaded {
    pub fn push(&mut self, turn: Turn) {
        self.turns.extend(turn.nonempty());
    }

    pub fn end(&mut self, ending: Ending) {
        self.ending = Some((self.turns.len(), ending));
    }

    pub fn has_ended(&self) -> bool {
        self.ending.as_ref().is_some_and(|(after, _)| *after == self.turns.len())
    }

    /// Where the next turn will go.
    pub fn position(&self) -> usize {
        self.turns.len()
    }

    /// Marks the turns before `position` as compacted.
    pub fn compact(&mut self, position: usize) {
        self.compacted = position;
    }

    pub fn into_history(mut self) -> History {
        let outlines: Vec<Outline> = (0..)
            .zip(&self.turns)
            .map(|(offset, turn)| Outline::of(turn, Place { offset, ..Place::default() }))
            .collect();
        let (mut ending, compacted) = (self.ending.take(), self.compacted);
        let mut history = History::new(self);
        for (at, outline) in outlines.into_iter().enumerate() {
            history.push(Outline { compacted: at < compacted, ..outline });
            if let Some((_, ending)) = ending.take_if(|(after, _)| *after == at + 1) {
                history.ending = Some(ending);
            }
        }
        history
    }
}

impl Store for Loaded {
    fn load(&self, place: Place) -> Result<Turn> {
        Ok(self.turns[place.offset as usize].clone())
    }
}
