// The operations on i64, which is two words, the low one first. Few adapters have 64-bit integers and no browser
// does; and hardware that has them also works on two words, so all devices take this one path.

alias Long = vec2<u32>;

fn is_negative_i64(x: Long) -> bool { return x.y >= SIGN_BIT; }
fn below_unsigned(a: Long, b: Long) -> bool { return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x)); }

fn add_i64(a: Long, b: Long) -> Long { return a + b + vec2(0u, u32(a.x + b.x < a.x)); }
fn sub_i64(a: Long, b: Long) -> Long { return a - b - vec2(0u, u32(a.x < b.x)); }

fn mul_i64(a: Long, b: Long) -> Long {
    let middle = (a.x & 0xffffu) * (b.x >> 16u) + (((a.x & 0xffffu) * (b.x & 0xffffu)) >> 16u);
    let across = (a.x >> 16u) * (b.x & 0xffffu) + (middle & 0xffffu);
    let carried = (a.x >> 16u) * (b.x >> 16u) + (middle >> 16u) + (across >> 16u);
    return vec2(a.x * b.x, carried + a.x * b.y + a.y * b.x);
}

fn eq_i64(a: Long, b: Long) -> u32 { return u32(all(a == b)); }
fn ne_i64(a: Long, b: Long) -> u32 { return u32(any(a != b)); }
fn lt_i64(a: Long, b: Long) -> u32 { return u32(below_unsigned(a ^ vec2(0u, SIGN_BIT), b ^ vec2(0u, SIGN_BIT))); }
fn le_i64(a: Long, b: Long) -> u32 { return 1u - lt_i64(b, a); }
fn min_i64(a: Long, b: Long) -> Long { return select(a, b, lt_i64(b, a) != 0u); }
fn max_i64(a: Long, b: Long) -> Long { return select(a, b, lt_i64(a, b) != 0u); }
fn and_i64(a: Long, b: Long) -> Long { return a & b; }
fn or_i64(a: Long, b: Long) -> Long { return a | b; }
fn xor_i64(a: Long, b: Long) -> Long { return a ^ b; }
fn neg_i64(x: Long) -> Long { return sub_i64(Long(), x); }
fn abs_i64(x: Long) -> Long { return select(x, neg_i64(x), is_negative_i64(x)); }
fn relu_i64(x: Long) -> Long { return select(x, Long(), is_negative_i64(x)); }
fn sign_i64(x: Long) -> Long { return select(vec2(i64_to_bool(x), 0u), Long(0xffffffffu), is_negative_i64(x)); }

// The quotient rounded down and its remainder, in one vector; zeros for a divisor of 0.
fn divide_i64(a: Long, b: Long) -> vec4<u32> {
    if all(b == Long()) { return vec4(0u); }
    let divisor = abs_i64(b);
    var quotient = abs_i64(a);
    var rest = Long();
    if (quotient.y | divisor.y) == 0u {
        rest.x = quotient.x % divisor.x;
        quotient.x /= divisor.x;
    } else {
        // Long division: the dividend's bits leave at the top as the quotient's enter at the bottom.
        for (var bit = 0u; bit < 64u; bit++) {
            rest = (rest << vec2(1u)) | (vec2(quotient.y, rest.x) >> vec2(31u));
            let fits = !below_unsigned(rest, divisor);
            quotient = (quotient << vec2(1u)) | vec2(u32(fits), quotient.x >> 31u);
            rest = select(rest, sub_i64(rest, divisor), fits);
        }
    }
    if is_negative_i64(a ^ b) {
        let inexact = any(rest != Long());
        quotient = select(neg_i64(quotient), ~quotient, inexact);
        rest = select(rest, sub_i64(divisor, rest), inexact);
    }
    return vec4(quotient, select(rest, neg_i64(rest), is_negative_i64(b)));
}

fn floor_div_i64(a: Long, b: Long) -> Long { return divide_i64(a, b).xy; }
fn rem_i64(a: Long, b: Long) -> Long { return divide_i64(a, b).zw; }

fn pow_i64(base: Long, exponent: Long) -> Long {
    if is_negative_i64(exponent) & any(abs_i64(base) != vec2(1u, 0u)) { return Long(); }
    var power = vec2(1u, 0u);
    var square = base;
    for (var bits = exponent; any(bits != Long()); bits = (bits >> vec2(1u)) | vec2(bits.y << 31u, 0u)) {
        power = select(power, mul_i64(power, square), (bits.x & 1u) != 0u);
        square = mul_i64(square, square);
    }
    return power;
}

fn u32_to_i64(x: u32) -> Long { return vec2(x, 0u); }
fn i32_to_i64(x: i32) -> Long { return bitcast<Long>(vec2(x, x >> 31u)); }
fn i64_to_i64(x: Long) -> Long { return x; }
fn i64_to_u32(x: Long) -> u32 { return x.x; }
fn i64_to_i32(x: Long) -> i32 { return bitcast<i32>(x.x); }
fn i64_to_bool(x: Long) -> u32 { return u32((x.x | x.y) != 0u); }

// The top 32 bits, with the last set if any below them is, round as all 64 would.
fn i64_to_f32(x: Long) -> f32 {
    let size = abs_i64(x);
    let zeros = countLeadingZeros(size.y) & 31u;
    let top = (size.y << zeros) | ((size.x >> 1u) >> (31u - zeros)) | u32((size.x << zeros) != 0u);
    return with_sign(select(f32(top) * from_bits((159u - zeros) << 23u), f32(size.x), size.y == 0u), x.y & SIGN_BIT);
}

// The integer of a float's sign and the two words of its size, which `overflows` where that is 2^63 or more.
fn saturated_i64(negative: bool, size: Long, overflows: bool) -> Long {
    let limit = select(vec2(0xffffffffu, ~SIGN_BIT), vec2(0u, SIGN_BIT), negative);
    return select(select(size, neg_i64(size), negative), limit, overflows);
}

fn f32_to_i64(x: f32) -> Long {
    let high = floor(min(abs(x), 0x1p63f) * 0x1p-32f);
    let size = vec2(f32_to_u32(abs(x) - high * 0x1p32f), u32(high));
    return select(saturated_i64((x < 0.0), size, magnitude(x) >= 0x5f000000u), Long(), is_nan(x));
}

{% include "kernels/rank.wgsl" %}

fn rank_i32(x: i32, place: u32, greatest: bool) -> vec2<u32> { return vec2(~place, bitcast<u32>(select(~x, x, greatest))); }
fn rank_u32(x: u32, place: u32, greatest: bool) -> vec2<u32> { return rank_i32(order_of_unsigned(x), place, greatest); }

fn rank_f32(x: f32, place: u32, greatest: bool) -> vec2<u32> {
    return rank_i32(order_of_float(bitcast<u32>(x) ^ select(SIGN_BIT, 0u, greatest)), place, true);
}
