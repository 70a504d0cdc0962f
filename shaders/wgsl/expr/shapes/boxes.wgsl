// The interval of one output of a formula over each of many boxes, a thread to a box.
//
// `boxes` holds a low and a high bound for each variable of each box; `out` holds (low, high, flags) for each
// output of each box. A side that is reversed or NaN has no values.

{% include "expr/shapes/apply.wgsl" %}
{% include "expr/shapes/registers.wgsl" %}
{% include "expr/shapes/walk_intervals.wgsl" %}

var<private> first_side: u32;

fn instruction(at: u32) -> vec4<u32> { return program[at]; }

fn input_interval(variable: u32) -> Interval {
    let side = boxes[first_side + variable];
    if either_nan(side.x, side.y) | (side.x > side.y) { return nowhere(0u); }
    return widened(side.x, side.y, 0u, 0u);
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
) {
    let group = group_index(id, grid);
    let box = group * THREADS + index;
    // Where `out` is one of several pieces, a box's first outputs may lie before it: the index then wraps.
    let at = p.first_out + box * p.outputs;
    if group >= p.groups || box >= p.count || at >= p.out_len { return; }
    claim_registers(group, index);
    first_side = p.first_side + box * p.variables;
    let result = walk_intervals(0u, p.len);
    out[3u * at] = bitcast<u32>(result.low);
    out[3u * at + 1u] = bitcast<u32>(result.high);
    out[3u * at + 2u] = result.flags;
}
