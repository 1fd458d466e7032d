//! oh-my-pi's files, and telling them from Pi's.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column, files, json_lines, strings};

const ROOT: &str = ".omp/agent";
const TIME: &str = "2027-01-04T10:00:00.000Z";

fn header(id: &str) -> Value {
    json!({"type": "session", "version": 3, "id": id, "timestamp": TIME, "cwd": APP})
}

/// A file of oh-my-pi's in which each of `entries` follows the one before.
fn file(entries: Vec<Value>) -> String {
    let mut lines = vec![json!({"type": "title", "title": ""}), header("from-omp")];
    let mut parent = Value::Null;
    for (number, mut entry) in entries.into_iter().enumerate() {
        entry["id"] = format!("e{number}").into();
        entry["parentId"] = std::mem::replace(&mut parent, entry["id"].clone());
        entry["timestamp"] = TIME.into();
        lines.push(entry);
    }
    json_lines(lines)
}

fn home_with(entries: Vec<Value>) -> Home {
    let home = Home::new();
    home.write(".omp/agent/sessions/-app/one.jsonl", file(entries));
    home
}

fn said(role: &str, text: &str) -> Value {
    json!({"type": "message", "message": {"role": role, "content": text}})
}

fn exchange(name: &str, arguments: Value, details: Value) -> Vec<Value> {
    let call = json!({"type": "toolCall", "id": "c", "name": name, "arguments": arguments});
    let result =
        json!({"role": "toolResult", "toolCallId": "c", "toolName": name, "details": details});
    vec![
        said("user", "Go"),
        json!({"type": "message", "message": {"role": "assistant", "content": [call]}}),
        json!({"type": "message", "message": result}),
    ]
}

#[test]
fn each_file_of_a_shared_folder_is_listed_once_as_its_own_agents() {
    for (variable, value) in [
        ("PI_CODING_AGENT_DIR", "~/both"),
        ("PI_CODING_AGENT_SESSION_DIR", "~/both/sessions/--app--"),
    ] {
        let mut home = Home::new();
        home.vars.push((variable, value.into()));
        let pis = json_lines([header("from-pi"), said("user", "Go")]);
        let omps = file(vec![said("user", "Go")]);
        for (agent, text) in [("pi", pis), ("omp", omps)] {
            let path = home.write(&format!("both/sessions/--app--/{agent}.jsonl"), text);
            assert_eq!(home.json(&["show", path.to_str().unwrap()])["tool"], agent);
        }
        for agent in ["pi", "omp"] {
            let list = home.json(&[agent, "list", "--all"]);
            assert_eq!(
                column(&list["sessions"], "session_id"),
                [format!("from-{agent}")]
            );
            assert!(codes(&list).is_empty());
        }
    }
}

#[test]
fn a_profile_and_another_name_for_its_folder_move_the_store() {
    for (variable, root) in [
        ("OMP_PROFILE", ".omp/profiles/work/agent"),
        ("PI_CONFIG_DIR", "work/agent"),
    ] {
        let mut home = Home::with_fixture("omp/limit", root);
        home.vars.push((variable, "work".into()));
        assert_eq!(
            column(&home.json(&["list", "--all"])["sessions"], "tool"),
            ["omp"]
        );
    }
}

#[test]
fn a_command_that_it_runs_is_not_taken_for_claude_codes() {
    let mut home = Home::with(Transcript::new().user("Go"));
    home.vars.push(("CLAUDECODE", "1".into()));
    assert!(!home.run(&["claude", "handoff"]).status.success());
    home.vars.push(("OMPCODE", "1".into()));
    assert!(home.run(&["claude", "handoff"]).status.success());
}

#[test]
fn a_patch_of_several_files_is_rebuilt_from_its_result() {
    let home = Home::with_fixture("omp/patch", ROOT);
    let diff = home.text(&["diff", "--cwd", "/home/dev/shop"]);
    for line in [
        "-RATE = 1",
        "+RATE = 2",
        "-old",
        "+uno",
        "-import unittest, cart",
    ] {
        assert!(diff.lines().any(|own| own == line), "{line}: {diff}");
    }
}

#[test]
fn the_result_says_which_file_was_edited() {
    let arguments = json!({"input": "[a.py#1BAB]\nPUT 1.=1:\n+new"});
    let details = json!({"path": format!("{APP}/src/a.py"), "diff": "-1|old\n+1|new"});
    let handoff = home_with(exchange("edit", arguments, details)).handoff();
    assert_eq!(column(&handoff["files_changed"], "path"), ["src/a.py"]);
}

#[test]
fn an_answer_is_a_decision_unless_the_client_picked_it() {
    for (timed_out, expected) in [(false, vec!["Which? Even"]), (true, vec![])] {
        let details =
            json!({"question": "Which?", "selectedOptions": ["Even"], "timedOut": timed_out});
        let handoff = home_with(exchange("ask", json!({}), details)).handoff();
        assert_eq!(column(&handoff["decisions"], "text"), expected);
    }
}

#[test]
fn an_approved_plan_is_the_task_of_the_session_that_it_starts() {
    let text = "Plan approved.\n<plan path=\"local://a-plan.md\">\nRound it\n</plan>\nNever stop";
    let handoff = home_with(vec![said("developer", text)]).handoff();
    assert!(strings(&handoff["plan"]).contains("Round it"));
    assert!(!strings(&handoff).contains("Never stop"));
}

#[test]
fn the_users_own_change_to_the_todos_counts() {
    let phases = |status| json!({"phases": [{"tasks": [{"content": "Round", "status": status}]}]});
    let mut entries = exchange("todo", json!({"op": "init"}), phases("pending"));
    let data = phases("completed");
    entries.push(json!({"type": "custom", "customType": "user_todo_edit", "data": data}));
    assert_eq!(
        column(&home_with(entries).handoff()["todos"], "status"),
        ["completed"]
    );
}

#[test]
fn a_subagent_whose_file_is_gone_is_a_warning() {
    let home = Home::with_fixture("omp/subagent-background", ROOT);
    let child = files(&home.path)
        .into_iter()
        .find(|it| it.ends_with("Fixer.jsonl"));
    std::fs::remove_file(child.unwrap()).unwrap();
    let handoff = home.json(&["handoff", "--cwd", "/home/dev/shop"]);
    assert!(codes(&handoff).contains(&"subagent_transcript_unavailable".into()));
}

#[test]
fn a_long_paste_loses_its_tags() {
    let pasted = "See <attachment>\none\n</attachment> and <attachment>\ntwo\n</attachment>";
    let home = home_with(vec![said("user", pasted)]);
    assert_eq!(home.requests(), ["See one and two"]);
}

#[test]
fn the_users_python_is_shown_and_an_unknown_role_is_a_warning() {
    let python = json!({"role": "pythonExecution", "code": "print(1)", "exitCode": 0});
    let python = json!({"type": "message", "message": python});
    let home = home_with(vec![said("user", "Go"), python, said("novel", "Words")]);
    let show = home.json(&["show", "--cwd", APP]);
    assert_eq!(column(&show["turns"], "text"), ["Go", "$print(1)"]);
    assert_eq!(codes(&show), ["unknown_records_skipped"]);
}

#[test]
fn clearing_drops_the_summary() {
    let home = home_with(vec![
        said("user", "Go"),
        json!({"type": "compaction", "summary": "Went"}),
        json!({"type": "reset_boundary"}),
        said("user", "Start over"),
    ]);
    assert!(home.handoff()["summary"].is_null());
    assert_eq!(home.requests(), ["Go", "Start over"]);
}
