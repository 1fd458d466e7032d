//! OpenCode. One database holds every session, and the user's tokens: only the tables named here are read.

mod message;

use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::{Agent, Caller, Scope, files, sqlite};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::jsonl::Source;
use crate::session::{Header, Session, Status, Todo};
use crate::time::Time;
use crate::warning::Warnings;
use message::{Conversation, Row};

pub struct OpenCode;

struct Entry {
    header: Header,
    created_at: Option<Time>,
    /// Where a pending undo cuts, as JSON.
    revert: String,
}

/// An upgraded database keeps its 1.x tables, stale.
fn is_v2(database: &Connection) -> rusqlite::Result<bool> {
    sqlite::has_column(database, "session_v2", "id")
}

/// Newest first. `filter` is SQL, in which `?1` stands for `value`.
fn entries(database: &Connection, path: &Path, filter: &str, value: &str) -> rusqlite::Result<Vec<Entry>> {
    let table = if is_v2(database)? { "session_v2" } else { "session" };
    let columns = "id, parent_id, directory, title, revert, time_created, time_updated, time_archived";
    let mut query =
        database.prepare(&format!("SELECT {columns} FROM {table} WHERE {filter} ORDER BY time_updated DESC"))?;
    let rows = query.query_map([value], |row| {
        let text = |column| Some(sqlite::text(row, column)).filter(|text| !text.is_empty());
        // It stands until a model has written a title.
        let title = text(3).filter(|title| !title.starts_with("New session - "));
        let header = Header {
            id: sqlite::text(row, 0),
            cwd: text(2),
            title,
            updated_at: sqlite::time(row, 6),
            is_hidden: text(1).is_some() || sqlite::time(row, 7).is_some(),
            ..Header::of("opencode", path)
        };
        Ok(Entry { header, created_at: sqlite::time(row, 5), revert: sqlite::text(row, 4) })
    })?;
    rows.collect()
}

fn conversation(database: &Connection, entry: &Entry) -> rusqlite::Result<Conversation> {
    let revert: serde_json::Value = serde_json::from_str(&entry.revert).unwrap_or_default();
    let (mut messages, mut parts) = if is_v2(database)? {
        (
            database.prepare(
                "SELECT id, type, time_created, data FROM session_message WHERE session_id = ?1 ORDER BY seq",
            )?,
            None,
        )
    } else {
        (
            database.prepare(
                "SELECT id, '', time_created, data FROM message WHERE session_id = ?1 ORDER BY time_created, id",
            )?,
            Some(
                database
                    .prepare("SELECT data FROM part WHERE message_id = ?1 AND (?2 IS NULL OR id < ?2) ORDER BY id")?,
            ),
        )
    };
    let (mut rows, mut conversation) =
        (messages.query([&entry.header.id])?, Conversation::new(entry.header.cwd.clone()));
    while let Some(row) = rows.next()? {
        let id = sqlite::text(row, 0);
        // An undo deletes nothing until the next prompt.
        let is_undone = revert["messageID"] == id;
        let first_undone_part = revert["partID"].as_str().filter(|_| is_undone);
        if !is_undone || first_undone_part.is_some() {
            let parts = parts
                .as_mut()
                .map(|parts| parts.query_map((&id, first_undone_part), |part| Ok(sqlite::text(part, 0)))?.collect());
            let parts = parts.unwrap_or(Ok(Vec::new()))?;
            conversation.add(Row {
                id,
                kind: sqlite::text(row, 1),
                at: sqlite::time(row, 2),
                data: sqlite::text(row, 3),
                parts,
            });
        }
        if is_undone {
            break;
        }
    }
    Ok(conversation)
}

/// The current list, which 1.x keeps in a table. It does not know of a pending undo.
fn todos(database: &Connection, entry: &Entry) -> rusqlite::Result<Vec<Todo>> {
    if !entry.revert.is_empty() || is_v2(database)? || !sqlite::has_column(database, "todo", "position")? {
        return Ok(Vec::new());
    }
    let mut query = database.prepare("SELECT content, status FROM todo WHERE session_id = ?1 ORDER BY position")?;
    let todo = |row: &rusqlite::Row| {
        Ok(Status::parse(&sqlite::text(row, 1)).map(|status| Todo { text: sqlite::text(row, 0), status }))
    };
    query.query_map([&entry.header.id], todo)?.filter_map(rusqlite::Result::transpose).collect()
}

/// With no id, the newest session.
fn read(path: &Path, id: &str) -> Result<Session> {
    let mut warnings = Warnings::default();
    let found = sqlite::read(path, |database| {
        let filter = if id.is_empty() { "parent_id IS NULL AND ?1 = ''" } else { "id = ?1" };
        let entries = entries(database, path, filter, id)?;
        warnings.other_sessions(entries.len().saturating_sub(1));
        entries
            .into_iter()
            .next()
            .map(|entry| Ok((conversation(database, &entry)?, todos(database, &entry)?, entry)))
            .transpose()
    })?;
    let (conversation, todos, entry) =
        found.ok_or_else(|| Error::reading(path, "it holds no such OpenCode session"))?;
    let (file, id) = (path.to_owned(), entry.header.id.clone());
    let history = conversation.finish(&mut warnings).into_history().with_subagents(move |warnings, visit| {
        let children = sqlite::read(&file, |database| entries(database, &file, "parent_id = ?1", &id));
        warnings.skip_session(children).into_iter().flatten().for_each(|child| visit(read(&file, &child.header.id)));
    });
    Session { todos, created_at: entry.created_at, ..Session::new(entry.header, history, warnings) }.titled()
}

/// Each release channel has its own.
fn databases(env: &Env, root: &Path, warnings: &mut Warnings) -> Vec<PathBuf> {
    if let Some(chosen) = env.var("OPENCODE_DB") {
        return Some(root.join(chosen)).filter(|path| path.exists()).into_iter().collect();
    }
    let is_database = |name: &str| name == "opencode.db" || (name.starts_with("opencode-") && name.ends_with(".db"));
    files::entries(root, warnings).into_iter().filter(|(name, _)| is_database(name)).map(|(_, path)| path).collect()
}

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn label(&self) -> &'static str {
        "OpenCode"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let root = env.folder("XDG_DATA_HOME", ".local/share").join("opencode");
        let mut found = Vec::new();
        for path in databases(env, &root, warnings) {
            let entries = sqlite::read(&path, |database| entries(database, &path, "?1 = ''", ""));
            found.extend(warnings.skip_session(entries).into_iter().flatten());
        }
        if found.is_empty() && root.join("storage/session").is_dir() {
            warnings.old_layout(
                "OpenCode's old storage/ folder of JSON files",
                &root.join("storage"),
                "A current OpenCode converts it when it starts.",
            );
        }
        found.retain(|entry| scope.admits(&entry.header));
        found.into_iter().map(|entry| entry.header).collect()
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        Ok(Some(if header.title.is_some() { header } else { read(&header.path, &header.id)?.header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        read(&header.path, &header.id)
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        let has_sessions =
            |database: &Connection| Ok(is_v2(database)? || sqlite::has_column(database, "session", "directory")?);
        Ok(sqlite::is_database(source)? && sqlite::read(source.path(), has_sessions)?)
    }

    fn file_endings(&self) -> &'static [&'static str] {
        &[".db"]
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        Caller::from_env(env, "OPENCODE_SESSION_ID", "OPENCODE")
    }
}
