//! What a kernel is asked to compute.

use warpweft_runtime::{Buffer, Gpu, Result};

use crate::{
    Appending, Attending, Convolution, DType, Matrix, Part, Picking, Product, Program, Projection, Reduction,
    RowOp, Scattering, Sliding, assemble, map, matmul, reduce, rows,
};

/// One kernel's work. The result is a contiguous buffer.
///
/// So that a dispatch binds no more than WebGPU's eight buffers, the programs of one job have at most
/// [`Self::MAX_INPUTS`] inputs among them, less those that the job itself needs.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "a job lives on the stack for one call")]
pub enum Job {
    /// The program's value at every index.
    Map(Program),
    /// `input`, seen as `[outer, len, inner]`, reduced to `[outer, inner]` in its widened type.
    Reduce {
        /// How values are combined.
        op: Reduction,
        /// The values.
        input: Program,
        /// `[outer, len, inner]`; `len` is at least 1.
        shape: [usize; 3],
    },
    /// Each row of `input` normalised in f32, and passed through `epilogue` as its [`Op::Product`](crate::Op).
    Rows {
        /// The normalisation.
        op: RowOp,
        /// The values: floats.
        input: Program,
        /// The length of a row: from 1 to [`MAX_ROW`](crate::MAX_ROW).
        len: usize,
        /// What is added to the variance.
        epsilon: f32,
        /// What becomes of the results.
        epilogue: Program,
    },
    /// Programs written into parts of a buffer, in order.
    Assemble {
        /// The number of elements.
        len: usize,
        /// Their type, and that of every part.
        dtype: DType,
        /// A buffer to change in place, on a GPU. Without one, the parts cover the result.
        base: Option<Buffer<u8>>,
        /// What is written.
        parts: Vec<Part>,
    },
    /// `[outer, picks, inner]` picked from a source. It needs one binding of its own.
    ///
    /// An index out of range is an `Error::Fault` when the result, or anything made from it, is read.
    Pick(Picking),
    /// Slices added into a base.
    Scatter(Scattering),
    /// A window's results, passed through the program as its [`Op::Product`](crate::Op).
    Slide(Sliding, Program),
    /// A convolution, passed through the program likewise. It needs two bindings of its own.
    Convolve(Convolution, Program),
    /// A matrix product, passed through `epilogue` as its [`Op::Product`](crate::Op) at each result's index in
    /// the output. It needs two bindings of its own.
    Matmul {
        /// The factors and the output's layout.
        product: Product,
        /// What becomes of the results.
        epilogue: Program,
    },
    /// Products with weights, passed through the program as its [`Op::Product`](crate::Op). It needs four bindings of its own.
    Project(Projection, Program),
    /// A quantised matrix as f32.
    Dequantize(Matrix),
    /// Attention.
    Attend(Attending),
    /// A write to attention's cache, and attention over it.
    Append(Appending),
}

/// The product of `shape`, saturating.
pub(crate) fn volume(shape: &[usize]) -> usize {
    shape.iter().fold(1, |volume, &size| size.saturating_mul(volume))
}

impl Job {
    /// The most buffers that a job reads.
    pub const MAX_INPUTS: usize = 7;

    /// Records the job on `gpu`.
    ///
    /// # Errors
    /// `Error::Invalid` where its parts do not fit each other; `Error::Limit` where an operand or the result has
    /// more elements than fit one binding, unless the job is a map, an assembly, a reduction or of rows; and the
    /// device's own errors.
    pub fn run(&self, gpu: &Gpu) -> Result<Buffer<u8>> {
        match self {
            Self::Map(program) => program.check(program.len).and_then(|()| map::run(gpu, program)),
            Self::Reduce { op, input, shape } => {
                input.check(volume(shape)).and_then(|()| reduce::run(gpu, *op, input, *shape))
            }
            Self::Rows { op, input, len, epsilon, epilogue } => {
                input.check(epilogue.len).and(epilogue.check(input.len))?;
                rows::run(gpu, *op, input, *len, *epsilon, epilogue)
            }
            Self::Assemble { len, dtype, base, parts } => {
                assemble::run(gpu, (*len, *dtype), base.as_ref(), parts)
            }
            Self::Pick(picking) => picking.run(gpu),
            Self::Scatter(scattering) => scattering.run(gpu),
            Self::Slide(sliding, epilogue) => sliding.run(gpu, epilogue),
            Self::Convolve(convolution, epilogue) => convolution.run(gpu, epilogue),
            Self::Project(projection, epilogue) => projection.run(gpu, epilogue),
            Self::Dequantize(matrix) => matrix.dequantize(gpu),
            Self::Attend(attending) => attending.run(gpu, None),
            Self::Append(appending) => appending.run(gpu),
            Self::Matmul { product, epilogue } => {
                product.check().and(epilogue.check(product.len()))?;
                matmul::run(gpu, product, epilogue)
            }
        }
    }
}
