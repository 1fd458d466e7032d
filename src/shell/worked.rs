//! Whether a step that changes files ran and worked.
//!
//! The line's exit status seldom tells, as a test usually follows the change. But these programs
//! and the shell always say so when they fail, so the whole output of a line that ran tells too.

use super::line::{CommandLine, Link, Step};
use super::programs::FILE_PROGRAMS;
use super::{Run, Status};

/// What the shell, or the system, says of a step that it could not carry out. In lower case.
#[rustfmt::skip]
const COMPLAINTS: &[&str] = &[
    "no such file", "permission denied", "not permitted", "read-only file", "a directory",
    "no space left", "not found", "syntax error", "parse error", "unexpected eof", "no matches",
    "cannot ", "can't ", "file exists", "bad substitution", "unbound variable",
];

/// How those who may complain start a line, besides the programs themselves.
const SPEAKERS: &[&str] = &["bash", "sh", "zsh", "dash", "(eval)", "eval", "cd"];

/// Programs that say nothing unless they fail, besides those that change files.
const QUIET_PROGRAMS: &[&str] = &["cd", "mkdir", "cat", "echo", "printf", "chmod"];

impl CommandLine<'_> {
    pub(super) fn has_worked(&self, at: usize, is_redirection: bool, run: Run) -> bool {
        if self.is_in_block(at) || self.is_in_background(at) || self.follows_exit(at) {
            return false;
        }
        // After a `cd` that failed, the step worked on some other path.
        let has_cd = self.steps[..at].iter().any(|step| step.program() == "cd");
        if has_cd
            && run
                .output
                .is_some_and(|output| output.contains("cd: ") || output.contains(":cd:"))
        {
            return false;
        }
        let testimony = run.output.and_then(|it| self.evidence_of(at).testimony(it));
        if testimony == Some(true) || (run.status == Status::Succeeded && self.vouches_for(at)) {
            return true;
        }
        let Some(output) = run.output else {
            return false;
        };
        let has_ended = match run.status {
            Status::Succeeded => !self.steps[..at].iter().any(|it| it.program() == "exit"),
            Status::Failed => self.has_failed_later(at, is_redirection, output),
            Status::Unknown | Status::Unfinished => false,
        };
        let step = &self.steps[at];
        has_ended
            && !self.may_be_skipped(at)
            && (is_redirection || (testimony.is_none() && is_quiet(step)))
            && !self.has_complaint(at, output)
    }

    fn follows_exit(&self, at: usize) -> bool {
        (0..at)
            .any(|earlier| self.steps[earlier].program() == "exit" && !self.may_be_skipped(earlier))
    }

    /// Whether it hangs on something that could have gone either way without a word.
    pub(super) fn may_be_skipped(&self, at: usize) -> bool {
        let is_linked = |step: &&Step| !matches!(step.link, Link::Sequence | Link::Background);
        let mut earlier = self.steps[..at].iter().rev().take_while(is_linked);
        self.is_in_block(at)
            || earlier.any(|step| match step.link {
                Link::Or => true,
                Link::And => !is_quiet(step),
                _ => false,
            })
    }

    /// Whether it is within a condition, a loop or a function.
    fn is_in_block(&self, at: usize) -> bool {
        let mut depth = 0_usize;
        for step in &self.steps[..=at] {
            let is_lead_in = |word: &&&str| matches!(**word, "do" | "then" | "else");
            match step.words.iter().find(|word| !is_lead_in(word)).copied() {
                Some("if" | "for" | "while" | "until" | "case" | "function" | "{") => depth += 1,
                Some("fi" | "done" | "esac" | "}") => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        depth > 0
    }

    /// Whether a line that failed got as far as the step at `at`, and another step is to blame.
    fn has_failed_later(&self, at: usize, is_redirection: bool, output: &str) -> bool {
        // A call that a hook or a sandbox turned down has failed too, but has no exit code.
        let lines = output.lines().take(1).chain(output.lines().rev().take(1));
        let mut outer_lines = lines.map(str::to_lowercase);
        let has_run = outer_lines.any(|it| it.contains("exit code") || it.contains("exited with"));
        let may_end_line = |step: &Step| matches!(step.program(), "exit" | "set");
        let is_blamed = |step: &Step| !is_quiet(step);
        let suspects = &self.steps[if is_redirection { at } else { at + 1 }..];
        has_run && !self.steps[..at].iter().any(may_end_line) && suspects.iter().any(is_blamed)
    }

    /// Whether the shell, or a quiet program up to the step at `at`, has complained.
    fn has_complaint(&self, at: usize, output: &str) -> bool {
        let quiet_steps = self.steps[..=at].iter().filter(|step| is_quiet(step));
        let programs: Vec<&str> = quiet_steps.map(Step::program).collect();
        let is_complaint = |line: &str| {
            let speaker = line.split(':').next().unwrap_or_default();
            let speaker = speaker.rsplit('/').next().unwrap_or_default();
            if SPEAKERS.contains(&speaker) {
                let line = line.to_lowercase();
                return COMPLAINTS.iter().any(|words| line.contains(words));
            }
            (programs.contains(&speaker) && line.contains(':'))
                || (programs.contains(&"git") && matches!(speaker, "fatal" | "error"))
                || (programs.contains(&"perl") && line.contains(" at -e line "))
                || (programs.contains(&"perl") && line.starts_with("Can't "))
        };
        // A complaint could have been in a part that was cut out.
        let is_cut = |line: &str| line.contains(" truncated") || line.contains(" bytes cut ...]");
        output.lines().any(|it| is_complaint(it) || is_cut(it))
    }
}

/// Whether the step would have said so, in a known way, if it had failed.
fn is_quiet(step: &Step) -> bool {
    let is_known = match step.invocation() {
        ["git", verb, ..] => matches!(*verb, "mv" | "rm" | "add"),
        ["apply_patch" | "applypatch", ..] => false,
        _ => FILE_PROGRAMS.contains(&step.program()) || QUIET_PROGRAMS.contains(&step.program()),
    };
    is_known && !step.is_masked && !step.parts().hides_errors
}

#[cfg(test)]
mod tests {
    use super::Status::*;
    use super::*;

    #[test]
    fn what_shows_that_a_file_was_changed() {
        for (command, status, output, expected) in [
            ("rm a", Succeeded, "", true),
            ("make && rm a", Succeeded, "", true),
            ("cd lib && rm a; make", Succeeded, "built", true),
            ("rm a && make", Failed, "Exit code 2\nmake: no", true),
            ("make >a 2>&1", Failed, "Exit code 2", true),
            ("rm a && echo gone; make", Unknown, "gone", true),
            ("rm a", Failed, "Exit code 1", false),
            ("rm a", Unknown, "", false),
            ("rm a; make", Unfinished, "", false),
            ("rm a && make", Failed, "A hook blocked this.", false),
            ("make && rm a", Failed, "Exit code 2", false),
            ("rm a; ls", Succeeded, "rm: a: is a directory", false),
            (
                "ls >b/a; ls",
                Succeeded,
                "/bin/sh: b/a: No such file",
                false,
            ),
            ("rm a 2>/dev/null; ls", Succeeded, "", false),
            ("test -f a && rm a; ls", Succeeded, "", false),
            ("make || rm a", Succeeded, "", false),
            ("set -e; if x; then rm a; fi", Succeeded, "", false),
            ("set -e; make; rm a; make", Failed, "Exit code 2", false),
            ("exit 0; rm a", Succeeded, "", false),
            ("cd b; rm a", Succeeded, "sh: cd: b: No such file", false),
            ("make >a &", Succeeded, "", false),
        ] {
            let line = CommandLine::parse(command);
            let effects = line.file_effects(None);
            assert_eq!(effects.len(), 1, "{command}");
            let shown = line.effects_shown(effects, Run::new(status, Some(output)));
            assert_eq!(!shown.is_empty(), expected, "{command}");
        }
    }
}
