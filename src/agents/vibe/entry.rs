//! One entry of a session's history, and the words in it.

use std::borrow::Cow;

use serde::Deserialize;

use super::effect::{EffectDetail, EffectState};
use crate::agents::injected;
use crate::base::text::{push_line, starts_with_one_of};
use crate::io::json::{Content, Json, Object};
use crate::model::{IMAGE, Turn, Voice};

/// How the client's own messages to the model start. A fork copies them as if they were prompts.
const INJECTIONS: &[&str] = &[
    "Runtime notification:",
    "Manual `!` command result from the user.",
    "You are continuing a trajectory after a context compaction",
    "</previous_user_messages>",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub struct Entry<'a> {
    #[serde(rename = "type")]
    pub entry_type: Json<'a>,
    pub id: Json<'a>,
    pub created_at: Json<'a>,
    pub updated_at: Json<'a>,

    // A message, or reasoning.
    pub role: Json<'a>,
    source: Json<'a>,
    content: Content<'a, Block<'a>>,
    user_display_content: Json<'a>,
    text: Json<'a>,
    outcome: Json<'a>,

    // An effect, which is a call together with its result.
    pub detail: Object<EffectDetail<'a>>,
    pub state: Object<EffectState<'a>>,

    // A checkpoint.
    kind: Json<'a>,
    details: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Block<'a> {
    #[serde(rename = "type")]
    kind: Json<'a>,
    text: Json<'a>,
}

impl<'a> Entry<'a> {
    /// One that is no object has no type, and so counts as unknown.
    pub fn parse(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }

    /// What a message or a piece of reasoning says.
    pub fn speech(&self) -> Option<Turn> {
        // The client took this back, as it does with an answer that broke off.
        if self.outcome.get("type").is("discarded") {
            return None;
        }
        let turn = match (&*self.entry_type.str(), &*self.role.str()) {
            ("message", "user") => self.prompt()?,
            ("message", "assistant") => Turn::saying(Voice::Reply, text_of(&self.content)),
            ("reasoning", _) => {
                let mut thought = Turn::saying(Voice::Thought, "");
                thought.thinking.push(&self.text.str());
                thought
            }
            _ => return None,
        };
        turn.at(self.created_at.time()).nonempty()
    }

    /// A prompt that a timer has sent again is a note.
    pub fn prompt(&self) -> Option<Turn> {
        // The client adds the later texts, such as a skill's body or what it sees in an image.
        let mut texts = self.content.texts(Block::text);
        let mut words = texts.next().unwrap_or_default().into_owned();
        let skill_folder = texts.find_map(|text| skill_folder_in(&text));
        if self.content.blocks().any(|block| block.kind.is("image")) {
            push_line(&mut words, IMAGE);
        }
        if self.source.is("harness") && starts_with_one_of(&words, INJECTIONS) {
            return None;
        }
        let labels = self.user_display_content.get("content").items();
        let is_timers = |label: &Json| label.get("type").is("vibe.scheduled_loop");
        if labels.iter().any(is_timers) {
            return Some(Turn::saying(Voice::Note, words));
        }
        Some(Turn {
            defined_in: skill_folder.map(|folder| format!("{folder}/SKILL.md")),
            ..injected::request_or_note(words)
        })
    }

    /// One that failed, or is still under way, has no summary to give the length of.
    pub fn is_compaction(&self) -> bool {
        self.kind.is("compaction") && self.details.get("summaryLength").exists()
    }

    /// Whether it was copied from another session, of which a fork gets only the messages.
    pub fn is_copy(&self) -> bool {
        self.id.str().starts_with("imported-")
    }
}

impl Block<'_> {
    /// A file that a prompt mentions is a block too, and is not shown.
    fn text(&self) -> Option<Cow<'_, str>> {
        self.text.text().filter(|_| self.kind.is("text"))
    }
}

pub fn text_of(content: &Content<Block>) -> String {
    content.joined(|block| {
        if block.kind.is("image") {
            Some(IMAGE.into())
        } else {
            block.text()
        }
    })
}

fn skill_folder_in(body: &str) -> Option<String> {
    let (_, rest) = body.rsplit_once("\nBase directory for this skill: ")?;
    Some(rest.lines().next()?.trim().to_owned())
}
