//! Running the binary with a time limit, so that a hang fails its test.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::Duration;

use serde_json::Value;
use wait_timeout::ChildExt;

use crate::support::Home;

const TIME_LIMIT: Duration = Duration::from_secs(60);

/// A run that ended with one of the program's two exit statuses.
pub struct Run {
    /// The command line, for messages.
    pub command: String,
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Panics if the program panics, is killed or hangs.
    #[track_caller]
    pub fn new(home: &Home, args: &[&str]) -> Self {
        let command = format!("reader {}", args.join(" "));
        let command = command.replace(home.path.to_str().unwrap(), "~");
        let command = command.replace('\n', r"\n");
        // A pipe would fill up while this thread waits.
        let stdout = tempfile::tempfile().unwrap();
        let stderr = tempfile::tempfile().unwrap();
        // The suite starts the program so often that an optimised one saves minutes.
        let program = std::env::var("READER").unwrap_or(env!("CARGO_BIN_EXE_reader").into());
        let mut child = home
            .command(&program)
            .args(args)
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap())
            .spawn()
            .unwrap();
        if child.wait_timeout(TIME_LIMIT).unwrap().is_none() {
            child.kill().unwrap();
        }
        let status = child.wait().unwrap();
        let stderr = read_back(stderr);
        assert!(
            matches!(status.code(), Some(0 | 2)),
            "`{command}` crashed or hung ({status}): {stderr}"
        );
        Self {
            command,
            succeeded: status.success(),
            stdout: read_back(stdout),
            stderr,
        }
    }

    #[track_caller]
    pub fn expect_success(self) -> Self {
        assert!(
            self.succeeded,
            "`{}` failed: {}{}",
            self.command, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(cause) => panic!(
                "`{}` printed no JSON: {cause}\n{}",
                self.command, self.stderr
            ),
        }
    }
}

fn read_back(mut file: File) -> String {
    let mut text = String::new();
    file.rewind().unwrap();
    file.read_to_string(&mut text).unwrap();
    text
}
