// The instructions of a tape, and any op on scalars by its opcode.
//
// An instruction is four words. The first holds the opcode, `SIGN_ONLY` and, from bit 8, a target. The others
// are operands: `CONSTANT` plus a place in `constants`, or else an earlier value. An unused operand is constant 0.
// A constant is (low, high, flags, value): its interval, then its nearest float.

{% include "expr/ops.wgsl" %}

{% for op in crate::expr::Binary::ALL -%}
const OP_{{op.name()|upper}} = {{op.opcode()}}u;
{% endfor -%}
{% for op in crate::expr::Unary::ALL -%}
const OP_{{op.name()|upper}} = {{op.opcode()}}u;
{% endfor -%}
const OP_SELECT = {{crate::expr::SELECT}}u;
const OP_INPUT = {{INPUT}}u;
const SIGN_ONLY = {{SIGN_ONLY}}u;
const CONSTANT = {{CONSTANT}}u;
const NONE = {{NONE}}u;

fn opcode(code: vec4<u32>) -> u32 { return code.x & (SIGN_ONLY - 1u); }
fn infinity() -> f32 { return from_bits(INFINITY_BITS); }
fn is_inside(value: f32) -> bool { return (value < 0.0) & !is_nan(value); }

// Large, so every caller loops around one call.
fn apply(op: u32, a: f32, b: f32, c: f32) -> f32 {
    switch op {
{%- for op in crate::expr::Binary::ALL %}
        case OP_{{op.name()|upper}}: { return op_{{op.name()}}(a, b); }
{%- endfor %}
{%- for op in crate::expr::Unary::ALL %}
        case OP_{{op.name()|upper}}: { return op_{{op.name()}}(a); }
{%- endfor %}
        default: { return op_select(a, b, c); }
    }
}
