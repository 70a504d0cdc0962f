//! How the loaders read a factor, and copying one that they cannot read fast.

use std::borrow::Cow;

use warpweft_runtime::{Buffer, Gpu, Result, internal::binding_lead};

use super::{Factor, Product};
use crate::{
    Axis, Binary, DType, Op, Program, View,
    bind::{output, word},
    job::volume,
    map,
};

#[derive(Clone, Copy)]
pub(super) struct Access {
    /// Whether neighbouring elements run along K, rather than along the outer axis.
    pub(super) along_k: bool,
    /// Whether every run is an aligned vector.
    pub(super) vector: bool,
}

impl Access {
    /// Whether factor `side` is read along K.
    pub(super) fn is_along_k(product: &Product, side: usize) -> bool {
        let Factor { stride, k_stride, .. } = product.factors[side];
        // An axis of one element has no direction, and a broadcast one is no use to run along.
        let nearness =
            |size: usize, stride: usize| if size == 1 || stride == 0 { usize::MAX } else { stride };
        nearness(product.k, k_stride) <= nearness([product.m, product.n][side], stride)
    }

    /// How to read factor `side` in runs of `run` elements.
    pub(super) fn of(product: &Product, side: usize, run: usize) -> Self {
        let Factor { ref buffer, dtype, offset, stride, k_stride } = product.factors[side];
        let (outer, k) = (([product.m, product.n][side], stride), (product.k, k_stride));
        let along_k = Self::is_along_k(product, side);
        let ((size, stride), across) = if along_k { (k, outer) } else { (outer, k) };

        let others = product.batch.iter().map(|axis| (axis.size, axis.strides[side])).chain([across]);
        let mut starts = others
            .filter(|&(size, _)| size > 1)
            .map(|(_, stride)| stride)
            .chain([size, crate::bind::first_element(buffer, dtype) + offset]);
        Self { along_k, vector: stride == 1 && starts.all(|start| start.is_multiple_of(run)) }
    }
}

/// The axes of factor `side` in the order and with the sizes that its copy has, and a row's true length.
fn repacked_axes(product: &Product, side: usize, along_k: bool, run: usize) -> (Vec<Axis>, usize) {
    let mut axes: Vec<_> = product.axes(side).map(|(size, stride)| Axis { size, stride }).collect();
    let rank = axes.len();
    if !along_k {
        axes.swap(rank - 2, rank - 1);
    }
    // Broadcast batch axes stay broadcast.
    axes[..rank - 2].iter_mut().filter(|axis| axis.stride == 0).for_each(|axis| axis.size = 1);
    let row = axes[rank - 1].size;
    axes[rank - 1].size = row.next_multiple_of(run);
    (axes, row)
}

/// The elements that [`repack`] would make.
pub(super) fn repacked_len(product: &Product, side: usize, along_k: bool, run: usize) -> usize {
    repacked_axes(product, side, along_k, run).0.iter().fold(1, |len, axis| axis.size.saturating_mul(len))
}

/// Replaces factor `side`, if it reaches over more than one binding, with a dense copy.
pub(super) fn gather(gpu: &Gpu, product: &mut Cow<'_, Product>, side: usize) -> Result<()> {
    if binding_lead(&product.reach(side)?) + product.reach(side)?.len()
        <= gpu.capabilities().max_binding_bytes
    {
        return Ok(());
    }
    let along_k = Access::of(product, side, 1).along_k;
    let ((axes, _), dtype) = (repacked_axes(product, side, along_k, 1), product.factors[side].dtype);
    let buffer = map::run(gpu, &Program::reading(View::whole(product.reach(side)?, dtype).part(0, &axes)?))?;
    replace(product.to_mut(), side, along_k, &axes, buffer);
    Ok(())
}

/// Replaces factor `side` with a dense copy whose rows are padded with zeros to whole runs.
pub(super) fn repack(gpu: &Gpu, product: &mut Product, side: usize, along_k: bool, run: usize) -> Result<()> {
    let (axes, row) = repacked_axes(product, side, along_k, run);
    let (padded, dtype) = (row.next_multiple_of(run), product.factors[side].dtype);
    let mut program = Program::new(repacked_len(product, side, along_k, run));
    // The view runs past each row's end. Unless its rows are whole vectors it is gathered, with every address
    // clamped to the buffer; and a last vector reaches no further than the binding's own padding.
    let value =
        program.input(View { buffer: product.reach(side)?, dtype, axes: axes.iter().copied().collect() });
    let index = program.with_scalars(Op::Index, &[0], DType::U32);
    let (padded, row) =
        (program.scalar(word(padded)?.into(), DType::U32), program.scalar(word(row)?.into(), DType::U32));
    let column = program.push(Op::Binary(Binary::Rem, index, padded), DType::U32);
    let inside = program.push(Op::Binary(Binary::Lt, column, row), DType::Bool);
    let zero = program.scalar(0, dtype.widened());
    program.push(Op::Select(inside, value, zero), dtype);
    let buffer = output(program.len, dtype)?;
    map::launch(gpu, &program, &View::whole(buffer.clone(), dtype), Some(&buffer))?;
    replace(product, side, along_k, &axes, buffer);
    Ok(())
}

/// Makes factor `side` the contents of `buffer`, which are dense in the sizes of `axes`.
fn replace(product: &mut Product, side: usize, along_k: bool, axes: &[Axis], buffer: Buffer<u8>) {
    let (rank, sizes) = (axes.len(), axes.iter().map(|axis| axis.size).collect::<Vec<_>>());
    let dense = |axis: usize| if sizes[axis] == 1 { 0 } else { volume(&sizes[axis + 1..]) };
    for (position, axis) in product.batch.iter_mut().enumerate() {
        axis.strides[side] = dense(position);
    }
    let (stride, k_stride) = if along_k { (dense(rank - 2), 1) } else { (1, dense(rank - 2)) };
    product.factors[side] =
        Factor { buffer, dtype: product.factors[side].dtype, offset: 0, stride, k_stride };
}
