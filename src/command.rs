//! Telling what a shell command is for. Nothing here runs one.

/// A command that tests, builds or lints.
#[derive(Debug)]
pub struct Check {
    /// The command without what only shapes its output, so that reruns compare equal.
    pub name: String,
    /// Whether a pipe, `;` or `||` after it hides its exit status.
    pub status_hidden: bool,
}

/// Programs that check whatever they are given.
const CHECKERS: [&str; 49] = [
    "pytest",
    "py.test",
    "unittest",
    "tox",
    "nox",
    "mypy",
    "pyright",
    "ruff",
    "flake8",
    "pylint",
    "jest",
    "vitest",
    "mocha",
    "tsc",
    "eslint",
    "biome",
    "oxlint",
    "stylelint",
    "vue-tsc",
    "svelte-check",
    "golangci-lint",
    "staticcheck",
    "gotestsum",
    "rspec",
    "rubocop",
    "phpunit",
    "phpstan",
    "pest",
    "ctest",
    "ninja",
    "shellcheck",
    "bats",
    "xcodebuild",
    "swiftlint",
    "clang-tidy",
    "msbuild",
    "gcc",
    "g++",
    "clang",
    "clang++",
    "javac",
    "rustc",
    "prove",
    "hadolint",
    "actionlint",
    "yamllint",
    "markdownlint",
    "pre-commit",
    "webpack",
];
/// Programs that check when they are given one of `TASKS`.
const RUNNERS: [&str; 42] = [
    "cargo",
    "go",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "node",
    "make",
    "just",
    "mise",
    "task",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "dotnet",
    "swift",
    "mix",
    "rake",
    "rails",
    "bazel",
    "cmake",
    "sbt",
    "stack",
    "cabal",
    "zig",
    "flutter",
    "dart",
    "composer",
    "turbo",
    "nx",
    "next",
    "vite",
    "ng",
    "playwright",
    "meson",
    "hatch",
    "manage.py",
    "artisan",
    "terraform",
    "dune",
];
const TASKS: [&str; 17] = [
    "test",
    "tests",
    "build",
    "lint",
    "check",
    "clippy",
    "vet",
    "nextest",
    "typecheck",
    "tsc",
    "verify",
    "compile",
    "spec",
    "e2e",
    "analyze",
    "validate",
    "package",
];
/// Words before the program that matters.
const WRAPPERS: [&str; 22] = [
    "sudo", "env", "time", "timeout", "nice", "npx", "bunx", "uv", "uvx", "poetry", "pipenv", "pdm", "bundle", "run",
    "exec", "bash", "sh", "php", "coverage", "do", "then", "xvfb-run",
];

pub fn check(command: &str) -> Option<Check> {
    let (mut name, mut status_hidden, mut folder) = (String::new(), false, None);
    let mut steps = steps(command).into_iter().peekable();
    while let Some(step) = steps.next() {
        if step.words[0] == "cd" {
            folder = step.words.get(1).copied();
        } else if is_check(&step.words) {
            if !name.is_empty() {
                name.push_str(" && ");
            }
            if let Some(folder) = folder.take() {
                name.extend(["cd ", folder, " && "]);
            }
            let arguments =
                step.words.iter().take_while(|word| !word.trim_start_matches(['1', '2', '&']).starts_with('>'));
            name.push_str(&arguments.copied().collect::<Vec<_>>().join(" "));
        }
        status_hidden |= !name.is_empty() && !step.must_succeed && steps.peek().is_some();
    }
    (!name.is_empty()).then_some(Check { name, status_hidden })
}

/// Whether the checks named in `passed`, which came later, show that the one named `failed` was fixed.
pub fn supersedes(passed: &[&str], failed: &str) -> bool {
    let commands = |name| steps(name).into_iter().map(|step| step.words).filter(|words| words[0] != "cd");
    let folder = |name| steps(name).into_iter().find(|step| step.words[0] == "cd").map(|step| step.words);
    let later: Vec<_> = passed
        .iter()
        .filter(|name| folder(name).is_none() || folder(name) == folder(failed))
        .flat_map(|name| commands(name))
        .collect();
    commands(failed).all(|narrow| later.iter().any(|broad| covers(broad, &narrow)))
}

fn covers(broad: &[&str], narrow: &[&str]) -> bool {
    const QUIET: [&str; 8] = ["./...", ".", "-v", "-q", "-x", "--verbose", "--quiet", "-count=1"];
    match broad {
        // A project's own task stands for the tool that it runs.
        ["make" | "just" | "task", task] | ["mise", "run", task] if broad[0] != narrow[0] => {
            let task = task.trim_end_matches(":ci");
            narrow.iter().take(3).any(|word| word.contains(task) || (task == "test" && *word == "build"))
        }
        _ => broad.iter().all(|word| QUIET.contains(word) || narrow.contains(word)),
    }
}

/// Writes `word` so that a POSIX shell reads it back as one word, unexpanded.
pub fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=+,".contains(&byte));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn is_check(words: &[&str]) -> bool {
    let is_wrapper = |word: &&str| {
        let program = file_name(word);
        WRAPPERS.contains(&program)
            || program.starts_with("python")
            || word.contains('=')
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    let mut words = words.iter().copied().skip_while(is_wrapper);
    let Some(program) = words.next().map(file_name) else { return false };
    let rest: Vec<&str> = words.collect();
    let names_task = |word: &str| word.split([':', '-', '_', '.']).any(|part| TASKS.contains(&part));
    if rest.iter().any(|word| matches!(*word, "--version" | "--help")) {
        false
    } else if RUNNERS.contains(&program) {
        let mut tasks = rest.iter().take_while(|word| !word.contains('>')).take(4).peekable();
        let builds_by_default =
            program == "make" && tasks.peek().is_none_or(|word| word.starts_with("-j") || **word == "all");
        let manages =
            matches!(rest.first(), Some(&("add" | "install" | "i" | "get" | "remove" | "list" | "-e" | "doc")));
        let runs_program = matches!(program, "go" | "cargo") && rest.first() == Some(&"run");
        builds_by_default
            || (!manages && !runs_program && tasks.any(|word| names_task(word) || CHECKERS.contains(word)))
    } else {
        let is_script = [".sh", ".py", ".js"].iter().any(|ending| program.ends_with(ending));
        CHECKERS.contains(&program)
            || (is_script && names_task(program))
            || (program == "prettier" && rest.contains(&"--check"))
    }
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
