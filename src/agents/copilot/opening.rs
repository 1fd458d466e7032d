//! A session's row, from the small file beside its log and from the log's two ends.

use std::path::Path;

use super::AGENT;
use super::event::{Event, LINES};
use super::workspace::Workspace;
use crate::agents::format::not_a_transcript;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::source::Source;
use crate::model::{Header, Turn, Voice};

/// What a log's first event says.
#[derive(Default)]
pub struct Start {
    id: Option<String>,
    pub cwd: Option<String>,
    branch: Option<String>,
    pub at: Option<Time>,
    pub version: Option<i64>,
}

impl Start {
    pub fn read(source: &Source) -> Result<Option<Self>> {
        LINES.header(source, |json| {
            let event = Event::parse(json).ok()?;
            if !event.kind.is("session.start") {
                return None;
            }
            let data = &event.data;
            Some(Self {
                id: Some(data.session_id.id()?),
                cwd: data.context.get("cwd").nonblank(),
                branch: data.context.get("branch").nonblank(),
                at: data.start_time.or(event.timestamp).time(),
                version: data.version.number(),
            })
        })
    }
}

/// All of a row but its last activity. The log is opened only if the small file falls short.
pub fn undated_header(log: &Path) -> Result<Header> {
    let workspace = Workspace::beside(log);
    let (id, cwd) = (workspace.get("id"), workspace.get("cwd"));
    let start = if id.is_some() && cwd.is_some() {
        Start::default()
    } else {
        Start::read(&Source::open_start(log)?)?.unwrap_or_default()
    };
    let id = id.or(start.id);
    let id = id.ok_or_else(|| not_a_transcript(AGENT.label, log))?;
    // Unless it was renamed, the name is the first prompt, which may be a handoff.
    let name = workspace.get("name").or_else(|| workspace.get("summary"));
    Ok(Header {
        title: name.and_then(|name| Turn::saying(Voice::Request, name).title_words()),
        cwd: cwd.or(start.cwd),
        branch: workspace.get("branch").or(start.branch),
        ..Header::new(id, log)
    })
}

/// The small file has a time too, but that does not follow the work within a turn.
pub fn last_activity(log: &Source) -> Result<Option<Time>> {
    let last = LINES.last(log, |json| {
        let event = Event::parse(json)?;
        Ok(event.timestamp.time().filter(|_| event.is_activity()))
    })?;
    // A fork starts after the events that it has copied.
    Ok(last.max(Start::read(log)?.and_then(|start| start.at)))
}
