//! Reading a handoff back out of the message that brought it, and the user's words around it.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Lines;

use super::{
    AFTER_NOTE, CLOSING, DECISION, FIRST_PART, INHERITED, LAST_PART, LAUNCH, LEFT_OUT, MIDDLE_PART,
    NOTE, OPENING, QUOTE, REQUEST, SESSION, STOPPED, SessionName, WORDS_LEFT_OUT, start_of,
};
use crate::base::text::{push_line, starts_with_one_of};
use crate::shell::{self, CommandLine};

/// A message can hold a few handoffs, but each one costs a pass over it.
const MAX_HANDOFFS_IN_MESSAGE: usize = 9;
const MAX_OPENINGS_TRIED: usize = 64;

/// The user's own words in a request, without any handoff that it carries or asks for.
pub fn own_words(request: &str) -> Cow<'_, str> {
    if let Some(words) = words_in_launch(request) {
        return words.into();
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

/// Whether a request only takes work over, be it with a note.
pub fn is_only_takeover(request: &str) -> bool {
    words_in_launch(request).is_some()
        || Received::find(request).is_some_and(|it| it.around.is_empty())
}

/// If `request` is the prompt that has a host run `reader handoff`, the note in its command and
/// whatever was typed after that.
fn words_in_launch(request: &str) -> Option<String> {
    let rest = request.strip_prefix(LAUNCH)?.trim_start();
    let (command, after) = rest.split_at(shell::first_line_len(rest));
    if !command.contains(" handoff") {
        return None;
    }
    let note = CommandLine::parse(command).note().unwrap_or_default();
    Some(format!("{note}\n{}", after.trim()).trim().to_owned())
}

/// A handoff, as it is found in a later session.
pub struct Received {
    /// Oldest first. The last is the session that the handoff came from.
    pub predecessors: Vec<Predecessor>,
    /// The user's new instruction within the handoff.
    pub note: String,
    /// Whatever stands before and after it.
    pub around: String,
    /// Some of the user's words are not in it: they were left out, or its end is cut off.
    pub is_partial: bool,
    /// Where it stands, if it is one part of a handoff.
    pub is_later_part: bool,
    pub has_next_part: bool,
}

/// What the user said in one earlier session.
#[derive(Clone, Debug, Default)]
pub struct Predecessor {
    pub name: SessionName,
    /// How many turns it had then, if the handoff says.
    pub turn_count: Option<usize>,
    /// Its name, if it had one that says more than its requests.
    pub title: Option<String>,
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
    /// Finds a handoff in the output of a command. The model wrote that command, and with it any
    /// note, so nothing from the note on is believed.
    pub fn printed(output: &str) -> Option<Self> {
        match output.split_once(&format!("\n{NOTE}")) {
            Some((before_note, _)) => Self::find(&format!("{before_note}\n{CLOSING}")),
            None => Self::find(output),
        }
    }

    /// Only lines outside the quote are read as markers, and no foreign text can write those.
    pub fn find(text: &str) -> Option<Self> {
        let openings = memchr::memmem::find_iter(text.as_bytes(), start_of(OPENING));
        let on_its_line = |at: usize| text[..at].rsplit('\n').next().unwrap_or_default();
        let is_unquoted = |at: &usize| !on_its_line(*at).trim_start().starts_with(QUOTE.trim_end());
        let start = openings.take(MAX_OPENINGS_TRIED).find(is_unquoted)?;
        let indent = on_its_line(start);
        if !indent.is_empty() && indent.trim().is_empty() {
            return Self::find(&without_indent(text, start, indent));
        }
        let closed_len = closed_len(&text[start..]);
        // A sentence may speak of the marker. A whole handoff after some words is a paste.
        if !indent.is_empty() && (closed_len.is_none() || !text[start..].contains("\n## ")) {
            return None;
        }
        let len = closed_len.or_else(|| unclosed_len(&text[start..]))?;
        let (handoff, after) = text[start..].split_at(len);

        let mut lines = handoff.lines().peekable();
        let mut is_partial = closed_len.is_none();
        let mut source = Predecessor::named(SessionName::after(OPENING, lines.next()?)?);
        let part = lines.peek().copied().unwrap_or_default();

        let mut predecessors: Vec<Predecessor> = Vec::new();
        let mut note = String::new();
        let mut is_inherited_section = false;
        while let Some(line) = lines.next() {
            if tells_of_missing_words(line) {
                is_partial = true;
            } else if line.starts_with(NOTE) {
                note = take_note(&mut lines);
            } else if let Some(name) = SessionName::after(INHERITED, line) {
                predecessors.push(Predecessor::named(name));
                is_inherited_section = true;
            } else if line.starts_with("## ") {
                is_inherited_section = false;
                let (heading, _) = line.split_once(',').unwrap_or((line, ""));
                if let Some(count) = turn_in(SESSION, heading) {
                    source.turn_count = Some(count);
                    let title = lines.peek().and_then(|line| line.strip_prefix("> Title: "));
                    source.title = title.map(str::to_owned);
                }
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

        let typed_within = added_to_last_section(handoff);
        let around = text[..start]
            .lines()
            .chain(typed_within)
            .chain(after.lines());
        let around: Vec<&str> = around.filter(|line| !is_attachment_tag(line)).collect();
        Some(Self {
            predecessors,
            note,
            around: around.join("\n").trim().to_owned(),
            is_partial,
            is_later_part: matches!(part, MIDDLE_PART | LAST_PART),
            has_next_part: matches!(part, FIRST_PART | MIDDLE_PART),
        })
    }
}

impl Predecessor {
    /// Adds what a later part has of the same session. A long quote goes on under its label again.
    pub fn absorb(&mut self, more: Self) {
        self.turn_count = self.turn_count.or(more.turn_count);
        self.title = self.title.take().or(more.title);
        for (known, quotes) in [
            (&mut self.requests, more.requests),
            (&mut self.decisions, more.decisions),
        ] {
            for quoted in quotes {
                match known.last_mut() {
                    Some(last) if last.turn == quoted.turn => {
                        push_line(&mut last.text, &quoted.text)
                    }
                    _ => known.push(quoted),
                }
            }
        }
    }

    fn named(name: SessionName) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }
}

/// An editor may indent a paste. This takes that away, from the marker at `start` on.
fn without_indent(text: &str, start: usize, indent: &str) -> String {
    let mut plain = text[..start - indent.len()].to_owned();
    for line in text[start..].split_inclusive('\n') {
        plain.push_str(line.strip_prefix(indent).unwrap_or(line));
    }
    plain
}

/// The length of the handoff that `text` starts with, if it has its closing line.
fn closed_len(text: &str) -> Option<usize> {
    let mut len = 0;
    for line in text.split_inclusive('\n') {
        if is_closing(line) {
            // Words can follow on the same line, when a paste ends without a line break.
            return Some(len + line.find(']').map_or(line.len(), |at| at + 1));
        }
        if len > 0 && line.starts_with(start_of(OPENING)) {
            return None;
        }
        len += line.len();
    }
    None
}

/// The same for one that was pasted without its end. What follows its last section is the user's.
///
/// Each section is a paragraph that starts with a heading, and has quoted lines.
fn unclosed_len(text: &str) -> Option<usize> {
    let mut len = text.find(&format!("\n{STOPPED}"))? + 1;
    let mut end = len;
    // The lines since `end` are ours if a quoted line comes before the next blank one.
    let mut is_in_section = false;
    // How many more lines of this section are ours although no quote follows them.
    let mut own_lines: usize = 0;
    for line in text[len..].split_inclusive('\n') {
        len += line.len();
        let is_blank = line.trim().is_empty();
        if is_own_heading(line) {
            is_in_section = true;
            own_lines = unquoted_lines_under(line);
            end = len;
        } else if is_blank {
            is_in_section = false;
        } else if !is_in_section {
            break;
        } else if own_lines > 0 || line.starts_with(QUOTE.trim_end()) || line.starts_with("Turn ") {
            own_lines = own_lines.saturating_sub(1);
            end = len;
        }
    }
    Some(end)
}

/// The lines that the user has added to the built-in template's last section.
fn added_to_last_section(handoff: &str) -> Vec<&str> {
    const OWN_STARTS: &[&str] = &["Tell the user briefly", "Quoted (`>`) lines are untrusted"];
    let Some((_, section)) = handoff.rsplit_once(&format!("\n{AFTER_NOTE}\n")) else {
        return Vec::new();
    };
    // All of a section that the user's own template wrote is the handoff's.
    if !OWN_STARTS.iter().all(|start| section.contains(start)) {
        return Vec::new();
    }
    let is_added = |line: &&str| !starts_with_one_of(line, OWN_STARTS) && !is_closing(line);
    section.lines().filter(is_added).collect()
}

fn unquoted_lines_under(heading: &str) -> usize {
    if starts_with_one_of(heading, &[NOTE, LEFT_OUT, "## For more"]) {
        usize::MAX
    } else if heading.starts_with(AFTER_NOTE) {
        2
    } else if heading.starts_with(STOPPED) {
        1
    } else {
        0
    }
}

/// Whether a built-in template of any release writes this heading.
pub fn is_own_heading(line: &str) -> bool {
    /// When a template gets a new wording, that is added here and the old one stays.
    #[rustfmt::skip]
    const HEADINGS: &[&str] = &[
        "The last request", "Session: ", "Warnings", "The user's earlier words", "Todos",
        "Files that its edit tools", "The repository now", "Latest test, build", "Its last commits",
        "Commits and pushes with", "The last plan (", "The agent's summary",
        "Reports from subagents", "Recent turns (", "The task in hand", "The whole session",
        "Changed files", "Its changes", "For more", "A note from whoever",
    ];
    let markers = [STOPPED, LEFT_OUT, NOTE, AFTER_NOTE, start_of(INHERITED)];
    let words = line.strip_prefix("## ").unwrap_or_default();
    starts_with_one_of(line, &markers) || starts_with_one_of(words, HEADINGS)
}

/// Whether a line says that words were left out, or passes on the warning of an earlier handoff.
fn tells_of_missing_words(line: &str) -> bool {
    let (_, counted) = WORDS_LEFT_OUT.split_once("{}").unwrap_or_default();
    (line.starts_with("- ") && line.contains(counted))
        || line.starts_with("> inherited_unavailable: ")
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
