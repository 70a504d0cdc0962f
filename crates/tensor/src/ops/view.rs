//! Views: other shapes, orders and parts of the same elements. None copies unless it says so.

use crate::{
    Axis, Result, Tensor,
    axes::{private::Mask, resolve},
    error::invalid,
    layout::{Dims, Layout, check_shape},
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
            Some(layout) => Ok(self.with_layout(layout)),
            None => Ok(self.contiguous()?.with_layout(Layout::contiguous(&shape))),
        }
    }

    /// All elements along one axis.
    ///
    /// # Errors
    /// Only as computing any tensor can fail.
    pub fn flatten(&self) -> Result<Self> {
        self.reshape([self.len()])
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
        Ok(self.with_layout(layout))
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
        Ok(self.with_layout(self.layout.permuted(order)))
    }

    /// `len` positions of `axis`, from `start` on.
    ///
    /// # Errors
    /// For an axis out of range, or positions past its end.
    pub fn narrow(&self, axis: impl Axis, start: usize, len: usize) -> Result<Self> {
        let (axis, mut layout) = (resolve("narrow", axis, self.rank())?, self.layout.clone());
        if start.checked_add(len).is_none_or(|end| end > layout.shape[axis]) {
            return Err(invalid!(
                "narrow",
                "{len} positions from {start} do not fit axis {axis} of {:?}",
                self.shape()
            ));
        }
        layout.shape[axis] = len;
        layout.offset = if layout.len() == 0 { 0 } else { layout.offset + start * layout.strides[axis] };
        Ok(self.with_layout(layout))
    }

    /// Removes `axis`, which has size 1.
    ///
    /// # Errors
    /// For an axis out of range or of another size.
    pub fn squeeze(&self, axis: impl Axis) -> Result<Self> {
        let axis = resolve("squeeze", axis, self.rank())?;
        match self.shape()[axis] {
            1 => Ok(self.with_layout(self.layout.permuted((0..self.rank()).filter(|&other| other != axis)))),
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
        check_shape("unsqueeze", &layout.shape).map(|()| self.with_layout(layout))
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
        Ok(self.with_layout(layout))
    }

    /// [`Self::broadcast_to`] for a shape known to fit.
    pub(crate) fn expand(&self, shape: &[usize]) -> Self {
        self.with_layout(self.layout.broadcast(shape).expect("the shape came from broadcasting this one"))
    }
}
