//! What is known of one file: how the session found it, and how it left it.

use super::event::{Action, Before, ChangedBy, Stamp};
use super::hunks::Hunks;
use super::replace::replaced;
use super::unified::{self, LineCounts};
use crate::model::{Change, Replacement};

pub struct TrackedFile {
    pub path: String,
    pub by: ChangedBy,
    pub last: Stamp,
    pub original: Original,
    /// Where the original was, if the file has been moved.
    pub moved_from: Option<String>,
    /// Something unknown was done to it before the transcript first showed it.
    pub lacks_start: bool,
    /// Something unknown was done to it after the transcript last showed it.
    pub lacks_end: bool,
    latest: Latest,
    is_untouched: bool,
    /// The first that the session did to it would have made it, had it not been there.
    seems_new: bool,
}

#[derive(PartialEq)]
pub enum Original {
    Absent,
    /// It was written whole, and nothing shows that it was there before.
    PresumedAbsent,
    /// It lives on under another path, whose patch tells of it.
    MovedAway,
    Content(String),
    Unknown,
}

enum Latest {
    Removed,
    Content(String),
    /// The unknown original, with these changes.
    Changed(Hunks),
    Unknown,
}

/// The two sides of a patch. A side that is `None` is no file.
pub enum Comparison<'a> {
    Whole {
        old: Option<&'a str>,
        new: Option<&'a str>,
    },
    Parts(&'a Hunks),
    Unknown,
}

impl TrackedFile {
    /// `known` is what earlier turns have shown of it.
    pub(super) fn new(path: &str, known: Option<Original>, by: ChangedBy, last: Stamp) -> Self {
        let latest = match &known {
            Some(Original::Content(content)) => Latest::Content(content.clone()),
            Some(Original::Absent) => Latest::Removed,
            _ => Latest::Changed(Hunks::default()),
        };
        Self {
            path: path.into(),
            by,
            last,
            is_untouched: known.is_none(),
            original: known.unwrap_or(Original::Unknown),
            moved_from: None,
            lacks_start: false,
            lacks_end: false,
            latest,
            seems_new: false,
        }
    }

    pub(super) fn apply(&mut self, before: Before, action: Action) {
        let may_be_new = self.is_untouched && matches!(before, Before::Unknown);
        self.learn(before);
        match action {
            Action::Change(Change::Write(content) | Change::Create(content)) => {
                if may_be_new || (self.seems_new && self.original == Original::Unknown) {
                    self.original = Original::PresumedAbsent;
                }
                self.set(Latest::Content(content));
            }
            Action::Change(Change::Replace(replacements)) => {
                // To replace nothing is how some tools make a file.
                if may_be_new && replacements.first().is_some_and(makes_file) {
                    self.original = Original::PresumedAbsent;
                    self.set(Latest::Removed);
                }
                replacements.iter().for_each(|it| self.replace(it));
            }
            Action::Change(change) if change.is_removal() => self.set(Latest::Removed),
            Action::Append(text) => match &mut self.latest {
                Latest::Content(content) => content.push_str(&text),
                Latest::Removed => self.set(Latest::Content(text)),
                _ => self.lacks_end = true,
            },
            Action::Touch if self.is_removed() => self.set(Latest::Content(String::new())),
            Action::Touch if !may_be_new => {}
            Action::Touch | Action::Overwrite => {
                self.seems_new |= may_be_new;
                self.set(Latest::Unknown);
            }
            _ if self.is_removed() => self.set(Latest::Unknown),
            _ => self.lacks_end = true,
        }
    }

    /// Takes in what the transcript says of the file just before an event.
    fn learn(&mut self, before: Before) {
        match before {
            Before::Absent if self.is_untouched => {
                self.original = Original::Absent;
                self.set(Latest::Removed);
            }
            Before::Content(content) => {
                if self.original == Original::Unknown && self.seems_new && content.is_empty() {
                    self.original = Original::PresumedAbsent;
                } else if self.original == Original::Unknown {
                    self.lacks_start = !self.is_as_found();
                    self.original = Original::Content(content.clone());
                }
                self.set(Latest::Content(content));
            }
            _ => {}
        }
        self.is_untouched = false;
    }

    fn replace(&mut self, replacement: &Replacement) {
        match &mut self.latest {
            Latest::Content(content) => match replaced(content, replacement) {
                Some(new) => *content = new,
                None => self.lacks_end = true,
            },
            Latest::Changed(hunks) => hunks.add(replacement),
            Latest::Removed if makes_file(replacement) => {
                self.set(Latest::Content(replacement.new.clone()));
            }
            Latest::Removed | Latest::Unknown => self.set(Latest::Unknown),
        }
    }

    fn set(&mut self, latest: Latest) {
        self.latest = latest;
        self.lacks_end = false;
    }

    /// Puts `source` in this file's place. Returns whether that is a rename, and not a file
    /// overwritten with another's content.
    pub(super) fn take_over(&mut self, source: &mut Self) -> bool {
        let is_free = self.is_untouched || (self.is_removed() && self.is_new());
        source.is_untouched = false;
        if source.by == ChangedBy::Edit {
            self.by = ChangedBy::Edit;
        }
        if !is_free || source.is_new() || source.is_removed() {
            let action = match source.content() {
                Some(content) => Action::Change(Change::Write(content.into())),
                None => Action::Overwrite,
            };
            // `sed … a > b && mv b a` is how a file that is there gets edited.
            let before = if source.seems_new && self.is_untouched {
                Before::Present
            } else {
                Before::Unknown
            };
            self.apply(before, action);
            return false;
        }
        let (first_path, left) = match source.moved_from.take() {
            Some(first_path) => (first_path, Original::Absent),
            None => (source.path.clone(), Original::MovedAway),
        };
        self.moved_from = Some(first_path).filter(|first_path| *first_path != self.path);
        self.original = std::mem::replace(&mut source.original, left);
        self.latest = std::mem::replace(&mut source.latest, Latest::Removed);
        self.lacks_start = std::mem::take(&mut source.lacks_start);
        self.lacks_end = std::mem::take(&mut source.lacks_end);
        self.is_untouched = false;
        self.seems_new = false;
        true
    }

    pub(super) fn take_original_back(&mut self, moved: &mut Self) {
        self.original = std::mem::replace(&mut moved.original, Original::Absent);
        self.lacks_start = moved.lacks_start;
    }

    pub(super) fn into_original(self) -> Original {
        match self.latest {
            Latest::Removed => Original::Absent,
            Latest::Content(content) if !self.lacks_end => Original::Content(content),
            _ => Original::Unknown,
        }
    }

    pub fn is_removed(&self) -> bool {
        matches!(self.latest, Latest::Removed)
    }

    /// Whether the session both made it and removed it.
    pub(super) fn was_scratch(&self) -> bool {
        self.is_removed() && self.is_new() && self.original != Original::MovedAway
    }

    fn is_new(&self) -> bool {
        self.seems_new || !matches!(self.original, Original::Content(_) | Original::Unknown)
    }

    /// Whether nothing has been done to its content.
    pub fn is_as_found(&self) -> bool {
        !self.lacks_end && matches!(&self.latest, Latest::Changed(hunks) if hunks.is_empty())
    }

    /// What the session left in it, if all of that is known.
    pub fn content(&self) -> Option<&str> {
        match &self.latest {
            Latest::Content(content) if !self.lacks_end => Some(content),
            _ => None,
        }
    }

    /// Whether git may find no file to apply its patch to, as a command seems to have made it.
    pub fn lacks_creation(&self) -> bool {
        self.lacks_start && self.seems_new
    }

    pub fn comparison(&self) -> Comparison<'_> {
        let old = match (&self.original, &self.latest) {
            (Original::Unknown, Latest::Changed(hunks)) => return Comparison::Parts(hunks),
            (Original::Unknown, _) => return Comparison::Unknown,
            (Original::Content(content), _) => Some(content.as_str()),
            _ => None,
        };
        let new = match &self.latest {
            Latest::Removed => None,
            Latest::Content(content) => Some(content.as_str()),
            Latest::Changed(_) | Latest::Unknown => return Comparison::Unknown,
        };
        Comparison::Whole { old, new }
    }

    /// Nothing unless the whole change is known.
    pub fn line_counts(&self) -> Option<LineCounts> {
        match self.comparison() {
            _ if self.lacks_start || self.lacks_end => None,
            Comparison::Whole { old, new } => Some(unified::count(
                old.unwrap_or_default(),
                new.unwrap_or_default(),
            )),
            Comparison::Parts(hunks) => hunks.line_counts(),
            Comparison::Unknown => None,
        }
    }
}

fn makes_file(replacement: &Replacement) -> bool {
    replacement.old.is_empty() && !replacement.is_whole_lines
}
