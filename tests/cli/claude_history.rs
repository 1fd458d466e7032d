//! Which records of a Claude Code transcript are its history.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, codes, column, strings};

fn recorded(name: &str, args: &[&str]) -> Value {
    Home::with_fixture(&format!("claude/{name}"), ".claude")
        .json(&[&["claude", "--cwd", "/home/dev/shop"], args].concat())
}

#[test]
fn every_parallel_call_keeps_its_result() {
    let shown = recorded("parallel-tools", &["show"]);
    let ids = |list: &str, key: &str| {
        let mut ids: Vec<String> = shown["turns"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|turn| column(&turn[list], key))
            .collect();
        ids.sort();
        ids
    };
    assert_eq!(ids("tool_calls", "id").len(), 8);
    assert_eq!(ids("tool_calls", "id"), ids("tool_results", "tool_use_id"));
    assert_eq!(codes(&shown), [""; 0]);
    assert!(!strings(&shown).contains("Private hunch"));
}

#[test]
fn work_that_was_summarised_from_here_stands() {
    let handoff = recorded("summarize-from-here", &["handoff"]);
    assert_eq!(
        column(&handoff["files_changed"], "path"),
        ["cart.py", "tax.py", "CHANGELOG.md"]
    );
    assert_eq!(
        handoff["summary"],
        "Partial summary: the VAT rate went up to 21%."
    );
    let resumed = column(&recorded("summarize-from-here", &["show"])["turns"], "turn");
    assert_eq!(
        resumed,
        ["1", "2", "3", "4", "5", "6", "13", "14", "15", "16"]
    );
}

#[test]
fn subagents_bring_their_reports_and_edits() {
    let background = recorded("subagent-background", &["handoff"]);
    assert_eq!(
        column(&background["reports"], "text"),
        ["Audit result: RATE was stale and is now 0.21."]
    );
    assert_eq!(column(&background["files_changed"], "path"), ["tax.py"]);
    assert_eq!(
        column(&background["requests"], "text"),
        ["Have a subagent audit the tax module."]
    );
    let inline = recorded("legacy-v1.0.128", &["handoff"]);
    assert_eq!(
        column(&inline["files_changed"], "path"),
        ["cart.py", "tax.py", "CHANGELOG.md"]
    );
}

#[test]
fn a_subagents_edit_is_found_in_progress_records() {
    let mut t = Transcript::new();
    t.user("Delegate it")
        .call("task", "Task", json!({"description": "Fix"}));
    let blocks = [
        (
            "assistant",
            json!({
                "type": "tool_use",
                "id": "w",
                "name": "Write",
                "input": {"file_path": "/home/dev/app/sub.rs"},
            }),
        ),
        (
            "user",
            json!({"type": "tool_result", "tool_use_id": "w", "content": "INNER"}),
        ),
    ];
    for (kind, block) in blocks {
        t.add(
            "progress",
            json!({
                "data": {
                    "agentId": "a1",
                    "message": {"type": kind, "message": {"content": [block]}},
                },
            }),
        );
    }
    t.result("task", "Fixed", false, json!({"agentId": "a1"}))
        .say("Done.");
    let handoff = Home::with(&t).handoff();
    assert_eq!(column(&handoff["files_changed"], "path"), ["sub.rs"]);
    assert_eq!(codes(&handoff), [""; 0]);
    assert!(!strings(&handoff).contains("INNER"));
}

#[test]
fn a_rewind_and_a_late_result_on_its_dead_branch_are_left_out() {
    let mut t = Transcript::new();
    let fork = t.chat(&["one"]).tip.clone();
    let dead = t
        .user("abandoned")
        .call("slow", "Bash", json!({}))
        .tip
        .clone();
    t.tip = fork;
    t.chat(&["two"]);
    t.tip = dead;
    t.result("slow", "abandoned result", false, Value::Null);
    let home = Home::with(&t);
    assert_eq!(home.requests(), ["one", "two"]);
    assert!(
        !home
            .text(&["show", "--turns", "1..", "--full"])
            .contains("abandoned")
    );
}

#[test]
fn the_leaf_that_the_client_names_last_is_the_live_one() {
    let mut t = Transcript::new();
    let kept = t.chat(&["one"]).tip.clone();
    t.chat(&["two"])
        .raw(json!({"type": "last-prompt", "leafUuid": kept, "explicit": true}));
    let home = Home::with(&t);
    assert_eq!(home.requests(), ["one"]);
    assert_eq!(column(&home.json(&["list"])["sessions"], "title"), ["one"]);
}

#[test]
fn a_new_root_is_a_rewind_unless_a_plan_cleared_the_context() {
    let mut rewound = Transcript::new();
    rewound.chat(&["old"]);
    rewound.tip = Value::Null;
    rewound
        .user("new")
        .raw(json!({
            "type": "last-prompt",
            "leafUuid": "00000000-0000-0000-0000-000000000000",
            "explicit": true,
        }))
        .say("ok");
    assert_eq!(Home::with(&rewound).requests(), ["new"]);

    let mut cleared = Transcript::new();
    cleared.user("plan it").tool(
        "ExitPlanMode",
        json!({"plan": "P"}),
        "ok",
        false,
        Value::Null,
    );
    cleared.tip = Value::Null;
    cleared.chat(&["implement it"]);
    assert_eq!(Home::with(&cleared).requests(), ["plan it", "implement it"]);
}

#[test]
fn words_that_come_with_a_parallel_result_are_a_request() {
    let mut t = Transcript::new();
    let first = t.user("edit both").call("a", "Edit", json!({})).tip.clone();
    let second = t.call("b", "Edit", json!({})).tip.clone();
    t.tip = first;
    t.user(json!([
        {"type": "tool_result", "tool_use_id": "a", "content": "ok"},
        {"type": "text", "text": "and test it"},
    ]));
    t.tip = second;
    t.result("b", "ok", false, Value::Null).say("Done.");
    assert_eq!(Home::with(&t).requests(), ["edit both", "and test it"]);
}

#[test]
fn prompts_that_exist_only_in_the_queue_are_kept() {
    let mut t = Transcript::new();
    t.user("start").queue(
        "enqueue",
        Some("<task-notification><result>job ended</result></task-notification>"),
    );
    t.queue("enqueue", Some("mid-turn"))
        .queue("remove", None)
        .say("Noted.");
    t.queue("enqueue", Some("withdrawn"))
        .queue("popAll", Some("withdrawn"));
    t.queue("enqueue", Some("left by a killed client"));
    t.chat(&["resumed"])
        .queue("enqueue", Some("later"))
        .queue("dequeue", None)
        .chat(&["later"]);
    let handoff = Home::with(&t).handoff();
    assert_eq!(
        column(&handoff["requests"], "text"),
        ["start", "mid-turn", "resumed", "later"]
    );
    assert_eq!(
        column(&handoff["decisions"], "text"),
        ["Queued, and never delivered to the agent: left by a killed client"]
    );
}

#[test]
fn only_what_the_user_typed_to_the_model_is_a_request() {
    let mut t = Transcript::new();
    t.chat(&[
        "<ide_selection>SELECTED</ide_selection>\n<div>typed</div>",
        "<command-message>fix</command-message>\n\
         <command-name>/fix</command-name>\n<command-args>a < b</command-args>",
        "<command-name>/model</command-name>\n<command-args>opus</command-args>",
        "<local-command-stdout>INJECTED</local-command-stdout>",
        "<bash-input>ls</bash-input>",
        "why does <system-reminder> show up?\n<system-reminder>INJECTED</system-reminder>",
        "<pasted_content id=\"a\">\nlog\n</pasted_content id=\"a\">\nexplain",
    ]);
    t.add(
        "user",
        json!({"isMeta": true, "message": {"content": "INJECTED"}}),
    );
    t.add(
        "attachment",
        json!({
            "attachment": {"type": "instructions", "content": "INJECTED"},
            "rendered": "INJECTED",
        }),
    );
    let home = Home::with(&t);
    assert_eq!(
        home.requests(),
        [
            "<div>typed</div>",
            "/fix a < b",
            "why does <system-reminder> show up?",
            "log\nexplain"
        ]
    );
    let shown = home.text(&["show", "--full"]);
    assert!(shown.contains("> !ls") && !shown.contains("INJECTED") && !shown.contains("SELECTED"));
}

#[test]
fn snipped_records_and_cleared_output_are_gone() {
    let mut t = Transcript::new();
    let snipped = t.chat(&["one"]).user("snipped").tip.clone();
    t.call("c", "Read", json!({}))
        .result("c", "replaced text", false, Value::Null);
    t.add(
        "system",
        json!({"snipMetadata": {"removedUuids": [snipped]}}),
    )
    .chat(&["two"]);
    t.raw(json!({"type": "content-replacement", "replacements": [{"toolUseId": "c"}]}));
    let home = Home::with(&t);
    assert_eq!(home.requests(), ["one", "two"]);
    let result = &home.json(&["show"])["turns"][3]["tool_results"][0];
    assert_eq!(result["content"], "[output summarized/stored elsewhere]");
    assert_eq!(result["unavailable"], true);
}

#[test]
fn typed_words_that_resemble_the_clients_are_kept() {
    let typed = [
        "Do X.\n\nIf you need specific details from before May, ask.",
        "/status must stay a public route",
        "/triage 4",
    ];
    let mut t = Transcript::new();
    t.chat(&typed[..1]).add(
        "attachment",
        json!({"attachment": {"type": "queued_command", "prompt": typed[1]}}),
    );
    t.chat(&["<command-name>/triage</command-name>\n    <command-args>4</command-args>"]);
    t.user("<command-name>/color</command-name>")
        .user("<local-command-stdout>red</local-command-stdout>");
    let home = Home::with(&t);
    assert_eq!(home.requests(), typed);
    assert_eq!(
        column(&home.json(&["list"])["sessions"], "title"),
        ["/triage 4"]
    );
}

#[test]
fn a_block_of_an_unknown_kind_is_a_warning() {
    let mut t = Transcript::new();
    t.user("go")
        .reply(json!({"type": "hologram", "text": "UNKNOWN"}))
        .say("Done.");
    let shown = Home::with(&t).json(&["show"]);
    assert_eq!(column(&shown["turns"], "text"), ["go", "Done."]);
    assert_eq!(codes(&shown), ["unknown_blocks_skipped"]);
}

#[test]
fn a_new_root_with_no_sign_of_a_rewind_is_a_warning() {
    let mut t = Transcript::new();
    t.chat(&["old"]);
    t.tip = Value::Null;
    t.chat(&["new"]);
    let handoff = Home::with(&t).handoff();
    assert_eq!(column(&handoff["requests"], "text"), ["new"]);
    assert_eq!(codes(&handoff), ["restart_assumed"]);
}

#[test]
fn a_compaction_that_kept_records_which_are_gone_is_a_warning() {
    for (head_is_there, warnings) in [(true, &[][..]), (false, &["preserved_segment_unavailable"])]
    {
        let mut t = Transcript::new();
        let first = t.user("one").tip.clone();
        let last = t.say("Done.").tip.take();
        let head = if head_is_there {
            first
        } else {
            json!("never-written")
        };
        let boundary = json!({
            "subtype": "compact_boundary",
            "logicalParentUuid": last,
            "compactMetadata": {"preservedSegment": {"headUuid": head, "tailUuid": last}},
        });
        t.add("system", boundary).chat(&["two"]);
        let handoff = Home::with(&t).handoff();
        assert_eq!(column(&handoff["requests"], "text"), ["one", "two"]);
        assert_eq!(codes(&handoff), warnings);
    }
}

#[test]
fn a_subagent_whose_transcript_is_gone_is_a_warning() {
    let home = Home::with_fixture("claude/subagent-background", ".claude");
    let args = ["handoff", "--cwd", "/home/dev/shop"];
    assert_eq!(codes(&home.json(&args)), [""; 0]);
    let session = ".claude/projects/-home-dev-shop/2b88db62-413e-4547-82b8-d8d79a09a40f";
    std::fs::remove_dir_all(home.path.join(session).join("subagents")).unwrap();
    let handoff = home.json(&args);
    assert_eq!(handoff["files_changed"], json!([]));
    assert_eq!(codes(&handoff), ["subagent_transcript_unavailable"]);
}
