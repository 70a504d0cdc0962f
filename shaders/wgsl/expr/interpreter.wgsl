// Runs bytecode at many points. Every thread of a workgroup follows the same instructions, so none diverges.
//
// A thread takes four points, a workgroup apart, and so decodes each instruction once for all of them. The
// accumulator `a`, the operand `b` and the held value are real registers; the machine's other registers are a private
// array. On an H100 they were twice as slow in workgroup memory, which leaves room for few threads, and half as slow
// again as variables behind a switch. Eight points a thread gained nothing.
//
// `code` begins with the range of instructions of each segment. A dispatch runs one segment of a long formula,
// whose live values wait in `slots`, or the only segment of each of many short ones, which use no slot.
// The code has been validated: every index in it is in range, and nothing is read before it is written.

{% include "expr/ops.wgsl" %}
{% include "expr/points.wgsl" %}

const THREADS = {{Interpreter::THREADS}}u;
const TILE = {{Interpreter::TILE}}u;
const NO_REGISTER = {{NO_REGISTER}}u;

var<private> registers: array<vec4<f32>, {{registers}}>;

// Points past the end repeat the last.
fn read_variable(variable: u32, first: u32) -> vec4<f32> {
    let at = min(first + vec4(0u, 1u, 2u, 3u) * THREADS, vec4(p.count - 1u));
    switch field(variable, 0u) {
        case {{Source::Axis.code()}}u: { return vec4({% for lane in 0..4 %}coordinate(variable, at[{{lane}}]), {% endfor %}); }
        {%- for column in 0..columns %}
        case {{Source::Column(column.clone()).code()}}u: {
            let start = p.start{{column}} + column_start(variable);
            return vec4({% for lane in 0..4 %}column{{column}}[start + at[{{lane}}]], {% endfor %});
        }
        {%- endfor %}
        default: { return vec4(number(variable, 1u)); }
    }
}

fn slot_index(slot: u32, worker: u32) -> u32 { return slot * p.groups * THREADS + worker; }

fn rare_op(opcode: u32, a: f32, b: f32) -> f32 {
    switch opcode {
        {%- for op in self.binary(false) %}
        case {{op.opcode()}}u: { return op_{{op.name()}}(a, b); }
        {%- endfor %}
        {%- for op in self.unary(false) %}
        {%- if !matches!(op, Unary::Sin | Unary::Cos) %}
        case {{op.opcode()}}u: { return op_{{op.name()}}(a); }
        {%- endif %}
        {%- endfor %}
        default: { return a; }
    }
}

fn sine_or_cosine(x: f32, sine: bool) -> f32 {
    let both = sine_and_cosine(x);
    return select(both.y, both.x, sine);
}

fn swap_if(swapped: bool, a: ptr<function, vec4<f32>>, b: ptr<function, vec4<f32>>) {
    if swapped {
        let old = *a;
        *a = *b;
        *b = old;
    }
}

fn run(segment: vec2<u32>, first: u32, worker: u32) {
    var a: vec4<f32>;
    var held: vec4<f32>;
    // Each instruction is fetched a turn early. Without `p.zero`, NVIDIA's compiler merges the two loads and undoes that.
    var next = code[segment.x] ^ vec2(p.zero);
    for (var at = segment.x; at < segment.y; at++) {
        let word = next.x;
        let value = next.y;
        // The code ends with a spare instruction.
        next = code[at + 1u];

        let source = (word >> 8u) & 0xffu;
        if source != NO_REGISTER { a = registers[source]; }
        var b = vec4(bitcast<f32>(value));
        if (word & {{REGISTER}}u) != 0u {
            b = registers[value];
        } else if (word & {{CONSTANT}}u) == 0u {
            b = a;
            if (word & {{VARIABLE}}u) != 0u {
                b = read_variable(value, first);
            } else if (word & {{SLOT}}u) != 0u {
                b = slots[slot_index(value, worker)];
            }
        }

        let opcode = word & 0xffu;
        let swapped = (word & {{SWAPPED}}u) != 0u;
        // Most instructions are one of these three, which need not wait for the switch.
        if opcode == {{Binary::Mul.opcode()}}u {
            a *= b;
        } else if opcode == {{Binary::Add.opcode()}}u {
            a += b;
        } else if opcode == {{Binary::Sub.opcode()}}u {
            swap_if(swapped, &a, &b);
            a -= b;
        } else {
            swap_if(swapped, &a, &b);
            switch opcode {
                {%- for op in self.binary(true).skip(3) %}
                case {{op.opcode()}}u: { a = vec4({% for lane in 0..4 %}op_{{op.name()}}(a[{{lane}}], b[{{lane}}]), {% endfor %}); }
                {%- endfor %}
                {%- for op in self.unary(true) %}
                case {{op.opcode()}}u: { a = vec4({% for lane in 0..4 %}op_{{op.name()}}(a[{{lane}}]), {% endfor %}); }
                {%- endfor %}
                case {{Unary::Sin.opcode()}}u, {{Unary::Cos.opcode()}}u: {
                    let sine = opcode == {{Unary::Sin.opcode()}}u;
                    a = vec4({% for lane in 0..4 %}sine_or_cosine(a[{{lane}}], sine), {% endfor %});
                }
                case {{SELECT}}u: { a = vec4({% for lane in 0..4 %}op_select(a[{{lane}}], b[{{lane}}], held[{{lane}}]), {% endfor %}); }
                case {{LOAD}}u: { a = b; }
                case {{HOLD}}u: { held = b; }
                case {{SPILL}}u: { slots[slot_index(value, worker)] = a; }
                case {{OUTPUT}}u: {
                    {%- for lane in 0..4 %}
                    write_output(value, first + {{lane}}u * THREADS, a[{{lane}}]);
                    {%- endfor %}
                }
                // Rare ops are written once, and the lanes rotate past them: an index would put the lanes in memory.
                default: {
                    for (var lane = 0u; lane < 4u; lane++) {
                        a = vec4(a.yzw, rare_op(opcode, a.x, b.x));
                        b = b.yzwx;
                    }
                }
            }
        }

        let destination = (word >> 16u) & 0xffu;
        if destination != NO_REGISTER { registers[destination] = a; }
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
    // Neighbouring groups run different formulas on the same points, which they find in the cache.
    let segment = code[p.first_segment + group % p.segments];
    let start = group / p.segments * p.turns * TILE;
    for (var first = start; first < min(start + p.turns * TILE, p.count); first += TILE) {
        run(segment, first + thread, group * THREADS + thread);
    }
}
