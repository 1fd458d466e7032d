//! The one pass over a transcript, which keeps a few dozen bytes of each record.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::queue::Operation;
use super::record::{LINES, Record};
use super::subagents::{Launch, Traces};
use super::titles::Titles;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::paths;
use crate::base::warning::Code;
use crate::io::json::Json;
use crate::io::jsonl::Span;
use crate::io::source::Source;
use crate::model::{HistoryBuilder, Outline, Place, Voice};

#[derive(Default)]
pub struct Index {
    /// In the file's order. A record that was written again has its first position and its last
    /// content.
    pub nodes: Vec<Node>,
    positions: HashMap<Key, u32>,
    pub boundaries: HashMap<Key, Boundary>,
    pub leaf_hint: Option<LeafHint>,
    /// For each rewind's marker, how many nodes came before it.
    pub rewinds: Vec<usize>,
    pub queue: Vec<(Moment, Operation)>,
    /// Clients that store attachments also say why a prompt left the queue.
    pub has_attachments: bool,
    /// The records that the client took out of the history.
    pub snipped: HashSet<Key>,
    /// The calls whose output the client has since replaced.
    pub cleared: HashSet<Key>,
    /// The paths of the client's own plan files.
    pub plan_files: HashSet<Key>,
    /// The requests that came with a plan.
    pub given_plans: Vec<Place>,
    pub titles: Titles,
    /// The folder that the session was moved to.
    pub relocated: Option<String>,
    /// The first record that was written in each folder.
    pub folders: Vec<Place>,
    pub subagents: Traces,
    pub has_known_record: bool,
}

/// A record that is a link in the chain of parents.
pub struct Node {
    pub id: Key,
    pub parent: Option<Key>,
    /// The `message.id` that the records of one reply share.
    pub reply: Option<Key>,
    pub kind: Kind,
    /// Its place and, if it is shown, its turn.
    pub outline: Outline,
    pub is_shown: bool,
    /// Whether it tells how the session ended, should nothing follow it.
    pub may_end: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    User,
    Assistant,
    System,
    /// A compaction.
    Boundary,
    /// An attachment, progress, or a record of unknown type.
    Link,
}

/// What a compaction says of the history before it.
pub struct Boundary {
    pub logical_parent: Option<Key>,
    /// The records that stay in the context as they were.
    pub preserved: Vec<Key>,
    /// Older clients name only the two ends of that stretch.
    pub segment: Option<Segment>,
    /// With "summarize from here", the preserved records come before the summary.
    pub keeps_start: bool,
}

#[derive(Clone, Copy)]
pub struct Segment {
    pub head: Option<Key>,
    pub tail: Option<Key>,
}

/// A `last-prompt` record's word on which branch is live.
#[derive(Clone, Copy)]
pub struct LeafHint {
    pub leaf: Option<Key>,
    /// The user chose that branch, by rewinding.
    pub is_explicit: bool,
    pub nodes_before: usize,
}

/// When a record that is not in the chain was written.
#[derive(Clone, Copy)]
pub struct Moment {
    pub place: Place,
    /// The position of the last node before it, links aside. The record belongs to that branch.
    pub anchor: Option<usize>,
}

impl Node {
    pub fn says(&self, voice: Voice) -> bool {
        self.is_shown && self.outline.voice == voice
    }

    /// Whether it opens a turn of the conversation. Words that come with a result, or in
    /// mid-turn, do not.
    pub fn is_prompt(&self) -> bool {
        self.says(Voice::Request) && self.kind == Kind::User && self.outline.marks.is_empty()
    }

    pub fn is_message(&self) -> bool {
        matches!(self.kind, Kind::User | Kind::Assistant)
    }

    pub fn offset(&self) -> u64 {
        self.outline.place.offset
    }

    fn of(record: &Record, place: Place) -> Option<Self> {
        let id = match record.uuid.key() {
            Some(id) => id,
            None if record.is_message() && record.is_known() => Key::of(&place.offset.to_string()),
            None => return None,
        };
        let kind = match &*record.kind.str() {
            "user" => Kind::User,
            "assistant" => Kind::Assistant,
            "system" if record.subtype.is("compact_boundary") => Kind::Boundary,
            "system" => Kind::System,
            _ => Kind::Link,
        };
        let outline = record.outline(place);
        Some(Self {
            id,
            parent: record.parent_uuid.key(),
            reply: if kind == Kind::Assistant {
                record.message.id.key()
            } else {
                None
            },
            kind,
            is_shown: outline.is_some(),
            outline: outline.unwrap_or(Outline {
                place,
                voice: Voice::Note,
                marks: Box::new([]),
            }),
            may_end: record.ending().is_some(),
        })
    }
}

impl Boundary {
    fn of(record: &Record) -> Self {
        let segment = either(
            record.compact_metadata,
            "preservedSegment",
            "preserved_segment",
        );
        let messages = record.compact_metadata.get("preservedMessages");
        let anchor = messages
            .get("anchorUuid")
            .or(either(segment, "anchorUuid", "anchor_uuid"));
        Self {
            logical_parent: record.logical_parent_uuid.key(),
            preserved: messages
                .get("uuids")
                .items()
                .into_iter()
                .filter_map(Json::key)
                .collect(),
            segment: segment.exists().then(|| Segment {
                head: either(segment, "headUuid", "head_uuid").key(),
                tail: either(segment, "tailUuid", "tail_uuid").key(),
            }),
            keeps_start: anchor.key() == record.uuid.key(),
        }
    }
}

/// The SDK spells some members in snake case.
fn either<'a>(object: Json<'a>, camel_case: &str, snake_case: &str) -> Json<'a> {
    object.get(camel_case).or(object.get(snake_case))
}

impl Index {
    /// Sidechain records are a subagent's. They count as the session's own only in a subagent's
    /// own file.
    pub fn build(source: &Source, is_subagent: bool, history: &mut HistoryBuilder) -> Result<Self> {
        let parse = |json: &str, span: Span| {
            let record = Record::parse(json)?;
            let mut place = Place::from(span);
            // The text of a repaired record is not the file's bytes, so its lengths are of no use.
            if json.len() == span.len as usize {
                place.part = record.needed_len(json).unwrap_or(0);
            }
            Ok(Scanned::of(&record, place, is_subagent))
        };
        let mut pass = Pass::default();
        let damage = LINES.scan(source, parse, |scanned| pass.take(scanned, history))?;
        damage.report(&mut history.warnings);
        history.warnings.add_count(
            Code::UnknownBlocksSkipped,
            pass.unknown_blocks,
            "Skipped {} content block(s) of an unknown kind.",
        );
        Ok(pass.index)
    }

    /// The position of the node with this id.
    pub fn position(&self, id: Option<Key>) -> Option<usize> {
        self.positions.get(&id?).map(|position| *position as usize)
    }

    /// Frees the table of ids, which is large, to make room for the history.
    pub fn forget_ids(&mut self) {
        self.positions = HashMap::default();
    }

    pub fn parent_of(&self, at: usize) -> Option<usize> {
        self.position(self.nodes[at].parent)
    }

    pub fn boundary_at(&self, at: usize) -> Option<&Boundary> {
        let node = &self.nodes[at];
        if node.kind == Kind::Boundary {
            self.boundaries.get(&node.id)
        } else {
            None
        }
    }
}

/// What is taken from one record, on any core. Most records are only a node.
#[derive(Default)]
struct Scanned {
    place: Place,
    node: Option<Node>,
    folder: Option<Key>,
    unknown_kind: Option<String>,
    signs: Vec<Sign>,
}

/// Something that a record tells besides its turn.
enum Sign {
    Boundary(Key, Boundary),
    Leaf {
        id: Option<Key>,
        is_explicit: bool,
    },
    Queue(Operation),
    Attachment,
    Snipped(Key),
    Cleared(Key),
    PlanFile(Key),
    GivenPlan,
    Titles(Titles),
    Relocated(String),
    /// It may be one of the client's own commands.
    Command,
    CommandOutput,
    /// It has no `uuid`, so it follows the record before it.
    Unlinked,
    UnknownBlocks(usize),
    /// It is the result of a call that started a subagent.
    Launch(Key, Launch),
    /// It is a turn of the subagent with this id.
    Inline(Outline, Option<Key>),
}

impl Scanned {
    fn of(record: &Record, place: Place, is_subagent: bool) -> Self {
        let mut scanned = Self {
            place,
            ..Self::default()
        };
        if record.is_sidechain.is_true() && !is_subagent {
            scanned.note_inline(record, record.agent_id);
            return scanned;
        }
        scanned.node = Node::of(record, place);
        scanned.folder = record.cwd.key();
        if record.is_known() {
            scanned.note_kind(record);
        } else {
            scanned.unknown_kind = Some(record.kind.str().into());
        }
        for id in either(record.snip_metadata, "removedUuids", "removed_uuids").items() {
            scanned.signs.extend(id.key().map(Sign::Snipped));
        }
        if record.may_be_clients_command() {
            scanned.signs.push(Sign::Command);
        }
        if record.is_command_output() {
            scanned.signs.push(Sign::CommandOutput);
        }
        if let Some(carried) = record.carried() {
            scanned.note_inline(&carried, record.data.agent_id);
        }
        scanned
    }

    fn note_kind(&mut self, record: &Record) {
        let signs = &mut self.signs;
        match &*record.kind.str() {
            "user" | "assistant" => self.note_message(record),
            "system" if record.subtype.is("compact_boundary") => {
                if let Some(id) = record.uuid.key() {
                    signs.push(Sign::Boundary(id, Boundary::of(record)));
                }
            }
            "attachment" => {
                signs.push(Sign::Attachment);
                if let Some(path) = record.attachment.plan_file_path.text() {
                    signs.push(Sign::PlanFile(Key::of(&paths::normalize(&path))));
                }
            }
            "last-prompt" if record.leaf_uuid.exists() || record.explicit.is_true() => {
                let is_explicit = record.explicit.is_true();
                signs.push(Sign::Leaf {
                    id: record.leaf_uuid.key(),
                    is_explicit,
                });
            }
            "queue-operation" => signs.extend(Operation::of(record).map(Sign::Queue)),
            "custom-title" | "ai-title" | "summary" => signs.push(Sign::Titles(Titles::of(record))),
            "relocated" => signs.extend(record.relocated_cwd.nonblank().map(Sign::Relocated)),
            "content-replacement" if !record.agent_id.exists() => {
                for item in record.replacements.items() {
                    signs.extend(
                        either(item, "toolUseId", "tool_use_id")
                            .key()
                            .map(Sign::Cleared),
                    );
                }
            }
            _ => {}
        }
    }

    fn note_message(&mut self, record: &Record) {
        let unknown_blocks = record.count_unknown_blocks();
        if unknown_blocks > 0 {
            self.signs.push(Sign::UnknownBlocks(unknown_blocks));
        }
        if record.plan_content.exists() {
            self.signs.push(Sign::GivenPlan);
        }
        if !record.uuid.exists() {
            self.signs.push(Sign::Unlinked);
        }
        if let Some((call, launch)) = Launch::of(record) {
            self.signs.push(Sign::Launch(call, launch));
        }
    }

    fn note_inline(&mut self, subagents_record: &Record, agent_id: Json) {
        if let Some(outline) = subagents_record.outline(self.place) {
            self.signs.push(Sign::Inline(outline, agent_id.key()));
        }
    }
}

/// Takes the scanned records in the file's order.
#[derive(Default)]
struct Pass {
    index: Index,
    folders_met: HashSet<Key>,
    /// The position of the last node that is no link.
    anchor: Option<usize>,
    /// The position of the last node that may be one of the client's own commands.
    last_command: Option<usize>,
    unknown_blocks: usize,
}

impl Pass {
    fn take(&mut self, mut scanned: Scanned, history: &mut HistoryBuilder) {
        match scanned.unknown_kind {
            Some(kind) => history.skip_unknown(kind),
            None => self.index.has_known_record = true,
        }
        if scanned
            .folder
            .is_some_and(|folder| self.folders_met.insert(folder))
        {
            self.index.folders.push(scanned.place);
        }
        for sign in scanned.signs {
            self.heed(sign, scanned.place, scanned.node.as_mut());
        }
        if let Some(node) = scanned.node {
            self.insert(node);
        }
    }

    fn heed(&mut self, sign: Sign, place: Place, node: Option<&mut Node>) {
        let index = &mut self.index;
        let nodes_before = index.nodes.len();
        let moment = Moment {
            place,
            anchor: self.anchor,
        };
        match sign {
            Sign::Boundary(id, boundary) => {
                index.leaf_hint = None;
                index.boundaries.insert(id, boundary);
            }
            Sign::Leaf { id, is_explicit } => {
                if is_explicit {
                    index.rewinds.push(nodes_before);
                }
                index.leaf_hint = Some(LeafHint {
                    leaf: id,
                    is_explicit,
                    nodes_before,
                });
            }
            Sign::Queue(operation) => index.queue.push((moment, operation)),
            Sign::Attachment => index.has_attachments = true,
            Sign::Snipped(id) => index.snipped.extend([id]),
            Sign::Cleared(id) => index.cleared.extend([id]),
            Sign::PlanFile(path) => index.plan_files.extend([path]),
            Sign::GivenPlan => index.given_plans.push(place),
            Sign::Titles(titles) => index.titles.update(titles),
            Sign::Relocated(folder) => index.relocated = Some(folder),
            Sign::Command => self.last_command = Some(nodes_before),
            Sign::CommandOutput => {
                // The client answered the command itself, so it was no request.
                if let Some(command) = self.last_command
                    && command + 1 == nodes_before
                {
                    index.nodes[command].is_shown = false;
                }
            }
            Sign::Unlinked => {
                if let Some(node) = node {
                    node.parent = index.nodes.last().map(|previous| previous.id);
                }
            }
            Sign::UnknownBlocks(count) => self.unknown_blocks += count,
            Sign::Launch(call, launch) => index.subagents.note_launch(call, launch),
            Sign::Inline(outline, agent) => {
                index.subagents.note_inline(self.anchor, outline, agent)
            }
        }
    }

    fn insert(&mut self, node: Node) {
        let nodes = &mut self.index.nodes;
        match self.index.positions.entry(node.id) {
            Entry::Occupied(first) => nodes[*first.get() as usize] = node,
            Entry::Vacant(entry) => {
                entry.insert(nodes.len() as u32);
                if node.kind != Kind::Link {
                    self.anchor = Some(nodes.len());
                }
                nodes.push(node);
            }
        }
    }
}
