//! Why a session is not listed.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, column};

fn of<'a>(report: &'a Value, tool: &str) -> &'a Value {
    let mut agents = report["agents"].as_array().unwrap().iter();
    agents.find(|agent| agent["tool"] == tool).unwrap()
}

#[test]
fn it_tells_of_each_store_and_of_no_session() {
    let mut home = Home::new();
    let mut own = Transcript::new();
    home.add(
        own.chat(&["Plan the takeover"])
            .raw(json!({"type": "hologram"})),
    );
    home.add(Transcript::numbered(2, "/home/dev/merger").chat(&["Hush"]));
    home.write(&Transcript::numbered(3, APP).file(), "not a transcript\n");
    home.vars
        .push(("CODEX_HOME", format!("{}/elsewhere", home.path.display())));

    let report = home.json(&["doctor"]);
    let claude = of(&report, "claude");
    assert_eq!(
        [&claude["sessions"], &claude["sessions_in_project"]],
        [3, 1]
    );
    assert_eq!(
        claude["stores"],
        json!([{"path": "~/.claude", "exists": true, "variable": null}])
    );
    assert_eq!(
        column(&claude["problems"], "code"),
        ["unknown_records_skipped", "unreadable_session"]
    );
    let moved = json!([{"path": "~/elsewhere", "exists": false, "variable": "CODEX_HOME"}]);
    assert_eq!(of(&report, "codex")["stores"], moved);

    for output in [home.text(&["doctor"]), report.to_string()] {
        assert!(output.contains("hologram"), "{output}");
        for private in [
            "takeover",
            "merger",
            "dev",
            "abcd",
            home.path.to_str().unwrap(),
        ] {
            assert!(!output.contains(private), "{private}: {output}");
        }
    }
}

#[cfg(unix)]
#[test]
fn it_tells_of_skills_that_are_edited_missing_or_name_a_program_that_has_moved() {
    let home = Home::new();
    let statuses = || column(&of(&home.json(&["doctor"]), "codex")["installed"], "status");
    assert_eq!(statuses(), [""; 0]);

    let copy = home.write("my tools/.keep", "").with_file_name("reader");
    let mut cp = home.command("cp");
    assert!(
        cp.arg(env!("CARGO_BIN_EXE_reader"))
            .arg(&copy)
            .status()
            .unwrap()
            .success()
    );
    home.command(copy.to_str().unwrap())
        .args(["install", "codex"])
        .output()
        .unwrap();
    assert_eq!(statuses(), ["other_program"; 3]);
    std::fs::remove_file(&copy).unwrap();
    assert_eq!(statuses(), ["program_gone"; 3]);
    assert!(
        home.text(&["doctor"])
            .contains("names ~/my tools/reader, which is gone")
    );

    home.text(&["install", "codex"]);
    assert_eq!(statuses(), ["current"; 3]);
    home.write(".codex/skills/resume-claude/SKILL.md", "Mine");
    std::fs::remove_file(home.path.join(".codex/skills/session-share/SKILL.md")).unwrap();
    assert_eq!(statuses(), ["edited", "current", "missing"]);
}

#[test]
fn an_empty_list_names_its_cause() {
    let mut home = Home::new();
    let hint = |home: &Home, args: &[&str]| home.json(args)["hint"].as_str().unwrap().to_owned();
    assert!(hint(&home, &["list"]).contains("reader doctor"));
    home.add(Transcript::numbered(2, "/home/dev/other").chat(&["Hello"]));
    assert!(hint(&home, &["list"]).contains("Other projects have 1"));
    home.add(Transcript::new().chat(&["Hello"]));
    assert!(hint(&home, &["list", "--branch", "x"]).contains("none meets"));
    assert!(hint(&home, &["codex", "list"]).contains("Other agents have 1"));
    home.vars.push(("CLAUDE_CONFIG_DIR", "/nowhere".into()));
    assert!(
        home.text(&["claude", "list"])
            .contains("where CLAUDE_CONFIG_DIR points, is not there")
    );
}

#[test]
fn a_fresh_install_is_up_to_date_in_every_host() {
    let home = Home::new();
    home.text(&["install", "pi", "dsh", "codex"]);
    let report = home.json(&["doctor"]);
    for host in ["pi", "dsh", "codex"] {
        let mut statuses = column(&of(&report, host)["installed"], "status");
        statuses.dedup();
        assert_eq!(statuses, ["current"], "{host}");
    }
}

#[test]
fn it_names_what_moved_a_store_and_masks_the_project_and_accounts() {
    let mut home = Home::new();
    home.write("work/bigclient/README", "");
    let inside = format!("{}/work/bigclient/.codex", home.path.display());
    home.vars.extend([
        ("CODEX_HOME", inside),
        (
            "PI_CODING_AGENT_SESSION_DIR",
            "/mnt/c/Users/Ada Byron/pi".into(),
        ),
        ("OPENCODE_DB", "/nowhere/x.db".into()),
    ]);
    let report = home.json_in(
        &format!("{}/work/bigclient", home.path.display()),
        &["doctor"],
    );
    for (tool, path, variable) in [
        ("codex", "~/PROJECT/PROJECT/.codex", "CODEX_HOME"),
        ("pi", "/mnt/c/Users/$USER/pi", "PI_CODING_AGENT_SESSION_DIR"),
        ("opencode", "/nowhere/x.db", "OPENCODE_DB"),
    ] {
        let store = json!({"path": path, "exists": false, "variable": variable});
        assert_eq!(of(&report, tool)["stores"][0], store);
        for command in [&["list"][..], &[tool, "list"], &["search", "x"]] {
            assert!(home.text(command).contains(variable), "{command:?}");
        }
    }
}

#[test]
fn archived_sessions_are_counted() {
    let home = Home::with_fixture("codex/by-path-archived", ".codex");
    assert_eq!(of(&home.json(&["doctor"]), "codex")["sessions_hidden"], 1);
    assert!(
        home.text(&["list", "--all"])
            .contains("1 session(s) are archived")
    );
}
