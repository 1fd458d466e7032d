//! The summary of a compaction. It is in no entry, only in the context that the model is sent.

use super::folder::{Folder, Generation};
use crate::io::json::Json;

const OPENING: &str = "<compaction_summary>";
const CLOSING: &str = "</compaction_summary>";

/// That of the snapshot's last compaction. Earlier ones are gone.
pub fn last(folder: &Folder, generation: &Generation) -> Option<String> {
    for name in generation.chunks("checkpoint") {
        let chunk = folder.text(&name)?;
        if let Some(summary) = first_among(Json::of(&chunk)) {
            return Some(summary);
        }
    }
    let checkpoint = folder.text(&generation.file("checkpoint.json"))?;
    first_among(Json::of(&checkpoint).get("context").get("messages"))
}

/// A compacted context starts with it, and so it comes before any message that only quotes one.
fn first_among(messages: Json) -> Option<String> {
    let summary_in = |item: Json| {
        let blocks = item.get("message").get("content").items();
        let text = blocks.first()?.get("text").text()?;
        let (_, rest) = text.split_once(OPENING)?;
        Some(rest.rsplit_once(CLOSING)?.0.trim().to_owned())
    };
    let items = messages.items().into_iter();
    let mut injected = items.filter(|item| item.get("source").is("injection"));
    injected.find_map(summary_in)
}
