//! dsh's logs.

use serde_json::{Value, json};

use crate::support::{APP, Home, codes, column, json_lines, strings};

fn recorded(name: &str, command: &str) -> Value {
    Home::with_fixture(&format!("dsh/{name}"), ".dsh").json(&[command, "--cwd", "/home/dev/notes"])
}

fn frames(version: i64, prompts: &[&str]) -> Vec<u8> {
    let header = json!({
        "type": "session",
        "version": version,
        "id": "s",
        "createdAt": 1_798_880_000_000i64,
        "cwd": APP,
    });
    let asked = |(seq, text)| {
        json!({
            "type": "user/message",
            "seq": seq,
            "data": {"content": [{"type": "text", "text": text}], "source": {"kind": "user"}},
        })
    };
    let events = [header]
        .into_iter()
        .chain(prompts.iter().enumerate().map(asked));
    events
        .flat_map(|event| zstd::encode_all(format!("{event}\n").as_bytes(), 0).unwrap())
        .collect()
}

#[test]
fn reads_formats_0_and_4() {
    let old = recorded("format-v0", "handoff");
    assert_eq!(old["title"], "Case-insensitive note search");
    assert_eq!(column(&old["files_changed"], "path"), ["notes.py"]);
    assert_eq!(column(&old["checks"], "ok"), ["true"]);
    let quota = recorded("quota", "handoff");
    assert_eq!(
        quota["stopped"],
        json!({"reason": "usage_limit", "detail": "Insufficient Balance", "resets_at": null})
    );
    assert_eq!(
        column(&quota["todos"], "text").last().unwrap(),
        "Write load_notes"
    );
    let compacted = recorded("compaction", "show");
    assert!(
        compacted["summary"]
            .as_str()
            .unwrap()
            .starts_with("Goal: tidy tag parsing")
    );
    assert!(
        !strings(&compacted["turns"]).contains("keep their comma")
            && !strings(&compacted).contains("heron-abacus")
    );
}

#[test]
fn a_torn_last_frame_costs_only_itself_and_the_newest_log_counts() {
    let home = Home::new();
    let log = frames(4, &["one", "two"]);
    home.write(
        ".dsh/sessions/--home-dev-app--/s/session.jsonl.zstd",
        frames(0, &["before the migration"]),
    );
    home.write(
        ".dsh/sessions/--home-dev-app--/s/session.v4.jsonl.zstd",
        &log[..log.len() - 9],
    );
    assert_eq!(home.requests(), ["one"]);
    assert_eq!(codes(&home.handoff()), ["compressed_data_torn"]);
    home.write(
        ".dsh/sessions/--home-dev-app--/s/session.v10.jsonl.zstd",
        frames(10, &["new"]),
    );
    assert_eq!(home.requests(), ["new"]);
    assert_eq!(codes(&home.handoff()), ["unknown_format_version"]);
}

/// A log in which the agent writes `file`, and then starts a subagent.
fn delegating_log(id: &str, parent: Option<&str>, file: &str) -> String {
    let mut header = json!({
        "type": "session",
        "version": 4,
        "id": id,
        "createdAt": 1_780_000_000_000i64,
        "cwd": APP,
    });
    if let Some(parent) = parent {
        header["origin"] = json!("subagent");
        header["parentSession"] = json!(parent);
    }
    let text = json!([{"type": "text", "text": "ok"}]);
    let asks = json!({"content": text, "source": {"kind": "user"}});
    let mut events = vec![header, json!({"type": "user/message", "data": asks})];
    for (name, arguments) in [
        ("write", json!({"file_path": file, "content": "x"})),
        ("subagent", json!({"description": "the rest"})),
    ] {
        let arguments = arguments.to_string();
        let call = json!({"type": "tool-call", "id": name, "name": name, "arguments": arguments});
        let result = json!({"toolCallId": name, "content": text});
        events.push(json!({"type": "assistant/message", "data": {"message": {"content": [call]}}}));
        events.push(json!({"type": "tool/result", "data": {"message": result}}));
    }
    for (seq, event) in events.iter_mut().skip(1).enumerate() {
        event["seq"] = json!(seq);
    }
    json_lines(events)
}

#[test]
fn the_edits_of_subagents_count_at_any_depth() {
    let home = Home::new();
    for (id, parent) in [("a", None), ("b", Some("a")), ("c", Some("b"))] {
        let path = format!(".dsh/sessions/--home-dev-app--/{id}/session.v4.jsonl");
        home.write(&path, delegating_log(id, parent, &format!("{id}.rs")));
    }
    let mut files = column(&home.handoff()["files_changed"], "path");
    files.sort();
    assert_eq!(files, ["a.rs", "b.rs", "c.rs"]);
}
