//! Kilo Code's database, and telling it from OpenCode's.

use std::fs;

use serde_json::{Value, json};

use crate::support::{APP, Home, column, strings};

const ROOT: &str = ".local/share/kilo";

fn restored(name: &str) -> Home {
    Home::with_fixture(&format!("kilo/{name}"), ROOT)
}

fn ask(home: &Home, args: &[&str]) -> Value {
    home.json(&[args, &["--cwd", "/home/dev/shop"]].concat())
}

/// A session whose messages each have a role and one part, and come a minute apart.
fn session_of(messages: &[(&str, Value)]) -> (Home, rusqlite::Connection) {
    let home = Home::new();
    let tables = format!(
        "CREATE TABLE session (id, parent_id, directory, title, revert, time_created,
             time_updated, time_archived);
         CREATE TABLE message (id, session_id, time_created, time_updated, data);
         CREATE TABLE part (id, message_id, session_id, data);
         CREATE TABLE todo (session_id, content, status, position, time_created);
         INSERT INTO session VALUES ('s', NULL, '{APP}', 'Work', NULL, 1, 1, NULL);"
    );
    let database = home.database(&format!("{ROOT}/kilo.db"), &tables);
    for (minute, (role, part)) in (1..).zip(messages) {
        let id = format!("m{minute}");
        let message = (&id, minute * 60_000, json!({"role": role}).to_string());
        let insert = "INSERT INTO message VALUES (?1, 's', ?2, ?2, ?3)";
        database.execute(insert, message).unwrap();
        let insert = "INSERT INTO part VALUES (?1, ?1, 's', ?2)";
        database.execute(insert, (&id, part.to_string())).unwrap();
    }
    (home, database)
}

fn says(role: &'static str, text: &str) -> (&'static str, Value) {
    (role, json!({"type": "text", "text": text}))
}

fn call(tool: &str, status: &str, input: Value, metadata: Value) -> (&'static str, Value) {
    let state = json!({"status": status, "input": input, "metadata": metadata});
    let part = json!({"type": "tool", "tool": tool, "callID": tool, "state": state});
    ("assistant", part)
}

#[test]
fn a_command_is_a_request_as_it_was_typed() {
    let mut prompt = says("user", "The body of the skill");
    prompt.1["metadata"] = json!({"kilo": {"injected": {"title": "/fix 482"}}});
    assert_eq!(session_of(&[prompt]).0.requests(), ["/fix 482"]);
}

#[test]
fn a_diff_is_made_of_the_clients_own() {
    let done = |tool, input, hunk: &str| {
        let patch = format!("Index: a\n===\n--- a\n+++ a\n{hunk}");
        let metadata = json!({"exists": true, "filediff": {"patch": patch}});
        call(tool, "completed", input, metadata)
    };
    let edit = json!({"filePath": "a.py", "oldString": "1", "newString": "2"});
    let write = json!({"filePath": "b.txt", "content": "new\n"});
    let (home, _) = session_of(&[
        says("user", "Go"),
        done("edit", edit, "@@ -4,3 +4,3 @@\n a\n-x = 1\n+x = 2\n b\n"),
        done("write", write, "@@ -1,1 +1,1 @@\n-old\n+new\n"),
    ]);
    let diff = home.text(&["diff", "--cwd", APP]);
    for text in [
        "@@ -4,3 +4,3 @@\n a\n-x = 1\n",
        "--- a/b.txt",
        "-old\n+new\n",
    ] {
        assert!(diff.contains(text), "{diff}");
    }
}

#[test]
fn the_users_own_command_is_no_call_of_the_models() {
    let mut notice = says("user", "The following tool was executed by the user");
    notice.1["synthetic"] = true.into();
    let command = call("bash", "completed", json!({"command": "ls"}), json!({}));
    let (home, _) = session_of(&[
        says("user", "Go"),
        says("assistant", "Done"),
        notice,
        command,
    ]);
    let show = home.json(&["show", "--cwd", APP]);
    assert_eq!(column(&show["turns"], "text"), ["Go", "Done", "!ls"]);
    assert_eq!(home.handoff()["stopped"]["reason"], "completed");
}

#[test]
fn a_plan_that_could_not_be_written_is_no_plan() {
    let input = json!({"filePath": ".kilo/plans/a.md", "content": "1. Round"});
    let (home, _) = session_of(&[says("user", "Go"), call("write", "error", input, json!({}))]);
    assert!(home.handoff()["plan"].is_null());
}

#[test]
fn the_todos_of_an_undone_turn_are_gone() {
    for (written_at, expected) in [(60_000, &["Round"][..]), (90_000, &[])] {
        let (home, database) = session_of(&[says("user", "Go"), says("user", "Go on")]);
        let insert = "INSERT INTO todo VALUES ('s', 'Round', 'pending', 0, ?1)";
        database.execute(insert, [written_at]).unwrap();
        assert_eq!(column(&home.handoff()["todos"], "text"), expected);
    }
}

#[test]
fn a_renamed_database_is_known_as_its_own_agents() {
    for (agent, case) in [("kilo", "commands"), ("opencode", "quota")] {
        let home = Home::with_fixture(&format!("{agent}/{case}"), "here");
        let copy = home.path.join("copy.db");
        fs::rename(home.path.join(format!("here/{agent}.db")), &copy).unwrap();
        assert_eq!(home.json(&["show", copy.to_str().unwrap()])["tool"], agent);
    }
}

#[test]
fn its_own_variable_names_its_database() {
    let mut home = Home::with_fixture("kilo/commands", "here");
    let database = home.path.join("here/kilo.db").display().to_string();
    home.vars.push(("KILO_DB", database));
    assert_eq!(column(&ask(&home, &["list"])["sessions"], "tool"), ["kilo"]);
}

#[test]
fn a_command_that_it_runs_is_not_taken_for_opencodes() {
    let mut home = Home::with_fixture("opencode/quota", ".local/share/opencode");
    let handoff = ["opencode", "handoff", "--cwd", "/home/dev/notes"];
    home.vars.push(("OPENCODE", "1".into()));
    assert!(!home.run(&handoff).status.success());
    home.vars.push(("KILO", "1".into()));
    assert!(home.run(&handoff).status.success());
}

#[test]
fn a_plan_file_is_the_plan_and_no_change() {
    let handoff = ask(&restored("plan"), &["handoff", "Shop work"]);
    assert!(strings(&handoff["plan"]).contains("1. Round totals"));
    assert!(column(&handoff["files_changed"], "path").is_empty());
}
