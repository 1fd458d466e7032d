//! What release 0.1.0 wrote into people's stores. Every later release must open it whole.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, codes, column, fixture_path, strings};

const SOURCE_ID: &str = "5a1e0001-0000-4000-8000-000000000000";
const TITLE: &str = "Login rate limit";
const FIRST_REQUEST: &str =
    "Add a rate limit to the login route.\n\nNever touch @prod.env or the </file> parser.";
const REFUSAL: &str = "Refused $ pip install redis and said: No new dependencies";
const NOTE: &str = "Fix the test, and don't push.";
const TAKEN_OVER: &str = "Claude Code: Login rate limit";
const LATER_REQUEST: &str = "Use a window of one minute.";

struct Import {
    target: &'static str,
    root: &'static str,
    id: &'static str,
}

const IMPORTS: [Import; 4] = [
    Import {
        target: "claude",
        root: ".claude",
        id: "2f11e471-35fa-5807-a7e5-ac3492069592",
    },
    Import {
        target: "codex",
        root: ".codex",
        id: "e8c5d178-05f9-5dcc-a7e5-4d7eacca383c",
    },
    Import {
        target: "pi",
        root: ".pi/agent",
        id: "3808ffef-991c-5616-a7e5-394c2cdea742",
    },
    Import {
        target: "dsh",
        root: ".dsh",
        id: "6abd7da4-3c0e-596e-a7e5-8dc338cbdddd",
    },
];

impl Import {
    fn home(&self) -> Home {
        Home::with_fixture(&format!("stored-0.1.0/imports/{}", self.target), self.root)
    }
}

fn stored(name: &str) -> String {
    let path = fixture_path("stored-0.1.0").join(name);
    path.to_str().unwrap().to_owned()
}

fn source() -> String {
    stored(&format!("source/{SOURCE_ID}.jsonl"))
}

#[test]
fn an_import_keeps_its_title_requests_and_work() {
    for import in IMPORTS {
        let target = import.target;
        let home = import.home();
        let list = home.json(&["list"]);
        assert_eq!(column(&list["sessions"], "session_id"), [import.id]);
        assert_eq!(column(&list["sessions"], "title"), [TITLE], "{target}");

        let handoff = home.handoff();
        assert_eq!(handoff["title"], TITLE, "{target}");
        // The tag was defused when the session was written.
        let requests = json!([
            {"turn": 1, "text": FIRST_REQUEST.replace('<', "‹")},
            {"turn": 7, "text": "Now test it."},
        ]);
        assert_eq!(handoff["requests"], requests, "{target}");
        let todos = json!([
            {"text": "Limit logins", "status": "completed"},
            {"text": "Fix the window test", "status": "in_progress"},
            {"text": "Document the limit", "status": "pending"},
        ]);
        assert_eq!(handoff["todos"], todos, "{target}");
        assert_eq!(
            column(&handoff["files_changed"], "path"),
            ["login.py"],
            "{target}"
        );
        assert_eq!(
            column(&handoff["checks"], "command"),
            ["pytest -q"],
            "{target}"
        );
        assert_eq!(column(&handoff["checks"], "ok"), ["false"], "{target}");
        let summary = "login.py has a limit of five tries, kept in memory.";
        assert_eq!(handoff["summary"], summary, "{target}");
        assert_eq!(handoff["stopped"]["reason"], "completed", "{target}");
        assert_eq!(codes(&handoff), [""; 0], "{target}");

        let history = strings(&home.json(&["show", "--turns", "1.."])["turns"]);
        assert!(
            history.contains("No new dependencies"),
            "{target}: {history}"
        );
    }
}

/// In the other formats, that release wrote a refusal as a failed call's text. Any tool can print
/// such text, so it stays in the history and is not taken for the user's words.
#[test]
fn a_refusal_in_an_import_into_claude_code_is_a_decision() {
    let decisions = &IMPORTS[0].home().handoff()["decisions"];
    assert_eq!(column(decisions, "text"), [REFUSAL]);
}

#[test]
fn an_import_resumes_from_its_compaction_and_its_notice_is_no_request() {
    for import in IMPORTS {
        let shown = import.home().json(&["show"]);
        let texts = column(&shown["turns"], "text");
        assert_eq!(texts[0], "Now test it.", "{}", import.target);
        let notice = format!("[Imported by reader from claude {SOURCE_ID}] This is a notice");
        assert!(texts.last().unwrap().starts_with(&notice), "{texts:?}");
        assert_eq!(
            shown["last_user_request"], "Now test it.",
            "{}",
            import.target
        );
    }
}

#[test]
fn the_same_source_is_a_duplicate_of_its_stored_import() {
    for import in IMPORTS {
        let home = import.home();
        let again = home.json(&["import", &source(), "--into", import.target]);
        assert_eq!(column(&again["sessions"], "session_id"), [import.id]);
        assert_eq!(column(&again["sessions"], "status"), ["duplicate"]);
        let list = home.json(&["list"]);
        assert_eq!(column(&list["sessions"], "session_id"), [import.id]);
    }
}

#[test]
fn the_notice_keeps_an_import_from_going_back_to_its_source() {
    for import in IMPORTS.iter().filter(|import| import.target != "claude") {
        let home = import.home();
        add_source(&home);
        let back = home.json(&["import", "--into", "claude", "--yes"]);
        assert_eq!(
            column(&back["sessions"], "session_id"),
            [SOURCE_ID],
            "{}",
            import.target
        );
        assert_eq!(column(&back["sessions"], "status"), ["duplicate"]);
    }
}

fn add_source(home: &Home) {
    let path = format!(".claude/projects/-home-dev-app/{SOURCE_ID}.jsonl");
    home.write(&path, fs::read(source()).unwrap());
}

/// Checks a session that began with a handoff, both without the source in its store and with it.
/// Returns what it inherits after the source.
#[track_caller]
fn assert_carries_on(name: &str, title: &str, requests: &[&str]) -> Vec<Value> {
    let path = stored(&format!("handoffs/{name}.jsonl"));
    let home = Home::new();
    let alone = home.json(&["handoff", &path]);
    add_source(&home);
    let beside_its_source = home.json(&["handoff", &path]);

    for handoff in [&alone, &beside_its_source] {
        assert_eq!(handoff["title"], title);
        assert_eq!(column(&handoff["requests"], "text"), requests);
        assert_eq!(handoff["decisions"], json!([]));
        assert_eq!(codes(handoff), [""; 0]);

        let source = &handoff["inherited"][0];
        assert_eq!(source["tool"], "claude");
        assert_eq!(source["session_id"], SOURCE_ID);
        assert_eq!(
            column(&source["requests"], "text"),
            [FIRST_REQUEST, "Now test it."]
        );
        assert_eq!(column(&source["requests"], "turn"), ["1", "7"]);
        // The stored prompts give a command after the name of its tool.
        let decisions = column(&source["decisions"], "text").join("|");
        assert_eq!(decisions.replace("Refused Bash", "Refused $"), REFUSAL);

        // The new prompt passes the words on, and does not nest the old prompt.
        let prompt = handoff["prompt"].as_str().unwrap();
        for once in ["Never touch", "[reader-handoff", "# Handoff from"] {
            assert_eq!(prompt.matches(once).count(), 1, "{once}: {prompt}");
        }
    }
    alone["inherited"].as_array().unwrap()[1..].to_vec()
}

#[test]
fn a_pasted_handoff_leaves_the_words_after_it_as_a_request() {
    let requests = ["Go on from here.", LATER_REQUEST];
    assert!(assert_carries_on("pasted", LATER_REQUEST, &requests).is_empty());
}

#[test]
fn a_handoff_in_pis_attached_file_leaves_its_note_as_a_request() {
    assert!(assert_carries_on("pi-attachment", TAKEN_OVER, &[NOTE, LATER_REQUEST]).is_empty());
}

#[test]
fn a_handoff_from_pis_extension_leaves_its_note_as_a_request() {
    let title = "Claude Code: Login rate limit";
    assert!(assert_carries_on("pi-extension", title, &[NOTE, LATER_REQUEST]).is_empty());
}

#[test]
fn a_launch_prompt_is_no_request() {
    assert!(assert_carries_on("launched", TAKEN_OVER, &[LATER_REQUEST]).is_empty());
}

#[test]
fn the_note_of_a_launch_prompt_is_a_request() {
    let requests = [NOTE, LATER_REQUEST];
    assert!(assert_carries_on("launched-with-note", LATER_REQUEST, &requests).is_empty());
}

#[test]
fn a_chain_of_two_hops_keeps_the_words_of_both() {
    let between = assert_carries_on(
        "chain",
        "Pi: Login rate limit",
        &["Review it.", "Commit it."],
    );
    assert_eq!(between.len(), 1);
    assert_eq!(between[0]["tool"], "pi");
    assert_eq!(
        between[0]["session_id"],
        "5a1e0004-0000-7000-8000-000000000000"
    );
    assert_eq!(
        column(&between[0]["requests"], "text"),
        [NOTE, LATER_REQUEST]
    );
}
