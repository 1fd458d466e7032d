//! What a line of input is. One that starts with `/` or `!` is a command to the client.

use crate::agents::injected;
use crate::model::Turn;

pub enum Input<'a> {
    Prompt(&'a str),
    /// A prompt behind a command that picks a mode, such as `/ask`. The client repeats its `words`.
    InMode {
        typed: &'a str,
        words: &'a str,
    },
    Shell(&'a str),
    Git(&'a str),
    /// It is empty if it runs the command from the settings.
    Test(&'a str),
    Lint,
    /// A question about the client, which repeats it with pages of its manual.
    Help,
    Other,
}

impl<'a> Input<'a> {
    pub fn of(text: &'a str) -> Self {
        let typed = text.trim();
        if let Some(command) = typed.strip_prefix('!') {
            return Self::Shell(command.trim());
        }
        if typed.is_empty() || typed == "<blank>" {
            return Self::Other;
        }
        if !typed.starts_with('/') {
            return Self::Prompt(typed);
        }
        let (name, words) = typed.split_once(char::is_whitespace).unwrap_or((typed, ""));
        match (name, words.trim()) {
            ("/test", command) => Self::Test(command),
            ("/lint", _) => Self::Lint,
            (_, "") => Self::Other,
            ("/ask" | "/code" | "/architect" | "/context", words) => Self::InMode { typed, words },
            ("/run", command) => Self::Shell(command),
            ("/git", arguments) => Self::Git(arguments),
            ("/help", _) => Self::Help,
            _ => Self::Other,
        }
    }

    pub fn request(&self) -> Option<Turn> {
        match *self {
            Self::Prompt(typed) | Self::InMode { typed, .. } => {
                Some(injected::request_or_note(typed.into()))
            }
            _ => None,
        }
    }
}
