//! Gemini CLI's sessions.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const ID: &str = "11111111-2222-4333-8444-555555555555";

fn recorded(name: &str, command: &str) -> Value {
    Home::with_fixture(&format!("gemini/{name}"), ".gemini").json(&[
        command,
        "--cwd",
        "/home/dev/notes",
    ])
}

fn message(id: &str, role: &str, content: impl Into<Value>) -> Value {
    json!({
        "id": id,
        "timestamp": "2027-01-02T08:00:00.000Z",
        "type": role,
        "content": content.into(),
    })
}

fn call(id: &str, name: &str, args: Value, output: &str) -> Value {
    let mut reply = message(id, "gemini", "");
    let result = json!([{"functionResponse": {"response": {"output": output}}}]);
    reply["toolCalls"] =
        json!([{"id": id, "name": name, "args": args, "status": "success", "result": result}]);
    reply
}

fn file(id: &str, kind: &str, edits: &[Value]) -> String {
    let header = json!({
        "sessionId": id,
        "projectHash": "0",
        "startTime": "2027-01-02T08:00:00.000Z",
        "kind": kind,
    });
    json_lines([header].into_iter().chain(edits.iter().cloned()))
}

fn with(edits: &[Value]) -> Home {
    let home = Home::new();
    home.write(".gemini/tmp/app/.project_root", APP);
    home.write(
        ".gemini/tmp/app/chats/session-1.jsonl",
        file(ID, "main", edits),
    );
    home
}

#[test]
fn a_compaction_keeps_the_early_prompts_and_does_not_double_the_tail() {
    let shown = recorded("compaction", "show");
    let turns = shown["turns"].as_array().unwrap();
    let asked: Vec<&Value> = turns
        .iter()
        .filter(|turn| turn["text"] == "Who else calls parse_tags")
        .collect();
    assert_eq!(asked.len(), 1);
    let handoff = recorded("compaction", "handoff");
    assert_eq!(column(&handoff["requests"], "text").len(), 3);
    assert!(
        handoff["summary"]
            .as_str()
            .unwrap()
            .contains("tidy tag parsing")
    );
    assert!(
        !strings(&shown).contains("heron-abacus")
            && !strings(&shown).contains("additional context")
    );
}

#[test]
fn a_cancelled_turn_stays_with_its_edits_and_a_rewound_one_goes() {
    let cancelled = recorded("quota-cancelled", "handoff");
    assert_eq!(column(&cancelled["files_changed"], "path"), ["store.py"]);
    assert_eq!(
        column(&cancelled["todos"], "status"),
        ["in_progress", "pending"]
    );
    assert_eq!(cancelled["stopped"]["reason"], "interrupted");
    assert_eq!(
        column(&recorded("rewind", "handoff")["files_changed"], "path"),
        ["stats.py", "csv_store.py"]
    );
}

#[test]
fn every_kind_of_edit_is_applied() {
    let [one, two, three] = ["one", "two", "three"].map(|text| message(text, "user", text));
    let requests = |edit: Value| with(&[one.clone(), two.clone(), edit, three.clone()]).requests();
    assert_eq!(requests(json!({"$rewindTo": "two"})), ["one", "three"]);
    assert_eq!(requests(json!({"$rewindTo": "unknown"})), ["three"]);
    assert_eq!(
        requests(message("one", "user", "first")),
        ["first", "two", "three"]
    );
    assert_eq!(
        requests(json!({"$set": {"messages": [two]}})),
        ["two", "three"]
    );
    assert_eq!(
        requests(json!({"$patch": {"orderIds": ["two", "one"]}})),
        ["two", "one", "three"]
    );
    let content = json!([{"text": "hunch", "thought": true}, {"text": "second"}]);
    assert_eq!(
        requests(json!({"$patch": {"updates": [{"id": "two", "content": content}]}})),
        ["one", "second", "three"]
    );
    let rewound = with(&[one, json!({"$rewindTo": "one"}), two]);
    assert_eq!(
        column(&rewound.json(&["list"])["sessions"], "title"),
        ["two"]
    );
}

#[test]
fn a_request_that_is_repeated_after_a_compaction_is_kept() {
    let snapshot = message("s", "user", "<state_snapshot>So far.</state_snapshot>");
    let go = |id| message(id, "user", "go on");
    let home = with(&[
        go("a"),
        snapshot,
        go("copy"),
        json!({"$patch": {"removeIds": ["a"]}}),
        go("b"),
    ]);
    assert_eq!(
        column(&home.json(&["show"])["turns"], "text"),
        ["go on", "go on"]
    );
}

#[test]
fn a_check_fails_by_its_exit_code_and_a_subagent_s_edits_count() {
    let output = "<untrusted_context>\nOutput: boom\nExit Code: 1\n\
        Process Group PGID: 7\n</untrusted_context>";
    let mut typed = message(
        "u",
        "user",
        json!([{"text": "fix @a.py"}, {"text": "THE FILE"}]),
    );
    typed["displayContent"] = json!([{"text": "fix @a.py"}]);
    let home = with(&[
        typed,
        call(
            "c",
            "run_shell_command",
            json!({"command": "pytest"}),
            output,
        ),
        call("d", "invoke_agent", json!({"objective": "fix it"}), "done"),
        message(
            "e",
            "error",
            "[API Error: You have exhausted your daily quota on this model.]",
        ),
    ]);
    let edit = call(
        "w",
        "write_file",
        json!({"file_path": "a.py", "content": ""}),
        "ok",
    );
    home.write(
        &format!(".gemini/tmp/app/chats/{ID}/child.jsonl"),
        file("child", "subagent", &[edit]),
    );
    let handoff = home.handoff();
    assert_eq!(handoff["checks"][0]["ok"], false);
    assert_eq!(handoff["checks"][0]["output"], "boom\nExit Code: 1");
    assert_eq!(column(&handoff["files_changed"], "path"), ["a.py"]);
    assert_eq!(handoff["stopped"]["reason"], "usage_limit");
    assert_eq!(home.requests(), ["fix @a.py"]);
}

#[test]
fn copies_are_one_session_and_the_old_layout_is_named() {
    let hashed = format!(
        ".gemini/tmp/{}/chats",
        hex::encode(<sha2::Sha256 as sha2::Digest>::digest(APP))
    );
    let home = with(&[message("u", "user", "hello")]);
    home.write(&format!("{hashed}/session-1.jsonl"), file(ID, "main", &[]));
    home.write(&format!("{hashed}/session-1.json"), "{}");
    let list = home.json(&["list"]);
    assert_eq!(column(&list["sessions"], "session_id"), [ID]);
    assert_eq!(codes(&list), [""; 0]);
    let old = Home::new();
    old.write(&format!("{hashed}/session-1.json"), "{}");
    assert_eq!(
        codes(&old.json(&["gemini", "list"])),
        ["old_layout_not_read"]
    );
    old.write(
        "old.json",
        "{\n\"sessionId\": \"s\",\n\"projectHash\": \"0\",\n\"messages\": []}",
    );
    for reference in ["latest", "old.json"] {
        assert!(old.error(&["show", reference]).contains("old layout"));
    }
}

#[test]
fn a_compaction_s_copies_stand_for_their_originals() {
    let go = |id| message(id, "user", "go on");
    let snapshot = message("s", "user", "<state_snapshot>So far.</state_snapshot>");
    let compacted = [
        message("a", "user", "start"),
        go("b"),
        go("c"),
        snapshot.clone(),
        go("b2"),
        go("c2"),
        json!({"$patch": {"removeIds": ["a", "b", "c"]}}),
    ];
    for (edit, active) in [
        (json!({"$rewindTo": "b2"}), 0),
        (json!({"$rewindTo": "c2"}), 1),
        (
            json!({"$set": {"messages": [snapshot, go("b2"), go("c2")]}}),
            2,
        ),
    ] {
        let home = with(&[&compacted[..], &[edit]].concat());
        let shown = home.json(&["show"]);
        assert_eq!(column(&shown["turns"], "text"), vec!["go on"; active]);
        assert_eq!(shown["summary"], "So far.");
    }
}
