//! The store of Cursor's command-line client: `chats/<hash of the project>/<id>/store.db`.
//!
//! Each session has a database of blobs that are named by their hashes. One blob, the root, lists
//! those that are its messages.

use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::skipped::Skipped;
use super::{message, metadata};
use crate::agents::Scope;
use crate::agents::store::glance_at_each;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::files::Entry;
use crate::io::json::Json;
use crate::io::{files, jsonl, sqlite};
use crate::model::{Header, HistoryBuilder, Session};

pub const SOURCE: &str = "cursor-cli";
const DATABASE_FILE: &str = "store.db";
/// A session may have this beside its database, or instead of it.
pub const META_FILE: &str = "meta.json";

pub fn find(root: &Path, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut found = Vec::new();
    let mut folders = files::entries(&root.join("chats"), warnings);
    // The sessions that an editor ran through the client share one folder.
    folders.push(Entry {
        name: String::new(),
        path: root.join("acp-sessions"),
    });
    for folder in folders {
        let mut sessions = files::entries(&folder.path, warnings);
        sessions.retain(|session| scope.admits_id(&session.name));
        let paths: Vec<PathBuf> = sessions
            .iter()
            .filter_map(|session| main_file(&session.path))
            .collect();
        let cwd = project_with_hash(&folder.name, scope, &paths);
        if cwd.is_none() || scope.admits_cwd(cwd.as_deref()) {
            let glance = |path: &Path| Ok(Some(header(path, &meta_of(path)?, cwd.clone())));
            found.extend(glance_at_each(paths, warnings, glance));
        }
    }
    found
}

fn main_file(session_folder: &Path) -> Option<PathBuf> {
    let candidates = [DATABASE_FILE, META_FILE].map(|name| session_folder.join(name));
    candidates.into_iter().find(|path| path.is_file())
}

/// A hash does not tell its folder. So the project that was asked for is tried, and then the one
/// that the first few sessions told their model about.
fn project_with_hash(hash: &str, scope: Scope, sessions: &[PathBuf]) -> Option<String> {
    let asked = scope
        .project()
        .map_or(&[][..], |project| project.spellings())
        .iter()
        .cloned();
    let told = sessions
        .iter()
        .take(3)
        .filter_map(|path| sqlite::read(path, told_folder).ok()?);
    asked
        .chain(told)
        .find(|folder| hex::encode(Md5::digest(folder)) == hash)
}

fn told_folder(database: &Connection) -> rusqlite::Result<Option<String>> {
    let root = root_blob(database, &stored_meta(database)?)?;
    for id in MessageIds::in_root(&root).ids.iter().take(3) {
        let bytes = blob(database, id)?.unwrap_or_default();
        let json = jsonl::decode(&bytes);
        // The path stands within a JSON string, so it is decoded as one.
        if let Some((_, rest)) = json.split_once("Workspace Path: ")
            && let Some((escaped, _)) = rest.split_once("\\n")
        {
            return Ok(Json::of(&format!("\"{escaped}\"")).nonblank());
        }
    }
    Ok(None)
}

fn meta_of(path: &Path) -> Result<Value> {
    if path.ends_with(META_FILE) {
        Ok(Value::Null)
    } else {
        sqlite::read(path, stored_meta)
    }
}

/// It is JSON, which most releases write in hexadecimal.
fn stored_meta(database: &Connection) -> rusqlite::Result<Value> {
    let query = "SELECT value FROM meta WHERE key = '0'";
    let text = database
        .query_row(query, [], |row| Ok(sqlite::text(row, 0)))
        .optional()?;
    let text = text.unwrap_or_default();
    let json = hex::decode(&text).unwrap_or(text.into_bytes());
    Ok(serde_json::from_slice(&json).unwrap_or_default())
}

fn blob(database: &Connection, id: &str) -> rusqlite::Result<Option<Vec<u8>>> {
    let mut query =
        database.prepare_cached("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?1")?;
    Ok(query
        .query_row([id], |row| row.get(0))
        .optional()?
        .flatten())
}

/// It is empty for a session with no messages.
fn root_blob(database: &Connection, meta: &Value) -> rusqlite::Result<Vec<u8>> {
    match meta["latestRootBlobId"].as_str() {
        Some(id) => Ok(blob(database, id)?.unwrap_or_default()),
        None => Ok(Vec::new()),
    }
}

/// `cwd` is used if the session does not name its folder itself.
fn header(path: &Path, meta: &Value, cwd: Option<String>) -> Header {
    // In the store, a session's folder is named by its id. A copy elsewhere has the id inside.
    let is_in_store = path.ends_with(DATABASE_FILE) || meta.is_null();
    let id = match path
        .parent()
        .and_then(Path::file_name)
        .and_then(|name| name.to_str())
    {
        Some(folder_name) if is_in_store => folder_name,
        _ => meta["agentId"].as_str().unwrap_or_default(),
    };
    let mut header = Header {
        source: SOURCE,
        ..Header::new(id, path)
    };
    metadata::fill_in(
        &mut header,
        &files::read_json(&path.with_file_name(META_FILE)),
    );
    metadata::fill_in(&mut header, meta);
    let last_write =
        || files::modified(path).max(files::modified(&path.with_file_name("store.db-wal")));
    Header {
        cwd: header.cwd.or(cwd),
        updated_at: header.updated_at.or_else(last_write),
        is_hidden: !meta["subagentInfo"].is_null(),
        ..header
    }
}

pub fn read(path: &Path, cwd: Option<String>) -> Result<Session> {
    let meta = meta_of(path)?;
    let header = header(path, &meta, cwd);
    let mut history = HistoryBuilder::default();
    if !meta.is_null() {
        let cwd = header.cwd.as_deref();
        sqlite::read(path, |database| {
            history = HistoryBuilder::default();
            add_messages(database, &meta, cwd, &mut history)
        })?;
    }
    let mut session = history.finish_in_memory(header);
    session.created_at = meta["createdAt"].as_i64().and_then(Time::from_millis);
    session.titled_by_first_request()
}

fn add_messages(
    database: &Connection,
    meta: &Value,
    cwd: Option<&str>,
    history: &mut HistoryBuilder,
) -> rusqlite::Result<()> {
    let MessageIds { ids, is_whole } = MessageIds::in_root(&root_blob(database, meta)?);
    let mut skipped = Skipped::default();
    if !is_whole {
        skipped.binary += 1;
    }
    for id in ids {
        let Some(bytes) = blob(database, &id)? else {
            skipped.missing += 1;
            continue;
        };
        match message::parse(&jsonl::decode(&bytes), cwd) {
            Ok(parsed) => parsed.add_in_memory(history),
            Err(_) if bytes.starts_with(b"{") => skipped.damage.malformed += 1,
            Err(_) => skipped.binary += 1,
        }
    }
    skipped.report(&mut history.warnings);
    Ok(())
}

/// The ids in the root, which is a protobuf message with no published schema.
struct MessageIds {
    ids: Vec<String>,
    /// Whether all of the root could be read.
    is_whole: bool,
}

impl MessageIds {
    fn in_root(mut bytes: &[u8]) -> Self {
        const ID_FIELD: usize = 1;
        const ID_BYTES: usize = 32;
        let mut ids = Vec::new();
        while !bytes.is_empty() {
            match take_field(&mut bytes) {
                Some((ID_FIELD, id)) if id.len() == ID_BYTES => ids.push(hex::encode(id)),
                Some(_) => {}
                None => {
                    return Self {
                        ids,
                        is_whole: false,
                    };
                }
            }
        }
        Self {
            ids,
            is_whole: true,
        }
    }
}

/// Takes one field off the start of `bytes`, and returns its number and its content.
fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<(usize, &'a [u8])> {
    let tag = take_varint(bytes)?;
    // The tag's last three bits tell how the value is written.
    let len = match tag & 0b111 {
        0 => take_varint(bytes).map(|_| 0)?,
        1 => 8,
        2 => take_varint(bytes)?,
        5 => 4,
        _ => return None,
    };
    Some((tag >> 3, bytes.split_off(..len)?))
}

/// Each byte has seven bits of the number, the lowest first. Its top bit says that more follow.
fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let len = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    let digits = bytes.split_off(..len)?.iter().rev();
    Some(digits.fold(0, |number, byte| number << 7 | usize::from(byte & 0x7F)))
}
