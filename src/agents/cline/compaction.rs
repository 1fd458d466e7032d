//! The last compaction. It has a file of its own, and leaves the messages as they were.

use std::path::Path;

use foldhash::HashSet;

use super::message::Message;
use crate::base::key::Key;
use crate::base::warning::{Code, Warnings};
use crate::io::document::Document;
use crate::io::files;
use crate::io::jsonl::decode;
use crate::model::{Turn, Voice};

pub struct Compaction {
    /// How many of the first messages it stands for.
    pub message_count: usize,
    /// The ids of those that it left in the context.
    pub kept: HashSet<Key>,
    /// It is empty if the client only dropped messages.
    pub summary: Turn,
}

impl Compaction {
    pub fn read(path: &Path, warnings: &mut Warnings) -> Option<Self> {
        if !path.exists() {
            return None;
        }
        let text = files::read_text(path).unwrap_or_default();
        let text = decode(text.as_bytes());
        let document = Document::read(&text, "messages");
        if document.is_torn {
            warnings.add(
                Code::SummaryUnavailable,
                "The file of the last compaction is damaged, so its summary may be missing.",
            );
        }
        let count = document.get("source_message_count").number()?;
        let mut compaction = Self {
            message_count: count.try_into().ok()?,
            kept: HashSet::default(),
            summary: Turn::saying(Voice::Summary, ""),
        };
        let parse = |json: &str| Message::parse(json, None).ok();
        for message in document.items.iter().filter_map(|it| parse(it.raw()?)) {
            compaction.kept.extend(message.id);
            let mut turns = message.parsed.turns.into_iter();
            if let Some(summary) = turns.find(|turn| turn.voice == Voice::Summary) {
                compaction.summary = summary;
            }
        }
        Some(compaction)
    }
}
