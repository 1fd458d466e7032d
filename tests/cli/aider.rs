//! Aider's history, which is a file in the project.

use std::fs;

use serde_json::Value;

use crate::support::{Home, codes, column, strings};

const CHAT: &str = "shop/.aider.chat.history.md";
const INPUT: &str = "shop/.aider.input.history";
const START: &str = "\n# aider chat started at 2027-01-04 10:00:00\n\n> Aider v0.86.2  \n";

fn recorded(name: &str) -> Home {
    Home::with_fixture(&format!("aider/{name}"), "shop")
}

fn written(chat: &str) -> Home {
    let home = Home::new();
    home.write(CHAT, format!("{START}{chat}"));
    home
}

fn ask(home: &Home, args: &[&str]) -> Value {
    home.json(&[args, &["--cwd", "~/shop"]].concat())
}

/// A request, and an answer whose edit of `file` is made and committed.
fn edit(file: &str, hash: &str) -> String {
    format!(
        "\n#### Change {file}  \n\n{file}\n```\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n\
         ```\n\n> Tokens: 1 sent, 1 received.  \n> Applied edit to {file}  \n\
         > Commit {hash} Change it  \n"
    )
}

#[test]
fn an_id_opens_its_own_session_as_the_file_grows() {
    let home = recorded("formats");
    let ids = column(&ask(&home, &["list"])["sessions"], "session_id");
    assert_eq!(ids.len(), 4);
    let text = fs::read_to_string(home.path.join(CHAT)).unwrap();
    home.write(
        CHAT,
        format!("{text}{START}\n#### One  \n{START}\n#### Two  \n{START}"),
    );

    assert_eq!(
        ask(&home, &["show", &ids[3]])["title"],
        "Multiply by quantity."
    );
    assert_eq!(ask(&home, &["show", "20270104-100000"])["title"], "One");
    assert_eq!(ask(&home, &["show", "20270104-100000-2"])["title"], "Two");
    let resume = ["resume", &ids[3], "--in", "claude", "--dry-run"];
    assert!(!strings(&ask(&home, &resume)["command"]).contains("history.md"));
    let by_path = ask(&home, &["show", &format!("~/{CHAT}")]);
    assert!(codes(&by_path).contains(&"other_sessions_in_file".into()));
}

#[test]
fn a_prompt_that_nothing_confirms_is_a_warning() {
    let home = recorded("basic");
    assert!(codes(&ask(&home, &["show"])).is_empty());
    // An input history that git tracks may be a stranger's.
    home.write("shop/.git/HEAD", "ref: refs/heads/main\n");
    home.write("shop/.git/index", "DIRC\0.aider.input.history\0");
    assert_eq!(codes(&ask(&home, &["show"])), ["speaker_assumed"]);
    fs::remove_file(home.path.join(INPUT)).unwrap();
    assert_eq!(codes(&ask(&home, &["show"])), ["speaker_assumed"]);
}

#[cfg(unix)]
#[test]
fn no_link_is_followed_out_of_the_project() {
    let home = recorded("basic");
    let move_out = |file: &str, to: &str| {
        fs::rename(home.path.join(file), home.path.join(to)).unwrap();
        std::os::unix::fs::symlink(home.path.join(to), home.path.join(file)).unwrap();
    };
    move_out(INPUT, "input");
    assert_eq!(codes(&ask(&home, &["show"])), ["speaker_assumed"]);
    move_out(CHAT, "chat");
    assert!(column(&ask(&home, &["list"])["sessions"], "title").is_empty());
}

#[test]
fn a_file_outside_the_project_is_not_compared() {
    let home = written(&edit("../secret.txt", "aaaaaaa"));
    home.write("secret.txt", "b\n");
    let files = &ask(&home, &["handoff"])["files_changed"];
    assert_eq!(column(files, "now"), ["unknown"]);
}

#[test]
fn an_undo_takes_back_the_edits_and_their_commit() {
    let undo = "\n#### /undo  \n> Removed: bbbbbbb Change it  \n";
    let home = written(&(edit("a.py", "aaaaaaa") + &edit("b.py", "bbbbbbb") + undo));
    let handoff = ask(&home, &["handoff"]);
    assert_eq!(column(&handoff["files_changed"], "path"), ["a.py"]);
    assert_eq!(handoff["published"].as_array().unwrap().len(), 1);
    assert!(strings(&handoff["prompt"]).contains("The user undid a commit"));
}

#[test]
fn why_it_stopped() {
    let control_c = ">  \n>  \n> ^C again to exit  \n";
    for (end, reason) in [
        (
            format!("Done.\n\n> Tokens: 1 sent.  \n{control_c}"),
            "completed",
        ),
        (
            "Done.\n\n> Tokens: 1 sent.\nCost: $1.  \n".into(),
            "completed",
        ),
        (format!("It sta\n\n{control_c}"), "interrupted"),
        (
            "It\n\n>  \n> Model m has hit a token limit!  \n".into(),
            "api_error",
        ),
        (
            format!("> litellm.RateLimitError: Wait  \n{control_c}"),
            "usage_limit",
        ),
    ] {
        let handoff = ask(&written(&format!("\n#### Go  \n\n{end}")), &["handoff"]);
        assert_eq!(handoff["stopped"]["reason"], reason, "{end}");
    }
}

#[test]
fn a_test_that_may_still_be_running_has_not_passed() {
    for (after, ok) in [("", "null"), ("\n#### /exit  \n", "true")] {
        let home = written(&format!("\n#### Go  \n\n#### /test pytest  \n{after}"));
        assert_eq!(column(&ask(&home, &["handoff"])["checks"], "ok"), [ok]);
    }
}

#[test]
fn it_reads_as_an_editor_saves_it() {
    let home = recorded("basic");
    let original = ask(&home, &["show"]);
    let text = fs::read_to_string(home.path.join(CHAT)).unwrap();
    for saved in [text.replace('\n', "\r\n"), text.replace("  \n", "\n")] {
        home.write(CHAT, format!("\u{FEFF}{saved}"));
        assert_eq!(ask(&home, &["show"]), original);
    }
}

#[test]
fn the_variable_names_another_file() {
    let mut home = recorded("basic");
    fs::rename(home.path.join(CHAT), home.path.join("shop/chat.md")).unwrap();
    home.vars
        .push(("AIDER_CHAT_HISTORY_FILE", "chat.md".into()));
    assert_eq!(
        column(&ask(&home, &["list"])["sessions"], "tool"),
        ["aider"]
    );
}

const LINT_REPORT: &str = "> # Fix any errors below, if possible.\n\n## Running: flake8 a.py\n\n\
    a.py:1:1: F821 undefined name  \nlast line  \n\
    > Fix lint errors in a.py? (Y)es/(N)o [Yes]: n  \n";
const EXIT: &str = "\n#### /exit  \n";

fn started_with(options: &str, chat: &str) -> Value {
    let line = format!("> aider {options}  \n");
    ask(&written(&(line + chat)), &["handoff"])
}

#[test]
fn a_bare_test_passes_only_if_its_command_is_known() {
    let chat = format!("{}\n#### /test  \n{EXIT}", edit("a.py", "aaaaaaa"));
    assert!(!strings(&started_with("", &chat)).contains("It passed"));
    let checks = &started_with("--test-cmd pytest -q --yes", &chat)["checks"];
    assert_eq!(column(checks, "command"), ["pytest -q"]);
    assert_eq!(column(checks, "ok"), ["true"]);
}

#[test]
fn the_tests_after_an_edit_are_a_check() {
    let failure = "> Added 3 lines of output to the chat.  \n\
                   > Attempt to fix test errors? (Y)es/(N)o [Yes]: n  \n";
    let fix = edit("a.py", "bbbbbbb");
    for (after, ok) in [
        (EXIT.into(), "false"),
        (fix.clone(), "null"),
        (fix + EXIT, "true"),
        (format!("\n#### /test  \n{EXIT}"), "true"),
    ] {
        let chat = edit("a.py", "aaaaaaa") + failure + &after;
        let handoff = started_with("--auto-test --test-cmd pytest", &chat);
        assert_eq!(column(&handoff["checks"], "ok"), [ok], "{after}");
    }
}

#[test]
fn a_linters_failure_is_a_check_until_it_may_have_run_again() {
    let chat = format!("{}\n#### /lint  \n{LINT_REPORT}", edit("a.py", "aaaaaaa"));
    let handoff = started_with("", &chat);
    assert_eq!(column(&handoff["checks"], "command"), ["flake8 a.py"]);
    assert_eq!(column(&handoff["checks"], "ok"), ["false"]);
    let shown = ask(&written(&chat), &["show"]);
    assert!(strings(&shown["turns"]).contains("undefined name last line"));

    let again = started_with("", &format!("{chat}\n#### /lint  \n{EXIT}"));
    assert_eq!(column(&again["checks"], "ok"), ["null"]);
}

#[test]
fn an_unconfirmed_handoff_is_a_warning_only_while_its_quotes_are_used() {
    let home = Home::with_fixture("goose/basic", ".local/share/goose/sessions");
    let handoff = home.text(&["handoff", "--cwd", "/home/dev/shop"]);
    let pasted = String::from_iter(handoff.lines().map(|line| format!("#### {line}  \n")));
    home.write(CHAT, format!("{START}\n{pasted}"));
    let is_doubted = || {
        let handoff = ask(&home, &["aider", "handoff", "20270104-100000"]);
        codes(&handoff).contains(&"speaker_assumed".into())
    };
    assert!(!is_doubted());
    fs::remove_dir_all(home.path.join(".local/share/goose")).unwrap();
    assert!(is_doubted());
}
