//! Writing and adding at places given by index. Repeated indices give one answer, the same in every run.

use warpweft_kernels::{Caller, Reduction, Scattering};

use crate::{
    Axis, DType, Operand, Pad, Result, Tensor,
    error::invalid,
    grad::Saved,
    graph::Kernel,
    layout::{Layout, around},
    no_grad,
};

impl Tensor {
    /// This tensor with each slice of `values` added to the slice of `axis` at its index: the reverse of
    /// [`Self::index_select`], whose shape `values` has. They are cast to this dtype, and summed in f32 or wider.
    ///
    /// # Errors
    /// Where `values` has another shape or device; otherwise as [`Self::index_select`].
    pub fn index_add(&self, axis: impl Axis, indices: &Self, values: &Self) -> Result<Self> {
        const OP: &str = "index_add";
        let (axis, values) =
            (self.check_indices(Caller::IndexAdd, axis, indices)?, self.adopt(OP, &values.into())?);
        if *self.shape_at(axis, indices) != *values.shape() {
            let (found, needed) = (values.shape(), self.shape_at(axis, indices));
            return Err(invalid!(
                OP,
                "the values are {found:?}, but {:?} at indices of {:?} needs {:?}",
                self.shape(),
                indices.shape(),
                &needed[..]
            ));
        }
        let sums = no_grad(|| {
            let [outer, size, inner] = around(self.shape(), axis);
            let (keys, values) = (
                indices.checked(Caller::IndexAdd, size)?.flatten()?,
                values.reshape([outer, indices.len(), inner])?,
            );
            self.reshape([outer, size, inner])?
                .combined(OP, Reduction::Sum, &keys, &values)?
                .reshape(self.shape())
        })?;
        Ok(sums.detach().with_gradient(self, |_| Ok).with_gradient(&values, |_| {
            let indices = Saved::of(indices);
            move |g: Self| g.index_select(axis, &indices)
        }))
    }

    /// This tensor with each of `values` added at its own position, but at its index along `axis`:
    /// `out[i][indices[i][j]] += values[i][j]` for axis 1. It is the reverse of [`Self::gather`].
    ///
    /// `values` is a number, or a tensor at least as large as `indices` along every axis.
    ///
    /// # Errors
    /// Where the values are smaller than the indices or on another device; otherwise as [`Self::gather`].
    pub fn scatter_add<'a>(
        &self,
        axis: impl Axis,
        indices: &Self,
        values: impl Into<Operand<'a>>,
    ) -> Result<Self> {
        let (axis, values) = self.check_scatter(Caller::ScatterAdd, axis, indices, &values.into())?;
        let sums = no_grad(|| self.scattered(Caller::ScatterAdd, Reduction::Sum, axis, indices, &values))?;
        Ok(sums.detach().with_gradient(self, |_| Ok).with_gradient_of_values(&values, axis, indices))
    }

    /// As [`Self::scatter_add`], but the values replace what is there. Of several with one place, the last stays.
    ///
    /// # Errors
    /// As [`Self::scatter_add`].
    pub fn scatter<'a>(
        &self,
        axis: impl Axis,
        indices: &Self,
        values: impl Into<Operand<'a>>,
    ) -> Result<Self> {
        let (axis, values) = self.check_scatter(Caller::Scatter, axis, indices, &values.into())?;
        if indices.is_empty() {
            return Ok(self.clone());
        }
        // Each place learns the number, from 1, of the last value that wants it, and then fetches that.
        let numbers =
            (Self::positions("scatter", indices.len(), self.device())? + 1)?.reshape(indices.shape())?;
        let winners = Self::zeros(self.shape(), DType::U32, self.device())?.scattered(
            Caller::Scatter,
            Reduction::Max,
            axis,
            indices,
            &numbers,
        )?;
        let fetched = values.detach().flatten()?.index_select(0, &(winners.maximum(1)? - 1)?)?;
        let result = winners.eq(0)?.where_cond(self.detach(), fetched)?.with_gradient(self, |_| {
            let winners = Saved::of(&winners);
            move |g: Self| winners.eq(0)?.where_cond(g, 0)
        });
        Ok(result.with_gradient_of_values(&values, axis, indices))
    }

    fn with_gradient_of_values(self, values: &Self, axis: usize, indices: &Self) -> Self {
        self.with_gradient(values, |_| {
            let indices = Saved::of(indices);
            move |g: Self| g.gather(axis, &indices)
        })
    }

    /// Resolves `axis`, and gives the values in the indices' shape.
    fn check_scatter(
        &self,
        caller: Caller,
        axis: impl Axis,
        indices: &Self,
        values: &Operand<'_>,
    ) -> Result<(usize, Self)> {
        let (op, axis) = (caller.name(), self.check_indices(caller, axis, indices)?);
        indices.check_within(op, self, Some(axis))?;
        let values = self.adopt(op, values)?;
        if values.rank() == 0 {
            return Ok((axis, values.broadcast_to(indices.shape())?));
        }
        indices.check_within(op, &values, None)?;
        Ok((axis, values.corner(indices.shape())?))
    }

    /// Combines `values`, which have the shape of `indices`, at the flat positions that those stand for.
    pub(super) fn scattered(
        &self,
        caller: Caller,
        op: Reduction,
        axis: usize,
        indices: &Self,
        values: &Self,
    ) -> Result<Self> {
        let (name, strides) = (caller.name(), Layout::contiguous(self.shape()).strides);
        if u32::try_from(self.len()).is_err() {
            return Err(invalid!(name, "{:?} has 2^32 values or more", self.shape()));
        }
        let mut keys = (indices.checked(caller, self.shape()[axis])? * strides[axis])?;
        for other in (0..self.rank()).filter(|&other| other != axis && indices.shape()[other] > 1) {
            keys =
                (keys + (indices.positions_along(name, other)?.expand(indices.shape()) * strides[other])?)?;
        }
        let [base, values] = [self, values].map(|tensor| tensor.reshape([1, tensor.len(), 1]));
        base?.combined(name, op, &keys.flatten()?, &values?)?.reshape(self.shape())
    }

    /// This `[outer, size, inner]` with `[outer, picks, inner]` of `values` combined into it at `keys`, which are u32
    /// and below `size`.
    fn combined(&self, name: &'static str, op: Reduction, keys: &Self, values: &Self) -> Result<Self> {
        let (shape @ [outer, size, inner], wide) = (self.dims()?, self.dtype().widened());
        if values.is_empty() {
            return Ok(self.clone());
        }
        let (room, slice) = (self.device().room(wide), outer * inner);
        if slice > room / 2 {
            let axis = if outer > 1 { 0 } else { 2 };
            let ranges = self.ranges(axis, room / 2 / (slice / shape[axis])).into_iter();
            let pieces = ranges.map(|range| {
                self.piece(axis, &range)?.combined(name, op, keys, &values.piece(axis, &range)?)
            });
            return Self::cat(pieces.collect::<Result<Vec<_>>>()?, axis);
        }
        if values.len() > room {
            let add = |sums: Self, range| {
                sums.combined(name, op, &keys.piece(0, &range)?, &values.piece(1, &range)?.cast(wide)?)
            };
            return values
                .ranges(1, room / slice)
                .into_iter()
                .try_fold(self.cast(wide)?, add)?
                .cast(self.dtype());
        }
        if self.len() > room {
            // Each piece has one more slice, which takes the values that belong to the others.
            let piece = |range: std::ops::Range<usize>| {
                let own = self.piece(1, &range)?.pad([[0, 1], [0, 0]], Pad::Constant(0.0))?;
                own.combined(name, op, &(keys - range.start)?.minimum(range.len())?, values)?.narrow(
                    1,
                    0,
                    range.len(),
                )
            };
            return Self::cat(
                self.ranges(1, room / slice - 1).into_iter().map(piece).collect::<Result<Vec<_>>>()?,
                1,
            );
        }

        let mut inputs = vec![self.clone(), values.clone()];
        match self.device().as_gpu().is_some() && Scattering::needs_order(wide) {
            true => inputs.extend(keys.sorted_rows(
                name,
                keys.len(),
                false,
                Some(size.max(2).next_power_of_two().ilog2()),
            )?),
            false => inputs.push(keys.whole()?),
        }
        Self::of_kernel(name, wide, &shape, Kernel::Scatter(op, shape), inputs)?.cast(self.dtype())
    }
}
