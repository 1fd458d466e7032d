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

#[derive(Clone, Copy)]
pub enum Direction {
    Forward,
    Backward,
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

    /// The newest commit of a remote branch that `head` descends from, or else `head` itself.
    pub fn last_pushed(&self, head: &str) -> Result<String> {
        let unpushed = self.line(&["rev-list", "--boundary", head, "--not", "--remotes", "--"])?;
        let pushed: Vec<&str> = unpushed
            .lines()
            .filter_map(|line| line.strip_prefix('-'))
            .collect();
        if pushed.is_empty() {
            return Ok(head.to_owned());
        }
        self.line(&[&["rev-list", "--date-order", "-1"], &pushed[..], &["--"]].concat())
    }

    pub fn has_commit(&self, id: &str) -> bool {
        self.line(&["cat-file", "-t", id])
            .is_ok_and(|kind| kind == "commit")
    }

    pub fn head_descends_from(&self, id: &str) -> bool {
        self.line(&["merge-base", "--is-ancestor", id, "HEAD"])
            .is_ok()
    }

    /// The addresses of the remotes. The branch's own comes first, and then `origin`.
    pub fn remotes(&self) -> Result<Vec<String>> {
        let own = self
            .branch()
            .and_then(|branch| self.setting(&format!("branch.{branch}.remote")));
        let names = self.line(&["remote"])?;
        let mut names: Vec<&str> = names.lines().collect();
        names.sort_by_key(|name| (Some(*name) != own.as_deref(), *name != "origin"));
        let address = |name| self.line(&["remote", "get-url", "--", name]).ok();
        Ok(names.into_iter().filter_map(address).collect())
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
            let commits = ["diff-tree", "-r", "-z", "--name-only", base, "HEAD", "--"];
            paths.extend(self.records(&commits)?);
        }
        Ok(paths)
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

    /// Succeeds if the patch could be applied. It changes nothing.
    pub fn try_patch(&self, patch: &str, direction: Direction) -> Result<()> {
        match direction {
            Direction::Forward => self.run_apply(patch, &["--check"]),
            Direction::Backward => self.run_apply(patch, &["--check", "--reverse"]),
        }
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
