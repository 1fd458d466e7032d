//! Files that cannot be read in place: compressed ones, and UTF-16.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use tempfile::{SpooledData, SpooledTempFile};

pub const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// More than this goes to a temporary file with no name, so that memory stays flat.
const IN_MEMORY_BYTES: usize = 16 << 20;
const MAX_BYTES: u64 = 8 << 30;
/// Transcripts shrink by a factor of 5 to 50. One that claims this much more, and is large, is a bomb.
const MAX_RATIO: u64 = 1000;
const ANY_RATIO_BYTES: u64 = 256 << 20;
const END_BYTES: u64 = 64 << 10;

pub struct Unpacked {
    pub data: SpooledData,
    pub len: u64,
    /// Whether compressed data ended in the middle, or was damaged.
    pub is_torn: bool,
}

pub fn utf16(mut file: &File) -> io::Result<Unpacked> {
    file.rewind()?;
    spool(encoding_rs_io::DecodeReaderBytes::new(file), MAX_BYTES, u64::MAX)
}

/// Every frame, or with a smaller `wanted` just the first line, of up to that many bytes.
pub fn zstd(mut file: &File, size: u64, wanted: u64) -> io::Result<Unpacked> {
    file.rewind()?;
    let limit = size.saturating_mul(MAX_RATIO).clamp(ANY_RATIO_BYTES, MAX_BYTES);
    spool(zstd::Decoder::new(file)?, limit, wanted)
}

/// The last few frames, if any starts near the end.
pub fn zstd_end(mut file: &File, size: u64) -> io::Result<Option<Unpacked>> {
    let mut end = Vec::new();
    file.seek(SeekFrom::Start(size.saturating_sub(END_BYTES)))?;
    file.take(END_BYTES).read_to_end(&mut end)?;
    let Some(start) = memchr::memmem::rfind_iter(&end, &ZSTD_MAGIC).take(6).last() else { return Ok(None) };
    let unpacked = spool(zstd::Decoder::with_buffer(&end[start..])?, ANY_RATIO_BYTES, u64::MAX)?;
    Ok(Some(unpacked).filter(|unpacked| !unpacked.is_torn))
}

fn spool(mut reader: impl Read, limit: u64, wanted: u64) -> io::Result<Unpacked> {
    let (mut spool, mut buffer) = (SpooledTempFile::new(IN_MEMORY_BYTES), vec![0; 32 << 10]);
    let (mut len, mut is_torn) = (0, false);
    while len < wanted {
        let count = reader.read(&mut buffer).inspect_err(|_| is_torn = true).unwrap_or(0);
        len += count as u64;
        if len > limit {
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {} MiB for a file of its size",
                limit >> 20
            )));
        }
        spool.write_all(&buffer[..count])?;
        if count == 0 || (wanted < u64::MAX && buffer[..count].contains(&b'\n')) {
            break;
        }
    }
    Ok(Unpacked { data: spool.into_inner(), len, is_torn })
}
