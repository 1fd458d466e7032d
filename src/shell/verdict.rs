//! Whether a check passed. The exit status decides where it is the check's own, and otherwise the
//! output must.

use super::check::{Check, Checker};
use super::signs::{Kind, Sign, says_unfinished, sign_in};

/// How many of the last lines can overrule an exit status which says that all is well.
const LAST_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown,
}

/// How a whole command line ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    /// It ended, and nothing says how.
    Unknown,
    /// It was stopped, or is still running.
    Unfinished,
}

/// What a transcript has of one run of a command line.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub status: Status,
    /// Without colours. Nothing if it was not kept.
    pub output: Option<&'a str>,
}

impl<'a> Run<'a> {
    /// Not every client marks a command that did not finish. Some only say so around its output.
    pub fn new(status: Status, output: Option<&'a str>) -> Self {
        let lines = || output.unwrap_or_default().lines();
        let mut outer_lines = lines().take(1).chain(lines().rev().take(LAST_LINES));
        if outer_lines.any(says_unfinished) {
            return Self {
                status: Status::Unfinished,
                output,
            };
        }
        Self { status, output }
    }
}

impl Check {
    pub fn verdict(&self, run: Run) -> Verdict {
        let output = run.output.unwrap_or_default();
        let is_proven = |checker: &Checker| {
            let is_vouched_for = run.status == Status::Succeeded && checker.evidence.is_vouched_for;
            is_vouched_for || checker.evidence.testimony(output) == Some(true)
        };
        let unproven: Vec<&Checker> = self.checkers.iter().filter(|it| !is_proven(it)).collect();
        if unproven.is_empty() {
            // A script may run the tests, and then succeed whatever became of them.
            let mut last_lines = output.lines().rev().take(LAST_LINES);
            if last_lines.any(|line| sign_in(line) == Some(Sign::FailureSummary)) {
                return Verdict::Unknown;
            }
            return Verdict::Passed;
        }

        let is_of_tool = |line: &&str| !self.echoes.iter().any(|echo| echo == line.trim_end());
        let lines = output.lines().filter(is_of_tool);
        let mut signs: Vec<Sign> = lines.filter_map(sign_in).collect();
        // A test runner's last word outweighs whatever its tests have logged.
        if let [only] = &self.checkers[..]
            && only.is_one_tool
            && signs.last() == Some(&Sign::Success(Kind::Test))
        {
            signs.retain(|sign| *sign != Sign::Failure);
        }
        let is_failure = |sign: &Sign| matches!(sign, Sign::Failure | Sign::FailureSummary);
        let is_accused = |checker: &&Checker| checker.evidence.testimony(output) == Some(false);
        if signs.iter().any(is_failure) || unproven.iter().any(is_accused) {
            return Verdict::Failed;
        }
        if run.status == Status::Unfinished || run.output.is_none() {
            return Verdict::Unknown;
        }
        if run.status == Status::Failed && self.is_alone && !output.contains("cd:") {
            return Verdict::Failed;
        }
        if all_show_success(&unproven, &signs, run.status, output) {
            Verdict::Passed
        } else if self.is_only_output && signs.contains(&Sign::Complaint) && !has_success(&signs) {
            Verdict::Failed
        } else {
            Verdict::Unknown
        }
    }
}

fn has_success(signs: &[Sign]) -> bool {
    let is_success = |sign: &Sign| matches!(sign, Sign::Success(_) | Sign::PartPassed(_));
    signs.iter().any(is_success)
}

/// Each checker needs a sign of success of its own.
fn all_show_success(checkers: &[&Checker], signs: &[Sign], status: Status, output: &str) -> bool {
    let mut unclaimed = signs.to_vec();
    for checker in checkers {
        let evidence = &checker.evidence;
        if evidence.is_in_background {
            return false;
        }
        let ran_to_its_end =
            evidence.shows_end(output) && !evidence.has_time_limit && status == Status::Succeeded;
        if checker.is_quiet && ran_to_its_end && is_empty(output) {
            continue;
        }
        // An error after the last success, or tests that started and never ended, undo it.
        let ends_well = !matches!(
            signs.last(),
            Some(Sign::Complaint | Sign::Doubt | Sign::Progress)
        );
        let is_its_success = |sign: &Sign| match *sign {
            Sign::Success(kind) if checker.is_one_tool => {
                checker.accepts(kind) && (ends_well || kind == Kind::Test)
            }
            Sign::Success(kind) | Sign::PartPassed(kind) => {
                checker.accepts(kind) && ran_to_its_end && ends_well
            }
            _ => false,
        };
        match unclaimed.iter().position(is_its_success) {
            Some(at) => unclaimed.remove(at),
            None => return false,
        };
    }
    true
}

/// Clients have several ways to say that a command printed nothing.
fn is_empty(output: &str) -> bool {
    let output = output.trim();
    output.is_empty() || (output.starts_with('(') && output.ends_with("no output)"))
}

#[cfg(test)]
mod tests {
    use super::Status::{Failed as Exit1, Succeeded as Exit0, Unfinished};
    use super::Verdict::{Failed, Passed, Unknown};
    use super::*;
    use crate::shell::CommandLine;

    const GO_OK: &str = "ok  \texample.com/a\t0.1s";
    const PYTEST_OK: &str = "....\n4 passed in 0.3s";

    #[test]
    #[rustfmt::skip]
    fn verdicts() {
        for (command, status, output, verdict) in [
            ("make", Exit0, "", Passed),
            ("make", Exit1, "", Failed),
            ("cd web && make", Exit1, "cd: web: No such file or directory", Unknown),
            ("make && git push", Exit1, "", Unknown),
            ("git pull && make", Exit1, "", Unknown),
            ("pytest && git push", Exit1, "4 passed in 1s\nerror: failed to push", Passed),
            ("go build ./... && ./app | head", Exit0, "panic: no", Passed),
            ("./run-tests.sh", Exit0, "1 failed, 3 passed in 1s", Unknown),

            ("pytest | tail", Exit0, PYTEST_OK, Passed),
            ("pytest | tail", Exit0, "ERROR retrying\n4 passed in 0.3s", Passed),
            ("pytest | tail", Exit0, "1 failed, 3 passed in 1s", Failed),
            ("pytest | tail", Exit0, "FAILED to connect\n4 passed in 0.3s", Passed),
            ("pytest | tail", Exit0, "", Unknown),
            ("pytest | grep passed", Exit0, "4 passed in 0.3s", Passed),
            ("pytest || true", Exit0, "ERROR: file not found: x", Failed),
            ("pytest &", Exit0, "", Unknown),
            ("pytest > log & sleep 9; cat old.log", Exit0, PYTEST_OK, Unknown),
            ("pytest", Exit0, "..\nCommand timed out after 2m", Unknown),
            ("pytest", Unfinished, PYTEST_OK, Unknown),
            ("pytest", Status::Unknown, PYTEST_OK, Passed),

            ("go test ./... | head -50", Exit0, GO_OK, Passed),
            ("go test ./... | head -1", Exit0, GO_OK, Unknown),
            ("go test ./... | grep ok", Exit0, GO_OK, Unknown),
            ("go test ./... | grep -E '^(ok|FAIL)'", Exit0, GO_OK, Passed),
            ("go test ./... | grep -v FAIL", Exit0, GO_OK, Unknown),
            ("timeout 9 go test ./... | tail", Exit0, GO_OK, Unknown),
            ("go test ./...", Status::Unknown, GO_OK, Unknown),
            ("cargo test | tail", Exit0, "test result: ok. 1 passed\nrunning 9 tests", Unknown),
            ("cargo test | head -3", Exit0, "Finished `test` profile", Unknown),
            ("cargo clippy 2>&1 | tail", Exit0, "Finished `dev` profile", Passed),
            ("npm run build | tail", Exit0, "Compiled successfully\nworker error", Unknown),
            ("timeout -s KILL 60 pytest", Exit1, "", Failed),
            ("docker exec -d app pytest", Exit0, "", Unknown),
            ("mvn test | tail", Exit0, "Tests run: 5, Failures: 0\nBUILD SUCCESS", Passed),
            ("go test | cat", Exit0, "[... 9000 bytes cut ...]\nok  \ta\t1s", Unknown),
            ("make check | head -2", Exit0, "0 issues.\nnext", Unknown),

            ("go build ./... 2>&1 | head", Exit0, "", Passed),
            ("go build ./... 2>&1 | head", Exit0, "# a\na.go:4:9: undefined: x", Failed),
            ("go build ./... 2>/dev/null | head", Exit0, "", Unknown),
            ("tsc | grep src/a.ts; true", Exit0, "", Unknown),
            ("tsc | grep -v node_modules; true", Exit0, "", Unknown),
            ("npm run lint | tail; npm test | tail", Exit0, PYTEST_OK, Unknown),
            ("pytest a | tail; pytest b | tail", Exit0, PYTEST_OK, Unknown),

            ("make; echo \"exit: $?\"", Exit0, "exit: 0", Passed),
            ("make; echo \"exit: $?\"", Exit0, "exit: 2", Failed),
            ("make | tail; echo \"exit: $?\"", Exit0, "exit: 0", Unknown),
            ("make | tail; echo ${PIPESTATUS[0]}", Exit0, "2", Failed),
            ("make && echo OK || echo BAD", Exit0, "OK", Passed),
            ("make | tail && echo OK", Exit0, "OK", Unknown),
            ("make test; echo OK", Exit0, "OK", Unknown),
        ] {
            let check = CommandLine::parse(command).check(None).unwrap();
            let run = Run::new(status, Some(output));
            assert_eq!(check.verdict(run), verdict, "{command}: {output}");
        }
    }

    #[test]
    fn lost_output_is_not_silence() {
        let check = CommandLine::parse("tsc | tail").check(None).unwrap();
        let run = Run {
            status: Exit0,
            output: None,
        };
        assert_eq!(check.verdict(run), Unknown);
    }
}
