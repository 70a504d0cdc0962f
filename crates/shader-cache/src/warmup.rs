//! Watching, awaiting and cancelling the compiles of one manifest.

use std::{fmt, sync::Arc};

use warpweft_runtime::{
    self as runtime,
    internal::{Wait, prime},
};

use crate::{Error, Manifest, Result, ShaderCache, queue::Ticket};

/// How far a [`Warmup`] has come, in shaders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// All of the manifest's.
    pub total: usize,
    /// Those that are ready, whoever compiled them.
    pub compiled: usize,
    /// Those of our kernels that are for another device, another version or a crate that this program lacks.
    pub skipped: usize,
    /// Those that do not compile here.
    pub failed: usize,
    /// Those that were cancelled before their turn.
    pub cancelled: usize,
    /// The critical ones that are still waiting or compiling.
    pub critical_left: usize,
}

impl Progress {
    /// How many are no longer waiting or compiling.
    pub fn done(&self) -> usize {
        self.compiled + self.skipped + self.failed + self.cancelled
    }

    /// Whether that is all of them.
    pub fn is_finished(&self) -> bool {
        self.done() == self.total
    }
}

/// A manifest being compiled, from [`ShaderCache::precompile`]. Dropping this leaves the work going.
#[derive(Clone)]
pub struct Warmup {
    pub(crate) cache: ShaderCache,
    pub(crate) ticket: Arc<Ticket>,
    pub(crate) manifest: Arc<Manifest>,
}

impl Warmup {
    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.ticket.progress()
    }

    /// Why shaders were skipped or failed: the first hundred.
    pub fn problems(&self) -> Vec<Error> {
        self.ticket.problems.lock().iter().cloned().map(Error::from).collect()
    }

    /// Drops the shaders that have not begun. A driver cannot be stopped within one.
    pub fn cancel(&self) {
        self.cache.state.queue.cancel(&self.ticket);
    }

    /// Waits for the critical shaders, and leaves the rest to the background.
    ///
    /// Drivers put off some work until a pipeline's first dispatch. So each wait also dispatches our kernels on no
    /// data, and waits for the device.
    ///
    /// # Errors
    /// Only where the device is lost. A shader that fails is among the [problems](Self::problems).
    pub async fn wait_critical_async(&self) -> Result<Progress> {
        self.until_critical(Wait::Async).await
    }

    /// Waits for all of them, even if the power policy would defer some.
    ///
    /// # Errors
    /// As [`Self::wait_critical_async`].
    pub async fn wait_async(&self) -> Result<Progress> {
        self.watch_async(|_| {}).await
    }

    /// [`Self::wait_async`], showing `each` the progress at the start and whenever it has changed.
    ///
    /// # Errors
    /// As [`Self::wait_critical_async`].
    pub async fn watch_async(&self, each: impl FnMut(Progress)) -> Result<Progress> {
        self.until_all(Wait::Async, each).await
    }

    async fn until_critical(&self, wait: Wait) -> Result<Progress> {
        self.until(false, wait, |progress| progress.critical_left == 0).await
    }

    async fn until_all(&self, wait: Wait, mut each: impl FnMut(Progress)) -> Result<Progress> {
        self.cache.state.queue.hurry(&self.ticket);
        let mut shown = None;
        self.until(true, wait, |progress| {
            if shown.replace(progress) != Some(progress) {
                each(progress);
            }
            progress.is_finished()
        })
        .await
    }

    /// Waits until `is_enough`, and then primes the critical shaders, or `all`.
    async fn until(
        &self,
        all: bool,
        wait: Wait,
        mut is_enough: impl FnMut(Progress) -> bool,
    ) -> Result<Progress> {
        let progress = self.ticket.bell.until(|| Some(self.progress()).filter(|&now| is_enough(now))).await;
        let awaited: Vec<_> = self
            .manifest
            .entries
            .iter()
            .filter(|entry| all || entry.critical)
            .map(|entry| &*entry.recipe)
            .collect();
        let primed = prime(self.cache.gpu(), awaited, wait).await;
        let mut problems = self.ticket.problems.lock().clone().into_iter().chain(primed.err());
        problems
            .find(|problem| matches!(problem, runtime::Error::DeviceLost(_)))
            .map_or(Ok(progress), |loss| Err(loss.into()))
    }
}

#[cfg(not(target_family = "wasm"))]
impl Warmup {
    /// The blocking form of [`Self::wait_critical_async`].
    ///
    /// # Errors
    /// As that.
    pub fn wait_critical(&self) -> Result<Progress> {
        pollster::block_on(self.until_critical(Wait::Blocking))
    }

    /// The blocking form of [`Self::wait_async`].
    ///
    /// # Errors
    /// As that.
    pub fn wait(&self) -> Result<Progress> {
        self.watch(|_| {})
    }

    /// The blocking form of [`Self::watch_async`].
    ///
    /// # Errors
    /// As that.
    pub fn watch(&self, each: impl FnMut(Progress)) -> Result<Progress> {
        pollster::block_on(self.until_all(Wait::Blocking, each))
    }
}

impl fmt::Debug for Warmup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Warmup").field(&self.progress()).finish()
    }
}
