// A function `op_NAME` for each op of a formula, within a few units in the last place of its scalar definition.
//
// As in `math.wgsl`, special values are found and made through their bits, and subnormal values may count as
// zero. WGSL's own inverse and hyperbolic functions may be thousands of units off, so none is used.

{% include "common/math.wgsl" %}

const HALF_PI = 1.57079632679;

fn is_infinite(x: f32) -> bool { return magnitude(x) == INFINITY_BITS; }

fn op_add(a: f32, b: f32) -> f32 { return a + b; }
fn op_sub(a: f32, b: f32) -> f32 { return a - b; }
fn op_mul(a: f32, b: f32) -> f32 { return a * b; }
fn op_div(a: f32, b: f32) -> f32 { return div_f32(a, b); }
fn op_min(a: f32, b: f32) -> f32 { return min_f32(a, b); }
fn op_max(a: f32, b: f32) -> f32 { return max_f32(a, b); }
fn op_less(a: f32, b: f32) -> f32 { return f32((a < b) & !either_nan(a, b)); }
fn op_less_equal(a: f32, b: f32) -> f32 { return f32((a <= b) & !either_nan(a, b)); }
fn op_equal(a: f32, b: f32) -> f32 { return f32((a == b) & !either_nan(a, b)); }
fn op_not_equal(a: f32, b: f32) -> f32 { return f32((a != b) | either_nan(a, b)); }
fn op_select(condition: f32, a: f32, b: f32) -> f32 { return select(a, b, magnitude(condition) == 0u); }
fn op_and(a: f32, b: f32) -> f32 { return op_select(a, b, a); }
fn op_or(a: f32, b: f32) -> f32 { return op_select(a, a, b); }
fn op_compare(a: f32, b: f32) -> f32 { return nan_if(either_nan(a, b), f32(a > b) - f32(a < b)); }
fn op_pow(a: f32, b: f32) -> f32 { return pow_f32(a, b); }
fn op_mod(a: f32, b: f32) -> f32 { return rem_f32(a, b); }
fn op_mod_euclid(a: f32, b: f32) -> f32 { return rem_f32(a, with_sign(b, 0u)); }

// 2^-e for a number near 2^e, which scales it exactly to where its square and its reciprocal are safe.
fn unit_scale(size: u32) -> f32 { return from_bits(0x7f000000u - clamp(size & INFINITY_BITS, 0x01000000u, 0x7e000000u)); }

// The ratio of the lesser side to the greater is brought within tan(pi/8) of zero, where the series is short.
fn op_atan2(y: f32, x: f32) -> f32 {
    let low = min(magnitude(x), magnitude(y));
    let high = max(magnitude(x), magnitude(y));
    // Beside an infinite side, another counts as 1 and a finite one as 0.
    let scale = unit_scale(high);
    let lesser = select(from_bits(low) * scale, f32(low == high), high == INFINITY_BITS);
    let greater = select(from_bits(high) * scale, 1.0, (high == INFINITY_BITS) | (high < LEAST_NORMAL_BITS));
    let far = lesser > 0.41421356 * greater;
    let s = finite_quotient(select(lesser, lesser - greater, far), select(greater, lesser + greater, far));
    let t = s * s;
    let tail = -1.0 / 11.0 + t * (1.0 / 13.0 + t * (-1.0 / 15.0 + t * (1.0 / 17.0)));
    let series = fma(s * t, -1.0 / 3.0 + t * (1.0 / 5.0 + t * (-1.0 / 7.0 + t * (1.0 / 9.0 + t * tail))), s);
    let eighth = series + select(0.0, 0.5 * HALF_PI, far);
    let quarter = select(eighth, HALF_PI - eighth, magnitude(y) > magnitude(x));
    let angle = select(quarter, 2.0 * HALF_PI - quarter, sign_bit(x) != 0u);
    return nan_if(high > INFINITY_BITS, with_sign(angle, sign_bit(y)));
}

fn op_hypot(a: f32, b: f32) -> f32 {
    let high = max(magnitude(a), magnitude(b));
    let scale = unit_scale(high);
    // Each `min` changes no value, but keeps a compiler from taking the scale out of the squares.
    let sides = min(abs(vec2(a, b)) * scale, vec2(8.0));
    let size = sqrt_f32(fma(sides.x, sides.x, sides.y * sides.y)) * from_bits(0x7f000000u - bitcast<u32>(scale));
    return select(nan_if(high > INFINITY_BITS, size), from_bits(INFINITY_BITS), is_infinite(a) | is_infinite(b));
}

// The hardware's own, for where a unit in the last place cannot matter.
fn rough_div(a: f32, b: f32) -> f32 { return a / b; }
fn rough_sqrt(x: f32) -> f32 { return nan_if(x < 0.0, sqrt(x)); }

fn op_neg(x: f32) -> f32 { return from_bits(bitcast<u32>(x) ^ SIGN_BIT); }
fn op_abs(x: f32) -> f32 { return from_bits(magnitude(x)); }
fn op_square(x: f32) -> f32 { return x * x; }
fn op_sqrt(x: f32) -> f32 { return sqrt_f32(x); }
fn op_sign(x: f32) -> f32 { return op_compare(x, 0.0); }
fn op_not(x: f32) -> f32 { return f32(magnitude(x) == 0u); }

// From 2^23 on every float is whole, and some drivers round through an integer, which loses a zero's sign.
fn rounded(x: f32, whole: f32) -> f32 { return select(x, with_sign(whole, sign_bit(x)), magnitude(x) < 0x4b000000u); }
fn op_floor(x: f32) -> f32 { return rounded(x, floor(x)); }
fn op_ceil(x: f32) -> f32 { return rounded(x, ceil(x)); }
fn op_trunc(x: f32) -> f32 { return rounded(x, trunc(x)); }
fn op_round(x: f32) -> f32 { return rounded(x, round(x)); }
// The float below one half: adding a half itself would carry that float up to 1.
fn op_round_away(x: f32) -> f32 { return rounded(x, floor(abs(x) + 0x1.fffffep-2f)); }

// With |x| = m * 8^e and m in [1, 8), a Newton step on the root of m makes the roots of exact cubes exact.
fn op_cbrt(x: f32) -> f32 {
    let thirds = ((magnitude(x) >> 23u) + 2u) / 3u;
    let m = from_bits(magnitude(x) - ((3u * thirds - 129u) << 23u));
    let rough = exp2(log2(m) * (1.0 / 3.0));
    let root = fma(fma(rough * rough, -rough, m), 1.0 / (3.0 * rough * rough), rough);
    return select(x, with_sign(root * from_bits((thirds + 84u) << 23u), sign_bit(x)), is_normal(x));
}

fn op_exp(x: f32) -> f32 { return exp_f32(x); }

fn op_expm1(x: f32) -> f32 {
    let tail = 1.0 / 720.0 + x * (1.0 / 5040.0 + x * (1.0 / 40320.0 + x * (1.0 / 362880.0)));
    let series = x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0 + x * (1.0 / 120.0 + x * tail)))));
    return select(exp_f32(x) - 1.0, series, magnitude(x) < 0x3f300000u);
}

fn op_ln(x: f32) -> f32 { return log_f32(x); }

fn op_log1p(x: f32) -> f32 {
    let near = with_sign(log_series(finite_quotient(x, 2.0 + x)), sign_bit(x));
    return select(log_f32(1.0 + x), select(near, x, magnitude(x) < 0x33000000u), (x > -0.29) & (x < 0.41) & is_finite(x));
}

fn op_log2(x: f32) -> f32 {
    let parts = log_parts(x);
    return log_or_special(x, fma(parts.x, 1.44269504089, parts.y));
}

// log10(2) comes in two parts, the first with exact multiples, so that powers of ten give whole numbers.
fn op_log10(x: f32) -> f32 {
    let parts = log_parts(x);
    let rest = min(fma(parts.y, 4.60503898e-6, parts.x * 0.43429448190), 1.0);
    return log_or_special(x, fma(parts.y, 0.301025390625, rest));
}

// Both at the cost of one, for a formula that has both, as every derivative of either does.
fn sine_and_cosine(x: f32) -> vec2<f32> {
    let both = sin_cos(reduce_angle(x));
    return vec2(odd_of(x, both.x), both.y);
}

fn op_sin(x: f32) -> f32 { return sin_f32(x); }
fn op_cos(x: f32) -> f32 { return cos_f32(x); }
fn op_tan(x: f32) -> f32 { return tan_f32(x); }

// sqrt(1 - x^2), with no cancellation near 1.
fn other_side(x: f32) -> f32 { return sqrt_f32((1.0 - x) * (1.0 + x)); }
fn op_asin(x: f32) -> f32 { return op_atan2(x, other_side(x)); }
fn op_acos(x: f32) -> f32 { return op_atan2(other_side(x), x); }
fn op_atan(x: f32) -> f32 { return op_atan2(x, 1.0); }

fn op_sinh(x: f32) -> f32 {
    let t = x * x;
    let series = 1.0 + t * (1.0 / 6.0 + t * (1.0 / 120.0 + t * (1.0 / 5040.0 + t * (1.0 / 362880.0))));
    let grown = scaled_exp(op_abs(x), -1);
    return with_sign(select(grown - 0.25 / grown, x * series, magnitude(x) < 0x3f800000u), sign_bit(x));
}

fn op_cosh(x: f32) -> f32 {
    let grown = scaled_exp(op_abs(x), -1);
    return grown + 0.25 / grown;
}

fn op_tanh(x: f32) -> f32 { return tanh_f32(x); }

// ln(1 + `excess`), or past 2^13, where x^2 + 1 rounds to x^2 and may overflow, ln(2 |x|).
fn area(x: f32, excess: f32) -> f32 {
    let large = magnitude(x) > 0x46000000u;
    return op_log1p(select(excess, op_abs(x), large) - f32(large)) + select(0.0, 0.69314718056, large);
}

fn op_asinh(x: f32) -> f32 {
    return with_sign(area(x, abs(x) + x * x / (1.0 + sqrt(fma(x, x, 1.0)))), sign_bit(x));
}

fn op_acosh(x: f32) -> f32 {
    let excess = max(x - 1.0, 0.0);
    return nan_if(bitcast<i32>(x) < 0x3f800000, area(x, excess + sqrt_f32(excess * (excess + 2.0))));
}

fn op_atanh(x: f32) -> f32 {
    let size = 0.5 * op_log1p(div_f32(2.0 * abs(x), 1.0 - abs(x)));
    return nan_if(magnitude(x) > 0x3f800000u, with_sign(size, sign_bit(x)));
}

fn op_erf(x: f32) -> f32 { return erf_f32(x); }

// The exponential would magnify the rounding of x^2, so the square is of a short head, and the rest follows.
fn op_erfc(x: f32) -> f32 {
    let z = min(abs(x), 11.0);
    let head = from_bits(bitcast<u32>(z) & 0xfffff000u);
    let tail = scaled_erfc(z) * exp((head - z) * (head + z)) * exp_f32(-head * head);
    let size = select(tail, 1.0, magnitude(x) < 0x32000000u);
    return nan_if(is_nan(x), select(size, 2.0 - size, sign_bit(x) != 0u));
}
