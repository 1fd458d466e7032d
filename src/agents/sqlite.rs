//! Reading a client's database in place, while the client may be writing to it.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use crate::error::{Error, Result};
use crate::jsonl::{self, Source};
use crate::time::Time;

const PATIENCE: Duration = Duration::from_millis(500);

pub fn is_database(source: &Source) -> Result<bool> {
    source.read_start(16, |start| start == b"SQLite format 3\0")
}

/// Runs `query` in one read transaction, so that it sees one state.
pub fn read<T>(path: &Path, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
    let source = Source::open(path)?;
    let uses_log = source.read_start(20, |header| header.get(18) == Some(&2))?;
    // Opening such a database would leave a log beside it. If it has none, no client has it open.
    let real = dunce::canonicalize(path).map_err(|cause| Error::reading(path, cause))?;
    let is_at_rest = uses_log && !Path::new(&format!("{}-wal", real.display())).exists();
    let name = real.to_string_lossy();
    let uri =
        format!("file:{}?mode=ro&immutable={}", utf8_percent_encode(&name, NON_ALPHANUMERIC), u8::from(is_at_rest));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let run = || {
        let database = Connection::open_with_flags(uri, flags)?;
        database.busy_timeout(PATIENCE)?;
        database.execute_batch("BEGIN")?;
        query(&database)
    };
    run().map_err(|cause| Error::reading(path, cause))
}

pub fn has_column(database: &Connection, table: &str, column: &str) -> rusqlite::Result<bool> {
    database.prepare("SELECT 1 FROM pragma_table_info(?1) WHERE name = ?2")?.exists([table, column])
}

/// A column as text, whether it was stored as that or as bytes. Null is empty.
pub fn text(row: &Row, column: usize) -> String {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => jsonl::decode(bytes).into_owned(),
        _ => String::new(),
    }
}

/// A column of milliseconds since the epoch, or of text that spells a time.
pub fn time(row: &Row, column: usize) -> Option<Time> {
    row.get::<_, f64>(column)
        .map_or_else(|_| Time::parse(&text(row, column)), |millis| Time::from_millis(millis as i64))
}
