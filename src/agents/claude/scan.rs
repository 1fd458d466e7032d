//! The one pass over a transcript, which makes its index.

use foldhash::HashSet;

use super::index::{Boundary, Index, Kind, LeafHint, Moment, Node, either};
use super::queue::Operation;
use super::record::{LINES, Record};
use super::results;
use super::subagents::Launch;
use super::titles::Titles;
use super::words;
use crate::agents::jobs::{Jobs, News};
use crate::agents::torn::TornRecords;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::paths;
use crate::base::warning::Code;
use crate::io::json::Json;
use crate::io::jsonl::Span;
use crate::io::source::Source;
use crate::model::{HistoryBuilder, Outline, Place};

/// Sidechain records are a subagent's. They count as the session's own only in a subagent's
/// own file.
pub fn index(source: &Source, is_subagent: bool, history: &mut HistoryBuilder) -> Result<Index> {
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
    if damage.malformed > 0 {
        pass.index
            .mend_links(&TornRecords::find(source, "parentUuid")?);
    }
    damage.report(&mut history.warnings);
    history.warnings.add_count(
        Code::UnknownBlocksSkipped,
        pass.unknown_blocks,
        "Skipped {} content block(s) of an unknown kind.",
    );
    Ok(pass.index)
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
    /// The request with this id calls the skill in this folder.
    Skill(Key, String),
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
    Job(News),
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
        if record.is_meta.is_true()
            && let Some(request) = record.parent_uuid.key()
            && let Some(folder) = words::skill_folder(&record.plain_text())
        {
            self.signs.push(Sign::Skill(request, folder.into()));
        }
        if record.plan_content.exists() {
            self.signs.push(Sign::GivenPlan);
        }
        if !record.uuid.exists() {
            self.signs.push(Sign::Unlinked);
        }
        if let Some((call, launch)) = Launch::of(record, self.place) {
            self.signs.push(Sign::Launch(call, launch));
        }
        self.signs.extend(results::job_news(record).map(Sign::Job));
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
    jobs: Jobs,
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
            Sign::Skill(request, folder) => {
                index.skill_folders.insert(request, folder);
            }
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
            Sign::Job(news) => {
                if let Some(node) = node {
                    self.jobs.take(news, &mut node.outline);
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
        let is_link = node.kind == Kind::Link;
        if let Some(position) = self.index.insert(node)
            && !is_link
        {
            self.anchor = Some(position);
        }
    }
}
