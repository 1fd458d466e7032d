//! Which lines of a long output tell what went wrong.

use super::signs::{Sign, sign_in};

/// An error's place and its reason often stand on the lines below it.
const LINES_AFTER_ERROR: usize = 3;
/// The first errors are the ones to mend. Later ones tend to follow from them.
const MAX_ERRORS: usize = 20;
/// A tool sums up at the end.
const LAST_LINES: usize = 10;

/// The first line that reports a failure.
pub fn first_error(output: &str) -> Option<&str> {
    output.lines().find(|line| is_error(line))
}

/// The lines that report failures, and the last ones. A mark stands for each run of others.
pub fn error_lines(output: &str) -> String {
    let lines: Vec<&str> = output.lines().collect();
    let mut is_kept = vec![false; lines.len()];
    let errors = (0..lines.len()).filter(|at| is_error(lines[*at]));
    for at in errors.take(MAX_ERRORS) {
        let end = lines.len().min(at + 1 + LINES_AFTER_ERROR);
        // Go prints a test's reason before its name.
        is_kept[at.saturating_sub(1)..end].fill(true);
    }
    // Where no error is known by its wording, the end is all there is to go by.
    let last_lines = if is_kept.contains(&true) {
        LAST_LINES
    } else {
        4 * LAST_LINES
    };
    is_kept[lines.len().saturating_sub(last_lines)..].fill(true);

    let mut excerpt = Vec::new();
    let mut start = 0;
    for run in is_kept.chunk_by(|a, b| a == b) {
        if run[0] || run.len() == 1 {
            excerpt.push(lines[start..start + run.len()].join("\n"));
        } else {
            excerpt.push(format!("[... {} lines cut ...]", run.len()));
        }
        start += run.len();
    }
    excerpt.join("\n")
}

fn is_error(line: &str) -> bool {
    matches!(
        sign_in(line),
        Some(Sign::Failure | Sign::FailureSummary | Sign::Complaint)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_early_error_is_kept_with_what_follows_it() {
        let noise = "compiling\n".repeat(30);
        let output = format!("{noise}load.go:4:2: undefined: x\nhere\n{noise}done");
        let lines: Vec<String> = error_lines(&output).lines().map(Into::into).collect();
        assert_eq!(lines[0], "[... 29 lines cut ...]");
        assert_eq!(lines[2..4], ["load.go:4:2: undefined: x", "here"]);
        assert_eq!(lines[6], "[... 19 lines cut ...]");
        assert_eq!(lines[lines.len() - 1], "done");
    }
}
