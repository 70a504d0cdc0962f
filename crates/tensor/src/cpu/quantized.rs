//! The product of a vector with quantised rows, which are decoded in registers.
//!
//! Neighbouring words are one SIMD vector, and each shift of it gives a number from each, so nothing is shuffled; it is the
//! vector that is put in that order, once. A word's sum is scaled as a whole, and offsets meet sums of the vector. The vector
//! stays in f32: rounding it to 8 bits, as is usual on a CPU, puts an error of half a percent into each result.

use bytemuck::cast_slice;
use warpweft_kernels::{Quantization, Scales};

use super::{
    output::widen_half,
    simd::{dot, vectorized},
};

/// The weights that share a scale.
fn unit(quantization: Quantization) -> usize {
    if matches!(quantization.scales(), Scales::Nibbles | Scales::Signed) { 16 } else { 32 }
}

/// A vector, arranged for rows of one format.
pub(super) struct Vector {
    quantization: Quantization,
    columns: usize,
    /// What the first number of each word is multiplied by, then the second, and so on.
    factors: Vec<Vec<f32>>,
    /// The sum of each unit.
    sums: Vec<f32>,
}

/// Room to work on one row.
#[derive(Default)]
pub(super) struct Work {
    units: Units,
    /// For each word, the high bits of its numbers; and the sum of its products.
    upper: Vec<u32>,
    words: Vec<f32>,
    /// Those sums for each unit.
    sums: Vec<f32>,
}

/// A row's scales and offsets, one for each unit, and the halves that they are made from.
#[derive(Default)]
struct Units {
    halves: Vec<f32>,
    scales: Vec<f32>,
    offsets: Vec<f32>,
}

impl Units {
    /// A weight is then its number times the scale, plus the offset.
    #[inline(always)]
    fn read(&mut self, quantization: Quantization, columns: usize, row: &[u32]) {
        let ([_, own, shared, _], count) = (quantization.planes(columns), columns / unit(quantization));
        let (start, len) = match quantization.scales() {
            Scales::Half => (own, count),
            Scales::HalfAndOffset => (own, 2 * count),
            _ => (shared, columns / 128),
        };
        self.halves.resize(len, 0.0);
        self.halves
            .iter_mut()
            .zip(cast_slice::<u32, u16>(&row[start..]))
            .for_each(|(value, &bits)| *value = widen_half(bits));
        self.scales.resize(count, 0.0);
        self.offsets.resize(count, 0.0);
        let (bytes, pairs) =
            (cast_slice::<u32, u8>(&row[own..]).as_chunks::<16>().0, self.halves.as_chunks::<2>().0);
        let (scales, offsets) = (&mut self.scales[..], &mut self.offsets[..]);
        match quantization.scales() {
            Scales::Half => scales.copy_from_slice(&self.halves),
            Scales::HalfAndOffset => {
                for ((scale, offset), pair) in scales.iter_mut().zip(&mut *offsets).zip(pairs) {
                    [*scale, *offset] = *pair;
                }
            }
            Scales::Bytes => blocks::<8>([scales, offsets], bytes, pairs, |bytes, at| {
                [bytes[2 * at], bytes[2 * at + 1]].map(f32::from)
            }),
            Scales::Nibbles => blocks::<16>([scales, offsets], bytes, pairs, |bytes, at| {
                [bytes[at] & 15, bytes[at] >> 4].map(f32::from)
            }),
            Scales::Signed => blocks::<16>([scales, offsets], bytes, pairs, |bytes, at| {
                [bytes[at].cast_signed().into(), 0.0]
            }),
        }
        if !quantization.scales().has_offset() {
            let zero = -(quantization.zero() as f32);
            offsets.iter_mut().zip(&*scales).for_each(|(offset, scale)| *offset = zero * scale);
        }
    }
}

/// Fills the scales and offsets of blocks of `N` units, each of which has its `own` multiples of its block's `shared` two.
#[inline(always)]
fn blocks<const N: usize>(
    out: [&mut [f32]; 2],
    bytes: &[[u8; 16]],
    shared: &[[f32; 2]],
    own: impl Fn(&[u8; 16], usize) -> [f32; 2],
) {
    let [scales, offsets] = out.map(|out| out.as_chunks_mut::<N>().0);
    for (((scales, offsets), bytes), [scale, offset]) in scales.iter_mut().zip(offsets).zip(bytes).zip(shared)
    {
        for at in 0..N {
            let own = own(bytes, at);
            (scales[at], offsets[at]) = (own[0] * scale, own[1] * -offset);
        }
    }
}

impl Vector {
    pub(super) fn new(quantization: Quantization, values: &[f32]) -> Self {
        let each = 32 / quantization.low_bits() as usize;
        let factors =
            (0..each).map(|first| values[first..].iter().step_by(each).copied().collect()).collect();
        let sums = values.chunks_exact(unit(quantization)).map(|unit| unit.iter().sum()).collect();
        Self { quantization, columns: values.len(), factors, sums }
    }

    /// Its product with `row`.
    pub(super) fn times(&self, row: &[u32], work: &mut Work) -> f32 {
        let quantization = self.quantization;
        match [quantization.low_bits(), quantization.high_bits()] {
            [2, 0] => self.unit_sums::<2, 0, 16, 1>(row, work),
            [2, _] => self.unit_sums::<2, 1, 16, 1>(row, work),
            [4, 0] => self.unit_sums::<4, 0, 8, 4>(row, work),
            [4, 1] => self.unit_sums::<4, 1, 8, 4>(row, work),
            [4, _] => self.unit_sums::<4, 2, 8, 2>(row, work),
            _ => self.unit_sums::<8, 0, 4, 8>(row, work),
        }
        // The scales come last in memory, and reading in order keeps the processor fetching ahead.
        let units = &mut work.units;
        vectorized!(units.read(quantization, self.columns, row));
        dot(&work.units.scales, &work.sums) + dot(&work.units.offsets, &self.sums)
    }

    /// Sums each unit's numbers times their factors. Numbers have `LOW` and `HIGH` bits, a word has `EACH` of them, and a unit
    /// has `WORDS`. Each step is a plain loop over the row, which is the one form that compilers vectorise without fail.
    fn unit_sums<const LOW: usize, const HIGH: usize, const EACH: usize, const WORDS: usize>(
        &self,
        row: &[u32],
        work: &mut Work,
    ) {
        let len = self.columns / EACH;
        work.upper.resize(len, 0);
        work.words.resize(len, 0.0);
        work.sums.resize(len / WORDS, 0.0);
        let (upper, sums) = (&mut work.upper[..], &mut work.sums[..]);
        vectorized!({
            // The low words of each high one.
            let sharing = LOW / HIGH.max(1);
            for (upper, high) in upper.chunks_exact_mut(sharing).zip(&row[len..]).take(len * HIGH) {
                upper.iter_mut().enumerate().for_each(|(at, upper)| *upper = high >> (at * 8 / sharing));
            }
        });
        let (low, upper) = (&row[..len], &work.upper[..len]);
        let words = &mut work.words[..len];
        vectorized!(word_sums::<LOW, HIGH, EACH>(low, upper, &self.factors, words));
        let words = work.words.as_chunks::<WORDS>().0;
        vectorized!(for (sum, words) in sums.iter_mut().zip(words) {
            *sum = words[1..].iter().fold(words[0], |sum, word| sum + word);
        });
    }
}

#[inline(always)]
fn word_sums<const LOW: usize, const HIGH: usize, const EACH: usize>(
    low: &[u32],
    upper: &[u32],
    factors: &[Vec<f32>],
    out: &mut [f32],
) {
    let (low, upper) = (&low[..out.len()], &upper[..out.len()]);
    let factors: [&[f32]; EACH] = std::array::from_fn(|at| &factors[at][..out.len()]);
    for word in 0..out.len() {
        let mut sum = -0.0;
        for (at, factors) in factors.iter().enumerate() {
            let field = |word: u32, bits: usize| word >> (at % 4 * 8 + at / 4 * bits) & ((1 << bits) - 1);
            sum += (field(low[word], LOW) | field(upper[word], HIGH) << LOW).cast_signed() as f32
                * factors[word];
        }
        out[word] = sum;
    }
}
