//! Float functions within a few units in the last place, written without branches or calls so that loops over
//! them vectorise. They are the CPU's twins of `common/math.wgsl`, for tensors and formulas alike.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LOG2_E};

/// The largest angle that [`sin_cos`] and [`tan`] reduce accurately.
pub const MAX_ANGLE: f32 = 1e6;

const SIGN_BIT: u32 = 1 << 31;

/// `a * b + c` with the product unrounded. WebAssembly has no such instruction, but an f64 holds the product.
#[inline(always)]
fn fma(a: f32, b: f32, c: f32) -> f32 {
    match cfg!(target_family = "wasm") {
        true => (f64::from(a) * f64::from(b) + f64::from(c)) as f32,
        false => a.mul_add(b, c),
    }
}

/// The polynomial with these coefficients, the highest power's first.
macro_rules! polynomial {
    ($x:expr; $first:expr $(, $rest:expr)+) => {{
        let sum = $first;
        $(let sum = fma(sum, $x, $rest);)+
        sum
    }};
}

/// The lesser; NaN if either is.
#[inline(always)]
pub fn min(a: f32, b: f32) -> f32 {
    if (a < b) | a.is_nan() { a } else { b }
}

/// The greater; NaN if either is.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if (a > b) | a.is_nan() { a } else { b }
}

/// `x`, but no more than `limit`. NaN stays.
#[inline(always)]
fn at_most(x: f32, limit: f32) -> f32 {
    if x > limit { limit } else { x }
}

/// -1, 0, 1 or NaN.
#[inline(always)]
pub fn sign(x: f32) -> f32 {
    let size = if x == 0.0 { 0.0 } else { 1f32.copysign(x) };
    if x.is_nan() { x } else { size }
}

/// The nearest f16, ties to even.
#[inline(always)]
pub fn round_to_f16(x: f32) -> f32 {
    // Adding a number whose last place is that of the half does the rounding.
    let size = x.abs();
    let exponent = (size.to_bits() >> 23).clamp(127 - 14, 127 + 16);
    let shift = f32::from_bits((exponent + 13) << 23);
    (if size >= 65520.0 { f32::INFINITY } else { (size + shift) - shift }).copysign(x)
}

/// `e^x`.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    /// Adding this leaves a small number, rounded to a whole one, in the low bits.
    const SHIFT: f32 = 1.5 * (1 << 23) as f32;
    const LN_2_REST: f32 = (std::f64::consts::LN_2 - LN_2 as f64) as f32;
    // Underflowing is slow on many processors, and a masked softmax would do it for every masked score.
    let vanishes = x < -104.0;
    let x = if vanishes { 0.0 } else { at_most(x, 89.0) };
    let shifted = fma(x, LOG2_E, SHIFT);
    let n = shifted - SHIFT;
    let r = fma(n, -LN_2_REST, fma(n, -LN_2, x));
    let series = polynomial!(r; 1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0);
    // 2^n comes in two factors, since it may itself be out of range.
    let n = shifted.to_bits().wrapping_sub(SHIFT.to_bits()).cast_signed();
    let value = series * power_of_two(n >> 1) * power_of_two(n.wrapping_sub(n >> 1));
    if vanishes { 0.0 } else { value }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(exponent.wrapping_add(127).cast_unsigned() << 23)
}

/// With x = m 2^e and m near 1, ln m is the series of 2 atanh(s) for s = (m - 1) / (m + 1).
#[inline(always)]
pub fn log(x: f32) -> f32 {
    let subnormal = x < f32::MIN_POSITIVE;
    let bits = (if subnormal { x * power_of_two(24) } else { x }).to_bits();
    let e = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let m = f32::from_bits(bits.wrapping_sub(e.cast_unsigned() << 23));
    let s = (m - 1.0) / (m + 1.0);
    let t = s * s;
    let log_m = fma(s * t, polynomial!(t; 2.0 / 9.0, 2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0), 2.0 * s);
    let value = fma(e as f32 - if subnormal { 24.0 } else { 0.0 }, LN_2, log_m);
    let special = if x == 0.0 { f32::NEG_INFINITY } else { x };
    let special = if x < 0.0 { f32::NAN } else { special };
    if (x > 0.0) & (x < f32::INFINITY) { value } else { special }
}

/// The sine and cosine of `rest`, which is within an eighth of a turn, plus `quarter_turns`.
#[inline(always)]
pub fn turned_sin_cos(rest: f32, quarter_turns: u32) -> (f32, f32) {
    let t = rest * rest;
    let sin = rest * polynomial!(t; 1.0 / 362_880.0, -1.0 / 5040.0, 1.0 / 120.0, -1.0 / 6.0, 1.0);
    let cos = polynomial!(t; -1.0 / 3_628_800.0, 1.0 / 40320.0, -1.0 / 720.0, 1.0 / 24.0, -0.5, 1.0);
    let (sin, cos) = if quarter_turns & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    let flip = (quarter_turns << 30) & SIGN_BIT;
    (f32::from_bits(sin.to_bits() ^ flip), f32::from_bits(cos.to_bits() ^ flip))
}

/// For `x` up to [`MAX_ANGLE`] in size.
#[inline(always)]
pub fn sin_cos(x: f32) -> (f32, f32) {
    use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};
    const SHIFT: f64 = 1.5 * (1u64 << 52) as f64;
    // A quarter turn in two parts, the first so short that its multiples are exact.
    const HIGH: f64 = f64::from_bits(FRAC_PI_2.to_bits() & !0xf_ffff);
    const LOW: f64 = (FRAC_PI_2 - HIGH) + 6.123_233_995_736_766e-17;
    let shifted = f64::from(x) * FRAC_2_PI + SHIFT;
    let n = shifted - SHIFT;
    turned_sin_cos((f64::from(x) - n * HIGH - n * LOW) as f32, shifted.to_bits() as u32)
}

/// For `x` up to [`MAX_ANGLE`] in size.
#[inline(always)]
pub fn tan(x: f32) -> f32 {
    let (sin, cos) = sin_cos(x);
    sin / cos
}

/// Near 0 the closed form cancels, so a Padé form takes over.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let (size, t) = (x.abs(), x * x);
    let far = (1.0, 2.0, exp(2.0 * at_most(size, 10.0)) + 1.0);
    let near = (size, t * (35.0 + t), polynomial!(t; 1.0, 45.0, 105.0));
    let (scale, above, below) = if size < 0.55 { near } else { far };
    fma(-scale, above / below, scale).copysign(x)
}

/// Only ever raises e to a power below zero, so nothing overflows.
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// erfc(z) for z = `size * scale`, where `squared` is `scale^2` exactly.
///
/// With t = 1 / (1 + z / 2), erfc(z) exp(z^2) / t is smooth; the polynomial is its fit for z up to 10.
#[inline(always)]
fn erfc(size: f32, scale: f32, squared: f32) -> f32 {
    let size = at_most(size, 16.0);
    let t = 1.0 / fma(0.5 * scale, size, 1.0);
    let scaled = polynomial!(t - 0.5; -0.060_108_708, 0.049_011_27, 0.095_470_82, -0.103_142_51, -0.171_870_98,
        0.145_749_42, 0.558_939_16, 0.687_160_85, 0.510_791_36);
    // The exponential would magnify the rounding of the square, so what was rounded away is put back.
    let square = squared * size * size;
    let lost = fma(squared * size, size, -square);
    fma(-lost, t, t) * scaled * exp(-square)
}

/// The error function.
#[inline(always)]
pub fn erf(x: f32) -> f32 {
    let series =
        polynomial!(x * x; 1.0 / 9360.0, -1.0 / 1320.0, 1.0 / 216.0, -1.0 / 42.0, 0.1, -1.0 / 3.0, 1.0);
    let far = (1.0 - erfc(at_most(x.abs(), 5.0), 1.0, 1.0)).copysign(x);
    if x.abs() < 0.6 { FRAC_2_SQRT_PI * x * series } else { far }
}

/// The tail comes straight from erfc: 1 + erf would cancel for negative x.
#[inline(always)]
pub fn gelu(x: f32) -> f32 {
    let tail = 0.5 * erfc(x.abs(), FRAC_1_SQRT_2, 0.5);
    x * if x < 0.0 { tail } else { 1.0 - tail }
}

/// (1 + tanh(u)) / 2 is sigmoid(2 u).
#[inline(always)]
pub fn gelu_tanh(x: f32) -> f32 {
    x * sigmoid(1.595_769_2 * x * fma(0.044_715 * x, x, 1.0))
}

/// C's `pow`. A square or a cube is the same whether or not a whole block shares the exponent.
#[inline(always)]
pub fn pow(x: f32, y: f32) -> f32 {
    match y {
        2.0 => x * x,
        3.0 => (f64::from(x) * f64::from(x) * f64::from(x)) as f32,
        _ => x.powf(y),
    }
}

/// Python's `%`: the result has the sign of `b`.
pub fn rem(a: f32, b: f32) -> f32 {
    let rest = a % b;
    (if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest }).copysign(b)
}

/// Python's `//`, which agrees with [`rem`] where the rounded quotient would not.
pub fn floor_div(a: f32, b: f32) -> f32 {
    if b == 0.0 {
        return a / b;
    }
    let (rest, negative) = (a % b, a.is_sign_negative() != b.is_sign_negative());
    let whole = ((f64::from(a) - f64::from(rest)) / f64::from(b)).abs().round_ties_even();
    (if negative { -(whole + f64::from(rest != 0.0)) } else { whole }) as f32
}

#[cfg(test)]
mod tests {
    use half::f16;

    use super::*;

    /// Floats of every sign and exponent, and the special ones.
    fn everywhere() -> impl Iterator<Item = f32> {
        let special = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX, 88.72, 88.73];
        (0..=u32::MAX).step_by(4099).map(f32::from_bits).chain(special)
    }

    #[track_caller]
    fn assert_within(ulps: f64, x: f32, found: f32, exact: f64) {
        let nearest = exact as f32;
        let ulp = f64::from(nearest.abs().next_up() - nearest.abs());
        let same = found.to_bits() == nearest.to_bits() || (found.is_nan() && exact.is_nan());
        assert!(same || (f64::from(found) - exact).abs() <= ulps * ulp, "at {x:e}: {found:e} for {exact:e}");
    }

    #[test]
    fn functions_agree_with_the_standard_library_in_f64() {
        for x in everywhere() {
            let wide = f64::from(x);
            assert_within(1.5, x, exp(x), wide.exp());
            assert_within(2.5, x, log(x), wide.ln());
            assert_within(2.5, x, tanh(x), wide.tanh());
            assert_within(3.0, x, sigmoid(x), 1.0 / (1.0 + (-wide).exp()));
        }
    }

    #[test]
    fn angles_are_reduced_accurately() {
        let near_zeros = (1..600_000).step_by(7).map(|n| (f64::from(n) * std::f64::consts::FRAC_PI_2) as f32);
        for x in everywhere().filter(|x| x.abs() <= MAX_ANGLE).chain(near_zeros) {
            assert_within(2.0, x, sin_cos(x).0, f64::from(x).sin());
            assert_within(2.0, x, sin_cos(x).1, f64::from(x).cos());
            assert_within(4.0, x, tan(x), f64::from(x).tan());
        }
    }

    /// The expected values are from Python's `math.erf` and `math.erfc`.
    #[test]
    fn erf_and_gelu_are_accurate_into_the_tails() {
        for (x, exact) in [
            (1e-20, 1.1283791312869893e-20),
            (0.01, 0.011283415303662439),
            (0.3, 0.32862677175271543),
            (0.59, 0.5959364763044692),
            (0.61, 0.6116812300020434),
            (-1.7, -0.9837904615810698),
            (2.5, 0.999593047982555),
            (3.9, 0.9999999652077781),
            (f32::NEG_INFINITY, -1.0),
            (f32::NAN, f64::NAN),
        ] {
            assert_within(3.0, x, erf(x), exact);
        }
        for (x, exact) in [
            (1e-20, 4.999999841327613e-21),
            (0.3, 0.1853734353867131),
            (-0.75, -0.16997051428265114),
            (-2.5, -0.015524163314440348),
            (4.0, 3.9998733150326675),
            (-6.1, -3.235090069972336e-09),
            (-9.3, -6.530712762130574e-20),
            (-12.7, -3.7547455079155986e-36),
            (-1e30, -0.0),
            (f32::INFINITY, f64::INFINITY),
            (f32::NAN, f64::NAN),
        ] {
            assert_within(6.0, x, gelu(x), exact);
        }
    }

    #[test]
    fn rounding_to_f16_agrees_with_the_half_crate() {
        let ties = (0..=u32::MAX).step_by(1 << 12).map(f32::from_bits);
        for x in everywhere().chain(ties) {
            let (found, expected) = (round_to_f16(x), f16::from_f32(x).to_f32());
            assert!(found.to_bits() == expected.to_bits() || (x.is_nan() && found.is_nan()), "at {x:e}");
        }
    }
}
