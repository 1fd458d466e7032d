//! Splitting a command line into its simple commands.

use crate::base::paths::file_name;

/// Words that come before the program that matters.
#[rustfmt::skip]
const WRAPPERS: &[&str] = &[
    "sudo", "env", "time", "timeout", "nice", "npx", "bunx", "uv", "uvx", "poetry", "pipenv",
    "pdm", "bundle", "run", "exec", "bash", "sh", "php", "coverage", "do", "then", "xvfb-run",
    "xargs",
];

pub struct CommandLine<'a> {
    pub(super) steps: Vec<Step<'a>>,
}

/// One simple command. Its words keep their quotes.
pub(super) struct Step<'a> {
    pub words: Vec<&'a str>,
    /// Whether `&&` follows it.
    pub must_succeed: bool,
}

impl<'a> CommandLine<'a> {
    pub fn parse(command: &'a str) -> Self {
        let steps = Splitter::new(command).split();
        // A shell that only carries a script stands for that script.
        if let [only] = &steps[..]
            && let ["bash" | "sh" | "zsh", "-c" | "-lc", script] = only.words[..]
        {
            return Self {
                steps: Splitter::new(unquoted(script)).split(),
            };
        }
        Self { steps }
    }
}

impl<'a> Step<'a> {
    /// The program that matters and its arguments, up to any redirection.
    pub fn invocation(&self) -> &[&'a str] {
        let start = self
            .words
            .iter()
            .take_while(|word| is_wrapper(word))
            .count();
        let words = &self.words[start..];
        let end = words
            .iter()
            .take_while(|word| !is_redirection(word))
            .count();
        &words[..end]
    }

    /// The `NAME=value` words that it starts with.
    pub fn variables(&self) -> impl Iterator<Item = &'a str> {
        self.words
            .iter()
            .copied()
            .take_while(|word| word.contains('='))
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

fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(['1', '2', '&']).starts_with('>')
}

pub(super) fn unquoted(word: &str) -> &str {
    word.trim_matches(['"', '\''])
}

/// Splits at the shell's operators, and passes over the bodies of here-documents.
struct Splitter<'a> {
    command: &'a str,
    at: usize,
    word_start: usize,
    open_quote: Option<u8>,
    /// The word that ends a here-document whose body starts on the next line.
    heredoc_end: Option<&'a str>,
    words: Vec<&'a str>,
    steps: Vec<Step<'a>>,
}

impl<'a> Splitter<'a> {
    fn new(command: &'a str) -> Self {
        Self {
            command,
            at: 0,
            word_start: 0,
            open_quote: None,
            heredoc_end: None,
            words: Vec::new(),
            steps: Vec::new(),
        }
    }

    fn split(mut self) -> Vec<Step<'a>> {
        let bytes = self.command.as_bytes();
        while self.at < bytes.len() {
            let byte = bytes[self.at];
            match (self.open_quote, byte) {
                (Some(b'"') | None, b'\\') if self.at + 1 < bytes.len() => self.at += 1,
                (Some(quote), _) if byte == quote => self.open_quote = None,
                (Some(_), _) => {}
                (None, b'"' | b'\'') => self.open_quote = Some(byte),
                (None, b' ' | b'\t') => self.end_word(),
                (None, b'&') if self.is_in_redirection() => {}
                (None, b';' | b'|' | b'&' | b'(' | b')') => self.end_step(),
                (None, b'\n') => {
                    self.end_step();
                    self.skip_heredoc();
                }
                (None, _) => {}
            }
            self.at += 1;
        }
        self.at = bytes.len();
        if self.word_start <= self.at {
            self.end_step();
        }
        self.steps
    }

    /// Whether the `&` here is part of `2>&1` or `&>`.
    fn is_in_redirection(&self) -> bool {
        let (before, rest) = self.command.split_at(self.at);
        before.ends_with('>') || rest.starts_with("&>")
    }

    fn end_word(&mut self) {
        let word = &self.command[self.word_start..self.at];
        self.word_start = self.at + 1;
        let opens_heredoc = word.starts_with("<<") && !word.starts_with("<<<");
        if opens_heredoc || self.words.last() == Some(&"<<") {
            self.heredoc_end = Some(word.trim_matches(['<', '-', '\'', '"']));
        }
        if !word.is_empty() && word != "\\\n" {
            self.words.push(word);
        }
    }

    fn end_step(&mut self) {
        self.end_word();
        if !self.words.is_empty() {
            let operator = self.command[self.at..].trim_start_matches([')', ' ']);
            self.steps.push(Step {
                words: std::mem::take(&mut self.words),
                must_succeed: operator.starts_with("&&"),
            });
        }
    }

    fn skip_heredoc(&mut self) {
        let Some(end) = self.heredoc_end.take() else {
            return;
        };
        self.at = match self.command[self.at..].find(&format!("\n{end}\n")) {
            Some(body_len) => self.at + body_len + end.len() + 1,
            None => self.command.len(),
        };
        self.word_start = self.at + 1;
    }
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
            ("cat <<'EOF'\nmake\nEOF\nls", &["cat <<'EOF'", "ls"]),
            ("cat << EOF\nmake", &["cat << EOF"]),
            ("bash -lc 'make && ls'", &["make", "ls"]),
            ("CI=1 timeout 60 uv run pytest -q", &["pytest -q"]),
            ("echo 'never closed", &["echo 'never closed"]),
            ("", &[]),
        ] {
            assert_eq!(invocations(command), expected, "{command}");
        }
    }
}
