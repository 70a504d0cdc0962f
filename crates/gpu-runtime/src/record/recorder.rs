//! The one recorder of a device: it gathers steps and submits them.

use std::{collections::VecDeque, sync::Arc};

use super::{
    Download, Staging,
    batch::{Batch, Binder, create_ring},
    command::Work,
    flags::Flags,
    staging::Arrival,
};
use crate::{
    Result, Stats,
    buffer::Piece,
    health::{Carried, Health},
    pipeline::Pipeline,
    pool::Allocation,
    timing::Observers,
};

/// After a wait the GPU is idle, so the first batch is short to get it going. Each later one is twice as long,
/// up to a length at which the cost of a submit no longer shows.
pub(crate) const FIRST_BATCH: usize = 8;
const LONGEST_BATCH: usize = 128;

/// A dispatch of this many workgroups keeps a GPU busy for longer than a submit takes, so it ends a first batch.
const LARGE_GRID: u64 = 8192;

/// While a shader compiles the batch grows rather than wait, so that the next ones compile beside it.
const LONGEST_WHILE_COMPILING: usize = 1024;

const RING_BYTES: u64 = 512 << 10;

/// Uploaded bytes that make a batch worth submitting. wgpu stages each write in a new buffer, and so few fit in memory that
/// its allocator has kept; asking the driver for more takes twice as long as filling it.
pub(crate) const BATCH_UPLOAD_BYTES: u64 = if cfg!(target_family = "wasm") { 16 << 20 } else { 2 << 20 };

/// Recording waits while more than this many batches are in flight.
const MOST_IN_FLIGHT: usize = 16;

pub(crate) struct Recorder {
    queue: wgpu::Queue,
    batch: Batch,
    #[cfg(not(target_family = "wasm"))]
    ahead: super::ahead::Ahead,
    binder: Binder,
    staging: Arc<Staging>,
    pub(crate) observers: Observers,
    /// The batch's pipelines that were still compiling when they were recorded.
    compiling: Vec<Arc<Pipeline>>,
    /// Allocations that left the pool while the batch may still use them.
    retired: Vec<Arc<Allocation>>,
    /// Parameter buffers for callers' encoders. One that nobody else holds is free.
    rings: Vec<Arc<Allocation>>,
    uploaded: u64,
    /// The sum of its dispatches' work.
    work: u64,
    /// The length at which the batch is submitted.
    target: usize,
    /// Whether an idle GPU should have the batch now, however short it is.
    urgent: bool,
    /// Submissions not known to be done.
    in_flight: VecDeque<wgpu::SubmissionIndex>,
    /// Staging buffers that the batch fills.
    arrivals: Vec<Arrival>,
    counts: Stats,
}

impl Recorder {
    pub(crate) fn new(health: Arc<Health>, queue: wgpu::Queue, timestamps: bool) -> Self {
        Self {
            queue,
            batch: Batch::new(1, RING_BYTES),
            #[cfg(not(target_family = "wasm"))]
            ahead: Default::default(),
            staging: Staging::new(health.clone()),
            observers: Observers::new(timestamps),
            binder: Binder { flags: Flags::new(health.clone()), groups: Default::default(), health },
            compiling: Vec::new(),
            retired: Vec::new(),
            rings: Vec::new(),
            uploaded: 0,
            work: 0,
            target: FIRST_BATCH,
            urgent: false,
            in_flight: VecDeque::new(),
            arrivals: Vec::new(),
            counts: Stats::default(),
        }
    }

    /// The serial number of the batch being gathered.
    pub(crate) fn batch(&self) -> u64 {
        self.batch.serial
    }

    /// The counters of work and transfers.
    pub(crate) fn counts(&self) -> Stats {
        Stats { submissions: self.batch.serial - 1, ..self.counts }
    }

    pub(super) fn has_room(&self, work: &Work<'_>) -> bool {
        self.batch.has_room(work)
    }

    pub(super) fn push(&mut self, work: &Work<'_>) -> Result<()> {
        self.batch.push(work, &mut self.binder)?;
        if let Work::Dispatch(dispatch, _) = work {
            self.counts.dispatches += 1;
            self.work = self.work.saturating_add(dispatch.work);
            self.urgent |= self.target == FIRST_BATCH
                && dispatch.grid.map(u64::from).iter().product::<u64>() >= LARGE_GRID;
            if dispatch.pipeline.raw.get().is_none() {
                self.compiling.push(dispatch.pipeline.clone());
            }
        }
        Ok(())
    }

    pub(crate) fn clear(&mut self, pieces: &[Piece]) {
        pieces.iter().for_each(|piece| self.batch.clear(piece));
    }

    /// Stages `data` for `piece`, padded to a whole word.
    pub(crate) fn write(&mut self, piece: &Piece, data: &[u8]) -> Result<()> {
        let (raw, (words, rest)) = (&piece.block.allocation.raw, data.as_chunks::<4>());
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        self.uploaded += data.len().max(4096) as u64;
        self.counts.uploaded += data.len() as u64;
        self.binder.health.guard(|| {
            self.queue.write_buffer(raw, piece.bytes.start, words.as_flattened());
            if !rest.is_empty() {
                self.queue.write_buffer(raw, piece.bytes.start + 4 * words.len() as u64, &last);
            }
        })
    }

    /// Adds a copy of `piece` to the host, which arrives once the batch is submitted and done.
    pub(crate) fn download(&mut self, piece: &Piece) -> Result<Download> {
        let words = Piece {
            block: piece.block.clone(),
            bytes: piece.bytes.start / 4 * 4..piece.bytes.end.next_multiple_of(4),
        };
        let buffer = self.staging.take(words.len())?;
        self.batch.copy(&words, &buffer, 0);
        self.counts.downloaded += piece.len();
        let skip = (piece.bytes.start % 4) as usize;
        let download = self.staging.download(buffer, skip..skip + piece.len() as usize);
        self.arrivals.push(download.arrival());
        Ok(download)
    }

    /// Drops the cached bind groups that keep `allocation` alive.
    pub(crate) fn forget(&mut self, allocation: &Allocation) {
        self.forget_all([allocation.id]);
    }

    fn forget_all(&mut self, ids: impl IntoIterator<Item = u64>) {
        self.binder.groups.forget(&ids.into_iter().collect());
        #[cfg(not(target_family = "wasm"))]
        self.ahead.clear();
    }

    pub(crate) fn retire(&mut self, allocations: Vec<Arc<Allocation>>) {
        self.forget_all(allocations.iter().map(|allocation| allocation.id));
        self.retired.extend(allocations);
        if self.is_empty() {
            self.free_retired();
        }
    }

    fn free_retired(&mut self) {
        // A browser would free a dropped buffer only at its next garbage collection.
        if cfg!(target_family = "wasm") {
            self.retired.iter().for_each(|allocation| allocation.raw.destroy());
        }
        self.retired.clear();
    }

    fn is_empty(&self) -> bool {
        self.batch.len() == 0 && self.uploaded == 0
    }

    /// A pipeline that the batch needs and that is not compiled yet.
    pub(super) fn compiling(&mut self) -> Option<Arc<Pipeline>> {
        self.compiling.retain(|pipeline| pipeline.verdict.get().is_none());
        self.compiling.first().cloned()
    }

    /// Whether the batch should be submitted now, given the most `work` for one submit.
    pub(super) fn is_due(&mut self, work: u64) -> bool {
        let target = match self.compiling() {
            Some(_) => LONGEST_WHILE_COMPILING,
            None if self.urgent => 1,
            None => self.target,
        };
        self.batch.len() >= target
            || self.work >= work
            || self.uploaded >= BATCH_UPLOAD_BYTES
            || self.observers.wants_each_alone()
    }

    /// The oldest submission, if too much is in flight. The caller waits for it.
    pub(super) fn overdue(&mut self) -> Option<wgpu::SubmissionIndex> {
        (self.in_flight.len() > MOST_IN_FLIGHT).then(|| self.in_flight.pop_front()).flatten()
    }

    /// Submits for a caller that will wait for the result, and so for everything before it.
    pub(crate) fn submit_to_wait(&mut self) -> Result<Option<wgpu::SubmissionIndex>> {
        let submission = self.submit()?;
        self.target = FIRST_BATCH;
        self.in_flight.clear();
        Ok(submission)
    }

    /// Submits the batch, whose pipelines are all compiled. Gives nothing if it was empty, or in a browser.
    pub(crate) fn submit(&mut self) -> Result<Option<wgpu::SubmissionIndex>> {
        let health = self.binder.health.clone();
        if self.is_empty() {
            return health.check().map(|()| None);
        }
        let _span = tracing::debug_span!("submit", steps = self.batch.len()).entered();
        let submitted = health.guard(|| self.encode_and_submit()).flatten();
        // The batch held work of many owners, none of whom could now trust a result.
        let submission = submitted.map_err(|error| health.lose(error.to_string()))?;
        self.arrivals.drain(..).try_for_each(|arrival| arrival.map(&health, &submission))?;
        match &submission {
            Some(submission) => self.in_flight.push_back(submission.clone()),
            None if cfg!(target_family = "wasm") => {}
            None => return Err(health.lose("the queue refused work")),
        }
        self.batch.serial += 1;
        (self.uploaded, self.work, self.urgent) = (0, 0, false);
        self.target = (self.target * 2).min(LONGEST_BATCH);
        self.free_retired();
        Ok(submission)
    }

    fn encode_and_submit(&mut self) -> Result<Option<wgpu::SubmissionIndex>> {
        let Self { queue, batch, binder, staging, observers, .. } = self;
        let health = &binder.health;
        let mut encoder =
            health.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some("warpweft") });
        let mut stamps = observers.stamps(health, batch.len());
        let label = batch.last_label();
        // A pass that is kept would keep the batch's retired buffers, and one that is ready has no timestamps.
        #[cfg(not(target_family = "wasm"))]
        let ready = (stamps.is_none() && self.retired.is_empty())
            .then(|| batch.take_ready(&mut self.ahead, health))
            .flatten();
        #[cfg(target_family = "wasm")]
        let ready = None;
        self.counts.encoded_ahead += u64::from(ready.is_some());
        batch.encode(queue, &mut encoder, stamps.as_mut());
        binder.flags.check(std::mem::take(&mut batch.flags), staging, &mut encoder)?;
        stamps.map(|stamps| stamps.collect(health, queue, staging, &mut encoder)).transpose()?;
        Ok(observers.submit(health, queue, label, ready.into_iter().chain([encoder.finish()])))
    }

    /// Encodes `works` into a caller's encoder, with parameters and flags of their own.
    pub(super) fn encode_apart(
        &mut self,
        works: &[Work<'_>],
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        let bytes = works.iter().map(Work::param_bytes).sum();
        let ring = (bytes > 0).then(|| self.spare_ring(bytes)).transpose()?;
        let mut batch = Batch::apart(ring.clone());
        works.iter().try_for_each(|work| batch.push(work, &mut self.binder))?;
        self.counts.dispatches +=
            works.iter().filter(|work| matches!(work, Work::Dispatch(..))).count() as u64;
        let ring = Carried::new(ring);
        self.binder.health.guard(|| {
            batch.encode(&self.queue, encoder, None);
            encoder.on_submitted_work_done(move || drop(ring));
            self.binder.flags.check(batch.flags, &self.staging, encoder)
        })?
    }

    fn spare_ring(&mut self, bytes: u64) -> Result<Arc<Allocation>> {
        if let Some(ring) = self.rings.iter().find(|ring| Arc::strong_count(ring) == 1 && ring.size >= bytes)
        {
            return Ok(ring.clone());
        }
        let ring = create_ring(&self.binder.health, bytes.next_power_of_two())?;
        self.rings.push(ring.clone());
        Ok(ring)
    }
}
