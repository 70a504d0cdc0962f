// 16- and 8-bit values, packed two and four to a word, the first in the low bits. Needs `math.wgsl`.
//
// `pack2x16float` may truncate and leaves overflow undefined, and compilers drop a conversion to f16 and back,
// so rounding is done here on the bits: to nearest, ties to even, overflowing to infinity.

fn round_f16(x: f32) -> f32 {
    let size = magnitude(x);
    let normal = (size + 0xfffu + ((size >> 13u) & 1u)) & ~0x1fffu;
    let subnormal = bitcast<u32>(round(abs(x) * 0x1p24f) * 0x1p-24f);
    let finite = select(normal, subnormal, size < 0x38800000u);
    return from_bits(select(finite, max(size, INFINITY_BITS), size >= 0x477ff000u) | sign_bit(x));
}

fn f16_bits(x: f32) -> u32 {
    let size = magnitude(x);
    let normal = (size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u;
    let finite = select(normal, u32(round(min(abs(x), 1.0) * 0x1p24f)), size < 0x38800000u);
    return select(finite, select(0x7c00u, 0x7e00u, is_nan(x)), size >= 0x477ff000u) | (sign_bit(x) >> 16u);
}

// Element `at` of an array, given the word that holds it.
fn unpack_f16(word: u32, at: u32) -> f32 { return unpack2x16float(word >> (at % 2u * 16u)).x; }
fn unpack_bool(word: u32, at: u32) -> u32 { return u32(((word >> (at % 4u * 8u)) & 0xffu) != 0u); }

fn unpack4_f16(words: vec2<u32>) -> vec4<f32> { return vec4(unpack2x16float(words.x), unpack2x16float(words.y)); }
fn unpack4_bool(word: u32) -> vec4<u32> { return min((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu), vec4(1u)); }

fn pack4_f16(v: vec4<f32>) -> vec2<u32> {
    return vec2(f16_bits(v.x) | (f16_bits(v.y) << 16u), f16_bits(v.z) | (f16_bits(v.w) << 16u));
}
fn pack4_bool(v: vec4<u32>) -> u32 { return v.x | (v.y << 8u) | (v.z << 16u) | (v.w << 24u); }

// A bf16 is the upper half of an f32, so it rounds by a carry, which must not turn a NaN into an infinity.
fn bf16_bits(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    return select(bits + 0x7fffu + ((bits >> 16u) & 1u), bits | NAN_BITS, is_nan(x)) >> 16u;
}

fn round_bf16(x: f32) -> f32 { return from_bits(bf16_bits(x) << 16u); }
fn unpack_bf16(word: u32, at: u32) -> f32 { return from_bits((word >> (at % 2u * 16u)) << 16u); }

fn unpack4_bf16(words: vec2<u32>) -> vec4<f32> {
    return bitcast<vec4<f32>>(vec4(words.x << 16u, words.x & 0xffff0000u, words.y << 16u, words.y & 0xffff0000u));
}

fn pack4_bf16(v: vec4<f32>) -> vec2<u32> {
    return vec2(bf16_bits(v.x) | (bf16_bits(v.y) << 16u), bf16_bits(v.z) | (bf16_bits(v.w) << 16u));
}

fn bool_bits(x: u32) -> u32 { return x; }
fn u8_bits(x: u32) -> u32 { return x & 0xffu; }
fn round_u8(x: u32) -> u32 { return u8_bits(x); }
fn unpack_u8(word: u32, at: u32) -> u32 { return u8_bits(word >> (at % 4u * 8u)); }
fn unpack4_u8(word: u32) -> vec4<u32> { return (vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu); }
fn pack4_u8(v: vec4<u32>) -> u32 { return pack4_bool(v & vec4(0xffu)); }
