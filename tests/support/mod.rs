//! A scratch home folder to run the real binary in, and ways to look at what it prints.

mod transcript;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub use transcript::{APP, Transcript};

/// When every copy of a fixture was last modified: 2026-06-01, at 09:00 UTC.
const FIXTURE_TIME: Duration = Duration::from_secs(1_780_304_400);

/// The same cases on every run, few enough to stay quick.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5E55_1011),
        failure_persistence: None,
        ..Config::default()
    }
}

pub struct Home {
    _dir: tempfile::TempDir,
    pub path: PathBuf,
    pub vars: Vec<(&'static str, String)>,
}

impl Home {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        Self {
            path: dunce::canonicalize(dir.path()).unwrap(),
            _dir: dir,
            vars: Vec::new(),
        }
    }

    /// With a copy of a fixture's folder at `root`. A file `NAME.sql` becomes the database `NAME`.
    pub fn with_fixture(fixture: &str, root: &str) -> Self {
        let home = Self::new();
        let folder = fixture_path(fixture);
        assert!(folder.is_dir(), "there is no {}", folder.display());
        for file in files(&folder) {
            let copy = Path::new(root).join(file.strip_prefix(&folder).unwrap());
            let copy = copy.to_str().unwrap();
            let path = match copy.strip_suffix(".sql") {
                Some(name) => {
                    home.database(name, &fs::read_to_string(&file).unwrap());
                    home.path.join(name)
                }
                None => home.write(copy, fs::read(&file).unwrap()),
            };
            // Some formats record no times, and their sessions go by the file's.
            let written = fs::File::options().write(true).open(path).unwrap();
            written.set_modified(UNIX_EPOCH + FIXTURE_TIME).unwrap();
        }
        home
    }

    pub fn with(transcript: &Transcript) -> Self {
        let home = Self::new();
        home.add(transcript);
        home
    }

    pub fn add(&self, transcript: &Transcript) -> PathBuf {
        self.write(&transcript.file(), transcript.bytes())
    }

    pub fn write(&self, relative: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn database(&self, relative: &str, sql: &str) -> rusqlite::Connection {
        let database = rusqlite::Connection::open(self.write(relative, "")).unwrap();
        database.pragma_update(None, "synchronous", "OFF").unwrap();
        database.execute_batch(sql).unwrap();
        database
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &self.path)
            .env("USERPROFILE", &self.path)
            .env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
            .envs(self.vars.iter().cloned())
            .current_dir(&self.path)
            .stdin(Stdio::null());
        command
    }

    /// Runs `reader` on the project `APP`, unless `args` name another.
    pub fn run(&self, args: &[&str]) -> Output {
        self.command(env!("CARGO_BIN_EXE_reader"))
            .args(["--cwd", APP])
            .args(args)
            .output()
            .unwrap()
    }

    /// Runs `reader` in `folder`, with no `--cwd`.
    pub fn run_in(&self, folder: &str, args: &[&str]) -> Output {
        let mut reader = self.command(env!("CARGO_BIN_EXE_reader"));
        reader.current_dir(folder).args(args).output().unwrap()
    }

    #[track_caller]
    pub fn json_in(&self, folder: &str, args: &[&str]) -> Value {
        let output = self.run_in(folder, &[&["--json"], args].concat());
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        let output = self.run(args);
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(
            output.status.success(),
            "{args:?}: {text}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        text
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--json"], args].concat())).unwrap()
    }

    /// The JSON of a reader error.
    #[track_caller]
    pub fn failure(&self, args: &[&str]) -> Value {
        let output = self.run(&[&["--json"], args].concat());
        assert_eq!(output.status.code(), Some(2), "{args:?}");
        assert_eq!(
            String::from_utf8_lossy(&output.stderr).as_ref(),
            "",
            "{args:?}"
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    #[track_caller]
    pub fn error(&self, args: &[&str]) -> String {
        self.failure(args)["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn handoff(&self) -> Value {
        self.json(&["handoff"])
    }

    #[track_caller]
    pub fn requests(&self) -> Vec<String> {
        column(&self.handoff()["requests"], "text")
    }
}

pub fn fixture_path(fixture: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(fixture)
}

/// Every file below a folder, in order. There are none below a folder that is not there.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path));
        } else {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// One member of each object in a list, as text.
#[track_caller]
pub fn column(list: &Value, key: &str) -> Vec<String> {
    let text = |item: &Value| {
        item[key]
            .as_str()
            .map_or_else(|| item[key].to_string(), str::to_owned)
    };
    list.as_array().unwrap().iter().map(text).collect()
}

pub fn codes(output: &Value) -> Vec<String> {
    column(&output["warnings"], "code")
}

/// Every string in a value, a line each.
pub fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(members) => members.values().map(strings).collect(),
        _ => String::new(),
    }
}

/// Repeatable letters and digits, so that no invented credential stands whole in the source.
pub fn noise(seed: u64, len: usize) -> String {
    const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1;
    let mut next = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        ALPHABET[(state >> 33) as usize % ALPHABET.len()] as char
    };
    (0..len).map(|_| next()).collect()
}

pub fn json_lines(records: impl IntoIterator<Item = Value>) -> String {
    records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect()
}
