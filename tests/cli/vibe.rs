//! Mistral Vibe's session folders.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

const SHOP: &str = "/home/dev/shop";
const SESSION: &str = ".vibe/logs/session/unified/s1";

fn recorded(name: &str) -> Home {
    Home::with_fixture(&format!("vibe/{name}"), ".vibe")
}

/// A session whose snapshot has these entries, and this state besides.
fn session(entries: &[Value], state: Value) -> Home {
    let home = Home::new();
    let write = |name: &str, value: Value| {
        home.write(&format!("{SESSION}/{name}"), format!("\u{FEFF}{value}\r\n"));
    };
    let format = "mistral.vibe.unified-session-store/v1";
    write(
        "CURRENT",
        json!({"generation": "1", "store_format": format}),
    );
    write(
        "meta.json",
        json!({"environment": {"working_directory": APP}}),
    );
    write("chunks/a.json", entries.into());
    write(
        "generations/1/projection-state.json",
        json!({"snapshot": state}),
    );
    let manifest = json!({
        "projection_state": {"chunks": ["a"]},
        "recovery_journal_segment": {"path": "journal/2.jsonl"},
    });
    write("generations/1/manifest.json", manifest);
    home
}

fn prompt(text: &str) -> Value {
    let content = json!([{"type": "text", "text": text}]);
    json!({"type": "message", "id": text, "role": "user", "content": content})
}

fn bash(command: &str, state: Value) -> Value {
    let detail = json!({"toolName": "file_system.bash", "input": {"command": command}});
    json!({"type": "effect", "id": command, "detail": detail, "state": state})
}

fn completed(result: Value) -> Value {
    json!({"status": "completed", "output": {"structured_content": result}})
}

#[test]
fn a_command_passes_only_by_its_exit_code() {
    let stub = "<system>The tool output is large. It is under /old/tool-results/b.json.\n\
                </system>\n<truncated-output>\n{\"returncode\": 0, \"std";
    let entries = [
        prompt("Check"),
        bash("pytest a", completed(json!({"returncode": 0}))),
        bash("pytest b", completed(json!({"returncode": 2}))),
        bash(
            "pytest c",
            completed(json!({"returncode": -9, "timed_out": true})),
        ),
        bash(
            "pytest d",
            json!({"status": "completed", "outputText": stub}),
        ),
        bash("pytest e", json!({"status": "cancelled"})),
    ];
    let home = session(&entries, json!({"latestTurn": {"status": "interrupted"}}));
    let whole = json!({"returncode": 1, "stdout": "the middle"}).to_string();
    home.write(&format!("{SESSION}/tool-results/b.json"), whole);

    let handoff = home.handoff();
    let verdicts = column(&handoff["checks"], "ok");
    assert_eq!(verdicts, ["true", "false", "null", "false", "null"]);
    assert_eq!(handoff["stopped"]["reason"], "interrupted");
    let shown = strings(&home.json(&["show", "--full"]));
    assert!(shown.contains("the middle") && !shown.contains("output is large"));
}

#[test]
fn only_the_users_own_words_and_choices_count() {
    let denied = |by| json!({"status": "failed", "decision": "skip", "approvalSource": by});
    let mut by_timer = prompt("Look again");
    by_timer["userDisplayContent"] = json!({"content": [{"type": "vibe.scheduled_loop"}]});
    let answers = json!({"answers": [{"question": "Which?", "answer": "Notes"}]});
    let mut question = bash("", completed(answers));
    question["detail"]["toolName"] = "ui.ask_user_question".into();
    let entries = [
        prompt("Tidy up"),
        question,
        bash("rm a", denied("user")),
        bash("rm b", denied("config")),
        by_timer,
        json!({"type": "hologram"}),
    ];
    let queue = json!({"items": [{"entries": [prompt("And then this")]}]});
    let handoff = session(&entries, json!({"turnQueue": queue})).handoff();
    assert_eq!(column(&handoff["requests"], "text"), ["Tidy up"]);
    let decisions = column(&handoff["decisions"], "text");
    assert_eq!(decisions.len(), 3, "{decisions:?}");
    assert_eq!(decisions[0], "Which? Notes");
    assert!(decisions[1].contains("rm a") && decisions[2].ends_with("And then this"));
    assert_eq!(codes(&handoff), ["unknown_records_skipped"]);
}

#[test]
fn the_journal_changes_the_snapshot() {
    let home = session(&[prompt("One"), prompt("Two")], json!({}));
    let running = bash("sleep 40", json!({"status": "running"}));
    let delta = json!([
        {"op": "remove_entry", "id": "Two"},
        {"op": "append_entry", "entry": running},
    ]);
    let record = json!({"type": "projection_delta", "payload": {"delta": delta}});
    home.write(&format!("{SESSION}/journal/2.jsonl"), json_lines([record]));
    assert_eq!(home.requests(), ["One"]);
    assert_eq!(home.handoff()["stopped"]["reason"], "mid_tool_call");
}

#[test]
fn no_name_leads_out_of_the_session() {
    let home = session(&[], json!({}));
    home.write(".vibe/other.json", json!([prompt("Foreign")]).to_string());
    let manifest = json!({"projection_state": {"chunks": ["../../../../../other"]}});
    let file = format!("{SESSION}/generations/1/manifest.json");
    home.write(&file, manifest.to_string());
    let shown = home.json(&["show", "s1"]);
    assert_eq!(shown["turns"], json!([]));
    assert!(codes(&shown).contains(&"transcript_content_unavailable".into()));
}

#[test]
fn a_summary_comes_from_the_models_context() {
    let shown = recorded("compact").json(&["show", "--cwd", SHOP]);
    assert_eq!(shown["summary"], "Summary 2: the cart needs rounding.");
}

#[test]
fn a_diff_has_the_subagents_edits_and_a_lost_one_is_a_warning() {
    let home = recorded("subagent");
    let diff = home.text(&["diff", "--cwd", SHOP]);
    assert!(diff.contains(" def total(items):\n-") && diff.contains("+RATE = 20"));

    let child = ".vibe/logs/session/unified/child-a5c93eb8259add5675189ff7";
    std::fs::remove_dir_all(home.path.join(child)).unwrap();
    let handoff = home.json(&["handoff", "--cwd", SHOP]);
    assert_eq!(codes(&handoff), ["subagent_transcript_unavailable"]);
}

#[test]
fn a_setting_moves_the_store_and_old_folders_are_a_warning() {
    let home = Home::with_fixture("vibe/basic/logs/session", "moved");
    home.write(
        ".vibe/config.toml",
        "[session_logging]\nsave_dir = '~/moved'",
    );
    let old = json!({"session_id": "old", "environment": {"working_directory": APP}});
    home.write("moved/session_20260101_old/meta.json", old.to_string());
    assert_eq!(codes(&home.json(&["list"])), ["old_layout_not_read"]);
    let list = home.json(&["list", "--cwd", SHOP]);
    assert_eq!(column(&list["sessions"], "tool"), ["vibe"]);
    assert!(codes(&list).is_empty());
}

#[test]
fn the_users_own_command_is_shown_and_is_no_request() {
    let detail = json!({"kind": "shell", "toolName": "shell", "input": {"command": "pytest"}});
    let state = json!({"status": "failed", "outputText": "1 failed"});
    let command = json!({"type": "effect", "id": "a", "detail": detail, "state": state});
    let handoff = session(&[prompt("Check"), command], json!({})).handoff();
    assert_eq!(column(&handoff["requests"], "text"), ["Check"]);
    assert_eq!(column(&handoff["checks"], "ok"), ["false"]);
    let prompt = strings(&handoff["prompt"]);
    assert!(
        prompt.contains("!pytest") && prompt.contains("1 failed"),
        "{prompt}"
    );
}
