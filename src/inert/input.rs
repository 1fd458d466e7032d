//! A call's input. Its strings go through the gate decoded, since an escape would hide a secret.

use serde_json::Value;

use super::{Gate, Inert, clean, cut, one_line, secrets};

/// Members that say what a call is about. They go first, so that no long value pushes them past a cut.
const SUBJECTS: [&str; 10] =
    ["file_path", "filePath", "notebook_path", "path", "command", "cmd", "pattern", "url", "query", "description"];

impl Gate {
    /// One line of JSON. With a `max`, it is cut there like a [`Gate::line`].
    pub fn input(&self, input: &str, max: Option<usize>) -> Inert {
        let Ok(mut value) = serde_json::from_str::<Value>(input) else {
            return max.map_or_else(|| self.whole(input), |max| self.line(input, max));
        };
        if let Value::Object(members) = &mut value {
            for name in SUBJECTS.iter().rev() {
                if let Some((name, subject)) = members.shift_remove_entry(*name) {
                    members.shift_insert(0, name, subject);
                }
            }
        }
        let mut room = max.map(|max| max.saturating_add(1));
        self.scrub_json("", &mut value, &mut room);
        let line = serde_json::to_string(&value).expect("a value is JSON");
        match max {
            Some(max) => Inert(one_line(&line)).start(max),
            None => Inert(line),
        }
    }

    /// Every string and name in `value`, whole.
    pub fn json(&self, value: &mut Value) {
        self.scrub_json("", value, &mut None);
    }

    /// `room` is how many more characters can still be seen. Strings past that are emptied unread.
    fn scrub_json(&self, name: &str, value: &mut Value, room: &mut Option<usize>) {
        match value {
            Value::String(text) => {
                if let Some(span) = secrets::secret_member(name, text).filter(|_| self.redact) {
                    *text = self.replace(text, &[span]);
                }
                *text = match room {
                    None => self.scrub(text).into_owned(),
                    Some(0) => String::new(),
                    Some(room) => {
                        let start = self.scrub_start(text, *room, squeeze_spaces);
                        *room = cut::first_chars(&start, *room).map_or_else(|| *room - start.chars().count(), |_| 0);
                        start
                    }
                };
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_json(name, item, room)),
            Value::Object(members) => {
                // In `{"name": "API_KEY", "value": …}`, one member names the other.
                let given = members
                    .get("name")
                    .and_then(Value::as_str)
                    .filter(|_| members.contains_key("value"))
                    .map(str::to_owned);
                for (name, member) in members.iter_mut() {
                    self.scrub_json(given.as_ref().filter(|_| name == "value").unwrap_or(name), member, room);
                }
                if members.keys().any(|name| self.scrub(name) != name.as_str()) {
                    *members = std::mem::take(members)
                        .into_iter()
                        .map(|(name, member)| (self.scrub(&name).into_owned(), member))
                        .collect();
                }
            }
            _ => {}
        }
    }
}

/// What [`one_line`] will leave of a string once JSON has escaped its tabs and line breaks.
fn squeeze_spaces(text: &str) -> String {
    clean::squeeze(text, |byte| !matches!(byte, b'\n' | b'\t'))
}
