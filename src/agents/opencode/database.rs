//! From the rows of OpenCode's database to a session.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension, params_from_iter};
use serde_json::Value;

use super::Variant;
use super::message::{Conversation, MessageRow};
use crate::agents::Format;
use crate::agents::store::warn_of_other_sessions;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::time::Time;
use crate::base::warning::{Code, Warnings};
use crate::io::source::Source;
use crate::io::sqlite;
use crate::model::{Header, Session, Subagent, Todo, TodoStatus};

impl Format for Variant {
    fn recognises(&self, source: &Source) -> Result<bool> {
        if !sqlite::is_database(source)? {
            return Ok(false);
        }
        sqlite::read(source.path(), |database| {
            let has_tables = Schema::V2.is_in(database)? || Schema::V1.is_in(database)?;
            Ok(has_tables && (self.owns)(database, source.path())?)
        })
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(self, path, Which::TopLevel)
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

/// Versions 1 and 2 share a database, and each writes only its own tables.
#[derive(Clone, Copy, PartialEq)]
enum Schema {
    V1,
    V2,
}

impl Schema {
    fn session_table(self) -> &'static str {
        match self {
            Self::V1 => "session",
            Self::V2 => "session_v2",
        }
    }

    fn is_in(self, database: &Connection) -> rusqlite::Result<bool> {
        sqlite::has_column(database, self.session_table(), "directory")
    }
}

struct SessionRow {
    schema: Schema,
    /// Both versions went on with it after version 2 copied it.
    has_diverged: bool,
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
pub fn read(variant: &Variant, path: &Path, which: Which) -> Result<Session> {
    let session = sqlite::read(path, |database| {
        let rows = session_rows(database, path, which)?;
        let Some(row) = rows.first() else {
            return Ok(None);
        };
        let mut history = conversation(variant, database, row)?.finish();
        warn_of_other_sessions(rows.len(), &mut history.warnings);
        if row.has_diverged {
            history.warnings.add(
                Code::OtherSessionsInFile,
                "OpenCode 1 and 2 each went on with this session. This is the newer version.",
            );
        }
        let variant = *variant;
        history.find_children_with(&row.header, move |parent, warnings| {
            children(variant, parent, warnings)
        });
        let mut session = history.finish_in_memory(row.header.clone());
        session.created_at = row.created_at.clone();
        session.todos = todos(database, row)?;
        Ok(Some(session))
    })?;
    let label = variant.agent.label;
    let absent = || Error::bad_file(path, format!("it holds no such {label} session"));
    session.ok_or_else(absent)?.titled_by_first_request()
}

/// The JSON of a session's first rows, in whichever version's tables it has any.
pub fn first_records(session: &Header) -> Result<String> {
    const ROWS: i64 = 24;
    sqlite::read(&session.path, |database| {
        let mut records = String::new();
        for (table, order) in [("part", "id"), ("session_message", "seq")] {
            if !sqlite::has_column(database, table, "session_id")? {
                continue;
            }
            let mut query = database.prepare(&format!(
                "SELECT data FROM {table} WHERE rowid IN
                 (SELECT rowid FROM {table} WHERE session_id = ?1 ORDER BY {order} LIMIT ?2)"
            ))?;
            let mut rows = query.query((&session.id, ROWS))?;
            while let Some(row) = rows.next()? {
                records += &sqlite::text(row, 0);
            }
        }
        Ok(records)
    })
}

fn children(variant: Variant, parent: &Header, warnings: &mut Warnings) -> Vec<Subagent> {
    let children = warnings.skip_unreadable(headers(&parent.path, Which::ChildrenOf(&parent.id)));
    let subagent = |child: Header| {
        Subagent::found(child.id.clone(), move || {
            read(&variant, &child.path, Which::WithId(&child.id))
        })
    };
    children
        .unwrap_or_default()
        .into_iter()
        .map(subagent)
        .collect()
}

/// Newest first. Of a session that both versions have, the copy that was written last counts.
fn session_rows(
    database: &Connection,
    path: &Path,
    which: Which,
) -> rusqlite::Result<Vec<SessionRow>> {
    let copied_at = time_of_upgrade(database)?;
    let is_since_copy = |row: &SessionRow| copied_at.is_some() && row.header.updated_at > copied_at;
    let mut by_id = HashMap::default();
    for row in rows_of(Schema::V2, database, path, which)? {
        by_id.insert(row.header.id.clone(), row);
    }
    for mut row in rows_of(Schema::V1, database, path, which)? {
        if let Some(twin) = by_id.remove(&row.header.id) {
            let has_diverged = is_since_copy(&row) && is_since_copy(&twin);
            if twin.header.updated_at >= row.header.updated_at {
                row = twin;
            }
            row.has_diverged = has_diverged;
        } else if copied_at.is_some() && !is_since_copy(&row) {
            // It was there to be copied, so the user has deleted it in version 2.
            row.header.is_hidden = true;
        }
        by_id.insert(row.header.id.clone(), row);
    }
    let mut rows: Vec<SessionRow> = by_id.into_values().collect();
    rows.sort_by_cached_key(|row| {
        (
            Reverse(row.header.updated_at.clone()),
            row.header.id.clone(),
        )
    });
    Ok(rows)
}

/// When version 2 had copied all the sessions of version 1, which it does only once.
fn time_of_upgrade(database: &Connection) -> rusqlite::Result<Option<Time>> {
    const QUERY: &str = "SELECT time_updated FROM kv
        WHERE key = 'migration.v1-v2' AND value LIKE '%\"completed\"%'";
    if !sqlite::has_column(database, "kv", "time_updated")? {
        return Ok(None);
    }
    let time = database.query_row(QUERY, [], |row| Ok(sqlite::time(row, 0)));
    Ok(time.optional()?.flatten())
}

fn rows_of(
    schema: Schema,
    database: &Connection,
    path: &Path,
    which: Which,
) -> rusqlite::Result<Vec<SessionRow>> {
    // A database with neither table fails in the query below, so that it is reported.
    let is_needed = schema == Schema::V1 && !Schema::V2.is_in(database)?;
    if !is_needed && !schema.is_in(database)? {
        return Ok(Vec::new());
    }
    let table = schema.session_table();
    let (filter, value) = match which {
        Which::All => ("TRUE", None),
        Which::TopLevel => ("parent_id IS NULL", None),
        Which::WithId(id) => ("id = ?1", Some(id)),
        Which::ChildrenOf(id) => ("parent_id = ?1", Some(id)),
    };
    let mut query = database.prepare(&format!(
        "SELECT id, parent_id, directory, title, revert, time_created, time_updated, time_archived
         FROM {table} WHERE {filter}"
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
            schema,
            has_diverged: false,
            header,
            created_at: sqlite::time(row, 5),
            revert,
        })
    })?;
    rows.collect()
}

fn conversation(
    variant: &Variant,
    database: &Connection,
    session: &SessionRow,
) -> rusqlite::Result<Conversation> {
    let is_v2 = session.schema == Schema::V2;
    let mut query = database.prepare(if is_v2 {
        "SELECT id, type, time_created, data FROM session_message
         WHERE session_id = ?1 ORDER BY seq"
    } else {
        "SELECT id, '', time_created, data FROM message
         WHERE session_id = ?1 ORDER BY time_created, id"
    })?;
    let mut rows = query.query([&session.header.id])?;
    let mut conversation = Conversation::new(*variant, session.header.cwd.clone());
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

/// The current list, which version 1 keeps in a table. An undo leaves that table as it is, so the
/// list counts only while the message that it was written with is there. The list that a session
/// is started with may come a moment before its first message.
fn todos(database: &Connection, session: &SessionRow) -> rusqlite::Result<Vec<Todo>> {
    const QUERY: &str = "SELECT content, status FROM todo WHERE session_id = ?1 AND EXISTS (
            SELECT 1 FROM message WHERE session_id = ?1
            AND todo.time_created BETWEEN message.time_created - 250 AND message.time_updated
        ) ORDER BY position";
    let mut todos = Vec::new();
    let has_table =
        session.schema == Schema::V1 && sqlite::has_column(database, "todo", "time_created")?;
    if !has_table || !session.revert.is_null() {
        return Ok(todos);
    }
    let mut query = database.prepare(QUERY)?;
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
