//! From a transcript to a session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::index::{Index, Kind, Node};
use super::record::Record;
use super::{Claude, branch, queue, subagents};
use crate::agents::{files, not_a_transcript};
use crate::error::{Error, Result};
use crate::jsonl::Source;
use crate::project;
use crate::session::{Detail, Header, History, Intent, Key, Mark, Outline, Place, Session, Store, Turn, Voice};
use crate::warning::Warnings;

#[derive(Clone)]
pub struct Transcript {
    pub source: Arc<Source>,
    /// The calls whose output the client has since replaced.
    pub cleared: Arc<HashSet<Key>>,
    /// What subagents wrote into this file, with the index of the turn that they ran under.
    pub inline: Arc<Vec<(usize, Outline)>>,
    pub inline_agents: Arc<HashSet<Key>>,
}

impl Transcript {
    pub fn with_record<T>(&self, place: Place, take: impl FnOnce(&Record) -> T) -> Result<T> {
        self.source.record(place, |json| {
            let record = Record::parse(json)?;
            Ok(take(record.carried().as_ref().unwrap_or(&record)))
        })
    }

    /// The file that a `<persisted-output>` names, if it is in this session's project folder. The
    /// recorded path is not followed: the store may have moved, and a transcript can name any file.
    fn stored_output(&self, stub: &str) -> Option<PathBuf> {
        let recorded = project::normalize(stub.split_once("saved to: ")?.1.lines().next()?.trim());
        let (session, name) = recorded.rsplit_once("/tool-results/")?;
        let relative = Path::new(session.rsplit('/').next()?).join("tool-results").join(name);
        project::confined(self.source.path().parent()?, &relative)
    }
}

impl Store for Transcript {
    fn load(&self, place: Place) -> Result<Turn> {
        let turn = match place.part {
            0 => self.with_record(place, |record| record.turn())?,
            len => self.source.record(Place { len: len.into(), ..place }, |start| {
                Ok(Record::parse(&[start, "}"].concat())?.turn())
            })?,
        };
        let mut turn =
            turn.ok_or_else(|| Error::reading(self.source.path(), "it was rewritten while it was being read"))?;
        for result in &mut turn.results {
            if matches!(result.detail, Detail::Elsewhere(_))
                || self.cleared.contains(&Key::of_id(result.call_id.as_deref()))
            {
                result.detail = Detail::Elsewhere(self.stored_output(&result.content));
            }
        }
        Ok(turn)
    }

    fn file_before(&self, place: Place) -> Option<String> {
        let original = self.with_record(place, |record| {
            let result = &record.tool_use_result;
            let text = result.original_file.text().or_else(|| result.original_file_contents.text());
            text.filter(|_| !result.user_modified.is_true()).map(String::from)
        });
        original.ok()?
    }

    fn subagents(&self, parent: &History, warnings: &mut Warnings, visit: &mut dyn FnMut(usize, &History)) {
        subagents::visit(self, parent, warnings, visit);
    }
}

pub fn read(source: Source) -> Result<Session> {
    Ok(read_with_store(source, false)?.0)
}

pub fn read_with_store(source: Source, mut is_subagent: bool) -> Result<(Session, Transcript)> {
    let mut index = Index::build(&source, is_subagent)?;
    if index.nodes.is_empty() && !index.inline.is_empty() {
        is_subagent = true;
        index = Index::build(&source, is_subagent)?;
    }
    if index.known_records == 0 && source.size() > 0 {
        return Err(not_a_transcript(&Claude, source.path()));
    }
    let mut warnings = std::mem::take(&mut index.warnings);
    let active = branch::active(&index, &mut warnings);
    mark_compacted(&mut index, &active, &mut warnings);
    let mut transcript = Transcript {
        source: Arc::new(source),
        cleared: Arc::new(std::mem::take(&mut index.cleared)),
        inline: Arc::default(),
        inline_agents: Arc::new(std::mem::take(&mut index.inline_agents)),
    };
    let mut session = describe(&transcript, &index, &active, warnings)?;
    session.is_subagent = is_subagent;
    let queued = queue::replay(&index, &transcript)?;
    let turns_up_to = fill(&mut session.history, &mut index, &active, queued.absorbed, &transcript)?;

    // What has no place in the chain belongs to the record that was written before it, if that is active.
    let turns_before = |nodes_before: usize| {
        let previous = index.nodes[..nodes_before].iter().rposition(|node| node.kind != Kind::Link);
        previous.map_or(Some(0), |previous| turns_up_to[previous].map(|turns| turns as usize))
    };
    for (offset, text) in queued.undelivered {
        let nodes_before = index.nodes.partition_point(|node| node.offset() < offset);
        session.undelivered.extend(turns_before(nodes_before).map(|turns| (turns, text)));
    }
    let mut last = (0, None);
    let inline = std::mem::take(&mut index.inline).into_iter().filter_map(|(after, outline)| {
        let crosses_a_message = index.nodes[last.0..after].iter().any(|node| node.kind != Kind::Link);
        last = (after, if crosses_a_message { turns_before(after) } else { last.1 });
        Some((last.1?.checked_sub(1)?, outline))
    });
    transcript.inline = Arc::new(inline.collect());
    for place in index.given_plans.iter().rev() {
        if let Some(turn) = session.history.turns.iter().rposition(|turn| turn.place == *place) {
            session.given_plan =
                transcript.with_record(*place, |record| record.plan_content.string())?.map(|plan| (turn, plan));
            break;
        }
    }
    session.history.store = Box::new(transcript.clone());
    Ok((session, transcript))
}

/// A session with its header and no turns yet.
fn describe(transcript: &Transcript, index: &Index, active: &[usize], warnings: Warnings) -> Result<Session> {
    let source = &transcript.source;
    let nodes = || active.iter().map(|at| &index.nodes[*at]);
    let activity = || nodes().filter(|node| node.is_message());
    fn first<'a, T>(
        transcript: &Transcript,
        nodes: impl Iterator<Item = &'a Node>,
        ask: impl Fn(&Record) -> Option<T>,
    ) -> Result<Option<T>> {
        nodes.map(|node| transcript.with_record(node.outline.place, &ask)).find_map(Result::transpose).transpose()
    }
    let folders = index.folders.iter().map(|place| source.record(*place, |json| Ok(Record::parse(json)?.cwd.string())));
    let mut worked_in: Vec<String> = folders.filter_map(Result::transpose).collect::<Result<_>>()?;
    let prompts = nodes().filter(|node| node.kind == Kind::User && node.says(Voice::Request));
    let header = Header {
        id: files::stem(source.path()),
        path: source.path().to_owned(),
        title: match index.titles.best(|leaf| index.by_id.contains_key(&leaf)) {
            None => first(transcript, prompts.rev(), |record| record.turn()?.typed_words())?,
            title => title,
        },
        cwd: index.relocated.clone().or_else(|| worked_in.first().cloned()),
        branch: first(transcript, activity().rev().take(4), |record| record.git_branch.string())?,
        updated_at: first(transcript, activity().rev().take(4), |record| record.timestamp.time())?
            .or_else(|| source.modified()),
        ..super::header()
    };
    worked_in.extend(index.relocated.clone());
    let created_at =
        first(transcript, nodes().filter(|node| node.kind != Kind::Link).take(4), |record| record.timestamp.time())?;
    Ok(Session { created_at, worked_in, ..Session::new(header, History::new(transcript.clone()), warnings) })
}

fn mark_compacted(index: &mut Index, active: &[usize], warnings: &mut Warnings) {
    let Some(last) = active.iter().rposition(|at| index.nodes[*at].kind == Kind::Boundary) else { return };
    let boundary = index.boundaries.get(&index.nodes[active[last]].id);
    let kept = boundary.map(|boundary| branch::preserved(index, boundary, warnings)).unwrap_or_default();
    // The kept records are one stretch, which takes in the parallel calls beside it.
    let is_kept = |at: &usize| kept.contains(at);
    let stretch = active[..last].iter().position(is_kept).zip(active[..last].iter().rposition(is_kept));
    for (order, at) in active[..last].iter().enumerate() {
        index.nodes[*at].outline.compacted = stretch.is_none_or(|(first, last)| !(first..=last).contains(&order));
    }
}

/// Moves the active records' outlines into `history`. Gives, for each active record, the number of turns up to it.
fn fill(
    history: &mut History,
    index: &mut Index,
    active: &[usize],
    absorbed: Vec<(u64, Outline)>,
    transcript: &Transcript,
) -> Result<Vec<Option<u32>>> {
    let mut turns_up_to = vec![None; index.nodes.len()];
    active.iter().for_each(|at| turns_up_to[*at] = Some(0));
    let is_active = |(offset, _): &(u64, Outline)| {
        let before = &index.nodes[..index.nodes.partition_point(|node| node.offset() < *offset)];
        before.iter().rposition(|node| node.kind != Kind::Link).is_none_or(|previous| turns_up_to[previous].is_some())
    };
    let mut absorbed = absorbed.into_iter().filter(is_active).collect::<Vec<_>>().into_iter().peekable();
    history.turns.reserve_exact(active.iter().filter(|at| index.nodes[**at].shown).count() + absorbed.len());
    let mut last_ending = None;
    for at in active {
        let node = &mut index.nodes[*at];
        // The model read a mid-turn prompt after the results that it was waiting for.
        while let Some((_, prompt)) = absorbed
            .next_if(|(offset, _)| *offset < node.offset() && !node.says(Voice::Results) && node.kind != Kind::Link)
        {
            history.push(Outline { compacted: node.outline.compacted, ..prompt });
            last_ending = None;
        }
        if node.shown && !index.snipped.contains(&node.id) {
            let mut outline = Outline { marks: std::mem::take(&mut node.outline.marks), ..node.outline };
            for mark in &mut outline.marks {
                if let Mark::Call(id, Intent::Edit(path)) = *mark
                    && index.plan_files.contains(&path)
                {
                    *mark = Mark::Call(id, Intent::Other);
                }
            }
            last_ending = last_ending.filter(|_| !matches!(outline.voice, Voice::Request | Voice::Reply));
            history.push(outline);
        }
        if node.may_end && !node.says(Voice::Request) {
            last_ending = Some(node.outline.place);
        }
        turns_up_to[*at] = Some(history.turns.len() as u32);
    }
    history.ending =
        last_ending.map(|place| transcript.with_record(place, |record| record.ending())).transpose()?.flatten();
    absorbed.for_each(|(_, prompt)| history.push(prompt));
    Ok(turns_up_to)
}
