//! Reading a git checkout, and applying a patch to it.
//!
//! The user's settings change none of the answers, and nothing is written into `.git`. Unlike a
//! [`git::Question`], these commands are waited for, as an export or an import needs their answers.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use super::git;
use crate::base::error::{Error, Result};
use crate::base::time::Time;

pub const PLAIN_MODE: &str = "100644";
pub const EXECUTABLE_MODE: &str = "100755";
pub const SUBMODULE_MODE: &str = "160000";

/// All its paths are from its top, with forward slashes.
pub struct Checkout {
    top: PathBuf,
}

/// A file as git records it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: String,
    pub id: String,
}

/// The files of a commit or of the index, by their paths.
pub type Tree = BTreeMap<String, Entry>;

pub struct Index {
    pub files: Tree,
    pub conflicted: BTreeSet<String>,
    /// Those that a sparse checkout does not put on the disk.
    pub skipped: BTreeSet<String>,
}

/// The ids that a file on the disk would have in git.
pub struct Ids {
    pub of_bytes: String,
    /// After git has converted its line endings, and run its filters.
    pub converted: String,
}

impl Ids {
    pub fn has(&self, id: &str) -> bool {
        self.of_bytes == id || self.converted == id
    }
}

pub struct Remote {
    pub name: String,
    pub address: String,
}

/// The checkout left a branch.
pub struct Departure {
    /// The branch, or the commit of a detached head.
    pub from: String,
    /// Where it stood then.
    pub commit: String,
}

impl Checkout {
    /// `top` is the real path of a folder that has a `.git`.
    pub fn at(top: &Path) -> Result<Self> {
        let checkout = Self {
            top: top.to_owned(),
        };
        // Past a damaged `.git`, git goes on to a repository further up.
        let found = checkout.line(&["rev-parse", "--show-toplevel"])?;
        if dunce::canonicalize(found).ok().as_deref() != Some(top) {
            let message = format!("git does not take {} for a checkout", top.display());
            return Err(Error::external(message));
        }
        Ok(checkout)
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Nothing on a detached head.
    pub fn branch(&self) -> Option<String> {
        let name = self.line(&["symbolic-ref", "--quiet", "HEAD"]).ok()?;
        Some(name.strip_prefix("refs/heads/")?.to_owned())
    }

    /// Nothing before the first commit.
    pub fn head(&self) -> Option<String> {
        self.line(&["rev-parse", "--quiet", "--verify", "HEAD^{commit}"])
            .ok()
    }

    /// The newest commit of `remote` that `tip` is or descends from.
    pub fn last_pushed(&self, tip: &str, remote: &Remote) -> Result<Option<String>> {
        let branches = format!("--remotes={}/*", remote.name);
        let unpushed = self.line(&["rev-list", "--boundary", tip, "--not", &branches, "--"])?;
        if unpushed.is_empty() {
            return Ok(Some(tip.to_owned()));
        }
        let pushed: Vec<&str> = unpushed
            .lines()
            .filter_map(|line| line.strip_prefix('-'))
            .collect();
        if pushed.is_empty() {
            return Ok(None);
        }
        self.line(&[&["rev-list", "--date-order", "-1"], &pushed[..], &["--"]].concat())
            .map(Some)
    }

    /// The oldest commit on the way to `tip` that changed one of `paths` at `time` or later. No
    /// path may have a line break.
    pub fn first_commit_to(
        &self,
        paths: &[String],
        time: &Time,
        tip: &str,
    ) -> Result<Option<String>> {
        let since = format!("--max-age={}", seconds_of(time));
        let input = format!("{tip}\n--\n{}\n", paths.join("\n"));
        let list = [
            "--literal-pathspecs",
            "rev-list",
            "--first-parent",
            &since,
            "--stdin",
        ];
        let newest_first = text_of(self.run(&list, &input)?)?;
        Ok(newest_first.lines().last().map(str::to_owned))
    }

    pub fn parent_of(&self, commit: &str) -> Option<String> {
        self.line(&["rev-parse", "--quiet", "--verify", &format!("{commit}^")])
            .ok()
    }

    /// The newest commit that both `commit` and the head have.
    pub fn fork_point(&self, commit: &str) -> Option<String> {
        self.line(&["merge-base", commit, "HEAD"]).ok()
    }

    /// Nothing if git remembers no switch at `time` or later.
    pub fn first_departure_since(&self, time: &Time) -> Option<Departure> {
        let oldest_first = self.reflog("HEAD");
        oldest_first.windows(2).find_map(|pair| {
            let moved = pair[1].message.strip_prefix("checkout: moving from ")?;
            let (from, to) = moved.split_once(" to ")?;
            (from != to && pair[1].seconds >= seconds_of(time)).then(|| Departure {
                from: from.into(),
                commit: pair[0].commit.clone(),
            })
        })
    }

    /// Whether there is a stash that was made on `branch` at `time` or later.
    pub fn has_stashed_on(&self, branch: Option<&str>, time: &Time) -> bool {
        let branch = branch.unwrap_or("(no branch)");
        let starts = [format!("WIP on {branch}:"), format!("On {branch}:")];
        self.reflog("refs/stash").iter().any(|stash| {
            stash.seconds >= seconds_of(time)
                && starts.iter().any(|it| stash.message.starts_with(it))
        })
    }

    /// The files in the stashes that were made at `time` or later.
    pub fn files_stashed_since(&self, time: &Time) -> BTreeSet<String> {
        let mut stashes = self.reflog("refs/stash");
        stashes.retain(|stash| stash.seconds >= seconds_of(time));
        let mut files = BTreeSet::new();
        for ReflogEntry { commit, .. } in stashes {
            let tracked = self.changed_between(Some(&format!("{commit}^")), &commit);
            // Only a stash with untracked files has a third parent.
            let untracked = self.changed_between(None, &format!("{commit}^3"));
            files.extend(tracked.into_iter().chain(untracked).flatten());
        }
        files
    }

    /// Oldest first. It is empty if git keeps none.
    fn reflog(&self, name: &str) -> Vec<ReflogEntry> {
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--walk-reflogs",
            "--date=unix",
        ];
        let records = self.records(&[&log[..], &["--format=%H %gd %gs", name, "--"]].concat());
        let records = records.unwrap_or_default();
        records
            .iter()
            .rev()
            .filter_map(|it| ReflogEntry::parse(it))
            .collect()
    }

    pub fn has_commit(&self, id: &str) -> bool {
        self.line(&["cat-file", "-t", id])
            .is_ok_and(|kind| kind == "commit")
    }

    pub fn head_descends_from(&self, id: &str) -> bool {
        self.descends_from("HEAD", id)
    }

    pub fn descends_from(&self, commit: &str, ancestor: &str) -> bool {
        self.line(&["merge-base", "--is-ancestor", ancestor, commit])
            .is_ok()
    }

    /// That of `branch` comes first, and then `origin`.
    pub fn remotes(&self, branch: Option<&str>) -> Result<Vec<Remote>> {
        let own = branch.and_then(|branch| self.setting(&format!("branch.{branch}.remote")));
        let names = self.line(&["remote"])?;
        let mut names: Vec<&str> = names.lines().collect();
        names.sort_by_key(|name| (Some(*name) != own.as_deref(), *name != "origin"));
        let remote = |name: &str| {
            Some(Remote {
                address: self.line(&["remote", "get-url", "--", name]).ok()?,
                name: name.into(),
            })
        };
        Ok(names.into_iter().filter_map(remote).collect())
    }

    /// Whether the disk can tell an executable file from another.
    pub fn has_modes(&self) -> bool {
        let setting = self.line(&["config", "--type=bool", "core.fileMode"]);
        cfg!(unix) && !setting.is_ok_and(|value| value == "false")
    }

    /// Without a commit, it is empty.
    pub fn tree(&self, commit: Option<&str>) -> Result<Tree> {
        let mut tree = Tree::new();
        let Some(commit) = commit else {
            return Ok(tree);
        };
        for record in self.records(&["ls-tree", "-r", "-z", commit])? {
            if let Some(([mode, _, id], path)) = fields_and_path(&record) {
                tree.insert(path.into(), Entry::new(mode, id));
            }
        }
        Ok(tree)
    }

    pub fn index(&self) -> Result<Index> {
        let mut index = Index {
            files: Tree::new(),
            conflicted: BTreeSet::new(),
            skipped: BTreeSet::new(),
        };
        for record in self.records(&["ls-files", "-t", "--stage", "-z"])? {
            let Some(([tag, mode, id, stage], path)) = fields_and_path(&record) else {
                continue;
            };
            index.files.insert(path.into(), Entry::new(mode, id));
            if stage != "0" {
                index.conflicted.insert(path.into());
            }
            if tag == "S" {
                index.skipped.insert(path.into());
            }
        }
        Ok(index)
    }

    /// The files that are uncommitted, or that commits since `base` have changed.
    pub fn changed_since(&self, base: Option<&str>) -> Result<BTreeSet<String>> {
        const STATE_BYTES: usize = "XY ".len();
        let status = ["status", "--porcelain", "-z", "--no-renames", "-uall"];
        let mut paths = BTreeSet::new();
        for record in self.records(&status)? {
            paths.extend(record.get(STATE_BYTES..).map(str::to_owned));
        }
        if let Some(base) = base {
            paths.extend(self.changed_between(Some(base), "HEAD")?);
        }
        Ok(paths)
    }

    /// The files in which two commits differ. Without `old`, that is all of `new`'s.
    pub fn changed_between(&self, old: Option<&str>, new: &str) -> Result<BTreeSet<String>> {
        let Some(old) = old else {
            return Ok(self.tree(Some(new))?.into_keys().collect());
        };
        let paths = self.records(&["diff-tree", "-r", "-z", "--name-only", old, new, "--"])?;
        Ok(paths.into_iter().collect())
    }

    /// Those of `paths` that a rule ignores, be they tracked or not. None may lie behind a link.
    pub fn ignored(&self, paths: &[&str]) -> Result<BTreeSet<String>> {
        const NONE_IS_IGNORED: i32 = 1;
        // Without the dot, a name that starts with a colon would be read as a pattern.
        let input: String = paths.iter().map(|path| format!("./{path}\0")).collect();
        let output = self.run(&["check-ignore", "--no-index", "-z", "--stdin"], &input)?;
        if output.status.code() == Some(NONE_IS_IGNORED) {
            return Ok(BTreeSet::new());
        }
        let answer = text_of(output)?;
        let ignored = answer.split('\0').filter_map(|it| it.strip_prefix("./"));
        Ok(ignored.map(str::to_owned).collect())
    }

    /// Each of `paths` must be a regular file, with a name that git need not quote.
    pub fn ids_of_files(&self, paths: &[&str]) -> Result<BTreeMap<String, Ids>> {
        let input: String = paths.iter().map(|path| format!("{path}\n")).collect();
        let hash = |how| text_of(self.run(&["hash-object", "--stdin-paths", how], &input)?);
        let (of_bytes, converted) = (hash("--no-filters")?, hash("--filters")?);
        let mut all = BTreeMap::new();
        for ((path, of_bytes), converted) in
            paths.iter().zip(of_bytes.lines()).zip(converted.lines())
        {
            let ids = Ids {
                of_bytes: of_bytes.into(),
                converted: converted.into(),
            };
            all.insert(path.to_string(), ids);
        }
        Ok(all)
    }

    pub fn id_of_text(&self, text: &str) -> Result<String> {
        let answer = text_of(self.run(&["hash-object", "--stdin", "--no-filters"], text)?)?;
        Ok(answer.trim_end().to_owned())
    }

    /// Nothing if it has more than `max` bytes.
    pub fn blob(&self, id: &str, max: u64) -> Result<Option<Vec<u8>>> {
        let size = self.line(&["cat-file", "-s", id])?;
        if !size.parse().is_ok_and(|size: u64| size <= max) {
            return Ok(None);
        }
        bytes_of(self.run(&["cat-file", "blob", id], "")?).map(Some)
    }

    /// A three-way merge of texts, made outside the checkout. A conflict is an error.
    pub fn merge(&self, ours: &str, ancestor: &str, theirs: &str) -> Result<String> {
        let failed = |cause| Error::writing(&std::env::temp_dir(), cause);
        let folder = tempfile::tempdir().map_err(failed)?;
        let mut copies = Vec::new();
        for (name, text) in [("ours", ours), ("ancestor", ancestor), ("theirs", theirs)] {
            let path = folder.path().join(name);
            std::fs::write(&path, text).map_err(failed)?;
            copies.push(path.to_string_lossy().into_owned());
        }
        text_of(self.run(
            &["merge-file", "-p", &copies[0], &copies[1], &copies[2]],
            "",
        )?)
    }

    pub fn can_apply(&self, patch: &str) -> bool {
        self.run_apply(patch, &["--check"]).is_ok()
    }

    pub fn can_revert(&self, patch: &str) -> bool {
        self.run_apply(patch, &["--check", "--reverse"]).is_ok()
    }

    /// Changes the files, and leaves the index as it is.
    pub fn apply(&self, patch: &str) -> Result<()> {
        self.run_apply(patch, &[])
    }

    fn run_apply(&self, patch: &str, options: &[&str]) -> Result<()> {
        let exactly = ["apply", "--whitespace=nowarn", "--no-ignore-whitespace"];
        bytes_of(self.run(&[&exactly, options].concat(), patch)?).map(drop)
    }

    fn setting(&self, name: &str) -> Option<String> {
        self.line(&["config", "--get", name]).ok()
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        let answer = text_of(self.run(arguments, "")?)?;
        Ok(answer.trim_end_matches('\n').to_owned())
    }

    fn records(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let answer = text_of(self.run(arguments, "")?)?;
        Ok(answer.split_terminator('\0').map(str::to_owned).collect())
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<Output> {
        let failed = |cause| Error::external(format!("git could not be run ({cause})"));
        let mut git = git::command(&self.top, arguments)
            // A partial clone would fetch what it lacks, and a bundle can name any commit.
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "")
            // Editors set this, and `check-ignore` then refuses every path.
            .env_remove("GIT_LITERAL_PATHSPECS")
            .env("LC_ALL", "C")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        let mut stdin = git.stdin.take().expect("its input is piped");
        std::thread::scope(|scope| {
            // If git stops reading, its status says why.
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            git.wait_with_output().map_err(failed)
        })
    }
}

impl Entry {
    pub fn new(mode: &str, id: &str) -> Self {
        Self {
            mode: mode.into(),
            id: id.into(),
        }
    }
}

struct ReflogEntry {
    commit: String,
    seconds: i64,
    message: String,
}

impl ReflogEntry {
    /// From `HASH NAME@{SECONDS} MESSAGE`.
    fn parse(record: &str) -> Option<Self> {
        let (commit, rest) = record.split_once(' ')?;
        let (seconds, message) = rest.split_once("@{")?.1.split_once("} ")?;
        Some(Self {
            commit: commit.into(),
            seconds: seconds.parse().ok()?,
            message: message.into(),
        })
    }
}

fn seconds_of(time: &Time) -> i64 {
    time.millis().div_euclid(1000)
}

/// A record of `ls-tree` or `ls-files` has some words, a tab and a path.
fn fields_and_path<const N: usize>(record: &str) -> Option<([&str; N], &str)> {
    let (fields, path) = record.split_once('\t')?;
    let fields: Vec<&str> = fields.split(' ').collect();
    Some((fields.try_into().ok()?, path))
}

fn bytes_of(output: Output) -> Result<Vec<u8>> {
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.lines().rev().find_map(|line| {
        line.strip_prefix("fatal: ")
            .or(line.strip_prefix("error: "))
    });
    Err(Error::external(match cause {
        Some(cause) => format!("git failed: {cause}"),
        None => format!("git failed ({})", output.status),
    }))
}

fn text_of(output: Output) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes_of(output)?).into_owned())
}
