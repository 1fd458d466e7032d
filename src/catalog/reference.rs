//! From what the user typed to one session, and back to what finds that session again.

use std::path::{Path, PathBuf};

use super::{Catalog, Extent, detect, drop_copies, sort_newest_first, titles};
use crate::agents::{self, Caller, Scope};
use crate::base::env::Env;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::paths::folded;
use crate::base::project::Project;
use crate::base::text::one_line;
use crate::base::warning::Warnings;
use crate::model::{Header, Session, TITLE_CHARS};
use crate::safety::{Gate, Reference};

const MIN_ID_PREFIX: usize = 6;
/// A longer id would use up a handoff's budget, if each of its commands had to repeat it.
const MAX_ID_BYTES: usize = 200;
const NAMES_FOR_LATEST: &[&str] = &["", "latest", "continue", "-c", "--continue"];

pub fn is_latest(reference: &str) -> bool {
    NAMES_FOR_LATEST
        .iter()
        .any(|name| reference.trim().eq_ignore_ascii_case(name))
}

pub enum Resolution {
    One(Box<Session>),
    /// The reference fits all of these, newest first. Choosing one would be a guess.
    Several(Vec<Header>),
    /// The reference is a small number, which was more likely meant for a row or a turn.
    OnlyInTitles(Vec<Header>),
    /// The latest was asked for, and only other checkouts have sessions: these, newest first.
    InOtherCheckouts(Vec<Header>),
}

impl From<Session> for Resolution {
    fn from(session: Session) -> Self {
        Self::One(Box::new(session))
    }
}

impl Catalog<'_> {
    /// Titles are matched as `gate` shows them, so that a match cannot betray a redacted secret.
    pub fn resolve(&self, reference: &str, gate: &Gate) -> Result<Resolution> {
        let mut resolution = if is_latest(reference) {
            self.latest()?
        } else {
            self.resolve_maybe_encoded(reference, gate)?
        };
        if let Resolution::One(session) = &mut resolution {
            titles::name_after_work(session, self.env);
        }
        Ok(resolution)
    }

    fn resolve_maybe_encoded(&self, reference: &str, gate: &Gate) -> Result<Resolution> {
        let resolution = self.resolve_name(reference.trim(), gate);
        match (resolution, Reference::decode(reference)) {
            (Err(error), Some(decoded)) if error.kind == ErrorKind::NotFound => {
                self.resolve_name(&decoded, gate).or(Err(error))
            }
            (resolution, _) => resolution,
        }
    }

    /// `name` is a path, an id or its start, or some words of a title.
    fn resolve_name(&self, name: &str, gate: &Gate) -> Result<Resolution> {
        let path = self.env.expand(name);
        let looks_like_path =
            name.starts_with(['/', '~', '.']) || name.contains(".jsonl") || path.is_absolute();
        let mut path_error = None;
        if looks_like_path || path.is_file() {
            match self.open_path(&path) {
                Ok(session) => return Ok(session.into()),
                Err(error) if looks_like_path && path.exists() => return Err(error),
                // A title can look like a path, or be the name of some file that lies here.
                Err(error) => path_error = Some(error),
            }
        }

        let mut warnings = Warnings::default();
        let mut matches = self.with_id_start(name, Scope::Id(name), &mut warnings);
        let is_whole_id = |header: &Header| header.id.eq_ignore_ascii_case(name);
        if matches.iter().any(is_whole_id) {
            matches.retain(is_whole_id);
        } else {
            if name.len() < MIN_ID_PREFIX {
                matches.clear();
            }
            matches.extend(self.with_title_words(name, gate));
            let is_small_number = name.len() <= 2 && name.bytes().all(|it| it.is_ascii_digit());
            if is_small_number && !matches.is_empty() {
                return Ok(Resolution::OnlyInTitles(matches));
            }
        }
        if matches.is_empty() && !name.contains(char::is_whitespace) {
            // Stores look for an id in the names of files, and a file can be named otherwise.
            matches = self.with_id_start(name, Scope::All, &mut Warnings::default());
            matches.retain(|header| name.len() >= MIN_ID_PREFIX || is_whole_id(header));
        }
        drop_copies(&mut matches);

        match &matches[..] {
            [] => Err(path_error
                .unwrap_or_else(|| self.not_found(&format!("matched '{name}'"), &warnings))),
            [only] => {
                let header = self.placed_in_project(only).unwrap_or(only.clone());
                Ok(agents::of(only).open(self.env, header)?.into())
            }
            _ => {
                sort_newest_first(&mut matches);
                let row = |header: Header| {
                    let described = self.describe(header.clone());
                    described.ok().flatten().unwrap_or(header)
                };
                Ok(Resolution::Several(matches.into_iter().map(row).collect()))
            }
        }
    }

    fn open_path(&self, path: &Path) -> Result<Session> {
        let session = detect::read_file(path, self.agent, self.env)?;
        match self.placed_in_project(&session.header) {
            Some(header) => agents::of(&header).open(self.env, header),
            None => Ok(session),
        }
    }

    /// Some stores name a project only by a hash or a slug. They can tell a session's folder only
    /// when they are asked about that very project.
    fn placed_in_project(&self, header: &Header) -> Option<Header> {
        if header.cwd.is_some() {
            return None;
        }
        let scope = Scope::Project(&self.project);
        let found = agents::of(header).find(self.env, scope, &mut Warnings::default());
        found
            .into_iter()
            .find(|own| own.id == header.id && own.path == header.path)
    }

    /// Of two copies of a session, this project's comes first, and otherwise the newer one.
    fn with_id_start(&self, start: &str, scope: Scope, warnings: &mut Warnings) -> Vec<Header> {
        let mut found = Vec::new();
        for agent in agents::one_or_all(self.agent) {
            found.extend(self.find(agent, scope, warnings));
        }
        found.retain(|header| Scope::Id(start).admits_id(&header.id));
        sort_newest_first(&mut found);
        found.sort_by_key(|header| !Scope::Project(&self.project).admits(header));
        found
    }

    fn with_title_words(&self, words: &str, gate: &Gate) -> Vec<Header> {
        let words = folded(&one_line(words));
        let gate = gate.fresh();
        let has_words = |title: &String| folded(&gate.line(title, TITLE_CHARS)).contains(&words);
        let mut found = self.list(Extent::default(), &mut Warnings::default());
        found.retain(|header| header.title.as_ref().is_some_and(has_words));
        // The calling session can be titled with the very words that ask for another one.
        if found.len() > 1 {
            found.retain(|header| {
                agents::of(header).caller(self.env) != Some(Caller::Session(header.id.clone()))
            });
        }
        found
    }

    pub(super) fn not_found(&self, how: &str, warnings: &Warnings) -> Error {
        let agent = self
            .agent
            .map(|agent| format!("{} ", agent.name))
            .unwrap_or_default();
        let mut message = format!(
            "no {agent}session {how} for cwd {}",
            self.project.real_name()
        );
        for (_, cause) in warnings.iter().take(3) {
            message += &format!("; {cause}");
        }
        Error::not_found(message).with_hint(format!(
            "`reader {agent}list --all` shows every project's sessions."
        ))
    }
}

/// What finds `session` again from any folder: its id or, if that leads elsewhere, its path.
///
/// A store in a project is the exception. Its id works only in that project, but its path would
/// open whichever of the file's sessions is the newest by then.
pub fn lasting_reference(session: &Header, env: &Env, gate: &Gate) -> Reference {
    let agent = agents::of(session);
    let own_project = match &session.cwd {
        Some(cwd) if agent.keeps_sessions_in_project() => Some(Project::new(Path::new(cwd), env)),
        _ => None,
    };
    let scope = own_project
        .as_ref()
        .map_or(Scope::Id(&session.id), Scope::Project);
    let mut copies = agent.find(env, scope, &mut Warnings::default());
    copies.retain(|copy| copy.id == session.id);
    let path = real_path(session);
    let id = &session.id;
    let is_found_by_id = !copies.is_empty() && copies.iter().all(|copy| real_path(copy) == path);
    // An id such as `..` or `~` would be taken for a path.
    let is_usable =
        id.len() <= MAX_ID_BYTES && !is_latest(id) && id.contains(char::is_alphanumeric);
    if is_found_by_id
        && is_usable
        && let Some(reference) = Reference::exact(id, gate)
    {
        return reference;
    }
    let exact_path = Reference::exact(&path.to_string_lossy(), gate);
    exact_path.unwrap_or_else(|| Reference::new(&gate.path(&path)))
}

fn real_path(header: &Header) -> PathBuf {
    dunce::canonicalize(&header.path).unwrap_or_else(|_| header.path.clone())
}
