//! The pool and its budget.

use warpweft_runtime::{Buffer, Error, Gpu, GpuConfig, MemoryStats, Result};

use crate::sample_kernels::{Accumulate, Affine};
use crate::{Outcome, refused};

on_both_profiles!(
    the_device_works_after_a_budget_error,
    a_refused_spanning_buffer_holds_nothing,
    like_sizes_share_memory,
    idle_memory_gives_way_under_pending_work,
    a_loop_settles_beside_a_block_lent_too_large,
    trimming_keeps_what_is_live,
    the_peak_stays_near_the_live_peak,
);

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

fn allocate(gpu: &Gpu, bytes: u64) -> Result<Buffer<u32>> {
    let buffer = Buffer::zeros(bytes / 4)?;
    buffer.to_gpu(gpu).map(|()| buffer)
}

fn the_device_works_after_a_budget_error(config: GpuConfig) -> Outcome {
    let gpu = config.memory_budget(MIB).open()?;
    let (kernel, held) = (Affine::new(&gpu)?, allocate(&gpu, 768 * KIB)?);
    kernel.run(&held, 0, 4)?;

    let waiting = Buffer::from_vec(vec![1; 128 << 10]);
    let error =
        refused(kernel.run(&waiting, 2, 0), "512 KiB asked for with 768 KiB in use, of a budget of 1 MiB");
    assert!(matches!(error, Error::OverBudget { budget: MIB, .. }));
    assert_eq!((waiting.gpu(), gpu.stats().memory.live), (None, 768 * KIB));
    assert!(held.to_vec()?.iter().all(|&value| value == 4));

    drop(held);
    kernel.run(&waiting, 2, 0)?;
    assert!(waiting.to_vec()?.iter().all(|&value| value == 2));
    assert!(gpu.stats().memory.peak_reserved <= MIB);
    Ok(())
}

fn a_refused_spanning_buffer_holds_nothing(config: GpuConfig) -> Outcome {
    let gpu = config.memory_budget(64 * KIB).max_buffer_bytes(4 * KIB).open()?;
    for bytes in [65 * KIB, 1 << 60] {
        assert!(matches!(allocate(&gpu, bytes), Err(Error::OverBudget { .. })));
    }
    assert_eq!(gpu.stats().memory.reserved, 0);
    assert_eq!(allocate(&gpu, 64 * KIB)?.to_vec()?, vec![0; 16 << 10]);
    Ok(())
}

fn a_loop_settles_beside_a_block_lent_too_large(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    drop([allocate(&gpu, 16 * MIB)?, allocate(&gpu, 16 * MIB)?, allocate(&gpu, 16 * MIB)?]);
    let _held = [allocate(&gpu, 10 * MIB)?, allocate(&gpu, 8 * MIB)?];
    gpu.trim()?;
    let turn = || [2 * MIB, 64 * KIB].into_iter().try_for_each(|bytes| allocate(&gpu, bytes).map(drop));
    turn()?;
    let MemoryStats { allocations, reserved, live, .. } = gpu.stats().memory;
    assert!(reserved > live + 8 * MIB, "{reserved} bytes hold {live}");
    (0..3).try_for_each(|_| turn())?;
    assert_eq!(gpu.stats().memory.allocations, allocations);
    Ok(())
}

fn like_sizes_share_memory(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    for bytes in (1000..1024).map(|kib| kib * KIB) {
        let _buffer = allocate(&gpu, bytes)?;
        assert_eq!(gpu.stats().memory.live, bytes);
    }
    let memory = gpu.stats().memory;
    assert_eq!((memory.allocations, memory.reuses, memory.live, memory.reserved), (1, 23, 0, MIB));
    Ok(())
}

fn idle_memory_gives_way_under_pending_work(config: GpuConfig) -> Outcome {
    let gpu = config.memory_budget(MIB).open()?;
    let (kernel, sums) = (Accumulate::new(&gpu)?, Buffer::zeros(4)?);
    for kib in [600, 700, 800, 900] {
        kernel.call(&Buffer::upload(&gpu, &vec![kib; 256 * kib as usize])?, &sums).run()?;
    }
    assert_eq!(sums.to_vec()?, [3000; 4]);
    assert!(gpu.stats().memory.peak_reserved <= MIB);
    Ok(())
}

fn trimming_keeps_what_is_live(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let sums = allocate(&gpu, KIB)?;
    Accumulate::new(&gpu)?.call(&Buffer::upload(&gpu, &[3; 1024])?, &sums).run()?;
    assert_eq!(gpu.stats().memory.reserved, 5 * KIB);

    gpu.trim()?;
    let memory = gpu.stats().memory;
    assert_eq!([memory.live, memory.reserved, memory.peak_live, memory.peak_reserved], [KIB; 4]);
    assert_eq!(sums.to_vec()?, [3; 256]);
    Ok(())
}

fn the_peak_stays_near_the_live_peak(config: GpuConfig) -> Outcome {
    for seed in 0..12 {
        let (gpu, mut random) = (config.clone().open()?, fastrand::Rng::with_seed(seed));
        let mut held: [Option<Buffer<u32>>; 12] = Default::default();
        let mut peak = 0;
        // Sizes drift upwards, as a growing sequence's do, so that old blocks stop fitting.
        for step in 0..300 {
            let slot = random.usize(..held.len());
            held[slot] = None;
            held[slot] = Some(allocate(&gpu, random.u64(16..512 + 4 * step) * KIB)?);
            peak = peak.max(held.iter().flatten().map(|buffer| 4 * buffer.len()).sum());
        }
        let memory = gpu.stats().memory;
        assert_eq!(memory.peak_live, peak);
        assert!(memory.peak_reserved as f64 <= 1.3 * peak as f64, "seed {seed}: {memory:?}");
    }
    Ok(())
}
