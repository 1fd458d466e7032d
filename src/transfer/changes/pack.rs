//! Making one patch of the files whose changes hold nothing private.
//!
//! A redacted patch would write `[REDACTED]` into the reader's code. So a file travels as it is, or
//! not at all.

use super::gather::Gathered;
use super::left_out::{MAX_PATCH_BYTES, Reason};
use super::patch::ChangeKind;
use super::renames;
use super::section::Section;
use crate::model::Material;
use crate::safety::{Inert, Private};
use crate::transfer::rewrite::Rewriter;

#[derive(Default)]
pub struct Packed {
    pub patch: String,
    pub files: Vec<(Inert, ChangeKind)>,
    pub left_out: Vec<(Inert, Reason)>,
    /// The checkout's other files with changes that are not pushed. They have not passed the gate,
    /// and are for the sender's eyes only.
    pub other_files: Vec<String>,
}

pub fn pack(gathered: &Gathered, rewriter: &Rewriter) -> Packed {
    // One file may name a secret that stands bare in another.
    rewriter.gate.settled(|| pack_once(gathered, rewriter))
}

fn pack_once(gathered: &Gathered, rewriter: &Rewriter) -> Packed {
    let name = |path: &str| rewriter.gate.name(&rewriter.paths.in_path(path));
    let mut left_out = Vec::from_iter(gathered.left_out.iter().map(|(path, why)| (&**path, *why)));
    let mut sections = Vec::new();
    let mut size = 0;
    for section in &gathered.sections {
        let own_size = section.header.len() + section.hunks.len();
        if let Some(reason) = private_in(section, rewriter) {
            left_out.push((&section.path, reason));
        } else if size + own_size > MAX_PATCH_BYTES {
            left_out.push((&section.path, Reason::TooLarge));
        } else {
            size += own_size;
            sections.push(section);
        }
    }

    let mut packed = Packed::default();
    let mut others = gathered.changed.clone();
    let unsent = Vec::from_iter(left_out.iter().map(|(path, _)| *path));
    for section in sections {
        // Half of a rename would only delete the file.
        if section.kind == ChangeKind::Deleted
            && renames::leads_to(&section.path, &gathered.moves, &unsent)
        {
            left_out.push((&section.path, Reason::Renamed));
        } else {
            others.remove(&section.path);
            packed.patch.extend([&*section.header, &*section.hunks]);
            packed.files.push((name(&section.path), section.kind));
        }
    }
    for (path, reason) in left_out {
        others.remove(path);
        packed.left_out.push((name(path), reason));
    }
    packed.left_out.sort_by(|one, other| one.0.cmp(&other.0));
    packed.other_files = Vec::from_iter(others);
    packed
}

fn private_in(section: &Section, Rewriter { gate, paths, .. }: &Rewriter) -> Option<Reason> {
    let path = section.path.as_str();
    let in_content = gate.reading(Material::of_file(path)).private_among(
        section.shown_lines(),
        section.texts.iter().map(String::as_str),
    );
    let in_name = gate
        .reading(Material::Identifier)
        .private_among([path], [path]);
    let names_home = |line: &str| paths.in_code(line) != line;
    match in_content.max(in_name) {
        Some(Private::Secret) => Some(Reason::Secret),
        Some(Private::Personal) => Some(Reason::Personal),
        None if section.shown_lines().any(names_home) => Some(Reason::Personal),
        None => None,
    }
}
