//! Where a buffer's bytes are, and moving them to a GPU.
//!
//! Every copy that exists is current: a write in one place drops the copy in the other. With no copy at all,
//! the bytes are zeros.

use std::{
    ops::Range,
    sync::{Arc, Weak, atomic::Ordering::Relaxed},
};

use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};

use super::host::{self, HostData};
use crate::{
    Bytes, Error, Gpu, Result,
    fault::Faults,
    gpu::Shared,
    pool::{ALIGN, Block},
};

pub(crate) struct Storage {
    pub(crate) bytes: u64,
    /// The size of the elements that it was made with, none of which lies across a seam.
    element: u64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    host: Option<Arc<dyn HostData>>,
    resident: Option<Resident>,
    faults: Faults,
    pretence: Option<Pretence>,
}

/// A dry run's claim on a storage that has no data anywhere, so that what follows the data's device follows it there.
struct Pretence {
    gpu: Weak<Shared>,
    /// Whether data was given for it, and dropped.
    was_uploaded: bool,
}

/// The copy on a GPU: `stride` bytes in each block but the last.
struct Resident {
    gpu: Gpu,
    stride: u64,
    blocks: SmallVec<[Arc<Block>; 1]>,
}

/// How a command uses a span.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Reads and writes.
    Update,
    /// Writes every byte and reads none.
    Overwrite,
}

/// A range of a storage's bytes.
#[derive(Clone)]
pub(crate) struct Span {
    pub(crate) storage: Arc<Storage>,
    pub(crate) bytes: Range<u64>,
}

/// The part of a span that lies in one block, as a range of that block.
pub(crate) struct Piece {
    pub(crate) block: Arc<Block>,
    pub(crate) bytes: Range<u64>,
}

pub(crate) type Pieces = SmallVec<[Piece; 1]>;

impl Piece {
    pub(crate) fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

/// Refuses `operation` on a caller's wgpu buffer that was made without `usage`.
pub(crate) fn require(pieces: &[Piece], usage: wgpu::BufferUsages, operation: &str) -> Result<()> {
    match pieces.iter().all(|piece| piece.block.allocation.raw.usage().contains(usage)) {
        true => Ok(()),
        false => {
            let name = usage.iter_names().next().map_or("", |(name, _)| name);
            Err(Error::Invalid(format!("{operation}: the wgpu buffer lacks the usage {name}")))
        }
    }
}

impl Resident {
    fn pieces(&self, bytes: &Range<u64>) -> Pieces {
        let blocks =
            if bytes.is_empty() { 0..0 } else { bytes.start / self.stride..bytes.end.div_ceil(self.stride) };
        let piece = |index: u64| {
            let base = index * self.stride;
            let bytes = bytes.start.saturating_sub(base)..(bytes.end - base).min(self.stride);
            Piece { block: self.blocks[index as usize].clone(), bytes }
        };
        blocks.map(piece).collect()
    }
}

impl Storage {
    pub(crate) fn new(bytes: u64, element: u64, host: Option<Arc<dyn HostData>>) -> Arc<Self> {
        Arc::new(Self { bytes, element, state: Mutex::new(State { host, ..State::default() }) })
    }

    /// A caller's wgpu buffer.
    pub(crate) fn foreign(gpu: &Gpu, raw: wgpu::Buffer) -> Arc<Self> {
        let storage = Self::new(raw.size(), 1, None);
        let blocks = smallvec![Arc::new(Block::foreign(raw))];
        storage.state.lock().resident =
            Some(Resident { gpu: gpu.clone(), stride: storage.bytes.max(1), blocks });
        storage
    }

    pub(crate) fn gpu(&self) -> Option<Gpu> {
        let state = self.state.lock();
        let pretended = || state.pretence.as_ref()?.gpu.upgrade().map(Gpu);
        state.resident.as_ref().map(|resident| resident.gpu.clone()).or_else(pretended)
    }

    /// Has it seem to be on the `dry` device, if it has no data.
    pub(crate) fn pretend_on(&self, dry: &Gpu, was_uploaded: bool) {
        let State { host, resident, pretence, .. } = &mut *self.state.lock();
        if host.is_none() && resident.is_none() && pretence.is_none() {
            *pretence = Some(Pretence { gpu: Arc::downgrade(&dry.0), was_uploaded });
        }
    }

    pub(crate) fn clear_faults(&self) {
        self.state.lock().faults = Faults::default();
    }

    /// Whether the caller holds a wgpu buffer of it.
    pub(crate) fn is_shared(&self) -> bool {
        let state = self.state.lock();
        state
            .resident
            .iter()
            .flat_map(|resident| &resident.blocks)
            .any(|block| block.allocation.shared.load(Relaxed))
    }

    /// Whether the two are one storage, or wrap one wgpu buffer.
    pub(crate) fn aliases(&self, other: &Self) -> bool {
        let raw = |storage: &Self| {
            Some(storage.state.lock().resident.as_ref()?.blocks.first()?.allocation.raw.clone())
        };
        std::ptr::eq(self, other) || raw(self).is_some_and(|ours| Some(ours) == raw(other))
    }

    /// The copy on the host, unless only a GPU has the data.
    pub(crate) fn host(&self) -> Result<Option<Arc<dyn HostData>>> {
        let mut state = self.state.lock();
        if state.host.is_none() && state.resident.is_none() {
            state.host = Some(host::aligned(self.bytes, &[])?);
        }
        Ok(state.host.clone())
    }

    /// The bytes between seams on `gpu`.
    pub(crate) fn stride(&self, gpu: &Gpu) -> Result<u64> {
        if let Some(resident) = &self.state.lock().resident {
            return Ok(resident.stride);
        }
        self.fresh_stride(gpu)
    }

    fn fresh_stride(&self, gpu: &Gpu) -> Result<u64> {
        let limit = gpu.capabilities().max_binding_bytes;
        let grain = ALIGN * (self.element >> self.element.trailing_zeros().min(ALIGN.ilog2()));
        match limit / ALIGN * ALIGN {
            whole if self.bytes <= whole => Ok(whole),
            _ if grain <= limit => Ok(limit / grain * grain),
            _ => Err(Error::Limit(format!(
                "elements of {} bytes cannot be split over bindings of {}",
                self.element,
                Bytes(limit)
            ))),
        }
    }

    fn allocate(&self, gpu: &Gpu) -> Result<Resident> {
        gpu.health().check()?;
        let (pool, stride) = (&gpu.0.pool, self.fresh_stride(gpu)?);
        if self.bytes > stride {
            pool.admit(self.bytes)?;
        }
        let block = |index| Ok(Arc::new(pool.allocate(gpu, stride.min(self.bytes - index * stride))?));
        let blocks = (0..self.bytes.div_ceil(stride)).map(block).collect::<Result<_>>()?;
        Ok(Resident { gpu: gpu.clone(), stride, blocks })
    }

    /// Gives a new storage room on `gpu`, with stale contents.
    pub(crate) fn reserve(&self, gpu: &Gpu) -> Result<()> {
        if !gpu.is_dry() {
            self.state.lock().resident = Some(self.allocate(gpu)?);
        }
        Ok(())
    }

    /// Gives a new storage its contents, on `gpu` alone.
    pub(crate) fn upload(&self, gpu: &Gpu, data: &[u8]) -> Result<()> {
        if gpu.is_dry() {
            self.pretend_on(gpu, true);
            return Ok(());
        }
        let resident = self.allocate(gpu)?;
        gpu.write(&resident.pieces(&(0..self.bytes)), data)?;
        self.state.lock().resident = Some(resident);
        Ok(())
    }
}

impl Span {
    pub(crate) fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    /// `bytes` of this span, counted from its start.
    pub(crate) fn part(&self, bytes: Range<u64>) -> Self {
        Self {
            storage: self.storage.clone(),
            bytes: self.bytes.start + bytes.start..self.bytes.start + bytes.end,
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.len() == self.storage.bytes
    }

    /// GPUs copy whole words. A ragged end is fine at the storage's end, where only padding follows.
    pub(crate) fn check_words(&self, operation: &str) -> Result<()> {
        let Range { start, end } = self.bytes;
        match start == end || (start % 4 == 0 && (end % 4 == 0 || end == self.storage.bytes)) {
            true => Ok(()),
            false => Err(Error::Invalid(format!(
                "{operation}: on a GPU a range must begin and end on multiples of 4 bytes; this is {start}..{end}"
            ))),
        }
    }

    /// Puts the storage on `gpu` if it is not there, and gives this span's pieces and the verdicts on them. A
    /// dry run moves nothing, and gets no pieces.
    pub(crate) fn resolve(&self, gpu: &Gpu, access: Access) -> Result<(Pieces, Faults)> {
        if gpu.is_dry() {
            return Ok(Default::default());
        }
        let mut state = self.storage.state.lock();
        let State { host, resident, faults, pretence } = &mut *state;
        if pretence.take_if(|pretence| !pretence.was_uploaded).is_none() && pretence.is_some() {
            return Err(Error::Invalid(
                "a buffer that was uploaded in a dry run has no data; upload it again".into(),
            ));
        }
        let replaced = access == Access::Overwrite && self.is_whole();
        let resident = match resident {
            Some(resident) if resident.gpu == *gpu => resident,
            Some(resident) => {
                return Err(Error::Invalid(format!(
                    "a buffer of one device, on {}, was given to another, on {}; read it and upload it there",
                    resident.gpu.info().name,
                    gpu.info().name
                )));
            }
            None => {
                let fresh = self.storage.allocate(gpu)?;
                let all = || fresh.pieces(&(0..self.storage.bytes));
                match host {
                    Some(data) => gpu.write(&all(), &data.bytes()[..self.storage.bytes as usize])?,
                    None if replaced => {}
                    None => gpu.0.recorder.lock().clear(&all()),
                }
                resident.insert(fresh)
            }
        };
        Ok((resident.pieces(&self.bytes), if replaced { Faults::default() } else { faults.clone() }))
    }

    /// Notes that the GPU writes this span, with data that depends on `faults`.
    pub(crate) fn written(&self, faults: &Faults) {
        let mut state = self.storage.state.lock();
        state.host = None;
        state.faults = faults.clone();
    }

    /// Writes `data` from the host to wherever the storage is.
    pub(crate) fn write(&self, data: &[u8]) -> Result<()> {
        let mut state = self.storage.state.lock();
        if let Some(resident) = &state.resident {
            self.check_words("write")?;
            resident.gpu.write(&resident.pieces(&self.bytes), data)?;
            state.host = None;
            if self.is_whole() {
                state.faults = Faults::default();
            }
            return Ok(());
        }
        state.pretence = None;
        // A view keeps the data that it was taken of.
        if state.host.as_mut().and_then(Arc::get_mut).is_none() {
            let old = state.host.as_ref().map_or(&[][..], |old| &old.bytes()[..self.storage.bytes as usize]);
            state.host = Some(host::aligned(self.storage.bytes, old)?);
        }
        let host = state.host.as_mut().and_then(Arc::get_mut).expect("it has just been made unique");
        host.bytes_mut()[self.bytes.start as usize..self.bytes.end as usize].copy_from_slice(data);
        Ok(())
    }
}
