//! Finding sessions: lists, searches, and where the store is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::Value;

use crate::Faults;
use crate::case::{self, Case, Place, WHOLE};
use crate::run::Run;
use crate::support::{Home, column, files};

const SHARED_KEYS: [&str; 9] = [
    "tool",
    "source",
    "session_id",
    "path",
    "title",
    "cwd",
    "branch",
    "updated_at",
    "source_repo_root_path",
];

/// How many texts of each kind a search is tried on.
const SAMPLED_TEXTS: usize = 4;

pub fn list_agrees_with_show(case: &Case) -> Faults {
    let home = case.install();
    let rows = case.rows(&home);
    assert!(!rows.is_empty(), "no session is listed");
    let mut faults = Faults::new();
    for row in rows {
        let id = row["session_id"].as_str().unwrap();
        // The id is enough, without the agent's name or the project.
        let mut shown = Run::new(&home, &["show", id, "--json"])
            .expect_success()
            .json();
        if shown["title"].is_null() {
            shown["title"] = "(untitled)".into();
        }
        for key in SHARED_KEYS {
            if row.get(key).is_none() || row[key] != shown[key] {
                faults.push(format!(
                    "{id}: `{key}` is {} in list and {} in show",
                    row[key], shown[key]
                ));
            }
        }
        let updated = milliseconds(&shown["updated_at"]);
        if row["updated_at_ms"].as_i64() != updated {
            faults.push(format!("{id}: `updated_at_ms` is not `updated_at`: {row}"));
        }
        if milliseconds(&shown["created_at"]) > updated {
            faults.push(format!("{id}: `created_at` is after `updated_at`"));
        }
        if let Some(project) = row["cwd"].as_str() {
            let list = Run::new(&home, &["list", "--json", "--cwd", project])
                .expect_success()
                .json();
            if !list["sessions"].as_array().unwrap().contains(&row) {
                faults.push(format!("{id}: its project's list lacks {row}: {list}"));
            }
        }
    }
    faults
}

fn milliseconds(time: &Value) -> Option<i64> {
    let time = chrono::DateTime::parse_from_rfc3339(time.as_str()?).unwrap();
    Some(time.timestamp_millis())
}

pub fn the_variable_moves_the_store(case: &Case) -> Faults {
    let root = case.agent.root.unwrap();
    let variable = root.variable.unwrap();
    let mut faults = Faults::new();

    let mut moved = case.install_at(&Path::new("elsewhere").join(root.below));
    if !case.rows(&moved).is_empty() {
        faults.push(format!("a moved store is listed without {variable}"));
    }
    let elsewhere = moved.path.join("elsewhere");
    moved.vars.push((variable, elsewhere.display().to_string()));
    let listed = column(&case.rows(&moved).into(), "session_id");
    for session in case.sessions() {
        if !listed.contains(&session.id) {
            faults.push(format!("{} is not listed under {variable}", session.id));
        } else if session.show(&moved)["turns"] != session.show(&case.install())["turns"] {
            faults.push(format!("{} has other turns under {variable}", session.id));
        }
    }

    let mut left = case.install();
    left.vars
        .push((variable, left.path.join("elsewhere").display().to_string()));
    if !case.rows(&left).is_empty() {
        faults.push(format!("the usual store is still listed under {variable}"));
    }
    faults
}

pub fn reading_changes_no_file(case: &Case) -> Faults {
    let home = case.install();
    let before = state(&home);
    for session in case.sessions() {
        session.run(&home, "show", &WHOLE).expect_success();
        session.run(&home, "handoff", &[]).expect_success();
        session
            .run(&home, "export", &["--output", "-"])
            .expect_success();
        for target in case::targets() {
            let file = session.file.to_str().unwrap();
            let source = case.agent.name;
            let args = [
                "import",
                file,
                "--source",
                source,
                "--into",
                target,
                "--dry-run",
            ];
            Run::new(&home, &args).expect_success();
        }
    }
    Run::new(&home, &["list", "--all"]).expect_success();
    Run::new(&home, &["search", "--all", "e"]).expect_success();

    let after = state(&home);
    let paths: BTreeSet<&PathBuf> = before.keys().chain(after.keys()).collect();
    let changed = paths
        .into_iter()
        .filter(|path| before.get(*path) != after.get(*path));
    changed
        .map(|path| format!("{} was made, changed or removed", path.display()))
        .collect()
}

/// Each file's content and time of modification.
fn state(home: &Home) -> BTreeMap<PathBuf, (Vec<u8>, SystemTime)> {
    let mut state = BTreeMap::new();
    for file in files(&home.path) {
        let bytes = fs::read(&file).unwrap();
        let modified = file.metadata().unwrap().modified().unwrap();
        state.insert(file, (bytes, modified));
    }
    state
}

pub fn search_finds_what_show_prints(case: &Case) -> Faults {
    let home = case.install();
    let mut faults = Faults::new();
    for session in case.sessions() {
        let is_found = |phrase: &str| {
            let args = [case.agent.name, "search", "--all", "--json", "--", phrase];
            let found = Run::new(&home, &args).expect_success().json();
            column(&found["sessions"], "session_id").contains(&session.id)
        };
        let shown = session.show(&home);
        assert!(
            !Place::Request.texts(&shown).is_empty(),
            "it shows no request"
        );
        for place in Place::ALL {
            for phrase in sample(&place.texts(&shown)) {
                if !is_found(&phrase) {
                    faults.push(format!(
                        "{}: {phrase:?} ({place:?}) is not found",
                        session.id
                    ));
                }
            }
        }
        if is_found("words that no session has") {
            faults.push(format!(
                "{}: it is found by words that it lacks",
                session.id
            ));
        }
    }
    faults
}

/// Words and short phrases from texts that are spread over the session.
fn sample(texts: &[&str]) -> BTreeSet<String> {
    let step = texts.len().div_ceil(SAMPLED_TEXTS).max(1);
    let mut phrases = BTreeSet::new();
    for (number, text) in texts.iter().step_by(step).enumerate() {
        let words: Vec<&str> = text.split_whitespace().collect();
        // The phrase is at the start, in the middle or at the end, in turn.
        let start = words.len().saturating_sub(3) * (number % 3) / 2;
        let phrase = words[start..words.len().min(start + 3)].join(" ");
        phrases.insert(phrase.chars().take(60).collect());

        let words = text.split(|c: char| !c.is_alphanumeric());
        let longest = words.max_by_key(|word| word.len()).unwrap();
        if (1..60).contains(&longest.len()) {
            phrases.insert(longest.to_ascii_uppercase());
        }
    }
    phrases
}
