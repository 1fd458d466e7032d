//! Gathering the events of a session and its subagents, and putting them in order.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;

use super::commands;
use super::event::{Action, Before, ChangedBy, Event, Stamp, time_left_after};
use super::ledger::{EmptiedFolder, Ledger};
use super::tracked::TrackedFile;
use crate::agents::patch;
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::project::Project;
use crate::base::{parallel, paths};
use crate::facts::edits::{DatedEdit, Edits};
use crate::facts::file_state;
use crate::facts::files::Work;
use crate::io::git;
use crate::model::{CallId, Change, Detail, Exchange, Header, Intent};

/// Which edits are wanted, and how much of their content.
pub struct Extent {
    /// By their indexes.
    pub turns: Range<usize>,
    /// Content is kept for the files that were edited last, as far as this many edits reach. All
    /// subagents together get as many again.
    pub edits_with_content: usize,
}

pub struct Journal<'a> {
    session: &'a Header,
    /// The folder to compare the files with.
    project: Option<&'a Project>,
    turns: Range<usize>,
    own_allowance: usize,
    subagents_allowance: usize,
    events: Vec<Event>,
}

/// The edits of one file by one history, in order.
struct FileEdits<'a> {
    exchanges: Vec<&'a Exchange>,
    is_content_wanted: bool,
    /// The last command of the same history that named the file.
    last_command: Option<CallId>,
}

impl<'a> Journal<'a> {
    pub fn new(session: &'a Header, project: Option<&'a Project>, extent: Extent) -> Self {
        Self {
            session,
            project,
            turns: extent.turns,
            own_allowance: extent.edits_with_content,
            subagents_allowance: extent.edits_with_content,
            events: Vec::new(),
        }
    }

    pub fn add(&mut self, work: Work) -> Result<()> {
        let mut events = commands::events(work)?;
        events.retain(|event| event.stamp.moment.turn < self.turns.end);
        let files = self.edits_by_file(work, &events);
        let loader = Edits::new(work.history)?;
        let edits = parallel::try_map(files, 64, |file| self.events_of(&file, &loader, work))?;
        events.extend(edits.into_iter().flatten());
        events.sort_by_key(|event| event.order);
        self.mark_files_that_were_read(&mut events, work)?;

        // A clock that was set back must not change the order within one history.
        let mut latest = None;
        for event in &mut events {
            latest = latest.max(event.stamp.millis);
            event.stamp.millis = latest;
        }
        self.events.append(&mut events);
        Ok(())
    }

    fn edits_by_file<'w>(&mut self, work: Work<'w>, commands: &[Event]) -> Vec<FileEdits<'w>> {
        let mut last_commands = HashMap::default();
        for event in commands {
            last_commands.insert(Key::of(&event.path), event.order.0);
            if let Action::CopyOf(source) | Action::MoveOf(source) = &event.action {
                last_commands.insert(Key::of(source), event.order.0);
            }
        }
        // The edits before the wanted turns only tell how those found the file.
        let mut by_file: HashMap<(Key, bool), Vec<&Exchange>> = HashMap::default();
        for exchange in work.history.exchanges.iter().filter(|it| it.took_effect()) {
            let turn = work.moment_of(exchange.call.turn).turn;
            if let Intent::Edit(path) = exchange.intent
                && turn < self.turns.end
            {
                let edits = by_file.entry((path, turn < self.turns.start)).or_default();
                if edits.last().is_none_or(|last| last.call != exchange.call) {
                    edits.push(exchange);
                }
            }
        }
        let mut by_file = Vec::from_iter(by_file);
        by_file.sort_by_cached_key(|(_, edits)| {
            let last = edits[edits.len() - 1];
            Reverse((last.call, position(work, last)))
        });

        let allowance = if work.is_subagents() {
            &mut self.subagents_allowance
        } else {
            &mut self.own_allowance
        };
        let mut files = Vec::new();
        for ((path, _), exchanges) in by_file {
            let is_content_wanted = exchanges.len() <= *allowance;
            if is_content_wanted {
                *allowance -= exchanges.len();
            }
            files.push(FileEdits {
                exchanges,
                is_content_wanted,
                last_command: last_commands.get(&path).copied(),
            });
        }
        files
    }

    fn events_of(&self, file: &FileEdits, loader: &Edits, work: Work) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        let mut skips_to_first = false;
        for (index, exchange) in file.exchanges.iter().enumerate().rev() {
            if skips_to_first && index > 0 {
                continue;
            }
            let Some(dated) = loader.load(exchange)? else {
                continue;
            };
            let moment = work.moment_of(exchange.call.turn);
            let mut stamp = Stamp {
                moment,
                for_checks: moment,
                millis: dated.at.as_ref().map(|at| at.millis()),
                now: None,
            };
            if let Some(project) = self.project.filter(|_| events.is_empty()) {
                // What came before a command says nothing of the file after it.
                let is_earlier = |edit: &&Exchange| Some(edit.call) < file.last_command;
                let edits = &file.exchanges[file.exchanges.partition_point(is_earlier)..];
                let rest = time_left_after(stamp.millis, self.session);
                let state = file_state::compare(project, loader, &dated.edit, edits, rest)?;
                stamp.now = Some(state);
            }
            let before = before_of(exchange, &dated, file.is_content_wanted, index == 0, work);
            // An edit that shows the whole file makes up for those between the first one and it.
            skips_to_first = !file.is_content_wanted
                || (matches!(before, Before::Content(_)) && file.last_command.is_none());

            let DatedEdit {
                mut edit, earlier, ..
            } = dated;
            // The client's own diff has whole lines and their numbers, which the call lacks.
            if file.is_content_wanted
                && matches!(
                    (&edit.change, &before),
                    (Change::Replace(_), Before::Unknown)
                )
                && let Detail::Diff(diff) = work.history.output(exchange)?.detail
            {
                edit.change = patch::change_of_diff(&diff);
            }
            let mut before = Some(before);
            for change in earlier.into_iter().chain([edit.change]) {
                let event = Event {
                    path: edit.path.clone(),
                    action: action_of(change, file.is_content_wanted),
                    before: before.take().unwrap_or(Before::Unknown),
                    by: ChangedBy::Edit,
                    stamp,
                    order: (exchange.call, position(work, exchange)),
                };
                events.push(event);
            }
        }
        Ok(events)
    }

    /// A file that is written whole may be new, unless it had been read.
    fn mark_files_that_were_read(&self, events: &mut [Event], work: Work) -> Result<()> {
        const MAX_READS: usize = 5000;
        let is_in_doubt = |event: &&mut Event| {
            let is_write = matches!(
                event.action,
                Action::Change(Change::Write(_)) | Action::Overwrite | Action::CopyOf(_)
            );
            is_write && matches!(event.before, Before::Unknown)
        };
        let mut in_doubt = events.iter_mut().filter(is_in_doubt).peekable();
        if in_doubt.peek().is_none() {
            return Ok(());
        }
        let reads = commands::first_reads(work.history, MAX_READS)?;
        for event in in_doubt {
            if reads.get(&event.path).is_some_and(|it| *it < event.order.0) {
                event.before = Before::Present;
            }
        }
        Ok(())
    }

    /// The files that have changed, in the order of their last changes.
    pub fn replay(self) -> Vec<TrackedFile> {
        self.replay_with_folders().0
    }

    pub fn replay_with_folders(mut self) -> (Vec<TrackedFile>, Vec<EmptiedFolder>) {
        // A subagent in the background works beside the session, so turns do not order their edits.
        if self.events.iter().all(|event| event.stamp.millis.is_some()) {
            self.events
                .sort_by_key(|it| (it.stamp.millis, it.stamp.moment));
        } else {
            self.events.sort_by_key(|it| it.stamp.moment);
        }
        let is_earlier = |event: &Event| event.stamp.moment.turn < self.turns.start;
        let (earlier, wanted): (Vec<_>, Vec<_>) = self.events.into_iter().partition(is_earlier);
        let mut ledger = Ledger::default();
        ledger.replay(earlier);
        ledger.start_anew();
        ledger.replay(wanted);

        // What commands leave elsewhere, and in git's own folder, is no part of the work.
        let root = root_of(self.session);
        let is_in_project = |path: &str| match &root {
            _ if self.project.is_some_and(|project| project.holds(path)) => true,
            Some(root) => paths::below(path, root).is_some_and(|rest| !rest.is_empty()),
            None => !paths::is_absolute(path) && !path.starts_with(['~', '.']),
        };
        let folders = std::mem::take(&mut ledger.emptied_folders);
        let mut files = ledger.into_changed_files();
        files.retain(|file| {
            file.by == ChangedBy::Edit
                || (is_in_project(&file.path) && !file.path.contains("/.git/"))
        });
        files.sort_by(|a, b| (a.last.moment, &a.path).cmp(&(b.last.moment, &b.path)));
        (files, folders)
    }
}

/// The top of the checkout that the session worked in if that is here, and else its own folder.
pub fn root_of(session: &Header) -> Option<String> {
    let cwd = paths::normalize(session.cwd.as_ref()?);
    let folder = Path::new(&cwd);
    if folder.is_absolute()
        && !paths::is_on_network(&cwd)
        && folder.is_dir()
        && let Some(checkout) = git::checkout_of(folder)
    {
        return Some(paths::normalize(&checkout.to_string_lossy()));
    }
    Some(cwd)
}

/// The index of one of a history's own exchanges.
fn position(work: Work, exchange: &Exchange) -> usize {
    let exchanges = &work.history.exchanges;
    exchanges.element_offset(exchange).unwrap_or_default()
}

/// Without its content, only the first edit of a file is asked whether the file was there.
fn before_of(
    exchange: &Exchange,
    dated: &DatedEdit,
    is_content_wanted: bool,
    is_first: bool,
    work: Work,
) -> Before {
    let is_write = matches!(dated.edit.change, Change::Write(_));
    if matches!(dated.edit.change, Change::Create(_)) && dated.earlier.is_empty() {
        return Before::Absent;
    }
    let may_have_made_it = is_first && is_write;
    if !is_content_wanted && !may_have_made_it {
        return Before::Unknown;
    }
    if is_write && work.history.has_created_file(exchange) {
        return Before::Absent;
    }
    match work.history.file_before_edit(exchange) {
        Some(content) if is_content_wanted => Before::Content(content),
        Some(_) => Before::Present,
        None => Before::Unknown,
    }
}

fn action_of(change: Change, is_content_wanted: bool) -> Action {
    match change {
        Change::Append(text) if is_content_wanted => Action::Append(text),
        change if is_content_wanted || change.is_removal() => Action::Change(change),
        Change::Write(_) | Change::Create(_) => Action::Overwrite,
        _ => Action::Change(Change::Unknown),
    }
}
