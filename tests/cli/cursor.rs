//! Cursor's three stores.
//!
//! These fixtures follow other projects' descriptions, not a run of the client.

use md5::Md5;
use rusqlite::Connection;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const ID: &str = "c0ffee00-0000-4000-8000-000000000001";

fn asks(text: &str) -> Value {
    let text = format!("<timestamp>Monday</timestamp>\n<user_query>\n{text}\n</user_query>");
    json!([{"type": "text", "text": text}])
}

fn line(role: &str, content: Value) -> Value {
    json!({"role": role, "message": {"content": content}})
}

fn uses(name: &str, input: Value) -> Value {
    line(
        "assistant",
        json!([
            {"type": "text", "text": "[REDACTED]"},
            {"type": "tool_use", "name": name, "input": input},
        ]),
    )
}

fn add_transcript(home: &Home, slug: &str, lines: impl IntoIterator<Item = Value>) {
    home.write(
        &format!(".cursor/projects/{slug}/agent-transcripts/{ID}/{ID}.jsonl"),
        json_lines(lines),
    );
}

fn add_cli_store(home: &Home, messages: &[Vec<u8>]) -> Connection {
    let path = format!(
        ".cursor/chats/{}/{ID}/store.db",
        hex::encode(Md5::digest(APP))
    );
    let database = home.database(
        &path,
        "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
         CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB)",
    );
    let put = |data: &[u8]| {
        database
            .execute(
                "INSERT INTO blobs VALUES (?1, ?2)",
                (hex::encode(Sha256::digest(data)), data),
            )
            .unwrap();
        Sha256::digest(data).to_vec()
    };
    // Field 1 of the root has the ids. A number comes before it, and a hash that is no id after it.
    let mut root = vec![0x50, 0x96, 0x01];
    for message in messages {
        root.extend([0x0A, 32]);
        root.extend(put(message));
    }
    root.extend([0x1A, 32]);
    root.extend(put(br#"{"role": "user", "content": "ABANDONED"}"#));
    let meta =
        json!({"agentId": ID, "name": "New Agent", "latestRootBlobId": hex::encode(put(&root))});
    database
        .execute(
            "INSERT INTO meta VALUES ('0', ?1)",
            [hex::encode(meta.to_string())],
        )
        .unwrap();
    database
}

fn blob(role: &str, content: Value) -> Vec<u8> {
    json!({"role": role, "content": content}).to_string().into()
}

fn failing_test() -> [Vec<u8>; 2] {
    let call = json!([
        {"type": "reasoning", "text": "HUNCH"},
        {
            "type": "tool-call",
            "toolCallId": "c",
            "toolName": "Shell",
            "args": {"command": "pytest"},
        },
    ]);
    let result = json!({
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": "c", "result": "boom"}],
        "providerOptions": {"cursor": {"highLevelToolCallResult": {"isError": true}}},
    });
    [blob("assistant", call), result.to_string().into()]
}

fn add_desktop_store(home: &Home, rows: &[(&str, Value)]) -> Connection {
    let sql = "CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB);
        CREATE TABLE ItemTable (key TEXT UNIQUE, value BLOB)";
    let database = home.database(".config/Cursor/User/globalStorage/state.vscdb", sql);
    for (key, value) in rows {
        let cell = if value.is_null() {
            None
        } else {
            Some(value.to_string())
        };
        database
            .execute("INSERT INTO cursorDiskKV VALUES (?1, ?2)", (key, cell))
            .unwrap();
    }
    database
}

#[test]
fn a_transcript_without_results_still_has_its_edits_todos_and_ending() {
    let todo = |id, content, status| json!({"id": id, "content": content, "status": status});
    let lines = [
        line("user", asks("Fix it")),
        uses(
            "TodoWrite",
            json!({
                "merge": false,
                "todos": [todo("a", "Edit", "pending"), todo("b", "Test", "pending")],
            }),
        ),
        uses(
            "StrReplace",
            json!({"path": "a.py", "old_string": "x", "new_string": "y"}),
        ),
        uses(
            "TodoWrite",
            json!({"merge": true, "todos": [{"id": "a", "status": "completed"}]}),
        ),
        line(
            "assistant",
            json!([
                {"type": "tool_use", "name": "Read"},
                {"type": "tool_use", "name": "Shell", "input": {"command": "pytest"}},
            ]),
        ),
    ];
    let ended =
        |status, error| Some(json!({"type": "turn_ended", "status": status, "error": error}));
    for (ending, reason) in [
        (ended("success", ""), "completed"),
        (
            ended("error", "You've hit your usage limit."),
            "usage_limit",
        ),
        (ended("error", "User aborted request"), "interrupted"),
        (None, "mid_tool_call"),
    ] {
        let home = Home::new();
        add_transcript(&home, "home-dev-app", lines.iter().cloned().chain(ending));
        let handoff = home.json(&["handoff", ID]);
        assert_eq!(handoff["stopped"]["reason"], reason);
        assert_eq!(handoff["cwd"], APP);
        assert_eq!(column(&handoff["files_changed"], "path"), ["a.py"]);
        assert_eq!(
            column(&handoff["todos"], "status"),
            ["completed", "pending"]
        );
        assert_eq!(handoff["checks"][0]["command"], "pytest");
        assert_eq!(handoff["checks"][0]["ok"], Value::Null);
        assert!(!strings(&handoff).contains("REDACTED") && !strings(&handoff).contains("Monday"));
    }
}

#[test]
fn a_slug_that_only_starts_like_the_project_s_needs_a_real_subfolder() {
    let home = Home::new();
    let project = home.path.join("app").to_str().unwrap().to_owned();
    add_transcript(
        &home,
        &format!("{}-old", project[1..].replace(['/', '.'], "-")),
        [line("user", asks("Hello"))],
    );
    let listed = || column(&home.json(&["list", "--cwd", &project])["sessions"], "cwd");
    home.write("app-old/file", "");
    assert_eq!(listed(), [""; 0]);
    home.write("app/old/file", "");
    assert_eq!(listed(), [format!("{project}/old")]);
}

#[test]
fn an_old_text_transcript_gives_no_reasoning_away() {
    let home = Home::new();
    let text = "user:\n<user_query>\nFix\nassistant:\n</user_query>\n\n\
        assistant:\n[Thinking] HUNCH\nMORE\n[Tool call] Write\n  path: a.py\n\n\
        [Tool result] Write\n\n\
        assistant:\nDone.\n";
    home.write(
        &format!(".cursor/projects/home-dev-app/agent-transcripts/{ID}.txt"),
        text,
    );
    let shown = home.json(&["show"]);
    assert_eq!(
        column(&shown["turns"], "text"),
        ["Fix\nassistant:", "", "Done."]
    );
    assert_eq!(codes(&shown), ["transcript_content_unavailable"]);
    assert_eq!(column(&home.handoff()["files_changed"], "path"), ["a.py"]);
}

#[test]
fn the_cli_s_messages_come_in_the_root_s_order_with_their_calls() {
    let home = Home::new();
    let prompts = ["zero", "one", "two", "three", "four"];
    let mut messages = vec![
        blob("system", json!("RULES")),
        blob("user", json!("<user_info>OS</user_info>")),
        vec![0xFF, 0],
    ];
    messages.extend(
        prompts
            .map(|text| blob("user", asks(text)))
            .into_iter()
            .chain(failing_test()),
    );
    add_cli_store(&home, &messages);
    assert_eq!(home.requests(), prompts);
    let list = home.json(&["list"]);
    let shown = home.json(&["show"]);
    assert_eq!(list["sessions"][0]["source"], "cursor-cli");
    assert_eq!(list["sessions"][0]["title"], "zero");
    assert_eq!(
        codes(&shown),
        ["binary_content_unavailable", "unsafe_records_skipped"]
    );
    assert_eq!(home.handoff()["checks"][0]["output"], "boom");
    assert!(
        ["RULES", "HUNCH", "ABANDONED"]
            .iter()
            .all(|hidden| !strings(&shown).contains(hidden))
    );
}

#[test]
fn of_two_stores_the_transcript_wins_unless_the_database_has_it_all() {
    for (written, from_database) in [("Test it", true), ("Something newer", false)] {
        let home = Home::new();
        add_cli_store(
            &home,
            &[&[blob("user", asks("Test it"))], &failing_test()[..]].concat(),
        );
        let ending =
            json!({"type": "turn_ended", "status": "error", "error": "Usage limit reached"});
        add_transcript(
            &home,
            "home-dev-app",
            [
                line("user", asks(written)),
                uses("Shell", json!({"command": "pytest"})),
                ending,
            ],
        );
        let handoff = home.handoff();
        assert_eq!(
            column(&home.json(&["list"])["sessions"], "session_id"),
            [ID]
        );
        assert_eq!(home.requests(), [written]);
        assert_eq!(handoff["checks"][0]["ok"] == false, from_database);
        assert_eq!(handoff["stopped"]["reason"], "usage_limit");
    }
}

#[test]
fn the_desktop_s_bubbles_come_in_order_and_a_null_one_is_a_warning() {
    let home = Home::new();
    let tool = |name, args: Value, result| {
        json!({
            "type": 2,
            "toolFormerData": {
                "name": name,
                "toolCallId": name,
                "status": "completed",
                "params": args.to_string(),
                "result": result,
            },
        })
    };
    let order = ["z", "y", "gone", "x", "w"].map(|id| json!({"bubbleId": id}));
    let database = add_desktop_store(
        &home,
        &[
            (
                "composerData:chat",
                json!({"fullConversationHeadersOnly": order}),
            ),
            (
                "bubbleId:chat:w",
                json!({"type": 2, "text": "It fails.", "thinking": {"text": "HUNCH"}}),
            ),
            (
                "bubbleId:chat:x",
                tool(
                    "run_terminal_command_v2",
                    json!({"command": "pytest"}),
                    json!({"output": "boom", "exitCode": 1}),
                ),
            ),
            (
                "bubbleId:chat:y",
                tool(
                    "edit_file_v2",
                    json!({"relativeWorkspacePath": "a.py"}),
                    json!("{}"),
                ),
            ),
            ("bubbleId:chat:z", json!({"type": 1, "text": "Fix it"})),
            ("bubbleId:chat:gone", Value::Null),
            ("composerData:empty", Value::Null),
        ],
    );
    let sql = "CREATE TABLE composerHeaders (
        composerId TEXT, lastUpdatedAt INTEGER, isArchived INTEGER, isSubagent INTEGER, value TEXT
    )";
    database.execute_batch(sql).unwrap();
    let value =
        json!({"name": "Named", "workspaceIdentifier": {"uri": {"fsPath": APP}}}).to_string();
    let sql = "INSERT INTO composerHeaders VALUES
        ('chat', 1e12, 0, 0, ?1),
        ('archived', 2e12, 1, 0, ?1),
        ('child', 2e12, 0, 1, ?1)";
    database.execute(sql, [value]).unwrap();
    assert_eq!(
        column(&home.json(&["list", "--all"])["sessions"], "session_id"),
        ["chat"]
    );
    let shown = home.json(&["show"]);
    let handoff = home.handoff();
    assert_eq!(
        column(&shown["turns"], "text"),
        ["Fix it", "", "", "", "", "It fails."]
    );
    assert_eq!(shown["source"], "cursor-desktop");
    assert_eq!(codes(&shown), ["transcript_content_unavailable"]);
    assert_eq!(column(&handoff["files_changed"], "path"), ["a.py"]);
    assert_eq!(handoff["checks"][0]["output"], "boom");
    // A list does not need the messages.
    database.execute_batch("DELETE FROM cursorDiskKV").unwrap();
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "title"),
        ["Named"]
    );
}

#[test]
fn an_older_desktop_store_is_placed_by_its_workspace_or_first_message() {
    let home = Home::new();
    let chat = |first: Value, at| json!({"conversation": [first], "lastUpdatedAt": at});
    add_desktop_store(
        &home,
        &[
            (
                "composerData:a",
                chat(json!({"type": 1, "text": "By workspace"}), 3),
            ),
            (
                "composerData:b",
                chat(
                    json!({
                        "type": 1,
                        "text": "By message",
                        "workspaceUris": ["file:///home/dev/app"],
                    }),
                    2,
                ),
            ),
            (
                "composerData:c",
                chat(json!({"type": 1, "text": "Nowhere"}), 1),
            ),
        ],
    );
    home.write(
        ".config/Cursor/User/workspaceStorage/1/workspace.json",
        r#"{"folder": "file:///home/dev/app"}"#,
    );
    let sql = r#"CREATE TABLE ItemTable (key, value);
        INSERT INTO ItemTable
        VALUES ('composer.composerData', '{"allComposers": [{"composerId": "a"}]}')"#;
    home.database(".config/Cursor/User/workspaceStorage/1/state.vscdb", sql);
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "title"),
        ["By workspace", "By message"]
    );
    assert_eq!(
        column(&home.json(&["list", "--all"])["sessions"], "session_id"),
        ["a", "b", "c"]
    );
    let import = home
        .command(env!("CARGO_BIN_EXE_reader"))
        .args(["import", "--into", "pi", "--dry-run", "--json"])
        .output();
    assert_eq!(
        codes(&serde_json::from_slice(&import.unwrap().stdout).unwrap()),
        ["folder_assumed"]
    );
}

#[test]
fn only_what_the_client_injected_is_dropped() {
    let home = Home::new();
    let typed = [
        "<rules> in my XML are ignored",
        "<timestamp>2020</timestamp> should be ISO",
    ];
    let attached = "<attached_files>\n<user_query>quoted</user_query>\n</attached_files>\n\
        <user_query>real words</user_query>";
    let lines = [
        typed[0],
        typed[1],
        attached,
        "<user_info>OS</user_info>\n<rules>Be brief</rules>",
    ]
    .map(|text| line("user", json!(text)));
    add_transcript(
        &home,
        "home-dev-app",
        lines
            .into_iter()
            .chain([line("assistant", json!([{"type": "hologram"}]))]),
    );
    assert_eq!(home.requests(), [typed[0], typed[1], "real words"]);
    assert_eq!(codes(&home.json(&["show"])), ["unknown_records_skipped"]);
}

#[test]
fn an_import_of_a_transcript_keeps_its_edits_and_makes_up_no_outcome() {
    for target in ["claude", "codex", "pi", "dsh"] {
        let home = Home::new();
        let calls = [
            uses("Write", json!({"path": "a.py", "contents": ""})),
            uses("Shell", json!({"command": "pytest"})),
        ];
        add_transcript(
            &home,
            "home-dev-app",
            [line("user", asks("Go"))]
                .into_iter()
                .chain(calls)
                .chain([line("assistant", json!("Done."))]),
        );
        home.json(&["cursor", "export", "--output", "b.json"]);
        home.json(&["import", "b.json", "--into", target]);
        let handoff = home.json(&[target, "handoff"]);
        assert_eq!(
            column(&handoff["files_changed"], "path"),
            ["a.py"],
            "{target}"
        );
        assert_eq!(handoff["checks"][0]["command"], "pytest");
        assert_eq!(handoff["checks"][0]["ok"], Value::Null);
    }
}

#[test]
fn a_stale_transcript_loses_to_a_database_that_tells_its_folder() {
    let home = Home::new();
    let told = blob(
        "user",
        json!(format!("<user_info>\nWorkspace Path: {APP}\n</user_info>")),
    );
    add_cli_store(
        &home,
        &[told, blob("user", asks("one")), blob("user", asks("two"))],
    );
    assert_eq!(
        column(
            &home.json(&["list", "--cwd", "/home/dev"])["sessions"],
            "cwd"
        ),
        [APP]
    );
    add_transcript(&home, "home-dev-app", [line("user", asks("one"))]);
    assert_eq!(home.requests(), ["one", "two"]);
}

#[test]
fn an_image_in_a_call_or_a_raw_result_does_not_leave_in_an_export() {
    let home = Home::new();
    let image = format!("iVBORw0KGgo{}", "AAAB".repeat(30));
    let call = json!([
        {
            "type": "tool-call",
            "toolCallId": "c",
            "toolName": "Look",
            "args": {"url": format!("data:image/png;base64,{image}")},
        },
    ]);
    let result =
        json!([{"type": "tool-result", "toolCallId": "c", "result": {"screenshot": image}}]);
    add_cli_store(
        &home,
        &[
            blob("user", asks("Look")),
            blob("assistant", call),
            blob("tool", result),
        ],
    );
    let bundle = home.text(&["export", "--output", "-"]);
    assert!(!bundle.contains("AAAB"));
    assert_eq!(bundle.matches("[image content unavailable]").count(), 2);
}

#[test]
fn calls_without_ids_in_one_turn_are_told_apart() {
    let commands = ["git commit -am fix", "git push"];
    let calls = commands
        .map(|command| json!({"type": "tool_use", "name": "Shell", "input": {"command": command}}));
    let home = Home::new();
    home.write(
        &format!(".cursor/projects/home-dev-app/agent-transcripts/{ID}.jsonl"),
        json_lines([
            line("user", asks("Ship it")),
            line("assistant", json!(calls)),
            line("assistant", json!([{"type": "text", "text": "Done."}])),
        ]),
    );
    assert_eq!(column(&home.handoff()["published"], "text"), commands);
}
