//! The Rust types that tensors hold.

use half::{bf16, f16};

use crate::DType;

/// A Rust type with a [`DType`]: `f64`, `f32`, [`f16`](crate::f16), [`bf16`](crate::bf16), `i64`, `i32`, `u32`,
/// `u8` or `bool`.
pub trait Element: private::Stored + Copy + Send + Sync + 'static {
    /// The tensor type that holds it.
    const DTYPE: DType;
}

pub(crate) mod private {
    #![allow(unreachable_pub, reason = "a sealed trait is public but cannot be named")]

    pub trait Stored: Sized {
        /// The same bytes, as a type for which any are valid.
        type Raw: bytemuck::Pod + Send + Sync;

        fn raw_slice(values: &[Self]) -> &[Self::Raw];
        fn into_raw(values: Vec<Self>) -> Vec<Self::Raw>;
        fn from_raw(raw: Vec<Self::Raw>) -> Vec<Self>;
        /// The bits of the value in its dtype's widened type.
        fn bits(self) -> u64;
        fn to_f64(self) -> f64;
    }
}

macro_rules! plain {
    ($($type:ty: $dtype:ident, $wide:ty, $bits:ty;)*) => {$(
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }

        impl private::Stored for $type {
            type Raw = Self;

            fn raw_slice(values: &[Self]) -> &[Self] {
                values
            }

            fn into_raw(values: Vec<Self>) -> Vec<Self> {
                values
            }

            fn from_raw(raw: Vec<Self>) -> Vec<Self> {
                raw
            }

            fn bits(self) -> u64 {
                bytemuck::cast::<$wide, $bits>(self.into()).into()
            }

            fn to_f64(self) -> f64 {
                <$wide>::from(self) as f64
            }
        }
    )*};
}
plain! {
    f64: F64, f64, u64;
    f32: F32, f32, u32;
    f16: F16, f32, u32;
    bf16: BF16, f32, u32;
    i64: I64, i64, u64;
    i32: I32, i32, u32;
    u32: U32, u32, u32;
    u8: U8, u32, u32;
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
}

impl private::Stored for bool {
    type Raw = u8;

    fn raw_slice(values: &[Self]) -> &[u8] {
        bytemuck::cast_slice(values)
    }

    fn into_raw(values: Vec<Self>) -> Vec<u8> {
        values.into_iter().map(u8::from).collect()
    }

    fn from_raw(raw: Vec<u8>) -> Vec<Self> {
        raw.into_iter().map(|byte| byte != 0).collect()
    }

    fn bits(self) -> u64 {
        self.into()
    }

    fn to_f64(self) -> f64 {
        u8::from(self).into()
    }
}
