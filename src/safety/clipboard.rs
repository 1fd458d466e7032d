//! The clipboard, as a sink for a prompt.
#![expect(clippy::disallowed_methods, reason = "this is a sink")]

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crossterm::ExecutableCommand;
use crossterm::clipboard::CopyToClipboard;

use super::Trusted;
use crate::base::env::Env;
use crate::base::error::{Error, Result};

/// Several common terminals have no way to copy, so the desktop's own program is asked first.
const PROGRAMS: &[&[&str]] = &[
    &["pbcopy"],
    &["wl-copy"],
    &["xclip", "-selection", "clipboard"],
    &["xsel", "--clipboard", "--input"],
];

pub enum Copied {
    Surely,
    /// A terminal does not answer whether it has.
    IfTerminalCan,
}

pub fn copy(text: &Trusted, env: &Env) -> Result<Copied> {
    // Over ssh, the clipboard that counts is the one at the terminal's end.
    if env.var("SSH_CONNECTION").is_none() {
        for words in PROGRAMS {
            if let Some(program) = env.find_program(words[0])
                && feed(&program, &words[1..], text).unwrap_or(false)
            {
                return Ok(Copied::Surely);
            }
        }
    }
    let command = CopyToClipboard::to_clipboard_from(&**text);
    let sent = if io::stderr().is_terminal() {
        io::stderr().execute(command).map(drop)
    } else if io::stdout().is_terminal() {
        io::stdout().execute(command).map(drop)
    } else {
        let error = Error::external("there is no clipboard program that works, and no terminal");
        return Err(error.with_hint("Leave out --copy to print the prompt."));
    };
    sent.map_err(Error::printing)?;
    Ok(Copied::IfTerminalCan)
}

/// Returns whether the program succeeded. One that stays to hold the text must not hold our output.
fn feed(program: &Path, arguments: &[&str], text: &str) -> io::Result<bool> {
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let written = child
        .stdin
        .take()
        .expect("it is piped")
        .write_all(text.as_bytes());
    Ok(child.wait()?.success() && written.is_ok())
}
