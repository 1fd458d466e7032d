//! Whole outputs, word for word. `cargo insta review` shows and accepts a change that is meant.

use insta::assert_snapshot;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript};

/// What `reader` prints, with `[home]` for the scratch folder.
#[track_caller]
fn printed(home: &Home, args: &[&str]) -> String {
    home.text(args)
        .replace(home.path.to_str().unwrap(), "[home]")
}

/// A short session with one of each kind of fact.
fn session() -> Transcript {
    let todos = json!({"todos": [
        {"content": "Limit logins", "status": "completed"},
        {"content": "Fix the window test", "status": "in_progress"},
    ]});
    let refusal = "The user doesn't want to proceed, the user said:\nNo new dependencies";
    let mut t = Transcript::new();
    t.user("Add a rate limit to the login route.\nLeave the public API as it is.")
        .write("limit.py", "MAX = 5\n")
        .bash("pip install redis", refusal, true)
        .compact("The limit is in limit.py, and has no test yet.")
        .user("Now test it.")
        .tool("TodoWrite", todos, "ok", false, Value::Null)
        .bash("pytest -q", "FAILED test_window\n1 failed, 3 passed", true)
        .say("One test of the rate limit fails.")
        .title("Login rate limit");
    t
}

/// That session, and a later one of the same project.
fn two_sessions() -> Home {
    let home = Home::with(&session());
    home.add(Transcript::numbered(2, APP).chat(&["Document the rate limit."]));
    home
}

#[test]
fn prompt_of_the_demo() {
    assert_snapshot!(printed(&Home::new(), &["demo"]));
}

#[test]
fn prompt_of_each_agent() {
    for (case, root, project) in [
        ("claude/ask-and-reject", ".claude", "/home/dev/shop"),
        ("codex/basic", ".codex", "/home/dev/billing"),
        ("cursor/transcript", ".cursor", APP),
        ("dsh/quota", ".dsh", "/home/dev/notes"),
        ("gemini/quota-cancelled", ".gemini", "/home/dev/notes"),
        ("opencode/quota", ".local/share/opencode", "/home/dev/notes"),
        ("pi/compact", ".pi/agent", "/home/dev/billing"),
    ] {
        let home = Home::with_fixture(case, root);
        let (agent, _) = case.split_once('/').unwrap();
        let prompt = printed(&home, &["handoff", "--cwd", project]);
        assert_snapshot!(format!("prompt_of_{agent}"), prompt);
    }
}

#[test]
fn prompt_of_each_loose_file() {
    for (case, file) in [
        ("jsonl/tools", "saved-chat.jsonl"),
        ("markdown/headings", "saved-chat.md"),
    ] {
        let home = Home::with_fixture(case, "");
        let (agent, _) = case.split_once('/').unwrap();
        assert_snapshot!(
            format!("prompt_of_{agent}"),
            printed(&home, &["handoff", file])
        );
    }
}

#[test]
fn prompt_under_a_small_budget() {
    let mut t = session();
    for step in 1..=12 {
        let wishes = "Keep its behaviour and its comments. ".repeat(6);
        let report = "It reads its limits from the settings now. ".repeat(6);
        t.user(format!(
            "Move route {step} to the limiter. {wishes}Then stop."
        ))
        .write(&format!("routes/route_{step}.py"), "")
        .say(&format!("Route {step} is moved. {report}"));
    }
    let prompt = printed(&Home::with(&t), &["handoff", "--max-bytes", "4000"]);
    assert!(prompt.contains("## Left out"), "{prompt}");
    assert_snapshot!(prompt);
}

#[test]
fn prompt_with_a_note() {
    let args = ["handoff", "--note", "Only review it.\nChange nothing."];
    assert_snapshot!(printed(&Home::with(&session()), &args));
}

#[test]
fn prompt_that_inherits() {
    let earlier = Home::with(&session()).text(&["handoff", "--note", "Fix the test first."]);
    let home = Home::with(Transcript::numbered(2, APP).chat(&[&earlier, "Now commit it."]));
    assert_snapshot!(printed(&home, &["handoff"]));
}

#[test]
fn prompt_from_a_template() {
    let template = "\
        Review the work of {{ agent }}, which is {{ stopped.reason }}.\n\
        {% for request in requests %}\n\
        Asked in turn {{ request.turn }}:\n\
        {{ request.text }}\n\
        {% endfor %}\n\
        Open work:\n\
        {% for todo in todos if todo.status != 'completed' %}\n\
        {{ todo.text }}\n\
        {% endfor %}\n";
    let home = Home::with(&session());
    home.write("review.md", template);
    let args = ["handoff", "--template", "review.md", "--note", "Be brief."];
    assert_snapshot!(printed(&home, &args));
}

#[test]
fn handoff_json() {
    assert_snapshot!(printed(&Home::with(&session()), &["handoff", "--json"]));
}

#[test]
fn show_json() {
    assert_snapshot!(printed(&Home::with(&session()), &["show", "--json"]));
}

#[test]
fn show_plain() {
    assert_snapshot!(printed(&Home::with(&session()), &["show"]));
}

#[test]
fn list_json() {
    assert_snapshot!(printed(&two_sessions(), &["list", "--json"]));
}

#[test]
fn search_json() {
    let args = ["search", "rate limit", "--json"];
    assert_snapshot!(printed(&two_sessions(), &args));
}

/// A help text with `[agents]` for each list of agents or hosts, so that a new one changes nothing.
fn help(args: &[&str]) -> String {
    let mut home = Home::new();
    // Where a line wraps would depend on the length of such a list.
    home.vars.push(("COLUMNS", "10000".into()));
    let lists = Regex::new("[a-z][a-z0-9-]*(, [a-z][a-z0-9-]*)+").unwrap();
    let placeholder = |list: &Captures| {
        let names: Vec<&str> = list[0].split(", ").collect();
        if !names.contains(&"claude") {
            list[0].to_owned()
        } else if names.contains(&"auto") {
            "[agents], auto".to_owned()
        } else {
            "[agents]".to_owned()
        }
    };
    lists.replace_all(&home.text(args), placeholder).into()
}

#[test]
fn help_of_the_program_and_of_every_command() {
    let overview = help(&["--help"]);
    assert_snapshot!("help", overview);
    let (_, commands) = overview.split_once("Commands:\n").unwrap();
    for line in commands.lines().take_while(|line| !line.is_empty()) {
        let command = line.split_whitespace().next().unwrap();
        if command != "help" {
            assert_snapshot!(format!("help_of_{command}"), help(&[command, "--help"]));
        }
    }
}

#[test]
fn the_readme_quotes_the_demo_as_it_is() {
    let (_, after) = include_str!("../../README.md")
        .split_once("```text\n")
        .unwrap();
    let (excerpt, _) = after.split_once("```").unwrap();
    let demo = Home::new().text(&["demo"]);
    for section in excerpt.split("\n\n") {
        assert!(demo.contains(section), "{section}");
    }
}
