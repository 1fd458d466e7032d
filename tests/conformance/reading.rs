//! What the adapter makes of a case: the right format, and the facts that someone has reviewed.

use std::fmt::Write;

use crate::Faults;
use crate::case::Case;
use crate::run::Run;
use crate::support::fixture_path;

#[rustfmt::skip]
const FACTS: &[&str] = &[
    "title", "cwd", "branch", "updated_at", "stopped", "requests", "decisions", "todos",
    "files_changed", "checks", "published", "reports", "warnings",
];

/// The other properties hold of an adapter that misreads a session in the same way everywhere.
/// This one compares the facts with `tests/fixtures/AGENT/CASE.snap`.
pub fn the_facts_are_as_reviewed(case: &Case) -> Faults {
    let home = case.install();
    let mut facts = String::new();
    for session in case.sessions() {
        let handoff = session.handoff(&home);
        writeln!(facts, "# {}", session.id).unwrap();
        for name in FACTS {
            let one = [handoff[name].clone()];
            for value in handoff[name].as_array().map_or(&one[..], Vec::as_slice) {
                writeln!(facts, "{name}: {value}").unwrap();
            }
        }
    }
    let facts = facts.replace(home.path.to_str().unwrap(), "[home]");
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(fixture_path(case.agent.name));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(case.name.as_str(), facts));
    Faults::new()
}

pub fn a_file_is_known_by_its_content(case: &Case) -> Faults {
    let home = case.install();
    let mut faults = Faults::new();
    for session in case.sessions() {
        let path = format!("./{}", session.file.display());
        let shown = Run::new(&home, &["show", &path, "--json"]).json();
        if shown["tool"] != case.agent.name {
            let tool = &shown["tool"];
            faults.push(format!(
                "{path} is read as {tool}: see `Format::recognises`"
            ));
        }
    }
    faults
}

pub fn another_project_lists_nothing(case: &Case) -> Faults {
    let args = [
        case.agent.name,
        "list",
        "--json",
        "--cwd",
        "/another/project",
    ];
    let list = Run::new(&case.install(), &args).expect_success().json();
    let rows = list["sessions"].as_array().unwrap().iter();
    rows.map(|row| format!("{row} is listed: `Store::find` must keep to its `Scope`"))
        .collect()
}
