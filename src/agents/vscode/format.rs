//! From a file of VS Code's to a session.

use std::path::Path;

use super::log::{self, Node};
use super::request::Request;
use super::{AGENT, activity};
use crate::agents::format::not_a_transcript;
use crate::agents::{Format, Scope, editor};
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::time::Time;
use crate::base::warning::Code;
use crate::io::document::Document;
use crate::io::files;
use crate::io::json::Json;
use crate::io::jsonl::decode;
use crate::io::source::Source;
use crate::model::{Header, HistoryBuilder, Session, Turn, Voice};

const NEWEST_VERSION: i64 = 3;
const OPENING_BYTES: u64 = 4096;
const MIN_PARALLEL_REQUESTS: usize = 16;

pub struct VsCodeFormat;

impl Format for VsCodeFormat {
    fn recognises(&self, source: &Source) -> Result<bool> {
        let start = source.start_as_text(OPENING_BYTES)?;
        if is_log(&start) {
            return Ok(start.contains("\"responderUsername\"") || start.contains("\"requests\""));
        }
        let start = Document::read(&start, "requests");
        Ok(start.get("responderUsername").exists())
    }

    fn read(&self, _: &Env, path: &Path) -> Result<Session> {
        if !self.recognises(&Source::open(path)?)? {
            return Err(not_a_transcript(AGENT.label, path));
        }
        // In a store, it lies in `<workspace>/chatSessions`.
        let real = dunce::canonicalize(path).unwrap_or_default();
        let workspace = files::folder_of(files::folder_of(&real));
        read(header(
            path,
            editor::folder_noted_in(workspace, Scope::All),
        )?)
    }

    fn endings(&self) -> &'static [&'static str] {
        &[".jsonl", ".json"]
    }
}

fn is_log(start: &str) -> bool {
    Document::read(start, "requests").get("kind").number() == Some(0)
}

/// All of a list's row but the title.
pub fn header(path: &Path, cwd: Option<String>) -> Result<Header> {
    Ok(Header {
        cwd,
        updated_at: activity::last(&Source::open(path)?)?,
        ..Header::new(files::stem(path), path)
    })
}

/// The document, whichever way it is stored. Its requests are still JSON.
pub struct Chat {
    version: Option<i64>,
    created_at: Option<Time>,
    custom_title: Option<String>,
    pub requests: Vec<String>,
    /// The requests that wait for their turn.
    queue: Vec<String>,
}

impl Chat {
    pub fn read(path: &Path, history: &mut HistoryBuilder) -> Result<Self> {
        let source = Source::open(path)?;
        if is_log(&source.start_as_text(OPENING_BYTES)?) {
            let mut document = log::replay(&source, history)?;
            let requests = std::mem::take(document.member("requests").items());
            let requests = requests.into_iter().map(Node::into_json).collect();
            let rest = document.into_json();
            return Ok(Self::new(&Document::read(&rest, "requests"), requests));
        }
        source.read(0..source.size(), |bytes| {
            let text = decode(bytes);
            let document = Document::read(&text, "requests");
            document.report_damage(&mut history.warnings);
            let requests = document.items.iter().map(|it| it.json_text().into());
            Self::new(&document, requests.collect())
        })
    }

    fn new(document: &Document, requests: Vec<String>) -> Self {
        let request_in = |entry: Json| entry.get("request").json_text().into();
        let queue = document.get("pendingRequests").items().into_iter();
        Self {
            version: document.get("version").number(),
            created_at: document.get("creationDate").time(),
            custom_title: document.get("customTitle").nonblank(),
            requests,
            queue: queue.map(request_in).collect(),
        }
    }

    pub fn title(&self) -> Option<String> {
        let words_of = |json: &String| Request::parse(json)?.prompt().title_words();
        let title = self.custom_title.clone();
        title.or_else(|| self.requests.iter().find_map(words_of))
    }
}

pub fn read(header: Header) -> Result<Session> {
    let mut history = HistoryBuilder::default();
    let chat = Chat::read(&header.path, &mut history)?;
    let title = chat.title();
    if let Some(version) = chat.version.filter(|it| *it > NEWEST_VERSION) {
        history.unknown_version(AGENT.label, version);
    }
    let parse = |json: String| Some(Request::parse(&json)?.parsed(header.cwd.as_deref()));
    let mut malformed = 0;
    for parsed in parallel::map(chat.requests, MIN_PARALLEL_REQUESTS, parse) {
        match parsed {
            Some(parsed) => parsed.add_in_memory(&mut history),
            None => malformed += 1,
        }
    }
    history.warnings.add_count(
        Code::MalformedRecordsSkipped,
        malformed,
        "Skipped {} malformed request(s).",
    );
    for request in chat.queue.iter().filter_map(|json| Request::parse(json)) {
        let prompt = request.prompt();
        if prompt.voice == Voice::Request {
            history.push_in_memory(Turn::saying(Voice::Undelivered, prompt.text));
        }
    }
    let mut session = history.finish_in_memory(Header { title, ..header });
    session.created_at = chat.created_at;
    Ok(session)
}
