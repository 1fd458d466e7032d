//! A session that is exported and imported elsewhere hands off the same facts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Faults;
use crate::case::Case;
use crate::run::Run;
use crate::support::{Home, column};

pub fn keeps_the_facts(case: &Case, target: &'static str) -> Faults {
    let home = case.install();
    let mut faults = Faults::new();
    for session in case.sessions() {
        let before = facts(&session.handoff(&home), &session.project);
        assert_ne!(before["requests"], json!([]), "it has no request");

        let bundle = session.export(&home);
        let elsewhere = Home::new();
        let project = &session.project;
        let args = [
            "import",
            &bundle,
            "--into",
            target,
            "--project",
            project,
            "--json",
        ];
        let answer = Run::new(&elsewhere, &args).expect_success().json();
        let after = facts(
            &session.imported(target, &answer).handoff(&elsewhere),
            project,
        );

        for (fact, was) in before.as_object().unwrap() {
            if *was != after[fact] {
                faults.push(format!("{fact}: was {was}, is {}", after[fact]));
            }
        }
    }
    faults
}

/// The facts without their turn numbers, since agents count turns differently.
fn facts(handoff: &Value, project: &str) -> Value {
    // A session that tells no folder has full paths, which an import makes relative to its project.
    let paths = column(&handoff["files_changed"], "path");
    let files: BTreeSet<PathBuf> = paths
        .iter()
        .map(|path| Path::new(project).join(path))
        .collect();
    json!({
        "requests": column(&handoff["requests"], "text"),
        "decisions": column(&handoff["decisions"], "text"),
        "todos": handoff["todos"].as_array().unwrap(),
        "files_changed": files,
        "stopped": handoff["stopped"]["reason"].as_str().unwrap(),
    })
}
