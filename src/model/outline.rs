//! A turn without its text: where it is, and which facts it bears on.
//!
//! An adapter makes an outline of each turn in its one pass over a transcript. The text is loaded
//! later, and only for the turns that are asked for.

use super::{Act, Call, Material, Outcome, Turn, Voice};
use crate::base::key::Key;
use crate::io::jsonl::Span;
use crate::shell::CommandLine;

/// Where a turn is. Only the [`super::Loader`] of its history knows what the numbers mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub offset: u64,
    pub len: u32,
    /// Which part of the record is meant, such as one of its several turns.
    pub part: u16,
    /// Which file is meant, for a history that spans several.
    pub file: u16,
}

impl Place {
    pub fn span(self) -> Span {
        Span {
            offset: self.offset,
            len: self.len,
        }
    }
}

impl From<Span> for Place {
    fn from(Span { offset, len }: Span) -> Self {
        Self {
            offset,
            len,
            part: 0,
            file: 0,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Outline {
    pub place: Place,
    pub voice: Voice,
    /// The turn's calls and then its results, in order.
    pub marks: Box<[Mark]>,
}

/// Calls and results are known by the key of the agent's own id, if they have one.
#[derive(Clone, Copy, Debug)]
pub enum Mark {
    Call(Option<Key>, Intent),
    /// Something else that the call before it does, such as editing a second file.
    AlsoDoes(Intent),
    Result(Option<Key>, Outcome),
    /// Another call that the result before it answers.
    AlsoAnswers(Key),
}

/// An [`Act`] without its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    Other,
    /// It reads a file of this kind.
    Read(Material),
    /// It runs a command that prints a file or a secret, of this kind.
    Print(Material),
    /// It changes the file with this path.
    Edit(Key),
    /// It runs a command that writes, moves or removes files.
    ChangeFiles,
    /// It runs this test, build or lint command.
    Check(Key),
    /// It commits, pushes or publishes.
    Publish,
    /// It runs or calls this program's `handoff`, and nothing else that prints.
    Handoff,
    SetTodos,
    ChangeTodo,
    Plan,
    Ask,
    Delegate,
}

impl Outline {
    pub fn of(turn: &Turn, place: Place) -> Self {
        Self::with_more_results(turn, place, [])
    }

    /// The outlines of the turns that one record holds.
    pub fn of_each(turns: &[Turn], place: Place) -> Vec<Self> {
        let parts = (0..=u16::MAX).zip(turns);
        parts
            .map(|(part, turn)| Self::of(turn, Place { part, ..place }))
            .collect()
    }

    /// For an adapter that can tell how calls ended without decoding their output. It leaves
    /// those results out of `turn`, and gives just their marks.
    pub fn with_more_results(
        turn: &Turn,
        place: Place,
        results: impl IntoIterator<Item = Mark>,
    ) -> Self {
        let mut marks = Vec::with_capacity(turn.calls.len() + turn.results.len());
        for call in &turn.calls {
            push_marks(call, &mut marks);
        }
        for result in &turn.results {
            marks.push(Mark::Result(
                result.call_id.as_deref().map(Key::of),
                result.outcome,
            ));
        }
        marks.extend(results);
        Self {
            place,
            voice: turn.voice,
            marks: marks.into(),
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = (Option<Key>, Intent)> {
        self.marks.iter().filter_map(|mark| match *mark {
            Mark::Call(id, intent) => Some((id, intent)),
            _ => None,
        })
    }

    pub fn results(&self) -> impl Iterator<Item = (Option<Key>, Outcome)> {
        self.marks.iter().filter_map(|mark| match *mark {
            Mark::Result(id, outcome) => Some((id, outcome)),
            _ => None,
        })
    }
}

fn push_marks(call: &Call, marks: &mut Vec<Mark>) {
    let id = call.id.as_deref().map(Key::of);
    let start = marks.len();
    let mut add = |intent| {
        let is_first = marks.len() == start;
        marks.push(if is_first {
            Mark::Call(id, intent)
        } else {
            Mark::AlsoDoes(intent)
        });
    };
    match &call.act {
        Act::Edit { edits } => {
            for edit in edits {
                add(Intent::Edit(Key::of(&edit.path)));
            }
        }
        Act::Run { command, cwd } => {
            let line = CommandLine::parse(command);
            if line.publishes() {
                add(Intent::Publish);
            }
            if let Some(check) = line.check(cwd.as_deref()) {
                add(Intent::Check(check.key()));
            } else if line.prints_only_handoff() {
                add(Intent::Handoff);
            }
            if let Some(material) = Material::of_output(&line) {
                add(Intent::Print(material));
            }
            if !line.file_effects(cwd.as_deref()).is_empty() {
                add(Intent::ChangeFiles);
            }
        }
        Act::Read { path } => add(Intent::Read(Material::of_file(path))),
        Act::SetTodos { .. } | Act::ShowTodos { .. } => add(Intent::SetTodos),
        Act::AddTodo { .. } | Act::UpdateTodos { .. } => add(Intent::ChangeTodo),
        Act::Plan { .. } => add(Intent::Plan),
        Act::GetHandoff => add(Intent::Handoff),
        Act::Ask => add(Intent::Ask),
        Act::Delegate { .. } => add(Intent::Delegate),
        Act::Other => {}
    }
    if marks.len() == start {
        marks.push(Mark::Call(id, Intent::Other));
    }
}
