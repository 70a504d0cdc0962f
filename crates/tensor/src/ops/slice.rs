//! Python's slices: reading them, assigning to them, splitting and flipping.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use smallvec::SmallVec;

use crate::{
    Axes, Axis, DType, Operand, Result, Tensor,
    axes::resolve,
    error::invalid,
    layout::{Dims, Layout},
};

/// What is taken of one axis: a position, which drops the axis, or a range with a step. Negative numbers count from
/// the end, and ranges are cut to fit, as in Python.
///
/// Integers and Rust's ranges convert to it. `Slice::from(..).step(-1)` is Python's `::-1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    start: Option<i128>,
    end: Option<i128>,
    step: i128,
    is_position: bool,
}

impl Slice {
    /// From `start` up to but not including `end`. Unlike `1..-1`, no lint takes it for an empty range.
    pub fn new(start: impl Axis, end: impl Axis) -> Self {
        Self::range(Some(start.signed()), Some(end.signed()))
    }

    /// Takes every `step`-th position. A negative step goes from the start down to the end, as in Python.
    #[must_use]
    pub fn step(self, step: impl Axis) -> Self {
        Self { step: step.signed(), ..self }
    }

    fn range(start: Option<i128>, end: Option<i128>) -> Self {
        Self { start, end, step: 1, is_position: false }
    }

    fn through(start: Option<i128>, last: i128) -> Self {
        Self::range(start, Some(last + 1).filter(|&end| end != 0))
    }

    /// The lowest position taken of an axis of `size`, their number, and the distance between them.
    fn resolve(self, op: &'static str, axis: usize, size: usize) -> Result<[usize; 3]> {
        let size = size as i128;
        let from_front = |at: i128| if at < 0 { at + size } else { at };
        if let (true, Some(at)) = (self.is_position, self.start) {
            return match (0..size).contains(&from_front(at)) {
                true => Ok([from_front(at) as usize, 1, 1]),
                false => Err(invalid!(op, "position {at} is out of range for axis {axis}, of size {size}")),
            };
        }
        let (step, distance) = (self.step, self.step.abs());
        if step == 0 {
            return Err(invalid!(op, "the step along axis {axis} is 0"));
        }
        let (low, high) = if step > 0 { (0, size) } else { (-1, size - 1) };
        let bound = |given: Option<i128>, is_low: bool| {
            given.map_or(if is_low { low } else { high }, |at| from_front(at).clamp(low, high))
        };
        let (start, end) = (bound(self.start, step > 0), bound(self.end, step < 0));
        let count = (((end - start) * step.signum()).max(0) + distance - 1) / distance;
        let lowest = if count == 0 { 0 } else { start.min(start + (count - 1) * step) };
        Ok([lowest, count, distance].map(|value| value as usize))
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::range(None, None)
    }
}

macro_rules! conversions {
    ($($type:ty: $value:ident => $slice:expr;)*) => {$(
        impl<A: Axis> From<$type> for Slice {
            fn from($value: $type) -> Self {
                $slice
            }
        }
    )*};
}

conversions! {
    A: at => Self { is_position: true, ..Self::range(Some(at.signed()), None) };
    Range<A>: range => Self::new(range.start, range.end);
    RangeFrom<A>: range => Self::range(Some(range.start.signed()), None);
    RangeTo<A>: range => Self::range(None, Some(range.end.signed()));
    RangeInclusive<A>: range => Self::through(Some(range.start().signed()), range.end().signed());
    RangeToInclusive<A>: range => Self::through(None, range.end.signed());
}

/// A [`Slice`] for each of a tensor's first axes: one alone, a tuple of up to eight, or a slice or vector of them.
pub trait Slices: private::Listed {}

mod private {
    #![allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]

    pub trait Listed {
        fn listed(self) -> smallvec::SmallVec<[super::Slice; 4]>;
    }
}

macro_rules! lists {
    ($([$($name:ident)*] $type:ty: $pattern:pat => $list:expr;)*) => {$(
        impl<$($name: Into<Slice>),*> Slices for $type {}
        #[allow(non_snake_case, reason = "a tuple's fields are named as their types")]
        impl<$($name: Into<Slice>),*> private::Listed for $type {
            fn listed(self) -> SmallVec<[Slice; 4]> {
                let $pattern = self;
                $list
            }
        }
    )*};
}

lists! {
    [A] A: one => SmallVec::from_slice(&[one.into()]);
    [] &[Slice]: all => SmallVec::from_slice(all);
    [] Vec<Slice>: all => SmallVec::from_vec(all);
}

macro_rules! tuples {
    ($($($name:ident)+;)*) => {
        lists! { $([$($name)+] ($($name,)+): ($($name,)+) => SmallVec::from_slice(&[$($name.into()),+]);)* }
    };
}
tuples!(A B; A B C; A B C D; A B C D E; A B C D E F; A B C D E F G; A B C D E F G H;);

/// What some slices take of a tensor: rising positions, and then which axes of that to reverse.
struct Selection {
    spans: SmallVec<[[usize; 3]; 4]>,
    kept: Dims,
    reversed: Dims,
}

impl Selection {
    fn new(op: &'static str, slices: &[Slice], shape: &[usize]) -> Result<Self> {
        if slices.len() > shape.len() {
            return Err(invalid!(op, "{} slices are too many for {shape:?}", slices.len()));
        }
        let spans = slices.iter().enumerate().map(|(axis, slice)| slice.resolve(op, axis, shape[axis]));
        let kept: Dims = (0..shape.len())
            .filter(|&axis| slices.get(axis).is_none_or(|slice| !slice.is_position))
            .collect();
        let reversed =
            (0..kept.len()).filter(|&at| slices.get(kept[at]).is_some_and(|slice| slice.step < 0)).collect();
        Ok(Self { spans: spans.collect::<Result<_>>()?, kept, reversed })
    }

    fn of(&self, layout: &Layout) -> Layout {
        let narrow = |layout: Layout, (axis, &[start, len, step]): (usize, &[usize; 3])| {
            layout.narrowed(axis, start, len, step)
        };
        self.spans.iter().enumerate().fold(layout.clone(), narrow).permuted(self.kept.iter().copied())
    }
}

impl Tensor {
    /// Python's `x[...]` of positions and ranges. It is a view, unless a step is negative.
    ///
    /// ```
    /// use warpweft_tensor::{Device, Slice, Tensor};
    ///
    /// let x = Tensor::arange(0, 12, 1, &Device::cpu())?.reshape([3, 4])?;
    /// assert_eq!(x.slice((-1, 1..))?.to_vec::<i32>()?, [9, 10, 11]);
    /// assert_eq!(x.slice((Slice::from(..).step(-2), 0))?.to_vec::<i32>()?, [8, 0]);
    /// # Ok::<(), warpweft_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// For more slices than axes, a position out of range, or a step of 0.
    #[doc(alias = "i", alias = "index", alias = "select")]
    pub fn slice(&self, slices: impl Slices) -> Result<Self> {
        let selection = Selection::new("slice", &slices.listed(), self.shape())?;
        self.part(|layout| selection.of(layout)).flip(&selection.reversed[..])
    }

    /// This tensor with `values` in the place of [`Self::slice`]. They are broadcast to it, and cast to this dtype.
    ///
    /// On a GPU only those elements are written, if by the time that the result is computed nothing else holds this
    /// tensor: as in `cache = cache.slice_assign(..)?`.
    ///
    /// # Errors
    /// Where the values do not broadcast or are on another device, or a number does not fit; and as [`Self::slice`].
    pub fn slice_assign<'a>(&self, slices: impl Slices, values: impl Into<Operand<'a>>) -> Result<Self> {
        const OP: &str = "slice_assign";
        let selection = Selection::new(OP, &slices.listed(), self.shape())?;
        let (place, values) =
            (selection.of(&Layout::contiguous(self.shape())), self.adopt(OP, &values.into())?);
        let fitted = values.broadcast_to(&place.shape).map_err(|_| {
            invalid!(
                OP,
                "{:?} does not broadcast to the slice, which is {:?}",
                values.shape(),
                &place.shape[..]
            )
        })?;
        self.assigned(OP, place, fitted.flip(&selection.reversed[..])?)
    }

    /// `values` as a tensor of this one's dtype, on its device.
    pub(super) fn adopt(&self, op: &'static str, values: &Operand<'_>) -> Result<Self> {
        values.tensor().map_or(Ok(()), |values| self.check_same_device(op, values))?;
        values.to_tensor(op, self.dtype(), self.device())
    }

    /// Views of consecutive parts of `axis`, of the given `sizes`.
    ///
    /// # Errors
    /// For an axis out of range, or sizes whose sum is not its size.
    pub fn split(&self, sizes: impl AsRef<[usize]>, axis: impl Axis) -> Result<Vec<Self>> {
        let (sizes, axis) = (sizes.as_ref(), resolve("split", axis, self.rank())?);
        if sizes.iter().try_fold(0usize, |sum, &size| sum.checked_add(size)) != Some(self.shape()[axis]) {
            return Err(invalid!("split", "{sizes:?} do not add up to axis {axis} of {:?}", self.shape()));
        }
        let starts = sizes.iter().scan(0, |start, size| Some(std::mem::replace(start, *start + size)));
        starts.zip(sizes).map(|(start, &len)| self.narrow(axis, start, len)).collect()
    }

    /// Views of at most `count` parts of `axis`, of one size but for the last, which may be smaller.
    ///
    /// # Errors
    /// For an axis out of range, or a count of 0 or over 2^20.
    pub fn chunk(&self, count: usize, axis: impl Axis) -> Result<Vec<Self>> {
        let axis = resolve("chunk", axis, self.rank())?;
        if !(1..=1 << 20).contains(&count) {
            return Err(invalid!("chunk", "cannot make {count} parts; from 1 to 2^20 can be made"));
        }
        let (size, each) = (self.shape()[axis], self.shape()[axis].div_ceil(count));
        let parts = if size == 0 { count } else { size.div_ceil(each) };
        (0..parts).map(|part| self.narrow(axis, part * each, each.min(size - part * each))).collect()
    }

    /// A copy with `axes` reversed.
    ///
    /// # Errors
    /// For an axis out of range or named twice.
    pub fn flip(&self, axes: impl Axes) -> Result<Self> {
        let mask = axes.mask("flip", self.rank())?;
        let axes: Dims =
            (0..self.rank()).filter(|&axis| mask >> axis & 1 == 1 && self.shape()[axis] > 1).collect();
        if axes.is_empty() {
            return Ok(self.clone());
        }
        let flipped = axes.iter().try_fold(self.detach(), |tensor, &axis| {
            let size = self.shape()[axis];
            let last = Operand::from(size - 1).to_tensor("flip", DType::U32, self.device())?;
            tensor.index_select(axis, &(last - Self::positions("flip", size, self.device())?)?)
        })?;
        Ok(flipped.with_gradient(self, |_| move |g: Self| g.flip(&axes[..])))
    }
}
