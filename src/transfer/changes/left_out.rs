//! Why a file that the session changed is not in the patch.

/// The limits stand in the explanation of [`Reason::TooLarge`] too.
pub const MAX_FILE_BYTES: u64 = 2 << 20;
pub const MAX_PATCH_BYTES: usize = 16 << 20;

/// Its name in snake case is the `reason` in a bundle and in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Secret,
    Personal,
    Ignored,
    Binary,
    Filtered,
    Symlink,
    Submodule,
    Folder,
    OutsideRepository,
    UnusualName,
    TooLarge,
    Unreadable,
    Renamed,
    OtherBranch,
    Stashed,
    Unmerged,
    /// A bundle gives a reason that this release does not know.
    Unknown,
}

impl Reason {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Secret => "a secret is in or beside its changes",
            Self::Personal => "a person's name or home folder is in or beside its changes",
            Self::Ignored => "git ignores it",
            Self::Binary => "it is binary, or not UTF-8",
            Self::Filtered => "git stores it through a filter",
            Self::Symlink => "it is a symbolic link or a special file, or lies behind one",
            Self::Submodule => "it is in a submodule or another repository",
            Self::Folder => "it is a folder, and the session does not show what went into it",
            Self::OutsideRepository => "it is outside the repository",
            Self::UnusualName => "a patch cannot name it safely",
            Self::TooLarge => "it is too large (the limits are 2 MiB a file and 16 MiB in all)",
            Self::Unreadable => "it cannot be read",
            Self::Renamed => "it was renamed, and its new name is left out",
            Self::OtherBranch => "its changes are on a branch that the sender had left",
            Self::Stashed => "its changes are in the sender's stash",
            Self::Unmerged => "it has a conflict that git does not know to be resolved",
            Self::Unknown => "for a reason that this release does not know",
        }
    }
}
