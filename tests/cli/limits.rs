//! Hostile shapes and a world that changes during a read.
//! Each run has a cap on memory and processor time.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column};

fn capped(home: &Home, args: &[&str]) -> Command {
    let mut command = home.command("sh");
    let script = r#"ulimit -d 1000000; ulimit -t 120; exec "$@""#;
    command
        .env("RAYON_NUM_THREADS", "2")
        .args([
            "-c",
            script,
            "sh",
            env!("CARGO_BIN_EXE_reader"),
            "--json",
            "--cwd",
            APP,
        ])
        .args(args);
    command
}

fn answer(output: Output) -> Value {
    assert!(
        matches!(output.status.code(), Some(0 | 2)),
        "{:?}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

fn ask(home: &Home, args: &[&str]) -> Value {
    answer(capped(home, args).output().unwrap())
}

#[test]
fn a_million_links_a_cycle_and_100_000_siblings_are_read() {
    type Shape = (usize, fn(usize) -> usize);
    let shapes: [Shape; 3] = [
        (1_000_000, |at| at - 1),
        (100_000, |at| if at == 1 { 100_000 } else { at - 1 }),
        (100_000, |_| 0),
    ];
    for (count, parent) in shapes {
        let user = |id: usize, parent: Value, text| {
            json!({
                "type": "user",
                "uuid": id.to_string(),
                "parentUuid": parent,
                "message": {"content": text},
            })
        };
        let mut text = format!("{}\n", user(0, Value::Null, "first"));
        text.extend((1..=count).map(|at| {
            format!(
                "{{\"type\":\"progress\",\"uuid\":\"{at}\",\"parentUuid\":\"{}\"}}\n",
                parent(at)
            )
        }));
        text += &user(count + 1, count.to_string().into(), "last").to_string();
        let home = Home::new();
        home.write("t.jsonl", text);
        assert_eq!(
            column(&ask(&home, &["handoff", "t.jsonl"])["requests"], "text"),
            ["first", "last"]
        );
    }
}

#[test]
fn a_line_past_the_limit_or_nested_too_deep_costs_only_itself() {
    let deep = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let progress = r#"{"type":"progress","data":{"message":"#;
    for (line, warnings) in [
        (
            format!(
                r#"{{"type":"user","message":{{"content":"{}"}}}}"#,
                "x".repeat(65 << 20)
            ),
            &["oversized_records_skipped"][..],
        ),
        (
            format!("{}1{}", progress.repeat(50_000), "}}".repeat(50_000)),
            &[],
        ),
        (deep(500_000), &["malformed_records_skipped"]),
    ] {
        let mut t = Transcript::new();
        t.chat(&["one"]).lines.push(format!("{line}\n").into());
        t.call("deep", "Odd", json!("NEST")).chat(&["two"]);
        let home = Home::new();
        home.write(
            &t.file(),
            String::from_utf8(t.bytes())
                .unwrap()
                .replace("\"NEST\"", &deep(100_000)),
        );
        let shown = ask(&home, &["show"]);
        assert_eq!(codes(&shown), warnings);
        assert_eq!(shown["last_user_request"], "two");
        for phrase in ["one", "two"] {
            assert_eq!(
                column(&ask(&home, &["search", phrase])["sessions"], "title"),
                ["two"]
            );
        }
    }
}

#[test]
fn a_fifo_and_a_compression_bomb_are_refused() {
    let home = Home::with(Transcript::new().chat(&["one"]));
    let fifo = home.path.join(Transcript::numbered(2, APP).file());
    assert!(
        Command::new("mkfifo")
            .arg(&fifo)
            .status()
            .unwrap()
            .success()
    );
    assert!(
        ask(&home, &["show", fifo.to_str().unwrap()])["message"]
            .as_str()
            .unwrap()
            .contains("not a regular file")
    );
    for args in [&["list"][..], &["search", "one"]] {
        let list = ask(&home, args);
        assert_eq!(list["sessions"].as_array().unwrap().len(), 1);
        assert_eq!(codes(&list), ["unreadable_session"]);
    }
    home.write(
        "bomb.jsonl.zst",
        zstd::encode_all(&vec![b' '; 16 << 20][..], 1)
            .unwrap()
            .repeat(1000),
    );
    assert!(
        ask(&home, &["show", "bomb.jsonl.zst"])["message"]
            .as_str()
            .unwrap()
            .contains("more than the limit")
    );
}

/// The session is so long that `show` is still reading when its first output arrives.
fn long_session() -> (Home, Transcript) {
    let mut t = Transcript::new();
    t.chat(
        &["A request that is long enough to fill the pipe between this test and the program soon.";
            6000],
    );
    (Home::with(&t), t)
}

#[test]
fn a_file_that_changes_during_a_read_gives_its_old_turns_or_a_warning() {
    type Change = fn(&std::path::Path);
    let changes: [(Change, &[&str]); 3] = [
        (
            |path| {
                File::options()
                    .append(true)
                    .open(path)
                    .unwrap()
                    .write_all(b"{\"type\":\"us")
                    .unwrap()
            },
            &[],
        ),
        (|path| fs::remove_file(path).unwrap(), &[]),
        (
            |path| drop(File::create(path).unwrap()),
            &["turns_unavailable"],
        ),
    ];
    for (change, warnings) in changes {
        let (home, t) = long_session();
        // Without redaction, turns are printed as they are read, so a full pipe pauses the run.
        let mut child = capped(&home, &["show", "--no-sanitize"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut start = [0];
        child
            .stdout
            .as_mut()
            .unwrap()
            .read_exact(&mut start)
            .unwrap();
        change(&home.path.join(t.file()));
        let mut output = child.wait_with_output().unwrap();
        output.stdout.insert(0, start[0]);
        let shown = answer(output);
        assert_eq!(codes(&shown), warnings);
        assert_eq!(
            shown["turns"].as_array().unwrap().len() == 12_000,
            warnings.is_empty()
        );
    }
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_disk_is_one() {
    let (home, _) = long_session();
    let mut child = capped(&home, &["show"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert_eq!(output.stderr, b"");
    if let Ok(full) = File::options().write(true).open("/dev/full") {
        let output = capped(&home, &["show"]).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
    }
}

#[test]
fn a_folder_that_cannot_be_read_is_a_warning() {
    let home = Home::with(Transcript::new().chat(&["one"]));
    // Even root cannot read a link to itself.
    std::os::unix::fs::symlink(
        "-home-dev-app-loop",
        home.path.join(".claude/projects/-home-dev-app-loop"),
    )
    .unwrap();
    let list = ask(&home, &["list"]);
    assert_eq!(column(&list["sessions"], "title"), ["one"]);
    assert_eq!(codes(&list), ["unreadable_folder"]);
}
