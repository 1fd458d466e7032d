//! The store of Cursor's CLI: a database for each session, of blobs that are named by their hashes.

use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use rusqlite::{Connection, OptionalExtension};
use serde_json::Value;

use super::message::{Message, Skipped};
use super::{header_of, with_metadata};
use crate::agents::stores::Loaded;
use crate::agents::{Scope, files, sqlite};
use crate::error::Result;
use crate::jsonl;
use crate::session::{Header, Session, Voice};
use crate::time::Time;
use crate::warning::Warnings;

pub const SOURCE: &str = "cursor-cli";

pub fn find(root: &Path, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
    let mut found = Vec::new();
    for (hash, folder) in files::entries(&root.join("chats"), warnings) {
        let sessions = files::entries(&folder, warnings).into_iter().filter(|(id, _)| scope.admits_id(id));
        let file_of = |(_, folder): (_, PathBuf)| {
            ["store.db", "meta.json"].map(|name| folder.join(name)).into_iter().find(|path| path.is_file())
        };
        let paths: Vec<PathBuf> = sessions.filter_map(file_of).collect();
        let asked = scope.project().and_then(|project| project.names().iter().find(|name| hash_of(name) == hash));
        let cwd = asked.cloned().or_else(|| paths.iter().take(3).find_map(|path| project_of(path, &hash)));
        if cwd.is_some() && !scope.admits_cwd(cwd.as_deref()) {
            continue;
        }
        found.extend(files::glance(paths, warnings, |path| {
            let (header, meta) = read_header(path)?;
            Ok(Some(Header { cwd: header.cwd.or(cwd.clone()), is_hidden: !meta["subagentInfo"].is_null(), ..header }))
        }));
    }
    found
}

fn hash_of(cwd: &str) -> String {
    hex::encode(Md5::digest(cwd))
}

/// The folder that the client told its model about, if that is the one with this hash.
fn project_of(path: &Path, hash: &str) -> Option<String> {
    let told = sqlite::read(path, |database| {
        let root = blob(database, read_meta(database)?["latestRootBlobId"].as_str().unwrap_or_default())?;
        let opening =
            message_ids(&root.unwrap_or_default()).0.into_iter().take(3).filter_map(|id| blob(database, &id).ok()?);
        Ok(opening
            .filter_map(|bytes| {
                let json = jsonl::decode(&bytes);
                serde_json::from_str(&format!("\"{}\"", json.split_once("Workspace Path: ")?.1.split_once("\\n")?.0))
                    .ok()
            })
            .next())
    });
    told.ok()?.filter(|cwd: &String| hash_of(cwd) == hash)
}

fn blob(database: &Connection, id: &str) -> rusqlite::Result<Option<Vec<u8>>> {
    let mut query = database.prepare_cached("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?1")?;
    Ok(query.query_row([id], |row| row.get(0)).optional()?.flatten())
}

fn read_meta(database: &Connection) -> rusqlite::Result<Value> {
    let text = database
        .query_row("SELECT value FROM meta WHERE key = '0'", [], |row| Ok(sqlite::text(row, 0)))
        .optional()?
        .unwrap_or_default();
    Ok(serde_json::from_slice(&hex::decode(&text).unwrap_or(text.into_bytes())).unwrap_or_default())
}

fn read_header(path: &Path) -> Result<(Header, Value)> {
    let meta = if path.ends_with("meta.json") { Value::Null } else { sqlite::read(path, read_meta)? };
    let folder = path.parent().filter(|_| path.ends_with("store.db") || meta.is_null()).and_then(Path::file_name);
    let id = folder.and_then(|name| name.to_str()).or(meta["agentId"].as_str()).unwrap_or_default();
    let header =
        with_metadata(header_of(SOURCE, id.into(), path), &files::read_json(&path.with_file_name("meta.json")));
    let header = with_metadata(header, &meta);
    let written = || files::modified(path).max(files::modified(&path.with_file_name("store.db-wal")));
    Ok((Header { updated_at: header.updated_at.or_else(written), ..header }, meta))
}

pub fn read(found: Header) -> Result<Session> {
    let (header, meta) = read_header(&found.path)?;
    let header = Header { cwd: header.cwd.or(found.cwd), ..header };
    let (mut turns, mut skipped, mut warnings) = (Loaded::default(), Skipped::default(), Warnings::default());
    if let Some(root) = meta["latestRootBlobId"].as_str().filter(|root| !root.is_empty()) {
        sqlite::read(&header.path, |database| {
            read_blobs(database, root, header.cwd.as_deref(), &mut turns, &mut skipped)
        })?;
    }
    skipped.report(&mut warnings);
    let created_at = meta["createdAt"].as_i64().and_then(Time::from_millis);
    Session { created_at, ..Session::new(header, turns.into_history(), warnings) }.titled()
}

fn read_blobs(
    database: &Connection,
    root: &str,
    cwd: Option<&str>,
    turns: &mut Loaded,
    skipped: &mut Skipped,
) -> rusqlite::Result<()> {
    let Some(root) = blob(database, root)? else { return Ok(()) };
    let (ids, is_whole) = message_ids(&root);
    skipped.binary += usize::from(!is_whole);
    for id in ids {
        let Some(bytes) = blob(database, &id)? else {
            skipped.missing += 1;
            continue;
        };
        let json = jsonl::decode(&bytes);
        let message = Message::parse(&json);
        message.iter().flat_map(Message::unknown_blocks).for_each(|kind| skipped.add(kind));
        match message.map(|message| message.turn(cwd)) {
            Ok(Ok(Some(turn))) if turn.voice == Voice::Summary => {
                turns.compact(turns.position());
                turns.push(turn);
            }
            Ok(Ok(turn)) => turn.into_iter().for_each(|turn| turns.push(turn)),
            Ok(Err(kind)) => skipped.add(kind),
            Err(_) if bytes.starts_with(b"{") => skipped.malformed += 1,
            Err(_) => skipped.binary += 1,
        }
    }
    Ok(())
}

/// Field 1 of the root, a protobuf message with no published schema, and whether all of it could be read.
fn message_ids(mut bytes: &[u8]) -> (Vec<String>, bool) {
    fn varint(bytes: &mut &[u8]) -> Option<usize> {
        let len = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
        Some(bytes.split_off(..len)?.iter().rev().fold(0, |value, byte| value << 7 | usize::from(byte & 0x7F)))
    }
    let mut ids = Vec::new();
    let mut field = |bytes: &mut &[u8]| {
        let tag = varint(bytes)?;
        let len = match tag & 7 {
            0 => varint(bytes).map(|_| 0)?,
            1 => 8,
            2 => varint(bytes)?,
            5 => 4,
            _ => return None,
        };
        let value = bytes.split_off(..len)?;
        ids.extend((tag == (1 << 3 | 2) && len == 32).then(|| hex::encode(value)));
        Some(())
    };
    let mut is_whole = true;
    while is_whole && !bytes.is_empty() {
        is_whole = field(&mut bytes).is_some();
    }
    (ids, is_whole)
}
