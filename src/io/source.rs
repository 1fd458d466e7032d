//! A file's bytes, readable at any offset from any thread.
//!
//! A compressed or UTF-16 file is unpacked when it is opened, so its readers see plain UTF-8.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::SpooledData;

use super::unpack::{self, Extent};
use crate::base::error::{Error, Result};
use crate::base::time::Time;

pub struct Source {
    path: PathBuf,
    /// Fixed at opening, so a file that is still being written reads as it was then.
    size: u64,
    modified: Option<Time>,
    bytes: Bytes,
    is_torn: bool,
}

enum Bytes {
    InFile(File),
    InMemory(Vec<u8>),
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_part(path, Extent::Whole)
    }

    /// Opens a file for its first line only. A compressed one is unpacked no further.
    pub fn open_start(path: &Path) -> Result<Self> {
        Self::open_part(path, Extent::FirstLine)
    }

    /// Opens a file for its last few lines only.
    pub fn open_end(path: &Path) -> Result<Self> {
        Self::open_part(path, Extent::LastLines)
    }

    fn open_part(path: &Path, extent: Extent) -> Result<Self> {
        let failed = |cause| Error::reading(path, cause);
        // Opening a FIFO would wait for a writer, so look first.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(Error::bad_file(path, "it is not a regular file"));
        }
        let file = File::open(path).map_err(failed)?;
        let size = metadata.len();
        let mut magic = [0; 4];
        read_at(&file, &mut magic[..size.min(4) as usize], 0).map_err(failed)?;
        let unpacked = unpack::if_packed(&file, magic, size, extent).map_err(failed)?;

        let mut source = Self {
            path: path.to_owned(),
            size,
            modified: metadata.modified().ok().and_then(Time::from_system),
            bytes: Bytes::InFile(file),
            is_torn: false,
        };
        if let Some(unpacked) = unpacked {
            source.size = unpacked.size;
            source.is_torn = unpacked.is_torn;
            source.bytes = match unpacked.data {
                SpooledData::OnDisk(file) => Bytes::InFile(file),
                SpooledData::InMemory(bytes) => Bytes::InMemory(bytes.into_inner()),
            };
        }
        Ok(source)
    }

    /// Bytes that are in no file. `path` is only what errors call them.
    pub fn from_bytes(path: &Path, bytes: Vec<u8>) -> Self {
        Self {
            path: path.to_owned(),
            size: bytes.len() as u64,
            modified: None,
            bytes: Bytes::InMemory(bytes),
            is_torn: false,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn modified(&self) -> Option<Time> {
        self.modified.clone()
    }

    /// Whether compressed data broke off before its end.
    pub fn is_torn(&self) -> bool {
        self.is_torn
    }

    /// The whole file as text, without a byte order mark.
    pub fn text(&self) -> Result<String> {
        self.start_as_text(self.size)
    }

    /// The same for at most the first `max` bytes.
    pub fn start_as_text(&self, max: u64) -> Result<String> {
        self.read_start(max, |bytes| encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }

    /// Whether the first visible character opens a JSON object.
    pub fn opens_with_object(&self) -> Result<bool> {
        self.read_start(256, |start| {
            start.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'{')
        })
    }

    /// Lends at most the first `max` bytes to `with`.
    pub fn read_start<T>(&self, max: u64, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.read(0..self.size.min(max), with)
    }

    /// Lends the bytes in `range` to `with`.
    pub fn read<T>(&self, range: Range<u64>, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let file = match &self.bytes {
            Bytes::InFile(file) => file,
            Bytes::InMemory(bytes) => {
                return Ok(with(&bytes[range.start as usize..range.end as usize]));
            }
        };
        // Fresh pages cost more than the read that fills them, so each thread keeps its buffers.
        thread_local!(static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) });
        let mut buffer = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let len = (range.end - range.start) as usize;
        if buffer.len() < len {
            buffer = vec![0; len.next_power_of_two()];
        }
        read_at(file, &mut buffer[..len], range.start).map_err(|cause| self.failure(cause))?;
        let value = with(&buffer[..len]);
        SPARE.with_borrow_mut(|spare| spare.push(buffer));
        Ok(value)
    }

    /// The error for a record that is no longer where it was found.
    pub fn rewritten(&self) -> Error {
        Error::unreadable(&self.path, "it was rewritten while it was being read")
    }

    fn failure(&self, cause: io::Error) -> Error {
        if cause.kind() == io::ErrorKind::UnexpectedEof {
            Error::unreadable(&self.path, "it shrank while it was being read")
        } else {
            Error::reading(&self.path, cause)
        }
    }
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_at(file: &File, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
    while !buffer.is_empty() {
        let count = std::os::windows::fs::FileExt::seek_read(file, buffer, offset)?;
        if count == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[count..];
        offset += count as u64;
    }
    Ok(())
}
