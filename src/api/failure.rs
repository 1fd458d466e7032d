//! Why a request has no answer.

use super::list::{Listed, Row};
use crate::base::error::Error;
use crate::safety::{Gate, Inert, printable};

const MESSAGE_CHARS: usize = 2000;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    Error(Error),
    /// The reference fits several sessions, and choosing one would be a guess.
    Ambiguous {
        reference: String,
        message: String,
        matches: Vec<Listed>,
    },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

printable! {
    /// A `reader_error` has a kind and may have a hint. An `ambiguous_reference` has the reference
    /// and its matches.
    #[derive(Default)]
    pub struct FailureJson {
        pub error: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub kind: Option<&'static str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reference: Option<Inert>,
        pub message: Inert,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub hint: Option<Inert>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub matches: Vec<Row>,
    }
}

impl Failure {
    pub fn to_json(&self, gate: &Gate) -> FailureJson {
        let line = |text: &str| gate.line(text, MESSAGE_CHARS);
        match self {
            Self::Error(error) => FailureJson {
                error: "reader_error",
                kind: Some(error.kind.into()),
                message: line(&error.message),
                hint: error.hint.as_deref().map(line),
                ..FailureJson::default()
            },
            Self::Ambiguous {
                reference,
                message,
                matches,
            } => FailureJson {
                error: "ambiguous_reference",
                reference: Some(line(reference)),
                message: line(message),
                matches: gate.settled(|| matches.iter().map(|it| Row::of(it, gate)).collect()),
                ..FailureJson::default()
            },
        }
    }
}
