// Softmax, its logarithm, and the layer and RMS norms. A team of threads takes a row.
{% let four = input.width == Width::Four %}
const THREADS = {{THREADS}}u;
const TEAM = {{team}}u;
const WIDTH = {{input.width.lanes()}}u;
alias Values = {{DType::F32.register(input.width.clone())}};

var<workgroup> exchange: array<f32, THREADS>;
var<private> thread: u32;
{% for (name, combine) in self.combiners() %}
fn own_{{name}}(v: Values) -> f32 {
    return {% if four %}{{combine}}({{combine}}(v.x, v.y), {{combine}}(v.z, v.w)){% else %}v{% endif %};
}

// Gives every member of the team the same bits.
fn team_{{name}}(own: f32, lanes: u32) -> f32 {
    var total = own;
    {%- if subgroups %}
    {#- No subgroup has more than 128 lanes, and browsers refuse a mask past that. #}
    {%- for level in 0..team.ilog2().min(7) %}
    if (1u << {{level}}u) < lanes { total = {{combine}}(total, subgroupShuffleXor(total, 1u << {{level}}u)); }
    {%- endfor %}
    if TEAM > lanes {
        workgroupBarrier();
        exchange[thread] = total;
        workgroupBarrier();
        let first = thread / TEAM * TEAM;
        total = exchange[first];
        for (var other = lanes; other < TEAM; other += lanes) {
            total = {{combine}}(total, exchange[first + other]);
        }
    }
    {%- else %}
    // Up to 16 neighbours, and then the leaders of those sixteens.
    {%- for level in 0..team.ilog2().div_ceil(4) %}
    {
        const STRIDE = 1u << (4u * {{level}}u);
        const COUNT = min(16u, TEAM / STRIDE);
        workgroupBarrier();
        exchange[thread] = total;
        workgroupBarrier();
        let first = thread / (STRIDE * COUNT) * (STRIDE * COUNT);
        total = exchange[first];
        for (var other = 1u; other < COUNT; other++) {
            total = {{combine}}(total, exchange[first + other * STRIDE]);
        }
    }
    {%- endfor %}
    {%- endif %}
    return total;
}
{% endfor %}
@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    {%- if subgroups %}
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) lanes: u32,
    @builtin(subgroup_invocation_id) lane: u32,
    {%- else %}
    @builtin(local_invocation_index) index: u32,
    {%- endif %}
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }
    {%- if subgroups %}
    // Nothing relates `local_invocation_index` to lanes, so threads are numbered by their lanes.
    thread = subgroup * lanes + lane;
    {%- else %}
    const lanes = 1u;
    thread = index;
    {%- endif %}

{% if held == 0 %}{% include "kernels/rows/streamed.wgsl" %}{% else %}{% include "kernels/rows/held.wgsl" %}{% endif %}
}

// What a row's values are multiplied by, or for a logarithm what is taken from them, given the `total` of their exponentials.
// SwiftShader's `exp` turns a NaN into an infinity, which no sound row sums to; nor does one sum to less than 1.
fn softmax_term(total: f32) -> f32 {
    return nan_if(!is_finite(total) | (magnitude(total) == 0u), {% if op == RowOp::Softmax %}div_f32(1.0, total){% else %}log_f32(total){% endif %});
}

// So that a compiler cannot add what is taken from them next to what was taken before, where it would be lost.
fn sealed(v: Values) -> Values {
    return {% if four %}vec4(sealed_f32(v.x), sealed_f32(v.y), sealed_f32(v.z), sealed_f32(v.w)){% else %}sealed_f32(v){% endif %};
}
