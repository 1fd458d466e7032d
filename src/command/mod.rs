//! Telling what a shell command is for. Nothing here runs one.

mod check;

pub use check::supersedes;

/// Words before the program that matters.
#[rustfmt::skip]
const WRAPPERS: [&str; 23] = [
    "sudo", "env", "time", "timeout", "nice", "npx", "bunx", "uv", "uvx", "poetry", "pipenv", "pdm", "bundle", "run",
    "exec", "bash", "sh", "php", "coverage", "do", "then", "xvfb-run", "xargs",
];

/// A command line, split into its simple commands.
pub struct Line<'a>(Vec<Step<'a>>);

impl<'a> Line<'a> {
    pub fn parse(command: &'a str) -> Self {
        let mut steps = steps(command);
        if let [Step { words, .. }] = &steps[..]
            && let ["bash" | "sh" | "zsh", "-c" | "-lc", script] = words[..]
        {
            steps = self::steps(script.trim_matches(['"', '\'']));
        }
        Self(steps)
    }

    /// Whether all that it prints is a handoff of ours.
    pub fn is_handoff(&self) -> bool {
        let is_handoff = |step: &Step| match step.unwrapped() {
            [program, rest @ ..] => {
                matches!(file_name(program.trim_matches(['"', '\''])), "reader" | "reader.exe")
                    && rest.contains(&"handoff")
            }
            [] => false,
        };
        let adds_nothing = |step: &Step| match &step.words[..] {
            ["cd" | "export", ..] => true,
            ["cat" | "head" | "tail", options @ ..] => {
                options.iter().all(|word| word.starts_with(|c: char| c == '-' || c.is_ascii_digit()))
            }
            _ => false,
        };
        self.0.iter().any(is_handoff) && self.0.iter().all(|step| is_handoff(step) || adds_nothing(step))
    }

    /// Whether it commits, pushes or publishes, which must not be done twice.
    pub fn publishes(&self) -> bool {
        self.0.iter().any(|step| match step.unwrapped() {
            ["git", "-C", _, verb, ..] | ["git", verb, ..] => matches!(*verb, "commit" | "push"),
            ["gh", "pr" | "issue" | "release", verb, ..] => matches!(*verb, "create" | "merge" | "comment" | "close"),
            ["npm" | "pnpm" | "yarn" | "cargo", "publish", ..] => true,
            _ => false,
        })
    }
}

impl<'a> Step<'a> {
    /// From the program on, up to any redirection.
    fn unwrapped(&self) -> &[&'a str] {
        let is_wrapper = |word: &&&str| {
            let program = file_name(word);
            WRAPPERS.contains(&program)
                || program.starts_with("python")
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let words = &self.words[self.words.iter().take_while(is_wrapper).count()..];
        &words[..words.iter().take_while(|word| !word.trim_start_matches(['1', '2', '&']).starts_with('>')).count()]
    }
}

/// Writes `word` so that a POSIX shell reads it back as one word, unexpanded.
pub fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=+,".contains(&byte));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn file_name(word: &str) -> &str {
    word.rsplit(['/', '\\']).next().unwrap_or(word)
}

/// One simple command. Its words keep their quotes.
struct Step<'a> {
    words: Vec<&'a str>,
    /// Whether `&&` follows it.
    must_succeed: bool,
}

/// Splits at the shell's operators, passing over the bodies of here-documents.
fn steps(command: &str) -> Vec<Step<'_>> {
    let bytes = command.as_bytes();
    let (mut steps, mut words, mut word_start, mut quote, mut at) = (Vec::new(), Vec::new(), 0, None, 0);
    let mut heredoc_end: Option<&str> = None;
    while at <= bytes.len() {
        let byte = bytes.get(at).copied().unwrap_or(b'\n');
        let redirects = byte == b'&' && (bytes[..at].ends_with(b">") || bytes.get(at + 1) == Some(&b'>'));
        match (quote, byte) {
            (Some(b'"') | None, b'\\') if at + 1 < bytes.len() => at += 1,
            (Some(open), _) if at < bytes.len() => quote = (byte != open).then_some(open),
            (None, b'"' | b'\'') => quote = Some(byte),
            (_, b' ' | b'\t' | b'\n' | b';' | b'|' | b'&' | b'(' | b')') if !redirects => {
                let word = &command[word_start..at];
                if word.starts_with("<<") && !word.starts_with("<<<") || words.last() == Some(&"<<") {
                    heredoc_end = Some(word.trim_matches(['<', '-', '\'', '"']));
                }
                if !word.is_empty() && word != "\\\n" {
                    words.push(word);
                }
                if !matches!(byte, b' ' | b'\t') && !words.is_empty() {
                    let must_succeed = command[at..].trim_start_matches([')', ' ']).starts_with("&&");
                    steps.push(Step { words: std::mem::take(&mut words), must_succeed });
                }
                if let Some(end) = heredoc_end.take_if(|_| byte == b'\n') {
                    at = command[at..].find(&format!("\n{end}\n")).map_or(bytes.len(), |len| at + len + end.len() + 1);
                }
                word_start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    steps
}
