//! A range of turns, as users write it.

use std::ops::Range;
use std::str::FromStr;

use crate::base::error::{self, Error};
use crate::handoff::Argument;
use crate::safety::Trusted;

/// Turn numbers, inclusive at both ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TurnRange {
    first: usize,
    last: usize,
}

impl TurnRange {
    pub const ALL: Self = Self {
        first: 1,
        last: usize::MAX,
    };

    /// Its turns' indexes, in a history of `count` turns.
    pub fn indexes(self, count: usize) -> error::Result<Range<usize>> {
        if self.first > count.max(1) {
            let message = format!("there is no turn {}: the session has {count}", self.first);
            return Err(Error::bad_input(message));
        }
        Ok(self.first - 1..self.last.min(count))
    }

    pub fn as_argument(self) -> Argument {
        let range = if self.last == usize::MAX {
            Trusted::fill("{}..", &[&self.first])
        } else {
            Trusted::fill("{}..{}", &[&self.first, &self.last])
        };
        Argument::Text("turns", range)
    }
}

impl FromStr for TurnRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |part: &str| part.parse().map_err(|_| "expected A..B, A.., ..B or A");
        let range = match text.split_once("..") {
            None => Self {
                first: number(text)?,
                last: number(text)?,
            },
            Some((first, last)) => Self {
                first: if first.is_empty() { 1 } else { number(first)? },
                last: if last.is_empty() {
                    usize::MAX
                } else {
                    number(last)?
                },
            },
        };
        if range.first == 0 {
            return Err("turns count from 1");
        }
        if range.first > range.last {
            return Err("the range ends before it starts");
        }
        Ok(range)
    }
}
