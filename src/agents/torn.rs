//! What is left of the records that a crash tore, in a file whose records name their parents.
//!
//! A record names its parent near its start, so that part often survives. Without it a gap can only
//! be bridged to the record before it in the file, which may be one that the user rewound.

use std::ops::Range;

use serde::de::IgnoredAny;

use crate::base::error::Result;
use crate::base::key::Key;
use crate::io::jsonl::decode;
use crate::io::source::Source;

/// How many torn records in a row are followed.
const MAX_IN_A_ROW: usize = 8;

/// In the file's order.
#[derive(Default)]
pub struct TornRecords(Vec<Torn>);

struct Torn {
    offset: u64,
    parent: Key,
}

impl TornRecords {
    /// `parent_key` is the name of the member that holds a record's parent.
    pub fn find(source: &Source, parent_key: &str) -> Result<Self> {
        let quoted_key = format!("\"{parent_key}\"");
        let mut torn = Vec::new();
        source.find_forward(|block| {
            for line in block.lines() {
                let text = decode(line.bytes);
                if serde_json::from_str::<IgnoredAny>(&text).is_err()
                    && let Some(parent) = string_after(&quoted_key, &text)
                {
                    torn.push(Torn {
                        offset: line.offset,
                        parent: Key::of(parent),
                    });
                }
            }
            None::<()>
        })?;
        Ok(Self(torn))
    }

    /// The parent of the last torn record within `offsets` whose parent `exists`.
    pub fn parent_within(&self, offsets: Range<u64>, exists: impl Fn(Key) -> bool) -> Option<Key> {
        let before_end = &self.0[..self.0.partition_point(|torn| torn.offset < offsets.end)];
        let last_first = before_end.iter().rev().take(MAX_IN_A_ROW);
        last_first
            .take_while(|torn| torn.offset >= offsets.start)
            .map(|torn| torn.parent)
            .find(|parent| exists(*parent))
    }
}

fn string_after<'a>(quoted_key: &str, json: &'a str) -> Option<&'a str> {
    let (_, rest) = json.split_once(quoted_key)?;
    let value = rest.trim_start().strip_prefix(':')?.trim_start();
    let (text, _) = value.strip_prefix('"')?.split_once('"')?;
    Some(text)
}
