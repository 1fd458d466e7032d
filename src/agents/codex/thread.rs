//! From a thread's rollout files to a session.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::meta::Meta;
use super::record::{LINES, Record};
use super::rollouts::{self, Archived};
use super::{AGENT, calls, copies, names};
use crate::agents::Format;
use crate::agents::folders::Folders;
use crate::agents::records::{Parsed, RecordFile, RecordFiles};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::warning::{Code, Warnings};
use crate::io::jsonl::{Damage, Span};
use crate::io::source::Source;
use crate::model::{Ending, HistoryBuilder, Outline, Place, Session, Subagent, Turn, Voice};

pub struct CodexFormat;

impl Format for CodexFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Meta::read(source).is_ok())
    }

    fn read(&self, env: &Env, path: &Path) -> Result<Session> {
        let root = rollouts::root_of(path, env);
        let mut session = read(path, &root)?;
        let Session {
            header, warnings, ..
        } = &mut session;
        header.title = names::read(&root, Some(&header.id), warnings).remove(&header.id);
        if path.starts_with(&root) {
            let newest = rollouts::newest_of_each(&root, Archived::Included, warnings);
            if let Some(newest) = newest.iter().find(|rollout| rollout.thread == header.id)
                && newest.path.file_name() != path.file_name()
            {
                let message = format!(
                    "The thread was rewound, and goes on in {}.",
                    newest.path.display()
                );
                warnings.add(Code::SupersededFile, message);
            }
        }
        session.titled_by_first_request()
    }
}

/// What the pass over a rollout keeps of one record.
pub struct Entry {
    pub outlines: Vec<Outline>,
    ending: Option<Box<Ending>>,
    pub kind: Kind,
}

pub enum Kind {
    /// A request or a reply, as the user saw it. The key is that of its text.
    Said(Key),
    /// The model's copy of one.
    Copy {
        words: Key,
        /// It starts with markup, as all that the client adds does.
        may_be_context: bool,
    },
    TaskStarted,
    /// The key is that of the goal's text.
    Goal(Key),
    Call(calls::Call),
    Output(calls::Output),
    /// The event of a command or a patch, which has both the call with this id and its result.
    Ran(Key),
    /// The user took back this many requests.
    Rollback(usize),
    Subagent {
        call: Key,
        thread: String,
    },
    /// The thread works in this folder from now on.
    Folder(String),
    Unknown(String),
    Other,
}

impl Entry {
    fn of(record: &Record, place: Place, cwd: Option<&str>) -> Self {
        let turns = record.turns(cwd);
        Self {
            outlines: Outline::of_each(&turns, place),
            ending: record.ending().map(Box::new),
            kind: Kind::of(record, turns.first()),
        }
    }

    pub fn is_in(&self, voice: Voice) -> bool {
        self.outlines
            .first()
            .is_some_and(|outline| outline.voice == voice)
    }

    fn is_empty(&self) -> bool {
        matches!(self.kind, Kind::Other) && self.outlines.is_empty() && self.ending.is_none()
    }
}

impl Kind {
    fn of(record: &Record, turn: Option<&Turn>) -> Self {
        let body = record.body();
        let id = || Key::of(&body.any_id().unwrap_or_default());
        match (&*record.kind.str(), &*body.kind.str(), turn) {
            (kind, _, _) if !record.is_known() => Self::Unknown(kind.into()),
            ("turn_context", _, _) => body.cwd.nonblank().map_or(Self::Other, Self::Folder),
            ("event_msg", "thread_rolled_back", _) => {
                Self::Rollback(body.num_turns.number().unwrap_or(0).max(0) as usize)
            }
            ("event_msg", "SubAgentActivity", _) => Self::Subagent {
                call: id(),
                thread: body.agent_thread_id.str().into(),
            },
            ("event_msg", "task_started" | "turn_started", _) => Self::TaskStarted,
            (_, _, None) => Self::Other,
            ("event_msg", "thread_goal_updated", Some(goal)) => Self::Goal(Key::of(&goal.text)),
            ("event_msg", _, Some(turn)) if turn.calls.is_empty() => {
                Self::Said(Key::of(&turn.text))
            }
            ("event_msg", _, Some(_)) => Self::Ran(id()),
            (_, "message", Some(turn)) if copies::has_event_too(turn) => Self::Copy {
                words: Key::of(&turn.text),
                may_be_context: turn.voice != Voice::Reply && turn.text.starts_with(['<', '#']),
            },
            (_, _, Some(turn)) => match (&turn.calls[..], &turn.results[..]) {
                ([call], _) => Self::Call(calls::Call::of(id(), call)),
                (_, [output]) => {
                    Self::Output(calls::Output::of(id(), output, body.tells_exit_status()))
                }
                _ => Self::Other,
            },
        }
    }
}

/// Reads the thread whose newest file is at `path`, in the store at `root`. It gets no title.
pub fn read(path: &Path, root: &Path) -> Result<Session> {
    let (source, meta) = rollouts::open(path)?;
    let header = meta.dated_header(&source)?;
    let mut history = HistoryBuilder::default();
    if !matches!(&*meta.history_mode, "" | "legacy" | "paginated") {
        history.unknown_version(AGENT.label, &meta.history_mode);
    }

    let mut entries = Vec::new();
    let mut worked_in = Vec::from_iter(header.cwd.clone());
    let mut files = Vec::new();
    for (file, part) in (0..).zip(rollouts::parts(source, &meta, root, &mut history.warnings)) {
        let own_ordinals = meta.first_own_ordinal..part.end_ordinal;
        let mut scan = Scan::of(&part.source, file, &own_ordinals, &part.cwd.into())?;
        // The pass runs on all cores, so it can follow the folders only once they are known.
        if scan.folders.have_changed() {
            scan = Scan::of(&part.source, file, &own_ordinals, &scan.folders)?;
        }
        scan.damage.report(&mut history.warnings);
        for entry in scan.entries {
            match entry.kind {
                Kind::Unknown(kind) => history.skip_unknown(kind),
                _ => entries.push(entry),
            }
        }
        for folder in scan.folders.all() {
            if !worked_in.contains(folder) {
                worked_in.push(folder.clone());
            }
        }
        files.push(RecordFile {
            source: part.source,
            folders: scan.folders,
            parse: |json, cwd| Ok(Parsed::turns(Record::parse(json)?.turns(cwd))),
        });
    }

    copies::remove(&mut entries);
    let mut entries = without_rolled_back(entries);
    calls::join(&mut entries);
    let is_compacted = entries.iter().any(|entry| entry.is_in(Voice::Summary));
    let spawns = add_entries(entries, &mut history);
    let root = root.to_owned();
    history.find_subagents_with(move |_, warnings| find_subagents(&spawns, &root, warnings));

    let mut session = history.finish(header, RecordFiles(files));
    if is_compacted && session.history.summary()?.is_none() {
        session.warnings.add(
            Code::SummaryUnavailable,
            "The last compaction's summary is encrypted. The turns before it are still there.",
        );
    }
    Ok(Session {
        created_at: meta.created_at,
        worked_in,
        is_subagent: meta.is_subagent,
        ..session
    })
}

/// What a pass over one rollout found.
struct Scan {
    entries: Vec<Entry>,
    folders: Folders,
    damage: Damage,
}

impl Scan {
    fn of(source: &Source, file: u16, ordinals: &Range<i64>, known: &Folders) -> Result<Self> {
        let parse = |json: &str, span: Span| {
            let record = Record::parse(json)?;
            let ordinal = record.ordinal.number();
            if ordinal.is_some_and(|ordinal| !ordinals.contains(&ordinal)) {
                return Ok(None);
            }
            let place = Place {
                file,
                ..Place::from(span)
            };
            let entry = Entry::of(&record, place, known.at(span.offset));
            Ok(Some((span.offset, entry)))
        };
        let mut entries = Vec::new();
        let mut folders = Folders::from(known.at(0).map(str::to_owned));
        let damage = LINES.scan(source, parse, |found| {
            let Some((offset, entry)) = found else {
                return;
            };
            match entry.kind {
                Kind::Folder(folder) => folders.change_at(offset, folder),
                _ if entry.is_empty() => {}
                _ => entries.push(entry),
            }
        })?;
        Ok(Self {
            entries,
            folders,
            damage,
        })
    }
}

fn without_rolled_back(entries: Vec<Entry>) -> Vec<Entry> {
    let mut kept = Vec::with_capacity(entries.len());
    let mut request_positions: Vec<usize> = Vec::new();
    for entry in entries {
        if let Kind::Rollback(count) = entry.kind {
            let dropped =
                request_positions.split_off(request_positions.len().saturating_sub(count));
            if let Some(first_dropped) = dropped.first() {
                kept.truncate(*first_dropped);
            }
            continue;
        }
        if entry.is_in(Voice::Request) {
            request_positions.push(kept.len());
        }
        kept.push(entry);
    }
    kept
}

/// A subagent that the thread started.
struct Spawn {
    thread: String,
    turn: usize,
}

fn add_entries(entries: Vec<Entry>, history: &mut HistoryBuilder) -> Vec<Spawn> {
    let mut call_turns: HashMap<Key, usize> = HashMap::default();
    let mut spawned = Vec::new();
    for Entry {
        outlines,
        ending,
        kind,
    } in entries
    {
        // A command that the user stopped is written after the interruption.
        let may_be_late = matches!(kind, Kind::Ran(_));
        match kind {
            Kind::Call(call) if !outlines.is_empty() => {
                call_turns.entry(call.id).or_insert(history.position());
            }
            Kind::Subagent { call, thread }
            | Kind::Output(calls::Output {
                id: call,
                subagent: Some(thread),
                ..
            }) => {
                spawned.push((call, thread));
            }
            _ => {}
        }
        for outline in outlines {
            if may_be_late {
                history.push_late(outline);
            } else {
                history.push(outline);
            }
        }
        if let Some(ending) = ending {
            history.end(*ending);
        }
    }
    let spawn = |(call, thread)| {
        Some(Spawn {
            thread,
            turn: *call_turns.get(&call)?,
        })
    };
    spawned.into_iter().filter_map(spawn).collect()
}

fn find_subagents(spawns: &[Spawn], root: &Path, warnings: &mut Warnings) -> Vec<Subagent> {
    if spawns.is_empty() {
        return Vec::new();
    }
    let rollouts = rollouts::newest_of_each(root, Archived::Included, warnings);
    let paths: HashMap<String, PathBuf> = rollouts
        .into_iter()
        .map(|rollout| (rollout.thread, rollout.path))
        .collect();
    let subagent = |Spawn { thread, turn }: &Spawn| {
        let Some(path) = paths.get(thread).cloned() else {
            return Subagent::missing(thread);
        };
        let root = root.to_owned();
        Subagent::found(thread, move || read(&path, &root)).under_turn(*turn)
    };
    spawns.iter().map(subagent).collect()
}
