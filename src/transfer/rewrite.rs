//! What happens to a text on its way into a bundle or another agent's store.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::paths::PathRewriter;
use crate::agents;
use crate::model::{IMAGE, Material, TITLE_CHARS};
use crate::safety::{Gate, Inert, InertJson, strip_colours};

/// An agent must fit what it loads into its model's context.
const MAX_TEXT_BYTES: usize = 200_000;
const MAX_RESULT_BYTES: usize = 100_000;

#[derive(Clone)]
pub struct Rewriter {
    pub gate: Gate,
    pub paths: Arc<PathRewriter>,
    /// Whether an agent will load the text. Then its size is capped and hosts' tags are defused.
    pub is_for_agent: bool,
    pub losses: Arc<Losses>,
}

/// What was left out on the way.
#[derive(Default)]
pub struct Losses {
    pub images: Counter,
    pub capped: Counter,
    /// Only the thinking that shares a record with a reply.
    pub thoughts: Counter,
}

impl Losses {
    /// For when the messages are made once more.
    pub fn reset(&self) {
        for counter in [&self.images, &self.capped, &self.thoughts] {
            counter.0.store(0, Ordering::Relaxed);
        }
    }
}

/// A count that several threads add to.
#[derive(Default)]
pub struct Counter(AtomicUsize);

impl Counter {
    pub fn add(&self, count: usize) {
        self.0.fetch_add(count, Ordering::Relaxed);
    }

    pub fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

impl Rewriter {
    /// The same, for text of this kind in the turn with this index.
    pub fn at(&self, index: usize, material: Material) -> Self {
        Self {
            gate: self.gate.in_turn(index + 1).reading(material),
            ..self.clone()
        }
    }

    /// A message in the user's role, a title or a summary.
    pub fn text(&self, text: &str) -> Inert {
        let mut text = self.scrubbed(text);
        if self.is_for_agent {
            text = self.gate.without_host_tags(text);
        }
        self.capped(text, MAX_TEXT_BYTES)
    }

    /// A title is often the start of a request.
    pub fn title(&self, title: &str) -> Inert {
        let gate = self.gate.reading(Material::Words);
        let mut title = gate.whole(&self.paths.in_text(title));
        if self.is_for_agent {
            title = gate.without_host_tags(title);
        }
        gate.line(&title, TITLE_CHARS)
    }

    pub fn reply(&self, text: &str) -> Inert {
        self.capped(self.as_code(self.scrubbed(text)), MAX_TEXT_BYTES)
    }

    pub fn result(&self, text: &str) -> Inert {
        self.capped(self.as_code(self.scrubbed(text)), MAX_RESULT_BYTES)
    }

    /// The input of a call of the tool with this name.
    pub fn input(&self, tool: &str, mut input: Value) -> InertJson {
        // In a bundle a command names the project's folder as the texts around it do.
        if !self.is_for_agent {
            for key in agents::command_keys(tool) {
                if let Some(Value::String(command)) = input.get_mut(key) {
                    *command = self.paths.in_text(command).into_owned();
                }
            }
        }
        self.rewrite_value(&mut input, false, &agents::path_keys(tool));
        let input = self.gate.json(input);
        if self.is_for_agent {
            input.map_strings(&|text| self.capped(self.as_code(text), MAX_TEXT_BYTES))
        } else {
            input
        }
    }

    fn scrubbed(&self, text: &str) -> Inert {
        let text = self.without_images(&strip_colours(text));
        self.gate.whole(&self.paths.in_text(&text))
    }

    fn as_code(&self, text: Inert) -> Inert {
        if self.is_for_agent {
            self.gate.without_control_tags(text)
        } else {
            text
        }
    }

    fn capped(&self, text: Inert, max: usize) -> Inert {
        if !self.is_for_agent || text.len() <= max {
            return text;
        }
        self.losses.capped.add(1);
        text.shortened(max, max * 3 / 4)
    }

    fn without_images(&self, text: &str) -> String {
        // A tool's raw result can hold an image in base 64. This is how PNG, JPEG, GIF and WebP
        // files start there.
        static ENCODED_IMAGE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?:iVBORw0KGgo|/9j/|R0lGOD|UklGR)[A-Za-z0-9+/]{40,}=*")
                .expect("the pattern is valid")
        });
        let text = ENCODED_IMAGE.replace_all(text, IMAGE);
        let images = text.matches(IMAGE).count();
        if images > 0 {
            self.losses.images.add(images);
            self.gate.note_removal("image");
        }
        text.into_owned()
    }

    /// `is_path` says that the value is that of a member with one of the `path_keys`.
    fn rewrite_value(&self, value: &mut Value, is_path: bool, path_keys: &[&str]) {
        match value {
            Value::String(text) => *text = self.string(text, is_path),
            Value::Array(items) => {
                for item in items {
                    self.rewrite_value(item, is_path, path_keys);
                }
            }
            Value::Object(members) => {
                for (name, mut member) in std::mem::take(members) {
                    self.rewrite_value(&mut member, path_keys.contains(&name.as_str()), path_keys);
                    // The members of a patch are named by the paths of its files.
                    members.insert(self.paths.in_path(&name).into_owned(), member);
                }
            }
            _ => {}
        }
    }

    fn string(&self, text: &str, is_path: bool) -> String {
        let text = self.without_images(text);
        if is_path {
            self.paths.whole_path(&text)
        } else {
            self.paths.in_code(&text)
        }
    }
}
