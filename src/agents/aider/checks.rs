//! The tests and linters that the client runs itself. Only a failure leaves a notice.

use std::collections::BTreeSet;

use super::notice::{LINT_HEADING, Notice};
use super::settings::Settings;
use super::turns_of_command;
use crate::base::text::join_lines;
use crate::model::{Outcome, Turn, Voice};

/// Gives the turns that tell of each run.
pub struct Checks<'a> {
    cwd: Option<&'a str>,
    settings: Settings,
    failing_linters: BTreeSet<String>,
}

impl<'a> Checks<'a> {
    pub fn new(cwd: Option<&'a str>, settings: Settings) -> Self {
        Self {
            cwd,
            settings,
            failing_linters: BTreeSet::new(),
        }
    }

    pub fn test_at_start(&self, notices: &[&str]) -> Vec<Turn> {
        if self.settings.tests_at_start && has_added_output(notices) {
            return self.test("", Outcome::Failed);
        }
        Vec::new()
    }

    /// Silence is a pass once the client has taken another input. Until then it may be running.
    pub fn test_on_request(&self, command: &str, notices: &[&str], is_last: bool) -> Vec<Turn> {
        let outcome = if has_added_output(notices) {
            Outcome::Failed
        } else if notices.is_empty() && !is_last {
            Outcome::Succeeded
        } else {
            Outcome::Unknown
        };
        self.test(command, outcome)
    }

    /// The run that `--auto-test` makes, given the notices that follow an answer.
    pub fn test_after_edits(&self, notices: &[Notice], is_last: bool) -> Vec<Turn> {
        let has = |is_it: fn(&Notice) -> bool| notices.iter().any(is_it);
        if has(|it| matches!(it, Notice::AskedToFixTests { .. })) {
            return self.test("", Outcome::Failed);
        }
        let has_edited = has(|it| matches!(it, Notice::Applied { .. }));
        // The client goes back to the model with these errors before it gets to the tests.
        let has_turned_back = notices.contains(&Notice::Malformed)
            || notices.contains(&Notice::AskedToFixLint { is_agreed: true });
        if !self.settings.tests_after_edits || !has_edited || has_turned_back {
            Vec::new()
        } else if is_last || notices.contains(&Notice::Interrupted) {
            self.test("", Outcome::Unknown)
        } else {
            self.test("", Outcome::Succeeded)
        }
    }

    /// Without a `command` it is the one from the settings, and there may be none at all.
    fn test(&self, command: &str, outcome: Outcome) -> Vec<Turn> {
        let command = match &self.settings.test_command {
            _ if !command.is_empty() => command,
            Some(command) => command,
            None if outcome == Outcome::Failed => {
                return note("The project's test command failed. Which it is, is not recorded.");
            }
            None => return note("The user asked for the tests. Nothing shows that any ran."),
        };
        let words = match outcome {
            Outcome::Failed => "It failed. The output is not recorded.",
            Outcome::Succeeded => "It passed. The output is not recorded.",
            _ => "How it ended is not recorded.",
        };
        turns_of_command(command, words, outcome, self.cwd).into()
    }

    /// A report is about one file. It names no command if the client found the errors by itself.
    pub fn lint_failure(&mut self, report: &[&str]) -> Vec<Turn> {
        let report = join_lines(report);
        let report = report.trim_start_matches(LINT_HEADING).trim();
        let mut lines = report.lines();
        let Some(command) = lines.find_map(|line| line.strip_prefix("## Running: ")) else {
            return note(&format!("The linter found errors:\n{report}"));
        };
        self.failing_linters.insert(command.into());
        turns_of_command(command, report, Outcome::Failed, self.cwd).into()
    }

    /// `/lint` does not name the files that pass, so it only puts earlier failures in doubt.
    pub fn lint_on_request(&mut self, notices: &[&str]) -> Vec<Turn> {
        const WORDS: &str = "The user ran /lint again, which may or may not have covered this.";
        if notices.contains(&"No dirty files to lint.") {
            return Vec::new();
        }
        let commands = std::mem::take(&mut self.failing_linters).into_iter();
        commands
            .filter(|command| !notices.iter().any(|it| it.contains(command)))
            .flat_map(|command| turns_of_command(&command, WORDS, Outcome::Unknown, self.cwd))
            .collect()
    }
}

/// How many of `notices` make up the report that starts them. It quotes the project's files, which
/// can hold anything, so only the next report or the question whether to fix it ends it.
pub fn lint_report_len(notices: &[&str]) -> usize {
    let is_of_report = |text: &&&str| {
        !matches!(
            Notice::of(text),
            Notice::LintErrors | Notice::AskedToFixLint { .. }
        )
    };
    1 + notices[1..].iter().take_while(is_of_report).count()
}

/// A test's output is added to the chat only if it fails.
pub fn has_added_output(notices: &[&str]) -> bool {
    let mut notices = notices.iter();
    notices.any(|it| Notice::of(it) == Notice::OutputAdded)
}

fn note(text: &str) -> Vec<Turn> {
    vec![Turn::saying(Voice::Note, text)]
}
