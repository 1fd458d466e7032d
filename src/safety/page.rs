//! Cutting quoted output into pages that a host returns whole.

use super::{Gate, HostTags, Text, Trusted, cut};
use crate::base::error::{Error, Result};
use crate::model::envelope::QUOTE;

/// Hosts cut an output at 2,000 lines, whatever its size.
const MAX_LINES: usize = 1500;
/// A page must have this much room beside its frame, or reading would take for ever.
const MIN_BODY_BYTES: usize = 100;
const MAX_HEADING_BYTES: usize = 100;
/// Both ends of a piece of a line may have to be defused, which makes it longer.
const DEFUSING_BYTES: usize = 8;

const CONTINUED: &str = " (continued):\n";
const CONTINUED_IN_LINE: &str = " (continued within a line):\n";
const NEXT: &str = "\nThere is more. Next page: `{}`\n";

/// The frame of a page, and where it starts in its text.
pub struct Pager<'a> {
    pub banner: &'static str,
    pub max_bytes: usize,
    /// A byte of the whole text, as it would be printed.
    pub start: usize,
    /// The command for the page that starts at this byte.
    pub command_from: &'a dyn Fn(usize) -> Trusted,
    /// The command for what follows the whole text, if anything does.
    pub command_after: Option<Trusted>,
}

pub struct Page {
    pub text: Trusted,
    /// The command that it ends with.
    pub next: Option<Trusted>,
}

impl Pager<'_> {
    /// `text` must consist of our own headings and of quoted lines. It has passed the gate whole,
    /// so no cut can fall inside a secret.
    pub fn page(&self, text: &Text, gate: &Gate) -> Result<Page> {
        let tags = &gate.vocabulary.tags;
        let text = text.defused(tags);
        if !text.is_char_boundary(self.start) {
            return Err(Error::bad_input("no page starts there")
                .with_hint("The session may have changed. Start again without --from."));
        }
        let opening = format!("{}{}", self.banner, heading_at(&text, self.start));
        let footer = |command: &Option<Trusted>| match command {
            Some(command) => Trusted::fill(NEXT, &[command]).0,
            None => String::new(),
        };
        let longest_command = Some((self.command_from)(text.len()));
        let footer_bytes = footer(&longest_command).len();
        let footer_bytes = footer_bytes.max(footer(&self.command_after).len());
        let frame_lines = opening.lines().count() + NEXT.lines().count();
        let body_within = |footer_bytes: usize| {
            let room = self.max_bytes.saturating_sub(opening.len() + footer_bytes);
            body(&text, self.start, room, MAX_LINES - frame_lines, tags)
        };

        let mut next = self.command_after.clone();
        let (mut body, mut end) = body_within(footer(&next).len());
        let is_whole =
            end == text.len() && opening.len() + body.len() + footer(&next).len() <= self.max_bytes;
        if !is_whole {
            // A budget that does for the first page must do for the later ones too.
            let needed = self.banner.len() + footer_bytes + MAX_HEADING_BYTES + MIN_BODY_BYTES;
            let has_room = self.max_bytes >= opening.len() + footer_bytes + MIN_BODY_BYTES;
            if !has_room || (self.start == 0 && self.max_bytes < needed) {
                let message = format!("--max-bytes {} is too small for a page", self.max_bytes);
                return Err(Error::bad_input(message).with_hint(format!("Give {needed} or more.")));
            }
            (body, end) = body_within(footer_bytes);
            if end < text.len() {
                next = Some((self.command_from)(end));
            }
        }
        Ok(Page {
            text: Trusted(opening + &body + &footer(&next)),
            next,
        })
    }
}

fn is_quoted(line: &str) -> bool {
    line.starts_with(QUOTE.trim_end())
}

fn is_line_start(text: &str, at: usize) -> bool {
    at == 0 || text[..at].ends_with('\n')
}

/// The heading under which a page starts, if an earlier page had it.
fn heading_at(text: &str, start: usize) -> String {
    let (before, rest) = text.split_at(start);
    let ending = if !is_line_start(text, start) {
        CONTINUED_IN_LINE
    } else if start > 0 && is_quoted(rest) {
        CONTINUED
    } else {
        return String::new();
    };
    let heading = before.lines().rfind(|line| !is_quoted(line));
    let name = heading.and_then(|heading| heading.strip_suffix(':'));
    format!("\n{}{ending}", name.unwrap_or("The text"))
}

/// As much from `start` on as fits, and where that ends in `text`.
fn body(text: &str, start: usize, room: usize, lines: usize, tags: &HostTags) -> (String, usize) {
    let mut body = String::new();
    let mut at = start;
    // The page as it was after its last quoted line, as a heading must not end it.
    let mut kept = (0, start);
    for line in text[start..].split_inclusive('\n').take(lines) {
        let prefix = if is_line_start(text, at) { "" } else { QUOTE };
        let is_foreign = !prefix.is_empty() || is_quoted(line);
        let quoted = |piece: &str| tags.defuse(&format!("{prefix}{piece}")).into_owned();
        let left = room.saturating_sub(body.len());
        // Only as much is copied as could fit, as a line may have megabytes.
        let whole = &line[..line.floor_char_boundary(left + 4)];
        let shown = if is_foreign {
            quoted(whole)
        } else {
            whole.into()
        };
        if shown.len() <= left {
            body += &shown;
            at += line.len();
            if is_foreign || at == text.len() {
                kept = (body.len(), at);
            }
            continue;
        }
        // A line is split only if it would not fit the next page either.
        let is_first = kept.0 == 0;
        if is_foreign && (is_first || (line.len() > room && left >= MIN_BODY_BYTES)) {
            let max = left.saturating_sub(prefix.len() + DEFUSING_BYTES);
            let piece = piece_of(line, max);
            body += &quoted(piece);
            body.push('\n');
            kept = (body.len(), at + piece.len());
        }
        break;
    }
    body.truncate(kept.0);
    (body, kept.1)
}

/// The start of a line, in whole graphemes unless one of them alone would fill most of a page.
fn piece_of(line: &str, max: usize) -> &str {
    let piece = cut::first_bytes(line, max);
    if piece.len() > QUOTE.len() {
        piece
    } else {
        &line[..line.floor_char_boundary(max)]
    }
}
