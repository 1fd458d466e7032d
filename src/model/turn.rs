//! One step of a conversation.

use super::{Call, Material, Outcome, Output, envelope};
use crate::base::text::push_line;
use crate::base::time::Time;
use crate::shell::CommandLine;

/// Stands in for an image, which no rule could redact.
pub const IMAGE: &str = "[image content unavailable]";
/// Stands in for the words of a request that has nothing but a handoff.
pub const HANDOFF_TITLE: &str = "(a handoff from another session)";

#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub voice: Voice,
    pub at: Option<Time>,
    pub text: String,
    /// Where the skill or the custom command is defined that a request calls.
    pub defined_in: Option<String>,
    pub thinking: Thinking,
    pub calls: Vec<Call>,
    pub results: Vec<Output>,
}

/// Who speaks in a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Voice {
    /// What the user typed to the model.
    Request,
    /// A shell command that the user ran, and its output.
    Shell,
    /// What the model said, and the tools that it called.
    Reply,
    /// What tools and subagents gave back.
    #[default]
    Results,
    /// History that nobody typed, such as the summary of an abandoned branch.
    Note,
    /// A compaction's summary. It is an aside, and has no number.
    Summary,
    /// A reply with nothing but thinking. It is an aside too.
    Thought,
    /// A prompt that the user queued, and that the model never got. It is an aside too.
    Undelivered,
}

impl Voice {
    pub fn is_aside(self) -> bool {
        matches!(self, Self::Summary | Self::Thought | Self::Undelivered)
    }

    /// What kind of text is spoken in it.
    pub fn material(self) -> Material {
        match self {
            Self::Request | Self::Undelivered => Material::Words,
            _ => Material::Unknown,
        }
    }

    /// The role that a model's API would give it.
    pub fn role(self) -> &'static str {
        match self {
            Self::Reply | Self::Thought => "assistant",
            _ => "user",
        }
    }
}

impl Turn {
    pub fn saying(voice: Voice, text: impl Into<String>) -> Self {
        Self {
            voice,
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn calling(call: Call) -> Self {
        Self {
            voice: Voice::Reply,
            calls: vec![call],
            ..Self::default()
        }
    }

    pub fn answering(results: impl IntoIterator<Item = Output>) -> Self {
        Self {
            voice: Voice::Results,
            results: results.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn shell(command: &str, output: impl Into<String>, outcome: Outcome) -> Self {
        let output = Output {
            material: Material::of_output(&CommandLine::parse(command)).unwrap_or_default(),
            ..Output::new(None, output, outcome)
        };
        Self {
            results: vec![output],
            ..Self::saying(Voice::Shell, format!("!{command}"))
        }
    }

    pub fn at(self, at: Option<Time>) -> Self {
        Self { at, ..self }
    }

    /// The turn, unless there is nothing in it to keep. One with only thinking becomes a thought.
    pub fn nonempty(self) -> Option<Self> {
        let has_content =
            !self.text.trim().is_empty() || !self.calls.is_empty() || !self.results.is_empty();
        // A summary that cannot be read still marks its compaction.
        if has_content || self.voice == Voice::Summary {
            Some(self)
        } else if self.thinking.is_empty() {
            None
        } else {
            Some(Self {
                voice: Voice::Thought,
                ..self
            })
        }
    }

    /// The words of a request that can serve as its session's title.
    pub fn title_words(&self) -> Option<String> {
        if self.voice != Voice::Request || self.text.is_empty() {
            return None;
        }
        let own_words = envelope::own_words(&self.text);
        if own_words.is_empty() || envelope::is_only_takeover(&self.text) {
            return Some(HANDOFF_TITLE.into());
        }
        let words = own_words.replace(IMAGE, "");
        if words.trim().is_empty() {
            None
        } else {
            Some(words)
        }
    }
}

/// The model's private reasoning. It has a type of its own so that no output shows it by mistake.
#[derive(Clone, Debug, Default)]
pub struct Thinking(String);

impl Thinking {
    pub fn push(&mut self, text: &str) {
        push_line(&mut self.0, text);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Only for writing a session out. `clippy.toml` forbids every other use.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}
