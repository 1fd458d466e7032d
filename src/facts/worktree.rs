//! The live state of the repository that the caller is in.

use std::path::Path;

use foldhash::HashSet;

use super::{ChangedFile, FileState};
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::io::git::{self, Question};
use crate::model::Header;
use crate::safety::{Gate, Inert};

#[rustfmt::skip]
const STATUS: &[&str] = &[
    "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
    "--untracked-files=all", "--", ".",
];
const LOG: &[&str] = &[
    "log",
    "-z",
    "--no-show-signature",
    "--format=%h %s",
    "--max-count=1000",
];

#[derive(Clone)]
pub struct Worktree {
    /// Nothing on a detached head.
    pub branch: Option<Inert>,
    pub has_branch_changed: bool,
    /// Newest first.
    pub commits_since: Vec<Inert>,
    /// The two counts still hold when a prompt shows only some of the list.
    pub commit_count: usize,
    pub uncommitted: Vec<Uncommitted>,
    pub unexplained_count: usize,
}

#[derive(Clone)]
pub struct Uncommitted {
    pub path: Inert,
    /// Whether the session's edits account for it.
    pub is_explained: bool,
}

/// The questions that git is working on.
pub struct Inquiry {
    /// The folder's path within the repository, with a final slash.
    prefix: String,
    status: Result<Question>,
    log: Option<Question>,
}

impl Inquiry {
    /// There is nothing to ask outside a repository.
    pub fn start(dir: &Path, session: &Header) -> Option<Self> {
        if !dir.is_dir() {
            return None;
        }
        let within = dir.strip_prefix(git::checkout_of(dir)?).ok()?;
        let prefix = within
            .iter()
            .map(|part| format!("{}/", part.to_string_lossy()))
            .collect();
        let log = session.updated_at.as_ref().and_then(|end| {
            let since = format!("--since=@{} +0000", end.millis().div_euclid(1000) + 1);
            Question::ask(dir, &[LOG, &[&since]].concat()).ok()
        });
        Some(Self {
            prefix,
            status: Question::ask(dir, STATUS),
            log,
        })
    }

    pub fn finish(
        self,
        session: &Header,
        files: &[ChangedFile],
        gate: &Gate,
        warnings: &mut Warnings,
    ) -> Option<Worktree> {
        match self.worktree(session, files, gate) {
            Ok(worktree) => Some(worktree),
            Err(cause) => {
                let message = format!("The repository's state is unknown: {cause}.");
                warnings.add(Code::GitUnavailable, message);
                None
            }
        }
    }

    fn worktree(self, session: &Header, files: &[ChangedFile], gate: &Gate) -> Result<Worktree> {
        let status = self.status?.answer()?;
        let log = match self.log {
            // A repository with no commit has no log.
            Some(log) if !status.contains("# branch.oid (initial)") => log.answer()?,
            _ => String::new(),
        };
        let commits_since: Vec<Inert> = log
            .split_terminator('\0')
            .map(|commit| gate.line(commit, 100))
            .collect();

        let may_be_as_left =
            |file: &&ChangedFile| matches!(file.now, FileState::AsLeft | FileState::Unknown);
        let explained: HashSet<&str> = files
            .iter()
            .filter(may_be_as_left)
            .map(|file| &*file.path)
            .collect();
        let mut uncommitted = Vec::new();
        for path in status.split('\0').filter_map(path_in_status) {
            let path = gate.name(path.strip_prefix(&self.prefix).unwrap_or(path));
            uncommitted.push(Uncommitted {
                is_explained: explained.contains(&*path),
                path,
            });
        }

        let head = status
            .split('\0')
            .find_map(|entry| entry.strip_prefix("# branch.head "));
        let branch = head.filter(|name| *name != "(detached)");
        let branch_then = session.branch.as_deref().filter(|name| *name != "HEAD");
        Ok(Worktree {
            branch: branch.map(|name| gate.line(name, 200)),
            has_branch_changed: branch_then.is_some() && branch_then != branch,
            commit_count: commits_since.len(),
            commits_since,
            unexplained_count: uncommitted.iter().filter(|file| !file.is_explained).count(),
            uncommitted,
        })
    }
}

/// The path in an entry of `git status --porcelain=v2`: an untracked, changed or unmerged file.
fn path_in_status(entry: &str) -> Option<&str> {
    let fields_before_path = match entry.as_bytes().first()? {
        b'?' => 1,
        b'1' => 8,
        b'u' => 10,
        _ => return None,
    };
    entry.splitn(fields_before_path + 1, ' ').last()
}
