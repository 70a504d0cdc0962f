// Walks a register tape at four points at once, which share the cost of decoding it.

fn load_values(operand: u32) -> vec4<f32> {
    if operand >= CONSTANT { return vec4(constants[operand - CONSTANT].w); }
    return load(operand);
}

fn nan_where_either(a: vec4<f32>, b: vec4<f32>, value: vec4<f32>) -> vec4<f32> {
    let larger = max(bitcast<vec4<u32>>(a) & vec4(~SIGN_BIT), bitcast<vec4<u32>>(b) & vec4(~SIGN_BIT));
    return bitcast<vec4<f32>>(select(bitcast<vec4<u32>>(value), larger, larger > vec4(INFINITY_BITS)));
}

// Each column of `points` is one point.
fn walk_values(start: u32, len: u32, points: mat4x3<f32>) -> vec4<f32> {
    let axes = transpose(points);
    var result: vec4<f32>;
    var next = instruction(start);
    for (var at = 1u; at <= len; at++) {
        let code = next;
        next = instruction(start + min(at, len - 1u));
        let a = load_values(code.y);
        let b = load_values(code.z);
        switch opcode(code) {
            case OP_ADD: { result = a + b; }
            case OP_SUB: { result = a - b; }
            case OP_MUL: { result = a * b; }
            case OP_MIN: { result = nan_where_either(a, b, min(a, b)); }
            case OP_MAX: { result = nan_where_either(a, b, max(a, b)); }
            case OP_NEG: { result = -a; }
            case OP_ABS: { result = abs(a); }
            case OP_SQUARE: { result = a * a; }
            case OP_SQRT: { result = vec4(op_sqrt(a.x), op_sqrt(a.y), op_sqrt(a.z), op_sqrt(a.w)); }
            case OP_INPUT: { result = select(select(axes[2], axes[1], code.y == CONSTANT + 1u), axes[0], code.y == CONSTANT); }
            default: {
                // The lanes take turns in `x`: indexing them would move the vectors to memory.
                var lanes = mat3x4(a, b, load_values(code.w));
                for (var lane = 0u; lane < 4u; lane++) {
                    result = vec4(result.yzw, apply(opcode(code), lanes[0].x, lanes[1].x, lanes[2].x));
                    lanes = mat3x4(lanes[0].yzwx, lanes[1].yzwx, lanes[2].yzwx);
                }
            }
        }
        store(code, result);
    }
    return result;
}

// The first lane that is set, or 4.
fn first_lane(lanes: vec4<bool>) -> u32 {
    return select(select(select(select(4u, 3u, lanes.w), 2u, lanes.z), 1u, lanes.y), 0u, lanes.x);
}

fn are_inside(v: vec4<f32>) -> vec4<bool> { return vec4(is_inside(v.x), is_inside(v.y), is_inside(v.z), is_inside(v.w)); }
