//! When a session was last worked in, going by the end of its file.
//!
//! The file's own time will not do, as it changes with each letter of a draft.

use memchr::memmem;

use crate::base::error::Result;
use crate::base::time::Time;
use crate::io::source::Source;

/// Within a string the quotes would be escaped, so these are found only as names of members.
const KEYS: [&str; 4] = [
    "\"completedAt\":",
    "\"creationDate\":",
    "\"lastMessageDate\":",
    "\"timestamp\":",
];
const FIRST_STRETCH_BYTES: u64 = 16 << 10;
/// A tool's data may have a time in seconds, or in some smaller unit.
const DIGITS_OF_MILLISECONDS: usize = 13;

pub fn last(source: &Source) -> Result<Option<Time>> {
    let mut stretch = FIRST_STRETCH_BYTES;
    loop {
        let start = source.size().saturating_sub(stretch);
        let latest = source.read(start..source.size(), latest_in)?;
        if latest.is_some() || start == 0 {
            return Ok(latest.or(source.modified()));
        }
        stretch *= 8;
    }
}

fn latest_in(bytes: &[u8]) -> Option<Time> {
    let mut latest = None;
    for key in KEYS {
        for at in memmem::find_iter(bytes, key) {
            latest = latest.max(milliseconds_at(&bytes[at + key.len()..]));
        }
    }
    Time::from_millis(latest?)
}

fn milliseconds_at(bytes: &[u8]) -> Option<i64> {
    let mut words = bytes.trim_ascii_start().split(|it| !it.is_ascii_digit());
    let digits = words
        .next()
        .filter(|it| it.len() == DIGITS_OF_MILLISECONDS)?;
    str::from_utf8(digits).ok()?.parse().ok()
}
