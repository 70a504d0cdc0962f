//! How keys compare, as the shaders are told it.

use std::ops::Range;

use warpweft_runtime::{Error, Result};
use warpweft_shaders::primitives::{OrderParams, Scalar};

#[derive(Clone)]
pub(super) struct Order {
    /// The type that shaders take the keys as. A sign bit is in `flip`, so integers of a size share shaders.
    pub(super) scalar: Scalar,
    flip: u64,
    bits: Range<u32>,
    /// A key that sorts last.
    pub(super) last: u64,
}

/// The low and the high word of `bits`.
pub(super) fn halves(bits: u64) -> [u32; 2] {
    [bits as u32, (bits >> 32) as u32]
}

/// The lowest `count` bits.
pub(super) fn low_bits(count: u32) -> u64 {
    1u64.checked_shl(count).unwrap_or(0).wrapping_sub(1)
}

impl Order {
    pub(super) fn new(scalar: Scalar, descending: bool, bits: Option<Range<u32>>) -> Result<Self> {
        let width = 32 * scalar.words();
        let bits = bits.unwrap_or(0..width);
        if bits.start > bits.end || bits.end > width {
            return Err(Error::Invalid(format!("bits {bits:?} are not within a key's {width}")));
        }
        let sign = if scalar.is_float() { 0 } else { scalar.lowest() };
        let (flip, last) = match descending {
            true => (sign ^ scalar.ones(), scalar.lowest()),
            // For floats, all ones is a NaN.
            false => (sign, sign ^ scalar.ones()),
        };
        Ok(Self { scalar: scalar.unsigned(), flip, bits, last })
    }

    /// The lowest bit of each pass's digit. With no bits there is still one pass, which only copies.
    pub(super) fn shifts(&self) -> Vec<u32> {
        match self.bits.is_empty() {
            true => vec![0],
            false => self.bits.clone().step_by(8).collect(),
        }
    }

    /// This order on the one digit at `shift`.
    pub(super) fn digit(&self, shift: u32) -> Self {
        Self { bits: shift.max(self.bits.start)..self.bits.end.min(shift + 8), ..self.clone() }
    }

    pub(super) fn mask(&self) -> u64 {
        low_bits(self.bits.end) & !low_bits(self.bits.start)
    }

    pub(super) fn params(&self, shift: u32) -> OrderParams {
        let ([flip_low, flip_high], [mask_low, mask_high]) = (halves(self.flip), halves(self.mask()));
        OrderParams { flip_low, flip_high, mask_low, mask_high, shift }
    }
}
