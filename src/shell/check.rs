//! Recognising the commands that test, build or lint.

use super::evidence::Evidence;
use super::line::{CommandLine, Link, Step, has_short_option, unquoted};
use super::signs::Kind;
use crate::base::key::Key;
use crate::base::paths;

/// Any more checks on one line count as other commands, which keeps a long script quick to read.
const MAX_CHECKERS: usize = 32;

/// Programs that check whatever they are given.
#[rustfmt::skip]
const CHECKERS: &[&str] = &[
    "pytest", "py.test", "unittest", "tox", "nox", "mypy", "pyright", "ruff", "flake8", "pylint",
    "jest", "vitest", "mocha", "tsc", "eslint", "biome", "oxlint", "stylelint", "vue-tsc",
    "svelte-check", "golangci-lint", "staticcheck", "gotestsum", "rspec", "rubocop", "phpunit",
    "phpstan", "pest", "ctest", "ninja", "shellcheck", "bats", "xcodebuild", "swiftlint",
    "clang-tidy", "msbuild", "gcc", "g++", "clang", "clang++", "javac", "rustc", "prove",
    "hadolint", "actionlint", "yamllint", "markdownlint", "pre-commit", "webpack",
];

/// Programs that check when they are given one of [`TASKS`], or a checker to run.
#[rustfmt::skip]
const RUNNERS: &[&str] = &[
    "cargo", "go", "npm", "pnpm", "yarn", "bun", "deno", "node", "make", "just", "mise", "task",
    "mvn", "mvnw", "gradle", "gradlew", "dotnet", "swift", "mix", "rake", "rails", "bazel",
    "cmake", "sbt", "stack", "cabal", "zig", "flutter", "dart", "composer", "turbo", "nx", "next",
    "vite", "ng", "playwright", "meson", "hatch", "manage.py", "artisan", "terraform", "dune",
    "docker", "docker-compose",
];

#[rustfmt::skip]
const TASKS: &[&str] = &[
    "test", "tests", "build", "lint", "check", "clippy", "vet", "nextest", "typecheck", "tsc",
    "verify", "compile", "spec", "e2e", "analyze", "validate", "package", "ci", "assemble",
    "assembleDebug",
];

/// First arguments with which those programs do something other than check.
#[rustfmt::skip]
const CHORES: &[&str] = &[
    "add", "install", "i", "get", "remove", "uninstall", "rm", "list", "ls", "view", "info",
    "why", "-e", "doc", "format", "fmt", "logs", "pull", "autoupdate", "version", "help",
    "linters", "cache", "clean", "tasks", "tool", "ps", "stop", "show",
];

/// Options with which they only say what they would do.
#[rustfmt::skip]
const REHEARSALS: &[&str] = &[
    "--version", "--help", "--dry-run", "--collect-only", "--co", "--list", "-list", "--listTests",
    "--showConfig", "--init", "--just-print", "--list-tests", "--fixtures", "--markers",
    "--print-config", "--show-only",
];

/// Options with which they succeed whatever they find.
#[rustfmt::skip]
const LENIENT: &[&str] = &[
    "--exit-zero", "--issues-exit-code=0", "--ignore-errors", "-Dmaven.test.failure.ignore=true",
];

/// Programs that print nothing exactly when all is well.
#[rustfmt::skip]
const QUIET: &[&str] = &[
    "tsc", "vue-tsc", "eslint", "flake8", "shellcheck", "staticcheck", "golangci-lint", "gcc",
    "g++", "clang", "clang++", "javac", "rustc", "actionlint", "yamllint",
];

/// The checking part of a command line.
#[derive(Debug)]
pub struct Check {
    /// The checking commands, without what only wraps them or shapes their output. Two runs of
    /// one check have the same name.
    pub name: String,
    pub folder: String,
    pub(super) checkers: Vec<Checker>,
    /// No other command on the line can be the one that failed.
    pub(super) is_alone: bool,
    /// No other command on the line prints anything of its own.
    pub(super) is_only_output: bool,
    /// What its `echo` commands print, which is no tool's word on anything.
    pub(super) echoes: Vec<String>,
}

/// One checking command.
#[derive(Debug)]
pub(super) struct Checker {
    /// Nothing if its name does not tell.
    kind: Option<Kind>,
    /// A task runner may go on to other tools, so one tool's last word is not its own.
    pub is_one_tool: bool,
    pub is_quiet: bool,
    pub evidence: Evidence,
}

impl Check {
    /// What two runs of one check have in common.
    pub fn key(&self) -> Key {
        Key::of(&format!("{}{}", self.folder, self.name))
    }
}

impl Checker {
    /// Whether a success of this kind can be this command's.
    pub fn accepts(&self, kind: Kind) -> bool {
        match self.kind {
            Some(Kind::Test) => kind == Kind::Test,
            // Tests run only after their code was built, and cargo's linters end as a build does.
            Some(Kind::Build) => kind != Kind::Lint,
            Some(Kind::Lint) => kind != Kind::Test,
            None => true,
        }
    }
}

impl CommandLine<'_> {
    /// What the line checks, if anything. `cwd` is the folder that it started in.
    pub fn check(&self, cwd: Option<&str>) -> Option<Check> {
        let is_checking = |step: &Step| is_check(step.invocation());
        let first = self.steps.iter().position(is_checking)?;
        let mut folder = cwd.unwrap_or_default().to_owned();
        for step in &self.steps[..first] {
            if let ["cd", target] = step.invocation() {
                folder = paths::resolve(Some(&folder), unquoted(target));
            }
        }

        let mut names = Vec::new();
        let mut checkers = Vec::new();
        let mut is_alone = true;
        let mut is_only_output = true;
        for (at, step) in self.steps.iter().enumerate() {
            if is_checking(step) && checkers.len() < MAX_CHECKERS {
                // A variable such as `RUST_LOG` or a feature flag makes it another check.
                let words = step.variables().chain(step.invocation().iter().copied());
                names.push(words.collect::<Vec<&str>>().join(" "));
                checkers.push(self.checker_at(at));
            } else if !matches!(
                step.program(),
                "" | "cd" | "export" | "set" | "echo" | "true"
            ) {
                let is_filter = at > 0 && self.steps[at - 1].link == Link::Pipe;
                is_alone = false;
                is_only_output &= is_filter;
            }
        }
        Some(Check {
            name: names.join(" && "),
            folder: paths::normalize(&folder),
            checkers,
            is_alone,
            is_only_output,
            echoes: self.steps.iter().filter_map(Step::echoed).collect(),
        })
    }

    fn checker_at(&self, at: usize) -> Checker {
        let step = &self.steps[at];
        let program = step.program();
        let invocation = step.invocation();
        let mut evidence = self.evidence_of(at);
        if invocation.iter().any(|word| LENIENT.contains(word)) {
            evidence.is_vouched_for = false;
        }
        let detaches = invocation.contains(&"-d") || invocation.contains(&"--detach");
        if program.starts_with("docker") && detaches {
            evidence.is_vouched_for = false;
            evidence.is_in_background = true;
        }
        // A search may drop every error, so silence after one shows nothing.
        let is_searched = self.pipeline_from(at)[1..]
            .iter()
            .any(|later| !matches!(later.program(), "head" | "tail" | "tee" | "cat"));
        let is_quiet =
            QUIET.contains(&program) || matches!(invocation, ["go", "build" | "vet", ..]);
        Checker {
            kind: kind_of(invocation),
            is_one_tool: CHECKERS.contains(&program) || matches!(program, "cargo" | "go"),
            is_quiet: is_quiet && !is_searched,
            evidence,
        }
    }
}

fn kind_of(invocation: &[&str]) -> Option<Kind> {
    let has = |parts: &[&str]| {
        let mut words = invocation.iter().take(4).map(|word| paths::file_name(word));
        words.any(|word| !word.starts_with('-') && parts.iter().any(|part| word.contains(part)))
    };
    if has(&[
        "lint",
        "clippy",
        "ruff",
        "mypy",
        "pyright",
        "typecheck",
        "tsc",
        "vet",
    ]) {
        Some(Kind::Lint)
    } else if has(&["test", "spec", "e2e", "jest", "mocha", "phpunit"]) {
        Some(Kind::Test)
    } else if has(&["build", "compile"]) {
        Some(Kind::Build)
    } else {
        None
    }
}

fn is_check(invocation: &[&str]) -> bool {
    let [program, arguments @ ..] = invocation else {
        return false;
    };
    let program = paths::file_name(program);
    let is_formatter = matches!(program, "black" | "prettier" | "ruff" | "cargo");
    if is_formatter && arguments.contains(&"--check") {
        return true;
    }
    if is_rehearsal(program, arguments) {
        return false;
    }
    match (program, arguments) {
        (_, [first, ..]) if CHORES.contains(first) => false,
        ("go" | "cargo", ["run", ..]) | ("npm", ["ci", ..]) => false,
        ("make", [] | ["all"]) | ("npm", ["t", ..]) => true,
        ("make", [jobs]) if jobs.starts_with("-j") => true,
        _ if RUNNERS.contains(&program) => arguments
            .iter()
            .take(5)
            .any(|word| names_task(word) || CHECKERS.contains(word)),
        _ => CHECKERS.contains(&program) || (is_script(program) && names_task(program)),
    }
}

fn is_rehearsal(program: &str, arguments: &[&str]) -> bool {
    let has_own_option = match program {
        "make" | "ninja" | "just" => has_short_option(arguments, 'n'),
        "ctest" => arguments.contains(&"-N"),
        "gradle" | "gradlew" => arguments.contains(&"-m"),
        _ => false,
    };
    has_own_option || arguments.iter().any(|word| REHEARSALS.contains(word))
}

/// Whether a name such as `test:unit` or `run-tests.sh` has one of [`TASKS`] in it.
fn names_task(name: &str) -> bool {
    name.split([':', '-', '_', '.'])
        .any(|part| TASKS.contains(&part))
}

fn is_script(program: &str) -> bool {
    [".sh", ".py", ".js"]
        .iter()
        .any(|ending| program.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(command: &str) -> Option<Check> {
        CommandLine::parse(command).check(Some("/app"))
    }

    #[test]
    fn names() {
        for (command, name) in [
            ("timeout 60 cargo test 2>&1 | tail -5", Some("cargo test")),
            (
                "npm run lint && npm run test:unit",
                Some("npm run lint && npm run test:unit"),
            ),
            (
                "RUST_LOG=debug cargo test",
                Some("RUST_LOG=debug cargo test"),
            ),
            ("python3 -m pytest tests/", Some("pytest tests/")),
            ("./scripts/run-tests.sh", Some("./scripts/run-tests.sh")),
            ("cargo fmt --check", Some("cargo fmt --check")),
            ("make -j8", Some("make -j8")),
            ("cargo fmt", None),
            ("npm install jest", None),
            ("npm ci", None),
            ("go run ./cmd/build", None),
            ("pytest --version", None),
            ("pytest --collect-only", None),
            ("make -sn test", None),
            ("ctest -N", None),
            ("uv run --with rich pytest", Some("pytest")),
            ("grep -r 'cargo test' .", None),
        ] {
            assert_eq!(
                check(command).map(|check| check.name).as_deref(),
                name,
                "{command}"
            );
        }
    }

    #[test]
    fn folders() {
        for (command, folder) in [
            ("make", "/app"),
            ("cd 'web' && npm test", "/app/web"),
            ("cd /lib; make; cd ..", "/lib"),
        ] {
            assert_eq!(check(command).unwrap().folder, folder, "{command}");
        }
    }
}
