//! Mappable buffers through which results reach the host.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;

use crate::{Gpu, Result, health::Health, pool::create_buffer, task::Wait};

/// The most idle staging memory, and the most idle buffers, kept for reuse.
const IDLE_BYTES: u64 = 64 << 20;
const IDLE_BUFFERS: usize = 64;

/// Mapping a valid, idle buffer fails only when the device is gone.
const MAP_FAILED: &str = "a result could not be mapped";

pub(crate) struct Staging {
    health: Arc<Health>,
    idle: Mutex<Vec<wgpu::Buffer>>,
}

impl Staging {
    pub(super) fn new(health: Arc<Health>) -> Arc<Self> {
        Arc::new(Self { health, idle: Mutex::default() })
    }

    /// A buffer of at least `bytes` to copy into.
    pub(crate) fn take(&self, bytes: u64) -> Result<wgpu::Buffer> {
        let size = bytes.max(256).next_power_of_two();
        let mut idle = self.idle.lock();
        if let Some(position) = idle.iter().rposition(|buffer| buffer.size() == size) {
            return Ok(idle.remove(position));
        }
        drop(idle);
        create_buffer(
            &self.health,
            "warpweft staging",
            size,
            wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
        )
    }

    /// Shows a mapped `buffer` to `read`, and keeps it for another time.
    fn consume(&self, buffer: wgpu::Buffer, read: impl FnOnce(&[u8])) -> Result<()> {
        read(&buffer.get_mapped_range(..).map_err(|_| self.health.lose(MAP_FAILED))?);
        self.health.guard(|| buffer.unmap())?;
        let mut idle = self.idle.lock();
        idle.push(buffer);
        while idle.len() > IDLE_BUFFERS || idle.iter().map(wgpu::Buffer::size).sum::<u64>() > IDLE_BYTES {
            idle.remove(0);
        }
        Ok(())
    }

    /// Shows `buffer` to `read` once `encoder`'s work is done, and then wakes the device's waiters.
    pub(crate) fn read_after(
        self: &Arc<Self>,
        encoder: &wgpu::CommandEncoder,
        buffer: wgpu::Buffer,
        read: impl FnOnce(&[u8]) + wgpu::WasmNotSend + 'static,
    ) {
        // wgpu keeps the callback with the device, which a strong reference would then keep alive for good.
        let this = Arc::downgrade(self);
        encoder.map_buffer_on_submit(&buffer.clone(), wgpu::MapMode::Read, .., move |mapped| {
            let Some(this) = this.upgrade() else { return };
            if mapped.is_err() || this.consume(buffer, read).is_err() {
                this.health.lose(MAP_FAILED);
            }
            this.health.wake();
        });
    }

    /// The read of `buffer`, which the batch being gathered fills, for the sake of its `wanted` bytes.
    pub(super) fn download(self: &Arc<Self>, buffer: wgpu::Buffer, wanted: Range<usize>) -> Download {
        Download { staging: self.clone(), wanted, arrival: Arrival { buffer, progress: Arc::default() } }
    }
}

#[derive(Default)]
struct Progress {
    submission: OnceLock<Option<wgpu::SubmissionIndex>>,
    mapped: OnceLock<bool>,
}

/// The recorder's end of a [`Download`].
#[derive(Clone)]
pub(super) struct Arrival {
    buffer: wgpu::Buffer,
    progress: Arc<Progress>,
}

impl Arrival {
    /// Starts to map the buffer, which `submission` fills.
    pub(super) fn map(self, health: &Arc<Health>, submission: &Option<wgpu::SubmissionIndex>) -> Result<()> {
        let (progress, weak) = (self.progress.clone(), Arc::downgrade(health));
        health.guard(|| {
            self.buffer.map_async(wgpu::MapMode::Read, .., move |outcome| {
                progress.mapped.get_or_init(|| outcome.is_ok());
                weak.upgrade().inspect(|health| health.wake());
            });
        })?;
        self.progress.submission.get_or_init(|| submission.clone());
        Ok(())
    }
}

/// A chunk on its way to the host. Dropping it abandons the read.
pub(crate) struct Download {
    staging: Arc<Staging>,
    wanted: Range<usize>,
    arrival: Arrival,
}

impl Download {
    pub(super) fn arrival(&self) -> Arrival {
        self.arrival.clone()
    }

    /// Submits its batch, unless that has been done.
    pub(crate) async fn submit(&self, gpu: &Gpu) -> Result<()> {
        let is_waiting = || self.arrival.progress.submission.get().is_none();
        if is_waiting() {
            let mut recorder = gpu.compiled_recorder_async().await?;
            if is_waiting() {
                recorder.submit_to_wait()?;
            }
        }
        Ok(())
    }

    /// Waits for the chunk and shows it to `read`.
    pub(crate) async fn finish(self, gpu: &Gpu, wait: Wait, read: impl FnOnce(&[u8])) -> Result<()> {
        self.submit(gpu).await?;
        let Arrival { buffer, progress } = self.arrival;
        if progress.mapped.get().is_none() {
            gpu.drive(progress.submission.get().cloned().flatten(), wait);
        }
        if !gpu.health().until(|| progress.mapped.get().copied()).await? {
            return Err(gpu.health().lose(MAP_FAILED));
        }
        self.staging.consume(buffer, |bytes| read(&bytes[self.wanted]))
    }
}
