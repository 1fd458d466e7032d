//! How much of one step's fate shows in its line's exit status and output.

use super::line::{CommandLine, Link, Step, has_short_option};

/// `head` prints this many lines unless it is told otherwise.
const DEFAULT_HEAD_LINES: usize = 10;

#[derive(Debug)]
pub(super) struct Evidence {
    /// If the line succeeded, so did this step.
    pub is_vouched_for: bool,
    pub is_in_background: bool,
    /// `timeout` may have ended it with no word of that.
    pub has_time_limit: bool,
    filter: Filter,
    witness: Option<Witness>,
}

/// What became of a step's output on its way to the transcript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Filter {
    /// Its end is there, and so is any failure.
    Harmless,
    /// At most this many of its first lines are there.
    Head(usize),
    /// Any part of it may be gone.
    Opaque,
}

/// An `echo` that tells how the step before it ended.
#[derive(Debug)]
enum Witness {
    /// The line with the step's exit code starts and ends like this.
    Code { before: String, after: String },
    /// This line is printed only if the step succeeded.
    Success(String),
}

impl CommandLine<'_> {
    pub(super) fn evidence_of(&self, at: usize) -> Evidence {
        let step = &self.steps[at];
        let pipeline = self.pipeline_from(at);
        let mut filter = Filter::Harmless;
        if step.is_redirected() || (step.is_masked && step.link != Link::Pipe) {
            filter = Filter::Opaque;
        }
        for later in &pipeline[1..] {
            filter = match (filter, filter_of(later)) {
                (filter, Filter::Harmless) | (Filter::Harmless, filter) => filter,
                _ => Filter::Opaque,
            };
        }
        let is_limit = |word: &&str| matches!(*word, "timeout" | "gtimeout");
        Evidence {
            is_vouched_for: self.vouches_for(at),
            is_in_background: self.is_in_background(at),
            has_time_limit: step.wrappers().iter().any(is_limit),
            filter,
            witness: self.witness_of(at),
        }
    }

    fn witness_of(&self, at: usize) -> Option<Witness> {
        let pipeline = self.pipeline_from(at);
        let text = self.steps.get(at + pipeline.len())?.echoed()?;
        let has_own_status = self.pipeline_vouches_for(at);
        let variable = if has_own_status {
            "$?"
        } else {
            "${PIPESTATUS[0]}"
        };
        match (pipeline.last()?.link, text.split_once(variable)) {
            (Link::Sequence, Some((before, after))) => Some(Witness::Code {
                before: before.into(),
                after: after.into(),
            }),
            (Link::And, None) if has_own_status && text.contains(char::is_alphabetic) => {
                Some(Witness::Success(text))
            }
            _ => None,
        }
    }
}

impl Evidence {
    /// Whether the step succeeded, if an `echo` after it has said so in `output`.
    pub fn testimony(&self, output: &str) -> Option<bool> {
        let mut lines = output.lines().map(str::trim_end);
        match self.witness.as_ref()? {
            Witness::Success(text) if lines.any(|line| line == text) => Some(true),
            Witness::Success(_) => None,
            Witness::Code { before, after } => {
                let code_in = |line: &str| -> Option<u8> {
                    line.strip_prefix(before)?.strip_suffix(after)?.parse().ok()
                };
                // Several steps may be followed by the same `echo`, so all must agree.
                let codes: Vec<u8> = lines.filter_map(code_in).collect();
                let has_succeeded = *codes.first()? == 0;
                if codes.iter().all(|code| (*code == 0) == has_succeeded) {
                    Some(has_succeeded)
                } else {
                    None
                }
            }
        }
    }

    /// Whether `output` has the end of what the step printed, and any failure before that.
    pub fn shows_end(&self, output: &str) -> bool {
        // An import cuts the middle out of a long result.
        if output.contains(" bytes cut ...]") {
            return false;
        }
        match self.filter {
            Filter::Harmless => true,
            // Clients trim the output, so `head` may have printed a blank line more.
            Filter::Head(limit) => output.lines().count() + 1 < limit,
            Filter::Opaque => false,
        }
    }
}

fn filter_of(step: &Step) -> Filter {
    let arguments = step.invocation().get(1..).unwrap_or_default();
    match step.program() {
        _ if step.is_redirected() => Filter::Opaque,
        "tail" | "tee" | "cat" => Filter::Harmless,
        "Select-Object" if arguments.contains(&"-Last") => Filter::Harmless,
        "head" => match arguments {
            [] => Filter::Head(DEFAULT_HEAD_LINES),
            ["-n", count] | [count] => {
                let count = count.trim_start_matches("-n").trim_start_matches('-');
                count.parse().map_or(Filter::Opaque, Filter::Head)
            }
            _ => Filter::Opaque,
        },
        "grep" | "egrep" | "rg" if lets_failures_through(arguments) => Filter::Harmless,
        _ => Filter::Opaque,
    }
}

/// Whether a search with these arguments keeps the line by which a test runner says that it failed.
fn lets_failures_through(arguments: &[&str]) -> bool {
    let has_option = |letter: char| has_short_option(arguments, letter);
    let mut patterns = arguments.to_vec();
    patterns.retain(|word| !word.starts_with('-'));
    let patterns = patterns.join("|");
    if has_option('c') || has_option('o') || has_option('m') {
        return false;
    }
    if has_option('v') {
        let patterns = patterns.to_lowercase();
        return !patterns.contains("fail") && !patterns.contains("error");
    }
    let is_in_choice = |c: char| c.is_alphanumeric() || c == ' ' || c == '-';
    let mut choices = patterns.split(|c| !is_in_choice(c));
    choices.any(|choice| choice == "FAIL" || (choice == "fail" && has_option('i')))
}
