// Every type of element as a number.

fn decode_wide(kind: u32, bits: vec2<u32>) -> Number {
    if kind == {{ Element::F64.code() }}u { return bits; }
    if kind == {{ Element::I64.code() }}u { return pack(of_signed(bits)); }
    return pack(of_whole(bits));
}

// The element in the low bits of `bits`.
fn decode(kind: u32, bits: u32) -> Number {
    if kind == {{ Element::Bf16.code() }}u { return widen(bits << 16u); }
    if kind == {{ Element::F16.code() }}u {
        let exponent = (bits >> 10u) & 31u;
        let sign = (bits << 16u) & SIGN;
        if exponent == 31u { return Number(0u, sign | 0x7ff00000u | (bits & 0x3ffu)); }
        return scaled_whole((bits & 0x3ffu) | (min(exponent, 1u) << 10u), i32(max(exponent, 1u)) - 25, sign);
    }
    let spare = 32u - (8u << (kind & 3u));
    if (kind & ~3u) == {{ Element::U8.code() }}u { return scaled_whole((bits << spare) >> spare, 0, 0u); }
    let signed = bitcast<i32>(bits << spare) >> spare;
    return scaled_whole(bitcast<u32>(abs(signed)), 0, bitcast<u32>(signed) & SIGN);
}
