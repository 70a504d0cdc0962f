//! A primitive with its buffers, ready to run.

use std::{fmt, sync::Arc};

use warpweft_runtime::{
    Buffer, Clock, Error, Gpu, Result, Timing,
    internal::{Plan, is_shared, time_on_host},
};
use warpweft_shaders::primitives::{Chore, ChoreParams};

use crate::{
    items::Items,
    planner::{Planner, Reach},
    ports::{Port, Ports},
    tuning::Tuning,
};

type Steps = dyn Fn(&mut Planner, &Reach, &Ports) -> Result<()> + Send + Sync;

/// A primitive with its buffers. Nothing happens until it is executed or [recorded](crate::wgpu31::Record), which
/// can be done any number of times.
///
/// Buffers on the host move to the GPU when it runs. They may be slices that begin anywhere, and parts of one buffer.
/// An output may be the very same range as an input; any other overlap with an output is refused.
#[derive(Clone)]
#[must_use = "a job does nothing until it is executed or recorded"]
pub struct Job {
    name: &'static str,
    ports: Vec<Port>,
    steps: Arc<Steps>,
    /// Whether the steps take buffers larger than a binding.
    splits: bool,
    /// Whether they number the items in 32 bits.
    is_indexed: bool,
    count: Option<Count>,
    tuning: Tuning,
}

#[derive(Clone)]
struct Count {
    buffer: Buffer<u32>,
    /// Whether it may be above the number of items.
    may_overflow: bool,
}

impl Job {
    /// The first of `ports` has the items that the job is about.
    pub(crate) fn new(
        name: &'static str,
        ports: impl IntoIterator<Item = Port>,
        steps: impl Fn(&mut Planner, &Reach, &Ports) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (ports, steps) = (ports.into_iter().collect(), Arc::new(steps));
        Self { name, ports, steps, splits: false, is_indexed: false, count: None, tuning: Tuning::default() }
    }

    pub(crate) fn indexed(self) -> Self {
        Self { is_indexed: true, ..self }
    }

    pub(crate) fn splitting(self, splits: bool) -> Self {
        Self { splits, ..self }
    }

    /// Works on only as many items as the one element of `count` says when the GPU gets there. The outputs for later
    /// items are left as they were.
    ///
    /// A count above the input's length is taken as that length, and reading the outputs then gives [`Error::Fault`].
    pub fn counted(self, count: &Buffer<u32>) -> Self {
        Self { count: Some(Count { buffer: count.clone(), may_overflow: false }), ..self }
    }

    /// [`Self::counted`] for a count that may pass the input's length with no fault, as an append counter does.
    pub fn capped(self, count: &Buffer<u32>) -> Self {
        Self { count: Some(Count { buffer: count.clone(), may_overflow: true }), ..self }
    }

    /// Overrides how the kernels run, for tests and sweeps.
    #[doc(hidden)]
    pub fn tuned(self, tuning: Tuning) -> Self {
        Self { tuning, ..self }
    }

    /// Queues the work on `gpu` after everything before it, and does not wait. Work on a buffer that your wgpu code
    /// shares is submitted at once. Other work goes with the device's next batch: at a read, at [`Gpu::flush`], or once
    /// enough has gathered.
    ///
    /// # Errors
    /// Before anything is written: [`Error::Invalid`] for a wrong length, an overlap or a buffer of another device;
    /// [`Error::Limit`] for a size or a type that the device cannot take; [`Error::OverBudget`]. Also
    /// [`Error::DeviceLost`].
    pub fn execute(&self, gpu: &Gpu) -> Result<()> {
        self.plan(gpu)?.run()?;
        let shared =
            self.ports.iter().any(Port::is_shared) || self.count.iter().any(|count| is_shared(&count.buffer));
        if shared { gpu.flush() } else { Ok(()) }
    }

    /// Executes the work, waits for it and gives its time by `clock`. A device with no timestamps uses the CPU's, and
    /// the result says so.
    ///
    /// # Errors
    /// As [`Self::execute`].
    pub async fn time_async(&self, gpu: &Gpu, clock: Clock) -> Result<Timing> {
        let plan = self.plan(gpu)?;
        if clock == Clock::Cpu {
            return time_on_host(gpu, || plan.run()).await;
        }
        let timer = gpu.timer()?;
        plan.run()?;
        timer.finish_async().await
    }

    /// The blocking form of [`Self::time_async`].
    ///
    /// # Errors
    /// As [`Self::execute`].
    #[cfg(not(target_family = "wasm"))]
    pub fn time(&self, gpu: &Gpu, clock: Clock) -> Result<Timing> {
        pollster::block_on(self.time_async(gpu, clock))
    }

    pub(crate) fn plan(&self, gpu: &Gpu) -> Result<Plan> {
        self.lay_out(gpu).map_err(|error| match error {
            Error::Invalid(why) => Error::Invalid(format!("{}: {why}", self.name)),
            Error::Limit(why) => Error::Limit(format!("{}: {why}", self.name)),
            other => other,
        })
    }

    fn lay_out(&self, gpu: &Gpu) -> Result<Plan> {
        let mut ports = Ports::new(&self.ports, self.count.is_some())?;
        if self.is_indexed && ports.len() > u32::MAX.into() {
            return Err(Error::Limit(format!("{} items; the limit is {}", ports.len(), u32::MAX)));
        }
        let mut planner = Planner::new(gpu, self.tuning)?;
        let count =
            self.count.as_ref().map(|count| checked_count(&mut planner, count, ports.len())).transpose()?;
        ports.separate(&mut planner, self.splits)?;
        (self.steps)(&mut planner, &Reach { count, first: 0, len: ports.len() }, &ports)?;
        ports.close(&mut planner)?;
        Ok(planner.finish())
    }
}

/// A copy of `count` that is at most `len`. Being a copy, it also leaves the job free to write the original.
fn checked_count(planner: &mut Planner, count: &Count, len: u64) -> Result<Items> {
    let Count { buffer: count, may_overflow } = count;
    if count.len() != 1 {
        return Err(Error::Invalid(format!(
            "the count has {} items, and must have 1; give a slice",
            count.len()
        )));
    }
    let (given, checked) = (count.clone().into(), planner.scratch(1, 1)?);
    let params = ChoreParams { items: len.try_into().unwrap_or(u32::MAX), ..Default::default() };
    let unread_flag = may_overflow.then(|| planner.scratch(4, 1)).transpose()?;
    planner.chore(Chore::CheckCount, &Reach::all(1), params, |call| {
        let call = call.read(&given).write(&checked);
        match &unread_flag {
            Some(flag) => call.write(flag),
            None => call.flag(|[_, count, len, _]| format!("a count of {count} was given for {len} items")),
        }
    })?;
    Ok(checked)
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({})", self.name)
    }
}
