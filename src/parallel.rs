//! Using every core, where that pays.

use rayon::prelude::*;

/// Maps in order. With fewer than `worth_it` items, starting threads would cost more than they save.
pub fn map<T: Send, U: Send>(items: Vec<T>, worth_it: usize, f: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < worth_it { items.into_iter().map(f).collect() } else { items.into_par_iter().map(f).collect() }
}

/// Maps batch after batch, and hands the results to `take` in order while the next batch is being mapped.
pub fn stream<T: Send, U: Send, E>(
    mut batches: impl Iterator<Item = Vec<T>>,
    worth_it: usize,
    f: impl Fn(T) -> U + Sync,
    mut take: impl FnMut(U) -> Result<(), E>,
) -> Result<(), E> {
    let mut ready = map(batches.next().unwrap_or_default(), worth_it, &f);
    for batch in batches {
        let previous = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = map(batch, worth_it, &f));
            previous.into_iter().try_for_each(&mut take)
        })?;
    }
    ready.into_iter().try_for_each(take)
}
