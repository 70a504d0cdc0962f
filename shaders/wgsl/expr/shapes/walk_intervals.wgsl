// Walks a register tape over one box, whose sides `input_interval` gives.

{% include "expr/shapes/interval.wgsl" %}

fn load_interval(operand: u32) -> Interval {
    if operand >= CONSTANT { return unpacked(constants[operand - CONSTANT]); }
    return unpacked(load(operand));
}

fn walk_intervals(start: u32, len: u32) -> Interval {
    var result: Interval;
    for (var at = 0u; at < len; at++) {
        let code = instruction(start + at);
        let op = opcode(code);
        let a = load_interval(code.y);
        let b = load_interval(code.z);
        let c = load_interval(code.w);
        switch choice(op, a, b, false) {
            case 1u: { result = a; }
            case 2u: { result = b; }
            case 3u: { result = c; }
            default: {
                if op == OP_INPUT { result = input_interval(code.y - CONSTANT); } else { result = interval(op, a, b, c); }
            }
        }
        store(code, vec4(result.low, result.high, f32(result.flags), 0.0));
    }
    return result;
}
