//! Qwen Code's sessions.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const FILE: &str = ".qwen/projects/-home-dev-app/chats/s.jsonl";

fn recorded(name: &str) -> Home {
    Home::with_fixture(&format!("qwen/{name}"), ".qwen")
}

/// Each record hangs off the one before it, unless it names a parent by its position.
fn home_with(records: impl IntoIterator<Item = Value>) -> Home {
    let linked = records.into_iter().enumerate().map(|(at, mut record)| {
        let parent = record["parent"].as_u64().or((at as u64).checked_sub(1));
        record["uuid"] = json!(format!("r{at}"));
        record["parentUuid"] = json!(parent.map(|at| format!("r{at}")));
        record["sessionId"] = json!("s");
        record["timestamp"] = json!("2026-06-01T09:00:00Z");
        record["cwd"] = json!(APP);
        record
    });
    let home = Home::new();
    home.write(FILE, json_lines(linked));
    home
}

fn message(kind: &str, part: Value) -> Value {
    json!({"type": kind, "message": {"parts": [part]}})
}

fn says(kind: &str, text: &str) -> Value {
    message(kind, json!({"text": text}))
}

fn system(subtype: &str, payload: Value) -> Value {
    json!({"type": "system", "subtype": subtype, "systemPayload": payload})
}

fn command(text: &str, is_sent: bool) -> Value {
    let payload = json!({"phase": "invocation", "rawCommand": text, "sentToModel": is_sent});
    system("slash_command", payload)
}

fn rewind_to(parent: usize) -> Value {
    json!({"type": "system", "subtype": "rewind", "systemPayload": {}, "parent": parent})
}

fn run_tests(response: Value) -> [Value; 3] {
    let name = "run_shell_command";
    let call = json!({"id": "c", "name": name, "args": {"command": "pytest"}});
    let response = json!({"id": "c", "name": name, "response": response});
    [
        says("user", "Test it"),
        message("assistant", json!({"functionCall": call})),
        message("tool_result", json!({"functionResponse": response})),
    ]
}

#[test]
fn a_rewind_takes_a_command_back_with_its_prompt() {
    let records = [
        says("user", "Add a cart"),
        says("assistant", "Added."),
        command("/review cart.py", true),
        says("user", "The command's long text"),
        says("assistant", "Reviewed."),
        rewind_to(2),
        says("user", "Add a tax"),
    ];
    assert_eq!(
        home_with(records[..5].to_vec()).requests()[1],
        "/review cart.py"
    );
    assert_eq!(home_with(records[..6].to_vec()).requests(), ["Add a cart"]);
    assert_eq!(home_with(records).requests(), ["Add a cart", "Add a tax"]);
}

#[test]
fn only_a_goal_that_is_set_is_a_request() {
    let mut nudge = says("user", "Go on with the goal.");
    nudge["subtype"] = json!("goal_runtime");
    let home = home_with([
        command("/goal make the tests pass", false),
        nudge,
        command("/goal pause", false),
        says("user", "Leave the docs alone"),
    ]);
    assert_eq!(
        home.requests(),
        ["/goal make the tests pass", "Leave the docs alone"]
    );
}

#[test]
fn a_command_passes_only_by_its_exit_code() {
    let framed = |code: &str, signal: &str| {
        let end = format!("Error: (none)\nExit Code: {code}\nSignal: {signal}");
        json!({"output": format!("Command: pytest\nDirectory: (root)\nOutput: ...\n{end}")})
    };
    let started = "Background shell started.\nid: bg_1\npid: 2";
    let timed_out = "Command timed out after 9ms before it could complete.\nExit Code: 0";
    for (response, ok) in [
        (framed("0", "(none)"), json!(true)),
        (framed("1", "(none)"), json!(false)),
        (framed("(none)", "9"), Value::Null),
        (json!({"output": started}), Value::Null),
        (json!({"error": timed_out}), Value::Null),
    ] {
        let handoff = home_with(run_tests(response.clone())).handoff();
        assert_eq!(handoff["checks"][0]["ok"], ok, "{response}");
    }
}

#[test]
fn a_subagents_error_does_not_end_the_session() {
    for (prompt, reason) in [("s########0", "api_error"), ("s#explore-1#0", "completed")] {
        let event = json!({
            "event.name": "qwen-code.api_error",
            "prompt_id": prompt,
            "error_message": "500 Overloaded",
        });
        let home = home_with([
            says("user", "Add a cart"),
            says("assistant", "Added."),
            system("ui_telemetry", json!({"uiEvent": event})),
        ]);
        assert_eq!(home.handoff()["stopped"]["reason"], reason);
    }
}

#[test]
fn unknown_records_and_lost_subagents_are_warnings() {
    let call = json!({"id": "c", "name": "agent", "args": {"description": "Add a tax"}});
    let home = home_with([
        says("user", "Add a cart"),
        system("hologram", json!({})),
        message("assistant", json!({"functionCall": call})),
    ]);
    let codes = codes(&home.handoff());
    assert!(codes.contains(&"unknown_records_skipped".into()));
    assert!(codes.contains(&"subagent_transcript_unavailable".into()));
}

#[test]
fn a_compaction_gives_its_summary_and_the_edits_give_a_patch() {
    let home = recorded("compact");
    let shown = home.json(&["show", "--cwd", "/home/dev/shop"]);
    assert!(shown["summary"].as_str().unwrap().starts_with("SUMMARY-OF"));
    assert!(!strings(&shown).contains("Resume the prior task"));
    let patch = home.text(&["diff", "--cwd", "/home/dev/shop"]);
    assert!(patch.contains("new file mode") && patch.contains("\n def total(items):\n"));
}

#[test]
fn the_runtime_folder_replaces_the_usual_one() {
    let mut home = Home::with_fixture("qwen/limit", "runtime");
    let listed = |home: &Home| column(&home.json(&["list", "--all"])["sessions"], "tool");
    assert!(listed(&home).is_empty());
    home.vars.push(("QWEN_RUNTIME_DIR", "~/runtime".into()));
    assert_eq!(listed(&home), ["qwen"]);
}

#[test]
fn a_paused_goal_is_the_ending_until_the_work_goes_on() {
    let goal = |status: &str, reason: Option<&str>| {
        let goal = json!({"status": status, "lastReason": reason});
        system("goal_state", json!({"snapshot": {"goal": goal}}))
    };
    let done = || says("assistant", "Done.");
    let edit = command("/goal edit Ship more", false);
    let pause = || json!("Its goal is paused. No progress.");
    for (later, reason, detail) in [
        (vec![], "interrupted", pause()),
        (vec![goal("paused", None), edit], "interrupted", pause()),
        (vec![goal("active", None), done()], "completed", json!(null)),
        (vec![says("user", "Why?"), done()], "completed", json!(null)),
    ] {
        let paused = [
            command("/goal Ship it", false),
            says("assistant", "Noted."),
            goal("paused", Some("No progress.")),
        ];
        let handoff = home_with(paused.into_iter().chain(later)).handoff();
        assert_eq!(handoff["stopped"]["reason"], reason);
        assert_eq!(handoff["stopped"]["detail"], detail);
    }
}
