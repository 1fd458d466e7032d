//! The walk along the active branch, which joins what one entry says of another.

use foldhash::HashMap;

use super::edits::EditedFile;
use super::subagents::{self, Named};
use super::{jobs, todos, turns};
use crate::agents::pi::entry::Entry;
use crate::agents::pi::format::Node;
use crate::base::key::Key;
use crate::model::{Intent, Mark, Outline, Place, Remark};

/// What an entry says that reaches beyond its own turns.
pub enum Sign {
    /// The call that it answers has changed the files with these paths.
    Edited(Vec<Key>),
    StartedJob(String),
    /// One of its last turns is this job's report. They come in the order of these signs.
    EndedJob(String),
    StartedSubagent(String),
    Todos(String),
    ApprovedPlan(String),
    IsSubagents,
}

pub fn signs_in(entry: &Entry) -> Vec<Sign> {
    let mut signs = Vec::new();
    let files = EditedFile::all_in(entry);
    if !files.is_empty() {
        let paths = files.iter().flat_map(EditedFile::paths);
        signs.push(Sign::Edited(paths.map(|path| Key::of(&path)).collect()));
    }
    signs.extend(jobs::started_in(entry).into_iter().map(Sign::StartedJob));
    signs.extend(
        jobs::ended_in(entry)
            .into_iter()
            .map(|end| Sign::EndedJob(end.job)),
    );
    signs.extend(
        subagents::named_in(entry)
            .into_iter()
            .map(Sign::StartedSubagent),
    );
    signs.extend(todos::list_in(entry).map(Sign::Todos));
    signs.extend(turns::approved_plan(entry).map(Sign::ApprovedPlan));
    if entry.kind.is("session_init") {
        signs.push(Sign::IsSubagents);
    }
    signs
}

/// Where the result of each edit is, by the offset of the call's entry and the call's id.
pub type EditResults = HashMap<(u64, Option<Key>), Place>;

#[derive(Default)]
pub struct Walk {
    pub edit_results: EditResults,
    pub subagents: Named,
    pub todos: String,
    pub plan: Option<Remark>,
    pub is_subagents: bool,
    /// The position of the node of each call that has no result yet.
    open_calls: HashMap<Option<Key>, usize>,
    /// The call that started each job. It is taken away when the job ends.
    starters: HashMap<String, Option<Key>>,
    turns_so_far: usize,
}

impl Walk {
    pub fn visit(&mut self, nodes: &mut [Node], at: usize, signs: Vec<Sign>) {
        let mut outlines = std::mem::take(&mut nodes[at].outlines);
        for (id, _) in outlines.iter().flat_map(Outline::calls) {
            self.open_calls.insert(id, at);
        }
        let call = outlines.first().and_then(|own| own.results().next()?.0);
        let calls_node = self.open_calls.remove(&call);

        let is_end = |sign: &&Sign| matches!(sign, Sign::EndedJob(_));
        let first_report = outlines.len() - signs.iter().filter(is_end).count();
        let mut reports = outlines.split_off(first_report).into_iter();
        for sign in signs {
            match sign {
                Sign::Edited(paths) => {
                    if let (Some(node), Some(result)) = (calls_node, outlines.first())
                        && let Some(reply) = nodes[node].outlines.first_mut()
                    {
                        mark_edits(reply, call, &paths);
                        self.edit_results
                            .insert((reply.place.offset, call), result.place);
                    }
                }
                Sign::StartedJob(job) => {
                    self.starters.insert(job, call);
                }
                Sign::EndedJob(job) => {
                    outlines.extend(reports.next().and_then(|it| self.as_answer(job, it)));
                }
                Sign::StartedSubagent(name) => self.subagents.on_branch.push(name),
                Sign::Todos(todos) => self.todos = todos,
                Sign::ApprovedPlan(text) => {
                    let turns_before = self.turns_so_far;
                    self.plan = Some(Remark { turns_before, text });
                }
                Sign::IsSubagents => self.is_subagents = true,
            }
        }
        self.turns_so_far += outlines.iter().filter(|it| !it.voice.is_aside()).count();
        nodes[at].outlines = outlines;
    }

    /// A job's report as the answer to the call that started it. Nothing if its end is old news.
    fn as_answer(&mut self, job: String, mut report: Outline) -> Option<Outline> {
        if let Some(starter) = self.starters.get_mut(&job) {
            let (_, outcome) = report.results().next()?;
            report.marks = [Mark::Result(Some(starter.take()?), outcome)].into();
        }
        Some(report)
    }
}

/// Has one call of `reply` edit these files, whatever its arguments seemed to say.
fn mark_edits(reply: &mut Outline, call: Option<Key>, paths: &[Key]) {
    let mut marks = Vec::new();
    for same_call in reply
        .marks
        .chunk_by(|_, next| matches!(next, Mark::AlsoDoes(_)))
    {
        match (same_call[0], paths) {
            (Mark::Call(id, _), [first, others @ ..]) if id == call => {
                marks.push(Mark::Call(id, Intent::Edit(*first)));
                marks.extend(
                    others
                        .iter()
                        .map(|path| Mark::AlsoDoes(Intent::Edit(*path))),
                );
            }
            _ => marks.extend(same_call),
        }
    }
    reply.marks = marks.into();
}
