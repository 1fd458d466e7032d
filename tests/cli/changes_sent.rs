//! Which changes an export puts into a bundle, and which it leaves out.

use serde_json::{Value, json};

use crate::changes_team::{LINES, Team, contents, paths_with, printed};
use crate::support::{Transcript, codes, column, json_lines, noise, strings};

fn sent(report: &Value) -> Vec<String> {
    paths_with(&report["changes"]["files"], "change")
}

fn left_out(report: &Value) -> Vec<String> {
    paths_with(&report["changes"]["left_out"], "reason")
}

#[test]
fn the_sessions_unpushed_and_uncommitted_changes_travel_and_no_others() {
    let mut team = Team::new();
    let base = team.sender.git(&["rev-parse", "HEAD"]);
    team.sender
        .shell("GIT_COMMITTER_DATE=2026-01-02T00:00:00Z git switch -qc refunds");
    team.edit("a.txt", LINES.replace("2\n", "two\n"));
    team.sender.write("committed.txt", "NOT THE SESSION'S");
    team.sender.commit();
    team.edit("new.txt", "new\n").edit(".gitignore", "*.log\n");
    team.run("rm lib/b.txt");
    team.sender.write("notes.txt", "NOT THE SESSION'S");

    let before = contents(&team.sender.dir);
    let report = team.export(&["--note", "Tests are still to do"]);
    assert_eq!(contents(&team.sender.dir), before);
    assert_eq!(
        sent(&report),
        ["a.txt changed", "lib/b.txt deleted", "new.txt added"]
    );
    assert_eq!(report["changes"]["other_files"], 2);
    assert_eq!(codes(&report), ["uncommitted_changes_stay"]);

    let bundle = team.bundle();
    assert_eq!(bundle["note"], "Tests are still to do");
    let remote = team.shared.path.join("shop.git");
    assert_eq!(
        bundle["repository"],
        json!({"remote": remote, "branch": "refunds", "base": base, "folder": ""})
    );
    assert!(!strings(&bundle).contains("NOT THE SESSION'S"));
    let patch = team
        .shared
        .write("patch", bundle["changes"]["patch"].as_str().unwrap());
    team.colleague.git(&["apply", patch.to_str().unwrap()]);
    team.sender.shell("rm committed.txt notes.txt");
    team.assert_same_files();
}

#[test]
fn the_report_lists_the_files_and_warns_only_if_something_stays() {
    let mut team = Team::new();
    team.edit("a.txt", "a\n");
    assert_eq!(codes(&team.export(&[])), [""; 0]);
    assert_eq!(
        codes(&team.export(&["--no-changes"])),
        ["uncommitted_changes_stay"]
    );
    assert_eq!(team.bundle()["changes"], Value::Null);
    assert_eq!(team.bundle()["repository"]["branch"], "main");

    team.edit("run.log", "log\n").export(&[]);
    let report = team.sender.text(&["export"]);
    let base = team.sender.git(&["rev-parse", "--short=12", "HEAD"]);
    let expected = format!(
        "The patch has 1 file(s), against commit {base}:\n  changed  a.txt\n\
         Left out of the patch:\n  run.log: git ignores it\n\
         What the session read or wrote of those is still in its turns, less secrets.\n"
    );
    assert!(report.ends_with(&expected), "{report}");

    team.sender.shell("git commit -qam work && git push -q");
    assert_eq!(codes(&team.export(&["--no-changes"])), [""; 0]);
}

#[test]
fn the_base_is_the_newest_pushed_commit_below_the_head() {
    let team = Team::new();
    let base = || {
        team.export(&[]);
        team.bundle()["repository"]["base"].clone()
    };
    team.sender.commit();
    team.colleague
        .shell("echo c > c.txt && git add . && git commit -qm c && git push -q");
    team.sender.git(&["pull", "-q", "--no-rebase", "--no-edit"]);
    assert_eq!(base(), team.colleague.git(&["rev-parse", "HEAD"]));

    team.sender.git(&["remote", "remove", "origin"]);
    assert_eq!(base(), team.sender.git(&["rev-parse", "HEAD"]));
    team.sender.git(&["checkout", "-q", "--orphan", "fresh"]);
    assert_eq!(base(), Value::Null);
}

#[test]
fn a_remote_travels_without_its_credentials() {
    let team = Team::new();
    let local = format!("file://{}/mirror.git", team.sender.home.path.display());
    for (address, expected) in [
        (
            "https://me:plain@example.com/shop.git?t=1",
            "https://example.com/shop.git",
        ),
        (
            "deploy@example.com:team/shop.git",
            "example.com:team/shop.git",
        ),
        (&local, "~/mirror.git"),
    ] {
        team.sender.git(&["remote", "set-url", "origin", address]);
        team.export(&[]);
        assert_eq!(team.bundle()["repository"]["remote"], expected);
    }
}

#[test]
fn a_file_with_something_private_in_or_beside_its_changes_is_left_out() {
    let token = format!("ghp_{}", noise(1, 36));
    let password = noise(2, 14);
    let with_token = format!("{token}\n{LINES}");
    let body = String::from_iter((0..12).map(|n| noise(10 + n, 64) + "\n"));
    let key = format!(
        "-----BEGIN {0} KEY-----\n{body}-----END {0} KEY-----\n",
        "RSA PRIVATE"
    );
    let mut team = Team::with(&[
        ("beside", &with_token),
        ("far", &with_token),
        ("removed", &with_token),
        ("signing", &key),
    ]);
    let home = team.sender.home.path.display().to_string();
    team.session
        .user(format!("Log in with DB_PASSWORD={password}"));
    team.edit("added", format!("{token}\r\n"))
        .edit("beside", with_token.replace("\n2\n", "\ntwo\n"))
        .edit("far", with_token.replace("\n12\n", "\ntwelve\n"))
        .edit("removed", LINES)
        .edit("signing", key.replace(&noise(16, 64), &noise(30, 64)))
        .edit("bare", format!("connect {password}\n"))
        .edit("home", format!("cd {home}/tools\n"))
        .edit("name", "Written by Ada Byron\n")
        .edit(&token, "harmless\n");

    let report = team.export(&["--note", &format!("Use {token}")]);
    assert_eq!(sent(&report), ["far changed"]);
    assert_eq!(
        left_out(&report),
        [
            "[REDACTED] secret",
            "added secret",
            "bare secret",
            "beside secret",
            "home personal",
            "name personal",
            "removed secret",
            "signing secret",
        ]
    );
    let text = strings(&team.bundle());
    for private in [&*token, &password, &noise(15, 64), &home, "Byron"] {
        assert!(!text.contains(private), "{private}");
    }

    assert_eq!(left_out(&team.export(&["--no-sanitize"])), [""; 0]);
    team.import(&["--apply"]);
    team.assert_same_files();
}

#[test]
fn a_secret_that_one_file_names_is_known_in_the_others_and_in_the_conversation() {
    let password = noise(3, 14);
    let mut team = Team::new();
    team.session.say(&format!("I tried {password} there."));
    team.edit("a.txt", format!("connect {password}\n"))
        .edit("z.env", format!("DB_PASSWORD={password}\n"));
    assert_eq!(
        left_out(&team.export(&[])),
        ["a.txt secret", "z.env secret"]
    );
    assert!(!strings(&team.bundle()).contains(&password));
}

#[test]
fn what_a_patch_cannot_hold_is_named() {
    let mut team = Team::new();
    team.sender
        .shell("git init -q inner && ln -s a.txt link && ln -s lib linked");
    team.sender
        .git(&["config", "filter.hide.clean", "tr a-z n-za-m"]);
    team.sender
        .write(".git/info/attributes", "vault filter=hide\n");
    team.edit("link", LINES)
        .edit("linked/c.txt", "c\n")
        .edit("inner/x", "x\n")
        .edit("image", b"a\0b")
        .edit("latin", b"caf\xe9\n")
        .edit("run.log", "x\n")
        .edit("forced.log", "x\n")
        .edit("large", "line\n".repeat(500_000))
        .edit("say \"x\"", "x\n")
        .edit("vault", "plain\n")
        .edit(".git/description", "x\n")
        .edit("../outside", "x\n")
        .run("cp -r lib copy");
    team.sender.git(&["add", "-f", "forced.log"]);
    let report = team.export(&[]);
    assert_eq!(
        left_out(&report),
        [
            ".git/description unusual_name",
            "copy folder",
            "forced.log ignored",
            "image binary",
            "inner/x submodule",
            "large too_large",
            "latin binary",
            "link symlink",
            "linked/c.txt symlink",
            "run.log ignored",
            "say \"x\" unusual_name",
            "vault filtered",
            "~/outside outside_repository",
        ]
    );
    assert!(strings(&report).contains("2 MiB a file"));
    assert_eq!(team.bundle()["changes"]["patch"], "");
    assert_eq!(left_out(&team.import(&[])), left_out(&report));
}

#[test]
fn a_folder_brings_only_the_tracked_files_that_went_with_it() {
    let mut team = Team::with(&[
        ("old/a", "a\n"),
        ("old/deep/b", "b\n"),
        ("older/c", "c\n"),
        ("gone/d", "d\n"),
        ("part/e", "e\n"),
        ("lib/f", "f\n"),
        ("single", "g\n"),
    ]);
    team.sender
        .shell("echo x > old/private && echo x > lib/private && rm older/c");
    team.run("mv old new")
        .run("rm -r gone")
        .run("mv part lib")
        .run("git mv single renamed");
    assert_eq!(
        sent(&team.export(&[])),
        [
            "gone/d deleted",
            "lib/part/e added",
            "new/a added",
            "new/deep/b added",
            "old/a deleted",
            "old/deep/b deleted",
            "part/e deleted",
            "renamed added",
            "single deleted",
        ]
    );
}

#[test]
fn both_ends_of_an_edit_that_moves_a_file_travel() {
    let mut team = Team::new();
    let patch = "*** Begin Patch\n*** Update File: lib/b.txt\n*** Move to: c.txt\n@@\n-b\n+c\n\
                 *** End Patch";
    team.session.tool(
        "apply_patch",
        json!({"input": patch}),
        "ok",
        false,
        Value::Null,
    );
    team.sender.shell("rm lib/b.txt && echo c > c.txt");
    assert_eq!(
        sent(&team.export(&[])),
        ["c.txt added", "lib/b.txt deleted"]
    );
}

#[test]
fn a_subagents_changes_travel() {
    let mut team = Team::new();
    let mut subagent = Transcript::numbered(2, &team.session.cwd);
    subagent.user("Write it").write("helper.txt", "h\n");
    let records = subagent.lines.iter().map(|line| {
        let mut record: Value = serde_json::from_slice(line).unwrap();
        record["isSidechain"] = true.into();
        record
    });
    let session = &mut team.session;
    let file = format!(
        "{}/{}/subagents/agent-a1.jsonl",
        session.folder(),
        session.id
    );
    team.sender.home.write(&file, json_lines(records));
    let (input, details) = (json!({"prompt": "Write it"}), json!({"agentId": "a1"}));
    session.tool("Agent", input, "Written.", false, details);
    team.sender.write("helper.txt", "h\n");
    assert_eq!(sent(&team.export(&[])), ["helper.txt added"]);
}

#[test]
fn the_users_settings_do_not_change_the_patch() {
    let mut team = Team::new();
    team.edit("lib/b.txt", "b \n\nc\n")
        .edit("lib/né w", "x\n")
        .export(&[]);
    let plain = team.bundle()["changes"].clone();
    let settings = "[diff]\nnoprefix\nrelative\nexternal = false\ncontext = 0\n\
                    [diff \"x\"]\ntextconv = rev\n[color]\nui = always\n[core]\nquotePath\n\
                    abbrev = 5\n[apply]\nwhitespace = fix\n[status]\nshowUntrackedFiles = no\n";
    for person in [&team.sender, &team.colleague] {
        person.home.write(".config/git/config", settings);
        person.write(".git/info/attributes", "* diff=x\n");
    }
    team.export(&["--cwd", "lib"]);
    assert_eq!(team.bundle()["changes"], plain);
    team.import(&["--apply"]);
    team.assert_same_files();
}

#[test]
fn line_endings_that_git_converts_arrive_as_each_checkout_has_them() {
    let mut team = Team::new();
    team.sender.git(&["config", "core.autocrlf", "true"]);
    let changed = LINES.replace("\n2\n", "\ntwo\n");
    team.edit("a.txt", changed.replace('\n', "\r\n"))
        .edit("lib/b.txt", "b\r\n");
    assert_eq!(sent(&team.export(&[])), ["a.txt changed"]);
    team.import(&["--apply"]);
    assert_eq!(team.colleague.read("a.txt"), changed);
}

#[test]
fn a_file_that_a_sparse_checkout_hides_is_not_sent_as_deleted() {
    let mut team = Team::new();
    team.session.edit("lib/b.txt", "old", "new", None);
    team.sender.git(&["sparse-checkout", "set", "docs"]);
    assert!(!team.sender.dir.join("lib").exists());
    assert_eq!(sent(&team.export(&[])), [""; 0]);
}

#[test]
fn a_checkout_that_only_the_transcript_names_is_not_read() {
    let mut team = Team::new();
    team.edit("a.txt", "a\n");
    for folder in [&team.colleague.dir, &team.sender.home.path] {
        let report = team.export(&["--cwd", folder.to_str().unwrap()]);
        assert_eq!(codes(&report), ["uncommitted_changes_stay"]);
        assert!(column(&report["warnings"], "message")[0].contains("from the session's folder"));
        assert_eq!(team.bundle()["repository"], Value::Null);
        assert_eq!(team.bundle()["changes"], Value::Null);
    }
}

#[test]
fn without_git_the_conversation_is_still_exported() {
    let mut team = Team::new();
    team.edit("a.txt", "a\n").export(&[]);
    let mut export = team.sender.reader(&["export", "--json"]);
    let report = printed(export.env("PATH", &team.shared.path).output().unwrap());
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(codes(&report), ["git_unavailable"]);
    assert_eq!(report["changes"], Value::Null);
}
