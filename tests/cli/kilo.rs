//! Kilo Code's database, and telling it from OpenCode's.

use std::fs;

use serde_json::Value;

use crate::support::{Home, column, strings};

const ROOT: &str = ".local/share/kilo";

fn restored(name: &str) -> Home {
    Home::with_fixture(&format!("kilo/{name}"), ROOT)
}

fn ask(home: &Home, args: &[&str]) -> Value {
    home.json(&[args, &["--cwd", "/home/dev/shop"]].concat())
}

#[test]
fn a_renamed_database_is_known_as_its_own_agents() {
    for (agent, case) in [("kilo", "commands"), ("opencode", "quota")] {
        let home = Home::with_fixture(&format!("{agent}/{case}"), "here");
        let copy = home.path.join("copy.db");
        fs::rename(home.path.join(format!("here/{agent}.db")), &copy).unwrap();
        assert_eq!(home.json(&["show", copy.to_str().unwrap()])["tool"], agent);
    }
}

#[test]
fn its_own_variable_names_its_database() {
    let mut home = Home::with_fixture("kilo/commands", "here");
    let database = home.path.join("here/kilo.db").display().to_string();
    home.vars.push(("KILO_DB", database));
    assert_eq!(column(&ask(&home, &["list"])["sessions"], "tool"), ["kilo"]);
}

#[test]
fn a_command_that_it_runs_is_not_taken_for_opencodes() {
    let mut home = Home::with_fixture("opencode/quota", ".local/share/opencode");
    let handoff = ["opencode", "handoff", "--cwd", "/home/dev/notes"];
    home.vars.push(("OPENCODE", "1".into()));
    assert!(!home.run(&handoff).status.success());
    home.vars.push(("KILO", "1".into()));
    assert!(home.run(&handoff).status.success());
}

#[test]
fn a_plan_file_is_the_plan_and_no_change() {
    let handoff = ask(&restored("plan"), &["handoff", "Shop work"]);
    assert!(strings(&handoff["plan"]).contains("1. Round totals"));
    assert!(column(&handoff["files_changed"], "path").is_empty());
}
