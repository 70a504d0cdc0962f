// Softmax, its logarithm, and the layer and RMS norms, in one read and one write.
//
// A team of threads holds a whole row in registers, member j taking evaluations j, j + TEAM, ... Threads past
// the end of a row, or past the last row, reread the last one and are masked, so that every thread reaches
// every barrier. The variance is taken about the mean, in a second pass over the registers.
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

    let row = group * (THREADS / TEAM) + thread / TEAM;
    let start = min(row, p.rows - 1u) * p.len;
    {%- for n in 0..held %}
    let at{{n}} = thread % TEAM + {{n}}u * TEAM;
    var v{{n}} = value((start + min(at{{n}}, p.len - 1u)) * WIDTH, Values());
    {%- endfor %}
{% if self.exponentiates() %}
    // A NaN that `max` passes over still reaches every result, through the sum.
    var highest = v0;
    {%- for n in 1..held %}
    highest = max(highest, v{{n}});
    {%- endfor %}
    let peak = team_max(own_max(highest), lanes);
    var sum = Values();
    {%- for n in 0..held %}
    {%- if op == RowOp::Softmax %}
    v{{n}} = exp(v{{n}} - peak);
    sum += select(Values(), v{{n}}, at{{n}} < p.len);
    {%- else %}
    v{{n}} -= peak;
    sum += select(Values(), exp(v{{n}}), at{{n}} < p.len);
    {%- endif %}
    {%- endfor %}
    // SwiftShader's `exp` turns a NaN into an infinity, which no sound row sums to.
    let total = team_sum(own_sum(sum), lanes);
    {%- if op == RowOp::Softmax %}
    let scale = nan_if(!is_finite(total), div_f32(1.0, total));
    {%- else %}
    let shift = nan_if(!is_finite(total), log_f32(total));
    {%- for n in 0..held %}
    // Sealed, or a compiler would add the shift to the peak first, where it is lost.
    v{{n}} = {% if four %}vec4(sealed_f32(v{{n}}.x), sealed_f32(v{{n}}.y), sealed_f32(v{{n}}.z), sealed_f32(v{{n}}.w)){% else %}sealed_f32(v{{n}}){% endif %} - shift;
    {%- endfor %}
    const scale = 1.0;
    {%- endif %}
{%- else %}
    let count = f32(p.len * WIDTH);
    {%- if op == RowOp::RootMeanSquare %}
    const mean = 0.0;
    {%- else %}
    // Summed about the first value, so that the mean of a constant row is exact.
    let origin = value(start * WIDTH, Values()){% if four %}.x{% endif %};
    var sum = Values();
    {%- for n in 0..held %}
    sum += select(Values(), v{{n}} - origin, at{{n}} < p.len);
    {%- endfor %}
    let mean = sealed_f32(origin + div_f32(team_sum(own_sum(sum), lanes), count));
    {%- endif %}
    var squares = Values();
    {%- for n in 0..held %}
    v{{n}} -= mean;
    squares += select(Values(), v{{n}} * v{{n}}, at{{n}} < p.len);
    {%- endfor %}
    let scale = inverseSqrt(team_sum(own_sum(squares), lanes) / count + p.epsilon);
{%- endif %}

    if row >= p.rows { return; }
    {%- if !epilogue.inputs.is_empty() %}
    // With no branch between them, the epilogue's loads are all in flight at once.
    if p.len == {{held}}u * TEAM {
        {%- for n in 0..held %}
        let result{{n}} = finish((start + at{{n}}) * WIDTH, v{{n}} * scale);
        {%- endfor %}
        {%- for n in 0..held %}
        store((start + at{{n}}) * WIDTH, result{{n}});
        {%- endfor %}
        return;
    }
    {%- endif %}
    {%- for n in 0..held %}
    if at{{n}} < p.len {
        let i = (start + at{{n}}) * WIDTH;
        store(i, finish(i, v{{n}} * scale));
    }
    {%- endfor %}
}
