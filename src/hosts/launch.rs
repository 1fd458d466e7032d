//! Starting a host. Its arguments are all [`Trusted`], because the process list shows them and a
//! host may expand them.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::HostAgent;
use super::private_file::PrivateFile;
use crate::agents::FirstPrompt;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::handoff;
use crate::safety::{Gate, Inert, Reference, Trusted};
use crate::shell;

/// Stands among the arguments until the file exists.
const ATTACHMENT: &str = "@<private file with the handoff>";

pub struct Launch {
    host: HostAgent,
    pub program: PathBuf,
    pub arguments: Vec<Trusted>,
    pub folder: PathBuf,
    /// The content of the file that takes the place of [`ATTACHMENT`].
    attachment: Option<Trusted>,
}

/// A handoff, in both of the forms that hosts can take it in.
pub struct Takeover {
    pub prompt: Trusted,
    /// The words of the command that prints the prompt.
    pub command: Vec<Trusted>,
}

impl Launch {
    fn new(host: HostAgent, arguments: Vec<Trusted>, folder: &Path, env: &Env) -> Self {
        let program = host.find_program(env).unwrap_or(host.program_name().into());
        Self {
            host,
            program,
            arguments,
            folder: folder.to_owned(),
            attachment: None,
        }
    }

    /// Resumes one of the host's own sessions.
    pub fn resuming(host: HostAgent, id: &Reference, folder: &Path, env: &Env) -> Self {
        let argument = |word: &&'static str| match *word {
            "{}" => id.argument().clone(),
            word => word.into(),
        };
        Self::new(
            host,
            host.host.resume.iter().map(argument).collect(),
            folder,
            env,
        )
    }

    /// Starts a new session. It is called `name` if the host can be told that.
    pub fn starting(host: HostAgent, name: Trusted, folder: &Path, env: &Env) -> Self {
        let arguments = match host.host.first_prompt {
            FirstPrompt::Attachment { name_flag } => vec![name_flag.into(), name],
            _ => Vec::new(),
        };
        Self::new(host, arguments, folder, env)
    }

    /// Makes a handoff the session's next prompt.
    pub fn with_handoff(mut self, takeover: Takeover, gate: &Gate) -> Result<Self> {
        if let FirstPrompt::Attachment { .. } = self.host.host.first_prompt {
            self.arguments.push(ATTACHMENT.into());
            self.attachment = Some(takeover.prompt);
            return Ok(self);
        }
        let words = takeover.command.iter().map(Trusted::for_shell_in_prompt);
        self.with_prompt(handoff::launch_prompt(Trusted::join(words, " "), gate)?)
    }

    pub fn with_prompt(mut self, mut prompt: Trusted) -> Result<Self> {
        let host = self.host;
        match host.host.first_prompt {
            FirstPrompt::Attachment { .. } => {}
            FirstPrompt::Argument(flags) => {
                self.arguments
                    .extend(flags.iter().copied().map(Trusted::from));
            }
            FirstPrompt::Impossible => {
                let error =
                    Error::bad_input(format!("{} cannot be started with a prompt", host.label));
                let skill = host.skill_command("resume-session");
                return Err(error.with_hint(format!("Use {skill} in it.")));
            }
        }
        // The host would take these for an option, and for a file.
        if prompt.starts_with(['-', '@']) {
            prompt = Trusted::fill(" {}", &[&prompt]);
        }
        self.arguments.push(prompt);
        Ok(self)
    }

    /// Whether the host is installed and the folder is there.
    pub fn is_possible(&self) -> bool {
        self.program.is_absolute() && self.folder.is_dir()
    }

    /// The start of a shell's command line for it, up to its arguments. The folder may be one that
    /// a transcript named.
    pub fn shell_start(&self, gate: &Gate) -> Inert {
        let quoted = |path: &Path| shell::quote_for_host(&path.to_string_lossy());
        gate.name(&format!(
            "cd {} && {}",
            quoted(&self.folder),
            quoted(&self.program)
        ))
    }

    pub fn shell_arguments(&self) -> Trusted {
        Trusted::join(self.arguments.iter().map(Trusted::for_shell), " ")
    }

    /// Hands the terminal to the host.
    pub fn run(self) -> Result<()> {
        let program = self.program.display();
        let failed = |cause| Error::external(format!("cannot start {program}: {cause}"));
        let file = self
            .attachment
            .as_deref()
            .map(PrivateFile::new)
            .transpose()
            .map_err(failed)?;

        let mut command = Command::new(&self.program);
        command.current_dir(&self.folder).env("PWD", &self.folder);
        for argument in &self.arguments {
            match &file {
                Some(file) if **argument == *ATTACHMENT => {
                    command.arg(format!("@{}", file.path().display()))
                }
                _ => command.arg(argument_for(&self.program, argument)),
            };
        }
        for variable in super::all().flat_map(|host| host.host.session_variables) {
            command.env_remove(variable);
        }

        // This process becomes the host, unless it has a file to remove afterwards.
        #[cfg(unix)]
        if file.is_none() || !PrivateFile::NEEDS_REMOVING {
            return Err(failed(std::os::unix::process::CommandExt::exec(
                &mut command,
            )));
        }
        let status = command.status().map_err(failed)?;
        if !status.success() {
            return Err(Error::external(format!("{program} ended with {status}")));
        }
        Ok(())
    }
}

/// On Windows npm installs a host as a batch file. No argument of one can hold a line break, and
/// the user's note may have some.
fn argument_for(program: &Path, argument: &str) -> String {
    let extension = program.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("cmd") || extension.eq_ignore_ascii_case("bat") {
        argument.replace(['\r', '\n'], " ")
    } else {
        argument.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_batch_file_gets_its_arguments_on_one_line() {
        for (program, expected) in [
            ("codex.cmd", "one two"),
            ("codex.BAT", "one two"),
            ("codex.exe", "one\ntwo"),
            ("codex", "one\ntwo"),
        ] {
            assert_eq!(argument_for(Path::new(program), "one\ntwo"), expected);
        }
    }
}
