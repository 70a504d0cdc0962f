//! The five widened types, for the kernels that are written once for all of them.

use bytemuck::Pod;

pub(super) trait Number: Pod + PartialOrd + Send + Sync {
    /// What a long sum is kept in.
    type Total: Number;

    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn to_total(self) -> Self::Total;
    fn from_total(total: Self::Total) -> Self;

    /// A number that rises with the value: the zeros are equal, and every NaN is above infinity.
    fn rank(self) -> u64;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

macro_rules! numbers {
    ($($type:ident in $total:ident: $plus:path, $times:path, $rank:expr;)*) => {$(
        #[allow(clippy::unnecessary_cast, trivial_numeric_casts, reason = "most types are their own total")]
        impl Number for $type {
            type Total = $total;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            #[inline(always)]
            fn to_total(self) -> $total {
                self.into()
            }

            #[inline(always)]
            fn from_total(total: $total) -> Self {
                total as Self
            }

            #[inline(always)]
            fn rank(self) -> u64 {
                $rank(self.into())
            }
        }
    )*};
}

numbers! {
    u32 in u32: u32::wrapping_add, u32::wrapping_mul, signed_rank;
    i32 in i32: i32::wrapping_add, i32::wrapping_mul, signed_rank;
    i64 in i64: i64::wrapping_add, i64::wrapping_mul, signed_rank;
    f32 in f64: std::ops::Add::add, std::ops::Mul::mul, float_rank;
    f64 in f64: std::ops::Add::add, std::ops::Mul::mul, float_rank;
}

#[inline(always)]
fn signed_rank(value: i64) -> u64 {
    value.cast_unsigned() ^ 1 << 63
}

#[inline(always)]
fn float_rank(value: f64) -> u64 {
    let size = value.abs().to_bits().cast_signed();
    if value.is_nan() { u64::MAX } else { signed_rank(if value < 0.0 { -size } else { size }) }
}

/// Calls the generic `$function` with the [`Number`] that is `$dtype`'s widened type.
macro_rules! with_number {
    ($dtype:expr, $function:ident($($argument:expr),*)) => {
        match $dtype.widened() {
            $crate::DType::U32 => $function::<u32>($($argument),*),
            $crate::DType::I32 => $function::<i32>($($argument),*),
            $crate::DType::I64 => $function::<i64>($($argument),*),
            $crate::DType::F64 => $function::<f64>($($argument),*),
            _ => $function::<f32>($($argument),*),
        }
    };
}
pub(crate) use with_number;
