//! Reading a client's database in place, while the client may be writing to it.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use super::jsonl;
use super::source::Source;
use crate::base::error::{Error, Result};
use crate::base::time::Time;

/// How long to wait for a client that holds a lock.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn is_database(source: &Source) -> Result<bool> {
    source.read_start(16, |start| start == b"SQLite format 3\0")
}

/// Runs `query` in one read transaction, so that it sees one state of the database.
pub fn read<T>(path: &Path, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
    // Byte 18 of the header is 2 for a database with a write-ahead log.
    let uses_log = Source::open(path)?.read_start(20, |header| header.get(18) == Some(&2))?;
    let real = dunce::canonicalize(path).map_err(|cause| Error::reading(path, cause))?;
    let real = real.to_string_lossy();
    // If the log is not there, no client has the database open. Opening it as immutable keeps
    // SQLite from leaving a log beside it.
    let is_at_rest = uses_log && !Path::new(&format!("{real}-wal")).exists();
    let uri = format!(
        "file:{}?mode=ro&immutable={}",
        utf8_percent_encode(&real, NON_ALPHANUMERIC),
        u8::from(is_at_rest)
    );
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let run = || {
        let database = Connection::open_with_flags(uri, flags)?;
        database.busy_timeout(PATIENCE)?;
        database.execute_batch("BEGIN")?;
        query(&database)
    };
    run().map_err(|cause| Error::unreadable(path, cause))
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
