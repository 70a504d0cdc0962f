//! Counter-based random numbers: Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011).

use std::f32::consts::FRAC_PI_2;

use super::{math, simd::vectorized};

/// The distance between uniform values.
const STEP: f32 = 1.0 / (1 << 24) as f32;

#[inline(always)]
fn threefry([k0, k1]: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    let k2 = k0 ^ k1 ^ 0x1bd1_1bda;
    let (mut a, mut b) = (counter[0].wrapping_add(k0), counter[1].wrapping_add(k1));
    // Unrolled, so that the loop over counters is the one that is vectorised.
    macro_rules! rounds {
        ($([$($rotation:literal),*] $first:ident, $second:ident + $count:literal;)*) => {$(
            $(
                a = a.wrapping_add(b);
                b = b.rotate_left($rotation) ^ a;
            )*
            (a, b) = (a.wrapping_add($first), b.wrapping_add($second).wrapping_add($count));
        )*};
    }
    rounds! {
        [13, 15, 26, 6] k1, k2 + 1;
        [17, 29, 16, 24] k2, k0 + 2;
        [13, 15, 26, 6] k0, k1 + 3;
        [17, 29, 16, 24] k1, k2 + 4;
        [13, 15, 26, 6] k2, k0 + 5;
    }
    [a, b]
}

/// Fills `out` with [`Op::Uniform`](warpweft_kernels::Op::Uniform) at the indices from `start`.
pub(super) fn uniform([low, high, stream]: [u32; 3], start: u32, out: &mut [u32]) {
    vectorized!(for (at, word) in out.iter_mut().enumerate() {
        let [a, _] = threefry([low, high], [start.wrapping_add(at as u32), stream]);
        *word = ((a >> 8) as f32 * STEP).to_bits();
    });
}

/// Fills `out` with [`Op::Normal`](warpweft_kernels::Op::Normal) at the indices from `start`.
pub(super) fn normal([low, high, stream]: [u32; 3], start: u32, out: &mut [u32]) {
    vectorized!(for (at, word) in out.iter_mut().enumerate() {
        let [a, b] = threefry([low, high], [start.wrapping_add(at as u32), stream]);
        let radius = (-2.0 * math::log(((a >> 8) + 1) as f32 * STEP)).sqrt();
        // The angle is a fraction of a turn, so its top bits are its quadrant.
        let turn = b & !0xff;
        let rest = (turn << 2).cast_signed() as f32 * (FRAC_PI_2 * STEP / 256.0);
        *word = (radius * math::turned_sin_cos(rest, turn.wrapping_add(1 << 29) >> 30).1).to_bits();
    });
}

#[cfg(test)]
mod tests {
    use super::threefry;

    #[test]
    fn threefry_gives_the_known_answers_of_random123() {
        assert_eq!(threefry([0, 0], [0, 0]), [0x6b20_0159, 0x99ba_4efe]);
        assert_eq!(threefry([u32::MAX; 2], [u32::MAX; 2]), [0x1cb9_96fc, 0xbb00_2be7]);
        assert_eq!(
            threefry([0x1319_8a2e, 0x0370_7344], [0x243f_6a88, 0x85a3_08d3]),
            [0xc492_3a9c, 0x483d_f7a0]
        );
    }
}
