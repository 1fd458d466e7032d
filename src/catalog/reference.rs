//! From what the user typed to one session.

use std::path::Path;

use foldhash::HashSet;

use super::{Catalog, sort_newest_first};
use crate::agents::{self, Caller, Scope};
use crate::error::{Error, Result};
use crate::inert::{Gate, one_line};
use crate::jsonl::Source;
use crate::session::{Header, Session};
use crate::share::bundle;
use crate::view::TITLE_CHARS;
use crate::warning::Warnings;

const MIN_ID_PREFIX: usize = 6;

pub fn is_latest(reference: &str) -> bool {
    ["", "latest", "continue", "-c", "--continue"].iter().any(|alias| reference.trim().eq_ignore_ascii_case(alias))
}

impl Catalog<'_> {
    /// `gate` gives titles as the user sees them, so that a match cannot betray a redacted secret.
    pub fn open(&self, reference: &str, gate: &Gate) -> Result<Session> {
        if is_latest(reference) {
            return self.latest();
        }
        let reference = reference.trim();
        let path = self.env.expand(reference);
        let is_surely_path =
            reference.starts_with(['/', '~', '.']) || reference.contains(".jsonl") || path.is_absolute();
        // A title can be the name of a file that happens to be here.
        let mut path_error = None;
        if path.is_file() || is_surely_path {
            match self.open_path(&path) {
                Err(error) if !(is_surely_path && path.exists()) => path_error = Some(error),
                result => return result,
            }
        }
        let mut warnings = Warnings::default();
        let mut matches = self.with_id(reference, &mut warnings);
        if matches.iter().any(|header| header.id.eq_ignore_ascii_case(reference)) {
            matches.retain(|header| header.id.eq_ignore_ascii_case(reference));
        } else {
            matches.retain(|_| reference.len() >= MIN_ID_PREFIX);
            matches.extend(self.with_title(reference, gate));
        }
        let mut seen = HashSet::default();
        matches.retain(|header| seen.insert((header.tool, header.id.clone())));
        match <[Header; 1]>::try_from(matches) {
            Ok([header]) => agents::of(&header).open(self.env, self.placed(&header).unwrap_or(header)),
            Err(none) if none.is_empty() => {
                Err(path_error.unwrap_or_else(|| self.not_found(&format!("matched '{reference}'"), &warnings)))
            }
            Err(mut several) => {
                sort_newest_first(&mut several);
                let describe = |header: Header| {
                    agents::of(&header).describe(self.env, header.clone()).ok().flatten().unwrap_or(header)
                };
                Err(Error::Ambiguous {
                    reference: reference.into(),
                    matches: several.into_iter().map(describe).collect(),
                })
            }
        }
    }

    /// A store that names a project only by a hash or a slug can tell a session's folder only when asked about it.
    fn placed(&self, header: &Header) -> Option<Header> {
        let own = header
            .cwd
            .is_none()
            .then(|| agents::of(header).find(self.env, Scope::Project(&self.project), &mut Warnings::default()));
        own?.into_iter().find(|own| own.id == header.id && own.path == header.path)
    }

    fn open_path(&self, path: &Path) -> Result<Session> {
        // A bundle goes first: on one line, it would pass for a damaged transcript.
        let bundle_error = match bundle::open(path) {
            Ok(Some(bundle)) => return Ok(bundle.session),
            other => other.err(),
        };
        let is_claimed = || {
            Source::open(path)
                .is_ok_and(|source| self.agents.iter().any(|agent| agent.recognises(&source).unwrap_or(false)))
        };
        let session = agents::open_file(&self.agents, self.env, path)
            .map_err(|error| bundle_error.filter(|_| !is_claimed()).unwrap_or(error))?;
        self.placed(&session.header).map_or(Ok(session), |header| agents::of(&header).open(self.env, header))
    }

    /// What finds `session` again from any folder: its id, or its path if the id leads elsewhere.
    pub fn lasting_reference(&self, session: &Header) -> String {
        let found = self.with_id(&session.id, &mut Warnings::default());
        let real = |header: &Header| dunce::canonicalize(&header.path).unwrap_or_else(|_| header.path.clone());
        let mut copies =
            found.iter().filter(|header| header.id == session.id && header.tool == session.tool).peekable();
        let is_unique = copies.peek().is_some() && copies.all(|copy| real(copy) == real(session));
        if is_unique { session.id.clone() } else { real(session).to_string_lossy().into_owned() }
    }

    /// Of two copies of a session, this project's comes first, and otherwise the newer one.
    fn with_id(&self, start: &str, warnings: &mut Warnings) -> Vec<Header> {
        let scope = Scope::Id(start);
        let mut found: Vec<Header> =
            self.agents.iter().flat_map(|agent| agent.find(self.env, scope, warnings)).collect();
        found.retain(|header| scope.admits_id(&header.id));
        sort_newest_first(&mut found);
        found.sort_by_key(|header| !header.cwd.as_deref().is_some_and(|cwd| self.project.holds(cwd)));
        found
    }

    fn with_title(&self, words: &str, gate: &Gate) -> Vec<Header> {
        let (words, gate) = (one_line(words).to_lowercase(), gate.fresh());
        let mut found = self.list(false, None, &mut Warnings::default());
        found.retain(|header| {
            header.title.as_ref().is_some_and(|title| gate.line(title, TITLE_CHARS).to_lowercase().contains(&words))
        });
        // The calling session can be titled with the very words that ask for another one.
        if found.len() > 1 {
            found.retain(|header| agents::of(header).caller(self.env) != Some(Caller::Session(header.id.clone())));
        }
        found
    }

    fn latest(&self) -> Result<Session> {
        let mut warnings = Warnings::default();
        let mut candidates = Vec::new();
        for agent in &self.agents {
            let mut own = self.candidates(*agent, &mut warnings);
            match agent.caller(self.env) {
                Some(Caller::Session(id)) => own.retain(|header| header.id != id),
                Some(Caller::Unnamed) => drop(own.drain(..own.len().min(1))),
                None => {}
            }
            candidates.extend(own);
        }
        sort_newest_first(&mut candidates);
        for header in candidates {
            let agent = agents::of(&header);
            if warnings.skip_session(agent.worked_in(&header, &self.project)) != Some(true) {
                continue;
            }
            if let Some(mut session) = warnings
                .skip_session(agent.open(self.env, header))
                .filter(|session| session.has_request() && !session.is_subagent)
            {
                session.warnings.merge(warnings);
                return Ok(session);
            }
        }
        Err(self.not_found("found", &warnings))
    }

    fn not_found(&self, how: &str, warnings: &Warnings) -> Error {
        let agent = if let [agent] = self.agents[..] { format!("{} ", agent.name()) } else { String::new() };
        let causes: String = warnings.iter().take(3).map(|(_, message)| format!("; {message}")).collect();
        let folder = self.project.real_name();
        Error::new(format!(
            "no {agent}session {how} for cwd {folder}{causes} (`reader {agent}list --all` shows every project's)"
        ))
    }
}
