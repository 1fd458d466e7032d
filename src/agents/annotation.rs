//! What an imported record says that its format has no place for.
//!
//! Most formats cannot tell a refused call from a failed one, or say why another agent stopped.
//! So a writer adds one member to such a record, which clients ignore and our readers read back.
//! It stands beside the record's text and never in it, so no tool's output can forge it.
//!
//! People have stored these, so what is written here must stay readable.

use serde_json::{Value, json};

use super::{NewCall, NewSession, Retold};
use crate::io::json::Json;
use crate::model::{Detail, Ending, Outcome, Output, Turn, Voice, envelope};

/// The member's name. The record types spell it again, in their `serde` attributes.
const KEY: &str = "readerImport";

/// Annotates the record of a call's result, unless a plain success or failure says it all.
pub fn add_to_result(record: &mut Value, call: &NewCall) {
    let outcome = call
        .answer
        .as_ref()
        .map(|answer| answer.outcome)
        .unwrap_or_default();
    let user_said = call
        .answer
        .as_ref()
        .and_then(|answer| answer.user_said.as_ref());
    if user_said.is_some() || !matches!(outcome, Outcome::Succeeded | Outcome::Failed) {
        record[KEY] = json!({"outcome": <&str>::from(outcome), "userSaid": user_said});
    }
}

pub fn add_to_header(record: &mut Value, new: &NewSession) {
    if let Some(branch) = &new.branch {
        record[KEY] = json!({"branch": branch});
    }
}

pub fn branch(annotation: Json) -> Option<String> {
    annotation.get("branch").nonblank()
}

pub fn add_to_note(record: &mut Value, retold: &Option<Retold>) {
    match retold {
        None => {}
        Some(Retold::Undelivered) => record[KEY] = json!({"undelivered": true}),
        Some(Retold::Stopped {
            reason,
            detail,
            branch,
        }) => {
            let stopped = json!({"reason": <&str>::from(reason), "detail": detail});
            record[KEY] = json!({"stopped": stopped, "branch": branch});
        }
    }
}

/// Marks a request whose words are to be read as they stand, although they look like a client's.
pub fn mark_as_typed(record: &mut Value) {
    record[KEY] = json!({"typed": true});
}

pub fn is_marked_as_typed(annotation: Json) -> bool {
    annotation.get("typed").is_true()
}

pub fn outcome(annotation: Json) -> Option<Outcome> {
    annotation.get("outcome").text()?.parse().ok()
}

/// `output` as its annotation tells it, if it has one.
pub fn result(annotation: Json, mut output: Output) -> Output {
    if let Some(outcome) = outcome(annotation) {
        output.outcome = outcome;
    }
    if let Some(words) = annotation.get("userSaid").nonblank() {
        output.detail = Detail::UserSaid(words);
    }
    output
}

/// The turn of a note that an import wrote.
pub fn note(annotation: Json, text: String) -> Turn {
    if annotation.get("undelivered").is_true()
        && let Some((_, prompt)) = text.split_once(envelope::UNDELIVERED)
    {
        return Turn::saying(Voice::Undelivered, prompt);
    }
    Turn::saying(Voice::Note, text)
}

pub fn ending(annotation: Json) -> Option<Ending> {
    retold_ending(annotation.get("stopped"))
}

/// Reads `{reason, detail}`, as an annotation or a bundle has it.
pub fn retold_ending(stopped: Json) -> Option<Ending> {
    let reason = stopped.get("reason").text()?.parse().ok()?;
    Some(Ending {
        is_retold: true,
        ..Ending::new(reason, stopped.get("detail").str())
    })
}
