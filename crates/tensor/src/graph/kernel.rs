//! The operations that are not elementwise: how each takes its inputs, and the job that it becomes.

use std::sync::{Arc, OnceLock};

use warpweft_kernels::{
    Attending, BatchAxis, Caller, Convolution, Factor, Format, Geometry, Job, Matrix, Part, Picking, Product,
    Program, Projection, Reduction, RowOp, Scattering, Sizes, Sliding, WindowOp,
};
use warpweft_runtime::{Buffer, internal::is_unique};

use super::{Input, Node, Op};
use crate::{
    Result, Tensor, cpu,
    layout::{Dims, Layout},
    primitives,
};

/// What an [`Op::Kernel`] computes from its inputs. Arithmetic is in the widened dtype.
pub(crate) enum Kernel {
    /// `[..batch, m, k]` by `[..batch, k, n]`.
    Matmul,
    /// Of an image and weights that are whole, as a [`Convolution`] takes them.
    Convolve(Geometry),
    /// Of an image, and for a convolution its weights.
    Slide(WindowOp, Geometry),
    /// Over the middle axis of the input seen in this shape.
    Reduce(Reduction, [usize; 3]),
    /// Over the input's last axis, in f32, with an epsilon.
    Rows(RowOp, f32),
    /// From a source seen in this shape, by indices; as in a [`Picking`].
    Pick { shape: [usize; 3], each: bool, caller: Caller },
    /// Into a base seen in this shape: values, whole keys, and perhaps their order; as in a [`Scattering`].
    Scatter(Reduction, [usize; 3]),
    /// Each input written where its layout says. The first is the base, if it covers the result.
    Assemble(Vec<Layout>),
    /// The values (0) or the places (1) of sorting a whole input.
    Sort(Arc<Ordering>, usize),
    /// The running sums of each row, of this length, of a whole input.
    Scan(usize),
    /// Of whole vectors, the whole rows of a matrix, and with an epsilon the whole gain of a norm; as in a [`Projection`].
    Project { format: Format, epsilon: Option<f32>, gated: bool },
    /// Of the whole rows of a matrix.
    Dequantize(Format),
    /// Of queries, keys and values that are in runs, and perhaps a mask with four axes.
    Attend { causal: bool, scale: f32 },
}

/// One sort of rows, shared by the nodes of its two results so that it runs once.
pub(crate) struct Ordering {
    pub(crate) len: usize,
    /// How many of each row are wanted.
    pub(crate) keep: usize,
    pub(crate) descending: bool,
    /// For u32 values, a number of bits that holds them all.
    pub(crate) bits: Option<u32>,
    pub(crate) results: OnceLock<[Buffer<u8>; 2]>,
}

/// A kernel's work, at the moment when all that it reads has been computed.
pub(super) struct Ready<'a> {
    pub(super) node: &'a Node,
    pub(super) inputs: &'a [Input],
    /// Gives the program of an input.
    pub(super) program: &'a dyn Fn(usize) -> Result<Program>,
    pub(super) epilogue: &'a dyn Fn() -> Result<Program>,
    /// The view of the kernel's results that the epilogue reads, where there is one.
    pub(super) seen_as: Option<&'a Tensor>,
}

fn stored(tensor: &Tensor) -> &Buffer<u8> {
    tensor.node.value().expect("what is not fused is computed first")
}

impl Kernel {
    /// The most buffers that an epilogue may read, if it can have one.
    pub(super) fn room_beside(&self) -> Option<usize> {
        match self {
            Self::Matmul | Self::Convolve(_) | Self::Slide(..) => Some(Job::MAX_INPUTS - 2),
            Self::Rows(..) => Some(Job::MAX_INPUTS - 1),
            Self::Project { .. } => Some(Job::MAX_INPUTS - 4),
            _ => None,
        }
    }

    /// The most buffers that the elementwise work fused into input `position` may read, given that the epilogue
    /// leaves `room`; or none if that input is computed first.
    pub(super) fn room_for(&self, position: usize, input: &Input, room: usize) -> Option<usize> {
        match (self, position) {
            // Computed first, it may be changed in place.
            (Self::Assemble(_), 0) => input.node.op().filter(|op| matches!(**op, Op::Map(..))).map(|_| room),
            (Self::Reduce(..) | Self::Rows(..) | Self::Assemble(_), _) | (Self::Scatter(..), 0) => Some(room),
            // One binding is the fault flag's.
            (Self::Pick { .. }, _) => Some(if position == 0 { room - 3 } else { 2 }),
            (Self::Scatter(..), 1) => Some(3),
            (Self::Slide(..), 1) => Some(1),
            _ => None,
        }
    }

    pub(super) fn run(
        &self,
        Ready { node, inputs, program, epilogue, seen_as }: Ready<'_>,
    ) -> Result<Buffer<u8>> {
        let (gpu, first) = (node.device.as_gpu(), &inputs[0]);
        let job = match *self {
            Self::Matmul => {
                let strides =
                    seen_as.filter(|view| !view.is_whole()).and_then(|view| matmul_strides(inputs, view));
                let strides = strides.unwrap_or_else(|| result_layout(inputs).strides);
                Job::Matmul { product: product(first, &inputs[1], &strides), epilogue: epilogue()? }
            }
            Self::Convolve(geometry) => {
                let [image, weights] = [0, 1].map(|position| stored(&inputs[position]).clone());
                Job::Convolve(Convolution { geometry, dtype: first.dtype(), image, weights }, epilogue()?)
            }
            Self::Slide(op, geometry) => {
                let weights = (inputs.len() > 1).then(|| program(1)).transpose()?;
                Job::Slide(Sliding { op, geometry, image: program(0)?, weights }, epilogue()?)
            }
            Self::Reduce(op, shape) => Job::Reduce { op, input: program(0)?, shape },
            Self::Rows(op, epsilon) => {
                let len = first.shape()[first.rank() - 1];
                Job::Rows { op, input: program(0)?, len, epsilon, epilogue: epilogue()? }
            }
            Self::Pick { shape, each, caller } => {
                Job::Pick(Picking { source: program(0)?, shape, indices: program(1)?, each, caller })
            }
            Self::Scatter(op, shape) => {
                let (keys, order) =
                    (stored(&inputs[2]).clone(), inputs.get(3).map(|order| stored(order).clone()));
                Job::Scatter(Scattering { op, base: program(0)?, shape, values: program(1)?, keys, order })
            }
            Self::Assemble(ref places) => {
                // Only this op can reach the base, and writing the parts twice, as after an error, does no harm.
                let is_spare = |buffer: &&Buffer<u8>| {
                    gpu.is_some()
                        && first.len() == node.len
                        && first.is_whole()
                        && Arc::strong_count(&first.node) == 1
                        && is_unique(buffer)
                };
                let base = first.node.value().filter(is_spare).filter(|_| places[0].is_contiguous()).cloned();
                let part = |(position, place): (usize, &Layout)| {
                    Ok(Part {
                        values: program(position)?,
                        offset: place.offset,
                        axes: place.axes().collect(),
                    })
                };
                let parts =
                    places.iter().enumerate().skip(base.is_some().into()).map(part).collect::<Result<_>>()?;
                Job::Assemble { len: node.len, dtype: node.dtype, base, parts }
            }
            Self::Project { format, epsilon, gated } => {
                let (rows, columns) = (inputs[1].shape()[0], first.shape()[first.rank() - 1]);
                let matrix = Matrix { buffer: stored(&inputs[1]).clone(), format, rows, columns };
                let norm = epsilon.map(|epsilon| (stored(&inputs[2]).clone(), epsilon));
                let vectors = stored(first).clone();
                Job::Project(Projection { vectors, dtype: first.dtype(), matrix, norm, gated }, epilogue()?)
            }
            Self::Dequantize(format) => {
                let rows = first.shape()[0];
                Job::Dequantize(Matrix {
                    buffer: stored(first).clone(),
                    format,
                    rows,
                    columns: node.len / rows,
                })
            }
            Self::Attend { causal, scale } => Job::Attend(attending(inputs, causal, scale)?),
            Self::Sort(ref ordering, wanted) => {
                if ordering.results.get().is_none() {
                    let results = match gpu {
                        Some(gpu) => primitives::sort(gpu, stored(first), first.dtype(), ordering)?,
                        None => cpu::sort::run(stored(first), first.dtype(), ordering)?,
                    };
                    ordering.results.get_or_init(|| results);
                }
                return Ok(ordering.results.get().expect("it has just been set")[wanted].clone());
            }
            Self::Scan(len) => {
                return Ok(match gpu {
                    Some(gpu) => primitives::scan(gpu, stored(first), node.dtype, len)?,
                    None => cpu::scan::run(stored(first), node.dtype, len)?,
                });
            }
        };
        node.device.run(&job)
    }
}

fn attending(inputs: &[Input], causal: bool, scale: f32) -> Result<Attending> {
    let ([batch, heads, queries, width], [_, kv_heads, keys, _]) = (inputs[0].dims()?, inputs[1].dims()?);
    let mask = |mask: &Input| {
        Ok::<_, crate::Error>((
            stored(mask).slice(mask.layout.offset as u64..)?,
            [0, 1, 2, 3].map(|axis| mask.layout.strides[axis]),
        ))
    };
    Ok(Attending {
        sizes: Sizes { batch, heads, kv_heads, queries, keys, width },
        inputs: [inputs[0].heads()?, inputs[1].heads()?, inputs[2].heads()?],
        mask: inputs.get(3).map(mask).transpose()?,
        causal,
        scale,
        position: None,
    })
}

/// The layout in which the graph sees the product of `factors`.
fn result_layout(factors: &[Input]) -> Layout {
    let (mut shape, last) = (factors[0].layout.shape.clone(), factors[0].rank() - 1);
    shape[last] = factors[1].shape()[last];
    Layout::contiguous(&shape)
}

/// The strides at which the product of `factors` must be written so that `view` of it comes out contiguous. There
/// are some if the view only reorders the axes before the last, as when attention's heads are joined.
pub(super) fn matmul_strides(factors: &[Input], view: &Tensor) -> Option<Dims> {
    let (own, wanted) = (result_layout(factors), Layout::contiguous(view.shape()));
    let place = |axis: (usize, usize)| match axis {
        (1, _) => Some(1),
        _ => view.layout.axes().position(|theirs| theirs == axis).map(|position| wanted.strides[position]),
    };
    let strides: Dims = own.axes().map(place).collect::<Option<_>>()?;
    (view.len() == own.len() && view.layout.offset == 0 && strides.last() == Some(&1)).then_some(strides)
}

fn product(a: &Tensor, b: &Tensor, out_strides: &[usize]) -> Product {
    let (rows, columns) = (a.rank() - 2, a.rank() - 1);
    let factor = |tensor: &Tensor, outer: usize, k: usize| Factor {
        buffer: stored(tensor).clone(),
        dtype: tensor.dtype(),
        offset: tensor.layout.offset,
        stride: tensor.layout.strides[outer],
        k_stride: tensor.layout.strides[k],
    };
    let batch = (0..rows).map(|axis| BatchAxis {
        size: a.shape()[axis],
        strides: [a.layout.strides[axis], b.layout.strides[axis]],
        out_stride: out_strides[axis],
    });
    let (m, k, n) = (a.shape()[rows], a.shape()[columns], b.shape()[columns]);
    let factors = [factor(a, rows, columns), factor(b, columns, rows)];
    Product { m, n, k, factors, batch: batch.collect(), out_stride: out_strides[rows] }.simplified()
}
