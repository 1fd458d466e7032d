//! Gemini CLI. A session is a file of edits to a list of messages, and only its folder tells the project.

mod edits;
mod message;

use std::path::{Path, PathBuf};

use super::{Agent, Caller, Scope, files, not_a_transcript};
use crate::digest;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::jsonl::{Format, Source};
use crate::session::{Header, Session};
use crate::warning::Warnings;
use message::Line;

pub struct Gemini;

const FORMAT: Format = Format(&["projectHash", "$set", "$patch", "$rewindTo", "timestamp"]);

const OLD_LAYOUT: &str = "Gemini CLI's old layout of .json files";

fn is_old_layout(source: &Source) -> Result<bool> {
    let has_header = |start: &[u8]| memchr::memmem::find(start, b"\"projectHash\"").is_some();
    Ok(source.path().extension().is_some_and(|ending| ending == "json") && source.read_start(256, has_header)?)
}

/// With the session's start as its last activity, and whether it is a subagent's.
fn read_header(source: &Source) -> Result<(Header, bool)> {
    let header = FORMAT.first_of_few(source, |json| {
        let line = Line::parse(json).ok().filter(|line| line.project_hash.exists())?;
        let header = Header {
            id: line.session_id.id()?,
            updated_at: line.start_time.time(),
            ..Header::of("gemini", source.path())
        };
        Some((header, line.kind.is("subagent")))
    });
    header?.ok_or_else(|| not_a_transcript(&Gemini, source.path()))
}

fn with_last_activity(source: &Source, header: Header) -> Result<Header> {
    let last = FORMAT.last(source, |json| {
        let line = Line::parse(json)?;
        Ok(line.timestamp.time().or_else(|| line.set.get("lastUpdated").time()))
    });
    Ok(Header { updated_at: last?.or(header.updated_at), ..header })
}

/// The project of a folder in `tmp`, which is named by a slug or by the hash of the project's path.
fn project_of(folder: &Path, scope: Scope) -> Option<String> {
    let marked = Source::open(&folder.join(".project_root")).and_then(|source| source.text());
    marked.ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).or_else(|| {
        let name = folder.file_name()?.to_str()?;
        let registry = files::read_json(&folder.parent()?.with_file_name("projects.json"));
        let registered =
            registry["projects"].as_object().into_iter().flatten().map(|(path, slug)| (path, slug.as_str()));
        let asked = scope.project().into_iter().flat_map(|project| project.names()).map(|path| (path, None));
        let own =
            registered.chain(asked).find(|(path, slug)| *slug == Some(name) || digest::sha256(path.as_bytes()) == name);
        own.map(|(path, _)| path.clone())
    })
}

fn transcripts_in(folder: &Path, warnings: &mut Warnings) -> (Vec<PathBuf>, bool) {
    let (new, other): (Vec<_>, Vec<_>) =
        files::entries(folder, warnings).into_iter().partition(|(name, _)| name.ends_with(".jsonl"));
    (new.into_iter().map(|(_, path)| path).collect(), other.iter().any(|(name, _)| name.ends_with(".json")))
}

fn read(path: &Path, cwd: Option<String>) -> Result<Session> {
    let (source, mut warnings) = (Source::open(path)?, Warnings::default());
    if is_old_layout(&source)? {
        return Err(Error::reading(path, format!("it is in {OLD_LAYOUT}, which is not read")));
    }
    let (header, is_subagent) = read_header(&source)?;
    let created_at = header.updated_at.clone();
    let header = Header { cwd, ..with_last_activity(&source, header)? };
    let mut history = edits::history(source, header.cwd.as_deref(), &mut warnings)?;
    if digest::is_uuid(&header.id) {
        let (folder, cwd) = (path.with_file_name(&header.id), header.cwd.clone());
        history = history.with_subagents(move |warnings, visit| {
            transcripts_in(&folder, warnings).0.iter().for_each(|path| visit(read(path, cwd.clone())))
        });
    }
    Session { created_at, is_subagent, ..Session::new(header, history, warnings) }.titled()
}

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn label(&self) -> &'static str {
        "Gemini CLI"
    }

    fn find(&self, env: &Env, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let (mut found, mut old_layout) = (Vec::new(), None);
        for (_, folder) in files::entries(&env.folder("GEMINI_CLI_HOME", "").join(".gemini/tmp"), warnings) {
            let cwd = project_of(&folder, scope);
            if !scope.admits_cwd(cwd.as_deref()) {
                continue;
            }
            let (paths, has_old) = transcripts_in(&folder.join("chats"), warnings);
            old_layout = old_layout.or(has_old.then_some(folder));
            found.extend(files::glance(paths, warnings, |path| {
                let source = Source::open(path)?;
                let (header, is_subagent) = read_header(&source)?;
                let header = Some(Header { cwd: cwd.clone(), ..header })
                    .filter(|header| !is_subagent && scope.admits_id(&header.id));
                header.map(|header| with_last_activity(&source, header)).transpose()
            }));
        }
        if let Some(folder) = old_layout.filter(|_| found.is_empty()) {
            warnings.old_layout(
                OLD_LAYOUT,
                &folder.join("chats"),
                "Resuming a session in a current Gemini CLI converts it.",
            );
        }
        found
    }

    fn describe(&self, _: &Env, header: Header) -> Result<Option<Header>> {
        let source = Source::open(&header.path)?;
        // The first prompt stands unless an edit may have taken it back.
        let may_drop = |bytes: &[u8]| {
            [&b"$rewindTo"[..], b"\"messages\""].iter().any(|key| memchr::memmem::find(bytes, key).is_some())
        };
        let title = match source.find_forward(|lines| may_drop(lines.bytes).then_some(()))? {
            Some(()) => read(&header.path, None)?.header.title,
            None => FORMAT.first(&source, |json| {
                Ok(Line::parse(json)?.turns(None).first().and_then(|turn| turn.typed_words()))
            })?,
        };
        Ok(Some(Header { title, ..header }))
    }

    fn open(&self, _: &Env, header: Header) -> Result<Session> {
        let path = dunce::canonicalize(&header.path).unwrap_or_default();
        let chats = path.ancestors().skip(1).take(2).find(|folder| folder.ends_with("chats"));
        read(&header.path, header.cwd.or_else(|| project_of(chats?.parent()?, Scope::All)))
    }

    fn recognises(&self, source: &Source) -> Result<bool> {
        Ok(is_old_layout(source)? || read_header(source).is_ok())
    }

    fn is_all_in_file(&self, _: &Header) -> bool {
        true
    }

    fn caller(&self, env: &Env) -> Option<Caller> {
        env.var("GEMINI_CLI").map(|_| Caller::Unnamed)
    }
}
