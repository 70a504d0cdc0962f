//! Buffers on the host, on a GPU and on both.

use bytemuck::{Pod, Zeroable};
use warpweft_runtime::{Buffer, Error, GpuConfig, internal::read_only};

use crate::sample_kernels::{Accumulate, Affine, affine};
use crate::{Outcome, count, refused};

on_both_profiles!(
    data_moves_only_when_needed,
    zeros_are_zeros_in_reused_memory,
    any_range_of_bytes_reads_back,
    a_ragged_write_is_refused,
    odd_structs_span_bindings,
    empty_buffers_work,
    a_write_follows_pending_work,
    reused_memory_waits_for_its_last_reader,
    copies_go_between_any_places,
    a_read_only_handle_refuses_writes,
    a_transfer_may_be_many_chunks,
    a_buffer_outlives_its_handle_to_the_device,
    random_operations_agree_with_vectors,
);

#[test]
fn the_host_needs_no_gpu() -> Outcome {
    let data = count(6);
    let address = data.as_ptr();
    let buffer = Buffer::from_vec(data);
    let before = buffer.host_view()?.unwrap();
    assert_eq!(before.as_ptr(), address, "the vector is not copied");

    buffer.slice(1..=2)?.write(&[10, 20])?;
    buffer.slice(3..)?.copy_from(&buffer.slice(1..4)?)?;
    assert_eq!(buffer.to_vec()?, [0, 10, 20, 10, 20, 3]);
    assert_eq!(*before, count(6), "a view does not change");
    assert_eq!((buffer.len(), buffer.gpu()), (6, None));
    assert_eq!(Buffer::<f32>::zeros(3)?.to_vec()?, [0.0; 3]);
    Ok(())
}

#[test]
fn casts_keep_the_bytes() -> Outcome {
    let bytes = Buffer::from_vec(vec![1u8, 0, 0, 0, 0, 0, 0x80, 0x3f, 9]);
    assert_eq!(bytes.slice(..8)?.cast::<u32>()?.to_vec()?, [1, 0x3f80_0000]);
    assert_eq!(bytes.slice(4..8)?.cast::<f32>()?.to_vec()?, [1.0]);
    refused(bytes.cast::<u32>(), "0..9");
    refused(bytes.slice(1..5)?.cast::<u32>(), "1..5");
    Ok(())
}

#[test]
fn bad_lengths_and_ranges_are_errors() -> Outcome {
    let buffer = Buffer::from_vec(count(4));
    refused(buffer.slice(2..5), "2..5 is not within 4");
    refused(buffer.slice(buffer.len()..3), "4..3");
    refused(buffer.slice(..=u64::MAX), "not within");
    refused(buffer.slice(1..3)?.slice(..3), "not within 2");
    refused(buffer.write(&[1]), "1 elements into a buffer of 4");
    refused(buffer.copy_from(&Buffer::zeros(5)?), "5 elements into a buffer of 4");
    assert!(matches!(Buffer::<u32>::zeros(u64::MAX), Err(Error::Limit(_))));

    // A length is 64 bits, and costs nothing until the data is needed.
    let vast = Buffer::<u8>::zeros(1 << 60)?;
    assert_eq!(vast.slice(1 << 59..)?.len(), 1 << 59);
    refused(vast.to_vec(), "out of host memory");
    Ok(())
}

fn data_moves_only_when_needed(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (source, sums) = (Buffer::from_vec(count(100)), Buffer::from_vec(vec![1; 100]));
    assert_eq!(gpu.stats().memory.live, 0);

    Accumulate::new(&gpu)?.call(&source, &sums).run()?;
    assert_eq!((source.gpu(), gpu.stats().memory.live), (Some(gpu.clone()), 800));
    assert_eq!(source.to_vec()?, count(100));
    assert_eq!(gpu.stats().submissions, 0, "what the GPU only read is still on the host");
    assert!(sums.host_view()?.is_none(), "what it wrote is not");
    assert_eq!(sums.to_vec()?, affine(&count(100), 1, 1));

    source.slice(..1)?.write(&[7])?;
    assert_eq!(source.slice(..2)?.to_vec()?, [7, 1]);
    assert!(Buffer::upload(&gpu, &[1u32])?.host_view()?.is_none());
    Ok(())
}

fn zeros_are_zeros_in_reused_memory(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    for synchronize in [false, true] {
        drop(Buffer::upload(&gpu, &[u8::MAX; 1001])?);
        if synchronize {
            gpu.synchronize()?;
        }
        let zeros = Buffer::<u8>::zeros(1001)?;
        zeros.to_gpu(&gpu)?;
        zeros.slice(4..8)?.write(&[1; 4])?;
        assert_eq!(zeros.to_vec()?, [&[0; 4][..], &[1; 4], &[0; 993]].concat());
    }
    assert_eq!(gpu.stats().memory.allocations, 1);
    Ok(())
}

fn any_range_of_bytes_reads_back(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    for len in [1, 2, 3, 5, 7] {
        let data: Vec<u8> = (1..=len).collect();
        let buffer = Buffer::upload(&gpu, &data)?;
        for (start, end) in (0..=data.len()).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            assert_eq!(buffer.slice(start as u64..end as u64)?.to_vec()?, data[start..end]);
        }
    }
    Ok(())
}

fn a_ragged_write_is_refused(config: GpuConfig) -> Outcome {
    let buffer = Buffer::upload(&config.open()?, &[9u8; 7])?;
    refused(buffer.slice(1..5)?.write(&[0; 4]), "multiples of 4");
    refused(buffer.slice(..3)?.write(&[0; 3]), "multiples of 4");
    refused(buffer.slice(..3)?.copy_from(&Buffer::zeros(3)?), "multiples of 4");
    buffer.slice(4..)?.write(&[1, 2, 3])?;
    assert_eq!(buffer.to_vec()?, [9, 9, 9, 9, 1, 2, 3]);
    Ok(())
}

fn odd_structs_span_bindings(config: GpuConfig) -> Outcome {
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
    #[repr(C)]
    struct Rgb([u8; 3]);

    let gpu = config.max_binding_bytes(1024).open()?;
    let pixels: Vec<_> = (0..1001u32).map(|index| Rgb([index as u8, (index >> 8) as u8, 7])).collect();
    let buffer = Buffer::upload(&gpu, &pixels)?;
    assert_eq!(buffer.slice(255..771)?.to_vec()?, pixels[255..771]);
    let copy = Buffer::zeros(1001)?;
    copy.copy_from(&buffer)?;
    assert_eq!(copy.to_vec()?, pixels);

    // Elements whose size shares no factor with the alignment of bindings.
    let records: Vec<[u32; 5]> = (0..300).map(|index| [index; 5]).collect();
    refused(Buffer::upload(&gpu, &records), "elements of 20 bytes cannot be split");
    assert_eq!(Buffer::upload(&gpu, &records[..50])?.to_vec()?, records[..50]);
    Ok(())
}

fn empty_buffers_work(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, whole) = (Affine::new(&gpu)?, Buffer::upload(&gpu, &count(3))?);
    for empty in
        [Buffer::from_vec(Vec::new()), Buffer::zeros(0)?, Buffer::upload(&gpu, &[])?, whole.slice(3..)?]
    {
        empty.to_gpu(&gpu)?;
        empty.write(&[])?;
        empty.copy_from(&whole.slice(1..1)?)?;
        kernel.run(&empty, 2, 1)?;
        assert!(empty.is_empty() && empty.to_vec()?.is_empty() && empty.cast::<u8>()?.is_empty());
    }
    assert_eq!((whole.to_vec()?, gpu.stats().dispatches), (count(3), 0));
    Ok(())
}

fn a_write_follows_pending_work(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, source, sums) = (Accumulate::new(&gpu)?, Buffer::zeros(2)?, Buffer::zeros(2)?);
    for digit in [1, 20, 300] {
        source.write(&[digit, 2 * digit])?;
        kernel.call(&source, &sums).run()?;
    }
    assert_eq!(sums.to_vec()?, [321, 642]);
    kernel.call(&source, &sums).run()?;
    sums.slice(1..)?.write(&[5])?;
    assert_eq!(sums.to_vec()?, [621, 5]);
    Ok(())
}

fn reused_memory_waits_for_its_last_reader(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let (kernel, sums) = (Accumulate::new(&gpu)?, Buffer::zeros(500)?);
    for value in 1..=100 {
        kernel.call(&Buffer::upload(&gpu, &[value; 500])?, &sums).run()?;
    }
    assert_eq!(sums.to_vec()?, [5050; 500]);
    assert_eq!(gpu.stats().memory.allocations, 2);
    Ok(())
}

fn copies_go_between_any_places(config: GpuConfig) -> Outcome {
    let gpu = config.max_buffer_bytes(1024).open()?;
    let place = |on_gpu, data: Vec<u32>| if on_gpu { Buffer::upload(&gpu, &data) } else { Ok(data.into()) };
    for (source_on_gpu, target_on_gpu) in [(false, false), (false, true), (true, false), (true, true)] {
        let (source, target) = (place(source_on_gpu, count(900))?, place(target_on_gpu, vec![7; 1000])?);
        target.slice(101..901)?.copy_from(&source.slice(33..833)?)?;
        assert_eq!(target.to_vec()?, [&[7; 101], &count(900)[33..833], &[7; 99]].concat());

        source.slice(1..)?.copy_from(&source.slice(..899)?)?;
        assert_eq!(source.to_vec()?, [vec![0], count(899)].concat());
    }
    Ok(())
}

fn a_read_only_handle_refuses_writes(config: GpuConfig) -> Outcome {
    let gpu = config.open()?;
    let buffer = read_only(Buffer::upload(&gpu, &count(4))?);
    refused(buffer.slice(..1)?.cast::<f32>()?.write(&[1.0]), "never change");
    refused(buffer.copy_from(&Buffer::zeros(4)?), "never change");
    refused(Affine::new(&gpu)?.run(&buffer, 0, 0), "never change");
    assert_eq!(buffer.to_vec()?, count(4));
    Ok(())
}

fn a_transfer_may_be_many_chunks(config: GpuConfig) -> Outcome {
    let data = count(9_000_001);
    let buffer = Buffer::upload(&config.max_buffer_bytes(20 << 20).open()?, &data)?;
    assert!(buffer.to_vec()? == data);
    Ok(())
}

fn a_buffer_outlives_its_handle_to_the_device(config: GpuConfig) -> Outcome {
    let buffer = Buffer::from_vec(count(3));
    Affine::new(&config.open()?)?.run(&buffer, 2, 1)?;
    assert_eq!(buffer.to_vec()?, [1, 3, 5]);
    Ok(())
}

/// Tiny limits put seams in every buffer, and the budget has the pool reuse and evict all the time.
fn random_operations_agree_with_vectors(config: GpuConfig) -> Outcome {
    for (seed, limit) in [(1, 1024), (2, 1500), (3, 4096), (4, 1 << 20)] {
        let gpu = config.clone().max_buffer_bytes(limit).memory_budget(48 << 10).open()?;
        let (kernel, mut random) = (Affine::new(&gpu)?, fastrand::Rng::with_seed(seed));
        let mut pairs: Vec<(Buffer<u32>, Vec<u32>)> =
            (0..4).map(|_| (Vec::new().into(), Vec::new())).collect();
        for step in 0..1000 {
            let (target, source) = (random.usize(..4), random.usize(..4));
            let (buffer, len) = (pairs[target].0.clone(), pairs[target].1.len());
            let start = if random.bool() { 0 } else { random.usize(..=len) };
            let end = if random.bool() { len } else { random.usize(start..=len) };
            let part = |start: usize, end: usize| buffer.slice(start as u64..end as u64);
            let fresh: Vec<_> = (0..1500).map(|_| random.u32(..)).collect();
            let new = &fresh[..random.usize(..1500)];
            match random.u8(..10) {
                0 => pairs[target] = (new.to_vec().into(), new.to_vec()),
                1 => pairs[target] = (Buffer::upload(&gpu, new)?, new.to_vec()),
                2 => pairs[target] = (Buffer::zeros(new.len() as u64)?, vec![0; new.len()]),
                3 => buffer.to_gpu(&gpu)?,
                4 => {
                    part(start, end)?.write(&fresh[start..end])?;
                    pairs[target].1[start..end].copy_from_slice(&fresh[start..end]);
                }
                5 | 6 => {
                    let len = (end - start).min(pairs[source].1.len());
                    let from = random.usize(..=pairs[source].1.len() - len);
                    part(start, start + len)?
                        .copy_from(&pairs[source].0.slice(from as u64..(from + len) as u64)?)?;
                    let copied = pairs[source].1[from..from + len].to_vec();
                    pairs[target].1[start..start + len].copy_from_slice(&copied);
                }
                7 | 8 => {
                    let end = end.min(start + gpu.capabilities().max_binding_bytes as usize / 4);
                    kernel.run(&part(start, end)?, 3, step)?;
                    let model = &mut pairs[target].1[start..end];
                    model.copy_from_slice(&affine(model, 3, step));
                }
                _ => assert!(
                    part(start, end)?.to_vec()? == pairs[target].1[start..end],
                    "seed {seed}, step {step}"
                ),
            }
        }
        for (buffer, model) in pairs {
            assert!(buffer.to_vec()? == model, "seed {seed}");
        }
        assert_eq!(gpu.stats().memory.live, 0);
    }
    Ok(())
}
