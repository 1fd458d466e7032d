//! Asking git a question. It takes no locks, and is not waited for long.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(3);

/// The top folder of the checkout that `dir` is in.
pub fn checkout_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// The folder in which git keeps the state of a checkout. A worktree's is somewhere else.
pub fn state_folder(checkout: &Path) -> PathBuf {
    let own = checkout.join(".git");
    let pointer = super::files::read_text(&own).unwrap_or_default();
    match pointer.strip_prefix("gitdir:") {
        Some(elsewhere) => checkout.join(elsewhere.trim()),
        None => own,
    }
}

pub(super) fn command(dir: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    // A repository's settings can name any program as its file monitor.
    command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
    command.arg("-C").arg(dir).args(arguments);
    // These would point git at another repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    command
}

/// A git command that runs while we do other work. Dropping it ends the command, and all that
/// the command started.
pub struct Question {
    git: Child,
    output: mpsc::Receiver<Vec<u8>>,
    deadline: Instant,
    has_ended: bool,
    #[cfg(unix)]
    _watch: mpsc::Sender<()>,
}

impl Question {
    pub fn ask(dir: &Path, arguments: &[&str]) -> Result<Self> {
        let mut command = command(dir, arguments);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut git = command
            .spawn()
            .map_err(|cause| Error::external(format!("git could not be run ({cause})")))?;

        let mut stdout = git.stdout.take().expect("its output is piped");
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = Vec::new();
            if stdout.read_to_end(&mut bytes).is_ok() {
                // Nobody is listening any more if git took too long.
                let _ = sender.send(bytes);
            }
        });
        Ok(Self {
            #[cfg(unix)]
            _watch: watch(&git),
            git,
            output,
            deadline: Instant::now() + PATIENCE,
            has_ended: false,
        })
    }

    pub fn answer(mut self) -> Result<String> {
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        let Ok(bytes) = self.output.recv_timeout(time_left) else {
            let seconds = PATIENCE.as_secs();
            return Err(Error::external(format!(
                "git did not answer within {seconds} seconds"
            )));
        };
        self.has_ended = true;
        match self.git.wait() {
            Ok(status) if status.success() => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err(Error::external(
                "git refused to read it (`git status` says why)",
            )),
        }
    }
}

/// Git has a process group of its own, which Ctrl-C does not reach. So a slow git is joined by a
/// shell that ends the group when its input closes, as it does however this program ends. The watch
/// lasts until the result is dropped.
#[cfg(unix)]
fn watch(git: &Child) -> mpsc::Sender<()> {
    use std::os::unix::process::CommandExt;
    /// Most answers come sooner, and are spared the cost of a shell.
    const SLOW: Duration = Duration::from_millis(100);

    let group = git.id().cast_signed();
    let (sender, dropped) = mpsc::channel();
    std::thread::spawn(move || {
        if dropped.recv_timeout(SLOW) != Err(mpsc::RecvTimeoutError::Timeout) {
            return;
        }
        let shell = Command::new("/bin/sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .process_group(group)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        if let Ok(mut shell) = shell {
            let _ = dropped.recv();
            // Waiting closes its input first.
            let _ = shell.wait();
        }
    });
    sender
}

impl Drop for Question {
    fn drop(&mut self) {
        // Until git has been waited for, its id cannot pass to another process.
        #[cfg(unix)]
        if !self.has_ended {
            let group = rustix::process::Pid::from_child(&self.git);
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        // Both fail harmlessly if git has already ended.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
