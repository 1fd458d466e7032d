//! From a file of Pi's to a session.

use std::path::Path;

use foldhash::HashSet;

use super::entry::{Entry, LINES};
use super::{AGENT, branch};
use crate::agents::format::not_a_transcript;
use crate::agents::records::{Parsed, RecordFile};
use crate::agents::torn::TornRecords;
use crate::agents::{Format, annotation};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::time::Time;
use crate::base::warning::Code;
use crate::io::files;
use crate::io::source::Source;
use crate::model::{Ending, Header, HistoryBuilder, Outline, Place, Session};

pub const NEWEST_VERSION: i64 = 3;

pub struct PiFormat;

impl Format for PiFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(source).is_ok())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(Source::open(path)?)
    }
}

/// What a file's first line says.
pub struct Opening {
    pub header: Header,
    created_at: Option<Time>,
    version: i64,
}

impl Opening {
    pub fn read(source: &Source) -> Result<Self> {
        let opening = LINES.header(source, |json| {
            let entry = Entry::parse(json).ok().filter(Entry::is_header)?;
            let id = entry.id.id().unwrap_or_else(|| files::stem(source.path()));
            Some(Self {
                header: Header {
                    cwd: entry.cwd.nonblank(),
                    branch: annotation::branch(entry.reader_import),
                    ..Header::new(id, source.path())
                },
                created_at: entry.timestamp.time(),
                version: entry.version.number().unwrap_or(1),
            })
        })?;
        opening.ok_or_else(|| not_a_transcript(AGENT.label, source.path()))
    }

    /// The header, with the time of the last activity in the file.
    pub fn dated_header(&self, source: &Source) -> Result<Header> {
        let last_activity = LINES.last(source, |json| {
            let entry = Entry::parse(json)?;
            Ok(if entry.is_activity() {
                entry.timestamp.time()
            } else {
                None
            })
        })?;
        Ok(Header {
            updated_at: last_activity.or(self.created_at.clone()),
            ..self.header.clone()
        })
    }
}

/// The session's name, unless the last rename cleared it.
pub fn given_name(source: &Source) -> Result<Option<String>> {
    let last_rename = LINES.last_with(source, "\"session_info\"", |json| {
        let entry = Entry::parse(json)?;
        Ok(entry.kind.is("session_info").then(|| entry.name.nonblank()))
    })?;
    Ok(last_rename.flatten())
}

/// What the pass over the file keeps of an entry.
pub struct Node {
    pub id: Option<Key>,
    pub parent: Option<Key>,
    pub offset: u64,
    pub outlines: Vec<Outline>,
    effect: Option<Box<Effect>>,
}

/// What an entry does besides holding a turn.
enum Effect {
    Ends(Ending),
    /// A compaction keeps the entries from this one on. Version 1 names it by its line.
    Compacts {
        first_kept: Option<Key>,
        first_kept_line: Option<i64>,
    },
    Hides(Key),
    LacksCalls,
    Unknown(String),
}

impl Node {
    fn of(entry: &Entry, place: Place, cwd: Option<&str>) -> Self {
        let effect = match &*entry.kind.str() {
            "compaction" => Some(Effect::Compacts {
                first_kept: entry.first_kept_entry_id.key(),
                first_kept_line: entry.first_kept_entry_index.number(),
            }),
            "context_edit" if !entry.replacement.exists() => {
                entry.target_id.key().map(Effect::Hides)
            }
            _ if entry.lacks_nested_calls() => Some(Effect::LacksCalls),
            kind if !entry.is_known() => Some(Effect::Unknown(kind.into())),
            _ => entry.ending().map(Effect::Ends),
        };
        Self {
            // The header's id is the session's, and no entry's parent.
            id: if entry.is_header() {
                None
            } else {
                entry.id.key()
            },
            parent: entry.parent_id.key(),
            offset: place.offset,
            outlines: Outline::of_each(&entry.turns(cwd), place),
            effect: effect.map(Box::new),
        }
    }
}

pub fn read(source: Source) -> Result<Session> {
    let opening = Opening::read(&source)?;
    let header = Header {
        title: given_name(&source)?,
        ..opening.dated_header(&source)?
    };
    let mut history = HistoryBuilder::default();
    if opening.version > NEWEST_VERSION {
        history.unknown_version(AGENT.label, opening.version);
    }

    let cwd = header.cwd.clone();
    let mut nodes = Vec::new();
    let node = |json: &str, span| {
        Ok(Node::of(
            &Entry::parse(json)?,
            Place::from(span),
            cwd.as_deref(),
        ))
    };
    let damage = LINES.scan(&source, node, |node| nodes.push(node))?;
    let torn = match damage.malformed {
        0 => TornRecords::default(),
        _ => TornRecords::find(&source, "parentId")?,
    };
    damage.report(&mut history.warnings);
    let branch = branch::active(&nodes, &torn, &mut history);
    add_branch(nodes, &branch, &mut history);

    let parse = |json: &str, cwd: Option<&str>| Ok(Parsed::turns(Entry::parse(json)?.turns(cwd)));
    let file = RecordFile {
        source,
        folders: cwd.into(),
        parse,
    };
    let mut session = history.finish(header, file);
    session.created_at = opening.created_at;
    session.titled_by_first_request()
}

fn add_branch(mut nodes: Vec<Node>, branch: &[usize], history: &mut HistoryBuilder) {
    let mut hidden = HashSet::default();
    for at in branch {
        if let Some(Effect::Hides(target)) = nodes[*at].effect.as_deref() {
            hidden.insert(*target);
        }
    }
    // For each entry of the branch so far, the number of turns before it.
    let mut turns_before = Vec::with_capacity(branch.len());
    let mut last_compaction = None;
    for (order, at) in branch.iter().enumerate() {
        turns_before.push(history.position());
        let node = &mut nodes[*at];
        let is_hidden = node.id.is_some_and(|id| hidden.contains(&id));
        if !is_hidden {
            for outline in node.outlines.drain(..) {
                history.push(outline);
            }
        }
        match node.effect.take().map(|effect| *effect) {
            Some(Effect::Ends(ending)) => history.end(ending),
            Some(Effect::Unknown(kind)) => history.skip_unknown(kind),
            Some(Effect::Compacts {
                first_kept,
                first_kept_line,
            }) => {
                last_compaction = Some((order, first_kept, first_kept_line));
            }
            Some(Effect::LacksCalls) => history.warnings.add(
                Code::TranscriptContentUnavailable,
                "A script made calls that Pi did not keep, so some of its edits may not be listed.",
            ),
            Some(Effect::Hides(_)) | None => {}
        }
    }
    if let Some((order, id, line)) = last_compaction {
        let is_first_kept = |at: &usize| match id {
            Some(_) => nodes[*at].id == id,
            None => line == Some(*at as i64),
        };
        let kept_from = branch[..order]
            .iter()
            .rposition(is_first_kept)
            .unwrap_or(order);
        history.compact_before(turns_before[kept_from]);
    }
}
