//! Command lines that must not be run twice, and those that print a handoff.

use super::line::{CommandLine, Step, unquoted};
use crate::base::paths::file_name;

impl CommandLine<'_> {
    /// Whether it commits, pushes or publishes.
    pub fn publishes(&self) -> bool {
        self.steps.iter().any(Step::publishes)
    }

    /// Whether all that it prints is a handoff of ours.
    pub fn prints_only_handoff(&self) -> bool {
        let is_harmless = |step: &Step| step.is_handoff() || step.adds_no_output();
        self.steps.iter().any(Step::is_handoff) && self.steps.iter().all(is_harmless)
    }
}

impl Step<'_> {
    fn publishes(&self) -> bool {
        match self.invocation() {
            ["git", "-C", _, verb, ..] | ["git", verb, ..] => matches!(*verb, "commit" | "push"),
            ["gh", "pr" | "issue" | "release", verb, ..] => {
                matches!(*verb, "create" | "merge" | "comment" | "close")
            }
            ["npm" | "pnpm" | "yarn" | "cargo", "publish", ..] => true,
            _ => false,
        }
    }

    fn is_handoff(&self) -> bool {
        let [program, arguments @ ..] = self.invocation() else {
            return false;
        };
        matches!(file_name(unquoted(program)), "reader" | "reader.exe")
            && arguments.contains(&"handoff")
    }

    fn adds_no_output(&self) -> bool {
        let is_option = |word: &&str| word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        match &self.words[..] {
            ["cd" | "export", ..] => true,
            // Without a file's name, these only pass on what they are given.
            ["cat" | "head" | "tail", arguments @ ..] => arguments.iter().all(is_option),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn publishing() {
        for (command, publishes) in [
            ("git add -A && git commit -m 'Fix'", true),
            ("git -C app push origin main", true),
            ("gh pr create --fill", true),
            ("cargo publish", true),
            ("git log --grep commit", false),
            ("gh pr view 12", false),
            ("echo 'git push'", false),
        ] {
            assert_eq!(
                CommandLine::parse(command).publishes(),
                publishes,
                "{command}"
            );
        }
    }

    #[test]
    fn handoffs() {
        for (command, is_handoff) in [
            ("reader claude handoff", true),
            (
                "cd app && '/opt/my tools/reader' handoff | head -n 500",
                true,
            ),
            ("reader handoff; cat notes.md", false),
            ("reader list", false),
            ("echo reader handoff", false),
        ] {
            let line = CommandLine::parse(command);
            assert_eq!(line.prints_only_handoff(), is_handoff, "{command}");
        }
    }
}
