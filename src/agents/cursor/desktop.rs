//! The desktop's `state.vscdb`. It can hold gigabytes and the user's tokens, so every read goes by key.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rusqlite::{Connection, OptionalExtension};
use serde::Deserialize;
use serde_json::Value;

use super::bubble::Bubble;
use super::message::Skipped;
use super::{header_of, with_metadata};
use crate::agents::stores::Loaded;
use crate::agents::{Scope, files, sqlite};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::json::Json;
use crate::project;
use crate::session::{Ending, Header, Session};
use crate::warning::Warnings;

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
    full_conversation_headers_only: Json<'a>,
    conversation: Json<'a>,
}

impl Composer<'_> {
    /// Hands `each` the messages in order, until it returns false. One that is not in the store is nothing.
    fn bubbles(
        &self,
        database: &Connection,
        id: &str,
        mut each: impl FnMut(Option<&str>) -> bool,
    ) -> rusqlite::Result<()> {
        let named = self.full_conversation_headers_only.items();
        for name in &named {
            if !each(value(database, &format!("bubbleId:{id}:{}", name.get("bubbleId").str()))?.as_deref()) {
                break;
            }
        }
        if named.is_empty() {
            self.conversation.items().iter().all(|bubble| each(bubble.raw()));
        }
        Ok(())
    }
}

fn value(database: &Connection, key: &str) -> rusqlite::Result<Option<String>> {
    let mut query = database.prepare_cached("SELECT value FROM cursorDiskKV WHERE key = ?1")?;
    Ok(query.query_row([key], |row| Ok(sqlite::text(row, 0))).optional()?.filter(|text| !text.is_empty()))
}

/// The chats of every project, hidden ones too.
pub fn find(env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let roots = [
        env.folder("XDG_CONFIG_HOME", ".config"),
        env.home.join("Library/Application Support"),
        env.folder("APPDATA", "AppData/Roaming"),
    ];
    let paths =
        roots.map(|root| root.join("Cursor/User/globalStorage/state.vscdb")).into_iter().filter(|path| path.exists());
    let found =
        paths.filter_map(|path| warnings.skip_session(sqlite::read(&path, |database| headers(database, &path, scope))));
    found.flatten().filter(|header| scope.admits_id(&header.id)).collect()
}

fn headers(database: &Connection, path: &Path, scope: Scope) -> rusqlite::Result<Vec<Header>> {
    let mut known: HashMap<String, Header> = HashMap::default();
    if sqlite::has_column(database, "composerHeaders", "composerId")? {
        let mut query = database.prepare("SELECT composerId, lastUpdatedAt, ifnull(isArchived, 0) OR ifnull(isSubagent, 0), value FROM composerHeaders")?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let header = Header { updated_at: sqlite::time(row, 1), ..header_of(SOURCE, sqlite::text(row, 0), path) };
            let header = with_metadata(header, &serde_json::from_str(&sqlite::text(row, 3)).unwrap_or_default());
            known.insert(header.id.clone(), Header { is_hidden: row.get(2).unwrap_or(false), ..header });
        }
    }
    // The index alone answers this.
    let mut query = database
        .prepare("SELECT substr(key, 14) FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'")?;
    let workspaces = std::cell::LazyCell::new(|| workspaces(path));
    for id in query.query_map([], |row| Ok(sqlite::text(row, 0)))? {
        let id = id?;
        if scope.admits_id(&id) && known.get(&id).is_none_or(|header| header.cwd.is_none() && !header.is_hidden) {
            let header = known.get(&id).cloned().unwrap_or_else(|| header_of(SOURCE, id.clone(), path));
            if let Some(mut header) = from_composer(database, header)? {
                header.cwd = header.cwd.or_else(|| workspaces.get(&id).cloned());
                known.insert(id, header);
            }
        }
    }
    Ok(known.into_values().collect())
}

/// Fills in a header from the chat itself, and at most its first message. Nothing for an empty chat.
fn from_composer(database: &Connection, mut header: Header) -> rusqlite::Result<Option<Header>> {
    let json = value(database, &format!("composerData:{}", header.id))?.unwrap_or_default();
    let composer: Composer = serde_json::from_str(&json).unwrap_or_default();
    let workspace = composer.workspace_identifier.parse::<Value>();
    header =
        with_metadata(header, &serde_json::json!({"name": composer.name.string(), "workspaceIdentifier": workspace}));
    header.updated_at = header.updated_at.or_else(|| composer.last_updated_at.or(composer.created_at).time());
    let mut is_empty = true;
    composer.bubbles(database, &header.id, |json| {
        is_empty = false;
        if let Some(bubble) = json.and_then(|json| serde_json::from_str::<Bubble>(json).ok()) {
            header.cwd = header.cwd.take().or_else(|| bubble.workspace());
            header.title = header.title.take().or_else(|| bubble.turns(None).first()?.typed_words());
        }
        false
    })?;
    Ok((!is_empty)
        .then(|| Header { is_hidden: composer.is_archived.is_true() || composer.subagent_info.exists(), ..header }))
}

/// Each chat's folder, as older releases note it: under one key of each workspace's own database.
fn workspaces(path: &Path) -> HashMap<String, String> {
    let chats_of = |folder: PathBuf| {
        let cwd = project::from_file_url(files::read_json(&folder.join("workspace.json"))["folder"].as_str()?);
        let query = "SELECT value FROM ItemTable WHERE key = 'composer.composerData'";
        let list = sqlite::read(&folder.join("state.vscdb"), |database| {
            database.query_row(query, [], |row| Ok(sqlite::text(row, 0)))
        });
        let list: Value = serde_json::from_str(&list.ok()?).ok()?;
        Some(
            list["allComposers"]
                .as_array()?
                .iter()
                .filter_map(|chat| Some((chat["composerId"].as_str()?.to_owned(), cwd.clone())))
                .collect::<Vec<_>>(),
        )
    };
    let folder = path.parent().unwrap_or(path).with_file_name("workspaceStorage");
    files::entries(&folder, &mut Warnings::default())
        .into_iter()
        .filter_map(|(_, folder)| chats_of(folder))
        .flatten()
        .collect()
}

pub fn titled(header: Header) -> Result<Option<Header>> {
    let path = header.path.clone();
    sqlite::read(&path, |database| from_composer(database, header))
}

/// With no id, the newest chat.
pub fn read(mut header: Header) -> Result<Session> {
    let (path, mut warnings) = (header.path.clone(), Warnings::default());
    if header.id.is_empty() {
        let all = sqlite::read(&path, |database| headers(database, &path, Scope::All))?;
        warnings.other_sessions(all.len().saturating_sub(1));
        let newest =
            all.into_iter().max_by_key(|header| (!header.is_hidden, header.updated_at.clone(), header.id.clone()));
        header = newest.ok_or_else(|| Error::reading(&path, "it holds no Cursor chat"))?;
    }
    let (mut turns, mut skipped) = (Loaded::default(), Skipped::default());
    let created_at = sqlite::read(&path, |database| {
        let json = value(database, &format!("composerData:{}", header.id))?;
        let composer = serde_json::from_str::<Composer>(json.as_deref().unwrap_or("{}"))
            .inspect_err(|_| skipped.malformed += 1)
            .unwrap_or_default();
        composer.bubbles(database, &header.id, |json| {
            match json.map(serde_json::from_str::<Bubble>) {
                None => skipped.missing += 1,
                Some(Err(_)) => skipped.malformed += 1,
                Some(Ok(bubble)) => {
                    bubble.unknown_type().into_iter().for_each(|kind| skipped.add(kind));
                    bubble.turns(header.cwd.as_deref()).into_iter().for_each(|turn| turns.push(turn));
                    bubble.ending().into_iter().for_each(|ending| turns.end(ending));
                }
            }
            true
        })?;
        if composer.status.is("aborted") && !turns.has_ended() {
            turns.end(Ending::by_user());
        }
        Ok(composer.created_at.time())
    })?;
    skipped.report(&mut warnings);
    Session { created_at, ..Session::new(header, turns.into_history(), warnings) }.titled()
}
