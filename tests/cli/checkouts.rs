//! One repository is one project: its folders, its worktrees, its clones, and itself once moved.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, Transcript, codes, column};

const CART: &str = "def total(items):\n    return sum(item.price for item in items)\n";

/// A home folder with the repository `shop`, which has `lib/cart.py` and `docs/`.
pub struct Shop {
    pub home: Home,
    pub dir: String,
}

impl Shop {
    pub fn new() -> Self {
        let home = Home::new();
        home.write("shop/lib/cart.py", CART);
        home.write("shop/docs/index.md", "Docs\n");
        let dir = format!("{}/shop", home.path.display());
        let shop = Self { home, dir };
        shop.git("shop", &["init", "-q", "-b", "main"]);
        shop.commit("shop", "Start");
        shop
    }

    fn at(&self, folder: &str) -> String {
        format!("{}/{folder}", self.home.path.display())
    }

    fn git(&self, folder: &str, args: &[&str]) -> String {
        let mut git = self.home.command("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        git.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
        let output = git
            .current_dir(self.at(folder))
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "{args:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, folder: &str, message: &str) -> String {
        self.git(folder, &["add", "-A"]);
        self.git(folder, &["commit", "-q", "--allow-empty", "-m", message]);
        self.git(folder, &["rev-parse", "--short", "HEAD"])
    }

    fn add_worktree(&self, folder: &str, branch: &str) {
        self.git(
            "shop",
            &["worktree", "add", "-q", "-b", branch, &self.at(folder)],
        );
    }

    /// A session that wrote `new.py` in its folder, as the disk then has it.
    fn session(&self, number: u32, folder: &str) -> Transcript {
        let mut session = Transcript::numbered(number, &self.at(folder));
        let content = format!("print('written by session {number}')\n");
        session
            .user(format!("Task {number}"))
            .write("new.py", &content)
            .say("Done.");
        self.home.write(&format!("{folder}/new.py"), content);
        self.home.add(&session);
        session
    }

    fn json(&self, folder: &str, args: &[&str]) -> Value {
        self.home.json_in(&self.at(folder), args)
    }

    fn printed(&self, folder: &str, args: &[&str]) -> String {
        let output = self.home.run_in(&self.at(folder), args);
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.at(from), self.at(to)).unwrap();
    }
}

fn files(handoff: &Value) -> Vec<String> {
    let paths = column(&handoff["files_changed"], "path").into_iter();
    let states = column(&handoff["files_changed"], "now");
    paths
        .zip(states)
        .map(|(path, now)| format!("{path} {now}"))
        .collect()
}

#[test]
fn every_folder_and_worktree_lists_the_whole_repository_unless_cwd_is_given() {
    let shop = Shop::new();
    shop.add_worktree("spike", "spike");
    shop.session(1, "shop");
    shop.session(2, "shop/lib");
    shop.session(3, "spike");
    shop.session(4, "shop-other");
    for folder in ["shop", "shop/docs", "spike/lib"] {
        let rows = &shop.json(folder, &["list"])["sessions"];
        assert_eq!(
            column(rows, "title"),
            ["Task 3", "Task 2", "Task 1"],
            "{folder}"
        );
        assert_eq!(
            column(rows, "checkout"),
            ["spike", "shop", "shop"].map(|it| shop.at(it))
        );
        let hits = &shop.json(folder, &["search", "written by"])["sessions"];
        assert_eq!(column(hits, "checkout"), column(rows, "checkout"));
    }
    let named = shop.json("shop", &["list", "--cwd", "lib"]);
    assert_eq!(column(&named["sessions"], "title"), ["Task 2"]);
    let mark = format!("Task 3  (in the checkout {})\n", shop.at("spike"));
    assert!(shop.printed("shop/docs", &["list"]).contains(&mark));
    assert_eq!(
        shop.json("shop/docs", &["show", "task 3"])["title"],
        "Task 3"
    );
}

#[test]
fn the_worktrees_of_a_bare_repository_are_one_project() {
    let shop = Shop::new();
    shop.git("", &["clone", "-q", "--bare", "shop", "bare.git"]);
    for name in ["one", "two"] {
        shop.git("bare.git", &["worktree", "add", "-q", &shop.at(name)]);
    }
    shop.session(1, "one");
    shop.session(2, "elsewhere");
    assert_eq!(
        column(&shop.json("two", &["list"])["sessions"], "title"),
        ["Task 1"]
    );
}

#[test]
fn a_repository_of_the_home_folder_does_not_join_the_projects_below_it() {
    let shop = Shop::new();
    shop.git("", &["init", "-q"]);
    shop.session(1, "notes");
    shop.session(2, "taxes");
    assert_eq!(
        column(&shop.json("notes", &["list"])["sessions"], "title"),
        ["Task 1"]
    );
}

#[test]
fn latest_prefers_the_folder_then_the_checkout_and_never_guesses_another() {
    let shop = Shop::new();
    shop.add_worktree("spike", "spike");
    shop.add_worktree("empty", "empty");
    shop.add_worktree("shop/.claude/worktrees/try", "try");
    shop.session(1, "shop/lib");
    shop.session(2, "shop");
    shop.session(3, "shop/.claude/worktrees/try");
    let newest = shop.session(4, "spike");
    for (folder, title) in [
        ("shop/lib", "Task 1"),
        ("shop/docs", "Task 2"),
        ("shop", "Task 3"),
    ] {
        assert_eq!(shop.json(folder, &["show"])["title"], title, "{folder}");
    }
    assert_eq!(
        shop.home.run_in(&shop.at("empty"), &["show"]).status.code(),
        Some(2)
    );
    let error = shop.json("empty", &["handoff"]);
    assert_eq!(
        column(&error["matches"], "title"),
        ["Task 4", "Task 3", "Task 2", "Task 1"]
    );
    assert!(shop.printed("empty", &["handoff"]).contains(&newest.id));
}

#[test]
fn from_a_subfolder_a_session_of_the_top_is_compared_with_the_whole_checkout() {
    let shop = Shop::new();
    let session = shop.session(1, "shop");
    for args in [&["handoff"][..], &["handoff", &session.id, "--cwd", "."]] {
        let handoff = shop.json("shop/lib", args);
        assert_eq!(files(&handoff), ["new.py as_left"]);
        assert_eq!(
            column(&handoff["worktree"]["uncommitted"], "explained"),
            ["true"]
        );
        assert_eq!(codes(&handoff), [""; 0]);
        let top = format!("not your current one:\n> {}\n", shop.dir);
        assert!(handoff["prompt"].as_str().unwrap().contains(&top));
    }
}

#[test]
fn a_session_is_compared_with_its_own_worktree_and_resumed_there() {
    for folder in ["spike", "shop/.claude/worktrees/spike"] {
        let shop = Shop::new();
        shop.add_worktree(folder, "spike");
        shop.home.write("shop/unrelated.txt", "");
        let session = shop.session(1, folder);
        let handoff = shop.json("shop", &["handoff", &session.id]);
        assert_eq!(files(&handoff), ["new.py as_left"]);
        assert_eq!(handoff["worktree"]["branch"], "spike");
        assert_eq!(
            column(&handoff["worktree"]["uncommitted"], "path"),
            ["new.py"]
        );
        assert_eq!(codes(&handoff), ["other_worktree"]);

        let resume = ["resume", &session.id, "--in", "codex", "--dry-run"];
        assert_eq!(shop.json("shop", &resume)["cwd"], shop.at(folder));
        let news = format!("It starts in {}", shop.at(folder));
        assert!(shop.printed("shop", &resume).contains(&news));
        assert!(!shop.printed(folder, &resume).contains("It starts in"));
    }
}

#[test]
fn a_session_that_edits_in_a_worktree_without_moving_belongs_to_that() {
    let shop = Shop::new();
    shop.add_worktree("spike", "spike");
    shop.home.write("spike/new.py", "x = 1\n");
    let mut session = Transcript::numbered(1, &shop.dir);
    shop.home
        .add(session.user("Try it").write("../spike/new.py", "x = 1\n"));
    assert_eq!(files(&shop.json("shop", &["handoff"])), ["new.py as_left"]);
    let resume = ["resume", "latest", "--in", "pi", "--dry-run"];
    assert_eq!(shop.json("shop", &resume)["cwd"], shop.at("spike"));
}

#[test]
fn a_removed_worktrees_session_is_compared_with_the_checkout_that_has_its_work() {
    for folder in ["spike", "shop/.claude/worktrees/spike"] {
        let shop = Shop::new();
        shop.add_worktree(folder, "spike");
        let session = shop.session(1, folder);
        shop.commit(folder, "Add it");
        shop.git("shop", &["merge", "-q", "spike"]);
        shop.git("shop", &["worktree", "remove", &shop.at(folder)]);
        let handoff = shop.json("shop", &["handoff", &session.id]);
        assert_eq!(files(&handoff), ["new.py as_left"], "{folder}");
        assert_eq!(codes(&handoff), ["project_moved"]);
    }
}

#[test]
fn after_a_move_files_show_the_project_and_an_empty_list_offers_its_sessions() {
    let shop = Shop::new();
    let at_top = shop.session(1, "shop");
    let within = shop.session(2, "shop/lib");
    shop.session(3, "gone");
    fs::remove_dir_all(shop.at("gone")).unwrap();
    shop.rename("shop", "store");

    let handoff = shop.json("store", &["handoff", &at_top.id]);
    assert_eq!(files(&handoff), ["new.py as_left"]);
    assert_eq!(codes(&handoff), ["project_moved"]);
    let handoff = shop.json("store/docs", &["handoff", &within.id]);
    assert_eq!(files(&handoff), ["lib/new.py as_left"]);

    let list = shop.json("store", &["list"]);
    assert_eq!(list["sessions"], json!([]));
    assert_eq!(column(&list["elsewhere"], "title"), ["Task 2", "Task 1"]);
    for command in ["list", "handoff"] {
        assert!(
            shop.printed("store", &[command]).contains(&at_top.id),
            "{command}"
        );
    }

    // A new project in the old place does not take the sessions with it.
    shop.home.write("shop/README", "New");
    shop.git("shop", &["init", "-q"]);
    shop.commit("shop", "Another start");
    assert_eq!(
        files(&shop.json("store", &["handoff", &at_top.id])),
        ["new.py as_left"]
    );
}

#[test]
fn one_small_edit_shows_a_moved_project() {
    let shop = Shop::new();
    let mut session = Transcript::numbered(1, &shop.dir);
    shop.home.add(
        session
            .user("Go")
            .edit("lib/cart.py", "item.price", "item.net + 1", None),
    );
    shop.home.write(
        "shop/lib/cart.py",
        CART.replace("item.price", "item.net + 1"),
    );
    shop.rename("shop", "store");
    assert_eq!(
        codes(&shop.json("store", &["handoff", &session.id])),
        ["project_moved"]
    );
}

#[test]
fn a_commit_shows_the_project_when_every_file_has_changed() {
    let shop = Shop::new();
    let mut session = shop.session(1, "shop");
    let hash = shop.commit("shop", "Add it");
    let output = format!("[main {hash}] Add it\n 1 file changed");
    shop.home
        .add(session.bash("git commit -m 'Add it'", &output, false));
    shop.home.write("shop/new.py", "other");
    shop.rename("shop", "store");
    let handoff = shop.json("store", &["handoff", &session.id]);
    assert_eq!(files(&handoff), ["new.py changed_since"]);
}

#[test]
fn a_second_clone_is_the_same_project_and_lacks_the_uncommitted_work() {
    let shop = Shop::new();
    let session = shop.session(1, "shop");
    shop.git("", &["clone", "-q", "shop", "second"]);
    let handoff = shop.json("second", &["handoff", &session.id]);
    assert_eq!(files(&handoff), ["new.py missing"]);
    assert!(
        handoff["prompt"]
            .as_str()
            .unwrap()
            .contains("Nothing is uncommitted.")
    );
    assert_eq!(
        column(&shop.json("second", &["list"])["elsewhere"], "title"),
        ["Task 1"]
    );
}

#[test]
fn files_of_the_same_name_or_from_the_same_template_do_not_make_one_project() {
    let shop = Shop::new();
    let mut session = shop.session(1, "shop");
    session.write(".gitignore", "node_modules\ntarget\n__pycache__\n");
    shop.home
        .add(session.edit("lib/cart.py", "sum(", "max(", Some(CART)));
    let is_foreign_in = |folder: &str| {
        shop.git(folder, &["init", "-q"]);
        shop.commit(folder, "Another start");
        assert_eq!(
            codes(&shop.json(folder, &["handoff", &session.id])),
            ["other_project"]
        );
        assert_eq!(shop.json(folder, &["list"])["elsewhere"], json!([]));
    };
    shop.home.write("twin/lib/cart.py", CART);
    is_foreign_in("twin");

    fs::remove_dir_all(&shop.dir).unwrap();
    shop.home
        .write("blog/lib/cart.py", "class Cart:\n    pass\n");
    shop.home
        .write("blog/.gitignore", "node_modules\ntarget\n__pycache__\n");
    is_foreign_in("blog");
    assert_eq!(
        codes(&shop.json("twin", &["handoff", &session.id])),
        ["other_project"]
    );
}

#[test]
fn a_worktree_that_was_moved_is_known_by_its_branch() {
    let shop = Shop::new();
    shop.add_worktree("first", "main-two");
    shop.git("shop", &["switch", "-q", "-c", "other"]);
    shop.git("first", &["switch", "-q", "main"]);
    let session = shop.session(1, "first");
    shop.git(
        "shop",
        &["worktree", "move", &shop.at("first"), &shop.at("second")],
    );
    let handoff = shop.json("shop", &["handoff", &session.id]);
    assert_eq!(handoff["compared_with"], shop.at("second"));
    assert_eq!(files(&handoff), ["new.py as_left"]);
}

#[test]
fn resuming_a_session_whose_worktree_is_gone_says_so() {
    let shop = Shop::new();
    let folder = "shop/.claude/worktrees/spike";
    shop.add_worktree(folder, "spike");
    shop.session(1, folder);
    shop.git("shop", &["worktree", "remove", "--force", &shop.at(folder)]);
    let resume = ["resume", "latest", "--in", "pi", "--dry-run"];
    assert!(shop.printed("shop", &resume).contains("which is gone"));
    assert_eq!(
        column(&shop.json("shop", &["list"])["sessions"], "checkout"),
        ["null"]
    );
}

#[test]
fn an_export_takes_its_patch_from_the_checkout_that_has_the_work() {
    let shop = Shop::new();
    shop.add_worktree("spike", "spike");
    let in_worktree = shop.session(1, "spike");
    let at_top = shop.session(2, "shop");
    let patch = |folder: &str, session: &Transcript| {
        let bundle = shop.json(folder, &["export", &session.id, "--output", "-"]);
        bundle["changes"]["patch"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    assert!(patch("shop/docs", &in_worktree).contains("+print('written by session 1')"));
    shop.git("", &["clone", "-q", "shop", "second"]);
    shop.home.write("second/new.py", "mine\n");
    assert_eq!(patch("second", &at_top), "");
    shop.rename("shop", "store");
    assert!(patch("store", &at_top).contains("+print('written by session 2')"));
}

#[test]
fn a_bundles_handoff_compares_its_files_with_the_checkout_and_quotes_its_note() {
    let shop = Shop::new();
    shop.git("", &["clone", "-q", "shop", "theirs"]);
    let session = shop.session(1, "shop/lib");
    let bundle = shop.at("bundle.json");
    shop.json(
        "shop",
        &[
            "export",
            &session.id,
            "--output",
            &bundle,
            "--note",
            "Half done",
        ],
    );

    let handoff = shop.json("theirs", &["handoff", &bundle]);
    assert_eq!(files(&handoff), ["lib/new.py missing"]);
    let prompt = handoff["prompt"].as_str().unwrap();
    assert!(prompt.contains("\n> Half done\n") && !prompt.contains("No uncommitted changes"));

    shop.json("theirs", &["import", &bundle, "--apply", "--no-start"]);
    let handoff = shop.json("theirs/docs", &["handoff", &bundle]);
    assert_eq!(files(&handoff), ["lib/new.py as_left"]);
    assert_eq!(
        column(&handoff["worktree"]["uncommitted"], "explained"),
        ["true"]
    );

    shop.home.write("blog/README", "Another project");
    shop.git("blog", &["init", "-q"]);
    shop.commit("blog", "Another start");
    assert_eq!(
        codes(&shop.json("blog", &["handoff", &bundle])),
        ["other_project", "work_not_here", "work_not_here"]
    );
}
