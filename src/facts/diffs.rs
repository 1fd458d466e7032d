//! The session's net edits as a patch for each file.

use std::ops::Range;

use super::files::visit_work;
use super::net::{self, Comparison, Extent, Journal, LineCounts, Original, TrackedFile};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::warning::{Code, Warnings};
use crate::model::{Material, Session};
use crate::safety::{Gate, Inert, Verbatim};
use crate::shell::has_extension;

#[derive(Clone)]
pub struct FileDiff {
    /// From the repository's root, unless it is outside that.
    pub path: Inert,
    /// The number of the last edit's turn.
    pub turn: usize,
    /// With its header, for reading.
    pub patch: Inert,
    /// The same for git, with its own line endings.
    pub verbatim: Verbatim,
    pub lines: Option<LineCounts>,
    /// If not, it has only pieces of the file, in a form that git passes over.
    pub is_for_git: bool,
    /// Such a file, as one of another worktree, is only for reading.
    pub is_outside: bool,
    /// A line for one who reads the patch and not the warnings. It is empty if all is known.
    pub caveat: &'static str,
}

/// In the order of their last edits. What cannot be rebuilt becomes a warning. Call it within
/// [`Gate::settled`].
pub fn net_diffs(session: &Session, gate: &Gate, warnings: &mut Warnings) -> Result<Vec<FileDiff>> {
    net_diffs_in(0..usize::MAX, session, gate, warnings)
}

/// The same for the turns with these indexes.
pub fn net_diffs_in(
    turns: Range<usize>,
    session: &Session,
    gate: &Gate,
    warnings: &mut Warnings,
) -> Result<Vec<FileDiff>> {
    let extent = Extent {
        turns,
        edits_with_content: usize::MAX,
    };
    let mut journal = Journal::new(&session.header, None, extent);
    visit_work(&session.history, warnings, |work| journal.add(work))?;
    let mut writer = Writer {
        root: net::root_of(&session.header),
        gate,
        warnings,
    };
    let files = journal.replay();
    Ok(files.iter().filter_map(|it| writer.diff_of(it)).collect())
}

struct Writer<'a> {
    root: Option<String>,
    gate: &'a Gate,
    warnings: &'a mut Warnings,
}

/// A file's paths from the root, before and after.
struct Names {
    old: Inert,
    new: Inert,
}

impl Writer<'_> {
    fn diff_of(&mut self, file: &TrackedFile) -> Option<FileDiff> {
        let names = self.names_of(file);
        let is_outside = names.is_none();
        let names = names.unwrap_or_else(|| Names {
            old: self
                .gate
                .name(file.moved_from.as_ref().unwrap_or(&file.path)),
            new: self.gate.name(&file.path),
        });
        let path = names.new.clone();
        let is_for_git = match file.comparison() {
            Comparison::Unknown if file.is_removed() => {
                self.warn(
                    &path,
                    "it was removed, and the transcript lacks its content",
                );
                return None;
            }
            Comparison::Unknown => {
                self.warn(&path, "the transcript lacks its content, before or after");
                return None;
            }
            Comparison::Parts(_) if file.moved_from.is_some() && may_be_folder(file) => {
                self.warn(
                    &path,
                    &format!("it was {}, which may be a folder", names.old),
                );
                return None;
            }
            Comparison::Parts(hunks) => hunks.can_be_applied(),
            Comparison::Whole { .. } => !file.lacks_creation(),
        };
        if is_outside {
            self.warn(&path, "it is, or was, outside the repository");
        } else {
            self.warn_of_gaps(file, &path, is_for_git);
        }
        let is_for_git = is_for_git && !is_outside;

        let material = Material::of_file(&file.path);
        let verbatim = self.gate.patch(material, |prepare| {
            sections(file, &names, is_for_git, prepare)
        });
        if verbatim.is_empty() {
            if verbatim.is_altered() {
                self.warn(&path, "only a secret in it changed");
            }
            return None;
        }
        if verbatim.is_altered() && is_for_git {
            let message = format!(
                "{path}: a secret or an unsafe character was taken out, so its patch will not \
                 apply, or not give the same file."
            );
            self.warnings.add(Code::PatchAltered, message);
        }
        Some(FileDiff {
            path,
            turn: file.last.moment.turn + 1,
            patch: verbatim.to_inert(),
            verbatim,
            lines: file.line_counts(),
            is_for_git,
            is_outside,
            caveat: caveat_of(file),
        })
    }

    fn names_of(&self, file: &TrackedFile) -> Option<Names> {
        let from_root = |path: &str| match &self.root {
            Some(root) => paths::below(path, root).map(|rest| self.gate.name(rest)),
            None if paths::is_absolute(path) || path.starts_with("../") => None,
            None => Some(self.gate.name(path)),
        };
        Some(Names {
            old: from_root(file.moved_from.as_ref().unwrap_or(&file.path))?,
            new: from_root(&file.path)?,
        })
    }

    fn warn_of_gaps(&mut self, file: &TrackedFile, path: &str, is_for_git: bool) {
        if !is_for_git {
            self.warn(path, "only pieces of it are known, which git passes over");
        } else if file.lacks_start {
            self.warn(
                path,
                "its patch starts after a change that the transcript lacks",
            );
        }
        if file.lacks_end {
            self.warn(
                path,
                "a command or an edit changed it in a way that is not known",
            );
        }
        if file.original == Original::PresumedAbsent {
            let message = format!("{path}: given as new, though it may have replaced a file.");
            self.warnings.add(Code::NewFileAssumed, message);
        }
    }

    fn warn(&mut self, path: &str, reason: &str) {
        let message = format!("{path}: not rebuilt in full: {reason}.");
        self.warnings.add(Code::ChangeNotRebuilt, message);
    }
}

fn caveat_of(file: &TrackedFile) -> &'static str {
    if file.lacks_start || file.lacks_end {
        "# This file was also changed in a way that the transcript does not show.\n"
    } else if file.original == Original::PresumedAbsent {
        "# This is given as a new file, though it may have replaced one.\n"
    } else {
        ""
    }
}

fn may_be_folder(file: &TrackedFile) -> bool {
    file.by == net::ChangedBy::Shell && !has_extension(&file.path)
}

/// Each header of a file's patch, with its hunks. `prepare` is given each text of the file first.
fn sections(
    file: &TrackedFile,
    names: &Names,
    is_for_git: bool,
    prepare: &dyn Fn(&str) -> String,
) -> Vec<(String, String)> {
    let (mut old_path, mut new_path) = (Some(&*names.old), Some(&*names.new));
    let mut rounds = match file.comparison() {
        Comparison::Whole { old, new } => {
            old_path = old.and(old_path);
            new_path = new.and(new_path);
            let [old, new] = [old, new].map(|side| prepare(side.unwrap_or_default()));
            if is_for_git {
                vec![net::whole_hunks(&old, &new)]
            } else {
                vec![net::loose_hunks(&old, &new)]
            }
        }
        Comparison::Parts(hunks) => hunks.written(prepare),
        Comparison::Unknown => Vec::new(),
    };
    rounds.retain(|hunks| !hunks.is_empty());
    // A file that is moved, or made or removed empty, has only a header.
    if rounds.is_empty() && old_path != new_path {
        rounds.push(String::new());
    }
    let mut sections = Vec::new();
    for hunks in rounds {
        let header = if is_for_git {
            net::file_header(old_path, new_path, !hunks.is_empty())
        } else if names.old == names.new {
            format!("# Pieces of {}, which git passes over:\n", names.new)
        } else {
            let Names { old, new } = names;
            format!("# Pieces of {new}, moved from {old}, which git passes over:\n")
        };
        sections.push((header, hunks));
        old_path = new_path;
    }
    sections
}
