//! Sorts and running sums along an axis.

use std::sync::{Arc, OnceLock};

use crate::{
    Axis, DType, Result, Tensor,
    axes::resolve,
    error::invalid,
    grad::Saved,
    graph::{Kernel, Ordering},
    layout::resized,
};

impl Tensor {
    /// The values in order along `axis`, and the u32 position that each came from.
    ///
    /// The sort is stable in both directions. NaN counts as the largest value, and the two zeros are equal.
    ///
    /// # Errors
    /// For an axis out of range, or of 2^32 positions or more.
    pub fn sort(&self, axis: impl Axis, descending: bool) -> Result<(Self, Self)> {
        let axis = resolve("sort", axis, self.rank())?;
        self.ordered("sort", axis, self.shape()[axis], descending)
    }

    /// The positions of [`Self::sort`].
    ///
    /// # Errors
    /// As [`Self::sort`].
    pub fn argsort(&self, axis: impl Axis, descending: bool) -> Result<Self> {
        let axis = resolve("argsort", axis, self.rank())?;
        Ok(self.detach().ordered("argsort", axis, self.shape()[axis], descending)?.1)
    }

    /// The first `k` values and positions of [`Self::sort`]: the largest ones, or else the smallest.
    ///
    /// # Errors
    /// Where `k` is more than the axis has, and as [`Self::sort`].
    #[doc(alias = "top_k")]
    pub fn topk(&self, k: usize, axis: impl Axis, largest: bool) -> Result<(Self, Self)> {
        match resolve("topk", axis, self.rank())? {
            axis if k <= self.shape()[axis] => self.ordered("topk", axis, k, largest),
            axis => Err(invalid!("topk", "{k} are more than axis {axis} of {:?} has", self.shape())),
        }
    }

    fn ordered(&self, op: &'static str, axis: usize, keep: usize, descending: bool) -> Result<(Self, Self)> {
        if u32::try_from(self.shape()[axis]).is_err() {
            return Err(invalid!(op, "axis {axis} of {:?} has 2^32 positions or more", self.shape()));
        }
        let shape = resized(self.shape(), axis, keep);
        let [values, places] = match shape.contains(&0) {
            true => [
                Self::zeros(&shape, self.dtype(), self.device())?,
                Self::zeros(&shape, DType::U32, self.device())?,
            ],
            false => self.by_rows(axis, |rows| rows.sorted_rows(op, keep, descending, None))?,
        };
        let values = values.cast(self.dtype())?.with_gradient(self, |_| {
            let (shape, places) = (self.layout.shape.clone(), Saved::of(&places));
            move |g: Self| Self::zeros(&shape, g.dtype(), g.device())?.scatter(axis, &places, g)
        });
        Ok((values, places))
    }

    /// The first `keep` values and positions of each sorted row. The values are of a widened type, below 2^`bits`.
    pub(super) fn sorted_rows(
        &self,
        op: &'static str,
        keep: usize,
        descending: bool,
        bits: Option<u32>,
    ) -> Result<[Self; 2]> {
        let (rows, last) = (self.whole()?, self.rank() - 1);
        let ordering =
            Arc::new(Ordering { len: self.shape()[last], keep, descending, bits, results: OnceLock::new() });
        let shape = resized(self.shape(), last, keep);
        let result = |which, dtype| {
            Self::of_kernel(op, dtype, &shape, Kernel::Sort(ordering.clone(), which), [rows.clone()])
        };
        Ok([result(0, self.dtype())?, result(1, DType::U32)?])
    }

    /// The results of `work` on matrices whose rows are the lines along `axis`, widened and not tracked. A matrix
    /// fits one binding, or has one row.
    fn by_rows<const N: usize>(
        &self,
        axis: usize,
        work: impl Fn(Self) -> Result<[Self; N]>,
    ) -> Result<[Self; N]> {
        let (wide, len) = (self.dtype().widened(), self.shape()[axis]);
        let turned = self.detach().transpose(axis, -1)?.cast(wide)?;
        let rows = turned.reshape([self.len() / len, len])?;
        // The segments' offsets are one more than the rows.
        let ranges = rows.ranges(0, (rows.room() - 1) / len);
        let pieces = ranges.iter().map(|range| work(rows.piece(0, range)?)).collect::<Result<Vec<_>>>()?;
        let join = |which: usize| {
            let joined = Self::cat(pieces.iter().map(|piece| &piece[which]).collect::<Vec<_>>(), 0)?;
            joined.reshape(resized(turned.shape(), self.rank() - 1, joined.shape()[1]))?.transpose(axis, -1)
        };
        Ok((0..N).map(join).collect::<Result<Vec<_>>>()?.try_into().expect("there are N"))
    }

    /// The running sums along `axis`, in the types of [`Self::sum`]. They repeat bit for bit on one device.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn cumsum(&self, axis: impl Axis) -> Result<Self> {
        let axis = resolve("cumsum", axis, self.rank())?;
        if self.is_empty() {
            return self.cast(self.total_dtype());
        }
        let scan = |rows: Self| {
            Self::of_kernel(
                "cumsum",
                rows.dtype(),
                rows.shape(),
                Kernel::Scan(rows.shape()[1]),
                [rows.whole()?],
            )
        };
        let [sums] = self.summable(self.shape()[axis])?.by_rows(axis, |rows| Ok([scan(rows)?]))?;
        sums.with_gradient(self, |_| move |g: Self| g.flip(axis)?.cumsum(axis)?.flip(axis))
            .cast(self.total_dtype())
    }
}
