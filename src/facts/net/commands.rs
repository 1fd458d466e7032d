//! What a history's commands did to files, and which files it looked at.

use foldhash::HashMap;

use super::event::{Action, Before, ChangedBy, Event, Stamp};
use crate::agents::patch;
use crate::base::error::Result;
use crate::base::{parallel, paths};
use crate::facts::files::Work;
use crate::facts::runs::Recorded;
use crate::model::{Act, CallId, Change, Exchange, History, Intent};
use crate::shell::{CommandLine, Effect, Shown};

pub fn events(work: Work) -> Result<Vec<Event>> {
    let exchanges = work.history.with_intent(Intent::ChangeFiles).collect();
    let events = parallel::try_map(exchanges, 64, |exchange| events_of(exchange, work))?;
    Ok(events.into_iter().flatten().collect())
}

fn events_of(exchange: &Exchange, work: Work) -> Result<Vec<Event>> {
    let turn = work.history.load_shared(exchange.call.turn)?;
    let call = turn.calls.get(exchange.call.order);
    let Some(Act::Run { command, cwd }) = call.map(|call| &call.act) else {
        return Ok(Vec::new());
    };
    let line = CommandLine::parse(command);
    let recorded = Recorded::of(exchange, work.history)?;
    let mut events = Vec::new();
    for effect in line.effects_shown(line.file_effects(cwd.as_deref()), recorded.as_run()) {
        let moment = work.moment_of(exchange.call.turn);
        let mut stamp = Stamp {
            moment,
            for_checks: moment,
            millis: turn.at.as_ref().map(|at| at.millis()),
            now: None,
        };
        if line.checks_before(&effect) {
            stamp.for_checks = work.moment_of(exchange.last_turn());
        }
        for (path, action) in actions(effect.path, effect.effect) {
            events.push(Event {
                path,
                action,
                before: Before::Unknown,
                by: ChangedBy::Shell,
                stamp,
                order: (exchange.call, events.len()),
            });
        }
    }
    Ok(events)
}

fn actions(path: String, effect: Effect) -> Vec<(String, Action)> {
    let action = match effect {
        Effect::Write(Some(content)) => Action::Change(Change::Write(content)),
        Effect::Write(None) => Action::Overwrite,
        Effect::Append(Some(text)) => Action::Append(text),
        Effect::Append(None) | Effect::Alter => Action::Change(Change::Unknown),
        Effect::Touch => Action::Touch,
        Effect::Remove => Action::Change(Change::Delete),
        Effect::CopyOf(source) => Action::CopyOf(source),
        Effect::MoveOf(source) => Action::MoveOf(source),
        Effect::Patch(text) => {
            let folder = Some(path.as_str()).filter(|folder| !folder.is_empty());
            let edits = patch::edits(&text, folder).into_iter();
            return edits
                .map(|it| (it.path, Action::Change(it.change)))
                .collect();
        }
    };
    vec![(path, action)]
}

/// The first call that read each file, among the last `limit` calls that read any.
pub fn first_reads(history: &History, limit: usize) -> Result<HashMap<String, CallId>> {
    let is_read = |exchange: &&Exchange| {
        matches!(exchange.intent, Intent::Read(_) | Intent::Print(_)) && exchange.took_effect()
    };
    let mut reads = HashMap::default();
    for exchange in history.exchanges.iter().rev().filter(is_read).take(limit) {
        match history.call(exchange)?.act {
            Act::Read { path } => {
                reads.insert(path, exchange.call);
            }
            Act::Run { command, cwd } => {
                // The success of a longer line would not show that the file is there.
                if let [Shown::File(path)] = CommandLine::parse(&command).shown()[..]
                    && !command.contains(['|', ';', '&', '\n'])
                {
                    reads.insert(paths::resolve(cwd.as_deref(), path), exchange.call);
                }
            }
            _ => {}
        }
    }
    Ok(reads)
}
