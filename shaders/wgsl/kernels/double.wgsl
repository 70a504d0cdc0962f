// The operations on f64. Drivers have its arithmetic and square root but no other functions, so the exponential and
// the logarithm are series here, good to two units in the last place. Special values go by their bits, as for f32.
// Needs `long.wgsl`.

const INFINITY_HIGH = 0x7ff00000u;
const NAN_HIGH = 0x7ff80000u;
// ln 2 in two parts. The first has so few bits that its multiples are exact.
const LN2_HEAD = 0.6931471803691238lf;
const LN2_TAIL = 1.9082149292705877e-10lf;

// The `|` keeps it from being a constant expression, and keeps a compiler from regrouping across it.
fn f64_from_words(words: Long) -> f64 { return bitcast<f64>(u64(words.x | (p.groups >> 31u)) | (u64(words.y) << 32u)); }
fn words_of(x: f64) -> Long { return vec2(u32(bitcast<u64>(x)), u32(bitcast<u64>(x) >> 32u)); }
fn sealed_f64(x: f64) -> f64 { return f64_from_words(words_of(x)); }
fn size_words(x: f64) -> Long { return words_of(x) & vec2(0xffffffffu, ~SIGN_BIT); }
fn is_nan_f64(x: f64) -> bool { return below_unsigned(vec2(0u, INFINITY_HIGH), size_words(x)); }
fn is_finite_f64(x: f64) -> bool { return size_words(x).y < INFINITY_HIGH; }
fn either_nan_f64(a: f64, b: f64) -> bool { return is_nan_f64(a) | is_nan_f64(b); }
fn nan_if_f64(condition: bool, x: f64) -> f64 { return f64_from_words(select(words_of(x), vec2(0u, NAN_HIGH), condition)); }
fn sign_of(x: f64) -> u32 { return words_of(x).y & SIGN_BIT; }
fn signed_f64(x: f64, sign: u32) -> f64 { return f64_from_words(size_words(x) | vec2(0u, sign)); }
fn power_of_two(exponent: i32) -> f64 { return f64_from_words(vec2(0u, bitcast<u32>(exponent + 1023) << 20u)); }

fn add_f64(a: f64, b: f64) -> f64 { return a + b; }
fn sub_f64(a: f64, b: f64) -> f64 { return a - b; }
fn mul_f64(a: f64, b: f64) -> f64 { return a * b; }
fn div_f64(a: f64, b: f64) -> f64 { return a / b; }
fn min_f64(a: f64, b: f64) -> f64 { return nan_if_f64(either_nan_f64(a, b), min(a, b)); }
fn max_f64(a: f64, b: f64) -> f64 { return nan_if_f64(either_nan_f64(a, b), max(a, b)); }
fn eq_f64(a: f64, b: f64) -> u32 { return u32((a == b) & !either_nan_f64(a, b)); }
fn ne_f64(a: f64, b: f64) -> u32 { return 1u - eq_f64(a, b); }
fn lt_f64(a: f64, b: f64) -> u32 { return u32((a < b) & !either_nan_f64(a, b)); }
fn le_f64(a: f64, b: f64) -> u32 { return u32((a <= b) & !either_nan_f64(a, b)); }
fn neg_f64(x: f64) -> f64 { return signed_f64(x, sign_of(x) ^ SIGN_BIT); }
fn abs_f64(x: f64) -> f64 { return signed_f64(x, 0u); }
fn sign_f64(x: f64) -> f64 { return nan_if_f64(is_nan_f64(x), f64(i32(x > 0.0) - i32(x < 0.0))); }
fn relu_f64(x: f64) -> f64 { return max_f64(x, 0.0); }
fn floor_f64(x: f64) -> f64 { return floor(x); }
fn ceil_f64(x: f64) -> f64 { return ceil(x); }
fn round_f64(x: f64) -> f64 { return round(x); }
fn trunc_f64(x: f64) -> f64 { return trunc(x); }
fn sqrt_f64(x: f64) -> f64 { return nan_if_f64(x < 0.0, sqrt(x)); }
fn rsqrt_f64(x: f64) -> f64 { return 1.0 / sealed_f64(sqrt_f64(x)); }

// e^r - 1 for |r| up to ln 2 / 2.
fn grown_series(r: f64) -> f64 {
    var sum = 0.0lf;
    {%- for n in (2..15).rev() %}
    sum = (sum + 1.0) * r * (1.0lf / {{n}}.0lf);
    {%- endfor %}
    return fma(sum, r, r);
}

fn exp_f64(x: f64) -> f64 {
    let bounded = clamp(x, -750.0lf, 712.0lf);
    let twos = round(bounded * 1.4426950408889634lf);
    let rest = fma(twos, -LN2_TAIL, sealed_f64(fma(twos, -LN2_HEAD, bounded)));
    let half = i32(twos) >> 1u;
    let grown = sealed_f64(sealed_f64(1.0 + grown_series(rest)) * power_of_two(half));
    return nan_if_f64(is_nan_f64(x), grown * power_of_two(i32(twos) - half));
}

// With x = m 2^e for m about 1, ln m is the series of 2 atanh((m - 1) / (m + 1)).
fn log_f64(x: f64) -> f64 {
    let subnormal = size_words(x).y < 0x100000u;
    let words = size_words(select(x, x * power_of_two(54), subnormal));
    let e = bitcast<i32>(words.y - 0x3fe6a09eu) >> 20u;
    let m = f64_from_words(words - vec2(0u, bitcast<u32>(e) << 20u));
    let s = sealed_f64(m - 1.0) / sealed_f64(m + 1.0);
    var sum = 0.0lf;
    {%- for n in (1..12).rev() %}
    sum = (sum + 2.0lf / {{2 * n + 1}}.0lf) * s * s;
    {%- endfor %}
    let twos = f64(e - select(0, 54, subnormal));
    let value = fma(twos, LN2_HEAD, sealed_f64(fma(twos, LN2_TAIL, fma(sum, s, 2.0 * s))));
    let defined = nan_if_f64(sign_of(x) != 0u, select(x, value, is_finite_f64(x)));
    return select(defined, f64_from_words(vec2(0u, SIGN_BIT | INFINITY_HIGH)), f64_to_bool(x) == 0u);
}

fn tanh_f64(x: f64) -> f64 {
    let twice = 2.0 * min(abs(x), 20.0lf);
    let grown = sealed_f64(select(exp_f64(twice) - 1.0, grown_series(twice), twice < 0.34));
    return nan_if_f64(is_nan_f64(x), signed_f64(grown / (grown + 2.0), sign_of(x)));
}

fn sigmoid_f64(x: f64) -> f64 {
    let small = exp_f64(signed_f64(x, SIGN_BIT));
    return select(1.0lf, small, x < 0.0) / (1.0 + small);
}

fn silu_f64(x: f64) -> f64 { return x * sigmoid_f64(x); }
fn gelu_tanh_f64(x: f64) -> f64 { return x * sigmoid_f64(1.5957691216057308lf * x * fma(0.044715lf * x, x, 1.0lf)); }

fn u32_to_f64(x: u32) -> f64 { return f64(x); }
fn i32_to_f64(x: i32) -> f64 { return f64(x); }
fn i64_to_f64(x: Long) -> f64 { return f64(bitcast<i32>(x.y)) * 4294967296.0lf + f64(x.x); }
fn f32_to_f64(x: f32) -> f64 { return f64(sealed_f32(x)); }
fn f64_to_f64(x: f64) -> f64 { return x; }
fn f64_to_f32(x: f64) -> f32 { return f32(sealed_f64(x)); }
fn f64_to_bool(x: f64) -> u32 { return i64_to_bool(size_words(x)); }
fn f64_to_u8(x: f64) -> u32 { return min(f64_to_u32(x), 255u); }
fn f64_to_u32(x: f64) -> u32 { return select(u32(clamp(x, 0.0lf, 4294967295.0lf)), 0u, is_nan_f64(x)); }
fn f64_to_i32(x: f64) -> i32 { return select(i32(clamp(x, -2147483648.0lf, 2147483647.0lf)), 0, is_nan_f64(x)); }

fn f64_to_i64(x: f64) -> Long {
    let high = floor(abs(x) * (1.0lf / 4294967296.0lf));
    let size = vec2(f64_to_u32(abs(x) - high * 4294967296.0lf), f64_to_u32(high));
    return select(saturated_i64((x < 0.0), size, size_words(x).y >= 0x43e00000u), Long(), is_nan_f64(x));
}
