//! Reductions that are made of others: where an extreme lies, variances, and the log of a sum of exponentials.

use warpweft_kernels::Reduction;

use super::reduce::{has, reductions};
use crate::{
    Axes, DType, Result, Tensor,
    error::invalid,
    graph::{Function, Op, Source},
    layout::Dims,
};

/// Defines a spread that drops its axes and one that keeps them.
macro_rules! spreads {
    ($($(#[$doc:meta])* $name:ident, $keeping:ident => $root:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// The squares are divided by their number less `correction`: 1 is PyTorch's and candle's default, and 0
        /// NumPy's. Integers and bools give f32.
        ///
        /// # Errors
        /// For an axis out of range or named twice.
        pub fn $name(&self, axes: impl Axes, correction: usize) -> Result<Self> {
            let mask = axes.mask(stringify!($name), self.rank())?;
            self.spread(mask, correction, $root)?.without(mask)
        }

        #[doc = concat!("As [`Self::", stringify!($name), "`], with the axes kept at size 1.")]
        ///
        /// # Errors
        /// For an axis out of range or named twice.
        pub fn $keeping(&self, axes: impl Axes, correction: usize) -> Result<Self> {
            self.spread(axes.mask(stringify!($name), self.rank())?, correction, $root)
        }
    )*};
}

impl Tensor {
    reductions! {
        /// The u32 position of the least value: of the first NaN, or else the first of those that tie. Over several
        /// axes it counts through them in row-major order.
        argmin, argmin_keepdim => argmin_over, "For an axis out of range, named twice or empty; or for 2^32 positions or more.";
        /// The position of the greatest value, as in [`Self::argmin`].
        argmax, argmax_keepdim => argmax_over, "As [`Self::argmin`].";
        /// `ln(sum(exp(x)))`, without overflow. Integers and bools give f32. That of nothing is -infinity.
        logsumexp, logsumexp_keepdim => logsumexp_over, "For an axis out of range or named twice.";
    }

    spreads! {
        /// The variance, taken about the mean in a second pass so that a large mean cancels nothing.
        var, var_keepdim => false;
        /// The standard deviation.
        std, std_keepdim => true;
    }

    fn argmin_over(&self, mask: u64) -> Result<Self> {
        self.detach().position_of("argmin", Reduction::Min, mask)
    }

    fn argmax_over(&self, mask: u64) -> Result<Self> {
        self.detach().position_of("argmax", Reduction::Max, mask)
    }

    fn position_of(&self, name: &'static str, op: Reduction, mask: u64) -> Result<Self> {
        if u32::try_from(self.count(mask)).is_err() {
            return Err(invalid!(
                name,
                "the axes to be reduced of {:?} have 2^32 positions or more",
                self.shape()
            ));
        }
        let sizes: Dims =
            (0..self.rank()).map(|axis| if has(mask, axis) { self.shape()[axis] } else { 1 }).collect();
        let positions = Self::positions(name, self.count(mask), self.device())?.reshape(sizes)?;
        if self.dtype().size() < 8 {
            // With the axes in the order of memory, a transposed input is read straight through.
            let (order, positions) = (self.memory_order(), positions.expand(self.shape()));
            let [values, positions] =
                [self, &positions].map(|it| it.with_layout(it.layout.permuted(order.iter().copied())));
            let (shape, sources) = (values.layout.shape.clone(), [values, positions].map(Source::of));
            let ranking = Op::Map(Function::Rank(op == Reduction::Max), sources.into());
            let ranks = Self::lazy(name, self.device(), DType::I64, &shape, ranking)?.restored(&order);
            return ranks.extreme(name, Reduction::Max, mask)?.cast(DType::U32)?.xor(u32::MAX);
        }
        self.reaches(&self.extreme(name, op, mask)?)?.where_cond(positions, u32::MAX)?.extreme(
            name,
            Reduction::Min,
            mask,
        )
    }

    fn spread(&self, mask: u64, correction: usize, root: bool) -> Result<Self> {
        self.in_wide_floats(|x| {
            // The deviations sum to 0, so the mean takes no gradient.
            let squares = (&x - x.detach().centre(mask)?)?.square()?.sum_over(mask)?;
            let variance = (squares / self.count(mask).saturating_sub(correction))?;
            match root {
                // The slope of a root at 0 is infinite, but that of a constant's deviation is taken as 0.
                true if variance.is_recorded() => variance.eq(0)?.where_cond(0, &variance)?.sqrt(),
                true => variance.sqrt(),
                false => Ok(variance),
            }
        })
    }

    /// The mean of these floats, taken about the first of them so that a constant's is exact.
    pub(super) fn centre(&self, mask: u64) -> Result<Self> {
        let first = |(axis, &size): (usize, &usize)| if has(mask, axis) { size.min(1) } else { size };
        let origin = self.detach().corner(&self.shape().iter().enumerate().map(first).collect::<Dims>())?;
        if self.is_empty() { self.mean_over(mask) } else { (self - &origin)?.mean_over(mask)? + origin }
    }

    fn logsumexp_over(&self, mask: u64) -> Result<Self> {
        self.in_wide_floats(|x| {
            if x.is_empty() {
                return x.sum_over(mask)?.log();
            }
            let peak = x.detach().extreme("logsumexp", Reduction::Max, mask)?;
            let shift = peak.is_finite()?.where_cond(&peak, 0)?;
            (x - &shift)?.exp()?.sum_over(mask)?.log()? + shift
        })
    }
}
