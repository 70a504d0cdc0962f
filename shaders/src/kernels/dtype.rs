//! Element types, and how shaders hold them.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Width;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DType {
    /// One byte, 0 or 1.
    Bool,
    /// An 8-bit unsigned integer.
    U8,
    /// A 32-bit unsigned integer.
    U32,
    /// A 32-bit signed integer.
    I32,
    /// A 64-bit signed integer.
    I64,
    /// A 16-bit IEEE float. Arithmetic is done in f32 and rounded.
    F16,
    /// The upper half of an f32. Arithmetic is done in f32 and rounded.
    BF16,
    /// A 32-bit IEEE float.
    F32,
    /// A 64-bit IEEE float, which not every GPU has.
    F64,
}

impl DType {
    /// Every type, in the order of promotion.
    pub const ALL: &[Self] =
        &[Self::Bool, Self::U8, Self::U32, Self::I32, Self::I64, Self::F16, Self::BF16, Self::F32, Self::F64];

    /// The bytes in one element.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 => 1,
            Self::F16 | Self::BF16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether this is f16, bf16, f32 or f64.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// The type of 32 or 64 bits in which arithmetic on this one is done.
    #[doc(hidden)]
    pub const fn widened(self) -> Self {
        match self {
            Self::Bool | Self::U8 => Self::U32,
            Self::F16 | Self::BF16 => Self::F32,
            other => other,
        }
    }

    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    /// The WGSL type of one value in registers. An i64 is two words, the low one first, on every device.
    pub(super) const fn scalar(self) -> &'static str {
        self.register(Width::One)
    }

    /// The WGSL type of `width` values in registers.
    pub(super) const fn register(self, width: Width) -> &'static str {
        match (self.widened(), width) {
            (Self::I64, Width::One) => "vec2<u32>",
            (wide, Width::One) => wide.name(),
            (Self::I64, Width::Four) => "array<vec2<u32>, 4>",
            (Self::F64, Width::Four) => "vec4<f64>",
            (Self::F32, Width::Four) => "vec4<f32>",
            (Self::I32, Width::Four) => "vec4<i32>",
            (_, Width::Four) => "vec4<u32>",
        }
    }

    /// The element of a buffer that is read `width` values at a time. Narrow values are packed into words.
    pub(super) const fn stored(self, width: Width) -> &'static str {
        match (self.size(), width) {
            (2, Width::Four) => "vec2<u32>",
            (1 | 2, _) => "u32",
            _ => self.register(width),
        }
    }

    /// The WGSL for the value whose bits are in the parameter `low` and, for 64 bits, `high`.
    pub(super) fn of_params(self, low: &str, high: &str) -> String {
        match self.widened() {
            Self::I64 => format!("vec2(p.{low}, p.{high})"),
            Self::F64 => format!("f64_from_words(vec2(p.{low}, p.{high}))"),
            wide => format!("bitcast<{wide}>(p.{low})"),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
