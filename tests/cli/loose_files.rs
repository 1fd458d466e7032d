//! Chats that people save themselves.

use serde_json::json;

use crate::support::{Home, codes, column, json_lines};

fn turns(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let home = Home::new();
    home.write(name, bytes);
    let shown = home.json(&["show", name]);
    column(&shown["turns"], "role")
        .iter()
        .zip(column(&shown["turns"], "text"))
        .map(|(role, text)| format!("{role}: {text}"))
        .collect()
}

#[test]
fn markdown_speakers_have_many_spellings() {
    for (user, assistant) in [
        ("## User\n", "## Assistant\n"),
        ("### 🧑 HUMAN:\n\n", "### 🤖 claude (opus)\n\n"),
        ("**User:** ", "**Assistant:** "),
        ("**you**: ", "__ai__\n"),
        ("_**User**_\n\n", "_**Agent (model x)**_\n\n"),
        ("User: ", "assistant: "),
        ("You said:\n", "ChatGPT said:\n"),
        ("## Prompt:\n", "## Response:\n"),
        ("## User\n", "\nAssistant: "),
    ] {
        let chat = format!("{user}**one**\n\n---\n\n{assistant}two\nlines\n\n{user}three");
        assert_eq!(
            turns("chat.md", &chat),
            ["user: **one**", "assistant: two\nlines", "user: three"],
            "{chat}"
        );
    }
}

#[test]
fn a_speakers_name_inside_a_message_is_text() {
    let answer = "````md\n```\n## User\n```\nUser: no\n````\n\
        ~~~\n**User:** no\n~~~\n\
        ## User guide\n## Response\nSet\nuser: root\n\n    User: indented";
    assert_eq!(
        turns(
            "chat.md",
            format!("## System\nhidden\n## User\nhow?\n## Assistant\n{answer}")
        ),
        ["user: how?".into(), format!("assistant: {answer}")]
    );
}

#[test]
fn markdown_reads_the_same_however_it_is_saved() {
    let chat = "# Größe 資料\n\n## User\nеins\nzwei\n## Assistant\nok\n";
    let windows = format!("\u{feff}{}", chat.replace('\n', "\r\n"));
    let home = Home::new();
    for bytes in [
        chat.into(),
        chat.replace('\n', "\r").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Vec::from(windows),
    ] {
        home.write("chat.md", bytes);
        let handoff = home.json(&["handoff", "chat.md"]);
        assert_eq!(handoff["title"], "Größe 資料");
        assert_eq!(column(&handoff["requests"], "text"), ["еins\nzwei"]);
        assert_eq!(codes(&handoff), [""; 0]);
    }
}

#[test]
fn json_lines_take_text_strings_and_blocks() {
    let lines = [
        json!({"role": "system", "content": "hidden"}),
        json!({"role": "User", "text": "one"}),
        json!({
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "hidden"},
                {"type": "text", "text": "two"},
            ],
        }),
        json!({"role": "user", "content": [{"type": "image_url"}, "three"]}),
    ];
    assert_eq!(
        turns("chat.jsonl", json_lines(lines)),
        [
            "user: one",
            "assistant: two",
            "user: [image content unavailable]\nthree"
        ]
    );
}

#[test]
fn a_file_of_another_kind_is_an_error_that_says_so() {
    let home = Home::new();
    home.write("notes.md", "# Notes\nNothing was said.");
    assert!(
        home.error(&["markdown", "show", "./notes.md"])
            .contains("no message under a line such as")
    );
    assert!(
        home.error(&["jsonl", "show", "./notes.md"])
            .contains("not a JSON Lines transcript")
    );
    assert!(
        home.error(&["show", "./notes.md"])
            .contains("not a transcript in any known format")
    );
}

#[test]
fn a_time_in_a_looser_spelling_is_the_same_instant() {
    let home = Home::new();
    for time in ["2027-01-02T13:30:00+0530", "2027-01-02T08:00:00"] {
        home.write(
            "chat.jsonl",
            format!(r#"{{"role": "user", "content": "hi", "timestamp": "{time}"}}"#),
        );
        assert_eq!(
            home.json(&["show", "chat.jsonl"])["created_at"],
            "2027-01-02T08:00:00.000Z"
        );
    }
}

#[test]
fn text_before_the_first_message_is_a_warning() {
    let home = Home::new();
    home.write(
        "chat.md",
        "Saved on Monday.\n\n## User\none\n## Assistant\ntwo\n",
    );
    let shown = home.json(&["show", "chat.md"]);
    assert_eq!(column(&shown["turns"], "text"), ["one", "two"]);
    assert_eq!(codes(&shown), ["preamble_skipped"]);
}

#[test]
fn every_command_takes_a_file_for_what_it_holds_and_not_for_its_name() {
    let home = Home::new();
    let lines = crate::support::json_lines([
        json!({"role": "user", "content": "Which index?"}),
        json!({"role": "assistant", "content": "That one"}),
    ]);
    let path = home.write("chat.json", lines);
    let path = path.to_str().unwrap();
    assert_eq!(home.json(&["show", path])["tool"], "jsonl");
    let imported = home.json(&["import", path, "--into", "pi"]);
    assert_eq!(column(&imported["sessions"], "status"), ["imported"]);
    assert_eq!(home.requests(), ["Which index?"]);
}
