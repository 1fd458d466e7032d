//! The one gate between foreign text and any output: it cleans, redacts and then cuts.
//!
//! Cleaning comes first because an invisible character can split a secret, and cutting last because
//! no rule knows the first half of one.

mod clean;
mod cut;
mod input;
pub mod quote;
mod secrets;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

pub use clean::{one_line, strip_colours};

use crate::session::Key;
use crate::warning::Warnings;

pub const REDACTED: &str = "[REDACTED]";
const TRUNCATED: &str = " ...[truncated]";
/// How far past a cut secrets are looked for. Only one with spaces in it needs this.
const MARGIN_CHARS: usize = secrets::MAX_PHRASE_BYTES + 20;

/// Text that has been through the gate. Nothing else can make one, and outputs take nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Inert(String);

impl std::ops::Deref for Inert {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Inert {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The program's own words need no gate.
impl From<&'static str> for Inert {
    fn from(text: &'static str) -> Self {
        Self(text.into())
    }
}

impl Inert {
    pub fn after(&self, own: &'static str) -> Self {
        Self(format!("{own}{self}"))
    }

    /// At most `max` bytes, of which `head` come from the start and the rest from the end.
    /// A mark between them counts what is missing.
    pub fn shortened(&self, max: usize, head: usize) -> Self {
        const MARK_BYTES: usize = 32;
        if self.len() <= max {
            return self.clone();
        }
        let room = max.saturating_sub(MARK_BYTES);
        let start = cut::first_bytes(self, head.min(room));
        // A cut reads better between lines, if that costs little.
        let start =
            start.rsplit_once('\n').filter(|(_, rest)| rest.len() < start.len() / 8).map_or(start, |(lines, _)| lines);
        let end = cut::last_bytes(self, room - start.len());
        let end = end.split_once('\n').filter(|(rest, _)| rest.len() < end.len() / 8).map_or(end, |(_, lines)| lines);
        let gap = if self.contains('\n') { '\n' } else { ' ' };
        let missing = self.len() - start.len() - end.len();
        Self(format!("{start}{gap}[... {missing} bytes cut ...]{gap}{end}").trim().to_owned())
    }

    /// The start, in at most `max` characters, plus `...` if there was more.
    pub fn start(self, max: usize) -> Self {
        cut::first_chars(&self, max).map(|start| Self(format!("{start}..."))).unwrap_or(self)
    }

    pub fn without_host_tags(self) -> Self {
        if let Cow::Owned(defused) = quote::defuse_only(&self, b'<', b'<') { Self(defused) } else { self }
    }

    /// One line around `span`, with about `context` bytes on each side.
    pub fn excerpt(&self, span: Range<usize>, context: usize) -> Self {
        let start = self.len() - cut::last_bytes(self, self.len() - span.start + context).len();
        let end = cut::first_bytes(self, span.end + context).len().max(span.end);
        let start = start.min(span.start);
        let more = |is_cut| if is_cut { "..." } else { "" };
        Self(format!("{}{}{}", more(start > 0), one_line(&self[start..end]), more(end < self.len())))
    }

    /// Padded or cut to a width in a terminal.
    pub fn to_columns(&self, columns: usize) -> String {
        cut::to_columns(&quote::defuse(self), columns)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Warning {
    pub code: &'static str,
    pub message: Inert,
}

pub struct Gate {
    redact: bool,
    /// A secret that is met again counts once.
    secrets: Mutex<foldhash::HashSet<Key>>,
}

impl Gate {
    /// Without `redact` it still cleans.
    pub fn new(redact: bool) -> Self {
        Self { redact, secrets: Mutex::default() }
    }

    /// The same gate with its count at zero, for text that is looked at and not printed.
    pub fn fresh(&self) -> Self {
        Self::new(self.redact)
    }

    pub fn redacts(&self) -> bool {
        self.redact
    }

    pub fn whole(&self, text: &str) -> Inert {
        Inert(self.scrub(text).into_owned())
    }

    /// One line, with its spaces as they are. For a path or an id.
    pub fn name(&self, text: &str) -> Inert {
        let name = self.scrub(text);
        Inert(if memchr::memchr2(b'\n', b'\t', name.as_bytes()).is_some() {
            name.replace(['\n', '\t'], " ")
        } else {
            name.into()
        })
    }

    /// One line of at most `max` characters, plus `...` if there was more.
    pub fn line(&self, text: &str, max: usize) -> Inert {
        Inert(self.scrub_start(text, max, one_line)).start(max)
    }

    /// At most `max` characters, mark included, and whether it was cut.
    pub fn text(&self, text: &str, max: usize) -> (Inert, bool) {
        let text = self.scrub_start(text, max, str::to_owned);
        let cut = cut::first_chars(&text, max).map(|bare| {
            match max.checked_sub(TRUNCATED.len() + 1).and_then(|room| cut::first_chars(bare, room + 1).or(Some(bare)))
            {
                Some(start) => format!("{}{TRUNCATED}", start.trim_end()),
                None => bare.to_owned(),
            }
        });
        let was_cut = cut.is_some();
        (Inert(cut.unwrap_or(text)), was_cut)
    }

    pub fn secrets_removed(&self) -> usize {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    /// The warnings to print, with the count of all the secrets that this gate has met so far.
    pub fn warnings(&self, warnings: &Warnings) -> Vec<Warning> {
        let mut printed: Vec<_> =
            warnings.iter().map(|(code, message)| Warning { code, message: self.line(message, 600) }).collect();
        let count = self.secrets_removed();
        if count > 0 {
            let message = Inert(format!("Replaced {count} distinct secret(s) with {REDACTED}."));
            printed.push(Warning { code: "secrets_redacted", message });
            printed.sort_by_key(|warning| warning.code);
        }
        printed
    }

    /// Scrubs and shapes enough of `text` to give more than `max` characters, or else all of it.
    fn scrub_start(&self, text: &str, max: usize, shape: fn(&str) -> String) -> String {
        let wanted = max.saturating_add(MARGIN_CHARS);
        let mut reach = wanted.saturating_add(wanted / 3);
        loop {
            // Ending at white space keeps every token whole.
            let rest = text.as_bytes().get(reach..).unwrap_or_default();
            let end = memchr::memchr2(b' ', b'\n', rest).map_or(text.len(), |len| reach + len);
            let shaped = shape(&self.scrub(&text[..end]));
            if end == text.len() || shaped.chars().count() > wanted {
                return shaped;
            }
            reach = end * 2;
        }
    }

    fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut cleaned = clean::clean(text);
        if !self.redact {
            return cleaned;
        }
        // Colour codes split a secret too, as when `grep --color` has matched its name.
        if matches!(cleaned, Cow::Owned(_)) && text.contains('\x1b') {
            let plain = clean::clean(&strip_colours(text)).into_owned();
            if !secrets::find(&plain).is_empty() {
                cleaned = plain.into();
            }
        }
        let spans = secrets::find(&cleaned);
        if spans.is_empty() { cleaned } else { self.replace(&cleaned, &spans).into() }
    }

    fn replace(&self, text: &str, spans: &[Range<usize>]) -> String {
        let mut met = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut redacted, mut copied) = (String::with_capacity(text.len()), 0);
        for span in spans {
            met.insert(Key::of(&text[span.clone()]));
            redacted.extend([&text[copied..span.start], REDACTED]);
            copied = span.end;
        }
        redacted + &text[copied..]
    }
}
