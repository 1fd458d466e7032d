//! Whether a check that passed shows that an earlier failure was fixed.

use super::line::CommandLine;

/// Options that do not change what is checked.
const NO_EFFECT: &[&str] = &[
    "./...",
    "-v",
    "-vv",
    "-q",
    "-x",
    "--verbose",
    "--quiet",
    "-count=1",
    "--",
];
/// Options whose value picks some of the tests.
const FILTERS: &[&str] = &["-run", "-k", "-t", "-p", "--filter", "--grep", "--test"];

/// Whether the checks named in `passed` cover all that the one named `failed` checked. They must
/// have run later, and in the same folder.
pub fn supersedes(passed: &[&str], failed: &str) -> bool {
    let later: Vec<Coverage> = passed.iter().flat_map(|name| coverages(name)).collect();
    let is_covered = |narrow: &Coverage| later.iter().any(|broad| broad.covers(narrow));
    coverages(failed).iter().all(is_covered)
}

fn coverages(name: &str) -> Vec<Coverage<'_>> {
    let steps = CommandLine::parse(name).steps;
    steps.iter().map(|step| Coverage::of(&step.words)).collect()
}

/// A command's words, parted into what it does and which tests or files it is limited to.
#[derive(Default)]
struct Coverage<'a> {
    action: Vec<&'a str>,
    limits: Vec<&'a str>,
}

impl<'a> Coverage<'a> {
    fn of(words: &[&'a str]) -> Self {
        let mut coverage = Self::default();
        let mut words = words
            .iter()
            .copied()
            .filter(|word| !NO_EFFECT.contains(word));
        coverage.action.extend(words.next());
        while let Some(word) = words.next() {
            let is_path = word.contains(['/', '.']);
            let is_test_name = coverage.action.ends_with(&["cargo", "test"]);
            if FILTERS.contains(&word) {
                coverage.limits.extend(words.next());
            } else if !word.starts_with('-') && (is_path || is_test_name) {
                coverage.limits.push(word);
            } else {
                coverage.action.push(word);
            }
        }
        coverage
    }

    fn covers(&self, narrow: &Self) -> bool {
        match (&self.action[..], &narrow.action[..]) {
            // A project's own task, such as `make test`, stands for a plain `go test`.
            (["make" | "just" | "task", task] | ["mise", "run", task], [tool, verb])
                if *tool != self.action[0] =>
            {
                self.limits.is_empty() && task.trim_end_matches(":ci") == *verb
            }
            (own_action, action) => {
                own_action == action
                    && self
                        .limits
                        .iter()
                        .all(|limit| narrow.limits.contains(limit))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_broader_run_supersedes() {
        for (passed, failed, expected) in [
            (
                &["go test ./..."][..],
                "go test ./store -run TestLoad -v",
                true,
            ),
            (&["cargo test"], "cargo test parser", true),
            (&["make test"], "go test ./store", true),
            (&["npm test", "tsc"], "tsc && npm test", true),
            (&["pytest tests/a.py"], "pytest", false),
            (&["pytest -k a"], "pytest -k b", false),
            (&["cargo build"], "cargo test", false),
            (&["npm test"], "tsc && npm test", false),
            (&[], "make", false),
        ] {
            assert_eq!(
                supersedes(passed, failed),
                expected,
                "{passed:?} after {failed}"
            );
        }
    }
}
