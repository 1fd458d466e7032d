//! The facts of a handoff.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, column};

#[test]
fn says_why_it_stopped() {
    let error = |fields: Value| {
        let mut record = json!({
            "isApiErrorMessage": true,
            "message": {"model": "<synthetic>", "content": fields["text"]},
        });
        record
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        Transcript::new()
            .user("go")
            .add("assistant", record)
            .clone()
    };
    let start = || Transcript::new().user("go").clone();
    let cases = [
        (
            start()
                .say("Done.")
                .user("<command-name>/exit</command-name>")
                .clone(),
            "completed",
            "",
        ),
        (
            error(json!({
                "text": "Limit",
                "error": "rate_limit",
                "quotaLimits": {"resetsAt": 1_800_000_000},
            })),
            "usage_limit",
            "2027-01-15T08:00:00",
        ),
        (
            error(json!({"text": "Claude AI usage limit reached|1800000000"})),
            "usage_limit",
            "2027-01-15T08:00:00",
        ),
        (
            error(json!({"text": "API Error: 500"})),
            "api_error",
            "API Error: 500",
        ),
        (
            error(json!({"text": "API Error: 500"}))
                .chat(&["again"])
                .clone(),
            "completed",
            "",
        ),
        (
            start()
                .call("a", "Bash", json!({"command": "rm -r x"}))
                .bash("ls", "", false)
                .clone(),
            "mid_tool_call",
            "$ rm -r x",
        ),
        (
            start()
                .call("a", "Bash", json!({}))
                .chat(&["never mind"])
                .clone(),
            "completed",
            "",
        ),
        (
            start()
                .say("Half")
                .user("[Request interrupted by user]")
                .clone(),
            "interrupted",
            "The user interrupted",
        ),
        (
            start().bash("ls", "", false).clone(),
            "interrupted",
            "no reply",
        ),
        (start(), "interrupted", "never answered"),
    ];
    for (transcript, reason, detail) in cases {
        let handoff = Home::with(&transcript).handoff();
        assert_eq!(handoff["stopped"]["reason"], reason, "{detail}");
        assert!(
            handoff["stopped"]["detail"]
                .as_str()
                .unwrap_or_default()
                .contains(detail),
            "{}",
            handoff["stopped"]
        );
        assert!(handoff["prompt"].as_str().unwrap().contains(detail));
    }
}

#[test]
fn keeps_answers_and_refusals() {
    let handoff = Home::with_fixture("claude/ask-and-reject", ".claude").json(&[
        "handoff",
        "--cwd",
        "/home/dev/shop",
    ]);
    assert_eq!(
        column(&handoff["decisions"], "text"),
        [
            "Which rounding mode should totals use? Answer: Half even\n\
             Which currency applies? Answer: Swiss francs, nearest 0.05",
            "Refused Edit /home/dev/shop/cart.py and said: \
             Leave cart.py alone, put it in rounding.py",
            "Refused $ git commit -am \"Add rounding\"",
        ]
    );
    assert_eq!(column(&handoff["files_changed"], "path"), ["rounding.py"]);
}

#[test]
fn a_terse_last_request_comes_with_what_it_answers() {
    let mut t = Transcript::new();
    t.user("Tidy up")
        .say("Shall I drop the legacy table?")
        .user("yes");
    for _ in 0..200 {
        t.say(&"Working on it. ".repeat(20))
            .bash("ls", "files", false);
    }
    assert!(
        Home::with(&t)
            .text(&["handoff"])
            .contains("> Shall I drop the legacy table?\nRequest, turn 3:\n> yes\n")
    );
}

#[test]
fn todos_are_in_their_last_state() {
    let mut t = Transcript::new();
    t.user("go");
    for (id, subject) in ["keep", "rename", "delete"].into_iter().enumerate() {
        t.tool(
            "TaskCreate",
            json!({"subject": subject}),
            &format!("Task #{id} created successfully"),
            false,
            Value::Null,
        );
    }
    t.compact("summary");
    for update in [
        json!({"taskId": 0, "status": "in_progress"}),
        json!({"taskId": "1", "subject": "renamed"}),
        json!({"taskId": "2", "status": "deleted"}),
    ] {
        t.tool("TaskUpdate", update, "ok", false, Value::Null);
    }
    t.tool(
        "TaskUpdate",
        json!({"taskId": "0", "status": "completed"}),
        "failed",
        true,
        Value::Null,
    );
    assert_eq!(
        Home::with(&t).handoff()["todos"],
        json!([{"text": "keep", "status": "in_progress"}, {"text": "renamed", "status": "pending"}])
    );
}

#[test]
fn the_agents_own_files_are_not_changes() {
    let mut t = Transcript::new();
    t.user("go").write(".claude/plans/ours.md", "");
    for path in [
        "/home/dev/.claude/plans/p.md",
        "/home/dev/.claude/projects/-home-dev-app/memory/MEMORY.md",
        "/etc/hosts",
    ] {
        t.tool(
            "Write",
            json!({"file_path": path, "content": ""}),
            "ok",
            false,
            Value::Null,
        );
    }
    t.tool(
        "ExitPlanMode",
        json!({"plan": "draft"}),
        "approved",
        false,
        json!({"plan": "edited by the user"}),
    );
    let handoff = Home::with(&t).handoff();
    assert_eq!(
        column(&handoff["files_changed"], "path"),
        [".claude/plans/ours.md", "/etc/hosts"]
    );
    assert_eq!(handoff["plan"], "edited by the user");
}

#[test]
fn checks_are_the_latest_run_of_each_and_fixed_failures_are_not_news() {
    let mut t = Transcript::new();
    t.user("go")
        .bash("cargo test 2>&1", "OLD FAILURE", true)
        .bash("pytest tests/a.py", "NARROW FAILURE", true);
    t.bash(
        "npm run lint",
        &format!("{}the last line", "noise\n".repeat(2000)),
        true,
    )
    .write("a.rs", "");
    t.bash(
        "cargo test 2>&1 | tail -3",
        "test result: ok. 3 passed; 0 failed",
        false,
    )
    .bash("pytest -q", "", false);
    t.bash("go vet ./... | head", "", false)
        .bash("go test ./... | tail", "--- FAIL: TestX", false);
    t.bash("git commit -m 'x; cargo build'", "", false)
        .bash("cat <<EOF > /tmp/x\nmake test\nEOF", "", false)
        .bash("ls test", "", false);
    for _ in 0..100 {
        t.say(&"Chatter. ".repeat(30));
    }
    let handoff = Home::with(&t).handoff();
    let checks = &handoff["checks"];
    assert_eq!(
        column(checks, "command"),
        [
            "pytest tests/a.py",
            "npm run lint",
            "cargo test 2>&1 | tail -3",
            "pytest -q",
            "go vet ./... | head",
            "go test ./... | tail"
        ]
    );
    assert_eq!(
        column(checks, "ok"),
        ["false", "false", "true", "true", "true", "false"]
    );
    assert_eq!(
        column(checks, "edits_after"),
        ["true", "true", "false", "false", "false", "false"]
    );
    let prompt = handoff["prompt"].as_str().unwrap();
    assert!(
        prompt.contains("> the last line") && !prompt.contains("FAILURE"),
        "{prompt}"
    );
}

#[test]
fn the_note_stands_outside_the_quote() {
    let prompt = Home::with(Transcript::new().chat(&["go"])).text(&[
        "handoff",
        "--note",
        "-- only review\n@it",
    ]);
    assert!(prompt.contains("\n-- only review\n@it\n"));
}

#[test]
fn the_demo_needs_no_agent() {
    let prompt = Home::new().text(&["demo"]);
    assert!(prompt.starts_with("[reader-handoff v1 claude "));
    for part in [
        "usage limit",
        "Don't change the events table",
        "[in_progress]",
        "FAILED",
        "billing:[REDACTED]＠",
    ] {
        assert!(prompt.contains(part), "{part}");
    }
}

#[test]
fn only_a_run_that_is_at_least_as_wide_fixes_a_failure() {
    for (failed, passed, is_fixed) in [
        ("go test -v -run TestX ./pkg", "go test ./...", true),
        ("go test ./pkg", "make test", true),
        ("cargo test parser", "cargo test", true),
        ("go test ./...", "go test .", false),
        ("go test -race ./...", "go test ./...", false),
        ("cargo clippy -- -D warnings", "cargo clippy", false),
        ("cd web && npm test", "npm test", false),
        ("cd web && npm run build", "make test", false),
    ] {
        let handoff = Home::with(
            Transcript::new()
                .user("go")
                .bash(failed, "", true)
                .bash(passed, "", false),
        )
        .handoff();
        assert_eq!(
            column(&handoff["checks"], "superseded"),
            [is_fixed.to_string(), "false".into()],
            "{failed}, then {passed}"
        );
    }
}

#[test]
fn a_verdict_is_unknown_when_the_line_hides_it() {
    for (command, output, is_error, ok) in [
        ("cargo test | head -2", "Finished test", false, "null"),
        (
            "npm run build && git commit",
            "nothing to commit",
            true,
            "null",
        ),
        ("pytest | tail", "ERROR logged\n5 passed", false, "true"),
        (
            "eslint . | tail",
            "3 problems (3 errors, 0 warnings)",
            false,
            "false",
        ),
        ("bash -c 'make test'", "", true, "false"),
    ] {
        let handoff = Home::with(
            Transcript::new()
                .user("go")
                .bash(command, output, is_error)
                .bash("npm view eslint", "", false),
        )
        .handoff();
        assert_eq!(column(&handoff["checks"], "ok"), [ok], "{command}");
    }
}

#[test]
fn a_plan_is_a_draft_until_the_user_asks_for_it() {
    let mut t = Transcript::new();
    t.user("plan").tool(
        "Write",
        json!({"file_path": "/home/dev/.claude/plans/p.md", "content": "The steps"}),
        "ok",
        false,
        Value::Null,
    );
    let state =
        |t: &Transcript| ["plan", "plan_approved"].map(|key| Home::with(t).handoff()[key].clone());
    assert_eq!(state(&t), [json!("The steps"), Value::Null]);
    t.tool(
        "ExitPlanMode",
        json!({"plan": "The steps"}),
        "The user doesn't want to proceed",
        true,
        Value::Null,
    );
    assert_eq!(state(&t), [json!("The steps"), json!(false)]);
    assert_eq!(
        state(t.user("Implement the following plan:\n\nThe steps")),
        [json!("The steps"), json!(true)]
    );
}

#[test]
fn names_what_was_pushed_and_what_still_runs() {
    let mut t = Transcript::new();
    t.user("go")
        .bash("git push origin main", "", false)
        .bash("git push --force", "", true);
    t.tool(
        "Agent",
        json!({"description": "migrate"}),
        "Async agent launched",
        false,
        json!({"status": "async_launched"}),
    )
    .say("Waiting.");
    let handoff = Home::with(&t).handoff();
    assert_eq!(
        column(&handoff["published"], "text"),
        ["git push origin main"]
    );
    assert_eq!(
        handoff["stopped"]["detail"],
        "A subagent in the background has not reported: migrate"
    );
}

#[test]
fn a_command_is_a_check_whichever_other_arguments_its_call_has() {
    let input = json!({"command": "cargo test", "cwd": APP, "workdir": APP, "cmd": 7});
    let mut transcript = Transcript::new();
    transcript
        .user("Fix it")
        .tool("Bash", input, "FAILED", true, Value::Null);
    let checks = &Home::with(&transcript).handoff()["checks"];
    assert_eq!(column(checks, "command"), ["cargo test"]);
    assert_eq!(column(checks, "ok"), ["false"]);
}

#[test]
fn a_check_that_did_not_end_in_its_call_is_judged_by_how_it_did_end() {
    let run = |command: &str| json!({"command": command});
    let polled = "<status>failed</status>\n<exit_code>101</exit_code>\n<output></output>";
    let task = json!({"task": {"task_id": "b1", "status": "failed"}});
    let mut t = Transcript::new();
    t.user("Go")
        .tool(
            "Bash",
            run("pytest"),
            "....",
            false,
            json!({"interrupted": true}),
        )
        .tool(
            "Bash",
            run("cargo test"),
            "",
            false,
            json!({"backgroundTaskId": "b1"}),
        )
        .tool(
            "Bash",
            run("make"),
            "",
            false,
            json!({"backgroundTaskId": "b2"}),
        )
        .tool("TaskOutput", json!({"task_id": "b1"}), polled, false, task);
    let checks = &Home::with(&t).handoff()["checks"];
    assert_eq!(column(checks, "ok"), ["null", "false", "null"]);
}

#[test]
fn the_users_own_run_of_a_check_is_its_latest() {
    let mut t = Transcript::new();
    t.user("go").bash("pytest", "3 passed in 0.1s", false);
    t.user("<bash-input>pytest</bash-input>");
    t.user("<bash-stdout>1 failed, 2 passed in 0.1s</bash-stdout><bash-stderr></bash-stderr>");
    let checks = Home::with(&t).handoff()["checks"].take();
    assert_eq!(
        [column(&checks, "turn"), column(&checks, "ok")],
        [["4"], ["false"]]
    );
}
