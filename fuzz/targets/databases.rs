//! Well-formed databases with arbitrary rows. The first byte picks the layout, and each further
//! line is a row.
#![no_main]

use session_reader_fuzz::{HOME, read};

const BEGIN: &str = "
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    BEGIN;
    CREATE TABLE lines (data);
    CREATE VIEW one_session AS
        SELECT 's' id, NULL parent_id, '/app' directory, '' title, NULL revert,
            1 time_created, 1 time_updated, NULL time_archived";

const OPENCODE: &str = "
    CREATE VIEW session AS SELECT * FROM one_session;
    CREATE VIEW message AS
        SELECT '' || rowid id, 's' session_id, rowid time_created, data FROM lines WHERE rowid % 2;
    CREATE VIEW part AS SELECT rowid id, '' || (rowid - 1) message_id, data FROM lines";

const OPENCODE_V2: &str = "
    CREATE VIEW session_v2 AS SELECT * FROM one_session;
    CREATE VIEW session_message AS
        SELECT rowid id, 's' session_id, rowid seq, 1 time_created, data, CAST(b AS TEXT) type
        FROM (SELECT rowid, data, lag(data) OVER () b FROM lines) WHERE rowid % 2 = 0";

const CURSOR_DESKTOP: &str = "
    CREATE VIEW cursorDiskKV AS
        SELECT iif(rowid = 1, 'composerData:c', 'bubbleId:c:' || rowid) key, data value FROM lines";

/// A line break in the root, which is protobuf's tag for an id, is written as `~`.
const CURSOR_CLI: &str = "
    CREATE VIEW meta AS
        SELECT '0' key, hex(json_object('latestRootBlobId', hex(printf('%032d', 1)))) value;
    CREATE VIEW blobs AS
        SELECT hex(printf('%032d', rowid)) id,
            iif(rowid = 1, replace(data, '~', char(10)), data) data
        FROM lines";

const LAYOUTS: [&str; 4] = [OPENCODE, OPENCODE_V2, CURSOR_DESKTOP, CURSOR_CLI];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((layout, lines)) = input.split_first() else {
        return;
    };
    let path = HOME.join("store.db");
    let _ = std::fs::remove_file(&path);
    let database = rusqlite::Connection::open(&path).unwrap();
    database.execute_batch(BEGIN).unwrap();
    for line in lines.split(|byte| *byte == b'\n') {
        let insert = "INSERT INTO lines VALUES (?1)";
        database.execute(insert, [line]).unwrap();
    }
    let views = LAYOUTS[usize::from(*layout) % LAYOUTS.len()];
    database.execute_batch(&format!("{views}; COMMIT")).unwrap();
    drop(database);
    read(&path, input);
});
