//! Picking by index.

use crate::{
    Axis, DType, Result, Tensor,
    axes::resolve,
    error::invalid,
    graph::{Input, Op},
    layout::Dims,
};

impl Tensor {
    /// The slices of `axis` at `indices`, which are u32 or i32 and may repeat.
    ///
    /// The indices' axes take the place of `axis`, as in NumPy's `take`: a `[vocabulary, width]` table at
    /// `[batch, tokens]` indices gives `[batch, tokens, width]`.
    ///
    /// # Errors
    /// For an axis out of range, indices of another dtype, or different devices. An index that is negative or
    /// too large is an error when the result, or anything computed from it, is read at the latest, unless the
    /// result is empty.
    pub fn index_select(&self, axis: impl Axis, indices: &Self) -> Result<Self> {
        const OP: &str = "index_select";
        let axis = resolve(OP, axis, self.rank())?;
        self.check_same_device(OP, indices)?;
        if !matches!(indices.dtype(), DType::U32 | DType::I32) {
            return Err(invalid!(OP, "the indices are {}, not u32 or i32", indices.dtype()));
        }
        let (before, size, after) = (&self.shape()[..axis], self.shape()[axis], &self.shape()[axis + 1..]);
        if size == 0 && !indices.is_empty() {
            return Err(invalid!(OP, "no index is in range for axis {axis} of {:?}", self.shape()));
        }
        let result: Dims = before.iter().chain(indices.shape()).chain(after).copied().collect();
        let shape = [before.iter().product(), size, after.iter().product()];
        let op =
            Op::IndexSelect { source: Input::new(self.clone()), shape, indices: Input::new(indices.clone()) };
        Self::lazy(OP, self.device(), self.dtype(), &result, op)
    }
}
