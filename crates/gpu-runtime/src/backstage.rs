//! What a shader cache may do with a device.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use crate::{
    AdapterInfo, Capabilities, Gpu, Result,
    gpu::{Ground, Role},
    pipeline::Usage,
    pool::Pool,
    recipe::Recipe,
};

/// A device, less what belongs to the program's own handles. Holding this does not keep those open, so a cache that
/// is attached to them can stop its threads when they close.
pub struct Backstage {
    ground: Arc<Ground>,
    pool: Arc<Pool>,
}

impl Backstage {
    /// The backstage of `gpu`.
    pub fn of(gpu: &Gpu) -> Self {
        Self { ground: gpu.0.ground.clone(), pool: gpu.0.pool.clone() }
    }

    /// As [`Gpu::info`].
    pub fn info(&self) -> &AdapterInfo {
        &self.ground.info
    }

    /// As [`Gpu::capabilities`].
    pub fn capabilities(&self) -> &Capabilities {
        &self.ground.capabilities
    }

    /// Compiles a stored `recipe` unless that has been done, and gives the verdict. On native the calling thread does
    /// the work, and needs [`DEEP_STACK`](crate::internal::DEEP_STACK).
    ///
    /// # Errors
    /// [`Error::Limit`](crate::Error::Limit) where the recipe is not for this device or this program;
    /// [`Error::Shader`](crate::Error::Shader); [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub async fn prepare(&self, recipe: &Recipe) -> Result<()> {
        self.ground.pipelines.prepare(recipe).await
    }

    /// Whether `recipe` is ready to run.
    pub fn is_compiled(&self, recipe: &Recipe) -> bool {
        self.ground.pipelines.table.known(recipe).is_some_and(|pipeline| pipeline.is_compiled())
    }

    /// Every pipeline that has been mentioned, in no order.
    pub fn usage(&self) -> Vec<Usage> {
        self.ground.pipelines.usage()
    }

    /// How often the program has used any pipeline.
    pub fn uses(&self) -> u64 {
        self.ground.pipelines.uses()
    }

    /// Has the compiling thread call `observer` after each good compile, before anybody who waits for it goes on.
    pub fn on_compile(&self, observer: impl Fn(&Recipe, Duration) + Send + Sync + 'static) {
        self.ground.pipelines.compiler.observers.lock().push(Arc::new(observer));
    }

    /// A handle with a pool and a recorder of its own, whose work is in none of the program's counts and timers. Its
    /// budget is what the program has left, up to `most` bytes.
    pub fn aside(&self, most: u64) -> Gpu {
        let memory = self.pool.stats();
        Gpu::on(self.ground.clone(), Role::Aside, most.min(memory.budget.saturating_sub(memory.reserved)))
    }

    /// Lowers [`GpuConfig::work_per_submit`](crate::GpuConfig::work_per_submit), or with `None` restores it.
    pub fn limit_submits(&self, work: Option<u64>) {
        self.ground
            .work_per_submit
            .store(work.unwrap_or(u64::MAX).min(self.ground.configured_work_per_submit), Relaxed);
    }

    /// Tells launchers how many multiprocessors to plan for.
    pub fn assume_multiprocessors(&self, count: u32) {
        self.ground.multiprocessors.store(count.max(1), Relaxed);
    }

    /// Whether the driver can hand over its compiled pipelines.
    pub fn has_driver_cache(&self) -> bool {
        self.ground.health.device.features().contains(wgpu::Features::PIPELINE_CACHE)
    }

    /// Has later compiles go through a cache of the driver's, which starts from `data` if the driver accepts that.
    ///
    /// # Safety
    /// `data` is byte for byte what [`Self::driver_cache`] once gave. Drivers do not check it.
    #[allow(unsafe_code, reason = "it passes its caller's promise on")]
    pub unsafe fn open_driver_cache(&self, data: Option<&[u8]>) {
        // SAFETY: the caller promises the same.
        unsafe { self.ground.pipelines.compiler.open_driver_cache(data) }
    }

    /// What that cache holds now.
    pub fn driver_cache(&self) -> Option<Vec<u8>> {
        self.ground.pipelines.compiler.driver_cache()
    }
}

/// A handle to `gpu` on which nothing is compiled, stored or run, and whose results read as zeros.
pub fn dry(gpu: &Gpu) -> Gpu {
    gpu.dry()
}

/// The recipes of what would have run on a [`dry`] handle, in order of first use.
pub fn rehearsed(dry: &Gpu) -> Vec<Arc<Recipe>> {
    dry.rehearsed().iter().map(|pipeline| pipeline.recipe.clone()).collect()
}

/// How many multiprocessors a launcher should plan for. wgpu does not tell their number, so this is that of a large
/// GPU of the kind, unless a shader cache's profile has another.
pub fn multiprocessors(gpu: &Gpu) -> u32 {
    gpu.0.multiprocessors.load(Relaxed)
}
