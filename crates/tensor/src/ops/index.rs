//! Picking by index.

use warpweft_kernels::{Caller, Reduction};

use crate::{
    Axis, DType, Result, Tensor,
    axes::resolve,
    error::invalid,
    grad::Saved,
    graph::Kernel,
    layout::{Dims, around, check_shape, resized},
};

impl Tensor {
    /// Resolves `axis`, and refuses `indices` that cannot index it.
    pub(super) fn check_indices(&self, caller: Caller, axis: impl Axis, indices: &Self) -> Result<usize> {
        let (op, dtype) = (caller.name(), indices.dtype());
        let axis = resolve(op, axis, self.rank())?;
        self.check_same_device(op, indices)?;
        if dtype.is_float() || dtype == DType::Bool {
            return Err(invalid!(op, "the indices are {dtype}, not integers"));
        }
        if self.shape()[axis] == 0 && !indices.is_empty() {
            return Err(invalid!(op, "no index is in range for axis {axis} of {:?}", self.shape()));
        }
        Ok(axis)
    }

    /// The shape of [`Self::index_select`].
    pub(super) fn shape_at(&self, axis: usize, indices: &Self) -> Dims {
        self.shape()[..axis].iter().chain(indices.shape()).chain(&self.shape()[axis + 1..]).copied().collect()
    }

    /// These indices as u32, in a new tensor that cannot be read if any is not below `size`.
    pub(super) fn checked(&self, caller: Caller, size: usize) -> Result<Self> {
        let check = |indices: Self| {
            Self::positions(caller.name(), size, self.device())?.pick_at_once(caller, 0, &indices)
        };
        match self.device().room(self.dtype().widened()) {
            room if self.len() <= room => check(self.clone()),
            room => self.flatten()?.in_pieces([0, 0], room, check)?.reshape(self.shape()),
        }
    }

    /// The slices of `axis` at `indices`, which are integers and may repeat.
    ///
    /// The indices' axes take the place of `axis`, as in NumPy's `take`: a `[vocabulary, width]` table at
    /// `[batch, tokens]` indices gives `[batch, tokens, width]`.
    ///
    /// # Errors
    /// For an axis out of range, indices of another dtype, or different devices. An index that is negative or
    /// too large is an error when the result, or anything computed from it, is read at the latest, unless the
    /// result is empty.
    #[doc(alias = "take", alias = "embedding")]
    pub fn index_select(&self, axis: impl Axis, indices: &Self) -> Result<Self> {
        let axis = self.check_indices(Caller::IndexSelect, axis, indices)?;
        check_shape("index_select", &self.shape_at(axis, indices))?;
        Ok(self.detach().pick(axis, indices)?.with_gradient(self, |_| {
            let (shape, indices) = (self.layout.shape.clone(), Saved::of(indices));
            move |g: Self| Self::zeros(&shape, g.dtype(), g.device())?.index_add(axis, &indices, &g)
        }))
    }

    fn pick_at_once(self, caller: Caller, axis: usize, indices: &Self) -> Result<Self> {
        let kernel = Kernel::Pick { shape: around(self.shape(), axis), each: false, caller };
        Self::of_kernel(
            caller.name(),
            self.dtype(),
            &self.shape_at(axis, indices),
            kernel,
            [self, indices.clone()],
        )
    }

    fn pick(self, axis: usize, indices: &Self) -> Result<Self> {
        let (room, size, shape) = (self.room(), self.shape()[axis], self.shape_at(axis, indices));
        let slice = self.len() / size.max(1);
        let most_picks = (room / slice.max(1)).min(self.device().room(indices.dtype().widened()));
        if shape.contains(&0) || (self.len() <= room && indices.len() <= most_picks) {
            return self.pick_at_once(Caller::IndexSelect, axis, indices);
        }
        self.device().check_budget("index_select", &shape, self.dtype())?;
        let flat = indices.flatten()?;
        let picked = if slice > room {
            let other =
                self.outermost((0..self.rank()).filter(|&other| other != axis)).expect("a slice is large");
            self.in_pieces([other; 2], room / (slice / self.shape()[other]), |piece| piece.pick(axis, &flat))?
        } else if flat.len() > most_picks {
            flat.in_pieces([0, axis], most_picks, |piece| self.clone().pick(axis, &piece))?
        } else {
            // Each piece of the source gives the slices that lie in it.
            let valid = flat.checked(Caller::IndexSelect, size)?;
            let mut picked =
                Self::zeros(resized(self.shape(), axis, flat.len()), self.dtype(), self.device())?;
            for range in self.ranges(axis, room / slice) {
                let within = (&valid - range.start)?;
                let slices = self.piece(axis, &range)?.pick(axis, &within.minimum(range.len() - 1)?)?;
                picked = within.lt(range.len())?.along(axis, self.rank())?.where_cond(slices, picked)?;
            }
            picked
        };
        picked.reshape(shape)
    }

    /// Refuses `indices` of another rank than `other`, or larger than it along any axis but `except`.
    pub(super) fn check_within(&self, op: &'static str, other: &Self, except: Option<usize>) -> Result<()> {
        let fits = |axis: usize| Some(axis) == except || self.shape()[axis] <= other.shape()[axis];
        match self.rank() == other.rank() && (0..self.rank()).all(fits) {
            true => Ok(()),
            false => Err(invalid!(op, "indices of {:?} do not fit within {:?}", self.shape(), other.shape())),
        }
    }

    /// The first positions of each axis, as many as `shape` has.
    pub(super) fn corner(&self, shape: &[usize]) -> Result<Self> {
        shape.iter().enumerate().try_fold(self.clone(), |corner, (axis, &size)| corner.narrow(axis, 0, size))
    }

    /// For each of `indices`, the element at its own position but at that index along `axis`:
    /// `out[i][j] = self[i][indices[i][j]]` for axis 1.
    ///
    /// # Errors
    /// Where the indices have another rank, or are larger along another axis; otherwise as [`Self::index_select`].
    #[doc(alias = "take_along_dim", alias = "take_along_axis")]
    pub fn gather(&self, axis: impl Axis, indices: &Self) -> Result<Self> {
        self.gather_for(Caller::Gather, axis, indices)
    }

    pub(super) fn gather_for(&self, caller: Caller, axis: impl Axis, indices: &Self) -> Result<Self> {
        let axis = self.check_indices(caller, axis, indices)?;
        indices.check_within(caller.name(), self, Some(axis))?;
        let source = self.corner(&resized(indices.shape(), axis, self.shape()[axis]))?;
        Ok(source.detach().pick_each(caller, axis, indices)?.with_gradient(&source, |_| {
            let (shape, indices) = (source.layout.shape.clone(), Saved::of(indices));
            move |g: Self| {
                let zeros = Self::zeros(&shape, g.dtype(), g.device())?;
                match indices.shape()[axis] {
                    // With one index to a line none repeats, and a comparison does what would take a sort.
                    1 => zeros
                        .positions_along("gather", axis)?
                        .eq(indices.checked(caller, shape[axis])?)?
                        .where_cond(g, 0),
                    _ => zeros.scattered(caller, Reduction::Sum, axis, &indices, &g),
                }
            }
        }))
    }

    fn pick_each(&self, caller: Caller, axis: usize, indices: &Self) -> Result<Self> {
        let (len, room) = (self.len().max(indices.len()), self.room().min(indices.room()));
        if let Some(other) =
            self.outermost((0..self.rank()).filter(|&other| other != axis)).filter(|_| len > room)
        {
            let ranges = self.ranges(other, room / (len / self.shape()[other])).into_iter();
            let pieces = ranges.map(|range| {
                self.piece(other, &range)?.pick_each(caller, axis, &indices.piece(other, &range)?)
            });
            return Self::cat(pieces.collect::<Result<Vec<_>>>()?, other);
        }
        if len > room && !indices.is_empty() {
            return self.clone().pick(axis, &indices.checked(caller, self.shape()[axis])?.flatten()?);
        }
        let kernel = Kernel::Pick { shape: around(self.shape(), axis), each: true, caller };
        Self::of_kernel(caller.name(), self.dtype(), indices.shape(), kernel, [self.clone(), indices.clone()])
    }

    /// For each of these indices, `classes` values of `dtype` along a new last axis: 1 at the index, and 0 elsewhere.
    ///
    /// # Errors
    /// As [`Self::index_select`] on an axis of `classes`.
    pub fn one_hot(&self, classes: usize, dtype: DType) -> Result<Self> {
        let positions = Self::positions("one_hot", classes, self.device())?;
        positions.check_indices(Caller::OneHot, 0, self)?;
        self.checked(Caller::OneHot, classes)?.unsqueeze(-1)?.eq(positions)?.cast(dtype)
    }
}
