//! Measuring batches for the timers that are running.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use web_time::Instant;

use crate::{
    Result,
    health::{Carried, Health},
    pool::create_buffer,
    record::Staging,
};

/// Calls and time by label.
type Totals = HashMap<Arc<str>, (u64, Duration)>;

/// One timer's share of the measurements.
pub(super) struct Observer {
    pub(super) per_kernel: bool,
    /// The totals, and how many batches have yet to report.
    state: Mutex<(Totals, usize)>,
}

impl Observer {
    /// The totals, once every batch has reported.
    pub(super) fn totals(&self) -> Option<Totals> {
        let state = self.state.lock();
        (state.1 == 0).then(|| state.0.clone())
    }
}

/// The observers that wait for one batch.
struct Audience(Vec<Arc<Observer>>);

impl Audience {
    fn tell(self, spans: &[(Arc<str>, Duration)]) {
        for observer in self.0 {
            let (totals, outstanding) = &mut *observer.state.lock();
            for (label, time) in spans {
                let total = totals.entry(label.clone()).or_default();
                *total = (total.0 + 1, total.1 + *time);
            }
            *outstanding -= 1;
        }
    }
}

pub(crate) struct Observers {
    timestamps: bool,
    running: Vec<Weak<Observer>>,
    /// By the CPU's clock, when the last measured batch ended.
    last_end: Arc<Mutex<Option<Instant>>>,
}

impl Observers {
    pub(crate) fn new(timestamps: bool) -> Self {
        Self { timestamps, running: Vec::new(), last_end: Arc::default() }
    }

    pub(super) fn add(&mut self, per_kernel: bool) -> Arc<Observer> {
        let observer = Arc::new(Observer { per_kernel, state: Mutex::default() });
        self.running.push(Arc::downgrade(&observer));
        observer
    }

    pub(super) fn remove(&mut self, observer: &Arc<Observer>) {
        self.running.retain(|running| running.as_ptr() != Arc::as_ptr(observer));
    }

    fn per_kernel(&self) -> bool {
        self.running.iter().filter_map(Weak::upgrade).any(|observer| observer.per_kernel)
    }

    /// The CPU's clock can tell kernels apart only if each is submitted alone.
    pub(crate) fn wants_each_alone(&self) -> bool {
        !self.timestamps && self.per_kernel()
    }

    fn audience(&mut self) -> Option<Audience> {
        self.running.retain(|observer| observer.strong_count() > 0);
        let observers: Vec<_> = self.running.iter().filter_map(Weak::upgrade).collect();
        observers.iter().for_each(|observer| observer.state.lock().1 += 1);
        (!observers.is_empty()).then_some(Audience(observers))
    }

    /// Timestamps for a batch of at most `passes` passes, if the GPU's clock is to time it.
    pub(crate) fn stamps(&mut self, health: &Health, passes: usize) -> Option<Stamps> {
        let audience = self.timestamps.then(|| self.audience())??;
        let count = 2 * passes.max(1) as u32;
        let descriptor =
            wgpu::QuerySetDescriptor { label: Some("warpweft"), ty: wgpu::QueryType::Timestamp, count };
        let set = health.device.create_query_set(&descriptor);
        Some(Stamps { per_kernel: self.per_kernel(), audience, set, labels: Vec::new() })
    }

    /// Submits `commands`, timing them if the CPU's clock is to and `label` names a kernel among them.
    pub(crate) fn submit(
        &mut self,
        health: &Arc<Health>,
        queue: &wgpu::Queue,
        label: Option<Arc<str>>,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
    ) -> Option<wgpu::SubmissionIndex> {
        let Some((label, audience)) =
            label.filter(|_| !self.timestamps).and_then(|label| Some((label, self.audience()?)))
        else {
            return queue.submit(commands);
        };
        // Native callbacks run only when the device is polled, so they are on time only if we wait for them.
        let wait = || {
            #[cfg(not(target_family = "wasm"))]
            health.poll(None);
        };
        wait();
        let (start, last_end, health) =
            (Instant::now(), self.last_end.clone(), Carried::new(Arc::downgrade(health)));
        let submission = queue.submit(commands);
        queue.on_submitted_work_done(move || {
            let now = Instant::now();
            let start = last_end.lock().replace(now).map_or(start, |last_end| last_end.max(start));
            audience.tell(&[(label, now - start)]);
            health.get().upgrade().inspect(|health| health.wake());
        });
        wait();
        submission
    }
}

/// The timestamps of one batch: a pair for each pass.
pub(crate) struct Stamps {
    /// Whether each dispatch needs a pass of its own.
    pub(crate) per_kernel: bool,
    audience: Audience,
    set: wgpu::QuerySet,
    labels: Vec<Arc<str>>,
}

impl Stamps {
    pub(crate) fn next(&mut self, label: &Arc<str>) -> wgpu::ComputePassTimestampWrites<'_> {
        let index = 2 * self.labels.len() as u32;
        self.labels.push(label.clone());
        wgpu::ComputePassTimestampWrites {
            query_set: &self.set,
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        }
    }

    /// Has `encoder` read the timestamps back and report them.
    pub(crate) fn collect(
        self,
        health: &Arc<Health>,
        queue: &wgpu::Queue,
        staging: &Arc<Staging>,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        let Self { audience, set, labels, .. } = self;
        if labels.is_empty() {
            audience.tell(&[]);
            return Ok(());
        }
        let bytes = 16 * labels.len() as u64;
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let (resolved, target) =
            (create_buffer(health, "warpweft timestamps", bytes, usage)?, staging.take(bytes)?);
        encoder.resolve_query_set(&set, 0..2 * labels.len() as u32, &resolved, 0);
        encoder.copy_buffer_to_buffer(&resolved, 0, &target, 0, bytes);
        let nanoseconds_a_tick = f64::from(queue.get_timestamp_period());
        staging.read_after(encoder, target, move |bytes| {
            let times =
                bytes.chunks_exact(16).map(bytemuck::pod_read_unaligned::<[u64; 2]>).map(|[begin, end]| {
                    Duration::from_nanos((end.saturating_sub(begin) as f64 * nanoseconds_a_tick) as u64)
                });
            audience.tell(&labels.into_iter().zip(times).collect::<Vec<_>>());
        });
        Ok(())
    }
}
