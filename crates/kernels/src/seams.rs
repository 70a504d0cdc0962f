//! Working across seams. A buffer larger than a binding is several allocations, and a dispatch sees one of them.
//!
//! Two means serve every job. [`copy`] moves any strided box to any other, by halving it until no part meets a seam.
//! [`Program::window`] makes a range of a program's indices into a program of its own, whose inputs are narrowed
//! where that is possible and copied where it is not.

use std::{borrow::Cow, ops::Range};

use smallvec::SmallVec;
use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{binding_lead, pieces, unfilled, whole_bytes},
};

use crate::{
    Axis, DType, Op, Program, View,
    bind::{MAX_INDEX, output},
    map,
};

type Axes = SmallVec<[Axis; 4]>;

/// The most elements of `size` bytes that a dispatch can reach in one buffer.
pub(crate) fn room(gpu: &Gpu, size: usize) -> usize {
    (gpu.capabilities().max_binding_bytes / size as u64).min(MAX_INDEX as u64) as usize
}

/// The positions, in elements, at which `buffer` passes from one binding to the next.
fn seams(gpu: &Gpu, buffer: &Buffer<u8>, dtype: DType) -> Result<Vec<usize>> {
    if whole_bytes(buffer) <= gpu.capabilities().max_binding_bytes {
        return Ok(Vec::new());
    }
    let size = dtype.size() as u64;
    Ok(pieces(gpu, buffer.len() / size, [(buffer, size)])?
        .iter()
        .skip(1)
        .map(|piece| piece.start as usize)
        .collect())
}

impl View {
    /// Whether a dispatch can bind it as it lies.
    pub(crate) fn is_bindable(&self, gpu: &Gpu) -> Result<bool> {
        Ok(seams(gpu, &self.buffer, self.dtype)?.is_empty())
    }

    /// The elements at the flat indices `range`, where a dispatch can bind them.
    fn window(&self, gpu: &Gpu, range: Range<usize>) -> Result<Self> {
        let mut parts = Vec::new();
        boxes(&self.axes, 0, range.clone(), &mut parts);
        if let [(offset, axes)] = &parts[..] {
            let narrowed = self.part(*offset, axes)?;
            if narrowed.is_bindable(gpu)? {
                return Ok(narrowed);
            }
        }
        let (staged, mut filled) = (Self::whole(output(range.len(), self.dtype)?, self.dtype), 0);
        for (offset, axes) in parts {
            let source = self.part(offset, &axes)?;
            copy(gpu, &source, &staged.part(filled, &[Axis { size: source.len(), stride: 1 }])?)?;
            filled += source.len();
        }
        Ok(staged)
    }
}

/// Adds to `found` the boxes, as an offset and axes, that make up the flat indices `range` of `axes`, in order.
fn boxes(axes: &[Axis], offset: usize, range: Range<usize>, found: &mut Vec<(usize, Axes)>) {
    if range.is_empty() {
        return;
    }
    let Some((&Axis { stride, .. }, inner)) = axes.split_first() else {
        return found.push((offset, Axes::new()));
    };
    let row: usize = inner.iter().map(|axis| axis.size).product();
    let (first, end) = (range.start.div_ceil(row), range.end / row);
    let (head, tail) = (range.start % row, range.end % row);
    if first > end {
        return boxes(inner, offset + end * stride, head..tail, found);
    }
    if head > 0 {
        boxes(inner, offset + (first - 1) * stride, head..row, found);
    }
    if end > first {
        let whole_rows = [Axis { size: end - first, stride }].into_iter().chain(inner.iter().copied());
        found.push((offset + first * stride, whole_rows.collect()));
    }
    boxes(inner, offset + end * stride, 0..tail, found);
}

/// Copies `from` to `to`, which has as many elements. At least one of them is contiguous.
pub(crate) fn copy(gpu: &Gpu, from: &View, to: &View) -> Result<()> {
    let strided = if from.is_contiguous() { to } else { from };
    let mut dense = strided.axes.clone();
    dense.iter_mut().rev().fold(1, |stride, axis| {
        axis.stride = stride;
        stride * axis.size
    });
    let views = [from, to];
    let mut waiting =
        vec![views.map(|view| (0, if view.is_contiguous() { &dense } else { &view.axes }.clone()))];
    'boxes: while let Some(sides) = waiting.pop() {
        let parts = [from.part(sides[0].0, &sides[0].1)?, to.part(sides[1].0, &sides[1].1)?];
        for (part, (_, axes)) in parts.iter().zip(&sides) {
            let Some(&seam) = seams(gpu, &part.buffer, part.dtype)?.first() else { continue };
            // Along its farthest-reaching axis, the positions that lie wholly before the seam go first.
            let moving = (0..axes.len()).filter(|&axis| axes[axis].size > 1);
            let axis = moving.max_by_key(|&axis| axes[axis].stride).expect("one element has no seam");
            let Axis { size, stride } = axes[axis];
            let one = part.buffer.len() as usize / part.dtype.size() - (size - 1) * stride;
            let cut = seam.checked_sub(one).map_or(1, |spare| spare / stride + 1).min(size - 1);
            waiting.extend([cut..size, 0..cut].map(|range| {
                sides.clone().map(|(offset, mut axes)| {
                    axes[axis].size = range.len();
                    (offset + range.start * axes[axis].stride, axes)
                })
            }));
            continue 'boxes;
        }
        let [source, target] = parts;
        map::launch(gpu, &Program::reading(source), &target, None)?;
    }
    Ok(())
}

/// An output of `len` elements, all of which several launches will write.
pub(crate) fn output_in_parts(gpu: &Gpu, len: usize, dtype: DType) -> Result<View> {
    Ok(View::whole(unfilled(gpu, (len as u64).saturating_mul(dtype.size() as u64))?, dtype))
}

/// Has `launch` write the elements of `out` in `range`: in place if they are a binding of their own, and else by a copy.
pub(crate) fn fill(
    gpu: &Gpu,
    out: &View,
    range: Range<usize>,
    launch: impl FnOnce(&Buffer<u8>) -> Result<()>,
) -> Result<()> {
    let target = out.part(range.start, &[Axis { size: range.len(), stride: 1 }])?;
    if target.is_bindable(gpu)? && binding_lead(&target.buffer) == 0 {
        return launch(&target.buffer);
    }
    let apart = View::whole(output(range.len(), out.dtype)?, out.dtype);
    launch(&apart.buffer).and_then(|()| copy(gpu, &apart, &target))
}

/// A buffer of `len` elements, of which `parts` are the consecutive pieces.
pub(crate) fn joined(
    gpu: &Gpu,
    len: usize,
    dtype: DType,
    parts: impl IntoIterator<Item = Result<Buffer<u8>>>,
) -> Result<Buffer<u8>> {
    let (out, mut filled) = (output_in_parts(gpu, len, dtype)?, 0);
    for part in parts {
        let part = View::whole(part?, dtype);
        copy(gpu, &part, &out.part(filled, &[Axis { size: part.len(), stride: 1 }])?)?;
        filled += part.len();
    }
    Ok(out.buffer)
}

fn least_common_multiple(a: usize, b: usize) -> usize {
    let (mut divisor, mut rest) = (a, b);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}

impl Program {
    /// Whether one dispatch can run it as its inputs lie.
    pub(crate) fn is_bindable(&self, gpu: &Gpu) -> Result<bool> {
        self.inputs.iter().try_fold(self.len <= MAX_INDEX, |all, view| Ok(all && view.is_bindable(gpu)?))
    }

    /// This program, or if it cannot be bound, one that reads its values from memory.
    pub(crate) fn bindable(&self, gpu: &Gpu) -> Result<Cow<'_, Self>> {
        Ok(match self.is_bindable(gpu)? {
            true => Cow::Borrowed(self),
            false => Cow::Owned(Self::of_buffer(map::run(gpu, self)?, self.dtype())),
        })
    }

    /// The longest range that has a [`Self::window`].
    pub(crate) fn longest_window(&self, gpu: &Gpu) -> usize {
        room(
            gpu,
            self.inputs.iter().map(|view| view.dtype.size()).fold(self.dtype().widened().size(), usize::max),
        )
    }

    /// The program of the indices in `range`, which one dispatch can run.
    pub(crate) fn window(&self, gpu: &Gpu, range: Range<usize>) -> Result<Self> {
        let inputs = self.inputs.iter().map(|view| view.window(gpu, range.clone())).collect::<Result<_>>()?;
        let mut part =
            Self { len: range.len(), inputs, steps: self.steps.clone(), scalars: self.scalars.clone() };
        for step in &self.steps {
            if let Op::Index(first) | Op::Uniform(first) | Op::Normal(first) = step.op {
                let first = &mut part.scalars[usize::from(first)];
                *first = first.wrapping_add(range.start as u32);
            }
        }
        Ok(part)
    }

    /// Cuts `range` into windows of whole `unit`s, of which few need copies: each seam of an input or of `out` gets a
    /// short window of its own, and the rest hold whole rows of every input where they can. A unit fits a window.
    /// None crosses a seam of `out`, for which the unit must be 1.
    pub(crate) fn windows(
        &self,
        gpu: &Gpu,
        range: Range<usize>,
        unit: usize,
        out: Option<&View>,
    ) -> Result<Vec<Range<usize>>> {
        let longest = self.longest_window(gpu);
        let rows = self.inputs.iter().map(|view| view.axes.iter().skip(1).map(|axis| axis.size).product());
        let grain = [4].into_iter().chain(rows).fold(unit, |grain, row| {
            Some(least_common_multiple(grain, row)).filter(|&both| both <= longest / 4).unwrap_or(grain)
        });

        let mut cuts = vec![range.start, range.end];
        for view in self.inputs.iter().filter(|view| view.is_contiguous()).chain(out) {
            for seam in seams(gpu, &view.buffer, view.dtype)?.into_iter().filter(|seam| range.contains(seam))
            {
                let past = seam - range.start;
                cuts.extend(
                    [past / grain * grain, past.next_multiple_of(grain)]
                        .map(|cut| range.end.min(range.start + cut)),
                );
                cuts.extend(out.filter(|out| std::ptr::eq(*out, view)).map(|_| seam));
            }
        }
        cuts.sort_unstable();
        let step = longest / grain * grain;
        let divided = |pair: &[usize]| {
            let end = pair[1];
            (pair[0]..end).step_by(step).map(move |start| start..end.min(start + step))
        };
        Ok(cuts.windows(2).flat_map(divided).collect())
    }
}
