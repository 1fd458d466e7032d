//! `reader diff`, held to the real `git apply`.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{APP, Home, Transcript, codes, column, files, json_lines, noise, seeded};

const TIME: &str = "2026-06-01T09:00:00Z";

type Tree = BTreeMap<String, String>;

fn tree(files: &[(&str, &str)]) -> Tree {
    let owned = |(name, content): &(&str, &str)| (name.to_string(), content.to_string());
    files.iter().map(owned).collect()
}

/// The files that git makes of `before` with the patch that `args` print.
#[track_caller]
fn applied(home: &Home, args: &[&str], before: &[(&str, &str)]) -> Tree {
    let patch = home.text(args);
    let scratch = Home::new();
    for (name, content) in before {
        scratch.write(name, content);
    }
    if !patch.is_empty() {
        let mut git = scratch.command("git");
        let git = git.arg("apply").arg(home.write("patch", &patch));
        let output = git.output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{errors}{patch}");
    }
    let entry = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&scratch.path).unwrap().display();
        (name.to_string(), fs::read_to_string(&path).unwrap())
    };
    files(&scratch.path).into_iter().map(entry).collect()
}

/// A Codex session that logged these changes, each as one patch.
fn codex(changes: &[Value]) -> Home {
    let record = |kind, payload| json!({"timestamp": TIME, "type": kind, "payload": payload});
    let id = "01900000-0000-7000-8000-000000000001";
    let mut records = vec![
        record(
            "session_meta",
            json!({"id": id, "cwd": APP, "source": "cli"}),
        ),
        record(
            "event_msg",
            json!({"type": "user_message", "message": "Go"}),
        ),
    ];
    for (number, changes) in changes.iter().enumerate() {
        let id = format!("call_{number}");
        let event = json!({"type": "patch_apply_end", "call_id": id, "changes": changes});
        records.push(record("event_msg", event));
    }
    let home = Home::new();
    let path = format!(".codex/sessions/2026/06/01/rollout-2026-06-01T09-00-00-{id}.jsonl");
    home.write(&path, json_lines(records));
    home
}

fn patch_command(body: &str) -> String {
    format!("apply_patch <<'EOF'\n*** Begin Patch\n{body}*** End Patch\nEOF")
}

/// Each step puts so many new lines in place of so many old ones, somewhere.
fn steps() -> impl Strategy<Value = Vec<(usize, usize, usize)>> {
    prop::collection::vec((0_usize..100, 0_usize..3, 0_usize..3), 1..8)
}

/// A file of distinct lines, and what each step makes of it.
fn versions(steps: &[(usize, usize, usize)], line_end: &str, ending: &str) -> Vec<String> {
    let mut lines: Vec<String> = (0..25).map(|it| format!("line {it}.{line_end}")).collect();
    let mut versions = vec![lines.concat() + ending];
    for (step, (place, removed, added)) in steps.iter().enumerate() {
        let at = place % (lines.len() + 1);
        let new = (0..*added).map(|it| format!("step {step}, {it}.{line_end}"));
        lines.splice(at..lines.len().min(at + removed), new);
        versions.push(lines.concat() + ending);
    }
    versions.dedup();
    versions
}

fn hunks(pair: &[String], context: usize) -> String {
    let diff = similar::TextDiff::from_lines(&pair[0], &pair[1]);
    diff.unified_diff().context_radius(context).to_string()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn whole_files_give_a_patch_that_makes_the_final_content(
        steps in steps(),
        line_end in "\n|\r\n",
        ending in "|no line break",
        name in "a\\.txt|my dir/é \"b\"\\.txt",
    ) {
        let versions = versions(&steps, &line_end, &ending);
        let mut session = Transcript::new();
        session.user("Go");
        for (number, pair) in versions.windows(2).enumerate() {
            let original = Some(pair[0].as_str()).filter(|_| number % 3 == 0);
            session.edit(&name, &pair[0], &pair[1], original);
        }
        let after = applied(&Home::with(&session), &["diff"], &[(&name, &versions[0])]);
        prop_assert_eq!(&after[&name], versions.last().unwrap());
    }

    #[test]
    fn hunks_alone_give_a_patch_that_makes_the_final_content(
        steps in steps(),
        context in 1_usize..4,
        ending in "|no line break",
    ) {
        let versions = versions(&steps, "\n", &ending);
        let change = |pair| json!({"a.txt": {"unified_diff": hunks(pair, context)}});
        let home = codex(&Vec::from_iter(versions.windows(2).map(change)));
        let after = applied(&home, &["diff"], &[("a.txt", &versions[0])]);
        prop_assert_eq!(&after["a.txt"], versions.last().unwrap());
    }

    #[test]
    fn so_do_hunks_without_line_numbers(steps in steps()) {
        let versions = versions(&steps, "\n", "end\n");
        let mut session = Transcript::new();
        session.user("Go");
        for pair in versions.windows(2) {
            let hunks = hunks(pair, 2).replace("@@ -", "@@ near ");
            session.bash(&patch_command(&format!("*** Update File: a.txt\n{hunks}")), "", false);
        }
        let after = applied(&Home::with(&session), &["diff"], &[("a.txt", &versions[0])]);
        prop_assert_eq!(&after["a.txt"], versions.last().unwrap());
    }
}

#[test]
fn files_are_made_moved_and_removed_with_their_code_as_it_is() {
    let code = "@cache\ndef f(): return '<file>'";
    let mut session = Transcript::new();
    session
        .user("Go")
        .write("new.py", code)
        .write("empty.py", "")
        .edit("a.py", "1", "2", Some("1\n"))
        .edit("dead.py", "x", "y", Some("x\n"))
        .bash(
            "mv a.py 'b c.py' && git mv same.py lib/ && rm dead.py",
            "",
            false,
        )
        .bash("cat > doc.md <<'EOF'\n$a\nEOF\necho b >> doc.md", "", false);
    let home = Home::with(&session);
    let before = [("a.py", "1\n"), ("dead.py", "x\n"), ("same.py", "s\n")];
    let after = [
        ("new.py", code),
        ("empty.py", ""),
        ("b c.py", "2\n"),
        ("lib/same.py", "s\n"),
        ("doc.md", "$a\nb\n"),
    ];
    assert_eq!(applied(&home, &["diff"], &before), tree(&after));
    assert!(codes(&home.json(&["diff"])).contains(&"new_file_assumed".into()));
    let stat = home.text(&["diff", "--stat"]);
    assert!(stat.contains("b c.py | +1 -1\n"), "{stat}");
    assert!(stat.ends_with("6 file(s) changed, 5 insertion(s), 2 deletion(s)\n"));
}

#[test]
fn codex_says_what_it_added_deleted_and_moved() {
    let hunk = "@@ -1 +1 @@\n-1\n\\ No newline at end of file\n+2\n";
    let home = codex(&[json!({
        "new.rs": {"type": "add", "content": "n\n"},
        "dead.rs": {"type": "delete", "content": "d\n"},
        "a.rs": {"type": "update", "unified_diff": hunk, "move_path": "b.rs"},
    })]);
    let after = applied(&home, &["diff"], &[("dead.rs", "d\n"), ("a.rs", "1")]);
    assert_eq!(after, tree(&[("new.rs", "n\n"), ("b.rs", "2\n")]));
    assert_eq!(codes(&home.json(&["diff"])), [""; 0]);
}

#[test]
fn pis_own_diff_places_an_edit_that_starts_within_a_line() {
    fn message(id: &str, parent: Option<&str>, message: Value) -> Value {
        json!({"type": "message", "id": id, "parentId": parent, "message": message})
    }
    let input = json!({"path": "a.py", "edits": [{"oldText": "(a)", "newText": "(b)"}]});
    let call = json!({"type": "toolCall", "id": "c", "name": "edit", "arguments": input});
    let details = json!({"patch": "--- a.py\n+++ a.py\n@@ -1,2 +1,2 @@\n-f(a)\n+f(b)\n end\n"});
    let result =
        json!({"role": "toolResult", "toolCallId": "c", "toolName": "edit", "details": details});
    let records = [
        json!({"type": "session", "version": 3, "id": "s", "timestamp": TIME, "cwd": APP}),
        message("1", None, json!({"role": "user", "content": "Go"})),
        message(
            "2",
            Some("1"),
            json!({"role": "assistant", "content": [call]}),
        ),
        message("3", Some("2"), result),
    ];
    let home = Home::new();
    let path = home.write("pi.jsonl", json_lines(records));
    let args = ["pi", "diff", path.to_str().unwrap()];
    let after = applied(&home, &args, &[("a.py", "f(a)\nend\n")]);
    assert_eq!(after, tree(&[("a.py", "f(b)\nend\n")]));
}

#[test]
fn paths_start_at_the_top_of_the_checkout() {
    let home = Home::new();
    home.write("repo/.git/HEAD", "");
    home.write("repo/web/index.html", "");
    let cwd = home.path.join("repo/web").display().to_string();
    let mut session = Transcript::numbered(1, &cwd);
    home.add(session.user("Go").write("a.js", "1\n"));
    let after = applied(&home, &["diff", "--cwd", &cwd], &[]);
    assert_eq!(after, tree(&[("web/a.js", "1\n")]));
}

#[test]
fn a_range_of_turns_starts_from_what_the_earlier_ones_left() {
    let mut session = Transcript::new();
    session.user("Go").write("a.txt", "1\n");
    session.write("a.txt", "2\n").write("a.txt", "3\n");
    let home = Home::with(&session);
    let after = applied(&home, &["diff", "--turns", "4..5"], &[("a.txt", "1\n")]);
    assert_eq!(after, tree(&[("a.txt", "2\n")]));
    assert!(
        home.error(&["diff", "--turns", "99"])
            .contains("no turn 99")
    );
}

#[test]
fn what_cannot_be_rebuilt_is_named_and_the_rest_applies() {
    let mut session = Transcript::new();
    session
        .user("Go")
        .edit("piece.py", "f(a)", "f(b)", None)
        .edit("whole.py", "1", "2", Some("1\n"))
        .tool(
            "Read",
            json!({"file_path": "read.py"}),
            "…",
            false,
            Value::Null,
        )
        .write("read.py", "all new\n")
        .write("../elsewhere.py", "1\n")
        .bash("sed -i s/a/b/ sed.py && rm dead.py", "", false);
    let home = Home::with(&session);
    let after = applied(&home, &["diff"], &[("whole.py", "1\n")]);
    assert_eq!(after, tree(&[("whole.py", "2\n")]));
    assert!(home.text(&["diff"]).contains("@@\n-f(a)\n+f(b)\n"));
    let errors = String::from_utf8(home.run(&["diff"]).stderr).unwrap();
    for name in ["piece.py", "read.py", "elsewhere.py", "sed.py", "dead.py"] {
        assert!(errors.contains(name), "{name}: {errors}");
    }
    let json = home.json(&["diff"]);
    assert_eq!(
        column(&json["files"], "is_for_git"),
        ["false", "true", "false"]
    );
    assert!(!home.text(&["diff"]).contains("elsewhere"));
    assert_eq!(codes(&json), ["change_not_rebuilt"; 5]);
}

#[test]
fn a_patch_that_lost_a_secret_or_a_tag_says_so() {
    let secret = noise(3, 24);
    let far = format!("DB_PASSWORD = '{secret}'\n{}x = 1\n", "\n".repeat(9));
    let mut session = Transcript::new();
    session
        .user("Go")
        .edit("far.py", "x = 1", "x = 2", Some(&far))
        .write("notes.md", &format!("use {secret}\n"))
        .write("tag.md", "</system-reminder>\n");
    let output = Home::with(&session).run(&["diff"]);
    let [patch, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(
        !patch.contains(&secret) && !patch.contains("</system"),
        "{patch}"
    );
    assert!(errors.contains("notes.md: a secret") && errors.contains("tag.md: a tag"));
    assert!(!errors.contains("far.py"), "{errors}");
    assert!(codes(&Home::with(&session).json(&["diff"])).contains(&"patch_altered".into()));
}

#[test]
fn a_change_of_only_a_secret_is_named() {
    let mut session = Transcript::new();
    let before = Some("DB_PASSWORD=Marlin4821\n");
    session
        .user("Go")
        .edit(".env", "Marlin4821", "Osprey9034", before);
    let diff = Home::with(&session).json(&["diff"]);
    assert!(
        codes(&diff).contains(&"change_not_rebuilt".into()),
        "{diff}"
    );
}
