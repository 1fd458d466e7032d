//! Commands that must not be run twice: commits, pushes and releases.

use super::line::{CommandLine, Step, has_short_option};
use super::{Run, Status};
use crate::base::text::starts_with_one_of;

/// Each is looked for in the whole output, so a long script's are not all judged.
const MAX_DEEDS: usize = 32;

/// git's own options that take a value, and come before its verb.
const GIT_OPTIONS: &[&str] = &["-C", "-c", "--git-dir", "--work-tree"];

/// Options with which a command only shows what it would do, or leaves it to the user.
#[rustfmt::skip]
const REHEARSALS: &[&str] = &[
    "--help", "--web", "--short", "--long", "--disable-auto",
];

#[derive(Clone, Copy, PartialEq)]
enum Deed {
    Commit,
    Push,
    /// A pull request, an issue or a release on a forge, which answers with its address.
    Post,
    Package,
}

impl CommandLine<'_> {
    /// Whether it sets out to commit, push or publish.
    pub fn publishes(&self) -> bool {
        self.steps.iter().any(|step| deed_of(step).is_some())
    }

    /// Those of its commands that `run` shows to have done so, and whether that is all of them.
    pub fn published(&self, run: Run) -> (Vec<String>, bool) {
        let output = run.output.unwrap_or_default();
        let mut done = Vec::new();
        let mut is_all = true;
        // Each command needs a sign of its own in the output.
        let mut deeds_done = Vec::new();
        let steps = self.steps.iter().enumerate();
        let deeds = steps.filter_map(|(at, step)| Some((at, step, deed_of(step)?)));
        for (at, step, deed) in deeds.take(MAX_DEEDS) {
            let is_vouched_for = run.status == Status::Succeeded && self.vouches_for(at);
            let earlier = deeds_done.iter().filter(|it| **it == deed).count();
            if is_vouched_for || deed.times_in(output) > earlier {
                deeds_done.push(deed);
                done.push(step.invocation().join(" "));
            } else {
                is_all = false;
            }
        }
        (done, is_all)
    }
}

fn deed_of(step: &Step) -> Option<Deed> {
    let arguments = step.invocation().get(1..)?;
    let is_rehearsal = |word: &&str| {
        word.starts_with("--dry-run") || word.contains("dry_run=true") || REHEARSALS.contains(word)
    };
    if step.words.iter().any(is_rehearsal) {
        return None;
    }
    match (step.program(), arguments) {
        ("git", _) => match from_git_verb(arguments) {
            ["commit", ..] => Some(Deed::Commit),
            ["push", options @ ..] if !has_short_option(options, 'n') => Some(Deed::Push),
            _ => None,
        },
        ("gh" | "glab", ["pr" | "mr" | "issue" | "release", verb, ..])
            if matches!(*verb, "create" | "merge" | "comment" | "close") =>
        {
            Some(Deed::Post)
        }
        ("cargo", ["publish", options @ ..]) if options.contains(&"-n") => None,
        ("npm" | "pnpm" | "yarn" | "bun" | "cargo", ["publish", ..])
        | ("twine", ["upload", ..]) => Some(Deed::Package),
        _ => None,
    }
}

fn from_git_verb<'a>(mut arguments: &'a [&'a str]) -> &'a [&'a str] {
    loop {
        arguments = match arguments {
            [option, _, rest @ ..] if GIT_OPTIONS.contains(option) => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return arguments,
        };
    }
}

impl Deed {
    /// How often `output` shows it to have been done.
    fn times_in(self, output: &str) -> usize {
        let lines = || output.lines().map(str::trim);
        match self {
            Self::Commit => lines().filter(|line| announces_commit(line)).count(),
            Self::Push => {
                let refusals = ["! [", "error: failed to push", "fatal:"];
                if lines().any(|line| starts_with_one_of(line, &refusals)) {
                    return 0;
                }
                // `git fetch` and `git pull` report what they bring in the same form, after `From`.
                let pairs = lines().zip(lines().skip(1));
                pairs
                    .filter(|(line, next)| line.starts_with("To ") && announces_update(next))
                    .count()
            }
            Self::Post if output.contains("already exists") => 0,
            Self::Post => lines().filter(|line| is_address_of_post(line)).count(),
            Self::Package if output.contains("dry-run") => 0,
            Self::Package => lines().filter(|line| announces_package(line)).count(),
        }
    }
}

fn is_address_of_post(line: &str) -> bool {
    const PARTS: &[&str] = &["/pull/", "/issues/", "/releases/", "/merge_requests/"];
    // After a push, the forge offers an address at which to open a pull request.
    let is_address = line.starts_with("https://") && !line.contains(' ') && !line.contains("/new/");
    is_address && PARTS.iter().any(|part| line.contains(part))
}

fn announces_package(line: &str) -> bool {
    let is_npms = line
        .strip_prefix("+ ")
        .is_some_and(|it| it.contains('@') && !it.contains(' '));
    is_npms || starts_with_one_of(line, &["Published ", "View at:"])
}

/// Whether it is like `[main 3f9a1c0] Fix the importer`.
fn announces_commit(line: &str) -> bool {
    let Some((inside, _)) = line.strip_prefix('[').and_then(|it| it.split_once("] ")) else {
        return false;
    };
    inside.rsplit_once(' ').is_some_and(|(_, hash)| {
        hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// Whether it is like `3f9a1c0..7be52d4  main -> main`, or `* [new branch]  fix -> fix`.
fn announces_update(line: &str) -> bool {
    line.contains(" -> ") && (line.contains("..") || line.starts_with("* [new "))
}

#[cfg(test)]
mod tests {
    use super::Status::{Failed, Succeeded};
    use super::*;

    #[test]
    fn what_sets_out_to_publish() {
        for (command, publishes) in [
            ("git add -A && git commit -nm 'Fix'", true),
            ("git -C app -c a=b --no-pager push origin main", true),
            ("gh pr create --fill", true),
            ("cargo publish", true),
            ("cargo publish --dry-run", false),
            ("git push -nu origin x", false),
            ("npm_config_dry_run=true npm publish", false),
            ("gh pr create --web", false),
            ("git log --grep commit", false),
            ("gh pr view 12", false),
            ("echo 'git push'", false),
            ("ls # && git push", false),
        ] {
            let line = CommandLine::parse(command);
            assert_eq!(line.publishes(), publishes, "{command}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn what_did_publish() {
        const COMMITTED: &str = "[main 3f9a1c0] Fix\n ! [rejected] main -> main";
        const PUSHED: &str = "To host:app\n   3f9a1c0..7be52d4  main -> main";
        const PULLED: &str = "From host:app\n   3f9a1c0..7be52d4  main -> origin/main";
        for (command, status, output, done) in [
            ("git push -q", Succeeded, "", &["git push -q"][..]),
            ("git push | tail", Succeeded, PUSHED, &["git push"]),
            ("git push | tail", Succeeded, "fatal: no route", &[]),
            ("git pull; git push | tail -0", Succeeded, PULLED, &[]),
            ("git commit -m a || true", Succeeded, "nothing to commit", &[]),
            ("git commit -m a && git push", Failed, COMMITTED, &["git commit -m a"]),
            ("git push a; git push b | tail -1", Succeeded, PUSHED, &["git push a"]),
            ("npm publish | tail", Succeeded, "+ a@1.0.0", &["npm publish"]),
            ("git push &", Succeeded, "", &[]),
            ("gh pr create | cat", Succeeded, "https://h/o/r/pull/7", &["gh pr create"]),
        ] {
            let run = Run { status, output: Some(output) };
            assert_eq!(CommandLine::parse(command).published(run).0, done, "{command}");
        }
    }
}
