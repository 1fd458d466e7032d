//! A prompt in parts, for a host that would cut it.
//!
//! Each part is a command's whole output, and ends with the command for the next. A part is named
//! by where in the prompt's body it starts, so the note need only be given to the first.

use std::str::FromStr;

use crate::base::digest;
use crate::base::error::{Error, Result};
use crate::model::envelope::{self, QUOTE};
use crate::safety::Trusted;

/// With less room than this in each, there would be no end of parts.
pub const MIN_BODY_BYTES: usize = 2000;

/// Where a part starts. The default is the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PartStart {
    byte: usize,
    /// Of all before that byte. If the session has grown, the byte alone would skip or repeat text.
    checksum: usize,
}

impl PartStart {
    pub fn at(byte: usize, body: &str) -> Self {
        let hash = digest::uuid(&[&body[..byte]]);
        let checksum = usize::from_str_radix(&hash[..4], 16).expect("a UUID is hexadecimal");
        Self { byte, checksum }
    }

    pub fn is_first(self) -> bool {
        self.byte == 0
    }

    pub fn argument(self) -> Trusted {
        Trusted::fill("{}:{}", &[&self.byte, &self.checksum])
    }
}

impl FromStr for PartStart {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let (byte, checksum) = text.split_once(':').unwrap_or_default();
        match (byte.parse(), checksum.parse()) {
            (Ok(byte), Ok(checksum)) => Ok(Self { byte, checksum }),
            _ => Err("expected the place that the part before this one gave"),
        }
    }
}

/// One part's share of the body.
pub struct Slice {
    /// The heading and the label that it goes on under.
    pub context: Trusted,
    pub text: Trusted,
    /// Where the next part starts, unless this is the last.
    pub next: Option<PartStart>,
}

/// As much of `body` from `start` on as fits into `room` bytes.
pub fn slice(body: &Trusted, from: PartStart, room: usize) -> Result<Slice> {
    let start = from.byte;
    let is_within = start < body.len() && body.is_char_boundary(start);
    if !(from.is_first() || (is_within && PartStart::at(start, body) == from)) {
        let error = Error::bad_input("the session has changed since the part before this one");
        return Err(error.with_hint("Run this command without --from, to start again."));
    }
    let context = context_at(body, start);
    let room = room
        .max(MIN_BODY_BYTES)
        .saturating_sub(context.len() + QUOTE.len() + 1);
    let end = end_of_part(body, start, room);
    Ok(Slice {
        context,
        text: body.lines_within(start..end),
        next: (end < body.len()).then(|| PartStart::at(end, body)),
    })
}

/// It is before a label if that leaves the part half full, and otherwise between two lines. Only a
/// line that is longer than half a part is cut, between two words.
fn end_of_part(body: &str, start: usize, room: usize) -> usize {
    if body.len() - start <= room {
        return body.len();
    }
    let limit = body.floor_char_boundary(start + room);
    let middle = body.floor_char_boundary(start + room / 2);
    let second_half = &body[middle..limit];
    let line_starts = || {
        second_half
            .rmatch_indices('\n')
            .map(|(at, _)| middle + at + 1)
    };
    let follows_quote = |at: &usize| is_quoted(line_at(body, at - 1)) && !is_quoted(&body[*at..]);
    line_starts()
        .find(follows_quote)
        .or_else(|| line_starts().next())
        .or_else(|| Some(middle + second_half.rfind(' ')?))
        .unwrap_or(limit)
}

/// The next handoff reads the user's words by these lines, and so does a model.
fn context_at(body: &Trusted, start: usize) -> Trusted {
    let is_in_quote = is_quoted(line_at(body, start));
    let mut lines = Vec::new();
    let mut end = start;
    for line in body[..start].split_inclusive('\n').rev() {
        let range = end - line.len()..end;
        end = range.start;
        if line.starts_with("## ") {
            if !body[start..].starts_with('\n') {
                lines.push(body.lines_within(range));
            }
            break;
        }
        if is_in_quote && lines.is_empty() && !is_quoted(line) {
            lines.push(body.lines_within(range));
        }
    }
    Trusted::join(lines.into_iter().rev(), "")
}

fn line_at(body: &str, at: usize) -> &str {
    let start = body[..at]
        .rfind('\n')
        .map_or(0, |line_break| line_break + 1);
    &body[start..]
}

fn is_quoted(line: &str) -> bool {
    line.starts_with(envelope::QUOTE.trim_end())
}
