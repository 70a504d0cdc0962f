//! Recording work once and replaying it.

use warpweft_runtime::{Buffer, Error, GpuConfig};

use crate::sample_kernels::{Accumulate, Affine};
use crate::{Outcome, refused};

on_both_profiles!(
    a_replay_reads_what_varies_from_a_buffer,
    a_loop_is_encoded_ahead_and_still_heeds_what_changes,
    a_copy_between_host_buffers_is_captured,
    a_capture_pins_its_buffers,
    captures_nest,
    only_this_thread_and_device_are_captured,
    a_failed_capture_closes
);

fn a_replay_reads_what_varies_from_a_buffer(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (shift, add) = (Affine::new(&gpu)?, Accumulate::new(&gpu)?);
    let (digit, numbers) = (Buffer::from_vec(vec![1]), Buffer::zeros(2)?);
    // A misaligned slice, so that copies are replayed too.
    let number = numbers.slice(1..)?;
    let (append, ()) =
        gpu.capture(|| shift.run(&number, 10, 0).and_then(|()| add.call(&digit, &number).run()))?;
    for next in 2..=5 {
        digit.write(&[next])?;
        append.replay()?;
    }
    assert_eq!((numbers.to_vec()?, gpu.stats().dispatches), (vec![0, 12345], 10));
    Ok(())
}

fn a_loop_is_encoded_ahead_and_still_heeds_what_changes(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (affine, numbers, mut expected) =
        (Affine::new(&gpu)?, [Buffer::zeros(1)?, Buffer::zeros(1)?], [0u32; 2]);
    let mut turn = |index: usize, last_offset: u32| -> Outcome {
        for offset in (0..49).chain([last_offset]) {
            affine.run(&numbers[index], 3, offset)?;
            expected[index] = expected[index].wrapping_mul(3).wrapping_add(offset);
        }
        assert_eq!(numbers[index].to_vec()?, [expected[index]]);
        Ok(())
    };
    let start = std::time::Instant::now();
    while gpu.stats().encoded_ahead < 20 {
        assert!(start.elapsed().as_secs() < 60, "nothing was encoded ahead");
        turn(0, 7)?;
    }
    for (index, last_offset) in [(0, 8), (1, 7), (0, 7), (1, 9)] {
        turn(index, last_offset)?;
    }
    gpu.trim()?;
    turn(0, 7)
}

fn a_copy_between_host_buffers_is_captured(config: GpuConfig) -> Outcome {
    let (source, target) = (Buffer::from_vec(vec![1u32, 2]), Buffer::zeros(2)?);
    let (copy, ()) = config.open()?.capture(|| target.copy_from(&source))?;
    source.write(&[8, 9])?;
    copy.replay()?;
    assert_eq!(target.to_vec()?, [8, 9]);
    Ok(())
}

fn a_capture_pins_its_buffers(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (add, sums) = (Accumulate::new(&gpu)?, Buffer::zeros(64)?);
    let (capture, ()) = gpu.capture(|| add.call(&Buffer::upload(&gpu, &[3; 64])?, &sums).run())?;
    drop((add, Buffer::upload(&gpu, &[1000u32; 64])?));
    gpu.trim()?;
    capture.replay()?;
    assert_eq!((sums.to_vec()?, gpu.stats().memory.live), (vec![6; 64], 512));
    drop(capture);
    assert_eq!(gpu.stats().memory.live, 256);
    Ok(())
}

fn captures_nest(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, number) = (Affine::new(&gpu)?, Buffer::zeros(1)?);
    let (outer, inner) = gpu.capture(|| {
        kernel.run(&number, 10, 1)?;
        let (inner, ()) = gpu.capture(|| kernel.run(&number, 10, 2))?;
        inner.replay().map(|()| inner)
    })?;
    inner.replay()?;
    outer.replay()?;
    assert_eq!(number.to_vec()?, [1_222_122]);
    Ok(())
}

fn only_this_thread_and_device_are_captured(config: GpuConfig) -> Outcome {
    let (gpu, other) = (config.clone().open()?, config.open()?);
    let (kernel, [ours, threads, others]) = (Affine::new(&gpu)?, [(); 3].map(|()| Buffer::from_vec(vec![0])));
    let (capture, ()) = gpu.capture(|| {
        std::thread::scope(|scope| scope.spawn(|| kernel.run(&threads, 1, 1)).join().unwrap())?;
        Affine::new(&other)?.run(&others, 1, 1)?;
        kernel.run(&ours, 1, 1)
    })?;
    capture.replay()?;
    assert_eq!([ours.to_vec()?, threads.to_vec()?, others.to_vec()?], [[2], [1], [1]]);
    Ok(())
}

fn a_failed_capture_closes(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let kernel = Affine::new(&gpu)?;
    let failed =
        gpu.capture(|| kernel.run(&Buffer::zeros(4)?, 1, 1).and(Err::<(), _>(Error::Invalid("mine".into()))));
    refused(failed, "mine");
    // An open capture would keep this buffer, and the one above.
    kernel.run(&Buffer::zeros(4)?, 1, 1)?;
    assert_eq!(gpu.stats().memory.live, 0);
    Ok(())
}
