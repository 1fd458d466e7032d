//! Asking git about the caller's own folder. It takes no locks, and is not waited for long.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::facts::{FileChanged, Now, Uncommitted, Worktree};
use crate::inert::Gate;
use crate::session::Header;
use crate::warning::Warnings;

const PATIENCE: Duration = Duration::from_secs(3);
const MAX_COMMITS: &str = "--max-count=1000";

/// The checkout that `dir` is in.
pub fn root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// Questions that git works on while the facts are gathered.
pub struct Inquiry {
    /// The folder's path within the repository, with a final slash.
    prefix: String,
    status: Result<Question, String>,
    log: Option<Question>,
    deadline: Instant,
}

impl Inquiry {
    /// Nothing outside a repository.
    pub fn start(dir: &Path, session: &Header) -> Option<Self> {
        let root = root(dir).filter(|_| dir.is_dir())?;
        let prefix = dir.strip_prefix(root).ok()?.iter().map(|part| format!("{}/", part.to_string_lossy())).collect();
        let log = session.updated_at.as_ref().and_then(|ended| {
            let since = format!("--since=@{} +0000", ended.millis().div_euclid(1000) + 1);
            Question::ask(dir, &["log", "-z", "--no-show-signature", "--format=%h %s", MAX_COMMITS, &since]).ok()
        });
        let status = Question::ask(
            dir,
            &[
                "status",
                "--porcelain=v2",
                "-z",
                "--branch",
                "--no-ahead-behind",
                "--no-renames",
                "--untracked-files=all",
                "--",
                ".",
            ],
        );
        Some(Self { prefix, status, log, deadline: Instant::now() + PATIENCE })
    }

    pub fn finish(
        self,
        session: &Header,
        files: &[FileChanged],
        gate: &Gate,
        warnings: &mut Warnings,
    ) -> Option<Worktree> {
        let mut unavailable =
            |cause| warnings.add("git_unavailable", format!("The repository's state is unknown: {cause}."));
        let status = self.status.and_then(|status| status.answer(self.deadline)).map_err(&mut unavailable).ok()?;
        // A repository with no commit has no log.
        let log = self.log.filter(|_| !status.contains("# branch.oid (initial)"));
        let log = log.map(|log| log.answer(self.deadline)).transpose().map_err(unavailable).ok()?.unwrap_or_default();
        let accounted: foldhash::HashSet<&str> = files
            .iter()
            .filter(|file| matches!(file.now, Now::AsLeft | Now::Unknown))
            .map(|file| &*file.path)
            .collect();
        let (mut branch, mut uncommitted) = (None, Vec::new());
        for entry in status.split('\0') {
            branch = branch.or(entry.strip_prefix("# branch.head ").filter(|name| *name != "(detached)"));
            let fields_before_path = match entry.as_bytes().first() {
                Some(b'?') => 1,
                Some(b'1') => 8,
                Some(b'u') => 10,
                _ => continue,
            };
            let path = entry.splitn(fields_before_path + 1, ' ').last().unwrap_or_default();
            let path = gate.name(path.strip_prefix(&self.prefix).unwrap_or(path));
            uncommitted.push(Uncommitted { explained: accounted.contains(&*path), path });
        }
        let commits_since: Vec<_> = log.split_terminator('\0').map(|commit| gate.line(commit, 100)).collect();
        Some(Worktree {
            branch: branch.map(|name| gate.line(name, 200)),
            branch_changed: session.branch.as_deref().is_some_and(|then| then != "HEAD" && Some(then) != branch),
            commit_count: commits_since.len(),
            commits_since,
            unexplained_count: uncommitted.iter().filter(|file| !file.explained).count(),
            uncommitted,
        })
    }
}

struct Question {
    git: Child,
    output: mpsc::Receiver<Vec<u8>>,
}

impl Question {
    fn ask(dir: &Path, arguments: &[&str]) -> Result<Self, String> {
        let mut command = Command::new("git");
        // A file monitor is a program that a repository's settings can name.
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "-C"]).arg(dir).args(arguments);
        for elsewhere in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(elsewhere);
        }
        let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut git = spawned.map_err(|cause| format!("git could not be run ({cause})"))?;
        let (stdout, (sender, output)) = (git.stdout.take(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout?.read_to_end(&mut bytes).ok()?;
            sender.send(bytes).ok()
        });
        Ok(Self { git, output })
    }

    fn answer(mut self, deadline: Instant) -> Result<String, String> {
        let bytes = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        let bytes = bytes.map_err(|_| format!("git did not answer within {} seconds", PATIENCE.as_secs()))?;
        match self.git.wait() {
            Ok(status) if status.success() => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err("git refused to read it (`git status` says why)".into()),
        }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        // Both fail harmlessly if it has ended.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
