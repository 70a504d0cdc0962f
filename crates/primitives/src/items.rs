//! The types of items, and arrays with the type taken off.

use std::ops::Range;

use bytemuck::Pod;
use warpweft_runtime::{Buffer, Error, Result};
use warpweft_shaders::primitives::Scalar;

pub(crate) mod sealed {
    #[allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]
    pub trait Sealed {
        const SCALAR: super::Scalar;

        /// The bits of the least value that is not below `limit`, if there is one.
        fn at_least(limit: f64) -> Option<u64>;

        /// The bits of the greatest value that is not above `limit`, if there is one.
        fn at_most(limit: f64) -> Option<u64>;
    }
}

/// `u32`, `i32`, `f32`, `u64`, `i64` or `f64`.
///
/// All work on every device, except that adding or multiplying `f64` needs a device that has it.
pub trait Number: Pod + Send + Sync + sealed::Sealed {}

/// A [`Number`] that is not a float.
pub trait Integer: Number {}

macro_rules! integers {
    ($($type:ident $scalar:ident),*) => {$(
        impl Number for $type {}
        impl Integer for $type {}
        impl sealed::Sealed for $type {
            const SCALAR: Scalar = Scalar::$scalar;

            fn at_least(limit: f64) -> Option<u64> {
                let value = Self::try_from((limit.ceil() as i128).max(Self::MIN.into())).ok()?;
                Some(value as u64 & Self::SCALAR.ones())
            }

            fn at_most(limit: f64) -> Option<u64> {
                let value = Self::try_from((limit.floor() as i128).min(Self::MAX.into())).ok()?;
                Some(value as u64 & Self::SCALAR.ones())
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ident $scalar:ident),*) => {$(
        impl Number for $type {}
        impl sealed::Sealed for $type {
            const SCALAR: Scalar = Scalar::$scalar;

            fn at_least(limit: f64) -> Option<u64> {
                let near = limit as Self;
                Some(if f64::from(near) < limit { near.next_up() } else { near }.to_bits().into())
            }

            fn at_most(limit: f64) -> Option<u64> {
                let near = limit as Self;
                Some(if f64::from(near) > limit { near.next_down() } else { near }.to_bits().into())
            }
        }
    )*};
}

integers!(u32 U32, i32 I32, u64 U64, i64 I64);
floats!(f32 F32, f64 F64);

/// An array of items of `width` words each.
#[derive(Clone)]
pub(crate) struct Items {
    pub(crate) words: Buffer<u32>,
    pub(crate) width: u32,
}

impl Items {
    /// `name` is for the error, where `T` is no whole number of words.
    pub(crate) fn of<T: Pod + Send + Sync>(name: &str, buffer: &Buffer<T>) -> Result<Self> {
        let size = size_of::<T>();
        match u32::try_from(size / 4) {
            Ok(width) if size.is_multiple_of(4) => Ok(Self { words: buffer.cast()?, width }),
            _ => Err(Error::Invalid(format!(
                "the items of `{name}` have {size} bytes, which is no multiple of 4"
            ))),
        }
    }

    pub(crate) fn len(&self) -> u64 {
        self.words.len() / u64::from(self.width)
    }

    pub(crate) fn slice(&self, range: Range<u64>) -> Self {
        let width = u64::from(self.width);
        let words = self.words.slice(range.start * width..range.end * width);
        Self { words: words.expect("lengths are checked before a job is planned"), width: self.width }
    }
}

impl From<Buffer<u32>> for Items {
    fn from(words: Buffer<u32>) -> Self {
        Self { words, width: 1 }
    }
}
