//! What is kept of a transcript: a few dozen bytes of each record.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::queue::Operation;
use super::record::Record;
use super::subagents::Traces;
use super::titles::Titles;
use crate::agents::torn::TornRecords;
use crate::base::key::Key;
use crate::io::json::Json;
use crate::model::{Outline, Place, Voice};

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
    /// By the id of the request that calls the skill.
    pub skill_folders: HashMap<Key, String>,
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

    pub fn of(record: &Record, place: Place) -> Option<Self> {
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
    pub fn of(record: &Record) -> Self {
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
pub fn either<'a>(object: Json<'a>, camel_case: &str, snake_case: &str) -> Json<'a> {
    object.get(camel_case).or(object.get(snake_case))
}

impl Index {
    /// Returns the node's position, unless it takes the place of an earlier one with its id.
    pub fn insert(&mut self, node: Node) -> Option<usize> {
        let position = self.nodes.len();
        match self.positions.entry(node.id) {
            Entry::Occupied(first) => {
                self.nodes[*first.get() as usize] = node;
                None
            }
            Entry::Vacant(entry) => {
                entry.insert(position as u32);
                self.nodes.push(node);
                Some(position)
            }
        }
    }

    /// Gives a node whose parent was torn the parent of that one.
    pub fn mend_links(&mut self, torn: &TornRecords) {
        /// Progress and the like can stand between a record and its parent.
        const MAX_NODES_BETWEEN: usize = 4;
        for at in 1..self.nodes.len() {
            if self.nodes[at].parent.is_none() || self.parent_of(at).is_some() {
                continue;
            }
            let start = self.nodes[at.saturating_sub(MAX_NODES_BETWEEN + 1)].offset();
            let is_earlier = |id| self.position(Some(id)).is_some_and(|known| known < at);
            if let Some(parent) = torn.parent_within(start..self.nodes[at].offset(), is_earlier) {
                self.nodes[at].parent = Some(parent);
            }
        }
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
