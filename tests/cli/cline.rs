//! Cline's sessions.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, strings};

const STORE: &str = ".cline/data/sessions";

fn recorded(name: &str) -> Home {
    Home::with_fixture(&format!("cline/{name}"), STORE)
}

fn with_at(store: &str, messages: &[Value]) -> Home {
    let home = Home::new();
    let manifest = json!({"session_id": "1_a", "started_at": "", "enable_spawn": true, "cwd": APP});
    let file = json!({"version": 1, "agent": "lead", "messages": messages});
    home.write(&format!("{store}/1_a/1_a.json"), manifest.to_string());
    home.write(&format!("{store}/1_a/1_a.messages.json"), file.to_string());
    home
}

fn with(messages: &[Value]) -> Home {
    with_at(STORE, messages)
}

fn says(role: &str, text: &str) -> Value {
    json!({"role": role, "content": [{"type": "text", "text": text}]})
}

fn prompt(mode: &str, text: &str) -> Value {
    says(
        "user",
        &format!("<user_input mode=\"{mode}\">{text}</user_input>"),
    )
}

fn call(name: &str, input: Value) -> Value {
    let block = json!({"type": "tool_use", "id": "c", "name": name, "input": input});
    json!({"role": "assistant", "content": [block]})
}

fn result(name: &str, content: Value) -> Value {
    let block =
        json!({"type": "tool_result", "tool_use_id": "c", "name": name, "content": content});
    json!({"role": "user", "content": [block]})
}

#[test]
fn each_command_of_a_call_has_its_own_verdict() {
    let passed = json!({"result": "", "success": true});
    let failed = |error: &str| json!({"result": "", "error": error, "success": false});
    let commands = json!([
        "cat <<EOF",
        "text",
        "EOF",
        "pytest",
        "cargo test",
        "mypy .",
        "make",
        "go vet"
    ]);
    let results = json!([
        passed,
        failed("Command exited with code 1"),
        passed,
        failed("Command failed: Command timed out after 30000ms"),
        failed("Command terminated by signal SIGKILL"),
        {"result": "[Command is still running. Output will continue in out.log]", "success": true},
    ]);
    let home = with(&[
        prompt("act", "Check it"),
        call("run_commands", json!({"commands": commands})),
        result("run_commands", results),
    ]);
    let handoff = home.handoff();
    let checks = handoff["checks"].as_array().unwrap();
    let verdict = |command: &str| &checks.iter().find(|it| it["command"] == command).unwrap()["ok"];
    assert_eq!(verdict("pytest"), false);
    assert_eq!(verdict("cargo test"), true);
    for unfinished in ["mypy .", "make", "go vet"] {
        assert!(verdict(unfinished).is_null(), "{unfinished}");
    }
}

#[test]
fn one_refusal_answers_every_command_of_its_call() {
    let error = json!({"error": "This tool call was rejected by the user and not executed."});
    let mut refusal = result("run_commands", error.to_string().into());
    refusal["content"][0]["is_error"] = true.into();
    let handoff = with(&[
        prompt("act", "Tidy up"),
        call("run_commands", json!({"commands": ["pytest", "rm a.py"]})),
        refusal,
    ])
    .handoff();
    assert_eq!(column(&handoff["decisions"], "text").len(), 2);
    assert_eq!(handoff["checks"], json!([]));
    assert_eq!(handoff["files_changed"], json!([]));
}

#[test]
fn a_team_command_without_its_wrapper_is_as_typed() {
    let home = with(&[prompt(
        "act",
        "spawn a team of agents for the following task: mend it",
    )]);
    assert_eq!(
        column(&home.handoff()["requests"], "text"),
        ["/team mend it"]
    );
}

#[test]
fn a_request_is_what_was_typed() {
    let team = "spawn a team of agents for the following task: mend it";
    let home = with(&[
        says("user", "From before the wrapper"),
        prompt(
            "act",
            "<user_command slash=\"tidy\">SECRET STEPS</user_command> a.py",
        ),
        prompt(
            "act",
            &format!("<user_command slash=\"team\">{team}</user_command>"),
        ),
        prompt(
            "act",
            "<mode_notice>Switched</mode_notice>\nWhat is </user_input>?",
        ),
        says("user", "[SYSTEM] This run is not complete"),
        says("user", "You are repeating yourself."),
    ]);
    let requests = home.requests();
    assert_eq!(
        requests[..3],
        ["From before the wrapper", "/tidy a.py", "/team mend it"]
    );
    assert!(requests[3].starts_with("What is "));
    assert_eq!(requests.len(), 4);
}

#[test]
fn the_plan_is_the_last_answer_before_acting() {
    let planning = [prompt("plan", "Plan it"), says("assistant", "1. Round")];
    assert!(with(&planning).handoff()["plan"].is_null());
    let by_hand = [prompt("act", "Go"), says("assistant", "Done")];
    let by_tool = [
        prompt("plan", "Good"),
        call("switch_to_act_mode", json!({})),
        result("switch_to_act_mode", "Switched".into()),
        says("assistant", "Starting"),
        prompt("act", "Go on"),
    ];
    for (acting, is_approved) in [(&by_hand[..], None), (&by_tool, Some(true))] {
        let handoff = with(&[&planning[..], acting].concat()).handoff();
        assert_eq!(handoff["plan"], "1. Round");
        assert_eq!(handoff["plan_approved"].as_bool(), is_approved);
    }
    let dropping = [prompt("plan", "Drop it"), says("assistant", "OK, dropped.")];
    assert!(with(&[planning, dropping, by_hand].concat()).handoff()["plan"].is_null());
}

#[test]
fn an_edit_within_a_line_is_shown_as_the_whole_line() {
    let edited = "Edited a.py\n```diff\n-2: x = y + 1\n+2: x = y + 2\n```";
    let input = json!({"path": "a.py", "old_text": "+ 1", "new_text": "+ 2"});
    let home = with(&[
        prompt("act", "Fix it"),
        call("editor", input),
        result("editor", json!({"result": edited, "success": true})),
    ]);
    let diff = home.run(&["diff", "--cwd", APP]).stdout;
    assert!(String::from_utf8_lossy(&diff).contains("\n-x = y + 1\n+x = y + 2\n"));
}

#[test]
fn a_crash_is_no_error_of_the_provider() {
    let mut crash = says(
        "assistant",
        "The app running this task disconnected before it could",
    );
    crash["metadata"] = json!({"displayOnly": true, "displayRole": "error"});
    let run = call("run_commands", json!({"commands": ["sleep 60"]}));
    let handoff = with(&[prompt("act", "Wait"), run, crash]).handoff();
    assert_eq!(handoff["stopped"]["reason"], "mid_tool_call");
}

#[test]
fn a_compaction_keeps_its_last_messages() {
    let shown = recorded("auto-compact").json(&["show", "--cwd", "/home/dev/shop"]);
    assert_eq!(
        shown["summary"],
        "SUMMARY: cart.py was edited and the test still fails."
    );
    assert_eq!(shown["turns"][0]["turn"], 6);
}

#[test]
fn a_subagent_without_its_file_is_a_warning() {
    let handoff = with(&[
        prompt("act", "Delegate it"),
        call("spawn_agent", json!({"task": "Mend it"})),
        result("spawn_agent", json!({"text": "Mended"}).to_string().into()),
    ])
    .handoff();
    assert_eq!(codes(&handoff), ["subagent_transcript_unavailable"]);
    assert!(strings(&handoff["reports"]).contains("Mended"));
}

#[test]
fn a_diff_has_a_new_file_with_its_edits() {
    let done = || {
        result(
            "editor",
            json!({"result": "", "success": true}).to_string().into(),
        )
    };
    let home = with(&[
        prompt("act", "Write it"),
        call("editor", json!({"path": "a.py", "new_text": "x = 1\n"})),
        done(),
        call(
            "editor",
            json!({"path": "a.py", "old_text": "1", "new_text": "2"}),
        ),
        done(),
    ]);
    let diff = home.text(&["diff", "--cwd", APP]);
    assert!(
        diff.contains("--- /dev/null") && diff.contains("+x = 2"),
        "{diff}"
    );
}

#[test]
fn variables_move_the_store_and_a_manifest_opens_its_session() {
    for (variable, folder) in [
        ("CLINE_DATA_DIR", "a"),
        ("CLINE_SESSION_DATA_DIR", "a/sessions"),
    ] {
        let mut home = with_at("a/sessions", &[prompt("act", "Hello")]);
        let manifest = home.path.join("a/sessions/1_a/1_a.json");
        let shown = home.json(&["show", manifest.to_str().unwrap()]);
        assert_eq!(shown["last_user_request"], "Hello");
        home.vars
            .push((variable, home.path.join(folder).display().to_string()));
        assert_eq!(home.requests(), ["Hello"]);
    }
}

#[test]
fn what_is_not_read_is_a_warning() {
    let strange = json!({"role": "assistant", "content": [{"type": "hologram"}]});
    let home = with(&[prompt("act", "Hello"), strange]);
    assert_eq!(codes(&home.handoff()), ["unknown_records_skipped"]);
    home.write(".cline/data/tasks/1/api_conversation_history.json", "[]");
    assert_eq!(
        codes(&home.json(&["list", "--all"])),
        ["old_layout_not_read"]
    );
}
