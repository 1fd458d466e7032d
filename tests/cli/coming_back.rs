//! Work that goes from session to session, and back to one that it has left.

use std::fs;

use serde_json::{Value, json};

use crate::checkouts::Shop;
use crate::support::{Transcript, codes, column};

const FIRST_REQUEST: &str = "Add retries to the checkout, and never touch the events table.";
const LAUNCH: &str = "Take over from another coding agent. Run this command as it is, read all of \
                      its output, and follow the rules in it:";

/// Three sessions, each of which took the work of the one before and wrote a file.
struct Relay {
    shop: Shop,
    sessions: Vec<Transcript>,
}

impl Relay {
    fn new() -> Self {
        let mut relay = Self {
            shop: Shop::new(),
            sessions: Vec::new(),
        };
        for number in 0..3 {
            let mut session = Transcript::numbered(number as u32 + 1, &relay.shop.dir);
            match relay.sessions.last() {
                None => session.user(FIRST_REQUEST),
                Some(source) => {
                    let command = format!("reader claude handoff {}", source.id);
                    let prompt = relay.prompt(number - 1, None);
                    session
                        .user(format!("{LAUNCH} {command}"))
                        .bash(&command, &prompt, false);
                    session
                        .say("Read.")
                        .user(format!("Now do the work of step {number}, please."))
                }
            };
            relay.sessions.push(session);
            relay.work(number, &format!("file{number}.py"));
        }
        relay
    }

    /// The session writes a file, runs its tests and says so.
    fn work(&mut self, number: usize, file: &str) {
        let content = format!("# by session {number}\n");
        self.shop.home.write(&format!("shop/{file}"), &content);
        let session = &mut self.sessions[number];
        session
            .write(file, &content)
            .bash(&format!("pytest {file}"), "1 passed in 0.1s", false);
        self.shop
            .home
            .add(session.say(&format!("I have finished {file}.")));
    }

    /// The session `to` runs the command for the handoff of `from`, and answers.
    fn hand_over(&mut self, from: usize, to: usize) {
        let prompt = self.prompt(from, Some(to));
        let after = self.sessions[from].clone();
        let session = self.sessions[to]
            .go_on_after(&after)
            .user("/resume-session");
        self.shop.home.add(
            session
                .bash("reader handoff", &prompt, false)
                .say("Caught up."),
        );
    }

    fn run(&mut self, args: &[&str], caller: Option<usize>) -> Value {
        let id = caller.map(|number| ("CLAUDE_CODE_SESSION_ID", self.id(number)));
        self.shop.home.vars = Vec::from_iter(id);
        self.shop.home.json_in(&self.shop.dir, args)
    }

    fn handoff(&mut self, number: usize, caller: Option<usize>) -> Value {
        self.run(&["handoff", &self.id(number)], caller)
    }

    fn prompt(&mut self, number: usize, caller: Option<usize>) -> String {
        self.handoff(number, caller)["prompt"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    fn id(&self, number: usize) -> String {
        self.sessions[number].id.clone()
    }

    fn remove(&self, number: usize) {
        fs::remove_file(self.shop.home.path.join(self.sessions[number].file())).unwrap();
    }

    /// For each row of the list, the sessions that it went on in.
    fn marks(&mut self) -> Vec<Vec<String>> {
        let list = self.run(&["list"], None);
        let mut rows = list["sessions"].as_array().unwrap().clone();
        rows.sort_by_key(|row| row["session_id"].to_string());
        rows.iter()
            .map(|row| column(&row["continued_in"], "session_id"))
            .collect()
    }
}

fn unexplained(handoff: &Value) -> Vec<String> {
    let mut files = handoff["worktree"]["uncommitted"]
        .as_array()
        .unwrap()
        .clone();
    files.retain(|file| file["explained"] != true);
    column(&files.into(), "path")
}

#[test]
fn a_chain_carries_each_hops_files_checks_and_last_reply() {
    let mut relay = Relay::new();
    relay.shop.home.write("shop/mine.txt", "");
    let handoff = relay.handoff(2, None);
    for (number, hop) in handoff["inherited"].as_array().unwrap().iter().enumerate() {
        let file = format!("file{number}.py");
        assert_eq!(column(&hop["files_changed"], "path"), [&*file]);
        assert_eq!(column(&hop["files_changed"], "now"), ["as_left"]);
        assert_eq!(column(&hop["checks"], "ok"), ["true"]);
        assert_eq!(column(&hop["checks"], "edits_after"), ["true"]);
        assert_eq!(hop["last_reply"], format!("I have finished {file}."));
        for text in [
            format!("> {file} +1"),
            format!("$ pytest {file}"),
            format!("finished {file}"),
        ] {
            assert!(
                handoff["prompt"].as_str().unwrap().contains(&text),
                "{text}"
            );
        }
    }
    assert_eq!(
        column(&handoff["inherited"], "session_id"),
        [relay.id(0), relay.id(1)]
    );
    assert_eq!(unexplained(&handoff), ["mine.txt"]);

    relay.shop.home.write("shop/file0.py", "changed by hand");
    assert_eq!(
        unexplained(&relay.handoff(2, None)),
        ["file0.py", "mine.txt"]
    );
}

#[test]
fn a_hop_that_is_gone_keeps_its_words_and_hides_no_earlier_one() {
    let mut relay = Relay::new();
    relay.remove(1);
    let handoff = relay.handoff(2, None);
    assert_eq!(
        column(&handoff["inherited"], "is_stored"),
        ["true", "false"]
    );
    assert_eq!(unexplained(&handoff), ["file1.py"]);
    assert_eq!(relay.marks(), [vec![relay.id(2)], vec![]]);
    let prompt = handoff["prompt"].as_str().unwrap();
    assert!(prompt.contains("step 1") && prompt.contains("Its work cannot be read here"));
}

#[test]
fn what_a_hop_did_after_its_handoff_is_not_inherited_but_is_warned_of() {
    let mut relay = Relay::new();
    relay.work(0, "later.py");
    let handoff = relay.handoff(2, None);
    assert_eq!(
        column(&handoff["inherited"][0]["files_changed"], "path"),
        ["file0.py"]
    );
    assert_eq!(codes(&handoff), ["chain_forked"]);
}

#[test]
fn the_first_session_is_told_only_what_it_missed() {
    let mut relay = Relay::new();
    let handoff = relay.run(&["handoff"], Some(0));
    assert_eq!(handoff["catch_up"]["session_id"], relay.id(0));
    assert_eq!(column(&handoff["inherited"], "session_id"), [relay.id(1)]);
    assert_eq!(unexplained(&handoff), [""; 0]);
    let prompt = handoff["prompt"].as_str().unwrap();
    assert!(!prompt.contains("events table") && prompt.contains("This is a catch-up"));
    for text in ["step 1", "step 2", "finished file1.py", "finished file2.py"] {
        assert!(prompt.contains(text), "{text}");
    }

    assert_eq!(relay.handoff(2, Some(1))["inherited"], json!([]));
    for option in ["--no-catch-up", "--standalone"] {
        let whole = relay.run(&["handoff", option], Some(0));
        assert!(
            whole["prompt"].as_str().unwrap().contains(FIRST_REQUEST),
            "{option}"
        );
    }
}

#[test]
fn an_agent_within_another_gets_all_of_it() {
    let mut relay = Relay::new();
    let callers = [
        ("CLAUDE_CODE_SESSION_ID", relay.id(0)),
        ("PI_SESSION_ID", "p".into()),
    ];
    relay.shop.home.vars = callers.into();
    let handoff = relay.shop.home.json_in(&relay.shop.dir, &["handoff"]);
    assert_eq!(handoff["catch_up"], Value::Null);
}

#[test]
fn a_handoff_stays_the_same_once_its_reader_has_it() {
    let mut relay = Relay::new();
    let before = relay.prompt(2, Some(0));
    relay.hand_over(2, 0);
    assert_eq!(relay.prompt(2, Some(0)), before);
}

#[test]
fn a_second_round_trip_tells_nothing_twice_and_loses_nothing() {
    let mut relay = Relay::new();
    relay.hand_over(2, 0);
    relay.sessions[0].user("Back home, so add the logging too.");
    relay.work(0, "logging.py");

    let to_last = relay.handoff(0, Some(2));
    assert_eq!(to_last["inherited"], json!([]));
    assert_eq!(column(&to_last["files_changed"], "path"), ["logging.py"]);
    assert_eq!(unexplained(&to_last), [""; 0]);
    let prompt = to_last["prompt"].as_str().unwrap();
    assert!(prompt.contains("add the logging") && !prompt.contains("events table"));

    relay.hand_over(0, 2);
    let to_stranger = relay.prompt(2, None);
    for words in ["events table", "step 1", "step 2", "add the logging"] {
        assert_eq!(to_stranger.matches(words).count(), 1, "{words}");
    }
}

#[test]
fn a_session_says_where_it_went_on_until_it_takes_the_work_back() {
    let mut relay = Relay::new();
    assert_eq!(
        relay.marks(),
        [vec![relay.id(1)], vec![relay.id(2)], vec![]]
    );
    let handoff = relay.handoff(0, None);
    assert_eq!(
        column(&handoff["continued_in"], "session_id"),
        [relay.id(1)]
    );
    assert_eq!(codes(&handoff), ["continued_elsewhere"]);
    let newest = format!("The newest is session {}", relay.id(2));
    assert!(handoff["prompt"].as_str().unwrap().contains(&newest));
    let list = relay.shop.home.text(&["list", "--cwd", &relay.shop.dir]);
    assert_eq!(list.matches("(went on in claude").count(), 2);

    relay.hand_over(2, 0);
    assert_eq!(
        relay.marks(),
        [vec![], vec![relay.id(2)], vec![relay.id(0)]]
    );
}

#[test]
fn a_handoff_that_a_tool_only_read_marks_nothing() {
    let mut relay = Relay::new();
    let prompt = relay.prompt(2, None);
    let mut reader = Transcript::numbered(4, &relay.shop.dir);
    relay.shop.home.add(
        reader
            .user("Look")
            .bash("cat h.md", &prompt, false)
            .say("Seen."),
    );
    assert_eq!(relay.marks()[2], [""; 0]);
}

#[test]
fn a_launched_session_is_titled_after_its_work() {
    let mut relay = Relay::new();
    let title = format!("Claude Code: {FIRST_REQUEST}");
    for name in [
        "Take over from another coding agent",
        "Handoff from Codex 0a1b",
        "/resume-claude",
        "[reader-handoff v1 claude 0a1b] # Handoff from Claude Code You are",
    ] {
        relay.shop.home.add(relay.sessions[1].title(name));
        relay.shop.home.add(relay.sessions[2].title(name));
        let list = relay.run(&["list"], None);
        assert_eq!(
            column(&list["sessions"], "title"),
            [&title, &title, FIRST_REQUEST]
        );
        assert_eq!(relay.run(&["show"], None)["title"], title);
    }
    // What the source goes on to is none of the later session's business.
    relay
        .shop
        .home
        .add(relay.sessions[0].user("Draft my letter of resignation."));
    assert_eq!(relay.run(&["show", &relay.id(2)], None)["title"], title);
}

#[test]
fn a_launched_session_that_still_waits_for_its_handoff_is_titled_without_secrets() {
    let shop = Shop::new();
    let mut source = Transcript::numbered(1, &shop.dir);
    source.user("Log in with plumtreehorse42");
    shop.home
        .add(source.bash("cat .env", "DB_PASSWORD=plumtreehorse42", false));
    let launch = format!(
        "{LAUNCH} reader claude handoff {} --note='Only review'",
        source.id
    );
    shop.home
        .add(Transcript::numbered(2, &shop.dir).user(launch));
    let shown = shop.home.json_in(&shop.dir, &["show"]);
    assert_eq!(shown["title"], "Claude Code: Log in with [REDACTED]");
}

#[test]
fn words_that_came_later_in_another_session_are_marked_as_newer() {
    let mut relay = Relay::new();
    relay.hand_over(2, 0);
    relay.sessions[0].user("Drop the queue after all.");
    relay.work(0, "plain.py");
    relay.hand_over(0, 2);
    let prompt = relay.prompt(2, None);
    let (before, after) = prompt
        .split_once("The words from here on are NEWER")
        .unwrap();
    assert!(before.contains("events table") && after.contains("Drop the queue"));
    assert!(after.starts_with(" than those of the Claude Code session above up to its turn 5"));
}

#[test]
fn a_hops_commits_todos_and_later_check_are_told() {
    let mut relay = Relay::new();
    let todos = json!({"todos": [{"content": "Write the changelog", "status": "pending"}]});
    relay.sessions[2].tool("TodoWrite", todos, "ok", false, Value::Null);
    relay.sessions[2].bash(
        "git commit -m Retry",
        "[main 1a2b3c4] Retry\n 1 file changed",
        false,
    );
    relay.sessions[0]
        .bash("pytest file2.py", "1 failed in 0.1s", true)
        .say("It fails.");
    relay.shop.home.add(&relay.sessions[0]);
    relay.work(2, "file2.py");
    relay.hand_over(2, 0);
    let prompt = relay.prompt(0, None);
    for text in [
        "commit 1a2b3c4 Retry",
        "[pending] Write the changelog",
        "passed:\n> $ pytest file2.py",
    ] {
        assert!(prompt.contains(text), "{text}");
    }
    assert!(!prompt.contains("FAILED, files edited since:"));
}

#[test]
fn a_second_catch_up_has_only_what_is_new() {
    let mut relay = Relay::new();
    relay.hand_over(2, 0);
    relay
        .shop
        .home
        .add(relay.sessions[0].user("/resume-session"));
    assert!(
        relay
            .prompt(2, Some(0))
            .contains("Nothing has happened in it since")
    );
    relay.work(2, "more.py");
    let prompt = relay.prompt(2, Some(0));
    assert!(prompt.contains("finished more.py") && !prompt.contains("finished file"));
}

#[test]
fn a_caller_that_gets_an_unrelated_session_is_told_where_its_own_work_went() {
    let mut relay = Relay::new();
    relay
        .shop
        .home
        .add(Transcript::numbered(4, &relay.shop.dir).chat(&["What is 2+2?"]));
    let handoff = relay.run(&["handoff"], Some(0));
    assert_eq!(handoff["title"], "What is 2+2?");
    assert!(column(&handoff["warnings"], "message")[0].contains(&relay.id(2)));
}

#[test]
fn a_rewound_hop_is_warned_of() {
    let mut relay = Relay::new();
    relay.sessions[1].tip = Value::Null;
    relay
        .shop
        .home
        .add(relay.sessions[1].chat(&["Something else entirely"]));
    assert_eq!(codes(&relay.handoff(2, None)), ["chain_forked"]);
}

#[test]
fn inherited_words_that_are_left_out_are_fetched_from_their_own_session() {
    let mut relay = Relay::new();
    for number in 0..60 {
        relay.sessions[2].chat(&[&format!(
            "Rule {number}: {}",
            "keep this in mind. ".repeat(30)
        )]);
    }
    relay.shop.home.add(&relay.sessions[2]);
    relay.hand_over(2, 0);
    let prompt = relay.prompt(0, None);
    let (_, left_out) = prompt.split_once("## Left out").unwrap();
    assert!(
        left_out
            .lines()
            .nth(1)
            .unwrap()
            .contains(&format!("show {} --turns", relay.id(2)))
    );
}

#[test]
fn an_imported_or_exported_chain_has_each_request_once() {
    let mut relay = Relay::new();
    relay.hand_over(2, 0);
    let bundle = relay.run(&["export", &relay.id(0)], None)["path"].clone();
    let bundle = bundle.as_str().unwrap();
    let imported = relay.run(&["import", bundle, "--into", "pi", "--no-start"], None);
    for reference in [
        bundle,
        imported["sessions"][0]["session_id"].as_str().unwrap(),
    ] {
        let handoff = relay.run(&["handoff", reference], None);
        assert_eq!(
            column(&handoff["inherited"], "session_id"),
            [relay.id(1), relay.id(2)]
        );
    }
}

#[test]
fn resuming_in_its_own_agent_resumes_the_session_itself() {
    let mut relay = Relay::new();
    let mut arguments = |number: usize, more: &[&str]| {
        let id = relay.id(number);
        let args = [&["resume", &id, "--in", "claude", "--dry-run"], more].concat();
        let command = relay.run(&args, None)["command"].clone();
        let words: Vec<String> = serde_json::from_value(command).unwrap();
        (id, words[1..].to_vec())
    };
    let (newest, words) = arguments(2, &[]);
    assert_eq!(words, ["--resume", &newest]);
    assert_eq!(
        arguments(2, &["--note", "-v fails"]).1,
        ["--resume", &newest, " -v fails"]
    );
    assert!(arguments(2, &["--new"]).1[0].starts_with(LAUNCH));

    let (first, words) = arguments(0, &[]);
    assert_eq!(words[..2], ["--resume", &first]);
    assert!(words[2].starts_with(LAUNCH) && words[2].contains(&newest));
}

#[test]
fn an_earlier_session_that_is_still_open_is_warned_of_unless_it_is_the_reader() {
    let mut relay = Relay::new();
    let note = json!({"pid": std::process::id(), "sessionId": relay.id(0)});
    relay
        .shop
        .home
        .write(".claude/sessions/1.json", note.to_string());
    assert!(
        relay
            .prompt(2, None)
            .contains("Two agents may then edit one tree")
    );
    let resume = ["resume", "latest", "--in", "pi", "--dry-run"];
    assert_eq!(codes(&relay.run(&resume, None)), ["client_running"]);
    assert_eq!(codes(&relay.handoff(2, Some(0))), [""; 0]);
}
