//! Pi's sessions.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column, json_lines, strings};

fn recorded(name: &str, command: &str) -> Value {
    Home::with_fixture(&format!("pi/{name}"), ".pi/agent").json(&[
        command,
        "--cwd",
        "/home/dev/billing",
    ])
}

pub fn message(id: &str, parent: Option<&str>, role: &str, text: &str) -> Value {
    json!({
        "type": "message",
        "id": id,
        "parentId": parent,
        "timestamp": "2027-01-02T08:00:00.000Z",
        "message": {"role": role, "content": text},
    })
}

pub fn add_session(home: &Home, version: Value, entries: &[Value]) {
    let header = json!({
        "type": "session",
        "version": version,
        "id": "pi-session",
        "timestamp": "2027-01-02T08:00:00.000Z",
        "cwd": APP,
    });
    home.write(
        ".pi/agent/sessions/--home-dev-app--/any name.jsonl",
        json_lines([header].into_iter().chain(entries.iter().cloned())),
    );
}

#[test]
fn a_branch_that_was_left_stays_only_as_its_summary() {
    let handoff = recorded("tree-summary", "handoff");
    assert_eq!(
        column(&handoff["files_changed"], "path"),
        ["billing/invoice.py", "billing/vat.py"]
    );
    assert!(
        strings(&handoff).contains("Tried an integer representation")
            && !strings(&handoff).contains("Sketched to_cents")
    );
}

#[test]
fn skills_are_as_typed_and_compaction_keeps_its_tail() {
    assert_eq!(
        column(&recorded("skill-and-steer", "handoff")["requests"], "text")[2],
        "/skill:ledger-check for December"
    );
    let shown = recorded("compact", "show");
    assert!(shown["summary"].as_str().unwrap().starts_with("## Goal"));
    assert!(
        strings(&shown["turns"]).contains("add_vat") && !strings(&shown["turns"]).contains("2.675")
    );
}

#[test]
fn an_abandoned_first_request_is_not_the_title() {
    let home = Home::new();
    add_session(
        &home,
        json!(3),
        &[
            message("a", None, "user", "abandoned"),
            message("b", None, "user", "kept"),
        ],
    );
    assert_eq!(column(&home.json(&["list"])["sessions"], "title"), ["kept"]);
}

#[test]
fn version_1_is_linear_and_an_unknown_version_is_a_warning() {
    let home = Home::new();
    let bare = |text| json!({"type": "message", "message": {"role": "user", "content": text}});
    add_session(
        &home,
        Value::Null,
        &[
            bare("one"),
            bare("two"),
            json!({"type": "compaction", "summary": "s", "firstKeptEntryIndex": 2}),
        ],
    );
    assert_eq!(home.requests(), ["one", "two"]);
    assert_eq!(column(&home.json(&["show"])["turns"], "text"), ["two"]);
    add_session(&home, json!(4), &[message("a", None, "user", "one")]);
    assert_eq!(codes(&home.handoff()), ["unknown_format_version"]);
}

#[test]
fn with_no_agent_named_every_store_is_read() {
    let mut home = Home::with(Transcript::new().chat(&["in claude"]));
    add_session(&home, json!(3), &[message("a", None, "user", "in pi")]);
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "tool"),
        ["pi", "claude"]
    );
    assert_eq!(home.requests(), ["in pi"]);
    home.vars.push(("PI_SESSION_ID", "pi-session".into()));
    assert_eq!(home.requests(), ["in claude"]);
}
