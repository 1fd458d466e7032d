//! Well-formed databases with arbitrary rows. The first byte picks the layout, and each further line is a row.
#![no_main]

use session_reader_fuzz::{HOME, read};

const SESSION: &str = "AS SELECT 's' id, NULL parent_id, '/app' directory, '' title, NULL revert, 1 time_created, 1 time_updated, NULL time_archived";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((layout, lines)) = input.split_first() else { return };
    let path = HOME.join("store.db");
    let _ = std::fs::remove_file(&path);
    let database = rusqlite::Connection::open(&path).unwrap();
    database
        .execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; CREATE TABLE lines (data)")
        .unwrap();
    for line in lines.split(|byte| *byte == b'\n') {
        database.execute("INSERT INTO lines VALUES (?1)", [line]).unwrap();
    }
    let views = match layout % 4 {
        0 => format!(
            "CREATE VIEW session {SESSION};
            CREATE VIEW message AS SELECT '' || rowid id, 's' session_id, rowid time_created, data FROM lines WHERE rowid % 2;
            CREATE VIEW part AS SELECT rowid id, '' || (rowid - 1) message_id, data FROM lines"
        ),
        1 => format!(
            "CREATE VIEW session_v2 {SESSION};
            CREATE VIEW session_message AS SELECT rowid id, 's' session_id, rowid seq, 1 time_created, data,
                CAST(b AS TEXT) type FROM (SELECT rowid, data, lag(data) OVER () b FROM lines) WHERE rowid % 2 = 0"
        ),
        2 => "CREATE VIEW cursorDiskKV AS SELECT iif(rowid = 1, 'composerData:c', 'bubbleId:c:' || rowid) key, data value FROM lines".into(),
        // A line break in the root, which is protobuf's tag for an id, is written as `~`.
        _ => "CREATE VIEW meta AS SELECT '0' key, hex(json_object('latestRootBlobId', hex(printf('%032d', 1)))) value;
            CREATE VIEW blobs AS SELECT hex(printf('%032d', rowid)) id, iif(rowid = 1, replace(data, '~', char(10)), data) data FROM lines".into(),
    };
    database.execute_batch(&format!("{views}; COMMIT")).unwrap();
    drop(database);
    read(&path, input);
});
