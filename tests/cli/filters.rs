//! Finding sessions by what was done in them, and titles that say what that was.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, column, noise};

fn home() -> Home {
    let home = Home::new();
    let mut edits = Transcript::numbered(1, APP);
    edits
        .title("edits")
        .user("go")
        .write("src/cart.py", "x")
        .bash("cargo  Test --all", "ok", false);
    home.add(edits.say("Done."));

    let mut talks = Transcript::numbered(2, APP);
    talks
        .title("talks")
        .user("Read src/cart.py, and do not cargo test");
    talks.tool(
        "Read",
        json!({"file_path": "src/cart.py"}),
        "x",
        false,
        Value::Null,
    );
    talks.write("src/my_cart.py", "x");
    let input = json!({"file_path": format!("{APP}/src/cart.py"), "content": "y"});
    talks.tool("Write", input, "Error: no", true, Value::Null);
    let refusal = "The user doesn't want to proceed with this tool use.";
    home.add(talks.bash("cargo test", refusal, true).say("As you wish."));

    let mut stops = Transcript::numbered(30, APP);
    stops
        .title("stops")
        .user("go")
        .bash("echo 1 > docs/notes.md", "", false);
    let content = json!([{"type": "text", "text": "You've hit your limit"}]);
    let message = json!({"role": "assistant", "model": "<synthetic>", "content": content});
    let limit = json!({"isApiErrorMessage": true, "error": "rate_limit", "message": message});
    stops.add("assistant", limit);
    let on_branch = String::from_utf8(stops.bytes())
        .unwrap()
        .replace(r#""main""#, r#""fix/tax""#);
    home.write(&stops.file(), on_branch);
    home
}

#[test]
fn each_filter_goes_by_what_really_happened() {
    let home = home();
    for (filter, titles) in [
        (&["--edited", "cart.py"][..], &["edits"][..]),
        (&["--edited", "./src/cart.py"], &["edits"]),
        (&["--edited", r"src\cart.py"], &["edits"]),
        (&["--edited", "/home/dev/app/src/cart.py"], &["edits"]),
        (&["--edited", "art.py"], &[]),
        (&["--edited", "src"], &["talks", "edits"]),
        (&["--edited", "notes.md"], &["stops"]),
        (&["--ran", "cargo test"], &["edits"]),
        (&["--ran", "--all"], &["edits"]),
        (&["--branch", "fix/tax"], &["stops"]),
        (&["--branch", "fix"], &[]),
        (&["--since", "2026-06-10"], &["stops"]),
        (&["--since", "3h"], &[]),
        (&["--since", "9999w"], &["stops", "talks", "edits"]),
        (&["--stopped", "usage-limit"], &["stops"]),
        (&["--stopped", "completed", "--limit", "1"], &["talks"]),
        (&["--edited", "src", "--ran", "cargo"], &["edits"]),
        (&["--edited", "src", "--edited", "docs"], &[]),
    ] {
        for command in [&["list"][..], &["search", "o"]] {
            let found = home.json(&[command, filter].concat());
            assert_eq!(
                column(&found["sessions"], "title"),
                titles,
                "{command:?} {filter:?}"
            );
        }
    }
}

#[test]
fn a_filter_that_cannot_be_read_says_what_can() {
    let home = home();
    for (filter, hint) in [
        (["--since", "lately"], "7d"),
        (["--stopped", "limit"], "usage_limit"),
    ] {
        let failure = home.failure(&[&["list"][..], &filter].concat());
        assert!(failure["hint"].as_str().unwrap().contains(hint));
    }
}

#[test]
fn a_command_is_not_found_by_its_secret() {
    let token = format!("ghp_{}", noise(1, 36));
    let home = Home::with(Transcript::new().user("go").bash(
        &format!("gh login {token}"),
        "",
        false,
    ));
    assert_eq!(
        home.json(&["list", "--ran", &token[..12]])["sessions"],
        json!([])
    );
    assert_eq!(
        column(
            &home.json(&["list", "--ran", "gh login"])["sessions"],
            "title"
        ),
        ["go"]
    );
}

#[test]
fn a_bare_answer_is_a_title_only_if_nothing_says_more() {
    for (requests, title) in [
        (
            &[
                "Add a cache",
                "Now fix the totals",
                "yes",
                "1",
                "Commit and push.",
            ][..],
            "Now fix the totals",
        ),
        (&["Add a cache", "继续"], "Add a cache"),
        (&["Add a cache", "/commit"], "Add a cache"),
        (&["hi", "ok"], "ok"),
        (&["Add a cache", "rebase"], "rebase"),
    ] {
        let home = Home::with(Transcript::new().chat(requests));
        assert_eq!(column(&home.json(&["list"])["sessions"], "title"), [title]);
        assert_eq!(home.json(&["show"])["title"], title);
    }
    let named = Home::with(Transcript::new().chat(&["Add a cache"]).title("commit"));
    assert_eq!(named.json(&["show"])["title"], "commit");

    let pi = Home::new();
    let hello = crate::pi::message("a", None, "user", "hello");
    let task = crate::pi::message("b", Some("a"), "user", "Add a cache");
    crate::pi::add_session(&pi, json!(3), &[hello, task]);
    assert_eq!(
        column(&pi.json(&["list"])["sessions"], "title"),
        ["Add a cache"]
    );
}

#[test]
fn the_projects_own_name_is_no_end_of_a_path() {
    let home = home();
    let count = |path| {
        home.json(&["list", "--edited", path])["sessions"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(["app", "dev", "./cart.py"].map(count), [0; 3]);
    assert_eq!(
        ["app/src/cart.py", "./src/cart.py", "docs"].map(count),
        [1; 3]
    );
}

#[test]
fn a_title_loses_a_password_that_only_its_session_knows() {
    let password = format!("{}7", noise(5, 9));
    let mut t = Transcript::new();
    t.user("Look")
        .bash("cat .env", &format!("DB_PASSWORD={password}"), false);
    let home = Home::with(t.user(format!("Try {password} again")));
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "title"),
        ["Try [REDACTED] again"]
    );
}

#[test]
fn the_users_first_hit_is_kept_after_any_number_of_others() {
    let mut t = Transcript::new();
    t.user("go");
    for _ in 0..30 {
        t.bash("echo giraffe", "", false);
    }
    let found = Home::with(t.user("One giraffe")).json(&["search", "giraffe"]);
    assert_eq!(
        column(&found["sessions"][0]["hits"], "text")
            .last()
            .unwrap(),
        "One giraffe"
    );
}
