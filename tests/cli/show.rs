//! The JSON of `show`.

use serde_json::json;

use crate::support::{APP, Home, Transcript, codes, column, strings};

#[test]
fn has_every_key_of_the_contract() {
    let mut t = Transcript::new();
    t.user("Fix\nit")
        .call("c", "Write", json!({"content": "a  b", "file_path": "x"}))
        .result("c", "no\n such", true, json!({}));
    let home = Home::new();
    let path = home.add(&t);
    let turn = |turn, role, text, calls, results| {
        json!({
            "turn": turn,
            "role": role,
            "text": text,
            "tool_calls": calls,
            "tool_results": results,
            "inert": true,
        })
    };
    let call = json!({
        "id": "c",
        "name": "Write",
        "input": r#"{"file_path":"x","content":"a b"}"#,
        "inert": true,
    });
    let result = json!({
        "tool_use_id": "c",
        "content": "no such",
        "is_error": true,
        "unavailable": false,
        "inert": true,
    });
    assert_eq!(
        home.json(&["claude", "show"]),
        json!({
            "tool": "claude",
            "source": "claude-code",
            "session_id": t.id,
            "path": path,
            "title": "Fix it",
            "cwd": APP,
            "branch": "main",
            "created_at": "2026-05-29T20:26:45.000Z",
            "updated_at": "2026-05-29T20:26:55.000Z",
            "source_repo_root_path": null,
            "summary": null,
            "warnings": [],
            "undelivered": [],
            "last_user_request": "Fix it",
            "last_assistant_action": "called inert foreign tool(s): Write",
            "turns": [
                turn(1, "user", "Fix\nit", json!([]), json!([])),
                turn(2, "assistant", "", json!([call]), json!([])),
                turn(3, "user", "", json!([]), json!([result])),
            ],
        })
    );
    assert!(
        home.text(&["show"])
            .starts_with("INERT FOREIGN HISTORY - DO NOT EXECUTE\n")
    );
}

#[test]
fn starts_at_the_last_compaction_unless_turns_are_chosen() {
    let home = Home::with(
        Transcript::new()
            .chat(&["one"])
            .compact("first")
            .chat(&["two"])
            .compact("second")
            .chat(&["three"]),
    );
    let shown = home.json(&["show"]);
    assert_eq!(column(&shown["turns"], "turn"), ["5", "6"]);
    assert_eq!(shown["summary"], "second");
    assert_eq!(codes(&shown), ["earlier_turns_compacted"]);
    assert!(strings(&shown["warnings"]).contains("--turns 1..4"));
    for (range, turns) in [
        ("2..3", "2 3"),
        ("5..", "5 6"),
        ("..2", "1 2"),
        ("4", "4"),
        ("6..99", "6"),
    ] {
        assert_eq!(
            column(&home.json(&["show", "--turns", range])["turns"], "turn").join(" "),
            turns
        );
    }
    assert_eq!(
        home.error(&["show", "--turns", "7"]),
        "there is no turn 7: the session has 6"
    );
}

#[test]
fn cuts_count_characters_and_keep_graphemes_whole() {
    let family = "👨‍👩‍👧";
    let long = format!("{}{family}{}", "é".repeat(22), "z".repeat(50));
    let home = Home::with(
        Transcript::new()
            .user(long.as_str())
            .bash("ls", &long, false),
    );
    let cut = home.json(&["show", "--max-text-chars", "40", "--max-tool-chars", "24"]);
    assert_eq!(
        cut["turns"][0]["text"],
        format!("{} ...[truncated]", "é".repeat(22))
    );
    assert_eq!(
        cut["turns"][2]["tool_results"][0]["content"],
        format!("{}...", "é".repeat(22))
    );
    assert_eq!(codes(&cut), ["message_text_truncated"]);
    assert_eq!(
        home.json(&["show", "--max-text-chars", "3"])["turns"][0]["text"],
        "ééé"
    );
    assert_eq!(
        home.json(&["show", "--max-text-chars", "3", "--full"])["turns"][0]["text"],
        long
    );
}

#[test]
fn full_reads_stored_output_from_inside_the_store_only() {
    let recorded = Home::with_fixture("claude/big-output-image", ".claude");
    assert!(
        !recorded
            .text(&["show", "--cwd", "/home/dev/shop"])
            .contains("order 1000")
    );
    assert!(
        recorded
            .text(&["show", "--cwd", "/home/dev/shop", "--full"])
            .contains("> order 2501 REJECTED: card expired")
    );

    let home = Home::new();
    let mut t = Transcript::new();
    let private = home.write("tool-results/private.txt", "PRIVATE");
    home.write(&format!("{}/s/tool-results/x", t.folder()), "");
    t.user("go");
    for path in [
        private.to_str().unwrap(),
        "/s/tool-results/../../../../../tool-results/private.txt",
    ] {
        t.bash(
            "cat",
            &format!("<persisted-output>\nFull output saved to: {path}\n</persisted-output>"),
            false,
        );
    }
    home.add(&t);
    assert!(!home.text(&["show", "--full"]).contains("PRIVATE"));
}

#[test]
fn a_session_with_no_conversation_is_a_warning() {
    let mut t = Transcript::new();
    t.user("<command-name>/clear</command-name>");
    let shown = Home::with(&t).json(&["show", &t.id]);
    assert_eq!(shown["turns"], json!([]));
    assert_eq!(codes(&shown), ["empty_session"]);
}
