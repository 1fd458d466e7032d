//! From a Grok Build log to a session.

use std::path::Path;

use super::log::Log;
use super::record::{LINES, Record};
use super::replay::Replay;
use super::step;
use super::summary::Summary;
use crate::agents::Format;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::warning::Code;
use crate::io::source::Source;
use crate::model::{Session, Voice};

pub struct GrokFormat;

impl Format for GrokFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let is_update = |json: &str| Record::parse(json).ok()?.params.update.kind.key();
        Ok(LINES.header(source, is_update)?.is_some())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(path)
    }
}

pub fn read(path: &Path) -> Result<Session> {
    let summary = Summary::of(path)?;
    let source = Source::open(path)?;
    let cwd = summary.header.cwd.clone();
    let mut replay = Replay::default();
    for step in step::active(&source, cwd.as_deref(), &mut replay.history.warnings)? {
        replay.take(step);
    }
    replay.end_if_broken_off();

    let log = Log {
        source,
        cwd,
        sequels: replay.sequels,
    };
    let todos = match replay.last_todos {
        Some(span) => log.ask(span, |record| record.params.update.todos())?,
        None => Vec::new(),
    };
    let (mut history, children) = (replay.history, replay.children);
    let path = path.to_owned();
    history.find_subagents_with(move |history, _| children.find(&path, history));

    let mut session = history.finish(summary.header, log);
    session.created_at = summary.created_at;
    session.is_subagent = summary.is_subagent;
    session.todos = todos;
    replay.goal.correct(&mut session.history.ending);
    warn_of_lost_summary(&mut session)?;
    session.titled_by_first_request()
}

fn warn_of_lost_summary(session: &mut Session) -> Result<()> {
    let history = &session.history;
    let was_compacted = history.asides.iter().any(|it| it.voice == Voice::Summary);
    if was_compacted && history.summary()?.is_none() {
        session.warnings.add(
            Code::SummaryUnavailable,
            "The file with the last compaction's summary is missing or cannot be read.",
        );
    }
    Ok(())
}
