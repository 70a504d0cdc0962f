//! The CPU's threads. A page has only one.

#[cfg(not(target_family = "wasm"))]
pub(crate) fn count() -> usize {
    rayon::current_num_threads()
}

#[cfg(target_family = "wasm")]
pub(crate) fn count() -> usize {
    1
}

/// What `work` makes of each item, in order. A single item wakes no thread.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    use rayon::prelude::*;
    let items: Vec<T> = items.into_iter().collect();
    match items.len() {
        1 => items.into_iter().map(work).collect(),
        _ => items.into_par_iter().map(&work).collect(),
    }
}

#[cfg(target_family = "wasm")]
pub(crate) fn map<T, R>(items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R) -> Vec<R> {
    items.into_iter().map(work).collect()
}

/// How many of `len` items make a task, if each costs about as much as `weight` additions: enough to be worth handing
/// to a thread, and few enough that every thread gets several.
pub(crate) fn share(len: usize, weight: usize) -> usize {
    const LEAST_WORK: usize = 1 << 16;
    len.div_ceil(4 * count()).max(LEAST_WORK.div_ceil(weight.max(1)))
}
