//! Using every core, where that pays.

use rayon::prelude::*;

/// Maps in order. With fewer than `worth_it` items, starting threads would cost more than they save.
pub fn map<T: Send, U: Send>(items: Vec<T>, worth_it: usize, f: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < worth_it { items.into_iter().map(f).collect() } else { items.into_par_iter().map(f).collect() }
}
