// Reduces `value`, seen as [outer, len, inner], to [outer, splits, inner].
//
// A workgroup's threads form a box: side by side along `inner` so that loads coalesce, a team along `len`, and
// the rest along `outer`. The box's sides are parameters, so one shader serves long rows, short rows and columns.
// Each thread keeps four loads in flight, and the team then combines as a tree. The order depends on the shape
// alone, so a float sum repeats bit for bit.
{% let scalar = expr.dtype().widened() %}
{%- let combine = "{}_{}"|format(op.binary().name(), scalar) %}
const THREADS = {{THREADS}}u;
const WIDTH = {{expr.width.lanes()}}u;
alias Total = {{scalar.register(self.result_width())}};

var<workgroup> totals: array<Total, THREADS>;

fn combine(a: Total, b: Total) -> Total {
    {%- if self.result_width() == Width::Four %}
    return vec4({{combine}}(a.x, b.x), {{combine}}(a.y, b.y), {{combine}}(a.z, b.z), {{combine}}(a.w, b.w));
    {%- else %}
    return {{combine}}(a, b);
    {%- endif %}
}

fn fetch(at: u32) -> Total {
    let v = value(at * WIDTH, {{expr.product().register(expr.width.clone())}}());
    return {% if self.folds_lanes() %}combine(combine(v[0], v[1]), combine(v[2], v[3])){% else %}v{% endif %};
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(num_workgroups) grid: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
) {
    let group = group_index(id, grid);
    if group >= p.groups { return; }

    let side = 1u << p.inner_shift;
    let team = 1u << p.team_shift;
    let across = (p.inner + side - 1u) >> p.inner_shift;
    let inner = group % across * side + (thread & (side - 1u));
    let split = group / across % p.splits;
    let member = (thread >> p.inner_shift) & (team - 1u);
    let plane_shift = p.inner_shift + p.team_shift;
    let outer = group / across / p.splits * (THREADS >> plane_shift) + (thread >> plane_shift);
    let inside = inner < p.inner && outer < p.outer;

    let identity = Total({{scalar.of_params("identity", "identity_high")}});
    var total = identity;
    if inside {
        let end = min((split + 1u) * p.chunk, p.len);
        let first = outer * p.len * p.inner + inner;
        // A step past the end repeats a load and drops it. A loop for the rest would wait for each of its loads in turn.
        for (var k = split * p.chunk + member; k < end; k += 4u * team) {
            let v0 = fetch(first + k * p.inner);
            {%- for n in 1..4 %}
            let is_there{{n}} = k + {{n}}u * team < end;
            let v{{n}} = select(identity, fetch(first + select(k, k + {{n}}u * team, is_there{{n}}) * p.inner), is_there{{n}});
            {%- endfor %}
            total = combine(total, combine(combine(v0, v1), combine(v2, v3)));
        }
    }

    for (var half = team / 2u; half > 0u; half /= 2u) {
        // Each slot is written once and read once, so one barrier a level is enough.
        if member >= half && member < 2u * half { totals[thread] = total; }
        workgroupBarrier();
        if member < half { total = combine(total, totals[thread + half * side]); }
    }
    if inside && member == 0u {
        store(((outer * p.splits + split) * p.inner + inner) * {{self.result_width().lanes()}}u, total);
    }
}
