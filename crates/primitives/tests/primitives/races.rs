//! The kernels in which workgroups wait for each other, run again and again and checked on the GPU.

use warpweft_primitives::{
    Add, Buffer, Gpu, Job, Scan, Sort,
    internal::Tuning,
    runtime::{AdapterKind, Kernel},
};

use crate::{Outcome, data::*};

on_both!(no_run_differs);

/// Counts the words that differ, and spoils them all for the next run.
const COMPARE: &str = "
    @group(0) @binding(0) var<storage, read_write> found: array<u32>;
    @group(0) @binding(1) var<storage> expected: array<u32>;
    @group(0) @binding(2) var<storage, read_write> wrong: atomic<u32>;

    @compute @workgroup_size(256)
    fn main(@builtin(local_invocation_index) thread: u32, @builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
        let index = thread + 256 * (id.x + grid.x * (id.y + grid.y * id.z));
        if index >= arrayLength(&expected) { return; }
        if found[index] != expected[index] { atomicAdd(&wrong, 1u); }
        found[index] = ~expected[index];
    }";

fn no_run_differs(gpu: &Gpu) -> Outcome {
    // Only hardware has enough workgroups in flight for thousands of runs to be worth their time.
    let (len, runs) = if gpu.info().kind == AdapterKind::Software { (50_001, 4) } else { (3_000_003, 2000) };
    // The comparing kernel must fit the grid.
    let len = len.min(255 * gpu.capabilities().max_groups.min(64).pow(3) as usize);
    let (compare, output) = (Kernel::new(gpu, "compare", COMPARE)?, Buffer::<u32>::zeros(len as u64)?);
    let repeat = |job: Job, expected: Vec<u32>| -> Outcome {
        let (expected, wrong) = (Buffer::from_vec(expected), Buffer::<u32>::zeros(1)?);
        for run in 0..runs {
            // With no patience, fallbacks race with the owners of their tiles.
            let (stall, patience) = [(0, None), (0, Some(0)), (0, None), (7, Some(1))][run % 4];
            job.clone()
                .tuned(Tuning { sweep: Some(true), stall, patience, ..Tuning::default() })
                .execute(gpu)?;
            compare
                .threads(len as u64)
                .bind("found", &output)
                .bind("expected", &expected)
                .bind("wrong", &wrong)
                .run()?;
        }
        assert_eq!(wrong.to_vec()?, [0], "{job:?}");
        Ok(())
    };

    let keys = random(len, |rng| rng.u32(..) & rng.u32(..));
    repeat(Scan::new(Add).of(&buffer(&keys), &output), sums(&keys, false))?;
    repeat(Sort::new().argsort(&buffer(&keys), &output), argsort(&keys, false))?;
    let floats = Scan::new(Add).of(&buffer(&random(len, |rng| rng.f32() - 0.4)), &output.cast()?);
    floats.execute(gpu)?;
    repeat(floats, output.to_vec()?)
}
