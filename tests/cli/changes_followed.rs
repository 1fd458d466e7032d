//! Work that is spread over sessions, commits and branches, and checkouts that have moved on.

use std::fs;

use serde_json::{Value, json};

use crate::changes_team::{LINES, Team, paths_with};
use crate::support::{Transcript, codes, column, noise, strings};

fn sent(report: &Value) -> Vec<String> {
    paths_with(&report["changes"]["files"], "change")
}

fn left_out(report: &Value) -> Vec<String> {
    paths_with(&report["changes"]["left_out"], "reason")
}

fn warnings(report: &Value) -> String {
    column(&report["warnings"], "message").join("\n")
}

/// A new session takes the work over. It returns the one before.
fn hand_off(team: &mut Team, number: u32) -> Transcript {
    team.sender.home.add(&team.session);
    let prompt = team.sender.text(&["handoff", &team.session.id]);
    let mut next = Transcript::numbered(number, &team.session.cwd);
    next.user(prompt);
    std::mem::replace(&mut team.session, next)
}

/// The session commits, and sees what git prints.
fn commit(team: &mut Team) -> String {
    team.sender.git(&["add", "-A"]);
    let output = team.sender.git(&["commit", "-m", "work"]);
    team.session.bash("git commit -m work", &output, false);
    team.sender.git(&["rev-parse", "--short", "HEAD"])
}

fn replace(team: &mut Team, path: &str, old: &str, new: &str) {
    let before = team.sender.read(path);
    team.sender.write(path, before.replacen(old, new, 1));
    team.session.edit(path, old, new, Some(&before));
}

fn write(team: &mut Team, path: &str, content: &str) {
    team.sender.write(path, content);
    team.session.write(path, content);
}

#[test]
fn the_earlier_sessions_changes_travel_up_to_their_handoffs() {
    let mut team = Team::new();
    team.edit("a.txt", "first\n");
    let mut first = hand_off(&mut team, 2);
    team.edit("second.txt", "2\n");
    hand_off(&mut team, 3);
    team.edit("third.txt", "3\n");
    first.user("Something else").write("later.txt", "l\n");
    team.sender.write("later.txt", "l\n");
    let file = team.sender.home.add(&first);

    let report = team.export(&[]);
    assert_eq!(
        sent(&report),
        ["a.txt changed", "second.txt added", "third.txt added"]
    );
    assert!(warnings(&report).ends_with("changed them: later.txt."));

    fs::remove_file(file).unwrap();
    let report = team.export(&[]);
    assert_eq!(sent(&report), ["second.txt added", "third.txt added"]);
    assert!(codes(&report).contains(&"inherited_unavailable".into()));
}

#[test]
fn a_secret_that_an_earlier_session_showed_is_known() {
    let (read, printed) = (noise(1, 14), noise(2, 14));
    let mut team = Team::new();
    team.session
        .bash("cat .env", &format!("DB_PASSWORD={read}"), false)
        .bash("./setup", &format!("API_TOKEN={printed}"), false);
    hand_off(&mut team, 2);
    team.session.say(&format!("I tried {read} there."));
    team.edit("one", format!("connect {read}\n"))
        .edit("two", format!("connect {printed}\n"));
    assert_eq!(left_out(&team.export(&[])), ["one secret", "two secret"]);
    assert!(!strings(&team.bundle()).contains(&read));
}

const BLOCK: &str = "a\nb\nc\nlimit = 10\nd\ne\nf\n";

/// The session changes the first of two blocks that are alike.
fn with_twins() -> Team {
    let mut team = Team::with(&[("m", &format!("one\n{BLOCK}two\n{BLOCK}")), ("n", "n\n")]);
    replace(&mut team, "m", "10", "99");
    team.export(&[]);
    team
}

#[test]
fn a_hunk_never_lands_in_a_block_that_is_only_alike() {
    let team = with_twins();
    let theirs = team.colleague.read("m").replacen("10", "50", 1);
    team.colleague.write("m", theirs);
    team.colleague.commit();
    assert!(team.refusal(&[]).contains("m differs"));
}

#[test]
fn a_merged_change_is_made_once() {
    let team = with_twins();
    // The twin is now where the hunk says.
    let top = format!("zero\n{BLOCK}");
    team.colleague
        .write("m", top.clone() + &team.colleague.read("m"));
    team.colleague.commit();
    for status in ["applied", "already_there", "already_there"] {
        assert_eq!(team.import(&["--apply"])["changes"]["status"], status);
        assert_eq!(
            team.colleague.read("m"),
            top.clone() + &team.sender.read("m")
        );
        team.colleague.commit();
    }
}

#[test]
fn a_merge_keeps_the_checkouts_line_endings() {
    let team = with_twins();
    team.colleague.shell(
        "echo end >> m && git commit -qam end && git config core.autocrlf true && rm m && \
         git checkout -q m",
    );
    team.import(&["--apply"]);
    let expected = team.sender.read("m") + "end\n";
    assert_eq!(team.colleague.read("m"), expected.replace('\n', "\r\n"));
}

#[test]
fn without_the_old_file_nothing_is_merged() {
    let mut team = Team::new();
    team.sender
        .shell("echo 13 >> a.txt && git commit -qam more && git push -q");
    replace(&mut team, "a.txt", "\n2\n", "\ntwo\n");
    team.export(&[]);
    assert!(team.refusal(&[]).contains("a.txt differs"));
    assert!(strings(&team.import(&[])["changes"]["hint"]).contains("git fetch"));
    team.colleague.git(&["fetch", "-q"]);
    team.import(&["--apply"]);
    assert_eq!(
        team.colleague.read("a.txt"),
        LINES.replace("\n2\n", "\ntwo\n")
    );
}

#[test]
fn a_rename_whose_new_name_is_left_out_deletes_nothing() {
    let mut team = Team::with(&[("a", "a\n"), ("d/b", "b\n"), ("d/c", "c\n"), ("e", "e\n")]);
    team.run("git mv a between").run("mv d moved");
    hand_off(&mut team, 2);
    team.run("mv between z").run("rm e");
    team.edit("z", b"\0").edit("moved/b", b"\0");
    let report = team.export(&[]);
    assert_eq!(sent(&report), ["d/c deleted", "e deleted", "moved/c added"]);
    assert_eq!(
        left_out(&report),
        ["a renamed", "d/b renamed", "moved/b binary", "z binary"]
    );
}

#[test]
fn an_edit_that_is_not_in_the_checkout_reads_as_different() {
    let mut team = Team::with(&[
        ("added", LINES),
        ("cut", LINES),
        ("new", LINES),
        ("put", LINES),
    ]);
    replace(&mut team, "added", "\n5\n", "\n5\nmore\n");
    replace(&mut team, "cut", "\n5\n6\n", "\n5\n");
    write(&mut team, "new", "whole\n");
    replace(&mut team, "put", "\n5\n", "\nfive\n");
    write(&mut team, "there", "t\n");
    team.export(&[]);
    team.colleague.write("there", "t\n");
    // The checkout's files are older than the import.
    team.colleague
        .shell("touch -t 202607010000 added cut new put");

    for agent in ["claude", "codex", "pi", "dsh"] {
        let imported = team.import(&["--into", agent]);
        let handoff = [
            agent,
            "handoff",
            imported["sessions"][0]["session_id"].as_str().unwrap(),
        ];
        let mut states = column(&team.colleague.json(&handoff)["files_changed"], "now");
        assert_eq!(states.pop().unwrap(), "as_left");
        assert_eq!(states, ["changed_since"; 4], "{agent}");
        let prompt = team.colleague.text(&handoff);
        assert!(prompt.contains("Not all of its edits are here"), "{prompt}");
        assert!(!prompt.contains("No uncommitted changes"), "{prompt}");
    }
}

#[test]
fn a_handoff_says_what_the_checkout_lacks_of_a_bundle() {
    let mut team = Team::new();
    replace(&mut team, "a.txt", "\n2\n", "\ntwo\n");
    let hash = commit(&mut team);
    team.sender.git(&["push", "-q"]);
    team.edit("new.txt", "new\n")
        .edit("run.log", "new\n")
        .export(&[]);
    let of = |reference: &str| team.colleague.json(&["handoff", reference]);
    let assert_lacks_commits = |handoff: &Value| {
        let told = warnings(handoff);
        assert!(told.contains(&format!("lacks the commit {hash}")), "{told}");
        assert!(
            told.contains(&format!("lacks the session's commit(s) {hash}")),
            "{told}"
        );
    };

    let handoff = of(&team.bundle_path());
    assert_eq!(codes(&handoff), ["work_not_here"; 4]);
    assert!(warnings(&handoff).contains("patch is not applied"));
    assert!(warnings(&handoff).contains("run.log"));
    assert_lacks_commits(&handoff);

    let text = team.import_as_text(&[]);
    assert!(text.contains("`git fetch` may bring it."), "{text}");
    assert!(text.contains("the patch lacks those:\n  a.txt\n"), "{text}");
    let id_in = |agent| strings(&team.import(&["--into", agent])["sessions"][0]["session_id"]);
    for agent in ["claude", "codex", "pi", "dsh"] {
        assert_lacks_commits(&of(id_in(agent).trim()));
    }

    team.colleague.git(&["pull", "-q"]);
    assert_eq!(
        team.import(&["--apply"])["changes"]["not_in_patch"],
        json!([])
    );
    assert_eq!(codes(&of(&team.bundle_path())), ["work_not_here"]);
    assert_eq!(codes(&of(id_in("claude").trim())), [""; 0]);
}

#[test]
fn commits_that_the_bundles_remote_lacks_travel() {
    for setup in [
        "git remote remove origin",
        "git init -q --bare ../backup && git remote add backup ../backup && \
         git push -q backup main",
    ] {
        let mut team = Team::new();
        team.edit("a.txt", "committed\n").sender.commit();
        team.sender.shell(setup);
        team.edit("new.txt", "n\n").export(&[]);
        team.import(&["--apply"]);
        team.assert_same_files();
    }
}

#[test]
fn a_colleague_who_has_the_sessions_commits_gets_the_rest() {
    let mut team = Team::new();
    team.sender.git(&["remote", "remove", "origin"]);
    team.edit("a.txt", "draft\n")
        .edit("new.txt", "draft\n")
        .edit("lib/b.txt", "draft\n");
    team.edit("done.txt", "done\n");
    commit(&mut team);
    team.colleague
        .git(&["pull", "-q", team.sender.dir.to_str().unwrap()]);
    team.edit("a.txt", "final\n")
        .edit("new.txt", "final\n")
        .run("rm lib/b.txt");
    team.export(&[]);
    team.import(&["--apply"]);
    team.assert_same_files();
}

#[test]
fn another_branchs_edits_are_not_sent_as_the_sessions() {
    for leave in [
        "git commit -qam work",
        "git commit -qam work && git push -q origin refunds",
        "git stash -q",
    ] {
        let mut team = Team::new();
        team.sender
            .shell("GIT_COMMITTER_DATE=2026-01-02T00:00:00Z git switch -qc refunds");
        team.edit("a.txt", "refunds\n").sender.shell(leave);
        team.sender
            .shell("git switch -qc other main && echo UNRELATED >> a.txt");
        let report = team.export(&[]);
        assert!(
            codes(&report).contains(&"branch_switched".into()),
            "{leave}"
        );
        assert_eq!(left_out(&report), ["a.txt other_branch"]);
        assert_eq!(team.bundle()["repository"]["branch"], "refunds");
        assert!(!strings(&team.bundle()).contains("UNRELATED"));
        assert!(team.sender.text(&["export"]).contains("The patch is empty"));

        team.sender.shell("git switch -qf refunds");
        assert!(!codes(&team.export(&[])).contains(&"branch_switched".into()));
    }
}

#[test]
fn work_that_went_along_to_a_new_branch_is_sent_from_there() {
    for switch in [
        "git switch -qc new",
        "git commit -qam work && git switch -qc new",
    ] {
        let mut team = Team::new();
        team.edit("a.txt", "a\n").sender.shell(switch);
        let report = team.export(&[]);
        assert_eq!(sent(&report), ["a.txt changed"]);
        assert_eq!(codes(&report), ["branch_switched"]);
        assert_eq!(team.bundle()["repository"]["branch"], "new");
    }
}

#[test]
fn a_subfolder_that_the_patch_makes_gets_its_session() {
    let mut team = Team::new();
    team.session = Transcript::numbered(1, &format!("{}/app", team.session.cwd));
    team.session.user("go").write("main.txt", "m\n");
    team.sender.write("app/main.txt", "m\n");
    team.export(&[]);
    assert_eq!(codes(&team.import(&["--dry-run"])), ["folder_assumed"]);

    let is_in_app = |it: &Value| strings(&it["sessions"][0]["command"]).contains("shop/app ");
    let applied = team.import(&["--apply"]);
    assert!(is_in_app(&applied), "{applied}");
    assert_eq!(codes(&applied), [""; 0]);
    assert_eq!(team.import(&[])["sessions"][0]["status"], "duplicate");
    assert_eq!(
        team.import(&["--retitle"])["sessions"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert!(!is_in_app(&team.import(&["--project", "."])));

    team.colleague.shell("rm -r app && ln -s .. app");
    assert_eq!(codes(&team.import(&[])), ["folder_assumed"]);
}

#[test]
fn the_hint_makes_room_for_a_second_bundle() {
    let mut team = Team::new();
    team.edit("a.txt", "1\n").edit("new.txt", "1\n").export(&[]);
    team.import(&["--apply"]);
    team.edit("a.txt", "2\n").edit("new.txt", "2\n").export(&[]);
    let hint = strings(&team.import(&[])["changes"]["hint"]);
    team.colleague.shell(hint.split('`').nth(1).unwrap());
    team.import(&["--apply"]);
    team.assert_same_files();
}

#[test]
fn the_first_files_that_stay_are_named_to_the_sender_alone() {
    let team = Team::new();
    team.sender
        .shell("touch own1 own2 own3 own4 own5 own6 own7");
    for options in [&[][..], &["--no-changes"]] {
        let told = warnings(&team.export(options));
        assert!(
            told.ends_with(": own1, own2, own3, own4, own5 and 2 more."),
            "{told}"
        );
        assert!(!strings(&team.bundle()).contains("own1"));
    }
}

#[test]
fn a_title_says_once_that_it_was_imported() {
    let mut team = Team::new();
    team.session.title("Imported: Refunds");
    team.export(&[]);
    assert_eq!(
        team.import(&[])["sessions"][0]["title"],
        "Imported: Refunds"
    );
}

#[test]
fn a_rename_that_the_session_does_not_show_is_no_deletion() {
    for command in ["git mv a.txt cart.txt", "mv a.txt lib/"] {
        let mut team = Team::new();
        replace(&mut team, "a.txt", "5", "five");
        team.sender.shell(command);
        let report = team.export(&[]);
        assert_eq!(
            (sent(&report), left_out(&report)),
            (vec![], vec!["a.txt renamed".into()])
        );
    }
}

#[test]
fn a_folder_travels_whole_although_the_session_wrote_in_it_first() {
    for command in ["git mv lib newer", "mv lib newer", "rm -rf lib"] {
        let mut team = Team::new();
        write(&mut team, "lib/fresh.txt", "f\n");
        team.run(command).export(&[]);
        team.import(&["--apply"]);
        team.assert_same_files();
    }
}

#[test]
fn stashed_and_conflicted_files_are_named() {
    let mut team = Team::new();
    team.edit("a.txt", "mine\n").edit("new.txt", "n\n");
    team.sender.shell("git stash -q --include-untracked");
    assert_eq!(
        left_out(&team.export(&[])),
        ["a.txt stashed", "new.txt stashed"]
    );

    team.sender.write("a.txt", "other\n");
    team.sender
        .shell("git commit -qam other; git stash pop -q || true");
    assert_eq!(left_out(&team.export(&[])), ["a.txt unmerged"]);
}

#[cfg(unix)]
#[test]
fn a_private_file_stays_private() {
    use std::os::unix::fs::PermissionsExt;
    let mut team = Team::new();
    team.edit("a.txt", "new\n").export(&[]);
    team.colleague.shell("chmod 600 a.txt");
    team.import(&["--apply"]);
    let file = team.colleague.dir.join("a.txt").metadata().unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);
}

/// What the colleague's export of the imported session sends.
fn sent_back(team: &Team) -> Vec<String> {
    let id = team.import(&["--apply"])["sessions"][0]["session_id"].take();
    let output = team.shared.path.join("back.json");
    let export = [
        "export",
        id.as_str().unwrap(),
        "--output",
        output.to_str().unwrap(),
    ];
    sent(&team.colleague.json(&export))
}

#[test]
fn a_chains_files_are_the_imported_sessions_own() {
    let mut team = Team::new();
    team.edit("a.txt", "first\n");
    let first = hand_off(&mut team, 2);
    team.edit("second.txt", "2\n").export(&[]);
    assert_eq!(sent_back(&team), ["a.txt changed", "second.txt added"]);

    team.session = first;
    assert!(codes(&team.export(&[])).contains(&"continued_elsewhere".into()));
}

#[test]
fn a_subfolders_session_keeps_its_files_elsewhere_in_the_checkout() {
    let mut team = Team::new();
    let top = team.sender.dir.to_str().unwrap().to_owned();
    team.session = Transcript::numbered(1, &format!("{top}/lib"));
    let input = json!({"file_path": format!("{top}/a.txt"), "content": "new\n"});
    team.session
        .user("go")
        .tool("Write", input, "ok", false, Value::Null);
    team.sender.write("a.txt", "new\n");
    team.export(&[]);
    let moved = team.colleague.home.path.join("store");
    fs::rename(&team.colleague.dir, &moved).unwrap();
    team.colleague.dir = moved;
    assert_eq!(sent_back(&team), ["a.txt changed"]);
}

#[test]
fn a_file_with_changes_in_a_base_that_is_lacking_is_named() {
    let mut team = Team::new();
    team.sender.git(&["switch", "-qc", "feat"]);
    replace(&mut team, "a.txt", "1\n", "one\n");
    commit(&mut team);
    team.sender.git(&["push", "-qu", "origin", "feat"]);
    replace(&mut team, "a.txt", "12", "twelve");
    team.export(&[]);
    team.colleague.git(&["fetch", "-q"]);
    assert_eq!(
        team.import(&["--apply"])["changes"]["not_in_patch"],
        json!(["a.txt"])
    );
}
