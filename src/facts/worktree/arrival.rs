//! What a checkout lacks of the work that came in a bundle, or in an import.

use std::path::Path;

use crate::base::warning::{Code, Warnings};
use crate::facts::published;
use crate::io::checkout::Checkout;
use crate::io::git;
use crate::model::{History, Origin, Session, Voice};

/// An import of a bundle keeps the base commit's id after these words. Stored sessions hold them.
pub const BASE_NOTICE: &str = "The shared work stands on the commit ";

const MAX_FILES_NAMED: usize = 10;
const SHORT_ID_CHARS: usize = 12;

/// `folder` is the session's project on this machine.
pub fn warn_of_what_is_lacking(session: &Session, folder: &Path, warnings: &mut Warnings) {
    let base = match &session.origin {
        Some(origin) => origin.base.clone(),
        None => imported_base(&session.history),
    };
    if session.origin.is_none() && base.is_none() {
        return;
    }
    let checkout = git::checkout_of(folder).and_then(|top| Checkout::at(top).ok());
    if let Some(origin) = &session.origin {
        warn_of_patch(origin, checkout.as_ref(), warnings);
        warn_of_left_out(origin, warnings);
    }
    if let Some(checkout) = &checkout {
        warn_of_commits(session, base, checkout, warnings);
    }
}

fn imported_base(history: &History) -> Option<String> {
    let notice = history.first_own_turn().checked_sub(1)?;
    let before = notice.checked_sub(1)?;
    if history.turns[before].voice != Voice::Note {
        return None;
    }
    let text = history.load(before).ok()?.text;
    let (_, rest) = text.rsplit_once(BASE_NOTICE)?;
    Some(rest.trim_end().trim_end_matches('.').to_owned()).filter(|id| is_commit_id(id))
}

/// It goes into git's arguments.
fn is_commit_id(id: &str) -> bool {
    id.len() >= 7 && id.bytes().all(|it| it.is_ascii_hexdigit())
}

fn warn_of_patch(origin: &Origin, checkout: Option<&Checkout>, warnings: &mut Warnings) {
    let Some(patch) = origin.patch.as_ref().filter(|patch| !patch.is_empty()) else {
        return;
    };
    if !checkout.is_some_and(|checkout| checkout.can_revert(patch)) {
        warnings.add(
            Code::WorkNotHere,
            "The bundle's patch is not applied here, or its files have changed since. An import \
             of the bundle tells which, and applies it with --apply.",
        );
    }
}

fn warn_of_left_out(origin: &Origin, warnings: &mut Warnings) {
    if origin.left_out.is_empty() {
        return;
    }
    let first = origin.left_out.iter().take(MAX_FILES_NAMED);
    let paths: Vec<&str> = first.map(|file| &*file.path).collect();
    let message = format!(
        "The changes to {} file(s) were left out of the bundle, among them: {}.",
        origin.left_out.len(),
        paths.join(", ")
    );
    warnings.add(Code::WorkNotHere, message);
}

fn warn_of_commits(
    session: &Session,
    base: Option<String>,
    checkout: &Checkout,
    warnings: &mut Warnings,
) {
    if let Some(base) = base.filter(|base| !checkout.head_descends_from(base)) {
        let advice = if checkout.has_commit(&base) {
            "It is on another branch."
        } else {
            "`git fetch` may bring it."
        };
        let base = &base[..SHORT_ID_CHARS.min(base.len())];
        let message =
            format!("This checkout lacks the commit {base}, which the work stands on. {advice}");
        warnings.add(Code::WorkNotHere, message);
    }
    let mut lacking = published::commits(session);
    lacking.retain(|id| is_commit_id(id) && !checkout.head_descends_from(id));
    if !lacking.is_empty() {
        let message = format!(
            "This checkout lacks the session's commit(s) {}. A patch brings changes, and no \
             commits.",
            lacking.join(", ")
        );
        warnings.add(Code::WorkNotHere, message);
    }
}
