//! From a dsh log to a session.

use std::ops::RangeInclusive;
use std::path::Path;

use memchr::memmem::Finder;

use super::event::{Event, LINES};
use super::{AGENT, jobs, store};
use crate::agents::folders::Folders;
use crate::agents::format::not_a_transcript;
use crate::agents::jobs::{Jobs, News};
use crate::agents::records::{Parsed, RecordFile};
use crate::agents::{Format, Scope, annotation};
use crate::base::digest;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::source::Source;
use crate::model::{Ending, Header, HistoryBuilder, Outline, Place, Session, Subagent};

pub const KNOWN_VERSIONS: [i64; 2] = [0, 4];

pub struct DshFormat;

impl Format for DshFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(source).is_ok())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(Source::open(path)?)
    }
}

/// What a log's first line says.
pub struct Opening {
    pub header: Header,
    pub created_at: Option<Time>,
    pub version: i64,
    /// For a subagent, the id of the session that started it.
    pub parent: Option<String>,
}

impl Opening {
    pub fn read(source: &Source) -> Result<Self> {
        let opening = LINES.header(source, |json| {
            let event = Event::parse(json).ok()?;
            if !event.kind.is("session") || !event.created_at.exists() {
                return None;
            }
            let header = Header::new(event.id.id()?, source.path());
            Some(Self {
                header: Header {
                    cwd: event.cwd.nonblank(),
                    ..header
                },
                created_at: event.created_at.time(),
                version: event.version.number().unwrap_or(0),
                parent: event
                    .origin
                    .is("subagent")
                    .then(|| event.parent_session.str().into()),
            })
        })?;
        opening.ok_or_else(|| not_a_transcript(AGENT.label, source.path()))
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        Self::read(&Source::open_start(path)?)
    }
}

pub fn last_activity(source: &Source) -> Result<Option<Time>> {
    LINES.last(source, |json| {
        let event = Event::parse(json)?;
        Ok(if event.is_seen_by_model() {
            event.time.time()
        } else {
            None
        })
    })
}

pub fn given_title(source: &Source) -> Result<Option<String>> {
    LINES.last_with(source, "title\"", |json| {
        let event = Event::parse(json)?;
        Ok(if event.kind.is("session/title") {
            event.data.title.nonblank()
        } else {
            None
        })
    })
}

/// dsh records no branch, and refuses a header that has one. An import has it in its last notice.
pub fn imported_branch(header: &Header) -> Result<Option<String>> {
    if !digest::is_import_id(&header.id) {
        return Ok(None);
    }
    LINES.last_with(&Source::open(&header.path)?, "\"branch\"", |json| {
        Ok(annotation::branch(Event::parse(json)?.data.reader_import))
    })
}

/// What the pass over a log keeps of an event.
struct Entry {
    seq: i64,
    outlines: Vec<Outline>,
    news: Option<News>,
    replaces: Option<RangeInclusive<i64>>,
    ending: Option<Box<Ending>>,
    unknown_kind: Option<String>,
}

pub fn read(source: Source) -> Result<Session> {
    let opening = Opening::read(&source)?;
    let header = Header {
        title: given_title(&source)?,
        branch: imported_branch(&opening.header)?,
        updated_at: last_activity(&source)?.or(opening.created_at.clone()),
        ..opening.header
    };
    let mut history = HistoryBuilder::default();
    if !KNOWN_VERSIONS.contains(&opening.version) {
        history.unknown_version(AGENT.label, opening.version);
    }
    let log = RecordFile {
        folders: folders_of(&source, header.cwd.clone())?,
        source,
        parse: |json, cwd| Ok(Parsed::turns(Event::parse(json)?.turns(cwd))),
    };
    add_events(&log, &mut history)?;
    history.find_children_with(&header, children);

    let mut session = history.finish(header, log);
    session.created_at = opening.created_at;
    session.is_subagent = opening.parent.is_some();
    session.titled_by_first_request()
}

/// The pass over the log needs these beforehand, because it runs on all cores.
fn folders_of(source: &Source, first: Option<String>) -> Result<Folders> {
    const CHANGE: &str = "working-directory/change";
    let folder_in = |json: &str| {
        let event = Event::parse(json)?;
        if !event.kind.is(CHANGE) {
            return Ok(None);
        }
        Ok(event.data.cwd.nonblank())
    };
    let needle = Finder::new(CHANGE);
    let mut folders = Folders::from(first);
    source.find_forward(|block| {
        for line in block.lines_with(&needle) {
            for folder in LINES.records(line, folder_in).into_iter().flatten() {
                folders.change_at(line.offset, folder);
            }
        }
        None::<()>
    })?;
    Ok(folders)
}

fn add_events(log: &RecordFile, history: &mut HistoryBuilder) -> Result<()> {
    let parse = |json: &str, span| {
        let event = Event::parse(json)?;
        let place = Place::from(span);
        let turns = event.turns(log.folders.at(place.offset));
        Ok(Entry {
            seq: event.seq.number().unwrap_or(0),
            outlines: Outline::of_each(&turns, place),
            news: turns.last().and_then(jobs::news_in),
            replaces: event.replaces(),
            ending: event.ending().map(Box::new),
            unknown_kind: event.is_unknown().then(|| event.kind.str().into()),
        })
    };
    let mut seq_of_turn = Vec::new();
    let mut replaced = Vec::new();
    let mut jobs = Jobs::default();
    let damage = LINES.scan(&log.source, parse, |mut entry| {
        if let Some(outline) = entry.outlines.last_mut() {
            replaced.extend(entry.replaces);
            if let Some(news) = entry.news {
                jobs.take(news, outline);
            }
        }
        for outline in entry.outlines {
            history.push(outline);
        }
        seq_of_turn.resize(history.position(), entry.seq);
        if let Some(ending) = entry.ending {
            history.end(*ending);
        }
        if let Some(kind) = entry.unknown_kind {
            history.skip_unknown(kind);
        }
    })?;
    damage.report(&mut history.warnings);

    // A later compaction starts at the checkpoint of the one before, which was written after the
    // turns that it kept. So it is the span of them all that is out of the context.
    if let Some(first) = replaced.iter().map(RangeInclusive::start).min()
        && let Some(last) = replaced.iter().map(RangeInclusive::end).max()
    {
        history.compact_before(seq_of_turn.partition_point(|seq| seq <= last));
        history.keep_in_context(0..seq_of_turn.partition_point(|seq| seq < first));
    }
    Ok(())
}

/// A subagent's log is in the same project folder as its parent's, and names that parent.
fn children(parent: &Header, warnings: &mut Warnings) -> Vec<Subagent> {
    let Some(project_folder) = parent.path.ancestors().nth(2) else {
        return Vec::new();
    };
    let mut children = Vec::new();
    for log in store::logs_in(project_folder, Scope::All, warnings) {
        if let Ok(opening) = Opening::of_file(&log)
            && opening.parent.as_ref() == Some(&parent.id)
        {
            children.push(Subagent::found(opening.header.id, move || {
                read(Source::open(&log)?)
            }));
        }
    }
    children
}
