//! From a transcript to a session, and from a turn's place back to its content.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::index::{Index, Kind, Node};
use super::locator::Locator;
use super::queue::{self, Leftovers, Queued};
use super::record::{LINES, Record};
use super::{AGENT, SOURCE, branch, scan, subagents};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::paths;
use crate::base::warning::{Code, Warnings};
use crate::io::files;
use crate::io::jsonl::Span;
use crate::io::source::Source;
use crate::model::{
    Detail, Header, History, HistoryBuilder, Intent, Loader, Mark, Outline, Output, Place, Remark,
    Session, Turn, Voice,
};

pub struct ClaudeFormat;

impl Format for ClaudeFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let known_record = |json: &str| Record::parse(json).ok()?.is_known().then_some(());
        Ok(LINES.header(source, known_record)?.is_some())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(Source::open(path)?)
    }
}

/// Reads a transcript in its store, with its stored outputs and subagents beside it.
pub fn read(source: Source) -> Result<Session> {
    let locator = Locator::beside(source.path());
    read_as(source, Some(Arc::new(locator)), false)
}

/// Reads records that lie in no store. Whatever files they name, none is opened.
pub fn read_detached(source: Source) -> Result<Session> {
    read_as(source, None, false)
}

pub fn read_subagent(source: Source, locator: Arc<Locator>) -> Result<Session> {
    read_as(source, Some(locator), true)
}

fn read_as(source: Source, locator: Option<Arc<Locator>>, is_subagent: bool) -> Result<Session> {
    let mut history = HistoryBuilder::default();
    let mut index = scan::index(&source, is_subagent, &mut history)?;
    if !is_subagent && index.nodes.is_empty() && index.subagents.has_inline_turns() {
        // The user named a subagent's own file.
        return read_as(source, locator, true);
    }
    if !index.has_known_record && source.size() > 0 {
        return Err(not_a_transcript(AGENT.label, source.path()));
    }
    let transcript = Transcript {
        source: Arc::new(source),
        cleared: Arc::new(std::mem::take(&mut index.cleared)),
        locator,
    };

    let active = branch::active(&index, &mut history);
    let nodes = || active.iter().map(|at| &index.nodes[*at]);
    let opening = nodes().filter(|node| node.kind != Kind::Link).take(4);
    let created_at = transcript.first_answer(opening, |record| record.timestamp.time())?;
    let mut worked_in = folders_worked_in(&transcript, &index)?;
    let header = header(&transcript, &index, &active, worked_in.first())?;
    worked_in.extend(index.relocated.clone());

    let leftovers = queue::replay(&index, &transcript)?;
    let compaction = Compaction::find(&index, &active, &mut history.warnings);
    index.forget_ids();
    let layout = add_turns(&mut index, &active, leftovers, &transcript, &mut history)?;
    if let Some(compaction) = compaction {
        compaction.tell(&layout, &mut history);
    }
    let traces = std::mem::take(&mut index.subagents);
    let turn_at = |anchor| layout.turns_through(anchor)?.checked_sub(1);
    let finder = subagents::Finder::new(transcript.clone(), traces, turn_at);
    history.find_subagents_with(move |history, warnings| finder.find(history, warnings));

    let mut session = history.finish(header, transcript.clone());
    session.given_plan = given_plan(&transcript, &index, &session.history)?;
    Ok(Session {
        created_at,
        worked_in,
        is_subagent,
        ..session
    })
}

fn folders_worked_in(transcript: &Transcript, index: &Index) -> Result<Vec<String>> {
    let mut folders = Vec::new();
    for place in &index.folders {
        let folder_of = |json: &str| Ok(Record::parse(json)?.cwd.nonblank());
        folders.extend(transcript.source.record(place.span(), folder_of)?);
    }
    Ok(folders)
}

fn header(
    transcript: &Transcript,
    index: &Index,
    active: &[usize],
    first_folder: Option<&String>,
) -> Result<Header> {
    let newest_first = || active.iter().rev().map(|at| &index.nodes[*at]);
    let last_messages = || newest_first().filter(|node| node.is_message()).take(4);

    let mut title = index
        .titles
        .best(|id| Ok(index.position(Some(Key::of(id))).is_some()))?;
    if title.is_none() {
        let is_request = |node: &&Node| node.kind == Kind::User && node.says(Voice::Request);
        let requests = newest_first().filter(is_request);
        title = transcript.first_answer(requests, |record| record.turn()?.title_words())?;
    }
    let last_activity =
        transcript.first_answer(last_messages(), |record| record.timestamp.time())?;
    let source = &transcript.source;
    Ok(Header {
        source: SOURCE,
        title,
        cwd: index.relocated.as_ref().or(first_folder).cloned(),
        branch: transcript.first_answer(last_messages(), |record| record.git_branch.nonblank())?,
        updated_at: last_activity.or_else(|| source.modified()),
        ..Header::new(files::stem(source.path()), source.path())
    })
}

/// Where the active records ended up in the history.
struct Layout {
    /// For each node, its order among the active ones, if it is one of them.
    orders: Vec<Option<u32>>,
    /// For each active record, the number of turns before it. One more entry ends the list.
    turns_before: Vec<u32>,
}

impl Layout {
    fn new(node_count: usize, active: &[usize]) -> Self {
        let mut orders = vec![None; node_count];
        for (order, at) in (0..).zip(active) {
            orders[*at] = Some(order);
        }
        Self {
            orders,
            turns_before: Vec::with_capacity(active.len() + 1),
        }
    }

    /// Whether what was written after the node at `anchor` belongs to the active branch.
    fn is_active(&self, anchor: Option<usize>) -> bool {
        anchor.is_none_or(|at| self.orders[at].is_some())
    }

    fn turns_before(&self, order: usize) -> usize {
        self.turns_before[order] as usize
    }

    /// The number of turns up to and including the node at `anchor`, if it is active.
    fn turns_through(&self, anchor: Option<usize>) -> Option<usize> {
        Some(self.turns_before(self.orders[anchor?]? as usize + 1))
    }
}

/// Moves the outlines of the active records into the history, with the queue's among them.
fn add_turns(
    index: &mut Index,
    active: &[usize],
    mut leftovers: Leftovers,
    transcript: &Transcript,
    history: &mut HistoryBuilder,
) -> Result<Layout> {
    let mut layout = Layout::new(index.nodes.len(), active);
    leftovers
        .absorbed
        .retain(|queued| layout.is_active(queued.moment.anchor));
    let mut absorbed = leftovers.absorbed.into_iter().peekable();
    let mut undelivered: HashMap<Option<usize>, Vec<Outline>> = HashMap::default();
    for Queued { moment, outline } in leftovers.undelivered {
        undelivered.entry(moment.anchor).or_default().push(outline);
    }
    let mut add_undelivered = |anchor, history: &mut HistoryBuilder| {
        for prompt in undelivered.remove(&anchor).unwrap_or_default() {
            history.push(prompt);
        }
    };
    // Any earlier ending would be taken back, so there is no need to load it.
    let speaks = |node: &Node| node.says(Voice::Request) || node.says(Voice::Reply);
    let last_speech = active
        .iter()
        .rposition(|at| speaks(&index.nodes[*at]))
        .unwrap_or(0);

    add_undelivered(None, history);
    for (order, at) in active.iter().enumerate() {
        layout.turns_before.push(history.position() as u32);
        let node = &mut index.nodes[*at];
        // The model read a mid-turn prompt only after the results that it was waiting for.
        if !node.says(Voice::Results) && node.kind != Kind::Link {
            let came_before = |queued: &Queued| queued.moment.place.offset < node.offset();
            while let Some(queued) = absorbed.next_if(came_before) {
                history.push(queued.outline);
            }
        }
        if node.is_shown && !index.snipped.contains(&node.id) {
            if let Some(folder) = index.skill_folders.remove(&node.id) {
                history.define_next(folder);
            }
            let mut marks = std::mem::take(&mut node.outline.marks);
            ignore_edits_of(&index.plan_files, &mut marks);
            history.push(Outline {
                marks,
                ..node.outline
            });
        }
        if node.may_end
            && order >= last_speech
            && !node.says(Voice::Request)
            && let Some(ending) =
                transcript.with_record(node.outline.place, |last| last.ending())?
        {
            history.end(ending);
        }
        add_undelivered(Some(*at), history);
    }
    layout.turns_before.push(history.position() as u32);
    for queued in absorbed {
        history.push(queued.outline);
    }
    Ok(layout)
}

/// The user can move the client's plans to any folder. Then only an attachment marks them.
fn ignore_edits_of(plan_files: &HashSet<Key>, marks: &mut [Mark]) {
    for mark in marks {
        if let Mark::Call(id, Intent::Edit(path)) = *mark
            && plan_files.contains(&path)
        {
            *mark = Mark::Call(id, Intent::Other);
        }
    }
}

/// The last compaction, in orders among the active records.
struct Compaction {
    boundary: usize,
    /// The records that stay in the context. They are one stretch, which takes in the parallel
    /// calls beside them.
    preserved: Option<Range<usize>>,
}

impl Compaction {
    fn find(index: &Index, active: &[usize], warnings: &mut Warnings) -> Option<Self> {
        let is_boundary = |at: &usize| index.nodes[*at].kind == Kind::Boundary;
        let boundary = active.iter().rposition(is_boundary)?;
        let mut compaction = Self {
            boundary,
            preserved: None,
        };
        let Some(details) = index.boundary_at(active[boundary]) else {
            return Some(compaction);
        };
        let preserved = branch::preserved(index, details);
        if !preserved.is_whole {
            warnings.add(
                Code::PreservedSegmentUnavailable,
                "The turns that the last compaction kept word for word could not all be found.",
            );
        }
        let is_preserved = |at: &usize| preserved.records.contains(at);
        if let Some(first) = active[..boundary].iter().position(is_preserved)
            && let Some(last) = active[..boundary].iter().rposition(is_preserved)
        {
            compaction.preserved = Some(first..last + 1);
        }
        Some(compaction)
    }

    fn tell(self, layout: &Layout, history: &mut HistoryBuilder) {
        history.compact_before(layout.turns_before(self.boundary));
        if let Some(Range { start, end }) = self.preserved {
            history.keep_in_context(layout.turns_before(start)..layout.turns_before(end));
        }
    }
}

/// The last plan that came with a request, as it does when accepting one clears the context.
fn given_plan(transcript: &Transcript, index: &Index, history: &History) -> Result<Option<Remark>> {
    for place in index.given_plans.iter().rev() {
        if let Some(turns_before) = history.turns.iter().rposition(|turn| turn.place == *place) {
            let plan = transcript.with_record(*place, |record| record.plan_content.nonblank())?;
            return Ok(plan.map(|text| Remark { turns_before, text }));
        }
    }
    Ok(None)
}

/// Loads turns from their records. A place's `part`, unless it is 0, is the record's
/// [`Record::needed_len`].
#[derive(Clone)]
pub struct Transcript {
    source: Arc<Source>,
    /// The calls whose output the client has since replaced.
    cleared: Arc<HashSet<Key>>,
    /// Nothing for records that lie in no store.
    pub locator: Option<Arc<Locator>>,
}

impl Transcript {
    pub fn path(&self) -> &Path {
        self.source.path()
    }

    fn with_record<T>(&self, place: Place, take: impl FnOnce(&Record) -> T) -> Result<T> {
        self.source.record(place.span(), |json| {
            let record = Record::parse(json)?;
            Ok(take(record.carried().as_ref().unwrap_or(&record)))
        })
    }

    /// The first answer that `ask` has for the record of one of `nodes`.
    fn first_answer<'a, T>(
        &self,
        nodes: impl Iterator<Item = &'a Node>,
        ask: impl Fn(&Record) -> Option<T>,
    ) -> Result<Option<T>> {
        for node in nodes {
            if let Some(answer) = self.with_record(node.outline.place, &ask)? {
                return Ok(Some(answer));
            }
        }
        Ok(None)
    }

    fn turn_at(&self, place: Place) -> Result<Option<Turn>> {
        if place.part == 0 {
            return self.with_record(place, |record| record.turn());
        }
        let needed = Span {
            offset: place.offset,
            len: place.part.into(),
        };
        self.source.record(needed, |start| {
            Ok(Record::parse(&[start, "}"].concat())?.turn())
        })
    }
}

impl Loader for Transcript {
    fn load(&self, place: Place) -> Result<Turn> {
        let mut turn = self
            .turn_at(place)?
            .ok_or_else(|| self.source.rewritten())?;
        for result in &mut turn.results {
            if result
                .call_id
                .as_deref()
                .is_some_and(|id| self.cleared.contains(&Key::of(id)))
            {
                result.detail = Detail::Elsewhere;
            }
        }
        Ok(turn)
    }

    /// The path in the stub is not followed as it is, because the store may have moved, and a
    /// transcript can name any file. Only its end is used, within this session's project folder.
    fn stored_output(&self, stub: &Output) -> Option<String> {
        let (_, rest) = stub.content.split_once("saved to: ")?;
        let recorded = paths::normalize(rest.lines().next()?.trim());
        let (session_folder, name) = recorded.rsplit_once("/tool-results/")?;
        let relative = Path::new(paths::file_name(session_folder))
            .join("tool-results")
            .join(name);
        files::read_text(&self.locator.as_ref()?.in_project_folder(&relative)?).ok()
    }

    fn file_before_edit(&self, place: Place) -> Option<String> {
        let original = self.with_record(place, |record| {
            let details = &record.tool_use_result;
            // Then the file did not get the edit that the call asked for.
            if details.user_modified.is_true() {
                return None;
            }
            details
                .original_file
                .or(details.original_file_contents)
                .text()
                .map(String::from)
        });
        original.ok()?
    }

    fn has_created_file(&self, place: Place) -> bool {
        let says_so = |record: &Record| Some(record.tool_use_result.kind.is("create"));
        matches!(self.with_record(place, says_so), Ok(Some(true)))
    }
}
