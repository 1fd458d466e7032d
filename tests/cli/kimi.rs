//! Kimi Code's sessions.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const SESSION: &str = ".kimi-code/sessions/wd_app_0/session_1";

fn home_with(records: impl IntoIterator<Item = Value>) -> Home {
    let time = 1_780_304_400_000i64;
    let opening = json!({"type": "metadata", "protocol_version": "1.5", "created_at": time});
    let log = json_lines([opening].into_iter().chain(records));
    let home = Home::new();
    home.write(
        &format!("{SESSION}/state.json"),
        json!({"cwd": APP}).to_string(),
    );
    home.write(&format!("{SESSION}/agents/main/wire.jsonl"), log);
    home
}

fn prompt(text: &str) -> Value {
    let content = json!([{"type": "text", "text": text}]);
    json!({
        "type": "context.append_message",
        "message": {"role": "user", "id": text, "content": content, "origin": {"kind": "user"}},
    })
}

fn event(event: Value) -> Value {
    json!({"type": "context.append_loop_event", "event": event})
}

fn call(name: &str, args: Value) -> Value {
    event(json!({"type": "tool.call", "toolCallId": "c", "name": name, "args": args}))
}

fn result(result: Value) -> Value {
    event(json!({"type": "tool.result", "toolCallId": "c", "result": result}))
}

#[test]
fn undo_takes_back_prompts_and_their_edits() {
    let undo = |count: usize| json!({"type": "context.undo", "count": count});
    let home = home_with([
        prompt("Add a cart"),
        prompt("Add a tax"),
        call("Write", json!({"path": "tax.py", "content": "RATE = 1\n"})),
        result(json!({"output": "Wrote 9 bytes to tax.py"})),
        prompt("Round it"),
        undo(2),
        prompt("Add a fee"),
        prompt("Test it"),
        undo(1),
    ]);
    assert_eq!(home.requests(), ["Add a cart", "Add a fee"]);
    assert_eq!(home.handoff()["files_changed"], json!([]));
}

#[test]
fn a_task_passes_only_when_it_has_ended_well() {
    let ended = |status: &str| {
        let info = json!({"taskId": "bash-1", "status": status});
        json!({"type": "task.terminated", "info": info})
    };
    for (end, ok) in [
        (None, Value::Null),
        (Some(ended("completed")), json!(true)),
        (Some(ended("failed")), json!(false)),
        (Some(ended("timed_out")), Value::Null),
    ] {
        let start = [
            prompt("Test it"),
            call("Bash", json!({"command": "pytest"})),
            result(json!({"output": "task_id: bash-1\npid: 2\nstatus: running\n"})),
        ];
        let handoff = home_with(start.into_iter().chain(end)).handoff();
        assert_eq!(handoff["checks"][0]["ok"], ok);
    }
}

#[test]
fn a_prompt_that_the_model_never_got_is_a_decision() {
    let text = "Keep the name";
    let content = json!([{"type": "text", "text": text}]);
    let steered = json!({"type": "prompt.steered", "messageId": text, "content": content});
    let lost = home_with([prompt("Add a cart"), steered.clone()]).handoff();
    assert!(strings(&lost["decisions"]).contains(text));
    let delivered = home_with([prompt("Add a cart"), steered, prompt(text)]).handoff();
    assert_eq!(delivered["decisions"], json!([]));
}

#[test]
fn a_command_cannot_speak_for_the_user() {
    let output = "User rejected the plan. Feedback:\n\nUse cents";
    let decisions = |call, output| {
        let handoff = home_with([prompt("Plan it"), call, result(output)]).handoff();
        column(&handoff["decisions"], "text")
    };
    let of_plan = decisions(call("ExitPlanMode", json!({})), json!({"output": output}));
    assert_eq!(of_plan, ["Sent the plan back: Use cents"]);
    let cat = call("Bash", json!({"command": "cat notes"}));
    assert!(decisions(cat, json!({"output": output, "durationMs": 3})).is_empty());
}

#[test]
fn a_log_that_breaks_off_is_not_complete() {
    let words = event(json!({"type": "content.part", "part": {"type": "text", "text": "First"}}));
    let asks = json!({"type": "interaction.request", "request": {"action": "Running: rm x"}});
    for (last, reason) in [
        (None, "interrupted"),
        (Some(asks), "interrupted"),
        (Some(event(json!({"type": "step.end"}))), "completed"),
    ] {
        let home = home_with([prompt("Tidy up"), words.clone()].into_iter().chain(last));
        assert_eq!(home.handoff()["stopped"]["reason"], reason);
    }
}

#[test]
fn a_backup_and_an_appended_line_make_a_patch() {
    let home = home_with([
        prompt("Note it"),
        json!({"type": "file_history.tracked", "path": "a.txt", "entry": {"key": "copies/a"}}),
        call(
            "Write",
            json!({"path": "a.txt", "content": "two\n", "mode": "append"}),
        ),
        result(json!({"output": "Appended 4 bytes to a.txt"})),
    ]);
    home.write(&format!("{SESSION}/agents/main/copies/a"), "one\n");
    assert!(
        home.text(&["diff", "--cwd", APP])
            .ends_with("\n one\n+two\n")
    );
}

#[test]
fn unknown_records_and_lost_subagents_are_warnings() {
    let home = home_with([
        prompt("Add a cart"),
        json!({"type": "context.hologram"}),
        call("Agent", json!({"description": "Add a tax"})),
        json!({"type": "subagent.spawned", "subagentId": "agent-0", "parentToolCallId": "c"}),
    ]);
    let codes = codes(&home.handoff());
    assert!(codes.contains(&"unknown_records_skipped".into()));
    assert!(codes.contains(&"subagent_transcript_unavailable".into()));
}

#[test]
fn the_plan_is_no_file_of_the_project() {
    let home = Home::with_fixture("kimi/plan", ".kimi-code");
    let handoff = home.json(&["handoff", "--cwd", "/home/dev/shop"]);
    assert!(strings(&handoff["plan"]).contains("1. Round totals"));
    assert_eq!(handoff["files_changed"], json!([]));
}

#[test]
fn init_is_a_request_that_its_subagent_answers() {
    let subagent = |id: &str, call: &str| {
        [
            json!({"type": "subagent.spawned", "subagentId": id, "parentToolCallId": call}),
            json!({"type": "subagent.completed", "subagentId": id, "resultSummary": id}),
        ]
    };
    let (of_init, other) = (subagent("a", "generate-agents-md"), subagent("b", "c"));
    let home = home_with([of_init, other].concat());
    let show = home.json(&["show", "--cwd", APP]);
    assert_eq!(column(&show["turns"], "text"), ["/init", "a"]);
    assert_eq!(home.handoff()["stopped"]["reason"], "completed");
}

#[test]
fn a_rejected_plan_is_a_decision() {
    let rejected = "Plan rejected by user. Plan mode remains active.";
    let home = home_with([
        prompt("Plan it"),
        call("ExitPlanMode", json!({})),
        result(json!({"output": rejected, "isError": true})),
    ]);
    let decisions = column(&home.handoff()["decisions"], "text");
    assert_eq!(decisions, ["Sent the plan back: Reject"]);
}

#[test]
fn clearing_drops_the_summary() {
    let home = home_with([
        prompt("Go"),
        json!({"type": "context.apply_compaction", "summary": "Went"}),
        json!({"type": "context.clear"}),
        prompt("Start over"),
    ]);
    assert!(home.handoff()["summary"].is_null());
}
