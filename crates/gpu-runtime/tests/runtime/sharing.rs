//! Sharing a device, buffers and encoders with the caller's own wgpu code.

use std::sync::mpsc;

use pollster::block_on;
use warpweft_runtime::wgpu31::{self, Record, wgpu};
use warpweft_runtime::{Buffer, Gpu, GpuConfig, Kernel};
use wgpu::BufferUsages as Usage;

use crate::sample_kernels::{AFFINE, Accumulate, Affine};
use crate::{Outcome, count, refused};

on_both_profiles!(
    the_callers_handlers_stay_theirs,
    a_device_with_no_features_works,
    an_import_is_the_callers_memory,
    an_unfit_buffer_is_not_imported,
    an_export_is_current_and_never_reused,
    our_pending_work_goes_first,
    encoders_may_be_submitted_late_and_out_of_order,
    an_encoder_pins_memory_until_done_or_dropped,
    a_capture_goes_into_an_encoder,
);

fn adapter() -> Outcome<wgpu::Adapter> {
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    Ok(block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()))?)
}

/// A device that the caller opened. Any error that reaches it uncaught is a panic.
pub(crate) fn wrapped(config: GpuConfig) -> Outcome<Gpu> {
    let adapter = adapter()?;
    let (device, queue) =
        block_on(adapter.request_device(&wgpu31::device_descriptor(&adapter, config.clone())?))?;
    Ok(wgpu31::wrap(&adapter, &device, &queue, config)?)
}

pub(crate) fn encoder(gpu: &Gpu) -> wgpu::CommandEncoder {
    wgpu31::device(gpu).create_command_encoder(&Default::default())
}

fn submit(gpu: &Gpu, encoder: wgpu::CommandEncoder) {
    wgpu31::queue(gpu).submit([encoder.finish()]);
}

fn raw_buffer(device: &wgpu::Device, size: u64, usage: Usage) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
}

fn importable(gpu: &Gpu, size: u64) -> wgpu::Buffer {
    raw_buffer(wgpu31::device(gpu), size, Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST)
}

/// Reads `len` words from `offset` bytes on, with wgpu alone.
fn read_raw(gpu: &Gpu, buffer: &wgpu::Buffer, offset: u64, len: u64) -> Outcome<Vec<u32>> {
    let (device, mut encoder) = (wgpu31::device(gpu), encoder(gpu));
    let staging = raw_buffer(device, 4 * len, Usage::MAP_READ | Usage::COPY_DST);
    encoder.copy_buffer_to_buffer(buffer, offset, &staging, 0, 4 * len);
    submit(gpu, encoder);
    staging.map_async(wgpu::MapMode::Read, .., Result::unwrap);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..)?))
}

fn the_callers_handlers_stay_theirs(config: GpuConfig) -> Outcome {
    let adapter = adapter()?;
    let (device, queue) =
        block_on(adapter.request_device(&wgpu31::device_descriptor(&adapter, config.clone())?))?;
    let (on_error, heard) = mpsc::channel();
    let on_loss = on_error.clone();
    device.on_uncaptured_error(std::sync::Arc::new(move |_| on_error.send("error").unwrap()));
    device.set_device_lost_callback(move |_, _| on_loss.send("loss").unwrap());

    let gpu = wgpu31::wrap(&adapter, &device, &queue, config)?;
    let unset = format!("override term: u32; {}", AFFINE.replace("terms.y", "term"));
    refused(Kernel::new(&gpu, "unset", &unset), "term");
    assert_eq!(heard.try_iter().count(), 0, "our errors are not theirs");

    raw_buffer(&device, 4, Usage::empty());
    assert_eq!(Buffer::upload(&gpu, &count(3))?.to_vec()?, count(3), "nor theirs ours");
    drop(gpu);
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["error"]);

    device.destroy();
    device.poll(wgpu::PollType::wait_indefinitely())?;
    assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["loss"]);
    Ok(())
}

fn a_device_with_no_features_works(config: GpuConfig) -> Outcome {
    let adapter = adapter()?;
    let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
    let gpu = wgpu31::wrap(&adapter, &device, &queue, config.memory_budget(1 << 20))?;
    let caps = gpu.capabilities();
    assert!(!caps.f16 && !caps.timestamps && caps.subgroups.is_none());
    assert_eq!((caps.max_workgroup_threads, gpu.memory_budget()), (256, 1 << 20));

    let buffer = Buffer::from_vec(count(3));
    Affine::new(&gpu)?.run(&buffer, 2, 1)?;
    assert_eq!(block_on(buffer.to_vec_async())?, [1, 3, 5]);
    Ok(())
}

fn an_import_is_the_callers_memory(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config)?;
    let raw = importable(&gpu, 12);
    wgpu31::queue(&gpu).write_buffer(&raw, 0, bytemuck::cast_slice(&count(3)));
    let buffer = wgpu31::import::<u32>(&gpu, &raw)?;
    assert_eq!((buffer.to_vec()?, gpu.stats().memory.reserved), (count(3), 0));

    Affine::new(&gpu)?.run(&buffer, 2, 1)?;
    let twin = wgpu31::import(&gpu, &raw)?;
    refused(Accumulate::new(&gpu)?.call(&twin, &buffer).run(), "cannot also be");
    drop((buffer, twin));
    gpu.flush()?;
    assert_eq!(read_raw(&gpu, &raw, 0, 3)?, [1, 3, 5]);
    Ok(())
}

fn an_unfit_buffer_is_not_imported(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config)?;
    let vertices = raw_buffer(wgpu31::device(&gpu), 16, Usage::VERTEX | Usage::COPY_SRC | Usage::COPY_DST);
    refused(wgpu31::import::<u32>(&gpu, &vertices), "lacks the usage STORAGE");
    let bare = wgpu31::import::<u32>(&gpu, &raw_buffer(wgpu31::device(&gpu), 16, Usage::STORAGE))?;
    refused(bare.to_vec(), "lacks the usage COPY_SRC");
    refused(bare.write(&[0; 4]), "lacks the usage COPY_DST");
    refused(bare.copy_from(&Buffer::zeros(4)?), "lacks the usage COPY_DST");
    refused(Buffer::zeros(4)?.copy_from(&bare), "lacks the usage COPY_SRC");
    refused(wgpu31::import::<u8>(&gpu, &importable(&gpu, 6)), "elements of 4");
    refused(wgpu31::import::<[u32; 3]>(&gpu, &importable(&gpu, 16)), "elements of 12");
    Ok(())
}

fn an_export_is_current_and_never_reused(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config.max_binding_bytes(1024))?;
    let (pending, on_host) = (Buffer::from_vec(count(6)), Buffer::from_vec(count(2)));
    Affine::new(&gpu)?.run(&pending, 10, 0)?;
    let exported = wgpu31::export(&gpu, &pending.slice(2..5)?)?;
    assert_eq!(exported.range, 8..20);
    assert_eq!(read_raw(&gpu, &exported.buffer, 8, 3)?, [20, 30, 40]);

    drop(pending);
    Buffer::upload(&gpu, &[7u32; 6])?.to_vec()?;
    gpu.trim()?;
    assert_eq!(read_raw(&gpu, &exported.buffer, 8, 3)?, [20, 30, 40]);
    assert_eq!(gpu.stats().memory.reserved, 0);

    wgpu31::queue(&gpu).write_buffer(&wgpu31::export(&gpu, &on_host)?.buffer, 4, &9u32.to_le_bytes());
    assert_eq!(on_host.to_vec()?, [0, 9]);
    refused(wgpu31::export(&gpu, &Buffer::from_vec(count(300))), "2 wgpu buffers");
    refused(wgpu31::export(&gpu, &Buffer::from_vec(count(0))), "0 wgpu buffers");
    Ok(())
}

fn our_pending_work_goes_first(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config)?;
    let (kernel, number, mut theirs) = (Affine::new(&gpu)?, Buffer::zeros(1)?, encoder(&gpu));
    kernel.run(&number, 10, 1)?;
    kernel.call(&number, 10, 2).record(&mut theirs)?;
    kernel.call(&number, 10, 3).record(&mut theirs)?;
    submit(&gpu, theirs);
    kernel.run(&number, 10, 4)?;
    assert_eq!(number.to_vec()?, [1234]);
    Ok(())
}

fn encoders_may_be_submitted_late_and_out_of_order(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config)?;
    let (kernel, numbers, other) = (Affine::new(&gpu)?, Buffer::from_vec(vec![8, 9]), Buffer::zeros(1)?);
    // Misaligned, so that each call has scratch as well as parameters to lose.
    let number = numbers.slice(1..)?;
    let mut encoders = [(); 3].map(|()| encoder(&gpu));
    for (encoder, digit) in encoders.iter_mut().zip(1..) {
        kernel.call(&number, 10, digit).record(encoder)?;
    }
    for _ in 0..3000 {
        kernel.run(&other, 1, 1)?;
    }
    assert_eq!((other.to_vec()?, numbers.to_vec()?), (vec![3000], vec![8, 9]));

    let bystanders = [(); 3].map(|()| Buffer::upload(&gpu, &[5u32]));
    let [first, never, third] = encoders;
    drop(never);
    submit(&gpu, third);
    submit(&gpu, first);
    assert_eq!(numbers.to_vec()?, [8, 931]);
    for bystander in bystanders {
        assert_eq!(bystander?.to_vec()?, [5]);
    }
    Ok(())
}

fn an_encoder_pins_memory_until_done_or_dropped(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config)?;
    let (kernel, sums) = (Accumulate::new(&gpu)?, Buffer::zeros(64)?);
    for submitted in [false, true] {
        let mut theirs = encoder(&gpu);
        kernel.call(&Buffer::from_vec(vec![3; 64]), &sums).record(&mut theirs)?;
        drop(Buffer::upload(&gpu, &[1000u32; 64])?);
        gpu.trim()?;
        assert_eq!(gpu.stats().memory.live, 512);

        if submitted {
            submit(&gpu, theirs)
        } else {
            drop(theirs)
        }
        gpu.synchronize()?;
        assert_eq!(gpu.stats().memory.live, 256);
        assert_eq!(sums.to_vec()?, [3 * u32::from(submitted); 64]);
    }
    Ok(())
}

fn a_capture_goes_into_an_encoder(config: GpuConfig) -> Outcome {
    let gpu = wrapped(config)?;
    let (kernel, number, mut theirs) = (Affine::new(&gpu)?, Buffer::zeros(1)?, encoder(&gpu));
    let (capture, ()) =
        gpu.capture(|| kernel.run(&number, 10, 1).and_then(|()| kernel.run(&number, 10, 2)))?;
    capture.record(&mut theirs)?;
    capture.record(&mut theirs)?;
    drop(capture);
    assert_eq!(number.to_vec()?, [12]);
    submit(&gpu, theirs);
    assert_eq!(number.to_vec()?, [121_212]);
    Ok(())
}
