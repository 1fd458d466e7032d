//! What must hold for every agent, tested through the real binary.
//!
//! The suite runs over the registry and knows no agent by name. A new agent needs only its cases in
//! `tests/fixtures/AGENT/`, which `tests/fixtures/README.md` describes. Each test is named
//! `AGENT::CASE::PROPERTY`, so `cargo test --test conformance pi::` runs one agent's.

mod case;
mod content;
mod cuts;
mod finding;
mod hostile;
mod planting;
mod reading;
mod registry;
mod round_trip;
mod run;
#[allow(dead_code, reason = "the other test target uses the rest")]
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use case::Case;
use registry::Agent;

/// What a property found wrong. It passes if there is nothing.
type Faults = Vec<String>;

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for agent in registry::agents() {
        let cases = Case::all_of(&agent);
        for case in &cases {
            trials.extend(trials_of(case));
        }
        let name = format!("{}::has_a_fixture", agent.name);
        trials.push(Trial::test(name, move || has_a_fixture(&agent, &cases)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn has_a_fixture(agent: &Agent, cases: &[Case]) -> Result<(), Failed> {
    let name = agent.name;
    let wanted = match agent.root {
        Some(root) if !cases.iter().any(Case::is_listed) => format!(
            "what ~/{} holds after a short session",
            root.folder().display()
        ),
        None if cases.is_empty() => "a short session in its format".to_owned(),
        _ => return Ok(()),
    };
    let message = format!(
        "`{name}` is in the registry and has no fixture. Put {wanted} into \
         tests/fixtures/{name}/CASE/, as tests/fixtures/README.md describes."
    );
    Err(message.into())
}

fn trials_of(case: &Case) -> Vec<Trial> {
    let mut trials = vec![
        trial(
            case,
            "reading_changes_no_file",
            finding::reading_changes_no_file,
        ),
        trial(
            case,
            "hostile_text_reaches_no_output",
            hostile::text_reaches_no_output,
        ),
        trial(case, "a_cut_file_still_reads", cuts::a_cut_file_still_reads),
        trial(
            case,
            "the_facts_are_as_reviewed",
            reading::the_facts_are_as_reviewed,
        ),
        trial(
            case,
            "a_file_is_known_by_its_content",
            reading::a_file_is_known_by_its_content,
        ),
        hostile_id_trial(case),
    ];
    if case.is_listed() {
        trials.extend([
            trial(
                case,
                "another_project_lists_nothing",
                reading::another_project_lists_nothing,
            ),
            trial(
                case,
                "list_agrees_with_show",
                finding::list_agrees_with_show,
            ),
            trial(
                case,
                "search_finds_what_show_prints",
                finding::search_finds_what_show_prints,
            ),
        ]);
        if case.agent.root.is_some_and(|root| root.variable.is_some()) {
            trials.push(trial(
                case,
                "the_variable_moves_the_store",
                finding::the_variable_moves_the_store,
            ));
        }
    }
    for target in case::targets() {
        let property = format!("round_trip_into_{target}");
        trials.push(trial(case, &property, move |case| {
            round_trip::keeps_the_facts(case, target)
        }));
    }
    trials
}

fn trial(
    case: &Case,
    property: &str,
    check: impl FnOnce(&Case) -> Faults + Send + 'static,
) -> Trial {
    let case = case.clone();
    Trial::test(case.test_name(property), move || verdict(check(&case)))
}

/// This one is ignored for a format that has no room for such an id.
fn hostile_id_trial(case: &Case) -> Trial {
    let case = case.clone();
    let name = case.test_name("a_hostile_id_reaches_no_output");
    Trial::ignorable_test(name, move || match hostile::id_reaches_no_output(&case) {
        Some(faults) => verdict(faults).map(|()| Completion::Completed),
        None => Ok(Completion::ignored_with("its ids cannot hold such text")),
    })
}

fn verdict(faults: Faults) -> Result<(), Failed> {
    if faults.is_empty() {
        Ok(())
    } else {
        Err(faults.join("\n").into())
    }
}
