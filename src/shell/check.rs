//! Recognising the commands that test, build or lint.

use super::line::{CommandLine, unquoted};
use crate::base::paths;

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
    "why", "-e", "doc", "format", "fmt", "logs", "pull", "autoupdate",
];

/// The checking part of a command line.
#[derive(Debug, Default)]
pub struct Check {
    /// The checking commands, without what only wraps them or shapes their output. Two runs of
    /// one check have the same name.
    pub name: String,
    pub folder: String,
    /// Whether a pipe, `;` or `||` after it hides its exit status.
    pub is_status_hidden: bool,
    /// Whether a later command on the line could be the one that failed.
    pub is_status_shared: bool,
    /// Whether the end of its output may have been filtered away.
    pub is_end_hidden: bool,
}

impl CommandLine<'_> {
    /// What the line checks, if anything. `cwd` is the folder that it started in.
    pub fn check(&self, cwd: Option<&str>) -> Option<Check> {
        let first = self
            .steps
            .iter()
            .position(|step| is_check(step.invocation()))?;
        let (before, from_first) = self.steps.split_at(first);

        let mut folder = cwd.unwrap_or_default().to_owned();
        for step in before {
            if let ["cd", target] = step.invocation() {
                folder = paths::resolve(Some(&folder), unquoted(target));
            }
        }
        let mut check = Check {
            folder: paths::normalize(&folder),
            ..Check::default()
        };

        let mut names = Vec::new();
        for step in from_first {
            let invocation = step.invocation();
            if is_check(invocation) {
                // A variable such as `RUST_LOG` or a feature flag makes it another check.
                let words: Vec<&str> = step.variables().chain(invocation.iter().copied()).collect();
                names.push(words.join(" "));
            } else {
                let program = invocation.first().copied().unwrap_or_default();
                check.is_status_shared |= !matches!(program, "echo" | "cd");
                check.is_end_hidden |= matches!(program, "head" | "grep");
            }
        }
        check.name = names.join(" && ");
        let all_but_last = &from_first[..from_first.len() - 1];
        check.is_status_hidden = all_but_last.iter().any(|step| !step.must_succeed);
        Some(check)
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
    if arguments.contains(&"--version") || arguments.contains(&"--help") {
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

    #[test]
    fn what_the_rest_of_the_line_hides() {
        for (command, status_hidden, status_shared, end_hidden) in [
            ("make", false, false, false),
            ("make && echo done", false, false, false),
            ("make && git push", false, true, false),
            ("make; echo $?", true, false, false),
            ("make | tail", true, true, false),
            ("make | head", true, true, true),
        ] {
            let check = check(command).unwrap();
            assert_eq!(check.is_status_hidden, status_hidden, "{command}");
            assert_eq!(check.is_status_shared, status_shared, "{command}");
            assert_eq!(check.is_end_hidden, end_hidden, "{command}");
        }
    }
}
