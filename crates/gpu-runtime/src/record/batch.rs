//! Steps waiting to be encoded, with their parameters.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use smallvec::SmallVec;

use super::{
    Words,
    bind::{BindGroups, Resource},
    command::{Bound, Work},
    flags::{FLAG_BYTES, Flag, Flags},
};
use crate::{
    Result,
    buffer::Piece,
    health::Health,
    pipeline::Pipeline,
    pool::{ALIGN, Allocation, create_buffer},
    timing::Stamps,
};

#[allow(clippy::large_enum_variant, reason = "nearly all are dispatches, which a box would only slow")]
#[derive(Clone, PartialEq)]
pub(super) enum Step {
    Dispatch(Launch),
    Copy { from: wgpu::Buffer, from_offset: u64, to: wgpu::Buffer, to_offset: u64, size: u64 },
    Clear(wgpu::Buffer, u64),
}

#[derive(Clone)]
pub(super) struct Launch {
    pipeline: Arc<Pipeline>,
    group: wgpu::BindGroup,
    /// Whether all its buffers are ours alone, so that it may be kept.
    #[cfg(not(target_family = "wasm"))]
    is_ours: bool,
    /// Where its uniforms are in the parameter buffer.
    offsets: SmallVec<[u32; 1]>,
    immediates: Words,
    grid: [u32; 3],
}

/// Whether they encode alike.
impl PartialEq for Launch {
    fn eq(&self, other: &Self) -> bool {
        let Self { pipeline, group, offsets, immediates, grid, .. } = other;
        (&self.group, self.pipeline.raw.get(), self.grid) == (group, pipeline.raw.get(), *grid)
            && (&self.offsets, &self.immediates) == (offsets, immediates)
    }
}

/// What binding a dispatch needs.
pub(super) struct Binder {
    pub(super) health: Arc<Health>,
    pub(super) groups: BindGroups,
    pub(super) flags: Arc<Flags>,
}

pub(super) struct Batch {
    /// Marks the allocations that it uses; 0 for one that goes to a caller's encoder.
    pub(super) serial: u64,
    steps: Vec<Step>,
    /// The uniforms of all steps, a slot each.
    params: Vec<u8>,
    /// Where they go, made when the first one needs it.
    ring: Option<Arc<Allocation>>,
    ring_bytes: u64,
    pub(super) flags: Vec<Flag>,
}

impl Work<'_> {
    /// The room that this takes in a parameter buffer.
    pub(super) fn param_bytes(&self) -> u64 {
        let Self::Dispatch(_, bound) = self else { return 0 };
        bound.iter().map(|arg| if let Bound::Value(words) = arg { slot_bytes(words) } else { 0 }).sum()
    }
}

fn slot_bytes(words: &[u32]) -> u64 {
    (size_of_val(words) as u64).next_multiple_of(ALIGN)
}

pub(super) fn create_ring(health: &Arc<Health>, bytes: u64) -> Result<Arc<Allocation>> {
    let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
    Ok(Allocation::new(create_buffer(health, "warpweft parameters", bytes, usage)?, false))
}

impl Batch {
    pub(super) fn new(serial: u64, ring_bytes: u64) -> Self {
        Self { serial, steps: Vec::new(), params: Vec::new(), ring: None, ring_bytes, flags: Vec::new() }
    }

    /// A batch for a caller's encoder, whose uniforms go to `ring`.
    pub(super) fn apart(ring: Option<Arc<Allocation>>) -> Self {
        Self { ring, ..Self::new(0, 0) }
    }

    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    pub(super) fn has_room(&self, work: &Work<'_>) -> bool {
        self.params.len() as u64 + work.param_bytes() <= self.ring_bytes
    }

    fn touch<'a>(&self, piece: &'a Piece) -> &'a Allocation {
        piece.block.allocation.last_batch.fetch_max(self.serial, Relaxed);
        &piece.block.allocation
    }

    pub(super) fn clear(&mut self, piece: &Piece) {
        self.steps.push(Step::Clear(self.touch(piece).raw.clone(), piece.bytes.end.next_multiple_of(4)));
    }

    pub(super) fn copy(&mut self, from: &Piece, to: &wgpu::Buffer, to_offset: u64) {
        let (from_offset, size) = (from.bytes.start, from.len());
        self.steps.push(Step::Copy {
            from: self.touch(from).raw.clone(),
            from_offset,
            to: to.clone(),
            to_offset,
            size,
        });
    }

    pub(super) fn push(&mut self, work: &Work<'_>, binder: &mut Binder) -> Result<()> {
        let (dispatch, bound) = match work {
            Work::Dispatch(dispatch, bound) => (dispatch, bound),
            Work::Copy(pairs) => {
                for (from, to) in pairs {
                    self.copy(from, &self.touch(to).raw, to.bytes.start);
                }
                return Ok(());
            }
        };

        let (mut offsets, first_flag) = (SmallVec::new(), self.flags.len());
        for arg in bound {
            match arg {
                Bound::Buffer(_) => {}
                Bound::Flag(describe, verdict) => {
                    self.flags.push(binder.flags.take(*describe, verdict.clone())?)
                }
                Bound::Value(words) => offsets.push(self.push_value(&binder.health, words)?),
            }
        }
        let mut flags = self.flags[first_flag..].iter();
        let resources = bound.iter().map(|arg| {
            let (allocation, offset, size) = match arg {
                Bound::Buffer(piece) => (self.touch(piece), piece.bytes.start, piece.len()),
                Bound::Flag(..) => (&*flags.next().expect("one was just taken").allocation, 0, FLAG_BYTES),
                Bound::Value(words) => {
                    (self.ring.as_deref().expect("it was just made"), 0, size_of_val(*words) as u64)
                }
            };
            Resource {
                raw: &allocation.raw,
                id: (!allocation.shared.load(Relaxed)).then_some(allocation.id),
                offset,
                size,
            }
        });
        let resources: SmallVec<[_; 8]> = resources.collect();
        let group = binder.groups.get(&binder.health, &dispatch.pipeline.layout, &resources)?;
        #[cfg(not(target_family = "wasm"))]
        let is_ours = resources.iter().all(|resource| resource.id.is_some());
        drop(resources);

        let (pipeline, immediates) = (dispatch.pipeline.clone(), dispatch.immediates.clone());
        self.steps.push(Step::Dispatch(Launch {
            pipeline,
            group,
            #[cfg(not(target_family = "wasm"))]
            is_ours,
            offsets,
            immediates,
            grid: dispatch.grid,
        }));
        Ok(())
    }

    fn push_value(&mut self, health: &Arc<Health>, words: &[u32]) -> Result<u32> {
        if self.ring.is_none() {
            self.ring = Some(create_ring(health, self.ring_bytes)?);
        }
        let offset = self.params.len();
        self.params.extend_from_slice(bytemuck::cast_slice(words));
        self.params.resize(offset + slot_bytes(words) as usize, 0);
        Ok(offset as u32)
    }

    /// Takes out the dispatches that it begins with, if `ahead` has their commands ready.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn take_ready(
        &mut self,
        ahead: &mut super::ahead::Ahead,
        health: &Arc<Health>,
    ) -> Option<wgpu::CommandBuffer> {
        let count = self
            .steps
            .iter()
            .take_while(|step| matches!(step, Step::Dispatch(launch) if launch.is_ours))
            .count();
        ahead.take(health, &self.steps[..count]).inspect(|_| drop(self.steps.drain(..count)))
    }

    /// Writes the parameters and encodes the steps, leaving the batch empty but for its flags.
    ///
    /// The recorder's one parameter buffer serves every batch, because wgpu orders this write after the
    /// submits before it. A batch for a caller's encoder has a buffer of its own.
    pub(super) fn encode(
        &mut self,
        queue: &wgpu::Queue,
        encoder: &mut wgpu::CommandEncoder,
        mut stamps: Option<&mut Stamps>,
    ) {
        if let Some(ring) = self.ring.as_ref().filter(|_| !self.params.is_empty()) {
            queue.write_buffer(&ring.raw, 0, &self.params);
        }
        let share_passes = stamps.as_ref().is_none_or(|stamps| !stamps.per_kernel);
        let same_pass =
            |a: &Step, b: &Step| share_passes && matches!((a, b), (Step::Dispatch(_), Step::Dispatch(_)));
        for run in self.steps.chunk_by(same_pass) {
            match &run[0] {
                Step::Clear(buffer, size) => encoder.clear_buffer(buffer, 0, Some(*size)),
                Step::Copy { from, from_offset, to, to_offset, size } => {
                    encoder.copy_buffer_to_buffer(from, *from_offset, to, *to_offset, *size);
                }
                Step::Dispatch(first) => {
                    encode_pass(
                        encoder,
                        run,
                        stamps.as_mut().map(|stamps| stamps.next(&first.pipeline.label)),
                    );
                }
            }
        }
        self.steps.clear();
        self.params.clear();
    }

    /// The label of the last dispatch, if there is one.
    pub(super) fn last_label(&self) -> Option<Arc<str>> {
        self.steps.iter().rev().find_map(|step| match step {
            Step::Dispatch(launch) => Some(launch.pipeline.label.clone()),
            _ => None,
        })
    }
}

pub(super) fn encode_pass(
    encoder: &mut wgpu::CommandEncoder,
    steps: &[Step],
    timestamp_writes: Option<wgpu::ComputePassTimestampWrites<'_>>,
) {
    let mut pass = encoder
        .begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("warpweft"), timestamp_writes });
    let mut current = None;
    for step in steps {
        let Step::Dispatch(Launch { pipeline, group, offsets, immediates, grid: [x, y, z], .. }) = step
        else {
            continue;
        };
        // A pipeline that failed to compile has put its error on the outputs; the rest of the batch is sound.
        let Some(raw) = pipeline.raw.get() else { continue };
        if current.replace(raw) != Some(raw) {
            pass.set_pipeline(raw);
        }
        pass.set_bind_group(0, group, offsets);
        if !immediates.is_empty() {
            pass.set_immediates(0, bytemuck::cast_slice(immediates));
        }
        pass.dispatch_workgroups(*x, *y, *z);
    }
}
