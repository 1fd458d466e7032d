//! A call in one line, for the facts that mention one.

use crate::model::{Act, Call};
use crate::safety::Gate;

const NAME_CHARS: usize = 80;

/// The tool's name, and then its command or its input, cut at `max` characters.
pub fn by_input(call: &Call, max: usize, gate: &Gate) -> String {
    let input = match &call.act {
        Act::Run { command, .. } => gate.line(command, max),
        _ => gate.input(&call.input, Some(max)),
    };
    format!("{} {input}", gate.line(&call.name, NAME_CHARS))
}

/// The same, except that an edit is given by its files.
pub fn by_subject(call: &Call, max: usize, gate: &Gate) -> String {
    let Act::Edit { edits } = &call.act else {
        return by_input(call, max, gate);
    };
    let paths: Vec<&str> = edits.iter().map(|edit| edit.path.as_str()).collect();
    format!(
        "{} {}",
        gate.line(&call.name, NAME_CHARS),
        gate.line(&paths.join(", "), 2 * max)
    )
}
