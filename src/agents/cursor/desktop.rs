//! The desktop's `state.vscdb`, which calls a chat a composer.
//!
//! It can hold gigabytes, and it holds the user's tokens. So every read goes by a key.

use std::cell::LazyCell;
use std::ops::ControlFlow;
use std::path::Path;

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use serde_json::{Value, json};

use super::bubble::Bubble;
use super::skipped::Skipped;
use super::workspaces::Workspaces;
use super::{DESKTOP_ROOTS, metadata};
use crate::agents::Scope;
use crate::agents::store::warn_of_other_sessions;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::base::warning::Warnings;
use crate::io::json::Json;
use crate::io::sqlite;
use crate::model::{Ending, Header, HistoryBuilder, Session};

pub const SOURCE: &str = "cursor-desktop";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Composer<'a> {
    name: Json<'a>,
    status: Json<'a>,
    created_at: Json<'a>,
    last_updated_at: Json<'a>,
    is_archived: Json<'a>,
    subagent_info: Json<'a>,
    workspace_identifier: Json<'a>,
    /// Names the bubbles, which have rows of their own.
    full_conversation_headers_only: Json<'a>,
    /// Older releases have the bubbles themselves in here.
    conversation: Json<'a>,
}

impl Composer<'_> {
    /// Hands `visit` the JSON of each bubble in order, or nothing for one that is not stored.
    fn visit_bubbles(
        &self,
        database: &Connection,
        chat_id: &str,
        mut visit: impl FnMut(Option<&str>) -> ControlFlow<()>,
    ) -> rusqlite::Result<()> {
        let names = self.full_conversation_headers_only.items();
        let inline = if names.is_empty() {
            self.conversation.items()
        } else {
            Vec::new()
        };
        for name in names {
            let key = format!("bubbleId:{chat_id}:{}", name.get("bubbleId").str());
            if visit(value(database, &key)?.as_deref()).is_break() {
                break;
            }
        }
        for bubble in inline {
            if visit(bubble.raw()).is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn value(database: &Connection, key: &str) -> rusqlite::Result<Option<String>> {
    let mut query = database.prepare_cached("SELECT value FROM cursorDiskKV WHERE key = ?1")?;
    Ok(query
        .query_row([key], |row| Ok(sqlite::nonempty_text(row, 0)))
        .optional()?
        .flatten())
}

fn composer_json(database: &Connection, chat_id: &str) -> rusqlite::Result<String> {
    Ok(value(database, &format!("composerData:{chat_id}"))?.unwrap_or("{}".into()))
}

/// The chats of every project, hidden ones too.
pub fn find(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut found = Vec::new();
    for root in DESKTOP_ROOTS {
        let path = root.locate(env).join("User/globalStorage/state.vscdb");
        if path.exists() {
            let headers = sqlite::read(&path, |database| headers(database, &path, scope));
            found.extend(warnings.skip_unreadable(headers).unwrap_or_default());
        }
    }
    found.retain(|header| scope.admits_id(&header.id));
    found
}

fn headers(database: &Connection, path: &Path, scope: Scope) -> rusqlite::Result<Vec<Header>> {
    let workspaces = Workspaces::beside(path, scope);
    let mut headers = listed_headers(database, path, &workspaces)?;
    let indexed = LazyCell::new(|| indexed_chats(database));
    // The table's index alone answers this.
    let mut query = database.prepare(
        "SELECT substr(key, 14) FROM cursorDiskKV
         WHERE key > 'composerData:' AND key < 'composerData;'",
    )?;
    for id in query.query_map([], |row| Ok(sqlite::text(row, 0)))? {
        let id = id?;
        let header = match headers.get(&id) {
            _ if !scope.admits_id(&id) => continue,
            Some(listed) if listed.cwd.is_some() || listed.is_hidden => continue,
            Some(listed) => listed.clone(),
            None => Header {
                source: SOURCE,
                ..Header::new(&id, path)
            },
        };
        let Some(mut header) = completed(database, header, &workspaces)? else {
            continue;
        };
        if let Some(about) = indexed.get(&id) {
            fill_in(&mut header, about, &workspaces);
            header.is_hidden |= about["isArchived"] == true;
        }
        header.cwd = header.cwd.or_else(|| workspaces.folder_of_chat(&id));
        headers.insert(id, header);
    }
    Ok(headers.into_values().collect())
}

/// Fills in what `header` lacks from an object that describes its chat.
fn fill_in(header: &mut Header, about: &Value, workspaces: &Workspaces) {
    metadata::fill_in(header, about);
    if header.cwd.is_none() {
        header.cwd = workspaces.folder_of(&about["workspaceIdentifier"]);
    }
}

/// What each chat is about, by its id. Some releases keep all of that under one key.
fn indexed_chats(database: &Connection) -> HashMap<String, Value> {
    const QUERY: &str = "SELECT value FROM ItemTable WHERE key = 'composer.composerHeaders'";
    let index = database.query_row(QUERY, [], |row| Ok(sqlite::text(row, 0)));
    let index = index.unwrap_or_default();
    let chats = Json::of(&index).get("allComposers").items().into_iter();
    chats
        .filter_map(|chat| Some((chat.get("composerId").nonblank()?, chat.parse()?)))
        .collect()
}

/// Newer releases have a table of headers, which spares reading the chats.
fn listed_headers(
    database: &Connection,
    path: &Path,
    workspaces: &Workspaces,
) -> rusqlite::Result<HashMap<String, Header>> {
    let mut headers = HashMap::default();
    if !sqlite::has_column(database, "composerHeaders", "composerId")? {
        return Ok(headers);
    }
    let mut query = database.prepare(
        "SELECT composerId, lastUpdatedAt, ifnull(isArchived, 0) OR ifnull(isSubagent, 0), value
         FROM composerHeaders",
    )?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let mut header = Header {
            source: SOURCE,
            updated_at: sqlite::time(row, 1),
            is_hidden: row.get(2).unwrap_or(false),
            ..Header::new(sqlite::text(row, 0), path)
        };
        let about = serde_json::from_str(&sqlite::text(row, 3)).unwrap_or_default();
        fill_in(&mut header, &about, workspaces);
        headers.insert(header.id.clone(), header);
    }
    Ok(headers)
}

/// Fills in a header from the chat and from its first bubble. It gives nothing for an empty chat.
fn completed(
    database: &Connection,
    mut header: Header,
    workspaces: &Workspaces,
) -> rusqlite::Result<Option<Header>> {
    let json = composer_json(database, &header.id)?;
    let composer: Composer = serde_json::from_str(&json).unwrap_or_default();
    let workspace = composer.workspace_identifier.parse::<Value>();
    let about = json!({"name": composer.name.nonblank(), "workspaceIdentifier": workspace});
    fill_in(&mut header, &about, workspaces);
    header.updated_at = header
        .updated_at
        .or(composer.last_updated_at.or(composer.created_at).time());
    header.is_hidden = composer.is_archived.is_true() || composer.subagent_info.exists();

    let mut first_bubble = None;
    composer.visit_bubbles(database, &header.id, |json| {
        first_bubble = Some(json.unwrap_or_default().to_owned());
        ControlFlow::Break(())
    })?;
    let Some(json) = first_bubble else {
        return Ok(None);
    };
    let bubble: Bubble = serde_json::from_str(&json).unwrap_or_default();
    header.cwd = header.cwd.or_else(|| bubble.workspace());
    header.title = header
        .title
        .or_else(|| bubble.parsed(None).turns.first()?.title_words());
    Ok(Some(header))
}

pub fn describe(header: Header) -> Result<Option<Header>> {
    let path = header.path.clone();
    let workspaces = Workspaces::beside(&path, Scope::All);
    sqlite::read(&path, |database| {
        completed(database, header.clone(), &workspaces)
    })
}

pub fn read_newest(path: &Path) -> Result<Session> {
    let headers = sqlite::read(path, |database| headers(database, path, Scope::All))?;
    let newest = headers
        .iter()
        .max_by_key(|header| (!header.is_hidden, &header.updated_at, &header.id))
        .ok_or_else(|| Error::bad_file(path, "it holds no Cursor chat"))?;
    let mut session = read(newest.clone())?;
    warn_of_other_sessions(headers.len(), &mut session.warnings);
    Ok(session)
}

pub fn read(header: Header) -> Result<Session> {
    let mut history = HistoryBuilder::default();
    let mut skipped = Skipped::default();
    let created_at = sqlite::read(&header.path, |database| {
        (history, skipped) = Default::default();
        let json = composer_json(database, &header.id)?;
        let Ok(composer) = serde_json::from_str::<Composer>(&json) else {
            skipped.damage.malformed += 1;
            return Ok(None);
        };
        composer.visit_bubbles(database, &header.id, |json| {
            match json.map(serde_json::from_str::<Bubble>) {
                Some(Ok(bubble)) => bubble
                    .parsed(header.cwd.as_deref())
                    .add_in_memory(&mut history),
                Some(Err(_)) => skipped.damage.malformed += 1,
                None => skipped.missing += 1,
            }
            ControlFlow::Continue(())
        })?;
        if composer.status.is("aborted") && !history.has_ended() {
            history.end(Ending::by_user());
        }
        Ok(composer.created_at.time())
    })?;
    skipped.report(&mut history.warnings);
    Session {
        created_at,
        ..history.finish_in_memory(header)
    }
    .titled_by_first_request()
}
