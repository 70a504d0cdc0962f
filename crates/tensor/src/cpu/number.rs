//! The five widened types, for the kernels that are written once for all of them.

use bytemuck::Pod;

pub(super) trait Number: Pod + PartialOrd + Send + Sync {
    /// What a long sum is kept in.
    type Total: Number;

    const LEAST: Self;

    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn to_total(self) -> Self::Total;
    fn from_total(total: Self::Total) -> Self;

    #[inline(always)]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }
}

macro_rules! numbers {
    ($($type:ident in $total:ident: $plus:path, $times:path, $least:ident;)*) => {$(
        #[allow(clippy::unnecessary_cast, trivial_numeric_casts, reason = "most types are their own total")]
        impl Number for $type {
            type Total = $total;

            const LEAST: Self = Self::$least;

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
        }
    )*};
}

numbers! {
    u32 in u32: u32::wrapping_add, u32::wrapping_mul, MIN;
    i32 in i32: i32::wrapping_add, i32::wrapping_mul, MIN;
    i64 in i64: i64::wrapping_add, i64::wrapping_mul, MIN;
    f32 in f64: std::ops::Add::add, std::ops::Mul::mul, NEG_INFINITY;
    f64 in f64: std::ops::Add::add, std::ops::Mul::mul, NEG_INFINITY;
}

macro_rules! orders {
    ($($name:ident: $float:ident in $bits:ident;)*) => {$(
        /// A number that rises with the float that has these `bits`: the zeros are equal, and every NaN is above infinity.
        #[inline(always)]
        pub(super) fn $name(bits: $bits) -> $bits {
            const SIGN: $bits = 1 << ($bits::BITS - 1);
            let size = bits & !SIGN;
            let order = if bits == size { SIGN | size } else { SIGN - size };
            if size > $float::INFINITY.to_bits() { $bits::MAX } else { order }
        }
    )*};
}

orders! {
    float_order: f32 in u32;
    double_order: f64 in u64;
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
