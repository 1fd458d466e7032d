//! Commands that must not be run twice: commits, pushes and releases.

use super::line::{CommandLine, Step, has_short_option, unquoted};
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

/// One command that committed, pushed or published.
pub struct Publication {
    pub command: String,
    pub is_commit: bool,
    /// The folder that the line went to for it, as the line spells that.
    pub folder: Option<String>,
    /// A commit's hash and subject, or a pull request's address, as far as they are known.
    pub result: Option<String>,
}

impl CommandLine<'_> {
    /// Whether it sets out to commit, push or publish.
    pub fn publishes(&self) -> bool {
        self.steps.iter().any(|step| deed_of(step).is_some())
    }

    fn folder_of(&self, at: usize) -> Option<&str> {
        let is_in_reach = |step: &&Step| step.subshell_end.is_none_or(|end| at < end);
        let mut up_to_it = self.steps[..=at].iter().enumerate().rev();
        up_to_it.find_map(|(place, step)| match step.invocation() {
            ["git", "-C", folder, ..] if place == at => Some(unquoted(folder)),
            ["cd" | "pushd", folder] if is_in_reach(&step) => Some(unquoted(folder)),
            _ => None,
        })
    }

    /// Those of its commands that `run` shows to have done so, and whether that is all of them.
    pub fn published(&self, run: Run) -> (Vec<Publication>, bool) {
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
                done.push(Publication {
                    command: step.invocation().join(" "),
                    folder: self.folder_of(at).map(str::to_owned),
                    is_commit: deed == Deed::Commit,
                    result: deed.result_of(step, output, earlier),
                });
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

impl Publication {
    /// The hash of a commit that git announced.
    pub fn hash(&self) -> Option<&str> {
        self.result
            .as_ref()?
            .strip_prefix("commit ")?
            .split(' ')
            .next()
    }
}

impl Deed {
    /// `earlier` is how many deeds of this kind the same line has done before.
    fn result_of(self, step: &Step, output: &str, earlier: usize) -> Option<String> {
        let lines = output.lines().map(str::trim);
        match self {
            Self::Commit => match lines.filter_map(announced_commit).nth(earlier) {
                Some((hash, subject)) => Some(format!("commit {hash} {subject}")),
                None => Some(format!("git commit: {}", subject_in(step)?)),
            },
            Self::Post => {
                let address = lines.filter(|line| is_address_of_post(line)).nth(earlier)?;
                Some(format!("{}: {address}", step.invocation()[..3].join(" ")))
            }
            Self::Push | Self::Package => None,
        }
    }

    /// How often `output` shows it to have been done.
    fn times_in(self, output: &str) -> usize {
        let lines = || output.lines().map(str::trim);
        match self {
            Self::Commit => lines().filter_map(announced_commit).count(),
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

/// The first line of a commit's message. Agents often give that as `"$(cat <<'EOF'` and its body.
fn subject_in<'a>(step: &Step<'a>) -> Option<&'a str> {
    let is_option = |word: &str| {
        word == "--message" || (word.ends_with('m') && word.len() <= 4 && word.starts_with('-'))
    };
    let pair = step.words.windows(2).find(|pair| is_option(pair[0]))?;
    unquoted(pair[1])
        .lines()
        .find(|line| !line.starts_with("$("))
        .map(str::trim)
}

/// The hash and the subject in a line like `[main 3f9a1c0] Fix the importer`.
fn announced_commit(line: &str) -> Option<(&str, &str)> {
    let (inside, subject) = line.strip_prefix('[')?.split_once("] ")?;
    let (_, hash) = inside.rsplit_once(' ')?;
    let is_hash = hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some((hash, subject))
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
            let (found, _) = CommandLine::parse(command).published(run);
            let commands: Vec<&str> = found.iter().map(|it| it.command.as_str()).collect();
            assert_eq!(commands, done, "{command}");
        }
    }
}
