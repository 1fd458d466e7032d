//! Using every core, where that pays.

use rayon::prelude::*;

/// Maps `items` and keeps their order. With fewer than `min_parallel` of them it stays on this
/// thread, because starting others would cost more than they save.
pub fn map<T: Send, U: Send>(
    items: Vec<T>,
    min_parallel: usize,
    work: impl Fn(T) -> U + Sync + Send,
) -> Vec<U> {
    if items.len() < min_parallel {
        items.into_iter().map(work).collect()
    } else {
        items.into_par_iter().map(work).collect()
    }
}

/// Like [`map`], for work that can fail. The first error in the items' order is returned.
pub fn try_map<T: Send, U: Send, E: Send>(
    items: Vec<T>,
    min_parallel: usize,
    work: impl Fn(T) -> Result<U, E> + Sync + Send,
) -> Result<Vec<U>, E> {
    map(items, min_parallel, work).into_iter().collect()
}

/// Maps one batch after another. While the next batch is being mapped, `take` is handed the
/// results of the last one, in order.
pub fn stream<T: Send, U: Send, E>(
    mut batches: impl Iterator<Item = Vec<T>>,
    min_parallel: usize,
    work: impl Fn(T) -> U + Sync,
    mut take: impl FnMut(U) -> Result<(), E>,
) -> Result<(), E> {
    let mut ready = map(batches.next().unwrap_or_default(), min_parallel, &work);
    for batch in batches {
        let previous = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = map(batch, min_parallel, &work));
            previous.into_iter().try_for_each(&mut take)
        })?;
    }
    ready.into_iter().try_for_each(take)
}
