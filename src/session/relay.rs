//! Recognising a handoff that a session was given, so that the next one passes it on and does not nest it.
//!
//! Only lines that stand outside the quote are read as structure, and no foreign text can write those.

use std::borrow::Cow;

use crate::inert::quote;

const OPENING: &str = "[reader-handoff v1 ";
const CLOSING: &str = "[/reader-handoff v1 ";
const LAUNCH: &str = include_str!("../../templates/launch.md");
const IMPORTED: &str = include_str!("../../templates/imported.md");

pub fn opening(tool: &str, id: &str) -> String {
    format!("{OPENING}{tool} {id}]\n")
}

pub fn closing(tool: &str, id: &str) -> String {
    format!("{CLOSING}{tool} {id}]\n")
}

/// An id as one harmless word. It comes from a file's name or header, and stands outside the quote.
pub fn word(id: &str) -> String {
    id.chars().take(80).map(|c| if c.is_ascii_alphanumeric() || matches!(c, '-' | '.') { c } else { '_' }).collect()
}

/// The fixed prompt that has a host run `command`.
pub fn launch_prompt(command: &str) -> String {
    LAUNCH.trim_end().replace("{{ command }}", command)
}

/// What ends an imported session.
pub fn import_notice(tool: &str, id: &str) -> String {
    IMPORTED.trim_end().replace("{{ tool }}", &word(tool)).replace("{{ id }}", &word(id))
}

/// The agent and the session that such a notice names.
pub fn imported_from(text: &str) -> Option<(String, String)> {
    let (tool, id) = text.strip_prefix(IMPORTED.split_once("{{")?.0)?.split_once(']')?.0.split_once(' ')?;
    Some((tool.into(), id.into()))
}

/// What one earlier session's user said, by that session's turn numbers.
#[derive(Clone, Debug, Default)]
pub struct Predecessor {
    pub tool: String,
    pub id: String,
    pub requests: Vec<(usize, String)>,
    pub decisions: Vec<(usize, String)>,
}

#[derive(Default)]
pub struct Received {
    /// Oldest first. The last is the session that the handoff came from.
    pub predecessors: Vec<Predecessor>,
    /// The user's new instruction within the handoff.
    pub note: String,
    /// Whatever stands before and after it.
    pub around: String,
}

impl Received {
    pub fn find(text: &str) -> Option<Self> {
        let at =
            memchr::memmem::find_iter(text.as_bytes(), OPENING).find(|at| *at == 0 || text[..*at].ends_with('\n'))?;
        let mut lines = text[at..].lines().peekable();
        let named = |words: &str| {
            let (tool, id) = words.trim_end().trim_end_matches(']').split_once(' ')?;
            Some(Predecessor { tool: word(tool), id: word(id), ..Predecessor::default() })
        };
        let mut source = named(&lines.next()?[OPENING.len()..])?;
        let (mut received, mut is_inherited) = (Self::default(), false);
        while let Some(line) = lines.next().filter(|line| !line.starts_with(CLOSING)) {
            if line.starts_with("## New instruction from the user") {
                let note = std::iter::from_fn(|| {
                    lines.next_if(|line| *line != "## What to do now" && !line.starts_with(CLOSING))
                });
                received.note = note.collect::<Vec<_>>().join("\n").trim().to_owned();
            } else if line.starts_with("## ") {
                let earlier = line.strip_prefix("## Inherited from ").and_then(named);
                is_inherited = earlier.is_some();
                received.predecessors.extend(earlier);
            } else if let Some((kind @ ("Request" | "Decision"), turn)) = line.split_once(", turn ")
                && let Some(Ok(turn)) = turn.trim_end().strip_suffix(':').map(str::parse)
            {
                let quoted = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('>')));
                let text = quoted.map(quote::unquote).collect::<Vec<_>>().join("\n");
                let owner = received.predecessors.last_mut().filter(|_| is_inherited).unwrap_or(&mut source);
                if kind == "Request" { &mut owner.requests } else { &mut owner.decisions }.push((turn, text));
            }
        }
        received.predecessors.push(source);
        // Pi wraps an attached file in a tag.
        let is_wrapper = |line: &&str| line.starts_with("<file name=") || line.trim() == "</file>";
        received.around = text[..at]
            .lines()
            .chain(lines)
            .filter(|line| !is_wrapper(line))
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned();
        Some(received)
    }
}

/// The user's own words in a request, without any handoff that it carries or asks for.
pub fn own_words(request: &str) -> Cow<'_, str> {
    if request.lines().next() == LAUNCH.lines().next() {
        return "".into();
    }
    match Received::find(request) {
        Some(received) => format!("{}\n{}", own_words_around(&received.around), received.note).trim().to_owned().into(),
        None => request.into(),
    }
}

/// A message can hold a few handoffs, but each costs a pass over it.
fn own_words_around(text: &str) -> String {
    let mut rest = text.to_owned();
    for _ in 0..8 {
        let Some(received) = Received::find(&rest) else { break };
        rest = format!("{}\n{}", received.around, received.note);
    }
    rest
}
