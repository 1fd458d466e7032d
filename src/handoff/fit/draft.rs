//! The facts that are worth a place in a prompt, each of them once.

use foldhash::HashSet;

use crate::facts::{Check, Facts, FileState, Said, Step, StepKind};
use crate::safety::Inert;
use crate::shell::Verdict;

/// Of commits, and of uncommitted files. The template gives their counts, and git has the rest.
const MAX_LIVE_LINES: usize = 12;
/// From before the task: so many checks that did not pass, and so many that did.
const MAX_EARLIER_CHECKS: usize = 3;
/// The agent has acted on these, so their gist will do.
const MAX_EARLIER_REPORTS: usize = 2;
const EARLIER_REPORT_BYTES: usize = 1500;

#[derive(Clone)]
pub struct Draft {
    pub facts: Facts,
    /// The session's patches, for a reader who cannot ask for them.
    pub net_diffs: Vec<Said>,
    /// The turn of the reply that the last request answers, if that request is terse.
    pub answered_turn: Option<usize>,
    pub last_commit_turn: Option<usize>,
    pub has_no_checks: bool,
    /// How many checks and reports from before the task were not worth a place.
    pub older_checks: usize,
    pub older_reports: usize,
}

impl Draft {
    pub fn new(facts: &Facts, net_diffs: Vec<Said>) -> Self {
        let last_commit = facts.published.iter().rfind(|it| it.has_committed);
        let mut draft = Self {
            last_commit_turn: last_commit.map(|commit| commit.turn),
            has_no_checks: facts.checks.is_empty()
                && facts.inherited.is_empty()
                && facts.catch_up.is_none(),
            answered_turn: facts.replies_to.as_ref().map(|reply| reply.turn),
            facts: facts.clone(),
            net_diffs,
            older_checks: 0,
            older_reports: 0,
        };
        draft.drop_what_story_tells();
        draft.choose_checks();
        draft.choose_reports();
        draft.choose_work_of_chain();
        draft.cap_lengths();
        draft
    }

    /// From this turn on, the story has the user's words.
    pub fn first_told_turn(&self) -> usize {
        let task = &self.facts.task;
        if task.is_whole_session { 1 } else { task.start }
    }

    fn drop_what_story_tells(&mut self) {
        let first = self.first_told_turn();
        let facts = &mut self.facts;
        facts.cues.retain(|cue| cue.turn < first);
        facts.endings.retain(|ending| ending.turn < first);
        facts.plan.take_if(|plan| {
            let quotes_it = |it: &Said| it.turn == plan.turn && it.text.contains(&*plan.text);
            facts.requests.iter().any(quotes_it)
        });
        if !self.net_diffs.is_empty() {
            facts.task.steps.retain(|step| step.kind != StepKind::Diff);
        }
        for check in &mut facts.checks {
            let is_its_error =
                |step: &Step| step.kind == StepKind::Error && step.turn == check.result_turn;
            if facts.task.steps.iter().any(is_its_error) {
                check.output = None;
            }
        }
    }

    fn choose_checks(&mut self) {
        let start = self.facts.task.start;
        let checks = &mut self.facts.checks;
        checks.retain(|check| !check.is_superseded);
        let count = checks.len();
        let mut newer_passed = 0;
        let mut newer_others = 0;
        let is_chosen = |check: &Check| {
            let newer = if check.verdict == Verdict::Passed {
                &mut newer_passed
            } else {
                &mut newer_others
            };
            *newer += 1;
            check.turn >= start || *newer <= MAX_EARLIER_CHECKS
        };
        *checks = checks.drain(..).rev().filter(is_chosen).collect();
        checks.reverse();
        self.older_checks = count - checks.len();
    }

    fn choose_reports(&mut self) {
        let facts = &mut self.facts;
        facts
            .reports
            .retain(|report| report.turn < facts.task.told_from);
        let count = facts.reports.len();
        // Only those for the request before the task are likely to bear on it.
        let earlier = facts.requests.iter().rfind(|it| it.turn < facts.task.start);
        let since = earlier.map_or(0, |request| request.turn);
        facts.reports.retain(|report| report.turn > since);
        facts
            .reports
            .drain(..facts.reports.len().saturating_sub(MAX_EARLIER_REPORTS));
        for report in &mut facts.reports {
            report.text = report
                .text
                .shortened(EARLIER_REPORT_BYTES, EARLIER_REPORT_BYTES / 2);
        }
        self.older_reports = count - facts.reports.len();
    }

    /// Todos, the plan and each check are told of the last session that had them. A file that a
    /// later one changed again is not marked as different.
    fn choose_work_of_chain(&mut self) {
        let facts = &mut self.facts;
        let mut later_files: HashSet<String> = HashSet::default();
        let mut later_checks: HashSet<String> = HashSet::default();
        let mut has_later_todos = !facts.todos.is_empty();
        let mut has_later_plan = facts.plan.is_some();
        for session in facts.inherited.iter_mut().rev() {
            if has_later_todos {
                session.todos.clear();
            }
            session.plan.take_if(|_| has_later_plan);
            has_later_todos |= !session.todos.is_empty();
            has_later_plan |= session.plan.is_some();
            let own_files = facts
                .files_changed
                .iter()
                .filter(|it| it.turn > session.received_in);
            later_files.extend(own_files.map(|file| file.path.to_string()));
            for file in &mut session.files_changed {
                if !later_files.insert(file.path.to_string()) {
                    file.now = FileState::Unknown;
                }
            }
            let own_checks = facts
                .checks
                .iter()
                .filter(|it| it.turn > session.received_in);
            later_checks.extend(own_checks.map(|check| check.command.to_string()));
            let checks = &mut session.checks;
            checks.retain(|it| !it.is_superseded && later_checks.insert(it.command.to_string()));
            checks.drain(..checks.len().saturating_sub(MAX_EARLIER_CHECKS));
            for check in checks {
                check.output = None;
                facts
                    .checks
                    .retain(|own| own.turn > session.received_in || own.command != check.command);
            }
        }
    }

    /// These are short in any real session, and are not worth more room in another.
    fn cap_lengths(&mut self) {
        let facts = &mut self.facts;
        if let Some(cwd) = &mut facts.identity.cwd {
            *cwd = cwd.shortened(400, 200);
        }
        if let Some(folder) = &mut facts.compared_with {
            *folder = folder.shortened(400, 200);
        }
        facts.identity.id = facts.identity.id.shortened(200, 100);
        if let Some(tree) = &mut facts.worktree {
            tree.commits_gone.truncate(MAX_LIVE_LINES);
            tree.commits_since.truncate(MAX_LIVE_LINES);
            let files = &mut tree.uncommitted;
            files.sort_by_key(|file| (!file.is_conflicted, file.is_explained != Some(false)));
            files.truncate(MAX_LIVE_LINES);
        }
    }

    /// Removes the items that fitting has emptied. `whole` is this draft as it was before.
    pub fn sweep(&mut self, whole: &Self) {
        let has_text = |said: &Said| !said.text.is_empty();
        self.net_diffs.retain(has_text);
        let facts = &mut self.facts;
        for list in [
            &mut facts.requests,
            &mut facts.decisions,
            &mut facts.cues,
            &mut facts.endings,
            &mut facts.task.files_read,
        ] {
            list.retain(has_text);
        }
        facts.inherited.retain_mut(|session| {
            session.requests.retain(has_text);
            session.decisions.retain(has_text);
            session.last_reply.take_if(|reply| reply.text.is_empty());
            session.files_changed.retain(|file| !file.path.is_empty());
            session.checks.retain(|check| !check.command.is_empty());
            session.published.retain(|it| !it.brief.is_empty());
            session.todos.retain(|todo| !todo.text.is_empty());
            session.plan.take_if(|plan| plan.text.is_empty());
            !session.requests.is_empty()
                || !session.published.is_empty()
                || !session.todos.is_empty()
                || !session.decisions.is_empty()
                || session.last_reply.is_some()
                || !session.files_changed.is_empty()
        });
        facts.senders_note.take_if(|note| note.is_empty());
        facts.summary.take_if(|summary| summary.text.is_empty());
        facts.plan.take_if(|plan| plan.text.is_empty());
        facts.todos.retain(|todo| !todo.text.is_empty());
        facts.reports.retain(|report| !report.text.is_empty());
        facts.files_changed.retain(|file| !file.path.is_empty());
        facts.published.retain(|it| !it.brief.is_empty());
        facts.checks.retain(|check| !check.command.is_empty());
        for check in &mut facts.checks {
            check.output.take_if(|output| output.is_empty());
        }
        if let Some(tree) = &mut facts.worktree {
            tree.commits_gone.retain(|line| !line.is_empty());
            tree.commits_since.retain(|line| !line.is_empty());
            tree.uncommitted.retain(|file| !file.path.is_empty());
        }
        self.sweep_story(&whole.facts.task.steps);
    }

    fn sweep_story(&mut self, whole: &[Step]) {
        let facts = &mut self.facts;
        let steps = &mut facts.task.steps;
        // A diff or an output says little without its call.
        let mut call = None;
        for at in 0..steps.len() {
            match steps[at].kind {
                StepKind::Call | StepKind::Shell => call = Some(at),
                StepKind::Diff | StepKind::Result | StepKind::Error => {
                    if let Some(call) = call
                        && steps[call].text.is_empty()
                        && !steps[at].text.is_empty()
                    {
                        steps[call].text = whole[call].text.clone().start(300);
                    }
                }
                _ => call = None,
            }
        }
        for step in steps.iter_mut() {
            match step.kind {
                StepKind::Request => step.text = words_in(&facts.requests, step.turn),
                StepKind::Decision => step.text = words_in(&facts.decisions, step.turn),
                _ => {}
            }
        }
        steps.retain(|step| !step.text.is_empty());
        let is_answered =
            |it: &&Step| it.kind == StepKind::Assistant && Some(it.turn) == self.answered_turn;
        facts.replies_to = steps.iter().find(is_answered).map(|step| Said {
            turn: step.turn,
            text: step.text.clone(),
        });
    }
}

fn words_in(all: &[Said], turn: usize) -> Inert {
    let first = all.partition_point(|said| said.turn < turn);
    let own = all[first..].iter().take_while(|said| said.turn == turn);
    Inert::joined(own.map(|said| said.text.clone()), "\n")
}
