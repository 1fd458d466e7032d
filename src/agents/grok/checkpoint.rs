//! A compaction's summary, which is only in a file beside the log.

use std::path::Path;

use crate::io::files;

pub const FOLDER: &str = "compaction_checkpoints";

const BEFORE: &str = "\n\nSummary:\n";
const AFTER: &str = "\n\nFull verbatim rollouts of previous segments";

/// `file` is what the log calls the checkpoint.
pub fn summary(log: &Path, file: &str) -> Option<String> {
    let checkpoint = files::read_json(&files::confined(files::folder_of(log), Path::new(file))?);
    let mut messages = checkpoint["compacted_history"].as_array()?.iter();
    let message = messages.rfind(|it| it["synthetic_reason"] == "compaction_meta")?;
    // The user's rules come with the same reason, and are no summary.
    let text = message["content"][0]["text"].as_str()?;
    let rest = match text.split_once(BEFORE) {
        Some((_, rest)) => rest,
        None if text.starts_with("This session is being continued") => text.split_once("\n\n")?.1,
        None => return None,
    };
    let (summary, _) = rest.rsplit_once(AFTER).unwrap_or((rest, ""));
    Some(summary.trim().into())
}
