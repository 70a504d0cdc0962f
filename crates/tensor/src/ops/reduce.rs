//! Reductions over any set of axes.

use std::cmp::Reverse;

use warpweft_kernels::Reduction;

use crate::{Axes, DType, Result, Tensor, error::invalid, grad::Saved, graph::Kernel, layout::Dims};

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
            self.$method(mask)?.without(mask)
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
pub(super) use reductions;

pub(super) fn has(mask: u64, axis: usize) -> bool {
    mask >> axis & 1 == 1
}

impl Tensor {
    reductions! {
        /// The sum. Floats accumulate in f32, in an order that depends only on the layout and the device;
        /// integers wrap; bools and u8 give i64. Nothing sums to 0.
        sum, sum_keepdim => total_over, "For an axis out of range or named twice.";
        /// The product, in the types of [`Self::sum`]. That of nothing is 1.
        prod, prod_keepdim => prod_over, "For an axis out of range or named twice.";
        /// The mean. Integers and bools give f32. The mean of nothing is NaN.
        mean, mean_keepdim => mean_over, "For an axis out of range or named twice.";
        /// The least value; NaN if any is.
        min, min_keepdim => min_over, "For an axis out of range, named twice or empty.";
        /// The greatest value; NaN if any is.
        max, max_keepdim => max_over, "For an axis out of range, named twice or empty.";
        /// Whether any value is not zero.
        any, any_keepdim => any_over, "For an axis out of range or named twice.";
        /// Whether every value is not zero.
        all, all_keepdim => all_over, "For an axis out of range or named twice.";
    }

    /// Drops the axes in `mask`, which have size 1.
    pub(super) fn without(&self, mask: u64) -> Result<Self> {
        self.reshape(
            (0..self.rank())
                .filter(|&axis| !has(mask, axis))
                .map(|axis| self.shape()[axis])
                .collect::<Dims>(),
        )
    }

    pub(super) fn count(&self, mask: u64) -> usize {
        (0..self.rank()).filter(|&axis| has(mask, axis)).map(|axis| self.shape()[axis]).product()
    }

    /// The dtype of a sum or a product.
    pub(super) fn total_dtype(&self) -> DType {
        if matches!(self.dtype(), DType::Bool | DType::U8) { DType::I64 } else { self.dtype() }
    }

    /// These values in a type whose widened form holds a sum of `count` of them as [`Self::total_dtype`] would.
    pub(super) fn summable(&self, count: usize) -> Result<Self> {
        let greatest = if self.dtype() == DType::Bool { 1 } else { u8::MAX.into() };
        if count <= (u32::MAX / greatest) as usize { Ok(self.clone()) } else { self.cast(self.total_dtype()) }
    }

    fn total_over(&self, mask: u64) -> Result<Self> {
        self.summable(self.count(mask))?.sum_over(mask)?.cast(self.total_dtype())
    }

    /// The sum in the widened dtype.
    fn wide_sum(&self, name: &'static str, mask: u64) -> Result<Self> {
        Ok(self.reduce(name, Reduction::Sum, mask)?.with_gradient(self, |_| Ok))
    }

    /// The sum, of which that of bools or u8 is a u32.
    pub(crate) fn sum_over(&self, mask: u64) -> Result<Self> {
        let sum = self.wide_sum("sum", mask)?;
        if self.dtype().is_float() { sum.cast(self.dtype()) } else { Ok(sum) }
    }

    fn prod_over(&self, mask: u64) -> Result<Self> {
        let product =
            self.summable(usize::MAX)?.reduce("prod", Reduction::Product, mask)?.with_gradient(self, |_| {
                let x = Saved::of(self);
                // The product of the others, found without dividing by a zero.
                move |g: Self| {
                    let is_zero = x.eq(0)?;
                    let factors = is_zero.where_cond(1, x.wide()?)?;
                    let has_no_other_zero = is_zero.sum_over(mask)?.eq(&is_zero)?;
                    has_no_other_zero.where_cond((g * (factors.prod_over(mask)? / &factors)?)?, 0)
                }
            });
        product.cast(self.total_dtype())
    }

    pub(super) fn mean_over(&self, mask: u64) -> Result<Self> {
        let values = self.floats()?;
        values.wide_sum("mean", mask)?.div(self.count(mask))?.cast(values.dtype())
    }

    fn min_over(&self, mask: u64) -> Result<Self> {
        self.extreme("min", Reduction::Min, mask)
    }

    fn max_over(&self, mask: u64) -> Result<Self> {
        self.extreme("max", Reduction::Max, mask)
    }

    /// The least or the greatest. Values that tie share its gradient evenly.
    pub(super) fn extreme(&self, name: &'static str, op: Reduction, mask: u64) -> Result<Self> {
        Ok(self.reduce(name, op, mask)?.cast(self.dtype())?.with_gradient(self, |extreme| {
            let (x, extreme) = (Saved::of(self), Saved::of(extreme));
            move |g: Self| {
                let ties = x.reaches(&extreme)?;
                ties.where_cond((g.cast(g.dtype().widened())? / ties.sum_over(mask)?)?, 0)
            }
        }))
    }

    /// Whether each value is the `extreme` that was found among them, which is NaN if any is.
    pub(super) fn reaches(&self, extreme: &Self) -> Result<Self> {
        if self.dtype().is_float() { self.eq(extreme)?.or(self.is_nan()?) } else { self.eq(extreme) }
    }

    fn any_over(&self, mask: u64) -> Result<Self> {
        let op = if self.is_empty() { Reduction::Sum } else { Reduction::Max };
        self.cast(DType::Bool)?.reduce("any", op, mask)?.cast(DType::Bool)
    }

    fn all_over(&self, mask: u64) -> Result<Self> {
        self.cast(DType::Bool)?.reduce("all", Reduction::Product, mask)?.cast(DType::Bool)
    }

    /// Reduces the axes in `mask` to size 1, in the widened dtype and not tracked.
    fn reduce(&self, name: &'static str, op: Reduction, mask: u64) -> Result<Self> {
        let (rank, dtype) = (self.rank(), self.dtype().widened());
        if self.is_empty() {
            if matches!(op, Reduction::Min | Reduction::Max) && self.count(mask) == 0 {
                return Err(invalid!(name, "an axis of {:?} to be reduced is empty", self.shape()));
            }
            let shape: Dims =
                (0..rank).map(|axis| if has(mask, axis) { 1 } else { self.shape()[axis] }).collect();
            return if op == Reduction::Product { Self::ones } else { Self::zeros }(
                shape,
                dtype,
                self.device(),
            );
        }

        // With the axes in the order of memory, a transposed input is read straight through, and can be fused.
        let order = self.memory_order();
        let mut result = self.with_layout(self.layout.permuted(order.iter().copied()));

        // Each run of neighbouring axes takes one pass, the innermost first.
        let mut end = rank;
        while let Some(last) = (0..end).rfind(|&at| has(mask, order[at]) && result.shape()[at] > 1) {
            let mut shape = result.layout.shape.clone();
            let first =
                (0..last).rfind(|&at| !has(mask, order[at]) && shape[at] > 1).map_or(0, |kept| kept + 1);
            let seen = [0..first, first..last + 1, last + 1..rank].map(|part| shape[part].iter().product());
            shape[first..=last].fill(1);
            result = Self::of_kernel(name, dtype, &shape, Kernel::Reduce(op, seen), [result])?;
            end = first;
        }
        result.restored(&order).cast(dtype)
    }

    /// The axes from the farthest apart in memory to the nearest, with broadcast ones first.
    pub(super) fn memory_order(&self) -> Dims {
        let mut order: Dims = (0..self.rank()).collect();
        order.sort_by_key(|&axis| Reverse(self.layout.strides[axis].wrapping_sub(1)));
        order
    }

    /// Undoes the permutation `order`, with no gradient.
    pub(super) fn restored(&self, order: &[usize]) -> Self {
        let place = |axis| order.iter().position(|&moved| moved == axis).expect("it is a permutation");
        self.with_layout(self.layout.permuted((0..order.len()).map(place)))
    }
}
