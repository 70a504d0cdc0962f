// Counter-based random numbers: Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, 2011). It needs
// only adds, rotations and xors, where Philox needs the wide multiply that WGSL lacks. Needs `math.wgsl`.

fn threefry_round(x: vec2<u32>, rotation: u32) -> vec2<u32> {
    let sum = x.x + x.y;
    return vec2(sum, ((x.y << rotation) | (x.y >> (32u - rotation))) ^ sum);
}

fn threefry_rounds(x: vec2<u32>, by: vec4<u32>) -> vec2<u32> {
    return threefry_round(threefry_round(threefry_round(threefry_round(x, by.x), by.y), by.z), by.w);
}

fn threefry(key: vec2<u32>, counter: vec2<u32>) -> vec2<u32> {
    const EVEN = vec4(13u, 15u, 26u, 6u);
    const ODD = vec4(17u, 29u, 16u, 24u);
    let parity = key.x ^ key.y ^ 0x1bd11bdau;
    var x = threefry_rounds(counter + key, EVEN) + vec2(key.y, parity + 1u);
    x = threefry_rounds(x, ODD) + vec2(parity, key.x + 2u);
    x = threefry_rounds(x, EVEN) + vec2(key.x, key.y + 3u);
    x = threefry_rounds(x, ODD) + vec2(key.y, parity + 4u);
    return threefry_rounds(x, EVEN) + vec2(parity, key.x + 5u);
}

fn random_uniform(key: vec2<u32>, counter: vec2<u32>) -> f32 {
    return f32(threefry(key, counter).x >> 8u) * 0x1p-24f;
}

// Box and Muller's transform. The angle is already a fraction of a turn, so its top bits are its quadrant.
fn random_normal(key: vec2<u32>, counter: vec2<u32>) -> f32 {
    let bits = threefry(key, counter) & vec2(~0xffu);
    let radius = sqrt(-2.0 * log_f32(f32((bits.x >> 8u) + 1u) * 0x1p-24f));
    let angle = Angle(f32(bitcast<i32>(bits.y << 2u)) * (1.57079632679 * 0x1p-32), (bits.y + 0x20000000u) >> 30u);
    return radius * sin_cos(angle).y;
}
