//! GitHub Copilot CLI's logs.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data, "timestamp": "2027-01-02T10:00:00Z", "parentId": null})
}

/// In the old layout, which needs no other file.
fn session(events: impl IntoIterator<Item = Value>) -> Home {
    let start = json!({"sessionId": "session", "version": 1, "context": {"cwd": APP}});
    let opening = [
        event("session.start", start),
        event("user.message", json!({"content": "Fix it"})),
    ];
    let home = Home::new();
    let log = json_lines(opening.into_iter().chain(events));
    home.write(".copilot/session-state/session.jsonl", log);
    home
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    let request = json!({"toolCallId": id, "name": name, "arguments": arguments});
    event("assistant.message", json!({"toolRequests": [request]}))
}

fn result(id: &str, text: &str) -> Value {
    let data = json!({"toolCallId": id, "success": true, "result": {"content": text}});
    event("tool.execution_complete", data)
}

#[test]
fn only_what_was_typed_is_a_request() {
    let from = |source: &str| {
        let data = json!({"content": format!("From {source}"), "source": source});
        event("user.message", data)
    };
    let command = json!({"toolCallId": "a", "arguments": {"command": "ls"}});
    let home = session([
        from("skill-pdf"),
        from("schedule-1"),
        from("novelty"),
        from("user"),
        event("tool.user_requested", command),
        result("a", "notes.txt"),
    ]);
    assert_eq!(home.requests(), ["Fix it", "From user"]);
    let shown = home.json(&["show"]);
    assert_eq!(codes(&shown), ["unknown_records_skipped"]);
    assert!(strings(&shown).contains("!ls") && !strings(&shown).contains("skill-pdf"));
}

#[test]
fn a_command_in_the_background_passes_only_by_its_end() {
    let poll = |text| vec![call("b", "read_bash", json!({})), result("b", text)];
    let notice = json!({"kind": {"type": "shell_completed", "shellId": "0", "exitCode": 0}});
    let passed = "<shellId: 0 completed with exit code 0>";
    let other_command = vec![
        call("c", "bash", json!({"command": "ls"})),
        result("c", passed),
    ];
    for (later, ok) in [
        (vec![], json!(null)),
        (vec![event("system.notification", notice)], json!(true)),
        (poll(passed), json!(true)),
        (
            poll("<shellId: 0 completed with exit code 2>"),
            json!(false),
        ),
        (poll("<command with id: 0 stopped>"), json!(null)),
        ([other_command, poll(passed)].concat(), json!(null)),
    ] {
        let started = [
            call("a", "bash", json!({"command": "make"})),
            result("a", "<command started in background with shellId: 0>"),
        ];
        let handoff = session(started.into_iter().chain(later)).handoff();
        assert_eq!(handoff["checks"][0]["ok"], ok);
    }
}

#[test]
fn a_patch_that_fails_halfway_has_changed_its_first_file() {
    let patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** Delete File: b.py\n*** End Patch";
    let edits = json!([{"path": format!("{APP}/a.py"), "kind": "create"}]);
    let failure = json!({"toolCallId": "a", "success": false, "fileEdits": edits});
    let home = session([
        call("a", "apply_patch", patch.into()),
        event("tool.execution_complete", failure),
    ]);
    assert_eq!(column(&home.handoff()["files_changed"], "path"), ["a.py"]);
}

#[test]
fn a_subagents_error_is_not_the_sessions() {
    let mut error = event("session.error", json!({"errorType": "quota"}));
    error["agentId"] = "child".into();
    let home = session([
        event("assistant.message", json!({"content": "Done."})),
        error,
    ]);
    assert_eq!(home.handoff()["stopped"]["reason"], "completed");
}

#[test]
fn turns_that_pass_while_the_summary_is_written_stay() {
    let summary = json!({"success": true, "summaryContent": "So far"});
    let home = session([
        event("session.compaction_start", json!({})),
        event("assistant.message", json!({"content": "Meanwhile"})),
        event("session.compaction_complete", summary),
    ]);
    let shown = home.json(&["show"]);
    assert_eq!(shown["summary"], "So far");
    assert_eq!(column(&shown["turns"], "text"), ["Meanwhile"]);
}

#[test]
fn a_goal_is_a_request_and_its_summary_is_told_once() {
    let goal = json!({"content": "Autopilot objective: Ship", "source": "autopilot-objective"});
    let goal = event("user.message", goal);
    let summary = json!({"summary": "All shipped", "success": true});
    let mut echo = result("a", "All shipped");
    echo["data"]["result"]["detailedContent"] = "✓ Task completed: All shipped".into();
    let home = session([
        goal.clone(),
        call("a", "task_complete", json!({"summary": "All shipped"})),
        echo,
        event("session.task_complete", summary),
    ]);
    assert_eq!(home.requests(), ["Fix it", "/goal Ship"]);
    assert_eq!(home.handoff()["stopped"]["reason"], "completed");
    assert_eq!(home.text(&["handoff"]).matches("All shipped").count(), 1);

    let home = session([
        goal,
        event("assistant.message", json!({"content": "Half done."})),
        event(
            "session.autopilot_objective_changed",
            json!({"status": "paused"}),
        ),
    ]);
    assert_eq!(home.handoff()["stopped"]["reason"], "interrupted");
}

#[test]
fn a_rejected_plan_is_whole_and_has_only_the_users_words() {
    let response = json!({"planContent": "1. Add tax.py", "approved": false, "feedback": "No"});
    let response = json!({"toolCallId": "a", "response": response});
    let refusal = "Plan not approved. User feedback:\n\nNo\n\n\
                   Please update the plan based on this feedback and try again.";
    let asked = || call("a", "exit_plan_mode", json!({"summary": "Add tax"}));
    let answered = event("human_response.recorded", response);
    for (events, plan) in [
        (vec![asked(), answered], "1. Add tax.py"),
        (vec![asked()], "Add tax"),
    ] {
        let handoff = session(events.into_iter().chain([result("a", refusal)])).handoff();
        assert_eq!(
            column(&handoff["decisions"], "text"),
            ["Sent the plan back: No"]
        );
        assert_eq!(handoff["plan"], plan);
    }
}

#[test]
fn an_edit_within_a_line_has_whole_lines_in_a_diff() {
    let path = format!("{APP}/a.py");
    let hunk = "@@ -1,3 +1,3 @@\n a\n-x = 1 # one\n+x = 2 # one\n b\n";
    let mut done = result("a", "File updated with changes.");
    done["data"]["fileEdits"] = json!([{"path": path, "kind": "edit"}]);
    done["data"]["result"]["detailedContent"] =
        format!("\ndiff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n{hunk} \n").into();
    let edit = json!({"path": path, "old_str": "1", "new_str": "2"});
    assert!(
        session([call("a", "edit", edit), done])
            .text(&["diff"])
            .ends_with(hunk)
    );
}
