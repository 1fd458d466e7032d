//! Cutting a file into blocks of whole lines, without holding more than one block at a time.

use std::ops::Range;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::Span;
use crate::base::error::Result;
use crate::io::source::Source;

/// A longer line is skipped. The longest that people report have 13 MB.
pub const MAX_LINE_BYTES: u64 = 64 << 20;
/// Small enough to stay in a core's cache between being read and being searched.
pub const BLOCK_BYTES: u64 = 128 << 10;
/// The size of a first look. Most lines end within it.
const PROBE_BYTES: u64 = 4 << 10;

/// Whole lines, and where they start in the file.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub offset: u64,
    pub bytes: &'a [u8],
}

impl<'a> Block<'a> {
    pub fn lines(self) -> impl DoubleEndedIterator<Item = Block<'a>> {
        Lines { rest: self }
    }

    /// The line that holds the byte at `at`.
    pub fn line_at(self, at: usize) -> Block<'a> {
        let start = memrchr(b'\n', &self.bytes[..at]).map_or(0, |newline| newline + 1);
        let end = memchr(b'\n', &self.bytes[at..]).map_or(self.bytes.len(), |len| at + len);
        self.slice(start..end)
    }

    /// Each line that holds `needle`, once.
    pub fn lines_with(self, needle: &'a Finder) -> impl Iterator<Item = Block<'a>> {
        let mut from = 0;
        std::iter::from_fn(move || {
            let line = self.line_at(from + needle.find(&self.bytes[from..])?);
            from = (line.offset - self.offset) as usize + line.bytes.len();
            Some(line)
        })
    }

    pub(super) fn slice(self, range: Range<usize>) -> Self {
        Self {
            offset: self.offset + range.start as u64,
            bytes: &self.bytes[range],
        }
    }

    pub(super) fn span(self) -> Span {
        Span {
            offset: self.offset,
            len: self.bytes.len() as u32,
        }
    }
}

struct Lines<'a> {
    rest: Block<'a>,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Block<'a>;

    fn next(&mut self) -> Option<Block<'a>> {
        let len = self.rest.bytes.len();
        if len == 0 {
            return None;
        }
        let end = memchr(b'\n', self.rest.bytes).unwrap_or(len);
        let line = self.rest.slice(0..end);
        self.rest = self.rest.slice(len.min(end + 1)..len);
        Some(line)
    }
}

impl DoubleEndedIterator for Lines<'_> {
    fn next_back(&mut self) -> Option<Self::Item> {
        let len = self.rest.bytes.len();
        if len == 0 {
            return None;
        }
        let newline = memrchr(b'\n', self.rest.bytes);
        let line = self.rest.slice(newline.map_or(0, |at| at + 1)..len);
        self.rest = self.rest.slice(0..newline.unwrap_or(0));
        Some(line)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// The line break that a search in this direction meets first.
    fn nearest_break(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Forward => memchr(b'\n', bytes),
            Self::Backward => memrchr(b'\n', bytes),
        }
    }

    /// The line break that it meets last.
    fn farthest_break(self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Forward => memrchr(b'\n', bytes),
            Self::Backward => memchr(b'\n', bytes),
        }
    }

    /// The bytes that it passes on its way to the line break at `at`.
    fn up_to(self, at: usize, bytes: &[u8]) -> Range<usize> {
        match self {
            Self::Forward => 0..at,
            Self::Backward => at + 1..bytes.len(),
        }
    }
}

/// What came of looking at one window of a file.
enum Look<T> {
    Answered(T),
    /// This many bytes were passed, and a line break follows them.
    Passed(usize),
    NoLineBreak,
}

impl Source {
    /// Lends the lines that start within `range` to `with`, and tells it whether the last one was
    /// left out for its length. Ranges that tile the file give each line once, in any order.
    pub(super) fn lines_starting_in<T>(
        &self,
        range: Range<u64>,
        with: impl FnOnce(Block, bool) -> T,
    ) -> Result<T> {
        // The byte before the range tells whether a line starts right at the range's start.
        let from = range.start.saturating_sub(1);
        let last_line_end = self.end_of_last_line(&range)?;
        self.read(from..last_line_end.unwrap_or(range.end), |bytes| {
            let block = Block {
                offset: from,
                bytes,
            };
            // A line starts within the range if one of these bytes is the break before it.
            let before_starts = &bytes[..(range.end - 1 - from) as usize];
            let first_start = match range.start {
                0 => Some(0),
                _ => memchr(b'\n', before_starts).map(|newline| newline + 1),
            };
            let Some(first_start) = first_start else {
                return with(block.slice(0..0), false);
            };
            if last_line_end.is_some() {
                return with(block.slice(first_start..bytes.len()), false);
            }
            let last_start = memrchr(b'\n', before_starts).map_or(0, |newline| newline + 1);
            with(block.slice(first_start..last_start), true)
        })
    }

    /// Where the line that runs through the last byte of `range` ends.
    ///
    /// It gives up on a line that is too long. It also gives up on a long one that began before
    /// the range, as following that from every range inside it would take quadratic time.
    fn end_of_last_line(&self, range: &Range<u64>) -> Result<Option<u64>> {
        let last = range.end - 1;
        let mut from = last;
        let mut step = PROBE_BYTES;
        while from + 1 < self.size() {
            let to = self.size().min(from + step);
            if let Some(len) = self.read(from..to, |bytes| memchr(b'\n', bytes))? {
                return Ok(Some(from + len as u64));
            }
            if to > last + MAX_LINE_BYTES {
                return Ok(None);
            }
            // The step passes this size once, so the range is searched once.
            if step == BLOCK_BYTES / 2 && range.start > 0 {
                let line_start = self.read(range.start - 1..last, |bytes| memchr(b'\n', bytes))?;
                if line_start.is_none() {
                    return Ok(None);
                }
            }
            from = to;
            step = BLOCK_BYTES.min(step * 2);
        }
        Ok(Some(self.size()))
    }

    /// Visits blocks from the file's start until `visit` has its answer.
    pub fn find_forward<T>(&self, visit: impl FnMut(Block) -> Option<T>) -> Result<Option<T>> {
        self.find(Direction::Forward, visit)
    }

    /// Visits blocks from the file's end until `visit` has its answer.
    pub fn find_backward<T>(&self, visit: impl FnMut(Block) -> Option<T>) -> Result<Option<T>> {
        self.find(Direction::Backward, visit)
    }

    /// Whether any of `needles` is on some line.
    pub fn contains_any(&self, needles: &[&str]) -> Result<bool> {
        let finders: Vec<Finder> = needles.iter().map(Finder::new).collect();
        let found =
            self.find_forward(|block| finders.iter().find_map(|finder| finder.find(block.bytes)))?;
        Ok(found.is_some())
    }

    fn find<T>(
        &self,
        direction: Direction,
        mut visit: impl FnMut(Block) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut passed = 0;
        // The window starts small, because the first few lines answer most questions.
        let mut window = PROBE_BYTES;
        let mut is_skipping_line = false;
        while passed < self.size() {
            let len = window.min(self.size() - passed);
            let is_last_window = passed + len == self.size();
            let offset = match direction {
                Direction::Forward => passed,
                Direction::Backward => self.size() - passed - len,
            };
            let look = self.read(offset..offset + len, |bytes| {
                if is_skipping_line {
                    return match direction.nearest_break(bytes) {
                        Some(at) => Look::Passed(direction.up_to(at, bytes).len()),
                        None => Look::NoLineBreak,
                    };
                }
                let whole_lines = match direction.farthest_break(bytes) {
                    _ if is_last_window => 0..bytes.len(),
                    Some(at) => direction.up_to(at, bytes),
                    None => return Look::NoLineBreak,
                };
                match visit(Block { offset, bytes }.slice(whole_lines.clone())) {
                    Some(answer) => Look::Answered(answer),
                    None => Look::Passed(whole_lines.len()),
                }
            })?;
            match look {
                Look::Answered(answer) => return Ok(Some(answer)),
                Look::Passed(count) => {
                    passed += count as u64 + 1;
                    window = BLOCK_BYTES.min(4 * window);
                    is_skipping_line = false;
                }
                Look::NoLineBreak if is_skipping_line || window >= MAX_LINE_BYTES => {
                    passed += len;
                    window = BLOCK_BYTES;
                    is_skipping_line = true;
                }
                Look::NoLineBreak => window = MAX_LINE_BYTES.min(4 * window),
            }
        }
        Ok(None)
    }
}
