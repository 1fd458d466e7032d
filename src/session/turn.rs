//! One step of a conversation, with its tools' meaning spelled out by the agent's adapter.

use std::path::PathBuf;

use crate::time::Time;

/// Stands in for an image, which no rule could redact.
pub const IMAGE: &str = "[image content unavailable]";

/// What a bundle or an import has for a result that its source's store never kept.
pub const NOT_KEPT: &str = "[the original agent does not keep results, so this one is unknown]";

#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub voice: Voice,
    pub at: Option<Time>,
    pub text: String,
    pub thinking: Thinking,
    pub calls: Vec<Call>,
    pub results: Vec<Output>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Voice {
    /// What the user typed to the model.
    Request,
    /// A shell command that the user ran, and its output.
    Shell,
    Reply,
    /// What tools and subagents gave back.
    #[default]
    Results,
    /// History that nobody typed, such as the summary of an abandoned branch.
    Note,
    /// A compaction's summary. It is no turn and has no number.
    Summary,
    /// A reply with nothing but thinking. It is no turn either.
    Thought,
}

impl Voice {
    pub fn role(self) -> &'static str {
        match self {
            Self::Reply | Self::Thought => "assistant",
            _ => "user",
        }
    }
}

impl Turn {
    pub fn saying(voice: Voice, text: impl Into<String>) -> Self {
        Self { voice, text: text.into(), ..Self::default() }
    }

    pub fn calling(call: Call) -> Self {
        Self { voice: Voice::Reply, calls: vec![call], ..Self::default() }
    }

    pub fn answering(output: Output) -> Self {
        Self { voice: Voice::Results, results: vec![output], ..Self::default() }
    }

    pub fn shell(command: &str, output: String, failed: bool) -> Self {
        let output = Output { content: output, outcome: Outcome::failed_if(failed), ..Output::default() };
        Self { results: vec![output], ..Self::saying(Voice::Shell, format!("!{command}")) }
    }

    /// Nothing if there is nothing to keep. A reply with only thinking becomes a thought.
    pub fn nonempty(self) -> Option<Self> {
        if !self.text.trim().is_empty()
            || !self.calls.is_empty()
            || !self.results.is_empty()
            || self.voice == Voice::Summary
        {
            return Some(self);
        }
        (!self.thinking.is_empty()).then_some(Self { voice: Voice::Thought, ..self })
    }

    /// A request's typed words, as a title takes them.
    pub fn typed_words(&self) -> Option<String> {
        let own = Some(super::relay::own_words(&self.text)).filter(|_| self.voice == Voice::Request)?;
        let words = if own.is_empty() && !self.text.is_empty() {
            "(a handoff from another session)".into()
        } else {
            own.replace(IMAGE, "")
        };
        (!words.trim().is_empty()).then_some(words)
    }

    pub fn at(self, at: Option<Time>) -> Self {
        Self { at, ..self }
    }
}

/// The model's private reasoning. Only a session's writer can read it.
#[derive(Clone, Debug, Default)]
pub struct Thinking(String);

impl Thinking {
    pub fn push(&mut self, text: &str) {
        push_line(&mut self.0, text);
    }

    pub fn read(&self, _: crate::share::MayReadThinking) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Appends `more` on a line of its own, unless it is blank.
pub fn push_line(text: &mut String, more: &str) {
    if !more.trim().is_empty() {
        if !text.is_empty() {
            text.push('\n');
        }
        text.push_str(more);
    }
}

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub id: Option<String>,
    pub name: String,
    /// JSON, or free text for a tool that takes that.
    pub input: String,
    pub act: Act,
}

/// What a call does, whatever its agent names the tool.
#[derive(Clone, Debug, Default)]
pub enum Act {
    #[default]
    Other,
    Run {
        command: String,
        cwd: Option<String>,
    },
    Edit {
        changes: Vec<Change>,
    },
    SetTodos {
        todos: Vec<Todo>,
    },
    AddTodo {
        text: String,
    },
    UpdateTodos {
        updates: Vec<TodoUpdate>,
        /// Whether the list is emptied first.
        starts_over: bool,
    },
    /// A draft has not been put to the user yet.
    Plan {
        text: String,
        is_draft: bool,
    },
    Ask,
    Delegate {
        task: String,
    },
}

#[derive(Clone, Debug)]
pub struct Change {
    /// Normalized, and absolute if the session's folder is known.
    pub path: String,
    pub how: How,
}

#[derive(Clone, Debug)]
pub enum How {
    Write(String),
    Replace(Vec<Replacement>),
    Delete,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

#[derive(Clone, Debug)]
pub struct Todo {
    pub text: String,
    pub status: Status,
}

/// No status and no text removes the todo.
#[derive(Clone, Debug)]
pub struct TodoUpdate {
    pub id: String,
    pub text: Option<String>,
    pub status: Option<Status>,
}

impl TodoUpdate {
    pub fn new(id: String, text: Option<String>, status: Option<&str>) -> Option<Self> {
        Some(match status.map(Status::parse) {
            Some(None) => Self { id, text: None, status: None },
            Some(status) => Self { id, text, status },
            None => Self { id, text: Some(text?), status: None },
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    InProgress,
    Completed,
}

impl Status {
    /// Nothing for a todo that was given up.
    pub fn parse(word: &str) -> Option<Self> {
        match word.trim_start_matches("TODO_STATUS_").to_lowercase().as_str() {
            "completed" | "done" => Some(Self::Completed),
            "in_progress" | "inprogress" => Some(Self::InProgress),
            "deleted" | "cancelled" | "canceled" => None,
            _ => Some(Self::Pending),
        }
    }
}

/// A tool's result.
#[derive(Clone, Debug, Default)]
pub struct Output {
    pub call_id: Option<String>,
    pub content: String,
    pub outcome: Outcome,
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Done,
    Failed,
    /// The user would not let it run.
    Refused,
    /// It was stopped while it ran, so its effect is unknown.
    Stopped,
    /// It goes on in the background.
    Started,
    /// Work in the background has ended, and this is its report.
    Report,
}

impl Outcome {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Done }
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Failed | Self::Refused | Self::Stopped)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// The user's answers, or their reason for refusing.
    UserSaid(String),
    /// The id of the todo that the call added.
    TodoId(String),
    /// The plan as it was approved, which the user may have edited.
    Plan(String),
    /// The client moved the output out of the transcript: to this file of its store, if it is there.
    Elsewhere(Option<PathBuf>),
}

impl Output {
    /// The whole output, from the store's side file if need be. Nothing if it is gone.
    pub fn whole(&self) -> Option<std::borrow::Cow<'_, str>> {
        match &self.detail {
            Detail::Elsewhere(file) => Some(crate::jsonl::Source::open(file.as_ref()?).ok()?.text().ok()?.into()),
            _ => Some(self.content.as_str().into()),
        }
    }
}
