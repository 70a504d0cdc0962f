//! Counters of what a device has done.

use std::time::Duration;

/// The state of a device's buffer pool, in bytes unless said otherwise.
///
/// Staging memory for transfers is bounded apart and not counted here.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStats {
    /// The most that may be reserved.
    pub budget: u64,
    /// The data in live buffers.
    pub live: u64,
    /// What is held from the driver: live buffers, their rounding, and idle ones kept for reuse.
    pub reserved: u64,
    /// The highest `live` since the device was opened or [trimmed](crate::Gpu::trim).
    pub peak_live: u64,
    /// The highest `reserved` in the same time.
    pub peak_reserved: u64,
    /// How many requests went to the driver.
    pub allocations: u64,
    /// How many requests an idle buffer served.
    pub reuses: u64,
}

/// The state of a device's pipelines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PipelineStats {
    /// How many were compiled, on demand or ahead of it.
    pub created: u64,
    /// How many uses found theirs compiled or compiling.
    pub hits: u64,
    /// The time spent compiling, summed over threads.
    pub compile_time: Duration,
}

/// A snapshot of a device's counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The buffer pool.
    pub memory: MemoryStats,
    /// The pipelines.
    pub pipelines: PipelineStats,
    /// Kernel launches recorded.
    pub dispatches: u64,
    /// Batches submitted.
    pub submissions: u64,
    /// Those of them whose dispatches had come before, and were already encoded by another thread.
    #[doc(hidden)]
    pub encoded_ahead: u64,
    /// Bytes of buffers copied to the GPU.
    pub uploaded: u64,
    /// Bytes of buffers read back.
    pub downloaded: u64,
}
