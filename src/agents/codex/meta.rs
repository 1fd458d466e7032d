//! What a rollout says of its thread, in its first and its last record.

use super::AGENT;
use super::record::{LINES, Record, text_of};
use crate::agents::format::not_a_transcript;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::source::Source;
use crate::model::Header;

/// The threads that the client starts by itself.
const OWN_THREADS: &[&str] = &["subagent", "guardian_review", "memory_consolidation"];

pub struct Meta {
    pub header: Header,
    pub created_at: Option<Time>,
    pub is_subagent: bool,
    pub history_mode: String,
    pub base: Option<Base>,
    /// A subagent's file opens with a copy of its parent's history, and its own starts here.
    pub first_own_ordinal: i64,
}

/// The rollout that another carries on from, after a rewind or a fork.
#[derive(Clone)]
pub struct Base {
    pub segment: String,
    /// The first of its records that no longer counts.
    pub end_ordinal: i64,
}

impl Meta {
    pub fn read(source: &Source) -> Result<Self> {
        let meta = LINES.header(source, |json| Self::of(&Record::parse(json).ok()?, source))?;
        let mut meta = meta.ok_or_else(|| not_a_transcript(AGENT.label, source.path()))?;
        if meta.header.cwd.is_none() {
            meta.header.cwd = LINES.header(source, folder_told_to_model)?;
        }
        Ok(meta)
    }

    fn of(record: &Record, source: &Source) -> Option<Self> {
        if !record.kind.is("session_meta") {
            return None;
        }
        let meta = &record.payload;
        let header = Header {
            source: match &*meta.source.str() {
                "cli" => "codex-cli",
                "vscode" => "codex-vscode",
                _ => "codex",
            },
            cwd: meta.cwd.nonblank(),
            branch: meta.git.get("branch").nonblank(),
            ..Header::new(meta.id.id()?, source.path())
        };
        let base = || {
            Some(Base {
                segment: meta.history_base.get("thread_id").nonblank()?,
                end_ordinal: meta.history_base.get("end_ordinal_exclusive").number()?,
            })
        };
        Some(Self {
            header,
            created_at: meta.timestamp.time().or_else(|| record.timestamp.time()),
            is_subagent: OWN_THREADS.contains(&&*meta.thread_source.str())
                || meta.source.get("subagent").exists(),
            history_mode: meta.history_mode.str().into(),
            base: base(),
            first_own_ordinal: meta.subagent_history_start_ordinal.number().unwrap_or(0),
        })
    }

    /// The header, with the time of the last record in `end`, which is the end of the file.
    pub fn dated_header(&self, end: &Source) -> Result<Header> {
        let last_time = LINES.last(end, |json| Ok(Record::parse(json)?.timestamp.time()))?;
        Ok(Header {
            updated_at: last_time.or(self.created_at.clone()),
            ..self.header.clone()
        })
    }
}

/// The first clients noted the folder only in the context that they gave the model.
fn folder_told_to_model(json: &str) -> Option<String> {
    let text = text_of(Record::parse(json).ok()?.payload.content);
    let (_, rest) = text
        .strip_prefix("<environment_context>")?
        .split_once("<cwd>")?;
    Some(rest.split_once("</cwd>")?.0.to_owned())
}
