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
