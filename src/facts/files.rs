//! The files that the session and its subagents changed with their edit tools.

use std::ops::Range;

use foldhash::HashMap;

use super::edits::{DatedEdit, Edits};
use super::file_state::{self, FileState};
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::parallel;
use crate::base::project::Project;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::model::{Exchange, Header, History, Intent, Session};
use crate::safety::{Gate, Inert};

#[derive(Clone)]
pub struct ChangedFile {
    /// Relative to the project, if the session worked there and the file is within it.
    pub path: Inert,
    pub turn: usize,
    pub now: FileState,
}

/// A changed file whose path has not passed the gate, for those who rewrite it first.
pub struct EditedFile {
    pub path: String,
    pub last_edit: Moment,
    /// A subagent in the background works beside the session, so turns do not order their edits.
    at: Option<Time>,
    now: FileState,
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
    let mut files = Collector::new(&session.header, None);
    visit_work(&session.history, warnings, |work| files.add(work))?;
    Ok(files.finish())
}

pub struct Collector<'a> {
    session: &'a Header,
    /// The folder to compare the files with.
    project: Option<&'a Project>,
    files: HashMap<Key, EditedFile>,
}

impl<'a> Collector<'a> {
    pub fn new(session: &'a Header, project: Option<&'a Project>) -> Self {
        Self {
            session,
            project,
            files: HashMap::default(),
        }
    }

    pub fn add(&mut self, work: Work) -> Result<()> {
        let mut edits_by_path: HashMap<Key, Vec<&Exchange>> = HashMap::default();
        for exchange in work
            .history
            .exchanges
            .iter()
            .filter(|exchange| exchange.took_effect())
        {
            if let Intent::Edit(path) = exchange.intent {
                edits_by_path.entry(path).or_default().push(exchange);
            }
        }
        let edits = edits_by_path.into_values().collect();
        let loader = Edits::new(work.history)?;
        for file in parallel::try_map(edits, 64, |edits| self.file_of(&edits, &loader, work))? {
            let Some(file) = file else {
                continue;
            };
            let key = Key::of(&file.path);
            if self
                .files
                .get(&key)
                .is_none_or(|known| file.was_edited_after(known))
            {
                self.files.insert(key, file);
            }
        }
        Ok(())
    }

    /// `edits` are all those of one file, in order.
    fn file_of(
        &self,
        edits: &[&Exchange],
        loader: &Edits,
        work: Work,
    ) -> Result<Option<EditedFile>> {
        let last = edits[edits.len() - 1];
        let Some(DatedEdit { edit, at }) = loader.load(last)? else {
            return Ok(None);
        };
        let now = match self.project {
            Some(project) => {
                file_state::compare(project, loader, &edit, edits, self.time_left_after(&at))?
            }
            None => FileState::Unknown,
        };
        Ok(Some(EditedFile {
            path: edit.path,
            last_edit: work.moment_of(last.call.turn),
            at,
            now,
        }))
    }

    /// The milliseconds from an edit to the session's end.
    fn time_left_after(&self, edit: &Option<Time>) -> Range<i64> {
        match (edit, &self.session.updated_at) {
            (Some(edit), Some(end)) => edit.millis()..end.millis(),
            _ => 0..0,
        }
    }

    pub fn last_edit(&self) -> Option<Moment> {
        self.files.values().map(|file| file.last_edit).max()
    }

    fn finish(self) -> Vec<EditedFile> {
        let mut files: Vec<EditedFile> = self.files.into_values().collect();
        files.sort_by(|a, b| (a.last_edit, &a.path).cmp(&(b.last_edit, &b.path)));
        files
    }

    pub fn finish_for_project(self, gate: &Gate) -> Vec<ChangedFile> {
        let project = self.project;
        let changed_file = |file: EditedFile| {
            let relative = project.and_then(|project| project.relative(&file.path));
            let path = gate.name(&relative.unwrap_or(file.path));
            ChangedFile {
                path,
                turn: file.last_edit.turn + 1,
                now: file.now,
            }
        };
        self.finish().into_iter().map(changed_file).collect()
    }
}

impl EditedFile {
    fn was_edited_after(&self, other: &Self) -> bool {
        if self.at.is_some() && self.at != other.at {
            self.at > other.at
        } else {
            self.last_edit > other.last_edit
        }
    }
}
