//! The task in hand, and what a prompt tells of the requests before it.

use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, column};

/// A session that is too long to be told whole, up to its next request.
fn long_start() -> Transcript {
    let mut t = Transcript::new();
    t.user("Set up the importer, and never touch the schema");
    for _ in 0..40 {
        t.say("Let me look at that file.")
            .bash("ls", "old output", false);
    }
    t.write("setup.py", "a\nb\n").say("The importer is set up.");
    t
}

fn prompt_of(t: &Transcript) -> String {
    Home::with(t).text(&["handoff"])
}

#[track_caller]
fn assert_in_order(prompt: &str, parts: &[&str]) {
    let mut rest = prompt;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("{part:?} is missing or out of order:\n{prompt}");
        };
        rest = after;
    }
}

#[test]
fn the_task_reads_from_top_to_bottom() {
    let mut t = long_start();
    t.user("Now make the loader skip empty rows");
    let read = json!({"file_path": format!("{APP}/store/rows.go")});
    t.tool("Read", read, "package store", false, Value::Null);
    t.tool(
        "Agent",
        json!({"description": "Find callers"}),
        "Two callers.",
        false,
        Value::Null,
    );
    t.say("The check belongs in load.");
    t.edit(
        "store/load.go",
        "for {\n\tadd(row)\n}",
        "for {\n\tskip(row)\n\tadd(row)\n}",
        None,
    );
    let noise = "compiling a package\n".repeat(200);
    let errors = format!("{noise}store/load.go:4:2: undefined: skip\n{noise}");
    t.bash("go build ./...", &errors, true);
    t.call("open", "Bash", json!({"command": "grep -rn skip ."}));
    let prompt = prompt_of(&t);
    assert_in_order(
        &prompt,
        &[
            "## The task in hand",
            "> The importer is set up.",
            "> Now make the loader skip empty rows",
            "] Subagent: Find callers",
            "> Two callers.",
            "> The check belongs in load.",
            "] Edit store/load.go\n>  for {\n> +\tskip(row)\n",
            ", FAILED] $ go build ./...",
            "\n> store/load.go:4:2: undefined: skip\n",
            ", no result] $ grep -rn skip .",
            "the latest first:\n> store/rows.go",
            "never touch the schema\nHow request 1 ended:\n> The importer is set up.",
            "In this task:\n> store/load.go +1 -0\nEarlier:\n> setup.py",
        ],
    );
    for absent in ["Let me look", "old output", "## Left out"] {
        assert!(!prompt.contains(absent), "{prompt}");
    }
}

#[test]
fn a_bare_answer_reaches_back_to_the_task_that_it_goes_on_with() {
    let mut t = long_start();
    t.user("Now make the loader skip empty rows")
        .say("Log them too?");
    t.user("yes").say("Done.").user("continue");
    assert_in_order(
        &prompt_of(&t),
        &[
            "## The task in hand",
            "skip empty rows",
            "Log them too?",
            "> yes",
            "> continue",
            "\n## ",
        ],
    );
}

#[test]
fn every_earlier_answer_has_its_question() {
    let mut t = long_start();
    for number in 0..12 {
        t.user(format!("Now think about the design of part number {number}").as_str());
        t.say(&format!("Part {number}: 1. a queue, or 2. a timer?"));
        t.user("2").say("Built.");
    }
    t.user("Now write the manual for all of these parts");
    let prompt = prompt_of(&t);
    for number in 0..12 {
        let (_, after) = prompt
            .split_once(&format!("> Part {number}: 1. a queue, or 2. a timer?\n"))
            .unwrap();
        let lines: Vec<&str> = after.lines().take(2).collect();
        assert!(
            lines[0].starts_with("Request, turn ") && lines[1] == "> 2",
            "{prompt}"
        );
    }
}

#[test]
fn commits_are_a_hash_and_a_subject_and_a_pull_request_is_a_link() {
    let mut t = long_start();
    let commit = "git add . && git commit -m \"$(cat <<'EOF'\nSkip rows\n\nA long body.\nEOF\n)\"";
    t.bash(commit, "[main 3f9a1c0] Skip rows\n 1 file changed", false);
    t.bash(&commit.replace("commit", "commit -q"), "", false);
    t.bash(
        "cd /tmp/probe && git commit -m Try",
        "[main 0a1b2c3] Try",
        false,
    );
    t.bash(
        "gh pr create --fill",
        "https://example.com/o/r/pull/7",
        false,
    );
    assert_eq!(
        column(&Home::with(&t).handoff()["published"], "brief"),
        [
            "commit 3f9a1c0 Skip rows",
            "git commit: Skip rows",
            "(in /tmp/probe) commit 0a1b2c3 Try",
            "gh pr create: https://example.com/o/r/pull/7"
        ]
    );
    assert!(prompt_of(&t).contains("] commit 3f9a1c0 Skip rows\n"));
}

#[test]
fn a_skill_says_where_it_is_defined() {
    let mut t = Transcript::new();
    t.user("<command-message>review</command-message>\n<command-name>/review</command-name>");
    let content = "Base directory for this skill: /home/dev/skills/review\n\n# Review";
    t.add(
        "user",
        json!({"isMeta": true, "message": {"role": "user", "content": content}}),
    );
    assert_in_order(
        &prompt_of(&t),
        &["> /review\n", "is defined in:\n> /home/dev/skills/review\n"],
    );

    let home = Home::new();
    let skill = "<skill name=\"review\" location=\"/s/SKILL.md\">\nBody\n</skill>\n\nnow";
    let records = [
        json!({"type": "session", "version": 3, "id": "a", "cwd": APP,
            "timestamp": "2026-05-04T09:00:00.000Z"}),
        json!({"type": "message", "id": "m", "message": {"role": "user", "content": skill}}),
    ];
    home.write("pi.jsonl", crate::support::json_lines(records));
    let handoff = home.json(&["pi", "handoff", "./pi.jsonl"]);
    assert_eq!(column(&handoff["definitions"], "text"), ["/s/SKILL.md"]);
}
