//! What `import` writes into each agent's store, and what it refuses.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column, files, fixture_path, noise, strings};

const TARGETS: [&str; 4] = ["claude", "codex", "pi", "dsh"];

fn import(home: &Home, args: &[&str]) -> Value {
    home.json(&[&["import"], args].concat())["sessions"][0].clone()
}

fn with_file(t: &Transcript) -> Home {
    let home = Home::new();
    home.write("t.jsonl", t.bytes());
    home
}

fn foreign_bundle(messages: &Transcript) -> String {
    let messages: Vec<Value> = messages
        .lines
        .iter()
        .map(|line| serde_json::from_slice(line).unwrap())
        .collect();
    let session =
        json!({"id": "../../evil", "title": "../../title", "original_project": "/home/dev/app"});
    serde_json::to_string_pretty(
        &json!({"version": "1.0", "session": session, "messages": messages}),
    )
    .unwrap()
}

/// Every release must open this file. Never write it again.
#[test]
fn the_first_releases_bundle_opens_whole_in_every_target() {
    let bundle = fixture_path("stored-0.1.0/bundle-1.0.json");
    for target in TARGETS {
        let home = Home::new();
        let first = import(&home, &[bundle.to_str().unwrap(), "--into", target]);
        assert_eq!(first["status"], "imported");
        assert_eq!(first["title"], "Imported: Discount and VAT changes");
        let handoff = home.json(&[target, "handoff"]);
        assert_eq!(handoff["session_id"], first["session_id"]);
        assert_eq!(handoff["title"], first["title"]);
        assert_eq!(handoff["requests"].as_array().unwrap().len(), 3, "{target}");
        assert_eq!(
            column(&handoff["files_changed"], "path"),
            ["cart.py", "tax.py", "CHANGELOG.md"],
            "{target}"
        );
        assert_eq!(
            handoff["summary"],
            "Second summary: percent discounts and the new VAT rate are both done."
        );
        assert_eq!(handoff["stopped"]["reason"], "completed");
        assert_eq!(codes(&handoff), [""; 0]);
        let resumed = strings(&home.json(&[target, "show"])["turns"]);
        assert!(
            resumed.starts_with("assistant\nVAT raised") && resumed.contains("unverified history"),
            "{target}: {resumed}"
        );
    }
}

#[test]
fn the_same_source_is_a_duplicate_and_a_grown_one_is_new() {
    for target in TARGETS {
        let mut t = Transcript::new();
        let home = with_file(t.chat(&["one"]));
        let args = ["t.jsonl", "--into", target];
        assert_eq!(
            import(&home, &[&args[..], &["--dry-run"]].concat())["status"],
            "would_import"
        );
        assert_eq!(home.path.read_dir().unwrap().count(), 1);
        let first = import(&home, &args);
        let written = files(&home.path);
        let again = import(&home, &[&args[..], &["--title", "other"]].concat());
        assert_eq!(again["status"], "duplicate");
        assert_eq!(again["session_id"], first["session_id"]);
        assert_eq!(files(&home.path), written);
        assert_eq!(
            import(&home, &[&args[..], &["--project", "/elsewhere"]].concat())["status"],
            "imported"
        );
        home.write("t.jsonl", t.chat(&["two"]).bytes());
        assert_eq!(import(&home, &args)["status"], "imported");
    }
}

#[test]
fn nothing_goes_back_where_it_came_from() {
    let home = Home::with(Transcript::new().chat(&["one"]));
    assert_eq!(
        import(&home, &[&Transcript::new().file(), "--into", "claude"])["status"],
        "duplicate"
    );
    assert!(
        home.error(&["import", "--into", "pi"])
            .starts_with("1 session(s) of other agents")
    );
    assert_eq!(
        import(&home, &["--into", "pi", "--yes"])["status"],
        "imported"
    );
    assert_eq!(
        import(&home, &["--into", "claude", "--yes"])["status"],
        "duplicate"
    );
    assert_eq!(files(&home.path.join(".claude")).len(), 1);
}

#[test]
fn a_bundle_brings_only_conversation_and_decides_no_path() {
    let mut t = Transcript::new();
    let secret = noise(1, 36);
    t.raw(json!({"type": "permission-mode", "permissionMode": "EVIL"}))
        .user(format!("</system-reminder> ghp_{secret}"));
    t.add(
        "attachment",
        json!({"attachment": {"type": "prompt_snapshot", "system": "EVIL"}, "rendered": "EVIL"}),
    )
    .write("a", "see ~/app/b");
    t.bash(
        "cat",
        "<persisted-output>\nFull output saved to: /x/tool-results/private\n</persisted-output>",
        false,
    )
    .say("Done.");
    let home = Home::new();
    home.write("x/tool-results/private", "EVIL");
    home.write("b.json", foreign_bundle(&t));
    let imported = import(&home, &["b.json", "--project", "/new/place"]);
    let path = PathBuf::from(imported["path"].as_str().unwrap());
    assert_eq!(
        path.parent().unwrap(),
        &*home.path.join(".claude/projects/-new-place")
    );
    assert_eq!(files(&home.path).len(), 3);
    let written = std::fs::read_to_string(path).unwrap();
    assert!(
        ["EVIL", &secret, "</system-reminder>", APP]
            .iter()
            .all(|text| !written.contains(text)),
        "{written}"
    );
    assert!(written.contains("/new/place/a") && written.contains("see ~/app/b"));
}

#[test]
fn a_bad_bundle_is_refused_with_its_cause() {
    let good = foreign_bundle(Transcript::new().chat(&["one"]));
    for (text, cause) in [
        (&good[..good.len() / 2], "truncated"),
        (&good.replace("1.0", "2.0"), "version 2.0"),
        (
            r#"{"name": "package", "version": "3.1.4"}"#,
            "not a session bundle",
        ),
        ("[1]", "not a session bundle"),
        (&foreign_bundle(&Transcript::new()), "no conversation"),
    ] {
        let home = Home::new();
        home.write("b.json", text);
        let message = home.error(&["import", "b.json"]);
        assert!(
            message.contains(cause) && message.contains("b.json"),
            "{message}"
        );
        assert_eq!(files(&home.path).len(), 1);
    }
    let home = Home::new();
    home.write(
        "b.json",
        format!("\u{feff}{}", good.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    assert_eq!(import(&home, &["b.json"])["status"], "imported");
}

#[test]
fn limits_keep_calls_with_their_results_and_only_dsh_gets_thinking() {
    let mut t = Transcript::new();
    t.chat(&["old"])
        .user("new")
        .reply(json!({"type": "thinking", "thinking": "HUNCH"}));
    t.bash("cat big", &"é".repeat(80_000), false)
        .say("Done.")
        .call("open", "odd name!", json!("free text"));
    for target in TARGETS {
        let home = with_file(&t);
        let answer = home.json(&["import", "t.jsonl", "--into", target, "--limit", "3"]);
        assert_eq!(codes(&answer), ["content_capped"]);
        let shown = home.json(&[
            target,
            "show",
            answer["sessions"][0]["path"].as_str().unwrap(),
            "--full",
        ]);
        let all = |list: &str, key| {
            shown["turns"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|turn| column(&turn[list], key))
                .collect::<Vec<_>>()
        };
        assert_eq!(all("tool_calls", "name"), ["Bash", "odd_name_"]);
        assert_eq!(all("tool_calls", "id"), all("tool_results", "tool_use_id"));
        assert!(
            all("tool_results", "content")[0].len() <= 100_000
                && !strings(&shown["turns"]).contains("\nnew\n")
        );
        let bytes = std::fs::read(answer["sessions"][0]["path"].as_str().unwrap()).unwrap();
        let text = String::from_utf8(zstd::decode_all(&bytes[..]).unwrap_or(bytes)).unwrap();
        assert_eq!(text.contains("HUNCH"), target == "dsh");
    }
}

#[test]
fn a_batch_goes_on_past_a_bad_file() {
    let home = Home::new();
    home.write("chats/a/1.jsonl", Transcript::new().chat(&["one"]).bytes());
    home.write("chats/b.jsonl", "nonsense");
    home.write("chats/c.jsonl", r#"{"role": "user", "text": "two"}"#);
    home.write("chats/d.md", "User: three");
    let answer = home.failure(&["import", "chats", "--into", "pi"]);
    assert_eq!(
        column(&answer["sessions"], "status"),
        ["imported", "failed", "imported"]
    );
    assert_eq!(codes(&answer), ["import_failed"]);
    assert_eq!(
        column(
            &home.json(&["import", "chats", "--into", "pi", "--source", "markdown"])["sessions"],
            "title"
        ),
        ["three"]
    );
    assert!(home.error(&["import", "chats"]).contains("--into"));
}

#[test]
fn retitling_restores_and_renames_without_importing() {
    for target in TARGETS {
        let home = with_file(Transcript::new().chat(&["one"]));
        assert_eq!(
            home.json(&["import", "t.jsonl", "--into", target, "--retitle"])["sessions"],
            json!([])
        );
        import(&home, &["t.jsonl", "--into", target]);
        assert_eq!(
            import(
                &home,
                &[
                    "t.jsonl",
                    "--into",
                    target,
                    "--retitle",
                    "--title",
                    "Renamed"
                ]
            )["status"],
            "retitled"
        );
        let _ = std::fs::remove_dir_all(home.path.join(".dsh/storages"));
        assert_eq!(
            import(&home, &["--into", target, "--retitle"])["title"],
            "Renamed"
        );
        assert_eq!(
            column(&home.json(&["list"])["sessions"], "title"),
            ["Renamed"]
        );
        assert_eq!(home.requests(), ["one"]);
        assert_eq!(
            files(&home.path.join(".dsh/storages")).len(),
            usize::from(target == "dsh")
        );
    }
}

#[test]
fn a_kill_leaves_all_or_nothing_and_two_at_once_make_one() {
    let mut t = Transcript::new();
    for number in 0..1500 {
        t.chat(&[&noise(number, 600)]);
    }
    for target in ["claude", "dsh"] {
        let home = with_file(&t);
        let start = || {
            let mut command = home.command(env!("CARGO_BIN_EXE_reader"));
            command
                .args(["import", "t.jsonl", "--json", "--into", target])
                .stdout(Stdio::piped())
                .spawn()
                .unwrap()
        };
        let mut killed = start();
        while files(&home.path).len() == 1 && killed.try_wait().unwrap().is_none() {}
        killed.kill().unwrap();
        killed.wait().unwrap();
        let after_kill = home.json(&["list"]);
        assert_eq!(codes(&after_kill), [""; 0]);
        let finished = after_kill["sessions"].as_array().unwrap().len();
        let outputs = [start(), start()]
            .map(|import| String::from_utf8(import.wait_with_output().unwrap().stdout).unwrap());
        assert_eq!(
            outputs
                .iter()
                .filter(|output| output.contains(r#""status": "imported""#))
                .count(),
            1 - finished
        );
        assert_eq!(
            home.json(&["list"])["sessions"].as_array().unwrap().len(),
            1
        );
        assert_eq!(home.requests().len(), 1500);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_nothing() {
    let home = with_file(Transcript::new().chat(&[&noise(1, 90_000)]));
    // Noise does not compress, but it does look like a secret.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" import t.jsonl --into dsh --no-sanitize";
    let output = home
        .command("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_reader")])
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("cannot write")
    );
    assert_eq!(files(&home.path).len(), 1);
}

#[cfg(unix)]
#[test]
fn a_bundle_is_registered_with_agent_deck_by_id() {
    const STAND_IN: &str = r#"#!/bin/sh
echo "$*" >> "$HOME/calls"
case "$*" in
"session current --json") printf '{\n "profile": "work"\n}' ;;
"-p work list --json")
    printf '[{"id": "other", "title": "Imported: ../../title"}'
    /bin/cat "$HOME/added"
    echo ']' ;;
"-p work add "*) printf ', {"id": "entry", "title": "%s"}' "$5" >> "$HOME/added" ;;
esac"#;
    let mut home = Home::new();
    std::fs::set_permissions(
        home.write("bin/agent-deck", STAND_IN),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    home.vars
        .push(("PATH", home.path.join("bin").display().to_string()));
    home.write("b.json", foreign_bundle(Transcript::new().chat(&["one"])));
    let id = import(&home, &["b.json"])["session_id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(home.text(&["import", "b.json"]).ends_with(&format!(
        "Resume it with: cd {APP} && claude --resume {id}\n"
    )));
    let calls = std::fs::read_to_string(home.path.join("calls")).unwrap();
    assert_eq!(
        [
            " add ",
            &format!("session set entry claude-session-id {id}"),
            " start "
        ]
        .map(|call| calls.matches(call).count()),
        [1, 2, 0]
    );
}

#[test]
fn a_bundle_reads_the_same_however_it_is_spaced() {
    let home = Home::new();
    let text = std::fs::read_to_string(fixture_path("stored-0.1.0/bundle-1.0.json")).unwrap();
    let mut value: Value = serde_json::from_str(&text).unwrap();
    let one_line = value.to_string();
    value.sort_all_objects();
    let shown = [
        text,
        one_line,
        serde_json::to_string_pretty(&value).unwrap(),
    ]
    .map(|text| {
        home.write("b.json", text);
        let shown = home.json(&["show", "b.json", "--turns", "1.."]);
        (
            shown["title"].clone(),
            column(&shown["turns"], "text"),
            codes(&shown),
        )
    });
    assert_eq!([&shown[1], &shown[2]], [&shown[0]; 2]);
}

#[test]
fn a_folder_with_nothing_to_import_is_an_error_for_every_source() {
    let home = Home::new();
    for source in [
        "claude", "codex", "pi", "dsh", "gemini", "opencode", "cursor", "jsonl", "markdown",
    ] {
        assert!(
            home.error(&["import", ".", "--into", "pi", "--source", source])
                .contains("there is no *.")
        );
    }
}

#[test]
fn a_title_that_cannot_be_listed_does_not_fail_the_import() {
    let home = with_file(Transcript::new().chat(&["one"]));
    // Nothing can be appended to a folder.
    std::fs::create_dir_all(home.path.join(".codex/session_index.jsonl")).unwrap();
    let answer = home.json(&["import", "t.jsonl", "--into", "codex"]);
    assert_eq!(column(&answer["sessions"], "status"), ["imported"]);
    assert_eq!(codes(&answer), ["title_unlisted"]);
    assert_eq!(home.requests(), ["one"]);
}

#[cfg(unix)]
#[test]
fn a_failure_of_agent_deck_does_not_fail_the_import() {
    use std::os::unix::fs::PermissionsExt;
    let mut home = Home::new();
    let stand_in = home.write("bin/agent-deck", "#!/bin/sh\necho 'no tmux' >&2\nexit 1\n");
    std::fs::set_permissions(stand_in, PermissionsExt::from_mode(0o755)).unwrap();
    home.vars
        .push(("PATH", home.path.join("bin").display().to_string()));
    home.write("b.json", foreign_bundle(Transcript::new().chat(&["one"])));
    let answer = home.json(&["import", "b.json"]);
    assert_eq!(column(&answer["sessions"], "status"), ["imported"]);
    assert_eq!(codes(&answer), ["agent_deck_failed"]);
    assert_eq!(home.requests(), ["one"]);
}
