//! The one pass over a transcript, which keeps a few dozen bytes of each record.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::queue::Operation;
use super::record::{FORMAT, Record};
use super::row::Titles;
use crate::error::Result;
use crate::json::Json;
use crate::jsonl::Source;
use crate::project;
use crate::session::{Key, Outline, Place, Voice};
use crate::warning::Warnings;

/// A record that is a link in the parent chain.
pub struct Node {
    pub id: Key,
    pub parent: Option<Key>,
    /// The `message.id` that the records of one reply share.
    pub reply: Option<Key>,
    pub kind: Kind,
    /// Its place, and its turn if `shown`.
    pub outline: Outline,
    pub shown: bool,
    pub may_end: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    User,
    Assistant,
    System,
    Boundary,
    /// An attachment, progress or a record of unknown type.
    Link,
}

impl Node {
    pub fn says(&self, voice: Voice) -> bool {
        self.shown && self.outline.voice == voice
    }

    /// Whether it opens a turn of the conversation. Words that come with a result or in mid-turn do not.
    pub fn is_prompt(&self) -> bool {
        self.says(Voice::Request) && self.kind == Kind::User && self.outline.marks.is_empty()
    }

    pub fn is_message(&self) -> bool {
        matches!(self.kind, Kind::User | Kind::Assistant)
    }

    pub fn offset(&self) -> u64 {
        self.outline.place.offset
    }
}

/// What a compaction says of the history before it.
#[derive(Default)]
pub struct Boundary {
    pub logical_parent: Option<Key>,
    /// The records that stay in the context as they were, or just the two ends of that span.
    pub preserved: Vec<Key>,
    pub span: Option<(Option<Key>, Option<Key>)>,
    /// "Summarize from here": the preserved records come before the summary.
    pub keeps_start: bool,
}

/// A `last-prompt` record's word on which branch is live.
#[derive(Clone, Copy)]
pub struct LeafHint {
    pub leaf: Option<Key>,
    pub explicit: bool,
    /// How many nodes came before it.
    pub after: usize,
}

#[derive(Default)]
pub struct Index {
    /// In file order. A replayed record has its first place and its last content.
    pub nodes: Vec<Node>,
    pub by_id: HashMap<Key, u32>,
    pub boundaries: HashMap<Key, Boundary>,
    pub hint: Option<LeafHint>,
    /// How many nodes came before each rewind's marker.
    pub rewinds: Vec<usize>,
    /// The calls and results of subagents that wrote into this file, each with the number of nodes before it.
    pub inline: Vec<(usize, Outline)>,
    pub inline_agents: HashSet<Key>,
    pub queue: Vec<(Place, Operation)>,
    pub has_attachments: bool,
    pub snipped: HashSet<Key>,
    pub cleared: HashSet<Key>,
    pub plan_files: HashSet<Key>,
    pub given_plans: Vec<Place>,
    pub titles: Titles,
    pub relocated: Option<String>,
    /// The first record in each folder.
    pub folders: Vec<Place>,
    pub known_records: usize,
    pub warnings: Warnings,
}

/// What the pass takes from one record. Most records are only a node.
#[derive(Default)]
struct Item {
    place: Place,
    node: Option<Node>,
    folder: Option<Key>,
    extras: Vec<Extra>,
}

enum Extra {
    Boundary(Key, Boundary),
    Hint(Option<Key>, bool),
    Inline(Outline, Option<Key>),
    Queue(Operation),
    Snipped(Key),
    Cleared(Key),
    PlanFile(Key),
    GivenPlan,
    Titles(Titles),
    Relocated(String),
    Attachment,
    Command,
    CommandOutput,
    /// The record has no `uuid`, so it follows the one before it.
    Unlinked,
    UnknownRecord(String),
    UnknownBlocks(usize),
}

impl Index {
    /// In a subagent's own file, `sidechains_count`.
    pub fn build(source: &Source, sidechains_count: bool) -> Result<Self> {
        let mut index = Self::default();
        let (mut folders, mut unknown, mut unknown_blocks) = (HashSet::default(), BTreeMap::new(), 0);
        let mut command: Option<usize> = None;
        let parse = |json: &str, place: Place| {
            let record = Record::parse(json)?;
            // A repaired record's text is not the file's bytes.
            let part = record.needed_len(json).filter(|_| json.len() == place.len as usize).unwrap_or(0);
            Ok(Item::of(&record, Place { part, ..place }, sidechains_count))
        };
        let damage = FORMAT.scan(source, parse, |Item { place, mut node, folder, extras }| {
            index.known_records += 1;
            if folder.is_some_and(|folder| folders.insert(folder)) {
                index.folders.push(place);
            }
            let after = index.nodes.len();
            for extra in extras {
                match extra {
                    Extra::Boundary(id, boundary) => {
                        index.hint = None;
                        index.boundaries.insert(id, boundary);
                    }
                    Extra::Hint(leaf, explicit) => {
                        index.rewinds.extend(explicit.then_some(after));
                        index.hint = Some(LeafHint { leaf, explicit, after });
                    }
                    Extra::Inline(outline, agent) => {
                        index.inline_agents.extend(agent);
                        index.inline.push((after, outline));
                    }
                    Extra::Queue(operation) => index.queue.push((place, operation)),
                    Extra::Snipped(id) => index.snipped.extend([id]),
                    Extra::Cleared(id) => index.cleared.extend([id]),
                    Extra::PlanFile(path) => index.plan_files.extend([path]),
                    Extra::GivenPlan => index.given_plans.push(place),
                    Extra::Titles(titles) => index.titles.update(titles),
                    Extra::Relocated(cwd) => index.relocated = Some(cwd),
                    Extra::Attachment => index.has_attachments = true,
                    Extra::Command => command = Some(after),
                    Extra::CommandOutput => {
                        let own = command.filter(|at| at + 1 == after).and_then(|at| index.nodes.get_mut(at));
                        own.into_iter().for_each(|own| own.shown = false);
                    }
                    Extra::Unlinked => {
                        node.iter_mut().for_each(|node| node.parent = index.nodes.last().map(|last| last.id))
                    }
                    Extra::UnknownRecord(kind) => {
                        index.known_records -= 1;
                        *unknown.entry(kind).or_insert(0) += 1;
                    }
                    Extra::UnknownBlocks(count) => unknown_blocks += count,
                }
            }
            if let Some(node) = node {
                index.insert(node);
            }
        })?;
        damage.report(&mut index.warnings);
        index.warnings.unknown_records(&unknown);
        index.warnings.count(
            "unknown_blocks_skipped",
            unknown_blocks,
            "Skipped {} content block(s) of an unknown kind.",
        );
        Ok(index)
    }

    fn insert(&mut self, node: Node) {
        match self.by_id.entry(node.id) {
            Entry::Occupied(first) => self.nodes[*first.get() as usize] = node,
            Entry::Vacant(entry) => {
                entry.insert(self.nodes.len() as u32);
                self.nodes.push(node);
            }
        }
    }

    pub fn position(&self, id: Option<Key>) -> Option<usize> {
        self.by_id.get(&id?).map(|position| *position as usize)
    }
}

impl Item {
    fn of(record: &Record, place: Place, sidechains_count: bool) -> Self {
        let mut item = Self { place, ..Self::default() };
        if record.is_sidechain.is_true() && !sidechains_count {
            item.note_subagent(record, record.agent_id);
            return item;
        }
        item.folder = record.cwd.key();
        let extras = &mut item.extras;
        let mut kind = Kind::Link;
        match &*record.kind.str() {
            other if !record.is_known() => extras.push(Extra::UnknownRecord(other.into())),
            "user" => kind = Kind::User,
            "assistant" => kind = Kind::Assistant,
            "system" if record.subtype.is("compact_boundary") => {
                kind = Kind::Boundary;
                extras.extend(record.uuid.key().map(|id| Extra::Boundary(id, Boundary::of(record))));
            }
            "system" => kind = Kind::System,
            "attachment" => {
                extras.push(Extra::Attachment);
                extras.extend(
                    record
                        .attachment
                        .plan_file_path
                        .text()
                        .map(|path| Extra::PlanFile(Key::of(&project::normalize(&path)))),
                );
            }
            "last-prompt" if record.leaf_uuid.exists() || record.explicit.is_true() => {
                extras.push(Extra::Hint(record.leaf_uuid.key(), record.explicit.is_true()));
            }
            "queue-operation" => extras.extend(Operation::of(record).map(Extra::Queue)),
            "custom-title" | "ai-title" | "summary" => extras.push(Extra::Titles(Titles::of(record))),
            "relocated" => extras.extend(record.relocated_cwd.string().map(Extra::Relocated)),
            "content-replacement" if !record.agent_id.exists() => {
                let ids = record
                    .replacements
                    .items()
                    .into_iter()
                    .filter_map(|item| either(item, "toolUseId", "tool_use_id").key());
                extras.extend(ids.map(Extra::Cleared));
            }
            _ => {}
        }
        let snipped = either(record.snip_metadata, "removedUuids", "removed_uuids").items();
        extras.extend(snipped.into_iter().filter_map(Json::key).map(Extra::Snipped));
        extras.extend(record.may_be_own_command().then_some(Extra::Command));
        extras.extend(record.is_command_output().then_some(Extra::CommandOutput));
        let is_message = matches!(kind, Kind::User | Kind::Assistant);
        if is_message {
            extras.extend(Some(record.unknown_blocks()).filter(|count| *count > 0).map(Extra::UnknownBlocks));
            extras.extend(record.plan_content.exists().then_some(Extra::GivenPlan));
            extras.extend((!record.uuid.exists()).then_some(Extra::Unlinked));
        }
        item.node = record.uuid.key().or_else(|| is_message.then(|| Key::of(&place.offset.to_string()))).map(|id| {
            let outline = record.outline(place);
            Node {
                id,
                parent: record.parent_uuid.key(),
                reply: record.message.id.key().filter(|_| kind == Kind::Assistant),
                kind,
                shown: outline.is_some(),
                outline: outline.unwrap_or_else(|| Outline::new(place, Voice::Note, &[], std::iter::empty())),
                may_end: is_message && record.ending().is_some(),
            }
        });
        if let Some(carried) = record.carried() {
            item.note_subagent(&carried, record.data.agent_id);
        }
        item
    }

    fn note_subagent(&mut self, record: &Record, agent: Json) {
        self.extras.extend(record.outline(self.place).map(|outline| Extra::Inline(outline, agent.key())));
    }
}

impl Boundary {
    fn of(record: &Record) -> Self {
        let segment = either(record.compact_metadata, "preservedSegment", "preserved_segment");
        let messages = record.compact_metadata.get("preservedMessages");
        let anchor = messages.get("anchorUuid").key().or_else(|| either(segment, "anchorUuid", "anchor_uuid").key());
        Self {
            logical_parent: record.logical_parent_uuid.key(),
            preserved: messages.get("uuids").items().into_iter().filter_map(Json::key).collect(),
            span: segment.exists().then(|| {
                (either(segment, "headUuid", "head_uuid").key(), either(segment, "tailUuid", "tail_uuid").key())
            }),
            keeps_start: anchor == record.uuid.key(),
        }
    }
}

/// The SDK spells some members in snake case.
fn either<'a>(object: Json<'a>, name: &str, other: &str) -> Json<'a> {
    Some(object.get(name)).filter(|member| member.exists()).unwrap_or_else(|| object.get(other))
}
