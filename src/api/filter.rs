//! Finding sessions by what was done in them.

use std::path::Path;

use strum::VariantNames;

use super::Request;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::base::time::Time;
use crate::base::warning::Warnings;
use crate::catalog::Condition;
use crate::facts;
use crate::io::git;
use crate::model::{Header, Session, StopReason};
use crate::safety::Gate;

/// A session must meet all of it.
#[derive(Clone, Default)]
pub struct Filter {
    /// Each is a file or a folder, by its path or the end of that.
    pub edited: Vec<String>,
    /// Each is a part of a command.
    pub ran: Vec<String>,
    pub branch: Option<String>,
    pub since: Option<Time>,
    pub stopped: Option<StopReason>,
}

impl Filter {
    pub fn time(text: &str, request: &Request) -> Result<Time> {
        request.now.since(text.trim()).ok_or_else(|| {
            let error = Error::bad_input(format!("'{text}' is no time"));
            error.with_hint("Give 30m, 3h, 7d, 2w, today, yesterday or a date such as 2026-03-01.")
        })
    }

    pub fn reason(text: &str) -> Result<StopReason> {
        text.to_lowercase()
            .replace(['-', ' '], "_")
            .parse()
            .map_err(|_| {
                let error = Error::bad_input(format!("'{text}' is no reason to stop"));
                error.with_hint(format!("Give one of {}.", StopReason::VARIANTS.join(", ")))
            })
    }

    pub fn is_empty(&self) -> bool {
        self.branch.is_none() && self.since.is_none() && !self.needs_history()
    }

    fn needs_history(&self) -> bool {
        !self.edited.is_empty() || !self.ran.is_empty() || self.stopped.is_some()
    }

    pub(super) fn condition<'a>(&'a self, request: &'a Request) -> impl Condition + 'a {
        Applied {
            filter: self,
            request,
        }
    }
}

struct Applied<'a> {
    filter: &'a Filter,
    request: &'a Request<'a>,
}

impl Condition for Applied<'_> {
    fn admits_row(&self, header: &Header) -> bool {
        self.filter.branch.is_none() || self.filter.branch == header.branch
    }

    fn needs_history(&self) -> bool {
        self.filter.needs_history()
    }

    fn admits_history(&self, session: &Session) -> Result<bool> {
        let Filter {
            edited,
            ran,
            stopped,
            ..
        } = self.filter;
        let gate = self.request.gate.fresh();
        if let Some(reason) = stopped
            && facts::stopped(&session.history, &gate)?.reason != *reason
        {
            return Ok(false);
        }
        if !edited.is_empty() {
            let files = facts::edited_files(session, &mut Warnings::default())?;
            let top = top_of(&session.header);
            let paths = || {
                files
                    .iter()
                    .flat_map(|file| [&file.path].into_iter().chain(&file.moved_from))
            };
            if !edited
                .iter()
                .all(|wanted| paths().any(|path| self.is_at(path, wanted, &top)))
            {
                return Ok(false);
            }
        }
        has_run_all(session, ran, &gate)
    }
}

impl Applied<'_> {
    /// `top` is that of the session's checkout. It and the folders above it have every file in
    /// them, so their names alone are not what the user means.
    fn is_at(&self, path: &str, wanted: &str, top: &str) -> bool {
        let wanted = self
            .request
            .env
            .expand(wanted)
            .to_string_lossy()
            .replace('\\', "/");
        let here = self.request.cwd().to_string_lossy();
        if paths::below(path, &paths::resolve(Some(&here), &wanted)).is_some() {
            return true;
        }
        let end = paths::normalize(&wanted);
        if end.is_empty() || wanted.starts_with("./") {
            return false;
        }
        let starts = path.match_indices('/').map(|(at, _)| at + 1).chain([0]);
        let mut rests = starts.filter_map(|at| paths::below(&path[at..], &end));
        rests.any(|rest| {
            let named = path[..path.len() - rest.len()].trim_end_matches('/');
            paths::below(top, named).is_none()
        })
    }
}

fn top_of(header: &Header) -> String {
    let cwd = Path::new(header.cwd.as_deref().unwrap_or_default());
    let top = git::checkout_of(cwd).unwrap_or(cwd);
    paths::normalize(&top.to_string_lossy())
}

fn has_run_all(session: &Session, texts: &[String], gate: &Gate) -> Result<bool> {
    for text in texts {
        if !facts::has_run(session, text, gate)? {
            return Ok(false);
        }
    }
    Ok(true)
}
