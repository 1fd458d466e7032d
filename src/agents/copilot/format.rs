//! From a Copilot log to a session.

use std::path::Path;
use std::sync::Arc;

use memchr::memmem::Finder;

use super::event::{Event, LINES};
use super::log::Log;
use super::opening::{self, Start};
use super::replay::{Child, Replay};
use super::step::Step;
use super::workspace::LOG;
use super::{AGENT, todos};
use crate::agents::Format;
use crate::agents::folders::Folders;
use crate::agents::records::{Parsed, RecordFile};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::io::jsonl::Span;
use crate::io::source::Source;
use crate::model::{Header, History, HistoryBuilder, Session, Subagent};

const KNOWN_VERSION: i64 = 1;

pub struct CopilotFormat;

impl Format for CopilotFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Start::read(source)?.is_some())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(path)
    }
}

pub fn read(path: &Path) -> Result<Session> {
    let source = Source::open(path)?;
    let start = Start::read(&source)?.unwrap_or_default();
    let header = Header {
        updated_at: opening::last_activity(&source)?,
        ..opening::undated_header(path)?
    };
    let file = RecordFile {
        folders: folders_of(&source, start.cwd.or(header.cwd.clone()))?,
        source,
        parse: |json, cwd| Ok(Parsed::turns(Event::parse(json)?.turns(cwd))),
    };
    let worked_in = file.folders.all().cloned().collect();
    let mut replay = replay(&file)?;
    let children = replay.take_subagents();
    let log = Log {
        file: Arc::new(file),
        supplements: Arc::new(replay.supplements),
    };

    let mut history = replay.history;
    if let Some(version) = start.version.filter(|version| *version != KNOWN_VERSION) {
        history.unknown_version(AGENT.label, version);
    }
    let shared_log = log.clone();
    history.find_subagents_with(move |history, _| subagents(&children, &shared_log, history));

    let mut session = history.finish(header, log);
    session.created_at = start.at;
    session.worked_in = worked_in;
    if path.ends_with(LOG) {
        session.todos = todos::beside(path, &mut session.warnings);
    }
    session.titled_by_first_request()
}

/// The pass over the log needs these beforehand, because it runs on all cores.
fn folders_of(source: &Source, first: Option<String>) -> Result<Folders> {
    let folder_in = |json: &str| {
        let event = Event::parse(json)?;
        Ok(match &*event.kind.str() {
            "session.resume" => event.data.context.get("cwd").nonblank(),
            "session.context_changed" => event.data.cwd.nonblank(),
            _ => None,
        })
    };
    let needle = Finder::new("\"cwd\"");
    let mut folders = Folders::from(first);
    source.find_forward(|block| {
        for line in block.lines_with(&needle) {
            for folder in LINES.records(line, folder_in).into_iter().flatten() {
                folders.change_at(line.offset, folder);
            }
        }
        None::<()>
    })?;
    Ok(folders)
}

fn replay(file: &RecordFile) -> Result<Replay> {
    let parse = |json: &str, span: Span| {
        let event = Event::parse(json)?;
        let subagent = event.agent_id.or(event.data.parent_tool_call_id).key();
        let step = Step::of(&event, span, file.folders.at(span.offset));
        Ok(step.map(|step| (subagent, step)))
    };
    let mut replay = Replay::default();
    let damage = LINES.scan(&file.source, parse, |found| {
        if let Some((subagent, step)) = found {
            replay.take(subagent, step);
        }
    })?;
    damage.report(&mut replay.history.warnings);
    Ok(replay)
}

/// Those that a subagent started are in the same log, and so among these.
fn subagents(children: &[Child], log: &Log, parent: &History) -> Vec<Subagent> {
    let mut subagents = Vec::new();
    for (number, child) in children.iter().enumerate() {
        let (outlines, log) = (child.thread.outlines.clone(), log.clone());
        let open = move || {
            let mut history = HistoryBuilder::default();
            for outline in outlines {
                history.push(outline);
            }
            Ok(history.finish(Header::default(), log))
        };
        subagents.push(Subagent::found(number.to_string(), open).under_turn(child.turn));
    }
    for number in children.len()..parent.delegations().count() {
        subagents.push(Subagent::missing(number.to_string()));
    }
    subagents
}
