//! Cursor. It has three stores, and one session can be both a transcript and a database's chat.

mod bubble;
mod cli;
mod desktop;
mod message;
mod old_text;
mod transcript;

use std::path::Path;

use foldhash::HashMap;
use serde_json::Value;

use super::{Agent, Caller, Scope, sqlite};
use crate::env::Env;
use crate::error::Result;
use crate::inert::one_line;
use crate::jsonl::Source;
use crate::session::{Header, IMAGE, Session, Voice};
use crate::time::Time;
use crate::warning::Warnings;

pub struct Cursor;

const UNAVAILABLE: &str = "transcript_content_unavailable";

fn header_of(source: &'static str, id: String, path: &Path) -> Header {
    Header { source, id, ..Header::of("cursor", path) }
}

/// Fills a header's gaps from an object in which one of the stores describes a chat.
fn with_metadata(header: Header, metadata: &Value) -> Header {
    let first = |keys: &[&str]| {
        keys.iter().find_map(|key| metadata.pointer(key)?.as_str().filter(|text| !text.is_empty())).map(str::to_owned)
    };
    let updated = || Time::from_millis(metadata["updatedAtMs"].as_i64().or(metadata["lastUpdatedAt"].as_i64())?);
    Header {
        title: header.title.or_else(|| first(&["/title", "/name"]).filter(|title| title != "New Agent")),
        cwd: header.cwd.or_else(|| {
            first(&["/cwd", "/workspacePath", "/workspaceIdentifier/uri/fsPath", "/workspaceIdentifier/uri/path"])
        }),
        repo_root: header.repo_root.or_else(|| first(&["/sourceRepoRootPath"])),
        updated_at: header.updated_at.or_else(updated),
        ..header
    }
}

/// Which database this is, going by its tables.
fn database_source(source: &Source) -> Result<Option<&'static str>> {
    if !sqlite::is_database(source)? {
        return Ok(None);
    }
    sqlite::read(source.path(), |database| {
        let is_desktop = sqlite::has_column(database, "cursorDiskKV", "key")?;
        Ok(sqlite::has_column(database, "blobs", "data")?
            .then_some(cli::SOURCE)
            .or(is_desktop.then_some(desktop::SOURCE)))
    })
}

/// The user's words. Only a database marks an image.
fn requests(session: &Session) -> Result<Vec<String>> {
    let words = |index| Ok(one_line(&session.history.load(index)?.text.replace(IMAGE, "")));
    session.history.indexes(Voice::Request).map(words).collect()
}

/// The transcript, unless the database has all of that and more, such as the tools' results.
fn fuller(stored: Result<Session>, mut transcript: Session) -> Result<Session> {
    let Some(mut stored) = transcript.warnings.skip_session(stored) else { return Ok(transcript) };
    let calls = |session: &Session| session.history.exchanges().len();
    let (written, kept) = (requests(&transcript)?, requests(&stored)?);
    let has_all =
        kept.starts_with(&written) && calls(&stored) >= calls(&transcript) && !stored.warnings.has(UNAVAILABLE);
    let has_more = calls(&stored) > 0 || stored.history.turns.len() > transcript.history.turns.len();
    if transcript.history.turns.is_empty() || (has_all && has_more) {
        stored.history.ending = transcript.history.ending.filter(|_| kept == written).or(stored.history.ending);
        stored.history.children = transcript.history.children;
        return Ok(stored);
    }
    if has_more {
        let path = stored.header.path.display();
        transcript.warnings.add(
            UNAVAILABLE,
            format!("This is the transcript. {path} has another version of the chat, with any tool results."),
        );
    }
    Ok(Session { created_at: stored.created_at, ..transcript })
}

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn label(&self) -> &'static str {
        "Cursor"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = env.home.join(".cursor");
        let transcripts = transcript::find(&root, scope, warnings);
        let mut transcripts: HashMap<String, Header> =
            transcripts.into_iter().map(|header| (header.id.clone(), header)).collect();
        let mut found = cli::find(&root, scope, warnings);
        found.extend(desktop::find(env, scope, warnings));
        for header in &mut found {
            if let Some(transcript) = transcripts.remove(&header.id) {
                header.title = header.title.take().or_else(|| transcript::title(&transcript).ok()?);
                header.cwd = header.cwd.take().or(transcript.cwd);
            }
        }
        // A chat that the desktop hides or places elsewhere is not brought back by its transcript.
        found.retain(|header| scope.admits(header));
        found.extend(transcripts.into_values());

        found
    }

    fn describe(&self, env: &Env, header: Header) -> Result<Option<Header>> {
        match header.source {
            _ if header.title.is_some() => Ok(Some(header)),
            transcript::SOURCE => Ok(Some(Header { title: transcript::title(&header)?, ..header })),
            desktop::SOURCE => desktop::titled(header),
            _ => Ok(Some(Header { title: self.open(env, header.clone())?.header.title, ..header })),
        }
    }

    fn open(&self, env: &Env, header: Header) -> Result<Session> {
        let source = match header.source {
            "" if header.path.ends_with("meta.json") => cli::SOURCE,
            "" => database_source(&Source::open(&header.path)?)?.unwrap_or(transcript::SOURCE),
            source => source,
        };
        let stored = match source {
            cli::SOURCE => cli::read(header.clone()),
            desktop::SOURCE => desktop::read(header.clone()),
            _ => transcript::read(header.clone()),
        };
        let has_twin = source != transcript::SOURCE && !header.id.is_empty();
        let twins = has_twin
            .then(|| transcript::find(&env.home.join(".cursor"), Scope::Id(&header.id), &mut Warnings::default()));
        let mut session = match twins.into_iter().flatten().find(|twin| twin.id == header.id) {
            Some(twin) => fuller(stored, transcript::read(Header { path: twin.path, ..header })?)?,
            None => stored?,
        };
        if session.history.turns.is_empty() {
            session.warnings.add(UNAVAILABLE, "No message of this session could be read, and none was made up.");
        }
        Ok(session)
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(database_source(source)?.is_some() || transcript::recognises(source)?)
    }

    fn is_all_in_file(&self, header: &Header) -> bool {
        header.source == transcript::SOURCE
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        env.var("CURSOR_AGENT").map(|_| Caller::Unnamed)
    }
}
