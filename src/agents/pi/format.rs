//! From a file of Pi's to a session.

use std::cell::OnceCell;
use std::path::Path;

use foldhash::HashSet;

use super::entry::{Entry, LINES};
use super::{VARIANT, Variant, branch};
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
use crate::model::{Ending, Header, HistoryBuilder, Loader, Outline, Place, Session, Turn};

pub const NEWEST_VERSION: i64 = 3;

pub struct PiFormat;

impl Format for PiFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(&VARIANT, source).is_ok_and(|opening| opening.is_own))
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(Source::open(path)?)
    }
}

/// What a file's first lines say.
pub struct Opening {
    pub header: Header,
    /// Whether the variant that read the file also wrote it.
    pub is_own: bool,
    created_at: Option<Time>,
    version: i64,
}

impl Opening {
    pub fn read(variant: &Variant, source: &Source) -> Result<Self> {
        // The line before the header is rewritten at each rename, and the header is not.
        let first_title = OnceCell::new();
        let opening = LINES.header(source, |json| {
            let entry = Entry::parse(json).ok()?;
            if entry.title.exists() {
                first_title.get_or_init(|| entry.title.nonblank());
            }
            if !entry.is_header() {
                return None;
            }
            let id = entry.id.id().unwrap_or_else(|| files::stem(source.path()));
            Some(Self {
                header: Header {
                    title: first_title.get().cloned().flatten(),
                    cwd: entry.cwd.nonblank(),
                    branch: annotation::branch(entry.reader_import),
                    ..Header::new(id, source.path())
                },
                is_own: first_title.get().is_some() == variant.is_titled_at_start,
                created_at: entry.timestamp.time(),
                version: entry.version.number().unwrap_or(1),
            })
        })?;
        opening.ok_or_else(|| not_a_transcript(variant.agent.label, source.path()))
    }

    /// The header, with the time of the last activity in the file.
    pub fn dated_header(&self, variant: &Variant, source: &Source) -> Result<Header> {
        let last_activity = LINES.last(source, |json| {
            let entry = Entry::parse(json)?;
            Ok(if (variant.is_activity)(&entry) {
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
    fn of(variant: &Variant, entry: &Entry, turns: &[Turn], place: Place) -> Self {
        let effect = match &*entry.kind.str() {
            "compaction" => Some(Effect::Compacts {
                first_kept: entry.first_kept_entry_id.key(),
                first_kept_line: entry.first_kept_entry_index.number(),
            }),
            kind if variant.clearing_type == Some(kind) => Some(Effect::Compacts {
                first_kept: None,
                first_kept_line: None,
            }),
            "context_edit" if !entry.replacement.exists() => {
                entry.target_id.key().map(Effect::Hides)
            }
            _ if entry.lacks_nested_calls() => Some(Effect::LacksCalls),
            kind if !entry.is_known() && !variant.own_types.contains(&kind) => {
                Some(Effect::Unknown(kind.into()))
            }
            _ => match entry.foreign_role() {
                Some(role) if !variant.own_roles.contains(&&*role) => {
                    Some(Effect::Unknown(format!("message/{role}")))
                }
                _ => (variant.ending)(entry).map(Effect::Ends),
            },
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
            outlines: Outline::of_each(turns, place),
            effect: effect.map(Box::new),
        }
    }
}

pub fn read(source: Source) -> Result<Session> {
    let tree = Tree::read(&VARIANT, &source, |_| ())?;
    let parse = |json: &str, cwd: Option<&str>| Ok(Parsed::turns(Entry::parse(json)?.turns(cwd)));
    let file = RecordFile {
        source,
        folders: tree.header.cwd.clone().into(),
        parse,
    };
    tree.into_session(file)
}

/// A file after the pass over it. A fork can still amend the outlines before they become a history.
pub struct Tree<Sign> {
    pub header: Header,
    pub nodes: Vec<Node>,
    /// What a fork keeps of each entry besides its node.
    pub signs: Vec<Sign>,
    /// The positions of the active branch's nodes, from the root on.
    pub branch: Vec<usize>,
    pub history: HistoryBuilder,
    created_at: Option<Time>,
}

impl<Sign: Send> Tree<Sign> {
    pub fn read(variant: &Variant, source: &Source, sign_in: fn(&Entry) -> Sign) -> Result<Self> {
        let opening = Opening::read(variant, source)?;
        let mut header = opening.dated_header(variant, source)?;
        if !variant.is_titled_at_start {
            header.title = given_name(source)?;
        }
        let mut history = HistoryBuilder::default();
        if opening.version > NEWEST_VERSION {
            history.unknown_version(variant.agent.label, opening.version);
        }

        let mut nodes = Vec::new();
        let mut signs = Vec::new();
        let parse = |json: &str, span| {
            let entry = Entry::parse(json)?;
            let turns = (variant.turns)(&entry, header.cwd.as_deref());
            let node = Node::of(variant, &entry, &turns, Place::from(span));
            Ok((node, sign_in(&entry)))
        };
        let damage = LINES.scan(source, parse, |(node, sign)| {
            nodes.push(node);
            signs.push(sign);
        })?;
        let torn = match damage.malformed {
            0 => TornRecords::default(),
            _ => TornRecords::find(source, "parentId")?,
        };
        damage.report(&mut history.warnings);
        Ok(Self {
            branch: branch::active(&nodes, &torn, &mut history),
            header,
            nodes,
            signs,
            history,
            created_at: opening.created_at,
        })
    }

    pub fn into_session(mut self, loader: impl Loader + 'static) -> Result<Session> {
        add_branch(self.nodes, &self.branch, &mut self.history);
        let mut session = self.history.finish(self.header, loader);
        session.created_at = self.created_at;
        session.titled_by_first_request()
    }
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
