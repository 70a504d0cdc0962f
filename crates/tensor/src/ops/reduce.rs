//! Reductions over any set of axes.

use std::cmp::Reverse;

use warpweft_kernels::Reduction;

use crate::{
    Axes, DType, Result, Tensor,
    error::invalid,
    graph::{Input, Op},
    layout::Dims,
};

/// Defines a reduction that drops its axes and one that keeps them, from a method that keeps them.
macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident, $keeping:ident => $method:ident, $errors:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// `axes` is one axis, an array of them, or `..` for all.
        ///
        /// # Errors
        #[doc = $errors]
        pub fn $name(&self, axes: impl Axes) -> Result<Self> {
            let mask = axes.mask(stringify!($name), self.rank())?;
            let kept = self.$method(mask)?;
            Ok(kept.with_layout(kept.layout.permuted((0..self.rank()).filter(|&axis| !has(mask, axis)))))
        }

        #[doc = concat!("As [`Self::", stringify!($name), "`], with the axes kept at size 1.")]
        ///
        /// # Errors
        #[doc = $errors]
        pub fn $keeping(&self, axes: impl Axes) -> Result<Self> {
            self.$method(axes.mask(stringify!($name), self.rank())?)
        }
    )*};
}

fn has(mask: u64, axis: usize) -> bool {
    mask >> axis & 1 == 1
}

impl Tensor {
    reductions! {
        /// The sum. Floats accumulate in f32, in an order that depends only on the layout and the device;
        /// integers wrap; bools give a count in u32. Nothing sums to 0.
        sum, sum_keepdim => sum_over, "For an axis out of range or named twice.";
        /// The mean. Integers and bools give f32. The mean of nothing is NaN.
        mean, mean_keepdim => mean_over, "For an axis out of range or named twice.";
        /// The least value; NaN if any is.
        min, min_keepdim => min_over, "For an axis out of range, named twice or empty.";
        /// The greatest value; NaN if any is.
        max, max_keepdim => max_over, "For an axis out of range, named twice or empty.";
    }

    fn count(&self, mask: u64) -> usize {
        (0..self.rank()).filter(|&axis| has(mask, axis)).map(|axis| self.shape()[axis]).product()
    }

    fn sum_over(&self, mask: u64) -> Result<Self> {
        let sum = self.reduce("sum", Reduction::Sum, mask)?;
        if self.dtype() == DType::Bool { Ok(sum) } else { sum.cast(self.dtype()) }
    }

    fn mean_over(&self, mask: u64) -> Result<Self> {
        let values = self.floats()?;
        values.reduce("mean", Reduction::Sum, mask)?.div(self.count(mask))?.cast(values.dtype())
    }

    fn min_over(&self, mask: u64) -> Result<Self> {
        self.reduce("min", Reduction::Min, mask)?.cast(self.dtype())
    }

    fn max_over(&self, mask: u64) -> Result<Self> {
        self.reduce("max", Reduction::Max, mask)?.cast(self.dtype())
    }

    /// Reduces the axes in `mask` to size 1, in the widened dtype.
    fn reduce(&self, name: &'static str, op: Reduction, mask: u64) -> Result<Self> {
        let (rank, dtype) = (self.rank(), self.dtype().widened());
        if self.is_empty() {
            if op != Reduction::Sum && self.count(mask) == 0 {
                return Err(invalid!(name, "an axis of {:?} to be reduced is empty", self.shape()));
            }
            let shape: Dims =
                (0..rank).map(|axis| if has(mask, axis) { 1 } else { self.shape()[axis] }).collect();
            return Self::constant(name, 0, dtype, &shape, self.device());
        }

        // With the axes in the order of memory, a transposed input is read straight through, and can be fused.
        let mut order: Dims = (0..rank).collect();
        order.sort_by_key(|&axis| Reverse(self.layout.strides[axis].wrapping_sub(1)));
        let mut result = self.with_layout(self.layout.permuted(order.iter().copied()));

        // Each run of neighbouring axes takes one pass, the innermost first.
        let mut end = rank;
        while let Some(last) = (0..end).rfind(|&at| has(mask, order[at]) && result.shape()[at] > 1) {
            let mut shape = result.layout.shape.clone();
            let first =
                (0..last).rfind(|&at| !has(mask, order[at]) && shape[at] > 1).map_or(0, |kept| kept + 1);
            let seen = [0..first, first..last + 1, last + 1..rank].map(|part| shape[part].iter().product());
            shape[first..=last].fill(1);
            result =
                Self::lazy(name, self.device(), dtype, &shape, Op::Reduce(op, Input::new(result), seen))?;
            end = first;
        }
        let back =
            (0..rank).map(|axis| order.iter().position(|&moved| moved == axis).expect("it is a permutation"));
        result.with_layout(result.layout.permuted(back)).cast(dtype)
    }
}
