// Doubles on any GPU, from 32-bit integers. Plots need their range and their digits: a time in nanoseconds, a view
// a few units in the last place wide, a sum of 10^12 values. Integers also round alike everywhere, and no driver
// regroups them.

// The bits of an f64, low word first. The same pair of words also serves as a u64.
alias Number = vec2<u32>;

const SIGN = 0x80000000u;
const NONE = 0xffffffffu;
const ZERO = Number(0u, 0u);
const MISSING = Number(0u, 0x7ff80000u);

fn is_finite(n: Number) -> bool { return (n.y & 0x7ff00000u) != 0x7ff00000u; }
fn is_zero(n: vec2<u32>) -> bool { return (n.x | n.y) == 0u; }
fn negated(n: Number) -> Number { return Number(n.x, n.y ^ SIGN); }
fn magnitude(n: Number) -> Number { return Number(n.x, n.y & ~SIGN); }

fn below(a: vec2<u32>, b: vec2<u32>) -> bool { return a.y < b.y || (a.y == b.y && a.x < b.x); }
fn add64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }

// A u64 that orders as the number does, with -0 as +0.
fn key(n: Number) -> vec2<u32> {
    return select(vec2(n.x, n.y | SIGN), ~n, n.y >= SIGN && !is_zero(magnitude(n)));
}
fn unkey(k: vec2<u32>) -> Number { return select(~k, Number(k.x, k.y ^ SIGN), k.y >= SIGN); }

fn less(a: Number, b: Number) -> bool { return below(key(a), key(b)); }
fn least(a: Number, b: Number) -> Number { return select(a, b, less(b, a)); }
fn greatest(a: Number, b: Number) -> Number { return select(a, b, less(a, b)); }

// `whole` times 2^`power`, which is no subnormal.
fn scaled_whole(whole: u32, power: i32, sign: u32) -> Number {
    if whole == 0u { return Number(0u, sign); }
    let shift = countLeadingZeros(whole);
    let fraction = (whole << shift) << 1u;
    return Number(fraction << 20u, sign | (u32(power + 1054 - i32(shift)) << 20u) | (fraction >> 12u));
}

// From the bits of an f32.
fn widen(bits: u32) -> Number {
    let exponent = (bits >> 23u) & 0xffu;
    if exponent == 0u { return scaled_whole(bits & 0x7fffffu, -149, bits & SIGN); }
    let wide = select(exponent + 896u, 0x7ffu, exponent == 0xffu);
    return Number(bits << 29u, (bits & SIGN) | (wide << 20u) | ((bits & 0x7fffffu) >> 3u));
}

// `digits` times 2^(`exponent` - 1077), in 96 bits of two's complement, low word first. A number takes 55 of them, so
// 2^40 can be added with no normalising. Each is cut at 2^-54 of the largest, and numbers of one binade add exactly.
struct Sum { digits: vec3<u32>, exponent: i32 }

fn add96(a: vec3<u32>, b: vec3<u32>) -> vec3<u32> {
    let carry = u32(a.x + b.x < a.x);
    let middle = a.y + b.y + carry;
    return vec3(a.x + b.x, middle, a.z + b.z + u32(middle < a.y || (carry == 1u && middle == a.y)));
}
fn negate96(a: vec3<u32>) -> vec3<u32> { return add96(~a, vec3(1u, 0u, 0u)); }

// Shifts right by any distance, keeping the sign.
fn right96(a: vec3<u32>, distance: u32) -> vec3<u32> {
    let fill = select(0u, NONE, a.z >= SIGN);
    var v = select(a, vec3(a.yz, fill), distance >= 32u);
    v = select(v, vec3(a.z, fill, fill), distance >= 64u);
    v = select(v, vec3(fill), distance >= 96u);
    let bits = distance & 31u;
    return (v >> vec3(bits)) | ((vec3(v.yz, fill) << vec3(1u)) << vec3(31u - bits));
}

// Shifts left by less than 96.
fn left96(a: vec3<u32>, distance: u32) -> vec3<u32> {
    let v = select(select(a, vec3(0u, a.xy), distance >= 32u), vec3(0u, 0u, a.x), distance >= 64u);
    let bits = distance & 31u;
    return (v << vec3(bits)) | ((vec3(0u, v.xy) >> vec3(1u)) >> vec3(31u - bits));
}

fn exponent_of(n: Number) -> i32 { return i32(max((n.y >> 20u) & 0x7ffu, 1u)); }

fn unpack(n: Number) -> Sum {
    let high = (n.y & 0xfffffu) | select(0x100000u, 0u, (n.y & 0x7ff00000u) == 0u);
    let digits = vec3(n.x << 2u, (high << 2u) | (n.x >> 30u), 0u);
    return Sum(select(digits, negate96(digits), n.y >= SIGN), exponent_of(n));
}

fn plus(a: Sum, b: Sum) -> Sum {
    let swap = a.exponent < b.exponent;
    let small = right96(select(b.digits, a.digits, swap), u32(abs(a.exponent - b.exponent)));
    return Sum(add96(select(a.digits, b.digits, swap), small), max(a.exponent, b.exponent));
}

fn minus(a: Number, b: Number) -> Sum { return plus(unpack(a), unpack(negated(b))); }

// A u64, and an i64.
fn of_whole(n: vec2<u32>) -> Sum { return Sum(vec3(n, 0u), 1077); }
fn of_signed(n: vec2<u32>) -> Sum { return Sum(vec3(n, select(0u, NONE, n.y >= SIGN)), 1077); }

// The magnitude of `s`, with its first digit in bit 94. Zero keeps no digits.
fn normal(s: Sum) -> Sum {
    let d = select(s.digits, negate96(s.digits), s.digits.z >= SIGN);
    let zeros = countLeadingZeros(d);
    let shift = select(select(zeros.x + 64u, zeros.y + 32u, d.y != 0u), zeros.z, d.z != 0u) - 1u;
    return Sum(left96(d, shift), s.exponent - i32(shift));
}

// The nearest number, with ties to even, or `MISSING` if it is too large.
fn pack(s: Sum) -> Number {
    let n = normal(s);
    if n.digits.z == 0u { return ZERO; }
    let exponent = n.exponent + 40;
    if exponent >= 2047 { return MISSING; }
    let d = right96(n.digits, u32(max(1 - exponent, 0)));
    let kept = vec2((d.y >> 10u) | (d.z << 22u), d.z >> 10u);
    let up = (d.y & 0x200u) != 0u && ((d.y & 0x5ffu) | d.x) != 0u;
    // The leading digit, and any carry from rounding, add to the exponent.
    let bits = add64(kept, vec2(u32(up), u32(max(exponent - 1, 0)) << 20u));
    return select(MISSING, Number(bits.x, bits.y | (s.digits.z & SIGN)), is_finite(bits));
}

// `s` over a `count` that is not zero, rounded once, by long division.
fn quotient(s: Sum, count: vec2<u32>) -> Number {
    let top = normal(s);
    let bottom = normal(of_whole(count));
    let subtrahend = negate96(right96(bottom.digits, 1u));
    var rest = right96(top.digits, 1u);
    var digits = vec2(0u);
    for (var step = 0u; step < 56u; step++) {
        let reduced = add96(rest, subtrahend);
        let fits = reduced.z < SIGN;
        digits = vec2((digits.x << 1u) | u32(fits), (digits.y << 1u) | (digits.x >> 31u));
        rest = select(rest, reduced, fits);
        rest = add96(rest, rest);
    }
    digits.x |= u32(any(rest != vec3(0u)));
    let size = pack(Sum(vec3(digits, 0u), top.exponent - bottom.exponent + 1022));
    return select(size, negated(size), s.digits.z >= SIGN);
}

// `fraction` times 2^`exponent`: the digits of an f32 with the range of an f64. The fraction is 0, or 1 to 2 in size.
struct Rough { fraction: f32, exponent: i32 }

fn rough(s: Sum) -> Rough {
    let n = normal(s);
    let size = f32(n.digits.z) * 0x1p-30f;
    return Rough(select(size, -size, s.digits.z >= SIGN), n.exponent - 983);
}

// `fraction` times 2^`exponent`, held within the range of f32.
fn narrow(fraction: f32, exponent: i32) -> f32 {
    return fraction * bitcast<f32>(u32(clamp(exponent, -60, 60) + 127) << 23u);
}

// `a` over `b`, which is not zero.
fn ratio(a: Sum, b: Sum) -> f32 {
    let top = rough(a);
    let bottom = rough(b);
    return narrow(top.fraction / bottom.fraction, top.exponent - bottom.exponent);
}

// log2(a / b) of positive numbers, with a small relative error however near they are.
fn log_ratio(a: Number, b: Number) -> f32 {
    let excess = ratio(minus(a, b), unpack(b));
    if abs(excess) < 0.25 {
        let z = excess / (2.0 + excess);
        let square = z * z;
        return 2.8853901 * z * (1.0 + square * (1.0 / 3.0 + square * (0.2 + square / 7.0)));
    }
    let top = rough(unpack(a));
    let bottom = rough(unpack(b));
    return f32(top.exponent - bottom.exponent) + log2(top.fraction / bottom.fraction);
}
