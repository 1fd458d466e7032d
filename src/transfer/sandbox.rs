//! What to do when a write is forbidden, as it is in many agents' sandboxes.

use crate::base::error::{Error, ErrorKind};

/// How the systems, and git, say so.
const REFUSALS: &[&str] = &[
    "read-only file",
    "permission denied",
    "operation not permitted",
    "access is denied",
];

pub const EXPORT_HINT: &str = "If this runs in an agent's sandbox, name a folder that it may write \
                               to with --output, or run the command in a terminal of your own.";
pub const IMPORT_HINT: &str = "If this runs in an agent's sandbox, have the agent ask to run it \
                               outside, or run the command in a terminal of your own.";

/// Gives `hint` to an error that is a forbidden write.
pub fn with_hint(error: Error, hint: &str) -> Error {
    let message = error.message.to_lowercase();
    if error.kind == ErrorKind::Unwritable && REFUSALS.iter().any(|it| message.contains(it)) {
        error.with_hint(hint)
    } else {
        error
    }
}
