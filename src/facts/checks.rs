//! The latest run of each test, build or lint command, by the session, a subagent or the user.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::files::{Moment, Work};
use super::runs::{self, Recorded};
use crate::base::error::Result;
use crate::base::key::Key;
use crate::base::{parallel, paths};
use crate::model::{Act, Exchange, Header, Intent, Outcome, Voice};
use crate::safety::{Gate, Inert};
use crate::shell::{self, CommandLine, Verdict};

/// How many later runs a failure is compared with.
const MAX_COMPARED: usize = 50;

#[derive(Clone)]
pub struct Check {
    pub turn: usize,
    pub result_turn: usize,
    pub command: Inert,
    /// Where it ran, if that is not the session's own folder.
    pub folder: Option<Inert>,
    pub verdict: Verdict,
    pub has_edits_after: bool,
    /// It did not pass, but a later check that covers it did.
    pub is_superseded: bool,
    /// The errors in its output and the end of that, unless it passed.
    pub output: Option<Inert>,
}

impl Check {
    /// The verdict as JSON and templates have it.
    pub fn ok(&self) -> Option<bool> {
        match self.verdict {
            Verdict::Passed => Some(true),
            Verdict::Failed => Some(false),
            Verdict::Unknown => None,
        }
    }
}

struct Run {
    moment: Moment,
    shape: shell::Check,
    check: Check,
}

pub struct Collector<'a> {
    own_folder: String,
    turn_count: usize,
    gate: &'a Gate,
    runs: HashMap<Key, Run>,
}

impl<'a> Collector<'a> {
    /// For the first `turn_count` turns.
    pub fn new(session: &Header, turn_count: usize, gate: &'a Gate) -> Self {
        let own_folder = paths::normalize(session.cwd.as_deref().unwrap_or_default());
        Self {
            own_folder,
            turn_count,
            gate,
            runs: HashMap::default(),
        }
    }

    pub fn add(&mut self, work: Work) -> Result<()> {
        let mut latest: HashMap<Key, &Exchange> = HashMap::default();
        for exchange in &work.history.exchanges {
            if let Intent::Check(name) = exchange.intent
                && exchange.outcome() != Outcome::Refused
                && work.moment_of(exchange.call.turn).turn < self.turn_count
            {
                latest.insert(name, exchange);
            }
        }
        let load = |(name, exchange)| Ok((name, self.run_of_call(exchange, work)?));
        let mut runs = parallel::try_map(latest.into_iter().collect(), 64, load)?;
        for index in work.history.in_voice(Voice::Shell) {
            if work.moment_of(index).turn < self.turn_count
                && let Some(run) = self.run_of_user(index, work)?
            {
                runs.push((run.shape.key(), Some(run)));
            }
        }
        for (name, run) in runs {
            if let Some(run) = run
                && self
                    .runs
                    .get(&name)
                    .is_none_or(|known| known.moment < run.moment)
            {
                self.runs.insert(name, run);
            }
        }
        Ok(())
    }

    fn run_of_call(&self, exchange: &Exchange, work: Work) -> Result<Option<Run>> {
        let Act::Run { command, cwd } = work.history.call(exchange)?.act else {
            return Ok(None);
        };
        let Some(shape) = CommandLine::parse(&command).check(cwd.as_deref()) else {
            return Ok(None);
        };
        let recorded = Recorded::of(exchange, work.history)?;
        let turns = exchange.call.turn..=exchange.last_turn();
        Ok(Some(self.run(&command, shape, &recorded, turns, work)))
    }

    /// A command that the user typed after a `!`. Some clients put its output in the next turn.
    fn run_of_user(&self, index: usize, work: Work) -> Result<Option<Run>> {
        let history = work.history;
        let typed = history.load(index)?;
        let command = typed.text.strip_prefix('!').unwrap_or_default().trim();
        let folder = Some(self.own_folder.as_str()).filter(|it| !it.is_empty());
        let Some(shape) = CommandLine::parse(command).check(folder) else {
            return Ok(None);
        };
        let mut last_turn = index;
        let mut output = typed.results.first().cloned();
        let next = history.turns.get(index + 1);
        if output.is_none() && next.is_some_and(|it| it.voice == Voice::Shell) {
            let next = history.load(index + 1)?;
            if next.text.is_empty() {
                last_turn += 1;
                output = next.results.into_iter().next();
            }
        }
        let recorded = Recorded::of_output(&output.unwrap_or_default(), history);
        Ok(Some(self.run(
            command,
            shape,
            &recorded,
            index..=last_turn,
            work,
        )))
    }

    fn run(
        &self,
        command: &str,
        shape: shell::Check,
        recorded: &Recorded,
        turns: RangeInclusive<usize>,
        work: Work,
    ) -> Run {
        let run = recorded.as_run();
        let verdict = shape.verdict(run);
        let output = match run.output.map(str::trim) {
            Some(output) if verdict != Verdict::Passed && !output.is_empty() => {
                Some(runs::errors_in(output, self.gate))
            }
            _ => None,
        };

        let folder = paths::below(&shape.folder, &self.own_folder).unwrap_or(&shape.folder);
        let folder = if folder.is_empty() || command.starts_with("cd ") {
            None
        } else {
            Some(self.gate.line(folder, 200))
        };
        let moment = work.moment_of(*turns.start());
        let check = Check {
            turn: moment.turn + 1,
            result_turn: work.moment_of(*turns.end()).turn + 1,
            command: self.gate.line(command, 300),
            folder,
            verdict,
            has_edits_after: false,
            is_superseded: false,
            output,
        };
        Run {
            moment,
            shape,
            check,
        }
    }

    /// In the order of their last runs.
    pub fn finish(self, last_edit: Option<Moment>) -> Vec<Check> {
        let mut newest_first: Vec<&Run> = self.runs.values().collect();
        newest_first.sort_by_key(|run| Reverse((run.moment, &run.shape.name)));
        let mut passed_by_folder: HashMap<&str, Vec<&str>> = HashMap::default();
        let mut checks = Vec::new();
        for Run {
            moment,
            shape,
            check,
        } in newest_first
        {
            let mut check = Check {
                has_edits_after: last_edit > Some(*moment),
                ..check.clone()
            };
            let passed_later = passed_by_folder.entry(&shape.folder).or_default();
            if check.verdict != Verdict::Passed {
                check.is_superseded = shell::supersedes(passed_later, &shape.name);
            } else if passed_later.len() < MAX_COMPARED {
                passed_later.push(&shape.name);
            }
            checks.push(check);
        }
        checks.reverse();
        checks
    }
}
