//! The last commits, pushes and releases, which the next agent must not make again.

use super::files::{Moment, Work};
use super::runs::Recorded;
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::push_line;
use crate::model::{Act, Exchange, Header, Intent, Session};
use crate::safety::{Gate, Inert};
use crate::shell::{CommandLine, Publication};

const MAX_COMMANDS: usize = 12;

#[derive(Clone)]
pub struct Published {
    pub turn: usize,
    /// The command line, or those of its commands that worked.
    pub text: Inert,
    /// The same in brief, with a line for each: a hash and a subject, or a link.
    pub brief: Inert,
    /// Whether it made a commit in the session's own folder.
    pub has_committed: bool,
    /// It is false if the store keeps no results, so that the command may have failed.
    pub is_confirmed: bool,
}

/// The hashes of the last commits that the session itself made.
pub fn commits(session: &Session) -> Vec<String> {
    let history = &session.history;
    let made_by = |exchange| {
        let Act::Run { command, .. } = history.call(exchange).ok()?.act else {
            return None;
        };
        let recorded = Recorded::of(exchange, history).ok()?;
        let (done, _) = CommandLine::parse(&command).published(recorded.as_run());
        done.iter()
            .rev()
            .find_map(Publication::hash)
            .map(str::to_owned)
    };
    let newest_first = history.with_intent(Intent::Publish).rev();
    newest_first
        .take(MAX_COMMANDS)
        .filter_map(made_by)
        .collect()
}

pub struct Collector<'a> {
    own_folder: Option<&'a str>,
    gate: &'a Gate,
    found: Vec<(Moment, Published)>,
}

impl<'a> Collector<'a> {
    pub fn new(session: &'a Header, gate: &'a Gate) -> Self {
        Self {
            own_folder: session.cwd.as_deref(),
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
        let Act::Run { command, cwd } = work.history.call(exchange)?.act else {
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
        let mut has_committed = false;
        for deed in &done {
            let mut line = deed.result.clone().unwrap_or(deed.command.clone());
            match self.other_folder(deed, cwd.as_deref()) {
                Some(folder) => line = format!("(in {folder}) {line}"),
                None => has_committed |= deed.is_commit,
            }
            push_line(&mut brief, &self.gate.line(&line, 250));
        }
        Ok(Some(Published {
            turn: work.moment_of(exchange.call.turn).turn + 1,
            brief: if is_presumed {
                text.clone()
            } else {
                self.gate.whole(&brief)
            },
            text,
            has_committed,
            is_confirmed: !is_presumed,
        }))
    }

    /// Where it was done, if that may be another repository, such as one that a test made.
    fn other_folder(&self, deed: &Publication, cwd: Option<&str>) -> Option<String> {
        let folder = deed.folder.as_deref().unwrap_or(".");
        if folder.contains(['$', '`', '~']) {
            return Some(folder.into());
        }
        let own = paths::normalize(self.own_folder?);
        let folder = paths::resolve(cwd.or(self.own_folder), folder);
        let is_own = paths::below(&folder, &own).is_some() || paths::below(&own, &folder).is_some();
        (!is_own).then_some(folder)
    }

    /// Oldest first.
    pub fn finish(mut self) -> Vec<Published> {
        self.found.sort_by_key(|(moment, _)| *moment);
        let surplus = self.found.len().saturating_sub(MAX_COMMANDS);
        let newest = self.found.into_iter().skip(surplus);
        newest.map(|(_, published)| published).collect()
    }
}
