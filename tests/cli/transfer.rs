//! What a bundle or an import must keep, beyond the cases in `situations`.

use serde_json::json;

use crate::support::{APP, Home, Transcript, codes, column, json_lines, strings};

const TARGETS: [&str; 4] = ["claude", "codex", "pi", "dsh"];

/// A new home folder, with an import of the bundle of `source`'s latest session.
fn imported(source: &Home, target: &str) -> Home {
    let home = Home::new();
    home.write("b.json", source.text(&["export", "--output", "-"]));
    home.json(&["import", "b.json", "--into", target, "--project", APP]);
    home
}

#[test]
fn the_branch_is_kept() {
    let source = Home::with(Transcript::new().chat(&["Hello"]));
    for target in TARGETS {
        let handoff = imported(&source, target).handoff();
        assert_eq!(handoff["branch"], "main", "{target}");
    }
}

#[test]
fn code_and_its_output_are_kept_as_they_are() {
    let code = "<user><file>a.php</file></user> /home/dev/application";
    let mut transcript = Transcript::new();
    transcript
        .user("Go")
        .write("a.xml", code)
        .bash("cat a.xml", code, false);
    let source = Home::with(&transcript);
    for target in TARGETS {
        let shown = imported(&source, target).json(&["show", "--full"]);
        let text = strings(&shown["turns"]);
        assert_eq!(text.matches("<user><file>a.php</file></user>").count(), 2);
    }
}

#[test]
fn a_history_too_long_for_a_model_resumes_from_its_handoff() {
    let mut transcript = Transcript::new();
    transcript.user("Never touch the billing tables");
    for _ in 0..60 {
        transcript.bash("cat log", &"a line of the log\n".repeat(1000), false);
    }
    let source = Home::with(transcript.chat(&["Go on"]));
    for target in TARGETS {
        let home = imported(&source, target);
        let resumed = home.json(&["show", "--full"]);
        assert!(strings(&resumed).len() < 150_000, "{target}");
        let summary = resumed["summary"].as_str().unwrap();
        assert!(
            summary.contains("> Never touch the billing tables"),
            "{target}"
        );

        let whole = home.json(&["show", "--full", "--turns", "1.."]);
        assert!(strings(&whole).len() > 1_000_000, "{target}");
        assert_eq!(home.requests(), source.requests(), "{target}");
        assert!(home.handoff()["summary"].is_null(), "{target}");
    }
}

#[test]
fn a_bundle_is_a_duplicate_only_of_a_session_that_has_all_of_it() {
    let mut start = Transcript::new();
    start.chat(&["One"]);
    let mut theirs = start.clone();
    theirs.say("More.").chat(&["Theirs"]);
    let bundle = Home::with(&theirs).text(&["export", "--output", "-"]);
    let further = theirs.clone().chat(&["Later"]).clone();
    let apart = start.clone().chat(&["Mine", "Mine again"]).clone();
    for (own, status) in [
        (theirs, "duplicate"),
        (further, "duplicate"),
        (start, "imported"),
        (apart, "imported"),
    ] {
        let home = Home::with(&own);
        home.write("b.json", &bundle);
        let answer = home.json(&["import", "b.json", "--no-start"]);
        assert_eq!(column(&answer["sessions"], "status"), [status]);
    }
}

#[test]
fn a_request_that_looks_like_a_client_s_markup_survives_a_bundle() {
    let texts = [
        "[Request interrupted by user]",
        "<command-name>/foo</command-name>",
    ];
    let home = Home::new();
    let lines = texts.map(|text| json!({"role": "user", "content": text}));
    home.write("chat.jsonl", json_lines(lines));
    home.write(
        "b.json",
        home.text(&["export", "./chat.jsonl", "--output", "-"]),
    );
    let handoff = home.json(&["handoff", "./b.json"]);
    assert_eq!(column(&handoff["requests"], "text"), texts);
}

#[test]
fn delegated_work_that_cannot_be_found_is_named_but_not_once_it_was_imported() {
    let mut transcript = Transcript::new();
    let task = json!({"description": "Fix it"});
    transcript
        .user("Go")
        .tool("Task", task, "Fixed", false, json!(null));
    let source = Home::with(&transcript);
    assert_eq!(
        codes(&source.handoff()),
        ["subagent_transcript_unavailable"]
    );
    for target in TARGETS {
        assert_eq!(codes(&imported(&source, target).handoff()), [""; 0]);
    }
}

#[test]
fn a_silent_success_is_still_one() {
    let mut transcript = Transcript::new();
    transcript.user("Go");
    for (tool, command) in [("Bash", "tsc"), ("shell", "make")] {
        transcript.tool(tool, json!({"command": command}), "", false, json!(null));
    }
    let source = Home::with(&transcript);
    for target in TARGETS {
        let checks = &imported(&source, target).handoff()["checks"];
        assert_eq!(column(checks, "ok"), ["true", "true"], "{target}");
    }
}

#[test]
fn in_code_a_bundle_changes_only_the_home_folder() {
    for (project, expected) in [("/srv/app", "/srv/app/data"), (APP, "~/app/data")] {
        let mut transcript = Transcript::numbered(1, project);
        transcript
            .user("Go")
            .write("a.py", &format!("ROOT = '{project}/data'"));
        let args = ["export", &transcript.id, "--output", "-"];
        let bundle = Home::with(&transcript).text(&args);
        assert!(bundle.contains(&format!("ROOT = '{expected}'")), "{bundle}");
        assert!(bundle.contains(r#""file_path":"a.py""#), "{bundle}");
    }
}
