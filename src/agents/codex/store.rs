//! Where Codex keeps its threads and their names.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::Codex;
use super::record::{FORMAT, Record};
use crate::agents::{files, not_a_transcript, sqlite};
use crate::env::Env;
use crate::error::Result;
use crate::json::Json;
use crate::jsonl::{Format, Source};
use crate::session::Header;
use crate::time::Time;
use crate::warning::Warnings;

pub fn root(env: &Env) -> PathBuf {
    env.folder("CODEX_HOME", ".codex")
}

/// The store that a rollout lies in, which need not be this user's.
pub fn root_of(rollout: &Path, env: &Env) -> PathBuf {
    let sessions = rollout
        .ancestors()
        .take(5)
        .find(|folder| folder.ends_with("sessions") || folder.ends_with("archived_sessions"));
    sessions.and_then(Path::parent).map_or_else(|| root(env), Path::to_owned)
}

pub struct Rollout {
    pub path: PathBuf,
    pub thread: String,
    /// The last id in the name: the thread's own, or a later one after a rewind. They sort by time.
    segment: String,
}

impl Rollout {
    fn named(name: &str, path: PathBuf) -> Option<Self> {
        let stem = name.trim_end_matches(".zst").strip_suffix(".jsonl")?.strip_prefix("rollout-")?;
        let (first, segment) = stem.split_once('_').unwrap_or((stem, ""));
        let thread = first.get(first.len().checked_sub(36)?..)?;
        Some(Self { path, thread: thread.into(), segment: if segment.is_empty() { thread } else { segment }.into() })
    }
}

fn rollouts_below(folder: &Path, depth: usize, warnings: &mut Warnings, found: &mut Vec<Rollout>) {
    for (name, path) in files::entries(folder, warnings) {
        if name.starts_with("rollout-") {
            found.extend(Rollout::named(&name, path));
        } else if depth > 0 {
            rollouts_below(&path, depth - 1, warnings, found);
        }
    }
}

fn rollouts(root: &Path, with_archived: bool, warnings: &mut Warnings) -> Vec<Rollout> {
    let mut found = Vec::new();
    for folder in ["sessions"].into_iter().chain(with_archived.then_some("archived_sessions")) {
        rollouts_below(&root.join(folder), 3, warnings, &mut found);
    }
    found
}

/// Each thread's newest file.
pub fn live_rollouts(root: &Path, with_archived: bool, warnings: &mut Warnings) -> Vec<Rollout> {
    let mut all = rollouts(root, with_archived, warnings);
    all.sort_by(|a, b| {
        (&a.thread, b.segment != b.thread, &b.segment, &a.path).cmp(&(
            &b.thread,
            a.segment != a.thread,
            &a.segment,
            &b.path,
        ))
    });
    all.dedup_by(|next, kept| next.thread == kept.thread);
    all
}

/// A rollout's first record.
pub struct Meta {
    /// Its time is the thread's start.
    pub header: Header,
    pub is_subagent: bool,
    pub history_mode: String,
    /// The segment that it carries on from, and the ordinal at which it leaves that.
    pub base: Option<(String, i64)>,
    pub first_own_ordinal: i64,
}

impl Meta {
    pub fn read(source: &Source) -> Result<Self> {
        let meta = FORMAT.first_of_few(source, |json| {
            let record = Record::parse(json).ok().filter(|record| record.kind.is("session_meta"))?;
            let meta = &record.payload;
            let header = Header {
                source: if meta.source.is("cli") {
                    "codex-cli"
                } else if meta.source.is("vscode") {
                    "codex-vscode"
                } else {
                    "codex"
                },
                id: meta.id.id()?,
                cwd: meta.cwd.string(),
                branch: meta.git.get("branch").string(),
                updated_at: meta.timestamp.time().or_else(|| record.timestamp.time()),
                ..Header::of("codex", source.path())
            };
            Some(Self {
                header,
                is_subagent: meta.thread_source.is("subagent") || meta.source.get("subagent").exists(),
                history_mode: meta.history_mode.str().into(),
                base: meta
                    .history_base
                    .get("thread_id")
                    .string()
                    .zip(meta.history_base.get("end_ordinal_exclusive").number()),
                first_own_ordinal: meta.subagent_history_start_ordinal.number().unwrap_or(0),
            })
        });
        meta?.ok_or_else(|| not_a_transcript(&Codex, source.path()))
    }
}

pub fn last_activity(source: &Source) -> Result<Option<Time>> {
    FORMAT.last(source, |json| Record::parse(json).map(|record| record.timestamp.time()))
}

/// The files that make up a thread, oldest first, each with its folder and the ordinal at which it stops counting.
pub fn with_bases(
    source: Source,
    meta: &Meta,
    root: &Path,
    warnings: &mut Warnings,
) -> Vec<(Source, Option<String>, i64)> {
    let (mut base, mut all, mut seen) = (meta.base.clone(), Vec::new(), HashSet::default());
    if base.is_some() {
        rollouts_below(crate::atomic::folder_of(source.path()), 0, warnings, &mut all);
        all.extend(rollouts(root, true, warnings));
    }
    let mut files = vec![(source, meta.header.cwd.clone(), i64::MAX)];
    while let Some((segment, end)) =
        base.take().filter(|(segment, _)| seen.insert(segment.clone()) && seen.len() < usize::from(u16::MAX))
    {
        let found = all.iter().find(|rollout| rollout.segment == segment).and_then(|rollout| {
            warnings.skip_session(Source::open(&rollout.path).and_then(|source| Ok((Meta::read(&source)?, source))))
        });
        let Some((meta, source)) = found else {
            warnings.add(
                "earlier_history_unavailable",
                format!("The session carries on from rollout {segment}, which is not in the store."),
            );
            break;
        };
        base = meta.base;
        files.push((source, meta.header.cwd, end.min(files[files.len() - 1].2)));
    }
    files.reverse();
    files
}

/// The names of the threads, or of one. They are never in a rollout. Without the database, the index has most.
pub fn names(root: &Path, only: Option<&str>, warnings: &mut Warnings) -> HashMap<String, String> {
    let mut names = HashMap::default();
    if let Ok(index) = Source::open(&root.join("session_index.jsonl")) {
        let parse = |json: &str, _| {
            serde_json::from_str::<Json>(json).map(|line| line.get("id").string().zip(line.get("thread_name").string()))
        };
        warnings.skip_session(Format(&["thread_name"]).scan(&index, parse, |name| names.extend(name)));
    }
    let version = |name: &str| name.strip_prefix("state_")?.strip_suffix(".sqlite")?.parse::<u32>().ok();
    let newest =
        files::entries(root, warnings).into_iter().filter_map(|(name, path)| Some((version(&name)?, path))).max();
    let Some((_, path)) = newest else { return names };
    let read = sqlite::read(&path, |database| {
        // Older clients have no `name`, and rename a thread by overwriting its first prompt in `title`.
        let name = if sqlite::has_column(database, "threads", "name")? { "name" } else { "NULL" };
        let renamed = if sqlite::has_column(database, "threads", "first_user_message")? {
            "iif(first_user_message NOT IN ('', title), title, NULL)"
        } else {
            "NULL"
        };
        let filter = if only.is_some() { "id = ?1" } else { "?1 IS NULL" };
        let mut query = database
            .prepare(&format!("SELECT id, {name}, iif({name} IS NULL, {renamed}, NULL) FROM threads WHERE {filter}"))?;
        let mut rows = query.query([only])?;
        while let Some(row) = rows.next()? {
            match [0, 1, 2].map(|column| sqlite::text(row, column)) {
                [id, name, _] if !name.is_empty() => drop(names.insert(id, name)),
                [id, _, title] if !title.is_empty() => _ = names.entry(id).or_insert(title),
                _ => {}
            }
        }
        Ok(())
    });
    if let Err(error) = read {
        warnings.add("names_unavailable", format!("Some of Codex's session names may be missing: {error}"));
    }
    names
}
