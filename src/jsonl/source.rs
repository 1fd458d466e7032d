//! A transcript's bytes, readable at any offset from any thread.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::time::Time;

/// The most that is held in memory for a file that cannot be read in place.
pub const MAX_DECODED_BYTES: u64 = 1 << 30;

pub struct Source {
    path: PathBuf,
    /// Fixed at opening, so a file that is still being written reads as it was then.
    len: u64,
    modified: Option<Time>,
    bytes: Bytes,
}

enum Bytes {
    InPlace(File),
    Decoded(Vec<u8>),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |cause| Error::reading(path, cause);
        // Opening a FIFO would wait for a writer, so look first.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(Error::reading(path, "it is not a regular file"));
        }
        let source = Self {
            path: path.to_owned(),
            len: metadata.len(),
            modified: metadata.modified().ok().and_then(Time::from_system),
            bytes: Bytes::InPlace(File::open(path).map_err(failed)?),
        };
        let encoding = source.read(0..source.len.min(4), encoding_rs::Encoding::for_bom)?;
        match encoding {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
                if source.len > MAX_DECODED_BYTES {
                    return Err(Error::reading(path, "it is UTF-16 and larger than the 1 GiB limit"));
                }
                let text = source.read(0..source.len, |bytes| encoding.decode(bytes).0.into_owned())?;
                Ok(Self { modified: source.modified, ..Self::from_bytes(path, text.into_bytes()) })
            }
            _ => Ok(source),
        }
    }

    pub fn from_bytes(path: &Path, bytes: Vec<u8>) -> Self {
        Self { path: path.to_owned(), len: bytes.len() as u64, modified: None, bytes: Bytes::Decoded(bytes) }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.len
    }

    pub fn modified(&self) -> Option<Time> {
        self.modified.clone()
    }

    /// The whole file as text, without a byte order mark.
    pub fn text(&self) -> Result<String> {
        self.read(0..self.len, |bytes| encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }

    /// Lends the bytes in `range` to `with`.
    pub fn read<T>(&self, range: Range<u64>, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let file = match &self.bytes {
            Bytes::Decoded(bytes) => return Ok(with(&bytes[range.start as usize..range.end as usize])),
            Bytes::InPlace(file) => file,
        };
        // Fresh pages cost more than the read that fills them, so each thread keeps its buffers.
        thread_local!(static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) });
        let mut buffer = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let len = (range.end - range.start) as usize;
        if buffer.len() < len {
            buffer = vec![0; len.next_power_of_two()];
        }
        read_at(file, &mut buffer[..len], range.start).map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => Error::reading(&self.path, "it shrank while it was being read"),
            _ => Error::reading(&self.path, cause),
        })?;
        let value = with(&buffer[..len]);
        SPARE.with_borrow_mut(|spare| spare.push(buffer));
        Ok(value)
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => (buffer, offset) = (&mut buffer[read..], offset + read as u64),
        }
    }
    Ok(())
}
