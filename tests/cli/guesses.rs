//! What people type before they have read the manual.

use crate::support::{Home, Transcript, column};

fn home() -> Home {
    Home::with(Transcript::new().chat(&["Ask claude about sandbox 3"]))
}

#[test]
fn a_guess_does_what_the_real_spelling_does() {
    let home = home();
    let resume = ["resume", "latest", "--in", "pi", "--dry-run"];
    for (guess, real) in [
        (&["list", "claude"][..], &["claude", "list"][..]),
        (&["list", "codex"], &["codex", "list"]),
        (&["handoff", "claude"], &["claude", "handoff"]),
        (&["show", "claude", "latest"], &["claude", "show"]),
        (&["resume", "claude", "--in", "pi", "--dry-run"], &resume),
        (&["-c", "--in", "pi", "--dry-run"], &resume),
        (&["--continue", "--into", "pi", "--dry-run"], &resume),
        (&["uninstall", "pi"], &["install", "pi", "--uninstall"]),
        (
            &["import", "--in", "pi", "--dry-run"],
            &["import", "--into", "pi", "--dry-run"],
        ),
    ] {
        assert_eq!(home.json(guess), home.json(real), "{guess:?}");
    }
}

#[test]
fn an_agents_name_stays_a_word_where_it_has_to() {
    let home = home();
    assert_eq!(
        column(&home.json(&["search", "claude"])["sessions"], "tool"),
        ["claude"]
    );
    assert!(
        home.error(&["show", "--", "codex"])
            .contains("matched 'codex'")
    );
}

#[test]
fn a_guess_with_two_meanings_names_both() {
    let message = home().error(&["resume", "codex"]);
    assert!(message.contains("`reader codex resume`") && message.contains("--in codex"));
}

#[test]
fn a_small_number_opens_no_session() {
    let failure = home().failure(&["show", "3"]);
    assert!(failure["message"].as_str().unwrap().contains("--turns 3"));
    assert_eq!(
        column(&failure["matches"], "title"),
        ["Ask claude about sandbox 3"]
    );
}

#[test]
fn with_json_a_usage_error_is_json() {
    let home = home();
    for (args, cause) in [
        (&["list", "--limt", "3"][..], "--limt"),
        (&["show", "--turns", "x"], "A..B"),
        (&["frobnicate"], "frobnicate"),
        (&[], "no command"),
    ] {
        let failure = home.failure(args);
        assert_eq!(
            [&failure["error"], &failure["kind"]],
            ["reader_error", "bad_input"]
        );
        assert!(
            failure["message"].as_str().unwrap().contains(cause),
            "{failure}"
        );
    }
}
