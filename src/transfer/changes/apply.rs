//! Applying a patch whole, or not at all.
//!
//! Git checks a whole patch before it writes, but a write can still fail after others have been
//! made. So the files are remembered first.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::compare::Comparison;
use super::fit::FileFit;
use super::names;
use super::patch::ChangeKind;
use crate::base::error::{Error, ErrorKind, Result};
use crate::io::files;

/// What it takes to put a checkout back as it was.
#[derive(Default)]
pub struct Undo {
    old_files: Vec<OldFile>,
    new_files: Vec<PathBuf>,
    new_folders: BTreeSet<PathBuf>,
}

struct OldFile {
    path: PathBuf,
    bytes: Vec<u8>,
    permissions: Permissions,
}

impl Comparison {
    /// Writes the changes that are not there yet. It writes nothing if there is a refusal.
    pub fn apply(&mut self) -> Result<Undo> {
        let mut undo = Undo::default();
        let Some(here) = self.here.as_ref().filter(|_| self.is_applicable()) else {
            return Ok(undo);
        };
        let top = here.checkout.top();
        let mut patch = String::new();
        for (file, _) in self.files.iter().filter(|it| it.1 == FileFit::Applicable) {
            undo.remember(top, &file.path)?;
            patch += &file.text;
        }
        if let Err(cause) = here.checkout.apply(&patch).and_then(|()| self.verify(top)) {
            let cause = undo.unwritable_folder().unwrap_or(cause);
            let message = format!("the patch was not applied: {cause}");
            return Err(undo.because_of(Error::new(ErrorKind::Unwritable, message)));
        }
        let mut kept = undo.old_files.iter().filter(|file| file.path.is_file());
        if let Some(error) =
            kept.find_map(|it| Some(Error::writing(&it.path, it.keep_permissions().err()?)))
        {
            return Err(undo.because_of(error));
        }
        for (_, fit) in &mut self.files {
            if *fit == FileFit::Applicable {
                *fit = FileFit::Applied;
            }
        }
        Ok(undo)
    }

    /// Git only warns of a file that it cannot delete. And on a disk that ignores letter case,
    /// deleting one name can take another with it.
    fn verify(&self, top: &Path) -> Result<()> {
        for (file, _) in &self.files {
            if top.join(&file.path).is_file() == (file.kind == ChangeKind::Deleted) {
                let message = format!("{} did not end up as the patch has it", file.path);
                return Err(Error::external(message));
            }
        }
        Ok(())
    }
}

impl Undo {
    fn remember(&mut self, top: &Path, path: &str) -> Result<()> {
        let folders = names::folders_above(path).map(|folder| top.join(folder));
        self.new_folders.extend(folders.filter(|it| !it.is_dir()));
        let path = top.join(path);
        if !path.is_file() {
            self.new_files.push(path);
            return Ok(());
        }
        let failed = |cause| Error::reading(&path, cause);
        self.old_files.push(OldFile {
            bytes: fs::read(&path).map_err(failed)?,
            permissions: path.metadata().map_err(failed)?.permissions(),
            path,
        });
        Ok(())
    }

    /// Git does not say why it could not make a folder or replace a file.
    fn unwritable_folder(&self) -> Option<Error> {
        let old_files = self.old_files.iter().map(|file| &file.path);
        old_files.chain(&self.new_files).find_map(|path| {
            let folder = path.ancestors().skip(1).find(|it| it.is_dir())?;
            let cause = tempfile::tempfile_in(folder).err()?;
            Some(Error::writing(folder, cause.kind()))
        })
    }

    /// Puts everything back. It returns `error`, which then names any file that is stuck.
    pub fn because_of(self, mut error: Error) -> Error {
        let mut stuck = Vec::new();
        for path in self.new_files.iter().filter(|path| path.is_file()) {
            if fs::remove_file(path).is_err() {
                stuck.push(path.to_string_lossy());
            }
        }
        for folder in self.new_folders.iter().rev() {
            // It may never have been made.
            let _ = fs::remove_dir(folder);
        }
        for file in &self.old_files {
            if file.restore().is_err() {
                stuck.push(file.path.to_string_lossy());
            }
        }
        if !stuck.is_empty() {
            error.message += &format!("; these could not be put back: {}", stuck.join(", "));
        }
        error
    }
}

impl OldFile {
    /// Git makes a changed file anew, so that all may read one that was private.
    #[cfg(unix)]
    fn keep_permissions(&self) -> io::Result<()> {
        use std::os::unix::fs::PermissionsExt;
        let old = self.permissions.mode();
        let is_executable = self.path.metadata()?.permissions().mode() & 0o100 != 0;
        let mode = if is_executable == (old & 0o100 != 0) {
            old
        } else if is_executable {
            old | (old & 0o444) >> 2
        } else {
            old & !0o111
        };
        fs::set_permissions(&self.path, Permissions::from_mode(mode))
    }

    #[cfg(not(unix))]
    fn keep_permissions(&self) -> io::Result<()> {
        fs::set_permissions(&self.path, self.permissions.clone())
    }

    fn restore(&self) -> io::Result<()> {
        if fs::read(&self.path).ok().as_ref() != Some(&self.bytes) {
            fs::create_dir_all(files::folder_of(&self.path))?;
            fs::write(&self.path, &self.bytes)?;
        }
        if self.path.metadata()?.permissions() != self.permissions {
            fs::set_permissions(&self.path, self.permissions.clone())?;
        }
        Ok(())
    }
}
