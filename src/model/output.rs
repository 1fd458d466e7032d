//! What came of a call.

use super::Material;

/// What an output shows in place of a result that the client cleared or stored away.
pub const UNAVAILABLE: &str = "[output summarized/stored elsewhere]";

/// What a bundle or an import holds for a result that its source never kept. Stored sessions have
/// these words, so they must not change.
pub const NOT_KEPT: &str = "[the original agent does not keep results, so this one is unknown]";

/// A tool's result.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The agent's own id for the call that this answers.
    pub call_id: Option<String>,
    pub content: String,
    pub outcome: Outcome,
    pub detail: Detail,
    /// What its call says that it is. The history fills this in.
    pub material: Material,
}

impl Output {
    pub fn new(call_id: Option<String>, content: impl Into<String>, outcome: Outcome) -> Self {
        Self {
            call_id,
            content: content.into(),
            outcome,
            ..Self::default()
        }
    }
}

/// Imported sessions hold these by their names in snake case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// Nothing shows how it ended. Every outcome starts here, and only evidence moves it.
    #[default]
    Unknown,
    Succeeded,
    /// The tool answered with no error, in a format that does not promise to flag one. That will do
    /// for an edit, and says nothing of a command's exit status.
    Returned,
    Failed,
    /// The user would not let it run.
    Refused,
    /// It was stopped while it ran, so its effect is unknown.
    Stopped,
    /// It goes on in the background.
    Started,
    /// Work in the background has ended, and this is its report.
    Reported,
}

impl Outcome {
    pub fn of_exit_code(code: Option<i64>) -> Self {
        match code {
            None => Self::Unknown,
            Some(0) => Self::Succeeded,
            Some(_) => Self::Failed,
        }
    }

    /// For a client that flags every result that failed. There, no flag is evidence of success.
    pub fn of_error_flag(is_error: bool) -> Self {
        if is_error {
            Self::Failed
        } else {
            Self::Succeeded
        }
    }

    /// Whether the tool did what it was asked to do.
    pub fn is_accepted(self) -> bool {
        matches!(self, Self::Succeeded | Self::Returned)
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Failed | Self::Refused | Self::Stopped)
    }
}

/// What a result tells besides its text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    None,
    /// The user's answers, or their reason for refusing.
    UserSaid(String),
    /// The same, but known only by the wording of the result, which a tool could imitate.
    SeemsUserSaid(String),
    /// The id of the todo that the call added.
    TodoId(String),
    /// The plan as it was approved, which the user may have edited.
    Plan(String),
    /// What an edit did to its file, as a unified diff.
    Diff(String),
    /// The client moved the output out of the transcript, and `content` is only a stub.
    Elsewhere,
}
