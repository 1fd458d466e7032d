//! A call's input. Its strings pass the gate decoded, because an escape would hide a secret.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::{Gate, Inert, cut, secrets};
use crate::base::text::{one_line, squeeze};
use crate::model::Material;

/// A JSON value whose every string and name has been through the gate.
#[derive(Clone, serde::Serialize)]
#[serde(transparent)]
pub struct InertJson(Value);

impl std::fmt::Display for InertJson {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl InertJson {
    /// With each string, and each member's name, changed by what the gate has to offer.
    pub fn map_strings(self, change: &dyn Fn(Inert) -> Inert) -> Self {
        let string = |text: String| change(Inert::new(text)).to_string();
        let inner = |value: Value| Self(value).map_strings(change).0;
        Self(match self.0 {
            Value::String(text) => Value::String(string(text)),
            Value::Array(items) => items.into_iter().map(inner).collect(),
            Value::Object(members) => {
                let changed = members
                    .into_iter()
                    .map(|(name, it)| (string(name), inner(it)));
                Value::Object(changed.collect())
            }
            other => other,
        })
    }
}

/// How many more characters can be seen before the cut. Strings past it are emptied unread.
enum Room {
    Unlimited,
    Chars(usize),
}

impl Gate {
    /// An input as one line of JSON. With a `max`, it is cut there like a [`Gate::line`].
    pub fn input(&self, input: &str, max: Option<usize>) -> Inert {
        let Ok(mut value) = serde_json::from_str::<Value>(input) else {
            return match max {
                Some(max) => self.line(input, max),
                None => self.whole(input),
            };
        };
        if let Value::Object(members) = &mut value {
            self.put_subjects_first(members);
        }
        let mut room = max.map_or(Room::Unlimited, |max| Room::Chars(max.saturating_add(1)));
        self.scrub_value("", &mut value, &mut room);
        let line = serde_json::to_string(&value).expect("a value is JSON");
        match max {
            Some(max) => Inert::new(one_line(&line)).start(max),
            None => Inert::new(line),
        }
    }

    /// An input for a person: what it is about, and then its other arguments by name.
    pub fn arguments(&self, input: &str, max: usize) -> Inert {
        let Ok(Value::Object(mut members)) = serde_json::from_str(input) else {
            return self.input(input, Some(max));
        };
        self.put_subjects_first(&mut members);
        self.scrub_object(&mut members, &mut Room::Chars(max.saturating_add(1)));
        let mut parts = Vec::new();
        for (name, value) in &members {
            let is_subject = self.vocabulary.subject_keys.contains(&name.as_str());
            parts.push(match value {
                Value::String(text) if is_subject && parts.is_empty() => text.clone(),
                Value::String(text) => format!("{name}: {text}"),
                other => format!("{name}: {other}"),
            });
        }
        Inert::new(one_line(&parts.join(", "))).start(max)
    }

    pub fn json(&self, mut value: Value) -> InertJson {
        self.scrub_value("", &mut value, &mut Room::Unlimited);
        InertJson(value)
    }

    /// Keeps a long value, such as a file's content, from pushing its path past the cut.
    fn put_subjects_first(&self, members: &mut Map<String, Value>) {
        let subjects = &self.vocabulary.subject_keys;
        let rank = |name: &String| {
            subjects
                .iter()
                .position(|key| key == name)
                .unwrap_or(usize::MAX)
        };
        if !members.keys().is_sorted_by_key(rank) {
            let mut sorted: Vec<_> = std::mem::take(members).into_iter().collect();
            sorted.sort_by_cached_key(|(name, _)| rank(name));
            members.extend(sorted);
        }
    }

    /// `name` is that of the member which holds `value`. It can show that the value is a secret.
    fn scrub_value(&self, name: &str, value: &mut Value, room: &mut Room) {
        match value {
            Value::String(text) => *text = self.scrub_string(name, text, room),
            Value::Array(items) => {
                self.redact_arguments(items);
                for item in items {
                    self.scrub_value(name, item, room);
                }
            }
            Value::Object(members) => self.scrub_object(members, room),
            _ => {}
        }
    }

    fn scrub_string(&self, name: &str, text: &str, room: &mut Room) -> String {
        let is_identifier = self.vocabulary.file_keys.contains(&name) || secrets::names_an_id(name);
        if is_identifier && !text.contains(['\n', '\t']) {
            return self.name(text).to_string();
        }
        let mut text = Cow::Borrowed(text);
        if self.redacts() {
            let found = secrets::find_in_member(name, &text);
            if !found.is_empty() {
                self.memory.learn(&text, &found);
                text = self.redact(&text, &found).into();
            }
        }
        let text = &*text;
        match room {
            Room::Unlimited => self.scrub(text).into_owned(),
            Room::Chars(0) => String::new(),
            Room::Chars(left) => {
                let start = self.scrub_start(text, *left, squeeze_spaces);
                let fills_room = cut::first_chars(&start, *left).is_some();
                *left = if fills_room {
                    0
                } else {
                    *left - start.chars().count()
                };
                start
            }
        }
    }

    /// In `["curl", "-u", "me:…"]`, only the words before one show that it is a secret.
    fn redact_arguments(&self, items: &mut [Value]) {
        let is_flag = |item: &Value| item.as_str().is_some_and(|it| it.starts_with('-'));
        if !self.redacts() || !items.iter().any(is_flag) {
            return;
        }
        let mut words: Vec<&mut String> = Vec::new();
        for item in items {
            if let Value::String(word) = item {
                words.push(word);
            }
        }
        let borrowed: Vec<&str> = words.iter().map(|word| word.as_str()).collect();
        let found = secrets::find_in_arguments(&borrowed);
        for (word, found) in words.into_iter().zip(found) {
            if !found.is_empty() {
                self.memory.learn(word, &found);
                *word = self.redact(word, &found);
            }
        }
    }

    fn scrub_object(&self, members: &mut Map<String, Value>, room: &mut Room) {
        // An edit's strings are of the same kind as its file.
        let mut paths = self.vocabulary.file_keys.iter();
        match paths.find_map(|key| members.get(*key)?.as_str()) {
            Some(path) => self
                .reading(Material::of_file(path))
                .scrub_members(members, room),
            None => self.scrub_members(members, room),
        }
    }

    fn scrub_members(&self, members: &mut Map<String, Value>, room: &mut Room) {
        // In `{"name": "API_KEY", "value": …}`, one member names the other.
        let name_of_value = match members.get("name") {
            Some(Value::String(name)) if members.contains_key("value") => Some(name.clone()),
            _ => None,
        };
        for (name, member) in members.iter_mut() {
            match &name_of_value {
                Some(given) if name == "value" => self.scrub_value(given, member, room),
                _ => self.scrub_value(name, member, room),
            }
        }
        let scrubbed = |name: &str| self.scrub_as(name, Material::Unknown).into_owned();
        let is_changed = |name: &String| self.scrub_as(name, Material::Unknown) != name.as_str();
        if members.keys().any(is_changed) {
            for (name, member) in std::mem::take(members) {
                members.insert(scrubbed(&name), member);
            }
        }
    }
}

/// What [`one_line`] will leave of a string once JSON has escaped its tabs and line breaks.
fn squeeze_spaces(text: &str) -> String {
    squeeze(text, |byte| !matches!(byte, b'\n' | b'\t'))
}
