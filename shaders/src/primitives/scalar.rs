//! The number types, and their order.

use askama::Template;
use serde::{Deserialize, Serialize};

use crate::render;

/// A type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is the Rust type of its name")]
pub enum Scalar {
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

#[derive(Template)]
#[template(path = "primitives/common/order.wgsl")]
struct Order {
    scalar: Scalar,
}

#[derive(Template)]
#[template(path = "primitives/common/keys.wgsl")]
struct Keys {
    scalar: Scalar,
}

impl Scalar {
    /// Its size in 32-bit words.
    pub fn words(self) -> u32 {
        match self {
            Self::U32 | Self::I32 | Self::F32 => 1,
            Self::U64 | Self::I64 | Self::F64 => 2,
        }
    }

    /// Whether it is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The unsigned type of an integer's size; a float itself. Shaders that do not care for a sign take this.
    pub fn unsigned(self) -> Self {
        match self {
            Self::I32 => Self::U32,
            Self::I64 => Self::U64,
            other => other,
        }
    }

    /// A value with every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - 32 * self.words())
    }

    /// The bits of the least value.
    pub fn lowest(self) -> u64 {
        match self {
            Self::U32 | Self::U64 => 0,
            Self::I32 | Self::I64 => self.ones() / 2 + 1,
            Self::F32 => f32::NEG_INFINITY.to_bits().into(),
            Self::F64 => f64::NEG_INFINITY.to_bits(),
        }
    }

    /// The bits of the greatest value that is not NaN.
    pub fn highest(self) -> u64 {
        self.lowest() ^ if self.is_float() { self.ones() / 2 + 1 } else { self.ones() }
    }

    /// What the shaders' `ordered` makes of `bits`, which are not NaN.
    pub fn ordered(self, bits: u64) -> u64 {
        let size = bits & (self.ones() / 2);
        match (self.is_float(), size == bits) {
            (false, _) => bits ^ self.lowest(),
            (true, true) => self.highest() + size,
            (true, false) => self.highest() - size,
        }
    }

    pub(super) fn literal(self, bits: u64) -> String {
        format!("key_of({:#x}u, {:#x}u)", bits as u32, bits >> 32)
    }

    pub(super) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The type `Key`, and its order.
    pub(super) fn order(self) -> String {
        render(&Order { scalar: self })
    }

    /// [`Self::order`], and `load_key` from the binding `input`.
    pub(super) fn keys(self) -> String {
        format!("{}\n\n{}", self.order(), render(&Keys { scalar: self }))
    }
}
