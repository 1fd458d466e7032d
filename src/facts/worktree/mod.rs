//! The live state of the repository that the caller is in.

mod arrival;
mod commits;
mod status;

pub use arrival::{BASE_NOTICE, warn_of_what_is_lacking};

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{ChangedFile, FileState};
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::io::files;
use crate::io::git::{self, Question};
use crate::model::Header;
use crate::safety::{Gate, Inert};
use status::Status;

/// What git keeps while it waits for the user, and the operation that this shows.
const OPERATIONS: &[(&str, &str)] = &[
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

#[derive(Clone)]
pub struct Worktree {
    /// Nothing on a detached head.
    pub branch: Option<Inert>,
    pub has_branch_changed: bool,
    /// The git command that has begun, and has not been finished or aborted.
    pub operation: Option<&'static str>,
    /// Those that the checkout has now and had not when the session ended, newest first.
    pub commits_since: Vec<Inert>,
    /// Those that it had then and has no longer.
    pub commits_gone: Vec<Inert>,
    /// Whether git remembers where the checkout was when the session ended. If not, commits are
    /// picked by their dates, and there may be others.
    pub are_commits_known: bool,
    /// The folder is only a part of the repository, and files outside it were not looked at.
    pub is_subfolder: bool,
    pub uncommitted: Vec<Uncommitted>,
    /// The counts still hold when a prompt shows only some of a list.
    pub counts: Counts,
}

#[derive(Clone, Copy)]
pub struct Counts {
    pub uncommitted: usize,
    pub commits_since: usize,
    pub commits_gone: usize,
    pub unexplained: usize,
    /// The uncommitted files that the session edited, and that may hold other changes too.
    pub unverified: usize,
    pub conflicted: usize,
}

#[derive(Clone)]
pub struct Uncommitted {
    pub path: Inert,
    /// Whether the edits of the session or of its chain account for it, if that is known.
    pub is_explained: Option<bool>,
    pub is_conflicted: bool,
}

/// The questions that git is working on.
pub struct Inquiry {
    dir: PathBuf,
    checkout: PathBuf,
    status: Result<Question>,
    reflog: Result<Question>,
}

impl Inquiry {
    /// There is nothing to ask outside a repository.
    pub fn start(dir: &Path) -> Option<Self> {
        if !dir.is_dir() {
            return None;
        }
        Some(Self {
            checkout: git::checkout_of(dir)?.to_owned(),
            dir: dir.to_owned(),
            status: status::ask(dir),
            reflog: commits::ask_for_reflog(dir),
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
        let status = Status::read(self.status?, &self.checkout)?;
        let commits = match &session.updated_at {
            _ if !status.has_commit => commits::Changes::NONE,
            Some(end) => commits::since(end, self.reflog?, &self.dir)?,
            None => commits::Changes::default(),
        };
        let lines = |commits: &[String]| commits.iter().map(|it| gate.line(it, 100)).collect();

        let within = self.dir.strip_prefix(&self.checkout).unwrap_or(&self.dir);
        let uncommitted = uncommitted(&status, within, files, gate);
        let count =
            |is_counted: fn(&&Uncommitted) -> bool| uncommitted.iter().filter(is_counted).count();
        let branch_then = session.branch.as_deref().filter(|name| *name != "HEAD");
        Ok(Worktree {
            branch: status.branch.as_ref().map(|name| gate.line(name, 200)),
            has_branch_changed: branch_then.is_some() && branch_then != status.branch.as_deref(),
            operation: operation_in(&self.checkout),
            commits_since: lines(&commits.new),
            commits_gone: lines(&commits.gone),
            are_commits_known: commits.are_known,
            is_subfolder: self.dir != self.checkout,
            counts: Counts {
                uncommitted: uncommitted.len(),
                commits_since: commits.new.len(),
                commits_gone: commits.gone.len(),
                unexplained: count(|file| file.is_explained == Some(false)),
                unverified: count(|file| file.is_explained.is_none()),
                conflicted: count(|file| file.is_conflicted),
            },
            uncommitted,
        })
    }
}

/// `within` is the folder's path within the repository.
fn uncommitted(
    status: &Status,
    within: &Path,
    files: &[ChangedFile],
    gate: &Gate,
) -> Vec<Uncommitted> {
    let parts = within.iter().map(|part| part.to_string_lossy() + "/");
    let prefix: String = parts.collect();
    // Of the sessions that changed a file, the last one counts, unless the file is as another left
    // it.
    let mut states: HashMap<&str, FileState> = HashMap::default();
    for file in files {
        let state = states.entry(&file.path).or_insert(file.now);
        if *state != FileState::AsLeft {
            *state = file.now;
        }
    }
    let is_in_changed_folder = |path: &str| {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.any(|folder| states.contains_key(folder))
    };
    let mut uncommitted = Vec::new();
    for file in &status.files {
        let path = gate.name(file.path.strip_prefix(&prefix).unwrap_or(&file.path));
        let is_explained = match states.get(&*path) {
            _ if file.is_conflicted => Some(false),
            Some(FileState::AsLeft) if !file.has_hidden_change => Some(true),
            Some(FileState::AsLeft | FileState::Unknown) => None,
            // A command can move, copy or remove a whole folder.
            None if is_in_changed_folder(&path) => None,
            _ => Some(false),
        };
        uncommitted.push(Uncommitted {
            path,
            is_explained,
            is_conflicted: file.is_conflicted,
        });
    }
    uncommitted
}

/// In the repository itself, or in one of its submodules.
fn operation_in(checkout: &Path) -> Option<&'static str> {
    let mut folders = vec![git::state_folder(checkout)];
    let submodules = files::read_text(&checkout.join(".gitmodules")).unwrap_or_default();
    for line in submodules.lines() {
        if let Some(path) = line.trim().strip_prefix("path = ")
            && let Some(submodule) = files::confined(checkout, Path::new(path))
        {
            folders.push(git::state_folder(&submodule));
        }
    }
    let mut operations = OPERATIONS.iter();
    let is_there = |file: &str| folders.iter().any(|folder| folder.join(file).exists());
    let (_, name) = operations.find(|(file, _)| is_there(file))?;
    Some(name)
}
