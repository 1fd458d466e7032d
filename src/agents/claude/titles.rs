//! The names that a session is given. They can be anywhere in its file.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::record::{Record, parse_line};
use crate::base::error::Result;
use crate::io::jsonl::Block;
use crate::io::source::Source;

/// The newest name of each kind.
#[derive(Default)]
pub struct Titles {
    /// The user's own, which outranks all others.
    custom: Option<String>,
    generated: Option<String>,
    summaries: Vec<Summary>,
}

/// How older clients title a session. They often write it into another session's file.
struct Summary {
    text: String,
    /// The last record of the session that it describes.
    leaf: Option<String>,
}

impl Titles {
    pub fn of(record: &Record) -> Self {
        let mut titles = Self::default();
        match &*record.kind.str() {
            "custom-title" => titles.custom = record.custom_title.nonblank(),
            "ai-title" => titles.generated = record.ai_title.nonblank(),
            "summary" => {
                if let Some(text) = record.summary.nonblank() {
                    titles.summaries.push(Summary {
                        text,
                        leaf: record.leaf_uuid.nonblank(),
                    });
                }
            }
            _ => {}
        }
        titles
    }

    pub fn update(&mut self, newer: Self) {
        self.custom = newer.custom.or(self.custom.take());
        self.generated = newer.generated.or(self.generated.take());
        self.summaries.extend(newer.summaries);
    }

    /// `has_record` says whether the session has the record with some id.
    pub fn best(&self, has_record: impl Fn(&str) -> Result<bool>) -> Result<Option<String>> {
        if let Some(title) = self.custom.as_ref().or(self.generated.as_ref()) {
            return Ok(Some(title.clone()));
        }
        for Summary { text, leaf } in self.summaries.iter().rev() {
            if leaf.as_deref().map_or(Ok(true), &has_record)? {
                return Ok(Some(text.clone()));
            }
        }
        Ok(None)
    }
}

/// Finds a session's name without indexing it. A search of the bytes picks the lines to parse.
pub fn given_title(source: &Source) -> Result<Option<String>> {
    static ANY_TITLE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"Title\""));
    static CUSTOM_TITLE: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"mTitle\""));
    static SUMMARY: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\"summary\""));
    let mut titles = Titles::default();
    source.find_backward(|block| {
        // Once a generated title is known, only a rename further up can beat it.
        let needles: &[&Finder] = match titles.generated {
            Some(_) => &[&CUSTOM_TITLE],
            None => &[&ANY_TITLE, &SUMMARY],
        };
        let mut earlier = Titles::default();
        for line in needles.iter().flat_map(|needle| block.lines_with(needle)) {
            for found in parse_line(line, Titles::of) {
                earlier.update(found);
            }
        }
        earlier.update(std::mem::take(&mut titles));
        titles = earlier;
        titles.custom.is_some().then_some(())
    })?;
    titles.best(|id| has_record(source, id))
}

fn has_record(source: &Source, id: &str) -> Result<bool> {
    let needle = Finder::new(id);
    let is_it = |record: &Record| record.uuid.is(id) && !record.is_sidechain.is_true();
    let holds_it = |line: &Block| parse_line(*line, is_it).contains(&true);
    let found = source.find_backward(|block| block.lines_with(&needle).find(holds_it).map(drop))?;
    Ok(found.is_some())
}
