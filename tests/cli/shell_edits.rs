//! Files that commands wrote, moved or removed.

use serde_json::json;

use crate::support::{Home, Transcript, column};

fn changed(session: &Transcript) -> Vec<String> {
    column(&Home::with(session).handoff()["files_changed"], "path")
}

#[test]
fn what_a_command_did_to_the_projects_files_is_a_change() {
    let mut session = Transcript::new();
    session
        .user("Tidy up")
        .bash("cat > src/tax.py <<'EOF'\nRATE = 20\nEOF\nls", "src", false)
        .bash("cd src && git mv old.py new.py && rm dead.py", "", false)
        .bash("sed -i s/a/b/ up.py && make", "Exit code 2\nmake: no", true)
        .bash(
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: n.md\n+a\n*** End Patch\nEOF",
            "Done",
            false,
        );
    let expected = [
        "src/tax.py",
        "src/dead.py",
        "src/new.py",
        "src/old.py",
        "up.py",
        "n.md",
    ];
    assert_eq!(changed(&session), expected);
}

#[test]
fn nothing_counts_without_evidence_or_outside_the_project() {
    let mut session = Transcript::new();
    session
        .user("Tidy up")
        .bash("rm gone.py", "Exit code 1\nrm: gone.py: No such file", true)
        .bash("test -f a.py && rm a.py; ls", "", false)
        .bash("rm $FILE *.o .git/index.lock", "", false)
        .bash("make >/dev/null 2>/tmp/log", "", false)
        .call("open", "Bash", json!({"command": "rm b.py"}));
    assert_eq!(changed(&session), [""; 0]);
}

#[test]
fn a_file_that_was_made_and_removed_is_no_change() {
    let mut session = Transcript::new();
    session
        .user("Try it")
        .write("probe.py", "1\n")
        .write("scratch/a.py", "1\n")
        .edit("real.py", "1", "2", Some("1\n"))
        .bash("go test ./...", "ok", false)
        .bash("ls > list.txt", "", false)
        .bash("rm -r probe.py scratch list.txt", "", false);
    let handoff = Home::with(&session).handoff();
    assert_eq!(column(&handoff["files_changed"], "path"), ["real.py"]);
    assert_eq!(column(&handoff["checks"], "edits_after"), ["false"]);
    session.bash("rm real.py", "", false);
    assert_eq!(changed(&session), ["real.py"]);
}

#[test]
fn a_check_has_not_seen_what_a_command_changed_after_it() {
    for (command, has_edits_after) in [
        ("sed -i s/a/b/ a.go && go test ./...", "false"),
        ("go test ./... | tee test.log", "false"),
        ("go test ./... && sed -i s/a/b/ a.go", "true"),
    ] {
        let mut session = Transcript::new();
        session.user("Fix it").bash(command, "ok", false);
        let checks = &Home::with(&session).handoff()["checks"];
        assert_eq!(
            column(checks, "edits_after"),
            [has_edits_after],
            "{command}"
        );
    }
}

#[test]
fn what_a_command_left_is_compared_with_the_live_file() {
    let home = Home::new();
    for (name, content) in [("a.txt", "a\n"), ("b.txt", "other\n"), ("c.txt", "2\n")] {
        home.write(&format!("app/{name}"), content);
    }
    let app = home.path.join("app").display().to_string();
    let mut session = Transcript::numbered(1, &app);
    session
        .user("Go")
        .bash("echo a > a.txt && echo b > b.txt", "", false)
        .write("c.txt", "1\n")
        .bash("sed -i s/1/2/ c.txt && rm d.txt && touch e.txt", "", false);
    home.add(&session);
    let files = &home.json(&["handoff", "--cwd", &app])["files_changed"];
    let expected = ["as_left", "changed_since", "unknown", "as_left", "missing"];
    assert_eq!(column(files, "now"), expected);
}

#[test]
fn lines_are_not_counted_against_a_file_that_is_not_known() {
    let mut session = Transcript::new();
    session.user("Go").bash("cat a.txt", "old", false);
    session.bash("echo new > a.txt; echo new > b.txt", "", false);
    let files = &Home::with(&session).handoff()["files_changed"];
    assert_eq!(column(files, "lines_added"), ["null", "1"]);
    assert_eq!(column(files, "lines_removed"), ["null", "null"]);
}
