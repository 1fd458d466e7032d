//! Codex's rollouts.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const BILLING: [&str; 2] = ["--cwd", "/home/dev/billing"];
const ID: &str = "01a2d500-0000-7000-8000-000000000001";

fn recorded(name: &str) -> Home {
    Home::with_fixture(&format!("codex/{name}"), ".codex")
}

fn run(home: &Home, args: &[&str]) -> Value {
    home.json(&[&BILLING, args].concat())
}

fn rollout(records: &[(&str, Value)]) -> Home {
    let home = Home::new();
    let meta = (
        "session_meta",
        json!({"id": ID, "cwd": APP, "source": "cli"}),
    );
    let records = [meta].into_iter().chain(records.iter().cloned());
    let lines = records.map(|(kind, payload)| {
        json!({
            "timestamp": "2027-01-02T08:00:00.000Z",
            "type": kind,
            "payload": payload,
        })
    });
    home.write(
        &format!(".codex/sessions/2027/01/02/rollout-2027-01-02T08-00-00-{ID}.jsonl"),
        json_lines(lines),
    );
    home
}

fn asked(text: &str) -> (&'static str, Value) {
    (
        "event_msg",
        json!({"type": "user_message", "message": text}),
    )
}

#[test]
fn code_mode_gives_commands_edits_and_todos() {
    let home = recorded("basic");
    let handoff = run(&home, &["handoff"]);
    assert_eq!(
        column(&handoff["files_changed"], "path"),
        ["billing/invoice.py", "billing/vat.py"]
    );
    assert_eq!(
        column(&handoff["checks"], "command"),
        ["python3 -m unittest -q"]
    );
    assert_eq!(handoff["checks"][0]["ok"], true);
    assert_eq!(handoff["checks"][0]["edits_after"], true);
    assert_eq!(
        column(&handoff["todos"], "status"),
        ["completed", "completed", "pending"]
    );
    assert_eq!(codes(&handoff), [""; 0]);
    let shown = strings(&run(&home, &["show", "--full"]));
    assert!(
        shown.contains("!git status --short") && shown.contains("apply_patch verification failed")
    );
    assert!(
        !shown.contains("tools.exec_command")
            && !shown.contains("House rule")
            && !shown.contains("Private hunch")
    );
}

#[test]
fn a_rewound_thread_is_one_session_without_its_abandoned_turns() {
    let home = recorded("rewind");
    assert_eq!(
        column(&run(&home, &["list"])["sessions"], "title"),
        ["Fix invoice rounding"]
    );
    assert_eq!(
        column(&run(&home, &["handoff"])["files_changed"], "path"),
        ["billing/invoice.py", "billing/vat.py"]
    );
    assert_eq!(
        run(&home, &["search", "2.675", "VAT helper"])["sessions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        run(&home, &["search", "integer cents"])["sessions"],
        json!([])
    );

    let name = "rollout-2027-01-02T09-17-19-01a2d5b0-6fcb-7243-8dae-fc5d5ab9c127.jsonl";
    let old = home.path.join(".codex/sessions/2027/01/02").join(name);
    assert_eq!(
        codes(&run(&home, &["show", old.to_str().unwrap()])),
        ["superseded_file"]
    );
    std::fs::remove_file(old).unwrap();
    assert_eq!(
        codes(&run(&home, &["show"])),
        ["earlier_history_unavailable"]
    );
}

#[test]
fn legacy_rollbacks_and_compactions_are_applied() {
    let handoff = run(&recorded("legacy-compact-limit"), &["handoff"]);
    assert_eq!(handoff["requests"].as_array().unwrap().len(), 3);
    assert_eq!(
        handoff["summary"],
        "Progress: line_total moved to Decimal half-up. Constraint: signatures stay unchanged."
    );
    assert_eq!(handoff["stopped"]["reason"], "interrupted");
    assert!(!strings(&handoff).contains("integer cents"));
}

#[test]
fn subagents_compressed_files_and_the_archive_are_read() {
    let parent = recorded("subagent");
    assert_eq!(
        run(&parent, &["list"])["sessions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        column(&run(&parent, &["handoff"])["files_changed"], "path"),
        ["billing/invoice.py", "tests/test_credit.py"]
    );
    assert_eq!(
        run(&recorded("compressed"), &["show"])["last_user_request"],
        "Add a VAT helper at 19 percent."
    );
    let archive = recorded("by-path-archived");
    assert_eq!(run(&archive, &["list", "--all"])["sessions"], json!([]));
    assert_eq!(
        run(&archive, &["show", "01a2d5b5-f710"])["title"],
        "Fix invoice rounding"
    );
}

#[test]
fn the_database_is_read_while_it_is_written_and_hides_nothing_when_it_cannot_be() {
    let home = recorded("basic");
    let titles = || column(&run(&home, &["list"])["sessions"], "title");
    assert_eq!(titles(), ["Invoice rounding and VAT"]);
    assert_eq!(
        home.path.join(".codex").read_dir().unwrap().count(),
        3,
        "reading left a file"
    );
    let client = rusqlite::Connection::open(home.path.join(".codex/state_5.sqlite")).unwrap();
    let sql = "PRAGMA journal_mode = WAL;
        UPDATE threads SET name = 'Renamed';
        BEGIN;
        UPDATE threads SET name = 'Uncommitted'";
    client.execute_batch(sql).unwrap();
    assert_eq!(titles(), ["Renamed"]);
    client
        .execute_batch("ROLLBACK; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        .unwrap();
    assert_eq!(titles().len(), 1);
    assert_eq!(codes(&run(&home, &["list"])), ["names_unavailable"]);
}

#[test]
fn a_long_command_gets_the_result_of_its_last_poll() {
    let call = |id, name, arguments: Value| {
        (
            "response_item",
            json!({
                "type": "function_call",
                "call_id": id,
                "name": name,
                "arguments": arguments.to_string(),
            }),
        )
    };
    let output = |id, text| {
        (
            "response_item",
            json!({"type": "function_call_output", "call_id": id, "output": text}),
        )
    };
    let script =
        r#"await tools.update_plan({plan: [{step: 'it\'s "next"', status: `pending`},]});"#;
    let home = rollout(&[
        asked("test it"),
        call("a", "exec_command", json!({"cmd": "cargo test"})),
        output(
            "a",
            "Wall time: 10 seconds\nProcess running with session ID 7\nOutput:\nCompiling",
        ),
        call("b", "write_stdin", json!({"session_id": 7})),
        output(
            "b",
            "Wall time: 3 seconds\nProcess exited with code 101\nOutput:\n1 failed",
        ),
        (
            "response_item",
            json!({"type": "custom_tool_call", "name": "exec", "input": script}),
        ),
    ]);
    let handoff = home.handoff();
    assert_eq!(handoff["checks"][0]["ok"], false);
    assert_eq!(handoff["checks"][0]["output"], "1 failed");
    assert_eq!(column(&handoff["todos"], "text"), ["it's \"next\""]);
}

#[test]
fn what_cannot_be_read_is_said() {
    let home = rollout(&[
        asked("go"),
        ("compacted", json!({"message": ""})),
        ("hologram", json!({})),
    ]);
    assert_eq!(
        codes(&home.handoff()),
        ["summary_unavailable", "unknown_records_skipped"]
    );
    let path = home.write(
        "new.jsonl",
        json_lines([
            json!({"type": "session_meta", "payload": {"id": ID, "history_mode": "woven"}}),
        ]),
    );
    assert!(
        codes(&home.json(&["show", path.to_str().unwrap()]))
            .contains(&"unknown_format_version".into())
    );
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn handoff_of_rollout(records: Vec<Value>) -> Value {
    let meta = json!({"type": "session_meta", "payload": {"id": "t", "cwd": "/app"}});
    let asks = item(json!({"type": "message", "role": "user", "content": "Go"}));
    let home = Home::new();
    let lines = crate::support::json_lines([meta, asks].into_iter().chain(records));
    home.write("rollout.jsonl", lines);
    home.json(&["handoff", "./rollout.jsonl"])
}

#[test]
fn parallel_calls_are_answered_in_order_whatever_their_ids() {
    for id in [json!("same"), Value::Null] {
        let call = |command: &str| {
            let arguments = json!({"cmd": command}).to_string();
            item(json!({
                "type": "function_call", "name": "shell", "call_id": id, "arguments": arguments,
            }))
        };
        let output = |code: i32| {
            let text = format!("Exit code: {code}\nWall time: 1 seconds\nOutput:\n");
            item(json!({"type": "function_call_output", "call_id": id, "output": text}))
        };
        let handoff = handoff_of_rollout(vec![call("pytest"), call("make"), output(1), output(0)]);
        assert_eq!(column(&handoff["checks"], "ok"), ["false", "true"]);
    }
}

#[test]
fn relative_paths_follow_the_thread_to_another_folder() {
    let patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch";
    let handoff = handoff_of_rollout(vec![
        json!({"type": "turn_context", "payload": {"cwd": "/other"}}),
        item(json!({
            "type": "custom_tool_call", "name": "apply_patch", "call_id": "c", "input": patch,
        })),
        item(json!({"type": "custom_tool_call_output", "call_id": "c", "output": "Success."})),
    ]);
    assert_eq!(column(&handoff["files_changed"], "path"), ["/other/a.py"]);
}
