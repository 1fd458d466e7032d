//! A sender and a colleague, each with a clone of one repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{Home, Transcript, files};

pub const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n";

pub struct Team {
    pub sender: Person,
    pub colleague: Person,
    pub session: Transcript,
    /// It holds the remote and the bundle.
    pub shared: Home,
}

pub struct Person {
    pub home: Home,
    pub dir: PathBuf,
}

impl Team {
    pub fn new() -> Self {
        Self::with(&[
            ("a.txt", LINES),
            ("lib/b.txt", "b\n"),
            (".gitignore", "*.log\n"),
        ])
    }

    /// These files are committed, pushed and cloned.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let (sender, colleague, shared) = (Person::new(), Person::new(), Home::new());
        let remote = shared.path.join("shop.git");
        let remote = remote.to_str().unwrap();
        sender.git(&["init", "-q", "--bare", "-b", "main", remote]);
        sender.git(&["init", "-q", "-b", "main"]);
        sender.git(&["remote", "add", "origin", remote]);
        for (path, content) in files {
            sender.write(path, content);
        }
        // It is older than the session.
        sender.shell(
            "git add -A && GIT_COMMITTER_DATE=2026-01-01T00:00:00Z \
             git commit -q --allow-empty -m work",
        );
        sender.git(&["push", "-q", "-u", "origin", "main"]);
        colleague.git(&["clone", "-q", remote, "."]);
        let mut session = Transcript::numbered(1, sender.dir.to_str().unwrap());
        session.user("Add refunds");
        Self {
            sender,
            colleague,
            session,
            shared,
        }
    }

    /// The session changes a file. Its transcript does not show the content.
    pub fn edit(&mut self, path: &str, content: impl AsRef<[u8]>) -> &mut Self {
        self.sender.write(path, content);
        self.session.edit(path, "old", "new", None);
        self
    }

    pub fn run(&mut self, command: &str) -> &mut Self {
        self.sender.shell(command);
        self.session.bash(command, "", false);
        self
    }

    pub fn bundle_path(&self) -> String {
        self.shared
            .path
            .join("bundle.json")
            .to_str()
            .unwrap()
            .into()
    }

    pub fn bundle(&self) -> Value {
        serde_json::from_slice(&fs::read(self.bundle_path()).unwrap()).unwrap()
    }

    pub fn alter_bundle(&self, alter: impl FnOnce(&mut Value)) {
        let mut bundle = self.bundle();
        alter(&mut bundle);
        fs::write(self.bundle_path(), bundle.to_string()).unwrap();
    }

    /// Writes the bundle anew, and returns the report.
    pub fn export(&self, args: &[&str]) -> Value {
        self.sender.home.add(&self.session);
        let path = self.bundle_path();
        if Path::new(&path).exists() {
            fs::remove_file(&path).unwrap();
        }
        let export = ["export", &self.session.id, "--output", &path];
        self.sender.json(&[&export, args].concat())
    }

    #[track_caller]
    pub fn import(&self, args: &[&str]) -> Value {
        self.colleague
            .json(&[&["import", &self.bundle_path()], args].concat())
    }

    #[track_caller]
    pub fn import_as_text(&self, args: &[&str]) -> String {
        self.colleague
            .text(&[&["import", &self.bundle_path()], args].concat())
    }

    /// The message with which `--apply` is refused. Nothing may have been written.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        let before = contents(&self.colleague.home.path);
        let import = ["import", &self.bundle_path(), "--apply", "--json"];
        let output = self
            .colleague
            .reader(&[&import, args].concat())
            .output()
            .unwrap();
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(2), "{answer}");
        assert!(contents(&self.colleague.home.path) == before, "{answer}");
        answer["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn assert_same_files(&self) {
        assert_eq!(self.colleague.work(), self.sender.work());
    }
}

impl Person {
    fn new() -> Self {
        let home = Home::new();
        let dir = home.path.join("shop");
        fs::create_dir(&dir).unwrap();
        home.write(
            ".gitconfig",
            "[user]\nname = Ada Byron\nemail = ada@byron.dev\n",
        );
        Self { home, dir }
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        self.home.write(&format!("shop/{path}"), content);
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        printed(self.command("git", args).output().unwrap())
            .trim()
            .into()
    }

    #[track_caller]
    pub fn shell(&self, line: &str) {
        printed(self.command("sh", &["-c", line]).output().unwrap());
    }

    pub fn commit(&self) {
        self.shell("git add -A && git commit -q --allow-empty -m work");
    }

    pub fn reader(&self, args: &[&str]) -> Command {
        self.command(env!("CARGO_BIN_EXE_reader"), args)
    }

    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        printed(self.reader(args).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[args, &["--json"]].concat())).unwrap()
    }

    /// The checkout's files, without git's own.
    pub fn work(&self) -> BTreeMap<PathBuf, String> {
        let mut all = contents(&self.dir);
        all.retain(|path, _| !path.starts_with(".git"));
        all
    }

    pub fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = self.home.command(program);
        command.args(args).current_dir(&self.dir);
        command
    }
}

/// The permissions and the bytes of each file below a folder.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, String> {
    let describe = |path: PathBuf| {
        let permissions = path.symlink_metadata().unwrap().permissions();
        let bytes = fs::read(&path).unwrap_or_default();
        let content = format!("{permissions:?} {}", bytes.escape_ascii());
        (path.strip_prefix(folder).unwrap().to_owned(), content)
    };
    files(folder).into_iter().map(describe).collect()
}

/// Each object of a list as its path and one other member.
#[track_caller]
pub fn paths_with(list: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |file: &Value| format!("{} {}", text(&file["path"]), text(&file[key]));
    list.as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
pub fn printed(output: Output) -> String {
    let text = String::from_utf8(output.stdout).unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{text}{errors}");
    text
}
