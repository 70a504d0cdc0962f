//! Element types, and how shaders hold them.

use std::fmt;

use serde::Serialize;

use super::Width;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub enum DType {
    /// One byte, 0 or 1.
    Bool,
    /// A 32-bit unsigned integer.
    U32,
    /// A 32-bit signed integer.
    I32,
    /// A 16-bit IEEE float. Arithmetic is done in f32 and rounded.
    F16,
    /// A 32-bit IEEE float.
    F32,
}

impl DType {
    /// The bytes in one element.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }

    /// Whether this is f16 or f32.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }

    /// The 32-bit type in which arithmetic on this one is done.
    pub const fn widened(self) -> Self {
        match self {
            Self::Bool => Self::U32,
            Self::F16 => Self::F32,
            other => other,
        }
    }

    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::F16 => "f16",
            Self::F32 => "f32",
        }
    }

    /// The WGSL type of `width` values in registers.
    pub(super) const fn register(self, width: Width) -> &'static str {
        match (self.widened(), width) {
            (wide, Width::One) => wide.name(),
            (Self::F32, Width::Four) => "vec4<f32>",
            (Self::I32, Width::Four) => "vec4<i32>",
            (_, Width::Four) => "vec4<u32>",
        }
    }

    /// The element of a buffer that is read `width` values at a time. Narrow values are packed into words.
    pub(super) const fn stored(self, width: Width) -> &'static str {
        match (self, width) {
            (Self::F16, Width::Four) => "vec2<u32>",
            (Self::F16 | Self::Bool, _) => "u32",
            _ => self.register(width),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
