//! OpenCode's database.

use std::fs;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::{Home, Transcript, codes, column, strings};

const DATABASE: &str = ".local/share/opencode/opencode.db";

fn restored(name: &str) -> (Home, Connection) {
    let home = Home::with_fixture(&format!("opencode/{name}"), ".local/share/opencode");
    let database = Connection::open(home.path.join(DATABASE)).unwrap();
    database.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
    (home, database)
}

fn ask(home: &Home, args: &[&str]) -> Value {
    home.json(&[args, &["--cwd", "/home/dev/notes"]].concat())
}

#[test]
fn both_layouts_keep_compacted_prompts_and_cut_at_a_pending_undo() {
    for prefix in ["", "v2-"] {
        let compacted = ask(&restored(&format!("{prefix}compaction")).0, &["handoff"]);
        assert_eq!(column(&compacted["requests"], "text").len(), 3);
        assert!(
            compacted["summary"]
                .as_str()
                .unwrap()
                .contains("tidy tag parsing")
        );
        assert!(
            !strings(&compacted).contains("heron-abacus")
                && codes(&compacted)
                    .iter()
                    .all(|code| !code.contains("skipped"))
        );
        let (home, _) = restored(&format!("{prefix}undo-pending"));
        assert_eq!(
            column(&ask(&home, &["handoff"])["files_changed"], "path"),
            ["stats.py"]
        );
        let found = |phrase| {
            ask(&home, &["search", phrase])["sessions"]
                .as_array()
                .unwrap()
                .len()
        };
        assert_eq!(found("count_notes"), 1);
        assert_eq!(found("yaml_store"), 0);
    }
}

#[test]
fn a_quota_error_gives_its_message_and_not_its_headers() {
    let handoff = ask(&restored("quota").0, &["handoff"]);
    assert_eq!(handoff["stopped"]["reason"], "usage_limit");
    assert_eq!(
        column(&handoff["todos"], "text"),
        ["Write save_notes", "Write load_notes"]
    );
    assert!(
        strings(&handoff).contains("exceeded your current quota")
            && !strings(&handoff).contains("BaseHTTP")
    );
}

#[test]
fn it_is_read_in_place_while_its_client_writes() {
    let (home, client) = restored("quota");
    client
        .execute_batch("PRAGMA journal_mode = WAL; UPDATE session SET title = 'In the log'")
        .unwrap();
    client
        .execute_batch("BEGIN IMMEDIATE; UPDATE session SET title = 'Not committed'")
        .unwrap();
    assert_eq!(
        column(&ask(&home, &["list"])["sessions"], "title"),
        ["In the log"]
    );
    drop(client);
    let path = home.path.join(DATABASE);
    let before = fs::read(&path).unwrap();
    assert_eq!(
        ask(&home, &["show", path.to_str().unwrap()])["title"],
        "In the log"
    );
    assert_eq!(fs::read(&path).unwrap(), before);
    assert_eq!(path.parent().unwrap().read_dir().unwrap().count(), 1);
}

#[test]
fn a_subagent_is_not_listed_but_its_edits_count() {
    let (home, database) = restored("quota");
    let parent: String = database
        .query_row("SELECT id FROM session", [], |row| row.get(0))
        .unwrap();
    let sql = "INSERT INTO session
            (id, project_id, parent_id, slug, directory, title, version, time_created, time_updated)
        SELECT 'ses_child', project_id, id, slug, directory, 'Child', version,
            time_updated, time_updated + 1
        FROM session";
    database.execute(sql, []).unwrap();
    for (session, tool, input) in [
        (&*parent, "task", json!({"description": "help"})),
        ("ses_child", "write", json!({"filePath": "child.py"})),
    ] {
        let part = json!({
            "type": "tool",
            "tool": tool,
            "callID": tool,
            "state": {"status": "completed", "input": input},
        });
        let sql = "INSERT INTO message (id, session_id, time_created, time_updated, data)
            VALUES (?1, ?2, 2e12, 2e12, '{\"role\": \"assistant\"}')";
        database.execute(sql, [tool, session]).unwrap();
        let sql = "INSERT INTO part (id, message_id, session_id, time_created, time_updated, data)
            VALUES (?1, ?1, ?2, 0, 0, ?3)";
        database
            .execute(sql, [tool, session, &part.to_string()])
            .unwrap();
    }
    assert_eq!(
        column(&ask(&home, &["list"])["sessions"], "session_id"),
        [parent]
    );
    database
        .execute("UPDATE todo SET status = 'completed'", [])
        .unwrap();
    assert_eq!(
        column(&ask(&home, &["handoff"])["todos"], "status"),
        ["completed"; 2]
    );
    assert_eq!(
        column(
            &ask(&home, &["import", "--into", "pi", "--dry-run"])["sessions"],
            "status"
        ),
        ["would_import"]
    );
    assert_eq!(
        column(&ask(&home, &["handoff"])["files_changed"], "path"),
        ["store.py", "child.py"]
    );
}

#[test]
fn damage_and_the_old_layout_are_warnings() {
    let (home, database) = restored("quota");
    database
        .execute(
            "UPDATE part SET data = '{' WHERE data LIKE '%todowrite%'",
            [],
        )
        .unwrap();
    assert_eq!(codes(&ask(&home, &["show"])), ["malformed_records_skipped"]);
    let home = Home::new();
    home.write(
        ".local/share/opencode/storage/session/project/ses_1.json",
        "{}",
    );
    assert_eq!(codes(&home.json(&["list"])), ["old_layout_not_read"]);
    home.write(DATABASE, "not a database");
    assert!(codes(&home.json(&["list"])).contains(&"unreadable_session".into()));
}

#[test]
fn a_database_by_path_gives_its_newest_session_and_warns_of_the_others() {
    let (home, database) = restored("quota");
    let sql = "INSERT INTO session
            (id, project_id, slug, directory, title, version, time_created, time_updated)
        SELECT 'ses_older', project_id, slug, directory, 'Older', version, 1, 2 FROM session";
    database.execute(sql, []).unwrap();
    let shown = ask(&home, &["show", DATABASE]);
    assert_eq!(shown["title"], "Save notes as JSON");
    assert_eq!(codes(&shown), ["other_sessions_in_file"]);
}

#[test]
fn a_session_far_down_the_list_is_known_to_have_taken_work_over() {
    const NOTES: &str = "/home/dev/notes";
    let (home, database) = restored("quota");
    let mut source = Transcript::numbered(1, NOTES);
    home.add(source.chat(&["Add notes"]));
    let prompt = ask(&home, &["claude", "handoff"])["prompt"].take();
    let first_part = json!({"type": "text", "text": prompt}).to_string();
    let update = "UPDATE part SET data = ?1 WHERE id = (SELECT min(id) FROM part)";
    database.execute(update, [first_part]).unwrap();
    for number in (2..12).chain(900..910) {
        home.add(Transcript::numbered(number, NOTES).chat(&["Something else"]));
    }
    let handoff = ask(&home, &["handoff", &source.id]);
    assert_eq!(column(&handoff["continued_in"], "tool"), ["opencode"]);
}
