//! An edit within a line. Its call has only a piece of the line, and its result has all of it.

use crate::model::{Act, Call, Change};

pub struct EditedLine {
    old: String,
    new: String,
}

impl EditedLine {
    /// Reads a diff of just two rows, such as `-2: old` and `+2: new`.
    pub fn in_result(result: &str) -> Option<Self> {
        let (_, rows) = result.strip_prefix("Edited ")?.split_once("\n```diff\n")?;
        let (old, new) = rows.strip_suffix("\n```")?.split_once('\n')?;
        if new.contains('\n') {
            return None;
        }
        Some(Self {
            old: old.strip_prefix('-')?.split_once(": ")?.1.into(),
            new: new.strip_prefix('+')?.split_once(": ")?.1.into(),
        })
    }

    /// The line's number is left out. git refuses a numbered hunk that has no lines around it.
    pub fn widen(&self, call: &mut Call) {
        if let Act::Edit { edits } = &mut call.act
            && let [edit] = &mut edits[..]
            && let Change::Replace(replacements) = &mut edit.change
            && let [piece] = &mut replacements[..]
            && self.old.replacen(&piece.old, &piece.new, 1) == self.new
        {
            piece.old.clone_from(&self.old);
            piece.new.clone_from(&self.new);
        }
    }
}
