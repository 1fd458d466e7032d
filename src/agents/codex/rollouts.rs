//! The rollout files in a store, and which of them make up a thread.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::ROOT;
use super::meta::Meta;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::{Code, Warnings};
use crate::io::files::{self, Entry};
use crate::io::source::Source;

/// Rollouts lie in folders for the year, the month and the day.
const FOLDER_DEPTH: usize = 3;
const UUID_LEN: usize = 36;

/// A file called `rollout-<time>-<thread>.jsonl`, or after a rewind `…<thread>_<segment>.jsonl`.
pub struct Rollout {
    pub path: PathBuf,
    pub thread: String,
    /// For a thread's first file, this is the thread's id. Later ones sort by time.
    segment: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Archived {
    Included,
    LeftOut,
}

impl Rollout {
    fn named(Entry { name, path }: Entry) -> Option<Self> {
        let stem = name.trim_end_matches(".zst").strip_suffix(".jsonl")?;
        let (start, segment) = stem.split_once('_').unwrap_or((stem, ""));
        let thread = start.get(start.len().checked_sub(UUID_LEN)?..)?;
        let segment = if segment.is_empty() { thread } else { segment };
        Some(Self {
            path,
            thread: thread.into(),
            segment: segment.into(),
        })
    }
}

/// The store that a rollout lies in, which need not be this user's.
pub fn root_of(rollout: &Path, env: &Env) -> PathBuf {
    let is_top =
        |folder: &&Path| folder.ends_with("sessions") || folder.ends_with("archived_sessions");
    let top_folder = rollout.ancestors().take(FOLDER_DEPTH + 2).find(is_top);
    match top_folder.and_then(Path::parent) {
        Some(root) => root.to_owned(),
        None => ROOT.locate(env),
    }
}

/// Each thread's newest file.
pub fn newest_of_each(root: &Path, archived: Archived, warnings: &mut Warnings) -> Vec<Rollout> {
    fn newest_first(rollout: &Rollout) -> impl Ord {
        let is_first_file = rollout.segment == rollout.thread;
        (
            &rollout.thread,
            is_first_file,
            Reverse(&rollout.segment),
            &rollout.path,
        )
    }
    let mut rollouts = all(root, archived, warnings);
    rollouts.sort_by(|a, b| newest_first(a).cmp(&newest_first(b)));
    rollouts.dedup_by(|next, kept| next.thread == kept.thread);
    rollouts
}

fn all(root: &Path, archived: Archived, warnings: &mut Warnings) -> Vec<Rollout> {
    let mut rollouts = below(&root.join("sessions"), FOLDER_DEPTH, warnings);
    if archived == Archived::Included {
        rollouts.extend(below(
            &root.join("archived_sessions"),
            FOLDER_DEPTH,
            warnings,
        ));
    }
    rollouts
}

fn below(folder: &Path, depth: usize, warnings: &mut Warnings) -> Vec<Rollout> {
    let mut rollouts = Vec::new();
    for entry in files::entries(folder, warnings) {
        if entry.name.starts_with("rollout-") {
            rollouts.extend(Rollout::named(entry));
        } else if depth > 0 {
            rollouts.extend(below(&entry.path, depth - 1, warnings));
        }
    }
    rollouts
}

/// One of the files that make up a thread.
pub struct Part {
    pub source: Source,
    pub cwd: Option<String>,
    /// The first of its records that no longer counts.
    pub end_ordinal: i64,
}

/// The rollout in `source` and those that it carries on from, oldest first.
pub fn parts(source: Source, meta: &Meta, root: &Path, warnings: &mut Warnings) -> Vec<Part> {
    let mut candidates = Vec::new();
    if meta.base.is_some() {
        candidates = below(files::folder_of(source.path()), 0, warnings);
        candidates.extend(all(root, Archived::Included, warnings));
    }
    let mut end_ordinal = i64::MAX;
    let mut parts = vec![Part {
        source,
        cwd: meta.header.cwd.clone(),
        end_ordinal,
    }];
    let mut next = meta.base.clone();
    let mut seen = HashSet::default();
    // A turn's place has 16 bits for the number of its file.
    while let Some(base) = next
        && seen.insert(base.segment.clone())
        && parts.len() < usize::from(u16::MAX)
    {
        let rollout = candidates
            .iter()
            .find(|rollout| rollout.segment == base.segment);
        let opened = rollout.and_then(|rollout| warnings.skip_unreadable(open(&rollout.path)));
        let Some((source, meta)) = opened else {
            let segment = base.segment;
            warnings.add(
                Code::EarlierHistoryUnavailable,
                format!(
                    "The session carries on from rollout {segment}, which is not in the store."
                ),
            );
            break;
        };
        end_ordinal = end_ordinal.min(base.end_ordinal);
        parts.push(Part {
            source,
            cwd: meta.header.cwd,
            end_ordinal,
        });
        next = meta.base;
    }
    parts.reverse();
    parts
}

pub fn open(path: &Path) -> Result<(Source, Meta)> {
    let source = Source::open(path)?;
    let meta = Meta::read(&source)?;
    Ok((source, meta))
}
