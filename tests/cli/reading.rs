//! A session for a person: parts of it, and a document of it.

use proptest::prelude::*;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{Home, Transcript, column, noise, seeded};

fn home() -> Home {
    let mut t = Transcript::new();
    t.user("First")
        .say("Looking.")
        .bash("ls", "a\nb\nc\nd\ne", false)
        .compact("So far.");
    Home::with(
        t.user("Second")
            .bash("make", "no rule", true)
            .say("It fails."),
    )
}

#[test]
fn the_conversation_and_the_last_turns_can_be_had_alone() {
    let home = home();
    let texts = |args: &[&str]| column(&home.json(&[&["show"], args].concat())["turns"], "text");
    assert_eq!(texts(&["--conversation"]), ["Second", "It fails."]);
    assert_eq!(texts(&["--last", "2"]), ["", "It fails."]);
    assert_eq!(
        texts(&["--conversation", "--last", "3"]),
        ["Looking.", "Second", "It fails."]
    );
    assert_eq!(
        texts(&["--turns", "..3", "--last", "9", "--conversation"]),
        ["First", "Looking."]
    );
}

#[test]
fn a_document_has_the_whole_session() {
    insta::assert_snapshot!(home().text(&["show", "--markdown"]));
}

#[test]
fn a_document_has_no_secret_home_or_name() {
    let token = format!("ghp_{}", noise(2, 36));
    let mut t = Transcript::numbered(1, "/home/mlindqvist/app");
    t.user(format!("Use {token} and /home/mlindqvist/notes.md"));
    let home = Home::with(t.bash("ls -l", "-rw-r--r-- 1 mlindqvist staff 3 Jan 1 a", false));
    let document = home.text(&["show", &t.id, "--markdown"]);
    assert!(
        document.contains("Use [REDACTED] and ~/notes.md"),
        "{document}"
    );
    assert!(!document.contains("mlindqvist") && !document.contains(&token[4..]));
}

#[rustfmt::skip]
const MARKUP: &[&str] = &[
    "```", "````\n", "`", "~~~", "\n", "\r", "\n\n", " ", "# ZZ", "![ZZ](http://a.example/i.png)",
    "[ZZ](b)", "<img src=ZZ>", "</details>", "<!--", "@ZZ", "\\", "    ", "|ZZ|", "ZZ",
];

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn all_of_a_sessions_text_renders_as_code(
        pieces in prop::collection::vec(prop::sample::select(MARKUP), 1..12),
    ) {
        let text = format!("{}ZZ", pieces.concat());
        let mut t = Transcript::new();
        t.title(&text).user(&*text).say(&text).bash(&text, &text, true).say("The end.");
        let document = Home::with(&t).text(&["show", "--markdown"]);
        let mut is_in_block = false;
        let mut blocks = 0;
        for event in Parser::new_ext(&document, Options::all()) {
            match event {
                Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
                Event::End(TagEnd::CodeBlock) => {
                    is_in_block = false;
                    blocks += 1;
                }
                Event::Code(_) => {}
                other => {
                    let has_foreign_text = format!("{other:?}").contains("ZZ");
                    prop_assert!(is_in_block || !has_foreign_text, "{}", document);
                }
            }
        }
        prop_assert_eq!(blocks, 4);
    }
}

#[test]
fn a_range_that_starts_with_a_result_has_its_call_and_its_first_error() {
    let mut t = Transcript::new();
    t.user("go")
        .bash("pytest", "a\nb\nc\nd\nFAILED test_c\ne", true);
    let document = Home::with(&t).text(&["show", "--markdown", "--last", "1"]);
    assert!(document.contains("$ pytest\n") && document.contains("    c\n    FAILED test_c\n"));
}

#[test]
fn a_commands_lines_stay_apart_and_a_missing_result_is_marked() {
    let mut t = Transcript::new();
    let input = serde_json::json!({"command": "ls # all\nrm -rf dist"});
    let home = Home::with(t.user("go").call("a", "Bash", input));
    let document = home.text(&["show", "--markdown"]);
    assert!(document.contains("$ ls # all ↵ rm -rf dist\n    (no result)"));
    let document = home.text(&["show", "--markdown", "--full"]);
    assert!(document.contains("$ ls # all\nrm -rf dist\n"));
}

#[test]
fn a_name_that_only_other_turns_show_to_be_one_is_left_out() {
    let mut t = Transcript::new();
    let log = "commit 1\n\n\n\nAuthor: Ada Quillfeather <ada@example.org>";
    t.user("go")
        .bash("git log", log, false)
        .say("Ask Ada Quillfeather.");
    let document = Home::with(&t).text(&["show", "--markdown", "--last", "1"]);
    assert!(document.contains("Ask [NAME]."), "{document}");
}
