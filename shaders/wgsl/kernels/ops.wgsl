// A function `{op}_{type}` for each elementwise operation that `math.wgsl` does not already have, and
// `{type}_to_{type}` for each cast. Halves are held as f32, bytes as u32, and bools as a u32 of 0 or 1.

{% include "common/math.wgsl" %}
{% include "common/formats.wgsl" %}
{% include "common/random.wgsl" %}
{% if long %}{% include "kernels/long.wgsl" %}{% endif %}
{% if double %}{% include "kernels/double.wgsl" %}{% endif %}

// Drivers regroup float arithmetic, which would make 0 of `(t - 1.7e9) + 30` at `t = 1.7e9`. No grid has 2^31
// workgroups, but a compiler cannot know it.
fn sealed_f32(x: f32) -> f32 { return from_bits(bitcast<u32>(x) | (p.groups >> 31u)); }

{% for t in ["f32", "u32", "i32"] %}
fn add_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return a + b; }
fn sub_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return a - b; }
fn mul_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return a * b; }
fn ne_{{t}}(a: {{t}}, b: {{t}}) -> u32 { return 1u - eq_{{t}}(a, b); }
fn {{t}}_to_f32(x: {{t}}) -> f32 { return f32(x); }
{% endfor %}

{% for t in ["u32", "i32"] %}
fn neg_{{t}}(x: {{t}}) -> {{t}} { return 0 - x; }
fn abs_{{t}}(x: {{t}}) -> {{t}} { return select(x, 0 - x, x < 0); }
fn sign_{{t}}(x: {{t}}) -> {{t}} { return {{t}}(x > 0) - {{t}}(x < 0); }
fn relu_{{t}}(x: {{t}}) -> {{t}} { return max(x, 0); }
fn min_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return min(a, b); }
fn max_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return max(a, b); }
fn and_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return a & b; }
fn or_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return a | b; }
fn xor_{{t}}(a: {{t}}, b: {{t}}) -> {{t}} { return a ^ b; }
fn eq_{{t}}(a: {{t}}, b: {{t}}) -> u32 { return u32(a == b); }
fn lt_{{t}}(a: {{t}}, b: {{t}}) -> u32 { return u32(a < b); }
fn le_{{t}}(a: {{t}}, b: {{t}}) -> u32 { return u32(a <= b); }
fn {{t}}_to_u32(x: {{t}}) -> u32 { return bitcast<u32>(x); }
fn {{t}}_to_i32(x: {{t}}) -> i32 { return bitcast<i32>(x); }
fn {{t}}_to_bool(x: {{t}}) -> u32 { return u32(x != 0); }
{% endfor %}

// These shaders may run without wgpu's guards on division, so no divisor is ever 0, and none is signed.
fn floor_div_u32(a: u32, b: u32) -> u32 { return select(a / max(b, 1u), 0u, b == 0u); }
fn rem_u32(a: u32, b: u32) -> u32 { return a % max(b, 1u); }
fn rem_i32(a: i32, b: i32) -> i32 { return select(a - floor_div_i32(a, b) * b, 0, b == 0); }

fn floor_div_i32(a: i32, b: i32) -> i32 {
    let sizes = bitcast<vec2<u32>>(vec2(abs_i32(a), abs_i32(b)));
    let quotient = floor_div_u32(sizes.x, sizes.y);
    return bitcast<i32>(select(quotient, 0u - quotient - u32(rem_u32(sizes.x, sizes.y) != 0u), (a ^ b) < 0));
}

fn pow_u32(base: u32, exponent: u32) -> u32 {
    var power = 1u;
    var square = base;
    for (var bits = exponent; bits != 0u; bits >>= 1u) {
        power *= select(1u, square, (bits & 1u) != 0u);
        square *= square;
    }
    return power;
}

fn pow_i32(base: i32, exponent: i32) -> i32 {
    let power = bitcast<i32>(pow_u32(bitcast<u32>(base), bitcast<u32>(exponent)));
    return select(power, 0, (exponent < 0) & (abs_i32(base) != 1));
}

fn neg_f32(x: f32) -> f32 { return from_bits(bitcast<u32>(x) ^ SIGN_BIT); }
fn abs_f32(x: f32) -> f32 { return from_bits(magnitude(x)); }
fn sign_f32(x: f32) -> f32 { return nan_if(is_nan(x), f32(x > 0.0) - f32(x < 0.0)); }
fn relu_f32(x: f32) -> f32 { return max_f32(x, 0.0); }
fn floor_f32(x: f32) -> f32 { return floor(x); }
fn ceil_f32(x: f32) -> f32 { return ceil(x); }
fn round_f32(x: f32) -> f32 { return round(x); }
fn trunc_f32(x: f32) -> f32 { return trunc(x); }
fn eq_f32(a: f32, b: f32) -> u32 { return u32((a == b) & !either_nan(a, b)); }
fn lt_f32(a: f32, b: f32) -> u32 { return u32((a < b) & !either_nan(a, b)); }
fn le_f32(a: f32, b: f32) -> u32 { return u32((a <= b) & !either_nan(a, b)); }

// Only ever raises e to a power below zero, so nothing overflows.
fn sigmoid_f32(x: f32) -> f32 {
    let small = exp_f32(-abs(x));
    return select(1.0, small, x < 0.0) / (1.0 + small);
}

fn silu_f32(x: f32) -> f32 { return x * sigmoid_f32(x); }

// The tail comes straight from erfc: 1 + erf would cancel for negative x.
fn gelu_f32(x: f32) -> f32 {
    let tail = 0.5 * erfc_positive(abs(x) * 0.70710678119);
    return x * select(1.0 - tail, tail, x < 0.0);
}

// (1 + tanh(u)) / 2 is sigmoid(2 u).
fn gelu_tanh_f32(x: f32) -> f32 { return x * sigmoid_f32(1.59576912161 * x * fma(0.044715 * x, x, 1.0)); }

fn f32_to_bool(x: f32) -> u32 { return u32(magnitude(x) != 0u); }

fn f32_to_u8(x: f32) -> u32 { return min(f32_to_u32(x), 255u); }

fn f32_to_u32(x: f32) -> u32 {
    return select(select(u32(clamp(x, 0.0, 4294967040.0)), 0xffffffffu, x >= 4294967296.0), 0u, is_nan(x));
}

fn f32_to_i32(x: f32) -> i32 {
    return select(select(i32(clamp(x, -2147483648.0, 2147483520.0)), 2147483647, x >= 2147483648.0), 0, is_nan(x));
}
