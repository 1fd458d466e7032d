//! The files that the session and its subagents changed, with edit tools or with commands.

use super::file_state::{self, FileState};
use super::net::{
    self, ChangedBy, EmptiedFolder, Extent, Journal, LineCounts, Original, TrackedFile,
};
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::model::{Header, History, Session};
use crate::safety::{Gate, Inert};

/// Lines are counted for the files that were edited last, as far as this many edits reach.
const MAX_COUNTED_EDITS: usize = 300;

#[derive(Clone)]
pub struct ChangedFile {
    /// Relative to the project, if the session worked there and the file is within it.
    pub path: Inert,
    pub turn: usize,
    pub now: FileState,
    pub by: ChangedBy,
    pub is_removed: bool,
    /// The net change, where all of it is known.
    lines: Option<LineCounts>,
    /// It was written whole, perhaps over a file whose lines are then not counted as removed.
    may_replace_file: bool,
}

impl ChangedFile {
    pub fn lines_added(&self) -> Option<usize> {
        Some(self.lines?.added)
    }

    pub fn lines_removed(&self) -> Option<usize> {
        if self.may_replace_file {
            return None;
        }
        Some(self.lines?.removed)
    }
}

/// A changed file whose path has not passed the gate, for those who rewrite it first.
pub struct EditedFile {
    pub path: String,
    pub last_edit: Moment,
    pub is_removed: bool,
    pub moved_from: Option<String>,
}

/// When something happened in a session or in one of its subagents.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The index of the session's turn.
    pub turn: usize,
    /// The index of the subagent's turn, if it happened in one.
    pub subagent_turn: Option<usize>,
}

/// The history of the session, or of one of its subagents.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub history: &'a History,
    /// For a subagent, the index of the session's turn that it works under.
    under_turn: Option<usize>,
}

impl Work<'_> {
    pub fn is_subagents(&self) -> bool {
        self.under_turn.is_some()
    }

    pub fn moment_of(&self, index: usize) -> Moment {
        match self.under_turn {
            Some(turn) => Moment {
                turn,
                subagent_turn: Some(index),
            },
            None => Moment {
                turn: index,
                subagent_turn: None,
            },
        }
    }
}

/// Hands `visit` the session's own work, and then that of each subagent.
pub fn visit_work(
    history: &History,
    warnings: &mut Warnings,
    mut visit: impl FnMut(Work) -> Result<()>,
) -> Result<()> {
    visit(Work {
        history,
        under_turn: None,
    })?;
    history.visit_subagents(warnings, &mut |turn, history| {
        visit(Work {
            history,
            under_turn: Some(turn),
        })
    });
    Ok(())
}

/// The changed files alone, in the order of their last edits.
pub fn edited_files(session: &Session, warnings: &mut Warnings) -> Result<Vec<EditedFile>> {
    Ok(Footprint::of(session, usize::MAX, warnings)?.files)
}

/// Where a session has left changes.
pub struct Footprint {
    pub files: Vec<EditedFile>,
    pub emptied_folders: Vec<EmptiedFolder>,
}

impl Footprint {
    /// That of its first `turn_count` turns.
    pub fn of(session: &Session, turn_count: usize, warnings: &mut Warnings) -> Result<Self> {
        let extent = Extent {
            turns: 0..turn_count,
            edits_with_content: 0,
        };
        let mut journal = Journal::new(&session.header, None, extent);
        visit_work(&session.history, warnings, |work| journal.add(work))?;
        let edited_file = |file: TrackedFile| EditedFile {
            last_edit: file.last.moment,
            is_removed: file.is_removed(),
            moved_from: file.moved_from,
            path: file.path,
        };
        let (files, emptied_folders) = journal.replay_with_folders();
        Ok(Self {
            files: files.into_iter().map(edited_file).collect(),
            emptied_folders,
        })
    }
}

pub struct Collector<'a> {
    session: &'a Header,
    /// The folder to compare the files with.
    project: Option<&'a Project>,
    journal: Journal<'a>,
}

pub struct Collected<'a> {
    session: &'a Header,
    project: Option<&'a Project>,
    files: Vec<TrackedFile>,
}

impl<'a> Collector<'a> {
    /// For the first `turn_count` turns.
    pub fn new(session: &'a Header, project: Option<&'a Project>, turn_count: usize) -> Self {
        let extent = Extent {
            turns: 0..turn_count,
            edits_with_content: MAX_COUNTED_EDITS,
        };
        Self {
            session,
            project,
            journal: Journal::new(session, project, extent),
        }
    }

    pub fn add(&mut self, work: Work) -> Result<()> {
        self.journal.add(work)
    }

    pub fn finish(self) -> Collected<'a> {
        Collected {
            session: self.session,
            project: self.project,
            files: self.journal.replay(),
        }
    }
}

impl Collected<'_> {
    /// A check that began before this has not seen all the changes.
    pub fn last_edit(&self) -> Option<Moment> {
        self.files.iter().map(|file| file.last.for_checks).max()
    }

    pub fn for_project(self, gate: &Gate) -> Vec<ChangedFile> {
        let changed_file = |file: &TrackedFile| {
            let relative = self.project.and_then(|it| it.relative(&file.path));
            ChangedFile {
                path: gate.name(relative.as_ref().unwrap_or(&file.path)),
                turn: file.last.moment.turn + 1,
                now: self.state_of(file),
                by: file.by,
                is_removed: file.is_removed(),
                lines: file.line_counts(),
                may_replace_file: file.original == Original::PresumedAbsent,
            }
        };
        self.files.iter().map(changed_file).collect()
    }

    fn state_of(&self, file: &TrackedFile) -> FileState {
        match (self.project, file.last.now) {
            (None, _) => FileState::Unknown,
            (Some(_), Some(state)) => state,
            (Some(project), None) => file_state::compare_after_command(
                project,
                &file.path,
                file.is_removed(),
                file.content(),
                net::time_left_after(file.last.millis, self.session),
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents;
    use crate::model::{Act, Call, Change, FileEdit, HistoryBuilder, Outcome, Output, Turn};

    fn write(path: &str, content: &str) -> Act {
        let edit = FileEdit {
            path: path.into(),
            change: Change::Write(content.into()),
        };
        Act::Edit { edits: vec![edit] }
    }

    #[test]
    fn lines_are_counted_for_the_files_that_were_edited_last() {
        let mut acts = vec![write("early", "1\n")];
        acts.extend(vec![write("late", "1\n2\n"); MAX_COUNTED_EDITS]);
        acts.push(Act::Run {
            command: "echo 3 >> late && echo 1 > made && rm gone".into(),
            cwd: None,
        });
        let mut history = HistoryBuilder::default();
        for act in acts {
            history.push_in_memory(Turn::calling(Call {
                act,
                ..Call::default()
            }));
            history.push_in_memory(Turn::answering([Output::new(None, "", Outcome::Succeeded)]));
        }
        let session = history.finish_in_memory(Header::default());

        let mut files = Collector::new(&session.header, None, usize::MAX);
        visit_work(&session.history, &mut Warnings::default(), |it| {
            files.add(it)
        })
        .unwrap();
        let files = files
            .finish()
            .for_project(&Gate::new(true, agents::vocabulary()));
        let told: Vec<_> = files
            .iter()
            .map(|it| (&*it.path, it.by, it.is_removed, it.lines.map(|it| it.added)))
            .collect();
        let expected = [
            ("early", ChangedBy::Edit, false, None),
            ("gone", ChangedBy::Shell, true, None),
            ("late", ChangedBy::Edit, false, Some(3)),
            ("made", ChangedBy::Shell, false, Some(1)),
        ];
        assert_eq!(told, expected);
    }
}
