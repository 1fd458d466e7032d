//! A project is found under each of its names, and a session wherever it has been.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column, json_lines};

const ID: &str = "11111111-2222-4333-8444-555555555555";
const TIME: &str = "2026-05-04T09:00:00.000Z";
const AGENTS: [&str; 6] = ["claude", "codex", "cursor", "dsh", "gemini", "pi"];

fn listed(home: &Home, project: &str, key: &str) -> Vec<String> {
    let mut values = column(&home.json(&["list", "--cwd", project])["sessions"], key);
    values.sort();
    values
}

fn rollout(id: &str, meta: Value, later: &[Value]) -> String {
    let mut payload = json!({"id": id, "timestamp": TIME});
    payload
        .as_object_mut()
        .unwrap()
        .extend(meta.as_object().unwrap().clone());
    let start = [
        json!({"type": "session_meta", "payload": payload}),
        json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Go"}}),
    ];
    json_lines(start.into_iter().chain(later.iter().cloned()))
}

fn rollout_file(id: &str) -> String {
    format!(".codex/sessions/2026/05/04/rollout-2026-05-04T09-00-00-{id}.jsonl")
}

fn pi_session(cwd: &str) -> String {
    let message = json!({"role": "user", "content": "Go"});
    json_lines([
        json!({"type": "session", "version": 3, "id": ID, "timestamp": TIME, "cwd": cwd}),
        json!({"type": "message", "id": "e", "parentId": null, "message": message}),
    ])
}

fn gemini_session(start: &str, text: &str) -> String {
    json_lines([
        json!({"sessionId": ID, "projectHash": "0", "startTime": start}),
        json!({"id": "m", "timestamp": start, "type": "user", "content": [{"text": text}]}),
    ])
}

/// Adds a session of each of `AGENTS`, filed as its client would for `cwd`.
fn add_sessions(home: &Home, cwd: &str) {
    home.add(Transcript::numbered(1, cwd).chat(&["Go"]));
    home.write(&rollout_file(ID), rollout(ID, json!({"cwd": cwd}), &[]));
    home.write(".gemini/tmp/app/.project_root", cwd);
    home.write(".gemini/tmp/app/chats/s.jsonl", gemini_session(TIME, "Go"));

    let separators = ['/', '\\', ':'];
    let dashed = cwd
        .strip_prefix(separators)
        .unwrap_or(cwd)
        .replace(separators, "-");
    home.write(
        &format!(".pi/agent/sessions/--{dashed}--/s.jsonl"),
        pi_session(cwd),
    );

    let parts: Vec<&str> = cwd
        .split(separators)
        .filter(|part| !part.is_empty())
        .collect();
    let escape = |c: char| match c {
        _ if c.is_ascii() => c.to_string(),
        _ => format!("~{:04X}", u32::from(c)),
    };
    let escaped: String = parts.join("-").chars().map(escape).collect();
    home.write(
        &format!(".dsh/sessions/--{escaped}--/s/session.v4.jsonl"),
        json_lines([
            json!({"type": "session", "version": 4, "id": "s", "createdAt": 1, "cwd": cwd}),
        ]),
    );

    let words = cwd.split(|c: char| !c.is_ascii_alphanumeric());
    let slug = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    let content = json!([{"type": "text", "text": "<user_query>Go</user_query>"}]);
    home.write(
        &format!(".cursor/projects/{slug}/agent-transcripts/{ID}.jsonl"),
        json_lines([json!({"role": "user", "message": {"content": content}})]),
    );
}

#[test]
fn every_agent_finds_a_project_that_it_spelled_otherwise() {
    for (recorded, asked) in [
        ("/home/dev/caf\u{e9}s", "/home/dev/cafe\u{301}s"),
        ("/home/dev/cafe\u{301}s", "/home/dev/caf\u{e9}s"),
        ("/Users/dev/App", "/Users/dev/app"),
        (r"c:\users\dev\app", r"C:\Users\Dev\App"),
        (r"C:\app", r"\\?\C:\app"),
        (r"\\server\share\app", r"\\?\UNC\Server\share\app"),
        (r"\\server\share\app", "//server/share/app"),
        ("/c/Users/dev/app", r"C:\Users\dev\app"),
    ] {
        let home = Home::new();
        add_sessions(&home, recorded);
        assert_eq!(listed(&home, asked, "tool"), AGENTS, "{recorded}");
    }
}

#[test]
fn letter_case_tells_projects_apart_on_linux() {
    let home = Home::new();
    home.add(Transcript::numbered(1, "/home/dev/App").chat(&["Go"]));
    assert_eq!(listed(&home, APP, "tool"), [""; 0]);
}

#[test]
fn a_changed_file_is_shown_within_its_project_however_that_is_spelled() {
    for (recorded, asked) in [
        (r"\\server\share\app", r"\\server\share\app"),
        (r"\\?\c:\app", r"C:\App"),
        ("/home/dev/cafe\u{301}", "/home/dev/caf\u{e9}"),
    ] {
        let home = Home::with(
            Transcript::numbered(1, recorded)
                .user("Go")
                .write("src/A.rs", ""),
        );
        let handoff = home.json(&["handoff", "--cwd", asked]);
        assert_eq!(column(&handoff["files_changed"], "path"), ["src/A.rs"]);
    }
}

#[cfg(unix)]
#[test]
fn every_agent_finds_a_project_from_either_end_of_a_link() {
    for (recorded, asked) in [("real/app", "old-place/app"), ("old-place/app", "real/app")] {
        let home = Home::new();
        let path = |name: &str| format!("{}/{name}", home.path.display());
        home.write("real/app/file", "");
        home.write("real/other/file", "");
        std::os::unix::fs::symlink(path("real"), path("old-place")).unwrap();
        add_sessions(&home, &path(recorded));
        assert_eq!(listed(&home, &path(asked), "tool"), AGENTS, "{recorded}");
        assert_eq!(listed(&home, &path("real/other"), "tool"), [""; 0]);

        home.add(Transcript::numbered(2, &path(asked)).chat(&["Go"]));
        let list = home.json(&["claude", "list", "--cwd", &path(asked)]);
        assert_eq!(list["sessions"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_codex_thread_is_listed_where_it_was_resumed() {
    let home = Home::new();
    let moved = [json!({"type": "turn_context", "payload": {"cwd": APP}})];
    let elsewhere = json!({"cwd": "/other"});
    let path = home.write(&rollout_file(ID), rollout(ID, elsewhere.clone(), &moved));
    assert_eq!(listed(&home, APP, "session_id"), [ID]);
    assert_eq!(listed(&home, "/other", "session_id"), [ID]);
    assert_eq!(codes(&home.handoff()), [""; 0]);

    // Once many threads are newer, it takes the database to point to it.
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(60))
        .unwrap();
    for number in 0..40 {
        let id = format!("{number:08}{}", &ID[8..]);
        home.write(&rollout_file(&id), rollout(&id, elsewhere.clone(), &[]));
    }
    let sql =
        format!("CREATE TABLE threads(id, cwd); INSERT INTO threads VALUES ('{ID}', '{APP}')");
    home.database(".codex/state_5.sqlite", &sql);
    assert_eq!(listed(&home, APP, "session_id"), [ID]);
}

#[test]
fn a_claude_session_that_was_resumed_here_can_be_the_latest() {
    let mut resumed = Transcript::numbered(2, "/other");
    resumed.chat(&["before"]).cwd = APP.into();
    let home = Home::with(resumed.chat(&["after"]));
    home.add(Transcript::new().chat(&["older"]));
    let prompt = json!({"display": "after", "project": APP, "sessionId": resumed.id});
    home.write(".claude/history.jsonl", json_lines([prompt]));
    assert_eq!(home.requests(), ["before", "after"]);
}

#[test]
fn sessions_that_no_user_began_are_found_only_by_id() {
    let in_team =
        |name: Value| json!({"teamName": "t", "agentName": name, "message": {"content": "Go"}});
    let home = Home::new();
    let mut leads = Vec::new();
    for (number, name) in [(1, Value::Null), (2, "team-lead".into())] {
        let mut lead = Transcript::numbered(number, APP);
        home.add(lead.add("user", in_team(name)));
        leads.push(lead.id);
    }
    let mut teammate = Transcript::numbered(3, APP);
    home.add(teammate.add("user", in_team("builder".into())));
    let meta = json!({"cwd": APP, "thread_source": "guardian_review"});
    home.write(&rollout_file(ID), rollout(ID, meta, &[]));
    assert_eq!(listed(&home, APP, "session_id"), leads);
    for id in [&teammate.id, ID] {
        assert_eq!(home.json(&["show", id])["session_id"], id);
    }
}

#[test]
fn a_stub_does_not_stand_in_for_its_session() {
    let mut t = Transcript::new();
    let home = Home::with(t.chat(&["Go"]));
    let stub = json_lines([json!({"type": "permission-mode", "sessionId": t.id})]);
    home.write(&t.file().replace("-app/", "-app-api/"), stub);
    home.write(".gemini/tmp/app/.project_root", APP);
    home.write(".gemini/tmp/app/chats/a.jsonl", gemini_session(TIME, "Go"));
    let stub = gemini_session(
        "2026-05-05T09:00:00Z",
        "<session_context>x</session_context>",
    );
    home.write(".gemini/tmp/app/chats/b.jsonl", stub);
    assert_eq!(
        column(&home.json(&["list", "--all"])["sessions"], "title"),
        ["Go"; 2]
    );
    for id in [&t.id, ID] {
        assert_eq!(
            column(&home.json(&["handoff", id])["requests"], "text"),
            ["Go"]
        );
    }
}

#[test]
fn a_listed_session_opens_by_its_id() {
    let home = Home::new();
    let project = format!("{}/app", home.path.display());
    home.write("app/.pi/settings.json", r#"{"sessionDir": "kept"}"#);
    home.write("app/kept/s.jsonl", pi_session(&project));
    assert_eq!(home.json(&["show", ID, "--cwd", &project])["tool"], "pi");
    let all = home.json(&["list", "--all", "--cwd", &project]);
    assert_eq!(column(&all["sessions"], "session_id"), [ID]);

    let misnamed = rollout_file(&ID.replace('1', "9"));
    home.write(&misnamed, rollout(ID, json!({"cwd": "/other"}), &[]));
    assert_eq!(home.json(&["show", ID])["tool"], "codex");
}

#[test]
fn folders_that_a_setting_or_a_sandbox_chose_are_read() {
    let home = Home::with(Transcript::new().chat(&["usual"]));
    for (number, cwd) in [(2, APP), (3, "/other")] {
        let mut t = Transcript::numbered(number, cwd);
        t.home = "work".into();
        home.add(t.chat(&["named"]));
    }
    home.write(".cache/.gemini/tmp/app/.project_root", APP);
    home.write(
        ".cache/.gemini/tmp/app/chats/s.jsonl",
        gemini_session(TIME, "sandboxed"),
    );
    assert_eq!(listed(&home, APP, "title"), ["named", "sandboxed", "usual"]);

    home.write(".cache/.gemini/tmp/app/chats/old.json", "{}");
    assert_eq!(codes(&home.json(&["list"])), ["old_layout_not_read"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_client_in_another_namespace_counts_as_running() {
    let mut t = Transcript::new();
    let home = Home::with(t.chat(&["Go"]));
    let warnings = |namespace: &str, written: SystemTime| {
        let domain = format!("linux:machine:{namespace}");
        let note = json!({"pid": i32::MAX, "sessionId": t.id, "pidDomain": domain});
        let path = home.write(".claude/sessions/1.json", note.to_string());
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(written).unwrap();
        codes(&home.handoff())
    };
    let own = fs::read_link("/proc/self/ns/pid").unwrap();
    assert_eq!(warnings("pid:[1]", SystemTime::now()), ["client_running"]);
    assert_eq!(warnings("pid:[1]", SystemTime::UNIX_EPOCH), [""; 0]);
    assert_eq!(warnings(own.to_str().unwrap(), SystemTime::now()), [""; 0]);
}
