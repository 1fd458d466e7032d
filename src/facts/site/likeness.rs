//! How far a folder has the files that a session saw and wrote.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::error::Result;
use crate::base::paths;
use crate::base::project::Project;
use crate::facts::file_state;
use crate::model::{Act, Change, Exchange, History, Intent, Replacement, Session};

const MAX_CALLS: usize = 40;
const MAX_LINES: usize = 100;
/// Less text than this can be alike by chance, unless it is a whole file.
const MIN_SEEN_BYTES: usize = 16;
const MIN_WRITTEN_BYTES: usize = 8;
const MIN_WHOLE_BYTES: usize = 5;

/// Counts of files.
#[derive(Clone, Copy, Default)]
pub struct Likeness {
    pub alike: usize,
    pub unlike: usize,
    /// The edited ones, and those of them that have text which the session wrote.
    edited: usize,
    with_its_edits: usize,
}

impl Likeness {
    /// Projects from one template start with the same files, so what a session wrote counts for
    /// more than what it saw.
    pub fn is_same_project(self) -> bool {
        let has_evidence = if self.edited > 0 {
            self.with_its_edits > 0
        } else {
            self.alike > 1
        };
        has_evidence && self.alike >= self.unlike
    }
}

/// By their recorded paths, the files that the session dealt with last.
#[derive(Default)]
pub struct Samples(BTreeMap<String, Sample>);

#[derive(Default)]
struct Sample {
    /// What the session saw in the file, and what it wrote there, whole or in part.
    seen: Vec<String>,
    written: Vec<String>,
    /// The session may have made it, so another clone need not have it.
    may_be_new: bool,
}

impl Samples {
    pub fn of(session: &Session) -> Self {
        let history = &session.history;
        let mut samples = Self::default();
        let is_of_file = |it: &&Exchange| matches!(it.intent, Intent::Edit(_) | Intent::Read(_));
        let newest_first = history.calls().rev().filter(is_of_file);
        for exchange in newest_first.filter(|it| it.took_effect()).take(MAX_CALLS) {
            // A record that cannot be loaded is no evidence. Whoever needs it will report it.
            let _ = samples.add(exchange, history);
        }
        samples.0.retain(|path, _| !is_alike_everywhere(path));
        samples
    }

    fn add(&mut self, exchange: &Exchange, history: &History) -> Result<()> {
        match history.call(exchange)?.act {
            Act::Read { path } => {
                let output = history.output(exchange)?.content;
                let lines: Vec<&str> = output.lines().map(without_number).collect();
                self.0.entry(path).or_default().seen.push(lines.join("\n"));
            }
            Act::Edit { edits } => {
                for edit in edits {
                    let sample = self.0.entry(edit.path).or_default();
                    sample.seen.extend(history.file_before_edit(exchange));
                    match edit.change {
                        Change::Replace(replacements) => {
                            for Replacement { old, new, .. } in replacements {
                                let added = new.lines().filter(|line| !old.contains(line));
                                sample.written.push(added.collect::<Vec<_>>().join("\n"));
                                sample.seen.extend([old, new]);
                            }
                        }
                        Change::Write(content) | Change::Create(content) => {
                            sample.may_be_new = true;
                            sample.written.push(content);
                        }
                        _ => sample.may_be_new = true,
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn compare(&self, folder: &Project) -> Likeness {
        let mut likeness = Likeness::default();
        for (path, sample) in &self.0 {
            let Some(relative) = folder.relative(path) else {
                continue;
            };
            let is_edited = !sample.written.is_empty();
            likeness.edited += usize::from(is_edited);
            let Some(live) = file_state::live_text(folder, &relative) else {
                likeness.unlike += usize::from(!sample.may_be_new);
                continue;
            };
            if sample
                .written
                .iter()
                .any(|text| is_in(text, &live, MIN_WRITTEN_BYTES))
            {
                likeness.alike += 1;
                likeness.with_its_edits += 1;
            } else if sample
                .seen
                .iter()
                .any(|text| is_in(text, &live, MIN_SEEN_BYTES))
            {
                likeness.alike += 1;
            } else if is_edited {
                likeness.unlike += 1;
            }
        }
        likeness
    }

    /// Whether most of the files are still where the session had them, so that nothing has moved.
    pub fn are_in_place(&self) -> bool {
        let is_there = |path: &&String| !paths::is_on_network(path) && Path::new(path).is_file();
        2 * self.0.keys().filter(is_there).count() > self.0.len()
    }
}

/// Many projects have the same licence, and the same settings in their hidden files.
fn is_alike_everywhere(path: &str) -> bool {
    let name = paths::file_name(path).to_ascii_lowercase();
    name.starts_with('.') || name.starts_with("licen") || name.starts_with("copying")
}

/// Tools that show a file put a number before each line.
fn without_number(line: &str) -> &str {
    let rest = line
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['\t', '→', '|', ':']).unwrap_or(line)
}

/// Whether most of `text` is in the live file.
fn is_in(text: &str, live: &str, min_bytes: usize) -> bool {
    if text.trim() == live.trim() {
        return text.trim().len() >= MIN_WHOLE_BYTES;
    }
    let mut all_bytes = 0;
    let mut found_bytes = 0;
    for line in text.lines().take(MAX_LINES).map(str::trim) {
        all_bytes += line.len();
        if live.contains(line) {
            found_bytes += line.len();
        }
    }
    found_bytes >= min_bytes && 3 * found_bytes >= 2 * all_bytes
}
