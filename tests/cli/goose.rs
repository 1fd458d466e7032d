//! Goose's database.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Home, codes, column, fixture_path, strings};

const ROOT: &str = ".local/share/goose/sessions";

fn restored(name: &str) -> (Home, Connection) {
    let home = Home::with_fixture(&format!("goose/{name}"), ROOT);
    let database = Connection::open(home.path.join(ROOT).join("sessions.db")).unwrap();
    (home, database)
}

fn handoff(home: &Home) -> Value {
    home.json(&["handoff", "--cwd", "/home/dev/shop"])
}

fn append(database: &Connection, role: &str, block: Value) {
    const INSERT: &str = "INSERT INTO messages
        (session_id, role, content_json, created_timestamp, metadata_json)
        SELECT id, ?1, ?2, 0, '{\"userVisible\":true,\"agentVisible\":false}' FROM sessions";
    database
        .execute(INSERT, [role, &json!([block]).to_string()])
        .unwrap();
}

#[test]
fn a_session_that_is_only_in_the_log_is_read() {
    let mut home = Home::new();
    let dump = fs::read_to_string(fixture_path("goose/basic/sessions.db.sql")).unwrap();
    let _client = home.database(
        "live/sessions.db",
        &format!("PRAGMA journal_mode = WAL; {dump}"),
    );
    for name in ["sessions.db", "sessions.db-wal"] {
        let bytes = fs::read(home.path.join("live").join(name)).unwrap();
        home.write(&format!("root/data/sessions/{name}"), bytes);
    }
    home.vars.push(("GOOSE_PATH_ROOT", "~/root".into()));
    assert_eq!(column(&handoff(&home)["requests"], "text").len(), 3);
}

#[test]
fn only_the_last_summary_is_kept_and_not_what_follows_it() {
    let handoff = handoff(&restored("compact").0);
    assert!(strings(&handoff["summary"]).contains("Summary 3"));
    assert!(!strings(&handoff).contains("Your context was compacted"));
}

#[test]
fn a_built_in_command_is_no_request_and_a_skill_is() {
    let (home, database) = restored("basic");
    for (role, text) in [
        ("user", "/compact"),
        ("assistant", "Compaction complete"),
        ("user", "/review cart"),
    ] {
        append(&database, role, json!({"type": "text", "text": text}));
    }
    let handoff = handoff(&home);
    assert_eq!(column(&handoff["requests"], "text")[3..], ["/review cart"]);
    assert!(!strings(&handoff).contains("Compaction complete"));
}

#[test]
fn an_error_is_why_it_stopped_and_an_unknown_block_is_a_warning() {
    let (home, database) = restored("basic");
    append(&database, "assistant", json!({"type": "hologram"}));
    let error = json!({"type": "error", "kind": "authentication", "message": "Bad key"});
    append(&database, "assistant", error);
    let handoff = handoff(&home);
    assert_eq!(handoff["stopped"]["reason"], "api_error");
    assert!(codes(&handoff).contains(&"unknown_records_skipped".into()));
}

#[test]
fn a_subagent_whose_row_is_gone_is_a_warning() {
    let (home, database) = restored("subagent");
    let delete = "PRAGMA foreign_keys = OFF; DELETE FROM sessions WHERE id = '20270104_3'";
    database.execute_batch(delete).unwrap();
    let handoff = handoff(&home);
    assert!(!column(&handoff["files_changed"], "path").contains(&"tax.py".into()));
    assert!(codes(&handoff).contains(&"subagent_transcript_unavailable".into()));
}

#[test]
fn only_a_goal_that_is_set_is_a_request() {
    let (home, database) = restored("basic");
    for (role, text) in [
        ("user", "/goal pass the tests"),
        ("assistant", "Goal set."),
        ("user", "/goal off"),
        ("assistant", "Goal cleared."),
    ] {
        append(&database, role, json!({"type": "text", "text": text}));
    }
    let handoff = handoff(&home);
    let requests = column(&handoff["requests"], "text");
    assert_eq!(requests[3..], ["/goal pass the tests"]);
    assert!(!strings(&handoff).contains("Goal set") && !strings(&handoff).contains("Goal cleared"));
}

#[test]
fn a_reply_that_met_the_token_limit_broke_off() {
    let (home, database) = restored("basic");
    append(
        &database,
        "assistant",
        json!({"type": "text", "text": "It"}),
    );
    let cut = r#"UPDATE messages SET metadata_json = '{"outputTokenLimitReached":true}'
        WHERE id = (SELECT max(id) FROM messages)"#;
    database.execute_batch(cut).unwrap();
    assert_eq!(handoff(&home)["stopped"]["reason"], "interrupted");
}

#[test]
fn a_summary_has_no_reasoning() {
    let (home, database) = restored("compact");
    let reason = "UPDATE messages
        SET content_json = replace(content_json, '\"Summary 3', '\"<analysis>Hm</analysis>Third')";
    database.execute_batch(reason).unwrap();
    assert!(strings(&handoff(&home)["summary"]).starts_with("Third"));
}

#[test]
fn sessions_of_one_second_go_by_their_count() {
    let (home, database) = restored("basic");
    for count in [9, 10] {
        let insert = "INSERT INTO sessions (id, name, working_dir, updated_at)
            VALUES (?1, 'Work', '/home/dev/shop', '2030-01-01 00:00:00')";
        database
            .execute(insert, [format!("20300101_{count}")])
            .unwrap();
    }
    let list = home.json(&["list", "--cwd", "/home/dev/shop"]);
    let ids = column(&list["sessions"], "session_id");
    assert_eq!(ids[..2], ["20300101_10", "20300101_9"]);
}
