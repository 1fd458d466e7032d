//! What the client's notices mean. The others are never shown: one is its command line, which can
//! hold keys.

/// How a linter's report on one file starts.
pub const LINT_HEADING: &str = "# Fix any errors below, if possible.";

#[derive(Clone, Copy, PartialEq)]
pub enum Notice<'a> {
    /// The count of tokens, which follows an answer that is whole.
    Answered,
    RequestFailed(&'a str),
    GaveUp(&'a str),
    Interrupted,

    Applied {
        path: &'a str,
    },
    Skipped {
        path: &'a str,
    },
    AgreedToCreate,
    /// Some edits could not be made. The report follows in further notices.
    Malformed,
    Committed {
        hash: &'a str,
        subject: &'a str,
    },
    Undone {
        hash: &'a str,
    },

    Ran {
        command: &'a str,
    },
    /// The notice before it has the command.
    RefusedToRun,
    OutputAdded,
    /// The linter's errors follow, up to the question whether to fix them.
    LintErrors,
    AskedToFixLint {
        is_agreed: bool,
    },
    AskedToFixTests {
        is_agreed: bool,
    },
    Cleared,
    Other,
}

impl<'a> Notice<'a> {
    pub fn of(text: &'a str) -> Self {
        if let Some(notice) = Self::of_question(text) {
            return notice;
        }
        let starts = |start| text.starts_with(start);
        if let Some(path) = text.strip_prefix("Applied edit to ") {
            Self::Applied { path }
        } else if let Some(path) = text.strip_prefix("Skipping edits to ") {
            Self::Skipped { path }
        } else if let Some((hash, subject)) = commit_after("Commit ", text) {
            Self::Committed { hash, subject }
        } else if let Some((hash, _)) = commit_after("Removed: ", text) {
            Self::Undone { hash }
        } else if let Some(command) = text.strip_prefix("Running ") {
            Self::Ran { command }
        } else if starts("Tokens: ") {
            Self::Answered
        } else if starts("litellm.")
            || starts("Empty response received")
            || (starts("Model ") && text.ends_with("has hit a token limit!"))
        {
            Self::RequestFailed(text)
        } else if starts("Only ") && text.ends_with("reflections allowed, stopping.") {
            Self::GaveUp(text)
        } else if starts("^C") {
            Self::Interrupted
        } else if starts("The LLM did not conform") || starts("Exception while updating files") {
            Self::Malformed
        } else if starts("Added ") && text.ends_with(" of output to the chat.") {
            Self::OutputAdded
        } else if starts(LINT_HEADING) {
            Self::LintErrors
        } else if starts("All chat history cleared") || starts("All files dropped and chat") {
            Self::Cleared
        } else {
            Self::Other
        }
    }

    /// A question is recorded with its answer, as in `Create new file? (Y)es/(N)o [Yes]: y`.
    fn of_question(text: &str) -> Option<Self> {
        let (question, rest) = text.split_at(memchr::memrchr(b'?', text.as_bytes())?);
        let choices = rest.strip_prefix("? (Y)es/(N)o")?;
        let is_agreed = choices.rsplit_once("]: ")?.1.starts_with(['y', 'a']);
        match question {
            "Create new file" if is_agreed => Some(Self::AgreedToCreate),
            "Run shell command" | "Run shell commands" if !is_agreed => Some(Self::RefusedToRun),
            "Attempt to fix test errors" => Some(Self::AskedToFixTests { is_agreed }),
            "Attempt to fix lint errors" => Some(Self::AskedToFixLint { is_agreed }),
            _ if question.starts_with("Fix lint errors in ") => {
                Some(Self::AskedToFixLint { is_agreed })
            }
            _ => None,
        }
    }
}

/// A commit's hash and subject.
fn commit_after<'a>(start: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let (hash, message) = text.strip_prefix(start)?.split_once(' ')?;
    let is_hash = hash.len() >= 7 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash.then_some((hash, message.lines().next()?))
}
