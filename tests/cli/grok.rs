//! Grok Build's logs.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const PROJECT: &str = ".grok/sessions/%2Fhome%2Fdev%2Fapp";

fn write(home: &Home, folder: &str, id: &str, updates: impl IntoIterator<Item = Value>) {
    let record = |update| {
        json!({
            "timestamp": 1_798_880_000,
            "method": "session/update",
            "params": {"sessionId": id, "update": update},
        })
    };
    let log = json_lines(updates.into_iter().map(record));
    home.write(&format!("{folder}/{id}/updates.jsonl"), log);
    let summary = json!({"info": {"id": id, "cwd": APP}, "hidden": folder != PROJECT});
    home.write(&format!("{folder}/{id}/summary.json"), summary.to_string());
}

fn session(updates: impl IntoIterator<Item = Value>) -> Home {
    let home = Home::new();
    write(&home, PROJECT, "session", updates);
    home
}

fn chunk(speaker: &str, text: &str, meta: Value) -> Value {
    json!({
        "sessionUpdate": format!("{speaker}_message_chunk"),
        "content": {"type": "text", "text": text},
        "_meta": meta,
    })
}

fn prompt(index: usize, text: &str) -> Value {
    chunk("user", text, json!({"promptIndex": index}))
}

fn reply(text: &str) -> Value {
    chunk("agent", text, json!({}))
}

fn call(id: &str, name: &str, input: Value) -> Value {
    json!({"sessionUpdate": "tool_call", "toolCallId": id, "title": name, "rawInput": input})
}

fn result(id: &str, raw: Value) -> Value {
    json!({
        "sessionUpdate": "tool_call_update",
        "toolCallId": id,
        "status": "completed",
        "rawOutput": raw,
    })
}

fn turn_end(reason: &str) -> Value {
    json!({"sessionUpdate": "turn_completed", "stop_reason": reason})
}

#[test]
fn only_what_was_typed_is_a_request() {
    let mut expanded = prompt(1, "Long rules for a loop");
    expanded["content"]["_meta"] = json!({"displayText": "/loop 5m test"});
    let mut command = chunk("user", "ls", json!({}));
    command["content"]["_meta"] = json!({"bash_command": "ls"});
    let cut_in = "The user sent a message while you were working:\n\
                  <user_query>\nUse tabs\n</user_query>\nThen go on.";
    let goal = "<system-reminder>\nA goal has been set: Ship it\n\nRules\n</system-reminder>";
    let timer = "<system-reminder>\nThis is a scheduled task execution\n</system-reminder>\nTest";
    let home = session([
        prompt(0, "Fix it"),
        prompt(0, "and this"),
        reply("Look"),
        reply("ing."),
        chunk("user", cut_in, json!({})),
        expanded,
        chunk("user", "/context", json!({"hostTurn": true})),
        chunk("agent", "9% used", json!({"hostTurn": true})),
        command,
        result(
            "bash-mode-1",
            json!({"type": "Bash", "command": "ls", "exit_code": 0}),
        ),
        prompt(2, goal),
        prompt(3, timer),
    ]);
    let typed = [
        "Fix it\nand this",
        "Use tabs",
        "/loop 5m test",
        "/goal Ship it",
    ];
    assert_eq!(home.requests(), typed);
    let shown = strings(&home.json(&["show"]));
    assert!(shown.contains("Looking.") && shown.contains("!ls") && !shown.contains("9% used"));
}

#[test]
fn why_it_stopped() {
    let test = || call("a", "run_terminal_command", json!({"command": "make"}));
    let status = chunk("user", "/context", json!({"hostTurn": true}));
    for (updates, reason) in [
        (vec![reply("Done."), turn_end("end_turn")], "completed"),
        (vec![reply("I will")], "interrupted"),
        (vec![test(), turn_end("cancelled")], "interrupted"),
        (vec![test(), turn_end("interrupted")], "mid_tool_call"),
        (vec![turn_end("error")], "api_error"),
        (
            vec![turn_end("rate_limit"), status, turn_end("end_turn")],
            "usage_limit",
        ),
    ] {
        let home = session([prompt(0, "Build")].into_iter().chain(updates));
        assert_eq!(home.handoff()["stopped"]["reason"], reason);
    }
}

#[test]
fn a_command_in_the_background_passes_only_by_its_end() {
    for (end, ok) in [
        (json!({"task_id": "t", "exit_code": 0}), json!(true)),
        (json!({"task_id": "t", "exit_code": 2}), json!(false)),
        (
            json!({"task_id": "t", "signal": "killed", "output": "exit code 0"}),
            json!(null),
        ),
        (json!({"task_id": "other", "exit_code": 0}), json!(null)),
    ] {
        let home = session([
            prompt(0, "Build"),
            call("a", "run_terminal_command", json!({"command": "make"})),
            json!({"sessionUpdate": "task_backgrounded", "tool_call_id": "a", "task_id": "t"}),
            result("a", json!({"type": "BackgroundTaskStarted"})),
            json!({"sessionUpdate": "task_completed", "task_snapshot": end}),
        ]);
        assert_eq!(home.handoff()["checks"][0]["ok"], ok, "{end}");
    }
}

#[test]
fn finds_a_subagent_in_another_folder_and_warns_of_what_is_gone() {
    let home = session([
        prompt(0, "Delegate"),
        json!({"sessionUpdate": "subagent_spawned", "subagent_id": "child"}),
        json!({"sessionUpdate": "subagent_spawned", "subagent_id": "gone"}),
        json!({"sessionUpdate": "compaction_checkpoint", "checkpoint_file": "gone.json"}),
        json!({"sessionUpdate": "hook_execution"}),
        json!({"sessionUpdate": "novelty"}),
    ]);
    let new_file = json!({"file_path": "a.py", "old_string": "", "new_string": "x = 1\n"});
    let work = [
        call("a", "search_replace", new_file),
        result("a", json!({"type": "SearchReplace"})),
    ];
    write(&home, ".grok/sessions/%2Fworktree", "child", work);
    let handoff = home.handoff();
    assert_eq!(column(&handoff["files_changed"], "path"), ["a.py"]);
    assert!(home.text(&["diff"]).contains("+x = 1"));
    for code in ["subagent_transcript_unavailable", "summary_unavailable"] {
        assert!(codes(&handoff).iter().any(|it| it == code), "{code}");
    }
    assert!(strings(&handoff["warnings"]).contains("them: novelty."));
}

fn goal(status: &str) -> Value {
    json!({"sessionUpdate": "goal_updated", "status": status, "pause_message": "No plan."})
}

#[test]
fn a_goal_whose_planner_failed_is_a_request() {
    let built_in = |text| chunk("user", text, json!({"hostTurn": true}));
    let home = session([
        goal("active"),
        goal("infra_paused"),
        built_in("/goal Ship it"),
        turn_end("end_turn"),
        built_in("/goal status"),
        turn_end("end_turn"),
    ]);
    assert_eq!(home.requests(), ["/goal Ship it"]);
    assert_eq!(
        home.handoff()["stopped"]["detail"],
        "Its goal is paused. No plan."
    );
}

#[test]
fn a_paused_goal_is_the_ending_until_the_work_goes_on() {
    let done = || vec![reply("Done."), turn_end("end_turn")];
    let other_work = vec![prompt(1, "Explain"), goal("infra_paused")];
    for (later, reason) in [
        (done(), "interrupted"),
        (vec![turn_end("rate_limit")], "usage_limit"),
        ([vec![goal("complete")], done()].concat(), "completed"),
        ([done(), other_work, done()].concat(), "completed"),
    ] {
        let paused = [prompt(0, "Ship it"), goal("infra_paused")];
        let home = session(paused.into_iter().chain(later));
        assert_eq!(home.handoff()["stopped"]["reason"], reason);
    }
}

#[test]
fn injected_text_is_no_title() {
    let reminder = "<system-reminder>\nA goal has been set: Ship it\n</system-reminder>";
    let home = session([prompt(0, reminder)]);
    let title = "<system-reminder> A goal has been set: Ship it";
    let info = json!({"id": "session", "cwd": APP});
    let summary = json!({"info": info, "generated_title": title, "session_summary": title});
    home.write(
        &format!("{PROJECT}/session/summary.json"),
        summary.to_string(),
    );
    assert_eq!(home.json(&["show"])["title"], "/goal Ship it");
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "title"),
        ["/goal Ship it"]
    );
}

#[test]
fn an_edit_has_whole_lines_only_if_it_ends_with_one() {
    let diff_of = |old: &str, new: &str| {
        let details = json!([{
            "old_string": old, "new_string": new, "old_line": 5,
            "line_prefix": "x = ", "context_before": "a\n", "context_after": "b\n",
        }]);
        let mut done = result("a", json!({"type": "SearchReplace", "EditsApplied": {}}));
        done["content"] = json!([{"type": "diff", "_meta": {"details": details}}]);
        let edit = json!({"file_path": "a.py", "old_string": old, "new_string": new});
        let home = session([prompt(0, "Fix"), call("a", "search_replace", edit), done]);
        String::from_utf8(home.run(&["diff"]).stdout).unwrap()
    };
    assert!(diff_of("1\n", "2\n").ends_with("@@ -4,3 +4,3 @@\n a\n-x = 1\n+x = 2\n b\n"));
    assert!(!diff_of("1", "2").contains("x = "));
}
