//! Writing so that a reader sees all of a change or none of it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::files::folder_of;
use super::source::Source;
use crate::base::error::{Error, Result};

const BUFFER_BYTES: usize = 256 << 10;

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
        let file = tempfile::Builder::new()
            .prefix(".reader-")
            .suffix(".tmp")
            .tempfile_in(folder)
            .map_err(|cause| Error::writing(folder, cause.kind()))?;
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
        self.file.get_ref().as_file().sync_all()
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

/// Adds to a file that a client may be adding to as well. The system keeps one write whole.
pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = OpenOptions::new().append(true).create(true).open(path)?;
        file.write_all(bytes)?;
        file.sync_data()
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
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}
