//! A transcript's bytes, readable at any offset from any thread.

use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::SpooledData;

use super::blocks::MAX_LINE_BYTES;
use super::unpack::{self, Unpacked};
use crate::error::{Error, Result};
use crate::time::Time;

pub struct Source {
    path: PathBuf,
    /// Fixed at opening, so a file that is still being written reads as it was then.
    len: u64,
    modified: Option<Time>,
    bytes: Bytes,
    /// Whether compressed data broke off before its end.
    pub(super) is_torn: bool,
}

enum Bytes {
    InPlace(File),
    Decoded(Vec<u8>),
}

/// How much of a compressed file is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Start,
    End,
    Whole,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_part(path, Extent::Whole)
    }

    /// For the first line only. A compressed file is unpacked no further.
    pub fn open_start(path: &Path) -> Result<Self> {
        Self::open_part(path, Extent::Start)
    }

    /// For the last few lines only.
    pub fn open_end(path: &Path) -> Result<Self> {
        Self::open_part(path, Extent::End)
    }

    fn open_part(path: &Path, extent: Extent) -> Result<Self> {
        let failed = |cause| Error::reading(path, cause);
        // Opening a FIFO would wait for a writer, so look first.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(Error::reading(path, "it is not a regular file"));
        }
        let (file, size, mut start) = (File::open(path).map_err(failed)?, metadata.len(), [0; 4]);
        read_at(&file, &mut start[..size.min(4) as usize], 0).map_err(failed)?;
        let unpacked = match start {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some(unpack::utf16(&file)),
            unpack::ZSTD_MAGIC => {
                let end = (extent == Extent::End).then(|| unpack::zstd_end(&file, size).transpose()).flatten();
                let wanted = if extent == Extent::Start { MAX_LINE_BYTES } else { u64::MAX };
                end.or_else(|| Some(unpack::zstd(&file, size, wanted)))
            }
            _ => None,
        };
        let (bytes, len, is_torn) = match unpacked.transpose().map_err(failed)? {
            None => (Bytes::InPlace(file), size, false),
            Some(Unpacked { data: SpooledData::OnDisk(file), len, is_torn }) => (Bytes::InPlace(file), len, is_torn),
            Some(Unpacked { data: SpooledData::InMemory(bytes), len, is_torn }) => {
                (Bytes::Decoded(bytes.into_inner()), len, is_torn)
            }
        };
        Ok(Self {
            path: path.to_owned(),
            len,
            modified: metadata.modified().ok().and_then(Time::from_system),
            bytes,
            is_torn,
        })
    }

    pub fn from_bytes(path: &Path, bytes: Vec<u8>) -> Self {
        Self {
            path: path.to_owned(),
            len: bytes.len() as u64,
            modified: None,
            bytes: Bytes::Decoded(bytes),
            is_torn: false,
        }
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

    /// Lends at most the first `max` bytes to `with`.
    pub fn read_start<T>(&self, max: u64, with: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.read(0..self.len.min(max), with)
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
