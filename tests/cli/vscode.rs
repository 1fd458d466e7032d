//! The sessions of Copilot Chat in VS Code.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const WORKSPACE: &str = ".config/Code/User/workspaceStorage/1";

fn log(requests: Value, changes: &[Value]) -> String {
    let first = json!({"kind": 0, "v": {"version": 3, "requests": requests}});
    json_lines([first].into_iter().chain(changes.iter().cloned()))
}

fn with(requests: Value, changes: &[Value]) -> Home {
    let home = Home::new();
    let note = json!({"folder": format!("vscode-remote://wsl%2Bubuntu{APP}")});
    home.write(&format!("{WORKSPACE}/workspace.json"), note.to_string());
    home.write(
        &format!("{WORKSPACE}/chatSessions/a.jsonl"),
        log(requests, changes),
    );
    home
}

fn request(text: &str, response: Value) -> Value {
    json!({"message": {"text": text}, "response": response, "modelState": {"value": 0}})
}

#[test]
fn only_the_conversation_is_shown() {
    let home = Home::with_fixture("vscode/work", ".config/Code");
    let shown = strings(&home.json(&["show", "--cwd", APP, "--full", "--turns", "1.."]));
    assert!(shown.contains("I will start with `cart.py`."), "{shown}");
    for hidden in ["INJECTED", "PRIVATE", "UNSENT", "in Go", "```"] {
        assert!(!shown.contains(hidden), "{hidden}");
    }
    assert_eq!(home.handoff()["summary"], "The tax rate is in tax.py.");
}

#[test]
fn a_diff_follows_the_calls_that_succeeded() {
    let diff = Home::with_fixture("vscode/work", ".config/Code").text(&["diff", "--cwd", APP]);
    assert!(
        diff.contains("+RATE = 0.2") && !diff.contains("cart.py"),
        "{diff}"
    );
}

#[test]
fn an_undo_within_a_response_takes_back_the_rest() {
    let edit =
        |path: &str| json!({"kind": "textEditGroup", "uri": {"path": path}, "edits": [[{}]]});
    let stop = json!({"kind": "undoStop", "id": "s"});
    let parts = json!([edit("/home/dev/app/a.py"), stop, edit("/home/dev/app/b.py")]);
    let path = json!(["requests", 0, "shouldBeRemovedOnSend"]);
    let undo = json!({"kind": 1, "k": path, "v": {"afterUndoStop": "s"}});
    let redo = json!({"kind": 3, "k": path});
    let changed = |changes: &[Value]| {
        let home = with(json!([request("Edit", parts.clone())]), changes);
        column(&home.handoff()["files_changed"], "path")
    };
    assert_eq!(changed(&[undo.clone(), redo]), ["a.py", "b.py"]);
    assert_eq!(changed(&[undo]), ["a.py"]);
}

#[test]
fn a_window_that_closed_leaves_its_command_open() {
    let data =
        json!({"kind": "terminal", "commandLine": {"original": "make", "userEdited": "pytest"}});
    let part =
        json!({"kind": "toolInvocationSerialized", "isComplete": true, "toolSpecificData": data});
    let handoff = with(json!([request("Test it", json!([part]))]), &[]).handoff();
    assert_eq!(handoff["stopped"]["reason"], "mid_tool_call");
    assert_eq!(handoff["checks"][0]["command"], "pytest");
    assert!(handoff["checks"][0]["ok"].is_null());
}

#[test]
fn a_plan_can_be_sent_back() {
    let review = json!({"rejected": false, "feedback": "Use cents"});
    let part = json!({"kind": "planReview", "content": "1. Round", "data": review});
    let handoff = with(json!([request("Plan it", json!([part]))]), &[]).handoff();
    assert_eq!(handoff["plan"], "1. Round");
    assert_eq!(
        column(&handoff["decisions"], "text"),
        ["Sent the plan back: Use cents"]
    );
}

#[test]
fn what_is_not_understood_is_a_warning() {
    let misfit = json!({"kind": 1, "k": ["requests", 7, "result"], "v": {}});
    let requests = json!([request("Hello", json!([{"kind": "hologram"}]))]);
    assert_eq!(
        codes(&with(requests, &[misfit]).handoff()),
        ["malformed_records_skipped", "unknown_records_skipped"]
    );
}

#[test]
fn a_list_has_each_chat_with_a_request_once() {
    let mut home = with(json!([request("Newer", json!([]))]), &[]);
    let older = json!({"requests": [request("Older", json!([]))]});
    home.write(
        &format!("{WORKSPACE}/chatSessions/a.json"),
        older.to_string(),
    );
    home.write(
        &format!("{WORKSPACE}/chatSessions/b.jsonl"),
        log(json!([]), &[]),
    );
    home.write(
        "stick/user-data/User/globalStorage/emptyWindowChatSessions/c.jsonl",
        log(json!([request("Portable", json!([]))]), &[]),
    );
    home.vars.push(("VSCODE_PORTABLE", "~/stick".into()));
    let mut titles = column(&home.json(&["list", "--all"])["sessions"], "title");
    titles.sort();
    assert_eq!(titles, ["Newer", "Portable"]);
}

#[test]
fn a_compaction_leaves_only_its_summary() {
    let mut compact = request("/compact", json!([{"value": "Compacted conversation"}]));
    let text = "<analysis>Hm</analysis><summary>Rounding</summary>";
    compact["result"] = json!({"metadata": {"summary": {"text": text}}});
    let handoff = with(json!([request("/fix it", json!([])), compact]), &[]).handoff();
    assert_eq!(column(&handoff["requests"], "text"), ["/fix it"]);
    assert_eq!(handoff["summary"], "Rounding");
    assert!(!strings(&handoff).contains("Compacted conversation"));
}
