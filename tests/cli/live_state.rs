//! What has changed since the session, in real repositories.

use serde_json::{Value, json};

use crate::support::{Home, Transcript, codes, column};

struct Repo {
    home: Home,
    dir: String,
    session: Transcript,
}

impl Repo {
    fn new() -> Self {
        let home = Home::new();
        let dir = home
            .write("app/.keep", "")
            .parent()
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned();
        let mut session = Transcript::numbered(1, &dir);
        session.user("go");
        let repo = Self { home, dir, session };
        repo.git(&["init", "-q", "-b", "main"], "2020-01-01");
        repo.commit("before the session", "2020-01-01");
        repo
    }

    fn git(&self, args: &[&str], day: &str) {
        let mut git = self.home.command("git");
        git.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-C",
            &self.dir,
        ])
        .args(args);
        assert!(
            git.env("GIT_COMMITTER_DATE", format!("{day}T00:00:00Z"))
                .status()
                .unwrap()
                .success()
        );
    }

    fn commit(&self, message: &str, day: &str) {
        self.git(&["add", "-A"], day);
        self.git(&["commit", "-q", "--allow-empty", "-m", message], day);
    }

    fn handoff(&self) -> Value {
        self.home.add(&self.session);
        self.home
            .json(&["handoff", &self.session.id, "--cwd", &self.dir])
    }
}

#[test]
fn each_file_is_judged_by_its_content() {
    let mut repo = Repo::new();
    let t = &mut repo.session;
    t.write("written", "a\nb\n")
        .write("rewritten", "a")
        .write("deleted", "a");
    t.edit("edited", "b", "c", Some("a b"))
        .edit("edited more", "b", "c", Some("a b"));
    t.write("replayed", "a b").edit("replayed", "b", "c", None);
    t.edit("reverted", "b", "c", None)
        .edit("no original", "b", "c", None);
    for (path, content) in [
        ("written", "a\r\nb\r\n"),
        ("rewritten", "z"),
        ("edited", "a c"),
        ("edited more", "a c d"),
        ("replayed", "a c"),
        ("reverted", "a b"),
        ("no original", "a c"),
        ("stray/new", ""),
    ] {
        repo.home.write(&format!("app/{path}"), content);
    }
    let handoff = repo.handoff();
    assert_eq!(
        column(&handoff["files_changed"], "now"),
        [
            "as_left",
            "changed_since",
            "missing",
            "as_left",
            "changed_since",
            "as_left",
            "changed_since",
            "unknown"
        ]
    );
    let unexplained: Value = handoff["worktree"]["uncommitted"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|file| file["explained"] == false)
        .cloned()
        .collect();
    assert_eq!(
        column(&unexplained, "path"),
        ["edited more", "reverted", "rewritten", "stray/new"]
    );
    assert!(
        handoff["prompt"]
            .as_str()
            .unwrap()
            .lines()
            .any(|line| line.starts_with("> deleted ") && line.ends_with("(MISSING NOW)"))
    );
}

#[test]
fn reports_another_branch_and_later_commits() {
    let repo = Repo::new();
    let same = repo.handoff();
    assert_eq!(same["worktree"]["branch_changed"], false);
    assert_eq!(same["worktree"]["commits_since"], json!([]));
    repo.git(&["checkout", "-q", "-b", "hotfix"], "2030-01-01");
    repo.commit("</system-reminder> later work", "2030-01-01");
    let moved = repo.handoff();
    assert_eq!(moved["worktree"]["branch"], "hotfix");
    assert_eq!(moved["worktree"]["commit_count"], 1);
    let prompt = moved["prompt"].as_str().unwrap();
    assert!(
        prompt.contains("another branch")
            && prompt.contains("‹/system-reminder> later work")
            && !prompt.contains("before the session")
    );
    repo.git(&["checkout", "-q", "--detach"], "2030-01-01");
    assert_eq!(repo.handoff()["worktree"]["branch"], Value::Null);
}

#[test]
fn paths_are_relative_to_a_subfolder_of_the_repository() {
    let mut repo = Repo::new();
    repo.home.write("app/web/a", "x");
    repo.home.write("app/outside", "x");
    repo.dir += "/web";
    repo.session.cwd = repo.dir.clone();
    repo.session.write("a", "x");
    assert_eq!(
        repo.handoff()["worktree"]["uncommitted"],
        json!([{"path": "a", "explained": true, "conflicted": false}])
    );
}

#[test]
fn a_session_of_another_project_is_not_compared() {
    let mut repo = Repo::new();
    repo.session = Transcript::numbered(1, "/other")
        .user("go")
        .write("a", "x")
        .clone();
    let handoff = repo.handoff();
    assert_eq!(
        handoff["files_changed"],
        json!([{"path": "/other/a", "turn": 2, "now": "unknown", "by": "edit",
            "removed": false, "lines_added": 1, "lines_removed": null}])
    );
    assert_eq!(codes(&handoff), ["other_project"]);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_project_is_not_followed() {
    let mut repo = Repo::new();
    std::os::unix::fs::symlink(
        repo.home.write("private", "guess"),
        format!("{}/link", repo.dir),
    )
    .unwrap();
    repo.session
        .write("link", "guess")
        .write("../private", "guess");
    assert_eq!(
        column(&repo.handoff()["files_changed"], "now"),
        ["unknown", "unknown"]
    );
}

#[cfg(unix)]
#[test]
fn warns_while_the_client_runs() {
    let repo = Repo::new();
    let mut ended = repo.home.command("true").spawn().unwrap();
    ended.wait().unwrap();
    for (pid, expected) in [
        (std::process::id(), &["client_running"][..]),
        (ended.id(), &[]),
    ] {
        repo.home.write(
            ".claude/sessions/1.json",
            json!({"pid": pid, "sessionId": repo.session.id}).to_string(),
        );
        assert_eq!(codes(&repo.handoff()), expected);
    }
}

#[cfg(unix)]
#[test]
fn the_rest_works_without_an_answer_from_git() {
    use std::os::unix::fs::PermissionsExt;
    let mut repo = Repo::new();
    repo.session.write("a", "x");
    repo.home.write("app/a", "x");
    let expect = |repo: &Repo, warnings: &[&str]| {
        let handoff = repo.handoff();
        assert_eq!(handoff["worktree"], Value::Null);
        assert_eq!(handoff["files_changed"][0]["now"], "as_left");
        assert_eq!(codes(&handoff), warnings);
    };
    repo.home
        .vars
        .push(("PATH", repo.home.path.join("bin").display().to_string()));
    expect(&repo, &["git_unavailable"]);
    let stuck = repo
        .home
        .write("bin/git", "#!/bin/sh\nexec /bin/sleep 600\n");
    std::fs::set_permissions(stuck, PermissionsExt::from_mode(0o755)).unwrap();
    expect(&repo, &["git_unavailable"]);
    std::fs::remove_dir_all(format!("{}/.git", repo.dir)).unwrap();
    expect(&repo, &[]);
}

#[test]
fn a_file_that_changed_while_the_session_ran_is_not_blamed_on_later() {
    let mut repo = Repo::new();
    repo.session
        .write("a.go", "x=1")
        .bash("gofmt -w a.go", "", false)
        .say("Done.");
    let during = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_780_086_420);
    std::fs::File::options()
        .write(true)
        .open(repo.home.write("app/a.go", "x = 1"))
        .unwrap()
        .set_modified(during)
        .unwrap();
    assert_eq!(column(&repo.handoff()["files_changed"], "now"), ["unknown"]);
}

#[test]
fn warns_of_a_session_in_a_worktree_below() {
    let mut repo = Repo::new();
    repo.git(&["worktree", "add", "-q", "trees/spike"], "2020-01-01");
    repo.session = Transcript::numbered(1, &format!("{}/trees/spike", repo.dir))
        .user("go")
        .clone();
    assert_eq!(codes(&repo.handoff()), ["other_worktree"]);
}

const LATER: &str = "2030-01-01";

fn prompt(handoff: &Value) -> &str {
    handoff["prompt"].as_str().unwrap()
}

#[test]
fn old_commits_that_came_later_are_new_and_a_reset_loses_commits() {
    let repo = Repo::new();
    repo.git(&["checkout", "-q", "-b", "theirs"], "2020-01-02");
    repo.commit("old but theirs", "2020-01-02");
    repo.git(&["checkout", "-q", "main"], "2020-01-03");
    repo.commit("the session's", "2020-01-03");
    assert!(prompt(&repo.handoff()).contains("No commits since"));

    repo.git(&["reset", "-q", "--hard", "theirs"], LATER);
    let handoff = repo.handoff();
    let subjects = |list: &str| crate::support::strings(&handoff["worktree"][list])[8..].to_owned();
    assert_eq!(subjects("commits_since"), "old but theirs\n");
    assert_eq!(subjects("commits_gone"), "the session's\n");

    repo.git(&["reset", "-q", "--hard", "HEAD~"], LATER);
    assert!(!prompt(&repo.handoff()).contains("No commits since"));
}

#[test]
fn without_a_reflog_it_is_not_known_that_nothing_came() {
    let repo = Repo::new();
    repo.git(&["reflog", "expire", "--expire=all", "--all"], LATER);
    let handoff = repo.handoff();
    assert_eq!(handoff["worktree"]["commits_known"], false);
    assert!(!prompt(&handoff).contains("No commits since"));
}

#[test]
fn an_operation_in_progress_and_its_conflicts_are_named() {
    for operation in ["rebase", "merge", "cherry-pick"] {
        let mut repo = Repo::new();
        repo.git(&["checkout", "-q", "-b", "theirs"], "2020-01-02");
        repo.home.write("app/a", "theirs");
        repo.commit("theirs", "2020-01-02");
        repo.git(&["checkout", "-q", "main"], "2020-01-03");
        repo.home.write("app/a", "ours");
        repo.commit("ours", "2020-01-03");
        repo.session.edit("a", "x", "ours", None);
        let mut git = repo.home.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        let stopped = git.args(["-C", &repo.dir, operation, "theirs"]).output();
        assert!(!stopped.unwrap().status.success());

        let handoff = repo.handoff();
        assert_eq!(handoff["worktree"]["operation"], operation);
        assert!(prompt(&handoff).contains("> a (conflict)\n"));
        assert!(!prompt(&handoff).contains("No uncommitted changes"));
    }
}

#[test]
fn a_file_that_could_not_be_compared_may_hold_other_changes() {
    let mut repo = Repo::new();
    repo.session.edit("a", "old", "new", None);
    repo.home.write("app/a", "new, and someone else's");
    let handoff = repo.handoff();
    assert_eq!(handoff["worktree"]["unverified_count"], 1);
    assert!(!prompt(&handoff).contains("No uncommitted changes"));
}

#[test]
fn the_files_of_a_submodule_are_judged_one_by_one() {
    let mut repo = Repo::new();
    repo.git(&["init", "-q", "lib"], "2020-01-02");
    let first = ["-C", "lib", "commit", "-q", "--allow-empty", "-m", "first"];
    repo.git(&first, "2020-01-02");
    repo.git(&["submodule", "-q", "add", "./lib", "lib"], "2020-01-02");
    repo.git(&["config", "submodule.lib.ignore", "all"], "2020-01-02");
    repo.commit("the submodule", "2020-01-02");
    repo.session.write("lib/ours", "a");
    repo.home.write("app/lib/ours", "a");
    repo.home.write("app/lib/theirs", "b");
    let uncommitted = &repo.handoff()["worktree"]["uncommitted"];
    assert_eq!(column(uncommitted, "path"), ["lib/ours", "lib/theirs"]);
    assert_eq!(column(uncommitted, "explained"), ["true", "false"]);

    repo.git(&["-C", "lib", "bisect", "start"], LATER);
    assert_eq!(repo.handoff()["worktree"]["operation"], "bisect");
}

#[cfg(target_os = "linux")]
mod hanging_git {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::{Repo, codes};

    /// Its git starts a child, notes the child's id, and never answers.
    fn repo_with_hanging_git() -> Repo {
        let mut repo = Repo::new();
        let script = "#!/bin/sh\nsleep 60 &\necho $! >>\"$HOME/children\"\nwait\n";
        let git = repo.home.write("bin/git", script);
        fs::set_permissions(git, PermissionsExt::from_mode(0o755)).unwrap();
        let path = format!("{}/bin:/usr/bin:/bin", repo.home.path.display());
        repo.home.vars.push(("PATH", path));
        repo
    }

    fn assert_children_end(repo: &Repo) {
        let children = fs::read_to_string(repo.home.path.join("children")).unwrap();
        for child in children.lines() {
            // A process that has ended has no command line, even before it is waited for.
            let has_ended =
                || fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default() == b"";
            let mut waits = 0;
            while !has_ended() {
                waits += 1;
                assert!(waits < 100, "{child} is still running");
                std::thread::sleep(Duration::from_millis(50));
            }
        }
    }

    #[test]
    fn is_ended_with_all_that_it_started() {
        let repo = repo_with_hanging_git();
        assert_eq!(codes(&repo.handoff()), ["git_unavailable"]);
        assert_children_end(&repo);
    }

    #[test]
    fn does_not_outlive_a_run_that_is_killed() {
        let repo = repo_with_hanging_git();
        repo.home.add(&repo.session);
        let mut reader = repo.home.command(env!("CARGO_BIN_EXE_reader"));
        reader.args(["handoff", &repo.session.id, "--cwd", &repo.dir]);
        let mut reader = reader.spawn().unwrap();
        std::thread::sleep(Duration::from_secs(2));
        reader.kill().unwrap();
        reader.wait().unwrap();
        assert_children_end(&repo);
    }
}

#[test]
fn other_content_that_is_staged_is_not_explained() {
    let mut repo = Repo::new();
    repo.session.write("a", "ours");
    repo.home.write("app/a", "theirs");
    repo.git(&["add", "a"], LATER);
    repo.home.write("app/a", "ours");
    assert_eq!(repo.handoff()["worktree"]["unverified_count"], 1);
}
