//! Reading a client's database in place, while the client may be writing to it.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use super::jsonl;
use super::source::Source;
use crate::base::error::{Error, Result};
use crate::base::time::Time;

/// How long to wait for a client that holds a lock.
const PATIENCE: Duration = Duration::from_millis(500);
const MAX_UNLOCKED_READS: usize = 3;

pub fn is_database(source: &Source) -> Result<bool> {
    source.read_start(16, |start| start == b"SQLite format 3\0")
}

/// Runs `query` in one read transaction, so that it sees one state of the database.
///
/// If a client changes the database under it, `query` runs again. So each run must start afresh.
pub fn read<T>(
    path: &Path,
    mut query: impl FnMut(&Connection) -> rusqlite::Result<T>,
) -> Result<T> {
    // Byte 18 of the header is 2 for a database with a write-ahead log.
    let uses_log = Source::open(path)?.read_start(20, |header| header.get(18) == Some(&2))?;
    let real = dunce::canonicalize(path).map_err(|cause| Error::reading(path, cause))?;
    let real = real.to_string_lossy();
    let mut run = |access| {
        let answer = open(&real, access).and_then(|database| query(&database));
        answer.map_err(|cause| Error::unreadable(path, cause))
    };
    // To lock a database that no client has open, SQLite would have to make files beside it. So it
    // is read without locks, and the answer counts only if no client came in the meantime.
    for _ in 0..MAX_UNLOCKED_READS {
        let before = Files::of(&real);
        if !uses_log || (before.log.is_some() && before.has_index) {
            break;
        }
        let answer = match before.log {
            Some(_) => run(Access::UnlockedWithLog),
            None => run(Access::Unlocked),
        };
        if Files::of(&real) == before {
            return answer;
        }
    }
    run(Access::Locked)
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Locked,
    Unlocked,
    /// For a log that has lost its index, as in a backup. The index is rebuilt in memory.
    UnlockedWithLog,
}

fn open(path: &str, access: Access) -> rusqlite::Result<Connection> {
    let option = match access {
        Access::Locked => "",
        Access::Unlocked => "&immutable=1",
        Access::UnlockedWithLog if cfg!(windows) => "&vfs=win32-none",
        Access::UnlockedWithLog => "&vfs=unix-none",
    };
    let path = utf8_percent_encode(path, NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(format!("file:{path}?mode=ro{option}"), flags)?;
    database.busy_timeout(PATIENCE)?;
    if access == Access::UnlockedWithLog {
        // A connection that takes itself for the only one needs no file for the index. On closing
        // it would also try to fold the log into the database, and delete it.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        database.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    database.execute_batch("BEGIN")?;
    Ok(database)
}

/// Enough of a database's files to tell whether a client has it open, or has written to it.
#[derive(PartialEq)]
struct Files {
    database: Option<SizeAndTime>,
    log: Option<SizeAndTime>,
    has_index: bool,
}

type SizeAndTime = (u64, SystemTime);

impl Files {
    fn of(path: &str) -> Self {
        let size_and_time = |ending: &str| {
            let metadata = fs::metadata(format!("{path}{ending}")).ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        };
        Self {
            database: size_and_time(""),
            log: size_and_time("-wal"),
            has_index: size_and_time("-shm").is_some(),
        }
    }
}

pub fn has_column(database: &Connection, table: &str, column: &str) -> rusqlite::Result<bool> {
    let mut query = database.prepare("SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2")?;
    query.exists([table, column])
}

/// A column as text, whether it was stored as that or as bytes. Null is empty.
pub fn text(row: &Row, column: usize) -> String {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => jsonl::decode(bytes).into_owned(),
        _ => String::new(),
    }
}

/// The same, unless it is empty.
pub fn nonempty_text(row: &Row, column: usize) -> Option<String> {
    let text = text(row, column);
    if text.is_empty() { None } else { Some(text) }
}

/// A column of milliseconds since the epoch, or of text that spells a time.
pub fn time(row: &Row, column: usize) -> Option<Time> {
    match row.get::<_, f64>(column) {
        Ok(millis) => Time::from_millis(millis as i64),
        Err(_) => Time::parse(&text(row, column)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_that_comes_and_goes_in_mid_read_does_not_tear_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let client = |sql: &str| Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        client("PRAGMA journal_mode = WAL; CREATE TABLE a (x); CREATE TABLE b (x)");
        let mut change = Some("INSERT INTO a VALUES (1); INSERT INTO b VALUES (zeroblob(99999))");
        let counts = read(&path, |database| {
            let count = |sql| database.query_row(sql, [], |row| row.get::<_, i64>(0));
            let first = count("SELECT count(*) FROM a")?;
            if let Some(sql) = change.take() {
                client(sql);
            }
            Ok((first, count("SELECT count(*) FROM b")?))
        });
        assert_eq!(counts.unwrap(), (1, 1));
    }
}
