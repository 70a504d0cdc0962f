//! Pipelines: finding them by key, and compiling each once, on demand or ahead of it.

#[cfg(not(target_family = "wasm"))]
mod barriers;
#[cfg(target_family = "wasm")]
mod browser;
mod compile;
mod entry;
mod layout;
mod table;
#[cfg(not(target_family = "wasm"))]
mod workers;

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

pub(crate) use compile::{Compiler, experimental_features};
pub(crate) use entry::Pipeline;
pub use entry::Usage;
pub(crate) use layout::{Layout, Signature, Slot, SlotKind};
use table::Table;

use crate::{Capabilities, PipelineStats, Result, health::Health, recipe::Recipe};

pub(crate) struct Pipelines {
    pub(crate) table: Table,
    pub(crate) compiler: Arc<Compiler>,
    /// How many compiles were started.
    created: AtomicU64,
    /// How often the program has used any pipeline.
    uses: AtomicU64,
    #[cfg(not(target_family = "wasm"))]
    workers: workers::Workers,
}

impl Pipelines {
    pub(crate) fn new(health: Arc<Health>, capabilities: &Capabilities, checks: bool) -> Self {
        Self {
            table: Table::new(health.clone(), capabilities.clone()),
            compiler: Compiler::new(health, checks),
            created: AtomicU64::new(0),
            uses: AtomicU64::new(0),
            #[cfg(not(target_family = "wasm"))]
            workers: Default::default(),
        }
    }

    pub(crate) fn stats(&self) -> PipelineStats {
        let all = self.usage();
        PipelineStats {
            created: self.created.load(Relaxed),
            hits: all.iter().map(|usage| usage.hits).sum(),
            compile_time: all.iter().filter_map(|usage| usage.compile_time).sum(),
        }
    }

    pub(crate) fn usage(&self) -> Vec<Usage> {
        self.table.all().iter().map(|pipeline| pipeline.usage()).collect()
    }

    pub(crate) fn uses(&self) -> u64 {
        self.uses.load(Relaxed)
    }

    /// Counts a use of `pipeline` by the program, and compiles it if nobody has begun to.
    pub(crate) fn demand(&self, pipeline: &Arc<Pipeline>) {
        let (counts, now) = (&pipeline.counts, self.uses.fetch_add(1, Relaxed) + 1);
        if counts.last_use.swap(now, Relaxed) == 0 {
            counts.first_use.store(now, Relaxed);
            pipeline.wants_priming.store(false, Relaxed);
        }
        if self.start(pipeline) { &counts.misses } else { &counts.hits }.fetch_add(1, Relaxed);
    }

    /// Compiles `pipeline` in the background, before any that is merely expected. False if that was begun already.
    pub(crate) fn start(&self, pipeline: &Arc<Pipeline>) -> bool {
        if pipeline.raw.get().is_some() {
            return false;
        }
        let Some(render) = self.claim(pipeline) else { return false };
        let (compiler, pipeline) = (self.compiler.clone(), pipeline.clone());
        #[cfg(not(target_family = "wasm"))]
        {
            compiler.demanded.fetch_add(1, Relaxed);
            self.workers.run(move || {
                compiler.compile(&pipeline, &render);
                compiler.demanded.fetch_sub(1, Relaxed);
                compiler.health.wake();
            });
        }
        #[cfg(target_family = "wasm")]
        compiler.compile(pipeline, render(), None);
        true
    }

    fn claim(&self, pipeline: &Pipeline) -> Option<entry::Render> {
        let render = pipeline.render.lock().take()?;
        self.created.fetch_add(1, Relaxed);
        Some(render)
    }

    /// Compiles `recipe` ahead of its use, unless that has been done, and waits for the verdict.
    ///
    /// On native the calling thread does the work, once nothing that the program is waiting for is left to compile.
    pub(crate) async fn prepare(&self, recipe: &Recipe) -> Result<()> {
        let health = &self.compiler.health;
        #[cfg(not(target_family = "wasm"))]
        health.until(|| (self.compiler.demanded.load(Relaxed) == 0).then_some(())).await?;
        let pipeline = self.table.stored(recipe)?;
        #[cfg(not(target_family = "wasm"))]
        if let Some(render) = self.claim(&pipeline) {
            self.compiler.compile(&pipeline, &render);
        }
        #[cfg(target_family = "wasm")]
        if let Some(source) = pipeline.render.try_lock().and_then(|render| Some(render.as_ref()?())) {
            let start = web_time::Instant::now();
            let warm = browser::compile_async(health, &pipeline.layout.signature, &source).await;
            // A miss cannot wait for the browser, so it may have gone ahead meanwhile.
            if self.claim(&pipeline).is_some() {
                self.compiler.clone().compile(pipeline.clone(), source, Some((start, warm)));
            }
        }
        health.until(|| pipeline.verdict.get().cloned()).await?
    }
}
