//! Getting a turn back from a log, in which it may take several records.

use foldhash::HashMap;

use super::checkpoint;
use super::record::Record;
use crate::base::error::Result;
use crate::base::text::push_line;
use crate::io::jsonl::Span;
use crate::io::source::Source;
use crate::model::{Detail, Loader, Place, Turn, Voice};

/// The records that go on with a turn, by the offset of its first one.
pub type Sequels = HashMap<u64, Vec<Span>>;

pub struct Log {
    pub source: Source,
    pub cwd: Option<String>,
    pub sequels: Sequels,
}

impl Log {
    pub fn ask<T>(&self, span: Span, ask: impl FnOnce(&Record) -> T) -> Result<T> {
        self.source
            .record(span, |json| Ok(ask(&Record::parse(json)?)))
    }

    fn turn_at(&self, span: Span) -> Result<Turn> {
        let turn = self.ask(span, |record| {
            let Some(file) = record.params.update.checkpoint_file.text() else {
                return record.turn(self.cwd.as_deref());
            };
            let summary = checkpoint::summary(self.source.path(), &file).unwrap_or_default();
            Some(Turn::saying(Voice::Summary, summary).at(record.time()))
        })?;
        turn.ok_or_else(|| self.source.rewritten())
    }
}

impl Loader for Log {
    fn load(&self, place: Place) -> Result<Turn> {
        let mut turn = self.turn_at(place.span())?;
        for span in self.sequels.get(&place.offset).into_iter().flatten() {
            let words = self.turn_at(*span)?.text;
            if let Some(refusal) = turn.results.first_mut() {
                push_line(&mut refusal.content, &words);
                refusal.detail = Detail::UserSaid(words);
            } else if turn.voice == Voice::Reply {
                turn.text += &words;
            } else {
                push_line(&mut turn.text, &words);
            }
        }
        Ok(turn)
    }

    fn file_before_edit(&self, place: Place) -> Option<String> {
        let before = |record: &Record| record.params.update.raw_output.file_before_edit();
        self.ask(place.span(), before).ok()?
    }

    fn has_created_file(&self, place: Place) -> bool {
        let is_new = |record: &Record| record.params.update.raw_output.has_created_file();
        self.ask(place.span(), is_new).unwrap_or(false)
    }
}
