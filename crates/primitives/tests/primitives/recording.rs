//! Work in someone else's encoder and buffers, and what a job costs besides time.

use warpweft_primitives::{
    Add, Buffer, Clock, Gpu, Job, Scan, Sort,
    runtime::{
        GpuConfig, Profile,
        wgpu31::{device, queue},
    },
    wgpu31::{Record, import, wgpu, wgpu::BufferUsages as Usage},
};

use crate::{
    Outcome,
    data::*,
    devices::{SPLIT, config, open, sort_plans},
};

on_both!(
    recordings_are_independent,
    plain_wgpu_buffers_need_only_storage,
    a_capture_replays_on_new_data,
    jobs_are_timed
);

fn recorded(gpu: &Gpu, job: &Job) -> warpweft_primitives::Result<wgpu::CommandBuffer> {
    let mut encoder = device(gpu).create_command_encoder(&Default::default());
    job.record(gpu, &mut encoder).map(|()| encoder.finish())
}

fn recordings_are_independent(gpu: &Gpu) -> Outcome {
    let inputs = [9000, 9001, 9002].map(samples::<u32>);
    let outputs = [9000, 9001, 9002].map(|len| Buffer::zeros(len).unwrap());
    let sorts = [Sort::new(), Sort::new().descending(), Sort::new()];
    let [first, second, dropped] = [0, 1, 2].map(|at| {
        recorded(gpu, &sorts[at].keys(&buffer(&inputs[at]), &outputs[at]).tuned(sort_plans()[1])).unwrap()
    });
    holds(&outputs[0], &[0; 9000]);

    // Other work in between must not be lent their scratch or their inputs.
    let other = buffer(&inputs[1]);
    Sort::new().keys(&other, &other).execute(gpu)?;
    gpu.flush()?;
    drop(dropped);
    queue(gpu).submit([second, first]);
    holds(&outputs[0], &take(&inputs[0], &argsort(&inputs[0], false)));
    holds(&outputs[1], &take(&inputs[1], &argsort(&inputs[1], true)));
    holds(&outputs[2], &[0; 9002]);
    Ok(())
}

fn plain_wgpu_buffers_need_only_storage(gpu: &Gpu) -> Outcome {
    // Its size is no multiple of 16 bytes, so its last items cannot be bound as a vector.
    let items = samples::<u32>(20_003);
    let plain = |usage| {
        device(gpu).create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4 * 20_003,
            usage,
            mapped_at_creation: false,
        })
    };
    let (theirs, output) = (import(gpu, &plain(Usage::STORAGE))?, untouched(items.len()));
    Scan::new(Add).of(&buffer(&items), &theirs).execute(gpu)?;
    Sort::new().keys(&theirs, &theirs).execute(gpu)?;
    Scan::new(Add).of(&theirs, &output).execute(gpu)?;
    let mut expected = sums(&items, false);
    expected.sort_unstable();
    holds(&output, &sums(&expected, false));

    // The caller's own next submission sees what a job wrote.
    let (written, copied) =
        (plain(Usage::STORAGE | Usage::COPY_SRC), plain(Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST));
    Scan::new(Add).of(&buffer(&items), &import(gpu, &written)?).execute(gpu)?;
    let mut encoder = device(gpu).create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(&written, 0, &copied, 0, None);
    queue(gpu).submit([encoder.finish()]);
    holds(&import(gpu, &copied)?, &sums(&items, false));
    refused(import::<u32>(gpu, &plain(Usage::VERTEX)), "lacks the usage STORAGE");
    Ok(())
}

#[test]
fn a_plain_wgpu_buffer_may_be_larger_than_a_binding() -> Outcome {
    plain_wgpu_buffers_need_only_storage(&SPLIT)
}

fn a_capture_replays_on_new_data(gpu: &Gpu) -> Outcome {
    let (keys, totals) = (buffer(&samples::<u32>(20_000)), untouched(20_000));
    let (capture, ()) = gpu.capture(|| {
        Sort::new().keys(&keys, &keys).tuned(sort_plans()[1]).execute(gpu)?;
        Scan::new(Add).of(&keys, &totals).execute(gpu)
    })?;
    let mut fresh = random(20_000, |rng| rng.u32(..));
    keys.write(&fresh)?;
    capture.replay()?;
    fresh.sort_unstable();
    holds(&totals, &sums(&fresh, false));
    Ok(())
}

fn jobs_are_timed(gpu: &Gpu) -> Outcome {
    let (input, output) = (buffer(&[1u32; 5000]), untouched(5000));
    for clock in [Clock::Gpu, Clock::Cpu] {
        let timing = Scan::new(Add).exclusive().of(&input, &output).time(gpu, clock)?;
        assert_eq!(timing.clock, if gpu.capabilities().timestamps { clock } else { Clock::Cpu });
        assert!(!timing.busy.is_zero());
    }
    holds(&output, &(0..5000).collect::<Vec<_>>());
    Ok(())
}

fn scratch_is_small_and_made_once(config: GpuConfig) -> Outcome {
    const LEN: u64 = 1 << 18;
    let gpu = open(config);
    let (input, output) =
        (Buffer::upload(&gpu, &samples::<u32>(LEN as usize))?, Buffer::upload(&gpu, &[0; LEN as usize])?);
    let sorts = sort_plans().map(|plan| (Sort::new().keys(&input, &output).tuned(plan), 1.1));
    for (job, share) in [(Scan::new(Add).of(&input, &output), 0.01)].iter().chain(&sorts[..2]) {
        gpu.trim()?;
        let frame = || {
            job.execute(&gpu)?;
            queue(&gpu).submit([recorded(&gpu, job)?]);
            gpu.synchronize().map(|()| gpu.stats())
        };
        let (warm, later) = (frame()?, frame()?);
        assert_eq!(
            (warm.memory.allocations, warm.pipelines.created),
            (later.memory.allocations, later.pipelines.created)
        );
        let scratch = later.memory.peak_live - 8 * LEN;
        assert!((scratch as f64) < share * (4 * LEN) as f64, "{job:?} took {scratch} bytes");
    }
    Ok(())
}

#[test]
fn scratch_is_small_and_made_once_on_every_profile() -> Outcome {
    [Profile::Full, Profile::Baseline]
        .into_iter()
        .try_for_each(|profile| scratch_is_small_and_made_once(config().profile(profile)))
}
