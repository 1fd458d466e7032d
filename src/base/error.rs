//! What can go wrong: a kind for programs, and a message and a hint for people.
//!
//! Both texts may quote a transcript, so they pass the gate before they are printed.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// What the user can do about it.
    pub hint: Option<String>,
}

/// Its name in snake case is the `kind` of an error in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorKind {
    /// The session, file or program that was asked for does not exist.
    NotFound,
    /// A file is there, but the system would not let it be read.
    Unreadable,
    Unwritable,
    /// An argument or the content of a file cannot be used.
    BadInput,
    /// Another program, or the terminal, failed.
    External,
    /// Whoever read our output has stopped, as `head` does. Nobody is told of this one.
    ClosedOutput,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            hint: None,
        }
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, message)
    }

    pub fn external(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::External, message)
    }

    pub fn unreadable(path: &Path, cause: impl Display) -> Self {
        let message = format!("cannot read {}: {cause}", path.display());
        Self::new(ErrorKind::Unreadable, message)
    }

    /// The system could not open or read `path`.
    pub fn reading(path: &Path, cause: io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            _ => ErrorKind::Unreadable,
        };
        Self {
            kind,
            ..Self::unreadable(path, cause)
        }
    }

    /// The file could be read, but it does not hold what was expected.
    pub fn bad_file(path: &Path, cause: impl Display) -> Self {
        Self {
            kind: ErrorKind::BadInput,
            ..Self::unreadable(path, cause)
        }
    }

    pub fn writing(path: &Path, cause: impl Display) -> Self {
        let message = format!("cannot write {}: {cause}", path.display());
        Self::new(ErrorKind::Unwritable, message)
    }

    pub fn printing(cause: io::Error) -> Self {
        let kind = match cause.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::ClosedOutput,
            _ => ErrorKind::Unwritable,
        };
        Self::new(kind, format!("cannot write the output: {cause}"))
    }

    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }
}
