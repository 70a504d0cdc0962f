//! The handle to a device.

use std::{
    fmt,
    ops::Deref,
    sync::{
        Arc,
        atomic::{AtomicU32, AtomicU64},
    },
};

use parking_lot::Mutex;

use crate::{
    AdapterInfo, AdapterKind, Capabilities, GpuConfig, Result, Stats,
    config::{Settings, or_cpu},
    health::Health,
    hooks::{Steering, set_hooks},
    pipeline::{Pipeline, Pipelines},
    pool::{Allocation, Pool},
    present::Presenters,
    record::Recorder,
    task::Wait,
};

/// A device. Clones are cheap and share it, across threads on native; it closes with the last clone or buffer.
#[derive(Clone)]
pub struct Gpu(pub(crate) Arc<Shared>);

/// What the program's handles share with those of a tuner and of dry runs.
pub(crate) struct Ground {
    pub(crate) info: AdapterInfo,
    pub(crate) capabilities: Capabilities,
    pub(crate) queue: wgpu::Queue,
    pub(crate) pipelines: Pipelines,
    /// The most work in one submit, in workgroups of an elementwise kernel.
    pub(crate) work_per_submit: AtomicU64,
    /// What a power policy may lower that from.
    pub(crate) configured_work_per_submit: u64,
    pub(crate) multiprocessors: AtomicU32,
    /// Last to be dropped, since it closes the device.
    pub(crate) health: Arc<Health>,
}

/// Whose work a handle takes.
pub(crate) enum Role {
    Program,
    /// A tuner's, whose uses of pipelines are not counted.
    Aside,
    /// Nobody's: it runs nothing, and lists the pipelines that it was asked to.
    Dry(Mutex<Vec<Arc<Pipeline>>>),
}

pub(crate) struct Shared {
    /// First to be dropped: a cache stops its threads and saves while the rest is still there.
    pub(crate) steering: Steering,
    role: Role,
    budget: u64,
    pub(crate) pool: Arc<Pool>,
    pub(crate) recorder: Mutex<Recorder>,
    pub(crate) presenters: Presenters,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) poller: crate::poller::Poller,
    pub(crate) ground: Arc<Ground>,
}

impl Deref for Shared {
    type Target = Ground;

    fn deref(&self) -> &Ground {
        &self.ground
    }
}

impl Gpu {
    pub(crate) fn new(settings: Settings, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let Settings { info, capabilities, budget, checks, work_per_submit } = settings;
        tracing::info!(adapter = %info, budget, "opened a device");
        let health = Health::new(device);
        let ground = Ground {
            pipelines: Pipelines::new(health.clone(), &capabilities, checks),
            work_per_submit: AtomicU64::new(work_per_submit),
            configured_work_per_submit: work_per_submit,
            multiprocessors: AtomicU32::new(match info.kind {
                AdapterKind::Discrete => 132,
                AdapterKind::Software => 4,
                _ => 24,
            }),
            info,
            capabilities,
            health,
            queue,
        };
        Self::on(Arc::new(ground), Role::Program, budget)
    }

    pub(crate) fn on(ground: Arc<Ground>, role: Role, budget: u64) -> Self {
        let recorder =
            Recorder::new(ground.health.clone(), ground.queue.clone(), ground.capabilities.timestamps);
        Self(Arc::new(Shared {
            steering: Steering::default(),
            role,
            budget,
            pool: Pool::new(budget),
            recorder: Mutex::new(recorder),
            presenters: Presenters::default(),
            #[cfg(not(target_family = "wasm"))]
            poller: Default::default(),
            ground,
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

    /// Opens the best hardware adapter, or gives `None` if there is none that opens. Formulas and plots take that to
    /// mean the CPU, which is faster than a software adapter.
    ///
    /// # Errors
    /// [`Error::Setting`](crate::Error::Setting) where a `WARPWEFT_*` variable has no meaning.
    pub async fn best_async() -> Result<Option<Self>> {
        or_cpu(GpuConfig::new().hardware_only(true).open_async().await)
    }

    /// The blocking form of [`Self::best_async`].
    ///
    /// # Errors
    /// As [`Self::best_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn best() -> Result<Option<Self>> {
        or_cpu(GpuConfig::new().hardware_only(true).open())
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

    /// A handle that makes the same choices as this one, and runs nothing.
    pub(crate) fn dry(&self) -> Self {
        let dry = Self::on(self.0.ground.clone(), Role::Dry(Mutex::default()), self.0.budget);
        self.0.steering.hooks().into_iter().for_each(|hooks| set_hooks(&dry, hooks));
        dry
    }

    pub(crate) fn is_dry(&self) -> bool {
        matches!(self.0.role, Role::Dry(_))
    }

    /// The pipelines that a dry handle was asked to run, in order of first use.
    pub(crate) fn rehearsed(&self) -> Vec<Arc<Pipeline>> {
        if let Role::Dry(list) = &self.0.role { list.lock().clone() } else { Vec::new() }
    }

    /// Notes that `pipeline` is about to be used, and has it compiled if need be. Fails if it is known not to compile.
    pub(crate) fn wants(&self, pipeline: &Arc<Pipeline>) -> Result<()> {
        match &self.0.role {
            Role::Program => self.0.pipelines.demand(pipeline),
            Role::Aside => drop(self.0.pipelines.start(pipeline)),
            Role::Dry(list) => {
                let mut list = list.lock();
                if !list.iter().any(|known| Arc::ptr_eq(&known.recipe, &pipeline.recipe)) {
                    list.push(pipeline.clone());
                }
            }
        }
        pipeline.verdict.get().cloned().unwrap_or(Ok(()))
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
