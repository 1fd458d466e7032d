//! The handoff: a session's facts, cut to a budget and rendered as a prompt for the next agent.

mod conversation;
pub mod facts;
mod fit;
mod git;
mod inherited;
mod live;
mod recent;
mod render;
mod stopped;
mod todos;
mod work;

use std::path::Path;

use serde::Serialize;

use crate::agents;
use crate::command;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::inert::Gate;
use crate::project::Project;
use crate::session::Session;
use crate::view::Identity;
use conversation::Conversation;
use facts::{Facts, Origins, Step};
use fit::Fitter;
use render::Renderer;
use work::Work;

/// Claude Code returns 30,000 characters of a command's output, the least of any host.
pub const DEFAULT_MAX_BYTES: usize = 24_000;
/// Pi and OpenCode cut a command's output at 2,000 lines.
const MAX_LINES: usize = 1500;
/// No more than this could be shown in that many lines of prose.
const MAX_USEFUL_BYTES: usize = 16 << 20;

pub struct Request<'a> {
    pub env: &'a Env,
    /// The live folder to compare with. The demo has none.
    pub project: Option<&'a Project>,
    pub gate: &'a Gate,
    /// What the user would type to run this program, and to name the session.
    pub program: &'a str,
    pub reference: &'a str,
    pub max_bytes: usize,
    pub note: Option<&'a str>,
    pub template: Option<&'a Path>,
}

impl<'a> Request<'a> {
    pub fn new(env: &'a Env, project: Option<&'a Project>, gate: &'a Gate) -> Self {
        Self {
            env,
            project,
            gate,
            program: "reader",
            reference: "latest",
            max_bytes: DEFAULT_MAX_BYTES,
            note: None,
            template: None,
        }
    }
}

#[derive(Serialize)]
pub struct Handoff {
    #[serde(flatten)]
    pub facts: Facts,
    pub prompt: String,
}

impl Handoff {
    pub fn new(session: &Session, request: &Request) -> Result<Self> {
        if session.history.turns.is_empty() && session.history.asides.is_empty() && session.undelivered.is_empty() {
            return Err(Error::new(format!("{} holds no conversation to hand off", session.header.path.display())));
        }
        let renderer = Renderer::new(request.template)?;
        let max_bytes = request.max_bytes.min(MAX_USEFUL_BYTES);
        let (facts, recent) = gather(session, request, fit::whole_session_bytes(max_bytes))?;
        let reference = request.gate.name(request.reference);
        let show = format!("{} {} show {}", command::quote(request.program), facts.tool, command::quote(&reference));
        let fitter = Fitter { facts: &facts, recent: &recent, max_bytes, show: &show };
        let prompt = largest_fitting(max_bytes, |allowance| renderer.render(&fitter.fit(allowance)))?;
        Ok(Self { facts, prompt })
    }
}

/// Searches for the largest allowance whose prompt is within the budget. Only a measured prompt is returned.
fn largest_fitting(max_bytes: usize, render: impl Fn(usize) -> Result<String>) -> Result<String> {
    const CLOSE_ENOUGH: usize = 128;
    let fits = |prompt: &str| prompt.len() <= max_bytes && prompt.lines().count() <= MAX_LINES;
    let mut prompt = render(max_bytes)?;
    if fits(&prompt) {
        return Ok(prompt);
    }
    // What the template adds is about the same at any allowance, so the excess is a good first guess.
    let (mut best, mut enough, mut too_much) = (None, 0, max_bytes);
    let mut next = max_bytes.saturating_sub(prompt.len().saturating_sub(max_bytes) + CLOSE_ENOUGH);
    for attempt in 0.. {
        prompt = render(next)?;
        let excess = prompt.len().saturating_sub(max_bytes);
        if fits(&prompt) {
            let is_full = max_bytes - prompt.len() < 4 * CLOSE_ENOUGH;
            (enough, best) = (next, Some(prompt));
            if is_full {
                break;
            }
        } else if next == 0 {
            return Err(Error::new(if excess > 0 {
                format!(
                    "--max-bytes {max_bytes} is too small for the rules and the last request: the minimum is {}",
                    prompt.len()
                )
            } else {
                format!("the template and the note take {} lines, and the limit is {MAX_LINES}", prompt.lines().count())
            }));
        } else {
            too_much = next;
        }
        next = match (too_much - enough <= CLOSE_ENOUGH, &best) {
            (true, Some(_)) => break,
            (true, None) => 0,
            (false, None) if excess > 0 && attempt < 3 => next.saturating_sub(excess + CLOSE_ENOUGH),
            (false, _) => enough.midpoint(too_much),
        };
    }
    Ok(best.unwrap_or_default())
}

/// The facts, and about `recent_bytes` of the last turns.
pub fn gather(session: &Session, request: &Request, recent_bytes: usize) -> Result<(Facts, Vec<Step>)> {
    let (header, history, gate) = (&session.header, &session.history, request.gate);
    let inquiry = request.project.and_then(|project| git::Inquiry::start(project.dir(), header));
    let (agent, mut warnings) = (agents::of(header), session.warnings.clone());
    let own_project = request.project.filter(|project| session.worked_in.iter().any(|folder| project.holds(folder)));
    if let (Some(project), None, Some(cwd)) = (request.project, own_project, &header.cwd) {
        warnings.add(
            "other_project",
            format!("The session worked in {cwd}, not in {}, so its files were not compared.", project.real_name()),
        );
    }
    if let (Some(project), Some(cwd)) = (own_project, header.cwd.as_deref())
        && project.holds(cwd)
        && Path::new(cwd).is_dir()
        && git::root(&Path::new(cwd).canonicalize().unwrap_or_default())
            != git::root(&project.dir().canonicalize().unwrap_or_default())
    {
        warnings.add(
            "other_worktree",
            format!("The session worked in {cwd}, a checkout of its own. Go on there: the state below is this one's."),
        );
    }
    if agent.is_running(request.env, header) {
        warnings.add(
            "client_running",
            format!("{} still has this session open, and may go on changing files.", agent.label()),
        );
    }
    let exchanges = history.exchanges();
    let work = Work::gather(session, &exchanges, own_project, gate, &mut warnings)?;
    let files_changed = work.files_changed();
    let conversation = Conversation { session, exchanges: &exchanges, gate };
    let (requests, inherited) = conversation.requests_and_inherited(request.env, &mut warnings)?;
    let (plan, summary) = (conversation.plan(&requests)?, history.summary()?);
    let recent = conversation.recent(recent_bytes)?;
    let identity = Identity::new(header, gate);
    let repeats_request = |title: &str| {
        // A session that got a handoff is named after its source, with that agent's name first.
        let start = title
            .split_once(": ")
            .filter(|_| !inherited.is_empty())
            .map_or(title, |(_, rest)| rest)
            .trim_end_matches("...");
        requests
            .iter()
            .chain(inherited.iter().flat_map(|earlier| &earlier.requests))
            .any(|request| crate::inert::one_line(&request.text.shortened(1000, 1000)).contains(start))
    };
    let facts = Facts {
        tool: header.tool,
        agent: agent.label(),
        session_id: identity.session_id,
        is_named: identity.title.as_ref().is_some_and(|title| !repeats_request(title)),
        title: identity.title,
        cwd: identity.cwd,
        branch: identity.branch,
        updated_at: identity.updated_at,
        turn_count: history.turns.len(),
        stopped: conversation.stopped()?,
        replies_to: requests.last().map(|last| conversation.reply_before(last)).transpose()?.flatten(),
        cues: conversation.cues(&requests)?,
        published: conversation.published()?,
        summary_turn: summary.as_ref().map(|(before, _)| *before),
        folder_exists: own_project.is_none_or(|project| project.dir().is_dir()),
        requests,
        decisions: conversation.decisions()?,
        inherited,
        origins: Origins {
            summary: summary.as_ref().map_or(1, |(before, _)| (*before).max(1)),
            plan: plan.as_ref().map_or(1, |plan| plan.turn),
        },
        summary: summary.map(|(_, text)| gate.whole(&text)),
        plan_approved: plan.as_ref().and_then(|plan| plan.approved),
        plan: plan.map(|plan| plan.text),
        todos: conversation.todos()?,
        reports: conversation.reports()?,
        checks: work.checks(),
        same_project: own_project.is_some(),
        worktree: inquiry.and_then(|inquiry| inquiry.finish(header, &files_changed, gate, &mut warnings)),
        files_changed,
        note: request.note.map(str::trim).filter(|note| !note.is_empty()).map(|note| gate.whole(note)),
        // Last, as it counts the secrets in all the others.
        warnings: gate.warnings(&warnings),
    };
    Ok((facts, recent))
}
