// Walks a register tape at one point, carrying the gradient in `xyz` and the value in `w`.
// `shape/cpu/gradient.rs` in `warpweft-expr` is its twin.

fn load_dual(operand: u32) -> vec4<f32> {
    if operand >= CONSTANT { return vec4(0.0, 0.0, 0.0, constants[operand - CONSTANT].w); }
    return load(operand);
}

// The slopes of an op by each operand, given its value `v`.
fn slopes(op: u32, a: f32, b: f32, v: f32) -> vec3<f32> {
    let holds = f32(magnitude(a) != 0u);
    var by_a = 0.0;
    switch op {
        case OP_ADD: { return vec3(1.0, 1.0, 0.0); }
        case OP_SUB: { return vec3(1.0, -1.0, 0.0); }
        case OP_MUL: { return vec3(b, a, 0.0); }
        case OP_DIV: { return vec3(1.0 / b, -v / b, 0.0); }
        case OP_MIN, OP_MAX: { return vec3(f32(a == v), f32(b == v), 0.0) * select(1.0, 0.5, a == b); }
        case OP_AND: { return vec3(1.0 - holds, holds, 0.0); }
        case OP_OR: { return vec3(holds, 1.0 - holds, 0.0); }
        case OP_SELECT: { return vec3(0.0, holds, 1.0 - holds); }
        case OP_POW: { return select(vec3(b * v / a, v * log(abs(a)), 0.0), vec3(f32(b == 1.0), 0.0, 0.0), a == 0.0); }
        case OP_ATAN2: { return vec3(b, -a, 0.0) / (a * a + b * b); }
        case OP_HYPOT: { return vec3(a, b, 0.0) / v; }
        case OP_MOD, OP_MOD_EUCLID: { return vec3(1.0, round((v - a) / b), 0.0); }
        case OP_NEG: { by_a = -1.0; }
        case OP_ABS: { by_a = sign(a); }
        case OP_SQUARE: { by_a = 2.0 * a; }
        case OP_SQRT: { by_a = 0.5 / v; }
        case OP_CBRT: { by_a = 1.0 / (3.0 * v * v); }
        case OP_EXP: { by_a = v; }
        case OP_EXPM1: { by_a = exp(a); }
        case OP_LN: { by_a = 1.0 / a; }
        case OP_LOG1P: { by_a = 1.0 / (1.0 + a); }
        case OP_LOG2: { by_a = 1.44269504089 / a; }
        case OP_LOG10: { by_a = 0.43429448190 / a; }
        case OP_SIN, OP_COS: {
            let both = sine_and_cosine(a);
            by_a = select(-both.x, both.y, op == OP_SIN);
        }
        case OP_TAN: { by_a = 1.0 + v * v; }
        case OP_ASIN: { by_a = inverseSqrt(1.0 - a * a); }
        case OP_ACOS: { by_a = -inverseSqrt(1.0 - a * a); }
        case OP_ATAN: { by_a = 1.0 / (1.0 + a * a); }
        case OP_SINH: { by_a = sqrt(1.0 + v * v); }
        case OP_COSH: { by_a = op_sinh(a); }
        case OP_TANH: { by_a = 1.0 - v * v; }
        case OP_ASINH: { by_a = inverseSqrt(a * a + 1.0); }
        case OP_ACOSH: { by_a = inverseSqrt(a * a - 1.0); }
        case OP_ATANH: { by_a = 1.0 / (1.0 - a * a); }
        case OP_ERF: { by_a = 1.12837916710 * exp(-a * a); }
        case OP_ERFC: { by_a = -1.12837916710 * exp(-a * a); }
        default: {}
    }
    return vec3(by_a, 0.0, 0.0);
}

// A zero on either side wins over an infinity or a NaN on the other: a branch not taken adds nothing.
fn chained(slope: f32, gradient: vec3<f32>) -> vec3<f32> {
    let lesser = min(bitcast<vec3<u32>>(gradient) & vec3(~SIGN_BIT), vec3(magnitude(slope)));
    return select(slope * gradient, vec3(0.0), lesser == vec3(0u));
}

fn walk_gradient(start: u32, len: u32, point: vec3<f32>) -> vec3<f32> {
    var result: vec4<f32>;
    for (var at = 0u; at < len; at++) {
        let code = instruction(start + at);
        if opcode(code) == OP_INPUT {
            let axis = code.y - CONSTANT;
            result = vec4(vec3<f32>(vec3(axis) == vec3(0u, 1u, 2u)), point[axis]);
        } else {
            let a = load_dual(code.y);
            let b = load_dual(code.z);
            let c = load_dual(code.w);
            let value = apply(opcode(code), a.w, b.w, c.w);
            let by = slopes(opcode(code), a.w, b.w, value);
            result = vec4(chained(by.x, a.xyz) + chained(by.y, b.xyz) + chained(by.z, c.xyz), value);
        }
        store(code, result);
    }
    return result.xyz;
}
