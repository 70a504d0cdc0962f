//! Naming axes, from the front or from the back.

use std::ops::RangeFull;

use crate::{Result, error::invalid};

/// An axis: `0` is the first and `-1` the last. Implemented for `i32`, `isize` and `usize`.
pub trait Axis: Copy + private::Index {}

/// A set of axes: one [`Axis`], an array or slice of them, or `..` for all.
pub trait Axes: private::Mask {}

pub(crate) mod private {
    #![allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]

    pub trait Index {
        fn signed(self) -> i128;
    }

    pub trait Mask {
        /// A bit for each axis named, among `rank`.
        fn mask(self, op: &'static str, rank: usize) -> crate::Result<u64>;
    }
}

/// The position of `axis` among `rank`.
pub(crate) fn resolve(op: &'static str, axis: impl Axis, rank: usize) -> Result<usize> {
    let axis = axis.signed();
    let position = usize::try_from(if axis < 0 { axis + rank as i128 } else { axis }).ok();
    position
        .filter(|&position| position < rank)
        .ok_or_else(|| invalid!(op, "axis {axis} is out of range for rank {rank}"))
}

macro_rules! axis {
    ($($integer:ty),*) => {$(
        impl Axis for $integer {}
        impl private::Index for $integer {
            fn signed(self) -> i128 {
                self as i128
            }
        }
    )*};
}
axis!(i32, isize, usize);

impl<A: Axis> Axes for &[A] {}
impl<A: Axis> private::Mask for &[A] {
    fn mask(self, op: &'static str, rank: usize) -> Result<u64> {
        self.iter().try_fold(0, |mask, &axis| match resolve(op, axis, rank)? {
            position if mask >> position & 1 == 1 => Err(invalid!(op, "axis {position} is named twice")),
            position => Ok(mask | 1 << position),
        })
    }
}

impl<A: Axis> Axes for A {}
impl<A: Axis> private::Mask for A {
    fn mask(self, op: &'static str, rank: usize) -> Result<u64> {
        [self].mask(op, rank)
    }
}

impl<A: Axis, const N: usize> Axes for [A; N] {}
impl<A: Axis, const N: usize> private::Mask for [A; N] {
    fn mask(self, op: &'static str, rank: usize) -> Result<u64> {
        self.as_slice().mask(op, rank)
    }
}

impl Axes for RangeFull {}
impl private::Mask for RangeFull {
    fn mask(self, _: &'static str, rank: usize) -> Result<u64> {
        Ok((1 << rank) - 1)
    }
}
