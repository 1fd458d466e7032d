//! A transcript that is a file of records, whose turns stay in the file until they are asked for.

use super::folders::Folders;
use crate::base::error::Result;
use crate::io::jsonl::{JsonLines, Span};
use crate::io::source::Source;
use crate::model::{Ending, HistoryBuilder, Loader, Outline, Place, Turn};

/// What one record adds to a history.
#[derive(Default)]
pub struct Parsed {
    pub turns: Vec<Turn>,
    pub ending: Option<Ending>,
    /// The types of the record, or of its blocks, that the adapter does not know.
    pub unknown: Vec<String>,
    /// It holds instructions to the model, which are left out with a warning.
    pub is_instruction: bool,
}

impl Parsed {
    /// Those of `turns` that are not empty.
    pub fn turns(turns: impl IntoIterator<Item = Turn>) -> Self {
        Self {
            turns: turns.into_iter().filter_map(Turn::nonempty).collect(),
            ..Self::default()
        }
    }

    pub fn unknown(kind: impl Into<String>) -> Self {
        Self {
            unknown: vec![kind.into()],
            ..Self::default()
        }
    }

    /// For a record that cannot be read again later, such as a row of a database.
    pub fn add_in_memory(mut self, history: &mut HistoryBuilder) {
        for turn in std::mem::take(&mut self.turns) {
            history.push_in_memory(turn);
        }
        self.add_all_but_turns(history);
    }

    pub fn add_all_but_turns(self, history: &mut HistoryBuilder) {
        if let Some(ending) = self.ending {
            history.end(ending);
        }
        for kind in self.unknown {
            history.skip_unknown(kind);
        }
        if self.is_instruction {
            history.skip_instruction();
        }
    }
}

/// Parses one record, given the session's folder. It runs once in the pass over the file, and
/// again whenever one of the record's turns is loaded.
pub type Parser = fn(json: &str, cwd: Option<&str>) -> serde_json::Result<Parsed>;

pub struct RecordFile {
    pub source: Source,
    pub folders: Folders,
    pub parse: Parser,
}

impl RecordFile {
    /// Reads a format in which every record counts, in the file's order.
    pub fn read_in_order(&self, lines: JsonLines, history: &mut HistoryBuilder) -> Result<()> {
        let outline = |json: &str, span: Span| {
            let mut parsed = (self.parse)(json, self.folders.at(span.offset))?;
            let turns = std::mem::take(&mut parsed.turns);
            Ok((Outline::of_each(&turns, Place::from(span)), parsed))
        };
        let damage = lines.scan(&self.source, outline, |(outlines, rest)| {
            for outline in outlines {
                history.push(outline);
            }
            rest.add_all_but_turns(history);
        })?;
        damage.report(&mut history.warnings);
        Ok(())
    }
}

impl Loader for RecordFile {
    fn load(&self, place: Place) -> Result<Turn> {
        let parse = |json: &str| (self.parse)(json, self.folders.at(place.offset));
        let mut turns = self.source.record(place.span(), parse)?.turns.into_iter();
        turns
            .nth(place.part.into())
            .ok_or_else(|| self.source.rewritten())
    }
}

/// For a history that spans several files. A place's `file` is an index into these.
pub struct RecordFiles(pub Vec<RecordFile>);

impl Loader for RecordFiles {
    fn load(&self, place: Place) -> Result<Turn> {
        self.0[usize::from(place.file)].load(place)
    }
}
