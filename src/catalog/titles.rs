//! A better title for a session whose own says only that it took work over, or is a bare "yes".

use super::Handoffs;
use crate::agents::{self, AGENTS};
use crate::base::env::Env;
use crate::base::text::{one_line, starts_with_any_case};
use crate::model::envelope::{self, Predecessor, SessionName};
use crate::model::{HANDOFF_TITLE, Header, History, Material, Session, Voice};
use crate::safety::Gate;

/// How a client titles a session after the launch prompt, or after a call of one of our skills.
#[rustfmt::skip]
const PLACEHOLDERS: &[&str] = &[
    HANDOFF_TITLE, "Take over from another coding agent", "/resume-claude", "/resume-session",
    "$resume-claude", "$resume-session", "/skill:resume-claude", "/skill:resume-session",
];

/// A request of only these words, and numbers, could be made in any session.
#[rustfmt::skip]
const BARE_WORDS: &[&str] = &[
    "a", "again", "ahead", "all", "amend", "and", "approve", "approved", "both", "carry", "changes",
    "commit", "continue", "cool", "do", "done", "fine", "first", "five", "fix", "for", "four", "go",
    "going", "good", "great", "hello", "hi", "implement", "it", "keep", "let's", "lets", "lgtm",
    "looks", "next", "nice", "no", "nope", "now", "of", "ok", "okay", "on", "one", "option",
    "perfect", "please", "pls", "pr", "proceed", "push", "resume", "retry", "second", "ship",
    "sounds", "stop", "sure", "thank", "thanks", "that", "the", "them", "then", "these", "this",
    "three", "try", "two", "up", "worked", "works", "yeah", "yep", "yes", "you",
];
/// In any language, a request this short is an answer.
const BARE_CHARS: usize = 3;

pub fn name_after_work(session: &mut Session, env: &Env) {
    if let Some(title) = better_title(session, env) {
        session.header.title = Some(title);
    }
}

/// The same for a list's row. Only a session whose title says nothing is opened.
pub(super) fn named_after_work(mut header: Header, env: &Env) -> Header {
    if header.title.as_deref().is_some_and(says_nothing)
        && let Ok(session) = agents::of(&header).open(env, header.clone())
    {
        header.title = better_title(&session, env).or(header.title);
    }
    header
}

fn says_nothing(title: &str) -> bool {
    is_placeholder(title) || is_bare(title)
}

fn is_placeholder(title: &str) -> bool {
    // `resume` names a session so, as no text of the source may go into an argument.
    let is_given_name = title.strip_prefix("Handoff from ").is_some_and(|rest| {
        let (label, _id) = rest.rsplit_once(' ').unwrap_or_default();
        AGENTS.iter().any(|agent| agent.label == label)
    });
    is_given_name
        || envelope::is_handoff(title)
        || PLACEHOLDERS
            .iter()
            .any(|it| starts_with_any_case(title, it))
}

fn is_bare(request: &str) -> bool {
    let is_bare_word = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit())
            || BARE_WORDS
                .iter()
                .any(|bare| bare.eq_ignore_ascii_case(word))
    };
    let mut words = request.split(|c: char| !c.is_alphanumeric() && c != '\'');
    request.trim().chars().nth(BARE_CHARS).is_none() || words.all(is_bare_word)
}

/// Nothing if its own title will do.
pub fn better_title(session: &Session, env: &Env) -> Option<String> {
    let title = session
        .header
        .title
        .as_ref()
        .filter(|it| says_nothing(it))?;
    let history = &session.history;
    let requests = titling_requests(history);
    let first_handoff = Handoffs::of(history).ok()?.into_iter().next();
    let mut telling = requests.iter().filter(|(_, words)| !says_nothing(words));

    if is_placeholder(title) {
        // It may have had work of its own before the handoff came.
        let own_turns = first_handoff.as_ref().map_or(usize::MAX, |it| it.turn - 1);
        if let Some((_, words)) = telling.find(|(index, _)| *index < own_turns) {
            return Some(words.clone());
        }
    } else {
        // A name that the user gave stays, however short.
        let is_title = |words: &str| one_line(words) == one_line(title);
        let (at, _) = requests.iter().rfind(|(_, words)| is_title(words))?;
        let is_first = requests.first().is_some_and(|(_, words)| is_title(words));
        let before = telling
            .clone()
            .rfind(|(index, _)| index < at)
            .filter(|_| !is_first);
        if let Some((_, words)) = before.or_else(|| telling.next()) {
            return Some(words.clone());
        }
    }
    match first_handoff {
        Some(handoff) => title_in_handoff(&handoff.predecessors),
        None => title_of_awaited(history, env),
    }
}

/// The index and the words of each request.
fn titling_requests(history: &History) -> Vec<(usize, String)> {
    let words_in = |index| Some((index, history.load(index).ok()?.title_words()?));
    history
        .in_voice(Voice::Request)
        .filter_map(words_in)
        .collect()
}

/// It comes from the handoff and not from its source, which may have gone on to other things.
fn title_in_handoff(predecessors: &[Predecessor]) -> Option<String> {
    let source = predecessors.last()?;
    let first_words = |is_unfit: fn(&str) -> bool| {
        predecessors.iter().find_map(|session| {
            let fit = session.requests.iter().filter(|it| !is_unfit(&it.text));
            Some(&fit.min_by_key(|request| request.turn)?.text)
        })
    };
    let name = source.title.as_ref().filter(|it| !says_nothing(it));
    let quoted = name
        .or_else(|| first_words(says_nothing))
        .or_else(|| first_words(is_placeholder))?;
    labelled(
        &source.name,
        &Gate::new(false, agents::vocabulary()).restored(quoted),
    )
}

/// For a session that was launched, and has not had its handoff yet. Only its source knows which
/// of its words are secrets, so they are redacted here.
fn title_of_awaited(history: &History, env: &Env) -> Option<String> {
    let launch = history
        .load(history.in_voice(Voice::Request).next()?)
        .ok()?;
    let name = envelope::launched_from(&launch.text)?;
    let agent = agents::named(&name.agent)?;
    let source = agent
        .open(env, agent.find_by_id(env, &name.id)?)
        .ok()?
        .history;
    let (_, words) = titling_requests(&source)
        .into_iter()
        .find(|(_, it)| !says_nothing(it))?;
    let gate = Gate::new(true, agents::vocabulary()).reading(Material::Words);
    gate.study(&source)
        .and_then(|()| gate.study_requests(&source))
        .ok()?;
    labelled(&name, &gate.settled(|| gate.whole(&words)))
}

/// With the source's agent first, and not each one's before that.
fn labelled(source: &SessionName, title: &str) -> Option<String> {
    let title = match title.split_once(": ") {
        Some((label, rest)) if AGENTS.iter().any(|agent| agent.label == label) => rest,
        _ => title,
    };
    Some(format!("{}: {title}", agents::named(&source.agent)?.label))
}
