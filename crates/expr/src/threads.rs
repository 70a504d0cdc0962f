//! Sharing the CPU's work among threads, where there are any.

/// Calls `work` on each run of `size` elements of `out`, with the run's number.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn for_each_run<T: Send>(out: &mut [T], size: usize, work: impl Fn(usize, &mut [T]) + Sync) {
    use rayon::prelude::*;
    out.par_chunks_mut(size).enumerate().for_each(|(number, run)| work(number, run));
}

#[cfg(target_family = "wasm")]
pub(crate) fn for_each_run<T>(out: &mut [T], size: usize, work: impl Fn(usize, &mut [T])) {
    out.chunks_mut(size).enumerate().for_each(|(number, run)| work(number, run));
}
