//! A call's input. Its strings pass the gate decoded, because an escape would hide a secret.

use serde_json::{Map, Value};

use super::{Gate, Inert, cut, secrets};
use crate::base::text::{one_line, squeeze};

/// A JSON value whose every string and name has been through the gate.
#[derive(Clone, serde::Serialize)]
#[serde(transparent)]
pub struct InertJson(Value);

impl std::fmt::Display for InertJson {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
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
                for item in items {
                    self.scrub_value(name, item, room);
                }
            }
            Value::Object(members) => self.scrub_object(members, room),
            _ => {}
        }
    }

    fn scrub_string(&self, name: &str, text: &str, room: &mut Room) -> String {
        let redacted;
        let mut text = text;
        if self.redacts()
            && let Some(secret) = secrets::find_in_member(name, text)
        {
            redacted = self.redact(text, &[secret]);
            text = &redacted;
        }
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

    fn scrub_object(&self, members: &mut Map<String, Value>, room: &mut Room) {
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
        if members.keys().any(|name| self.scrub(name) != name.as_str()) {
            for (name, member) in std::mem::take(members) {
                members.insert(self.scrub(&name).into_owned(), member);
            }
        }
    }
}

/// What [`one_line`] will leave of a string once JSON has escaped its tabs and line breaks.
fn squeeze_spaces(text: &str) -> String {
    squeeze(text, |byte| !matches!(byte, b'\n' | b'\t'))
}
