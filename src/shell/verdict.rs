//! Reading a check's output, for when its exit status is not known.

use crate::base::text::starts_with_one_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    Unknown,
}

const FAILURE_LINES: &[&str] = &["FAIL", "--- FAIL", "npm ERR!", "panic:", "make: ***"];
const FAILURE_COUNTS: &[&str] = &[" failed", " failing", " error", " issues:"];
const ERROR_LINES: &[&str] = &["error:", "error[", "ERROR"];
const SUCCESS_LINES: &[&str] = &[
    "ok ",
    "ok\t",
    "OK",
    "PASS",
    "--- PASS",
    "0 issues",
    "test result: ok",
    "Finished ",
];

pub fn verdict_of(output: &str) -> Verdict {
    if has_line(output, FAILURE_LINES) || counts_some(output, FAILURE_COUNTS) {
        return Verdict::Failed;
    }
    // A passing run may well log errors, so a count of passes is looked for first.
    if counts_some(output, &[" pass"]) {
        return Verdict::Passed;
    }
    if has_line(output, ERROR_LINES) || output.contains(": error ") {
        return Verdict::Failed;
    }
    if has_line(output, SUCCESS_LINES) {
        Verdict::Passed
    } else {
        Verdict::Unknown
    }
}

fn has_line(output: &str, starts: &[&str]) -> bool {
    output
        .lines()
        .any(|line| starts_with_one_of(line.trim_start(), starts))
}

/// Whether a number above zero stands right before one of `words`.
fn counts_some(output: &str, words: &[&str]) -> bool {
    let number_before = |at: usize| {
        let digits = output[..at].rsplit(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse::<u32>().ok()
    };
    let mut places = words.iter().flat_map(|word| output.match_indices(word));
    places.any(|(at, _)| number_before(at).is_some_and(|count| count > 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verdicts() {
        for (output, verdict) in [
            ("test result: ok. 12 passed; 0 failed", Verdict::Passed),
            ("ok  \texample.com/store\t0.1s", Verdict::Passed),
            ("ERROR retrying\n5 passed in 0.3s", Verdict::Passed),
            ("3 passed, 1 failed", Verdict::Failed),
            ("--- FAIL: TestLoad (0.00s)", Verdict::Failed),
            ("error[E0308]: mismatched types", Verdict::Failed),
            ("a.ts(3,1): error TS2304: Cannot find name", Verdict::Failed),
            ("Compiling store v0.1.0", Verdict::Unknown),
            ("", Verdict::Unknown),
        ] {
            assert_eq!(verdict_of(output), verdict, "{output}");
        }
    }
}
