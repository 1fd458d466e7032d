//! From the rows of Goose's database to a session.

use std::path::Path;

use rusqlite::{Connection, Row, params_from_iter};

use super::conversation::Conversation;
use super::message::MessageRow;
use crate::agents::Format;
use crate::agents::store::warn_of_other_sessions;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::text::starts_with_one_of;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::io::sqlite;
use crate::model::{Header, History, Session, Subagent};

/// A session has one of these names until a model has written its title.
const PLACEHOLDERS: &[&str] = &["CLI Session", "New Chat", "New session "];

pub struct GooseFormat;

impl Format for GooseFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        if !sqlite::is_database(source)? {
            return Ok(false);
        }
        sqlite::read(source.path(), |database| {
            Ok(sqlite::has_column(database, "sessions", "working_dir")?
                && sqlite::has_column(database, "messages", "content_json")?)
        })
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(path, Which::Listed)
    }

    fn endings(&self) -> &'static [&'static str] {
        &[".db"]
    }
}

/// Which of a database's sessions are meant.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    All,
    /// All but subagents' and archived ones.
    Listed,
    WithId(&'a str),
    ChildrenOf(&'a str),
}

struct SessionRow {
    header: Header,
    created_at: Option<Time>,
    is_subagent: bool,
}

pub fn headers(path: &Path, which: Which) -> Result<Vec<Header>> {
    let rows = sqlite::read(path, |database| session_rows(database, path, which))?;
    Ok(rows.into_iter().map(|row| row.header).collect())
}

/// Reads the newest of the sessions that are meant.
pub fn read(path: &Path, which: Which) -> Result<Session> {
    let session = sqlite::read(path, |database| {
        let rows = session_rows(database, path, which)?;
        let Some(row) = rows.first() else {
            return Ok(None);
        };
        let (mut history, named) = conversation(database, &row.header)?.finish();
        warn_of_other_sessions(rows.len(), &mut history.warnings);
        let parent = row.header.clone();
        history.find_subagents_with(move |history, warnings| {
            subagents(&parent, &named, history, warnings)
        });
        let mut session = history.finish_in_memory(row.header.clone());
        session.created_at = row.created_at.clone();
        session.is_subagent = row.is_subagent;
        Ok(Some(session))
    })?;
    let session = session.ok_or_else(|| Error::bad_file(path, "it holds no such Goose session"));
    session?.titled_by_first_request()
}

/// The JSON of a session's first messages.
pub fn first_records(session: &Header) -> Result<String> {
    const QUERY: &str =
        "SELECT content_json FROM messages WHERE session_id = ?1 ORDER BY id LIMIT 24";
    sqlite::read(&session.path, |database| {
        let mut query = database.prepare(QUERY)?;
        let records = query.query_map([&session.id], |row| Ok(sqlite::text(row, 0)))?;
        records.collect()
    })
}

/// Those that results name, as a fork's do too, and those that name their parent. A call is stored
/// only with its result, so a client that was killed leaves just the latter.
fn subagents(
    parent: &Header,
    named: &[String],
    history: &History,
    warnings: &mut Warnings,
) -> Vec<Subagent> {
    let mut rows = |which| {
        let headers = warnings.skip_unreadable(headers(&parent.path, which));
        headers.unwrap_or_default()
    };
    let mut children = rows(Which::ChildrenOf(&parent.id));
    // `/clear` deletes the messages, and leaves the subagents that they started.
    let start = history.turns.first().and_then(|_| history.load(0).ok()?.at);
    children.retain(|child| child.updated_at >= start);
    children.reverse();

    let mut subagents = Vec::new();
    for id in named {
        if children.iter().all(|child| child.id != *id) {
            match rows(Which::WithId(id)).pop() {
                Some(child) => children.push(child),
                None => subagents.push(Subagent::missing(id)),
            }
        }
    }
    for child in children {
        subagents.push(Subagent::found(child.id.clone(), move || {
            read(&child.path, Which::WithId(&child.id))
        }));
    }
    for number in subagents.len()..history.delegations().count() {
        subagents.push(Subagent::missing(format!("{} {number}", parent.id)));
    }
    subagents
}

/// Newest first.
fn session_rows(
    database: &Connection,
    path: &Path,
    which: Which,
) -> rusqlite::Result<Vec<SessionRow>> {
    let column = |name| column_or_null(database, "sessions", name);
    let (name, kind, archived) = (
        column("name")?,
        column("session_type")?,
        column("archived_at")?,
    );
    let (filter, value) = match which {
        Which::All | Which::Listed => ("TRUE".into(), None),
        Which::WithId(id) => ("id = ?1".into(), Some(id)),
        Which::ChildrenOf(id) => {
            let parent = column("parent_session_id")?;
            (format!("{parent} = ?1 AND {kind} = 'sub_agent'"), Some(id))
        }
    };
    let mut query = database.prepare(&format!(
        "SELECT id, {name}, description, working_dir, created_at, updated_at, {kind}, {archived}
         FROM sessions WHERE {filter} ORDER BY updated_at DESC, rowid DESC"
    ))?;
    let rows = query.query_map(params_from_iter(value), |row| Ok(session_row(row, path)))?;
    let mut rows = rows.collect::<rusqlite::Result<Vec<_>>>()?;
    if matches!(which, Which::Listed) {
        rows.retain(|row| !row.header.is_hidden);
    }
    Ok(rows)
}

fn session_row(row: &Row, path: &Path) -> SessionRow {
    // SQLite's own spelling of a time, which is in UTC.
    let time = |column| Time::parse(&sqlite::text(row, column).replacen(' ', "T", 1));
    let title = sqlite::nonempty_text(row, 1).or_else(|| sqlite::nonempty_text(row, 2));
    let kind = sqlite::text(row, 6);
    let is_subagent = kind == "sub_agent";
    SessionRow {
        header: Header {
            title: title.filter(|title| !starts_with_one_of(title, PLACEHOLDERS)),
            cwd: sqlite::nonempty_text(row, 3),
            updated_at: time(5),
            is_hidden: is_subagent || kind == "hidden" || time(7).is_some(),
            ..Header::new(sqlite::text(row, 0), path)
        },
        created_at: time(4),
        is_subagent,
    }
}

fn conversation(database: &Connection, session: &Header) -> rusqlite::Result<Conversation> {
    let metadata = column_or_null(database, "messages", "metadata_json")?;
    // The times have only seconds, so they cannot give the order.
    let mut query = database.prepare(&format!(
        "SELECT role, content_json, {metadata}, created_timestamp * 1000 FROM messages
         WHERE session_id = ?1 ORDER BY id"
    ))?;
    let mut rows = query.query([&session.id])?;
    let mut conversation = Conversation::new(session.cwd.clone());
    while let Some(row) = rows.next()? {
        conversation.add(&MessageRow {
            role: sqlite::text(row, 0),
            content: sqlite::text(row, 1),
            metadata: sqlite::text(row, 2),
            at: sqlite::time(row, 3),
        });
    }
    Ok(conversation)
}

/// How a query names a column that older releases lack.
fn column_or_null<'a>(
    database: &Connection,
    table: &str,
    name: &'a str,
) -> rusqlite::Result<&'a str> {
    if sqlite::has_column(database, table, name)? {
        Ok(name)
    } else {
        Ok("NULL")
    }
}
