//! Work as its caller describes it, and the same with its buffers found and checked.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::{
    Bytes, Error, Gpu, Result,
    buffer::{Access, Piece, Span, require},
    fault::{Faults, Verdict},
    pipeline::Pipeline,
    pool::ALIGN,
};

/// Parameters, as 32-bit words.
pub(crate) type Words = SmallVec<[u32; 32]>;

/// Turns the four words that a kernel left in its fault flag into a message.
pub(crate) type Describe = fn([u32; 4]) -> String;

/// What one binding gets.
#[derive(Clone)]
pub(crate) enum Arg {
    /// Exactly this span, which begins on an aligned offset.
    Exact(Span, Access),
    /// This span, widened down to an aligned offset and up to a whole vector.
    Widened(Span, Access),
    /// A uniform's value.
    Value(Words),
    /// Four zero words, of which the kernel sets the first if it meets a bad value.
    Flag(Describe),
}

#[derive(Clone)]
pub(crate) struct Dispatch {
    pub(crate) pipeline: Arc<Pipeline>,
    /// One for each slot of the pipeline's layout.
    pub(crate) args: Vec<Arg>,
    pub(crate) immediates: Words,
    pub(crate) grid: [u32; 3],
    /// Roughly how long it takes, in workgroups of an elementwise kernel.
    pub(crate) work: u64,
}

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "nearly all are dispatches, which a box would only slow")]
pub(crate) enum Command {
    Dispatch(Dispatch),
    Copy { from: Span, to: Span },
}

/// Folds a row of `groups` workgroups into a grid that is as little larger as possible.
pub(crate) fn fold_grid(gpu: &Gpu, groups: u64) -> Result<[u32; 3]> {
    let limit = u64::from(gpu.capabilities().max_groups);
    // The rounded-up grid must still number its groups in 32 bits.
    let most = limit.saturating_pow(3).min(1 << 31);
    if groups > most {
        return Err(Error::Limit(format!("{groups} workgroups in one dispatch; the limit is {most}")));
    }
    let z = groups.div_ceil(limit * limit).max(1);
    let y = groups.div_ceil(limit * z).max(1);
    Ok([groups.div_ceil(y * z), y, z].map(|extent| extent as u32))
}

/// An [`Arg`] whose buffer has been found.
pub(super) enum Bound<'a> {
    Buffer(Piece),
    Value(&'a [u32]),
    Flag(Describe, Arc<Verdict>),
}

#[allow(clippy::large_enum_variant, reason = "it lives on the stack for one call")]
pub(super) enum Work<'a> {
    Dispatch(&'a Dispatch, SmallVec<[Bound<'a>; 8]>),
    /// Pairs of equal length, from and to.
    Copy(Vec<(Piece, Piece)>),
}

impl Command {
    pub(crate) fn copy(from: &Span, to: &Span) -> Result<Self> {
        // The source may end anywhere: the extra bytes of its last word land in the target's padding.
        to.check_words("copy")?;
        if !from.bytes.start.is_multiple_of(4) {
            from.check_words("copy")?;
        }
        Ok(Self::Copy { from: from.clone(), to: to.clone() })
    }

    /// Moves the buffers to `gpu` and checks them. Also gives the verdicts that the results will depend on.
    /// Work that is not `scheduled` goes into a caller's encoder.
    pub(super) fn resolve(&self, gpu: &Gpu, scheduled: bool) -> Result<(Work<'_>, Faults)> {
        gpu.health().check()?;
        match self {
            Self::Dispatch(dispatch) => dispatch.resolve(gpu, scheduled),
            Self::Copy { from, to } => {
                let (sources, mut faults) = from.resolve(gpu, Access::Read)?;
                let (targets, old) =
                    to.resolve(gpu, if scheduled { Access::Overwrite } else { Access::Update })?;
                faults.inherit(&old);
                require(&sources, wgpu::BufferUsages::COPY_SRC, "copy")?;
                require(&targets, wgpu::BufferUsages::COPY_DST, "copy")?;
                Ok((Work::Copy(pair(&sources, &targets)), faults))
            }
        }
    }

    /// What this command writes.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Span> {
        let (target, args) = match self {
            Self::Copy { to, .. } => (Some(to), &[][..]),
            Self::Dispatch(dispatch) => (None, &dispatch.args[..]),
        };
        target.into_iter().chain(args.iter().filter_map(|arg| match arg {
            Arg::Exact(span, access) | Arg::Widened(span, access) if *access != Access::Read => Some(span),
            _ => None,
        }))
    }

    /// Tells the buffers that this command writes that it has been recorded.
    pub(super) fn written(&self, faults: &Faults) {
        self.outputs().for_each(|span| span.written(faults));
    }
}

impl Dispatch {
    fn resolve(&self, gpu: &Gpu, scheduled: bool) -> Result<(Work<'_>, Faults)> {
        let mut faults = Faults::default();
        faults.add(&self.pipeline.verdict);
        let mut bound = SmallVec::new();
        for arg in &self.args {
            bound.push(match arg {
                Arg::Value(words) => Bound::Value(words),
                Arg::Flag(describe) => {
                    let verdict =
                        Arc::new(if scheduled { Verdict::default() } else { Verdict::unscheduled() });
                    faults.add(&verdict);
                    Bound::Flag(*describe, verdict)
                }
                Arg::Exact(span, access) | Arg::Widened(span, access) => {
                    if !scheduled {
                        // The caller may never submit, so an output must hold its old values meanwhile.
                        span.resolve(gpu, Access::Read)?;
                    }
                    let (piece, theirs) =
                        self.binding(gpu, span, *access, matches!(arg, Arg::Widened(..)))?;
                    faults.inherit(&theirs);
                    Bound::Buffer(piece)
                }
            });
        }
        Ok((Work::Dispatch(self, bound), faults))
    }

    fn binding(&self, gpu: &Gpu, span: &Span, access: Access, widen: bool) -> Result<(Piece, Faults)> {
        let (mut pieces, faults) = span.resolve(gpu, access)?;
        let (label, limit) = (&self.pipeline.label, gpu.capabilities().max_binding_bytes);
        let Some(Piece { block, bytes }) =
            pieces.pop().filter(|piece| pieces.is_empty() && piece.len() <= limit)
        else {
            return Err(Error::Limit(format!(
                "{label}: {} of a buffer of {} do not lie within one binding, which holds {} on this device",
                Bytes(span.len()),
                Bytes(span.storage.bytes),
                Bytes(limit)
            )));
        };
        let (start, grain) = if widen { (bytes.start / ALIGN * ALIGN, 16) } else { (bytes.start, 4) };
        let bytes = start..bytes.end.next_multiple_of(grain).min(block.allocation.size);
        Ok((Piece { block, bytes }, faults))
    }
}

/// Cuts two runs of pieces, of one length in all, at each other's seams.
fn pair(sources: &[Piece], targets: &[Piece]) -> Vec<(Piece, Piece)> {
    let (mut pairs, mut targets) = (Vec::new(), targets.iter());
    let (mut target, mut filled) = (targets.next(), 0);
    for source in sources {
        let mut taken = 0;
        while let Some(to) = target.filter(|_| taken < source.len()) {
            let len = (source.len() - taken).min(to.len() - filled);
            let cut = |piece: &Piece, skip: u64| {
                let start = piece.bytes.start + skip;
                Piece { block: piece.block.clone(), bytes: start..start + len.next_multiple_of(4) }
            };
            pairs.push((cut(source, taken), cut(to, filled)));
            (taken, filled) = (taken + len, filled + len);
            if filled == to.len() {
                (target, filled) = (targets.next(), 0);
            }
        }
    }
    pairs
}
