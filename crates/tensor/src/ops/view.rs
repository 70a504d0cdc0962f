//! Views: other shapes, orders and parts of the same elements. None copies unless it says so.

use crate::{
    Axis, Result, Tensor,
    axes::{private::Mask, resolve},
    error::invalid,
    layout::{Dims, Layout, check_shape, resized},
};

impl Tensor {
    /// In a shape given to [`Self::reshape`], the size that makes the elements come out even.
    pub const INFER: usize = usize::MAX;

    /// The same elements, in row-major order, under `shape`. It copies only if strides cannot express that.
    ///
    /// # Errors
    /// Where the number of elements differs, or [`Self::INFER`] stands for no one size.
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let (mut shape, len) = (Dims::from_slice(shape.as_ref()), self.len());
        let mismatch = |shape: &[usize]| {
            let sizes: Vec<_> = shape
                .iter()
                .map(|&size| if size == Self::INFER { "_".into() } else { size.to_string() })
                .collect();
            invalid!(
                "reshape",
                "{:?} has {len} elements, which do not make [{}]",
                self.shape(),
                sizes.join(", ")
            )
        };
        if let Some(axis) = shape.iter().position(|&size| size == Self::INFER) {
            let mut others = shape.iter().enumerate().filter(|(other, _)| *other != axis);
            let rest = others
                .try_fold(1usize, |rest, (_, &size)| rest.checked_mul(size).filter(|_| size != Self::INFER));
            shape[axis] =
                len / rest.filter(|&rest| rest > 0 && len % rest == 0).ok_or_else(|| mismatch(&shape))?;
        }
        check_shape("reshape", &shape)?;
        if shape.iter().product::<usize>() != len {
            return Err(mismatch(&shape));
        }
        match self.layout.reshaped(&shape) {
            Some(layout) => Ok(self.reshaped(layout)),
            None => Ok(self.contiguous()?.reshaped(Layout::contiguous(&shape))),
        }
    }

    /// The view with `layout`, which has the same elements in the same order.
    fn reshaped(&self, layout: Layout) -> Self {
        self.with_layout(layout).with_gradient(self, |_| {
            let shape = self.layout.shape.clone();
            move |g: Self| g.reshape(&shape)
        })
    }

    /// This vector as axis `axis` of `rank`, with the others of size 1.
    pub(crate) fn along(&self, axis: usize, rank: usize) -> Result<Self> {
        self.reshape(resized(&Dims::from_elem(1, rank), axis, self.len()))
    }

    /// The view that `select` makes of a layout, in which no element is repeated.
    pub(crate) fn part(&self, select: impl Fn(&Layout) -> Layout) -> Self {
        self.with_layout(select(&self.layout)).with_gradient(self, |_| {
            let whole = Layout::contiguous(self.shape());
            let place = select(&whole);
            move |g: Self| {
                Self::zeros(&whole.shape, g.dtype(), g.device())?.assigned("backward", place.clone(), g)
            }
        })
    }

    /// All elements along one axis.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn flatten(&self) -> Result<Self> {
        self.reshape([self.len()])
    }

    /// The axes from `first` on as one: PyTorch's `flatten(first)`.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn flatten_from(&self, first: impl Axis) -> Result<Self> {
        let (kept, joined) = self.shape().split_at(resolve("flatten_from", first, self.rank())?);
        self.reshape([kept, &[joined.iter().product()]].concat())
    }

    /// This tensor if it [is contiguous](Self::is_contiguous), and otherwise a copy that is.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn contiguous(&self) -> Result<Self> {
        if self.is_contiguous() { Ok(self.clone()) } else { self.convert("contiguous", self.dtype()) }
    }

    /// Swaps two axes.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn transpose(&self, first: impl Axis, second: impl Axis) -> Result<Self> {
        let (first, second) =
            (resolve("transpose", first, self.rank())?, resolve("transpose", second, self.rank())?);
        let mut layout = self.layout.clone();
        layout.shape.swap(first, second);
        layout.strides.swap(first, second);
        Ok(self.with_layout(layout).with_gradient(self, |_| move |g: Self| g.transpose(first, second)))
    }

    /// Swaps the last two axes.
    ///
    /// # Errors
    /// Where there are fewer.
    pub fn t(&self) -> Result<Self> {
        self.transpose(-2, -1).map_err(|_| invalid!("t", "{:?} has fewer than two axes", self.shape()))
    }

    /// Reorders the axes: axis `order[i]` becomes axis `i`.
    ///
    /// # Errors
    /// Unless `order` names every axis once.
    pub fn permute<A: Axis>(&self, order: impl AsRef<[A]>) -> Result<Self> {
        let (order, rank) = (order.as_ref(), self.rank());
        if order.mask("permute", rank)?.count_ones() as usize != rank {
            return Err(invalid!(
                "permute",
                "{} axes are named, but {:?} has {rank}",
                order.len(),
                self.shape()
            ));
        }
        let order: Dims = order.iter().map(|&axis| resolve("permute", axis, rank)).collect::<Result<_>>()?;
        Ok(self.with_layout(self.layout.permuted(order.iter().copied())).with_gradient(self, |_| {
            let mut back: Dims = (0..rank).collect();
            back.sort_by_key(|&axis| order[axis]);
            move |g: Self| g.permute(&back)
        }))
    }

    /// `len` positions of `axis`, from `start` on.
    ///
    /// # Errors
    /// For an axis out of range, or positions past its end.
    pub fn narrow(&self, axis: impl Axis, start: usize, len: usize) -> Result<Self> {
        let axis = resolve("narrow", axis, self.rank())?;
        if start.checked_add(len).is_none_or(|end| end > self.shape()[axis]) {
            return Err(invalid!(
                "narrow",
                "{len} positions from {start} do not fit axis {axis} of {:?}",
                self.shape()
            ));
        }
        Ok(if len == self.shape()[axis] {
            self.clone()
        } else {
            self.part(|layout| layout.narrowed(axis, start, len, 1))
        })
    }

    /// Removes `axis`, which has size 1.
    ///
    /// # Errors
    /// For an axis out of range or of another size.
    pub fn squeeze(&self, axis: impl Axis) -> Result<Self> {
        let axis = resolve("squeeze", axis, self.rank())?;
        match self.shape()[axis] {
            1 => Ok(self.reshaped(self.layout.permuted((0..self.rank()).filter(|&other| other != axis)))),
            size => Err(invalid!("squeeze", "axis {axis} of {:?} has size {size}, not 1", self.shape())),
        }
    }

    /// Adds an axis of size 1, which becomes `axis` of the result.
    ///
    /// # Errors
    /// For an axis out of range.
    pub fn unsqueeze(&self, axis: impl Axis) -> Result<Self> {
        let (axis, mut layout) = (resolve("unsqueeze", axis, self.rank() + 1)?, self.layout.clone());
        layout.shape.insert(axis, 1);
        layout.strides.insert(axis, 0);
        check_shape("unsqueeze", &layout.shape).map(|()| self.reshaped(layout))
    }

    /// Repeats axes of size 1, and adds leading axes, to give `shape`.
    ///
    /// # Errors
    /// Where an axis of another size differs from the shape's.
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = shape.as_ref();
        check_shape("broadcast_to", shape)?;
        let layout = self
            .layout
            .broadcast(shape)
            .ok_or_else(|| invalid!("broadcast_to", "{:?} does not broadcast to {shape:?}", self.shape()))?;
        Ok(self.with_layout(layout).with_gradient(self, |_| Ok))
    }

    /// The whole tensor `counts[i]` times over along axis `i`: NumPy's `tile`. More counts than axes add leading ones.
    ///
    /// # Errors
    /// Where there are fewer counts than axes, or the result is beyond the limits.
    #[doc(alias = "tile")]
    pub fn repeat(&self, counts: impl AsRef<[usize]>) -> Result<Self> {
        let counts = counts.as_ref();
        let Some(added) = counts.len().checked_sub(self.rank()) else {
            return Err(invalid!("repeat", "{} counts are too few for {:?}", counts.len(), self.shape()));
        };
        let sizes = std::iter::repeat_n(1, added).chain(self.shape().iter().copied());
        let pairs: Vec<_> = counts.iter().copied().zip(sizes).collect();
        let shape: Dims = pairs.iter().map(|&(count, size)| count.saturating_mul(size)).collect();
        check_shape("repeat", &shape)?;
        // Each axis becomes two, a count and a size, less those of size 1 that would add to the rank.
        let axes =
            pairs.iter().flat_map(|&(count, size)| [(1, count), (size, size)]).filter(|&(_, size)| size != 1);
        let (own, repeated): (Dims, Dims) = axes.unzip();
        self.reshape(own)?.broadcast_to(repeated)?.reshape(shape)
    }

    /// [`Self::broadcast_to`] for a shape known to fit, and not tracked.
    pub(crate) fn expand(&self, shape: &[usize]) -> Self {
        self.with_layout(self.layout.broadcast(shape).expect("the shape came from broadcasting this one"))
    }
}
