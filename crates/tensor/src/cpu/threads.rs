//! Sharing work among threads. A browser has one.

/// About the number of elements that is worth a task of its own.
pub(super) const GRAIN: usize = 1 << 15;

/// Work on a part of an output, given the position of its first element. Buffers are not `Sync` in a browser.
#[cfg(not(target_family = "wasm"))]
pub(super) type Task<'a, T> = dyn Fn(usize, &mut [T]) + Sync + 'a;
#[cfg(target_family = "wasm")]
pub(super) type Task<'a, T> = dyn Fn(usize, &mut [T]) + 'a;

/// The number of threads that share a large job.
pub(super) fn count() -> usize {
    #[cfg(not(target_family = "wasm"))]
    return rayon::current_num_threads();
    #[cfg(target_family = "wasm")]
    1
}

/// Calls `task` on each run of `chunk` elements of `out`, with the position of its first.
pub(super) fn for_chunks<T: Send>(out: &mut [T], chunk: usize, task: &Task<'_, T>) {
    let chunk = chunk.max(1);
    #[cfg(not(target_family = "wasm"))]
    if out.len() > chunk && count() > 1 {
        use rayon::prelude::*;
        return out.par_chunks_mut(chunk).enumerate().for_each(|(index, part)| task(index * chunk, part));
    }
    out.chunks_mut(chunk).enumerate().for_each(|(index, part)| task(index * chunk, part));
}

/// Sorts `keys`, on all threads if they are many.
pub(super) fn sort<T: Ord + Send>(keys: &mut [T]) {
    #[cfg(not(target_family = "wasm"))]
    if keys.len() > GRAIN {
        return rayon::slice::ParallelSliceMut::par_sort_unstable(keys);
    }
    keys.sort_unstable();
}
