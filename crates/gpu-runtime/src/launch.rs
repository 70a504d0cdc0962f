//! Launching Warpweft's own shaders.

use std::{
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bytemuck::Pod;
use warpweft_shaders::Shader;

use crate::{
    Buffer, Gpu, Result,
    buffer::{Access, Span},
    pipeline::SlotKind,
    pool::ALIGN,
    record::{Arg, Command, Describe, Dispatch, Words, fold_grid},
};

/// A dispatch that is cut to keep a device responsive still has this many workgroups in each slice.
const LEAST_SLICE: u64 = 16;

/// One dispatch of a [`Shader`]. Buffers and parameters are given in the order of its interface.
///
/// The shader runs without bounds checks, so whoever builds a launch must have checked its parameters against
/// the lengths of its buffers. A binding begins [`binding_lead`] bytes before its buffer, and runs on to a
/// multiple of 16 bytes.
#[must_use]
pub struct Launch {
    args: Vec<Arg>,
    params: Words,
    weight: u64,
}

impl Default for Launch {
    fn default() -> Self {
        // The first two parameters say which groups to run, and `run` fills them in.
        Self { args: Vec::with_capacity(6), params: Words::from_slice(&[0, 0]), weight: 1 }
    }
}

impl Launch {
    /// Binds a buffer that the shader reads.
    pub fn read<T>(&mut self, buffer: &Buffer<T>) -> &mut Self {
        self.args.push(Arg::Widened(buffer.span.clone(), Access::Read));
        self
    }

    /// Binds a buffer of which the shader writes every element.
    pub fn write<T>(&mut self, buffer: &Buffer<T>) -> &mut Self {
        self.args.push(Arg::Widened(buffer.span.clone(), Access::Overwrite));
        self
    }

    /// Binds a buffer that the shader reads and writes, or of which it writes only some elements.
    pub fn update<T>(&mut self, buffer: &Buffer<T>) -> &mut Self {
        self.args.push(Arg::Widened(buffer.span.clone(), Access::Update));
        self
    }

    /// Binds four zero words. If the shader sets the first, reading its outputs, or anything computed from
    /// them, fails with the message that `describe` makes of all four.
    pub fn flag(&mut self, describe: Describe) -> &mut Self {
        self.args.push(Arg::Flag(describe));
        self
    }

    /// Appends the fields of `params`, each of 32 bits.
    pub fn params(&mut self, params: &impl Pod) -> &mut Self {
        self.params.extend_from_slice(bytemuck::cast_slice(std::slice::from_ref(params)));
        self
    }

    /// Says that each workgroup does about this many multiply-adds, where that is much more than an elementwise one.
    pub fn weigh(&mut self, multiply_adds: u64) -> &mut Self {
        self.weight = (multiply_adds >> 15).max(1);
        self
    }

    /// Records `groups` workgroups of `shader`, or nothing if there are none.
    ///
    /// # Errors
    /// Where a buffer cannot be put on `gpu` or bound whole, or the device is lost.
    pub fn run<S: Shader>(self, gpu: &Gpu, shader: &S, groups: u64) -> Result<()> {
        self.emit(gpu, shader, groups, |command| gpu.enqueue(command))
    }

    /// Gives `sink` the dispatch, after any copies that it needs.
    pub(crate) fn emit<S: Shader>(
        self,
        gpu: &Gpu,
        shader: &S,
        groups: u64,
        mut sink: impl FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        if groups == 0 {
            return gpu.health().check();
        }
        let Self { mut args, mut params, weight } = self;
        let (pipeline, grid) = (gpu.0.pipelines.table.builtin(shader)?, fold_grid(gpu, groups)?);
        gpu.wants(&pipeline)?;
        let _span = tracing::trace_span!("dispatch", label = &*pipeline.label, groups).entered();
        params[0] = groups as u32;
        for arg in &mut args {
            if let Arg::Widened(span, Access::Read) = arg {
                move_off_a_seam(gpu, span, &mut sink)?;
            }
        }

        let (signature, bytes) = (&pipeline.layout.signature, size_of_val(&*params) as u32);
        let uniform = match signature.slots.last().map(|slot| slot.kind) {
            Some(SlotKind::Value(size)) => Some(size),
            _ => None,
        };
        assert!(
            uniform.unwrap_or(signature.immediate_bytes) == bytes
                && args.len() + usize::from(uniform.is_some()) == signature.slots.len(),
            "{} is launched against its interface",
            pipeline.label
        );
        let mut dispatch = |mut args: Vec<Arg>, mut immediates: Words, grid, groups: u64| {
            if uniform.is_some() {
                args.push(Arg::Value(std::mem::take(&mut immediates)));
            }
            let (pipeline, work) = (pipeline.clone(), groups.saturating_mul(weight));
            sink(Command::Dispatch(Dispatch { pipeline, args, immediates, grid, work }))
        };

        let slice = (gpu.0.work_per_submit.load(Relaxed) / weight).max(LEAST_SLICE);
        if groups <= slice {
            return dispatch(args, params, grid, groups);
        }
        // A slice is never folded, since a fold that rounds up would run the next slice's first groups too.
        let slice = slice.min(gpu.capabilities().max_groups.into());
        for first in (0..groups).step_by(slice as usize) {
            let count = slice.min(groups - first);
            params[1] = first as u32;
            dispatch(args.clone(), params.clone(), [count as u32, 1, 1], count)?;
            // The later slices add to what this one wrote, and keep any fault that it met.
            for arg in &mut args {
                if let Arg::Widened(_, access @ Access::Overwrite) = arg {
                    *access = Access::Update;
                }
            }
        }
        Ok(())
    }
}

/// Replaces a span that would fit one binding, but lies across two allocations, by a copy with the same lead.
fn move_off_a_seam(gpu: &Gpu, span: &mut Span, sink: impl FnOnce(Command) -> Result<()>) -> Result<()> {
    let room = gpu.capabilities().max_binding_bytes / ALIGN * ALIGN;
    let (start, end) = (span.bytes.start / ALIGN * ALIGN, span.bytes.end);
    if span.storage.bytes <= room || end - start > room {
        return Ok(());
    }
    let stride = span.storage.stride(gpu)?;
    if end > (start / stride + 1) * stride {
        let copy = Buffer::<u8>::zeros(end - start)?.span;
        sink(Command::copy(&Span { storage: span.storage.clone(), bytes: start..end }, &copy)?)?;
        *span = copy.part(span.bytes.start - start..end - start);
    }
    Ok(())
}

/// Whether `shader` can be launched without waiting for the compiler. If not, it is now compiling in the background.
///
/// # Errors
/// Where it does not compile.
pub fn is_compiled<S: Shader>(gpu: &Gpu, shader: &S) -> Result<bool> {
    let pipeline = gpu.0.pipelines.table.builtin(shader)?;
    gpu.wants(&pipeline)?;
    // A dry run lists the stand-in too.
    Ok(pipeline.is_compiled() && !gpu.is_dry())
}

/// Whether a caller's wgpu code holds `buffer` too, and so can see when work on it is submitted.
pub fn is_shared<T>(buffer: &Buffer<T>) -> bool {
    buffer.span.storage.is_shared()
}

/// Whether a [`Launch`]'s binding of `buffer` really runs on to a multiple of 16 bytes. Only the end of a caller's
/// wgpu buffer may not.
pub fn ends_on_a_vector<T>(buffer: &Buffer<T>) -> bool {
    let Span { storage, bytes } = &buffer.span;
    bytes.end.next_multiple_of(16) <= storage.bytes || !storage.is_shared()
}

/// How two buffers lie to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// They have nothing to do with each other, or one is empty.
    None,
    /// They are separate parts of one buffer, which a dispatch cannot bind twice if it writes to it.
    Neighbours,
    /// They share some bytes.
    Partial,
    /// They are the same bytes.
    Same,
}

/// How `a` and `b` lie to each other.
pub fn overlap<T, U>(a: &Buffer<T>, b: &Buffer<U>) -> Overlap {
    let (ours, theirs) = (&a.span.bytes, &b.span.bytes);
    if ours.is_empty() || theirs.is_empty() || !a.span.storage.aliases(&b.span.storage) {
        Overlap::None
    } else if ours == theirs {
        Overlap::Same
    } else if ours.start < theirs.end && theirs.start < ours.end {
        Overlap::Partial
    } else {
        Overlap::Neighbours
    }
}

/// Refuses a buffer that `operation` may not write.
///
/// # Errors
/// [`Error::Invalid`](crate::Error::Invalid) for a tensor's buffer.
pub fn check_writable<T: Pod + Send + Sync>(buffer: &Buffer<T>, operation: &str) -> Result<()> {
    buffer.check_writable(operation)
}

/// How many bytes a [`Launch`]'s binding of `buffer` holds before the buffer's first.
pub fn binding_lead<T>(buffer: &Buffer<T>) -> u64 {
    buffer.span.bytes.start % ALIGN
}

/// How many bytes of `whole` lie before `part`, which is a slice of it.
pub fn distance<T>(whole: &Buffer<T>, part: &Buffer<T>) -> u64 {
    part.span.bytes.start - whole.span.bytes.start
}

/// Whether `buffer` is all of its data and the only handle to it, so that nobody could see it change.
pub fn is_unique<T>(buffer: &Buffer<T>) -> bool {
    let storage = &buffer.span.storage;
    buffer.span.is_whole() && Arc::strong_count(storage) == 1 && !storage.is_shared()
}

/// A buffer for several launches to fill between them. It is not zeroed first, as one that is written in parts would be.
///
/// # Errors
/// As [`Buffer::to_gpu`].
pub fn unfilled(gpu: &Gpu, bytes: u64) -> Result<Buffer<u8>> {
    let buffer = Buffer::zeros(bytes)?;
    buffer.span.storage.reserve(gpu).map(|()| buffer)
}

/// The size of all that `buffer` is a slice of, which moves to a GPU together.
pub fn whole_bytes<T>(buffer: &Buffer<T>) -> u64 {
    buffer.span.storage.bytes
}

/// Cuts `0..len` into the fewest ranges such that, in each of `buffers`, the elements of a range lie within one
/// binding. Each buffer comes with the size of its elements.
///
/// # Errors
/// Where a buffer's elements are too large to split.
pub fn pieces<'a>(
    gpu: &Gpu,
    len: u64,
    buffers: impl IntoIterator<Item = (&'a Buffer<u8>, u64)>,
) -> Result<Vec<Range<u64>>> {
    let mut cuts = vec![0, len];
    for (buffer, size) in buffers {
        let (stride, start) = (buffer.span.storage.stride(gpu)?, buffer.span.bytes.start);
        // A caller's wgpu buffer has no seams, but may be larger than a binding.
        let room = gpu.capabilities().max_binding_bytes;
        if stride > room && binding_lead(buffer) + len * size > room {
            let step = (room.saturating_sub(ALIGN) / size / 4 * 4).max(1);
            cuts.extend((0..len).step_by(step as usize));
        }
        let seams = (start / stride + 1..).map(|index| (index * stride - start) / size);
        cuts.extend(seams.take_while(|&seam| seam < len));
    }
    cuts.sort_unstable();
    cuts.dedup();
    Ok(cuts.windows(2).map(|pair| pair[0]..pair[1]).collect())
}

/// A handle to `buffer` that refuses writes.
pub fn read_only<T>(mut buffer: Buffer<T>) -> Buffer<T> {
    buffer.read_only = true;
    buffer
}

/// `buffer` if nobody else can change it, and otherwise a copy.
///
/// # Errors
/// As [`Buffer::copy_from`].
pub fn into_exclusive<T: Pod + Send + Sync>(buffer: Buffer<T>) -> Result<Buffer<T>> {
    let storage = &buffer.span.storage;
    if (buffer.read_only || Arc::strong_count(storage) == 1) && !storage.is_shared() {
        return Ok(buffer);
    }
    let copy = Buffer::zeros(buffer.len())?;
    copy.copy_from(&buffer).map(|()| copy)
}
