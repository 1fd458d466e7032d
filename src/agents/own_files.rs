//! A client's own files, such as its plan, which the model writes with the usual tools.

use crate::model::{Act, Change, FileEdit};

/// What an edit comes to when the files that are `is_own` do not count as changed. Writing the one
/// called `plan.md` drafts a plan. Nothing if the edit touches none of them.
pub fn set_aside(act: Act, is_own: fn(&str) -> bool) -> Option<Act> {
    let Act::Edit { edits } = act else {
        return None;
    };
    let (mut own, others): (Vec<_>, Vec<_>) = edits.into_iter().partition(|it| is_own(&it.path));
    let FileEdit { path, change } = own.pop()?;
    if !others.is_empty() {
        return Some(Act::Edit { edits: others });
    }
    Some(match change {
        Change::Write(text) | Change::Create(text) if path.ends_with("/plan.md") => Act::Plan {
            text,
            is_draft: true,
        },
        _ => Act::Other,
    })
}
