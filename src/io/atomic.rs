//! Writing so that a reader sees all of a change or none of it.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use tempfile::NamedTempFile;

use super::files::{self, Entry, folder_of};
use super::source::Source;
use crate::base::error::{Error, Result};
use crate::base::warning::Warnings;

const BUFFER_BYTES: usize = 256 << 10;
const DRAFT_PREFIX: &str = ".reader-";
const DRAFT_LETTERS: usize = 6;
const DRAFT_SUFFIX: &str = ".tmp";

/// A file that only its owner can read, which takes its name once it is complete and on disk.
///
/// Its errors give only the kind of their cause, as the full text names the temporary file.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
}

impl Draft {
    /// `folder` must be on the same file system as the final name.
    pub fn new(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        remove_abandoned_drafts(folder);
        let file = locked_file_in(folder).map_err(|cause| Error::writing(folder, cause.kind()))?;
        Ok(Self {
            file: BufWriter::with_capacity(BUFFER_BYTES, file),
        })
    }

    /// A draft beside `path` that holds `bytes`.
    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut draft = Self::new(folder_of(path))?;
        draft
            .write_all(bytes)
            .map_err(|cause| Error::writing(path, cause.kind()))?;
        Ok(draft)
    }

    /// Takes the first of `paths` that is free, and returns it. Returns nothing if all are taken.
    pub fn create(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Result<Option<PathBuf>> {
        let synced = self.sync();
        let (mut file, _) = self.file.into_parts();
        for path in paths {
            if let Err(cause) = &synced {
                return Err(Error::writing(&path, cause.kind()));
            }
            create_folder(folder_of(&path))?;
            match file.persist_noclobber(&path) {
                Ok(_) => {
                    sync_folder_of(&path);
                    return Ok(Some(path));
                }
                Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => {
                    file = failure.file;
                }
                Err(failure) => return Err(Error::writing(&path, failure.error.kind())),
            }
        }
        Ok(None)
    }

    /// Takes the place of whatever is at `path`.
    pub fn replace(mut self, path: &Path) -> Result<()> {
        self.sync()
            .map_err(|cause| Error::writing(path, cause.kind()))?;
        let (file, _) = self.file.into_parts();
        file.persist(path)
            .map_err(|failure| Error::writing(path, failure.error))?;
        sync_folder_of(path);
        Ok(())
    }

    fn sync(&mut self) -> io::Result<()> {
        self.file.flush()?;
        sync(self.file.get_ref().as_file())
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// A new temporary file. Its lock shows that it is in use, and ends with this process.
fn locked_file_in(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let file = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .rand_bytes(DRAFT_LETTERS)
            .suffix(DRAFT_SUFFIX)
            .tempfile_in(folder)?;
        // Where there are no locks, nobody else can get one and take the file for abandoned.
        let _ = file.as_file().lock();
        // Another process may have done that just before the lock.
        if file.path().try_exists()? {
            return Ok(file);
        }
    }
}

/// Removes the drafts that killed runs left in `folder`. One that will not go does no harm.
pub fn remove_abandoned_drafts(folder: &Path) {
    // A batch writes thousands of files to one folder, and one look at it is enough.
    static SWEPT: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let mut swept = SWEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if !swept.insert(folder.to_owned()) {
        return;
    }
    for Entry { name, path } in files::entries(folder, &mut Warnings::default()) {
        if is_draft_name(&name)
            && path.is_file()
            && let Ok(file) = File::open(&path)
            && file.try_lock_shared().is_ok()
        {
            let _ = fs::remove_file(path);
        }
    }
}

fn is_draft_name(name: &str) -> bool {
    name.strip_prefix(DRAFT_PREFIX)
        .and_then(|rest| rest.strip_suffix(DRAFT_SUFFIX))
        .is_some_and(|letters| letters.len() == DRAFT_LETTERS)
}

/// Adds to a file that a client may be adding to as well. The system keeps one write whole.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = OpenOptions::new().append(true).create(true).open(path)?;
        file.write_all(bytes)?;
        sync(&file)
    };
    write().map_err(|cause| Error::writing(path, cause))
}

/// Adds `line` on a line of its own, even if the file's last line was never ended.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    let opening = if ends_in_mid_line(path).unwrap_or(false) {
        "\n"
    } else {
        ""
    };
    append(path, format!("{opening}{line}\n").as_bytes())
}

fn ends_in_mid_line(path: &Path) -> Result<bool> {
    let source = Source::open(path)?;
    let last_byte = source.size().saturating_sub(1)..source.size();
    source.read(last_byte, |last| !last.is_empty() && last != b"\n")
}

fn create_folder(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(folder)
        .map_err(|cause| Error::writing(folder, cause))
}

/// Makes a new name survive a power cut. Not every system can open a folder, and the file is
/// whole either way, so a failure is ignored.
fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| sync(&folder));
}

/// On macOS `File::sync_all` also asks the drive to empty its cache, which SMB and FUSE refuse.
#[cfg(unix)]
fn sync(file: &File) -> io::Result<()> {
    Ok(rustix::fs::fsync(file)?)
}

#[cfg(not(unix))]
fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}
