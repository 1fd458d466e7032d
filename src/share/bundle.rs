//! agent-deck's session-share bundle, version 1.0: one JSON object whose `messages` are Claude Code records.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::message::{Messages, Options};
use super::paths::{self, Paths};
use crate::agents::{self, BundleRecords};
use crate::digest;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::handoff::{self, Request};
use crate::inert::{Gate, Inert};
use crate::json::{Json, Object};
use crate::jsonl::{self, Source};
use crate::session::{Session, Voice};
use crate::view::TITLE_CHARS;
use crate::warning::Warnings;

const VERSION: &str = "1.0";
const MAX_BYTES: u64 = 2 << 30;

/// What an export left out.
#[derive(Serialize)]
pub struct Removed {
    pub secrets: usize,
    pub images: usize,
    pub thinking_blocks: usize,
}

pub struct Export<'a> {
    session: &'a Session,
    env: &'a Env,
    messages: Messages<'a>,
}

impl<'a> Export<'a> {
    pub fn new(session: &'a Session, env: &'a Env, gate: &'a Gate, with_thinking: bool) -> Result<Self> {
        if session.history.turns.is_empty() {
            return Err(Error::new(format!("{} holds no conversation to export", session.header.path.display())));
        }
        let paths =
            if gate.redacts() { Paths::anonymous(session.header.cwd.as_deref(), env) } else { Paths::default() };
        let messages = Messages::new(session, Options { gate, paths, with_thinking, for_agent: false, limit: None })?;
        Ok(Self { session, env, messages })
    }

    pub fn title(&self) -> Inert {
        let title = self.messages.options.paths.rewrite(self.session.header.title.as_deref().unwrap_or("exported"));
        self.messages.options.gate.line(&title, TITLE_CHARS)
    }

    /// `failed` names the destination in an error.
    pub fn write(
        &self,
        out: &mut dyn Write,
        failed: impl Fn(std::io::Error) -> Error,
        warnings: &mut Warnings,
    ) -> Result<Removed> {
        let (header, messages) = (&self.session.header, &self.messages);
        let (gate, paths) = (messages.options.gate, &messages.options.paths);
        let (facts, _) = handoff::gather(self.session, &Request::new(self.env, None, gate), 0)?;
        facts
            .warnings
            .iter()
            .filter(|warning| !matches!(warning.code, "client_running" | "secrets_redacted"))
            .for_each(|warning| warnings.add(warning.code, &*warning.message));
        let id = Some(header.id.clone())
            .filter(|id| digest::is_uuid(id))
            .unwrap_or_else(|| digest::uuid(&[header.tool, &header.id]));
        let project = gate.name(&paths.rewrite(header.cwd.as_deref().unwrap_or(".")));
        let last_requests: Vec<&str> =
            facts.requests.iter().rev().take(5).rev().map(|request| &*request.text).collect();
        let mut files: Vec<Inert> =
            facts.files_changed.iter().map(|file| gate.name(&paths.rewrite_path(&file.path))).collect();
        files.sort_by(|a, b| a.cmp(b));
        let branch = header.branch.as_ref().map(|branch| gate.line(branch, TITLE_CHARS));
        let opening = json!({
            "version": VERSION,
            "exported_at": self.env.now,
            "exported_by": self.env.var("USER").filter(|_| !gate.redacts()).map_or("$USER".into(), |user| gate.name(user)),
            "session": {"id": id, "title": self.title(), "original_project": project, "tool": header.tool, "source_id": gate.name(&header.id), "branch": branch},
            "context": {
                "summary": gate.line(&paths.rewrite(&last_requests.join("\n")), 500),
                "modified_files": files,
                "todos": facts.todos.iter().map(|todo| json!({"text": messages.text(&todo.text), "status": todo.status})).collect::<Vec<_>>(),
                "stopped": {"reason": facts.stopped.reason, "detail": facts.stopped.detail.map(|detail| messages.text(&detail))},
            },
        });
        let opening = serde_json::to_string_pretty(&opening).unwrap_or_default();
        write!(out, "{},\n  \"messages\": [", opening.trim_end_matches('}').trim_end()).map_err(&failed)?;

        let mut records = BundleRecords::new(&id, &project, branch.as_deref(), true);
        let (mut total, mut users, mut assistants) = (0, 0, 0);
        messages.each(|message| {
            for record in records.of(&message) {
                out.write_all(if total == 0 { b"\n" } else { b",\n" }).map_err(&failed)?;
                serde_json::to_writer(&mut *out, &record).map_err(|cause| failed(cause.into()))?;
                total += 1;
                users += usize::from(record["type"] == "user");
                assistants += usize::from(record["type"] == "assistant");
            }
            Ok(())
        })?;
        let stats = json!({"total_messages": total, "user_messages": users, "assistant_messages": assistants});
        writeln!(out, "\n  ],\n  \"stats\": {stats}\n}}").map_err(&failed)?;
        let thoughts = self.session.history.asides.iter().filter(|(_, aside)| aside.voice == Voice::Thought).count();
        let thinking_blocks =
            if messages.options.with_thinking { 0 } else { thoughts + messages.losses.thoughts.load(Relaxed) };
        Ok(Removed { secrets: gate.secrets_removed(), images: messages.losses.images.load(Relaxed), thinking_blocks })
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, default)]
    version: Json<'a>,
    #[serde(default)]
    session: Object<About<'a>>,
    messages: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct About<'a> {
    id: Json<'a>,
    title: Json<'a>,
    original_project: Json<'a>,
    tool: Json<'a>,
    source_id: Json<'a>,
}

pub struct Bundle {
    pub session: Session,
    /// The agent and the id that the session had at home.
    pub origin: (String, String),
    /// What its text calls the project's folder.
    pub project_names: Vec<String>,
}

/// Whether a file is meant as a bundle, be it a broken one: one JSON object, with none of a transcript's lines.
pub fn is_meant(source: &Source) -> Result<bool> {
    let opens_object =
        source.read_start(64, |start| start.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'{'))?;
    let has_keys = |start: &[u8]| {
        ["\"exported_at\"", "\"original_project\""]
            .iter()
            .any(|key| memchr::memmem::find(start, key.as_bytes()).is_some())
    };
    Ok(source.path().extension().is_some_and(|ending| ending == "json")
        || (opens_object && source.read_start(4096, has_keys)?))
}

pub fn read(source: &Source) -> Result<Bundle> {
    let refuse = |cause: &str| Error::reading(source.path(), cause);
    if source.size() > MAX_BYTES {
        return Err(refuse("it is larger than the 2 GiB limit for a bundle"));
    }
    let read = |bytes: &[u8]| {
        let text = jsonl::decode(bytes);
        let envelope: Envelope =
            serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|cause| match cause.classify() {
                serde_json::error::Category::Eof => refuse(&format!("the bundle is truncated ({cause})")),
                _ => refuse(&format!("it is not a session bundle ({cause})")),
            })?;
        let version = envelope.version.text().or(envelope.version.raw().map(Into::into));
        match version.as_deref() {
            None => return Err(refuse("it is not a session bundle: it has no `version`")),
            Some(VERSION | "1") => {}
            Some(other) if envelope.session.id.exists() || envelope.messages.exists() => {
                return Err(refuse(&format!(
                    "the bundle has version {other}, and this program reads {VERSION}; a newer one may read it"
                )));
            }
            Some(_) => {}
        }
        let (Some(messages), Some(id)) = (envelope.messages.parse::<Vec<Json>>(), envelope.session.id.id()) else {
            return Err(refuse("it is not a session bundle: it lacks `session.id` or `messages`"));
        };
        let mut lines = Vec::with_capacity(bytes.len());
        for record in messages.iter().filter_map(|record| record.raw()) {
            // Inside a string a line break is escaped, so these are all between values.
            lines.extend(record.bytes().map(|byte| if byte == b'\n' { b' ' } else { byte }).chain(*b"\n"));
        }
        let about = &envelope.session;
        let origin = (
            about.tool.string().unwrap_or_else(|| "claude".into()),
            about.source_id.string().unwrap_or_else(|| id.clone()),
        );
        Ok((lines, id, origin, about.title.string(), about.original_project.string()))
    };
    let (lines, id, origin, title, project) = source.read(0..source.size(), read)??;
    // Nothing can lie beside a path below a file, so no record can bring in a neighbour of the bundle.
    let mut session = agents::read_bundle_records(Source::from_bytes(&source.path().join("messages"), lines))
        .ok()
        .filter(|session| !session.history.turns.is_empty())
        .ok_or_else(|| refuse("the bundle holds no conversation"))?;
    // session-share writes the home folder as `~` in some places and not in others.
    let short = project.as_deref().and_then(|project| Some(project.replacen(&paths::home_of(project)?, "~", 1)));
    let project_names = [project, short, session.header.cwd.clone()].into_iter().flatten().collect();
    session.header.title = title.filter(|title| title != "exported").or(session.header.title);
    (session.header.id, session.header.path) = (id, source.path().to_owned());
    Ok(Bundle { session, origin, project_names })
}

/// The name that a bundle gets by default, without its ending.
pub fn file_stem(title: &str, env: &Env) -> String {
    let words = title.to_lowercase();
    let words: Vec<&str> = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").chars().take(30).collect();
    format!(
        "session-{}-{}",
        &env.now.as_str()[..10],
        if slug.is_empty() { "exported" } else { slug.trim_end_matches('-') }
    )
}

pub fn open(path: &Path) -> Result<Option<Bundle>> {
    let source = Source::open(path)?;
    is_meant(&source)?.then(|| read(&source)).transpose()
}
