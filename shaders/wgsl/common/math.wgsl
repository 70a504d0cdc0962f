// Float functions that give one answer on every back end.
//
// WGSL lets a compiler assume that there are no NaNs or infinities, leaves `pow`, `sqrt` and `log` undefined
// outside their domains, bounds `sin` only on [-pi, pi], and bounds `log` near 1 only absolutely. So special
// values are found and made through their bits, and the weak built-ins are replaced. Subnormal values may count
// as zero, as the hardware has it.

const SIGN_BIT = 0x80000000u;
const INFINITY_BITS = 0x7f800000u;
const NAN_BITS = 0x7fc00000u;
const LEAST_NORMAL_BITS = 0x00800000u;

// A call is no constant expression, in which a NaN or an infinity would be an error.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn magnitude(x: f32) -> u32 { return bitcast<u32>(x) & ~SIGN_BIT; }
fn sign_bit(x: f32) -> u32 { return bitcast<u32>(x) & SIGN_BIT; }
fn is_nan(x: f32) -> bool { return magnitude(x) > INFINITY_BITS; }
fn is_finite(x: f32) -> bool { return magnitude(x) < INFINITY_BITS; }
fn is_zero(x: f32) -> bool { return magnitude(x) < LEAST_NORMAL_BITS; }
fn is_normal(x: f32) -> bool { return bitcast<u32>(x) * 2u - 2u * LEAST_NORMAL_BITS < 2u * (INFINITY_BITS - LEAST_NORMAL_BITS); }
fn either_nan(a: f32, b: f32) -> bool { return max(magnitude(a), magnitude(b)) > INFINITY_BITS; }
fn with_sign(x: f32, sign: u32) -> f32 { return from_bits(magnitude(x) | sign); }
fn nan_if(condition: bool, x: f32) -> f32 { return from_bits(select(bitcast<u32>(x), NAN_BITS, condition)); }

fn min_f32(a: f32, b: f32) -> f32 { return nan_if(either_nan(a, b), min(a, b)); }
fn max_f32(a: f32, b: f32) -> f32 { return nan_if(either_nan(a, b), max(a, b)); }

// The hardware multiplies by an approximate reciprocal. One correction makes exact quotients exact. It is
// added by `fma`: given `+`, NVIDIA's compiler factors the reciprocal out, and the correction is rounded away.
fn finite_quotient(a: f32, b: f32) -> f32 {
    let rough = a / b;
    return fma(fma(-rough, b, a), 1.0 / b, rough);
}

fn div_f32(a: f32, b: f32) -> f32 {
    let better = finite_quotient(a, b);
    return select(a / b, better, is_normal(better));
}

fn sqrt_f32(x: f32) -> f32 {
    let rough = sqrt(x);
    let better = fma(fma(-rough, rough, x), 0.5 / rough, rough);
    return nan_if((sign_bit(x) != 0u) & !is_zero(x), select(rough, better, is_finite(better)));
}

fn rsqrt_f32(x: f32) -> f32 { return div_f32(1.0, sqrt_f32(x)); }

// x * 2^e for |e| up to 252, which no one float reaches.
fn scale_by_two(x: f32, e: i32) -> f32 {
    let half = e >> 1u;
    return x * from_bits(bitcast<u32>(half + 127) << 23u) * from_bits(bitcast<u32>(e - half + 127) << 23u);
}

// e^x * 2^more, for `more` of 0 or -1. The built-in's error grows with |x|, so multiples of ln 2 come out first.
// Its leading part has so few bits that the product is exact, fused or not; the clamp keeps a compiler from
// joining the two parts again.
fn scaled_exp(x: f32, more: i32) -> f32 {
    let twos = round(clamp(x, -104.0, 90.0) * 1.44269504089);
    let rest = fma(twos, 2.12194440e-4, clamp(fma(twos, -0.693359375, x), -1.0, 1.0));
    let overflows = x > 88.72284 - 0.69314718056 * f32(more);
    let value = select(scale_by_two(exp(rest), i32(twos) + more), from_bits(INFINITY_BITS), overflows);
    return nan_if(is_nan(x), select(value, 0.0, x < -104.0));
}

fn exp_f32(x: f32) -> f32 { return scaled_exp(x, 0); }

// ln m for m in [sqrt(1/2), sqrt(2)], given s = (m - 1) / (m + 1): the series of 2 atanh(s).
fn log_series(s: f32) -> f32 {
    let t = s * s;
    return 2.0 * s + s * t * (2.0 / 3.0 + t * (2.0 / 5.0 + t * (2.0 / 7.0 + t * (2.0 / 9.0))));
}

// Splits a positive x as m * 2^e with m in [sqrt(1/2), sqrt(2)), and gives (ln m, e).
fn log_parts(x: f32) -> vec2<f32> {
    let e = bitcast<i32>(magnitude(x) - 0x3f3504f3u) >> 23u;
    let m = from_bits(magnitude(x) - (bitcast<u32>(e) << 23u));
    return vec2(log_series(finite_quotient(m - 1.0, m + 1.0)), f32(e));
}

// The logarithm of x to any base, given its `value` for a positive, finite x.
fn log_or_special(x: f32, value: f32) -> f32 {
    let defined = nan_if(sign_bit(x) != 0u, select(x, value, is_finite(x)));
    return select(defined, from_bits(SIGN_BIT | INFINITY_BITS), is_zero(x));
}

fn log_f32(x: f32) -> f32 {
    let parts = log_parts(x);
    return log_or_special(x, fma(parts.y, 0.69314718056, parts.x));
}

// As C's `pow`. Small whole exponents go by squaring, which keeps exact results exact.
fn pow_f32(x: f32, y: f32) -> f32 {
    if is_zero(y) | (bitcast<u32>(x) == 0x3f800000u) { return 1.0; }
    if either_nan(x, y) { return from_bits(NAN_BITS); }
    let whole = trunc(y) == y;
    let odd = whole & is_finite(y) & (trunc(0.5 * y) != 0.5 * y);
    let base = abs(x);
    var size = 1.0;
    if is_zero(x) | !is_finite(x) | !is_finite(y) {
        size = select(from_bits(select(0u, INFINITY_BITS, (base > 1.0) == (y > 0.0))), 1.0, base == 1.0);
    } else if (x < 0.0) & !whole {
        return from_bits(NAN_BITS);
    } else if whole & (abs(y) <= 16.0) {
        var square = base;
        for (var bits = u32(abs(y)); bits != 0u; bits >>= 1u) {
            size = select(size, size * square, (bits & 1u) != 0u);
            square *= square;
        }
        size = select(size, div_f32(1.0, size), y < 0.0);
    } else {
        // The exponent's whole part is split off before it can swamp the fraction.
        let parts = log_parts(base);
        let low = y * parts.x * 1.44269504089;
        let total = fma(y, parts.y, low);
        let scale = round(clamp(total, -250.0, 250.0));
        // `fma` need not be fused, so `y` goes in two pieces, whose products with the exponent are exact.
        // The inner clamp changes no value that is used, but keeps a compiler from joining the pieces again.
        let head = from_bits(bitcast<u32>(y) & 0xfffff000u);
        let most = clamp(head * parts.y - scale, -1024.0, 1024.0);
        let rest = clamp(most + fma(y - head, parts.y, low), -2.0, 2.0);
        size = scale_by_two(exp2(select(rest, 0.0, abs(total) > 250.0)), i32(scale));
    }
    return with_sign(size, select(0u, sign_bit(x), odd));
}

// The high word of a * b, for `a` below 2^24.
fn multiply_high(a: u32, b: u32) -> u32 {
    let middle = (a & 0xffffu) * (b >> 16u) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let across = (a >> 16u) * (b & 0xffffu) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (across >> 16u);
}

struct Angle {
    // In [-pi/4, pi/4], or NaN for an angle that is not finite.
    rest: f32,
    quarter_turns: u32,
}

// Reduces |x| in integers, which no compiler reassociates and which serve at any size: the mantissa times the
// 96 bits of 2/pi that matter at its exponent gives the quarter turns and their fraction.
fn reduce_large_angle(x: f32) -> Angle {
    var two_over_pi = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
    let mantissa = (magnitude(x) & 0x7fffffu) | 0x800000u;
    let skip = clamp(magnitude(x) >> 23u, 126u, 254u) - 120u;
    let word = skip / 32u;
    let shift = skip % 32u;
    let window = (vec3(two_over_pi[word], two_over_pi[word + 1u], two_over_pi[word + 2u]) << vec3(shift))
        | ((vec3(two_over_pi[word + 1u], two_over_pi[word + 2u], two_over_pi[word + 3u]) >> vec3(1u)) >> vec3(31u - shift));
    let carried = multiply_high(mantissa, window.z);
    let low = mantissa * window.y + carried;
    let high = mantissa * window.x + multiply_high(mantissa, window.y) + u32(low < carried);
    let fraction = f32(bitcast<i32>((high << 2u) | (low >> 30u))) + f32(low << 2u) * 0x1p-32f;
    return Angle(nan_if(!is_finite(x), fraction * (1.57079632679 * 0x1p-32)), (high + 0x20000000u) >> 30u);
}

// Reduces |x|. Up to 255 quarter turns come out in three parts, the first two so short that their multiples are
// exact, fused or not. Each `min` changes no value, but keeps a compiler from joining the parts again.
fn reduce_angle(x: f32) -> Angle {
    if magnitude(x) > 0x43c80000u { return reduce_large_angle(x); }
    let turns = round(abs(x) * 0.63661977237);
    let rough = min(fma(turns, -0x1.922p0f, abs(x)), 1.0);
    let close = min(fma(turns, 0x1.2aeep-18f, rough), 1.0);
    return Angle(fma(turns, 0x1.e973dcp-35f, close), u32(turns));
}

// The sine and cosine of a reduced angle, by their series.
fn sin_cos(angle: Angle) -> vec2<f32> {
    let r = angle.rest;
    let t = r * r;
    let s = r + r * t * (-1.0 / 6.0 + t * (1.0 / 120.0 + t * (-1.0 / 5040.0 + t * (1.0 / 362880.0))));
    let c = 1.0 + t * (-0.5 + t * (1.0 / 24.0 + t * (-1.0 / 720.0 + t * (1.0 / 40320.0))));
    let turned = select(vec2(s, c), vec2(c, -s), (angle.quarter_turns & 1u) != 0u);
    return select(turned, -turned, (angle.quarter_turns & 2u) != 0u);
}

fn odd_of(x: f32, value: f32) -> f32 { return from_bits(bitcast<u32>(value) ^ sign_bit(x)); }
fn sin_f32(x: f32) -> f32 { return odd_of(x, sin_cos(reduce_angle(x)).x); }
fn cos_f32(x: f32) -> f32 { return sin_cos(reduce_angle(x)).y; }

fn tan_f32(x: f32) -> f32 {
    let both = sin_cos(reduce_angle(x));
    return odd_of(x, both.x / both.y);
}

// Near 0 the closed form cancels, so a Pade form takes over. The clamp keeps `exp` finite.
fn tanh_f32(x: f32) -> f32 {
    let t = x * x;
    let near = abs(x) < 0.6;
    let grown = exp(2.0 * min(abs(x), 10.0));
    let taken = select(2.0, t * (35.0 + t), near) / select(grown + 1.0, 105.0 + t * (45.0 + t), near);
    return nan_if(is_nan(x), with_sign(select(1.0, abs(x), near) * (1.0 - taken), sign_bit(x)));
}

// erfc(z) exp(z^2) for z >= 0. Over t = 1 / (1 + z / 2) it is smooth, and the polynomial is its least-squares
// fit for z up to 10 at Chebyshev nodes, within 5e-08 of it.
fn scaled_erfc(z: f32) -> f32 {
    let t = 1.0 / fma(0.5, z, 1.0);
    let u = t - 0.5;
    var scaled = -6.010870773e-02;
    scaled = fma(scaled, u, 4.901126971e-02);
    scaled = fma(scaled, u, 9.547082169e-02);
    scaled = fma(scaled, u, -1.031425092e-01);
    scaled = fma(scaled, u, -1.718709730e-01);
    scaled = fma(scaled, u, 1.457494192e-01);
    scaled = fma(scaled, u, 5.589391406e-01);
    scaled = fma(scaled, u, 6.871608430e-01);
    scaled = fma(scaled, u, 5.107913723e-01);
    return t * scaled;
}

// erfc(z) for z >= 0, accurate relative to its size.
fn erfc_positive(z: f32) -> f32 { return select(scaled_erfc(z) * exp(-z * z), 0.0, z > 10.0); }

fn erf_f32(x: f32) -> f32 {
    let t = x * x;
    let series = 1.0 + t * (-1.0 / 3.0 + t * (1.0 / 10.0 + t * (-1.0 / 42.0 + t * (1.0 / 216.0 + t * (-1.0 / 1320.0 + t * (1.0 / 9360.0))))));
    let size = select(1.0 - erfc_positive(abs(x)), 1.12837916710 * x * series, abs(x) < 0.6);
    return nan_if(is_nan(x), with_sign(size, sign_bit(x)));
}

// The exact remainder of |a| by |b|, both finite and normal: long division of the mantissas, 8 bits a turn.
fn exact_remainder(a: f32, b: f32) -> f32 {
    if magnitude(a) < magnitude(b) { return abs(a); }
    let divisor = (magnitude(b) & 0x7fffffu) | 0x800000u;
    var rest = ((magnitude(a) & 0x7fffffu) | 0x800000u) % divisor;
    for (var left = i32(magnitude(a) >> 23u) - i32(magnitude(b) >> 23u); left > 0; left -= 8) {
        rest = (rest << u32(min(left, 8))) % divisor;
    }
    return f32(rest) * 0x1p-23f * from_bits(magnitude(b) & INFINITY_BITS);
}

// Python's `%`: the result has the sign of `b`.
fn rem_f32(a: f32, b: f32) -> f32 {
    if !is_finite(a) | is_nan(b) | is_zero(b) { return from_bits(NAN_BITS); }
    let rest = exact_remainder(a, b);
    return with_sign(select(rest, abs(b) - rest, (sign_bit(a) != sign_bit(b)) & !is_zero(rest)), sign_bit(b));
}

// Python's `//`, which agrees with `rem_f32` where the rounded quotient would not.
fn floor_div_f32(a: f32, b: f32) -> f32 {
    if is_zero(b) { return a / b; }
    if !is_finite(a) | is_nan(b) { return from_bits(NAN_BITS); }
    let rest = exact_remainder(a, b);
    let sign = sign_bit(a) ^ sign_bit(b);
    return with_sign(round(div_f32(abs(a) - rest, abs(b))) + f32((sign != 0u) & !is_zero(rest)), sign);
}
