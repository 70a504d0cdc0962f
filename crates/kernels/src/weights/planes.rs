//! Planes on the host: writing a group of weights into a row, and decoding a row. The layout is described with
//! [`Quantization`].

use half::f16;
use warpweft_shaders::kernels::{Quantization, Scales};

const EACH_BYTE: u32 = 0x0101_0101;

/// 32 weights.
#[derive(Clone, Copy, Default)]
pub(super) struct Group {
    /// Their numbers, from 0 up.
    pub(super) numbers: [u8; 32],
    /// The bits of their own scales.
    pub(super) own: u32,
    /// For K formats, those of the two halves of their block.
    pub(super) shared: u32,
}

/// Puts `BITS` bits of each of `quads`' bytes, from bit `from`, into `plane`.
#[inline(always)]
fn gather<const BITS: usize>(quads: [u32; 8], from: usize, plane: &mut [u32]) {
    for (word, quads) in plane.iter_mut().zip(quads.chunks_exact(8 / BITS)) {
        let field =
            |(at, quad): (usize, &u32)| (quad >> from & (((1 << BITS) - 1) * EACH_BYTE)) << (at * BITS);
        *word = quads.iter().enumerate().map(field).sum();
    }
}

/// The inverse of [`gather`].
#[inline(always)]
fn spread<const BITS: usize>(plane: &[u32]) -> [u32; 8] {
    let (plane, mut quads) = (&plane[..BITS], [0; 8]);
    for (at, quad) in quads.iter_mut().enumerate() {
        *quad = plane[at * BITS / 8] >> (at * BITS % 8) & (((1 << BITS) - 1) * EACH_BYTE);
    }
    quads
}

impl Group {
    /// Writes this as group `index` of `row`, which began as zeros and has `columns` weights.
    #[inline(always)]
    pub(super) fn write(&self, quantization: Quantization, columns: usize, index: usize, row: &mut [u32]) {
        let ([high, own, shared, _], quads) = (quantization.planes(columns), bytemuck::cast(self.numbers));
        let low_bits = quantization.low_bits() as usize;
        match low_bits {
            2 => gather::<2>(quads, 0, &mut row[index * 2..]),
            4 => gather::<4>(quads, 0, &mut row[index * 4..]),
            _ => gather::<8>(quads, 0, &mut row[index * 8..]),
        }
        match quantization.high_bits() {
            0 => {}
            1 => gather::<1>(quads, low_bits, &mut row[high + index..]),
            _ => gather::<2>(quads, low_bits, &mut row[high + index * 2..]),
        }
        match quantization.scales() {
            Scales::HalfAndOffset => row[own + index] = self.own,
            _ => row[own + index / 2] |= self.own << (index % 2 * 16),
        }
        if quantization.block_len() > 32 {
            row[shared + index / 8] = self.shared;
        }
    }
}

#[inline(always)]
fn halves(word: u32) -> [f32; 2] {
    [f16::from_bits(word as u16).to_f32_const(), f16::from_bits((word >> 16) as u16).to_f32_const()]
}

/// Fills `values` with the weights of `row`. It is inlined so that a caller can compile it for wider vectors.
#[inline(always)]
pub fn decode_row(quantization: Quantization, row: &[u32], values: &mut [f32]) {
    let ([high, own, shared, _], zero) = (quantization.planes(values.len()), quantization.zero() as i32);
    for (index, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let mut quads = match quantization.low_bits() {
            2 => spread::<2>(&row[index * 2..]),
            4 => spread::<4>(&row[index * 4..]),
            _ => spread::<8>(&row[index * 8..]),
        };
        let upper = match quantization.high_bits() {
            0 => [0; 8],
            1 => spread::<1>(&row[high + index..]),
            _ => spread::<2>(&row[high + index * 2..]),
        };
        for (quad, upper) in quads.iter_mut().zip(upper) {
            *quad |= upper << quantization.low_bits();
        }

        let field = row[own + index / 2] >> (index % 2 * 16);
        let bytes = [field as u8, (field >> 8) as u8];
        let [scale, offset] = match quantization.scales() {
            Scales::Half => [halves(field)[0], 0.0],
            Scales::HalfAndOffset => halves(row[own + index]),
            _ => halves(row[shared + index / 8]),
        };
        let numbers: [[u8; 16]; 2] = bytemuck::cast(quads);
        for (side, values) in values.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            // Adding -0 changes nothing, not even the sign of a zero.
            let (scale, offset) = match (quantization.scales(), bytes[side]) {
                (Scales::Half, _) => (scale, -0.0),
                (Scales::HalfAndOffset, _) => (scale, offset),
                (Scales::Bytes, _) => (scale * f32::from(bytes[0]), -offset * f32::from(bytes[1])),
                (Scales::Nibbles, byte) => (scale * f32::from(byte & 15), -offset * f32::from(byte >> 4)),
                (Scales::Signed, byte) => (scale * f32::from(byte.cast_signed()), -0.0),
            };
            for (value, &number) in values.iter_mut().zip(&numbers[side]) {
                *value = (i32::from(number) - zero) as f32 * scale + offset;
            }
        }
    }
}
