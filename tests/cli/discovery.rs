//! Finding a project's sessions, and the one that a reference means.

use serde_json::json;

use crate::support::{APP, Home, Transcript, column};

fn session(number: u32, cwd: &str, title: &str) -> Transcript {
    Transcript::numbered(number, cwd)
        .chat(&["a request"])
        .title(title)
        .clone()
}

fn home_with(sessions: &[Transcript]) -> Home {
    let home = Home::new();
    for session in sessions {
        home.add(session);
    }
    home
}

fn titles(home: &Home, args: &[&str]) -> Vec<String> {
    column(
        &home.json(&[&["claude", "list"], args].concat())["sessions"],
        "title",
    )
}

#[test]
fn a_project_has_the_sessions_that_worked_in_it_or_below() {
    let mut visitor = Transcript::numbered(3, "/home/dev");
    visitor.chat(&["above"]);
    visitor.cwd = APP.into();
    visitor.chat(&["inside"]);
    visitor.cwd = "/home/dev".into();
    visitor.chat(&["above again"]).title("visitor");
    let home = home_with(&[
        session(1, APP, "own"),
        session(2, "/home/dev/app/api", "below"),
        visitor,
        session(4, "/home/dev/app-api", "colliding name"),
        session(5, "/home/dev", "above"),
    ]);
    assert_eq!(titles(&home, &[]), ["visitor", "below", "own"]);
    assert_eq!(titles(&home, &["--limit", "2"]), ["visitor", "below"]);
    assert_eq!(titles(&home, &["--all"]).len(), 5);
    assert_eq!(titles(&home, &["--within-min", "1"]), [""; 0]);
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "cwd"),
        ["/home/dev", "/home/dev/app/api", APP]
    );
}

#[test]
fn a_session_that_moved_here_is_found_when_nothing_else_is() {
    let mut moved = Transcript::numbered(1, "/old/place");
    moved.chat(&["before"]);
    moved.cwd = APP.into();
    moved.chat(&["after"]);
    assert_eq!(titles(&Home::with(&moved), &[]), ["after"]);
}

#[test]
fn folders_are_named_as_the_client_names_them() {
    let long = format!("/home/{}", "資料🚀-directory/".repeat(20));
    let home = Home::new();
    let t = session(1, long.trim_end_matches('/'), "long");
    home.write(
        &format!(
            "{}-1a2b3c/{}.jsonl",
            &t.folder()[..".claude/projects/".len() + 200],
            t.id
        ),
        t.bytes(),
    );
    home.add(&session(2, r"c:\Users\dev\app", "windows"));
    assert_eq!(titles(&home, &["--cwd", &long]), ["long"]);
    assert_eq!(titles(&home, &["--cwd", r"C:\Users\dev\app"]), ["windows"]);
}

#[cfg(unix)]
#[test]
fn a_linked_project_and_a_moved_store_are_followed() {
    let mut home = Home::new();
    let real = home.write("real/file", "").with_file_name("");
    std::os::unix::fs::symlink(&real, home.path.join("link")).unwrap();
    let t = session(1, real.to_str().unwrap().trim_end_matches('/'), "linked");
    home.write(&t.file().replace(".claude", "elsewhere"), t.bytes());
    home.vars.push(("CLAUDE_CONFIG_DIR", "~/elsewhere".into()));
    assert_eq!(titles(&home, &["--cwd", "~/link"]), ["linked"]);
}

#[test]
fn a_title_is_a_rename_then_a_generated_one_then_an_own_summary_then_a_request() {
    let mut t = Transcript::new();
    let home = Home::new();
    let expect = |t: &Transcript, title: &str| {
        home.add(t);
        assert_eq!(titles(&home, &[]), [title]);
        assert_eq!(home.json(&["show", &t.id])["title"], title);
    };
    expect(
        t.chat(&["first", "last\nrequest"])
            .raw(json!({"type": "summary", "summary": "foreign", "leafUuid": "other"})),
        "last request",
    );
    let leaf = t.tip.clone();
    expect(
        t.raw(json!({"type": "summary", "summary": "own", "leafUuid": leaf})),
        "own",
    );
    expect(
        t.raw(json!({"type": "ai-title", "aiTitle": "generated"})),
        "generated",
    );
    t.title("renamed")
        .bash("cat", &"log line\n".repeat(80_000), false);
    expect(
        t.raw(json!({"type": "ai-title", "aiTitle": "newer"})),
        "renamed",
    );
    expect(
        t.title(&"é".repeat(300)),
        &format!("{}...", "é".repeat(200)),
    );
}

#[test]
fn latest_passes_over_empty_sessions_subagents_and_the_caller() {
    let empty = Transcript::numbered(3, APP)
        .user("<command-name>/clear</command-name>")
        .clone();
    let subagent = Transcript::numbered(4, APP)
        .add(
            "user",
            json!({"isSidechain": true, "message": {"content": "x"}}),
        )
        .clone();
    let caller = session(2, APP, "caller");
    let mut home = home_with(&[
        session(1, APP, "wanted"),
        caller.clone(),
        empty,
        subagent,
        session(5, "/other", "other"),
    ]);
    assert_eq!(titles(&home, &[]), ["(untitled)", "caller", "wanted"]);
    assert_eq!(home.json(&["show"])["title"], "caller");
    home.vars.push(("CLAUDE_CODE_SESSION_ID", caller.id));
    for alias in ["", "LATEST", "continue", "-c", "-C", "--Continue"] {
        assert_eq!(
            home.json(&["claude", "show", alias])["title"],
            "wanted",
            "{alias}"
        );
    }
    assert_eq!(
        home.json(&["claude", "show", "--", "-c"])["title"],
        "wanted"
    );
}

#[test]
fn a_reference_is_a_path_an_id_or_part_of_a_title() {
    let far = session(2, "/other", "far away");
    let home = home_with(&[session(1, APP, "Fix the  Rate limiter"), far.clone()]);
    for reference in [
        &far.id,
        &far.id.to_uppercase(),
        &far.id[..6],
        &format!("~/{}", far.file()),
    ] {
        assert_eq!(
            home.json(&["show", reference])["title"],
            "far away",
            "{reference}"
        );
    }
    assert_eq!(
        home.json(&["show", "THE rate   lim"])["title"],
        "Fix the Rate limiter"
    );
    for reference in ["far away", &far.id[..5]] {
        assert!(
            home.error(&["claude", "show", reference])
                .starts_with("no claude session matched")
        );
    }
}

#[test]
fn an_ambiguous_reference_lists_its_matches() {
    let home = home_with(&[
        session(1, APP, "auth: login"),
        session(2, APP, "auth: logout"),
    ]);
    let failure = home.failure(&["claude", "show", "auth"]);
    assert_eq!(failure["error"], "ambiguous_reference");
    assert_eq!(failure["reference"], "auth");
    assert_eq!(
        failure["matches"],
        home.json(&["claude", "list"])["sessions"]
    );
    let plain = home.run(&["claude", "show", "auth"]);
    assert!(
        plain.stdout.is_empty() && String::from_utf8_lossy(&plain.stderr).contains("auth: logout")
    );
}

#[test]
fn options_go_anywhere_and_bad_ones_are_usage_errors() {
    let home = home_with(&[session(1, APP, "list")]);
    assert_eq!(
        home.json(&[
            "--limit",
            "0",
            "claude",
            "--max-tool-chars",
            "9",
            "show",
            "list",
            "--within-min=0"
        ])["title"],
        "list"
    );
    assert_eq!(home.json(&["--max-text-chars", "9", "list"])["tool"], "all");
    assert_eq!(
        home.failure(&["claude", "list", "x"])["error"],
        "reader_error"
    );
    for bad in [
        ["show", "--max-tool-chars", "0"],
        ["list", "--limit", "-1"],
        ["show", "--turns", "3..2"],
        ["show", "--turns", "0"],
    ] {
        let output = home.run(&bad);
        assert!(
            output.status.code() == Some(2) && output.stdout.is_empty(),
            "{bad:?}"
        );
    }
    let mut empty = Home::new().json(&["claude", "list"]);
    assert!(empty.as_object_mut().unwrap().remove("hint").is_some());
    assert_eq!(
        empty,
        json!({"tool": "claude", "cwd": APP, "sessions": [], "elsewhere": [], "warnings": []})
    );
}

#[test]
fn an_error_has_a_kind_and_may_have_a_hint() {
    let mut elsewhere = Transcript::numbered(1, "/home/dev/other");
    let home = Home::with(elsewhere.chat(&["Hello"]));
    let none_here = home.failure(&["show"]);
    assert_eq!(none_here["kind"], "not_found");
    let hint = none_here["hint"].as_str().unwrap();
    assert!(hint.contains("list --all"), "{hint}");

    home.write("taken", "");
    let export = ["export", &elsewhere.id, "--output", "taken/bundle.json"];
    assert_eq!(home.failure(&export)["kind"], "unwritable");
    let backwards = ["show", &elsewhere.id, "--turns", "9.."];
    assert_eq!(home.failure(&backwards)["kind"], "bad_input");
}
