//! Cutting a file into blocks of whole lines, without holding more than one at a time.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::Source;
use crate::error::Result;

/// A longer line is skipped. The longest that people report are 13 MB.
pub const MAX_LINE_BYTES: u64 = 64 << 20;
/// Most lines end within this.
const PROBE_BYTES: u64 = 4 << 10;
/// Small enough to stay in a core's cache between being read and being searched.
pub const BLOCK_BYTES: u64 = 128 << 10;

/// Whole lines, and where they start in the file.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
}

impl<'a> Block<'a> {
    pub fn lines(self) -> impl DoubleEndedIterator<Item = Block<'a>> {
        Lines(self)
    }

    /// The line that holds the byte at `at`.
    pub fn line_at(self, at: usize) -> Block<'a> {
        let start = memrchr(b'\n', &self.bytes[..at]).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', &self.bytes[at..]).map_or(self.bytes.len(), |len| at + len);
        self.slice(start..end)
    }

    /// Each line that holds `needle`, once.
    pub fn lines_with(self, needle: &'a memchr::memmem::Finder) -> impl Iterator<Item = Block<'a>> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let line = self.line_at(from + needle.find(&self.bytes[from..])?);
            from = (line.offset - self.offset) as usize + line.bytes.len();
            Some(line)
        })
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        Self { offset: self.offset + range.start as u64, bytes: &self.bytes[range] }
    }
}

struct Lines<'a>(Block<'a>);

impl<'a> Iterator for Lines<'a> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        let (rest, len) = (self.0, self.0.bytes.len());
        let end = memchr(b'\n', rest.bytes).unwrap_or(len);
        self.0 = rest.slice(len.min(end + 1)..len);
        (len > 0).then(|| rest.slice(0..end))
    }
}

impl DoubleEndedIterator for Lines<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let (rest, len) = (self.0, self.0.bytes.len());
        let newline = memrchr(b'\n', rest.bytes);
        self.0 = rest.slice(0..newline.unwrap_or(0));
        (len > 0).then(|| rest.slice(newline.map_or(0, |at| at + 1)..len))
    }
}

impl Source {
    /// Lends the lines that start within `range` to `with`, and says whether the last was left out
    /// for its length. Ranges that tile the file give each line once, in any order.
    pub fn lines_starting_in<T>(&self, range: Range<u64>, with: impl FnOnce(Block, bool) -> T) -> Result<T> {
        // One byte earlier tells whether a line starts right at the range's start.
        let from = range.start.saturating_sub(1);
        let last = range.end - 1;
        let ending = self.line_end(last, last + MAX_LINE_BYTES, range.start)?;
        self.read(from..ending.unwrap_or(range.end), |bytes| {
            let inside = &bytes[..(last - from) as usize];
            let block = Block { offset: from, bytes };
            let first = if range.start == 0 { Some(0) } else { memchr(b'\n', inside).map(|newline| newline + 1) };
            match (first, ending) {
                (None, _) => with(block.slice(0..0), false),
                (Some(first), Some(_)) => with(block.slice(first..bytes.len()), false),
                (Some(first), None) => {
                    with(block.slice(first..memrchr(b'\n', inside).map_or(0, |newline| newline + 1)), true)
                }
            }
        })
    }

    /// Where the line that runs through `last` ends. Nothing if that is past `limit`, or if the line
    /// began before `start`: following it from every range inside it would take quadratic time.
    fn line_end(&self, last: u64, limit: u64, start: u64) -> Result<Option<u64>> {
        let (mut from, mut step) = (last, PROBE_BYTES);
        while from + 1 < self.size() {
            let to = self.size().min(from + step);
            if let Some(len) = self.read(from..to, |bytes| memchr(b'\n', bytes))? {
                return Ok(Some(from + len as u64));
            }
            let began_earlier = || self.read(start - 1..last, |bytes| memchr(b'\n', bytes).is_none());
            if to > limit || (step == BLOCK_BYTES / 2 && start > 0 && began_earlier()?) {
                return Ok(None);
            }
            (from, step) = (to, BLOCK_BYTES.min(step * 2));
        }
        Ok(Some(self.size()))
    }

    /// Visits blocks from the file's start until `visit` has its answer.
    pub fn find_forward<T>(&self, visit: impl FnMut(Block) -> Option<T>) -> Result<Option<T>> {
        self.find(false, visit)
    }

    /// Visits blocks from the file's end until `visit` has its answer.
    pub fn find_backward<T>(&self, visit: impl FnMut(Block) -> Option<T>) -> Result<Option<T>> {
        self.find(true, visit)
    }

    /// Blocks are small at first, because most questions are answered by the first few lines.
    fn find<T>(&self, backward: bool, mut visit: impl FnMut(Block) -> Option<T>) -> Result<Option<T>> {
        let (mut done, mut size, mut in_long_line) = (0, PROBE_BYTES, false);
        while done < self.size() {
            let len = size.min(self.size() - done);
            let offset = if backward { self.size() - done - len } else { done };
            let step = self.read(offset..offset + len, |bytes| {
                // The window's whole lines end at its farthest line break, and a skipped line at its nearest.
                let newline = if backward != in_long_line { memchr(b'\n', bytes) } else { memrchr(b'\n', bytes) };
                let lines = match newline {
                    _ if done + len == self.size() && !in_long_line => 0..bytes.len(),
                    Some(at) if backward => at + 1..bytes.len(),
                    at => 0..at?,
                };
                Some((
                    lines.len() as u64,
                    (!in_long_line).then(|| visit(Block { offset, bytes }.slice(lines))).flatten(),
                ))
            })?;
            (done, size, in_long_line) = match step {
                Some((_, Some(answer))) => return Ok(Some(answer)),
                Some((len, None)) => (done + len + 1, BLOCK_BYTES.min(4 * size), false),
                None if in_long_line || size >= MAX_LINE_BYTES => (done + len, BLOCK_BYTES, true),
                None => (done, MAX_LINE_BYTES.min(4 * size), false),
            };
        }
        Ok(None)
    }
}
