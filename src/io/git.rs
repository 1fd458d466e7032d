//! Asking git a question. It takes no locks, and is not waited for long.

use std::io::Read;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(3);

/// The top folder of the checkout that `dir` is in.
pub fn checkout_of(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// A git command that runs while we do other work. Dropping it ends the command.
pub struct Question {
    git: Child,
    output: mpsc::Receiver<Vec<u8>>,
    deadline: Instant,
}

impl Question {
    pub fn ask(dir: &Path, arguments: &[&str]) -> Result<Self> {
        let mut command = Command::new("git");
        // A repository's settings can name any program as its file monitor.
        command.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]);
        command.arg("-C").arg(dir).args(arguments);
        // These would point git at another repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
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
            git,
            output,
            deadline: Instant::now() + PATIENCE,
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
        match self.git.wait() {
            Ok(status) if status.success() => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err(Error::external(
                "git refused to read it (`git status` says why)",
            )),
        }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        // Both fail harmlessly if git has already ended.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
