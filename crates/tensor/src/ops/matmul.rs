//! Matrix products.

use crate::{
    DType, Result, Tensor,
    error::invalid,
    grad::Saved,
    graph::Kernel,
    layout::{Dims, broadcast_shapes, check_shape, resized},
    operand::promote,
};

const OP: &str = "matmul";

impl Tensor {
    /// The matrix product over the last two axes, with the others broadcast as a batch: NumPy's `@`.
    ///
    /// A tensor of one axis is a row on the left and a column on the right, and that axis is not in the result.
    /// Transposed and strided operands are read where they lie. Floats accumulate in f32, and f32 operands are
    /// never rounded; integers wrap. Elementwise work on the result, such as a bias and an activation, runs in
    /// the same kernel.
    ///
    /// # Errors
    /// Where the inner sizes differ, the batches do not broadcast, an operand has no axes or is of bools, or
    /// the devices differ.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        self.matmul_in(other, promote(self.dtype(), other.dtype()))
    }

    /// As [`Self::matmul`], but 16- and 8-bit types give their 32-bit sums, which might overflow them.
    ///
    /// # Errors
    /// As [`Self::matmul`].
    pub fn matmul_wide(&self, other: &Self) -> Result<Self> {
        self.matmul_in(other, promote(self.dtype(), other.dtype()).widened())
    }

    pub(super) fn matmul_in(&self, other: &Self, result: DType) -> Result<Self> {
        let fail = |problem: String| invalid!(OP, "{:?} by {:?}: {problem}", self.shape(), other.shape());
        self.check_same_device(OP, other)?;
        match (self.rank(), other.rank()) {
            (0, _) | (_, 0) => return Err(fail("an operand has no axes; use `mul`".into())),
            _ if [self.dtype(), other.dtype()].contains(&DType::Bool) => {
                return Err(fail("it is not defined on bool; cast first".into()));
            }
            _ => {}
        }
        let dtype = promote(self.dtype(), other.dtype()).widened();
        // The kernels read f16 and bf16 beside f32 as it is.
        let factor = |tensor: &Self, missing: i32| {
            let matrix = if tensor.rank() == 1 { tensor.unsqueeze(missing)? } else { tensor.clone() };
            if tensor.dtype().is_float() && tensor.dtype().widened() == dtype {
                Ok(matrix)
            } else {
                matrix.cast(dtype)
            }
        };
        let (a, b) = (factor(self, 0)?, factor(other, 1)?);
        let ([a_batch @ .., m, k], [b_batch @ .., b_k, n]) = (a.shape(), b.shape()) else {
            unreachable!("both are matrices")
        };
        if k != b_k {
            return Err(fail(format!("inner sizes {k} and {b_k} differ")));
        }
        let batch = broadcast_shapes(a_batch, b_batch)
            .ok_or_else(|| fail(format!("batches {a_batch:?} and {b_batch:?} do not broadcast")))?;
        let [a_shape, b_shape, shape] = [[*m, *k], [*k, *n], [*m, *n]]
            .map(|matrix| batch.iter().copied().chain(matrix).collect::<Dims>());
        check_shape(OP, &a_shape).and(check_shape(OP, &b_shape))?;

        let sums = match *k == 0 || shape.contains(&0) {
            true => Self::constant(OP, 0, dtype, &shape, self.device())?,
            false => product([a.expand(&a_shape), b.expand(&b_shape)], &shape)?,
        };
        let mut product = sums.cast(result)?.with_gradient(&a, |_| {
            let b = Saved::of(&b);
            move |g: Self| g.matmul(&b.t()?)
        });
        product = product.with_gradient(&b, |_| {
            let (a, is_shared) = (Saved::of(&a), b.len() == k * n && *k > 0);
            move |g: Self| match is_shared {
                // One product sums over the batch, where a gradient for each matrix would be stored first.
                true => a.as_rows()?.t()?.matmul(&g.as_rows()?),
                false => a.t()?.matmul(&g),
            }
        });
        if self.rank() == 1 {
            product = product.squeeze(-2)?;
        }
        if other.rank() == 1 { product.squeeze(-1) } else { Ok(product) }
    }

    /// One matrix of all the rows.
    fn as_rows(&self) -> Result<Self> {
        let (columns, others) = self.shape().split_last().expect("it is a matrix");
        self.reshape([others.iter().product(), *columns])
    }

    /// The number of elements, counting once those that a batch axis repeats.
    fn distinct_len(&self) -> usize {
        let axes = self.layout.axes().enumerate();
        axes.filter(|&(axis, (_, stride))| stride != 0 || axis + 2 >= self.rank())
            .map(|(_, (size, _))| size)
            .product()
    }
}

/// The sums, in the widened type, of factors that have one batch and give `shape`, which is not empty.
fn product(factors: [Tensor; 2], shape: &[usize]) -> Result<Tensor> {
    let (dtype, rows, columns) = (factors[0].dtype().widened(), shape.len() - 2, shape.len() - 1);
    let (len, room) = (shape.iter().product::<usize>(), factors[0].device().room(dtype));
    // The product's axes are the batch's, M, N and K. Each factor lacks one of them.
    let depth = shape.len();
    let own_axis = |side: usize, axis: usize| match axis {
        _ if axis == depth => Some([columns, rows][side]),
        _ if axis == [columns, rows][side] => None,
        _ => Some(axis),
    };
    let (axis, ranges) =
        if let Some(side) = (0..2).find(|&side| factors[side].distinct_len() > factors[side].room()) {
            let factor = &factors[side];
            let is_stored = |axis: &usize| *axis >= rows || factor.layout.strides[*axis] != 0;
            let own = factor.outermost((0..depth).filter(is_stored)).expect("it is large");
            let ranges = factor.ranges(own, factor.room() / (factor.distinct_len() / factor.shape()[own]));
            (if own == [columns, rows][side] { depth } else { own }, ranges)
        } else if len > room {
            let axis = shape.iter().position(|&size| size > 1).expect("it is large");
            (axis, factors[usize::from(axis == columns)].ranges(axis, room / (len / shape[axis])))
        } else if dtype == DType::I64 || wastes_tiles(&factors, len) {
            return summed(factors)?.reshape(shape);
        } else {
            return Tensor::of_kernel(OP, dtype, shape, Kernel::Matmul, factors);
        };
    let pieces = ranges.iter().map(|range| {
        let [a, b] = [0, 1].map(|side| {
            own_axis(side, axis).map_or(Ok(factors[side].clone()), |own| factors[side].piece(own, range))
        });
        product([a?, b?], &if axis == depth { shape.into() } else { resized(shape, axis, range.len()) })
    });
    match axis == depth {
        true => pieces.reduce(|sum, more| sum? + more?).expect("K is not empty"),
        false => Tensor::cat(pieces.collect::<Result<Vec<_>>>()?, axis),
    }
}

/// Whether a GPU's tiles would be mostly padding, as for many tiny products or a large one with a vector; or the CPU would
/// widen a matrix of halves only to use each once.
fn wastes_tiles([a, b]: &[Tensor; 2], results: usize) -> bool {
    let ([.., m, k], [.., n]) = (a.shape(), b.shape()) else { return false };
    let is_tiny = m.min(n) * k <= 32 && *m.min(n) <= 8 && results >= 1 << 16;
    let (terms, larger) =
        (results.saturating_mul(*k), if a.distinct_len() > b.distinct_len() { a } else { b });
    let has_vector = (*m == 1 || *n == 1) && terms >= 1 << 22 && larger.distinct_len() >= terms;
    if a.device().as_gpu().is_some() {
        is_tiny || has_vector
    } else {
        has_vector && larger.dtype().size() == 2
    }
}

/// The products fused into a sum, which reads the larger factor in the order of its memory. No engine has i64.
fn summed([a, b]: [Tensor; 2]) -> Result<Tensor> {
    let (rows, columns) = (a.rank() - 2, a.rank() - 1);
    let (larger, depth) = if a.distinct_len() > b.distinct_len() { (&a, columns) } else { (&b, rows) };
    let across = rows + columns - depth;
    let is_along_k =
        larger.shape()[across] == 1 || larger.layout.strides[depth] <= larger.layout.strides[across];
    // With K in the middle, a column on the right stands first, so that the other factor's rows lie last.
    let (terms, axis) = match is_along_k {
        true => ([a.unsqueeze(-2)?, b.t()?.unsqueeze(-3)?], -1),
        false if b.shape()[columns] == 1 => ([a.t()?, b], -2),
        false => ([a.unsqueeze(-1)?, b.unsqueeze(-3)?], -2),
    };
    let shape = broadcast_shapes(terms[0].shape(), terms[1].shape()).expect("the factors fit each other");
    check_shape(OP, &shape)?;
    let [left, right] = terms.map(|factor| factor.expand(&shape).cast(factor.dtype().widened()));
    (left? * right?)?.sum(axis)
}
