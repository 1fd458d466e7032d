//! Small situations from `tests/fixtures/situations`, each with what its output must hold and lack.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Home, files, fixture_path, json_lines};

#[derive(Deserialize)]
struct Situation {
    what: String,
    /// By their paths below the home folder: a text, a list of records, or `{sql}`.
    files: BTreeMap<String, Value>,
    #[serde(default)]
    before: Vec<Vec<String>>,
    args: Vec<String>,
    /// The one member of the JSON output that is looked at.
    at: Option<String>,
    has: Vec<String>,
    lacks: Vec<String>,
}

impl Situation {
    fn lay_out(&self) -> Home {
        let home = Home::new();
        for (path, content) in &self.files {
            match content {
                Value::String(text) => _ = home.write(path, filled(text, &home)),
                Value::Array(records) => {
                    home.write(path, filled(&json_lines(records.clone()), &home));
                }
                database => _ = home.database(path, database["sql"].as_str().unwrap()),
            }
        }
        home
    }

    fn output(&self) -> String {
        let home = self.lay_out();
        for args in &self.before {
            run(args, &home);
        }
        let output = run(&self.args, &home);
        match (serde_json::from_str::<Value>(&output), &self.at) {
            (Ok(json), Some(member)) => format!("{:#}", json[member]),
            (Ok(json), None) => format!("{json:#}"),
            (Err(_), _) => output,
        }
    }
}

fn filled(text: &str, home: &Home) -> String {
    text.replace("$HOME", home.path.to_str().unwrap())
}

fn run(args: &[String], home: &Home) -> String {
    let mut reader = home.command(env!("CARGO_BIN_EXE_reader"));
    let output = reader
        .args(args.iter().map(|arg| filled(arg, home)))
        .output()
        .unwrap();
    assert!(output.status.success(), "{args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn check(path: &Path) {
    let situation: Situation = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let output = situation.output();
    let about = format!("{}: {}\n{output}", path.display(), situation.what);
    for text in &situation.has {
        assert!(output.contains(text), "it lacks {text:?}: {about}");
    }
    for text in &situation.lacks {
        assert!(!output.contains(text), "it has {text:?}: {about}");
    }
}

fn check_all(kind: &str) {
    let paths = files(&fixture_path("situations").join(kind));
    assert!(!paths.is_empty());
    for path in paths {
        check(&path);
    }
}

#[test]
fn passed_and_pushed_need_evidence() {
    check_all("verdicts");
}

#[test]
fn requests_are_all_and_only_what_the_user_typed() {
    check_all("words");
}

#[test]
fn a_chain_neither_loses_nor_invents_words() {
    check_all("chain");
}

#[test]
fn delegated_and_scripted_work_counts() {
    check_all("work");
}

#[test]
fn a_transfer_keeps_the_facts_and_the_code() {
    check_all("transfer");
}
