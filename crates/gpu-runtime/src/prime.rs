//! Dispatching compiled pipelines on no work, so that their first real dispatch costs no more than later ones.
//!
//! Drivers leave part of a pipeline's cost until its first use, and some all of it: lavapipe only then generates code. The
//! recorder's first batches also allocate command buffers, descriptor pools and staging memory.

use std::sync::atomic::Ordering::Relaxed;

use crate::{
    Buffer, Gpu, Result,
    buffer::Access,
    pipeline::SlotKind,
    pool::ALIGN,
    recipe::Recipe,
    record::{Arg, Command, Dispatch, FIRST_BATCH, Words},
    task::Wait,
};

/// The dispatches of the first three batches after a wait. With no fewer, a run finds all their command buffers made.
const LEAST_DISPATCHES: usize = 7 * FIRST_BATCH;

/// How many of them write to fault flags, which a run then finds made too.
const FLAGGED: usize = 4;

/// Primes those of `recipes` that are compiled, wholly ours and not yet run, and waits for that.
///
/// Each gets one workgroup and parameters of zero. So `groups` is zero, and every shader of ours then returns before it
/// touches a buffer. Nothing like that is known of a caller's WGSL.
///
/// # Errors
/// As a launch.
pub async fn prime(gpu: &Gpu, recipes: impl IntoIterator<Item = &Recipe>, wait: Wait) -> Result<()> {
    let mut pipelines: Vec<_> =
        recipes.into_iter().filter_map(|recipe| gpu.0.pipelines.table.known(recipe)).collect();
    pipelines.retain(|pipeline| pipeline.is_compiled() && pipeline.wants_priming.swap(false, Relaxed));
    if pipelines.is_empty() || gpu.is_dry() {
        return Ok(());
    }
    let zeros = |bytes: u32| Words::from_elem(0, bytes as usize / 4);
    let count = pipelines.len().max(LEAST_DISPATCHES);
    for (index, pipeline) in pipelines.into_iter().cycle().take(count).enumerate() {
        let (signature, mut args) = (&pipeline.layout.signature, Vec::new());
        for slot in &signature.slots {
            args.push(match slot.kind {
                SlotKind::Value(bytes) => Arg::Value(zeros(bytes)),
                SlotKind::Write if index < FLAGGED => Arg::Flag(|_| String::new()),
                SlotKind::Write | SlotKind::Read => {
                    Arg::Exact(Buffer::<u8>::zeros(ALIGN)?.span, Access::Overwrite)
                }
            });
        }
        let immediates = zeros(signature.immediate_bytes);
        gpu.enqueue_borrowed(&Command::Dispatch(Dispatch {
            pipeline,
            args,
            immediates,
            grid: [1; 3],
            work: 1,
        }))?;
    }
    gpu.finish(wait).await
}
