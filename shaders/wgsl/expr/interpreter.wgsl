// Runs bytecode at many points. Every thread of a workgroup follows the same instructions, so none diverges.
//
// A thread takes several points, a workgroup apart, and so decodes each instruction once for all of them. The
// accumulator `a`, the operand `b` and the held value are real registers; the machine's other registers are indexed.
//
// `code` begins with the range of instructions of each segment. A dispatch runs one segment of a long formula,
// whose live values wait in `slots`, or the only segment of each of many short ones, which use no slot.
// The code has been validated: every index in it is in range, and nothing is read before it is written.

{% include "expr/ops.wgsl" %}
{% include "expr/points.wgsl" %}

const THREADS = {{threads}}u;
const QUADS = {{quads}}u;
const REGISTERS = {{registers}}u;
const NO_REGISTER = {{NO_REGISTER}}u;

struct Lanes {
{%- for q in 0..quads %}
    q{{q}}: vec4<f32>,
{%- endfor %}
}

{% match file -%}
{% when File::Workgroup -%}
// A thread uses only its own part, so there is no barrier.
var<workgroup> registers: array<vec4<f32>, REGISTERS * QUADS * THREADS>;

fn read_register(index: u32, thread: u32) -> Lanes {
    return Lanes({% for q in 0..quads %}registers[(index * QUADS + {{q}}u) * THREADS + thread], {% endfor %});
}

fn write_register(index: u32, thread: u32, value: Lanes) {
    {%- for q in 0..quads %}
    registers[(index * QUADS + {{q}}u) * THREADS + thread] = value.q{{q}};
    {%- endfor %}
}
{% when File::Private -%}
var<private> registers: array<Lanes, REGISTERS>;
fn read_register(index: u32, thread: u32) -> Lanes { return registers[index]; }
fn write_register(index: u32, thread: u32, value: Lanes) { registers[index] = value; }
{% when File::Named -%}
{% for r in 0..registers %}var<private> r{{r}}: Lanes;
{% endfor %}
fn read_register(index: u32, thread: u32) -> Lanes {
    switch index {
    {% for r in 1..registers %}case {{r}}u: { return r{{r}}; }
    {% endfor %}default: { return r0; }
    }
}
fn write_register(index: u32, thread: u32, value: Lanes) {
    switch index {
    {% for r in 1..registers %}case {{r}}u: { r{{r}} = value; }
    {% endfor %}default: { r0 = value; }
    }
}
{% endmatch %}
fn splat(x: f32) -> Lanes { return Lanes({% for _q in 0..quads %}vec4(x), {% endfor %}); }

// Points past the end repeat the last.
fn read_variable(variable: u32, first: u32) -> Lanes {
    {%- for q in 0..quads %}
    let at{{q}} = min(first + (vec4(0u, 1u, 2u, 3u) + {{q * 4}}u) * THREADS, vec4(p.count - 1u));
    {%- endfor %}
    switch field(variable, 0u) {
        case {{Source::Axis.code()}}u: {
            return Lanes({% for q in 0..quads %}vec4({% for lane in 0..4 %}coordinate(variable, at{{q}}[{{lane}}]), {% endfor %}), {% endfor %});
        }
        {%- for column in 0..columns %}
        case {{Source::Column(column.clone()).code()}}u: {
            let start = p.start{{column}} + column_start(variable);
            return Lanes({% for q in 0..quads %}vec4({% for lane in 0..4 %}column{{column}}[start + at{{q}}[{{lane}}]], {% endfor %}), {% endfor %});
        }
        {%- endfor %}
        default: { return splat(number(variable, 1u)); }
    }
}

fn slot_index(slot: u32, quad: u32, worker: u32) -> u32 { return (slot * QUADS + quad) * p.groups * THREADS + worker; }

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

// Rare ops are written once, and the lanes rotate past them: an index would put the lanes in memory.
fn rotated(lanes: Lanes, last: f32) -> Lanes {
    return Lanes({% for q in 1..quads %}vec4(lanes.q{{q - 1}}.yzw, lanes.q{{q}}.x), {% endfor %}vec4(lanes.q{{quads - 1}}.yzw, last));
}

fn sine_or_cosine(x: f32, sine: bool) -> f32 {
    let both = sine_and_cosine(x);
    return select(both.y, both.x, sine);
}

fn swap_if(swapped: bool, a: ptr<function, Lanes>, b: ptr<function, Lanes>) {
    if swapped {
        let old = *a;
        *a = *b;
        *b = old;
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
    let first = group / p.segments * (4u * QUADS * THREADS) + thread;
    let worker = group * THREADS + thread;

    var a: Lanes;
    var held: Lanes;
    var next = code[segment.x];
    for (var at = segment.x; at < segment.y; at++) {
        let word = next.x;
        let value = next.y;
        // The code ends with a spare instruction.
        next = code[at + 1u];

        let source = (word >> 8u) & 0xffu;
        if source != NO_REGISTER { a = read_register(source, thread); }
        var b = splat(bitcast<f32>(value));
        if (word & {{REGISTER}}u) != 0u {
            b = read_register(value, thread);
        } else if (word & {{CONSTANT}}u) == 0u {
            b = a;
            if (word & {{VARIABLE}}u) != 0u {
                b = read_variable(value, first);
            } else if (word & {{SLOT}}u) != 0u {
                b = Lanes({% for q in 0..quads %}slots[slot_index(value, {{q}}u, worker)], {% endfor %});
            }
        }

        let opcode = word & 0xffu;
        let swapped = (word & {{SWAPPED}}u) != 0u;
        // Most instructions are one of these three, which need not wait for the switch.
        if opcode == {{Binary::Mul.opcode()}}u {
            a = Lanes({% for q in 0..quads %}a.q{{q}} * b.q{{q}}, {% endfor %});
        } else if opcode == {{Binary::Add.opcode()}}u {
            a = Lanes({% for q in 0..quads %}a.q{{q}} + b.q{{q}}, {% endfor %});
        } else if opcode == {{Binary::Sub.opcode()}}u {
            swap_if(swapped, &a, &b);
            a = Lanes({% for q in 0..quads %}a.q{{q}} - b.q{{q}}, {% endfor %});
        } else {
            swap_if(swapped, &a, &b);
            switch opcode {
                {%- for op in self.binary(true).skip(3) %}
                case {{op.opcode()}}u: {
                    a = Lanes({% for q in 0..quads %}vec4({% for lane in 0..4 %}op_{{op.name()}}(a.q{{q}}[{{lane}}], b.q{{q}}[{{lane}}]), {% endfor %}), {% endfor %});
                }
                {%- endfor %}
                {%- for op in self.unary(true) %}
                case {{op.opcode()}}u: {
                    a = Lanes({% for q in 0..quads %}vec4({% for lane in 0..4 %}op_{{op.name()}}(a.q{{q}}[{{lane}}]), {% endfor %}), {% endfor %});
                }
                {%- endfor %}
                case {{Unary::Sin.opcode()}}u, {{Unary::Cos.opcode()}}u: {
                    let sine = opcode == {{Unary::Sin.opcode()}}u;
                    a = Lanes({% for q in 0..quads %}vec4({% for lane in 0..4 %}sine_or_cosine(a.q{{q}}[{{lane}}], sine), {% endfor %}), {% endfor %});
                }
                case {{SELECT}}u: {
                    a = Lanes({% for q in 0..quads %}vec4({% for lane in 0..4 %}op_select(a.q{{q}}[{{lane}}], b.q{{q}}[{{lane}}], held.q{{q}}[{{lane}}]), {% endfor %}), {% endfor %});
                }
                case {{LOAD}}u: { a = b; }
                case {{HOLD}}u: { held = b; }
                case {{SPILL}}u: {
                    {%- for q in 0..quads %}
                    slots[slot_index(value, {{q}}u, worker)] = a.q{{q}};
                    {%- endfor %}
                }
                case {{OUTPUT}}u: {
                    {%- for q in 0..quads %}{% for lane in 0..4 %}
                    write_output(value, first + {{q * 4 + lane}}u * THREADS, a.q{{q}}[{{lane}}]);
                    {%- endfor %}{% endfor %}
                }
                default: {
                    for (var lane = 0u; lane < 4u * QUADS; lane++) {
                        a = rotated(a, rare_op(opcode, a.q0.x, b.q0.x));
                        b = rotated(b, 0.0);
                    }
                }
            }
        }

        let destination = (word >> 16u) & 0xffu;
        if destination != NO_REGISTER { write_register(destination, thread, a); }
    }
}
