//! Commands that test, build or lint.

use super::{Line, file_name};
use crate::project;

#[derive(Debug)]
pub struct Check {
    /// The checking commands without what only wraps them or shapes their output, so that reruns compare equal.
    pub name: String,
    pub folder: String,
    /// Whether a pipe, `;` or `||` after it hides its exit status.
    pub status_hidden: bool,
    /// Whether a later command on the line could be the one that failed.
    pub status_shared: bool,
    /// Whether only the start of its output was kept.
    pub end_hidden: bool,
}

/// Programs that check whatever they are given.
#[rustfmt::skip]
const CHECKERS: [&str; 49] = [
    "pytest", "py.test", "unittest", "tox", "nox", "mypy", "pyright", "ruff", "flake8", "pylint", "jest", "vitest",
    "mocha", "tsc", "eslint", "biome", "oxlint", "stylelint", "vue-tsc", "svelte-check", "golangci-lint", "staticcheck",
    "gotestsum", "rspec", "rubocop", "phpunit", "phpstan", "pest", "ctest", "ninja", "shellcheck", "bats", "xcodebuild",
    "swiftlint", "clang-tidy", "msbuild", "gcc", "g++", "clang", "clang++", "javac", "rustc", "prove", "hadolint",
    "actionlint", "yamllint", "markdownlint", "pre-commit", "webpack",
];
/// Programs that check when they are given one of `TASKS`, or a checker to run.
#[rustfmt::skip]
const RUNNERS: [&str; 44] = [
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "node", "make", "just", "mise", "task", "mvn", "mvnw", "gradle",
    "gradlew", "dotnet", "swift", "mix", "rake", "rails", "bazel", "cmake", "sbt", "stack", "cabal", "zig", "flutter",
    "dart", "composer", "turbo", "nx", "next", "vite", "ng", "playwright", "meson", "hatch", "manage.py", "artisan",
    "terraform", "dune", "docker", "docker-compose",
];
#[rustfmt::skip]
const TASKS: [&str; 20] = [
    "test", "tests", "build", "lint", "check", "clippy", "vet", "nextest", "typecheck", "tsc", "verify", "compile",
    "spec", "e2e", "analyze", "validate", "package", "ci", "assemble", "assembleDebug",
];
/// First arguments with which those programs do something else.
#[rustfmt::skip]
const CHORES: [&str; 19] = [
    "add", "install", "i", "get", "remove", "uninstall", "rm", "list", "ls", "view", "info", "why", "-e", "doc", "format",
    "fmt", "logs", "pull", "autoupdate",
];

impl Line<'_> {
    /// `cwd` is the folder that the line started in.
    pub fn check(&self, cwd: Option<&str>) -> Option<Check> {
        let (mut check, mut folder) = (None::<Check>, cwd.unwrap_or_default().to_owned());
        for (at, step) in self.0.iter().enumerate() {
            let words = step.unwrapped();
            if is_check(words) {
                let check = check.get_or_insert_with(|| Check {
                    name: String::new(),
                    folder: project::normalize(&folder),
                    status_hidden: false,
                    status_shared: false,
                    end_hidden: false,
                });
                // Variables such as `RUST_LOG` or a feature flag make it another check.
                let variables = step.words.iter().copied().take_while(|word| word.contains('='));
                let name = variables.chain(words.iter().copied()).collect::<Vec<_>>().join(" ");
                check.name.extend([if check.name.is_empty() { "" } else { " && " }, &name]);
            } else if let Some(check) = &mut check {
                check.status_shared |= !matches!(words.first(), Some(&("echo" | "cd")));
                check.end_hidden |= matches!(words.first(), Some(&("head" | "grep")));
            } else if let ["cd", target] = words {
                folder = project::resolve(Some(&folder), target.trim_matches(['"', '\'']));
            }
            if let Some(check) = &mut check {
                check.status_hidden |= !step.must_succeed && at + 1 < self.0.len();
            }
        }
        check
    }
}

fn is_check(words: &[&str]) -> bool {
    let [program, rest @ ..] = words else { return false };
    let program = file_name(program);
    let names_task = |word: &str| word.split([':', '-', '_', '.']).any(|part| TASKS.contains(&part));
    match (program, rest) {
        ("black" | "prettier" | "ruff" | "cargo", _) if rest.contains(&"--check") => true,
        _ if rest.iter().any(|word| matches!(*word, "--version" | "--help")) => false,
        (_, [first, ..]) if CHORES.contains(first) => false,
        ("go" | "cargo", ["run", ..]) | ("npm", ["ci", ..]) => false,
        ("make", [] | ["all"]) | ("npm", ["t", ..]) => true,
        ("make", [jobs]) if jobs.starts_with("-j") => true,
        _ if RUNNERS.contains(&program) => rest.iter().take(5).any(|word| names_task(word) || CHECKERS.contains(word)),
        _ => {
            CHECKERS.contains(&program)
                || ([".sh", ".py", ".js"].iter().any(|ending| program.ends_with(ending)) && names_task(program))
        }
    }
}

/// Whether checks that passed later in the same folder show that the one named `failed` was fixed.
pub fn supersedes(passed: &[&str], failed: &str) -> bool {
    let scopes = |name| Line::parse(name).0.into_iter().map(|step| Scope::of(&step.words));
    let later: Vec<Scope> = passed.iter().flat_map(|name| scopes(name)).collect();
    scopes(failed).all(|narrow| later.iter().any(|broad| broad.covers(&narrow)))
}

/// A command's words, parted into what it does and which tests or files it is limited to.
struct Scope<'a> {
    action: Vec<&'a str>,
    limits: Vec<&'a str>,
}

impl<'a> Scope<'a> {
    fn of(words: &[&'a str]) -> Self {
        const NO_EFFECT: [&str; 9] = ["./...", "-v", "-vv", "-q", "-x", "--verbose", "--quiet", "-count=1", "--"];
        const FILTERS: [&str; 7] = ["-run", "-k", "-t", "-p", "--filter", "--grep", "--test"];
        let mut scope = Self { action: Vec::new(), limits: Vec::new() };
        let mut words = words.iter().copied().filter(|word| !NO_EFFECT.contains(word));
        scope.action.extend(words.next());
        while let Some(word) = words.next() {
            let is_path =
                !word.starts_with('-') && (word.contains(['/', '.']) || scope.action.ends_with(&["cargo", "test"]));
            match FILTERS.contains(&word) {
                true => scope.limits.extend(words.next()),
                false if is_path => scope.limits.push(word),
                false => scope.action.push(word),
            }
        }
        scope
    }

    fn covers(&self, narrow: &Self) -> bool {
        match (&self.action[..], &narrow.action[..]) {
            // A project's own task stands for the plain form of the tool that it runs.
            (["make" | "just" | "task", task] | ["mise", "run", task], [tool, verb]) if *tool != self.action[0] => {
                self.limits.is_empty() && task.trim_end_matches(":ci") == *verb
            }
            (broad, action) => broad == action && self.limits.iter().all(|limit| narrow.limits.contains(limit)),
        }
    }
}
