//! A title for a session whose own says only that it took some work over.

use super::Handoffs;
use crate::agents::{self, AGENTS};
use crate::base::env::Env;
use crate::base::text::starts_with_any_case;
use crate::model::envelope::{self, Predecessor, SessionName};
use crate::model::{HANDOFF_TITLE, Header, Session, Voice};
use crate::safety::Gate;

/// How a client titles a session after the launch prompt, or after a call of one of our skills.
#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    HANDOFF_TITLE, "Take over from another coding agent", "/resume-claude", "/resume-session",
    "$resume-claude", "$resume-session", "/skill:resume-claude", "/skill:resume-session",
];
/// How far back a chain is followed for a title.
const MAX_HOPS: usize = 8;

pub fn name_after_work(session: &mut Session, env: &Env) {
    if has_placeholder(&session.header)
        && let Some(title) = title_of_work(session, env, MAX_HOPS)
    {
        session.header.title = Some(title);
    }
}

/// The same for a list's row. Only a session with a placeholder is opened.
pub(super) fn named_after_work(header: Header, env: &Env) -> Header {
    let title = title_of(&header, env, MAX_HOPS).or(header.title.clone());
    Header { title, ..header }
}

fn has_placeholder(header: &Header) -> bool {
    header.title.as_deref().is_some_and(is_placeholder)
}

fn is_placeholder(title: &str) -> bool {
    // `resume` names a session so, as no text of the source may go into an argument.
    let is_given_name = title.strip_prefix("Handoff from ").is_some_and(|rest| {
        let (label, _id) = rest.rsplit_once(' ').unwrap_or_default();
        AGENTS.iter().any(|agent| agent.label == label)
    });
    is_given_name
        || PLACEHOLDERS
            .iter()
            .any(|it| starts_with_any_case(title, it))
}

fn title_of(header: &Header, env: &Env, hops_left: usize) -> Option<String> {
    if !has_placeholder(header) {
        return header.title.clone();
    }
    let session = agents::of(header).open(env, header.clone()).ok()?;
    title_of_work(&session, env, hops_left)
}

/// Its first request, if it had work of its own before a handoff came, and else the source's title.
fn title_of_work(session: &Session, env: &Env, hops_left: usize) -> Option<String> {
    let history = &session.history;
    let first_handoff = Handoffs::of(history).ok()?.into_iter().next();
    let own_turns = first_handoff.as_ref().map_or(usize::MAX, |it| it.turn - 1);
    let mut launched_from = None;
    for index in history
        .in_voice(Voice::Request)
        .take_while(|it| *it < own_turns)
    {
        let request = history.load(index).ok()?;
        launched_from = launched_from.or(envelope::launched_from(&request.text));
        if let Some(words) = request.title_words()
            && !is_placeholder(&words)
            && launched_from.is_none()
        {
            return Some(words);
        }
    }

    let predecessors = first_handoff.map(|it| it.predecessors).unwrap_or_default();
    let source = predecessors
        .last()
        .map(|it| it.name.clone())
        .or(launched_from)?;
    let title = stored_title(&source, env, hops_left).or_else(|| first_words(&predecessors))?;
    let label = agents::named(&source.agent)?.label;
    Some(format!("{label}: {}", without_label(&title)))
}

fn stored_title(name: &SessionName, env: &Env, hops_left: usize) -> Option<String> {
    let agent = agents::named(&name.agent)?;
    let header = agent
        .describe(env, agent.find_by_id(env, &name.id)?)
        .ok()??;
    title_of(&header, env, hops_left.checked_sub(1)?)
}

fn first_words(predecessors: &[Predecessor]) -> Option<String> {
    predecessors.iter().find_map(|session| {
        let requests = session
            .requests
            .iter()
            .filter(|it| !is_placeholder(&it.text));
        let first = requests.min_by_key(|request| request.turn)?;
        Some(
            Gate::new(false, agents::vocabulary())
                .restored(&first.text)
                .to_string(),
        )
    })
}

/// A title would otherwise grow with each hop.
fn without_label(title: &str) -> &str {
    match title.split_once(": ") {
        Some((label, rest)) if AGENTS.iter().any(|agent| agent.label == label) => rest,
        _ => title,
    }
}
