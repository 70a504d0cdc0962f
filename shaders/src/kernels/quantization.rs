//! GGUF's block formats, and the one layout in which a device holds them all.
//!
//! GGUF's blocks are of odd sizes and each has an order of its own, so a row is rearranged, without changing a value,
//! into *planes* of 32-bit words. For each group of 32 weights there are:
//!
//! 1. the low bits of their numbers, in as many words as a number has low bits;
//! 2. likewise the high bits, for formats of 3, 5 and 6 bits;
//! 3. its [`Scales`], in half a word or a whole one;
//! 4. for K formats, an eighth of a word of two halves that scale those scales.
//!
//! Each of the four runs through the whole row before the next begins, and the row is padded to 16 bytes. The four numbers
//! of a *quad* lie in the four bytes of one word, at the same bits; a word's later quads lie in its bytes' higher bits.
//! A weight is `(number - zero) * scale + offset`.

use std::fmt;

use askama::Template;
use serde::{Deserialize, Serialize};

/// A way to store weights in fewer bits, named and defined as in GGUF. Those ending in `K` have blocks of 256 weights,
/// and the others of 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Quantization {
    /// 4 bits and a scale: 4.5 bits a weight.
    Q4_0,
    /// 4 bits, a scale and an offset: 5 bits a weight.
    Q4_1,
    /// 5 bits and a scale: 5.5 bits a weight.
    Q5_0,
    /// 5 bits, a scale and an offset: 6 bits a weight.
    Q5_1,
    /// 8 bits and a scale: 8.5 bits a weight.
    Q8_0,
    /// 2.6 bits a weight.
    Q2K,
    /// 3.4 bits a weight.
    Q3K,
    /// 4.5 bits a weight.
    Q4K,
    /// 5.5 bits a weight.
    Q5K,
    /// 6.6 bits a weight.
    Q6K,
}

/// How a group's scale and offset are stored. In the last three they are multiples of two halves that eight groups
/// share, and the offset is subtracted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scales {
    /// A scale in f16.
    Half,
    /// A scale and an offset in f16.
    HalfAndOffset,
    /// A byte for the scale and one for the offset.
    Bytes,
    /// For each 16 weights a byte, with the scale in its low four bits and the offset in the others.
    Nibbles,
    /// For each 16 weights a signed byte for the scale.
    Signed,
}

impl Scales {
    /// Whether anything is added.
    pub const fn has_offset(self) -> bool {
        !matches!(self, Self::Half | Self::Signed)
    }
}

impl Quantization {
    /// Every format.
    pub const ALL: &[Self] = {
        use Quantization::*;
        &[Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2K, Q3K, Q4K, Q5K, Q6K]
    };

    /// The name, the bytes of a block in GGUF, the low and the high bits of a number, its zero, and the scales.
    const fn facts(self) -> (&'static str, usize, [u32; 3], Scales) {
        match self {
            Self::Q4_0 => ("Q4_0", 18, [4, 0, 8], Scales::Half),
            Self::Q4_1 => ("Q4_1", 20, [4, 0, 0], Scales::HalfAndOffset),
            Self::Q5_0 => ("Q5_0", 22, [4, 1, 16], Scales::Half),
            Self::Q5_1 => ("Q5_1", 24, [4, 1, 0], Scales::HalfAndOffset),
            Self::Q8_0 => ("Q8_0", 34, [8, 0, 128], Scales::Half),
            Self::Q2K => ("Q2_K", 84, [2, 0, 0], Scales::Nibbles),
            Self::Q3K => ("Q3_K", 110, [2, 1, 4], Scales::Signed),
            Self::Q4K => ("Q4_K", 144, [4, 0, 0], Scales::Bytes),
            Self::Q5K => ("Q5_K", 176, [4, 1, 0], Scales::Bytes),
            Self::Q6K => ("Q6_K", 210, [4, 2, 32], Scales::Signed),
        }
    }

    /// GGUF's name for it, such as `Q4_K`.
    pub const fn name(self) -> &'static str {
        self.facts().0
    }

    /// The weights in a block. A row is a whole number of blocks.
    pub const fn block_len(self) -> usize {
        if matches!(self.scales(), Scales::Half | Scales::HalfAndOffset) { 32 } else { 256 }
    }

    /// The bytes of a block in GGUF.
    pub const fn block_bytes(self) -> usize {
        self.facts().1
    }

    #[doc(hidden)]
    pub const fn low_bits(self) -> u32 {
        self.facts().2[0]
    }

    #[doc(hidden)]
    pub const fn high_bits(self) -> u32 {
        self.facts().2[1]
    }

    #[doc(hidden)]
    pub const fn zero(self) -> u32 {
        self.facts().2[2]
    }

    #[doc(hidden)]
    pub const fn scales(self) -> Scales {
        self.facts().3
    }

    /// Where in a row of `columns` weights the second, third and fourth planes begin, and where the row ends, in words.
    #[doc(hidden)]
    pub const fn planes(self, columns: usize) -> [usize; 4] {
        let groups = columns / 32;
        let scales = groups * (self.low_bits() + self.high_bits()) as usize;
        let shared =
            scales + if matches!(self.scales(), Scales::HalfAndOffset) { groups } else { groups.div_ceil(2) };
        let end = shared + if self.block_len() > 32 { groups / 8 } else { 0 };
        [groups * self.low_bits() as usize, scales, shared, end.next_multiple_of(4)]
    }
}

impl fmt::Display for Quantization {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The functions that decode planes.
#[derive(Template)]
#[template(path = "kernels/weights/planes.wgsl")]
pub(super) struct Planes {
    pub(super) quantization: Quantization,
    /// The binding that holds the words.
    pub(super) name: &'static str,
}
