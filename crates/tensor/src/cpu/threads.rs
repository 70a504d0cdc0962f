//! Sharing work among threads. A browser has one.

/// About the number of elements that is worth a task of its own.
pub(super) const GRAIN: usize = 1 << 15;

/// The number of threads that share a large job.
pub(super) fn count() -> usize {
    #[cfg(not(target_family = "wasm"))]
    return rayon::current_num_threads();
    #[cfg(target_family = "wasm")]
    1
}

/// Calls `task` on each run of `chunk` elements of `out`, with the position of its first.
pub(super) fn for_chunks<T: Send>(out: &mut [T], chunk: usize, task: &(dyn Fn(usize, &mut [T]) + Sync)) {
    let chunk = chunk.max(1);
    // Waking the pool costs about as much as a task.
    #[cfg(not(target_family = "wasm"))]
    if out.len() > chunk && count() > 1 {
        use rayon::prelude::*;
        return out.par_chunks_mut(chunk).enumerate().for_each(|(index, part)| task(index * chunk, part));
    }
    out.chunks_mut(chunk).enumerate().for_each(|(index, part)| task(index * chunk, part));
}
