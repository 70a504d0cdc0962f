//! The handle to a device.

use std::{fmt, sync::Arc};

use parking_lot::Mutex;

use crate::{
    AdapterInfo, Capabilities, GpuConfig, Hooks, Result, Stats,
    config::Settings,
    health::Health,
    pipeline::Pipelines,
    pool::{Allocation, Pool},
    present::Presenters,
    record::Recorder,
    task::Wait,
};

/// A device. Clones are cheap and share it, across threads on native; it closes with the last clone or buffer.
#[derive(Clone)]
pub struct Gpu(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    info: AdapterInfo,
    capabilities: Capabilities,
    budget: u64,
    health: Arc<Health>,
    pub(crate) queue: wgpu::Queue,
    pub(crate) pool: Arc<Pool>,
    pub(crate) pipelines: Pipelines,
    pub(crate) recorder: Mutex<Recorder>,
    pub(crate) presenters: Presenters,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) poller: crate::poller::Poller,
}

impl Gpu {
    pub(crate) fn new(settings: Settings, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let Settings { info, capabilities, budget, checks } = settings;
        tracing::info!(adapter = %info, budget, "opened a device");
        let health = Health::new(device);
        Self(Arc::new(Shared {
            pool: Pool::new(budget),
            pipelines: Pipelines::new(health.clone(), &capabilities, checks),
            recorder: Mutex::new(Recorder::new(health.clone(), queue.clone(), capabilities.timestamps)),
            presenters: Presenters::default(),
            #[cfg(not(target_family = "wasm"))]
            poller: Default::default(),
            info,
            capabilities,
            budget,
            health,
            queue,
        }))
    }

    /// Opens the best adapter, a software one if there is no other. [`GpuConfig`] has the choices.
    ///
    /// # Errors
    /// As [`GpuConfig::open_async`].
    pub async fn open_async() -> Result<Self> {
        GpuConfig::new().open_async().await
    }

    /// The blocking form of [`Self::open_async`].
    ///
    /// # Errors
    /// As [`GpuConfig::open_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn open() -> Result<Self> {
        GpuConfig::new().open()
    }

    /// The adapter that this device is on.
    pub fn info(&self) -> &AdapterInfo {
        &self.0.info
    }

    /// What this device may use: the adapter's abilities, less what its [`GpuConfig`] masked.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// The most bytes that its buffers may hold.
    pub fn memory_budget(&self) -> u64 {
        self.0.budget
    }

    /// The counters of memory, pipelines and work.
    pub fn stats(&self) -> Stats {
        let work = self.0.recorder.lock().counts();
        Stats { memory: self.0.pool.stats(), pipelines: self.0.pipelines.stats(), ..work }
    }

    /// Attaches `hooks`, in place of any earlier ones.
    pub fn set_hooks(&self, hooks: Arc<dyn Hooks>) {
        self.0.pipelines.set_hooks(hooks);
    }

    /// Submits the work recorded so far without waiting for it to run. Reads do this by themselves.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub fn flush(&self) -> Result<()> {
        self.compiled_recorder()?.submit().map(drop)
    }

    /// Waits until all work recorded so far is done.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost). A bad value met by a kernel is reported only by
    /// reading the buffer that it spoiled.
    pub async fn synchronize_async(&self) -> Result<()> {
        self.finish(Wait::Async).await
    }

    /// The blocking form of [`Self::synchronize_async`].
    ///
    /// # Errors
    /// As [`Self::synchronize_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn synchronize(&self) -> Result<()> {
        pollster::block_on(self.finish(Wait::Blocking))
    }

    /// Gives idle pooled memory back to the driver, and starts the peaks in [`Self::stats`] afresh.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub fn trim(&self) -> Result<()> {
        self.0.pool.trim(self).and_then(|()| self.health().check())
    }

    pub(crate) fn health(&self) -> &Arc<Health> {
        &self.0.health
    }

    /// Lets go of allocations that left the pool. With `now`, their memory is free when this returns.
    pub(crate) fn release(&self, allocations: Vec<Arc<Allocation>>, now: bool) -> Result<()> {
        if allocations.is_empty() {
            return Ok(());
        }
        self.0.recorder.lock().retire(allocations);
        if now {
            self.flush()?;
            #[cfg(not(target_family = "wasm"))]
            self.health().poll(None);
        }
        Ok(())
    }
}

/// Two handles are equal when they share a device.
impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Gpu {}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({})", self.0.info)
    }
}
