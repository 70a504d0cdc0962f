//! Reading GGUF's blocks.

use std::array::from_fn;

use warpweft_shaders::kernels::Quantization::{self, *};

use super::planes::Group;

/// The little-endian number in `len` bytes of `block` from `at`.
#[inline(always)]
fn field(block: &[u8], at: usize, len: usize) -> u32 {
    block[at..at + len].iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte))
}

/// The low nibbles of 16 bytes, and then their high ones.
#[inline(always)]
fn nibbles(bytes: &[u8]) -> [u8; 32] {
    let bytes = &bytes[..16];
    from_fn(|at| bytes[at % 16] >> (at / 16 * 4) & 15)
}

/// `bits` bits of each of 32 bytes, from bit `from`.
#[inline(always)]
fn fields(bytes: &[u8], from: usize, bits: u32) -> [u8; 32] {
    let bytes = &bytes[..32];
    from_fn(|at| bytes[at] >> from & ((1 << bits) - 1))
}

#[inline(always)]
fn joined(low: [u8; 32], high: [u8; 32], low_bits: u32) -> [u8; 32] {
    from_fn(|at| low[at] | high[at] << low_bits)
}

/// Group `index` of `block`.
#[inline(always)]
fn group(quantization: Quantization, block: &[u8], index: usize) -> Group {
    let pair = |[first, second]: [u8; 2]| u32::from(first) | u32::from(second) << 8;
    let (numbers, own, shared) = match quantization {
        Q4_0 => (nibbles(&block[2..]), field(block, 0, 2), 0),
        Q4_1 => (nibbles(&block[4..]), field(block, 0, 4), 0),
        Q5_0 | Q5_1 => {
            let scales = block.len() - 20;
            let fifth = field(block, scales, 4);
            let high = from_fn(|at| (fifth >> at & 1) as u8);
            (joined(nibbles(&block[scales + 4..]), high, 4), field(block, 0, scales), 0)
        }
        Q8_0 => (from_fn(|at| block[2 + at] ^ 0x80), field(block, 0, 2), 0),
        Q2K => (
            fields(&block[16 + index / 4 * 32..], index % 4 * 2, 2),
            field(block, index * 2, 2),
            field(block, 80, 4),
        ),
        Q3K => {
            let low = fields(&block[32 + index / 4 * 32..], index % 4 * 2, 2);
            // Sixteen scales of six bits: their low nibbles in eight bytes, and their high bits in four.
            let scale = |at: usize| {
                let (low, high) =
                    (block[96 + at % 8] >> (at / 8 * 4) & 15, block[104 + at % 4] >> (at / 4 * 2) & 3);
                (low | high << 4).wrapping_sub(32)
            };
            (
                joined(low, fields(block, index, 1), 2),
                pair([2 * index, 2 * index + 1].map(scale)),
                field(block, 108, 2),
            )
        }
        Q4K | Q5K => {
            let low = fields(&block[block.len() - 128 + index / 2 * 32..], index % 2 * 4, 4);
            let high = if quantization == Q5K { fields(&block[16..], index, 1) } else { [0; 32] };
            // Eight scales and eight offsets of six bits. The later four of each borrow the top of the earlier ones' bytes.
            let six_bits = |which: usize| match (index, block[4 + which * 4 + index % 4]) {
                (..4, byte) => byte & 63,
                (_, byte) => block[12 + index % 4] >> (which * 4) & 15 | byte >> 6 << 4,
            };
            (joined(low, high, 4), pair([0, 1].map(six_bits)), field(block, 0, 4))
        }
        Q6K => {
            let low = fields(&block[index / 4 * 64 + index % 2 * 32..], index / 2 % 2 * 4, 4);
            let high = fields(&block[128 + index / 4 * 32..], index % 4 * 2, 2);
            (joined(low, high, 4), field(block, 192 + index * 2, 2), field(block, 208, 2))
        }
        _ => unreachable!("{quantization} has no reader"),
    };
    Group { numbers, own, shared }
}

/// Writes one row's `blocks` as planes into `row`, which begins as zeros.
pub fn rearrange_row(quantization: Quantization, blocks: &[u8], row: &mut [u32]) {
    let (each, bytes) = (quantization.block_len() / 32, quantization.block_bytes());
    let columns = blocks.len() / bytes * quantization.block_len();
    for (position, block) in blocks.chunks_exact(bytes).enumerate() {
        for index in 0..each {
            group(quantization, block, index).write(quantization, columns, position * each + index, row);
        }
    }
}
