//! From a file of Gemini CLI's to a session.

use std::path::Path;

use super::line::{LINES, Line};
use super::{AGENT, replay, store};
use crate::agents::format::not_a_transcript;
use crate::agents::{Format, Scope};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session, Subagent};

pub const OLD_LAYOUT: &str = "Gemini CLI's old layout of .json files";

pub struct GeminiFormat;

impl Format for GeminiFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(is_old_layout(source)? || Opening::read(source).is_ok())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        // A session lies in `<project>/chats`, and its subagents one folder further down.
        let real = dunce::canonicalize(path).unwrap_or_default();
        let chats = real
            .ancestors()
            .skip(1)
            .take(2)
            .find(|folder| folder.ends_with("chats"));
        let project_folder = chats.and_then(Path::parent);
        read(
            path,
            project_folder.and_then(|folder| store::project_of(folder, Scope::All)),
        )
    }
}

fn is_old_layout(source: &Source) -> Result<bool> {
    // Such a file is one object, which the client indents.
    let start = source.start_as_text(256)?;
    let is_indented = start.lines().next().is_some_and(|line| line.trim() == "{");
    Ok(start.contains("\"projectHash\"")
        && (is_indented || start.contains("\"messages\":[") && !start.contains("$set")))
}

/// What a file's first line says.
pub struct Opening {
    pub id: String,
    created_at: Option<Time>,
    pub is_subagent: bool,
}

impl Opening {
    pub fn read(source: &Source) -> Result<Self> {
        let opening = LINES.header(source, |json| {
            let line = Line::parse(json)
                .ok()
                .filter(|line| line.project_hash.exists())?;
            Some(Self {
                id: line.session_id.id()?,
                created_at: line.start_time.time(),
                is_subagent: line.kind.is("subagent"),
            })
        })?;
        opening.ok_or_else(|| not_a_transcript(AGENT.label, source.path()))
    }

    pub fn header(&self, source: &Source, cwd: Option<String>) -> Result<Header> {
        let last_activity = LINES.last(source, |json| {
            let line = Line::parse(json)?;
            Ok(line
                .timestamp
                .time()
                .or_else(|| line.set.get("lastUpdated").time()))
        })?;
        let updated_at = last_activity.or(self.created_at.clone());
        Ok(Header {
            cwd,
            updated_at,
            ..Header::new(&self.id, source.path())
        })
    }
}

pub fn read(path: &Path, cwd: Option<String>) -> Result<Session> {
    let source = Source::open(path)?;
    if is_old_layout(&source)? {
        return Err(Error::bad_file(
            path,
            format!("it is in {OLD_LAYOUT}, which is not read"),
        ));
    }
    let opening = Opening::read(&source)?;
    let header = opening.header(&source, cwd)?;
    let mut history = HistoryBuilder::default();
    let files = replay::read(source, header.cwd.as_deref(), &mut history)?;
    // The id becomes part of a path, so it must be no more than an id.
    if digest::is_uuid(&header.id) {
        history.find_children_with(&header, children);
    }
    let mut session = history.finish(header, files);
    session.created_at = opening.created_at;
    session.is_subagent = opening.is_subagent;
    session.titled_by_first_request()
}

/// Subagents' files are in a folder that is named after their parent.
fn children(parent: &Header, warnings: &mut Warnings) -> Vec<Subagent> {
    let mut children = Vec::new();
    for path in files::with_ending(&parent.path.with_file_name(&parent.id), ".jsonl", warnings) {
        let cwd = parent.cwd.clone();
        children.push(Subagent::found(files::stem(&path), move || {
            read(&path, cwd)
        }));
    }
    children
}
