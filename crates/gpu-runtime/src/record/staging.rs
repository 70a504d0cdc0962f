//! Mappable buffers through which results reach the host.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;

use crate::{Gpu, Result, health::Health, pool::create_buffer};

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

    /// Starts to map `buffer`, which `submission` fills, for the sake of its `wanted` bytes.
    pub(super) fn download(
        self: &Arc<Self>,
        buffer: wgpu::Buffer,
        wanted: Range<usize>,
        submission: Option<wgpu::SubmissionIndex>,
    ) -> Result<Download> {
        let mapped = Arc::new(OnceLock::new());
        let (signal, health) = (mapped.clone(), Arc::downgrade(&self.health));
        self.health.guard(|| {
            buffer.map_async(wgpu::MapMode::Read, .., move |outcome| {
                signal.get_or_init(|| outcome.is_ok());
                health.upgrade().inspect(|health| health.wake());
            });
        })?;
        Ok(Download { staging: self.clone(), buffer, wanted, submission, mapped })
    }
}

/// A chunk on its way to the host. Dropping it abandons the read.
pub(crate) struct Download {
    staging: Arc<Staging>,
    buffer: wgpu::Buffer,
    wanted: Range<usize>,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: Arc<OnceLock<bool>>,
}

impl Download {
    pub(crate) fn submission(&self) -> Option<wgpu::SubmissionIndex> {
        self.submission.clone()
    }

    /// Waits for the chunk and copies it to the start of `out`.
    pub(crate) async fn finish(self, gpu: &Gpu, out: &mut [u8]) -> Result<()> {
        if !gpu.health().until(|| self.mapped.get().copied()).await? {
            return Err(gpu.health().lose(MAP_FAILED));
        }
        self.staging
            .consume(self.buffer, |bytes| out[..self.wanted.len()].copy_from_slice(&bytes[self.wanted]))
    }
}
