//! What `export` and `import` say of a bundle's changes.

use crate::api::changes::{LeftOutFile, PatchStatus, Received, Sent};
use crate::safety::{Inert, Text, Trusted};
use crate::transfer::changes::{BaseState, FileFit};

const SHORT_ID_BYTES: usize = 12;

pub fn sent(sent: &Sent) -> Text {
    let mut text = Text::default();
    if sent.files.is_empty() {
        text.push(&"The patch is empty: no changes to files travel with the bundle.\n");
    } else {
        text.add("The patch has {} file(s)", &[&sent.files.len()]);
        if let Some(base) = &sent.base {
            text.add(", against commit {}", &[&short(base)]);
        }
        text.push(&":\n");
    }
    for file in &sent.files {
        text.add("  {}  {}\n", &[&padded(file.change), &file.path]);
    }
    add_left_out(&mut text, &sent.left_out);
    if !sent.left_out.is_empty() {
        text.push(
            &"What the session read or wrote of those is still in its turns, less secrets.\n",
        );
    }
    text
}

/// The sender's note, and how the checkout compares with the bundle.
pub fn received(note: Option<&Inert>, received: &Received) -> Text {
    let mut text = Text::default();
    if let Some(note) = note {
        text.push(&"The sender's note:\n");
        text.push_quoted(note);
    }
    add_position(&mut text, received);
    if !received.files.is_empty() {
        text.add("The patch has {} file(s):\n", &[&received.files.len()]);
    }
    // All are listed, however many they are, as the user is to agree to each.
    for file in &received.files {
        text.add("  {}  {}", &[&padded(file.change), &file.path]);
        if file.state == <&str>::from(FileFit::AlreadyThere) {
            text.push(&" (already there)");
        }
        text.push(&"\n");
    }
    add_left_out(&mut text, &received.left_out);
    if !received.missing.is_empty() {
        text.push(&"The session changed these files, which are missing here:\n");
    }
    for path in &received.missing {
        text.add("  {}\n", &[path]);
    }
    if !received.not_in_patch.is_empty() {
        text.push(
            &"Changes to these files may be in the base commit, and the patch lacks those:\n",
        );
    }
    for path in &received.not_in_patch {
        text.add("  {}\n", &[path]);
    }
    text
}

/// What became of the patch.
pub fn outcome(received: &Received) -> Text {
    let mut text = Text::from(match received.status.parse() {
        Ok(PatchStatus::NoPatch) => "No changes to files came with the bundle.\n",
        Ok(PatchStatus::Applicable) => {
            "The changes are not in this checkout. An import with --apply would apply them.\n"
        }
        Ok(PatchStatus::Applied) => "Applied the changes. They are not committed.\n",
        Ok(PatchStatus::AlreadyThere) => "The changes are in this checkout already.\n",
        Ok(PatchStatus::NotApplicable) | Err(_) => "",
    });
    if let Some(refusal) = &received.refusal {
        text.add("No file was changed, and {}.\n", &[refusal]);
    }
    if let Some(hint) = &received.hint {
        text.add("{}\n", &[hint]);
    }
    text
}

fn add_position(text: &mut Text, received: &Received) {
    let Some(checkout) = &received.checkout else {
        if let Some(remote) = &received.remote {
            text.add("The work was done in a clone of {}.\n", &[remote]);
        }
        return;
    };
    match (&received.branch, &checkout.branch) {
        (Some(theirs), Some(ours)) if theirs != ours => text.add(
            "The work was on branch {}, and this checkout is on {}.\n",
            &[theirs, ours],
        ),
        (Some(theirs), None) => text.add(
            "The work was on branch {}, and this checkout is on none.\n",
            &[theirs],
        ),
        _ => {}
    }
    let state = checkout.base.and_then(|state| state.parse().ok());
    let (Some(base), Some(state)) = (&received.base, state) else {
        return;
    };
    let whereabouts = match state {
        BaseState::CheckedOut => "is checked out here",
        BaseState::Ancestor => "is here, with later commits on top",
        BaseState::Elsewhere => "is in this repository, but not in the current branch",
        BaseState::Missing => "is missing here",
    };
    text.add("Its base commit {} {}.", &[&short(base), &whereabouts]);
    if let Some(remote) = received
        .remote
        .as_ref()
        .filter(|_| state == BaseState::Missing)
    {
        text.add(" The sender's remote is {}.", &[remote]);
    }
    if state == BaseState::Missing {
        text.push(&" `git fetch` may bring it.");
    }
    text.push(&"\n");
}

fn add_left_out(text: &mut Text, files: &[LeftOutFile]) {
    if !files.is_empty() {
        text.push(&"Left out of the patch:\n");
    }
    for file in files {
        text.add("  {}: {}\n", &[&file.path, &file.message]);
    }
}

fn short(commit: &Inert) -> Inert {
    commit.part(0..SHORT_ID_BYTES.min(commit.len()))
}

fn padded(change: &'static str) -> Trusted {
    const SPACES: &str = "       ";
    Trusted::fill(
        "{}{}",
        &[&change, &&SPACES[change.len().min(SPACES.len())..]],
    )
}
