//! What a killed run or a killed client leaves behind.

use std::fs::{self, File};

use crate::support::{Home, Transcript, column, files};

#[test]
fn the_next_run_removes_a_killed_runs_draft_and_no_other_file() {
    let skill = ".codex/skills/resume-claude";
    let import = ["import", "chat.md", "--into", "claude"];
    for (folder, args) in [
        ("out", &["export", "--output", "out/a.json"][..]),
        (".claude/projects/-home-dev-app", &import),
        (".codex/sessions", &["import", "chat.md", "--into", "codex"]),
        (skill, &["install", "codex"]),
        (skill, &["install", "codex", "--uninstall"]),
    ] {
        let home = Home::with(Transcript::new().chat(&["go"]));
        home.write("chat.md", "User: hello");
        let abandoned = home.write(&format!("{folder}/.reader-a1B2c3.tmp"), "half");
        let in_use = home.write(&format!("{folder}/.reader-d4E5f6.tmp"), "half");
        let users_own = home.write(&format!("{folder}/.reader-my-notes.tmp"), "mine");
        let other_run = File::open(&in_use).unwrap();
        other_run.lock().unwrap();
        home.text(args);
        assert!(!abandoned.exists(), "{args:?}");
        assert!(in_use.exists() && users_own.exists(), "{args:?}");
    }
}

#[test]
fn a_dry_run_removes_no_draft() {
    let home = Home::new();
    let draft = home.write(".codex/skills/resume-claude/.reader-a1B2c3.tmp", "half");
    home.text(&["install", "codex", "--dry-run"]);
    assert!(draft.exists());
}

/// Nothing may be written, so this holds on a read-only mount too.
#[test]
fn a_databases_log_is_read_without_its_index_and_left_as_it_is() {
    for (change, is_logged) in [("UPDATE session SET title = 'Logged'", true), ("", false)] {
        let home = Home::with_fixture("opencode/quota", "live");
        let live = home.path.join("live/opencode.db");
        let client = rusqlite::Connection::open(&live).unwrap();
        let sql = format!("PRAGMA journal_mode = WAL; SELECT 1 FROM session; {change}");
        client.execute_batch(&sql).unwrap();
        let backup = home.path.join(".local/share/opencode");
        fs::create_dir_all(&backup).unwrap();
        for name in ["opencode.db", "opencode.db-wal"] {
            fs::copy(live.with_file_name(name), backup.join(name)).unwrap();
        }
        let contents = || Vec::from_iter(files(&backup).iter().map(|it| fs::read(it).unwrap()));
        let before = contents();
        let titles = column(&home.json(&["list", "--all"])["sessions"], "title");
        assert_eq!(titles[0] == "Logged", is_logged);
        assert!(contents() == before, "reading changed the folder");
    }
}
