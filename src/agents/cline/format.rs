//! From the files in a session's folder to a session.

use std::path::{Path, PathBuf};

use super::compaction::Compaction;
use super::{AGENT, transcript};
use crate::agents::Format;
use crate::agents::format::not_a_transcript;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::io::document::Document;
use crate::io::files;
use crate::io::jsonl::decode;
use crate::io::source::Source;
use crate::model::{Header, History, HistoryBuilder, Session, Subagent, Turn, Voice};

pub const MESSAGES: &str = ".messages.json";
pub const COMPACTION: &str = ".compaction.json";
const MANIFEST: &str = ".json";

/// What a file of messages says of itself comes before them, within this many bytes.
const OPENING_BYTES: u64 = 1024;

pub struct ClineFormat;

impl Format for ClineFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(Opening::read(source)?.is_known || is_manifest(source)?)
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        let source = Source::open(path)?;
        if is_manifest(&source)? {
            return read(&path.with_file_name(files::stem(path) + MESSAGES));
        }
        if !Opening::read(&source)?.is_known {
            return Err(not_a_transcript(AGENT.label, path));
        }
        read(path)
    }

    fn endings(&self) -> &'static [&'static str] {
        &[MESSAGES]
    }
}

fn is_manifest(source: &Source) -> Result<bool> {
    let start = source.start_as_text(OPENING_BYTES)?;
    let start = Document::read(&start, "messages");
    let keys = ["session_id", "started_at", "enable_spawn"];
    Ok(keys.iter().all(|key| start.get(key).exists()))
}

struct Opening {
    is_known: bool,
    is_subagent: bool,
    updated_at: Option<Time>,
}

impl Opening {
    fn read(source: &Source) -> Result<Self> {
        let start = source.start_as_text(OPENING_BYTES)?;
        let start = Document::read(&start, "messages");
        let agent = start.get("agent");
        let is_subagent = agent.is("subagent") || agent.is("teammate");
        Ok(Self {
            is_known: start.get("version").exists() && (is_subagent || agent.is("lead")),
            is_subagent,
            updated_at: start.get("updated_at").time(),
        })
    }
}

/// What the manifest says. A subagent has none, and a damaged one says what it can.
pub struct Manifest {
    pub header: Header,
    started_at: Option<Time>,
}

impl Manifest {
    pub fn beside(messages: &Path) -> Self {
        let text = files::read_text(&sibling(messages, MANIFEST)).unwrap_or_default();
        let text = decode(text.as_bytes());
        let manifest = Document::read(&text, "messages");
        let metadata = manifest.get("metadata");
        // Until it is renamed, the title is the start of a prompt, which may be a handoff.
        let title = Turn::saying(Voice::Request, metadata.get("title").str());
        let header = Header {
            cwd: manifest.get("cwd").nonblank(),
            title: title.title_words(),
            branch: metadata.get("git").get("branch").nonblank(),
            ..Header::new(id_of(messages), messages)
        };
        Self {
            header,
            started_at: manifest.get("started_at").time(),
        }
    }
}

/// The manifest has only the time at which the client was closed.
pub fn last_activity(messages: &Source) -> Result<Option<Time>> {
    Ok(Opening::read(messages)?.updated_at.or(messages.modified()))
}

fn id_of(messages: &Path) -> String {
    files::stem(messages).trim_end_matches(".messages").into()
}

/// The same session's file with another ending.
pub fn sibling(messages: &Path, ending: &str) -> PathBuf {
    messages.with_file_name(id_of(messages) + ending)
}

pub fn read(messages: &Path) -> Result<Session> {
    read_with(Manifest::beside(messages))?.titled_by_first_request()
}

fn read_with(manifest: Manifest) -> Result<Session> {
    let mut header = manifest.header;
    let source = Source::open(&header.path)?;
    let is_subagent = Opening::read(&source)?.is_subagent;
    header.updated_at = last_activity(&source)?;

    let mut history = HistoryBuilder::default();
    let compaction = Compaction::read(&sibling(&header.path, COMPACTION), &mut history.warnings);
    // The subagents of subagents are in the same folder, so the lead finds them all.
    if !is_subagent {
        let lead = header.clone();
        history.find_subagents_with(move |history, warnings| subagents(&lead, history, warnings));
    }
    let mut session = transcript::read(source, header, compaction, history)?;
    session.is_subagent = is_subagent;
    session.created_at = manifest.started_at;
    if session.created_at.is_none() && !session.history.turns.is_empty() {
        session.created_at = session.history.load(0)?.at;
    }
    Ok(session)
}

/// The user can define subagents as tools of any name, so they are looked for whatever was called.
fn subagents(lead: &Header, history: &History, warnings: &mut Warnings) -> Vec<Subagent> {
    let real = dunce::canonicalize(&lead.path).unwrap_or_default();
    let folder = files::folder_of(&real);
    let mut paths = Vec::new();
    // A file that was copied elsewhere may lie among those of other sessions.
    if folder.ends_with(&lead.id) {
        paths = files::with_ending(folder, MESSAGES, warnings);
        paths.retain(|path| *path != real);
        paths.sort();
    }
    let mut subagents = Vec::new();
    for path in paths {
        let mut manifest = Manifest::beside(&path);
        manifest.header.cwd = lead.cwd.clone();
        subagents.push(Subagent::found(id_of(&path), move || read_with(manifest)));
    }
    let missing = subagents.len()..history.delegations().count();
    subagents.extend(missing.map(|number| Subagent::missing(number.to_string())));
    subagents
}
