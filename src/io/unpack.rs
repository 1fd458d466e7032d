//! Files that cannot be read in place: compressed ones, and UTF-16.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::{SpooledData, SpooledTempFile};

use super::jsonl::MAX_LINE_BYTES;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// More than this goes to a temporary file with no name, so that memory stays flat.
const IN_MEMORY_BYTES: usize = 16 << 20;
const MAX_BYTES: u64 = 8 << 30;
/// Transcripts shrink by a factor of 5 to 50. A large one that claims this factor is a bomb.
const MAX_RATIO: u64 = 1000;
/// Up to this size, any factor is allowed.
const SMALL_BYTES: u64 = 256 << 20;
/// How far from a file's end its last frames are looked for, and how many of them are unpacked.
const END_BYTES: u64 = 64 << 10;
const END_FRAMES: usize = 6;

/// How much of a compressed file is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    FirstLine,
    LastLines,
    Whole,
}

pub struct Unpacked {
    pub data: SpooledData,
    pub size: u64,
    /// Whether the compressed data broke off, or was damaged.
    pub is_torn: bool,
}

/// Unpacks a file of `size` bytes that starts with `magic`. A plain file gives nothing.
pub fn if_packed(
    mut file: &File,
    magic: [u8; 4],
    size: u64,
    extent: Extent,
) -> io::Result<Option<Unpacked>> {
    match magic {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            file.rewind()?;
            let decoder = encoding_rs_io::DecodeReaderBytes::new(file);
            spool(decoder, MAX_BYTES, Extent::Whole).map(Some)
        }
        ZSTD_MAGIC => {
            if extent == Extent::LastLines
                && let Some(end) = last_frames(file, size)?
            {
                return Ok(Some(end));
            }
            file.rewind()?;
            let limit = size.saturating_mul(MAX_RATIO).clamp(SMALL_BYTES, MAX_BYTES);
            spool(zstd::Decoder::new(file)?, limit, extent).map(Some)
        }
        _ => Ok(None),
    }
}

/// The last few frames of a zstd file, if any starts near its end.
fn last_frames(mut file: &File, size: u64) -> io::Result<Option<Unpacked>> {
    let mut end = Vec::new();
    file.seek(SeekFrom::Start(size.saturating_sub(END_BYTES)))?;
    file.take(END_BYTES).read_to_end(&mut end)?;
    let frame_starts = memchr::memmem::rfind_iter(&end, &ZSTD_MAGIC);
    let Some(start) = frame_starts.take(END_FRAMES).last() else {
        return Ok(None);
    };
    let decoder = zstd::Decoder::with_buffer(&end[start..])?;
    let unpacked = spool(decoder, SMALL_BYTES, Extent::Whole)?;
    // The magic number can also occur by chance, in the middle of a frame.
    Ok(if unpacked.is_torn {
        None
    } else {
        Some(unpacked)
    })
}

fn spool(mut reader: impl Read, limit: u64, extent: Extent) -> io::Result<Unpacked> {
    let mut spool = SpooledTempFile::new(IN_MEMORY_BYTES);
    let mut buffer = vec![0; 32 << 10];
    let mut size = 0;
    let is_torn = loop {
        let Ok(count) = reader.read(&mut buffer) else {
            break true;
        };
        size += count as u64;
        if size > limit {
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {} MiB for a file of its size",
                limit >> 20
            )));
        }
        let chunk = &buffer[..count];
        spool.write_all(chunk)?;
        let has_first_line = || chunk.contains(&b'\n') || size >= MAX_LINE_BYTES;
        if chunk.is_empty() || (extent == Extent::FirstLine && has_first_line()) {
            break false;
        }
    };
    Ok(Unpacked {
        data: spool.into_inner(),
        size,
        is_torn,
    })
}
