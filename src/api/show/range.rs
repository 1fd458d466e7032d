//! A range of turns, as users write it.

use std::str::FromStr;

/// Turn numbers, inclusive at both ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TurnRange {
    pub(super) first: usize,
    pub(super) last: usize,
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
