//! Streaming the records of a JSON Lines file, with recovery from damage.

mod blocks;
mod repair;

use std::borrow::Cow;

use memchr::memmem::Finder;

pub use blocks::{Block, MAX_LINE_BYTES};
pub use repair::decode;

use super::source::Source;
use crate::base::error::Result;
use crate::base::parallel;
use crate::base::warning::{Code, Warnings};
use blocks::BLOCK_BYTES;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// Below this many blocks, starting threads costs more than they save.
const MIN_PARALLEL_BLOCKS: usize = 8;
/// How many blocks are parsed before their records are handed on.
const BLOCKS_PER_BATCH: u64 = 48;
/// A header that is not among this many first lines is given up on.
const MAX_LINES_TO_HEADER: usize = 32;

/// Where a record is in its file.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub offset: u64,
    pub len: u32,
}

/// The JSON Lines of one format.
///
/// Each method takes a function that parses a record. If that fails, the line counts as damaged,
/// and whatever whole records it holds are tried instead.
#[derive(Clone, Copy)]
pub struct JsonLines {
    /// Keys that the format's records have, and that the objects inside them lack. In a torn
    /// line, they tell a whole record from a piece of the broken one.
    pub record_keys: &'static [&'static str],
}

impl JsonLines {
    /// Parses every record, on all cores if the file is large, and hands the results to `take` in
    /// the file's order.
    pub fn scan<T: Send>(
        self,
        source: &Source,
        parse: impl Fn(&str, Span) -> serde_json::Result<T> + Sync,
        mut take: impl FnMut(T),
    ) -> Result<Damage> {
        let parse_block = |number: u64| {
            let range = number * BLOCK_BYTES..source.size().min((number + 1) * BLOCK_BYTES);
            source.lines_starting_in(range, |block, lost_long_line| {
                let mut damage = Damage {
                    too_long: lost_long_line.into(),
                    ..Damage::default()
                };
                let mut records = Vec::new();
                for line in block.lines() {
                    self.read_line(line, &mut damage, &mut |json, span| {
                        records.push(parse(json, span)?);
                        Ok(())
                    });
                }
                (records, damage)
            })
        };
        let block_count = source.size().div_ceil(BLOCK_BYTES);
        let batches = (0..block_count)
            .step_by(BLOCKS_PER_BATCH as usize)
            .map(|first| (first..block_count.min(first + BLOCKS_PER_BATCH)).collect());

        let mut total = Damage {
            is_torn: source.is_torn(),
            ..Damage::default()
        };
        parallel::stream(batches, MIN_PARALLEL_BLOCKS, parse_block, |parsed| {
            let (records, damage) = parsed?;
            for record in records {
                take(record);
            }
            total.malformed += damage.malformed;
            total.repaired += damage.repaired;
            total.too_long += damage.too_long;
            Ok(())
        })?;
        Ok(total)
    }

    /// Parses the records of one line, in order. Only a damaged line has more than one.
    pub fn records<T>(
        self,
        line: Block,
        mut parse: impl FnMut(&str) -> serde_json::Result<T>,
    ) -> Vec<T> {
        let mut records = Vec::new();
        self.read_line(line, &mut Damage::default(), &mut |json, _| {
            records.push(parse(json)?);
            Ok(())
        });
        records
    }

    /// The first answer that `ask` has for a record.
    pub fn first<T>(
        self,
        source: &Source,
        mut ask: impl FnMut(&str) -> serde_json::Result<Option<T>>,
    ) -> Result<Option<T>> {
        source.find_forward(|block| {
            let mut lines = block.lines();
            lines.find_map(|line| self.records(line, &mut ask).into_iter().flatten().next())
        })
    }

    /// The same, but only the first few lines are tried. This tells one format from another.
    pub fn header<T>(self, source: &Source, ask: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        let parse = |json: &str| ask(json).ok_or_else(|| serde::de::Error::custom("no header"));
        let mut header = None;
        let mut tried = 0;
        source.find_forward(|block| {
            for line in block
                .lines()
                .filter(|line| !line.bytes.trim_ascii().is_empty())
            {
                header = self.records(line, parse).into_iter().next();
                tried += 1;
                if header.is_some() || tried >= MAX_LINES_TO_HEADER {
                    return Some(());
                }
            }
            None
        })?;
        Ok(header)
    }

    /// The last answer that `ask` has for a record.
    pub fn last<T>(
        self,
        source: &Source,
        mut ask: impl FnMut(&str) -> serde_json::Result<Option<T>>,
    ) -> Result<Option<T>> {
        source.find_backward(|block| {
            let mut lines = block.lines().rev();
            lines.find_map(|line| {
                self.records(line, &mut ask)
                    .into_iter()
                    .flatten()
                    .next_back()
            })
        })
    }

    /// The same, but only the lines that hold `needle` are parsed.
    pub fn last_with<T>(
        self,
        source: &Source,
        needle: &str,
        mut ask: impl FnMut(&str) -> serde_json::Result<Option<T>>,
    ) -> Result<Option<T>> {
        let needle = Finder::new(needle);
        source.find_backward(|block| {
            let lines = block.lines_with(&needle);
            lines
                .flat_map(|line| self.records(line, &mut ask))
                .flatten()
                .last()
        })
    }

    fn read_line(
        self,
        line: Block,
        damage: &mut Damage,
        take: &mut dyn FnMut(&str, Span) -> serde_json::Result<()>,
    ) {
        let body = line
            .bytes
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(line.bytes);
        let body = body.trim_ascii_start();
        if body.is_empty() {
            return;
        }
        let line = line.slice(line.bytes.len() - body.len()..line.bytes.len());
        if body.starts_with(b"{") {
            let json = decode(body);
            if take(&json, line.span()).is_ok() {
                if matches!(json, Cow::Owned(_)) {
                    damage.repaired += 1;
                }
                return;
            }
        }

        let salvage = repair::salvage(body, self.record_keys);
        let mut lost = salvage.lost;
        for range in salvage.records {
            let record = line.slice(range);
            if take(&decode(record.bytes), record.span()).is_err() {
                lost += 1;
            }
        }
        if lost == 0 {
            damage.repaired += 1;
        }
        damage.malformed += lost;
    }
}

impl Source {
    /// Parses the record that a scan found at `span`.
    pub fn record<T>(
        &self,
        span: Span,
        parse: impl FnOnce(&str) -> serde_json::Result<T>,
    ) -> Result<T> {
        let range = span.offset..span.offset + u64::from(span.len);
        let parsed = self.read(range, |bytes| parse(&decode(bytes)))?;
        parsed.map_err(|_| self.rewritten())
    }
}

/// What was wrong with a file's bytes. The numbers count records or lines.
#[derive(Clone, Copy, Default)]
#[must_use = "damage has to be reported"]
pub struct Damage {
    pub malformed: usize,
    repaired: usize,
    too_long: usize,
    is_torn: bool,
}

impl Damage {
    pub fn report(self, warnings: &mut Warnings) {
        warnings.add_count(
            Code::MalformedRecordsSkipped,
            self.malformed,
            "Skipped {} malformed transcript record(s).",
        );
        warnings.add_count(
            Code::DamagedRecordsRepaired,
            self.repaired,
            "Recovered the records of {} damaged line(s): joined, padded with NUL or not valid \
             Unicode.",
        );
        warnings.add_count(
            Code::OversizedRecordsSkipped,
            self.too_long,
            &format!(
                "Skipped {{}} line(s) over the {} MiB limit.",
                MAX_LINE_BYTES >> 20
            ),
        );
        if self.is_torn {
            warnings.add(
                Code::CompressedDataTorn,
                "The compressed file breaks off or is damaged. What comes after that is lost.",
            );
        }
    }
}
