//! The facts that come from what was done, by the session and its subagents: edits and checks.

use foldhash::HashMap;

use super::facts::{Check, FileChanged, Now};
use super::live;
use crate::command;
use crate::error::Result;
use crate::inert::{Gate, strip_colours};
use crate::parallel;
use crate::project::Project;
use crate::session::{Act, Exchange, Header, History, Intent, Key, NOT_KEPT, Outcome, Session};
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
    folder: String,
    moment: Moment,
    check: Check,
}

pub struct Work<'a> {
    session: &'a Header,
    /// The folder to compare with, if the session worked there.
    project: Option<&'a Project>,
    gate: &'a Gate,
    files: HashMap<Key, File>,
    runs: HashMap<Key, Run>,
}

impl<'a> Work<'a> {
    pub fn gather(
        session: &'a Session,
        exchanges: &[Exchange],
        project: Option<&'a Project>,
        gate: &'a Gate,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let history = &session.history;
        let mut work =
            Self { session: &session.header, project, gate, files: HashMap::default(), runs: HashMap::default() };
        work.add(history, exchanges, None)?;
        let mut failures = Warnings::default();
        history.subagents(warnings, &mut |turn, subagent| {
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
                Some(project) => {
                    // The session's own commands, such as a formatter, change files without a record.
                    let rest_of_session = at
                        .as_ref()
                        .zip(self.session.updated_at.as_ref())
                        .map(|(edit, end)| edit.millis()..end.millis());
                    live::compare(project, history, &change, &edits, rest_of_session.unwrap_or_default())?
                }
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
        let Act::Run { command, cwd } = history.call(exchange)?.act else { return Ok(None) };
        let Some(check) = command::Line::parse(&command).check(cwd.as_deref()) else { return Ok(None) };
        let outcome = exchange.result.map(|(_, outcome)| outcome);
        let needs_output = check.status_hidden || matches!(outcome, Some(Outcome::Failed | Outcome::Report));
        let output = history.output(exchange)?;
        let outcome = outcome.filter(|_| output.content != NOT_KEPT);
        let output = needs_output.then(|| output.whole()).flatten().unwrap_or_default();
        let output = strip_colours(&output);
        let ok = match outcome {
            Some(Outcome::Done) if check.status_hidden => verdict_of(&output).filter(|ok| !(*ok && check.end_hidden)),
            Some(Outcome::Failed) if check.status_shared => verdict_of(&output).filter(|ok| !ok),
            Some(Outcome::Done) => Some(true),
            Some(Outcome::Failed) => Some(false),
            Some(Outcome::Report) if !check.status_hidden => {
                output.rsplit_once("exit code ").map(|(_, code)| code.starts_with('0'))
            }
            _ => None,
        };
        let own_folder = self.session.cwd.as_deref().map(crate::project::normalize).unwrap_or_default();
        let folder = crate::project::below(&check.folder, &own_folder).unwrap_or(&check.folder);
        let check_facts = Check {
            turn: moment(exchange.call).0 + 1,
            result_turn: moment(exchange.result.map_or(exchange.call, |(index, _)| index)).0 + 1,
            command: self.gate.line(&command, 300),
            folder: (!folder.is_empty() && !command.starts_with("cd ")).then(|| self.gate.line(folder, 200)),
            ok,
            edits_after: false,
            superseded: false,
            output: (ok == Some(false) || outcome == Some(Outcome::Failed))
                .then(|| self.gate.whole(output.trim()).shortened(OUTPUT_END_BYTES, 0)),
        };
        Ok(Some(Run { name: check.name, folder: check.folder, moment: moment(exchange.call), check: check_facts }))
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
        let mut passed_later: HashMap<&str, Vec<&str>> = HashMap::default();
        let mut checks: Vec<Check> = Vec::new();
        for run in runs {
            let passed_later = passed_later.entry(&run.folder).or_default();
            let superseded = run.check.ok != Some(true) && command::supersedes(passed_later, &run.name);
            if run.check.ok == Some(true) && passed_later.len() < MAX_COMPARED {
                passed_later.push(run.name.as_str());
            }
            checks.push(Check { edits_after: last_edit > Some(run.moment), superseded, ..run.check.clone() });
        }
        checks.reverse();
        checks
    }
}

/// Reads a check's output, for when its exit status is not known.
fn verdict_of(output: &str) -> Option<bool> {
    let lines = || output.lines().map(str::trim_start);
    let starts = |starts: &[&str]| lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
    let counts = |words: &[&str]| {
        let number_before = |at: usize| output[..at].rsplit(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok();
        words.iter().any(|word| output.match_indices(word).any(|(at, _)| number_before(at) > Some(0)))
    };
    if starts(&["FAIL", "--- FAIL", "npm ERR!", "panic:", "make: ***"])
        || counts(&[" failed", " failing", " error", " issues:"])
    {
        Some(false)
    } else if counts(&[" pass"]) {
        // A passing run may well log errors.
        Some(true)
    } else if starts(&["error:", "error[", "ERROR"]) || output.contains(": error ") {
        Some(false)
    } else {
        starts(&["ok ", "ok\t", "OK", "PASS", "--- PASS", "0 issues", "test result: ok", "Finished "]).then_some(true)
    }
}
