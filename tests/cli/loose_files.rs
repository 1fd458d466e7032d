//! Chats that people save themselves.

use serde_json::{Value, json};

use crate::support::{Home, codes, column, json_lines, strings};

fn shown(bytes: impl AsRef<[u8]>) -> Value {
    let home = Home::new();
    home.write("chat.txt", bytes);
    home.json(&["show", "./chat.txt"])
}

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

#[test]
fn a_json_document_reads_in_the_shape_of_each_api() {
    let say = |role, text| json!({"role": role, "content": text});
    let ls = json!({"command": "ls"});
    let chat_completions = json!([
        say("user", "one"),
        {"role": "assistant", "reasoning": "hidden", "tool_calls": [
            {"id": "c", "function": {"name": "bash", "arguments": ls.to_string()}},
        ]},
        {"role": "tool", "tool_call_id": "c", "content": "a.py"},
        say("assistant", "<think>hidden</think>two"),
    ]);
    let anthropic = json!({"system": "hidden", "messages": [
        {"role": "user", "content": [
            {"type": "text", "text": "<system-reminder>hidden</system-reminder>"},
            {"type": "text", "text": "one"},
        ]},
        {"role": "assistant", "content": [
            {"type": "tool_use", "id": "c", "name": "bash", "input": ls},
        ]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "c", "content": "a.py"},
        ]},
    ]});
    let responses = json!({"input": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "one"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hidden"}]},
        {"type": "function_call", "id": "x", "call_id": "c", "name": "bash", "arguments": ls},
        {"type": "function_call_output", "call_id": "c", "output": "a.py"},
    ], "output": [say("assistant", "two")]});
    let gemini = json!({"contents": [
        {"parts": [{"text": "one"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "bash", "args": ls}}]},
        {"role": "user", "parts": [{"functionResponse": {"response": {"output": "a.py"}}}]},
        {"role": "model", "parts": [{"text": "hidden", "thought": true}, {"text": "two"}]},
    ]});
    let bedrock = json!({"messages": [
        {"role": "user", "content": [{"text": "one"}]},
        {"role": "assistant", "content": [
            {"toolUse": {"toolUseId": "c", "name": "bash", "input": ls}},
        ]},
        {"role": "user", "content": [
            {"toolResult": {"toolUseId": "c", "content": [{"text": "a.py"}]}},
        ]},
        say("assistant", "two"),
    ]});
    let ai_sdk = json!([
        {"role": "user", "content": "one", "parts": [{"type": "text", "text": "one"}]},
        {"role": "assistant", "content": [
            {"type": "tool-call", "toolCallId": "c", "toolName": "bash", "input": ls},
        ]},
        {"role": "tool", "content": [
            {"type": "tool-result", "toolCallId": "c", "output": {"type": "text", "value": "a.py"}},
        ]},
        say("assistant", "two"),
    ]);
    for document in [
        json!({"exported_at": "today", "messages": chat_completions}),
        json!({"request": anthropic, "response": say("assistant", "two")}),
        chat_completions,
        responses,
        gemini,
        bedrock,
        ai_sdk,
    ] {
        for text in [format!("{document}"), format!("\u{feff}{document:#}")] {
            let shown = shown(&text);
            let turns = &shown["turns"];
            assert_eq!(column(turns, "text"), ["one", "", "", "two"], "{text}");
            assert_eq!(shown["last_user_request"], "one", "{text}");
            assert_eq!(turns[1]["tool_calls"][0]["name"], "bash", "{text}");
            let result = &turns[2]["tool_results"][0];
            assert_eq!(result["content"], "a.py", "{text}");
            assert_eq!(result["tool_use_id"], turns[1]["tool_calls"][0]["id"]);
            assert!(!strings(&shown).contains("hidden"), "{text}");
        }
    }
}

#[test]
fn json_may_call_a_role_and_its_words_otherwise() {
    for text in [
        r#"{"messages": [{"from": "human", "value": "one"}, {"from": "gpt", "value": "two"}]}"#,
        "[\n{\"type\": \"user\", \"uuid\": \"1\", \"content\": {\"parts\": [\"one\"]}},\n\
         {\"author\": {\"role\": \"assistant\"}, \"text\": \"two\"}\n]",
        r#"[{"type": "human", "data": {"content": "one"}}, {"type": "ai", "content": "two"}]"#,
        "{\"role\": \"user\", \"parts\": [\"one\"]}\n{\"role\": \"model\", \"parts\": [\"two\"]}",
    ] {
        assert_eq!(turns("chat.json", text), ["user: one", "assistant: two"]);
    }
}

#[test]
fn what_json_has_besides_the_conversation_is_a_warning() {
    let request = json!({"role": "user", "content": "one"});
    for (other, code) in [
        (
            json!({"role": "system", "content": "x"}),
            "unsafe_records_skipped",
        ),
        (
            json!({"role": "user", "body": "x"}),
            "unknown_records_skipped",
        ),
        (
            json!({"role": "user", "parts": [{"fileData": {}}]}),
            "unknown_records_skipped",
        ),
        (
            json!({"role": "critic", "content": "x"}),
            "unknown_records_skipped",
        ),
        (json!(7), "unknown_records_skipped"),
    ] {
        let shown = shown(json!([request, other]).to_string());
        assert_eq!(column(&shown["turns"], "text"), ["one"]);
        assert_eq!(codes(&shown), [code], "{other}");
    }
    let log = json_lines([json!({"messages": []}), json!({"messages": [request]})]);
    assert_eq!(codes(&shown(log)), ["other_sessions_in_file"]);
}

#[test]
fn json_that_is_no_chat_is_refused_in_plain_words() {
    for (text, cause) in [
        (r#"{"version": 3}"#, "not a list of chat messages"),
        (r#"{"messages": ["a", "b"]}"#, "not a list of chat messages"),
        (
            r#"[{"role": "user", "name": "ann"}]"#,
            "not a list of chat messages",
        ),
        (r#"[{"role": "user", "content": "o"#, "is truncated"),
        ("[{\"role\": \"user\"}\n{}]", "damaged at line 2"),
    ] {
        let home = Home::new();
        home.write("a.json", text);
        let message = home.error(&["show", "a.json"]);
        assert!(message.contains(cause), "{text}: {message}");
    }
}

/// In each chat, `|` marks where a message starts. They alternate, and the user's comes first.
#[test]
fn markdown_keeps_to_its_own_labels() {
    for marked in [
        "User: |It fails.\nSystem: Ubuntu\nKeep gcc.|\n\nAssistant: |Yes|",
        "## User\n|It fails.\n## System\nUbuntu|\n## Assistant\n|Yes|",
        "User: |a|\n\nAssistant: |Use\nhost: db\nuser: postgres\n\nuser: root|",
        "user: |a|\nassistant: |Use\nhost: db\nuser: postgres|\n\nuser: |b|\nassistant: |c|",
        "User: |a|\n\nAssistant: |Like so\nUser: hi\nAssistant: hello\n\nYou: no\n\n## User\nno|",
        "## User\n|See\n\nAssistant: x\n\nKeep it|\n## Assistant\n|b\n\n**User:** no\n### User|",
        "User: |a\n\nModel: T480|\n\nAssistant: |b\n\nQuestion: why?|",
        "User: |a|\nAssistant: |b|\n\nUser: |c|\nAssistant: |d|",
        "User: |a|\n\nAssistant: |b|\nUser: |c|\n\nAssistant: |d|",
        "**User:** Ann\n**Model:** x\n\n## Prompt:\n|a|\n\n## Response:\n|b|",
        "---\nuser: ann\nmodel: x\n---\nUser: |a|\n\nAssistant: |b|",
        "User: |a|\n\nAssistant: |Set\n\nUser: postgres\nPort: 5|",
        "|> a|\n\nAssistant: |It shows\n● nginx.service|\n\nUser: |c|",
        // Speakers of several words, and unknown ones.
        "User: |a|\n\nGitHub Copilot: |b|\n\nUser: |c|\n\nClaude Opus 4.1: |d|",
        "User: |a\n\nBig Rule: x|\n\nMarvin: |b|\n\nUser: |c|\n\nMarvin: |d|",
        "**User:** |a|\n\n**Acme Support Bot:** |b|",
        "ann: |a|\n\nGitHub Copilot: |b|\n\nann: |c|",
        "User: |a|\n\nMarvin: |b|",
        "User: |a|\n\nAssistant: |b|\n\nUser: |c|\n\nCoding assistant: |d|",
        "# Chat\n\n**Ann Lee:** |a|\n\n**Claude:** |b|\n\n**Ann Lee:** |c|",
        // Fences that never close.
        "## User\n|```py\nx|\n## Assistant\n|```py\ny\n```|\n## User\n|c|",
        "User: |a|\n\nAssistant: |```\nx|\n\nUser: |Try:\n```\ny\n```|\n\nAssistant: |d|",
        // First requests with no label.
        "# Title\nExported on Monday\n\n|a\n\nb|\n\nAssistant: |c|\n\nUser: |d|",
        "|a|\n\nAssistant: |b\nuser: postgres|",
        // Reasoning.
        "User: |a|\n\nAssistant: <think>\n\nUser: no\n</think>\n|b|",
        "## User\n|a|\n## Thinking\nhidden\n## Assistant\n|b|",
        "_**User**_\n\n|a|\n\n_**Agent (x)**_\n\n<think>no</think>\n\n---\n\n_**Agent (x)**_\n|b|",
    ] {
        let messages = marked.split('|').skip(1).step_by(2);
        let roles = ["user", "assistant"].into_iter().cycle();
        let expected = roles
            .zip(messages)
            .map(|(role, text)| format!("{role}: {text}"));
        let chat = marked.replace('|', "");
        assert_eq!(turns("chat.md", &chat), Vec::from_iter(expected), "{chat}");
    }
}

#[test]
fn what_markdown_leaves_in_doubt_is_a_warning() {
    for (chat, code) in [
        ("a\n\nAssistant: b", "speaker_assumed"),
        ("User: a\n\nMarvin: b\n\nUser: c", "speaker_assumed"),
        ("## User\na\n## Assistant\nb\n\nUser: c", "speaker_assumed"),
        ("User: a\n```\n\nAssistant: b", "damaged_records_repaired"),
        (
            "User: a\n\nAssistant: b\n\nUser: c\n\nMarvin: d",
            "speaker_assumed",
        ),
        ("System: a\n\nUser: b", "unsafe_records_skipped"),
        (
            "Exported on Monday\n\nAssistant: Hello\n\nUser: a",
            "preamble_skipped",
        ),
    ] {
        assert_eq!(codes(&shown(chat)), [code], "{chat}");
    }
}

#[test]
fn claude_codes_export_gives_what_the_user_typed_and_what_was_changed() {
    let home = Home::with_fixture("markdown/claude-export", "chats");
    let handoff = home.json(&["handoff", "chats/conversation.txt"]);
    assert_eq!(
        column(&handoff["requests"], "text"),
        [
            "Add a retry to the uploader. Leave the public API as it is, and never touch\n\
             the billing module, whatever happens.",
            "Cap it at three attempts.\n\nLog each one.",
            "Wait for the server",
            "Carry on",
        ]
    );
    let files = strings(&handoff["files_changed"]);
    assert!(
        files.contains("up.py") && files.contains("retry.py"),
        "{files}"
    );
    assert!(codes(&handoff).contains(&"transcript_content_unavailable".into()));
}

#[test]
fn an_older_export_has_other_signs() {
    let home = Home::new();
    let export = "> Test it\n\n✻ Thinking…\n\n  hidden\n\n\
        ⏺ Bash(pytest)\n  ⎿  Error: 1 failed\n     > output\n\n\
        ⏺ One fails.\n  > quoted\n\n\
        > Mend it\n  ⎿  API Error: 429 rate limit\n";
    home.write("a.txt", export);
    let handoff = home.json(&["handoff", "./a.txt"]);
    assert_eq!(column(&handoff["requests"], "text"), ["Test it", "Mend it"]);
    assert_eq!(handoff["stopped"]["reason"], "usage_limit");
    assert!(!strings(&handoff).contains("hidden"));
    let pasted = format!("## User\nSee\n{export}## Assistant\nYes");
    assert_eq!(turns("chat.md", pasted).len(), 2);
}
