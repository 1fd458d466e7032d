//! The gate: it cleans foreign text, redacts it, and then cuts it.
//!
//! Cleaning comes first, because an invisible character can split a secret. Cutting comes last,
//! because no rule would know the first half of one.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;

use super::clean::clean;
use super::{HostTags, Inert, cut, printable, secrets};
use crate::base::key::Key;
use crate::base::text::one_line;
use crate::base::warning::{Code, Warnings};

const REDACTED: &str = "[REDACTED]";
const TRUNCATED: &str = " ...[truncated]";
/// How far past a cut secrets are looked for. Only one with spaces in it needs this.
const MARGIN_CHARS: usize = secrets::MAX_PHRASE_BYTES + 20;
const WARNING_CHARS: usize = 600;

/// What the gate and the sinks need to know of all the agents. The registry puts it together.
pub struct Vocabulary {
    pub tags: HostTags,
    /// The arguments that say what a call is about, the most telling first.
    pub subject_keys: Vec<&'static str>,
}

/// Each request has a gate of its own, which counts the secrets that it removed for that request.
pub struct Gate {
    redacts: bool,
    pub(super) vocabulary: &'static Vocabulary,
    /// A secret that is met again counts once.
    secrets_met: Mutex<HashSet<Key>>,
}

printable! {
    #[derive(Clone)]
    pub struct InertWarning {
        pub code: &'static str,
        pub message: Inert,
    }
}

impl Gate {
    /// A gate that does not redact still cleans and cuts.
    pub fn new(redacts: bool, vocabulary: &'static Vocabulary) -> Self {
        Self {
            redacts,
            vocabulary,
            secrets_met: Mutex::default(),
        }
    }

    /// The same gate with its own count, for text that is looked at but not printed.
    pub fn fresh(&self) -> Self {
        Self::new(self.redacts, self.vocabulary)
    }

    pub fn redacts(&self) -> bool {
        self.redacts
    }

    pub fn secrets_removed(&self) -> usize {
        self.secrets_met().len()
    }

    /// All of a text.
    pub fn whole(&self, text: &str) -> Inert {
        Inert::new(self.scrub(text))
    }

    /// A path or an id: on one line, but with its spaces as they are.
    pub fn name(&self, text: &str) -> Inert {
        let name = self.scrub(text);
        if memchr::memchr2(b'\n', b'\t', name.as_bytes()).is_some() {
            Inert::new(name.replace(['\n', '\t'], " "))
        } else {
            Inert::new(name.into_owned())
        }
    }

    pub fn path(&self, path: &std::path::Path) -> Inert {
        self.name(&path.to_string_lossy())
    }

    /// One line of at most `max` characters, plus `...` if there was more.
    pub fn line(&self, text: &str, max: usize) -> Inert {
        Inert::new(self.scrub_start(text, max, one_line)).start(max)
    }

    /// At most `max` characters, with the mark of a cut among them. Also says whether it was cut.
    pub fn truncated(&self, text: &str, max: usize) -> (Inert, bool) {
        let text = self.scrub_start(text, max, str::to_owned);
        let Some(start) = cut::first_chars(&text, max) else {
            return (Inert::new(text), false);
        };
        if max <= TRUNCATED.len() {
            return (Inert::new(start.to_owned()), true);
        }
        let start = cut::first_chars(start, max - TRUNCATED.len()).unwrap_or(start);
        (Inert::new(format!("{}{TRUNCATED}", start.trim_end())), true)
    }

    /// Text that an earlier handoff quoted, as it was before it was defused.
    pub fn restored(&self, defused: &str) -> Inert {
        self.whole(&self.vocabulary.tags.restore(defused))
    }

    /// For text that an agent will load from its own store, where none of our sinks stands between.
    pub fn without_host_tags(&self, text: Inert) -> Inert {
        match self.vocabulary.tags.defuse_tags_only(&text) {
            Cow::Owned(defused) => Inert::new(defused),
            Cow::Borrowed(_) => text,
        }
    }

    /// The same for code and for what tools print. Hosts act on a tag such as `<file>` only in the
    /// user's messages, so here it stays as it is.
    pub fn without_control_tags(&self, text: Inert) -> Inert {
        match self.vocabulary.tags.defuse_compound_tags(&text) {
            Cow::Owned(defused) => Inert::new(defused),
            Cow::Borrowed(_) => text,
        }
    }

    /// Padded or cut to a width in a terminal. It is defused first, as that can widen it.
    pub fn to_columns(&self, text: &Inert, columns: usize) -> Inert {
        Inert::new(cut::to_columns(&self.vocabulary.tags.defuse(text), columns))
    }

    /// The warnings to print, sorted. One of them counts the secrets that were removed so far, so
    /// call this after all other text has passed.
    pub fn warnings(&self, warnings: &Warnings) -> Vec<InertWarning> {
        let mut printed = Vec::new();
        for (code, message) in warnings.iter() {
            let message = self.line(message, WARNING_CHARS);
            printed.push(InertWarning {
                code: code.into(),
                message,
            });
        }
        let count = self.secrets_removed();
        if count > 0 {
            let message = Inert::new(format!(
                "Replaced {count} distinct secret(s) with {REDACTED}."
            ));
            printed.push(InertWarning {
                code: Code::SecretsRedacted.into(),
                message,
            });
        }
        printed.sort_by_key(|warning| warning.code);
        printed
    }

    /// Scrubs and shapes enough of `text` to give more than `max` characters, or else all of it.
    pub(super) fn scrub_start(&self, text: &str, max: usize, shape: fn(&str) -> String) -> String {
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

    /// Cleans and redacts.
    pub(super) fn scrub<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let cleaned = clean(text);
        if !self.redacts {
            return cleaned;
        }
        let spans = secrets::find(&cleaned);
        if spans.is_empty() {
            cleaned
        } else {
            self.redact(&cleaned, &spans).into()
        }
    }

    pub(super) fn redact(&self, text: &str, spans: &[Range<usize>]) -> String {
        let mut secrets_met = self.secrets_met();
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for span in spans {
            secrets_met.insert(Key::of(&text[span.clone()]));
            redacted.push_str(&text[copied..span.start]);
            redacted.push_str(REDACTED);
            copied = span.end;
        }
        redacted + &text[copied..]
    }

    fn secrets_met(&self) -> MutexGuard<'_, HashSet<Key>> {
        self.secrets_met
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
