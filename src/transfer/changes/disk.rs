//! What is at a path in a checkout, without following any link.

use std::fs::Metadata;
use std::path::Path;

use super::names;
use crate::base::error::{Error, Result};
use crate::io::checkout::{EXECUTABLE_MODE, PLAIN_MODE, SUBMODULE_MODE, Tree};
use crate::io::{files, git};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDisk {
    Nothing,
    File {
        mode: &'static str,
        size: u64,
    },
    Folder,
    /// A symbolic link or a special file, at the path or above it.
    Link,
    /// The path belongs to a submodule, to another repository, or to git itself.
    OtherRepository,
}

impl OnDisk {
    /// `path` must have no fault. `tracked` tells of the submodules that are not checked out.
    pub fn at(top: &Path, path: &str, tracked: &Tree) -> Result<Self> {
        let state_folder = dunce::canonicalize(git::state_folder(top)).ok();
        let mut found = Self::Nothing;
        for step in names::folders_above(path).chain([path]) {
            let place = top.join(step);
            if tracked
                .get(step)
                .is_some_and(|it| it.mode == SUBMODULE_MODE)
            {
                return Ok(Self::OtherRepository);
            }
            let metadata = match place.symlink_metadata() {
                Ok(metadata) => metadata,
                Err(cause) if files::is_absent(&cause) => return Ok(Self::Nothing),
                Err(cause) => return Err(Error::reading(&place, cause)),
            };
            found = if metadata.is_file() {
                Self::File {
                    mode: mode_of(&metadata),
                    size: metadata.len(),
                }
            } else if !metadata.is_dir() {
                return Ok(Self::Link);
            } else if place.join(".git").symlink_metadata().is_ok()
                || dunce::canonicalize(&place).ok() == state_folder
            {
                return Ok(Self::OtherRepository);
            } else {
                Self::Folder
            };
        }
        Ok(found)
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::File { .. })
    }
}

fn mode_of(metadata: &Metadata) -> &'static str {
    if is_executable(metadata) {
        EXECUTABLE_MODE
    } else {
        PLAIN_MODE
    }
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
