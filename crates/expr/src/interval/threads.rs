//! Sharing the CPU's work among threads, where there are any.

#[cfg(not(target_family = "wasm"))]
use rayon::prelude::*;

/// Calls `work` on each run of `size` elements of `out`, with the run's number.
pub(crate) fn for_each_run<T: Send>(out: &mut [T], size: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    #[cfg(not(target_family = "wasm"))]
    let runs = out.par_chunks_mut(size);
    #[cfg(target_family = "wasm")]
    let runs = out.chunks_mut(size);
    runs.enumerate().for_each(|(number, run)| work(number, run));
}
