//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

/// A file that only its owner can read, which takes its name once it is complete and on disk.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
}

impl Draft {
    /// `folder` must be on the same file system as the final name.
    pub fn new(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let file = tempfile::Builder::new().prefix(".reader-").suffix(".tmp").tempfile_in(folder);
        Ok(Self {
            file: BufWriter::with_capacity(256 << 10, file.map_err(|cause| Error::writing(folder, cause.kind()))?),
        })
    }

    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut draft = Self::new(folder_of(path))?;
        draft.write_all(bytes).map_err(|cause| Error::writing(path, cause.kind()))?;
        Ok(draft)
    }

    /// Takes the first of `paths` that is free. Nothing if all are taken.
    pub fn create<P: AsRef<Path>>(mut self, paths: impl IntoIterator<Item = P>) -> Result<Option<P>> {
        let synced = self.sync();
        let mut file = self.file.into_parts().0;
        for path in paths {
            let failed = |cause: &io::Error| Error::writing(path.as_ref(), cause.kind());
            synced.as_ref().map_err(failed)?;
            create_folder(folder_of(path.as_ref()))?;
            match file.persist_noclobber(&path) {
                Ok(_) => {
                    sync_folder(path.as_ref());
                    return Ok(Some(path));
                }
                Err(taken) if taken.error.kind() == io::ErrorKind::AlreadyExists => file = taken.file,
                Err(other) => return Err(failed(&other.error)),
            }
        }
        Ok(None)
    }

    pub fn replace(mut self, path: &Path) -> Result<()> {
        self.sync().map_err(|cause| Error::writing(path, cause.kind()))?;
        self.file.into_parts().0.persist(path).map_err(|failure| Error::writing(path, failure.error))?;
        sync_folder(path);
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

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_folder(folder: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|cause| Error::writing(folder, cause))
}

/// Makes the new name last. Not every system can open a folder, and the file is whole either way.
fn sync_folder(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}
