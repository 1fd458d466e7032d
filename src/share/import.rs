//! Writing a session into an agent's own store, once.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::bundle::Bundle;
use super::message::{Body, Message, Messages, Options};
use super::paths::Paths;
use super::sources::Candidate;
use crate::agents::{self, Agent, Scope, Writer};
use crate::atomic::Draft;
use crate::digest;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::inert::{Gate, Inert};
use crate::project::Project;
use crate::session::{Header, Session, Voice, relay};
use crate::time::Time;
use crate::view::TITLE_CHARS;
use crate::warning::Warnings;

/// Part of every id. Raise it when the same source would be written differently enough to matter.
const IMPORTER_VERSION: &str = "1";

/// A session about to be written. None of it that is foreign has a say in where.
pub struct NewSession<'a> {
    pub id: &'a str,
    pub title: &'a Inert,
    pub cwd: &'a str,
    pub created_at: Time,
    pub format: i64,
}

/// What `Writer::write` is given: a function that runs its argument on each message.
pub type Each<'a> = &'a mut dyn FnMut(&mut dyn FnMut(Message) -> Result<()>) -> Result<()>;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Imported,
    Duplicate,
    WouldImport,
    Retitled,
    Failed,
}

pub struct Outcome {
    pub status: Status,
    /// The session in the target's store. For a failure, just the source's path.
    pub header: Header,
    pub warnings: Warnings,
}

pub struct Importer<'a> {
    pub env: &'a Env,
    pub gate: &'a Gate,
    pub target: &'static dyn Agent,
    pub writer: &'static dyn Writer,
    pub format: i64,
    pub source: Option<&'static dyn Agent>,
    pub project: Option<Project>,
    /// For a bundle, and for a session with no folder of its own.
    pub here: Project,
    pub title: Option<&'a str>,
    pub limit: Option<usize>,
    pub dry_run: bool,
    pub retitle: bool,
    /// The target's sessions. A batch looks them up once.
    pub existing: Option<OnceLock<foldhash::HashMap<String, Header>>>,
}

impl Importer<'_> {
    /// Nothing for one among many that is no session of its own, or under `retitle` was never imported.
    pub fn import(&self, candidate: Candidate) -> Result<Option<Outcome>> {
        let agents = agents::one_or_all(self.source);
        let is_stored = matches!(candidate, Candidate::Stored(_));
        let (mut session, is_alone) = match candidate {
            Candidate::File(path) => (agents::open_file(&agents, self.env, &path)?, true),
            Candidate::Among(path) if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) => {
                return Ok(None);
            }
            Candidate::Among(path) => (agents::open_file(&agents, self.env, &path)?, false),
            Candidate::Stored(header) => (agents::of(&header).open(self.env, header)?, false),
        };
        if !is_alone && (session.is_subagent || !session.has_request() || session.warnings.has("superseded_file")) {
            return Ok(None);
        }
        if session.history.turns.is_empty() {
            return Err(Error::new(format!("{} holds no conversation to import", session.header.path.display())));
        }
        let own = session.header.cwd.as_deref().filter(|cwd| std::path::Path::new(cwd).is_absolute());
        let project = self
            .project
            .clone()
            .or_else(|| own.map(|cwd| Project::new(cwd.as_ref(), self.env)))
            .unwrap_or_else(|| self.here.clone());
        if is_stored && own.is_none() && self.project.is_none() {
            let message = format!(
                "Session {} does not tell its folder, so it went to {}.",
                session.header.id,
                project.real_name()
            );
            session.warnings.add("folder_assumed", message);
        }
        let (origin, project_names) =
            ((session.header.tool.into(), session.header.id.clone()), session.header.cwd.iter().cloned().collect());
        let title = session.header.title.clone().unwrap_or_else(|| "Imported session".into());
        let ended = session.header.updated_at.clone();
        self.bring(&Bundle { session, origin, project_names }, &project, &title, ended)
    }

    pub fn import_bundle(&self, bundle: &Bundle) -> Result<Option<Outcome>> {
        let title = format!("Imported: {}", bundle.session.header.title.as_deref().unwrap_or("session"));
        // Someone is about to go on with it, so it belongs at the top of their list.
        self.bring(bundle, self.project.as_ref().unwrap_or(&self.here), &title, Some(self.env.now.clone()))
    }

    fn bring(&self, source: &Bundle, project: &Project, title: &str, ended: Option<Time>) -> Result<Option<Outcome>> {
        let (session, cwd) = (&source.session, project.real_name());
        let id = self.new_id(session, cwd)?;
        let paths = Paths::moved(&source.project_names, cwd);
        let options = Options {
            gate: self.gate,
            paths,
            with_thinking: self.writer.takes_thinking(),
            for_agent: true,
            limit: self.limit,
        };
        let messages = Messages::new(session, options)?;
        let title = self.gate.line(&messages.text(self.title.unwrap_or(title)), TITLE_CHARS);
        let mut warnings = session.warnings.clone();
        let outcome = |status, header, warnings| Ok(Some(Outcome { status, header, warnings }));
        if self.retitle {
            return self.find(&id).map(|earlier| self.give_title(earlier, Some(&title))).transpose();
        }
        if let Some(known) = self.find(&id).or(self.original(source, project)?) {
            let known = self.target.describe(self.env, known.clone()).ok().flatten().unwrap_or(known);
            return outcome(Status::Duplicate, known, Warnings::default());
        }

        let new = NewSession { id: &id, title: &title, cwd, created_at: messages.start(), format: self.format };
        let path = self.writer.path(self.env, &new);
        let header = Header {
            id: id.clone(),
            title: Some(title.to_string()),
            cwd: Some(cwd.into()),
            ..Header::of(self.target.name(), &path)
        };
        let mut each = |take: &mut dyn FnMut(Message) -> Result<()>| {
            let mut last = new.created_at.clone();
            messages.each(|message| {
                last = message.at.clone();
                take(message)
            })?;
            let notice = self.gate.whole(&relay::import_notice(&source.origin.0, &source.origin.1));
            take(Message { at: ended.clone().filter(|ended| *ended > last).unwrap_or(last), body: Body::Note(notice) })
        };
        let status = if self.dry_run {
            each(&mut |_| Ok(()))?;
            Status::WouldImport
        } else {
            let mut draft = Draft::new(&self.writer.draft_folder(self.env, &path))?;
            self.writer.write(self.env, &new, &path, &mut each, &mut draft)?;
            if draft.create([&path])?.is_none() {
                return outcome(Status::Duplicate, header, Warnings::default());
            }
            if let Err(error) = self.writer.list_title(self.env, &header, &title) {
                warnings.add(
                    "title_unlisted",
                    format!("The session was imported, but its title may not show until --retitle is run: {error}"),
                );
            }
            Status::Imported
        };
        warnings.count(
            "content_capped",
            messages.losses.capped.load(Relaxed),
            "Cut the middle of {} block(s): text is capped at 200 KB and tool results at 100 KB.",
        );
        outcome(status, header, warnings)
    }

    /// The same content, for the same project, always gives the same id. Titles and times do not count.
    fn new_id(&self, session: &Session, cwd: &str) -> Result<String> {
        let history = &session.history;
        let hashes = crate::parallel::map((0..history.turns.len()).collect(), 256, |index| {
            let turn = history.load(index)?;
            let calls = turn.calls.iter().flat_map(|call| [call.id.as_deref().unwrap_or_default(), &call.name]);
            let parts = [turn.voice.role(), &turn.text]
                .into_iter()
                .chain(calls)
                .chain(turn.results.iter().map(|result| &*result.content));
            let mut hash = parts.fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
            // Parsed, so that spacing and the order of members do not count.
            for call in &turn.calls {
                let mut input =
                    serde_json::from_str(&call.input).unwrap_or_else(|_| serde_json::Value::from(call.input.as_str()));
                input.sort_all_objects();
                hash.update(input.to_string());
            }
            Ok(hash.finalize())
        });
        let content = hashes
            .into_iter()
            .try_fold(Sha256::new(), |all, hash: Result<_>| Ok::<_, Error>(all.chain_update(hash?)))?;
        // Two sessions can say the same. A loose file's id is only its name.
        let own_id = if session.header.cwd.is_some() { &*session.header.id } else { "" };
        let limit = self.limit.filter(|limit| *limit < history.turns.len()).unwrap_or(0).to_string();
        let summary = history.summary()?.unwrap_or_default().1;
        let redaction = if self.gate.redacts() { "redacted" } else { "whole" };
        Ok(digest::import_id(&[
            IMPORTER_VERSION,
            self.target.name(),
            cwd,
            own_id,
            &limit,
            redaction,
            &summary,
            &hex::encode(content.finalize()),
        ]))
    }

    /// The session in the target's store that `source` came from: itself, or the one that it is an unchanged import of.
    fn original(&self, source: &Bundle, project: &Project) -> Result<Option<Header>> {
        let history = &source.session.history;
        let last = history.turns.len() - 1;
        let notice = (history.turns[last].voice == Voice::Note).then(|| history.load(last)).transpose()?;
        let origins =
            [source.origin.clone()].into_iter().chain(notice.and_then(|notice| relay::imported_from(&notice.text)));
        let mut originals = origins
            .filter(|(tool, id)| tool == self.target.name() && !id.is_empty())
            .filter_map(|(_, id)| self.find(&id));
        Ok(originals.find(|original| self.target.worked_in(original, project).unwrap_or(false)))
    }

    fn find(&self, id: &str) -> Option<Header> {
        let with_id = |start| self.target.find(self.env, Scope::Id(start), &mut Warnings::default()).into_iter();
        match &self.existing {
            Some(all) => {
                all.get_or_init(|| with_id("").map(|header| (header.id.clone(), header)).collect()).get(id).cloned()
            }
            None => with_id(id).find(|header| header.id == id),
        }
    }

    /// Every earlier import in the target's store, whether or not its source is still there.
    pub fn retitle_all(&self, warnings: &mut Warnings) -> Vec<(PathBuf, Result<Outcome>)> {
        let imports = self
            .target
            .find(self.env, Scope::All, warnings)
            .into_iter()
            .filter(|header| digest::is_import_id(&header.id));
        imports.map(|header| (header.path.clone(), self.give_title(header, None))).collect()
    }

    /// `fallback` is for an import that has lost its title. Only the user's `--title` replaces one.
    fn give_title(&self, header: Header, fallback: Option<&Inert>) -> Result<Outcome> {
        let recorded = self.writer.recorded_title(self.env, &header)?;
        let kept = recorded.as_deref().filter(|_| self.title.is_none()).map(|title| self.gate.line(title, TITLE_CHARS));
        let title = match kept.or_else(|| fallback.cloned()) {
            Some(title) => title,
            None => self
                .gate
                .line(&self.target.open(self.env, header.clone())?.header.title.unwrap_or_default(), TITLE_CHARS),
        };
        if !self.dry_run {
            if recorded.as_deref() != Some(&title) {
                self.writer.append_title(&header, &title)?;
            }
            self.writer.list_title(self.env, &header, &title)?;
        }
        Ok(Outcome {
            status: Status::Retitled,
            header: Header { title: Some(title.to_string()), ..header },
            warnings: Warnings::default(),
        })
    }
}
