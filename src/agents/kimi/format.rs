//! From an agent's log, and the state beside it, to a session.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::backups::Backups;
use super::record::{EVENT, LINES, MESSAGE, Record};
use super::replay::{Entry, Replay, Traces};
use super::{AGENT, subagents};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::agents::records::RecordFile;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::files;
use crate::io::json::{Json, Members};
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Loader, Place, Session, Turn};

pub const LOG: &str = "wire.jsonl";
pub const MAIN_AGENT: &str = "agents/main";

pub struct KimiFormat;

impl Format for KimiFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(source).is_ok())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        read(path)
    }
}

/// What a log's first line says.
struct Opening {
    version: String,
    created_at: Option<Time>,
}

impl Opening {
    fn read(source: &Source) -> Result<Self> {
        let opening = LINES.header(source, |json| {
            let line: Members = serde_json::from_str(json).ok()?;
            // The client's forerunner in Python starts its logs alike, but with no date.
            if !line.get("type").is("metadata") || !line.get("created_at").exists() {
                return None;
            }
            Some(Self {
                version: line.get("protocol_version").nonblank()?,
                created_at: line.get("created_at").time(),
            })
        })?;
        opening.ok_or_else(|| not_a_transcript(AGENT.label, source.path()))
    }
}

/// A log lies in `SESSION/agents/NAME`, unless it was copied elsewhere.
pub fn session_folder(log: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(log).ok()?;
    let agents = real
        .ancestors()
        .nth(2)
        .filter(|it| it.ends_with("agents"))?;
    Some(agents.parent()?.to_owned())
}

/// What `state.json` says. Without that file a session is still read, from its log alone.
#[derive(Default)]
pub struct State {
    id: Option<String>,
    pub cwd: Option<String>,
    title: Option<String>,
    created_at: Option<Time>,
    is_archived: bool,
}

impl State {
    pub fn read(session_folder: &Path) -> Self {
        let state = files::read_json(&session_folder.join("state.json"));
        let text = |value: &Value| {
            let text = value.as_str().filter(|it| !it.trim().is_empty());
            text.map(str::to_owned)
        };
        Self {
            id: Some(files::stem(session_folder)),
            cwd: text(&state["cwd"]).or_else(|| text(&state["workDir"])),
            title: text(&state["title"]).filter(|title| title != "New Session"),
            created_at: state["createdAt"].as_i64().and_then(Time::from_millis),
            is_archived: state["archived"] == true,
        }
    }

    pub fn header(self, log: &Source) -> Result<Header> {
        let id = self.id.unwrap_or_else(|| files::stem(log.path()));
        let cwd = match self.cwd {
            Some(cwd) => Some(cwd),
            None => folder_told_to_model(log)?,
        };
        Ok(Header {
            title: self.title,
            cwd,
            // The state's own time stands still during a turn. A fork is newer than all its turns.
            updated_at: last_activity(log)?.max(self.created_at),
            is_hidden: self.is_archived,
            ..Header::new(id, log.path())
        })
    }
}

fn folder_told_to_model(log: &Source) -> Result<Option<String>> {
    LINES.header(log, |json| {
        let disclosure = Json::of(json).get("environmentDisclosure");
        disclosure.get("cwd").nonblank()
    })
}

fn last_activity(log: &Source) -> Result<Option<Time>> {
    LINES.last(log, |json| {
        let record = Record::parse(json)?;
        let is_activity = record.kind.is(EVENT) || record.kind.is(MESSAGE) || record.is_init();
        Ok(record.time.time().filter(|_| is_activity))
    })
}

pub fn read(path: &Path) -> Result<Session> {
    let source = Source::open(path)?;
    let opening = Opening::read(&source)?;
    let folder = session_folder(path);
    let state = folder.as_deref().map(State::read).unwrap_or_default();
    let header = state.header(&source)?;
    let mut history = HistoryBuilder::default();
    if !opening.version.starts_with("1.") {
        history.unknown_version(AGENT.label, &opening.version);
    }

    let Traces { spawns, backups } = add_records(&source, header.cwd.as_deref(), &mut history)?;
    let log = path.to_owned();
    history.find_subagents_with(move |it, warnings| subagents::find(it, &spawns, &log, warnings));
    let file = RecordFile {
        source,
        folders: header.cwd.clone().into(),
        parse: |json, cwd| Ok(Record::parse(json)?.parsed(cwd)),
    };
    let mut session = history.finish(header, Log { file, backups });
    session.created_at = opening.created_at;
    session.is_subagent = files::stem(files::folder_of(path)).starts_with("agent-");
    session.titled_by_first_request()
}

fn add_records(log: &Source, cwd: Option<&str>, history: &mut HistoryBuilder) -> Result<Traces> {
    let parse = |json: &str, span| Ok(Entry::of(&Record::parse(json)?, Place::from(span), cwd));
    let mut replay = Replay::default();
    let damage = LINES.scan(log, parse, |entry| {
        if let Some(entry) = entry {
            replay.take(entry);
        }
    })?;
    damage.report(&mut history.warnings);
    Ok(replay.finish(history))
}

struct Log {
    file: RecordFile,
    backups: Backups,
}

impl Loader for Log {
    fn load(&self, place: Place) -> Result<Turn> {
        self.file.load(place)
    }

    fn file_before_edit(&self, place: Place) -> Option<String> {
        self.backups.file_before(place, self.file.source.path())
    }

    fn has_created_file(&self, place: Place) -> bool {
        self.backups.was_absent_before(place)
    }
}
