//! Starting a host on a handoff. No foreign text goes into an argument, where the process list would
//! show it and a host might expand it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{HOSTS, Host, Route};
use crate::command;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::session::relay;

pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    /// Goes into a private file, whose path replaces [`ATTACHMENT`] among the arguments.
    attachment: Option<String>,
}

const ATTACHMENT: &str = "@<private file with the handoff>";

/// A handoff, in the two forms that hosts can take it.
pub struct Start<'a> {
    pub prompt: &'a str,
    /// The command that prints the prompt, a word at a time.
    pub command: &'a [String],
    /// For the new session. It must hold no foreign text.
    pub name: &'a str,
}

impl Launch {
    fn new(host: &Host, env: &Env, folder: &Path, arguments: Vec<String>) -> Self {
        let program = host.program(env).unwrap_or_else(|| host.name.into());
        Self { program, arguments, folder: folder.to_owned(), attachment: None }
    }

    pub fn resuming(host: &Host, env: &Env, folder: &Path, id: &str) -> Self {
        Self::new(host, env, folder, host.resume.iter().map(|word| word.replace("{}", id)).collect())
    }

    /// Whether the host is installed and the folder is there.
    pub fn is_possible(&self) -> bool {
        self.program.is_absolute() && self.folder.is_dir()
    }

    pub fn with_handoff(host: &Host, env: &Env, folder: &Path, start: &Start) -> Result<Self> {
        let launch =
            |arguments: &[&str]| Self::new(host, env, folder, arguments.iter().map(|word| word.to_string()).collect());
        match host.route {
            Route::Attachment => {
                Ok(Self { attachment: Some(start.prompt.into()), ..launch(&["--name", start.name, ATTACHMENT]) })
            }
            Route::Argument(flags) => {
                let command: Vec<String> = start.command.iter().map(|word| quote_for_host(word)).collect();
                let prompt = relay::launch_prompt(&command.join(" "));
                Ok(launch(&[flags, &[&prompt]].concat()))
            }
            Route::None => Err(Error::new(format!(
                "{} has no terminal client: use {} in it",
                host.label,
                host.command("resume-session")
            ))),
        }
    }

    /// As a shell would take it.
    pub fn command_line(&self) -> String {
        let words: Vec<String> = self.arguments.iter().map(|word| command::quote(word)).collect();
        let quote = |path: &Path| command::quote(&path.to_string_lossy());
        format!("cd {} && {} {}", quote(&self.folder), quote(&self.program), words.join(" "))
    }

    /// Hands the terminal to the host. On Unix this process becomes the host, unless it has a file to remove.
    pub fn run(self) -> Result<()> {
        let failed = |cause| Error::new(format!("cannot start {}: {cause}", self.program.display()));
        let file = self.attachment.as_deref().map(PrivateFile::new).transpose().map_err(failed)?;
        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).env("PWD", &self.folder).args(self.arguments.iter().map(
            |word| match &file {
                Some(file) if word == ATTACHMENT => format!("@{}", file.path().display()),
                _ => word.clone(),
            },
        ));
        HOSTS.iter().flat_map(|host| host.session_variables).for_each(|name| _ = command.env_remove(name));
        #[cfg(unix)]
        if file.is_none() || cfg!(target_os = "linux") {
            return Err(failed(std::os::unix::process::CommandExt::exec(&mut command)));
        }
        let status = command.status().map_err(failed)?;
        if status.success() {
            Ok(())
        } else {
            Err(Error::new(format!("{} ended with {status}", self.program.display())))
        }
    }
}

/// Quotes for a shell, and parts `@`, `$` and `!` from what follows, so that no host reads them as its own.
fn quote_for_host(word: &str) -> String {
    let quoted = command::quote(word);
    ['@', '$', '!'].iter().fold(quoted, |quoted, sign| quoted.replace(*sign, &format!(r"'\{sign}'")))
}

/// A file that never has a name, so that nothing is left however the host ends.
#[cfg(target_os = "linux")]
struct PrivateFile(std::fs::File);

#[cfg(target_os = "linux")]
impl PrivateFile {
    fn new(text: &str) -> std::io::Result<Self> {
        let mut file = std::fs::File::from(rustix::fs::memfd_create("handoff.md", rustix::fs::MemfdFlags::empty())?);
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        file.write_all(text.as_bytes())?;
        Ok(Self(file))
    }

    /// By process id, which still holds if the host is a wrapper that starts the real program.
    fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::AsRawFd::as_raw_fd(&self.0)).into()
    }
}

#[cfg(not(target_os = "linux"))]
struct PrivateFile(tempfile::NamedTempFile);

#[cfg(not(target_os = "linux"))]
impl PrivateFile {
    fn new(text: &str) -> std::io::Result<Self> {
        let mut file = tempfile::Builder::new().prefix("handoff-").suffix(".md").tempfile()?;
        file.write_all(text.as_bytes())?;
        Ok(Self(file))
    }

    fn path(&self) -> PathBuf {
        self.0.path().to_owned()
    }
}
