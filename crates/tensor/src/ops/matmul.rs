//! Matrix products.

use crate::{
    DType, Result, Tensor,
    error::invalid,
    graph::{Input, Op},
    layout::{Dims, broadcast_shapes, check_shape},
    operand::promote,
};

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
        self.matmul_wide(other)?.cast(promote("matmul", self.dtype(), other.dtype())?)
    }

    /// As [`Self::matmul`], but halves give their f32 sums unrounded, where f16 might overflow.
    ///
    /// # Errors
    /// As [`Self::matmul`].
    pub fn matmul_wide(&self, other: &Self) -> Result<Self> {
        const OP: &str = "matmul";
        let fail = |problem: String| invalid!(OP, "{:?} by {:?}: {problem}", self.shape(), other.shape());
        self.check_same_device(OP, other)?;
        match (self.rank(), other.rank()) {
            (0, _) | (_, 0) => return Err(fail("an operand has no axes; use `mul`".into())),
            _ if [self.dtype(), other.dtype()].contains(&DType::Bool) => {
                return Err(fail("it is not defined on bool; cast first".into()));
            }
            _ => {}
        }
        let dtype = promote(OP, self.dtype(), other.dtype())?;
        // The kernels read f16 beside f32 as it is.
        let factor = |tensor: &Self, missing: i32| {
            let matrix = if tensor.rank() == 1 { tensor.unsqueeze(missing)? } else { tensor.clone() };
            if tensor.dtype().is_float() { Ok(matrix) } else { matrix.cast(dtype) }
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

        let mut product = match *k == 0 || shape.contains(&0) {
            true => Self::constant(OP, 0, dtype.widened(), &shape, self.device())?,
            false => {
                let factors = [a.expand(&a_shape), b.expand(&b_shape)].map(Input::new);
                Self::lazy(OP, self.device(), dtype.widened(), &shape, Op::Matmul(factors))?
            }
        };
        if self.rank() == 1 {
            product = product.squeeze(-2)?;
        }
        if other.rank() == 1 { product.squeeze(-1) } else { Ok(product) }
    }
}
