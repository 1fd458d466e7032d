//! The facts that come from what was done, by the session and its subagents: edits and checks.

use foldhash::HashMap;

use super::facts::{Check, FileChanged, Now};
use super::live;
use crate::command;
use crate::error::Result;
use crate::inert::{Gate, strip_colours};
use crate::parallel;
use crate::project::Project;
use crate::session::{Act, Exchange, History, Intent, Key, Outcome};
use crate::time::Time;
use crate::warning::Warnings;

const OUTPUT_END_BYTES: usize = 1200;

/// When something happened: its turn in the session, then its turn in a subagent.
type Moment = (usize, usize);

struct File {
    path: String,
    moment: Moment,
    /// A subagent in the background works beside the session, so turns do not order their edits.
    at: Option<Time>,
    now: Now,
}

struct Run {
    name: String,
    moment: Moment,
    check: Check,
}

pub struct Work<'a> {
    /// The folder to compare with, if the session worked there.
    project: Option<&'a Project>,
    gate: &'a Gate,
    files: HashMap<Key, File>,
    runs: HashMap<Key, Run>,
}

impl<'a> Work<'a> {
    pub fn gather(
        history: &History,
        exchanges: &[Exchange],
        project: Option<&'a Project>,
        gate: &'a Gate,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut work = Self { project, gate, files: HashMap::default(), runs: HashMap::default() };
        work.add(history, exchanges, None)?;
        let mut failures = Warnings::default();
        history.store.subagents(history, warnings, &mut |turn, subagent| {
            failures.skip_session(work.add(subagent, &subagent.exchanges(), Some(turn)));
        });
        warnings.merge(failures);
        Ok(work)
    }

    /// `under` is the session's turn that a subagent's history belongs to.
    fn add(&mut self, history: &History, exchanges: &[Exchange], under: Option<usize>) -> Result<()> {
        let moment = |index: usize| under.map_or((index, 0), |turn| (turn, index + 1));
        let (mut edits, mut runs) = (HashMap::<Key, Vec<&Exchange>>::default(), HashMap::default());
        for exchange in exchanges {
            match (exchange.intent, exchange.result) {
                (Intent::Edit(path), _) if exchange.succeeded() => edits.entry(path).or_default().push(exchange),
                (Intent::Check(_), Some((_, Outcome::Refused))) => {}
                (Intent::Check(name), _) => drop(runs.insert(name, exchange)),
                _ => {}
            }
        }
        let files = parallel::map(edits.into_iter().collect(), 64, |(key, edits)| {
            let last = edits[edits.len() - 1];
            let turn = history.load(last.call)?;
            let at = turn.at.clone();
            let Some(change) = live::change_in(turn.calls, last, key) else { return Ok(None) };
            let now = match self.project {
                Some(project) => live::compare(project, history, &change, &edits)?,
                None => Now::Unknown,
            };
            Ok(Some((key, File { path: change.path, moment: moment(last.call), at, now })))
        });
        for (key, file) in files.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>>>()? {
            let is_later = |old: &File| {
                if file.at.is_some() && old.at != file.at { old.at < file.at } else { old.moment < file.moment }
            };
            if self.files.get(&key).is_none_or(is_later) {
                self.files.insert(key, file);
            }
        }
        let runs = parallel::map(runs.into_iter().collect(), 64, |(key, exchange)| {
            Ok((key, self.run(history, exchange, moment)?))
        });
        for (key, run) in runs.into_iter().collect::<Result<Vec<_>>>()? {
            if let Some(run) = run.filter(|run| self.runs.get(&key).is_none_or(|old| old.moment < run.moment)) {
                self.runs.insert(key, run);
            }
        }
        Ok(())
    }

    fn run(&self, history: &History, exchange: &Exchange, moment: impl Fn(usize) -> Moment) -> Result<Option<Run>> {
        let Act::Run { command } = history.call(exchange)?.act else { return Ok(None) };
        let Some(check) = command::check(&command) else { return Ok(None) };
        let outcome = exchange.result.map(|(_, outcome)| outcome);
        let needs_output = check.status_hidden || matches!(outcome, Some(Outcome::Failed | Outcome::Report));
        let output = if needs_output { history.output(exchange)? } else { Default::default() };
        let output = output.whole().unwrap_or_default();
        let output = strip_colours(&output);
        let ok = match outcome {
            Some(Outcome::Done | Outcome::Failed) if check.status_hidden => verdict_of(&output),
            Some(Outcome::Done) => Some(true),
            Some(Outcome::Failed) => Some(false),
            Some(Outcome::Report) => {
                output.rsplit_once("exit code ").map(|(_, code)| code.starts_with('0')).filter(|_| !check.status_hidden)
            }
            _ => None,
        };
        let ok = ok.or((outcome == Some(Outcome::Failed) && !output.trim().is_empty() && output.lines().count() > 1)
            .then_some(false));
        let check_facts = Check {
            turn: moment(exchange.call).0 + 1,
            result_turn: moment(exchange.result.map_or(exchange.call, |(index, _)| index)).0 + 1,
            command: self.gate.line(&command, 300),
            ok,
            edits_after: false,
            superseded: false,
            output: (ok == Some(false)).then(|| self.gate.whole(output.trim()).shortened(OUTPUT_END_BYTES, 0)),
        };
        Ok(Some(Run { name: check.name, moment: moment(exchange.call), check: check_facts }))
    }

    /// In the order of their last edits.
    pub fn files_changed(&self) -> Vec<FileChanged> {
        let mut files: Vec<&File> = self.files.values().collect();
        files.sort_by_key(|file| (file.moment, &file.path));
        let shown = |file: &File| {
            self.project.and_then(|project| project.relative(&file.path)).unwrap_or_else(|| file.path.clone())
        };
        files
            .into_iter()
            .map(|file| FileChanged { path: self.gate.name(&shown(file)), turn: file.moment.0 + 1, now: file.now })
            .collect()
    }

    /// In the order of their last runs.
    pub fn checks(&self) -> Vec<Check> {
        const MAX_COMPARED: usize = 50;
        let last_edit = self.files.values().map(|file| file.moment).max();
        let mut runs: Vec<&Run> = self.runs.values().collect();
        runs.sort_by_key(|run| std::cmp::Reverse((run.moment, &run.name)));
        let mut passed_later = Vec::new();
        let mut checks: Vec<Check> = Vec::new();
        for run in runs {
            let superseded = run.check.ok != Some(true) && command::supersedes(&passed_later, &run.name);
            if run.check.ok == Some(true) && passed_later.len() < MAX_COMPARED {
                passed_later.push(run.name.as_str());
            }
            checks.push(Check { edits_after: last_edit > Some(run.moment), superseded, ..run.check.clone() });
        }
        checks.reverse();
        checks
    }
}

/// Reads a check's output, for when a pipe has hidden its exit status.
fn verdict_of(output: &str) -> Option<bool> {
    const FAILED: [&str; 8] = ["FAIL", "--- FAIL", "error:", "error[", "ERROR", "npm ERR!", "panic:", "make: ***"];
    const PASSED: [&str; 8] = ["ok ", "ok\t", "OK", "PASS", "--- PASS", "0 issues", "test result: ok", "Finished "];
    let counts = |line: &str, word: &str| {
        line.match_indices(word).any(|(at, _)| {
            line[..at].rsplit(' ').next().and_then(|number| number.parse::<u32>().ok()).is_some_and(|count| count > 0)
        })
    };
    let lines = || output.lines().map(str::trim_start);
    let failed = |line: &str| {
        FAILED.iter().any(|start| line.starts_with(start))
            || line.contains(": error ")
            || [" failed", " failing", " error", " issues:"].iter().any(|word| counts(line, word))
    };
    if lines().any(failed) {
        return Some(false);
    }
    lines().any(|line| PASSED.iter().any(|start| line.starts_with(start)) || counts(line, " pass")).then_some(true)
}
