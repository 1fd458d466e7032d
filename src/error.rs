//! What can go wrong, in words for the user. Messages may quote foreign text, so whoever
//! prints one passes it through the gate first.

use std::fmt::Display;
use std::path::Path;

use crate::session::Header;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    Message(String),
    /// A reference fits several sessions, and choosing one would be a guess.
    Ambiguous {
        reference: String,
        matches: Vec<Header>,
    },
    /// Whoever read our output has stopped, as `head` does. That is not a failure.
    ClosedPipe,
    /// Part of a batch failed, and the output has said which.
    Reported,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Message(message.into())
    }

    pub fn reading(path: &Path, cause: impl Display) -> Self {
        Self::new(format!("cannot read {}: {cause}", path.display()))
    }

    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::new(format!("cannot write {}: {cause}", path.display()))
    }

    pub fn printing(cause: std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format!("cannot write the output: {cause}")),
        }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Message(message) => f.write_str(message),
            Self::Ambiguous { reference, matches } => {
                write!(f, "reference '{reference}' matched {} sessions", matches.len())
            }
            Self::Reported => f.write_str("part of the work failed"),
            Self::ClosedPipe => f.write_str("the output was closed"),
        }
    }
}

impl std::error::Error for Error {}
