//! A command line as its simple commands, and what its exit status says of each.

use super::split::split;
use crate::base::paths::file_name;

/// Words that come before the program that matters.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "timeout", "gtimeout", "nice", "nohup", "command", "npx", "bunx", "uv",
    "uvx", "poetry", "pipenv", "pdm", "bundle", "run", "exec", "bash", "sh", "php", "coverage",
    "xvfb-run", "xargs", "do", "then", "else", "if", "!", "{",
];

/// The options of those that take a value.
const WRAPPERS_OPTIONS: &[(&str, &[&str])] = &[
    ("timeout", &["-s", "--signal"]),
    ("sudo", &["-u", "-g"]),
    ("env", &["-u", "-C"]),
    ("npx", &["-p", "--package"]),
    (
        "uv",
        &[
            "--with",
            "--extra",
            "--group",
            "--project",
            "--directory",
            "--package",
        ],
    ),
];

pub struct CommandLine<'a> {
    pub(super) steps: Vec<Step<'a>>,
}

/// One simple command. Its words keep their quotes.
#[derive(Clone)]
pub(super) struct Step<'a> {
    pub words: Vec<&'a str>,
    /// Every question about a step starts from this, so it is worked out once.
    pub wrapper_count: usize,
    pub link: Link,
    /// It is in a group of commands that is piped, or sent to the background.
    pub is_masked: bool,
    /// The body of its here-document, if that has an end.
    pub heredoc: Option<&'a str>,
    /// If it is within `(` and `)`, the index of the first step after those.
    pub subshell_end: Option<usize>,
}

/// The operator after a step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Pipe,
    And,
    Or,
    Background,
    /// `;`, a line break, or the end.
    Sequence,
}

impl<'a> CommandLine<'a> {
    pub fn parse(command: &'a str) -> Self {
        let steps = split(command);
        // A shell that only carries a script stands for that script.
        if let [only] = &steps[..]
            && let [shell, "-c" | "-lc" | "-Command", script] = only.words[..]
            && only.link == Link::Sequence
            && is_shell(shell)
        {
            return Self {
                steps: split(unquoted(script)),
            };
        }
        Self { steps }
    }

    /// The step at `at`, and those that its output is piped through.
    pub(super) fn pipeline_from(&self, at: usize) -> &[Step<'a>] {
        let rest = &self.steps[at..];
        let pipes = rest.iter().take_while(|step| step.link == Link::Pipe);
        &rest[..rest.len().min(pipes.count() + 1)]
    }

    /// Whether the line can have succeeded only if the step at `at` ran and succeeded.
    pub(super) fn vouches_for(&self, at: usize) -> bool {
        if !self.pipeline_vouches_for(at) {
            return false;
        }
        let pipeline_end = at + self.pipeline_from(at).len() - 1;
        let (last, others) = self.steps[pipeline_end..]
            .split_last()
            .expect("a pipeline has a step");
        match others.first().map(|step| step.link) {
            Some(Link::Or) => self.steps[pipeline_end + 1].exits_with_failure(),
            Some(Link::Sequence) if self.has_option_before(at, is_exit_on_error) => true,
            _ => {
                let goes_on_only_if_well =
                    |step: &Step| matches!(step.link, Link::And | Link::Pipe);
                others.iter().all(goes_on_only_if_well) && last.link != Link::Background
            }
        }
    }

    /// Whether the status of the pipeline that the step at `at` is in shows that step's failure.
    pub(super) fn pipeline_vouches_for(&self, at: usize) -> bool {
        let step = &self.steps[at];
        let may_be_skipped = at > 0 && self.steps[at - 1].link == Link::Or;
        let is_tested = matches!(step.words[0], "!" | "if");
        let is_piped =
            step.link == Link::Pipe && !self.has_option_before(at, |word| word == "pipefail");
        !(step.is_masked || may_be_skipped || is_tested || is_piped)
    }

    /// Whether the step at `at` goes on after the line has ended.
    pub(super) fn is_in_background(&self, at: usize) -> bool {
        let mut links = self.steps[at..].iter().map(|step| step.link);
        links.find(|link| matches!(link, Link::Background | Link::Sequence))
            == Some(Link::Background)
    }

    fn has_option_before(&self, at: usize, is_option: fn(&str) -> bool) -> bool {
        let mut newest_first = self.steps[..at].iter().rev();
        let setting = newest_first.find(|step| step.words[0] == "set");
        setting.is_some_and(|step| {
            let turns_off = step.words.iter().any(|word| word.starts_with('+'));
            !turns_off && step.words.iter().any(|word| is_option(word))
        })
    }
}

fn is_exit_on_error(word: &str) -> bool {
    word == "errexit" || (word.starts_with('-') && word.contains('e'))
}

fn is_shell(word: &str) -> bool {
    let name = file_name(unquoted(word)).trim_end_matches(".exe");
    matches!(name, "bash" | "sh" | "zsh" | "pwsh" | "powershell")
}

/// How many of a step's first words come before the program that matters.
pub(super) fn count_wrappers(words: &[&str]) -> usize {
    let mut options_with_value: &[&str] = &[];
    let mut count = 0;
    while let Some(word) = words.get(count)
        && is_wrapper(word)
    {
        if let Some((_, options)) = WRAPPERS_OPTIONS.iter().find(|(name, _)| name == word) {
            options_with_value = options;
        } else if word.starts_with("python") {
            options_with_value = &[];
        }
        count += if options_with_value.contains(word) {
            2
        } else {
            1
        };
    }
    count.min(words.len())
}

impl<'a> Step<'a> {
    /// The program that matters and its arguments, up to any redirection.
    pub fn invocation(&self) -> &[&'a str] {
        let words = &self.words[self.wrapper_count..];
        let end = words.iter().position(|word| is_redirection(word));
        &words[..end.unwrap_or(words.len())]
    }

    /// The words before the program that matters.
    pub fn wrappers(&self) -> &[&'a str] {
        &self.words[..self.wrapper_count]
    }

    /// The name of the program that matters, without its folder.
    pub fn program(&self) -> &'a str {
        let word = self.invocation().first().copied().unwrap_or_default();
        file_name(unquoted(word))
    }

    /// The `NAME=value` words that it starts with.
    pub fn variables(&self) -> impl Iterator<Item = &'a str> {
        let words = self.words.iter().copied();
        words.take_while(|word| word.contains('='))
    }

    /// Whether some of its output goes to a file.
    pub fn is_redirected(&self) -> bool {
        let mut redirections = self.words.iter().filter(|word| is_redirection(word));
        redirections.any(|word| !matches!(*word, "2>&1" | ">&2" | "1>&2"))
    }

    /// What it prints, if it is an `echo`.
    pub fn echoed(&self) -> Option<String> {
        let ["echo", words @ ..] = self.invocation() else {
            return None;
        };
        let words: Vec<&str> = words.iter().map(|word| unquoted(word)).collect();
        Some(words.join(" "))
    }

    fn exits_with_failure(&self) -> bool {
        matches!(self.words[..], ["exit", code] if code != "0")
    }
}

/// Whether a word is a wrapping program, one of its options, or a variable.
fn is_wrapper(word: &str) -> bool {
    let program = file_name(word);
    WRAPPERS.contains(&program)
        || program.starts_with("python")
        || word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

/// Whether one of `words` is a group of short options, such as `-sn`, that has this letter.
pub(super) fn has_short_option(words: &[&str], letter: char) -> bool {
    let mut groups = words.iter().filter_map(|word| word.strip_prefix('-'));
    groups.any(|group| group.contains(letter) && group.chars().all(|c| c.is_ascii_alphabetic()))
}

fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(['1', '2', '&']).starts_with('>')
}

pub(super) fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn invocations(command: &str) -> Vec<String> {
        let steps = CommandLine::parse(command).steps;
        steps
            .iter()
            .map(|step| step.invocation().join(" "))
            .collect()
    }

    #[test]
    fn splitting() {
        for (command, expected) in [
            (
                "cd app && make; ls | wc -l",
                &["cd app", "make", "ls", "wc -l"][..],
            ),
            (
                r#"echo "a; b" 'c && d' e\;f"#,
                &[r#"echo "a; b" 'c && d' e\;f"#],
            ),
            ("make 2>&1 >log", &["make"]),
            ("(cd app; make)", &["cd app", "make"]),
            ("make \\\n  all", &["make all"]),
            ("make && \\\nls", &["make", "ls"]),
            ("cat <<'EOF'\nmake\nEOF\nls", &["cat <<'EOF'", "ls"]),
            ("cat <<-EOF\n\tmake\n\tEOF\nls", &["cat <<-EOF", "ls"]),
            ("cat << EOF\nmake", &["cat << EOF"]),
            ("echo '1 << 2'\nls", &["echo '1 << 2'", "ls"]),
            ("/bin/bash -lc 'make && ls'", &["make", "ls"]),
            ("CI=1 timeout 60 uv run pytest -q", &["pytest -q"]),
            (
                "# Let's build\nmake # it's quick\nls a#b",
                &["make", "ls a#b"],
            ),
            ("ls # ; git push", &["ls"]),
            ("echo $(make; ls) && pwd", &["echo $(make; ls)", "pwd"]),
            (
                "echo \"$(cat <<'EOF'\nit's \"a) b\nEOF\n)\" && ls",
                &["echo \"$(cat <<'EOF'\nit's \"a) b\nEOF\n)\"", "ls"],
            ),
            ("echo 'never closed", &["echo 'never closed"]),
            ("echo $(never closed", &["echo $(never closed"]),
            ("", &[]),
        ] {
            assert_eq!(invocations(command), expected, "{command}");
        }
    }

    #[test]
    fn what_a_success_says_of_make() {
        for (command, expected) in [
            ("make", true),
            ("ls; make;\n", true),
            ("make && ./app | head", true),
            ("(cd app && make) && ls", true),
            ("set -o pipefail; make | tail", true),
            ("set -eu\nmake\nls", true),
            ("make || exit 1; ls", true),
            ("make | tail", false),
            ("make; ls", false),
            ("make && ls; pwd", false),
            ("make || true", false),
            ("make && ls || true", false),
            ("ls || make", false),
            ("make &", false),
            ("make && ls &", false),
            ("! make", false),
            ("(make && ls) 2>&1 | tail", false),
            ("(make && ls) | tail", false),
            ("set -e; if make; then ls; fi", false),
            ("set -e; set +e; make; ls", false),
        ] {
            let line = CommandLine::parse(command);
            let at = line.steps.iter().position(|step| step.program() == "make");
            assert_eq!(line.vouches_for(at.unwrap()), expected, "{command}");
        }
    }

    proptest::proptest! {
        #[test]
        fn any_text_can_be_split(command in r#"([ \n;&|()#'"`\\<>é]|\$\(|<<|EOF|make){0,40}"#) {
            for step in CommandLine::parse(&command).steps {
                assert!(step.words.iter().all(|word| command.contains(word)));
            }
        }
    }
}
