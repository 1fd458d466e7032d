//! What was lost or guessed on the way to an answer.

use std::collections::BTreeSet;

use super::error::Result;

/// Its name in snake case is a warning's `code` in JSON. `docs/commands.md` explains each.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    // Something was left out on purpose.
    SecretsRedacted,
    MessageTextTruncated,
    EarlierTurnsCompacted,
    UnsafeRecordsSkipped,
    PreambleSkipped,

    // A file is damaged.
    MalformedRecordsSkipped,
    DamagedRecordsRepaired,
    OversizedRecordsSkipped,
    CompressedDataTorn,

    // A format is not known.
    UnknownRecordsSkipped,
    UnknownBlocksSkipped,
    UnknownFormatVersion,
    OldLayoutNotRead,

    // The order of the records had to be worked out.
    MissingParentBridged,
    ParentCycle,
    RestartAssumed,
    PreservedSegmentUnavailable,
    SpeakerAssumed,

    // A part is missing or cannot be decoded.
    EarlierHistoryUnavailable,
    SummaryUnavailable,
    SubagentTranscriptUnavailable,
    InheritedUnavailable,
    NamesUnavailable,
    TranscriptContentUnavailable,
    BinaryContentUnavailable,
    UnreadableSession,
    UnreadableFolder,
    TurnsUnavailable,

    // Words could not be tied to the user.
    RefusalUnconfirmed,

    // This may not be the session that was meant.
    EmptySession,
    SupersededFile,
    OtherSessionsInFile,
    ContinuedElsewhere,
    ChainForked,

    // A handoff's view of the files may not hold.
    OtherProject,
    OtherWorktree,
    ProjectMoved,
    ClientRunning,
    GitUnavailable,
    WorkNotHere,

    // A patch is not all that the session did, or will not apply.
    ChangeNotRebuilt,
    NewFileAssumed,
    PatchAltered,

    // An export or an import has a catch.
    UncommittedChangesStay,
    BranchSwitched,
    ContentCapped,
    ImportFailed,
    FolderAssumed,
    TitleUnlisted,
    AgentDeckFailed,
}

/// A set of warnings. One that is added twice is there once.
#[derive(Clone, Debug, Default)]
pub struct Warnings(BTreeSet<(Code, String)>);

impl Warnings {
    pub fn add(&mut self, code: Code, message: impl Into<String>) {
        self.0.insert((code, message.into()));
    }

    /// Warns only if `count` is above zero. `{}` in the message stands for it.
    pub fn add_count(&mut self, code: Code, count: usize, message: &str) {
        if count > 0 {
            self.add(code, message.replacen("{}", &count.to_string(), 1));
        }
    }

    /// Turns a session that cannot be read into a warning, so that the others are still read.
    pub fn skip_unreadable<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                self.add(Code::UnreadableSession, error.message);
                None
            }
        }
    }

    /// Takes back a warning that later evidence has answered.
    pub fn withdraw(&mut self, code: Code, message: &str) {
        self.0.remove(&(code, message.to_owned()));
    }

    pub fn has(&self, code: Code) -> bool {
        self.0.iter().any(|(own, _)| *own == code)
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Code, &str)> {
        self.0
            .iter()
            .map(|(code, message)| (*code, message.as_str()))
    }
}
