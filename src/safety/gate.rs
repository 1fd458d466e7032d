//! The gate: it cleans foreign text, redacts it, and then cuts it.
//!
//! Cleaning comes first, because an invisible character can split a secret. Cutting comes last,
//! because no rule would know the first half of one.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use super::clean::clean;
use super::memory::Memory;
use super::removals::Removals;
use super::secrets::{self, Echoes, People, Secret};
use super::{HostTags, Inert, cut, locked, printable};
use crate::base::key::Key;
use crate::base::text::one_line;
use crate::base::warning::{Code, Warnings};
use crate::model::Material;

const REDACTED: &str = "[REDACTED]";
const TRUNCATED: &str = " ...[truncated]";
const WARNING_CHARS: usize = 600;

/// What the gate and the sinks need to know of all the agents. The registry puts it together.
pub struct Vocabulary {
    pub tags: HostTags,
    /// The arguments that say what a call is about, the most telling first.
    pub subject_keys: Vec<&'static str>,
    /// Those of them that are a file's path.
    pub file_keys: Vec<&'static str>,
}

/// Each request has a gate of its own, which remembers and counts the secrets of that request.
/// Its clones share both.
#[derive(Clone)]
pub struct Gate {
    redacts: bool,
    pub(super) vocabulary: &'static Vocabulary,
    /// What kind of text is passing, and the number of its turn.
    pub(super) material: Material,
    turn: Option<usize>,
    /// Only an export takes people out too.
    people: Option<Arc<People>>,
    pub(super) memory: Arc<Memory>,
    removals: Arc<Mutex<Removals>>,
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
            material: Material::Unknown,
            turn: None,
            people: None,
            memory: Arc::default(),
            removals: Arc::default(),
        }
    }

    /// The same gate with its own count, for text that is looked at but not printed.
    pub fn fresh(&self) -> Self {
        Self::new(self.redacts, self.vocabulary)
    }

    /// The same gate with its own memory, for one of several sessions that go separate ways.
    pub fn apart(&self) -> Self {
        Self {
            memory: Arc::default(),
            ..self.clone()
        }
    }

    /// The same gate, for text of this kind.
    pub fn reading(&self, material: Material) -> Self {
        Self {
            material,
            ..self.clone()
        }
    }

    /// The same gate, for the text of the turn with this number.
    pub fn in_turn(&self, turn: usize) -> Self {
        Self {
            turn: Some(turn),
            ..self.clone()
        }
    }

    /// The same gate, which also takes out these accounts' names, and who git says people are.
    pub fn anonymising(&self, accounts: &[String]) -> Self {
        Self {
            people: Some(Arc::new(People::with_accounts(accounts))),
            ..self.clone()
        }
    }

    pub fn redacts(&self) -> bool {
        self.redacts
    }

    pub fn secrets_removed(&self) -> usize {
        locked(&self.removals).secrets.len()
    }

    /// Each kind of thing that was removed, with the numbers of the turns that had it.
    pub fn removals(&self) -> Vec<(&'static str, Vec<usize>)> {
        let removals = locked(&self.removals);
        let kinds = removals.turns.iter();
        kinds
            .map(|(kind, turns)| (*kind, turns.iter().copied().collect()))
            .collect()
    }

    /// Adds something to those that the caller left out itself.
    pub fn note_removal(&self, kind: &'static str) {
        locked(&self.removals).add(kind, self.turn);
    }

    /// All of a text.
    pub fn whole(&self, text: &str) -> Inert {
        Inert::new(self.scrub(text))
    }

    /// A path or an id: on one line, but with its spaces as they are.
    pub fn name(&self, text: &str) -> Inert {
        let name = self.scrub_as(text, Material::Identifier);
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

    /// The same for a shell's command, whose meaning depends on where its lines end.
    pub fn command(&self, text: &str, max: usize) -> Inert {
        let with_marks = |text: &str| {
            let lines = text.lines().map(one_line).filter(|line| !line.is_empty());
            Vec::from_iter(lines).join(" ↵ ")
        };
        Inert::new(self.scrub_start(text, max, with_marks)).start(max)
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

    /// Padded or cut to a width in a person's terminal.
    pub fn to_columns(&self, text: &Inert, columns: usize) -> Inert {
        let text = self.vocabulary.tags.defuse_compound_tags(text);
        Inert::new(cut::to_columns(&text, columns))
    }

    /// Its lines, broken to fit a width in a terminal.
    pub fn wrapped(&self, text: &Inert, columns: usize) -> Vec<Inert> {
        let text = self
            .vocabulary
            .tags
            .defuse_compound_tags(text)
            .replace('\t', "    ");
        let lines = textwrap::wrap(&text, columns).into_iter();
        lines.map(|line| Inert::new(line.into_owned())).collect()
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
        let wanted = max.saturating_add(secrets::REACH_BYTES);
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
        self.scrub_as(text, self.material)
    }

    pub(super) fn scrub_as<'a>(&self, text: &'a str, material: Material) -> Cow<'a, str> {
        let cleaned = clean(text);
        if !self.redacts {
            return cleaned;
        }
        let found = self.all_in(&cleaned, material);
        if found.is_empty() {
            return cleaned;
        }
        self.redact(&cleaned, &secrets::merged(found)).into()
    }

    /// All that is to be taken out of a text that has been cleaned. Its secrets are learnt.
    pub(super) fn all_in(&self, cleaned: &str, material: Material) -> Vec<Secret> {
        let mut found = self.find(cleaned, material);
        if !found.is_empty() {
            self.memory.learn(cleaned, &found);
            // Within one text there is no need to wait for a second pass.
            let values = found.iter().filter(|secret| !secret.is_self_evident);
            let own = Echoes::of(values.map(|secret| (&cleaned[secret.span.clone()], secret.kind)));
            found.extend(own.iter().flat_map(|it| it.find(cleaned, material)));
        }
        found.extend(self.memory.echoes_in(cleaned, material));
        if let Some(people) = &self.people {
            found.extend(people.find_accounts(cleaned));
        }
        found
    }

    fn find(&self, text: &str, material: Material) -> Vec<Secret> {
        let mut found = secrets::find(text, material);
        if self.people.is_some() {
            found.extend(People::find_identities(text, material));
        }
        found
    }

    /// Remembers the secrets in a text that is not printed.
    pub fn learn_from(&self, text: &str) {
        let cleaned = clean(text);
        self.memory
            .learn(&cleaned, &self.find(&cleaned, self.material));
    }

    /// `found` must be in order, and without overlaps.
    pub(super) fn redact(&self, text: &str, found: &[Secret]) -> String {
        let mut removals = locked(&self.removals);
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for secret in found {
            removals.add(secret.kind, self.turn);
            let stand_in = People::stand_in_for(secret.kind).unwrap_or_else(|| {
                removals.secrets.insert(Key::of(&text[secret.span.clone()]));
                REDACTED
            });
            redacted.push_str(&text[copied..secret.span.start]);
            redacted.push_str(stand_in);
            copied = secret.span.end;
        }
        redacted + &text[copied..]
    }
}
