//! Sharing a device, buffers and encoders with your own code on wgpu 31.
//!
//! wgpu's types appear in this module and nowhere else. A later wgpu gets a module of its own.
//!
//! ```
//! use warpweft_runtime::{Buffer, GpuConfig, wgpu31::{self, wgpu}};
//!
//! # pollster::block_on(async {
//! let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
//! let adapter = instance.request_adapter(&Default::default()).await?;
//!
//! // Ask for what Warpweft can use, add what you need, and open the device yourself.
//! let descriptor = wgpu31::device_descriptor(&adapter, GpuConfig::new())?;
//! let (device, queue) = adapter.request_device(&descriptor).await?;
//! let gpu = wgpu31::wrap(&adapter, &device, &queue, GpuConfig::new())?;
//!
//! let positions = Buffer::from_vec(vec![[0.0f32; 4]; 100]);
//! let vertices = wgpu31::export(&gpu, &positions)?;
//! assert_eq!(vertices.range, 0..1600); // pass.set_vertex_buffer(0, vertices.buffer.slice(vertices.range))
//! # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
//! ```
//!
//! Warpweft leaves a wrapped device's error and loss handlers alone, so tell it of a loss with
//! [`device_lost`]. It submits and polls, which runs your wgpu callbacks too, on any thread; they must not
//! call into Warpweft, [`device_lost`] aside.

use std::{ops::Range, sync::atomic::Ordering::Relaxed};

use bytemuck::Pod;
pub use wgpu;

use crate::{
    Buffer, Bytes, Call, Capture, Error, Gpu, GpuConfig, Result,
    buffer::{Access, Storage},
};

/// The features and limits that Warpweft would like a device of `adapter` to have. It works with WebGPU's
/// defaults too, but not with the lower limits of WebGL.
///
/// # Errors
/// [`Error::Setting`] for a bad `WARPWEFT_*` variable.
pub fn device_descriptor(
    adapter: &wgpu::Adapter,
    config: GpuConfig,
) -> Result<wgpu::DeviceDescriptor<'static>> {
    Ok(config.with_environment()?.descriptor(adapter))
}

/// A [`Gpu`] on your device. `config` gives the budget, profile and limits; its choice of adapter is unused.
///
/// # Errors
/// [`Error::Setting`] for a bad `WARPWEFT_*` variable.
pub fn wrap(
    adapter: &wgpu::Adapter,
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    config: GpuConfig,
) -> Result<Gpu> {
    Ok(Gpu::new(config.with_environment()?.settings(adapter, device), device.clone(), queue.clone()))
}

/// Tells `gpu` that its device is lost. Every wait on it ends, and every later call fails, with `reason`.
pub fn device_lost(gpu: &Gpu, reason: &str) {
    gpu.health().lose(reason);
}

/// The wgpu device behind `gpu`.
pub fn device(gpu: &Gpu) -> &wgpu::Device {
    &gpu.health().device
}

/// The wgpu queue behind `gpu`. Call [`Gpu::flush`] before you submit work that must follow Warpweft's.
pub fn queue(gpu: &Gpu) -> &wgpu::Queue {
    &gpu.0.queue
}

/// A handle to all of your `buffer`, which is on `gpu`'s device. Nothing is copied, and the budget ignores it.
///
/// Kernels need only its `STORAGE` usage. Reading it or copying from it needs `COPY_SRC`, and writing or copying
/// to it `COPY_DST`.
///
/// Drop the buffer when you are done with it, rather than calling `destroy` while a handle may yet be used. wgpu reports
/// a destroyed buffer only by rejecting a whole submission, after which `gpu` counts as lost.
///
/// # Errors
/// [`Error::Invalid`] where it lacks the `STORAGE` usage, or its size is no multiple of four bytes and of `T`'s size.
pub fn import<T: Pod + Send + Sync>(gpu: &Gpu, buffer: &wgpu::Buffer) -> Result<Buffer<T>> {
    if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
        return Err(Error::Invalid("import: the buffer lacks the usage STORAGE".into()));
    }
    Buffer::<u8>::whole(Storage::foreign(gpu, buffer.clone())).cast::<u32>()?.cast()
}

/// Where a [`Buffer`]'s data is, from [`export`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Exported {
    /// A buffer usable for storage, vertices, indices, indirect arguments and copies.
    pub buffer: wgpu::Buffer,
    /// The bytes of it that hold the data.
    pub range: Range<u64>,
}

/// The wgpu buffer that holds `buffer` on `gpu`, with all work recorded so far submitted.
///
/// It stays valid for as long as you keep it, since the pool never reuses an exported buffer. You may write
/// to it, unless it is a tensor's.
///
/// # Errors
/// [`Error::Limit`] where the data is empty or spans several wgpu buffers; otherwise as [`Buffer::to_gpu`].
pub fn export<T>(gpu: &Gpu, buffer: &Buffer<T>) -> Result<Exported> {
    let (pieces, faults) = buffer.span.resolve(gpu, Access::Update)?;
    let [piece] = &pieces[..] else {
        let (bytes, count) = (Bytes(buffer.span.len()), pieces.len());
        return Err(Error::Limit(format!("export: these {bytes} lie in {count} wgpu buffers, not one")));
    };
    // The caller may now write behind our back, so a copy on the host cannot be trusted.
    if !buffer.read_only {
        buffer.span.written(&faults);
    }
    let allocation = &piece.block.allocation;
    let mut recorder = gpu.compiled_recorder()?;
    if !allocation.shared.swap(true, Relaxed) {
        recorder.forget(allocation);
    }
    recorder.submit()?;
    Ok(Exported { buffer: allocation.raw.clone(), range: piece.bytes.clone() })
}

/// Work that can go into your command encoder.
pub trait Record: private::Sealed {
    /// Encodes the work into `encoder`, which is of the same device, after submitting Warpweft's own pending
    /// work. Its parameters and scratch stay reserved until the encoder's work is done or dropped, so you may
    /// submit late, in any order or never.
    ///
    /// # Errors
    /// As running it would give.
    fn record(self, encoder: &mut wgpu::CommandEncoder) -> Result<()>;
}

impl Record for Call<'_> {
    fn record(self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let (gpu, commands) = self.commands()?;
        gpu.encode(&commands, encoder)
    }
}

impl Record for &Capture {
    fn record(self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.gpu.encode(&self.commands, encoder)
    }
}

mod private {
    pub trait Sealed {}
    impl Sealed for crate::Call<'_> {}
    impl Sealed for &crate::Capture {}
}
