//! What a picker shows of the sessions that the user chooses from.

use super::Request;
use super::list::Listed;
use crate::agents;
use crate::base::error::Result;
use crate::base::project::Project;
use crate::base::warning::Warnings;
use crate::catalog::Extent;
use crate::facts::{self, Identity};
use crate::model::{Header, StopReason};
use crate::safety::Inert;

const LINE_CHARS: usize = 400;
const MAX_FILES: usize = 20;

/// A session that can be chosen.
#[derive(Clone)]
pub struct Offer {
    pub listed: Listed,
    pub identity: Identity,
}

/// The project's sessions, or those of all projects, newest first.
pub fn offers(request: &Request, all_projects: bool) -> Vec<Offer> {
    let extent = Extent {
        all_projects,
        limit: None,
    };
    let catalog = request.catalog(None);
    let mut headers = catalog.list(extent, &mut Warnings::default());
    if headers.is_empty() && !all_projects {
        headers = facts::stray_sessions(&catalog);
    }
    offers_of(request, Listed::all(headers, &catalog, &request.gate))
}

/// A session with no title has no request, and so nothing to hand off. It is left out.
pub fn offers_of(request: &Request, sessions: Vec<Listed>) -> Vec<Offer> {
    let gate = &request.gate.fresh();
    gate.learn_like(&request.gate);
    let offer = |listed: &Listed| Offer {
        identity: Identity::of(&listed.header, gate),
        listed: listed.clone(),
    };
    let mut offers: Vec<Offer> = gate.settled(|| sessions.iter().map(offer).collect());
    offers.retain(|offer| offer.identity.title.is_some());
    offers
}

/// Where a session stands.
#[derive(Default)]
pub struct Preview {
    /// Why it stopped, in a word or two.
    pub stopped: &'static str,
    pub lines: Vec<Inert>,
}

pub fn preview(request: &Request, header: Header) -> Result<Preview> {
    let Request { env, gate, .. } = request;
    let session = agents::of(&header).open(env, header)?;
    gate.study(&session.history)?;
    let requests = facts::requests(&session.history, gate)?.own_words;
    let stopped = facts::stopped(&session.history, gate)?;
    let files = facts::edited_files(&session, &mut Warnings::default())?;

    let header = &session.header;
    let project = header
        .cwd
        .as_ref()
        .map(|cwd| Project::new(cwd.as_ref(), env));
    let mut last_files = Vec::new();
    for file in files.iter().rev().take(MAX_FILES) {
        let relative = project
            .as_ref()
            .and_then(|project| project.relative(&file.path));
        last_files.push(relative.unwrap_or(file.path.clone()));
    }
    let reason = match stopped.reason {
        StopReason::Completed => "completed",
        StopReason::UsageLimit => "usage limit",
        StopReason::ApiError => "API error",
        StopReason::MidToolCall => "in a call",
        StopReason::Interrupted => "interrupted",
    };
    let branch = header
        .branch
        .as_ref()
        .map(|branch| format!("({branch})"))
        .unwrap_or_default();
    let mut lines = vec![
        format!(
            "Last request: {}",
            requests.last().map_or("", |request| &request.text)
        ),
        format!("Stopped: {reason}. {}", stopped.detail.unwrap_or_default()),
        format!("Files changed ({}): {}", files.len(), last_files.join(", ")),
        format!(
            "Folder: {} {branch}",
            header.cwd.as_deref().unwrap_or_default()
        ),
        format!(
            "Session: {}, {} turns",
            header.id,
            session.history.turns.len()
        ),
    ];
    if facts::is_running(header, env) {
        let label = agents::of(header).label;
        lines.push(format!(
            "Still open in {label}, which can go on: two agents may edit one tree."
        ));
    }
    Ok(Preview {
        stopped: reason,
        lines: gate.settled(|| {
            lines
                .iter()
                .map(|line| gate.line(line, LINE_CHARS))
                .collect()
        }),
    })
}
