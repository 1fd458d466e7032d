//! The bytes that are left, and a record of what did not fit.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use crate::safety::{Inert, Trusted};

/// Shorter than this, a text no longer says anything, so other texts are dropped instead.
pub const MIN_USEFUL: usize = 200;
/// About what a label such as `Request, turn 12:` takes.
pub const LABEL: usize = 22;

/// What `text` takes in a prompt, where each of its lines is quoted.
pub fn cost(text: &str) -> usize {
    let line_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    text.len() + 2 * line_breaks + 3
}

/// `text` at a cost of at most `room`, with `head_percent` of that from its start.
pub fn shorten(text: &Inert, room: usize, head_percent: usize) -> Inert {
    if cost(text) <= room {
        return text.clone();
    }
    let bytes = (room as u64 * text.len() as u64 / cost(text) as u64) as usize;
    text.shortened(bytes, bytes * head_percent / 100)
}

/// A rank for [`Budget::keep`].
pub fn as_listed<T>(position: usize, _: &T) -> usize {
    position
}

/// A rank for [`Budget::keep`].
pub fn newest_first<T>(position: usize, _: &T) -> Reverse<usize> {
    Reverse(position)
}

pub struct Budget {
    pub left: usize,
    /// The limit on the whole prompt, of which optional parts get fixed shares.
    pub max_bytes: usize,
    omitted: Vec<(Trusted, RangeInclusive<usize>)>,
}

impl Budget {
    pub fn new(allowance: usize, max_bytes: usize) -> Self {
        Self {
            left: allowance,
            max_bytes,
            omitted: Vec::new(),
        }
    }

    pub fn spend(&mut self, cost: usize) {
        self.left = self.left.saturating_sub(cost);
    }

    /// Records that `count` of something, which is in `turns`, was left out. `what` has a `{}` for
    /// the count.
    pub fn omit(
        &mut self,
        what: &'static str,
        count: usize,
        turns: impl IntoIterator<Item = usize>,
    ) {
        let turns: Vec<usize> = turns.into_iter().collect();
        if count > 0
            && let Some(first) = turns.iter().min()
            && let Some(last) = turns.iter().max()
        {
            let what = Trusted::fill(what, &[&count]);
            self.omitted.push((what, *first..=*last));
        }
    }

    /// Records that each of `items` was left out.
    pub fn omit_each<T>(&mut self, what: &'static str, items: &[T], turn: impl Fn(&T) -> usize) {
        self.omit(what, items.len(), items.iter().map(turn));
    }

    /// What was left out, each with the turns that hold it.
    pub fn into_omitted(self) -> Vec<(Trusted, RangeInclusive<usize>)> {
        self.omitted
    }

    /// Keeps as many of `items` as fit in `room`, lowest `rank` first, and returns the others.
    /// Both stay in their order.
    pub fn keep<T, R: Ord>(
        &mut self,
        items: &mut Vec<T>,
        room: usize,
        cost: impl Fn(&T) -> usize,
        rank: impl Fn(usize, &T) -> R,
    ) -> Vec<T> {
        let mut by_rank: Vec<usize> = (0..items.len()).collect();
        by_rank.sort_by_key(|at| rank(*at, &items[*at]));
        let mut fits = vec![false; items.len()];
        let mut room = room.min(self.left);
        for at in by_rank {
            let cost = cost(&items[at]);
            if cost > room {
                break;
            }
            room -= cost;
            self.spend(cost);
            fits[at] = true;
        }

        let mut dropped = Vec::new();
        for (item, fits) in std::mem::take(items).into_iter().zip(fits) {
            if fits {
                items.push(item);
            } else {
                dropped.push(item);
            }
        }
        dropped
    }
}
