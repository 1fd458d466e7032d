//! A session's row, from the `summary.json` beside its log.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::AGENT;
use super::record::{LINES, Record};
use super::words::is_injected;
use crate::agents::format::not_a_transcript;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::time::Time;
use crate::io::files;
use crate::io::json::Members;
use crate::io::source::Source;
use crate::model::Header;

pub const LOG: &str = "updates.jsonl";

pub struct Summary {
    pub header: Header,
    pub created_at: Option<Time>,
    pub is_subagent: bool,
}

impl Summary {
    /// If the summary is missing or torn, the log and its folder tell what they can.
    pub fn of(log: &Path) -> Result<Self> {
        match Self::beside(log) {
            Some(summary) => Ok(summary),
            None => Self::from_records(&Source::open(log)?),
        }
    }

    fn beside(log: &Path) -> Option<Self> {
        if !log.ends_with(LOG) {
            return None;
        }
        let text = files::read_text(&log.with_file_name("summary.json")).ok()?;
        let summary: Members = serde_json::from_str(&text).ok()?;
        let words = |name| summary.get(name).nonblank();
        let title = |name| words(name).filter(|title| !is_injected(title));
        let info = summary.get("info");
        let is_subagent = summary.get("session_kind").str().starts_with("subagent");
        let created_at = summary.get("created_at").time();
        let last_activity = summary.first_of(&["last_active_at", "updated_at"]).time();
        let header = Header {
            title: title("generated_title").or_else(|| title("session_summary")),
            cwd: info.get("cwd").nonblank(),
            branch: words("head_branch"),
            // A fork takes over the activity of its source, and so is younger than that.
            updated_at: last_activity.max(created_at.clone()),
            repo_root: words("source_workspace_dir"),
            is_hidden: summary.get("hidden").parse().unwrap_or(is_subagent),
            ..Header::new(info.get("id").id()?, log)
        };
        Some(Self {
            header,
            created_at,
            is_subagent,
        })
    }

    fn from_records(log: &Source) -> Result<Self> {
        let first = LINES.header(log, |json| {
            let record = Record::parse(json).ok()?;
            record.params.update.kind.text()?;
            Some((record.params.session_id.id()?, record.time()))
        })?;
        let (id, created_at) = first.ok_or_else(|| not_a_transcript(AGENT.label, log.path()))?;
        let header = Header {
            cwd: log.path().ancestors().nth(2).and_then(project_of),
            updated_at: LINES.last(log, |json| Ok(Record::parse(json)?.time()))?,
            ..Header::new(id, log.path())
        };
        Ok(Self {
            header,
            created_at,
            is_subagent: false,
        })
    }
}

/// The project that a folder of the store is for. A path too long for a name is in a file.
pub fn project_of(folder: &Path) -> Option<String> {
    let name = percent_decode_str(folder.file_name()?.to_str()?).decode_utf8_lossy();
    if paths::is_absolute(&name) {
        return Some(name.into());
    }
    let path = files::read_text(&folder.join(".cwd")).ok()?;
    Some(path.trim().into())
}
