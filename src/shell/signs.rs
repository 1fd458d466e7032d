//! The lines by which the common test runners, compilers and linters say how a run went.

use crate::base::text::starts_with_one_of;

/// What a check is for. One kind's success says nothing of another's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Test,
    Lint,
    Build,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sign {
    /// The tool's own count of what failed.
    FailureSummary,
    Failure,
    /// An error that a passing test may also log.
    Complaint,
    /// A line that speaks of trouble, and may only be a test's name.
    Doubt,
    /// The tool's last word on the whole run.
    Success(Kind),
    /// One package or test program passed, and others may follow.
    PartPassed(Kind),
    /// More tests have started.
    Progress,
}

#[rustfmt::skip]
const FAILURE_STARTS: &[&str] = &[
    "FAIL", "--- FAIL", "not ok ", "test result: FAILED", "BUILD FAIL", "Build FAILED", "Failed!",
    "** BUILD FAILED", "** TEST FAILED", "Failed to compile", "Test Run Failed", "npm ERR!",
    "npm error", "ELIFECYCLE", "ERR_PNPM", "ninja: build stopped", "panic:", "error[E",
    "error: could not compile", "error: test failed", "error Command failed", "ERROR task failed",
    "mise ERROR", "error: Recipe ", "Some tests failed", "Segmentation fault", "Would reformat",
    "Diff in ", "error during build", "Build failed", "Test Run Aborted", "FATAL ERROR",
    "The following tests FAILED", "Error occurred prerendering",
];
#[rustfmt::skip]
const FAILURE_PARTS: &[&str] = &[
    ": error TS", " - error TS", ": error CS", ": *** ", "command not found", "No module named",
    "[build failed]", "[setup failed]", ": not found",
];
/// These fail a run whose tests all passed, or that ran none.
#[rustfmt::skip]
const VETO_PARTS: &[&str] = &[
    "coverage threshold for", "FAIL Required test coverage", "does not meet global threshold",
    "occurred outside of examples", "ESLint found too many warnings",
];
const DOUBT_WORDS: &[&str] = &["error", "fail", "fatal", "abort", "exited with code"];
#[rustfmt::skip]
const COMPLAINT_STARTS: &[&str] = &[
    "error:", "error ", "Error:", "ERROR", "fatal:", "Traceback (most recent", "Killed",
    "Terminated",
];
const PROGRESS_STARTS: &[&str] = &[
    "=== RUN",
    "running ",
    "Running ",
    "Doc-tests ",
    "collecting",
];

/// How a line starts, and what that shows.
const SUCCESS_STARTS: &[(&str, Sign)] = &[
    ("ok  \t", Sign::PartPassed(Kind::Test)),
    ("test result: ok", Sign::PartPassed(Kind::Test)),
    ("Passed!", Sign::PartPassed(Kind::Test)),
    ("OK (", Sign::Success(Kind::Test)),
    ("100% tests passed", Sign::Success(Kind::Test)),
    ("All tests passed", Sign::Success(Kind::Test)),
    ("** TEST SUCCEEDED", Sign::Success(Kind::Test)),
    ("# fail 0", Sign::Success(Kind::Test)),
    ("ℹ fail 0", Sign::Success(Kind::Test)),
    ("0 issues.", Sign::Success(Kind::Lint)),
    ("All checks passed", Sign::Success(Kind::Lint)),
    ("Success: no issues", Sign::Success(Kind::Lint)),
    ("No issues found", Sign::Success(Kind::Lint)),
    ("0 errors, ", Sign::Success(Kind::Lint)),
    ("No ESLint warnings or errors", Sign::Success(Kind::Lint)),
    ("All matched files use Prettier", Sign::Success(Kind::Lint)),
    ("Finished `", Sign::Success(Kind::Build)),
    ("Finished dev ", Sign::Success(Kind::Build)),
    ("Finished release ", Sign::Success(Kind::Build)),
    ("Build succeeded", Sign::Success(Kind::Build)),
    ("Build complete", Sign::Success(Kind::Build)),
    ("** BUILD SUCCEEDED", Sign::Success(Kind::Build)),
    ("Compiled successfully", Sign::PartPassed(Kind::Build)),
    ("built in ", Sign::PartPassed(Kind::Build)),
    // Maven and Gradle say this after their tests too.
    ("BUILD SUCCESS", Sign::Success(Kind::Test)),
];

#[rustfmt::skip]
const FAILURE_NOUNS: &[&str] = &[
    "failed", "failing", "fail", "failure", "failures", "error", "errors", "issue", "issues",
];
const SUCCESS_NOUNS: &[&str] = &["passed", "passing", "pass"];
/// The other words that a line of counts has. Any word besides makes it a sentence.
#[rustfmt::skip]
const SUMMARY_WORDS: &[&str] = &[
    "test", "tests", "suites", "files", "file", "source", "in", "total", "skipped", "pending",
    "deselected", "xfailed", "xpassed", "warning", "warnings", "todo", "found", "checked",
    "problem", "problems", "example", "examples", "runs", "run", "assertions", "skips", "summary",
    "doctests", "generated", "and", "subtests", "rerun", "flaky", "the", "same", "slow", "s", "ms",
    "succeeded", "duration", "out", "of",
];

/// How clients say that they ended a command, or stopped waiting for it.
#[rustfmt::skip]
const UNFINISHED_PARTS: &[&str] = &[
    "timed out after", "exceeding timeout", "exceeded the timeout", "killed by signal",
    "terminated by signal", "Command was cancelled", "Command aborted", "aborted the command",
    "running in background", "moved to background", "moved to the background",
    "sent to the background", "^C",
];

pub(super) fn says_unfinished(line: &str) -> bool {
    UNFINISHED_PARTS.iter().any(|part| line.contains(part))
}

pub(super) fn sign_in(line: &str) -> Option<Sign> {
    let line = without_decoration(line);
    if VETO_PARTS.iter().any(|part| line.contains(part)) {
        return Some(Sign::FailureSummary);
    }
    if let Some(sign) = summary_in(line) {
        return Some(sign);
    }
    if starts_with_one_of(line, FAILURE_STARTS)
        || FAILURE_PARTS.iter().any(|part| line.contains(part))
        || is_diagnostic(line)
    {
        return Some(Sign::Failure);
    }
    if let Some((_, sign)) = SUCCESS_STARTS.iter().find(|it| line.starts_with(it.0)) {
        return Some(*sign);
    }
    match line {
        "OK" => Some(Sign::Success(Kind::Test)),
        "PASS" => Some(Sign::PartPassed(Kind::Test)),
        _ if starts_with_one_of(line, PROGRESS_STARTS) => Some(Sign::Progress),
        _ if starts_with_one_of(line, COMPLAINT_STARTS) => Some(Sign::Complaint),
        _ if line.starts_with("Found ") && line.ends_with(" 0 remaining).") => {
            Some(Sign::Success(Kind::Lint))
        }
        // Go lists the packages that have no tests so.
        _ if line.starts_with("? ") => None,
        _ if raises_doubt(line) => Some(Sign::Doubt),
        _ => None,
    }
}

fn raises_doubt(line: &str) -> bool {
    let line = line.to_lowercase();
    DOUBT_WORDS.iter().any(|word| line.contains(word))
}

/// Without the indent, a tick or a cross, and the `[task]` that a task runner puts first.
fn without_decoration(line: &str) -> &str {
    let mut line = line.trim();
    if let Some(rest) = line.strip_prefix('[')
        && let Some((task, rest)) = rest.split_once("] ")
        && !task.contains(' ')
    {
        line = rest;
    }
    line.trim_start_matches([' ', '✓', '✔', '✖', '✗', '×'])
}

/// Reads a line that is nothing but counts, such as `== 1 failed, 4 passed in 0.8s ==`.
fn summary_in(line: &str) -> Option<Sign> {
    const MAX_BYTES: usize = 160;
    if line.len() > MAX_BYTES {
        return None;
    }
    let line = line.to_lowercase();
    let mut failures = None;
    let mut passes = 0;
    for part in line.split([',', ';', '|']) {
        for (count, noun) in counts_in(part)? {
            if FAILURE_NOUNS.contains(&noun) {
                failures = failures.max(Some(count));
            } else if SUCCESS_NOUNS.contains(&noun) {
                passes = passes.max(count);
            }
        }
    }
    match failures {
        Some(1..) => Some(Sign::FailureSummary),
        // ESLint has found only warnings.
        Some(0) if line.contains("problem") => Some(Sign::Success(Kind::Lint)),
        Some(0) if line.starts_with("test summary") => Some(Sign::Success(Kind::Test)),
        // RSpec, Minitest and ExUnit count no passes.
        Some(0) if line.contains("0 failures") => Some(Sign::Success(Kind::Test)),
        // Mocha, Bun and Playwright may put the failures on a later line, and Jest has two lines.
        _ if passes > 0 && (!line.contains(" in ") || line.contains("passing")) => {
            Some(Sign::PartPassed(Kind::Test))
        }
        _ if passes > 0 => Some(Sign::Success(Kind::Test)),
        _ => None,
    }
}

/// The numbers in `3 failed 9 passed` or `failures: 3`, each with its noun. Nothing for a sentence.
fn counts_in<'a>(part: &'a str) -> Option<Vec<(usize, &'a str)>> {
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let is_known = |word: &&str| {
        let mut lists = [FAILURE_NOUNS, SUCCESS_NOUNS, SUMMARY_WORDS].into_iter();
        is_number(word) || lists.any(|list| list.contains(word))
    };
    let mut words: Vec<&str> = part.split(|c: char| !c.is_alphanumeric()).collect();
    words.retain(|word| !word.is_empty());
    if !words.iter().all(is_known) {
        return None;
    }
    if let [.., noun, number] = words[..]
        && part.contains(&format!("{noun}:"))
        && let Ok(count) = number.parse()
    {
        return Some(vec![(count, noun)]);
    }
    // CTest says `1 tests failed`.
    words.retain(|word| *word != "tests");
    let pairs = words.windows(2);
    let count_in = |pair: &[&'a str]| Some((pair[0].parse().ok()?, pair[1]));
    Some(pairs.filter_map(count_in).collect())
}

/// Whether it is a compiler's or a linter's `file.ext:line:column: message`, and no mere warning.
fn is_diagnostic(line: &str) -> bool {
    let Some((place, message)) = line.trim_start_matches("vet: ").split_once(": ") else {
        return false;
    };
    let mut parts = place.rsplitn(3, ':');
    let is_number = |part: Option<&str>| part.is_some_and(|it| it.parse::<u32>().is_ok());
    if !is_number(parts.next()) || place.contains(' ') || !place.contains('.') {
        return false;
    }
    // Go's tests log with a line and no column.
    let has_column = is_number(parts.next());
    let is_harmless = starts_with_one_of(message, &["warning", "Warning", "note", "info"]);
    starts_with_one_of(message, &["error", "fatal error"]) && !place.contains("_test.go")
        || (has_column && !is_harmless)
}

#[cfg(test)]
mod tests {
    use super::Kind::{Build, Lint, Test};
    use super::Sign::*;
    use super::*;

    #[test]
    fn signs() {
        for (line, sign) in [
            ("=== 1 failed, 4 passed in 0.84s ===", Some(FailureSummary)),
            ("Tests:  2 failed, 9 passed, 11 total", Some(FailureSummary)),
            ("  3 failing", Some(FailureSummary)),
            (
                "Found 2 errors in 1 file (checked 9 source files)",
                Some(FailureSummary),
            ),
            ("✖ 3 problems (1 error, 2 warnings)", Some(FailureSummary)),
            ("[lint:go] 4 issues:", Some(FailureSummary)),
            ("Tests run: 5, Failures: 1, Errors: 0", Some(FailureSummary)),
            ("Tests run: 5, Failures: 0, Errors: 0", Some(Doubt)),
            ("Passed: 254, Failed: 0", Some(PartPassed(Test))),
            ("7 examples, 1 failure", Some(FailureSummary)),
            ("--- FAIL: TestLoad (0.00s)", Some(Failure)),
            ("error[E0308]: mismatched types", Some(Failure)),
            ("a.ts(3,1): error TS2304: Cannot find name", Some(Failure)),
            ("store/load.go:41:9: undefined: openIndex", Some(Failure)),
            ("Main.java:7: error: ';' expected", Some(Failure)),
            ("make[1]: *** [Makefile:3: test] Error 1", Some(Failure)),
            ("bash: pytest: command not found", Some(Failure)),
            ("ERROR retrying", Some(Complaint)),
            ("12 passed, 1 warning in 0.3s", Some(Success(Test))),
            ("7 examples, 0 failures", Some(Success(Test))),
            ("[INFO] BUILD SUCCESS", Some(Success(Test))),
            ("[lint:go] 0 issues.", Some(Success(Lint))),
            ("    Finished `dev` profile in 2s", Some(Success(Build))),
            (
                "test result: ok. 12 passed; 0 failed",
                Some(PartPassed(Test)),
            ),
            ("ok  \texample.com/store\t0.1s", Some(PartPassed(Test))),
            ("  5 passing (20ms)", Some(PartPassed(Test))),
            ("running 3 tests", Some(Progress)),
            ("handler returned 500 error as expected", Some(Doubt)),
            ("✖ 2 problems (0 errors, 2 warnings)", Some(Success(Lint))),
            (
                "80% tests passed, 1 tests failed out of 5",
                Some(FailureSummary),
            ),
            (
                "Test summary: total: 9, failed: 2, succeeded: 7",
                Some(FailureSummary),
            ),
            (
                "Test summary: total: 9, failed: 0, succeeded: 9",
                Some(Success(Test)),
            ),
            (
                "Found 3 errors (3 fixed, 0 remaining).",
                Some(Success(Lint)),
            ),
            (
                "FAIL Required test coverage of 80% not reached",
                Some(FailureSummary),
            ),
            ("a.c:3:1: warning: unused variable", None),
            ("    load_test.go:12: error was as expected", Some(Doubt)),
            ("12:30:01: started", None),
            ("--- PASS: TestLoad (0.00s)", None),
            ("Compiling store v0.1.0", None),
        ] {
            assert_eq!(sign_in(line), sign, "{line}");
        }
    }
}
