//! Timing work by the GPU's clock, or by the CPU's where the device has no timestamps.

mod observers;

use std::{collections::HashMap, fmt, sync::Arc, time::Duration};

use observers::Observer;
pub(crate) use observers::{Observers, Stamps};

use crate::{Gpu, Result, task::Wait};

/// Which clock a time comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Clock {
    /// Timestamps written by the GPU. Chromium rounds them to 100 µs.
    Gpu,
    /// The host's, around a submit and a wait, whose cost it includes.
    Cpu,
}

/// The time that one kernel took over all its launches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelTime {
    /// The kernel's label.
    pub label: String,
    /// How often it ran.
    pub calls: u64,
    /// The sum of those runs.
    pub time: Duration,
}

/// What a [`Timer`] found. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// The time for which the GPU ran kernels, leaving out the gaps between batches.
    pub busy: Duration,
    /// The clock used.
    pub clock: Clock,
    /// From a profiler, each kernel, slowest first. From a timer, nothing.
    pub kernels: Vec<KernelTime>,
}

/// Times all kernels recorded on a device, from any thread, between [`Gpu::timer`] and its end.
///
/// ```
/// # let gpu = warpweft_runtime::Gpu::open()?;
/// let timer = gpu.timer()?;
/// // ... run kernels, or evaluate tensors ...
/// println!("{}", timer.finish()?);
/// # Ok::<(), warpweft_runtime::Error>(())
/// ```
#[must_use]
pub struct Timer {
    gpu: Gpu,
    observer: Arc<Observer>,
}

impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timer").field("gpu", &self.gpu).finish_non_exhaustive()
    }
}

impl Gpu {
    /// Starts to time the work recorded from now on.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub fn timer(&self) -> Result<Timer> {
        self.observe(false)
    }

    /// Starts to time each kernel recorded from now on apart, which slows them a little.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub fn profiler(&self) -> Result<Timer> {
        self.observe(true)
    }

    fn observe(&self, per_kernel: bool) -> Result<Timer> {
        let mut recorder = self.compiled_recorder()?;
        recorder.submit()?;
        Ok(Timer { gpu: self.clone(), observer: recorder.observers.add(per_kernel) })
    }
}

impl Timer {
    /// Waits for the work recorded so far and reports its time.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    pub async fn finish_async(self) -> Result<Timing> {
        self.stop(Wait::Async).await
    }

    /// The blocking form of [`Self::finish_async`].
    ///
    /// # Errors
    /// As [`Self::finish_async`].
    #[cfg(not(target_family = "wasm"))]
    pub fn finish(self) -> Result<Timing> {
        pollster::block_on(self.stop(Wait::Blocking))
    }

    async fn stop(self, wait: Wait) -> Result<Timing> {
        {
            let mut recorder = self.gpu.compiled_recorder_async().await?;
            recorder.submit()?;
            recorder.observers.remove(&self.observer);
        }
        self.gpu.finish(wait).await?;
        let totals: HashMap<_, _> = self.gpu.health().until(|| self.observer.totals()).await?;
        let mut kernels: Vec<_> = totals
            .into_iter()
            .map(|(label, (calls, time))| KernelTime { label: label.to_string(), calls, time })
            .collect();
        kernels.sort_by(|a, b| b.time.cmp(&a.time).then_with(|| a.label.cmp(&b.label)));
        let busy = kernels.iter().map(|kernel| kernel.time).sum();
        kernels.retain(|_| self.observer.per_kernel);
        Ok(Timing {
            busy,
            kernels,
            clock: if self.gpu.capabilities().timestamps { Clock::Gpu } else { Clock::Cpu },
        })
    }
}

/// Times `work` by the host's clock, from an idle device until it is idle again.
///
/// # Errors
/// Whatever `work` gives; [`Error::DeviceLost`](crate::Error::DeviceLost).
pub async fn time_on_host(gpu: &Gpu, work: impl FnOnce() -> Result<()>) -> Result<Timing> {
    gpu.synchronize_async().await?;
    let start = web_time::Instant::now();
    work()?;
    gpu.synchronize_async().await?;
    Ok(Timing { busy: start.elapsed(), clock: Clock::Cpu, kernels: Vec::new() })
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = if self.clock == Clock::Gpu { "GPU" } else { "CPU" };
        write!(f, "{:.1?} busy, by the {clock}'s clock", self.busy)?;
        for KernelTime { label, calls, time } in &self.kernels {
            let share = 100.0 * time.as_secs_f64() / self.busy.as_secs_f64().max(f64::MIN_POSITIVE);
            write!(f, "\n{time:>10.1?} {share:>5.1}% {calls:>6} x {label}")?;
        }
        Ok(())
    }
}
