//! A session that is exported and imported elsewhere hands off the same facts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Faults;
use crate::case::{Case, Session};
use crate::run::Run;
use crate::support::{Home, column};

pub fn keeps_the_facts(case: &Case, target: &'static str) -> Faults {
    let home = case.install();
    let mut faults = Faults::new();
    for session in case.sessions() {
        let before = facts(&session, &home);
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
        let after = facts(&session.imported(target, &answer), &elsewhere);

        for (fact, was) in before.as_object().unwrap() {
            if *was != after[fact] {
                faults.push(format!("{fact}: was {was}, is {}", after[fact]));
            }
        }
    }
    faults
}

/// The facts without their turn numbers, since agents count turns differently.
fn facts(session: &Session, home: &Home) -> Value {
    let (handoff, project) = (session.handoff(home), &session.project);
    // A decision can name a file, and the project can be the scratch folder.
    let mut decisions = column(&handoff["decisions"], "text");
    for decision in &mut decisions {
        *decision = decision.replace(home.path.to_str().unwrap(), "[home]");
    }
    // A session that tells no folder has full paths, which an import makes relative to its project.
    let paths = column(&handoff["files_changed"], "path");
    let files: BTreeSet<PathBuf> = paths
        .iter()
        .map(|path| Path::new(project).join(path))
        .collect();
    json!({
        "requests": column(&handoff["requests"], "text"),
        "decisions": decisions,
        "todos": handoff["todos"].as_array().unwrap(),
        "files_changed": files,
        "stopped": handoff["stopped"]["reason"].as_str().unwrap(),
    })
}
