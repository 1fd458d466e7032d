//! The markers by which this program knows its own words when a session gives them back.
//!
//! A handoff that was given to an agent is in that agent's transcript from then on. The next
//! handoff finds it by these markers, and passes its content on instead of nesting it.
//!
//! **The markers are frozen**, because people have stored sessions that hold them. The templates
//! get them from here, so all of the templates' own English can be reworded freely. In a marker,
//! `{}` stands for a word or a number.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Lines;

/// The first and the last line of a handoff. They name its agent and its session.
pub const OPENING: &str = "[reader-handoff v1 {} {}]";
pub const CLOSING: &str = "[/reader-handoff v1 {} {}]";
/// The labels above the user's quoted words. They give a turn's number.
pub const REQUEST: &str = "Request, turn {}:";
pub const DECISION: &str = "Decision, turn {}:";
/// The heading above the words of an earlier session. It names that session's agent and its id.
pub const INHERITED: &str = "## Inherited from {} {}";
/// The user's note runs from a heading that starts like the first of these to the second.
pub const NOTE: &str = "## New instruction from the user";
pub const AFTER_NOTE: &str = "## What to do now";
/// The first line of the prompt that has a host run `reader handoff`.
pub const LAUNCH: &str = "Take over from another coding agent. Run this command as it is, read all \
                          of its output, and follow the rules in it:";
/// The start of the notice that ends an imported session. It names the source's agent and id.
pub const IMPORTED: &str = "[Imported by reader from {} {}]";
/// The start of an imported message in the user's role that the user did not type.
pub const NOT_TYPED: &str = "[Not typed by the user] ";
/// What follows that in a message which tells of a prompt that the model never got.
pub const UNDELIVERED: &str = "Queued by the user, and never delivered: ";
/// The start of every line that holds foreign text. A line with nothing else lacks the space.
pub const QUOTE: &str = "> ";

/// A message can hold a few handoffs, but each one costs a pass over it.
const MAX_HANDOFFS_IN_MESSAGE: usize = 9;

/// An agent's name or a session's id as one harmless word, which is how markers hold them.
pub fn word(name: &str) -> String {
    let harmless = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' | '-' | '.' => c,
        _ => '_',
    };
    name.chars().take(80).map(harmless).collect()
}

/// A session, as a marker names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionName {
    pub agent: String,
    pub id: String,
}

impl SessionName {
    /// From the start of `text`, if `marker` stands there.
    fn after(marker: &str, text: &str) -> Option<Self> {
        let rest = text.strip_prefix(start_of(marker))?;
        let (agent, id) = rest.split([']', '\n']).next()?.trim_end().split_once(' ')?;
        Some(Self {
            agent: word(agent),
            id: word(id),
        })
    }
}

/// The part of a marker before its first `{}`.
fn start_of(marker: &str) -> &str {
    marker.split_once("{}").map_or(marker, |(start, _)| start)
}

/// The source of an imported session, if `text` is the notice that ends one.
pub fn imported_from(text: &str) -> Option<SessionName> {
    SessionName::after(IMPORTED, text)
}

/// The user's own words in a request, without any handoff that it carries or asks for.
pub fn own_words(request: &str) -> Cow<'_, str> {
    if request.lines().next() == Some(LAUNCH) {
        return "".into();
    }
    let mut words = Cow::Borrowed(request);
    for _ in 0..MAX_HANDOFFS_IN_MESSAGE {
        let Some(handoff) = Received::find(&words) else {
            break;
        };
        words = format!("{}\n{}", handoff.around, handoff.note)
            .trim()
            .to_owned()
            .into();
    }
    words
}

/// A handoff, as it is found in a later session.
pub struct Received {
    /// Oldest first. The last is the session that the handoff came from.
    pub predecessors: Vec<Predecessor>,
    /// The user's new instruction within the handoff.
    pub note: String,
    /// Whatever stands before and after it.
    pub around: String,
}

/// What the user said in one earlier session.
#[derive(Clone, Debug, Default)]
pub struct Predecessor {
    pub name: SessionName,
    pub requests: Vec<Quoted>,
    pub decisions: Vec<Quoted>,
}

#[derive(Clone, Debug)]
pub struct Quoted {
    /// By the earlier session's numbers.
    pub turn: usize,
    /// Without the quote's prefix, but still defused.
    pub text: String,
}

impl Received {
    /// Only lines outside the quote are read as markers, and no foreign text can write those.
    pub fn find(text: &str) -> Option<Self> {
        let mut openings = memchr::memmem::find_iter(text.as_bytes(), start_of(OPENING));
        let start = openings.find(|at| *at == 0 || text[..*at].ends_with('\n'))?;
        let mut lines = text[start..].lines().peekable();
        let mut source = Predecessor::named(SessionName::after(OPENING, lines.next()?)?);

        let mut predecessors: Vec<Predecessor> = Vec::new();
        let mut note = String::new();
        let mut is_inherited_section = false;
        while let Some(line) = lines.next() {
            if is_closing(line) {
                break;
            }
            if line.starts_with(NOTE) {
                note = take_note(&mut lines);
            } else if let Some(name) = SessionName::after(INHERITED, line) {
                predecessors.push(Predecessor::named(name));
                is_inherited_section = true;
            } else if line.starts_with("## ") {
                is_inherited_section = false;
            } else {
                let speaker = match predecessors.last_mut() {
                    Some(earlier) if is_inherited_section => earlier,
                    _ => &mut source,
                };
                if let Some(turn) = turn_in(REQUEST, line) {
                    speaker.requests.push(Quoted {
                        turn,
                        text: take_quote(&mut lines),
                    });
                } else if let Some(turn) = turn_in(DECISION, line) {
                    speaker.decisions.push(Quoted {
                        turn,
                        text: take_quote(&mut lines),
                    });
                }
            }
        }
        predecessors.push(source);

        let around = text[..start].lines().chain(lines);
        let around: Vec<&str> = around.filter(|line| !is_attachment_tag(line)).collect();
        Some(Self {
            predecessors,
            note,
            around: around.join("\n").trim().to_owned(),
        })
    }
}

impl Predecessor {
    fn named(name: SessionName) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }
}

fn is_closing(line: &str) -> bool {
    line.starts_with(start_of(CLOSING))
}

/// A host wraps a handoff in this tag when it gets it as an attached file.
fn is_attachment_tag(line: &str) -> bool {
    line.starts_with("<file name=") || line.trim() == "</file>"
}

/// The turn that a line gives, if it is this label.
fn turn_in(label: &str, line: &str) -> Option<usize> {
    let (before, after) = label.split_once("{}")?;
    line.trim_end()
        .strip_prefix(before)?
        .strip_suffix(after)?
        .parse()
        .ok()
}

fn take_note(lines: &mut Peekable<Lines>) -> String {
    let mut note = Vec::new();
    while let Some(line) = lines.next_if(|line| *line != AFTER_NOTE && !is_closing(line)) {
        note.push(line);
    }
    note.join("\n").trim().to_owned()
}

fn take_quote(lines: &mut Peekable<Lines>) -> String {
    let sign = QUOTE.trim_end();
    let mut quoted = Vec::new();
    while let Some(line) = lines.next_if(|line| line.starts_with(sign)) {
        quoted.push(line.strip_prefix(QUOTE).unwrap_or(&line[sign.len()..]));
    }
    quoted.join("\n")
}
