//! Streaming the records of a JSON Lines file, with recovery from damage.

mod blocks;
mod repair;
mod source;
mod unpack;

use std::borrow::Cow;

pub use blocks::Block;
pub use repair::decode;
pub use source::Source;

use crate::error::{Error, Result};
use crate::parallel;
use crate::session::Place;
use crate::warning::Warnings;
use blocks::{BLOCK_BYTES, MAX_LINE_BYTES};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// Below this many blocks, starting threads costs more than they save.
const MIN_PARALLEL_BLOCKS: usize = 8;
/// How many blocks' results wait to be put in order at most.
const BLOCKS_AT_ONCE: u64 = 48;

/// What went wrong in a file's bytes.
#[derive(Clone, Copy, Default)]
pub struct Damage {
    pub malformed: usize,
    repaired: usize,
    too_long: usize,
    is_torn: bool,
}

impl Damage {
    pub fn report(self, warnings: &mut Warnings) {
        warnings.malformed_records(self.malformed);
        warnings.count(
            "damaged_records_repaired",
            self.repaired,
            "Recovered the records of {} damaged line(s): joined, padded with NUL or not valid Unicode.",
        );
        if self.is_torn {
            warnings.add(
                "compressed_data_torn",
                "The compressed file breaks off or is damaged. What comes after that is lost.",
            );
        }
        let limit = MAX_LINE_BYTES >> 20;
        warnings.count(
            "oversized_records_skipped",
            self.too_long,
            &format!("Skipped {{}} line(s) over the {limit} MiB limit."),
        );
    }
}

/// A JSON Lines format, known by the keys that its records have and the objects inside them lack.
#[derive(Clone, Copy)]
pub struct Format(pub &'static [&'static str]);

impl Format {
    /// Parses every record, on all cores if the file is large, and hands the results to `each` in order.
    pub fn scan<T: Send>(
        self,
        source: &Source,
        parse: impl Fn(&str, Place) -> serde_json::Result<T> + Sync,
        mut each: impl FnMut(T),
    ) -> Result<Damage> {
        let read_block = |number: u64| {
            let range = number * BLOCK_BYTES..source.size().min((number + 1) * BLOCK_BYTES);
            source.lines_starting_in(range, |block, too_long| {
                let mut damage = Damage { too_long: too_long.into(), ..Damage::default() };
                let mut items = Vec::new();
                for line in block.lines() {
                    self.read_line(line, &mut damage, &mut |json, place| {
                        parse(json, place).map(|item| items.push(item))
                    });
                }
                (items, damage)
            })
        };
        let blocks = source.size().div_ceil(BLOCK_BYTES);
        let mut total = Damage { is_torn: source.is_torn, ..Damage::default() };
        let batch = |first: u64| (first..blocks.min(first + BLOCKS_AT_ONCE)).collect();
        let batches = (0..blocks).step_by(BLOCKS_AT_ONCE as usize).map(batch);
        parallel::stream(batches, MIN_PARALLEL_BLOCKS, read_block, |result| {
            result.map(|(items, damage)| {
                items.into_iter().for_each(&mut each);
                total.malformed += damage.malformed;
                total.repaired += damage.repaired;
                total.too_long += damage.too_long;
            })
        })?;
        Ok(total)
    }

    /// Parses the records of one line, in order.
    pub fn records<T>(self, line: Block, mut parse: impl FnMut(&str) -> serde_json::Result<T>) -> Vec<T> {
        let mut items = Vec::new();
        self.read_line(line, &mut Damage::default(), &mut |json, _| parse(json).map(|item| items.push(item)));
        items
    }

    /// What `ask` says of the first record that it has an answer for.
    pub fn first<T>(
        self,
        source: &Source,
        mut ask: impl FnMut(&str) -> serde_json::Result<Option<T>>,
    ) -> Result<Option<T>> {
        source.find_forward(|block| {
            block.lines().find_map(|line| self.records(line, &mut ask).into_iter().flatten().next())
        })
    }

    /// The same for a header, which is given up on if it is not among the first few lines.
    pub fn first_of_few<T>(self, source: &Source, ask: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        const FEW: usize = 32;
        let mut tried = 0;
        let answer = source.find_forward(|block| {
            block.lines().filter(|line| !line.bytes.trim_ascii().is_empty()).find_map(|line| {
                tried += 1;
                let answer = self
                    .records(line, |json| ask(json).ok_or_else(|| serde::de::Error::custom("no answer")))
                    .into_iter()
                    .next();
                (answer.is_some() || tried >= FEW).then_some(answer)
            })
        });
        Ok(answer?.flatten())
    }

    /// What `ask` says of the last record that it has an answer for.
    pub fn last<T>(
        self,
        source: &Source,
        mut ask: impl FnMut(&str) -> serde_json::Result<Option<T>>,
    ) -> Result<Option<T>> {
        source.find_backward(|block| {
            block.lines().rev().find_map(|line| self.records(line, &mut ask).into_iter().flatten().next_back())
        })
    }

    /// The same, but only lines that hold `needle` are parsed.
    pub fn last_with<T>(
        self,
        source: &Source,
        needle: &str,
        mut ask: impl FnMut(&str) -> serde_json::Result<Option<T>>,
    ) -> Result<Option<T>> {
        let needle = memchr::memmem::Finder::new(needle);
        source.find_backward(|block| {
            block.lines_with(&needle).flat_map(|line| self.records(line, &mut ask)).flatten().last()
        })
    }

    fn read_line(self, line: Block, damage: &mut Damage, take: &mut dyn FnMut(&str, Place) -> serde_json::Result<()>) {
        let body = line.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line.bytes).trim_ascii_start();
        if body.is_empty() {
            return;
        }
        let line = line.slice(line.bytes.len() - body.len()..line.bytes.len());
        let mut try_record = |record: Block| {
            let text = decode(record.bytes);
            let place = Place { offset: record.offset, len: record.bytes.len() as u32, ..Place::default() };
            take(&text, place).ok().map(|()| matches!(text, Cow::Owned(_)))
        };
        if let Some(repaired) = body.starts_with(b"{").then(|| try_record(line)).flatten() {
            damage.repaired += usize::from(repaired);
            return;
        }
        let salvage = repair::salvage(body, self.0);
        let taken = salvage.records.iter().filter_map(|range| try_record(line.slice(range.clone()))).count();
        let lost = salvage.lost + salvage.records.len() - taken;
        damage.malformed += lost;
        damage.repaired += usize::from(lost == 0);
    }
}

impl Source {
    /// Parses the record that a scan found at `place`.
    pub fn record<T>(&self, place: Place, parse: impl FnOnce(&str) -> serde_json::Result<T>) -> Result<T> {
        self.read(place.offset..place.offset + u64::from(place.len), |bytes| parse(&decode(bytes)))?
            .map_err(|_| Error::reading(self.path(), "it was rewritten while it was being read"))
    }
}
