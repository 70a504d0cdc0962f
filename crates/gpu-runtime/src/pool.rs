//! One pool of GPU memory under a byte budget.
//!
//! A block returns to the pool the moment its last owner is dropped, even with work on it still queued:
//! there is one queue, so whatever its next owner records runs afterwards.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use crate::{Error, Gpu, MemoryStats, Result};

/// WebGPU's alignment for binding offsets, and so the grain of all sizes here.
pub(crate) const ALIGN: u64 = 256;

/// Idle memory that is kept whatever the peak, so that small workloads never allocate twice.
const SLACK: u64 = 1 << 20;

/// A wgpu buffer, with a name for the bind group cache.
pub(crate) struct Allocation {
    pub(crate) id: u64,
    pub(crate) raw: wgpu::Buffer,
    pub(crate) size: u64,
    /// The last batch that recorded work on it.
    pub(crate) last_batch: AtomicU64,
    /// The caller holds the wgpu buffer too, so it is never reused, destroyed or kept in a cache.
    pub(crate) shared: AtomicBool,
}

impl Allocation {
    pub(crate) fn new(raw: wgpu::Buffer, shared: bool) -> Arc<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (id, size) = (NEXT.fetch_add(1, Relaxed), raw.size());
        Arc::new(Self { id, raw, size, last_batch: AtomicU64::new(0), shared: AtomicBool::new(shared) })
    }
}

/// An allocation on loan.
pub(crate) struct Block {
    pub(crate) allocation: Arc<Allocation>,
    /// The lender and the bytes that were asked of it; none for a caller's buffer.
    loan: Option<(Arc<Pool>, u64)>,
}

impl Block {
    pub(crate) fn foreign(raw: wgpu::Buffer) -> Self {
        Self { allocation: Allocation::new(raw, true), loan: None }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some((pool, bytes)) = &self.loan else { return };
        let mut state = pool.0.lock();
        let size = self.allocation.size;
        state.stats.live -= bytes;
        if self.allocation.shared.load(Relaxed) {
            state.stats.reserved -= size;
        } else {
            state.idle_bytes += size;
            state.clock += 1;
            let since = state.clock;
            state.idle.insert((size, self.allocation.id), (self.allocation.clone(), since));
        }
    }
}

pub(crate) struct Pool(Mutex<State>);

struct State {
    /// Idle allocations and when they became so. Taking the lowest id of a size gives a repeated workload the
    /// same buffers each time, so that its bind groups are found in the cache.
    idle: BTreeMap<(u64, u64), (Arc<Allocation>, u64)>,
    idle_bytes: u64,
    clock: u64,
    stats: MemoryStats,
}

/// What [`State::plan`] decided.
enum Plan {
    Reuse(Arc<Allocation>),
    /// Release these first. The new size is already counted as reserved.
    Create {
        evicted: Vec<Arc<Allocation>>,
        at_budget: bool,
    },
}

/// Rounds up to one of eight sizes an octave, wasting at most an eighth.
fn size_class(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(ALIGN.max(bytes.next_power_of_two() / 16))
}

impl State {
    fn plan(&mut self, bytes: u64, size: u64) -> Result<Plan> {
        let MemoryStats { budget, reserved, live, peak_live, .. } = self.stats;
        // Memory may grow to a quarter above the most that was ever live. Past that, idle blocks must serve
        // for smaller requests or go.
        let peak = peak_live.max(live + bytes);
        let margin = (peak / 4).max(SLACK);
        // The spare room in a lent block cannot be evicted, so all such room together stays within the margin. It may stay lent
        // for good, though, and idle blocks must still have some room, or a loop would free and allocate them at every turn.
        let wasted = reserved - self.idle_bytes - live;
        let (ceiling, spare) =
            (budget.min(peak + margin.max(wasted + margin / 4)), margin.saturating_sub(wasted));
        let widest = if reserved + size <= ceiling {
            size
        } else {
            (bytes + spare).clamp(size, size.saturating_mul(4))
        };
        let fit = self.idle.range((size, 0)..=(widest, u64::MAX)).next().map(|(key, _)| *key);
        if let Some(allocation) = fit.and_then(|key| self.take(key)) {
            self.stats.reuses += 1;
            self.lend(bytes);
            return Ok(Plan::Reuse(allocation));
        }
        self.admit(size)?;
        let evicted = self.evict_to(ceiling.saturating_sub(size));
        self.stats.reserved += size;
        self.stats.peak_reserved = self.stats.peak_reserved.max(self.stats.reserved);
        self.stats.allocations += 1;
        self.lend(bytes);
        Ok(Plan::Create { evicted, at_budget: reserved + size > budget })
    }

    fn admit(&self, requested: u64) -> Result<()> {
        let (in_use, budget) = (self.stats.reserved - self.idle_bytes, self.stats.budget);
        match in_use.saturating_add(requested) <= budget {
            true => Ok(()),
            false => Err(Error::OverBudget { requested, in_use, budget }),
        }
    }

    fn lend(&mut self, bytes: u64) {
        self.stats.live += bytes;
        self.stats.peak_live = self.stats.peak_live.max(self.stats.live);
    }

    fn take(&mut self, key: (u64, u64)) -> Option<Arc<Allocation>> {
        let (allocation, _) = self.idle.remove(&key)?;
        self.idle_bytes -= allocation.size;
        Some(allocation)
    }

    /// Removes idle allocations, longest idle first, until at most `target` bytes are reserved.
    fn evict_to(&mut self, target: u64) -> Vec<Arc<Allocation>> {
        let mut evicted = Vec::new();
        if self.stats.reserved > target {
            let mut by_age: Vec<_> = self.idle.iter().map(|(key, (_, since))| (*since, *key)).collect();
            by_age.sort_unstable_by(|a, b| b.cmp(a));
            while let Some((_, key)) = by_age.pop().filter(|_| self.stats.reserved > target) {
                self.stats.reserved -= key.0;
                evicted.extend(self.take(key));
            }
        }
        evicted
    }
}

impl Pool {
    pub(crate) fn new(budget: u64) -> Arc<Self> {
        let stats = MemoryStats { budget, ..MemoryStats::default() };
        Arc::new(Self(Mutex::new(State { idle: BTreeMap::new(), idle_bytes: 0, clock: 0, stats })))
    }

    pub(crate) fn stats(&self) -> MemoryStats {
        self.0.lock().stats
    }

    /// Refuses `bytes` at once if they cannot fit, before any part of them is allocated.
    pub(crate) fn admit(&self, bytes: u64) -> Result<()> {
        self.0.lock().admit(bytes)
    }

    /// A block of at least `bytes`, which is no more than a binding holds. Its contents are stale.
    pub(crate) fn allocate(self: &Arc<Self>, gpu: &Gpu, bytes: u64) -> Result<Block> {
        let largest = gpu.capabilities().max_binding_bytes / ALIGN * ALIGN;
        let size = size_class(bytes).min(largest);
        let plan = self.0.lock().plan(bytes, size)?;
        let allocation = match plan {
            Plan::Reuse(allocation) => allocation,
            Plan::Create { evicted, at_budget } => {
                let created = gpu.release(evicted, at_budget).and_then(|()| match create(gpu, size) {
                    Err(Error::OutOfMemory { .. }) => self.trim(gpu).and_then(|()| create(gpu, size)),
                    other => other,
                });
                created.inspect_err(|_| {
                    let stats = &mut self.0.lock().stats;
                    stats.reserved -= size;
                    stats.live -= bytes;
                })?
            }
        };
        Ok(Block { allocation, loan: Some((self.clone(), bytes)) })
    }

    /// Gives every idle block back to the driver, and starts the peaks afresh.
    pub(crate) fn trim(&self, gpu: &Gpu) -> Result<()> {
        let mut state = self.0.lock();
        let evicted = state.evict_to(0);
        (state.stats.peak_live, state.stats.peak_reserved) = (state.stats.live, state.stats.reserved);
        drop(state);
        gpu.release(evicted, true)
    }
}

fn create(gpu: &Gpu, size: u64) -> Result<Arc<Allocation>> {
    use wgpu::BufferUsages as Usage;
    let _span = tracing::debug_span!("allocate", size).entered();
    let usage =
        Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST | Usage::VERTEX | Usage::INDEX | Usage::INDIRECT;
    Ok(Allocation::new(create_buffer(gpu.health(), "warpweft data", size, usage)?, false))
}

/// Creates a wgpu buffer outside the pool.
pub(crate) fn create_buffer(
    health: &Arc<crate::health::Health>,
    label: &str,
    size: u64,
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer> {
    let descriptor = wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
    let create = || health.device.create_buffer(&descriptor);
    #[cfg(target_family = "wasm")]
    return health.guard(create);
    #[cfg(not(target_family = "wasm"))]
    match health.catch(create) {
        (buffer, None) => health.check().map(|()| buffer),
        (_, Some(wgpu::Error::OutOfMemory { .. })) => {
            Err(Error::OutOfMemory { place: "GPU", requested: size })
        }
        (_, Some(error)) => Err(health.lose(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::{ALIGN, size_class};

    #[test]
    fn a_size_class_wastes_at_most_an_eighth() {
        for bytes in (0..40).flat_map(|power| [(1u64 << power) - 1, 1 << power, (1 << power) + 1, 3 << power])
        {
            let size = size_class(bytes);
            assert!(
                size >= bytes && size.is_multiple_of(ALIGN) && size <= bytes + (bytes / 8).max(ALIGN),
                "{bytes}: {size}"
            );
        }
    }
}
