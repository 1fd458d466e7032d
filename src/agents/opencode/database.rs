//! From the rows of OpenCode's database to a session.

use std::path::Path;

use rusqlite::{Connection, params_from_iter};
use serde_json::Value;

use super::message::{Conversation, MessageRow};
use crate::agents::Format;
use crate::agents::store::warn_of_other_sessions;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::io::sqlite;
use crate::model::{Header, Session, Subagent, Todo, TodoStatus};

pub struct OpenCodeFormat;

impl Format for OpenCodeFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        if !sqlite::is_database(source)? {
            return Ok(false);
        }
        sqlite::read(source.path(), |database| {
            Ok(is_v2(database)? || sqlite::has_column(database, "session", "directory")?)
        })
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(path, Which::TopLevel)
    }

    fn endings(&self) -> &'static [&'static str] {
        &[".db"]
    }
}

/// Which of a database's sessions are meant.
#[derive(Clone, Copy)]
pub enum Which<'a> {
    All,
    /// All but subagents'.
    TopLevel,
    WithId(&'a str),
    ChildrenOf(&'a str),
}

struct SessionRow {
    header: Header,
    created_at: Option<Time>,
    /// Where a pending undo cuts the session. An undo deletes nothing until the next prompt.
    revert: Value,
}

/// Newest first.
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
        let mut history = conversation(database, row)?.finish();
        warn_of_other_sessions(rows.len(), &mut history.warnings);
        history.find_children_with(&row.header, children);
        let mut session = history.finish_in_memory(row.header.clone());
        session.created_at = row.created_at.clone();
        session.todos = todos(database, row)?;
        Ok(Some(session))
    })?;
    let session = session.ok_or_else(|| Error::bad_file(path, "it holds no such OpenCode session"));
    session?.titled_by_first_request()
}

fn children(parent: &Header, warnings: &mut Warnings) -> Vec<Subagent> {
    let children = warnings.skip_unreadable(headers(&parent.path, Which::ChildrenOf(&parent.id)));
    let subagent = |child: Header| {
        Subagent::found(child.id.clone(), move || {
            read(&child.path, Which::WithId(&child.id))
        })
    };
    children
        .unwrap_or_default()
        .into_iter()
        .map(subagent)
        .collect()
}

/// An upgraded database keeps its version 1 tables, but they are stale.
fn is_v2(database: &Connection) -> rusqlite::Result<bool> {
    sqlite::has_column(database, "session_v2", "id")
}

fn session_rows(
    database: &Connection,
    path: &Path,
    which: Which,
) -> rusqlite::Result<Vec<SessionRow>> {
    let table = if is_v2(database)? {
        "session_v2"
    } else {
        "session"
    };
    let (filter, value) = match which {
        Which::All => ("TRUE", None),
        Which::TopLevel => ("parent_id IS NULL", None),
        Which::WithId(id) => ("id = ?1", Some(id)),
        Which::ChildrenOf(id) => ("parent_id = ?1", Some(id)),
    };
    let mut query = database.prepare(&format!(
        "SELECT id, parent_id, directory, title, revert, time_created, time_updated, time_archived
         FROM {table} WHERE {filter} ORDER BY time_updated DESC"
    ))?;
    let rows = query.query_map(params_from_iter(value), |row| {
        let is_subagent = sqlite::nonempty_text(row, 1).is_some();
        let is_archived = sqlite::time(row, 7).is_some();
        // This stands until a model has written a title.
        let is_placeholder = |title: &String| title.starts_with("New session - ");
        let header = Header {
            cwd: sqlite::nonempty_text(row, 2),
            title: sqlite::nonempty_text(row, 3).filter(|title| !is_placeholder(title)),
            updated_at: sqlite::time(row, 6),
            is_hidden: is_subagent || is_archived,
            ..Header::new(sqlite::text(row, 0), path)
        };
        let revert = serde_json::from_str(&sqlite::text(row, 4)).unwrap_or_default();
        Ok(SessionRow {
            header,
            created_at: sqlite::time(row, 5),
            revert,
        })
    })?;
    rows.collect()
}

fn conversation(database: &Connection, session: &SessionRow) -> rusqlite::Result<Conversation> {
    let is_v2 = is_v2(database)?;
    let mut query = database.prepare(if is_v2 {
        "SELECT id, type, time_created, data FROM session_message
         WHERE session_id = ?1 ORDER BY seq"
    } else {
        "SELECT id, '', time_created, data FROM message
         WHERE session_id = ?1 ORDER BY time_created, id"
    })?;
    let mut rows = query.query([&session.header.id])?;
    let mut conversation = Conversation::new(session.header.cwd.clone());
    while let Some(row) = rows.next()? {
        let id = sqlite::text(row, 0);
        // An undo takes back this message, or just its parts from one on, and all later messages.
        let is_undone = session.revert["messageID"] == id;
        let first_undone_part = if is_undone {
            session.revert["partID"].as_str()
        } else {
            None
        };
        if is_undone && first_undone_part.is_none() {
            break;
        }
        conversation.add(MessageRow {
            parts: if is_v2 {
                Vec::new()
            } else {
                parts(database, &id, first_undone_part)?
            },
            id,
            kind: sqlite::text(row, 1),
            at: sqlite::time(row, 2),
            data: sqlite::text(row, 3),
        });
        if is_undone {
            break;
        }
    }
    Ok(conversation)
}

fn parts(database: &Connection, message: &str, end: Option<&str>) -> rusqlite::Result<Vec<String>> {
    let mut query = database.prepare_cached(
        "SELECT data FROM part WHERE message_id = ?1 AND (?2 IS NULL OR id < ?2) ORDER BY id",
    )?;
    query
        .query_map((message, end), |row| Ok(sqlite::text(row, 0)))?
        .collect()
}

/// The current list, which version 1 keeps in a table. That table knows nothing of a pending undo.
fn todos(database: &Connection, session: &SessionRow) -> rusqlite::Result<Vec<Todo>> {
    let mut todos = Vec::new();
    let has_table = !is_v2(database)? && sqlite::has_column(database, "todo", "position")?;
    if !has_table || !session.revert.is_null() {
        return Ok(todos);
    }
    let mut query = database
        .prepare("SELECT content, status FROM todo WHERE session_id = ?1 ORDER BY position")?;
    let mut rows = query.query([&session.header.id])?;
    while let Some(row) = rows.next()? {
        if let Some(status) = TodoStatus::parse(&sqlite::text(row, 1)) {
            todos.push(Todo {
                text: sqlite::text(row, 0),
                status,
            });
        }
    }
    Ok(todos)
}
