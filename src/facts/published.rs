//! The last commits, pushes and releases, which the next agent must not make again.

use super::files::{Moment, Work};
use super::runs::Recorded;
use crate::base::error::Result;
use crate::base::text::push_line;
use crate::model::{Act, Exchange, Intent};
use crate::safety::{Gate, Inert};
use crate::shell::CommandLine;

const MAX_COMMANDS: usize = 12;

#[derive(Clone)]
pub struct Published {
    pub turn: usize,
    /// The command line, or those of its commands that worked.
    pub text: Inert,
    /// The same in brief, with a line for each: a hash and a subject, or a link.
    pub brief: Inert,
    pub has_committed: bool,
    /// It is false if the store keeps no results, so that the command may have failed.
    pub is_confirmed: bool,
}

pub struct Collector<'a> {
    gate: &'a Gate,
    found: Vec<(Moment, Published)>,
}

impl<'a> Collector<'a> {
    pub fn new(gate: &'a Gate) -> Self {
        Self {
            gate,
            found: Vec::new(),
        }
    }

    pub fn add(&mut self, work: Work) -> Result<()> {
        let mut newest_first = Vec::new();
        for exchange in work.history.with_intent(Intent::Publish).rev() {
            if newest_first.len() == MAX_COMMANDS {
                break;
            }
            if let Some(published) = self.published_by(exchange, work)? {
                newest_first.push((work.moment_of(exchange.call.turn), published));
            }
        }
        self.found.extend(newest_first.into_iter().rev());
        Ok(())
    }

    fn published_by(&self, exchange: &Exchange, work: Work) -> Result<Option<Published>> {
        let Act::Run { command, .. } = work.history.call(exchange)?.act else {
            return Ok(None);
        };
        let recorded = Recorded::of(exchange, work.history)?;
        let run = recorded.as_run();
        let (done, is_all_done) = CommandLine::parse(&command).published(run);
        let is_presumed = done.is_empty() && run.output.is_none() && exchange.took_effect();
        let text = if is_all_done || is_presumed {
            command
        } else if !done.is_empty() {
            let commands: Vec<&str> = done.iter().map(|it| it.command.as_str()).collect();
            commands.join("; ")
        } else {
            return Ok(None);
        };
        let text = self.gate.line(&text, 1000).shortened(200, 120);
        let mut brief = String::new();
        for deed in &done {
            push_line(
                &mut brief,
                &self
                    .gate
                    .line(deed.result.as_ref().unwrap_or(&deed.command), 200),
            );
        }
        Ok(Some(Published {
            turn: work.moment_of(exchange.call.turn).turn + 1,
            brief: if is_presumed {
                text.clone()
            } else {
                self.gate.whole(&brief)
            },
            text,
            has_committed: done.iter().any(|deed| deed.is_commit),
            is_confirmed: !is_presumed,
        }))
    }

    /// Oldest first.
    pub fn finish(mut self) -> Vec<Published> {
        self.found.sort_by_key(|(moment, _)| *moment);
        let surplus = self.found.len().saturating_sub(MAX_COMMANDS);
        let newest = self.found.into_iter().skip(surplus);
        newest.map(|(_, published)| published).collect()
    }
}
