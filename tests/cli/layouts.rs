//! The other ways in which Cursor and OpenCode lay out their stores.

use md5::{Digest, Md5};
use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines};

const DESKTOP: &str = ".config/Cursor/User";

fn ids(home: &Home, project: &str) -> Vec<String> {
    column(
        &home.json(&["list", "--cwd", project])["sessions"],
        "session_id",
    )
}

fn item_table(key: &str, value: Value) -> String {
    format!(
        "CREATE TABLE ItemTable(key, value); INSERT INTO ItemTable VALUES ('{key}', '{value}');"
    )
}

/// A desktop whose one chat does not name its folder. `about` is its entry in the global index.
fn desktop(about: Value) -> Home {
    let home = Home::new();
    let chat = json!({"conversation": [{"type": 1, "text": "Go"}]});
    let index = item_table("composer.composerHeaders", json!({"allComposers": [about]}));
    let sql = format!(
        "{index} CREATE TABLE cursorDiskKV(key, value);
         INSERT INTO cursorDiskKV VALUES ('composerData:chat', '{chat}')"
    );
    home.database(&format!("{DESKTOP}/globalStorage/state.vscdb"), &sql);
    home
}

#[test]
fn the_global_index_places_a_desktop_chat() {
    for identifier in [
        json!({"uri": {"fsPath": APP}}),
        json!({"configPath": {"fsPath": format!("{APP}/gone.code-workspace")}}),
        json!({"id": "w"}),
    ] {
        let home = desktop(json!({"composerId": "chat", "workspaceIdentifier": identifier}));
        let note = json!({"folder": format!("vscode-remote://wsl%2BUbuntu{APP}")});
        home.write(
            &format!("{DESKTOP}/workspaceStorage/w/workspace.json"),
            note.to_string(),
        );
        assert_eq!(ids(&home, APP), ["chat"], "{identifier}");
        assert_eq!(ids(&home, "/other"), [""; 0]);
    }
}

#[test]
fn a_chat_belongs_to_each_folder_of_its_workspace() {
    let home = desktop(Value::Null);
    let text = r#"{"folders": [{"path": "../api"}, /* a comment */ {"path": "../web"},]}"#;
    let file = home.write("spaces/all.code-workspace", text);
    let workspace = format!("{DESKTOP}/workspaceStorage/w");
    let note = json!({"workspace": format!("file://{}", file.display())});
    home.write(&format!("{workspace}/workspace.json"), note.to_string());
    let chats = json!({"allComposers": [{"composerId": "chat"}]});
    home.database(
        &format!("{workspace}/state.vscdb"),
        &item_table("composer.composerData", chats),
    );
    for project in ["~/api", "~/web"] {
        assert_eq!(ids(&home, project), ["chat"]);
        let shown = home.json(&["show", "chat", "--cwd", project]);
        assert!(shown["cwd"].as_str().unwrap().ends_with(&project[1..]));
    }
    assert_eq!(ids(&home, "~/spaces"), [""; 0]);
}

#[test]
fn cursors_files_are_found_wherever_its_client_puts_them() {
    let content = json!([{"type": "text", "text": "<user_query>Go</user_query>"}]);
    let transcript = json_lines([json!({"role": "user", "message": {"content": content}})]);
    let chat = format!("chats/{}/s/meta.json", hex::encode(Md5::digest(APP)));
    for (file, text) in [
        (
            ".cursor/projects/home-dev-app/agent-transcripts/s/transcript.jsonl",
            &*transcript,
        ),
        (".cursor/projects/agent-transcripts/s/s.jsonl", &transcript),
        (
            "data/projects/home-dev-app/agent-transcripts/s/s.jsonl",
            &transcript,
        ),
        (&format!("config/{chat}"), "{}"),
        (&format!(".config/cursor/{chat}"), "{}"),
        (".cursor/acp-sessions/s/meta.json", "{}"),
    ] {
        let mut home = Home::new();
        home.vars.push(("CURSOR_DATA_DIR", "~/data".into()));
        home.vars.push(("CURSOR_CONFIG_DIR", "~/config".into()));
        home.write(file, text);
        let all = home.json(&["list", "--all"]);
        assert_eq!(column(&all["sessions"], "session_id"), ["s"], "{file}");
        assert_eq!(home.json(&["show", "s"])["session_id"], "s", "{file}");
    }
}

/// Version 2 copied the sessions of version 1 at the time 100.
const BOTH_SCHEMAS: &str = r#"
    CREATE TABLE kv(key, value, time_updated);
    INSERT INTO kv VALUES ('migration.v1-v2', '{"phase":"completed"}', 100);
    CREATE TABLE session(
        id, time_updated, directory DEFAULT '/home/dev/app',
        parent_id, title, revert, time_created, time_archived);
    INSERT INTO session(id, time_updated) VALUES
        ('deleted', 40), ('copied', 50), ('went-on', 200), ('diverged', 300), ('new', 500);
    CREATE TABLE session_v2 AS SELECT * FROM session WHERE id NOT IN ('deleted', 'new');
    UPDATE session_v2 SET time_updated = iif(id = 'diverged', 400, 50);
    CREATE TABLE message AS
        SELECT id, id AS session_id, 1 AS time_created, '{"role":"user"}' AS data FROM session;
    CREATE TABLE part AS
        SELECT id, id AS message_id, '{"type":"text","text":"one"}' AS data FROM session;
    CREATE TABLE session_message AS
        SELECT id, id AS session_id, 'user' AS type, 1 AS seq, 1 AS time_created,
            '{"text":"two"}' AS data
        FROM session_v2;
"#;

#[test]
fn each_opencode_session_is_read_from_the_version_that_wrote_it_last() {
    let home = Home::new();
    home.database(".local/share/opencode/opencode.db", BOTH_SCHEMAS);
    assert_eq!(ids(&home, APP), ["new", "diverged", "went-on", "copied"]);
    for (id, request, warnings) in [
        ("new", "one", &[][..]),
        ("went-on", "one", &[]),
        ("copied", "two", &[]),
        ("diverged", "two", &["other_sessions_in_file"]),
    ] {
        let handoff = home.json(&["handoff", id]);
        assert_eq!(column(&handoff["requests"], "text"), [request], "{id}");
        assert_eq!(codes(&handoff), warnings, "{id}");
    }
}

#[test]
fn opencodes_old_folder_is_a_warning_if_it_has_more_of_this_project() {
    let home = Home::new();
    home.database(".local/share/opencode/opencode.db", BOTH_SCHEMAS);
    let warnings_with = |id: &str, cwd: &str| {
        let file = format!(".local/share/opencode/storage/session/p/{id}.json");
        home.write(&file, json!({"directory": cwd}).to_string());
        column(&home.json(&["list"])["warnings"], "message").concat()
    };
    assert_eq!(warnings_with("copied", APP), "");
    assert_eq!(warnings_with("foreign", "/other"), "");
    let warning = warnings_with("left-behind", APP);
    assert!(warning.contains("storage/") && !warning.contains("converts"));
}
